//! Section B: autocreate, autodelete, and the data that a script assumes.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use assay_spec::{Reply, Stub};
use serde_json::{Value, json};

use crate::bench::{Bench, ONE_TEST, assert_outline, assert_says};
use crate::server::{self, bundle, created, entries, patient};

const ALL_PASS: &str = "pass: setup pass, test pass, teardown pass";

/// Declares each resource as a fixture to create and delete: `f0`, `f1` and so on.
fn with_fixtures(bench: Bench, resources: &[Value]) -> Bench {
    (0..).zip(resources).fold(bench.head("fixture:"), |bench, (n, resource)| {
        let entry = format!("- {{id: f{n}, resource: f{n}.json, autocreate: true, autodelete: true}}");
        bench.file(&format!("f{n}.json"), resource.to_string()).head(&entry)
    })
}

fn unnamed() -> Value {
    json!({"resourceType": "Patient"})
}

fn transaction(bundle_type: &str) -> Value {
    let entry = |method, url| json!({"resource": unnamed(), "request": {"method": method, "url": url}});
    bundle(bundle_type, [entry("POST", "Patient"), entry("PUT", "Patient/t")])
}

#[test]
fn rule_11_fixtures_with_ids_go_in_one_transaction_and_each_once() {
    let bench = with_fixtures(Bench::new(), &[patient("a"), patient("b"), patient("a"), unnamed()]);
    let bench = bench.head("- {id: slot, autocreate: true}");
    assert_outline(&bench.run(ONE_TEST), ALL_PASS);
    assert_eq!(bench.sent()[..3], ["POST", "POST Patient", "GET Patient/1"]);
    assert_eq!(entries(&bench.server.requests()[0]), ["PUT Patient/a", "PUT Patient/b"]);
}

#[test]
fn rule_11_fixtures_go_singly_if_the_transaction_is_refused() {
    let bench =
        with_fixtures(Bench::replying([("POST", Reply::outcome(400, "no"))]), &[patient("a"), patient("b")]);
    assert_outline(&bench.run(ONE_TEST), ALL_PASS);
    assert_eq!(bench.sent()[..4], ["POST", "PUT Patient/a", "PUT Patient/b", "GET Patient/1"]);
}

#[test]
fn rule_11_a_refused_fixture_skips_every_test_and_is_not_deleted() {
    let refused_entry = bundle("batch-response", [json!({"response": {"status": "422 Unprocessable"}})]);
    for (fixture, line, reply) in [
        (patient("a"), "PUT Patient/a", Reply::outcome(422, "no")),
        (unnamed(), "POST Patient", Reply::outcome(422, "no")),
        (transaction("batch"), "POST", Reply::json(200, &refused_entry)),
    ] {
        let bench = with_fixtures(Bench::replying([(line, reply)]), &[fixture]);
        let run = bench.run(ONE_TEST);
        assert_outline(&run, "fail: setup fail, test skip, teardown pass");
        assert_says(&run, "422");
        assert_eq!(bench.sent(), [line]);
    }
}

#[test]
fn rule_11_a_fixture_carries_the_identity_that_the_server_gave_it() {
    let in_body = json!({"resourceType": "Patient", "id": "given", "meta": {"versionId": "5"}});
    for reply in [Reply::json(201, &in_body), created("Patient/given/_history/5")] {
        let bench = with_fixtures(Bench::replying([("POST Patient", reply)]), &[patient("a")])
            .preset("autocreate: post")
            .head("variable: [{name: id, expression: Patient.id, sourceId: f0}]");
        bench.run("test: [action: [operation: {type: read, url: 'Patient/${id}'}, operation: {type: vread, targetId: f0}]]");
        assert_eq!(
            bench.sent(),
            ["POST Patient", "GET Patient/given", "GET Patient/given/_history/5", "DELETE Patient/given"]
        );
    }
}

#[test]
fn rule_11_autocreate_happens_on_every_destination() {
    let second = Stub::start(server::answer);
    let bench = with_fixtures(Bench::new(), &[patient("a")])
        .flags(&["--destination", &format!("2={}", second.url())]);
    let run = bench.run(
        "destination: [index: 1, index: 2]\ntest: [action: [assert: {sourceId: f0, resource: Patient}]]",
    );
    assert_outline(&run, ALL_PASS);
    assert_eq!(bench.sent(), ["PUT Patient/a", "DELETE Patient/a"]);
    assert_eq!(second.lines(), bench.sent());
}

