//! The rules, on a small guide of our own and on the sandbox's own statement.

use std::collections::BTreeSet;

use assay_spec::{Finished, Reply, ServedSandbox, Stub, Workspace, project};
use serde_json::json;

use crate::{assay, assert_nothing_fails, files, generate, lints_clean, with_result};

pub fn guide() -> String {
    format!("--package={}", project().join("spec/tests/guide_suites/guide").display())
}

fn result_of<'r>(run: &'r Finished, name: &str) -> &'r str {
    let test = run.tests().find(|test| test["name"] == name);
    test.unwrap_or_else(|| panic!("there is no test `{name}`"))["result"].as_str().unwrap()
}

#[test]
fn each_thing_that_is_declared_is_tested_at_its_level() {
    let workspace = Workspace::default();
    generate(&workspace, "suite", &[&guide()]);
    lints_clean(&workspace, "suite");
    let run = workspace.run(&["suite", "-P", "sandbox"]);
    assert_nothing_fails(&run);
    for name in [
        "Create (SHOULD)",
        "Search by _lastUpdated (SHALL)",
        "Search by ward (SHALL)",
        "Search by code (MAY)",
        "Search by patient+code (SHALL)",
        "Search by value-quantity with gt (SHOULD)",
        "Search by patient with POST (SHALL)",
        "Search by patient with _include=Observation:patient (SHALL)",
        "Search by identifier with _revinclude=Observation:patient (SHALL)",
        "Must-support elements of resident (SHALL)",
    ] {
        assert_eq!(result_of(&run, name), "pass", "{name}");
    }
    // No example has that slice. The birth date, which none has either, can be invented.
    let skipped =
        "Patient/profiles.yaml\tMust-support elements that no example has, of resident (SHALL)\tskip";
    assert_eq!(with_result(&run, &["skip"]), [skipped.to_owned()].into());
    assert!(
        run.says("an example has Patient.identifier:passport")
            && !run.says("an example has Patient.birthDate")
    );
    let names: Vec<_> = run.tests().filter_map(|test| test["name"].as_str()).collect();
    assert!(!names.iter().any(|name| name.starts_with("Delete") || name.contains("Observation:device")));
}

#[test]
fn a_script_whose_pages_could_hold_anothers_data_runs_alone() {
    let workspace = Workspace::default();
    generate(&workspace, "suite", &[&guide()]);
    let manifest = workspace.read("suite/suite.yaml");
    assert!(manifest.contains("Patient/search.yaml") && !manifest.contains("Observation/"), "{manifest}");
    assert_nothing_fails(&workspace.run(&["suite", "-P", "sandbox", "--jobs", "8"]));
}

#[test]
fn a_server_that_is_wrong_fails_and_is_no_error() {
    let workspace = Workspace::default();
    generate(&workspace, "suite", &[&guide()]);
    for (fault, test) in [
        ("ignores-search-parameter", "Search by _lastUpdated (SHALL)"),
        ("ignores-search-parameter", "Search by patient+code (SHALL)"),
        ("loses-element", "Must-support elements of resident (SHALL)"),
        ("omits-location", "Create (SHOULD)"),
    ] {
        let run = workspace.run(&["suite", "-P", "sandbox", "--fault", fault, "--test", test]);
        assert_eq!((run.code, with_result(&run, &["fail"]).len()), (1, 1), "{fault}: {}", run.console);
    }
}

#[test]
fn a_number_that_may_be_somebodys_is_not_brought() {
    let workspace = Workspace::default();
    let patient = json!({"resourceType": "Patient", "id": "a", "telecom": [{"system": "phone", "value": "+1 202 456 1414"}],
        "identifier": [{"system": "https://fhir.nhs.uk/Id/nhs-number", "value": "4857773457"}]});
    workspace.write("a.json", patient.to_string());
    let statement = json!({"resourceType": "CapabilityStatement", "rest": [{"mode": "server",
        "resource": [{"type": "Patient", "interaction": [{"code": "read"}]}]}]});
    workspace.write("statement.json", statement.to_string());
    generate(&workspace, "suite", &["--statement", "statement.json", "--package", "a.json"]);
    let brought = workspace.read("suite/data/Patient-a.json");
    assert!(brought.contains("\"+1 200 000 0004\"") && brought.contains("\"4800000017\""), "{brought}");
    lints_clean(&workspace, "suite");
}

