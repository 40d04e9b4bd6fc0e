use assay_definitions::SlicingRules;

use super::*;

const VALUE: &str = "Observation.value[x]";

fn observation(elements: Value) -> Value {
    profile("p", "Observation", elements)
}

#[test]
fn naming_a_type_rules_out_the_others_except_for_publication_from_r4_on() {
    let named = observation(
        json!([{"id": "Observation.valueQuantity"}, {"id": "Observation.valueQuantity.code", "min": 1}]),
    );
    for version in FhirVersion::ALL {
        let definitions = definitions(version, &[&named]);
        assert_eq!(codes(element(&definitions.structure(&url("p")).unwrap(), VALUE)), ["Quantity"]);
        let made = definitions
            .generate_snapshot(&definitions.structure_definition(&url("p")).unwrap())
            .structure
            .unwrap();
        assert_eq!(element(&made, "Observation.value[x]:valueQuantity.code").min, Some(1));
        let choice = element(&made, VALUE);
        let is_closed = choice.slicing.as_ref().unwrap().rules == SlicingRules::Closed;
        assert_eq!([codes(choice) == ["Quantity"], is_closed], [version == FhirVersion::Stu3; 2]);
    }
}

#[test]
fn a_required_type_is_the_only_one() {
    let required = json!({"id": "Observation.valueQuantity", "min": 1});
    let made = snapshot(&[&observation(json!([required]))]).unwrap();
    assert_eq!((codes(element(&made, VALUE)), element(&made, VALUE).min), (vec!["Quantity"], Some(1)));
    assert_refused(
        &[&observation(json!([required, {"id": "Observation.valueString"}]))],
        "no slices for others",
    );
}

#[test]
fn in_a_slice_a_named_type_constrains_the_choice_itself() {
    let slicing = json!({"id": "Observation.component", "slicing": {"rules": "open"}});
    let made = snapshot(&[&observation(
        json!([slicing, {"id": "Observation.component:a"}, {"id": "Observation.component:a.valueString"}]),
    )])
    .unwrap();
    assert_eq!(codes(element(&made, "Observation.component:a.value[x]")), ["string"]);
    assert!(codes(element(&made, "Observation.component.value[x]")).len() > 1);
}

#[test]
fn a_choice_is_entered_only_when_one_type_is_left() {
    let inner = json!({"id": "Observation.value[x].code", "min": 1});
    let made =
        snapshot(&[&observation(json!([{"id": VALUE, "type": [{"code": "Quantity"}]}, inner]))]).unwrap();
    assert_eq!(element(&made, "Observation.value[x].code").min, Some(1));
    assert!(objections(&[&observation(json!([inner]))])[0].contains("several types"));
    assert!(
        objections(&[&observation(json!([{"id": "Observation.valueQuantity.code"}]))])[0]
            .contains("several types")
    );
}

#[test]
fn a_type_slice_is_named_for_a_type_that_the_choice_allows() {
    let entry =
        |kind: &str| json!({"id": VALUE, "slicing": {"discriminator": [{"type": kind, "path": "$this"}]}});
    let slice = |name: &str| json!({"id": format!("{VALUE}:{name}"), "type": [{"code": "string"}]});
    assert!(objections(&[&observation(json!([entry("type"), slice("valueString")]))]).is_empty());
    assert!(
        objections(&[&observation(json!([entry("type"), slice("text")]))])[0]
            .contains("must be named `valueString`")
    );
    assert_refused(&[&observation(json!([entry("value"), slice("valueString")]))], "only by the type");
    assert_refused(&[&observation(json!([{"id": "Observation.valueAddress"}]))], "names no type");
}

#[test]
fn a_binding_goes_with_the_last_type_that_can_have_one() {
    let bound =
        observation(json!([{"id": VALUE, "binding": {"strength": "required", "valueSet": url("codes")}}]));
    for (code, is_bound) in [("CodeableConcept", true), ("boolean", false)] {
        let child = derived(&bound, "child", json!([{"id": VALUE, "type": [{"code": code}]}]));
        assert_eq!(element(&snapshot(&[&child, &bound]).unwrap(), VALUE).binding.is_some(), is_bound);
    }
}
