//! Validating resources that a test writes out as JSON.

#![allow(dead_code, reason = "each test file uses its own part")]

use std::sync::Arc;

use assay_definitions::{Definitions, Handle, Loaded};
use assay_fhir::{Document, FhirVersion, Format};
use assay_validator::{Finding, Options, Severity, Validator};
use serde_json::{Value, json};

/// The canonical URL of what `profile` makes.
pub const PROFILE: &str = "http://fhir-assay.example/test/profile";

pub fn definitions(version: FhirVersion, resources: &[Value], missing_packages: &[&str]) -> Arc<Definitions> {
    let mut loaded = Loaded::default();
    for resource in resources {
        loaded.add(&Handle::new(Document::parse(resource.to_string(), Format::Json, version).unwrap()));
    }
    let missing = missing_packages.iter().map(|name| name.to_string()).collect();
    Arc::new(Definitions::new(version, vec![Arc::new(loaded)], missing))
}

pub fn validator(version: FhirVersion, resources: &[Value]) -> Validator {
    Validator::new(definitions(version, resources, &[]), Options::default())
}

/// A profile of a type, from the elements of its differential. Each element's `id` gives its path and slice name.
pub fn profile(type_name: &str, elements: &[Value]) -> Value {
    let complete = |element: &Value| {
        let mut element = element.clone();
        let id = element["id"].as_str().unwrap().to_owned();
        element["path"] =
            id.split('.').map(|part| part.split(':').next().unwrap()).collect::<Vec<_>>().join(".").into();
        if let Some((_, slice)) = id.rsplit('.').next().unwrap().split_once(':') {
            element["sliceName"] = slice.into();
        }
        element
    };
    json!({
        "resourceType": "StructureDefinition", "url": PROFILE, "type": type_name, "derivation": "constraint",
        "baseDefinition": format!("http://hl7.org/fhir/StructureDefinition/{type_name}"),
        "differential": {"element": elements.iter().map(complete).collect::<Vec<_>>()},
    })
}

pub fn findings(validator: &Validator, resource: &Value, profiles: &[&str]) -> Vec<Finding> {
    validator.validate_bytes(resource.to_string().as_bytes(), profiles).unwrap()
}

/// `code at location` for each finding of a severity.
pub fn of_severity(findings: &[Finding], severity: Severity) -> Vec<String> {
    let chosen = findings.iter().filter(|finding| finding.severity == severity);
    chosen.map(|finding| format!("{} at {}", finding.code, finding.location)).collect()
}

pub fn errors(validator: &Validator, resource: &Value, profiles: &[&str]) -> Vec<String> {
    of_severity(&findings(validator, resource, profiles), Severity::Error)
}

/// A null takes its member away.
pub fn with(mut resource: Value, changes: Value) -> Value {
    resource.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    resource.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    resource
}
