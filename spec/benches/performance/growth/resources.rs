//! Commands on FHIR resources, with no server.

use assay_spec::Workspace;
use serde_json::{Value, json};

use super::{Job, command, cost};
use crate::cost::Cost;
use crate::inputs::{BUNDLE_ENTRIES, US_CORE, bundle, shared};

pub const JOBS: &[Job] = &[
    Job(
        &[
            "`convert` a Bundle to XML",
            "… and back",
            "`validate` it with US Core",
            "… as XML",
            "`eval` with `resolve()`",
            "`eval` with `descendants()` and `distinct()`",
        ],
        4 * BUNDLE_ENTRIES,
        "entries",
        on_a_bundle,
    ),
    Job(&["`validate` NDJSON", "… with an error in each"], 10_000, "lines", ndjson),
    Job(&["`validate` a sliced list", "… with an error in each"], 5_000, "items", slicing),
    Job(&["`validate` codes of a listed value set", "… of one by `is-a`"], 10_000, "codes", value_sets),
    Job(&["`validate` an attachment", "`convert` it to XML"], 5, "MB", attachment),
];

fn on_a_bundle(workspace: &Workspace, entries: usize) -> Vec<Cost> {
    workspace.write("bundle.json", format!("{:#}", bundle(entries / BUNDLE_ENTRIES)));
    let validate = |file: &str| {
        let line = format!("validate {file} --package {}", shared(US_CORE).display());
        let code = command(workspace, &line).output().unwrap().status.code().unwrap();
        assert!(code < 2, "{line}");
        cost(workspace, &line, code)
    };
    vec![
        cost(workspace, "convert bundle.json --force --out bundle.xml", 0),
        cost(workspace, "convert bundle.xml --force --out again.json", 0),
        validate("bundle.json"),
        validate("bundle.xml"),
        cost(workspace, "eval descendants().ofType(Reference).resolve().id.count() bundle.json", 0),
        cost(workspace, "eval descendants().distinct().count() bundle.json", 0),
    ]
}

pub fn patient(number: usize) -> Value {
    json!({
        "resourceType": "Patient", "id": format!("p{number}"),
        "identifier": [{"system": "urn:example:mrn", "value": format!("MRN{number}")}],
        "name": [{"family": format!("Test{number}"), "given": ["Invented"]}],
        "gender": "other", "birthDate": format!("{}-01-{:02}", 1920 + number % 100, 1 + number % 28),
    })
}

fn ndjson(workspace: &Workspace, lines: usize) -> Vec<Cost> {
    let text = String::from_iter((0..lines).map(|number| format!("{}\n", patient(number))));
    workspace.write("bad.ndjson", text.replace("\"other\"", "\"neither\""));
    workspace.write("good.ndjson", text);
    vec![cost(workspace, "validate good.ndjson", 0), cost(workspace, "validate bad.ndjson", 1)]
}

/// A profile with these elements, each of which has its path as its id unless it gives one.
fn profile(ty: &str, mut elements: Vec<Value>) -> String {
    for element in elements.iter_mut().filter(|element| element["id"].is_null()) {
        element["id"] = element["path"].clone();
    }
    let profile = json!({
        "resourceType": "StructureDefinition", "url": "http://example.org/timed", "name": "Timed",
        "status": "draft", "kind": "resource", "abstract": false, "type": ty, "derivation": "constraint",
        "baseDefinition": format!("http://hl7.org/fhir/StructureDefinition/{ty}"),
        "differential": {"element": elements},
    });
    profile.to_string()
}

fn slicing(workspace: &Workspace, items: usize) -> Vec<Cost> {
    const SLICES: usize = 50;
    let slicing = json!({"discriminator": [{"type": "value", "path": "system"}], "rules": "closed"});
    let slice = |number: usize| {
        let id = format!("Patient.identifier:s{number}");
        let system = format!("urn:example:{number}");
        [
            json!({"id": id, "path": "Patient.identifier", "sliceName": format!("s{number}")}),
            json!({"id": format!("{id}.system"), "path": "Patient.identifier.system", "min": 1, "fixedUri": system}),
        ]
    };
    let elements = [json!({"path": "Patient.identifier", "slicing": slicing})].into_iter();
    workspace
        .write("profile.json", profile("Patient", elements.chain((0..SLICES).flat_map(slice)).collect()));
    let item =
        |number| json!({"system": format!("urn:example:{}", number % SLICES), "value": format!("{number}")});
    let text =
        json!({"resourceType": "Patient", "identifier": Value::from_iter((0..items).map(item))}).to_string();
    workspace.write("bad.json", text.replace("urn:example:", "urn:other:"));
    workspace.write("good.json", text);
    let validate = |file, code| cost(workspace, &format!("validate {file} --profile profile.json"), code);
    vec![validate("good.json", 0), validate("bad.json", 1)]
}

/// One code in ten is used.
fn value_sets(workspace: &Workspace, codes: usize) -> Vec<Cost> {
    let system = "http://example.org/codes";
    let concept = |number: usize| {
        let parent = json!([{"code": "parent", "valueCode": format!("c{}", number / 4)}]);
        match number {
            0 => json!({"code": "c0"}),
            _ => {
                json!({"code": format!("c{number}"), "display": format!("Code {number}"), "property": parent})
            }
        }
    };
    let parent =
        json!({"code": "parent", "type": "code", "uri": "http://hl7.org/fhir/concept-properties#parent"});
    let code_system = json!({
        "resourceType": "CodeSystem", "url": system, "status": "draft", "content": "complete", "caseSensitive": true,
        "hierarchyMeaning": "is-a", "property": [parent], "concept": Value::from_iter((0..codes).map(concept)),
    });
    workspace.write("guide/codes.json", code_system.to_string());
    let binding = json!({"strength": "required", "valueSet": "http://example.org/set"});
    let element = json!({"path": "Observation.category", "binding": binding});
    workspace.write("profile.json", profile("Observation", vec![element]));
    let used = (0..codes)
        .step_by(10)
        .map(|number| json!({"coding": [{"system": system, "code": format!("c{number}")}]}));
    let observation = json!({
        "resourceType": "Observation", "status": "final", "code": {"text": "Timed"}, "category": Value::from_iter(used),
    });
    workspace.write("observation.json", observation.to_string());
    let listed = Value::from_iter((0..codes).map(|number| json!({"code": format!("c{number}")})));
    let filter = json!([{"property": "concept", "op": "is-a", "value": "c0"}]);
    let with = |(key, value): (&str, Value)| {
        let compose = json!({"include": [{"system": system, key: value}]});
        let set = json!({"resourceType": "ValueSet", "url": binding["valueSet"], "status": "draft", "compose": compose});
        workspace.write("guide/set.json", set.to_string());
        cost(workspace, "validate observation.json --package guide --profile profile.json", 0)
    };
    [("concept", listed), ("filter", filter)].map(with).into()
}

pub fn document(megabytes: usize) -> String {
    let attachment = json!({"contentType": "application/pdf", "data": "QUJD".repeat(megabytes * 250_000)});
    let content = json!([{"attachment": attachment}]);
    json!({"resourceType": "DocumentReference", "id": "one", "status": "current", "content": content})
        .to_string()
}

fn attachment(workspace: &Workspace, megabytes: usize) -> Vec<Cost> {
    workspace.write("document.json", document(megabytes));
    vec![
        cost(workspace, "validate document.json", 0),
        cost(workspace, "convert document.json --force --out d.xml", 0),
    ]
}
