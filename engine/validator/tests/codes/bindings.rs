//! Codes against the value sets that they are bound to.

use crate::common::errors;
use crate::*;

#[test]
fn the_base_definitions_bind_codes_in_every_version() {
    for version in FhirVersion::ALL {
        let gender = |members| {
            errors(&validator(version, &[]), &with(json!({"resourceType": "Patient"}), members), &[])
        };
        assert_eq!(gender(json!({"gender": "other"})), NONE);
        assert_eq!(gender(json!({"gender": "Other"})), ["binding-required at Patient.gender"]);
        let absent = json!([{"url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason", "valueCode": "unknown"}]);
        assert_eq!(gender(json!({"_gender": {"extension": absent}})), ["binding-required at Patient.gender"]);
    }
}

#[test]
fn filters_follow_nesting_and_properties() {
    for (property, op, value, expected) in [
        ("concept", "is-a", "mammal", "mammal dog pug cat"),
        ("concept", "descendent-of", "mammal", "dog pug cat"),
        ("concept", "is-not-a", "dog", "mammal cat hen dodo"),
        ("concept", "generalizes", "pug", "mammal dog pug"),
        ("concept", "child-of", "mammal", "dog cat"),
        ("concept", "descendent-leaf", "mammal", "pug cat"),
        ("concept", "in", "cat, hen", "cat hen"),
        ("code", "regex", "do.", "dog"),
        ("legs", "=", "2", "hen"),
        ("legs", "not-in", "2,4", "mammal pug cat dodo"),
        ("legs", "exists", "true", "dog hen"),
        ("parent", "exists", "false", "mammal hen dodo"),
    ] {
        assert_eq!(members(&[filtered(ANIMALS, property, op, value)]), expected, "{property} {op} {value}");
    }
    assert_eq!(
        membership(&required(&[animals(), filtered(ANIMALS, "size", "=", "big")]), ANIMALS, "dog"),
        None
    );
}

#[test]
fn a_value_set_lists_excludes_imports_and_drops_what_is_inactive() {
    let listing = |codes: &[&str]| json!({"system": ANIMALS, "concept": codes.iter().map(|code| json!({"code": code})).collect::<Vec<_>>()});
    let all_but_dog = json!({"include": [{"system": ANIMALS}], "exclude": [listing(&["dog"])]});
    assert_eq!(members(&[value_set(SET, all_but_dog.clone())]), "mammal pug cat hen dodo");
    assert_eq!(
        members(&[value_set(SET, with(all_but_dog, json!({"inactive": false})))]),
        "mammal pug cat hen"
    );

    let one = value_set("urn:one", json!({"include": [listing(&["dog", "cat"])]}));
    let two =
        with(value_set("urn:two", json!({"include": [listing(&["cat", "hen"])]})), json!({"id": "two"}));
    let both = with(including(json!({"valueSet": ["urn:one", "#two"]})), json!({"contained": [two]}));
    assert_eq!(members(&[one, both.clone()]), "cat");
    let without_one = required(&[animals(), both]);
    assert_eq!(membership(&without_one, ANIMALS, "cat"), None);
    assert_eq!(membership(&without_one, ANIMALS, "dog"), Some(false));
}

#[test]
fn an_expansion_rules_a_code_out_only_if_it_is_whole() {
    let expanded = |total| {
        let expansion =
            json!({"total": total, "contains": [{"contains": [{"system": LOINC, "code": "1-8"}]}]});
        required(&[json!({"resourceType": "ValueSet", "url": SET, "expansion": expansion})])
    };
    assert_eq!(membership(&expanded(1), LOINC, "1-8"), Some(true));
    assert_eq!(membership(&expanded(1), LOINC, "2-6"), Some(false));
    assert_eq!(membership(&expanded(2), LOINC, "2-6"), None);
}

