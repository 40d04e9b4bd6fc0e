//! The base specification: format, cardinality, primitives, data types and invariants.

mod common;

use assay_fhir::FhirVersion::{self, R4, R4B, R5, Stu3};
use assay_validator::{Options, Severity, Validator};
use common::{definitions, errors, findings, of_severity, validator};
use serde_json::{Value, json};

const NONE: [&str; 0] = [];

fn parameter(type_name: &str, value: Value) -> Value {
    json!({"resourceType": "Parameters", "parameter": [{"name": "p", format!("value{type_name}"): value}]})
}

fn assert_values(version: FhirVersion, type_name: &str, valid: &[Value], invalid: &[Value]) {
    let validator = validator(version, &[]);
    for value in valid {
        assert_eq!(
            errors(&validator, &parameter(type_name, value.clone()), &[]),
            NONE,
            "{type_name} {value}"
        );
    }
    for value in invalid {
        assert_ne!(
            errors(&validator, &parameter(type_name, value.clone()), &[]),
            NONE,
            "{type_name} {value}"
        );
    }
}

fn assert_texts(version: FhirVersion, type_name: &str, valid: &[&str], invalid: &[&str]) {
    let values = |texts: &[&str]| texts.iter().map(|text| json!(text)).collect::<Vec<_>>();
    assert_values(version, type_name, &values(valid), &values(invalid));
}

#[test]
fn a_required_element_must_be_there_in_every_version() {
    for version in [Stu3, R4, R4B, R5] {
        let validator = validator(version, &[]);
        let mut observation =
            json!({"resourceType": "Observation", "status": "final", "code": {"text": "pulse"}});
        assert_eq!(errors(&validator, &observation, &[]), NONE);
        observation.as_object_mut().unwrap().remove("code");
        assert_eq!(errors(&validator, &observation, &[]), ["cardinality-min at Observation"]);
    }
}

#[test]
fn a_finding_has_a_location_a_position_and_its_rule() {
    let text = "{\"resourceType\": \"Patient\",\n \"link\": [{\"type\": \"refer\", \"other\": {\"display\": \"a\"}},\n  {\"type\": \"refer\"}]}";
    let found = validator(R4, &[]).validate_bytes(text.as_bytes(), &[]).unwrap();
    let error = found.iter().find(|finding| finding.severity == Severity::Error).unwrap();
    assert_eq!(
        (error.location.as_str(), error.position.line, error.position.column),
        ("Patient.link[1]", 3, 3)
    );
    assert_eq!(
        error.rule.as_deref(),
        Some("http://hl7.org/fhir/StructureDefinition/Patient#Patient.link.other")
    );
}

