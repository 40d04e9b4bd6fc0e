//! Runs that are interrupted or killed, while the stub holds a request.

use std::process::{Child, Command};

use assay_spec::Finished;
use serde_json::{Value, json};

use crate::store::Store;
use crate::support::*;

struct Running {
    folder: Folder,
    store: Store,
    held: Counter,
    child: Child,
}

/// Starts a run, and waits until the store has carried out, and not answered, a request with `X-Hold`.
fn start(script: Value) -> Running {
    let held = Counter::default();
    let counter = held.clone();
    let store = Store::with_quirk([patient("mine", "female")], move |data, request| {
        request.header("X-Hold")?;
        data.lock().unwrap().answer(request);
        counter.add();
        Some(never_answer())
    });
    let folder = Folder::with(script);
    folder.script("b.json", reading("Patient/later"));
    let child =
        folder.command_on(&store, &["--timeout", "10m", "--report-junit", "junit.xml"]).spawn().unwrap();
    assert!(held.reaches(1));
    Running { folder, store, held, child }
}

impl Running {
    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    fn end_with(self, signal: &str) -> (Folder, Store, Finished) {
        self.signal(signal);
        let run = self.folder.finished(self.child.wait_with_output().unwrap());
        (self.folder, self.store, run)
    }
}

fn held(operation: Value) -> Value {
    operation.with(header("X-Hold", "yes"))
}

fn writing_then(last: Value) -> Value {
    script([update(patient("mine", "male")), create(patient("new", "male")), last])
}

#[test]
fn ctrl_c_runs_the_teardown_undoes_and_writes_the_reports() {
    for signal in ["INT", "TERM"] {
        let script =
            writing_then(held(read("Patient/mine"))).with(json!({"teardown": {"action": [read("Patient")]}}));
        let (folder, store, run) = start(script).end_with(signal);
        let run = run.exits(130).shows("interrupted");
        assert_eq!(run.test_results(), ["skip", "pass", "skip"]);
        assert!(folder.read("junit.xml").contains("</testsuites>"));
        assert!(!store.lines().contains(&"GET Patient/later".into()));
        assert_eq!(store.contents(), [patient("mine", "female")]);
        assert!(folder.journals().is_empty());
    }
}

#[test]
fn ctrl_c_undoes_every_run_of_a_comparison() {
    let (folder, waiting) = (Folder::with(writing_then(held(read("Patient/mine")))), Counter::default());
    let stores = ["a", "b"].map(|name| {
        let counter = waiting.clone();
        let store = Store::with_quirk([patient("mine", "female")], move |_, request| {
            request.header("X-Hold").map(|_| counter.add()).map(|_| never_answer())
        });
        folder.write(&format!("presets/{name}.yaml"), format!("url: {}", store.url()));
        store
    });
    let child =
        folder.assay(&["compare", "suite", "-P", "a", "-P", "b", "--timeout", "10m"]).spawn().unwrap();
    assert!(waiting.reaches(2) && stores.iter().all(|store| store.contents().len() == 2));
    let [store, other] = stores;
    let (_, store, run) = Running { folder, store, held: waiting, child }.end_with("INT");
    run.exits(130);
    assert_eq!(
        [store.contents(), other.contents()],
        [[patient("mine", "female")], [patient("mine", "female")]]
    );
}

#[test]
fn an_interrupted_write_is_undone_too() {
    let (_, store, run) = start(script([held(delete("Patient/mine"))])).end_with("INT");
    run.exits(130);
    assert_eq!(store.contents(), [patient("mine", "female")]);
}

#[test]
fn a_second_ctrl_c_ends_it_at_once_and_clean_finishes() {
    let hang = || held(read("Patient/mine"));
    let running = start(writing_then(hang()).with(json!({"teardown": {"action": [hang()]}})));
    running.signal("INT");
    assert!(running.held.reaches(2));
    let (folder, store, run) = running.end_with("INT");
    run.exits(130).shows("assay clean");
    folder.clean(&store).exits(0);
    assert_eq!(store.contents(), [patient("mine", "female")]);
}

#[test]
fn after_a_kill_the_next_run_warns_and_clean_undoes() {
    let (folder, store, _) = start(writing_then(held(update(patient("fixed", "male"))))).end_with("KILL");
    assert_eq!(store.contents().len(), 3);
    folder.run_on(&store, &["--script", "b"]).shows("`assay clean`");
    folder.run_on(&server(), &["--script", "b"]).hides("`assay clean`");
    folder.clean(&store).exits(0).shows("2 removed, 1 restored");
    assert_eq!(store.contents(), [patient("mine", "female")]);
    folder.run_on(&store, &["--script", "b"]).hides("`assay clean`");
}

#[test]
fn a_post_that_was_under_way_at_a_kill_is_listed_as_possibly_left() {
    let (folder, store, _) = start(writing_then(held(create(patient("lost", "male"))))).end_with("KILL");
    folder.clean(&store).exits(3).shows("possibly left").shows(&format!("POST {}/Patient", store.url()));
    assert_eq!(store.contents().len(), 2);
}

#[test]
fn clean_leaves_the_journal_of_a_run_that_is_still_going() {
    let running = start(writing_then(held(read("Patient/mine"))));
    running.folder.clean(&running.store).exits(0).shows("Nothing to clean");
    assert_eq!(running.store.contents().len(), 2);
    running.end_with("INT").2.exits(130);
}

#[test]
fn ctrl_c_ends_the_wait_for_a_databases_greeting() {
    let (silent, folder) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), Folder::default());
    folder.write(
        "q.yaml",
        "resourceType: TestScript\ntest: {action: {operation: {type: sql, query: SELECT 1}}}",
    );
    let address = format!("postgres://me@{}/ward", silent.local_addr().unwrap());
    let child = folder.command(&["q.yaml", "--sql", &address, "--timeout", "1m"]).spawn().unwrap();
    let _connection = silent.accept().unwrap();
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    assert_eq!(folder.finished(child.wait_with_output().unwrap()).exits(130).action_results(), ["skip"]);
}
