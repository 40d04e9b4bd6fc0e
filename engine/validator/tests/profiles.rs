//! What a profile can constrain, slicing and extensions apart.

mod common;

use assay_definitions::Unavailable;
use assay_fhir::FhirVersion::{R4, R5};
use assay_validator::Severity;
use common::{PROFILE, errors, findings, of_severity, profile, validator};
use serde_json::{Value, json};

const NONE: [&str; 0] = [];

/// The errors of a Patient with these members, against a profile with these elements.
fn patient_errors(elements: &[Value], mut members: Value) -> Vec<String> {
    members["resourceType"] = "Patient".into();
    errors(&validator(R4, &[profile("Patient", elements)]), &members, &[PROFILE])
}

fn observation_errors(element: Value, mut members: Value) -> Vec<String> {
    let base = json!({"resourceType": "Observation", "status": "final", "code": {"text": "a"}});
    members.as_object_mut().unwrap().extend(base.as_object().unwrap().clone());
    errors(&validator(R4, &[profile("Observation", &[element])]), &members, &[PROFILE])
}

fn at_url(mut definition: Value, url: &str) -> Value {
    definition["url"] = url.into();
    definition
}

#[test]
fn cardinality_is_narrowed_at_any_depth() {
    let elements =
        [json!({"id": "Patient.name", "max": "1"}), json!({"id": "Patient.name.family", "min": 1})];
    assert_eq!(patient_errors(&elements, json!({"name": [{"family": "a"}]})), NONE);
    assert_eq!(
        patient_errors(&elements, json!({"name": [{"text": "a"}]})),
        ["cardinality-min at Patient.name[0]"]
    );
    assert_eq!(
        patient_errors(&elements, json!({"name": [{"family": "a"}, {"family": "b"}]})),
        ["cardinality-max at Patient"]
    );
}

#[test]
fn a_choice_is_narrowed() {
    let elements = [json!({"id": "Patient.deceased[x]", "type": [{"code": "boolean"}]})];
    assert_eq!(patient_errors(&elements, json!({"deceasedBoolean": true})), NONE);
    assert_eq!(
        patient_errors(&elements, json!({"deceasedDateTime": "2020"})),
        ["type-not-allowed at Patient.deceased.ofType(dateTime)"]
    );
}

#[test]
fn a_fixed_value_allows_nothing_more_and_a_pattern_does() {
    let concept = json!({"coding": [{"system": "http://a.test", "code": "x"}]});
    let more = json!({"coding": [{"system": "http://a.test", "code": "y"}, {"system": "http://a.test", "code": "x"}], "text": "x"});
    let other = json!({"coding": [{"system": "http://a.test", "code": "y"}, {"system": "http://b.test", "code": "x"}]});
    let passes = |key: &str, value: &Value| {
        observation_errors(json!({"id": "Observation.method", key: concept}), json!({"method": value}))
            .is_empty()
    };
    assert_eq!(
        [&concept, &more, &other].map(|value| passes("fixedCodeableConcept", value)),
        [true, false, false]
    );
    assert_eq!(
        [&concept, &more, &other].map(|value| passes("patternCodeableConcept", value)),
        [true, true, false]
    );
}

#[test]
fn ranges_compare_dates_and_quantities_in_any_unit() {
    let born = |date| {
        patient_errors(
            &[json!({"id": "Patient.birthDate", "minValueDate": "1900-01-01"})],
            json!({"birthDate": date}),
        )
    };
    assert_eq!(born("1900-01-01"), NONE);
    assert_eq!(born("1899-12-31"), ["value-range at Patient.birthDate"]);
    let quantity = |value, code| json!({"value": value, "system": "http://unitsofmeasure.org", "code": code});
    let element = json!({"id": "Observation.value[x]", "type": [{"code": "Quantity"}], "maxValueQuantity": quantity(2, "kg")});
    let weighs = |grams| observation_errors(element.clone(), json!({"valueQuantity": quantity(grams, "g")}));
    assert_eq!(weighs(2000), NONE);
    assert_eq!(weighs(2001), ["value-range at Observation.value.ofType(Quantity)"]);
}

#[test]
fn a_text_keeps_to_its_length_and_its_regex() {
    let regex = json!([{"url": "http://hl7.org/fhir/StructureDefinition/regex", "valueString": "[a-zé]+"}]);
    let family = |family| {
        patient_errors(
            &[json!({"id": "Patient.name.family", "maxLength": 3, "extension": regex})],
            json!({"name": [{"family": family}]}),
        )
    };
    assert_eq!(family("ééé"), NONE);
    assert_eq!(family("abcd"), ["value-length at Patient.name[0].family"]);
    assert_eq!(family("a1"), ["value-regex at Patient.name[0].family"]);
}

