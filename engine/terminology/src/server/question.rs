//! What can be asked of a server, and what its response is worth. <https://hl7.org/fhir/terminology-service.html>

use std::time::Duration;

use assay_definitions::split_canonical;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::PAUSE_AFTER_FAILURE;
use crate::{Code, SNOMED_CT};

/// FHIR's issue types by which a server says that it did not get to the end of a question.
const UNFINISHED: [&str; 6] =
    ["too-costly", "not-supported", "incomplete", "exception", "timeout", "transient"];

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':').remove(b'/');

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Question {
    system: Option<String>,
    version: Option<String>,
    code: String,
    topic: Topic,
}

/// What is to be known about a code.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Topic {
    Validity,
    Display { display: String, language: Option<String> },
    Ancestor(String),
    Property(String),
    ValueSet(String),
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Reply {
    Yes,
    No,
    Values(Vec<String>),
    /// The server does not know. The text follows "the terminology server".
    Unknown(String),
    /// The server might know, another time.
    Failed(String),
}

impl Reply {
    pub fn lifetime(&self) -> Duration {
        match self {
            Reply::Failed(_) => PAUSE_AFTER_FAILURE,
            // What the server lacks may soon be loaded into it.
            Reply::Unknown(_) => Duration::from_secs(60 * 60),
            _ => Duration::from_secs(7 * 24 * 60 * 60),
        }
    }
}

impl Question {
    pub fn new(code: Code<'_>, topic: Topic) -> Question {
        let (system, version) = (code.system.map(str::to_owned), code.version.map(str::to_owned));
        Question { system, version, code: code.code.to_owned(), topic }
    }

    /// The question itself, and the searches that show whether a no can be believed.
    pub fn requests(&self) -> impl Iterator<Item = String> {
        std::iter::once(self.request())
            .chain(self.grounds().map(|(kind, url, version)| search(kind, url, version)))
    }

    pub fn request(&self) -> String {
        let (system, version, code) =
            (self.system.as_deref(), self.version.as_deref(), Some(self.code.as_str()));
        let in_system = [("url", system), ("version", version), ("code", code)];
        match &self.topic {
            Topic::Validity => address("CodeSystem/$validate-code", &in_system),
            Topic::Display { display, language } => {
                let shown = [("display", Some(display.as_str())), ("displayLanguage", language.as_deref())];
                address("CodeSystem/$validate-code", &[&in_system[..], &shown].concat())
            }
            Topic::Ancestor(ancestor) => address(
                "CodeSystem/$subsumes",
                &[("system", system), ("version", version), ("codeA", Some(ancestor)), ("codeB", code)],
            ),
            Topic::Property(name) => address(
                "CodeSystem/$lookup",
                &[("system", system), ("version", version), ("code", code), ("property", Some(name))],
            ),
            Topic::ValueSet(canonical) => {
                let (url, release) = split_value_set(canonical);
                let value_set = [("url", Some(url)), ("valueSetVersion", release)];
                let inferred = ("inferSystem", system.is_none().then_some("true"));
                let coding = [("system", system), ("systemVersion", version), ("code", code), inferred];
                address("ValueSet/$validate-code", &[&value_set[..], &coding].concat())
            }
        }
    }

    /// `entry_for` gives the batch's entry for each of `requests`.
    pub fn read_reply<'r>(&self, entry_for: impl Fn(&str) -> &'r Value) -> Reply {
        let entry = entry_for(&self.request());
        let parameters = &entry["resource"];
        if parameters["resourceType"] != "Parameters" {
            return refusal(entry);
        }
        let outcome = named(&parameters["parameter"], "outcome").find_map(value);
        let result = named(&parameters["parameter"], "result").find_map(value);
        match (&self.topic, result.as_deref(), outcome.as_deref()) {
            (Topic::Ancestor(_), _, Some("subsumes" | "equivalent")) => Reply::Yes,
            (Topic::Ancestor(_), _, Some("subsumed-by" | "not-subsumed")) => Reply::No,
            (Topic::Property(name), ..) => property(parameters, name),
            // A server says yes to anything in a code system of which it has a fragment, and adds an issue.
            (_, Some("true"), _) if !has_issue(parameters, &["invalid-code", "not-found"]) => Reply::Yes,
            (_, Some("false"), _) => self.weigh_no(parameters, entry_for),
            _ => Reply::Unknown("cannot tell".to_owned()),
        }
    }

    /// HAPI also says no to a code whose system or value set it lacks.
    fn weigh_no<'r>(&self, parameters: &Value, entry_for: impl Fn(&str) -> &'r Value) -> Reply {
        let message = named(&parameters["parameter"], "message").find_map(value).unwrap_or_default();
        if issues(parameters).any(|issue| UNFINISHED.iter().any(|ty| issue["code"] == *ty)) {
            return Reply::Unknown("could not work it out".to_owned());
        }
        let lacks = ["not-found", "vs-invalid", "cannot-infer"];
        if has_issue(parameters, &lacks) || message.starts_with("Failed to expand") {
            return Reply::Unknown("lacks what it needs to tell".to_owned());
        }
        if has_issue(parameters, &["invalid-code", "invalid-display", "not-in-vs"]) {
            return Reply::No;
        }
        if self.system.is_none() {
            return Reply::Unknown("cannot tell without a code system".to_owned());
        }
        for (kind, url, version) in self.grounds() {
            let entry = entry_for(&search(kind, url, version));
            if entry["resource"]["resourceType"] != "Bundle" {
                return refusal(entry);
            }
            let is_whole = |found: &Value| {
                found["url"] == url
                    && version.is_none_or(|version| found["version"] == version)
                    && (kind == "ValueSet" || found["content"] == "complete")
            };
            if !items(&entry["resource"]["entry"]).any(|found| is_whole(&found["resource"])) {
                return Reply::Unknown(format!("does not have {url} in full"));
            }
        }
        Reply::No
    }

    /// The type, URL and version of each resource that the server must have, for its no to mean no.
    fn grounds(&self) -> impl Iterator<Item = (&'static str, &str, Option<&str>)> {
        let system = self.system.as_deref().map(|url| ("CodeSystem", url, self.version.as_deref()));
        let grounds = match &self.topic {
            Topic::Validity | Topic::Display { .. } => [system, None],
            Topic::ValueSet(canonical) => {
                let (url, version) = split_value_set(canonical);
                [Some(("ValueSet", url, version)), system]
            }
            _ => [None, None],
        };
        grounds.into_iter().flatten()
    }
}

