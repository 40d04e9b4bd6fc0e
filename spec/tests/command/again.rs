//! `assay replay`, `assay rerun`, `assay save`, and which records are kept.

use std::fs;

use assay_spec::mllp::{MllpStub, acknowledgement, framed, free_port};
use assay_spec::{Finished, Reply, Stub};
use serde_json::{Value, json};

use crate::support::*;

fn again(folder: &Folder, arguments: &[&str]) -> Finished {
    folder.finish(&mut folder.assay(&[arguments, &["--report-json", "report.json"]].concat()))
}

fn gender(value: &str) -> Value {
    json!({"assert": {"expression": "gender", "value": value}})
}

#[test]
fn a_replay_judges_edited_asserts_and_asks_no_server() {
    let with = |asserts: &[Value]| {
        let actions = [&[read("Patient/a")], asserts, &[read("Patient/${UUID}"), status(200)]].concat();
        script(actions)
    };
    let (folder, server) = (Folder::with(with(&[status(200)])), server());
    folder.run_on(&server, &["-H", "X-Tenant: west"]).exits(0);
    let asked = server.everything().len();
    folder.script("a.json", with(&[status(200), gender("other")]));
    again(&folder, &["replay"]).exits(0).shows("this is a replay of");
    folder.script("a.json", with(&[gender("male")]));
    again(&folder, &["replay"]).exits(1).shows("but got \"other\"");
    folder.script("a.json", with(&[gender("other")]));
    again(&folder, &["replay", "last"]).exits(0);
    assert_eq!(server.everything().len(), asked);
}

#[test]
fn what_was_not_asked_in_the_same_way_is_a_skip() {
    let post = |gender| create(patient("a", gender));
    let recorded = [read("Patient/a"), read("Patient/a").with(header("Prefer", "a")), post("male")];
    let tests =
        |actions: &[Value]| script_of(actions.iter().map(|action| test("It", [action.clone(), status(200)])));
    let folder = Folder::with(tests(&recorded));
    folder.run_on(&server(), &["--disposable"]).exits(0);
    again(&folder, &["replay"]).exits(0);
    folder.script("a.json", tests(&[read("Patient/b"), read("Patient/a"), post("other"), read("Patient/a")]));
    let run = again(&folder, &["replay"]).exits(3).shows("is not the one that was recorded");
    assert_eq!(run.shows("did not send this request").test_results(), ["skip"; 4]);
}

#[test]
fn an_operation_that_was_not_reached_does_not_take_a_later_answer() {
    let tests = |first| {
        script_of([
            test("One", [read("Patient/a"), gender(first), read("Patient/b")]),
            test("Two", [read("Patient/b")]),
        ])
    };
    let folder = Folder::with(tests("male"));
    folder.run_on(&server(), &[]).exits(1);
    folder.script("a.json", tests("other"));
    assert_eq!(again(&folder, &["replay"]).test_results(), ["skip", "pass"]);
}

#[test]
fn an_assert_that_would_read_a_masked_value_is_a_skip() {
    let server = Stub::start(|request| {
        let echo = request.header("Authorization").unwrap_or_default();
        Reply::json(200, &patient("a", if request.target.contains('?') { echo } else { "****" }))
            .header("X-Echo", echo)
    });
    let echo = json!({"assert": {"headerField": "X-Echo", "operator": "notContains", "value": "s3cret"}});
    let body = json!({"assert": {"expression": "gender.contains('s3cret').not()"}});
    let asserts = [("?a", status(200)), ("?a", echo), ("?a", body.clone()), ("", body)];
    let folder = Folder::with(script_of(
        asserts.map(|(query, it)| test("It", [read(&format!("Patient/a{query}")), it])),
    ));
    let run = folder.run_on(&server, &["-H", "Authorization: Bearer the-s3cret"]);
    assert_eq!(run.test_results(), ["pass", "fail", "fail", "pass"]);
    assert_eq!(again(&folder, &["replay"]).test_results(), ["pass", "skip", "skip", "pass"]);
    folder.run_on(&server, &["--no-content"]);
    again(&folder, &["replay"]).exits(2).shows("nothing to replay");
}

