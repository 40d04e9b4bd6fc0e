//! Packages that are on disk, and their indexes.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use assay_spec::{Workspace, needs};
use serde_json::json;

use crate::samples::{PATIENT, active, archive, bare, derived, manifest, package, patient, profile, url};
use crate::validated::{Validated, command, validate};

pub fn workspace() -> Workspace {
    let workspace = Workspace::default();
    workspace.write("active.json", active());
    workspace.write("bare.json", bare());
    workspace
}

/// A package whose profile `a` requires one element.
pub fn guide(name: &str, required: &str) -> Vec<u8> {
    package(&manifest(name, &[]), &[profile("a", required)])
}

/// Both Patients against the profile `a`.
pub fn arguments(packages: &str) -> String {
    format!("active.json bare.json --format json --profile {} --package {packages}", url("a"))
}

fn against(workspace: &Workspace, packages: &str) -> Validated {
    validate(workspace, &arguments(packages))
}

pub fn install(workspace: &Workspace, name: &str, required: &str) {
    workspace.write(&format!("installed/{name}/package/package.json"), manifest(name, &[]).to_string());
    workspace.write(&format!("installed/{name}/package/a.json"), profile("a", required).to_string());
}

fn indexes(workspace: &Workspace) -> Vec<PathBuf> {
    fs::read_dir(workspace.path().join("cache/package-indexes"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn a_package_is_an_archive_a_folder_or_one_resource_in_any_format() {
    let workspace = workspace();
    workspace.write("guide.tgz", guide("test.guide#1.0.0", "Patient.active"));
    install(&workspace, "test.guide#1.0.0", "Patient.active");
    let bundle =
        json!({"resourceType": "Bundle", "entry": [{}, {"resource": profile("a", "Patient.active")}]});
    workspace.write("bundle.json", bundle.to_string());
    let (url, element) = (url("a"), "Patient.active");
    workspace.write(
        "xml/deep/a.xml",
        format!(
            r#"<StructureDefinition xmlns="http://hl7.org/fhir"><url value="{url}"/><kind value="resource"/>
            <type value="Patient"/><baseDefinition value="{PATIENT}"/><derivation value="constraint"/><differential>
            <element id="{element}"><path value="{element}"/><min value="1"/></element></differential></StructureDefinition>"#
        ),
    );
    workspace.write("yaml/parts/elements.yaml", format!("[{{id: {element}, path: {element}, min: 1}}]"));
    workspace.write(
        "yaml/a.yaml",
        format!(
            "resourceType: StructureDefinition\nurl: {url}\nkind: resource\ntype: Patient\nbaseDefinition: {PATIENT}\n\
             derivation: constraint\ndifferential:\n  element: !include parts/elements.yaml"
        ),
    );
    for name in [
        "guide.tgz",
        "test.guide#1.0.0",
        "installed/test.guide#1.0.0",
        "bundle.json",
        "xml",
        "xml/deep/a.xml",
        "yaml",
    ] {
        assert_eq!(against(&workspace, name).exits(1).verdicts(), [true, false], "{name}");
    }
}

#[test]
fn an_open_version_is_the_newest_release_in_the_cache() {
    let workspace = workspace();
    install(&workspace, "test.guide#1.2.9", "Patient.gender");
    install(&workspace, "test.guide#1.2.10", "Patient.active");
    install(&workspace, "test.guide#1.20.0", "Patient.id");
    install(&workspace, "test.guide#2.0.0-ballot", "Patient.gender");
    assert_eq!(against(&workspace, "test.guide#1.2.x").verdicts(), [true, false]);
    assert_eq!(against(&workspace, "test.guide#1.2").verdicts(), [true, false]);
    assert_eq!(against(&workspace, "test.guide").verdicts(), [true, true]);
    assert_eq!(against(&workspace, "test.guide#2.0.0-ballot").verdicts(), [false, false]);
    against(&workspace, "test.guide#1.3.x").exits(2).says("test.guide#1.3.x").says("offline");
}

#[test]
fn a_missing_dependency_is_named_once_and_another_package_supplies_it() {
    let workspace = workspace();
    let needs = [
        "test.base#1.0.0",
        "hl7.fhir.r4.core#4.0.1",
        "hl7.terminology.r4#6.0.0",
        "hl7.fhir.uv.extensions.r4#5.2.0",
    ];
    workspace.write(
        "guide.tgz",
        package(&manifest("test.guide#1.0.0", &needs), &[derived("a", &url("base"), "Patient.id")]),
    );
    workspace.write("other.tgz", package(&manifest("test.other#1.0.0", &needs), &[]));
    workspace.write("claims.json", patient(json!({"meta": {"profile": [url("a")]}})));
    let run = validate(&workspace, "claims.json --package guide.tgz --package other.tgz")
        .exits(0)
        .says("not checked");
    assert_eq!(run.stderr.matches("test.base#1.0.0").count(), 1);
    assert!(!run.stderr.contains("hl7."), "{}", run.stderr);

    let base = profile("base", "Patient.active");
    workspace.write("base.tgz", package(&manifest("test.base#2.0.0", &[]), std::slice::from_ref(&base)));
    workspace.write("test.base-1.0.0-source/base.json", base.to_string());
    for supplier in ["base.tgz", "test.base-1.0.0-source"] {
        let run = against(&workspace, &format!("guide.tgz --package {supplier}"));
        assert_eq!((run.verdicts(), run.stderr.as_str()), (vec![true, false], ""));
    }
}

#[test]
fn a_named_package_that_is_missing_or_corrupt_is_bad_usage() {
    let workspace = workspace();
    let whole = guide("test.guide#1.0.0", "Patient.active");
    let mut flipped = whole.clone();
    flipped[whole.len() - 6] ^= 1;
    workspace.write("cut.tgz", &whole[..whole.len() / 2]);
    workspace.write("flipped.tgz", flipped);
    workspace.write("text.tgz", "not an archive");
    workspace.write("escaping.tgz", archive([("package/../../x.json".to_owned(), bare())]));
    workspace.write("manifest/package.json", "{");
    workspace.write("empty/notes.txt", "");
    workspace.write("other.json", "{}");
    for name in [
        "absent.tgz",
        "cut.tgz",
        "flipped.tgz",
        "text.tgz",
        "escaping.tgz",
        "manifest",
        "empty",
        "other.json",
    ] {
        validate(&workspace, &format!("active.json --package {name}"))
            .exits(2)
            .says(&format!("cannot use the package {name}"));
    }
    validate(&workspace, "active.json --package hl7.terminology.r4#6.0.0").exits(2);
    assert_eq!(indexes(&workspace), [] as [PathBuf; 0]);
}

#[test]
fn a_broken_file_in_a_package_is_named_and_the_rest_is_used() {
    let workspace = workspace();
    workspace.write("guide/a.json", profile("a", "Patient.active").to_string());
    workspace.write("guide/b.json", &profile("b", "Patient.active").to_string()[..150]);
    assert_eq!(against(&workspace, "guide").says("b.json").verdicts(), [true, false]);
    validate(&workspace, &format!("active.json --package guide --profile {}", url("b")))
        .exits(2)
        .says("cannot be used");
}

#[test]
fn an_archive_is_indexed_once_and_again_when_it_changes() {
    let workspace = workspace();
    workspace.write("guide.tgz", guide("test.guide#1.0.0", "Patient.active"));
    assert_eq!(against(&workspace, "guide.tgz").verdicts(), [true, false]);
    let [index] = &indexes(&workspace)[..] else { panic!("there is not one index") };
    let written = index.metadata().unwrap().modified().unwrap();
    assert_eq!(against(&workspace, "guide.tgz").verdicts(), [true, false]);
    assert_eq!(index.metadata().unwrap().modified().unwrap(), written);

    let whole = fs::read(index).unwrap();
    for damaged in [&whole[..0], &whole[..whole.len() - 9], &whole[20..]] {
        fs::write(index, damaged).unwrap();
        assert_eq!(against(&workspace, "guide.tgz").verdicts(), [true, false]);
    }
    workspace.write("guide.tgz", guide("test.guide#1.0.0", "Patient.gender"));
    assert_eq!(against(&workspace, "guide.tgz").verdicts(), [false, false]);
}

#[cfg(unix)]
#[test]
fn a_folders_index_sees_a_change_that_keeps_size_and_time() {
    let workspace = workspace();
    let write = |name| {
        let file = workspace.write("guide/profile.json", profile(name, "Patient.active").to_string());
        File::options().write(true).open(file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    };
    write("b");
    against(&workspace, "guide").exits(2);
    assert_eq!(indexes(&workspace).len(), 1);
    write("a");
    assert_eq!(against(&workspace, "guide").verdicts(), [true, false]);
}

#[cfg(unix)]
#[test]
fn a_folder_reaches_nothing_outside_itself() {
    let workspace = workspace();
    let outside = workspace.write("outside.json", profile("a", "Patient.active").to_string());
    workspace.write("guide/package.json", manifest("test.guide#1.0.0", &[]).to_string());
    workspace.write("guide/include.yaml", "resourceType: Basic\ncode: !include ../outside.json");
    std::os::unix::fs::symlink(outside, workspace.path().join("guide/link.json")).unwrap();
    against(&workspace, "guide")
        .exits(2)
        .says("none of the loaded packages")
        .says("link.json: it lies outside the package");
    workspace.write("guide/.data/a.json", profile("a", "Patient.active").to_string());
    std::os::unix::fs::symlink(".data/a.json", workspace.path().join("guide/inside.json")).unwrap();
    assert_eq!(against(&workspace, "guide").says("include.yaml").verdicts(), [true, false]);
}

#[test]
fn a_cache_folder_that_cannot_be_written_changes_no_verdict() {
    let workspace = workspace();
    workspace.write("guide.tgz", guide("test.guide#1.0.0", "Patient.active"));
    let mut command = command(&workspace, &format!("validate {}", arguments("guide.tgz")));
    let run = Validated::from(command.env("ASSAY_CACHE", "bare.json/cache").output().unwrap());
    assert_eq!((run.verdicts(), run.stderr.as_str()), (vec![true, false], ""));
}

#[test]
fn the_packages_version_of_fhir_is_the_default() {
    let workspace = workspace();
    workspace.write("r5.tgz", package(&json!({"name": "test.guide", "fhirVersions": ["5.0.0"]}), &[]));
    workspace.write(
        "r5.json",
        r#"{"resourceType": "Permission", "status": "active", "combining": "deny-overrides"}"#,
    );
    validate(&workspace, "r5.json --package r5.tgz").exits(0);
    validate(&workspace, "r5.json --package r5.tgz --fhir-version 4.0").exits(1);
}

#[test]
fn us_core_tells_its_own_patient_from_a_bare_one() {
    let Some(us_core) = needs::shared("packages/hl7.fhir.us.core-6.1.0.tgz") else { return };
    let workspace = workspace();
    let members = json!({"identifier": [{"system": "urn:oid:1.2.840.1", "value": "1"}], "name": [{"family": "Testpatient"}], "gender": "female"});
    workspace.write("whole.json", patient(members));
    let profile = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-patient";
    let mut command = command(
        &workspace,
        &format!("validate whole.json bare.json --format json --profile {profile} --package"),
    );
    let run = Validated::from(command.arg(us_core).output().unwrap()).says("us.nlm.vsac#0.10.0");
    assert_eq!(run.verdicts(), [true, false]);
}
