//! The terminology client against HAPI, which stores whatever is POSTed in a batch and lacks LOINC.

use std::sync::Arc;

use assay_definitions::{Definitions, Handle, Loaded};
use assay_fhir::{Document, FhirVersion, Format};
use assay_spec::Hapi;
use assay_validator::{
    Options, Severity, TerminologyClient, TerminologyResponse, TerminologyServer, Validator,
};
use serde_json::{Value, json};

const SYSTEM: &str = "http://fhir-assay.example/CodeSystem/animals";

struct Server(Hapi);

impl TerminologyServer for Server {
    fn send_batch(&self, bundle_json: &str) -> Result<TerminologyResponse, String> {
        let bundle = serde_json::from_str(bundle_json).map_err(|error| error.to_string())?;
        Ok(TerminologyResponse { status: 200, json: self.0.request("POST", "", Some(&bundle)).to_string() })
    }

    fn get(&self, address: &str) -> Result<TerminologyResponse, String> {
        panic!("HAPI takes batches, and was asked for {address}")
    }
}

fn value_set(id: &str, include: Value) -> Value {
    json!({"resourceType": "ValueSet", "id": id, "url": format!("urn:{id}"), "status": "active",
        "compose": {"include": [include]}})
}

/// A profile of Basic, named after the value set that it binds the code to.
fn profile(id: &str) -> Value {
    let binding = json!({"strength": "required", "valueSet": format!("urn:{id}")});
    json!({"resourceType": "StructureDefinition", "url": format!("urn:profile:{id}"), "type": "Basic",
        "derivation": "constraint", "baseDefinition": "http://hl7.org/fhir/StructureDefinition/Basic",
        "differential": {"element": [{"id": "Basic.code", "path": "Basic.code", "binding": binding}]}})
}

#[test]
fn hapi_judges_the_codes_that_it_has_and_nothing_is_written_to_it() {
    let Some(hapi) = Hapi::start("4.0", false) else { return };
    let concept = |code, legs| json!({"code": code, "property": [{"code": "legs", "valueString": legs}]});
    let animals = json!({"resourceType": "CodeSystem", "id": "animals", "url": SYSTEM, "status": "active",
        "content": "complete", "property": [{"code": "legs", "type": "string"}],
        "concept": [concept("dog", "4"), concept("hen & chick", "2")]});
    hapi.request("PUT", "CodeSystem/animals", Some(&animals));
    let theirs = value_set("theirs", json!({"system": SYSTEM, "concept": [{"code": "dog"}]}));
    hapi.request("PUT", "ValueSet/theirs", Some(&theirs));

    let ours = value_set(
        "ours",
        json!({"system": SYSTEM, "filter": [{"property": "legs", "op": "=", "value": "2"}]}),
    );
    let mut loaded = Loaded::default();
    for resource in [ours, profile("ours"), profile("theirs"), profile("nobodys")] {
        loaded
            .add(&Handle::new(Document::parse(resource.to_string(), Format::Json, FhirVersion::R4).unwrap()));
    }
    let definitions = Arc::new(Definitions::new(FhirVersion::R4, vec![Arc::new(loaded)], Vec::new()));
    let server = Arc::new(Server(hapi));
    let client = Arc::new(TerminologyClient::new(server.clone(), None));
    let validator = Validator::new(definitions, Options::default()).with_terminology_client(client);

    for (system, code, profiles, expected) in [
        (SYSTEM, "dog", &[][..], &[][..]),
        (SYSTEM, "elk", &[], &["code-unknown"]),
        ("http://loinc.org", "8480-6", &[], &["code-not-checked"]),
        ("http://snomed.info/sct", "404684003", &[], &["code-not-checked"]),
        (SYSTEM, "dog", &["urn:profile:theirs"], &[]),
        (SYSTEM, "hen & chick", &["urn:profile:theirs"], &["binding-required"]),
        (SYSTEM, "hen & chick", &["urn:profile:ours"], &[]),
        (SYSTEM, "dog", &["urn:profile:ours"], &["binding-required"]),
        (SYSTEM, "dog", &["urn:profile:nobodys"], &["binding-not-checked"]),
    ] {
        let basic = json!({"resourceType": "Basic", "code": {"coding": [{"system": system, "code": code}]}});
        let mut findings = validator.validate_bytes(basic.to_string().as_bytes(), profiles).unwrap();
        findings.retain(|finding| finding.severity >= Severity::NotChecked);
        let codes: Vec<&str> = findings.iter().map(|finding| finding.code).collect();
        assert_eq!(codes, expected, "{code} {profiles:?}: {findings:?}");
    }
    let history = server.0.request("GET", "_history", None);
    assert_eq!(history["entry"].as_array().unwrap().len(), 2, "{history}");
}
