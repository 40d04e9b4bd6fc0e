//! Small profiles, resources and packages.

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

pub const PATIENT: &str = "http://hl7.org/fhir/StructureDefinition/Patient";

pub fn url(name: &str) -> String {
    format!("https://guide.test/StructureDefinition/{name}")
}

/// A differential on `base` that makes one element required: `Patient.active`.
pub fn derived(name: &str, base: &str, required: &str) -> Value {
    json!({
        "resourceType": "StructureDefinition", "id": name, "url": url(name), "name": "Sample", "status": "active",
        "kind": "resource", "abstract": false, "type": required.split('.').next(),
        "baseDefinition": base, "derivation": "constraint",
        "differential": {"element": [{"id": required, "path": required, "min": 1}]}
    })
}

pub fn profile(name: &str, required: &str) -> Value {
    let resource_type = required.split('.').next().unwrap();
    derived(name, &format!("http://hl7.org/fhir/StructureDefinition/{resource_type}"), required)
}

/// A Patient with these members too.
pub fn patient(members: Value) -> String {
    let mut patient = json!({"resourceType": "Patient", "id": "p"});
    patient.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    patient.to_string()
}

pub fn active() -> String {
    patient(json!({"active": true}))
}

pub fn bare() -> String {
    patient(json!({}))
}

pub fn invalid() -> String {
    patient(json!({"birthDate": "soon"}))
}

/// Its `package.json`, from `id#version` of itself and of its dependencies.
pub fn manifest(name: &str, dependencies: &[&str]) -> Value {
    let (id, version) = name.split_once('#').unwrap();
    let dependencies: Value = dependencies.iter().map(|name| name.split_once('#').unwrap()).collect();
    json!({"name": id, "version": version, "fhirVersions": ["4.0.1"], "dependencies": dependencies})
}

pub fn package(manifest: &Value, resources: &[Value]) -> Vec<u8> {
    let file = |resource: &Value| {
        (format!("package/{}.json", resource["id"].as_str().unwrap()), resource.to_string())
    };
    archive(resources.iter().map(file).chain([("package/package.json".into(), manifest.to_string())]))
}

/// Takes any path, even one that a careful writer would refuse. A text `-> target` makes a link.
pub fn archive(files: impl IntoIterator<Item = (String, String)>) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        let mut content = text.as_bytes();
        if let Some(target) = text.strip_prefix("-> ") {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(target).unwrap();
            content = &[];
        }
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

pub const CODES: &str = "https://guide.test/CodeSystem/animals";
pub const VALUE_SET: &str = "https://guide.test/ValueSet/pets";

/// A code system in which `animal` subsumes `cat`, and a value set of `cat` alone.
pub fn terminology() -> Value {
    let system = json!({
        "resourceType": "CodeSystem", "url": CODES, "status": "active", "content": "complete",
        "hierarchyMeaning": "is-a", "concept": [{"code": "animal", "concept": [{"code": "cat"}]}]
    });
    let include = json!([{"system": CODES, "concept": [{"code": "cat"}]}]);
    let value_set = json!({"resourceType": "ValueSet", "url": VALUE_SET, "status": "active", "compose": {"include": include}});
    json!({"resourceType": "Bundle", "type": "collection", "entry": [{"resource": system}, {"resource": value_set}]})
}

/// A script that reads `Patient/p`, then has one test for each assert.
pub fn script(asserts: &[Value]) -> Value {
    let read = json!({"operation": {"type": {"code": "read"}, "resource": "Patient", "params": "/p"}});
    let tests: Vec<Value> =
        asserts.iter().map(|assert| json!({"action": [read, {"assert": assert}]})).collect();
    json!({"resourceType": "TestScript", "id": "script", "test": tests})
}