#[test]
fn the_form_of_json_and_xml_is_checked() {
    let validator = validator(R4, &[]);
    let errors =
        |text: &str| of_severity(&validator.validate_bytes(text.as_bytes(), &[]).unwrap(), Severity::Error);
    let xml = |prolog: &str, body: &str| {
        errors(&format!(r#"{prolog}<Patient xmlns="http://hl7.org/fhir">{body}</Patient>"#))
    };
    assert_eq!(errors(r#"{"resourceType": "Patient", "name": [{"text": "a"}]}"#), NONE);
    assert_eq!(errors(r#"{"resourceType": "Patient", "name": {"text": "a"}}"#).len(), 1);
    assert_eq!(
        errors(r#"{"resourceType": "Patient", "nmae": [{"text": "a"}]}"#),
        ["element-unknown at Patient"]
    );
    assert_eq!(errors(r#"{"resourceType": "Patient", "active": "true"}"#), ["format at Patient.active"]);
    assert_eq!(errors(r#"{"resourceType": "Patient", "#), ["syntax at "]);
    let (active, gender) = (r#"<active value="true"/>"#, r#"<gender value="male"/>"#);
    assert_eq!(
        xml(r#"<?xml version="1.0" encoding="utf-8"?><!-- <?x?> -->"#, &format!("{active}{gender}")),
        NONE
    );
    assert_eq!(xml("", &format!("{gender}{active}")), ["format at Patient.active"]);
    assert_eq!(xml("", &format!("{active}{active}")), ["cardinality-max at Patient"]);
    assert_eq!(xml(r#"<?xml version="1.0" encoding="UTF-16"?>"#, active), ["format at Patient"]);
    assert_eq!(xml(r#"<?xml-stylesheet href="a"?>"#, active), ["format at Patient"]);
    assert_eq!(
        validator.validate_bytes(b"{\"resourceType\": \"Patient\",\n\"id\": \"\xe9\"}", &[]).unwrap()[0]
            .position
            .line,
        2
    );
}

#[test]
fn dates_and_times_are_real_and_whole() {
    assert_texts(
        R4,
        "Date",
        &["2024", "2024-02", "2024-02-29"],
        &["2023-02-29", "0000", "2024-2-1", "2024-02-01T00:00:00Z", "é"],
    );
    let valid = ["2024", "2024-01-31T23:59:60.5+14:00", "2024-01-31T00:00:00.1234567890Z"];
    let invalid = [
        "2024-01-31T10:00Z",
        "2024-01-31T10:00:00",
        "2024-01-31T24:00:00Z",
        "2024-01-31T10:00:00+14:01",
        "2024-01T10:00:00Z",
    ];
    assert_texts(R4, "DateTime", &valid, &invalid);
    assert_texts(R5, "DateTime", &["2024-01-31T00:00:00.123456789Z"], &["2024-01-31T00:00:00.1234567890Z"]);
    assert_texts(R4, "Instant", &["2024-01-31T10:00:00Z"], &["2024-01-31"]);
    assert_texts(R4, "Time", &["10:00:00", "10:00:00.25"], &["10:00", "10:00:00Z", "10:60:00", "10:00:00."]);
}

#[test]
fn numbers_keep_to_their_ranges() {
    assert_values(R4, "Integer", &[json!(-2147483648_i64)], &[json!(2147483648_i64), json!(1.5)]);
    assert_values(R4, "UnsignedInt", &[json!(0)], &[json!(-1)]);
    assert_values(R4, "PositiveInt", &[json!(1)], &[json!(0)]);
    assert_texts(R5, "Integer64", &["9223372036854775807"], &["9223372036854775808", "01"]);
}

#[test]
fn texts_and_addresses_keep_to_their_forms() {
    assert_texts(R4, "String", &[" a "], &["", &"a".repeat(1024 * 1024 + 1)]);
    assert_texts(R4, "Code", &["a b"], &[" a", "a  b", "a\tb"]);
    assert_texts(R4, "Id", &["a-1.B"], &["a/b", &"a".repeat(65)]);
    assert_texts(
        R4,
        "Uri",
        &["relative/path", "urn:oid:2.16.840.1"],
        &["a b", "oid:2.16.840.1", "urn:oid:2.016.840", "urn:uuid:1"],
    );
    assert_texts(
        R4,
        "Uuid",
        &["urn:uuid:53fefa32-fcbb-4ff8-8a92-55ee120877b7"],
        &["urn:uuid:53FEFA32-FCBB-4FF8-8A92-55EE120877B7"],
    );
    assert_texts(
        R4,
        "Canonical",
        &["http://a.test/b|1", "urn:oid:2.16.840.1|2"],
        &["Questionnaire/1", "#absent"],
    );
    assert_texts(R4, "Base64Binary", &["YQ==", "YW Jj"], &["YQ", "Y-_j", "%%%2"]);
    assert_texts(R5, "Base64Binary", &["YWJj"], &["YW Jj"]);
}

#[test]
fn example_addresses_are_errors_only_on_request() {
    let strict = Validator::new(definitions(R4, &[], &[]), Options { allow_example_urls: false });
    let address = |address| parameter("Uri", json!(address));
    assert_eq!(errors(&validator(R4, &[]), &address("http://www.example.org/a"), &[]), NONE);
    assert_eq!(
        errors(&strict, &address("http://www.example.org/a"), &[]),
        ["example-url at Parameters.parameter[0].value.ofType(uri)"]
    );
    assert_eq!(errors(&strict, &address("http://counterexample.org/example.org"), &[]), NONE);
}

#[test]
fn an_attachment_has_the_size_and_hash_of_its_data() {
    let attachment =
        |size, hash| json!({"contentType": "text/plain", "data": "YWJj", "size": size, "hash": hash});
    let hash = "qZk+NkcGgWq6PiVxeFDCbJzQ2J0=";
    assert_values(R4, "Attachment", &[attachment(3, hash)], &[attachment(4, hash), attachment(3, "YWJj")]);
}

#[test]
fn an_identifiers_system_is_absolute() {
    let identifier = |system, value| json!({"system": system, "value": value});
    let valid = [identifier("http://a.test/ids", "1"), identifier("urn:ietf:rfc:3986", "urn:oid:2.16.840.1")];
    assert_values(R4, "Identifier", &valid, &[identifier("ids", "1"), identifier("urn:ietf:rfc:3986", "1")]);
}

#[test]
fn invariants_hold_in_data_types_and_nested_elements() {
    let period = |end| json!({"start": "2024-02-01", "end": end});
    assert_values(R4, "Period", &[period("2024-02-02")], &[period("2024-01-31")]);
    let nested = |part| json!({"resourceType": "Parameters", "parameter": [{"name": "a", "part": [{"name": "b", "part": [part]}]}]});
    let validator = validator(R4, &[]);
    assert_eq!(errors(&validator, &nested(json!({"name": "c", "valueInteger": 1})), &[]), NONE);
    assert_eq!(
        errors(&validator, &nested(json!({"name": "c"})), &[]),
        ["invariant at Parameters.parameter[0].part[0].part[0]"]
    );
}

#[test]
fn an_element_needs_more_than_an_id_and_its_id_is_unique() {
    let validator = validator(R4, &[]);
    let names = |names| errors(&validator, &json!({"resourceType": "Patient", "name": names}), &[]);
    assert_eq!(names(json!([{"id": "a", "text": "x"}, {"id": "b", "text": "x"}])), NONE);
    assert_eq!(names(json!([{"_text": {"id": "a"}}])), ["element-empty at Patient.name[0].text"]);
    assert_eq!(
        names(json!([{"id": "a", "text": "x"}, {"id": "a", "text": "x"}])),
        ["element-id-repeated at Patient.name[1]"]
    );
}

#[test]
fn a_vital_sign_is_held_to_its_profile() {
    let validator = validator(R4, &[]);
    let coded = |code| json!({"resourceType": "Observation", "status": "final", "code": {"coding": [{"system": "http://loinc.org", "code": code}]}});
    assert_eq!(errors(&validator, &coded("718-7"), &[]), NONE);
    let found = findings(&validator, &coded("8867-4"), &[]);
    assert!(found.iter().any(|it| it.severity == Severity::Error
        && it.rule.as_ref().is_some_and(|rule| rule.contains("heartrate"))));
}

#[test]
fn the_invariants_of_stu3_hold_where_they_have_nothing_to_say() {
    let validator = validator(Stu3, &[]);
    let condition = |key: &str, value: Value| {
        let members = json!({"resourceType": "Condition", "clinicalStatus": "active", "subject": {"display": "a"}, key: value});
        errors(&validator, &members, &[])
    };
    assert_eq!(condition("abatementDateTime", json!("2020")), NONE);
    assert_eq!(condition("abatementBoolean", json!(true)), ["invariant at Condition"]);
    let mut operation = json!({
        "resourceType": "OperationDefinition", "name": "A", "status": "draft", "kind": "operation", "code": "a",
        "system": true, "type": false, "instance": false,
        "parameter": [{"name": "a", "use": "in", "min": 0, "max": "1", "type": "integer"}],
    });
    assert_eq!(errors(&validator, &operation, &[]), NONE);
    operation["parameter"][0]["searchType"] = "number".into();
    assert!(
        errors(&validator, &operation, &[]).contains(&"invariant at OperationDefinition.parameter[0]".into())
    );
}

#[test]
fn a_resource_in_xml_cannot_be_empty() {
    let check = |content| {
        let xml = format!(r#"<Patient xmlns="http://hl7.org/fhir">{content}</Patient>"#);
        of_severity(&validator(R4, &[]).validate_bytes(xml.as_bytes(), &[]).unwrap(), Severity::Error)
    };
    assert_eq!(check(r#"<active value="true"/>"#), NONE);
    assert_eq!(check(""), ["format at Patient"]);
}
