//! Slicing, by each kind of discriminator.

mod common;

use assay_fhir::FhirVersion::{R4, R5};
use assay_validator::{Severity, Validator};
use common::{PROFILE, errors, findings, of_severity, profile, validator};
use serde_json::{Value, json};

const NONE: [&str; 0] = [];
const MISSING: [&str; 1] = ["cardinality-min at Patient"];

fn sliced(id: &str, kind: &str, path: &str, rules: &str) -> Value {
    json!({"id": id, "slicing": {"discriminator": [{"type": kind, "path": path}], "rules": rules}})
}

/// Slices `a`, which is required, and `b`, by an identifier's system.
fn by_system(slicing: Value, more: &[Value]) -> Validator {
    let elements = [
        slicing,
        json!({"id": "Patient.identifier:a", "min": 1, "max": "2"}),
        json!({"id": "Patient.identifier:a.system", "fixedUri": "http://a.test"}),
        json!({"id": "Patient.identifier:a.value", "min": 1}),
    ];
    let last = [json!({"id": "Patient.identifier:b", "patternIdentifier": {"system": "http://b.test"}})];
    validator(R4, &[profile("Patient", &[&elements[..], more, &last].concat())])
}

/// A Patient with an identifier in the system of each letter.
fn identified(letters: &str) -> Value {
    let identifiers: Vec<Value> = letters
        .chars()
        .map(|letter| json!({"system": format!("http://{letter}.test"), "value": "1"}))
        .collect();
    json!({"resourceType": "Patient", "identifier": identifiers})
}

#[test]
fn slices_have_their_own_cardinality_and_rules() {
    let validator = by_system(sliced("Patient.identifier", "value", "system", "open"), &[]);
    assert_eq!(errors(&validator, &identified("xbaa"), &[PROFILE]), NONE);
    assert_eq!(errors(&validator, &identified("b"), &[PROFILE]), MISSING);
    assert_eq!(errors(&validator, &json!({"resourceType": "Patient"}), &[PROFILE]), MISSING);
    assert_eq!(errors(&validator, &identified("aaa"), &[PROFILE]), ["cardinality-max at Patient"]);
    let valueless = json!({"resourceType": "Patient", "identifier": [{"system": "http://b.test"}, {"system": "http://a.test"}]});
    assert_eq!(errors(&validator, &valueless, &[PROFILE]), ["cardinality-min at Patient.identifier[1]"]);
}

#[test]
fn a_slice_that_did_not_match_says_why() {
    let found = findings(
        &by_system(sliced("Patient.identifier", "value", "system", "open"), &[]),
        &identified("x"),
        &[PROFILE],
    );
    let error = found.iter().find(|finding| finding.severity == Severity::Error).unwrap();
    assert!(
        error.message.ends_with("`identifier[0]`: `system` must be http://a.test, and is http://x.test"),
        "{}",
        error.message
    );
    assert_eq!(error.rule, Some(format!("{PROFILE}#Patient.identifier:a")));
}

#[test]
fn slicing_can_be_closed_ordered_or_open_at_the_end() {
    let check = |rules, ordered: bool, letters| {
        let mut slicing = sliced("Patient.identifier", "value", "system", rules);
        slicing["slicing"]["ordered"] = ordered.into();
        errors(&by_system(slicing, &[]), &identified(letters), &[PROFILE])
    };
    assert_eq!(check("closed", false, "ba"), NONE);
    assert_eq!(check("closed", false, "ax"), ["slice-closed at Patient.identifier[1]"]);
    assert_eq!(check("open", true, "axb"), NONE);
    assert_eq!(check("open", true, "ba"), ["slice-order at Patient.identifier[1]"]);
    assert_eq!(check("openAtEnd", true, "abx"), NONE);
    assert_eq!(check("openAtEnd", true, "axb"), NONE);
}

