//! The keys with which an assert reads a table, a program's output or any text, or leaves that to code or a person.

use super::Loader;
use super::comparison::meaningless;
use super::fields::Fields;
use crate::{Check, ChecklistItem, Operator, Portion, Selector, Template};

/// Beside one of these, `column` says where to look, and is not itself compared.
const READ_A_PAYLOAD: [&str; 9] = [
    "expression",
    "path",
    "field",
    "text",
    "validateProfileId",
    "minimumId",
    "expected",
    "golden",
    "javascript",
];

pub(super) fn portion(fields: &mut Fields<'_>) -> Portion {
    Portion {
        lines: None,
        table: fields.index("table"),
        column: fields.string("column").filter(|_| reads_a_payload(fields)),
        is_stderr: fields.code("stream", &[("stderr", true), ("stdout", false)]) == Some(true),
    }
}

pub(super) fn column(fields: &mut Fields<'_>) -> Option<Selector> {
    fields.string("column").filter(|_| !reads_a_payload(fields)).map(Selector::Column)
}

fn reads_a_payload(fields: &Fields<'_>) -> bool {
    READ_A_PAYLOAD.iter().any(|key| fields.all(key).next().is_some())
}

pub(super) fn texts(fields: &mut Fields<'_>, operator: Option<Operator>) -> Vec<Check> {
    use Operator::*;
    let texts: Vec<Template> = fields.strings("text").into_iter().map(Template::new).collect();
    let operator = operator.unwrap_or(Contains);
    if !texts.is_empty()
        && !matches!(
            operator,
            Contains | NotContains | ContainsOneOf | Equals | NotEquals | Matches | NotMatches
        )
    {
        fields.reject(meaningless(operator, "text"));
    }
    match operator {
        ContainsOneOf if texts.is_empty() => fields.reject("`containsOneOf` goes with a list in `text`"),
        ContainsOneOf => return vec![Check::OneOf(texts)],
        _ => {}
    }
    texts
        .into_iter()
        .map(|text| Check::Compare { selector: Selector::Text, operator, expected: Some(text) })
        .collect()
}

impl<'d> Loader<'d> {
    /// Those that code or a person decides.
    pub(super) fn delegated_checks(&mut self, fields: &mut Fields<'d>) -> Vec<Check> {
        let items = fields.each_nested("checklist", &["check", "document"], |item| {
            let check = item.template("check").ok_or("each item of a `checklist` needs a `check`")?;
            Ok(ChecklistItem { check, document: item.template("document") })
        });
        let code = self.code(fields, "javascript").map(Check::JavaScript);
        code.into_iter().chain(items.into_iter().map(Check::ChecklistItem)).collect()
    }
}
