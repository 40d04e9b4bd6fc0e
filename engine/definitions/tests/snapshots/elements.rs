use assay_definitions::{Max, Strength};

use super::*;

#[test]
fn a_sparse_differential_unfolds_only_the_types_that_it_enters() {
    let sparse = profile("p", "Patient", json!([{"id": "Patient.contact.name.family", "min": 1}]));
    for version in FhirVersion::ALL {
        let made = definitions(version, &[&sparse]).structure(&url("p")).unwrap();
        let family = element(&made, "Patient.contact.name.family");
        assert_eq!((family.min, family.max), (Some(1), Some(Max::Count(1))));
        assert_eq!(family.base_path.as_deref(), Some("HumanName.family"));
        assert!(has(&made, "Patient.contact.name.given") && !has(&made, "Patient.name.given"));
        assert!(made.elements.iter().all(|element| element.base_path.is_some()));
    }
}

#[test]
fn an_unknown_path_is_left_out_and_listed() {
    let misspelt = profile(
        "p",
        "Patient",
        json!([{"id": "Patient.nome", "min": 1}, {"id": "Patient.gender", "min": 1}]),
    );
    let made = snapshot(&[&derived(&misspelt, "child", json!([])), &misspelt]).unwrap();
    assert_eq!(made.unknown_paths, ["Patient.nome"]);
    assert_eq!(element(&made, "Patient.gender").min, Some(1));
    assert_eq!(objections(&[&misspelt]), ["the base has no element `Patient.nome`"]);
}

#[test]
fn a_malformed_path_is_refused() {
    for (id, cause) in
        [("Observation.code", "does not start with `Patient`"), ("Patient..name", "no name after it")]
    {
        assert_refused(&[&profile("p", "Patient", json!([{"id": id}]))], cause);
    }
    let deep = format!("Patient{}", ".extension".repeat(5_000));
    assert_refused(&[&profile("p", "Patient", json!([{"id": deep}]))], "elements deep");
}

#[test]
fn elements_out_of_order_apply_and_are_objected_to() {
    let (name, gender) = (json!({"id": "Patient.name", "min": 1}), json!({"id": "Patient.gender", "min": 1}));
    assert!(objections(&[&profile("p", "Patient", json!([name, gender]))]).is_empty());
    let swapped = profile("p", "Patient", json!([gender, name]));
    assert_eq!(objections(&[&swapped]), ["`Patient.name` must come before `gender`"]);
    assert_eq!(element(&snapshot(&[&swapped]).unwrap(), "Patient.name").min, Some(1));
}

#[test]
fn a_chain_of_differentials_accumulates() {
    let invariant = |key: &str| json!([{"key": key, "severity": "error", "expression": "true"}]);
    let parent = profile(
        "parent",
        "Patient",
        json!([{"id": "Patient.maritalStatus", "min": 1, "constraint": invariant("a-1")}]),
    );
    let own = json!({"id": "Patient.maritalStatus", "binding": {"strength": "required"}, "constraint": invariant("b-1")});
    let made = snapshot(&[&derived(&parent, "child", json!([own])), &parent]).unwrap();
    let status = element(&made, "Patient.maritalStatus");
    let binding = status.binding.as_ref().unwrap();
    assert_eq!((status.min, binding.strength), (Some(1), Some(Strength::Required)));
    assert_eq!(binding.value_set.as_deref(), Some("http://hl7.org/fhir/ValueSet/marital-status"));
    let source = |key: &str| status.constraints.iter().find(|it| it.key == key).unwrap().source.clone();
    assert_eq!([source("a-1"), source("b-1")], [Some(url("parent")), Some(url("child"))]);
}

#[test]
fn a_missing_base_is_named() {
    let child = derived(&profile("parent", "Patient", json!([])), "child", json!([]));
    assert_eq!(
        snapshot(&[&child]).unwrap_err(),
        Unavailable::Incomplete { url: url("child"), needed: url("parent") }
    );
}

#[test]
fn a_base_is_taken_in_the_version_that_is_asked_for() {
    let [old, new] = [("1.0.0", 1), ("2.0.0", 2)].map(|(version, min)| {
        let mut parent = profile("parent", "Patient", json!([{"id": "Patient.name", "min": min}]));
        parent["version"] = version.into();
        parent
    });
    let mut child = derived(&old, "child", json!([]));
    assert_eq!(element(&snapshot(&[&child, &old, &new]).unwrap(), "Patient.name").min, Some(2));
    child["baseDefinition"] = url("parent|1.0.0").into();
    assert_eq!(element(&snapshot(&[&child, &old, &new]).unwrap(), "Patient.name").min, Some(1));
}

