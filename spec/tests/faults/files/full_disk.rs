//! A file is replaced whole or not at all, and a run whose record is not whole is not green.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use assay_spec::{Reply, Stub, Workspace};

use super::{READ, assay, ends, entries, holding, script, stub, with_room};

const PLENTY: usize = 100_000;

/// With too little room the file and its folder stay as they are. With enough, it is replaced.
#[track_caller]
fn survives(workspace: &Workspace, file: &str, (room, code): (usize, i32), arguments: &str) {
    let folder = file.rsplit_once('/').unwrap().0;
    let state = || (fs::read(workspace.path().join(file)).unwrap(), entries(workspace, folder));
    let before = state();
    ends(&with_room(room, workspace, arguments), code, "cannot write");
    assert!(state() == before, "{arguments}");
    let finished = with_room(PLENTY, workspace, arguments);
    assert!(finished.code <= 1 && state().0 != before.0, "{arguments}: {}", finished.console);
    assert!(
        state().1.iter().all(|it| before.1.contains(it) || it.extension().is_some_and(|it| it == "json"))
    );
}

#[test]
fn what_a_command_would_replace_survives() {
    let (workspace, server) = (holding("a.yaml", &READ.replace("okay", "created")), stub());
    workspace.write("m.hl7", "MSH|^~\\&|||||||ADT^A01|1|P|2.5.1\r");
    workspace.write("b.yaml", script(READ));
    ends(&assay(&workspace, &format!("run a.yaml b.yaml --url {}", server.url())), 1, "");
    for (file, code, arguments) in [
        ("known.yaml", 2, "baseline @ --reason Later"),
        ("a.json", 2, "convert a.yaml --force --out @"),
        ("m.xml", 2, "convert m.hl7 --force --out @"),
        ("m.hl7", 2, "generate message A01 --count 100 --force --out @"),
        ("lint.json", 2, "lint a.yaml --report-json @"),
        ("audit.json", 2, "audit --report-json @"),
        ("r.json", 1, "report --report-json @"),
        ("r.xml", 1, "report --report-junit @"),
        ("r.html", 1, "report --report-html @"),
        ("r.xlsx", 1, "report --report-xlsx @"),
        ("TestReport-a.json", 1, "report --report-fhir out"),
    ] {
        let file = format!("out/{file}");
        workspace.write(&file, "format: 1\nknown: []\n");
        survives(&workspace, &file, (0, code), &arguments.replace('@', &file));
        fs::remove_dir_all(workspace.path().join("out")).unwrap();
    }
}

#[test]
fn the_report_and_the_record_of_an_earlier_run_survive() {
    let (workspace, server) = (holding("a.yaml", READ), stub());
    let run = format!("run a.yaml --url {}", server.url());
    ends(&assay(&workspace, &format!("{run} --report-html out/r.html --record kept")), 0, "");
    survives(&workspace, "out/r.html", (16, 3), &format!("{run} --report-html out/r.html"));
    survives(&workspace, "kept/events.jsonl", (0, 3), "report --record kept");
}

#[test]
fn a_golden_file_survives() {
    let workspace = Workspace::default();
    let action = "operation: {type: javascript, code: 'callback(\"x\".repeat(99999))', sourceId: input}";
    let test = format!("{{forEach: cases, action: [{action}, assert: {{golden: bytes}}]}}");
    workspace.write("a.yaml", format!("resourceType: TestScript\ntest: {test}"));
    workspace.write("cases/one.txt", "input");
    workspace.write("cases/one.expected.txt", "the last release's");
    survives(&workspace, "cases/one.expected.txt", (16, 3), "run a.yaml --update");
}

#[test]
fn a_replaced_file_keeps_its_link_and_its_permissions() {
    let (workspace, server) = (holding("a.yaml", READ), stub());
    let real = workspace.write("private/r.json", "earlier");
    fs::set_permissions(&real, Permissions::from_mode(0o600)).unwrap();
    symlink(&real, workspace.path().join("r.json")).unwrap();
    ends(&assay(&workspace, &format!("run a.yaml --url {} --report-json r.json", server.url())), 0, "");
    assert!(workspace.read("private/r.json").contains("Zoë") && workspace.path().join("r.json").is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_run_that_cannot_begin_its_record_sends_nothing_and_spoils_nothing() {
    let (workspace, server) = (holding("a.yaml", READ), stub());
    let run = format!("run a.yaml --url {} --report-junit r.xml", server.url());
    ends(&assay(&workspace, &run), 0, "");
    let state = || (workspace.read("r.xml"), workspace.read(".assay/.gitignore"), server.connections());
    let before = state();
    ends(&with_room(0, &workspace, &run), 2, "cannot keep the run's record");
    assert_eq!(state(), before);
    fs::remove_dir_all(workspace.path().join(".assay/runs")).unwrap();
    workspace.write(".assay/runs", "");
    ends(&assay(&workspace, &run), 2, "cannot keep the run's record");
    assert_eq!(state(), before);
}

#[test]
fn a_run_that_fills_the_disk_reports_what_it_recorded_and_is_not_green() {
    let large = Stub::start(|_| Reply::of(200, "text/plain", "x".repeat(200_000)));
    let many_asserts = [READ].into_iter().chain(["assert: {response: okay}"; 1000]);
    for (server, second) in [(large, READ.to_owned()), (stub(), Vec::from_iter(many_asserts).join(", "))] {
        let workspace = holding("suite/a.yaml", READ);
        workspace.write("suite/b.yaml", script(&second));
        let run = format!("run suite --url {} --jobs 1 --report-junit r.xml", server.url());
        ends(&with_room(32, &workspace, &run), 3, "the run's record is incomplete");
        let live = workspace.read("r.xml");
        ends(&assay(&workspace, "report --report-junit r.xml"), 3, "unfinished");
        for junit in [live, workspace.read("r.xml")] {
            assert!(junit.contains("name=\"a.yaml\"") && junit.contains("<error"), "{junit}");
        }
        ends(&with_room(PLENTY, &workspace, &run), 0, "");
        assert!(!workspace.read("r.xml").contains("<error"));
    }
}
