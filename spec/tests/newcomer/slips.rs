//! The slips of a first day: each loses nothing, and is answered with what to do instead.

use assay_spec::{Finished, Reply, Stub, Workspace};

use crate::command;

const READS: &str = "resourceType: TestScript
test:
  action:
    - operation: {type: read, resource: Patient, params: /one}
    - assert: {response: okay}
";

#[track_caller]
fn ends(run: &Finished, code: i32, text: &str) {
    assert!(run.code == code && times_shown(run, text) > 0, "{}: {}", run.code, run.console);
}

fn times_shown(run: &Finished, text: &str) -> usize {
    Vec::from_iter(run.console.split_whitespace()).join(" ").matches(text).count()
}

#[test]
fn a_file_is_replaced_only_by_force() {
    for (words, taken) in [
        ("generate message A01 --seed 1 --out day.hl7", "day.hl7"),
        ("generate message A01 --seed 1 --out day/", "day/1-ADT_A01.hl7"),
        ("convert suite/a.yaml --out a.json", "a.json"),
        ("convert suite --out standard", "standard/a.json"),
    ] {
        let (workspace, words) = (Workspace::default(), Vec::from_iter(words.split(' ')));
        workspace.write("suite/a.yaml", READS);
        workspace.write(taken, "mine");
        ends(&command(&workspace, &words), 2, "--force");
        assert_eq!(workspace.read(taken), "mine");
        assert_eq!(command(&workspace, &[&words[..], &["--force"]].concat()).code, 0);
        assert_ne!(workspace.read(taken), "mine");
    }
}

#[test]
fn an_address_that_is_not_the_base_is_suspected() {
    let workspace = Workspace::default();
    workspace.write("a.yaml", READS);
    let (web, fhir) = (Stub::bare(|_| Reply::empty(404)), Stub::start(|_| Reply::empty(404)));
    ends(&workspace.run(&["a.yaml", "--url", &web.url()]), 1, "check that the address is the FHIR base");
    assert_eq!(times_shown(&workspace.run(&["a.yaml", "--url", &fhir.url()]), "FHIR base"), 0);
}

#[test]
fn a_missing_package_is_one_cause() {
    let workspace = Workspace::default();
    for name in ["a", "b"] {
        let check = format!("    - assert: {{validateProfileId: 'https://example.org/{name}'}}\n");
        workspace.write(&format!("suite/{name}.yaml"), READS.to_owned() + &check);
    }
    let server = Stub::start(|_| Reply::json(200, &serde_json::json!({"resourceType": "Patient"})));
    let errors = || times_shown(&workspace.run(&["suite", "--url", &server.url()]), "ERROR");
    assert_eq!(errors(), 2);
    workspace.write("suite/suite.yaml", "packages: ['example.absent#1.0.0']");
    assert_eq!(errors(), 1);
}

#[test]
fn a_failure_for_want_of_a_guides_data_names_the_flag() {
    let workspace = Workspace::default();
    workspace.write("suite/a.yaml", READS);
    workspace.write("suite/data.json", r#"{"resourceType": "Bundle", "type": "transaction"}"#);
    let hints =
        || times_shown(&workspace.run(&["suite", "-P", "sandbox"]), "hint the script expects the data");
    assert_eq!(hints(), 0);
    workspace.write("suite/suite.yaml", "adapt: [{preload: {bundle: data.json}}]");
    assert_eq!(hints(), 1);
}