#[test]
fn an_item_of_no_slice_should_come_last_if_the_slicing_is_open_at_the_end() {
    let validator = by_system(sliced("Patient.identifier", "value", "system", "openAtEnd"), &[]);
    let warns = |letters| {
        let found = findings(&validator, &identified(letters), &[PROFILE]);
        of_severity(&found, Severity::Warning).contains(&"slice-open-at-end at Patient.identifier[2]".into())
    };
    assert!(warns("axb") && !warns("abx"));
}

#[test]
fn a_slice_can_be_sliced_again() {
    let mut elements = vec![
        sliced("Patient.identifier", "value", "system", "open"),
        sliced("Patient.identifier:a", "value", "use", "open"),
    ];
    elements.push(json!({"id": "Patient.identifier:a.system", "fixedUri": "http://a.test"}));
    elements.push(json!({"id": "Patient.identifier:a/official", "min": 1}));
    elements.push(json!({"id": "Patient.identifier:a/official.use", "fixedCode": "official"}));
    let validator = validator(R4, &[profile("Patient", &elements)]);
    let check = |system, usage| {
        errors(
            &validator,
            &json!({"resourceType": "Patient", "identifier": [{"use": usage, "system": system}]}),
            &[PROFILE],
        )
    };
    assert_eq!(check("http://a.test", "official"), NONE);
    assert_eq!(check("http://a.test", "usual"), MISSING);
    assert_eq!(check("http://b.test", "official"), MISSING);
}

/// Whether each name belongs to the required slice `Patient.name:a`.
fn names_match<const N: usize>(
    slicing: Value,
    slice: &[Value],
    others: &[Value],
    names: [Value; N],
) -> [bool; N] {
    let elements = [&[slicing][..], slice].concat();
    let validator = validator(R4, &[&[profile("Patient", &elements)][..], others].concat());
    names.map(|name| {
        errors(&validator, &json!({"resourceType": "Patient", "name": [name]}), &[PROFILE]).is_empty()
    })
}

#[test]
fn slices_are_told_by_existence_by_profile_or_by_all_their_rules() {
    let names = || [json!({"family": "a"}), json!({"text": "a"})];
    let needs_family =
        [json!({"id": "Patient.name:a", "min": 1}), json!({"id": "Patient.name:a.family", "min": 1})];
    assert_eq!(
        names_match(sliced("Patient.name", "exists", "family", "open"), &needs_family, &[], names()),
        [true, false]
    );
    let undiscriminated = json!({"id": "Patient.name", "slicing": {"rules": "open"}});
    assert_eq!(names_match(undiscriminated, &needs_family, &[], names()), [true, false]);

    let mut family = profile("HumanName", &[json!({"id": "HumanName.family", "min": 1})]);
    family["url"] = "http://a.test/family".into();
    let profiled = [
        json!({"id": "Patient.name:a", "min": 1, "type": [{"code": "HumanName", "profile": ["http://a.test/family"]}]}),
    ];
    assert_eq!(
        names_match(sliced("Patient.name", "profile", "$this", "open"), &profiled, &[family], names()),
        [true, false]
    );
}

#[test]
fn slices_are_told_by_a_required_binding() {
    let include = json!([{"system": "http://hl7.org/fhir/name-use", "concept": [{"code": "old"}]}]);
    let value_set =
        json!({"resourceType": "ValueSet", "url": "http://a.test/old", "compose": {"include": include}});
    let binding = json!({"strength": "required", "valueSet": "http://a.test/old"});
    let slice =
        [json!({"id": "Patient.name:a", "min": 1}), json!({"id": "Patient.name:a.use", "binding": binding})];
    let names = [json!({"use": "old"}), json!({"use": "usual"})];
    assert_eq!(
        names_match(sliced("Patient.name", "value", "use", "open"), &slice, &[value_set], names),
        [true, false]
    );
}