#[test]
fn circles_and_diamonds_of_imports_end() {
    let dog = coded(json!({"system": ANIMALS, "code": "dog"}));
    let circle = [
        animals(),
        including(json!({"valueSet": ["urn:a"]})),
        value_set("urn:a", json!({"include": [{"valueSet": [SET]}]})),
    ];
    let found = findings(&required(&circle), &dog, &[PROFILE]);
    assert!(
        found.iter().any(|it| it.code == "value-set-broken" && it.message.contains("is circular")),
        "{found:?}"
    );

    let step = |n| json!({"valueSet": [format!("urn:{n}")]});
    let mut diamonds: Vec<Value> = (0..40)
        .map(|n| value_set(&format!("urn:{n}"), json!({"include": [step(n + 1), step(n + 1)]})))
        .collect();
    diamonds
        .extend([including(step(0)), with(filtered(ANIMALS, "code", "=", "hen"), json!({"url": "urn:40"}))]);
    assert_eq!(members(&diamonds), "hen");
}

#[test]
fn a_slice_can_be_bound_to_a_value_set_that_its_profile_contains() {
    let slicing = json!({"discriminator": [{"type": "value", "path": "$this"}], "rules": "open"});
    let binding = json!({"strength": "required", "valueSet": "#dogs"});
    let elements = [
        json!({"id": "Observation.code.coding", "slicing": slicing}),
        json!({"id": "Observation.code.coding:dog", "min": 1, "binding": binding}),
    ];
    let dogs = with(filtered(ANIMALS, "concept", "is-a", "dog"), json!({"id": "dogs"}));
    let validator =
        validator(R5, &[animals(), with(profile("Observation", &elements), json!({"contained": [dogs]}))]);
    let judged = |code| {
        errors(
            &validator,
            &observation(json!({"code": {"coding": [{"system": ANIMALS, "code": code}]}})),
            &[PROFILE],
        )
    };
    assert_eq!(judged("pug"), NONE);
    assert_eq!(judged("cat"), ["cardinality-min at Observation.code"]);
}

#[test]
fn strength_decides_how_much_a_code_outside_matters() {
    let resources = [
        animals(),
        filtered(ANIMALS, "code", "=", "dog"),
        value_set("urn:all", json!({"include": [{"system": ANIMALS}]})),
    ];
    let limit = json!([{"url": "http://hl7.org/fhir/StructureDefinition/elementdefinition-maxValueSet", "valueCanonical": "urn:all"}]);
    let judged = |binding: Value, resource: &Value| {
        let found =
            findings(&bound(R5, with(json!({"valueSet": SET}), binding), &resources), resource, &[PROFILE]);
        found.into_iter().map(|it| it.code).filter(|code| code.starts_with("binding")).collect::<Vec<_>>()
    };
    let [dog, cat, metre] = [(ANIMALS, "dog"), (ANIMALS, "cat"), (UCUM, "m")]
        .map(|(system, code)| coded(json!({"system": system, "code": code})));
    let text = observation(json!({"valueCodeableConcept": {"text": "dog"}}));
    assert_eq!(judged(json!({"strength": "required"}), &dog), NONE);
    assert_eq!(judged(json!({"strength": "required"}), &text), ["binding-required"]);
    assert_eq!(judged(json!({"strength": "extensible"}), &cat), ["binding-extensible"]);
    assert_eq!(judged(json!({"strength": "preferred"}), &cat), NONE);
    let limited = json!({"strength": "extensible", "extension": limit});
    assert_eq!(judged(limited.clone(), &cat), ["binding-extensible"]);
    assert_eq!(judged(limited, &metre), ["binding-extensible", "binding-maximum"]);
    let added =
        json!({"strength": "example", "additional": [{"purpose": "required", "valueSet": "urn:all"}]});
    assert_eq!(judged(added.clone(), &cat), NONE);
    assert_eq!(judged(added, &metre), ["binding-required"]);
    for (code, expected) in [("dog", &NONE[..]), ("cat", &["binding-required"])] {
        for value in
            [json!({"valueString": code}), json!({"valueQuantity": {"system": ANIMALS, "code": code}})]
        {
            assert_eq!(judged(json!({"strength": "required"}), &observation(value)), expected);
        }
    }
}
