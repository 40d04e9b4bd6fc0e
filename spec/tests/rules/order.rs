//! Section B: the order of work. Autocreate and autodelete are in `fixtures`.

use assay_spec::Reply;
use serde_json::json;

use crate::bench::{Bench, ONE_TEST, READ, assert_outline, assert_says};

const EVERY_PHASE: &str = "
    fixture: [{resource: Patient/1}, {resource: patient.json, autocreate: true, autodelete: true}]
    variable: [{name: id, expression: entry.resource.id, sourceId: found}]
    setup: {action: [operation: {type: get, url: setup, responseId: found}]}
    test:
    - action: [operation: {type: get, url: first, responseId: earlier}]
    - action: [operation: {type: get, url: 'second?id=${id}'}, assert: {sourceId: earlier, response: okay}]
    teardown: {action: [operation: {type: get, url: teardown}]}";

#[test]
fn rule_09_the_phases_run_once_and_in_order() {
    let bench = Bench::new();
    assert_outline(&bench.run(EVERY_PHASE), "pass: setup pass, test pass, test pass, teardown pass");
    assert_eq!(
        bench.server.everything().iter().map(|request| request.line()).collect::<Vec<_>>().join(", "),
        "GET metadata, GET Patient/1, PUT Patient/own, GET setup, GET first, GET second?id=1, GET teardown, DELETE Patient/own"
    );
}

#[test]
fn rule_09_one_test_alone_has_the_setup_but_not_earlier_tests() {
    let bench = Bench::new().flags(&["--test", "2"]);
    let run = bench.run(EVERY_PHASE);
    assert_outline(&run, "error: setup pass, test omit, test error, teardown pass");
    assert_says(&run, "select that test too");
    assert!(bench.sent().contains(&"GET second?id=1".to_owned()));
}

fn demanding(interaction: &str) -> Bench {
    let statement = |code| {
        json!({"resourceType": "CapabilityStatement", "fhirVersion": "4.0.1",
            "rest": [{"mode": "server", "resource": [{"type": "Patient", "interaction": [{"code": code}]}]}]})
    };
    Bench::replying([("GET metadata", Reply::json(200, &statement("read")))])
        .file("needs.json", statement(interaction).to_string())
        .head("metadata: {capability: [{required: false, validated: false, capabilities: needs.json}]}")
}

#[test]
fn rule_10_a_missing_capability_is_a_warning_or_on_request_a_skip() {
    let run = demanding("patch").run(ONE_TEST);
    assert_outline(&run, "pass: test pass");
    assert_says(&run, "requires: Patient patch");
    let skipping = demanding("patch").flags(&["--skip-unsupported"]);
    assert_outline(&skipping.run(ONE_TEST), "skip: test skip");
    assert!(skipping.sent().is_empty());
    assert_outline(&demanding("read").flags(&["--skip-unsupported"]).run(ONE_TEST), "pass: test pass");
}

#[test]
fn rule_10_a_failure_on_an_undeclared_feature_says_so() {
    let run = demanding("read").tests(
        "
        operation: {type: delete, url: Patient/1}, assert: {response: okay} => pass fail: does not claim `Patient delete`
        operation: {type: read, url: Patient/absent} => fail",
    );
    assert!(!run.says("claim `Patient read`"));
}

#[test]
fn rule_10_an_unresolvable_statement_is_a_warning() {
    let bench = Bench::new().flags(&["--skip-unsupported"]).head(ONE_TEST);
    let run = bench.run("metadata: {capability: [capabilities: CapabilityStatement/nowhere]}");
    assert_outline(&run, "pass: test pass");
    assert_says(&run, "capabilities were not checked");
}

#[test]
fn rule_12_a_failed_setup_skips_every_test() {
    for (flag, actions, outline) in [
        ("stopTestOnFail: true", ["pass", "fail", "skip", "skip"], "fail: setup fail, test skip"),
        ("stopTestOnFail: false", ["pass", "fail", "pass", "skip"], "fail: setup fail, test skip"),
        ("warningOnly: true", ["pass", "warning", "pass", "pass"], "warning: setup warning, test pass"),
    ] {
        let setup = format!("setup: {{action: [{READ}, assert: {{response: gone, {flag}}}, {READ}]}}");
        let run = Bench::new().head(ONE_TEST).run(&setup);
        assert_outline(&run, outline);
        assert_eq!(run.action_results(), actions);
    }
}