#[test]
fn a_value_can_be_demanded_in_place_of_extensions() {
    let validator =
        validator(R5, &[profile("Patient", &[json!({"id": "Patient.active", "mustHaveValue": true})])]);
    let absent = json!({"extension": [{"url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason", "valueCode": "unknown"}]});
    assert_eq!(errors(&validator, &json!({"resourceType": "Patient", "active": true}), &[PROFILE]), NONE);
    assert_eq!(
        errors(&validator, &json!({"resourceType": "Patient", "_active": absent}), &[PROFILE]),
        ["value-required at Patient.active"]
    );
}

#[test]
fn an_invariant_must_give_true_and_must_parse() {
    let with = |expression, members| {
        let constraint = json!([{"key": "a-1", "severity": "error", "human": "a", "expression": expression}]);
        patient_errors(&[json!({"id": "Patient", "constraint": constraint})], members)
    };
    assert_eq!(with("active", json!({"active": true})), NONE);
    assert_eq!(with("active", json!({"active": false})), ["invariant at Patient"]);
    assert_eq!(with("active", json!({})), ["invariant at Patient"]);
    assert_eq!(with("active and (", json!({"active": true})), ["invariant-unusable at Patient"]);
}

#[test]
fn an_invariant_on_a_held_resource_belongs_to_the_holder() {
    let with = |expression| {
        let constraint = json!([{"key": "a-1", "severity": "error", "human": "a", "expression": expression}]);
        let members = json!({"contained": [{"resourceType": "Practitioner", "id": "a"}], "generalPractitioner": [{"reference": "#a"}]});
        patient_errors(&[json!({"id": "Patient.contained", "constraint": constraint})], members)
    };
    assert_eq!(with("%resource is Patient"), NONE);
    assert_eq!(with("%resource is Practitioner"), ["invariant at Patient.contained[0]"]);
}

#[test]
fn a_misspelt_path_in_a_profile_is_listed_as_not_checked() {
    let unchecked = |id| {
        let validator = validator(R4, &[profile("Patient", &[json!({"id": id, "max": "0"})])]);
        of_severity(
            &findings(&validator, &json!({"resourceType": "Patient"}), &[PROFILE]),
            Severity::NotChecked,
        )
    };
    assert_eq!(unchecked("Patient.birthDate"), NONE);
    assert_eq!(unchecked("Patient.dateOfBirth"), ["profile-path-unknown at Patient"]);
}

#[test]
fn a_type_must_meet_one_of_its_profiles() {
    let needs = |name: &str| {
        at_url(
            profile("HumanName", &[json!({"id": format!("HumanName.{name}"), "min": 1})]),
            &format!("http://a.test/{name}"),
        )
    };
    let choice = json!({"id": "Patient.name", "type": [{"code": "HumanName", "profile": ["http://a.test/family", "http://a.test/text"]}]});
    let resources = [profile("Patient", &[choice]), needs("family"), needs("text")];
    let named = |name| json!({"resourceType": "Patient", "name": [name]});
    assert_eq!(errors(&validator(R4, &resources), &named(json!({"text": "a"})), &[PROFILE]), NONE);
    assert_eq!(
        errors(&validator(R4, &resources), &named(json!({"given": ["a"]})), &[PROFILE]),
        ["type-profile at Patient.name[0]"]
    );

    let one_missing = findings(&validator(R4, &resources[..2]), &named(json!({"given": ["a"]})), &[PROFILE]);
    assert_eq!(of_severity(&one_missing, Severity::Error), NONE);
    assert_eq!(of_severity(&one_missing, Severity::NotChecked), ["definition-missing at Patient.name[0]"]);
}

#[test]
fn a_claimed_profile_applies_and_an_unknown_one_is_not_checked() {
    let validator = validator(R4, &[profile("Patient", &[json!({"id": "Patient.active", "min": 1})])]);
    let claiming =
        |url| findings(&validator, &json!({"resourceType": "Patient", "meta": {"profile": [url]}}), &[]);
    assert_eq!(of_severity(&claiming(PROFILE), Severity::Error), ["cardinality-min at Patient"]);
    assert_eq!(of_severity(&claiming("http://a.test/absent"), Severity::Error), NONE);
    assert_eq!(
        of_severity(&claiming("http://a.test/absent"), Severity::NotChecked),
        ["definition-missing at Patient.meta.profile[0]"]
    );
}

