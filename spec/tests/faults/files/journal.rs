//! A write that could not be journalled is not sent, and what was journalled is undone.

use std::io;

use assay_spec::{ServedSandbox, Workspace};

use super::{assay, ends, entries, patients, script, with_room};

/// For the record, and for every copy but that of `large`.
const ROOM: usize = 64;
const AS_FOUND: [&str; 2] = ["female", "female"];
const CREATE: &str = "operation: {type: create, body: {resourceType: Patient, gender: other}}";

fn update(id: &str) -> String {
    format!("operation: {{type: update, body: {{resourceType: Patient, id: {id}, gender: male}}}}")
}

/// A server with the patients `large` and `small`, and a script with a test for each of these actions.
fn bench(actions: &[&str]) -> (Workspace, ServedSandbox) {
    let (workspace, sandbox) = (Workspace::default(), ServedSandbox::start(&[]));
    let seed = |id, length| {
        let body = format!(
            "{{resourceType: Patient, id: {id}, gender: female, name: [text: {}]}}",
            "x".repeat(length)
        );
        format!("operation: {{type: update, body: {body}}}")
    };
    workspace.write("seed.yaml", script(&[seed("large", 2 * ROOM * 1024), seed("small", 1)].join(", ")));
    ends(&assay(&workspace, &format!("run seed.yaml --disposable --url {}", sandbox.url)), 0, "");
    let tests = String::from_iter(actions.iter().map(|action| format!("  - action: [{action}]\n")));
    workspace.write("writes.yaml", format!("resourceType: TestScript\ntest:\n{tests}"));
    (workspace, sandbox)
}

fn run(sandbox: &ServedSandbox, more: &str) -> String {
    format!("run writes.yaml --report-json report.json --url {} {more}", sandbox.url).trim_end().to_owned()
}

fn genders(sandbox: &ServedSandbox) -> Vec<String> {
    let mut all =
        Vec::from_iter(patients(sandbox).iter().map(|it| it["gender"].as_str().unwrap().to_owned()));
    all.sort();
    all
}

fn version_of_large(sandbox: &ServedSandbox) -> String {
    let large = patients(sandbox).into_iter().find(|it| it["id"] == "large").unwrap();
    large["meta"]["versionId"].as_str().unwrap().to_owned()
}

#[test]
fn on_a_full_disk_writes_stop_and_the_earlier_ones_are_undone() {
    let (workspace, sandbox) = bench(&[&update("small"), CREATE, &update("large"), CREATE]);
    let full = with_room(ROOM, &workspace, &run(&sandbox, ""));
    ends(&full, 3, "not sent, since the journal cannot be written");
    assert_eq!(full.test_results(), ["pass", "pass", "error", "error"]);
    assert!(!full.says("possibly left"), "{}", full.console);
    assert_eq!((genders(&sandbox), &*version_of_large(&sandbox)), (AS_FOUND.map(String::from).into(), "1"));
    assert!(entries(&workspace, ".assay/journals").is_empty());

    ends(&with_room(100 * ROOM, &workspace, &run(&sandbox, "")), 0, "");
    assert_eq!((genders(&sandbox), &*version_of_large(&sandbox)), (AS_FOUND.map(String::from).into(), "3"));
}

#[test]
fn what_a_full_disk_cut_short_is_cleaned_with_no_room_at_all() {
    let (workspace, sandbox) = bench(&[&update("small"), CREATE, &update("large")]);
    ends(&with_room(ROOM, &workspace, &run(&sandbox, "--keep")), 3, "the journal cannot be written");
    assert_eq!(genders(&sandbox), ["female", "male", "other"]);
    ends(&with_room(0, &workspace, &format!("clean --url {}", sandbox.url)), 0, "1 removed, 1 restored");
    assert_eq!(genders(&sandbox), AS_FOUND);
}

#[cfg(target_os = "linux")]
#[test]
fn a_journal_is_whole_again_once_there_is_room() {
    let lift =
        "operation: {type: command, program: sh, argument: [-c, 'prlimit --pid $PPID --fsize=unlimited:']}";
    let (workspace, sandbox) = bench(&[&update("small"), &update("large"), lift, &update("large"), CREATE]);
    let finished = with_room(ROOM, &workspace, &run(&sandbox, "--keep --allow-commands"));
    assert_eq!(finished.test_results(), ["pass", "error", "pass", "pass", "pass"], "{}", finished.console);
    ends(&assay(&workspace, &format!("clean --url {}", sandbox.url)), 0, "1 removed, 2 restored");
    assert_eq!(genders(&sandbox), AS_FOUND);
}

#[test]
fn with_no_folder_for_journals_only_reads_are_sent() {
    let (workspace, sandbox) =
        bench(&[&update("large"), CREATE, "operation: {type: search, resource: Patient}"]);
    workspace.write(".assay/journals", "mine");
    let finished = assay(&workspace, &run(&sandbox, ""));
    ends(&finished, 3, "the journal cannot be written");
    assert_eq!(finished.test_results(), ["error", "error", "pass"]);
    assert_eq!((genders(&sandbox), &*version_of_large(&sandbox)), (AS_FOUND.map(String::from).into(), "1"));
    assert_eq!(workspace.read(".assay/journals"), "mine");
}

#[test]
fn with_nobody_reading_the_undo_and_the_reports_still_happen() {
    let (workspace, sandbox) = bench(&[&update("large"), CREATE]);
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let arguments = run(&sandbox, "--verbose --report-html /dev/stdout --report-junit r.xml");
    let mut command = workspace.assay(&Vec::from_iter(arguments.split(' ')));
    let finished =
        workspace.finished(command.stdout(writer.try_clone().unwrap()).stderr(writer).output().unwrap());
    assert_eq!((finished.code, finished.test_results()), (3, vec!["pass", "pass"]));
    assert!(workspace.read("r.xml").contains("tests=\"2\""));
    assert_eq!((genders(&sandbox), &*version_of_large(&sandbox)), (AS_FOUND.map(String::from).into(), "3"));
}

#[test]
fn runs_and_cleans_at_once_each_undo_their_own() {
    let (workspace, sandbox) = bench(&[CREATE, CREATE]);
    let at_once = |arguments: &str| {
        super::together::at_once(&workspace, arguments).iter().for_each(|it| ends(it, 0, ""));
    };
    at_once(&run(&sandbox, ""));
    assert_eq!(genders(&sandbox), AS_FOUND);
    at_once(&run(&sandbox, "--keep"));
    assert_eq!(genders(&sandbox).len(), 2 + 2 * super::together::RUNS);
    at_once(&format!("clean --url {}", sandbox.url));
    assert_eq!(genders(&sandbox), AS_FOUND);
    assert!(entries(&workspace, ".assay/journals").is_empty());
}
