//! The built-in validator in `assay run`.

use std::fs;

use assay_spec::{Finished, Reply, Stub, Workspace};
use serde_json::{Value, json};

use crate::packages::guide;
use crate::registry::registry;
use crate::samples::{
    PATIENT, VALUE_SET, active, bare, invalid, manifest, package, patient, profile, script, terminology, url,
};
use crate::validated::{command, validate};

const GUIDE: &str = "test.guide#1.0.0";

pub fn against(profile: &str) -> Value {
    json!({"validateProfileId": profile})
}

pub fn suite(asserts: &[Value]) -> Workspace {
    let workspace = Workspace::default();
    workspace.write("suite/script.json", script(asserts).to_string());
    workspace
}

/// Against a server that answers every read with `body`. It is offline unless `--registry` is given.
pub fn run(workspace: &Workspace, body: String, arguments: &str) -> Finished {
    let server = Stub::start(move |_| Reply::of(200, "application/fhir+json", body.clone()));
    let _ = fs::remove_file(workspace.path().join("report.json"));
    let mut command =
        command(workspace, &format!("run --report-json report.json --url {} {arguments}", server.url()));
    command.env("ASSAY_OFFLINE", if arguments.contains("--registry") { "0" } else { "1" });
    let finished = workspace.finished(command.output().unwrap());
    assert!(server.lines().iter().all(|line| line == "GET Patient/p"), "{:?}", server.lines());
    finished
}

#[test]
fn errors_fail_and_what_is_not_checked_warns() {
    let workspace = suite(&[against(PATIENT)]);
    let valid = run(&workspace, active(), "suite");
    assert!(valid.test_results() == ["pass"] && valid.says("by the built-in validator"), "{valid:?}");
    let failed = run(&workspace, invalid(), "suite");
    assert!(failed.test_results() == ["fail"] && failed.says("error at Patient.birthDate"), "{failed:?}");
    let doubted = run(&workspace, patient(json!({"meta": {"profile": [url("elsewhere")]}})), "suite");
    assert!(
        doubted.test_results() == ["warning"] && doubted.says("not checked at Patient.meta.profile[0]"),
        "{doubted:?}"
    );
    assert_eq!([valid.code, failed.code, doubted.code], [0, 1, 0]);
}

#[test]
fn a_profile_comes_from_the_suite_its_manifest_or_a_package() {
    let workspace = suite(&[against(&url("a"))]);
    workspace.write("guide.tgz", guide(GUIDE, "Patient.active"));
    let unknown = run(&workspace, active(), "suite");
    assert!(unknown.test_results() == ["error"] && unknown.says("--package"), "{unknown:?}");
    let results =
        |arguments| [active(), bare()].map(|body| run(&workspace, body, arguments).test_results().concat());
    assert_eq!(results("suite --package guide.tgz"), ["pass", "fail"]);
    workspace.write("manifest.yaml", "packages: [guide.tgz]");
    assert_eq!(results("suite --suite manifest.yaml"), ["pass", "fail"]);
    workspace.write("suite/profiles/any.json", profile("a", "Patient.active").to_string());
    assert_eq!(results("suite"), ["pass", "fail"]);
}

#[test]
fn suites_do_not_see_each_others_profiles() {
    let workspace = suite(&[against(&url("a"))]);
    workspace.write("suite/a.json", profile("a", "Patient.active").to_string());
    workspace.write("other/a.json", profile("a", "Patient.gender").to_string());
    workspace.write("other/script.json", workspace.read("suite/script.json"));
    assert_eq!(run(&workspace, active(), "suite other").test_results(), ["pass", "fail"]);
}

#[cfg(unix)]
#[test]
fn a_suites_profiles_are_read_through_its_guard() {
    let workspace = suite(&[against(&url("a"))]);
    let outside = workspace.write("private/a.json", profile("a", "Patient.active").to_string());
    std::os::unix::fs::symlink(outside, workspace.path().join("suite/a.json")).unwrap();
    assert_eq!(run(&workspace, active(), "suite/script.json").test_results(), ["error"]);
    assert_eq!(run(&workspace, active(), "suite/script.json --allow-read private").test_results(), ["pass"]);
}

#[test]
fn the_scripts_own_invalid_fixture_fails() {
    let workspace = Workspace::default();
    let mut script = script(&[json!({"validateProfileId": PATIENT, "sourceId": "own"})]);
    script["fixture"] = json!([{"id": "own", "resource": {"reference": "own.json"}}]);
    workspace.write("suite/script.json", script.to_string());
    for (fixture, result) in [(active(), "pass"), (invalid(), "fail")] {
        workspace.write("suite/own.json", fixture);
        assert_eq!(run(&workspace, active(), "suite").test_results(), [result]);
    }
}