#[test]
fn waiting_is_replayed_try_by_try() {
    let count = Counter::default();
    let server = Stub::start(move |_| {
        Reply::json(200, &patient("a", if count.add() % 3 == 0 { "male" } else { "other" }))
    });
    let waiting = |polled: Value, held: Value| {
        let step = |keys, assert| test("It", [read("Patient/a").with(keys), assert]);
        script_of([step(json!({"poll": "10m"}), polled), step(json!({"holds": "10m"}), held)])
    };
    let folder = Folder::with(waiting(gender("male"), gender("other")));
    assert_eq!(folder.run_on(&server, &[]).test_results(), ["pass", "fail"]);
    assert_eq!(again(&folder, &["replay"]).test_results(), ["pass", "fail"]);
    folder.script("a.json", waiting(gender("female"), status(200)));
    assert_eq!(
        again(&folder, &["replay"]).shows("in the 3 tries that were recorded").test_results(),
        ["fail", "skip"]
    );
}

#[test]
fn a_longer_hold_and_a_write_that_is_now_left_out_are_skips() {
    let with = |holds: &str, disabled: bool| {
        let write = create(patient("a", "male")).with(json!({"disabled": disabled}));
        let held = read("Patient/a").with(json!({"holds": holds}));
        script_of([
            test("Held", [held, status(200)]),
            test("Written", [write, read("Patient/a"), status(200)]),
        ])
    };
    let folder = Folder::with(with("30ms", false));
    folder.run_on(&server(), &["--disposable"]).exits(0);
    again(&folder, &["replay"]).exits(0);
    folder.script("a.json", with("1m", true));
    assert_eq!(again(&folder, &["replay"]).test_results(), ["skip", "skip"]);
}

#[test]
fn v2_messages_are_replayed_unless_they_have_changed() {
    let port = free_port();
    let engine = MllpStub::answering(move |message| {
        assay_spec::mllp::send_to(port, &message.replace("Sent", "Forwarded"));
        [framed(acknowledgement("CA", message)), framed(acknowledgement("AE", message))].concat()
    });
    let message = |name| {
        format!("MSH|^~\\&|S|S|R|R|20240101||ADT^A01|${{controlId}}|P|2.5.1|||AL|AL\rPID|1||7||{name}\r")
    };
    let with = |asserts: &[Value], count: u32, name: &str| {
        let send = json!({"operation": {"type": "hl7v2-send", "sourceId": "it"}});
        let receive = json!({"operation": {"type": "hl7v2-receive", "count": count, "answer": "CA"}});
        let actions =
            [&[send], asserts, &[receive, json!({"assert": {"field": "PID.5", "value": name}})]].concat();
        script(actions).with(json!({"fixture": [fixture("it", "it.hl7")]}))
    };
    let codes = [
        json!({"assert": {"field": "MSA.1", "value": "AE"}}),
        json!({"assert": {"field": "MSA.1", "value": "CA", "reply": "commit"}}),
    ];
    let folder = Folder::with(with(&codes[..1], 2, "Forwarded"));
    folder.write("suite/it.hl7", message("Sent").repeat(2));
    folder.run(&["suite", "--mllp", &engine.address(), "--listen", &port.to_string()]).exits(0);
    for (script, result) in [
        (with(&codes, 2, "Forwarded"), "pass"),
        (with(&codes, 2, "Other"), "fail"),
        (with(&[], 2, "Forwarded"), "fail"),
        (with(&codes, 3, "Forwarded"), "skip"),
    ] {
        folder.script("a.json", script);
        let run = again(&folder, &["replay"]);
        assert_eq!(run.test_results(), [result], "{}", run.console);
    }
    folder.script("a.json", with(&codes, 2, "Forwarded"));
    folder.write("suite/it.hl7", message("Edited").repeat(2));
    again(&folder, &["replay"]).exits(3).shows("the messages are not those that were recorded");
    assert_eq!(engine.messages().len(), 2);
}

#[test]
fn the_shipped_suite_replays_with_the_same_results() {
    let folder = Folder::default();
    let live = folder.run(&["fhir-rest", "-P", "sandbox", "--fault", "ignores-if-match"]).exits(1);
    assert_eq!(again(&folder, &["replay"]).exits(1).action_results(), live.action_results());
}

fn random() -> Value {
    reading("Patient/${UUID}?at=${CURRENTDATETIME}&name=${name}")
        .with(json!({"variable": [{"name": "name"}]}))
}

