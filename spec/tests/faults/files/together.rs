//! Several runs at once in one folder.

use std::collections::BTreeSet;
use std::process::Child;
use std::sync::Mutex;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use assay_spec::{Finished, Reply, Stub, Workspace, list};
use serde_json::{Value, json};

use super::{READ, assay, ends, entries, holding, patient, script, stub};

pub const RUNS: usize = 6;
/// As docs/records.md says.
const KEPT_RUNS: usize = 50;

pub fn at_once(workspace: &Workspace, arguments: &str) -> Vec<Finished> {
    let start = |_| {
        let mut command = workspace.assay(&Vec::from_iter(arguments.split(' ')));
        command.env("ASSAY_CACHE", workspace.path().join("cache")).spawn().unwrap()
    };
    let children = Vec::from_iter((0..RUNS).map(start));
    children.into_iter().map(|child| workspace.finished(child.wait_with_output().unwrap())).collect()
}

/// A run that waits for the answer to its first read.
pub struct Held {
    child: Child,
    gate: Sender<()>,
    _server: Stub,
}

impl Held {
    pub fn start(workspace: &Workspace, arguments: &str) -> Held {
        let ((asked, was_asked), (gate, opened)) = (channel(), channel());
        let opened = Mutex::new(opened);
        let server = Stub::start(move |_| {
            let _ = (asked.send(()), opened.lock().unwrap().recv());
            patient()
        });
        let arguments = format!("run {arguments} --timeout 2m --url {}", server.url());
        let child = workspace.assay(&Vec::from_iter(arguments.split(' '))).spawn().unwrap();
        was_asked.recv_timeout(Duration::from_secs(120)).unwrap();
        Held { child, gate, _server: server }
    }

    pub fn kill(mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    fn finish(self, workspace: &Workspace) -> Finished {
        drop(self.gate);
        workspace.finished(self.child.wait_with_output().unwrap())
    }
}

#[test]
fn each_has_its_own_record_and_values_and_a_shared_report_is_one_of_theirs() {
    let (workspace, server) = (Workspace::default(), stub());
    let variable = "variable: {name: n, generate: {number: {min: 1, max: 99}, order: continue}}\n";
    workspace.write("a.yaml", script(&READ.replace("/one", "'/${n}'")) + variable);
    let run = format!("run a.yaml --url {} --report-json out/r.json --record kept", server.url());
    for round in 1..=2 {
        at_once(&workspace, &run).iter().for_each(|finished| ends(finished, 0, ""));
        let reads =
            BTreeSet::from_iter(server.lines().into_iter().filter(|it| it.starts_with("GET Patient/")));
        assert_eq!(reads.len(), round * RUNS, "{:?}", server.lines());
        assert_eq!(entries(&workspace, "out").len(), 1);
        assert!(serde_json::from_str::<Value>(&workspace.read("out/r.json")).is_ok());
    }
    let records = entries(&workspace, ".assay/runs");
    let files =
        |folder: &str| ["events.jsonl", "exchanges.log"].map(|it| workspace.read(&format!("{folder}/{it}")));
    let mut whole = BTreeSet::new();
    for record in records.iter().map(|record| record.to_str().unwrap()) {
        ends(&assay(&workspace, &format!("report {record}")), 0, "1 passed");
        whole.insert(files(record));
    }
    assert!(whole.len() == 2 * RUNS && whole.contains(&files("kept")));
}

#[test]
fn the_last_run_is_not_one_that_is_still_going() {
    let (workspace, server) = (holding("a.yaml", READ), stub());
    workspace.write("fails.yaml", script(&READ.replace("okay", "created")));
    ends(&assay(&workspace, &format!("run fails.yaml --url {}", server.url())), 1, "");
    let held = Held::start(&workspace, "a.yaml");
    ends(&assay(&workspace, "report"), 1, "fails.yaml");
    ends(&held.finish(&workspace), 0, "");
    ends(&assay(&workspace, "report"), 0, "");
}

#[test]
fn a_long_run_is_not_pruned_before_it_is_reported() {
    let (workspace, server) = (holding("a.yaml", READ), stub());
    let held = Held::start(&workspace, "a.yaml --report-json report.json");
    let own = entries(&workspace, ".assay/runs").remove(0);
    for later in 0..KEPT_RUNS {
        workspace.write(&format!(".assay/runs/29990101T000000.000Z-{later}/events.jsonl"), "");
    }
    let short = format!("run a.yaml --url {}", server.url());
    ends(&assay(&workspace, &short), 0, "");
    assert_eq!(held.finish(&workspace).test_results(), ["pass"]);
    assert!(own.exists());
    ends(&assay(&workspace, &short), 0, "");
    assert!(!own.exists());
}

#[test]
fn the_answers_of_a_terminology_server_are_cached_whole() {
    let system = "http://snomed.info/sct";
    let server = Stub::bare(move |request| {
        let answer = |entry: &Value| {
            let own = json!({"resourceType": "CodeSystem", "url": system, "content": "complete"});
            let resource = match entry["request"]["url"].as_str().unwrap().contains('$') {
                true => {
                    json!({"resourceType": "Parameters", "parameter": [{"name": "result", "valueBoolean": false}]})
                }
                false => json!({"resourceType": "Bundle", "total": 1, "entry": [{"resource": own}]}),
            };
            json!({"resource": resource, "response": {"status": "200 OK"}})
        };
        let answers = Vec::from_iter(list(&request.json()["entry"]).iter().map(answer));
        Reply::json(200, &json!({"resourceType": "Bundle", "type": "batch-response", "entry": answers}))
    });
    let workspace = Workspace::default();
    let coded = json!({"resourceType": "Patient", "meta": {"tag": [{"system": system, "code": "1234"}]}});
    workspace.write("p.json", coded.to_string());
    let asked = [(); 2].map(|()| {
        let all = at_once(&workspace, &format!("validate p.json --terminology-server {}", server.url()));
        all.iter().for_each(|finished| ends(finished, 1, "1234"));
        server.connections()
    });
    assert!(asked[0] > 0 && asked[1] == asked[0], "{asked:?}");
}
