//! Section F: how the answer of a `$validate` endpoint is read.

use assay_spec::{Reply, Stub};
use serde_json::json;

use crate::bench::Bench;

const PROFILE: &str = "http://example.org/StructureDefinition/wanted";

/// Each case is a status, an issue's severity, code and text, and then the assert's result.
#[track_caller]
fn check_answers(table: &'static str) {
    let rows = || table.trim().lines().map(|row| row.trim().split_once(" => ").unwrap());
    let validator = Stub::start(move |request| {
        let row = request.target.rsplit('-').next().unwrap();
        let parts: Vec<_> = rows().nth(row.parse().unwrap()).unwrap().0.splitn(4, ' ').collect();
        let text = parts[3].replace("PROFILE", &format!("{PROFILE}-{row}"));
        let issue = json!({"severity": parts[1], "code": parts[2], "diagnostics": text});
        Reply::json(parts[0].parse().unwrap(), &json!({"resourceType": "OperationOutcome", "issue": [issue]}))
    });
    let asserts = rows()
        .enumerate()
        .map(|(row, (_, result))| format!("{{validateProfileId: '{PROFILE}-{row}'}} => {result}\n"));
    Bench::new().flags(&["--validator", &validator.url()]).asserts(&asserts.collect::<String>());
}

#[test]
fn rule_67_a_validator_that_is_in_trouble_gives_no_verdict() {
    check_answers(
        "422 error invalid Bad => fail: Bad
         500 error invalid Bad => error: no verdict
         400 information informational Fine => error: no verdict
         200 information informational Fine => pass
         200 error exception Broken => error: no verdict",
    );
}

#[test]
fn rule_67_a_profile_that_is_lacking_is_told_from_one_that_is_broken() {
    check_answers(
        "200 error processing The profile PROFILE could not be found => error: does not have the profile
         200 error not-found No profile PROFILE. => error: does not have the profile
         200 error processing The profile http://example.org/other could not be found => warning: not checked
         200 error processing The profile PROFILE forbids this => fail: forbids
         200 error processing Unknown code (from the profile PROFILE) => fail: Unknown code
         200 error processing Unknown element => fail: Unknown element",
    );
}

#[test]
fn rule_67_parameters_are_validated_within_the_operations_own() {
    let validator = Stub::start(|request| {
        let is_wrapped = request.json()["parameter"][0]["resource"]["resourceType"] == "Parameters";
        let issue =
            json!({"severity": if is_wrapped { "information" } else { "error" }, "code": "processing"});
        Reply::json(200, &json!({"resourceType": "OperationOutcome", "issue": [issue]}))
    });
    let bench = Bench::new().flags(&["--validator", &validator.url()]);
    bench.fixture("own.json", r#"{"resourceType": "Parameters"}"#).asserts(&format!(
        "{{validateProfileId: '{PROFILE}', sourceId: own}} => pass\n{{validateProfileId: '{PROFILE}'}} => fail"
    ));
}