/// In the query of an implicit value set, a `|` is SNOMED CT's own.
fn split_value_set(canonical: &str) -> (&str, Option<&str>) {
    if canonical.contains('?') { (canonical, None) } else { split_canonical(canonical) }
}

/// Only the first page is read, so it names the version. <https://hl7.org/fhir/search.html#escaping>
fn search(kind: &str, url: &str, version: Option<&str>) -> String {
    let escaped = |value: &str| {
        ['\\', ',', '|', '$'].iter().fold(value.to_owned(), |text, it| text.replace(*it, &format!("\\{it}")))
    };
    let (url, version) = (escaped(url), version.map(escaped));
    address(kind, &[("url", Some(&url)), ("version", version.as_deref()), ("_summary", Some("true"))])
}

/// <https://hl7.org/fhir/R4/snomedct.html#implicit>
pub(crate) fn implicit_value_set(kind: &str, value: &str) -> String {
    format!("{SNOMED_CT}?fhir_vs={kind}/{}", utf8_percent_encode(value, ESCAPED))
}

fn address(path: &str, parameters: &[(&str, Option<&str>)]) -> String {
    let given = parameters
        .iter()
        .filter_map(|&(name, value)| Some(format!("{name}={}", utf8_percent_encode(value?, ESCAPED))));
    format!("{path}?{}", given.collect::<Vec<_>>().join("&"))
}

/// An entry without the resource that was asked for.
fn refusal(entry: &Value) -> Reply {
    // The words after the number could echo a credential, into findings and the cache.
    match entry["response"]["status"].as_str().and_then(|status| status.get(..3)?.parse::<u16>().ok()) {
        Some(status @ (400 | 404 | 422)) => Reply::Unknown(format!("answered {status}")),
        Some(status) => Reply::Failed(format!("answered {status}")),
        None => Reply::Failed("answered nothing".to_owned()),
    }
}

/// A server may leave a property out because it does not know it, so none is not an answer.
fn property(parameters: &Value, name: &str) -> Reply {
    let parts = named(&parameters["parameter"], "property").map(|property| &property["part"]);
    let wanted = parts.filter(|parts| named(parts, "code").find_map(value).as_deref() == Some(name));
    let values: Vec<String> = wanted.filter_map(|parts| named(parts, "value").find_map(value)).collect();
    if values.is_empty() { Reply::Unknown(format!("gives no `{name}`")) } else { Reply::Values(values) }
}

/// Whether the response has an issue of one of these types, from HL7's `tx-issue-type`.
fn has_issue(parameters: &Value, types: &[&str]) -> bool {
    let mut codings = issues(parameters).flat_map(|issue| items(&issue["details"]["coding"]));
    codings.any(|coding| types.iter().any(|ty| coding["code"] == *ty))
}

fn issues(parameters: &Value) -> impl Iterator<Item = &Value> {
    named(&parameters["parameter"], "issues").flat_map(|issues| items(&issues["resource"]["issue"]))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn named<'v>(parameters: &'v Value, name: &'v str) -> impl Iterator<Item = &'v Value> {
    items(parameters).filter(move |parameter| parameter["name"] == name)
}

/// A parameter's value of any type, as text. A Coding's is its code.
fn value(parameter: &Value) -> Option<String> {
    let (_, value) = parameter.as_object()?.iter().find(|(key, _)| key.starts_with("value"))?;
    let value = value.get("code").unwrap_or(value);
    Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}
