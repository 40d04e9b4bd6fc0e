//! Holds the loader's lists to `igs/assay`, from which `assay convert` and the JSON Schema are made.

use std::collections::BTreeSet;
use std::fs;

use assay_document::Json;
use assay_fhir::FhirVersion;

use super::assert::ASSERT;
use super::operation::OPERATION;
use super::own_operations::{OWN_OPERATIONS, own_operation_codes};
use super::rules::CALL;
use crate::Vocabulary;

fn definitions() -> impl Iterator<Item = Json> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../igs/assay")).unwrap();
    files.map(|file| Json::parse(&fs::read_to_string(file.unwrap().path()).unwrap()).unwrap())
}

#[track_caller]
fn assert_defined(part: &str, taken: BTreeSet<&str>) {
    let (vocabulary, path) = (Vocabulary::new(definitions()), format!("TestScript.setup.action.{part}"));
    let defined: BTreeSet<&str> = vocabulary.on(&path).map(|extension| extension.key.as_str()).collect();
    let is_standard = |key: &str| {
        FhirVersion::ALL.iter().any(|version| {
            let child = |ty: assay_fhir::Type, name| ty.element(name)?.types().next();
            let script = version.type_named("TestScript").unwrap();
            ["setup", "action", part, key].into_iter().try_fold(script, child).is_some()
        })
    };
    let undefined: Vec<_> = taken.difference(&defined).filter(|key| !is_standard(key)).collect();
    assert!(undefined.is_empty(), "igs/assay has no StructureDefinition on {path} for {undefined:?}");
    let unread: Vec<_> = defined.difference(&taken).collect();
    assert!(unread.is_empty(), "igs/assay defines {unread:?} on {path}, and the loader does not take them");
}

#[test]
fn each_key_of_an_assert_is_standard_or_defined() {
    assert_defined("assert", ASSERT.iter().chain(CALL).copied().collect());
}

#[test]
fn each_key_of_an_operation_is_standard_or_defined() {
    let own = OWN_OPERATIONS.iter().flat_map(|own| own.keys());
    assert_defined("operation", own.chain(OPERATION.iter().copied()).collect());
}

#[test]
fn each_of_our_operations_is_in_the_code_system() {
    let system = definitions().find(|it| it.text_of("id") == Some("operations")).unwrap();
    let listed: Vec<_> = system.items_of("concept").iter().filter_map(|it| it.text_of("code")).collect();
    assert_eq!(
        BTreeSet::from_iter(listed),
        own_operation_codes().collect(),
        "igs/assay/CodeSystem-operations.json and the loader differ"
    );
}
