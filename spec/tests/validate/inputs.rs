//! What can be validated, the JSON form of the findings, and the exit codes.

use assay_spec::{Workspace, list};
use serde_json::json;

use crate::samples::{active, bare, invalid, patient, profile, url};
use crate::validated::{errors, position, validate, validate_stdin};

#[test]
fn each_format_is_valid_or_invalid_at_its_own_line() {
    let workspace = Workspace::default();
    let templates = [
        ("p.json", "{\n\"resourceType\": \"Patient\",\n\"birthDate\": \"DATE\"\n}"),
        ("p.xml", "<Patient xmlns=\"http://hl7.org/fhir\">\n\n<birthDate value=\"DATE\"/>\n</Patient>"),
        ("p.yaml", "# A comment\nresourceType: Patient\nbirthDate: DATE\n"),
    ];
    for (file, template) in templates {
        let (good, bad) = (template.replace("DATE", "2001-02-03"), template.replace("DATE", "soon"));
        workspace.write(file, &good);
        validate(&workspace, file).exits(0).says("1 valid");
        validate_stdin(&good, "-").exits(0);
        workspace.write(file, &bad);
        for run in
            [validate(&workspace, &format!("{file} --format json")), validate_stdin(&bad, "- --format json")]
        {
            let outcomes = run.exits(1).outcomes();
            let issue = errors(&outcomes[0])[0];
            assert_eq!(
                (&issue["expression"], position(issue)[0]),
                (&json!(["Patient.birthDate"]), 3),
                "{file}"
            );
        }
    }
}

#[test]
fn an_issue_has_our_code_its_place_and_its_rule() {
    let workspace = Workspace::default();
    workspace.write("profile.json", profile("a", "Patient.active").to_string());
    workspace.write("p.json", format!("\n  {}", bare()));
    let outcomes = validate(&workspace, "p.json --profile profile.json --format json").exits(1).outcomes();
    let issue = errors(&outcomes[0])[0];
    let coding =
        json!([{"system": "https://fhir-assay.example/CodeSystem/finding", "code": "cardinality-min"}]);
    assert_eq!(issue["details"]["coding"], coding);
    assert!(issue["details"]["text"].as_str().unwrap().contains("active"));
    assert_eq!(issue["diagnostics"], url("a") + "#Patient.active");
    assert_eq!((&issue["expression"], position(issue)), (&json!(["Patient"]), [2, 3]));
    assert_eq!(outcomes[0]["extension"][0]["valueString"], "p.json");
}

