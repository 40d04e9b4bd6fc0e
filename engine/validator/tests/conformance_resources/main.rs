//! The checks on conformance resources. Each test has a resource that passes, and changes that make it fail.

#[path = "../common/mod.rs"]
mod common;
mod measures;
mod services;
mod structures;

use assay_fhir::FhirVersion;
use common::{errors, profile, validator, with};
use serde_json::{Value, json};

const CORE: &str = "http://hl7.org/fhir/StructureDefinition";
const OTHER: &str = "http://fhir-assay.example/test/other";

fn structure(type_name: &str, elements: &[Value]) -> Value {
    with(
        profile(type_name, elements),
        json!({"name": "Test", "status": "draft", "kind": "resource", "abstract": false}),
    )
}

#[track_caller]
fn passes(loaded: &[Value], resource: Value) {
    assert_eq!(errors(&validator(FhirVersion::R4, loaded), &resource, &[]), [""; 0]);
}

#[track_caller]
fn fails(loaded: &[Value], resource: Value, code: &str, location: &str) {
    let errors = errors(&validator(FhirVersion::R4, loaded), &resource, &[]);
    assert!(errors.contains(&format!("{code} at {location}")), "{errors:#?}");
}
