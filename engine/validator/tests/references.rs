//! References, their targets, and contained resources.

mod common;

use assay_fhir::FhirVersion::R4;
use assay_validator::Severity;
use common::{PROFILE, errors, findings, of_severity, profile, validator};
use serde_json::{Value, json};

const NONE: [&str; 0] = [];

fn patient(organization: &str, contained: &[Value]) -> Value {
    let mut patient = json!({"resourceType": "Patient", "managingOrganization": {"reference": organization}});
    if !contained.is_empty() {
        patient["contained"] = contained.into();
    }
    patient
}

fn organization(id: &str) -> Value {
    json!({"resourceType": "Organization", "id": id, "name": "Clinic"})
}

fn check(resource: &Value) -> Vec<String> {
    errors(&validator(R4, &[]), resource, &[])
}

#[test]
fn a_local_reference_and_its_contained_resource_need_each_other() {
    assert_eq!(check(&patient("#a", &[organization("a")])), NONE);
    assert_eq!(check(&patient("#a", &[])), ["reference-not-contained at Patient.managingOrganization"]);
    assert_eq!(
        check(&patient("Organization/a", &[organization("a")])),
        ["contained-unused at Patient.contained[0]"]
    );
}

#[test]
fn a_contained_resource_may_refer_to_its_container_but_not_only_to_itself() {
    let holding_part_of = |reference: &str| {
        let mut part = organization("part");
        part["partOf"] = json!({"reference": reference});
        check(&json!({"resourceType": "Organization", "name": "Clinic", "contained": [part]}))
    };
    assert_eq!(holding_part_of("#"), NONE);
    assert_eq!(holding_part_of("#part"), ["contained-unused at Organization.contained[0]"]);
    assert_eq!(
        check(&json!({"resourceType": "Organization", "name": "Clinic", "partOf": {"reference": "#"}})),
        ["reference-not-contained at Organization.partOf"]
    );
}

#[test]
fn a_link_in_the_narrative_refers_and_a_string_does_not() {
    let mut patient = patient("Organization/b", &[organization("a")]);
    patient["name"] = json!([{"text": "#a"}]);
    assert_eq!(check(&patient), ["contained-unused at Patient.contained[0]"]);
    let div = "<div xmlns='http://www.w3.org/1999/xhtml'><a href='#a'>Clinic</a></div>";
    patient["text"] = json!({"status": "generated", "div": div});
    assert_eq!(check(&patient), NONE);
}

#[test]
fn each_contained_resource_has_an_id_of_its_own() {
    let nameless = json!({"resourceType": "Organization", "name": "Clinic"});
    assert_eq!(
        check(&patient("#a", &[organization("a"), nameless])),
        ["contained-without-id at Patient.contained[1]"]
    );
    assert!(
        check(&patient("#a", &[organization("a"), organization("a")]))
            .contains(&"contained-duplicate-id at Patient.contained[1]".to_owned())
    );
}

#[test]
fn an_address_must_be_well_formed() {
    for (good, bad) in
        [("Organization/a", "Organization/a b"), ("Organization?name:exact=a&active=", "Organization?name")]
    {
        assert_eq!(check(&patient(good, &[])), NONE);
        assert_eq!(check(&patient(bad, &[])), ["reference-form at Patient.managingOrganization"]);
    }
}

#[test]
fn a_stated_type_must_be_allowed_and_be_the_targets() {
    let stating = |address, name: &str| {
        let mut patient = patient(address, &[]);
        patient["managingOrganization"]["type"] = name.into();
        check(&patient)
    };
    assert_eq!(stating("Organization/a", "Organization"), NONE);
    assert_eq!(stating("Device/a", "Organization"), ["reference-type at Patient.managingOrganization"]);
    assert_eq!(stating("Device/a", "Device"), ["reference-target-type at Patient.managingOrganization"]);
}

#[test]
fn a_target_of_another_type_is_an_error_only_if_it_is_at_hand() {
    let device = json!({"resourceType": "Device", "id": "a"});
    assert_eq!(check(&patient("#a", &[device])), ["reference-target-type at Patient.managingOrganization"]);
    let found = findings(&validator(R4, &[]), &patient("Device/a", &[]), &[]);
    assert_eq!(of_severity(&found, Severity::Error), NONE);
    assert!(found.iter().any(|finding| finding.code == "reference-apparent-type"));
}

#[test]
fn one_parameter_can_refer_to_another() {
    let parameters = |address| {
        json!({"resourceType": "Parameters", "parameter": [
            {"name": "a", "resource": patient(address, &[])},
            {"name": "b", "part": [{"name": "c", "resource": {"resourceType": "Device", "id": "held"}}]},
        ]})
    };
    assert_eq!(check(&parameters("Device/elsewhere")), NONE);
    assert_eq!(
        check(&parameters("Device/held")),
        ["reference-target-type at Parameters.parameter[0].resource.managingOrganization"]
    );
}

#[test]
fn a_profile_limits_the_target_and_where_it_is() {
    let mut active = profile("Organization", &[json!({"id": "Organization.active", "min": 1})]);
    active["url"] = "http://a.test/active".into();
    let types = json!([{"code": "Reference", "targetProfile": ["http://a.test/active"], "aggregation": ["contained"]}]);
    let own = profile("Patient", &[json!({"id": "Patient.managingOrganization", "type": types})]);
    let validator = validator(R4, &[active, own]);
    let check = |patient| errors(&validator, &patient, &[PROFILE]);
    let mut target = organization("a");
    assert_eq!(
        check(patient("#a", &[target.clone()])),
        ["reference-target-profile at Patient.managingOrganization"]
    );
    target["active"] = true.into();
    assert_eq!(check(patient("#a", &[target])), NONE);
    assert_eq!(
        check(patient("Organization/a", &[])),
        ["reference-aggregation at Patient.managingOrganization"]
    );
}
