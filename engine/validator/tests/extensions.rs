//! Extensions against their definitions, and where they may stand.

mod common;

use assay_fhir::FhirVersion::R4;
use assay_validator::{Options, Severity, Validator};
use common::{PROFILE, definitions, errors, findings, of_severity, profile, validator};
use serde_json::{Value, json};

const NONE: [&str; 0] = [];

fn definition(kind: &str, context: &str, elements: &[Value]) -> Value {
    let mut definition = profile("Extension", elements);
    definition["context"] = json!([{"type": kind, "expression": context}]);
    definition
}

fn of_string(kind: &str, context: &str) -> Value {
    definition(kind, context, &[json!({"id": "Extension.value[x]", "min": 1, "type": [{"code": "string"}]})])
}

fn extended(extension: Value) -> Value {
    json!({"resourceType": "Patient", "extension": [extension]})
}

#[test]
fn an_extension_has_the_type_that_its_definition_gives() {
    let validator = validator(R4, &[of_string("element", "Patient")]);
    assert_eq!(errors(&validator, &extended(json!({"url": PROFILE, "valueString": "a"})), &[]), NONE);
    let wrong = errors(&validator, &extended(json!({"url": PROFILE, "valueBoolean": true})), &[]);
    assert_eq!(wrong, ["type-not-allowed at Patient.extension[0].value.ofType(boolean)"]);
}

#[test]
fn an_extension_stands_only_in_its_context() {
    let extension = json!([{"url": PROFILE, "valueString": "a"}]);
    let patient =
        json!({"resourceType": "Patient", "contact": [{"name": {"use": "old", "extension": extension}}]});
    let allows =
        |kind, context| errors(&validator(R4, &[of_string(kind, context)]), &patient, &[]).is_empty();
    for context in ["Element", "HumanName", "Patient.contact.name"] {
        assert!(allows("element", context), "{context}");
    }
    for context in ["Patient", "Patient.name", "Address", "Resource"] {
        assert!(!allows("element", context), "{context}");
    }
    assert!(allows("fhirpath", "Patient.contact.name.where(use = 'old')"));
    assert!(!allows("fhirpath", "Patient.contact.name.where(use = 'usual')"));
}

#[test]
fn a_context_invariant_is_about_the_extended_element() {
    let mut definition = of_string("element", "Patient");
    definition["contextInvariant"] = json!(["active = true"]);
    let validator = validator(R4, &[definition]);
    let mut patient = extended(json!({"url": PROFILE, "valueString": "a"}));
    assert_eq!(errors(&validator, &patient, &[]), ["extension-context at Patient"]);
    patient["active"] = true.into();
    assert_eq!(errors(&validator, &patient, &[]), NONE);
}

#[test]
fn a_modifier_stands_among_modifiers() {
    let validator =
        validator(R4, &[definition("element", "Patient", &[json!({"id": "Extension", "isModifier": true})])]);
    let extension = json!({"url": PROFILE, "valueString": "a"});
    assert_eq!(
        errors(&validator, &json!({"resourceType": "Patient", "modifierExtension": [extension]}), &[]),
        NONE
    );
    assert_eq!(errors(&validator, &extended(extension), &[]), ["extension-modifier at Patient.extension[0]"]);
}

#[test]
fn a_complex_extension_has_only_its_own_parts() {
    let parts =
        [json!({"id": "Extension.extension:a"}), json!({"id": "Extension.extension:a.url", "fixedUri": "a"})];
    let validator = validator(R4, &[definition("element", "Patient", &parts)]);
    let with_part = |url| {
        errors(
            &validator,
            &extended(json!({"url": PROFILE, "extension": [{"url": url, "valueString": "a"}]})),
            &[],
        )
    };
    assert_eq!(with_part("a"), NONE);
    assert_eq!(with_part("b"), ["extension-unknown at Patient.extension[0].extension[0]"]);
}

#[test]
fn an_undefined_extension_is_an_error_unless_a_package_is_missing() {
    let patient = extended(json!({"url": "http://a.test/undefined", "valueString": "a"}));
    assert_eq!(errors(&validator(R4, &[]), &patient, &[]), ["extension-unknown at Patient.extension[0]"]);
    let found =
        findings(&Validator::new(definitions(R4, &[], &["a.test#1.0.0"]), Options::default()), &patient, &[]);
    assert_eq!(of_severity(&found, Severity::Error), NONE);
    assert_eq!(of_severity(&found, Severity::NotChecked), ["extension-not-checked at Patient.extension[0]"]);
}

