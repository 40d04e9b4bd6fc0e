//! The findings as a person reads them.

use assay_spec::Workspace;
use serde_json::json;

use crate::samples::{active, patient, profile, url};
use crate::validated::{validate, validate_stdin};

#[test]
fn a_finding_shows_its_place_its_line_and_its_rule() {
    let workspace = Workspace::default();
    workspace.write("profile.json", profile("a", "Patient.active").to_string());
    workspace.write("p.json", "{\n  \"resourceType\": \"Patient\",\n  \"name\": [{\"text\": \"é\", \"period\": {\"end\": \"soon\"}}]\n}");
    validate(&workspace, "p.json --profile profile.json")
        .says("p.json:3:44: error[primitive] Patient.name[0].period.end\n")
        .says("  | \"name\": [{\"text\": \"é\", \"period\": {\"end\": \"soon\"}}]\n  |                                          ^\n")
        .says(&format!("rule: {}#Patient.active", url("a")))
        .says("1 invalid (2 errors)");
}

#[test]
fn a_long_line_is_cut_around_the_finding() {
    let long = "x".repeat(5000);
    let run = validate_stdin(
        &patient(json!({"name": [{"text": long}], "birthDate": "soon", "address": [{"text": long}]})),
        "-",
    );
    assert!(run.stdout.lines().all(|line| line.chars().count() < 120), "{}", run.stdout);
    run.says("\"birthDate\":\"soon\"");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let workspace = Workspace::default();
    workspace.write(
        "p.json",
        "{\"resourceType\": \"Patient\", \"birthDate\": \"\\u001b[2J\u{9b}\u{202e}\", \"\\u0007\": 1}",
    );
    workspace.write("raw.json", "{\"resourceType\": \"\x1b[2J\"}");
    let run = validate(&workspace, "p.json raw.json absent\x1b.json").exits(1).says("\\u{1b}[2J");
    assert!(
        !run.stdout.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
        "{:?}",
        run.stdout
    );
    validate(&workspace, "p.json --profile urn:\x1b[2J").exits(2).never_says("\x1b");
}

#[test]
fn what_was_not_checked_is_grouped_unless_verbose() {
    let lines = vec![patient(json!({"meta": {"profile": [url("elsewhere")]}})); 30].join("\n");
    let brief =
        validate_stdin(&lines, "-").exits(0).says("in 30 places").says("and 29 more").says("30 not checked");
    assert_eq!(brief.stdout.matches(&url("elsewhere")).count(), 1);
    assert_eq!(validate_stdin(&lines, "- --verbose").stdout.matches("not checked[").count(), 30);
}

#[test]
fn information_is_shown_only_if_verbose() {
    assert_eq!(validate_stdin(&active(), "-").stdout, "1 valid\n");
    validate_stdin(&active(), "- --verbose").exits(0).says("information[");
}
