use assay_spec::{Reply, Stub};

use crate::{patient, run, run_actions};

#[test]
fn a_body_is_typed_by_the_definitions_and_text_is_sent_as_written() {
    let stub = Stub::start(|_| patient(201));
    let run = run_actions(
        &stub,
        &[
            "operation: {type: create, body: {resourceType: Patient, birthDate: 1970, active: 'true'}}",
            r#"operation: {type: create, text: '{"resourceType": "Patient", "birthDate": 1970}'}"#,
            "operation: {type: create, contentType: xml, body: {resourceType: Patient, active: true}}",
            "operation: {type: patch, url: Patient/p, body: [{op: remove, path: /active}]}",
        ],
    );
    assert_eq!(run.code, 0, "{}", run.console);
    let requests = stub.requests();
    assert_eq!(requests[0].text(), r#"{"resourceType":"Patient","birthDate":"1970","active":true}"#);
    assert_eq!(requests[1].text(), r#"{"resourceType": "Patient", "birthDate": 1970}"#);
    assert!(requests[2].text().contains(r#"<active value="true"/>"#));
    assert_eq!(requests[3].text(), r#"[{"op":"remove","path":"/active"}]"#);
    assert_eq!(requests[3].header("Content-Type"), Some("application/json-patch+json"));
}

#[test]
fn an_operation_has_one_body() {
    let stub = Stub::start(|_| patient(201));
    let run = run_actions(&stub, &["operation: {type: create, text: a, body: {resourceType: Patient}}"]);
    assert!(run.code == 3 && run.says("only one of `sourceId`, `body` and `text`"));
    assert!(stub.requests().is_empty());
}

#[test]
fn a_value_stays_text_in_a_body() {
    let stub = Stub::start(|_| patient(201));
    let script = "variable: {name: family}\ntest:\n  action:\n    operation: \
        {type: create, body: {resourceType: Patient, name: [{family: '${family}'}]}}";
    assert_eq!(run(&stub, script, &["--var", r#"family=O"Test\"#]).code, 0);
    assert_eq!(stub.requests()[0].json()["name"][0]["family"], r#"O"Test\"#);
    assert!(run(&stub, script, &[]).says("--var family=VALUE"));
}

#[test]
fn headers_can_be_a_map() {
    let stub = Stub::start(|_| patient(200));
    let read = "operation: {type: read, url: Patient/p, requestHeader: {Prefer: a, X-Two: 2}}";
    assert_eq!(run_actions(&stub, &[read]).code, 0);
    assert_eq!(
        ["Prefer", "X-Two"].map(|name| stub.requests()[0].header(name).unwrap().to_owned()),
        ["a", "2"]
    );
    let nested = "operation: {type: read, url: Patient/p, requestHeader: {Prefer: {a: b}}}";
    assert!(run_actions(&stub, &[nested]).says("`Prefer` must be a plain value"));
}

#[test]
fn identity_reads_a_location_when_there_is_no_body() {
    let script = "variable:\n\
        - {name: id, sourceId: made, identity: id}\n\
        - {name: version, sourceId: made, identity: version}\n\
        - {name: reference, sourceId: made, identity: reference}\n\
        test:\n  action:\n\
        \x20 - operation: {type: create, responseId: made, body: {resourceType: Patient}}\n\
        \x20 - operation: {type: get, url: '${reference}?a=${id}&b=${version}'}";
    let stub = Stub::start(|_| Reply::empty(201).header("Location", "Patient/7/_history/3"));
    assert_eq!(run(&stub, script, &[]).code, 0);
    assert_eq!(stub.lines()[1], "GET Patient/7?a=7&b=3");
    let unversioned = Stub::start(|_| Reply::empty(201).header("Location", "Patient/7"));
    let run = run(&unversioned, script, &[]);
    assert!(run.code == 1 && run.says("has no version"), "{}", run.console);
}

#[test]
fn an_unknown_key_or_extension_of_ours_is_an_error() {
    let stub = Stub::start(|_| patient(200));
    let misspelt = run_actions(&stub, &["operation: {type: read, url: Patient/p, pol: 1s}"]);
    assert!(misspelt.code == 3 && misspelt.says("did you mean `poll`?"));
    let unknown = "operation: {type: read, url: Patient/p, extension: \
        [{url: 'https://fhir-assay.example/StructureDefinition/other', valueBoolean: true}]}";
    assert!(run_actions(&stub, &[unknown]).says("unknown element `other`"));
    let misplaced = run(&stub, "forEach: a\ntest: {action: {operation: {type: capabilities}}}", &[]);
    assert!(misplaced.code == 3 && misplaced.says("unknown element `forEach`"));
    assert!(stub.lines().iter().all(|line| line == "GET metadata"));
}

#[test]
fn a_key_that_a_missing_quote_or_space_has_made_is_an_error() {
    let stub = Stub::start(|_| patient(200));
    for slip in [
        "responseCode: 500,200, operator: notIn",
        "responseCode: 200, expression:false",
        "responseCode: 200, expression: ",
    ] {
        let run = run_actions(&stub, &[crate::READ, &format!("assert: {{{slip}}}")]);
        assert!(run.code == 3 && run.says("no value"), "{slip}: {}", run.console);
    }
    assert_eq!(
        run_actions(&stub, &["operation: {type: get, url: a, requestHeader: {Accept: a, b}}"]).code,
        3
    );
    assert_eq!(run_actions(&stub, &[crate::READ, "assert: {responseCode: 200, description: }"]).code, 0);
}

#[test]
fn a_body_that_would_not_be_sent_is_an_error() {
    let stub = Stub::start(|_| patient(200));
    assert!(
        run_actions(&stub, &["operation: {type: search, resource: Patient, text: a=b}"])
            .says("sends no body")
    );
    assert_eq!(
        run_actions(&stub, &["operation: {type: search, method: post, resource: Patient, text: a=b}"]).code,
        0
    );
}