#[test]
fn rule_11_load_data_comes_first_and_only_on_request() {
    let bench = || {
        let referring = json!({"resourceType": "Patient", "id": "a", "managingOrganization": {"reference": "Organization/absent"}});
        with_fixtures(Bench::new(), &[referring])
            .file("organization.json", r#"{"resourceType": "Organization", "id": "absent"}"#)
            .file("device.json", r#"{"resourceType": "Device", "id": "absent"}"#)
            .file("group.json", r#"{"resourceType": "Group", "id": "absent"}"#)
            .file("present.json", patient("1").to_string())
    };
    let script = "
        test:
        - action: [operation: {type: read, url: Patient/1}, operation: {type: read, url: Patient/a}]
        - action: [operation: {type: read, url: Device/absent}]
        - action: [operation: {type: read, url: Group/absent}, assert: {response: notFound}]";
    let writes =
        |bench: &Bench| bench.sent().into_iter().filter(|line| line.starts_with('P')).collect::<Vec<_>>();

    let plain = bench();
    assert_says(&plain.run(script), "--load-data creates it");
    assert_eq!(writes(&plain), ["PUT Patient/a"]);

    let loading = bench().flags(&["--load-data"]);
    assert!(loading.run(script).scripts()[0]["adaptations"].to_string().contains("Device/absent"));
    assert_eq!(writes(&loading), ["POST", "PUT Patient/a"]);
    let loaded: Vec<String> = loading.server.requests().iter().flat_map(entries).collect();
    assert_eq!(loaded, ["PUT Organization/absent", "PUT Device/absent"]);
}

#[test]
fn rule_15_autodelete_goes_newest_first_and_takes_what_a_bundle_made() {
    for bundle_type in ["transaction", "batch"] {
        let gone = [("DELETE Patient/t", Reply::empty(404)), ("DELETE Patient/new", Reply::empty(410))];
        let bench = with_fixtures(Bench::replying(gone), &[patient("a"), transaction(bundle_type)]);
        assert_outline(&bench.run(ONE_TEST), ALL_PASS);
        assert_eq!(
            bench.sent().join(", "),
            "PUT Patient/a, POST, GET Patient/1, DELETE Patient/t, DELETE Patient/new, DELETE Patient/a"
        );
    }
}

#[test]
fn rule_15_a_conflict_is_tried_again_while_a_pass_makes_progress() {
    let is_referred_to = AtomicBool::new(true);
    let bench = Bench::answering(move |request| {
        is_referred_to.fetch_and(request.line() != "DELETE Patient/a", Ordering::SeqCst);
        (request.method == "DELETE" && is_referred_to.load(Ordering::SeqCst)).then(|| Reply::empty(409))
    });
    let bench = with_fixtures(bench, &[patient("a"), patient("b")]);
    assert_outline(&bench.run(ONE_TEST), ALL_PASS);
    assert_eq!(bench.sent()[2..], ["DELETE Patient/b", "DELETE Patient/a", "DELETE Patient/b"]);
}

#[test]
fn rule_15_a_cycle_goes_in_one_transaction_and_what_remains_is_reported() {
    let conflicting = || Bench::answering(|request| (request.method == "DELETE").then(|| Reply::empty(409)));
    let cycle = with_fixtures(conflicting(), &[patient("a"), patient("b")]);
    assert_outline(&cycle.run(ONE_TEST), ALL_PASS);
    assert_eq!(entries(cycle.server.requests().last().unwrap()), ["DELETE Patient/b", "DELETE Patient/a"]);

    let run = with_fixtures(conflicting(), &[patient("a")]).run(ONE_TEST);
    assert_outline(&run, "pass: setup pass, test pass, teardown fail");
    assert_says(&run, "Patient/a remains");
}

#[test]
fn rule_15_what_the_runs_other_data_blocks_is_left_to_the_undo() {
    let bench = Bench::replying([
        ("DELETE Patient/new", Reply::empty(409)),
        ("GET Patient/new", Reply::json(200, &patient("new"))),
    ]);
    let run = with_fixtures(bench.with_journal(), &[unnamed()])
        .fixture("other.json", r#"{"resourceType": "Observation"}"#)
        .run("test: [action: [operation: {type: create, sourceId: other}]]");
    assert_outline(&run, ALL_PASS);
    assert_says(&run, "left to the undo");
}

#[test]
fn rule_15_what_a_conditional_create_found_is_not_deleted() {
    let found = Reply::empty(200).header("Location", "Patient/theirs/_history/1");
    for (reply, last) in [(found, "POST Patient"), (created("Patient/ours"), "DELETE Patient/ours")] {
        let bench = Bench::replying([("POST Patient", reply)]);
        bench.run(
            "
            fixture: [{id: p, resource: patient.json, autodelete: true}]
            test: [action: [operation: {type: create, sourceId: p, requestHeader: [{field: If-None-Exist, value: name=Doe}]}]]",
        );
        assert_eq!(bench.sent().last().unwrap(), last);
    }
}

#[test]
fn rule_15_a_fixture_that_replaced_a_resource_is_put_back() {
    let stored = Mutex::new(json!({"resourceType": "Patient", "id": "1", "gender": "other"}));
    let bench = Bench::answering(move |request| {
        let mut stored = stored.lock().unwrap();
        if request.method == "PUT" {
            *stored = request.json();
        }
        (request.target == "Patient/1").then(|| Reply::json(200, &stored))
    });
    let bench = with_fixtures(bench.with_journal(), &[patient("1")]);
    assert_outline(&bench.run(ONE_TEST), ALL_PASS);
    let writes: Vec<_> =
        bench.server.requests().into_iter().filter(|request| request.method != "GET").collect();
    assert_eq!(writes.iter().map(|write| write.line()).collect::<Vec<_>>(), ["PUT Patient/1"; 2]);
    assert_eq!(writes[1].json()["gender"], "other");
}
