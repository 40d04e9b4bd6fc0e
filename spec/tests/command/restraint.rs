//! `--dry-run`, `--read-only` and `--no-content`.

use assay_spec::mllp::{MllpStub, acknowledgement, framed};
use assay_spec::{Reply, Stub};
use serde_json::{Value, json};

use crate::store::Store;
use crate::support::*;

const MESSAGE: &str = "MSH|^~\\&|S|S|R|R|20240101||ADT^A01|1|P|2.5.1\rPID|1||7||Plantedname^Invented\r";

fn users() -> [Value; 2] {
    [patient("mine", "female"), patient("other", "female")]
}

fn send(keys: Value) -> Value {
    json!({"operation": {"type": "hl7v2-send", "text": MESSAGE}}).with(keys)
}

fn writes() -> Value {
    let made = create(patient("x", "male")).with(json!({"responseId": "made"}));
    let actions =
        [made, status(500), read("Patient/${id}"), update(patient("mine", "male")), delete("Patient/${id}")];
    let others =
        [delete("Patient?gender=female"), json!({"operation": {"method": "post", "url": "Patient/$merge"}})];
    script_of([test("One", actions), test("Two", others), test("Read", [read("Patient/other"), status(200)])])
        .with(json!({"variable": [{"name": "id", "expression": "Patient.id", "sourceId": "made"}]}))
}

#[test]
fn a_dry_run_lists_each_write_and_makes_none() {
    let (folder, store) = (Folder::with(writes()), Store::holding(users()));
    let (run, url) = (folder.run_on(&store, &["--dry-run"]).exits(3), store.url());
    assert_eq!(run.test_results(), ["omit"; 3]);
    run.shows(&format!("create {url}/Patient/new-1 change {url}/Patient/mine, which is yours delete {url}/Patient/new-1 delete"))
        .shows("Patient?gender=female, which matches 1 resource of yours: Patient/other")
        .shows("send what cannot be undone: POST Patient/$merge");
    assert!(store.writes().is_empty() && folder.journals().is_empty());
    Folder::with(reading("Patient/mine")).run_on(&store, &["--dry-run"]).shows("would write nothing");
    folder.run_on(&store, &[]).exits(1).hides("would");
    assert!(!store.writes().is_empty());
}

#[test]
fn a_dry_run_says_what_it_cannot_tell_and_goes_on() {
    let actions = [delete("Patient/${id}"), delete("Patient/mine/$expunge"), delete("Patient/mine")];
    let variable = json!({"variable": [{"name": "id", "expression": "Patient.id", "sourceId": "nowhere"}]});
    let run = Folder::with(script(actions).with(variable)).run_on(&Store::holding(users()), &["--dry-run"]);
    assert_eq!(run.times_shown("(not known for"), 2, "{}", run.console);
    run.shows("Patient/mine, which is yours");
}

#[test]
fn read_only_skips_each_write_even_on_a_disposable_server() {
    let (folder, store) = (Folder::with(writes()), Store::holding(users()));
    let run = folder.run_on(&store, &["--read-only", "--disposable"]).exits(3).shows("leave out --read-only");
    assert_eq!(run.test_results(), ["skip", "skip", "pass"]);
    folder.run_with(&format!("url: {}\nreadOnly: true", store.url()), &[]).exits(3);
    assert!(store.writes().is_empty());
    let search = json!({"operation": {"type": "search", "resource": "Patient", "method": "post"}});
    Folder::with(script([search])).run_on(&server(), &["--read-only"]).exits(0);
}

#[test]
fn a_read_that_may_write_is_not_sent_and_a_rerun_stays_restrained() {
    let actions = [
        read("$reindex"),
        read("Composition/a/$document?persist=true"),
        read("Patient/a").with(header("X-HTTP-Method-Override", "DELETE")),
        json!({"operation": {"method": "put", "url": "Patient/_search"}}),
        read("Composition/a/$document"),
    ];
    let (folder, server) = (Folder::with(script_of(actions.map(|action| test("It", [action])))), server());
    let results = ["skip", "skip", "skip", "skip", "pass"];
    assert_eq!(
        folder.run_with(&format!("url: {}\nreadOnly: true", server.url()), &[]).test_results(),
        results
    );
    let rerun =
        folder.finish(&mut folder.assay(&["rerun", "--url", &server.url(), "--report-json", "report.json"]));
    assert_eq!(rerun.test_results(), results);
}

#[test]
fn neither_sends_a_v2_message_or_drops_a_file() {
    let drop = json!({"operation": {"type": "file-write", "path": "a.hl7", "text": MESSAGE}});
    let (folder, peer) = (
        Folder::with(script_of([test("Send", [send(json!({}))]), test("Drop", [drop])])),
        MllpStub::accepting(),
    );
    folder.write("inbox/.keep", "");
    let run = |options: &[&str]| {
        folder.run(&[&["suite", "--mllp", &peer.address(), "--folder", "inbox"], options].concat())
    };
    run(&["--dry-run"])
        .shows(&format!("send 1 message to {}", peer.address()))
        .shows("write 1 message to inbox");
    assert_eq!(run(&["--read-only"]).test_results(), ["skip"; 2]);
    assert_eq!((peer.messages().len(), folder.files("inbox").len()), (0, 1));
    run(&[]).exits(0);
    assert_eq!((peer.messages().len(), folder.files("inbox").len()), (1, 2));
}