#[test]
fn widening_is_objected_to() {
    let of = |element: Value| objections(&[&profile("p", "Observation", json!([element]))]).concat();
    assert_eq!(
        of(json!({"id": "Observation.status", "min": 1, "max": "1", "binding": {"strength": "required"}})),
        ""
    );
    assert!(of(json!({"id": "Observation.status", "min": 0})).contains("lower the minimum"));
    assert!(of(json!({"id": "Observation.status", "max": "*"})).contains("raise the maximum"));
    assert!(of(json!({"id": "Observation.status", "binding": {"strength": "example"}})).contains("weaken"));
}

#[test]
fn a_type_must_be_one_that_the_base_allows() {
    let with = |code: &str| {
        profile(
            "p",
            "Bundle",
            json!([{"id": "Bundle.entry.resource", "type": [{"code": code}]}, {"id": "Bundle.entry.resource.gender", "min": 1}]),
        )
    };
    assert_eq!(element(&snapshot(&[&with("Patient")]).unwrap(), "Bundle.entry.resource.gender").min, Some(1));
    assert_refused(&[&with("Address")], "cannot have the type Address");
}

#[test]
fn a_target_must_derive_from_one_that_the_base_allows() {
    let subject = json!({"id": "Observation.subject", "type": [{"code": "Reference", "targetProfile": [url("target")]}]});
    let observation = profile("p", "Observation", json!([subject]));
    assert!(snapshot(&[&observation, &profile("target", "Patient", json!([]))]).is_ok());
    assert!(snapshot(&[&observation]).is_ok(), "an absent target may be a fitting one");
    assert_refused(&[&observation, &profile("target", "Basic", json!([]))], "cannot refer to");
}

#[test]
fn a_types_profile_gives_the_children_unless_it_is_absent() {
    let name = profile("name", "HumanName", json!([{"id": "HumanName.family", "min": 1}]));
    let patient = profile(
        "p",
        "Patient",
        json!([{"id": "Patient.name", "type": typed("HumanName", "name")}, {"id": "Patient.name.given", "min": 1}]),
    );
    assert_eq!(element(&snapshot(&[&patient, &name]).unwrap(), "Patient.name.family").min, Some(1));
    assert_eq!(element(&snapshot(&[&patient]).unwrap(), "Patient.name.family").min, Some(0));
    assert_refused(&[&patient, &profile("name", "Address", json!([]))], "is for Address");
}

#[test]
fn a_types_profile_may_be_one_element_of_another() {
    let library = profile("library", "Patient", json!([{"id": "Patient.contact.name.family", "min": 1}]));
    let using = |id: &str| {
        let pointer = json!({"extension": [{"url": format!("{CORE}elementdefinition-profile-element"), "valueString": id}]});
        let name = json!({"id": "Patient.name", "type": [{"code": "HumanName", "profile": [url("library")], "_profile": [pointer]}]});
        profile("p", "Patient", json!([name, {"id": "Patient.name.given", "min": 1}]))
    };
    assert_eq!(
        element(&snapshot(&[&using("Patient.contact.name"), &library]).unwrap(), "Patient.name.family").min,
        Some(1)
    );
    assert_refused(&[&using("Patient.nome"), &library], "has no element `Patient.nome`");
}

#[test]
fn a_content_reference_is_to_fhirs_own_content() {
    let elements = json!([{"id": "Questionnaire.item.prefix", "min": 1}, {"id": "Questionnaire.item.item.text", "min": 1}]);
    let made = snapshot(&[&profile("p", "Questionnaire", elements)]).unwrap();
    assert_eq!(element(&made, "Questionnaire.item.item").content_reference, None);
    assert_eq!(element(&made, "Questionnaire.item.item.text").min, Some(1));
    assert_eq!(element(&made, "Questionnaire.item.item.prefix").min, Some(0));
    let deeper = element(&made, "Questionnaire.item.item.item").content_reference.clone();
    assert_eq!(deeper, Some(format!("{CORE}Questionnaire#Questionnaire.item")));
}

#[test]
fn a_logical_model_adds_elements() {
    let mut model = profile(
        "Model",
        "Element",
        json!([{"id": "Model"}, {"id": "Model.part", "min": 1, "max": "*", "type": [{"code": "BackboneElement"}]}, {"id": "Model.part.size", "type": [{"code": "integer"}]}]),
    );
    assert_refused(&[&model], "does not start with `Element`");
    (model["derivation"], model["kind"], model["type"]) =
        ("specialization".into(), "logical".into(), url("Model").into());
    let made = snapshot(&[&model]).unwrap();
    assert_eq!(codes(element(&made, "Model.part.size")), ["integer"]);
    assert!(has(&made, "Model.extension") && has(&made, "Model.part.modifierExtension"));
}