#[test]
fn an_extensions_url_is_absolute_and_it_has_one_kind_of_content() {
    let validator = validator(R4, &[]);
    let check = |extension| errors(&validator, &extended(extension), &[]);
    assert_eq!(check(json!({"url": "http://example.org/a", "valueString": "a"})), NONE);
    assert_eq!(check(json!({"url": "a", "valueString": "a"})), ["extension-url at Patient.extension[0]"]);
    assert_eq!(check(json!({"url": "http://example.org/a"})), ["extension-content at Patient.extension[0]"]);
}

#[test]
fn an_element_of_another_version_is_an_extension() {
    let validator = validator(R4, &[]);
    let check = |path, key: &str, value| {
        errors(
            &validator,
            &extended(
                json!({"url": format!("http://hl7.org/fhir/3.0/StructureDefinition/extension-{path}"), key: value}),
            ),
            &[],
        )
    };
    assert_eq!(check("Patient.animal.species", "valueCodeableConcept", json!({"text": "dog"})), NONE);
    assert_eq!(
        check("Patient.animal.species", "valueString", json!("dog")),
        ["extension-content at Patient.extension[0]"]
    );
    assert_eq!(
        check("Patient.plant", "valueString", json!("fern")),
        ["extension-url at Patient.extension[0]"]
    );
}

#[test]
fn an_element_of_another_version_keeps_its_parts_and_stays_a_modifier() {
    let validator = validator(R4, &[]);
    let check = |key: &str, part, value: Value| {
        let url = "http://hl7.org/fhir/3.0/StructureDefinition/extension-Patient.animal";
        let type_key = if value.is_string() { "valueString" } else { "valueCodeableConcept" };
        let animal = json!({"url": url, "extension": [{"url": part, type_key: value}]});
        errors(&validator, &json!({"resourceType": "Patient", key: [animal]}), &[])
    };
    let (dog, part) = (|| json!({"text": "dog"}), "Patient.modifierExtension[0].extension[0]");
    assert_eq!(check("modifierExtension", "species", dog()), NONE);
    assert_eq!(check("extension", "species", dog()), ["extension-modifier at Patient.extension[0]"]);
    assert_eq!(check("modifierExtension", "colour", dog()), [format!("extension-unknown at {part}")]);
    assert_eq!(check("modifierExtension", "species", json!("dog")), [format!("extension-content at {part}")]);
}

#[test]
fn a_profile_of_an_extension_keeps_the_extensions_url() {
    let base = definition("element", "Patient", &[json!({"id": "Extension.url", "fixedUri": PROFILE})]);
    let mut short = profile("Extension", &[json!({"id": "Extension.value[x]", "maxLength": 1})]);
    (short["url"], short["baseDefinition"]) = ("http://a.test/short".into(), PROFILE.into());
    let types = json!([{"code": "Extension", "profile": ["http://a.test/short"]}]);
    let mut user = profile("Patient", &[json!({"id": "Patient.extension:a", "min": 1, "type": types})]);
    user["url"] = "http://a.test/user".into();
    let validator = validator(R4, &[base, short, user]);
    let check = |text| {
        errors(&validator, &extended(json!({"url": PROFILE, "valueString": text})), &["http://a.test/user"])
    };
    assert_eq!(check("a"), NONE);
    assert_eq!(check("ab"), ["value-length at Patient.extension[0].value.ofType(string)"]);
}

#[test]
fn a_context_in_a_profile_is_only_in_what_meets_it() {
    let mut active = profile("Patient", &[json!({"id": "Patient.active", "min": 1})]);
    active["url"] = "http://a.test/active".into();
    let validator = validator(R4, &[active, of_string("element", "http://a.test/active#Patient")]);
    let mut patient = extended(json!({"url": PROFILE, "valueString": "a"}));
    assert_eq!(errors(&validator, &patient, &[]), ["extension-context at Patient"]);
    patient["active"] = true.into();
    assert_eq!(errors(&validator, &patient, &[]), NONE);
}