#[test]
fn no_content_keeps_every_value_out_of_every_output() {
    let named = json!({"resourceType": "Patient", "id": "Plantedname", "name": [{"family": "Plantedname"}]});
    let server = Stub::start(move |request| match request.method.as_str() {
        "POST" if !request.target.contains('$') => Reply::outcome(422, "Plantedname is a duplicate"),
        _ => Reply::json(200, &named).header("Location", "Patient/Plantedname"),
    });
    let peer = MllpStub::answering(|message| {
        framed(acknowledgement("AE", message).replace("|1\r", "|1|Plantedname\r"))
    });
    let wrong = json!({"assert": {"expression": "name.family", "value": "Other"}});
    let tests = [
        test("Assert", [read("Patient/a?name=${given}").with(json!({"responseId": "it"})), wrong]),
        test("Operation", [json!({"operation": {"method": "post", "url": "Patient/${family}/$link"}})]),
        test("Refused", [create(patient("Plantedname", "male"))]),
        test(
            "Precondition",
            [
                read("Patient/${family}"),
                json!({"assert": {"expression": "id", "value": "b", "precondition": true}}),
            ],
        ),
        test("Message", [send(json!({}))]),
    ];
    let variables =
        json!([{"name": "family", "expression": "name.family", "sourceId": "it"}, {"name": "given"}]);
    for (option, leaks) in [("--no-content", false), ("--verbose", true)] {
        let folder = Folder::with(script_of(tests.clone()).with(json!({"variable": variables})));
        let options = [option, "--var", "given=Plantedname", "--mllp", &peer.address()];
        let reports =
            ["--report-junit", "out/junit.xml", "--report-fhir", "out", "--report-html", "out/a.html"];
        let run = folder.run_on(&server, &[&options[..], &reports].concat());
        assert_eq!(run.test_results(), ["fail", "pass", "fail", "omit", "fail"], "{}", run.console);
        let places = [
            run.console.contains("Plantedname"),
            run.says("Plantedname"),
            !folder.files_holding("out", "Plantedname").is_empty(),
            !folder.files_holding(".assay", "Plantedname").is_empty(),
        ];
        assert_eq!(
            places,
            [leaks; 4],
            "{}\n{:?}",
            run.console,
            folder.files_holding(".assay", "Plantedname")
        );
    }
}

#[test]
fn no_content_shows_what_is_miswritten_in_a_script() {
    let tests = [
        test("Operation", [operation("raed", "Patient/a")]),
        test("Assert", [read("Patient/a"), json!({"assert": {"expresion": "id"}})]),
        test("Value", [read("Patient/a"), json!({"assert": {"expression": "gender + 1", "value": "2"}})]),
    ];
    let run = Folder::with(script_of(tests)).run_on(&server(), &["--no-content"]).exits(3);
    let run = run.shows("unknown operation code `raed`").shows("did you mean `expression`");
    assert_eq!(run.times_shown("the details are withheld"), 1, "{}", run.console);
}

#[test]
fn no_content_refuses_a_write_that_needs_a_copy() {
    let own = [update(patient("new", "male")), update(patient("new", "other")), delete("Patient/new")];
    let tests = [
        test("Ours", own),
        test("Theirs", [update(patient("mine", "male"))]),
        test("Save", [send(json!({"save": "sent.hl7"}))]),
    ];
    let (folder, store, peer) =
        (Folder::with(script_of(tests)), Store::holding(users()), MllpStub::accepting());
    let run = folder.run_on(&store, &["--no-content", "--mllp", &peer.address()]).shows("would need a copy");
    assert_eq!(run.test_results(), ["pass", "skip", "skip"]);
    assert!(!store.writes().iter().any(|write| write.contains("mine")) && store.contents() == users());
    folder.run_on(&store, &["--mllp", &peer.address()]).exits(0);
}

#[test]
fn a_dry_run_follows_its_own_writes_through_a_bundle_and_later_reads() {
    let entry =
        |method, url| json!({"request": {"method": method, "url": url}, "resource": patient("own", "male")});
    let entries = [entry("PUT", "Patient/own"), entry("DELETE", "Patient/absent")];
    let bundle = json!({"resourceType": "Bundle", "type": "transaction", "entry": entries});
    let actions = [
        json!({"operation": {"type": {"code": "transaction"}, "body": bundle, "responseId": "answer"}}),
        read("Patient/own").with(json!({"responseId": "own"})),
        delete("Patient/${gender}-${status}"),
    ];
    let variables = json!([
        {"name": "gender", "expression": "gender", "sourceId": "own"},
        {"name": "status", "expression": "entry.first().response.status", "sourceId": "answer"}
    ]);
    let store = Store::holding([]);
    let run =
        Folder::with(script(actions).with(json!({"variable": variables}))).run_on(&store, &["--dry-run"]);
    run.shows("Patient/absent, which is not there").shows("Patient/male-201");
}

#[test]
fn a_dry_run_records_nothing_of_what_it_read_to_tell() {
    let store =
        Store::holding([patient("mine", "female").with(json!({"name": [{"family": "Confidential"}]}))]);
    for (action, is_recorded) in [(delete("Patient/mine"), false), (read("Patient/mine"), true)] {
        let folder = Folder::with(script([action]));
        folder.run_on(&store, &["--dry-run"]).exits(3);
        assert_eq!(!folder.files_holding(".assay", "Confidential").is_empty(), is_recorded);
    }
}
