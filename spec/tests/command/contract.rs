//! What programs outside the project rely on: options, exit codes and the shape of the reports.

use assay_spec::{Reply, Stub};
use serde_json::{Value, json};

use crate::support::*;

const FAILING: &str = "resourceType: TestScript
test:
  - name: Read
    action:
      - operation: {type: {code: read}, resource: Patient, params: /missing}
      - assert: {response: okay}
";

fn warning() -> Value {
    script([read("Patient/a"), status(201).with(json!({"warningOnly": true}))])
}

fn in_error() -> Value {
    reading("Patient/${undeclared}")
}

#[test]
fn the_exit_code_tells_the_worst_result() {
    let (pass, fail) = (|| reading("Patient/a"), || reading("Patient/missing"));
    let cases = [
        (vec![pass()], 0),
        (vec![pass(), warning()], 0),
        (vec![pass(), fail()], 1),
        (vec![in_error(), fail()], 1),
        (vec![pass(), in_error()], 3),
        (vec![pass(), script_of([])], 3),
        (vec![], 3),
    ];
    for (scripts, code) in cases {
        let folder = Folder::default();
        folder.write("suite/README", "");
        (0..).zip(scripts).for_each(|(number, script)| folder.script(&format!("{number}.json"), script));
        folder.run_on(&server(), &[]).exits(code);
    }
}

#[test]
fn a_failed_setup_counts_and_a_failed_teardown_does_not() {
    let failing = json!({"action": [read("Patient/missing")]});
    let run = Folder::with(reading("Patient/a").with(json!({"setup": failing}))).run_on(&server(), &[]);
    assert_eq!(run.exits(1).test_results(), ["fail", "skip"]);

    let folder = Folder::with(reading("Patient/a").with(json!({"teardown": failing})));
    let run = folder.run_on(&server(), &["--report-junit", "junit.xml"]).exits(0);
    assert_eq!(run.script_results(), ["pass"]);
    assert_eq!(run.tests().map(|test| &test["phase"]).collect::<Vec<_>>(), ["test", "teardown"]);
    assert_eq!(run.report["totals"]["fail"], 1);
    assert!(!folder.read("junit.xml").contains("<failure"));
}

#[test]
fn fail_on_warning_makes_a_warning_fail() {
    Folder::with(warning()).run_on(&server(), &["--fail-on", "warning"]).exits(1);
    Folder::with(reading("Patient/a")).run_on(&server(), &["--fail-on", "warning"]).exits(0);
}

#[test]
fn with_no_server_named_it_refuses() {
    let folder = Folder::with(reading("Patient/a"));
    folder.run(&["suite"]).exits(2).shows("--url");
    folder.run_with("title: No address", &[]).exits(2).shows("--url");
    folder.finish(&mut folder.assay(&["clean"])).exits(2).shows("--url");
    assert!(!folder.path().join(".assay").exists());
}

#[test]
fn bad_usage_sends_nothing() {
    let (folder, server) = (Folder::with(reading("Patient/a")), server());
    let cases: [(&[&str], &str); 12] = [
        (&["--no-such-option"], "--no-such-option"),
        (&["nowhere"], "nowhere"),
        (&["--header", "NoColon"], "Name: value"),
        (&["--header", "Two Words: x"], "Two Words"),
        (&["--var", "novalue"], "NAME=VALUE"),
        (&["--timeout", "soon"], "30s"),
        (&["--seed", "x"], "--seed"),
        (&["--fhir-version", "2.0"], "4.3"),
        (&["--keep", "--disposable"], "--disposable"),
        (&["-P", "absent"], "absent"),
        (&["--suite", "absent"], "au_core"),
        (&["--package", "absent.tgz"], "absent.tgz"),
    ];
    for (options, message) in cases {
        folder.run_on(&server, options).exits(2).shows(message);
    }
    folder.run(&["suite", "--url", &server.host()]).exits(2).shows("base address");
    assert_eq!(server.connections(), 0);
}

#[test]
fn the_json_report_has_the_promised_shape() {
    let (folder, server) = (Folder::default(), server());
    folder.write("suite/patient.yaml", FAILING);
    let run = folder.run_with(&format!("url: {}", server.url()), &[]).exits(1);
    assert_eq!(run.report["format"], 1);
    let totals = json!({"pass": 0, "warning": 0, "fail": 1, "error": 0, "skip": 0, "omit": 0});
    assert_eq!(run.report["totals"], totals);
    let (script, test) = (&run.scripts()[0], run.tests().next().unwrap());
    assert_eq!([&script["path"], &script["preset"], &script["result"]], ["patient.yaml", "mine", "fail"]);
    assert_eq!([&test["phase"], &test["name"], &test["result"]], ["test", "Read", "fail"]);
    assert_eq!(run.action_results(), ["pass", "fail"]);
    assert_eq!(test["actions"][1]["line"], 6);
    assert!(test["actions"][1]["message"].as_str().unwrap().contains("404"));
}

#[test]
fn every_report_can_be_written_at_once_and_they_agree() {
    let folder = Folder::with(reading("Patient/a"));
    folder.write("suite/b.yaml", FAILING);
    folder.script("c.json", in_error());
    let run = folder.run_on(&server(), &["--report-junit", "out/junit.xml", "--report-fhir", "out/fhir"]);
    assert_eq!(run.script_results(), ["pass", "fail", "error"]);

    let junit = folder.read("out/junit.xml");
    assert!(
        junit.contains(r#"<testsuites name="assay" tests="3" failures="1" errors="1" skipped="0""#),
        "{junit}"
    );
    assert_eq!(["<testcase ", "<failure ", "<error "].map(|tag| junit.matches(tag).count()), [3, 1, 1]);
    for (name, result) in [("a", "pass"), ("b", "fail"), ("c", "fail")] {
        let report: Value = folder.read(&format!("out/fhir/TestReport-{name}.json")).parse().unwrap();
        assert_eq!([&report["resourceType"], &report["result"]], ["TestReport", result]);
    }
}

#[test]
fn the_record_goes_in_a_folder_that_git_ignores() {
    let folder = Folder::with(reading("Patient/a"));
    folder.run_on(&server(), &[]).exits(0).shows(".assay");
    assert_eq!(folder.read(".assay/.gitignore"), "*\n");
    assert!(!folder.files_holding(".assay/runs", "Patient/a").is_empty());
}

#[test]
fn a_seed_repeats_a_run() {
    let sent = |seed| {
        let server = server();
        Folder::with(reading("Patient/${UUID}")).run_on(&server, &["--seed", seed]).exits(0);
        server.lines()
    };
    assert_eq!(sent("7"), sent("7"));
    assert_ne!(sent("7"), sent("8"));
}

#[test]
fn the_version_is_the_servers_unless_the_user_names_one() {
    let server = Stub::bare(|_| Reply::capabilities("5.0.0"));
    let folder = Folder::with(reading("Patient/a"));
    folder.script("0-does-not-run.json", script_of([]));
    assert!(
        folder.run_on(&server, &["--offline"]).scripts().iter().all(|script| script["fhirVersion"] == "5.0")
    );
    assert_eq!(folder.run_on(&server, &["--fhir-version", "3.0"]).scripts()[0]["fhirVersion"], "3.0");
}
