//! The issues of an OperationOutcome, in JSON or XML: <https://hl7.org/fhir/operationoutcome.html>

use std::fmt;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resource {
    resource_type: String,
    issue: Vec<Issue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Issue {
    severity: String,
    code: String,
    details: Details,
    diagnostics: String,
    expression: Vec<String>,
    location: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    text: String,
    coding: Vec<Coding>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Coding {
    display: String,
}

/// The gravest first. None for any other body, and for an outcome too odd to summarise.
pub fn issues(body: &[u8]) -> Option<Vec<Issue>> {
    let body = str::from_utf8(body).ok()?.trim_start_matches('\u{feff}').trim_start();
    let mut issues = if body.starts_with('<') { from_xml(body) } else { from_json(body) }?;
    issues.sort_by_key(|issue| {
        ["fatal", "error", "warning"].iter().take_while(|s| **s != issue.severity).count()
    });
    issues.iter().any(|issue| !issue.severity.is_empty()).then_some(issues)
}

fn from_json(body: &str) -> Option<Vec<Issue>> {
    let resource: Resource = serde_json::from_str(body).ok()?;
    (resource.resource_type == "OperationOutcome").then_some(resource.issue)
}

fn from_xml(body: &str) -> Option<Vec<Issue>> {
    let mut reader = Reader::from_str(body);
    reader.config_mut().expand_empty_elements = true;
    let mut path: Vec<String> = Vec::new();
    let mut issues = Vec::new();
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) => {
                path.push(element.local_name().as_ref().to_owned());
                match &path[..] {
                    [root] if root != "OperationOutcome" => return None,
                    [_, name] if name == "issue" => issues.push(Issue::default()),
                    [_, name, within @ ..] if name == "issue" && within.len() <= 3 => {
                        issues.last_mut()?.set(&within.join("."), value(&element).unwrap_or_default());
                    }
                    _ => {}
                }
            }
            Event::End(_) => drop(path.pop()),
            Event::Eof => return path.is_empty().then_some(issues),
            _ => {}
        }
    }
}

fn value(element: &BytesStart) -> Option<String> {
    let attribute = element.try_get_attribute("value").ok()??;
    Some(attribute.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}

impl Issue {
    fn set(&mut self, path: &str, value: String) {
        match path {
            "severity" => self.severity = value,
            "code" => self.code = value,
            "details.text" => self.details.text = value,
            "details.coding.display" => self.details.coding.push(Coding { display: value }),
            "diagnostics" => self.diagnostics = value,
            "expression" => self.expression.push(value),
            "location" => self.location.push(value),
            _ => {}
        }
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.severity)?;
        if !self.code.is_empty() {
            write!(f, " ({})", self.code)?;
        }
        if let Some(place) = self.expression.first().or(self.location.first()) {
            write!(f, " at {place}")?;
        }
        let details = match self.details.coding.first() {
            Some(coding) if self.details.text.is_empty() => &coding.display,
            _ => &self.details.text,
        };
        if !self.diagnostics.contains(details) {
            write!(f, ": {details}")?;
        }
        if !self.diagnostics.is_empty() {
            write!(f, ": {}", self.diagnostics)?;
        }
        Ok(())
    }
}