#[test]
fn rule_13_a_failure_ends_only_its_own_test() {
    let bench = Bench::new();
    let run = bench.tests(&format!(
        "{READ}, assert: {{response: gone}}, assert: {{response: okay}}, {READ} => pass fail skip skip: not reached
         {READ}, assert: {{response: okay}} => pass pass"
    ));
    assert_outline(&run, "fail: test fail, test pass");
    assert_eq!((run.code, bench.sent().len()), (1, 2));
}

#[test]
fn rule_14_every_teardown_action_is_tried_and_none_changes_the_result() {
    let run = Bench::new().head(ONE_TEST).run(
        "
        variable: [{name: id, expression: id, sourceId: never}, {name: none, expression: photo.url, sourceId: read}]
        teardown:
          action:
          - operation: {type: delete, url: status/500}
          - operation: {type: delete, url: hang-up, responseId: never}
          - operation: {type: delete, targetId: never}
          - operation: {type: delete, url: 'Patient/${id}'}
          - operation: {type: read, url: Patient/1, responseId: read}
          - operation: {type: delete, url: 'Patient/${none}'}
          - operation: {type: delete, url: Patient/1}",
    );
    assert_eq!(run.action_results()[1..], ["fail", "error", "skip", "skip", "pass", "skip", "pass"]);
    assert_outline(&run, "pass: test pass, teardown fail");
    assert_eq!(run.code, 0);
}

const TEARDOWN: &str = "teardown: {action: [operation: {type: delete, url: Patient/left}]}";

#[test]
fn rule_14_teardown_follows_a_failed_autocreate_or_setup() {
    for failing in [
        "fixture: [{resource: patient.json, autocreate: true}]",
        "setup: {action: [operation: {type: get, url: status/500}]}",
    ] {
        let bench =
            Bench::replying([("PUT Patient/own", Reply::outcome(500, "no"))]).head(ONE_TEST).head(TEARDOWN);
        assert_outline(&bench.run(failing), "fail: setup fail, test skip, teardown pass");
        assert_eq!(bench.sent().last().unwrap(), "DELETE Patient/left");
    }
}

#[cfg(unix)]
#[test]
fn rule_14_teardown_follows_an_interruption() {
    use std::process::Command;
    use std::sync::{Arc, Barrier};

    let meeting = Arc::new(Barrier::new(2));
    let servers = Arc::clone(&meeting);
    // The read is held from before the signal until the run has ended.
    let bench = Bench::answering(move |request| {
        (request.target == "Patient/1").then(|| (servers.wait(), servers.wait())).and(None)
    });
    let bench = bench.head(TEARDOWN);
    bench.write_script(ONE_TEST);
    let child =
        bench.workspace.command(&["suite", "--url", &bench.server.url(), "--disposable"]).spawn().unwrap();
    meeting.wait();
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    let run = bench.workspace.finished(child.wait_with_output().unwrap());
    meeting.wait();
    assert_outline(&run, "skip: test skip, teardown pass");
    assert_eq!(run.code, 130);
    assert_eq!(bench.sent(), ["GET Patient/1", "DELETE Patient/left"]);
}

#[test]
fn rule_16_a_conditional_delete_answered_412_stays_refused() {
    let bench = Bench::replying([("DELETE Patient?name=Doe", Reply::outcome(412, "several"))]).head(ONE_TEST);
    let run =
        bench.run("teardown: {action: [operation: {type: delete, resource: Patient, params: '?name=Doe'}]}");
    assert_outline(&run, "pass: test pass, teardown fail");
    assert_eq!(bench.sent(), ["GET Patient/1", "DELETE Patient?name=Doe"]);
}

#[test]
fn rule_17_setup_and_teardown_can_be_skipped_and_the_report_says_so() {
    for (flag, outline, sent) in [
        (
            "--skip-setup",
            "pass: setup omit, test pass, teardown pass",
            ["GET Patient/1", "DELETE Patient/left"],
        ),
        ("--skip-teardown", "pass: setup pass, test pass, teardown omit", ["GET setup", "GET Patient/1"]),
    ] {
        let bench = Bench::new().flags(&[flag]).head(ONE_TEST).head(TEARDOWN);
        let run = bench.run("setup: {action: [operation: {type: get, url: setup}]}");
        assert_outline(&run, outline);
        assert!(run.scripts()[0]["adaptations"].to_string().contains(flag));
        assert_eq!(bench.sent(), sent);
    }
}
