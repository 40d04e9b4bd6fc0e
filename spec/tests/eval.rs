//! `assay eval`, through the binary.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use assay_spec::assay;

const JSON: &str = r#"{"resourceType": "Observation", "status": "final", "valueQuantity": {"value": 1.50}}"#;
const XML: &str = r#"<Observation xmlns="http://hl7.org/fhir">
  <status value="final"/><valueQuantity><value value="1.50"/></valueQuantity></Observation>"#;
const YAML: &str = "resourceType: Observation\nstatus: final\nvalueQuantity:\n  value: 1.50\n";

struct Answer {
    code: i32,
    out: String,
    err: String,
}

fn eval(arguments: &[&str], input: &str) -> Answer {
    let mut command = assay();
    command.arg("eval").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // The command may end before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Answer { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

#[track_caller]
fn prints(arguments: &[&str], input: &str, expected: &str) -> String {
    let answer = eval(arguments, input);
    assert_eq!((answer.code, answer.out.trim_end()), (0, expected), "{}", answer.err);
    answer.err
}

#[track_caller]
fn fails(arguments: &[&str], input: &str, code: i32, message: &str) {
    let answer = eval(arguments, input);
    assert_eq!((answer.code, &*answer.out), (code, ""), "{}", answer.err);
    assert!(answer.err.contains(message), "{}", answer.err);
}

#[test]
fn reads_each_format_from_a_file_or_standard_input() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("a.json", JSON), ("a.xml", XML), ("a.yaml", YAML)] {
        let file = folder.path().join(name);
        fs::write(&file, text).unwrap();
        prints(&["status | value", file.to_str().unwrap()], "", r#"["final",{"value":1.50}]"#);
        prints(&["value.value", "-"], text, "[1.50]");
    }
}

#[test]
fn without_a_file_the_focus_is_empty() {
    prints(&["status"], JSON, "[]");
    prints(&["-1 + 3"], "", "[2]");
    prints(&["@2020-01-31 + 1 month | 2 'mg'"], "", r#"["2020-02-29","2 'mg'"]"#);
}

#[test]
fn variables_are_strings() {
    prints(&["%a & %b", "--var", "a=1", "--var", "b=x=y"], "", r#"["1x=y"]"#);
    fails(&["%a"], "", 1, "there is no variable %a");
    fails(&["%a", "--var", "a"], "", 2, "NAME=VALUE");
}

#[test]
fn the_version_chooses_the_model() {
    let patient = r#"{"resourceType": "Patient"}"#;
    prints(&["--fhir-version", "3.0", "animal", "-"], patient, "[]");
    fails(&["animal", "-"], patient, 1, "Patient has no element `animal`");
}

#[test]
fn types_are_checked_unless_lenient() {
    fails(&["staus", "-"], JSON, 1, "did you mean `status`?");
    prints(&["--lenient", "staus", "-"], JSON, "[]");
    assert!(prints(&["valueQuantity.value", "-"], JSON, "[1.50]").contains("warning"));
    fails(&["--strict", "valueQuantity.value", "-"], JSON, 1, "value.ofType(Quantity)");
    assert_eq!(prints(&["--strict", "value.ofType(Quantity).value", "-"], JSON, "[1.50]"), "");
}

#[test]
fn errors_point_into_the_expression() {
    fails(&["'é' +\n  'é'.lenght()"], "", 2, "\n    'é'.lenght()\n        ^");
    fails(&["(1 | 2).single()"], "", 1, "\n  (1 | 2).single()\n          ^");
}

#[test]
fn an_unreadable_file_is_named_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("broken.json");
    fails(&["id", file.to_str().unwrap()], "", 2, "broken.json");
    fs::write(&file, "{\"resourceType\": \"Patient\",\n\"id\": }").unwrap();
    fails(&["id", file.to_str().unwrap()], "", 2, "broken.json:2:");
}

#[test]
fn trace_goes_to_standard_error() {
    assert_eq!(prints(&["status.trace('seen').count()", "-"], JSON, "[1]"), "seen: [\"final\"]\n");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = assay().args(["eval", "1"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
}