#[test]
fn a_profile_that_was_asked_for_must_exist_and_fit() {
    let validator =
        validator(R4, &[profile("Patient", &[json!({"id": "Patient.active", "mustSupport": true})])]);
    let device = json!({"resourceType": "Device"});
    assert_eq!(errors(&validator, &device, &[PROFILE]), ["profile-type at Device"]);
    let unknown = validator.validate_bytes(device.to_string().as_bytes(), &["http://a.test/absent"]);
    assert_eq!(unknown, Err(Unavailable::Unknown("http://a.test/absent".into())));
}

#[test]
fn profiles_that_conform_to_each_other_come_to_an_end() {
    let constraint = json!([{"key": "a-1", "severity": "error", "human": "a", "expression": format!("conformsTo('{PROFILE}') and active")}]);
    let elements = [json!({"id": "Patient", "constraint": constraint})];
    assert_eq!(patient_errors(&elements, json!({"active": true})), NONE);
    assert_eq!(patient_errors(&elements, json!({"active": false})), ["invariant at Patient"]);
}

#[test]
fn a_claim_is_not_held_to_another_version_of_the_profile() {
    let versioned = |version: &str, id| {
        let mut definition = profile("Patient", &[json!({"id": id, "min": 1})]);
        definition["version"] = version.into();
        definition
    };
    let validator =
        validator(R4, &[versioned("1.0.2", "Patient.active"), versioned("2.0.0", "Patient.gender")]);
    let claiming = |version, severity| {
        let meta = json!({"profile": [format!("{PROFILE}|{version}")]});
        let patient = json!({"resourceType": "Patient", "meta": meta, "active": true});
        of_severity(&findings(&validator, &patient, &[]), severity)
    };
    assert_eq!(claiming("2.0", Severity::Error), ["cardinality-min at Patient"]);
    assert_eq!([claiming("1.0", Severity::Error), claiming("1.0", Severity::NotChecked)].concat(), NONE);
    assert_eq!(claiming("3.0.0", Severity::Error), NONE);
    assert_eq!(claiming("3.0.0", Severity::NotChecked), ["profile-other-version at Patient.meta.profile[0]"]);
}

#[test]
fn an_invariant_counts_whatever_its_key_unless_it_is_only_best_practice() {
    let check = |is_best_practice: bool| {
        let url = "http://hl7.org/fhir/StructureDefinition/elementdefinition-bestpractice";
        let constraint = json!({
            "key": "ref-1", "severity": "error", "expression": "active.exists()",
            "extension": [{"url": url, "valueBoolean": is_best_practice}],
        });
        patient_errors(&[json!({"id": "Patient", "constraint": [constraint]})], json!({}))
    };
    assert_eq!(check(false), ["invariant at Patient"]);
    assert_eq!(check(true), NONE);
}

#[test]
fn data_has_a_size_and_a_quantity_has_decimal_places() {
    let limit = |id: &str, name: &str, key: &str| json!({"id": id, "extension": [{"url": format!("http://hl7.org/fhir/StructureDefinition/{name}"), key: 2}]});
    let photo = |data| {
        let members = json!({"photo": [{"contentType": "image/png", "data": data}]});
        patient_errors(&[limit("Patient.photo", "maxSize", "valueDecimal")], members)
    };
    assert_eq!(photo("AAA="), NONE);
    assert_eq!(photo("AAAA"), ["value-length at Patient.photo[0]"]);
    let quantity = |value| {
        let element = limit("Observation.value[x]", "maxDecimalPlaces", "valueInteger");
        observation_errors(element, json!({"valueQuantity": {"value": value}}))
    };
    assert_eq!(quantity(1.25), NONE);
    assert_eq!(quantity(1.125), ["value-length at Observation.value.ofType(Quantity)"]);
}

#[test]
fn a_choice_of_quantity_does_not_allow_an_age() {
    let element = json!({"id": "Parameters.parameter.value[x]", "type": [{"code": "Quantity"}]});
    let validator = validator(R4, &[profile("Parameters", &[element])]);
    let check = |key: &str| {
        let parameter = json!({"name": "a", key: {"unit": "years"}});
        errors(&validator, &json!({"resourceType": "Parameters", "parameter": [parameter]}), &[PROFILE])
    };
    assert_eq!(check("valueQuantity"), NONE);
    assert_eq!(check("valueAge"), ["type-not-allowed at Parameters.parameter[0].value.ofType(Age)"]);
}
