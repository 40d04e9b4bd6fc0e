use std::collections::BTreeSet;

use assay_sandbox::Fault;
use assay_spec::{Finished, Reply, ServedSandbox, Stub, Workspace, list};
use serde_json::{Value, json};

use crate::{lacking, reads, reported};

fn rows(run: &Finished, agreement: &str) -> BTreeSet<String> {
    let rows = list(&run.report["comparison"]["tests"]).iter().filter(|row| row["agreement"] == agreement);
    rows.map(|row| format!("{} {}", row["script"], row["name"])).collect()
}

fn compare(workspace: &Workspace, target: &str, presets: [String; 2], options: &[&str]) -> Finished {
    workspace.write("presets/a.yaml", &presets[0]);
    workspace.write("presets/b.yaml", &presets[1]);
    reported(workspace, &[&["compare", target, "-P", "a", "-P", "b"], options].concat())
}

#[test]
fn two_sandboxes_differ_in_nothing() {
    let run = reported(&Workspace::default(), &["compare", "fhir-rest", "-P", "sandbox", "-P", "sandbox"]);
    assert_eq!(rows(&run, "same").len() * 2, run.tests().count(), "{}", run.console);
    assert_eq!((run.code, &run.scripts()[0]["preset"]), (0, &json!("sandbox-1")));
}

#[test]
fn a_faulty_sandbox_differs_in_exactly_the_tests_that_its_fault_breaks() {
    for fault in Fault::ALL.into_iter().filter(|fault| !fault.is_of_v2()) {
        let presets = ["sandbox: true".into(), format!("sandbox: {{faults: [{fault}]}}")];
        let run = compare(&Workspace::default(), "fhir-rest", presets, &["--jobs", "32"]);
        let mut broken = BTreeSet::new();
        for script in run.scripts() {
            for test in list(&script["tests"]).iter().filter(|test| test["result"] != "pass") {
                assert_eq!(script["preset"], "b", "{fault}");
                broken.insert(format!("{} {}", script["path"], test["name"]));
            }
        }
        assert!(run.code == 1 && !broken.is_empty(), "{fault}");
        assert_eq!(rows(&run, "resultsDiffer"), broken, "{fault}");
    }
}

#[test]
fn servers_that_both_pass_can_disagree_but_not_by_what_they_assign() {
    let serving = |id: &'static str, gender: &'static str| {
        let patient =
            json!({"resourceType": "Patient", "id": id, "meta": {"versionId": id}, "gender": gender});
        Stub::start(move |_| Reply::json(200, &patient))
    };
    for (gender, path) in [("male", Value::Null), ("other", json!("Patient.gender"))] {
        let (workspace, servers) = (Workspace::default(), [serving("1", "male"), serving("2", gender)]);
        workspace.write("a.yaml", reads(&["one"]));
        let presets = servers.each_ref().map(|server| format!("url: {}", server.url()));
        let live = compare(&workspace, "a.yaml", presets, &["--record", "runs"]);
        for run in [live, reported(&workspace, &["report", "runs/a", "runs/b"])] {
            let found = &run.report["comparison"]["tests"][0]["steps"][0]["differences"][0]["path"];
            assert_eq!((run.code, found), (0, &path), "{}", run.console);
        }
    }
}

#[test]
fn what_a_server_never_claimed_is_kept_apart() {
    let claiming = |code: &'static str| {
        let rest =
            json!([{"mode": "server", "resource": [{"type": "Patient", "interaction": [{"code": code}]}]}]);
        let statement = json!({"resourceType": "CapabilityStatement", "fhirVersion": "4.0.1", "rest": rest});
        Stub::bare(move |request| match request.line().contains("metadata") {
            true => Reply::json(200, &statement),
            false => Reply::outcome(400, "no"),
        })
    };
    let (workspace, servers) = (Workspace::default(), [claiming("read"), claiming("create")]);
    workspace.write("a.yaml", reads(&["one"]));
    let run = compare(&workspace, "a.yaml", servers.each_ref().map(|it| format!("url: {}", it.url())), &[]);
    let counts = |server: &Value| json!([server["claimedAndWrong"], server["notClaimed"]]);
    let counts: Value = list(&run.report["comparison"]["servers"]).iter().map(counts).collect();
    assert_eq!(counts, json!([[1, 0], [0, 1]]), "{}", run.console);
}

