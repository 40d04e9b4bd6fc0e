//! What a person reads.

use std::process::Command;

use assay_spec::{Received, Reply, Stub, needs};
use serde_json::json;

use crate::support::*;

const ASSUMING: &str = "resourceType: TestScript
test:
  - name: Read a Patient
    action:
      - operation: {type: {code: read}, resource: Patient, params: /missing}
      - assert:
          description: Confirm that it is there.
          responseCode: 200
";

#[test]
fn it_is_quiet_about_passes_unless_asked() {
    let folder =
        Folder::with(script_of((0..50).map(|number| test(&format!("Case {number}"), [read("Patient/a")]))));
    let run = folder.run_on(&server(), &[]).exits(0).shows("50 passed").hides("Case");
    assert!(run.console.lines().count() < 10, "{}", run.console);
    assert_eq!(folder.run_on(&server(), &["--verbose"]).times_shown("Case"), 50);
}

#[test]
fn a_failure_shows_all_that_is_needed_to_understand_it() {
    let (folder, server) = (Folder::default(), server());
    folder.write("suite/a.yaml", ASSUMING);
    folder.json("suite/p.json", &patient("missing", "male"));
    let url = format!("{}/Patient/missing", server.url());
    folder
        .run_on(&server, &[])
        .exits(1)
        .shows("FAIL suite/a.yaml:6 Read a Patient Confirm that it is there.")
        .shows("> 6 | - assert:")
        .shows("8 | responseCode: 200")
        .shows("expected 200 actual 404")
        .shows(&format!("request GET {url}"))
        .shows("response 404 Not Found")
        .shows("Patient/missing is not known")
        .shows(&format!("curl -i --globoff {url}"))
        .shows("hint the suite has Patient/missing");
}

#[test]
fn the_curl_line_repeats_the_request() {
    let (Some(()), Some(())) = (needs::program("curl"), needs::program("sh")) else { return };
    let noted = |text: &str| json!({"resourceType": "Patient", "name": [{"text": text}]});
    let operations = [
        read("Patient?name=O'Test é&x=[1]&y=$z").with(header("X-Note", "it's \"$HOME\" `id`")),
        operation("head", "Patient/a"),
        delete("Patient/a").with(json!({"accept": "none"})),
        create(noted("it's short")),
        create(noted(&"long ".repeat(100))).with(json!({"contentType": "xml"})),
    ];
    for operation in operations {
        let (folder, server) = (Folder::with(script([operation])), Stub::start(|_| Reply::empty(500)));
        let console = folder.run_on(&server, &["--disposable"]).exits(1).console;
        let from_curl = &console[console.find("curl -i").unwrap()..];
        let length = from_curl.lines().take_while(|line| line.ends_with('\\')).count() + 1;
        let line = from_curl.lines().take(length).collect::<Vec<_>>().join("\n");
        let mut shell = Command::new("sh");
        shell.args(["-c", &line]).current_dir(folder.path()).env("no_proxy", "*");
        assert!(shell.output().unwrap().status.success(), "{line}");

        let essence = |request: &Received| {
            let mut headers = request.headers.clone();
            headers.sort();
            (request.line(), headers, request.text().to_owned())
        };
        let [ours, repeated] = &server.requests()[..] else { panic!("{line}") };
        assert_eq!(essence(ours), essence(repeated), "{line}");
    }
}

#[test]
fn one_cause_is_shown_once_and_two_are_shown_twice() {
    let other = server();
    let folder = Folder::default();
    for name in ["a.json", "b.json", "c.json"] {
        folder.script(name, reading(&format!("{}/Patient/{name}", other.url())));
    }
    assert_eq!(folder.run_on(&server(), &[]).shows("2 more times").times_shown("ERROR"), 1);
    folder.script("d.json", reading("Patient/${undeclared}"));
    assert_eq!(folder.run_on(&server(), &[]).times_shown("ERROR"), 2);
}

#[test]
fn a_failed_setup_is_shown_once_with_what_it_skipped() {
    let tests = script_of((0..3).map(|number| test(&format!("Case {number}"), [read("Patient/a")])));
    let folder = Folder::with(tests.with(json!({"setup": {"action": [read("Patient/missing")]}})));
    assert_eq!(folder.run_on(&server(), &[]).shows("3 tests skipped").hides("Case").times_shown("FAIL"), 1);
}

#[test]
fn a_server_cannot_write_control_codes_to_the_terminal() {
    let server = Stub::start(|_| Reply::outcome(500, "\u{1b}[2Jgone"));
    Folder::with(reading("Patient/a")).run_on(&server, &[]).shows("gone").hides("\u{1b}");
}
