//! Reaching the terminology server that the user names.

use assay_spec::{Received, Reply, Stub, Workspace, list};
use serde_json::{Value, json};

use crate::samples::{PATIENT, patient};
use crate::scripts::{against, run, suite};
use crate::validated::{Validated, command, validate};

const SNOMED_CT: &str = "http://snomed.info/sct";

/// From a server that has SNOMED CT, and in that only this code.
fn answer(url: &str, known: &str) -> Value {
    let result = json!({"name": "result", "valueBoolean": url.contains(known)});
    let version = json!({"name": "version", "valueString": "20240101"});
    let system = json!({"resourceType": "CodeSystem", "url": SNOMED_CT, "content": "complete"});
    match url.contains('$') {
        true => json!({"resourceType": "Parameters", "parameter": [result, version]}),
        false => json!({"resourceType": "Bundle", "total": 1, "entry": [{"resource": system}]}),
    }
}

fn answer_batch(request: &Received, known: &str) -> Reply {
    let entry = |entry: &Value| {
        let resource = answer(entry["request"]["url"].as_str().unwrap(), known);
        json!({"resource": resource, "response": {"status": "200 OK"}})
    };
    let entries: Vec<Value> = list(&request.json()["entry"]).iter().map(entry).collect();
    Reply::json(200, &json!({"resourceType": "Bundle", "type": "batch-response", "entry": entries}))
}

fn server(known: &'static str) -> Stub {
    Stub::bare(move |request| answer_batch(request, known))
}

pub fn coded() -> String {
    patient(json!({"meta": {"tag": [{"system": SNOMED_CT, "code": "87915002"}]}}))
}

pub fn workspace() -> Workspace {
    let workspace = suite(&[against(PATIENT)]);
    workspace.write("p.json", coded());
    workspace
}

#[test]
fn each_servers_answers_decide_and_are_cached_apart() {
    let (workspace, has_it, lacks_it) = (workspace(), server("87915002"), server("404684003"));
    validate(&workspace, "p.json").exits(0).says("not checked");
    for _ in 0..2 {
        validate(&workspace, &format!("p.json --terminology-server {}", has_it.url()))
            .exits(0)
            .never_says("not checked");
        validate(&workspace, &format!("p.json --terminology-server {}", lacks_it.url()))
            .exits(1)
            .says("87915002");
        assert_eq!([has_it.lines(), lacks_it.lines()], [["POST"]; 2]);
    }
}

#[test]
fn a_preset_or_the_environment_names_it_for_validate_and_run() {
    let (workspace, server) = (workspace(), server("404684003"));
    workspace.write(
        "tx.yaml",
        format!("terminologyServer: {{url: '{}', auth: {{bearer: a-token}}}}", server.url()),
    );
    assert_eq!(run(&workspace, coded(), "suite").test_results(), ["warning"]);
    assert_eq!(server.connections(), 0);
    assert_eq!(run(&workspace, coded(), "suite -P tx").test_results(), ["fail"]);
    assert_eq!(server.everything()[0].header("Authorization"), Some("Bearer a-token"));
    validate(&workspace, "p.json -P tx").exits(1);
    let mut by_variable = command(&workspace, "validate p.json");
    Validated::from(by_variable.env("ASSAY_TERMINOLOGY_SERVER", server.url()).output().unwrap()).exits(1);
}

#[test]
fn a_server_that_fails_leaves_the_code_not_checked() {
    let (workspace, server) = (workspace(), Stub::bare(|_| Reply::empty(503)));
    validate(&workspace, &format!("p.json --terminology-server {}", server.url()))
        .exits(0)
        .says("not checked")
        .says("503");
    validate(&workspace, "p.json --terminology-server nowhere").exits(2).says("--terminology-server:");
}

#[test]
fn a_run_names_a_server_that_fails_once() {
    let workspace = suite(&[against(PATIENT), against(PATIENT)]);
    for (server, times) in [(Stub::bare(|_| Reply::empty(503)), 1), (server("87915002"), 0)] {
        let finished = run(&workspace, coded(), &format!("suite --terminology-server {}", server.url()));
        assert_eq!(finished.console.matches("the terminology server failed").count(), times, "{finished:?}");
        assert_eq!(finished.console.contains("not checked at Patient.meta.tag[0]"), times == 1);
    }
}

#[test]
fn a_server_that_fails_is_asked_once_for_all_suites() {
    let (workspace, server) = (workspace(), Stub::bare(|_| Reply::empty(503)));
    for file in std::fs::read_dir(workspace.path().join("suite")).unwrap().flatten() {
        workspace
            .write(&format!("other/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
    }
    let finished = run(&workspace, coded(), &format!("suite other --terminology-server {}", server.url()));
    assert_eq!((finished.test_results(), server.lines().len()), (vec!["warning"; 2], 1));
}

#[test]
fn a_server_that_takes_no_batches_is_asked_one_by_one() {
    for (known, code) in [("87915002", 0), ("404684003", 1)] {
        let server = Stub::start(move |request| match request.method.as_str() {
            "POST" => Reply::outcome(404, "no such interaction"),
            _ => Reply::json(200, &answer(&request.target, known)),
        });
        let arguments = format!("p.json --terminology-server {}", server.url());
        validate(&workspace(), &arguments).exits(code).never_says("not checked");
    }
    let mistyped = Stub::bare(|_| Reply::empty(404));
    validate(&workspace(), &format!("p.json --terminology-server {}", mistyped.url())).says("not checked");
    assert_eq!(Vec::from_iter(mistyped.everything().iter().map(Received::line)), ["POST", "GET metadata"]);
}

#[test]
fn the_users_headers_change_neither_the_format_nor_another_tenants_answers() {
    let (workspace, server) =
        (workspace(), Stub::bare(|it| answer_batch(it, it.header("X-Tenant").unwrap())));
    for (tenant, code) in [("87915002", 0), ("404684003", 1)] {
        // The password is also a word of the answer.
        let rest = format!(
            "auth: {{basic: {{user: me, password: result}}}}, headers: {{X-Tenant: '{tenant}', Accept: text/xml}}"
        );
        workspace.write("tx.yaml", format!("terminologyServer: {{url: '{}', {rest}}}", server.url()));
        validate(&workspace, "p.json -P tx").exits(code).never_says("not checked");
    }
    assert_eq!(server.everything()[0].header("Accept"), Some("application/fhir+json"));
}
