//! The secrets that a login or its answer gives away by their names, before any request has used them.

use memchr::memmem;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::Message;
use crate::mask::{is_secret_name, secret_parameters};

/// Shorter values are settings, such as `"auth": "none"`.
const SHORTEST_SECRET: usize = 8;

/// A login or a token's answer is far smaller.
const LARGEST_BODY: usize = 64 * 1024;

/// Of FHIR's resources, only Parameters carries a login.
pub(crate) fn secrets(message: &Message<&str, &[u8]>) -> Vec<String> {
    let body = if message.body.len() > LARGEST_BODY { &[] } else { message.body };
    let holds = |word: &str| memmem::find(body, word.as_bytes()).is_some();
    let is_form = |(name, value): &(&str, &str)| {
        name.eq_ignore_ascii_case("content-type") && value.contains("x-www-form-urlencoded")
    };
    let text = || String::from_utf8_lossy(body);
    let mut found = match body.trim_ascii_start().first() {
        Some(b'{' | b'[') if holds("\"resourceType\"") && !holds("\"Parameters\"") => Vec::new(),
        Some(b'{' | b'[') => in_json(&serde_json::from_slice(body).unwrap_or_default()),
        Some(b'<') if holds("\"http://hl7.org/fhir\"") && !holds("<Parameters") => Vec::new(),
        Some(b'<') => in_xml(&text()),
        _ if message.headers.iter().any(is_form) => in_form(&text()),
        _ => Vec::new(),
    };
    found.retain(|value| value.len() >= SHORTEST_SECRET);
    found
}

fn in_form(form: &str) -> Vec<String> {
    let spellings = |value: &str| [value.into(), percent_decode_str(value).decode_utf8_lossy().into()];
    secret_parameters(form.trim()).flat_map(spellings).collect()
}

fn in_json(json: &Value) -> Vec<String> {
    let is_named_secret = json["name"].as_str().is_some_and(is_secret_name);
    let of_member = |(key, value): (&String, &Value)| match value {
        Value::String(text) if is_secret_name(key) || (is_named_secret && key.starts_with("value")) => {
            vec![text.clone()]
        }
        _ => in_json(value),
    };
    match json {
        // A longer list holds rows, whose keys are no credentials.
        Value::Array(items) if items.len() == 1 || items.iter().all(|it| it["name"].is_string()) => {
            items.iter().flat_map(in_json).collect()
        }
        Value::Object(members) => members.iter().flat_map(of_member).collect(),
        _ => Vec::new(),
    }
}

/// An element's text, or the `value` that follows a parameter's `name`.
fn in_xml(xml: &str) -> Vec<String> {
    let mut follows_secret_name = false;
    let of_tag = |(tag, text): (&str, &str)| {
        let name = tag.split_whitespace().next().unwrap_or_default();
        let value = tag.split_once(" value=").and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
        let secret =
            if is_secret_name(name) { Some(text.trim()) } else { value.filter(|_| follows_secret_name) };
        follows_secret_name = name == "name" && value.is_some_and(is_secret_name);
        secret.map(str::to_owned)
    };
    let opening = xml.split('<').filter(|piece| !piece.starts_with('/'));
    opening.filter_map(|piece| piece.split_once('>')).filter_map(of_tag).collect()
}
