//! Snapshots from differentials that the tests write out as JSON.

mod choices;
mod elements;
mod recursion;
mod slices;

use std::sync::Arc;

use assay_definitions::{CORE, Definitions, ElementDefinition, Handle, Loaded, Structure, Unavailable};
use assay_fhir::{Document, FhirVersion, Format};
use serde_json::{Value, json};

fn url(name: &str) -> String {
    format!("http://fhir-assay.example/test/{name}")
}

/// Each element's `id` gives its path and slice name, and is then dropped, since snapshots must not need it.
fn profile(name: &str, type_name: &str, mut elements: Value) -> Value {
    for element in elements.as_array_mut().unwrap() {
        let id = element.as_object_mut().unwrap().remove("id").unwrap();
        let parts: Vec<&str> = id.as_str().unwrap().split('.').collect();
        element["path"] =
            Vec::from_iter(parts.iter().filter_map(|part| part.split(':').next())).join(".").into();
        if let Some((_, slice)) = parts[parts.len() - 1].split_once(':') {
            element["sliceName"] = slice.into();
        }
    }
    json!({
        "resourceType": "StructureDefinition", "url": url(name), "type": type_name, "derivation": "constraint",
        "baseDefinition": format!("{CORE}{type_name}"), "differential": {"element": elements},
    })
}

fn derived(base: &Value, name: &str, elements: Value) -> Value {
    let mut derived = profile(name, base["type"].as_str().unwrap(), elements);
    derived["baseDefinition"] = base["url"].clone();
    derived
}

fn definitions(version: FhirVersion, resources: &[&Value]) -> Definitions {
    let mut loaded = Loaded::default();
    for resource in resources {
        loaded.add(&Handle::new(Document::parse(resource.to_string(), Format::Json, version).unwrap()));
    }
    Definitions::new(version, vec![Arc::new(loaded)], Vec::new())
}

/// The R4 snapshot of the first of the resources.
fn snapshot(resources: &[&Value]) -> Result<Arc<Structure>, Unavailable> {
    definitions(FhirVersion::R4, resources).structure(resources[0]["url"].as_str().unwrap())
}

#[track_caller]
fn assert_refused(resources: &[&Value], cause: &str) {
    let refusal = snapshot(resources).map(|_| ()).unwrap_err();
    assert!(
        matches!(refusal, Unavailable::Broken { .. }) && refusal.to_string().contains(cause),
        "{refusal}"
    );
}

fn objections(resources: &[&Value]) -> Vec<String> {
    let definitions = definitions(FhirVersion::R4, resources);
    let resource = definitions.structure_definition(resources[0]["url"].as_str().unwrap()).unwrap();
    definitions.generate_snapshot(&resource).objections.into_iter().map(|it| it.message).collect()
}

#[track_caller]
fn element<'s>(structure: &'s Structure, id: &str) -> &'s ElementDefinition {
    structure.elements.iter().find(|element| element.id == id).unwrap_or_else(|| panic!("there is no {id}"))
}

fn has(structure: &Structure, id: &str) -> bool {
    structure.elements.iter().any(|element| element.id == id)
}

fn codes(element: &ElementDefinition) -> Vec<&str> {
    element.types.iter().map(|ty| ty.code.as_str()).collect()
}

fn typed(code: &str, profile: &str) -> Value {
    json!([{"code": code, "profile": [url(profile)]}])
}
