//! Runs the tool on tiny packages of our own. `assay-fhir` tests the real digest.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

const PACKAGES: [&str; 7] = [
    "hl7.fhir.r3.examples-3.0.2",
    "hl7.fhir.r4.examples-4.0.1",
    "hl7.fhir.r4b.core-4.3.0",
    "hl7.fhir.r5.core-5.0.0",
    "hl7.fhir.uv.extensions.r4-5.3.0",
    "hl7.fhir.uv.extensions.r5-5.3.0",
    "hl7.terminology.r4-7.0.1",
];

fn definition(name: &str, part_type: &str, prose: &str) -> Value {
    let part =
        json!({"path": format!("{name}.part"), "max": "1", "type": [{"code": part_type}], "short": prose});
    json!({"resourceType": "StructureDefinition", "url": name, "type": name, "description": prose,
        "snapshot": {"element": [{"path": name}, part]}})
}

/// The digest's files, or the tool's complaint.
fn digest(packages: &[&str], definitions: &[Value]) -> Result<BTreeMap<OsString, Vec<u8>>, String> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (number, definition) in definitions.iter().enumerate() {
        let (text, mut header) = (definition.to_string(), tar::Header::new_gnu());
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, format!("package/StructureDefinition-{number}.json"), text.as_bytes())
            .unwrap();
    }
    let bytes = archive.into_inner().unwrap().finish().unwrap();
    let (input, output) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for package in packages {
        fs::write(input.path().join(format!("{package}.tgz")), &bytes).unwrap();
    }
    let run = Command::new(env!("CARGO_BIN_EXE_assay-digest"))
        .args([input.path(), output.path()])
        .output()
        .unwrap();
    if !run.status.success() {
        return Err(String::from_utf8(run.stderr).unwrap());
    }
    let files = fs::read_dir(output.path()).unwrap().map(Result::unwrap);
    Ok(files.map(|file| (file.file_name(), fs::read(file.path()).unwrap())).collect())
}

#[test]
fn the_digest_depends_on_structure_and_not_on_order_or_prose() {
    let first = digest(&PACKAGES, &[definition("A", "B", "one"), definition("B", "A", "two")]).unwrap();
    assert_eq!(
        first,
        digest(&PACKAGES, &[definition("B", "A", "three"), definition("A", "B", "four")]).unwrap()
    );
    assert_ne!(
        first,
        digest(&PACKAGES, &[definition("A", "A", "one"), definition("B", "A", "two")]).unwrap()
    );
}

#[test]
fn a_missing_package_or_type_is_named() {
    assert!(digest(&PACKAGES[1..], &[]).unwrap_err().contains(PACKAGES[0]));
    assert!(
        digest(&PACKAGES, &[definition("A", "C", "")]).unwrap_err().contains("A.part has the unknown type C")
    );
}
