//! What describes a service: search parameters, operations, CapabilityStatements and guides.

use assay_fhir::FhirVersion;
use assay_validator::{Options, Validator};
use serde_json::{Value, json};

use crate::common::{PROFILE, definitions, errors, profile, with};
use crate::{OTHER, fails, passes};

const GENDER: &str = "http://hl7.org/fhir/SearchParameter/individual-gender";

#[test]
fn a_search_parameter_fits_its_bases_and_its_parent() {
    let parameter = |changes: Value| {
        let good = json!({
            "resourceType": "SearchParameter", "url": OTHER, "name": "Test", "status": "draft", "description": "Gender",
            "code": "gender", "base": ["Patient"], "type": "token", "expression": "Patient.gender", "derivedFrom": GENDER,
        });
        with(good, changes)
    };
    passes(&[], parameter(json!({})));
    for expression in ["Patient.sex", "Patient.(", "Patient.gender | Group.name"] {
        fails(
            &[],
            parameter(json!({"expression": expression})),
            "search-expression",
            "SearchParameter.expression",
        );
    }
    fails(&[], parameter(json!({"type": "composite"})), "search-components", "SearchParameter");
    fails(&[], parameter(json!({"type": "string"})), "search-derivation", "SearchParameter");
    fails(&[], parameter(json!({"base": ["Patient", "Group"]})), "search-derivation", "SearchParameter");
}

#[test]
fn a_capability_statement_gives_a_parameter_its_defined_type() {
    let statement = |ty: &str| {
        let resource =
            json!({"type": "Patient", "searchParam": [{"name": "gender", "definition": GENDER, "type": ty}]});
        json!({
            "resourceType": "CapabilityStatement", "status": "draft", "date": "2020", "kind": "requirements", "description": "A server",
            "fhirVersion": "4.0.1", "format": ["json"], "rest": [{"mode": "server", "resource": [resource]}],
        })
    };
    passes(&[], statement("token"));
    fails(
        &[],
        statement("string"),
        "capability-search-type",
        "CapabilityStatement.rest[0].resource[0].searchParam[0]",
    );
}

#[test]
fn a_guide_names_its_dependencies_properly() {
    let uri = "http://fhir-assay.example/ImplementationGuide/base";
    let guide = |changes: Value| {
        json!({
            "resourceType": "ImplementationGuide", "url": OTHER, "name": "Test", "status": "draft", "packageId": "a.b", "fhirVersion": ["4.0.1"],
            "dependsOn": [with(json!({"uri": uri, "packageId": "a.base", "version": "1.0.0"}), changes)],
        })
    };
    passes(&[], guide(json!({})));
    for changes in [
        json!({"uri": OTHER}),
        json!({"uri": format!("{uri}|")}),
        json!({"packageId": "base"}),
        json!({"version": "1 0"}),
    ] {
        fails(&[], guide(changes), "guide-dependency", "ImplementationGuide.dependsOn[0]");
    }
    let of_hl7 = with(guide(json!({})), json!({"url": "http://hl7.org/fhir/uv/x/ImplementationGuide/x"}));
    fails(&[], of_hl7, "guide-hl7-metadata", "ImplementationGuide");
}

#[test]
fn an_operation_agrees_with_the_profile_of_its_parameters() {
    let loaded = [profile(
        "Parameters",
        &[
            json!({"id": "Parameters.parameter", "slicing": {"discriminator": [{"type": "value", "path": "name"}], "rules": "open"}}),
            json!({"id": "Parameters.parameter:size", "min": 1, "max": "1"}),
            json!({"id": "Parameters.parameter:size.name", "fixedString": "size"}),
            json!({"id": "Parameters.parameter:size.value[x]", "min": 1, "type": [{"code": "integer"}]}),
        ],
    )];
    let operation = |changes: Value| {
        json!({
            "resourceType": "OperationDefinition", "name": "Test", "status": "draft", "kind": "operation", "code": "test",
            "system": true, "type": false, "instance": false, "inputProfile": PROFILE,
            "parameter": [with(json!({"name": "size", "use": "in", "min": 1, "max": "1", "type": "integer"}), changes)],
        })
    };
    passes(&loaded, operation(json!({})));
    for changes in [json!({"min": 0}), json!({"max": "*"}), json!({"type": "string"})] {
        fails(&loaded, operation(changes), "operation-profile", "OperationDefinition.parameter[0]");
    }
    let link = "OperationDefinition.inputProfile";
    fails(&[profile("Patient", &[])], operation(json!({})), "operation-profile-type", link);
    fails(&[], operation(json!({})), "operation-profile-unknown", link);
    let offline = Validator::new(definitions(FhirVersion::R4, &[], &["a.b#1.0.0"]), Options::default());
    assert_eq!(errors(&offline, &operation(json!({})), &[]), [""; 0]);
}