#[test]
fn a_rerun_and_a_saved_suite_send_the_same_values() {
    let (folder, first, second) = (Folder::with(random()), server(), server());
    folder.script("b.json", reading("Patient/unselected"));
    folder.write("presets/mine.yaml", format!("url: {}\nvariables: {{name: \"a: b\"}}", first.url()));
    folder.run(&["suite", "-P", "mine", "--script", "a.json", "--time-zone", "+05:00"]).exits(0);
    assert_eq!(folder.finish(&mut folder.assay(&["save", "--out", "saved"])).code, 0);
    again(&folder, &["rerun"]).exits(0);
    again(&folder, &["rerun", "--url", &second.url()]).exits(0);
    folder.run(&["saved", "--url", &second.url()]).exits(0);
    let mut all = [first.lines(), second.lines()].concat();
    all.retain(|line| line != "GET metadata");
    assert_eq!(all, vec![all[0].clone(); 4]);
    again(&folder, &["rerun", "--seed", "1"]).exits(0);
    assert_ne!(last_request(&second).line(), all[0]);
    folder.finish(&mut folder.assay(&["save", "--out", "saved"])).exits(2).shows("is there already");
}

#[test]
fn a_secret_must_be_given_again() {
    let (folder, server) = (Folder::with(reading("Patient/a")), server());
    folder.run_on(&server, &["-H", "Authorization: Bearer abcdefgh"]).exits(0);
    again(&folder, &["rerun"]).exits(2).shows("a secret in --header");
    again(&folder, &["rerun", "-H", "Authorization: Bearer ijklmnop"]).exits(0);
    assert_eq!(last_request(&server).header("Authorization"), Some("Bearer ijklmnop"));
}

#[test]
fn only_what_failed_runs_again_with_what_it_may_rely_on() {
    let get = |id: &str| test(id, [read(&format!("Patient/{id}")), status(200)]);
    let named = test("Named", [read("Patient/named").with(json!({"responseId": "it"}))]);
    let (folder, server) =
        (Folder::with(script_of([get("before"), named, get("missing"), get("after")])), server());
    folder.script("b.json", reading("Patient/fine"));
    folder.run_on(&server, &[]).exits(1);
    assert_eq!(
        again(&folder, &["rerun", "--failed"]).exits(1).test_results(),
        ["omit", "pass", "fail", "omit"]
    );
    folder.run_on(&server, &["--script", "b.json"]).exits(0);
    again(&folder, &["rerun", "--failed"]).exits(2).shows("nothing failed");
}

#[test]
fn a_record_from_elsewhere_lifts_no_guard() {
    let (other, server) = (server(), server());
    let folder = Folder::with(reading(&format!("{}/Patient/a", other.url())));
    folder.run_on(&server, &["--allow-host", &other.host()]).exits(0);
    let record = folder.files(".assay/runs")[0].parent().unwrap().to_owned();
    again(&folder, &["rerun"]).exits(0);
    fs::rename(record, folder.path().join("downloaded")).unwrap();
    again(&folder, &["rerun", "downloaded"]).exits(3).shows("--allow-host");
}

#[test]
fn the_newest_fifty_records_are_kept_for_thirty_days() {
    let (folder, server) = (Folder::with(reading("Patient/a")), server());
    let names = || -> Vec<String> {
        let runs = fs::read_dir(folder.path().join(".assay/runs")).unwrap();
        runs.map(|run| run.unwrap().file_name().into_string().unwrap()).collect()
    };
    for name in ["20200101T000000.000Z-1", "20200101T000000.000Z-1-release"] {
        folder.write(&format!(".assay/runs/{name}/events.jsonl"), "");
    }
    folder.run_on(&server, &[]).exits(0);
    let first = names().into_iter().max().unwrap();
    assert!(names().len() == 2 && names().iter().any(|name| name.ends_with("release")));
    for number in 0..49 {
        folder.write(&format!(".assay/runs/{first}{number}/events.jsonl"), "");
    }
    folder.run_on(&server, &[]).exits(0);
    assert!(names().len() == 51 && !names().contains(&first), "{:?}", names());
}

#[test]
fn leaving_out_a_read_or_a_write_that_was_never_sent_spoils_no_replay() {
    let with = |is_read_off: bool| {
        let never = create(patient("a", "male")).with(json!({"disabled": true}));
        script([
            read("Patient/a"),
            status(200),
            read("Patient/b").with(json!({"disabled": is_read_off})),
            never,
        ])
    };
    let folder = Folder::with(with(false));
    folder.run_on(&server(), &[]).exits(0);
    folder.script("a.json", with(true));
    assert_eq!(again(&folder, &["replay"]).action_results(), ["pass", "pass", "omit", "omit"]);
}