#[test]
fn a_manifests_package_is_fetched_only_when_it_is_needed() {
    let registry = registry(vec![(GUIDE, guide(GUIDE, "Patient.active"))]);
    let workspace = suite(&[json!({"response": "okay"}), against(&url("a"))]);
    workspace.write("suite/suite.yaml", format!("packages: ['{GUIDE}']"));
    workspace.write("local.tgz", guide("test.guide#0.9.0", "Patient.gender"));
    let online =
        |more: &str| run(&workspace, active(), &format!("suite --registry {}{more}", registry.url()));
    assert_eq!(online(" --test 1").test_results(), ["pass", "omit"]);
    assert_eq!(online(" --package local.tgz").test_results(), ["pass", "fail"]);
    let offline = online(" --offline");
    assert!(offline.test_results() == ["pass", "error"] && offline.says(GUIDE), "{offline:?}");
    assert_eq!(registry.connections(), 0);
    assert_eq!(online("").test_results(), ["pass", "pass"]);
}

#[test]
fn a_package_from_the_registry_is_a_target() {
    let mut script = script(&[against(&url("a")), json!({"minimumId": "example"})]);
    script["fixture"] = json!([{"id": "example", "resource": {"reference": "Patient/p"}}]);
    let resources = [script, profile("a", "Patient.active"), serde_json::from_str(&active()).unwrap()];
    let registry = registry(vec![(GUIDE, package(&manifest(GUIDE, &[]), &resources))]);
    let (workspace, arguments) = (Workspace::default(), format!("{GUIDE} --registry {}", registry.url()));
    assert_eq!(run(&workspace, active(), GUIDE).code, 2);
    assert_eq!(run(&workspace, active(), &arguments).test_results(), ["pass", "pass"]);
    assert_eq!(run(&workspace, bare(), GUIDE).test_results(), ["fail", "fail"]);
}

#[test]
fn expressions_can_ask_the_validator() {
    let expressions = [
        format!("conformsTo('{}')", url("a")),
        format!("maritalStatus.memberOf('{VALUE_SET}')"),
        "maritalStatus.subsumedBy(%resource.meta.tag)".to_owned(),
        format!("conformsTo('{}')", url("absent")),
    ];
    let workspace = suite(&expressions.map(|expression| json!({"expression": expression})));
    workspace.write("suite/a.json", profile("a", "Patient.active").to_string());
    workspace.write("suite/codes.json", terminology().to_string());
    let coding = |code| json!([{"system": crate::samples::CODES, "code": code}]);
    let good = patient(
        json!({"active": true, "meta": {"tag": coding("animal")}, "maritalStatus": {"coding": coding("cat")}}),
    );
    assert_eq!(run(&workspace, good, "suite").test_results(), ["pass", "pass", "pass", "error"]);
    let bad = patient(json!({"meta": {"tag": coding("cat")}, "maritalStatus": {"coding": coding("animal")}}));
    assert_eq!(run(&workspace, bad, "suite").test_results(), ["fail", "fail", "fail", "error"]);
}

#[test]
fn a_manifest_silences_a_finding_by_code_and_path() {
    let workspace = suite(&[against(PATIENT)]);
    let body = || patient(json!({"name": [{"family": "Testpatient", "period": {"end": "soon"}}]}));
    workspace.write("p.json", body());
    let silence = |entry: &str| workspace.write("suite/suite.yaml", format!("silence: [{{{entry}}}]"));
    for path in [", path: 'Patient.name[0].period.end'", ", path: 'Patient.name[*].*'", ""] {
        silence(&format!("code: primitive, reason: Agreed with the site{path}"));
        let finished = run(&workspace, body(), "suite --report-junit junit.xml --report-fhir fhir");
        assert!(
            finished.test_results() == ["pass"] && finished.says("silenced at Patient.name[0].period.end"),
            "{finished:?}"
        );
        let test_report =
            fs::read_dir(workspace.path().join("fhir")).unwrap().next().unwrap().unwrap().path();
        for report in [
            finished.report.to_string(),
            finished.console,
            workspace.read("junit.xml"),
            fs::read_to_string(test_report).unwrap(),
        ] {
            assert!(report.contains("Agreed with the site"), "{report}");
        }
        for format in ["console", "json"] {
            validate(&workspace, &format!("p.json --suite suite/suite.yaml --format {format}"))
                .exits(0)
                .says("Agreed with the site");
        }
    }
    for entry in [
        "code: syntax, reason: r",
        "code: primitive, path: Patient.name, reason: r",
        "code: primitive, path: 'Patient.name[1]*', reason: r",
    ] {
        silence(entry);
        assert_eq!(run(&workspace, body(), "suite").test_results(), ["fail"], "{entry}");
        validate(&workspace, "p.json --suite suite/suite.yaml").exits(1).never_says("silence");
    }
    for entry in ["code: primitive", "code: primitive, reason: ' '"] {
        silence(entry);
        assert_eq!(run(&workspace, body(), "suite").code, 2);
        validate(&workspace, "p.json --suite suite/suite.yaml").exits(2).says("reason");
    }
}
