//! Codes against their systems, their bindings and a terminology server; and the resources that define them.

mod bindings;
#[path = "../common/mod.rs"]
mod common;
mod resources;
mod server;
mod systems;

use assay_fhir::FhirVersion::{self, R5};
use assay_validator::{Finding, Severity, Validator};
use common::{PROFILE, findings, profile, validator, with};
use serde_json::{Value, json};

const ANIMALS: &str = "http://fhir-assay.example/animals";
const SET: &str = "http://fhir-assay.example/set";
const SNOMED_CT: &str = "http://snomed.info/sct";
const LOINC: &str = "http://loinc.org";
const UCUM: &str = "http://unitsofmeasure.org";

const NONE: [&str; 0] = [];

fn animals() -> Value {
    let legs = |count| json!([{"code": "legs", "valueInteger": count}]);
    json!({
        "resourceType": "CodeSystem", "url": ANIMALS, "version": "1", "language": "en", "status": "active",
        "content": "complete", "caseSensitive": true,
        "property": [
            {"code": "legs", "type": "integer"},
            {"code": "under", "uri": "http://hl7.org/fhir/concept-properties#parent", "type": "code"},
            {"code": "status", "type": "code"},
        ],
        "concept": [
            {"code": "mammal", "concept": [
                {"code": "dog", "display": "Dog", "designation": [{"language": "de", "value": "Hund"}],
                    "property": legs(4), "concept": [{"code": "pug"}]},
            ]},
            {"code": "cat", "display": "Cat", "property": [{"code": "under", "valueCode": "mammal"}]},
            {"code": "hen", "property": legs(2)},
            {"code": "dodo", "property": [{"code": "status", "valueCode": "retired"}]},
        ],
    })
}

fn value_set(url: &str, compose: Value) -> Value {
    json!({"resourceType": "ValueSet", "url": url, "status": "active", "compose": compose})
}

fn including(include: Value) -> Value {
    value_set(SET, json!({"include": [include]}))
}

fn filtered(system: &str, property: &str, op: &str, value: &str) -> Value {
    including(json!({"system": system, "filter": [{"property": property, "op": op, "value": value}]}))
}

/// With a profile that binds `Observation.value[x]`.
fn bound(version: FhirVersion, binding: Value, resources: &[Value]) -> Validator {
    let profile = profile("Observation", &[json!({"id": "Observation.value[x]", "binding": binding})]);
    validator(version, &[resources, &[profile]].concat())
}

fn required(resources: &[Value]) -> Validator {
    bound(R5, json!({"strength": "required", "valueSet": SET}), resources)
}

fn observation(value: Value) -> Value {
    with(json!({"resourceType": "Observation", "status": "final", "code": {"text": "x"}}), value)
}

fn coded(coding: Value) -> Value {
    observation(json!({"valueCodeableConcept": {"coding": [coding]}}))
}

fn codes_of(findings: &[Finding], severity: Severity) -> Vec<&'static str> {
    findings.iter().filter(|finding| finding.severity == severity).map(|finding| finding.code).collect()
}

/// What the profile's binding says of a code; `None` if it was not checked.
fn membership(validator: &Validator, system: &str, code: &str) -> Option<bool> {
    let found = findings(validator, &coded(json!({"system": system, "code": code})), &[PROFILE]);
    let has = |code| found.iter().any(|finding| finding.code == code);
    (!has("binding-not-checked")).then(|| !has("binding-required"))
}

fn members(resources: &[Value]) -> String {
    let validator = required(&[resources, &[animals()]].concat());
    let all = ["mammal", "dog", "pug", "cat", "hen", "dodo"].into_iter();
    all.filter(|code| membership(&validator, ANIMALS, code).unwrap()).collect::<Vec<_>>().join(" ")
}

/// What a Coding's own system says of it; `None` if it was not checked.
fn validity(validator: &Validator, coding: Value) -> Option<bool> {
    let found = findings(validator, &coded(coding), &[]);
    codes_of(&found, Severity::NotChecked).is_empty().then(|| codes_of(&found, Severity::Error).is_empty())
}
