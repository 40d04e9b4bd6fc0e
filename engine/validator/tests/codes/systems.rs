//! Codes against their own systems.

use assay_fhir::FhirVersion::R4;

use crate::common::{errors, of_severity};
use crate::*;

#[test]
fn hl7s_terminology_is_built_in_and_is_newer_than_the_cores() {
    // R4's own copy of this system lacks `unknown`.
    let system = "http://terminology.hl7.org/CodeSystem/condition-clinical";
    for version in FhirVersion::ALL {
        let judged = |code| validity(&validator(version, &[]), json!({"system": system, "code": code}));
        assert_eq!([judged("unknown"), judged("dog")], [Some(true), Some(false)]);
    }
}

#[test]
fn only_a_complete_system_of_the_right_version_makes_a_code_invalid() {
    let judged = |changes, coding| {
        validity(&validator(R4, &[with(animals(), changes)]), with(json!({"system": ANIMALS}), coding))
    };
    assert_eq!(judged(json!({}), json!({"code": "dog", "version": "1"})), Some(true));
    assert_eq!(judged(json!({}), json!({"code": "DOG"})), Some(false));
    assert_eq!(judged(json!({"caseSensitive": false}), json!({"code": "DOG"})), Some(true));
    assert_eq!(judged(json!({}), json!({"code": "dog", "version": "2"})), None);
    assert_eq!(judged(json!({"content": "fragment"}), json!({"code": "dog"})), Some(true));
    assert_eq!(judged(json!({"content": "fragment"}), json!({"code": "elk"})), None);
    assert_eq!(judged(json!({"content": "not-present", "concept": null}), json!({"code": "dog"})), None);
    assert_eq!(judged(json!({"content": "supplement"}), json!({"code": "dog"})), Some(false));
}

#[test]
fn a_display_must_be_in_the_resources_language_if_there_is_one_in_it() {
    let french = json!({"resourceType": "CodeSystem", "url": "urn:french", "content": "supplement", "supplements": ANIMALS,
        "concept": [{"code": "dog", "designation": [{"language": "fr", "value": "Chien"}]}]});
    let validator = validator(R4, &[animals(), french]);
    for (language, right, wrong) in [
        (None, "dog", "Hund"),
        (Some("de-CH"), "Hund", "Dog"),
        (Some("fr"), "Chien", "Dog"),
        (Some("nl"), "Dog", "Hond"),
    ] {
        let shown = |display| {
            with(
                coded(json!({"system": ANIMALS, "code": "dog", "display": display})),
                json!({"language": language}),
            )
        };
        assert_eq!(errors(&validator, &shown(right), &[]), NONE);
        assert_eq!(
            errors(&validator, &shown(wrong), &[]),
            ["code-display at Observation.value.ofType(CodeableConcept).coding[0].display"]
        );
    }
    assert_eq!(
        errors(&validator, &observation(json!({"language": "en_US"})), &[]),
        ["language at Observation.language"]
    );
}

#[test]
fn grammars_need_no_list() {
    let (validator, nested) =
        (validator(R4, &[]), format!("{}m{}", "(".repeat(100_000), ")".repeat(100_000)));
    for (system, valid, invalid) in [
        (UCUM, &["mm[Hg]", "10*3/uL", "/min", "{# of fetuses}", "g/(8.h){shift}"][..], &["m{", "m/"][..]),
        ("urn:ietf:bcp:47", &["de", "zh-Hant-TW"], &["qz", "english", "de_CH"]),
        ("urn:ietf:bcp:13", &["text/plain; charset=utf-8", "json"], &["text", "text/", "a b/c"]),
    ] {
        for (codes, expected) in [(valid, true), (invalid, false)] {
            for code in codes {
                assert_eq!(
                    validity(&validator, json!({"system": system, "code": code})),
                    Some(expected),
                    "{code:.40}"
                );
            }
        }
    }
    // These are put together as units are, and HL7's own examples have such.
    for code in ["mmHg", "mcg", "{a}m", &nested] {
        let parameter = json!({"name": "x", "valueCoding": {"system": UCUM, "code": code}});
        let found =
            findings(&validator, &json!({"resourceType": "Parameters", "parameter": [parameter]}), &[]);
        assert_eq!(codes_of(&found, Severity::Warning), ["code-unknown"], "{code:.40}");
    }
    let plain_languages = required(&[filtered("urn:ietf:bcp:47", "script", "exists", "false")]);
    assert_eq!(membership(&plain_languages, "urn:ietf:bcp:47", "zh-TW"), Some(true));
    assert_eq!(membership(&plain_languages, "urn:ietf:bcp:47", "zh-Hant"), Some(false));
}

#[test]
fn a_system_must_be_a_code_systems_own_url() {
    let judged = |system| {
        let parameters = json!({"resourceType": "Parameters", "parameter": [{"name": "x", "valueCoding": {"system": system, "code": "a"}}]});
        codes_of(&findings(&validator(R4, &[]), &parameters, &[]), Severity::Error)
    };
    for system in [LOINC, "http://hl7.org/fhir/sid/cvx", "urn:oid:2.16.840.1.113883.6.2"] {
        assert_eq!(judged(system), NONE);
    }
    for system in
        ["loinc", "https://loinc.org", "http://loinc.org/", "http://hl7.org/fhir/ValueSet/languages"]
    {
        assert_eq!(judged(system), ["code-system-invalid"], "{system}");
    }
    assert!(judged("http://hl7.org/fhir/no-such-system").contains(&"code-system-unknown"));
}

#[test]
fn unchecked_codes_are_listed_once_for_each_system() {
    let part = |system, code| json!({"code": {"coding": [{"system": system, "code": code}]}});
    let resource = observation(
        json!({"component": [part(LOINC, "1-8"), part(SNOMED_CT, "123456"), part(LOINC, "2-6")]}),
    );
    let found = findings(&validator(R4, &[]), &resource, &[]);
    let at = |index| format!("code-not-checked at Observation.component[{index}].code.coding[0]");
    assert_eq!(of_severity(&found, Severity::NotChecked), [at(0), at(1)]);
    assert!(found.iter().any(|finding| finding.message.contains("`1-8`, `2-6`")));
    assert_eq!(of_severity(&found, Severity::Error), NONE);
}

#[test]
fn invariants_can_ask_about_membership_and_subsumption() {
    let invariant = |key, expression: &str| json!({"key": key, "severity": "error", "human": key, "expression": expression});
    let constraints = [
        invariant("member", &format!("value.memberOf('{SET}')")),
        invariant("below", "code.subsumes(value)"),
    ];
    let profile = profile("Observation", &[json!({"id": "Observation", "constraint": constraints})]);
    let validator = validator(R4, &[animals(), filtered(ANIMALS, "legs", "exists", "true"), profile]);
    for (code, broken) in [("dog", &NONE[..]), ("cat", &["member: member"]), ("hen", &["below: below"])] {
        let resource = with(
            coded(json!({"system": ANIMALS, "code": code})),
            json!({"code": {"coding": [{"system": ANIMALS, "code": "mammal"}]}}),
        );
        let found = findings(&validator, &resource, &[PROFILE])
            .into_iter()
            .filter(|it| it.severity == Severity::Error);
        assert_eq!(found.map(|it| it.message).collect::<Vec<_>>(), broken);
    }
}
