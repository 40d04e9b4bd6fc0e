//! CodeSystems, ValueSets and ConceptMaps as the resources that are validated.

use crate::common::errors;
use crate::*;

/// Without the invariants, which overlap with some of these rules.
fn faults(resource: &Value) -> Vec<String> {
    let loaded = [
        animals(),
        filtered(ANIMALS, "concept", "is-a", "mammal"),
        value_set("urn:all", json!({"include": [{"system": ANIMALS}]})),
    ];
    errors(&validator(R5, &loaded), resource, &[])
        .into_iter()
        .filter(|it| !it.starts_with("invariant"))
        .collect()
}

#[test]
fn a_code_system_must_agree_with_itself() {
    let standard = |code, name, ty| json!({"property": [{"code": code, "uri": format!("http://hl7.org/fhir/concept-properties#{name}"), "type": ty}]});
    assert_eq!(faults(&with(animals(), json!({"count": 6, "valueSet": "urn:all"}))), NONE);
    assert_eq!(faults(&with(animals(), standard("gone", "inactive", "boolean"))), NONE);
    for (changes, fault) in [
        (json!({"count": 4}), "code-system-count at CodeSystem.count"),
        (json!({"valueSet": SET}), "code-system-value-set at CodeSystem"),
        (json!({"content": "not-present"}), "code-system-content at CodeSystem.concept[0]"),
        (
            json!({"concept": [{"code": "a", "concept": [{"code": "a"}]}]}),
            "code-system-duplicate at CodeSystem.concept[0].concept[0]",
        ),
        (
            json!({"concept": [{"code": "a", "property": [{"code": "legs", "valueString": "2"}]}]}),
            "code-system-property-value at CodeSystem.concept[0].property[0]",
        ),
        (standard("gone", "inactive", "string"), "code-system-property at CodeSystem.property[0]"),
        (standard("child", "parent", "code"), "code-system-property at CodeSystem.property[0]"),
        (standard("size", "size", "code"), "code-system-property at CodeSystem.property[0]"),
    ] {
        assert_eq!(faults(&with(animals(), changes)), [fault]);
    }
}

#[test]
fn a_supplement_adds_no_codes() {
    let supplement = json!({"resourceType": "CodeSystem", "status": "active", "content": "supplement", "supplements": ANIMALS, "concept": [{"code": "pug"}]});
    assert_eq!(faults(&supplement), NONE);
    for (changes, place) in [
        (json!({"concept": [{"code": "elk"}]}), "concept[0]"),
        (json!({"content": "complete"}), "content"),
        (json!({"supplements": null}), "content"),
        (json!({"caseSensitive": true}), "caseSensitive"),
    ] {
        assert_eq!(
            faults(&with(supplement.clone(), changes)),
            [format!("code-system-supplement at CodeSystem.{place}")]
        );
    }
}

#[test]
fn an_include_names_a_code_system_by_its_url() {
    assert_eq!(faults(&including(json!({"system": ANIMALS, "version": "1"}))), NONE);
    for system in ["animals", "urn:all", &format!("{ANIMALS}|1"), "urn:oid:2.16.840.1.113883.6.96"] {
        assert_eq!(
            faults(&including(json!({"system": system}))),
            ["value-set-system at ValueSet.compose.include[0]"]
        );
    }
}

#[test]
fn a_filters_operator_and_value_must_suit_its_property() {
    let at = |code| [format!("value-set-filter-{code} at ValueSet.compose.include[0].filter[0]")];
    for (system, property, op, right, wrong) in [
        (ANIMALS, "concept", "in", "dog,cat", "dog,elk"),
        (ANIMALS, "code", "regex", "d.*", "("),
        (ANIMALS, "legs", "=", "4", "four"),
        (ANIMALS, "legs", "exists", "true", "yes"),
        (
            SNOMED_CT,
            "constraint",
            "=",
            "<< 404684003 |A (b)|: {363698007 = << 39057004} MINUS ^ 700043003",
            "404684003 << 39057004",
        ),
        (SNOMED_CT, "constraint", "=", "< 373873005: [1..3] 127489000 >= #5", "(<< 404684003 OR"),
    ] {
        assert_eq!(faults(&filtered(system, property, op, right)), NONE);
        assert_eq!(faults(&filtered(system, property, op, wrong)), at("value"));
    }
    assert_eq!(faults(&filtered(ANIMALS, "concept", "regex", "d.*")), at("operator"));
}

#[test]
fn a_concept_maps_codes_must_exist_and_be_in_its_scope() {
    let map = |source, target: Value| {
        let element = json!({"code": source, "target": [with(json!({"code": "hen", "relationship": "related-to"}), target)]});
        faults(&json!({"resourceType": "ConceptMap", "status": "active", "sourceScopeCanonical": SET,
            "property": [{"code": "rank", "type": "integer"}],
            "group": [{"source": ANIMALS, "target": ANIMALS, "element": [element]}]}))
    };
    let at = |code, place| [format!("concept-map-{code} at ConceptMap.group[0].element[0].{place}")];
    assert_eq!(map("dog", json!({"property": [{"code": "rank", "valueInteger": 1}]})), NONE);
    assert_eq!(map("hen", json!({})), at("scope", "code"));
    assert_eq!(map("dog", json!({"code": "elk"})), at("code", "target[0].code"));
    assert_eq!(
        map("dog", json!({"property": [{"code": "size", "valueInteger": 1}]})),
        at("property", "target[0].property[0].code")
    );
}
