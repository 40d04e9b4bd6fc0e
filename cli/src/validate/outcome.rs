//! Findings as an OperationOutcome.

use assay_document::push_json_string;
use assay_validator::{Finding, Severity};

use super::check::{UNREADABLE, about_input};
use super::inputs::Input;

const FINDING_CODES: &str = "https://fhir-assay.example/CodeSystem/finding";
const FILE: &str = "http://hl7.org/fhir/StructureDefinition/operationoutcome-file";
const LINE: &str = "http://hl7.org/fhir/StructureDefinition/operationoutcome-issue-line";
const COLUMN: &str = "http://hl7.org/fhir/StructureDefinition/operationoutcome-issue-col";

/// One line of JSON. An OperationOutcome must have an issue, so one with no findings says that.
pub fn render(input: &Input, findings: &[Finding]) -> String {
    let no_findings = findings
        .is_empty()
        .then(|| about_input("valid", Severity::Information, "informational", "valid".into()));
    let mut line =
        format!(r#"{{"resourceType":"OperationOutcome","extension":[{{"url":"{FILE}","valueString":"#);
    push_json_string(&mut line, &input.path.to_string_lossy());
    line += r#"}],"issue":["#;
    for finding in findings.iter().chain(&no_findings) {
        push_issue(&mut line, input, finding);
        line.push(',');
    }
    line.pop();
    line + "]}\n"
}

/// Written by hand, since building a tree for each issue would cost as much as finding it.
fn push_issue(line: &mut String, input: &Input, finding: &Finding) {
    let severity = match finding.severity {
        _ if finding.code == UNREADABLE => "fatal",
        Severity::Error => "error",
        Severity::Warning | Severity::NotChecked => "warning",
        Severity::Information => "information",
    };
    let (number, column) = (input.line.unwrap_or(finding.position.line), finding.position.column);
    let Finding { issue_type, code, .. } = finding;
    *line += &format!(
        r#"{{"extension":[{{"url":"{LINE}","valueInteger":{number}}},{{"url":"{COLUMN}","valueInteger":{column}}}],"#
    );
    *line += &format!(r#""severity":"{severity}","code":"{issue_type}","#);
    *line += &format!(r#""details":{{"coding":[{{"system":"{FINDING_CODES}","code":"{code}"}}],"text":"#);
    push_json_string(line, &finding.message);
    line.push('}');
    if let Some(rule) = &finding.rule {
        *line += r#","diagnostics":"#;
        push_json_string(line, rule);
    }
    if !finding.location.is_empty() {
        *line += r#","expression":["#;
        push_json_string(line, &finding.location);
        line.push(']');
    }
    line.push('}');
}