#[test]
fn reading_only_skips_what_has_no_data_and_fails_what_is_wrong() {
    let workspace = Workspace::default();
    generate(&workspace, "suite", &[&guide(), "--read-only"]);
    let load = |server: &ServedSandbox, name: &str| {
        let body =
            std::fs::read_to_string(project().join(format!("spec/tests/guide_suites/guide/{name}.json")));
        workspace.write(&format!("{name}.json"), body.unwrap());
        let put = "test: {action: [operation: {type: update, sourceId: it}, assert: {response: created}]}";
        workspace.write(
            "load.yaml",
            format!("resourceType: TestScript\nfixture: {{id: it, resource: {name}.json}}\n{put}"),
        );
        assert_eq!(workspace.run(&["load.yaml", "--url", &server.url, "--disposable"]).code, 0);
    };
    let run =
        |server: &ServedSandbox| workspace.run(&["suite", "--url", &server.url, "--var", "patient=ada"]);
    let (search, package) = ("Search by patient+code (SHALL)", guide());

    let server = ServedSandbox::start(&[&package]);
    load(&server, "Patient-ada");
    let without = run(&server);
    assert_nothing_fails(&without);
    assert_eq!((without.code, result_of(&without, search)), (3, "skip"));
    load(&server, "Observation-weight");
    let with = run(&server);
    assert_nothing_fails(&with);
    assert_eq!([search, "Search by ward (SHALL)"].map(|name| result_of(&with, name)), ["pass"; 2]);
    assert!(!assay(&workspace, &["lint", "suite", "--var", "patient=ada"]).console.contains("Writes"));

    let faulty = ServedSandbox::start(&[&package, "--fault", "ignores-search-parameter"]);
    ["Patient-ada", "Observation-weight"].into_iter().for_each(|name| load(&faulty, name));
    assert_eq!(result_of(&run(&faulty), search), "fail");
}

#[test]
fn a_server_of_any_version_is_held_to_its_own_statement_with_invented_data() {
    for version in ["3.0", "4.0", "4.3", "5.0"] {
        let (server, workspace) = (ServedSandbox::start(&["--fhir-version", version]), Workspace::default());
        let types = ["PaymentNotice", "Subscription", "TestScript"].map(|ty| format!("--type={ty}"));
        generate(&workspace, "suite", &[&["--url", &server.url][..], &crate::words(&types)].concat());
        let run = workspace.run(&["suite", "--url", &server.url]);
        assert_nothing_fails(&run);
        assert!(run.report["totals"]["pass"].as_u64().unwrap() > 150, "{version}: {}", run.console);
        assert_eq!(run.report["undo"]["remaining"], json!([]));
        let unread = with_result(&run, &["skip"]).into_iter().filter(|row| row.contains("\tRead ("));
        assert_eq!(BTreeSet::from_iter(unread), BTreeSet::new(), "{version}");
    }
}

#[test]
fn bad_input_is_refused_and_nothing_is_written() {
    let (workspace, package) = (Workspace::default(), guide());
    let [broken, wrong] = [500, 200].map(|status| Stub::bare(move |_| Reply::outcome(status, "no")));
    workspace
        .write("client.json", r#"{"resourceType": "CapabilityStatement", "rest": [{"mode": "client"}]}"#);
    workspace.write("patient.json", r#"{"resourceType": "Patient"}"#);
    workspace.write("out/suite.yaml", "title: Mine");
    for (options, says) in [
        (&[][..], "name a guide with --package"),
        (&["--package", "patient.json"], "no package has a CapabilityStatement"),
        (&["--statement", "patient.json"], "is no CapabilityStatement"),
        (&["--statement", "client.json"], "asks no resource type of a server"),
        (&[&package, "--statement", "other"], "only ward-server"),
        (&[&package, "--type", "Goal"], "does not have `Goal`"),
        (&[&package, "--patient", "a&b"], "an id has only"),
        (&["--url", &broken.url()], "the status is 500"),
        (&["--url", &wrong.url()], "it is no CapabilityStatement"),
        (&[&package], "suite.yaml"),
    ] {
        let refused = assay(&workspace, &[&["generate", "suite", "--out", "out"], options].concat());
        assert!(refused.code == 2 && refused.console.contains(says), "{options:?}: {}", refused.console);
        assert_eq!(Vec::from_iter(files(&workspace.path().join("out")).into_values()), [b"title: Mine"]);
    }
}