#[test]
fn presets_of_one_server_take_turns() {
    let sandbox = ServedSandbox::start(&[]);
    let presets = [sandbox.url.clone(), sandbox.url.replace("127.0.0.1", "localhost")];
    let presets = presets.map(|url| format!("url: {url}"));
    let run = compare(&Workspace::default(), "fhir-rest", presets, &["--script", "search-string*"]);
    assert_eq!(run.code, 0, "{}", run.console);
    assert!(run.console.find("a: done").unwrap() < run.console.find("b: running").unwrap());
}

#[test]
fn it_needs_two_presets_and_no_address() {
    let server = lacking(&[]);
    for more in [&[][..], &["-P", "sandbox", "--url", &server.url()]] {
        let words = [&["compare", "fhir-rest", "-P", "sandbox"], more].concat();
        assert_eq!(reported(&Workspace::default(), &words).code, 2);
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn addresses_need_no_presets_and_the_last_comparison_is_reported_whole() {
    let (workspace, servers) = (Workspace::default(), [lacking(&["one"]), lacking(&[])]);
    workspace.write("a.yaml", reads(&["one"]));
    let with_password = servers[1].url().replace("//", "//user:pl4nted-s3cret@");
    let live = reported(&workspace, &["compare", "a.yaml", "-P", &servers[0].url(), "-P", &with_password]);
    for run in [live, reported(&workspace, &["report"])] {
        assert_eq!((run.code, rows(&run, "resultsDiffer").len()), (1, 1), "{}", run.console);
        assert_eq!(run.scripts()[1]["preset"], servers[1].host());
    }
    for record in std::fs::read_dir(workspace.path().join(".assay/runs")).unwrap() {
        for file in std::fs::read_dir(record.unwrap().path()).unwrap().map(|file| file.unwrap().path()) {
            assert!(!std::fs::read_to_string(&file).unwrap().contains("pl4nted"), "{file:?}");
        }
    }
    assert_eq!(workspace.assay(&["baseline", "known.yaml"]).output().unwrap().status.code(), Some(2));
    assert_eq!(workspace.run(&["a.yaml", "--url", &servers[1].url()]).code, 0);
    assert_eq!(reported(&workspace, &["report"]).code, 0);
}

#[test]
fn a_header_counts_only_where_it_means_something() {
    let patient = || Reply::json(200, &json!({"resourceType": "Patient"}));
    let dated = Stub::start(move |_| patient().header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT"));
    let (plain, workspace) = (Stub::start(move |_| patient()), Workspace::default());
    for (params, differences) in [("/one", 1), ("'?name=one'", 0), ("/one/_history", 0)] {
        workspace.write("a.yaml", reads(&["one"]).replace("/one", params));
        let words = ["compare", "a.yaml", "-P", &dated.url(), "-P", &plain.url(), "-P", &plain.url()];
        let run = reported(&workspace, &words);
        assert_eq!(rows(&run, "responsesDiffer").len(), differences, "{}", run.console);
        assert_eq!(run.console.matches("Last-Modified").count(), differences, "{}", run.console);
    }
}

#[test]
fn a_long_message_keeps_what_the_server_gave() {
    let (workspace, server) = (Workspace::default(), lacking(&[]));
    let assert = format!("{{expression: \"'given'{}\", value: wanted}}", ".first()".repeat(40));
    workspace.write("a.yaml", reads(&["one"]).replace("{response: okay}", &assert));
    let run = reported(&workspace, &["compare", "a.yaml", "-P", &server.url(), "-P", &server.url()]);
    assert!(run.console.contains(r#"but got "given""#), "{}", run.console);
}
