//! Generated suites against HAPI. What it does worse than the sandbox is traced in `spec/verdicts/guide-suites.tsv`.

use std::collections::BTreeSet;
use std::process::Command;

use assay_spec::{Finished, Hapi, Workspace, list, needs, traced};
use serde_json::json;

use crate::{assert_in_manual, generate, guides, lints_clean, us_core, with_result, words};

fn run(hapi: &Hapi, workspace: &Workspace, suite: &str) -> Finished {
    workspace.run(&[suite, "--url", &hapi.url, "--timeout", "5m"])
}

/// How many resources it holds of the types that a run has sent it.
fn held(hapi: &Hapi, types: &BTreeSet<String>) -> u64 {
    let get = |ty| json!({"request": {"method": "GET", "url": format!("{ty}?_summary=count")}});
    let batch =
        json!({"resourceType": "Bundle", "type": "batch", "entry": Vec::from_iter(types.iter().map(get))});
    let answer = hapi.request("POST", "", Some(&batch));
    assert_eq!(list(&answer["entry"]).len(), types.len(), "{answer}");
    list(&answer["entry"]).iter().map(|entry| entry["resource"]["total"].as_u64().unwrap()).sum()
}

#[test]
fn brought_data_is_found_and_removed() {
    let Some(hapi) = Hapi::start("4.0", false) else { return };
    let statement = hapi.request("GET", "metadata", None);
    let types =
        list(&statement["rest"][0]["resource"]).iter().map(|it| it["type"].as_str().unwrap().to_owned());
    let types: BTreeSet<String> = types.collect();
    // A namesake of an example, who is a match of some searches and must stay.
    let own = json!({"resourceType": "Patient", "name": [{"family": "Testpatient"}], "gender": "female"});
    let own = hapi.request("POST", "Patient", Some(&own));
    let workspace = Workspace::default();
    for guide in guides() {
        let run = run(&hapi, &workspace, &guide.suite);
        let worse =
            &with_result(&run, &["fail", "error", "skip", "warning"]) - &guide.on_sandbox.exceptions();
        assert_eq!(worse, traced("guide-suites", guide.name));
        assert_eq!((held(&hapi, &types), &run.report["undo"]["remaining"]), (1, &json!([])));
        assert_in_manual(guide.name, "HAPI", &run);
    }

    generate(&workspace, "own", &["--url", &hapi.url, "--type", "Specimen"]);
    lints_clean(&workspace, "own");
    let run = run(&hapi, &workspace, "own");
    assert_eq!(with_result(&run, &["fail", "error"]), traced("guide-suites", "its own"));
    assert!(run.report["totals"]["pass"].as_u64().unwrap() > 50, "{}", run.console);
    assert_eq!(held(&hapi, &types), 1);
    assert_eq!(hapi.request("GET", &format!("Patient/{}", own["id"].as_str().unwrap()), None), own);
}

#[test]
fn a_patient_is_only_read() {
    let Some(record) = needs::shared("resources/uscore_bundle_patient_85.json") else { return };
    let (Some(hapi), Some(guide)) = (Hapi::start("4.0", true), us_core()) else { return };
    let mut load = Command::new("curl");
    load.args([
        "--silent",
        "--fail",
        "--noproxy",
        "*",
        "-H",
        "Content-Type: application/fhir+json",
        &hapi.url,
    ]);
    assert!(
        load.arg("--data-binary").arg(format!("@{}", record.display())).output().unwrap().status.success()
    );
    let versions = || hapi.request("GET", "_history?_count=1", None)["total"].as_u64().unwrap();
    let (workspace, before) = (Workspace::default(), versions());

    // One for each way to find resources, since all types take a minute and a half.
    let types = ["Patient", "Condition", "Observation", "Goal", "Practitioner", "Provenance", "Endpoint"];
    let types = types.map(|ty| format!("--type={ty}"));
    generate(&workspace, "suite", &[words(&guide.packages), words(&types), vec!["--patient", "85"]].concat());
    lints_clean(&workspace, "suite");
    let run = run(&hapi, &workspace, "suite");
    assert_eq!(with_result(&run, &["fail", "error"]), traced("guide-suites", "read only"));
    assert_eq!(versions(), before);
    // The record has no Goal.
    assert!(run.exceptions().contains("Goal/search.yaml\tSearch by patient (SHALL)\tskip"));
    assert_in_manual("US Core 6.1.0, seven types, read only", "HAPI", &run);
}