#[test]
fn every_outcome_is_itself_valid_and_has_an_issue() {
    let workspace = Workspace::default();
    workspace.write("in/clean.json", r#"{"resourceType": "Parameters"}"#);
    workspace.write("in/invalid.json", invalid());
    workspace.write("in/broken.json", "{");
    let run = validate(&workspace, "in absent.json --format json").exits(1);
    assert!(run.outcomes().iter().all(|outcome| !list(&outcome["issue"]).is_empty()));
    // Columns are integers, as HL7's validator writes them, though the extension's definition says string.
    let outcomes = run.stdout.replace("issue-col", "issue-line");
    assert_eq!(validate_stdin(&outcomes, "- --format json").exits(0).verdicts(), [true; 4]);
}

#[test]
fn what_does_not_parse_is_invalid() {
    let workspace = Workspace::default();
    let deep = format!(r#"{{"resourceType": "Patient", "extension": {}"#, "[".repeat(100_000));
    let cases: [(&str, &[u8]); 7] = [
        ("empty.json", b""),
        ("cut.json", b"{\"resourceType\": \"Pat"),
        ("other.json", b"{\"name\": \"x\"}"),
        ("latin.json", b"{\"resourceType\": \"Patient\", \"id\": \"\xe9\"}"),
        ("deep.json", deep.as_bytes()),
        ("cut.xml", b"<Patient xmlns=\"http://hl7.org/fhir\">"),
        ("bad.yaml", b"resourceType: [Patient"),
    ];
    for (file, content) in cases {
        workspace.write(file, content);
        validate(&workspace, file).exits(1).says("error[syntax]");
    }
}

#[test]
fn the_deepest_resource_fits_the_stack() {
    let nest = |inner, _| json!({"url": "part", "extension": [inner]});
    let mut extension = (0..95).fold(json!({"url": "part", "valueDate": "soon"}), nest);
    extension["url"] = json!("http://example.org/deep");
    validate_stdin(&patient(json!({"extension": [extension]})), "-").exits(1).says("soon");
}

#[test]
fn ndjson_gives_one_outcome_for_each_line_in_order() {
    let lines: Vec<String> = (0..1000).map(|n| if n % 7 == 3 { invalid() } else { active() }).collect();
    let expected: Vec<bool> = (0..1000).map(|n| n % 7 != 3).chain([false, true]).collect();
    let text = format!("{}\r\n\n{{broken\n{}", lines.join("\n"), active());
    let workspace = Workspace::default();
    workspace.write("export.ndjson", &text);
    for run in
        [validate(&workspace, "export.ndjson --format json -j 8"), validate_stdin(&text, "- --format json")]
    {
        assert_eq!(run.verdicts(), expected);
        let outcomes = run.exits(1).outcomes();
        assert_eq!([3, 1000].map(|n| position(errors(&outcomes[n])[0])[0]), [4, 1002]);
    }
    validate_stdin(&[active(), active()].join("\n"), "-").exits(0).says("2 valid");
}

#[test]
fn a_folder_gives_its_resources_in_order_of_name() {
    let workspace = Workspace::default();
    workspace.write("in/b/c.ndjson", [active(), active()].join("\n"));
    workspace.write("in/a.json", active());
    for (file, content) in
        [("in/.hidden/x.json", "{"), ("in/notes.txt", "{"), ("in/package.json", "{}"), ("in/ci.yaml", "a: b")]
    {
        workspace.write(file, content);
    }
    validate(&workspace, "in").exits(0).says("3 valid").says("not FHIR resources: 2 files");
    workspace.write("in/b/a.json", "{");
    workspace.write("first.json", invalid());
    assert_eq!(
        validate(&workspace, "first.json in --format json").exits(1).verdicts(),
        [false, true, false, true, true]
    );
}

#[test]
fn nothing_to_validate_or_an_unreadable_file_is_inconclusive() {
    let workspace = Workspace::default();
    workspace.write("empty/notes.txt", "");
    workspace.write("good.json", active());
    workspace.write("bad.json", invalid());
    validate(&workspace, "empty").exits(3).says("Nothing was validated");
    validate_stdin("\n", "-").exits(3);
    validate(&workspace, "absent.json good.json").exits(3).says("absent.json").says("1 valid, 1 unreadable");
    assert_eq!(
        validate(&workspace, "absent.json bad.json --format json").exits(1).verdicts(),
        [false, false]
    );
}

#[test]
fn what_is_not_checked_is_a_warning_that_fails_only_on_request() {
    let claims = patient(json!({"meta": {"profile": [url("elsewhere")]}}));
    let outcomes = validate_stdin(&claims, "- --format json").exits(0).outcomes();
    assert!(list(&outcomes[0]["issue"]).iter().any(|issue| issue["severity"] == "warning"));
    validate_stdin(&claims, "- --fail-on warning").exits(1);
    validate_stdin(&active(), "- --fail-on warning").exits(0);
}

#[test]
fn the_version_and_example_urls_are_the_users_choice() {
    let r5_only = r#"{"resourceType": "Permission", "status": "active", "combining": "deny-overrides"}"#;
    validate_stdin(r5_only, "- --fhir-version 5.0").exits(0);
    validate_stdin(r5_only, "-").exits(1);
    let example = patient(json!({"identifier": [{"system": "http://example.org/mrn", "value": "1"}]}));
    validate_stdin(&example, "-").exits(0);
    validate_stdin(&example, "- --no-example-urls").exits(1);
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_validated_once() {
    let workspace = Workspace::default();
    workspace.write("data/a.json", active());
    workspace.write("elsewhere/b.json", invalid());
    assert_eq!(validate(&workspace, "data --format json").verdicts(), [true]);
    for (name, target) in [("data/more", "../elsewhere"), ("data/same", "../elsewhere"), ("data/up", ".")] {
        std::os::unix::fs::symlink(target, workspace.path().join(name)).unwrap();
    }
    assert_eq!(validate(&workspace, "data --format json").verdicts(), [true, false]);
}