#[test]
fn slices_are_told_by_the_type_of_what_a_reference_resolves_to() {
    let target = json!([{"code": "Reference", "targetProfile": ["http://hl7.org/fhir/StructureDefinition/Organization"]}]);
    let elements = [
        sliced("Patient.generalPractitioner", "type", "resolve()", "open"),
        json!({"id": "Patient.generalPractitioner:a", "min": 1, "type": target}),
    ];
    let validator = validator(R4, &[profile("Patient", &elements)]);
    let check = |contained| {
        errors(
            &validator,
            &json!({"resourceType": "Patient", "contained": [contained], "generalPractitioner": [{"reference": "#a"}]}),
            &[PROFILE],
        )
    };
    assert_eq!(check(json!({"resourceType": "Organization", "id": "a", "name": "a"})), NONE);
    assert_eq!(check(json!({"resourceType": "Practitioner", "id": "a"})), MISSING);

    let elsewhere =
        json!({"resourceType": "Patient", "generalPractitioner": [{"reference": "Organization/a"}]});
    let found = findings(&validator, &elsewhere, &[PROFILE]);
    assert_eq!(of_severity(&found, Severity::Error), MISSING);
    assert_eq!(
        of_severity(&found, Severity::NotChecked),
        ["slice-not-checked at Patient.generalPractitioner[0]"]
    );
}

#[test]
fn a_slice_by_profile_that_names_none_is_told_by_its_type() {
    let elements = [
        sliced("Bundle.entry", "profile", "resource", "open"),
        json!({"id": "Bundle.entry:a", "min": 1}),
        json!({"id": "Bundle.entry:a.resource", "type": [{"code": "Patient"}]}),
    ];
    let validator = validator(R4, &[profile("Bundle", &elements)]);
    let check = |ty| {
        let entry = json!({"fullUrl": "http://a.test/a", "resource": {"resourceType": ty}});
        errors(
            &validator,
            &json!({"resourceType": "Bundle", "type": "collection", "entry": [entry]}),
            &[PROFILE],
        )
    };
    assert_eq!(check("Patient"), NONE);
    assert_eq!(check("Device"), ["cardinality-min at Bundle"]);
}

#[test]
fn slices_are_told_by_position() {
    let mut slicing = sliced("Patient.name", "position", "$this", "open");
    slicing["slicing"]["ordered"] = true.into();
    let elements = [
        slicing,
        json!({"id": "Patient.name:a", "min": 1, "max": "1"}),
        json!({"id": "Patient.name:b"}),
        json!({"id": "Patient.name:b.family", "min": 1}),
    ];
    let validator = validator(R5, &[profile("Patient", &elements)]);
    let check = |names| errors(&validator, &json!({"resourceType": "Patient", "name": names}), &[PROFILE]);
    assert_eq!(check(json!([{"text": "a"}, {"family": "b"}])), NONE);
    assert_eq!(check(json!([{"family": "b"}, {"text": "a"}])), ["cardinality-min at Patient.name[1]"]);
}

#[test]
fn a_slice_whose_definition_is_missing_is_neither_matched_nor_missed() {
    let slice = json!({"id": "Patient.identifier:a", "min": 1, "type": [{"code": "Identifier", "profile": ["http://a.test/absent"]}]});
    let validator = validator(
        R4,
        &[profile("Patient", &[sliced("Patient.identifier", "value", "system", "closed"), slice])],
    );
    let found = findings(&validator, &identified("a"), &[PROFILE]);
    assert_eq!(of_severity(&found, Severity::Error), NONE);
    assert_eq!(of_severity(&found, Severity::NotChecked), ["slice-not-checked at Patient.identifier[0]"]);
    assert_eq!(errors(&validator, &json!({"resourceType": "Patient"}), &[PROFILE]), MISSING);
}

#[test]
fn an_item_belongs_to_one_slice_and_a_slice_must_be_told_apart() {
    let again = [json!({"id": "Patient.identifier:again", "patternIdentifier": {"system": "http://a.test"}})];
    let slicing = || sliced("Patient.identifier", "value", "system", "open");
    assert_eq!(
        errors(&by_system(slicing(), &again), &identified("a"), &[PROFILE]),
        ["slice-ambiguous at Patient.identifier[0]"]
    );
    let vague = [json!({"id": "Patient.identifier:vague", "max": "1"})];
    assert_eq!(
        errors(&by_system(slicing(), &vague), &identified("a"), &[PROFILE]),
        ["slice-unusable at Patient.identifier[0]"]
    );
}
