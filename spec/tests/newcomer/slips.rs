//! The slips of a first day: each loses nothing, and is answered with what to do instead.

use assay_spec::{Finished, Reply, ServedSandbox, Stub, Workspace};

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

#[test]
fn a_word_in_the_wrong_place_is_shown_its_own() {
    let (workspace, server) = (Workspace::default(), Stub::start(|_| Reply::empty(200)));
    workspace.write("a.yaml", READS);
    let (url, metadata) = (server.url(), server.url() + "/metadata");
    for (words, advice) in [
        (&["run", "a.yaml", &url][..], "an address is no target"),
        (&["run", "a.yaml", "-P", &url], "give an address with --url"),
        (&["run", "a.yaml", "--url", &metadata], "leave out `/metadata`"),
        (&["run", "au_core", "--url", &url], "only the manifest of au_core"),
        (&["compare", "a.yaml", "-P", "sandbox", "--url", &url], "address with -P"),
    ] {
        ends(&command(&workspace, words), 2, advice);
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_script_that_lacks_its_type_is_not_passed_over() {
    let (workspace, server) = (Workspace::default(), Stub::start(|_| Reply::empty(200)));
    workspace.write("suite/a.yaml", READS);
    workspace.write("suite/jobs.yaml", "test:\n  script: make check\n");
    assert_eq!(workspace.run(&["suite", "--url", &server.url()]).code, 0);
    workspace.write("suite/b.yaml", READS.replace("resourceType: TestScript\n", ""));
    ends(&workspace.run(&["suite", "--url", &server.url()]), 3, "resourceType");
}

#[test]
fn init_says_how_to_name_the_preset_that_it_wrote() {
    let workspace = Workspace::default();
    let said = command(&workspace, &["init", "mine"]).console;
    let preset = said.split_whitespace().last().unwrap();
    assert_eq!(command(&workspace, &["lint", "mine", "-P", preset]).code, 0, "{said}");
    assert_eq!(command(&workspace, &["lint", "mine", "-P", "local"]).code, 2);
}

#[test]
fn neither_an_empty_target_nor_a_misspelt_variable_leaves_a_run_green() {
    let (workspace, server) = (Workspace::default(), Stub::start(|_| Reply::empty(200)));
    workspace.write("a.yaml", format!("{READS}variable: {{name: family, defaultValue: Doe}}"));
    workspace.write("empty/notes.txt", "");
    let run = |more: &[&str]| workspace.run(&[&["--url", &server.url(), "a.yaml"], more].concat());
    ends(&run(&["empty"]), 2, "no TestScript in empty");
    ends(&run(&["--var", "famliy=Testpatient"]), 2, "did you mean `family`?");
    assert_eq!(server.connections(), 0);
    ends(&run(&["--var", "ward=2"]), 0, "declares the variable `ward`");
    ends(&run(&["--var", "family=Doe", "--var", "family2=Doe"]), 0, "declares the variable `family2`");
}

#[test]
fn https_to_a_plain_port_is_not_blamed_on_certificates() {
    let (workspace, server) = (Workspace::default(), ServedSandbox::start(&[]));
    workspace.write("a.yaml", READS);
    let run = workspace.run(&["a.yaml", "--url", &server.url.replace("http:", "https:")]);
    ends(&run, 3, "may have to start with http://");
    assert_eq!(times_shown(&run, "--ca-cert"), 0);
}
