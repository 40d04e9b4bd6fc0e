//! A baseline as YAML.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use assay_document::{Json, LineIndex};
use assay_record::Verdict;

use super::{Baseline, Entry};
use crate::text;

const FORMAT: &str = "1";
const RESULTS: [Verdict; 5] = [Verdict::Fail, Verdict::Error, Verdict::Skip, Verdict::Warning, Verdict::Omit];
const LONGEST_NOTE: usize = 200;

#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: {message}")]
pub struct BaselineError {
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) message: String,
}

/// A byte offset, and what is wrong there.
type Fault = (usize, String);

impl Baseline {
    /// Takes entries that have no reason yet, which `check_reasons` refuses.
    pub fn parse(name: &str, text: &str) -> Result<Baseline, BaselineError> {
        let error = |line, message| BaselineError { file: name.into(), line, message };
        let root = Json::from_yaml(text, Path::new(name), &mut |_| Err("a baseline is one file".into()))
            .map_err(|fault| error(fault.position.line, fault.message))?;
        let lines = LineIndex::new(text);
        let entries = entries(&root, &lines)
            .map_err(|(offset, message)| error(lines.position(offset).line, message))?;
        Ok(Baseline { name: name.into(), entries })
    }
}

fn entries(root: &Json, lines: &LineIndex) -> Result<Vec<Entry>, Fault> {
    let format = root.get("format");
    match format.and_then(Json::scalar_text) {
        Some(FORMAT) => check_keys(root, &["format", "known"])?,
        Some(other) => {
            let message = format!("it has format {other}, and this version of Assay reads format {FORMAT}");
            return Err((format.unwrap_or(root).offset, message));
        }
        None => return Err((root.offset, format!("a baseline begins with `format: {FORMAT}`"))),
    }
    let Some(known) = root.get("known").filter(|known| !known.is_null()) else { return Ok(Vec::new()) };
    let items = known.as_array().ok_or((known.offset, "`known` must be a list".into()))?;
    let mut listed = HashSet::new();
    let read = |item: &Json| {
        let entry = entry(item, lines.position(item.offset).line)?;
        let is_new = listed.insert((entry.script.clone(), entry.test.clone()));
        if is_new { Ok(entry) } else { Err((item.offset, "this test is listed twice".into())) }
    };
    items.iter().map(read).collect()
}

fn entry(item: &Json, line: u32) -> Result<Entry, Fault> {
    check_keys(item, &["script", "test", "result", "actions", "reason"])?;
    let text = |key: &str| {
        let value = item.get(key).filter(|value| !value.is_null());
        value
            .map(|value| value.scalar_text().ok_or((value.offset, format!("`{key}` must be text"))))
            .transpose()
    };
    let word = text("result")?.unwrap_or("fail");
    let result = RESULTS.into_iter().find(|result| result.as_str() == word).ok_or_else(|| {
        let words = RESULTS.map(Verdict::as_str).join(", ");
        (item.get("result").unwrap_or(item).offset, format!("`result` must be one of {words}"))
    })?;
    Ok(Entry {
        script: text("script")?.ok_or((item.offset, "this entry lacks a `script`".into()))?.into(),
        test: text("test")?.map(str::to_owned),
        result,
        actions: item.get("actions").map(numbers).transpose()?.unwrap_or_default(),
        reason: text("reason")?.unwrap_or_default().trim().into(),
        line,
        note: String::new(),
    })
}

fn numbers(list: &Json) -> Result<Vec<usize>, Fault> {
    let number = |item: &Json| item.scalar_text()?.parse().ok().filter(|&number| number > 0);
    let numbers = list.as_array().and_then(|items| items.iter().map(number).collect());
    numbers.ok_or_else(|| (list.offset, "`actions` must be a list of numbers from 1".into()))
}

fn check_keys(map: &Json, known: &[&str]) -> Result<(), Fault> {
    let keys = known.join(", ");
    let members =
        map.as_object().ok_or_else(|| (map.offset, format!("expected a map with the keys {keys}")))?;
    match members.iter().find(|member| !known.contains(&&*member.key)) {
        Some(member) => Err((member.key_offset, format!("`{}` is none of the keys {keys}", member.key))),
        None => Ok(()),
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# Results that are known not to pass. Every other test must pass.\nformat: {FORMAT}")?;
        writeln!(f, "known:{}", if self.entries.is_empty() { " []" } else { "" })?;
        for Entry { script, test, result, actions, reason, note, .. } in &self.entries {
            writeln!(f, "  - script: {}", quoted(script))?;
            if let Some(test) = test {
                writeln!(f, "    test: {}", quoted(test))?;
            }
            writeln!(f, "    result: {result}")?;
            if !actions.is_empty() {
                writeln!(f, "    actions: {actions:?}")?;
            }
            if reason.is_empty() && !note.is_empty() {
                writeln!(f, "    # {}", text::one_line(&text::clip(note, LONGEST_NOTE)))?;
            }
            writeln!(f, "    reason: {}", quoted(reason))?;
        }
        Ok(())
    }
}

/// As in JSON, but YAML allows fewer characters to stand for themselves.
fn quoted(value: &str) -> String {
    let spell = |c: char| if text::is_unprintable(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    serde_json::Value::from(value).to_string().chars().map(spell).collect()
}
