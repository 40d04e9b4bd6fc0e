use assay_definitions::Max;

use super::*;

fn by_system(rules: &str) -> Value {
    json!({"id": "Patient.identifier", "min": 1, "slicing": {"discriminator": [{"type": "value", "path": "system"}], "rules": rules}})
}

fn identifier_slices(structure: &Structure) -> Vec<&str> {
    structure.elements.iter().filter(|it| it.path == "Patient.identifier").map(|it| it.id.as_str()).collect()
}

#[test]
fn a_slice_starts_from_what_it_slices() {
    let elements = json!([by_system("open"), {"id": "Patient.identifier.value", "min": 1}, {"id": "Patient.identifier:a"}, {"id": "Patient.identifier:a.system", "min": 1}]);
    let made = snapshot(&[&profile("p", "Patient", elements)]).unwrap();
    let slice = element(&made, "Patient.identifier:a");
    assert_eq!((slice.min, slice.slicing.is_none()), (Some(0), true));
    assert_eq!(element(&made, "Patient.identifier:a.value").min, Some(1));
    assert_eq!(element(&made, "Patient.identifier.system").min, Some(0));
    let place = |id: &str| made.elements.iter().position(|element| element.id == id);
    assert_eq!(place("Patient.identifier.assigner").map(|last| last + 1), place("Patient.identifier:a"));
}

#[test]
fn inherited_slices_are_constrained_and_sliced_again() {
    let parent = profile(
        "parent",
        "Patient",
        json!([by_system("open"), {"id": "Patient.identifier:a"}, {"id": "Patient.identifier:a.system", "min": 1}, {"id": "Patient.identifier:b"}]),
    );
    let child = derived(
        &parent,
        "child",
        json!([{"id": "Patient.identifier:a", "min": 1}, {"id": "Patient.identifier:a/x"}, {"id": "Patient.identifier:c"}]),
    );
    assert!(objections(&[&child, &parent]).is_empty());
    let swapped =
        derived(&parent, "child", json!([{"id": "Patient.identifier:c"}, {"id": "Patient.identifier:a"}]));
    assert!(objections(&[&swapped, &parent])[0].contains("must keep its place"));
    let made = snapshot(&[&child, &parent]).unwrap();
    assert_eq!(
        identifier_slices(&made),
        ["", ":a", ":a/x", ":b", ":c"].map(|name| format!("Patient.identifier{name}"))
    );
    assert_eq!(
        [":a", ":a/x", ":a/x.system"].map(|id| element(&made, &format!("Patient.identifier{id}")).min),
        [1, 0, 1].map(Some)
    );
}

#[test]
fn an_inherited_slicing_cannot_be_loosened() {
    let parent = profile("parent", "Patient", json!([by_system("closed"), {"id": "Patient.identifier:a"}]));
    let child = |element: Value| derived(&parent, "child", json!([element]));
    assert!(snapshot(&[&child(by_system("closed")), &parent]).is_ok());
    assert_refused(&[&child(by_system("open")), &parent], "changes the rules");
    assert_refused(&[&child(json!({"id": "Patient.identifier:b"})), &parent], "closes the slicing");
    let by_use =
        json!({"id": "Patient.identifier", "slicing": {"discriminator": [{"type": "value", "path": "use"}]}});
    assert_refused(&[&child(by_use), &parent], "changes the discriminators");
}

#[test]
fn without_a_slicing_one_slice_is_the_element_and_two_are_refused() {
    let (a, b) = (json!({"id": "Patient.identifier:a", "min": 1}), json!({"id": "Patient.identifier:b"}));
    assert_eq!(
        identifier_slices(&snapshot(&[&profile("p", "Patient", json!([a]))]).unwrap()),
        ["Patient.identifier:a"]
    );
    assert_refused(&[&profile("p", "Patient", json!([a, b]))], "no slicing");
}

#[test]
fn only_what_repeats_can_be_sliced() {
    let slicing = |id: &str| profile("p", "Patient", json!([{"id": id, "slicing": {"rules": "open"}}]));
    assert!(snapshot(&[&slicing("Patient.name")]).is_ok());
    assert_refused(&[&slicing("Patient.gender")], "does not repeat");
    assert_refused(&[&slicing("Patient")], "is the root");
}

#[test]
fn an_extension_is_sliced_by_url_and_entered_through_its_definition() {
    let definition = profile(
        "extension",
        "Extension",
        json!([{"id": "Extension", "max": "1"}, {"id": "Extension.extension:part"}, {"id": "Extension.extension:part.url", "fixedUri": "part"}]),
    );
    let patient = profile(
        "p",
        "Patient",
        json!([{"id": "Patient.extension:e", "type": typed("Extension", "extension")}, {"id": "Patient.extension:e.extension:part", "min": 1}]),
    );
    let made = snapshot(&[&patient, &definition]).unwrap();
    assert_eq!(element(&made, "Patient.extension").slicing.as_ref().unwrap().discriminators[0].path, "url");
    assert_eq!(element(&made, "Patient.extension:e").max, Some(Max::Count(1)));
    assert_eq!(element(&made, "Patient.extension:e.extension:part").min, Some(1));
    assert!(element(&made, "Patient.extension:e.extension:part.url").fixed.is_some());

    // Without the definition, nothing says what belongs to the part.
    let made = snapshot(&[&patient]).unwrap();
    assert!(has(&made, "Patient.extension:e") && !has(&made, "Patient.extension:e.extension:part"));
}
