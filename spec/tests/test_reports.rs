//! The HL7 validator accepts the TestReports of awkward scripts, in every version of FHIR.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use assay_spec::{Reply, Stub, Workspace, list, needs};
use serde_json::{Value, json};

const MARKUP: &str = "<script>x</script> ![a](http://a.example) \\<b> &nbsp; ]]> \u{1b}[2J \u{0} \u{202e}";

/// What scripts give as their ids, titles and canonical URLs.
const NAMES: [&str; 20] = [
    "",
    " ",
    "http://",
    "http:x",
    "no_scheme",
    "has space",
    "#local",
    "http://acme.com/a b",
    "http://example.org/a|1.0",
    "http://example.org/a#b",
    "http://example.org/100%",
    "http://[::1]:8080/fhir",
    "https://bücher.example/é",
    "urn:uuid:NOT-A-UUID",
    "urn:uuid:53fefa32-fcbb-4ff8-8a92-55ee120877b7",
    "urn:oid:1.2",
    "urn:oid:2.16.840.1.113883",
    "http://hl7.org/fhir/StructureDefinition/Patient",
    "an-id-that-is-longer-than-the-sixty-four-characters-which-fhir-allows",
    MARKUP,
];

fn read(url: &str) -> Value {
    json!({"operation": {"type": {"code": "read"}, "url": url}})
}

fn test(name: &str, actions: &[Value]) -> Value {
    json!({"name": name, "action": actions})
}

fn awkward_scripts() -> Vec<Value> {
    let passing = || test("Passes", &[read("Patient/a"), json!({"assert": {"response": "okay"}})]);
    let asserting = |assert: Value| test(" ", &[read("Patient/a"), json!({"assert": assert})]);
    let every_result = [
        passing(),
        asserting(json!({"response": "created", "warningOnly": true})),
        asserting(json!({"expression": "Patient.id", "value": "<".repeat(1_100_000)})),
        asserting(json!({"expression": "("})),
        test(MARKUP, &[read("Patient/refused")]),
        test(
            "Omitted",
            &[json!({"operation": {"type": {"code": "read"}, "url": "Patient/a", "accept": "xml"}})],
        ),
        test("", &[]),
    ];
    let refused = json!({"action": [read("Patient/refused"), {"assert": {"response": "okay"}}]});
    let fixture = |reference| json!([{"id": "a", "autocreate": true, "autodelete": true, "resource": {"reference": reference}}]);
    let mut scripts = vec![
        json!({"test": every_result}),
        json!({"setup": {"action": [read("Patient/a")]}, "test": [passing()], "teardown": refused}),
        json!({"setup": refused, "test": [passing()]}),
        json!({"fixture": fixture(MARKUP), "test": [passing()]}),
        json!({"fixture": fixture("#a"), "contained": [{"resourceType": "Patient", "id": "a"}], "test": [passing()]}),
        json!({"variable": [{"name": "input", "hint": MARKUP}], "test": [test("Skipped", &[read("${input}")])]}),
        json!({"test": [asserting(json!({"defaultManualCompletion": "stop", "operator": "manualEval"})), passing()]}),
        json!({}),
    ];
    scripts.extend(NAMES.map(|name| json!({"id": name, "title": name, "url": name, "test": [passing()]})));
    scripts
}

/// Runs the scripts against a server of this version, and gives the files of their reports.
fn reports(workspace: &Workspace, version: &'static str) -> Vec<PathBuf> {
    let server = Stub::bare(move |request| match request.target.as_str() {
        "metadata" => Reply::capabilities(version),
        "Patient/refused" => Reply::outcome(500, MARKUP),
        _ => Reply::json(200, &json!({"resourceType": "Patient", "id": "a"})),
    });
    let scripts = awkward_scripts();
    let count = scripts.len() + 1;
    for (number, mut script) in scripts.into_iter().enumerate() {
        script["resourceType"] = "TestScript".into();
        workspace.write(&format!("my suite/é {number}.json"), format!("{script:#}"));
    }
    workspace.write("my suite/broken.json", r#"{"resourceType": "TestScript", <b>"#);
    workspace.write("my suite/suite.yaml", "adapt: [{headers: {X-Note: '<b> & </b>'}}]");
    workspace.write("preset.yaml", format!("url: {}\nxml: false\ndisposable: true", server.url()));
    let run = workspace.run(&["my suite", "-P", "preset", "--report-fhir", "reports"]);
    for result in ["pass", "warning", "fail", "error", "skip", "omit"] {
        assert!(run.test_results().contains(&result), "no {result}:\n{}", run.console);
    }
    assert!(version.starts_with(run.scripts()[0]["fhirVersion"].as_str().unwrap()));
    let files = fs::read_dir(workspace.path().join("reports")).unwrap();
    let files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), count);
    files
}

/// The errors in each file.
fn validate(peer: &Path, version: &str, files: &[PathBuf]) -> Vec<Vec<String>> {
    let output =
        Command::new(peer).args(["validate", "--fhir-version", version]).args(files).output().unwrap();
    let outcomes = String::from_utf8(output.stdout).unwrap();
    assert_eq!(outcomes.lines().count(), files.len(), "{}", String::from_utf8_lossy(&output.stderr));
    let errors = |(file, outcome): (&PathBuf, &str)| {
        let outcome: Value = outcome.parse().unwrap();
        let issues = list(&outcome["issue"]).iter();
        issues
            .filter(|issue| issue["severity"] == "error" || issue["severity"] == "fatal")
            .map(|issue| format!("{version} {} {} {}", file.display(), issue["expression"], issue["details"]))
            .collect()
    };
    files.iter().zip(outcomes.lines()).map(errors).collect()
}

#[test]
fn the_hl7_validator_accepts_every_report() {
    let (Some(peer), Some(())) = (needs::shared("peers/peer"), needs::program("java")) else { return };
    for version in ["3.0.2", "4.0.1", "4.3.0", "5.0.0"] {
        let workspace = Workspace::default();
        let mut files = reports(&workspace, version);
        // One file is wrong on purpose, to show that the validator is looking.
        let wrong = fs::read_to_string(&files[0]).unwrap().replacen(r#""status""#, r#""state""#, 1);
        files.push(workspace.write("wrong.json", wrong));
        let mut errors = validate(&peer, &version[..3], &files);
        assert!(!errors.pop().unwrap().is_empty());
        assert!(errors.concat().is_empty(), "{}", errors.concat().join("\n"));
    }
}
