use assay_spec::{Finished, Workspace};

use crate::{lacking, reads, reported};

const KNOWN: &str = "format: 1\nknown:\n  - script: a.yaml\n    test: two\n    reason: ticket 7\n";

fn workspace(baseline: &str) -> Workspace {
    let workspace = Workspace::default();
    workspace.write("suite/a.yaml", reads(&["one", "two"]));
    workspace.write("suite/b.yaml", reads(&["three"]));
    workspace.write("known.yaml", baseline);
    workspace
}

/// Also checks that JUnit agrees with the exit code.
fn run(workspace: &Workspace, absent: &'static [&str], options: &[&str]) -> Finished {
    let server = lacking(absent);
    let fixed = ["--url", &server.url(), "--baseline", "known.yaml", "--report-junit", "junit.xml"];
    let run = workspace.run(&[options, &fixed].concat());
    if run.code != 2 {
        assert_eq!(workspace.read("junit.xml").contains("<failure"), run.code == 1, "{}", run.console);
    }
    run
}

#[test]
fn a_run_passes_only_if_it_matches_or_is_better() {
    for text in [KNOWN.to_owned(), format!("\u{feff}{}", KNOWN.replace('\n', "\r\n"))] {
        let workspace = workspace(&text);
        assert_eq!(run(&workspace, &["two"], &["suite"]).code, 0);
        assert_eq!(reported(&workspace, &["report"]).code, 0);
        assert_eq!(reported(&workspace, &["report", "--no-baseline"]).code, 1);
        assert_eq!(run(&workspace, &["two", "one"], &["suite"]).code, 1);
        let fixed = run(&workspace, &[], &["suite"]);
        assert!(fixed.code == 0 && fixed.console.contains("1 fixed"), "{}", fixed.console);
    }
}

#[test]
fn a_listed_test_may_be_left_out_by_selection_alone() {
    let workspace = workspace(KNOWN);
    for selection in [&["suite/b.yaml"][..], &["suite", "--test", "one"], &["suite", "--shard", "2/2"]] {
        assert_eq!(run(&workspace, &["two"], selection).code, 0, "{selection:?}");
    }
    workspace.write("suite/a.yaml", reads(&["one"]));
    assert_eq!(run(&workspace, &[], &["suite"]).code, 1);
    std::fs::remove_file(workspace.path().join("suite/a.yaml")).unwrap();
    assert_eq!(run(&workspace, &[], &["suite"]).code, 1);
}

#[test]
fn a_pass_that_becomes_an_omission_fails() {
    let workspace = workspace(KNOWN);
    workspace
        .write("suite/b.yaml", reads(&["three"]).replace("    action", "    needs: FHIR 5.0\n    action"));
    assert_eq!(run(&workspace, &["two"], &["suite"]).code, 1);
}

#[test]
fn an_update_keeps_reasons_and_a_run_demands_the_rest() {
    let workspace = workspace(KNOWN);
    let update = |options: &[&str]| {
        workspace.assay(&[&["baseline", "known.yaml"], options].concat()).output().unwrap().status.code()
    };
    assert_eq!(run(&workspace, &["two", "three"], &["suite"]).code, 1);
    assert_eq!(update(&[]), Some(1));
    let refused = run(&workspace, &["two", "three"], &["suite"]);
    assert!(refused.code == 2 && refused.console.contains("known.yaml:9"), "{}", refused.console);
    assert_eq!(update(&["--reason", "ticket 8"]), Some(0));
    assert!(["ticket 7", "ticket 8"].iter().all(|reason| workspace.read("known.yaml").contains(reason)));
    let server = lacking(&["two", "three"]);
    workspace.write("presets/own.yaml", format!("url: {}\nbaseline: ../known.yaml", server.url()));
    assert_eq!(workspace.run(&["suite", "-P", "own"]).code, 0);
}

#[test]
fn a_known_failure_hides_no_other_in_its_test() {
    let workspace = workspace("format: 1");
    let second = "      - operation: {type: read, resource: Patient, params: /later}\n      - assert: {response: okay}\n";
    workspace.write("suite/b.yaml", reads(&["three"]) + second);
    assert_eq!(run(&workspace, &["later"], &["suite"]).code, 1);
    assert!(workspace.assay(&["baseline", "known.yaml", "--reason", "ticket 7"]).status().unwrap().success());
    assert!(workspace.read("known.yaml").contains("actions: [4]"));
    assert_eq!(run(&workspace, &["later"], &["suite"]).code, 0);
    let worse = run(&workspace, &["three", "later"], &["suite"]);
    assert!(worse.code == 1 && worse.console.contains("at other actions"), "{}", worse.console);
}

#[test]
fn a_bad_file_is_refused_at_its_line() {
    for (from, to, line) in [
        ("1", "2", 1),
        ("test:", "tset:", 4),
        ("reason: ticket 7", "result: pass", 5),
        ("reason: ticket 7", "actions: [0]", 5),
    ] {
        let run = run(&workspace(&KNOWN.replace(from, to)), &[], &["suite"]);
        assert!(run.code == 2 && run.console.contains(&format!("known.yaml:{line}:")), "{}", run.console);
    }
}
