//! The keys with which an assert deals with a step's several messages.

use super::comparison::meaningless;
use super::fields::{Fields, named_values};
use crate::{Check, Comparison, Messages, Operator, Selector, Template, Which};

pub(super) fn messages(fields: &mut Fields<'_>) -> Messages {
    let key = if fields.all("row").next().is_some() { "row" } else { "message" };
    if key == "row" && fields.text("message").is_some() {
        fields.reject("an assert takes only one of `row` and `message`");
    }
    let which = fields.text(key).map(|text| match text {
        "all" => Ok(Which::All),
        "any" => Ok(Which::Any),
        "first" => Ok(Which::Number(1)),
        "last" => Ok(Which::Last),
        _ => text
            .parse()
            .ok()
            .filter(|&number| number > 0)
            .map(Which::Number)
            .ok_or_else(|| format!("`{key}` is all, any, first, last or a number from 1, not `{text}`")),
    });
    Messages {
        which: fields.accept(which.transpose()).flatten(),
        reads_commit: fields.code("reply", &[("commit", true), ("application", false)]) == Some(true),
        pair_by: fields.each("pairBy", |text| text.parse().map_err(|fault| format!("`pairBy`: {fault}"))),
    }
}

pub(super) fn field(fields: &mut Fields<'_>) -> Option<Selector> {
    let path = fields.text("field")?.parse();
    fields.accept(path).map(Selector::Field)
}

pub(super) fn count(fields: &mut Fields<'_>, operator: Option<Operator>) -> Option<Check> {
    let expected: Template = fields.template("count")?;
    let operator = operator.unwrap_or(Operator::Equals);
    if !operator.is_ordering()
        && !matches!(operator, Operator::Equals | Operator::NotEquals | Operator::In | Operator::NotIn)
    {
        fields.reject(meaningless(operator, "count"));
    }
    Some(Check::Count { operator, expected })
}

pub(super) fn comparisons(fields: &mut Fields<'_>) -> Vec<Check> {
    let comparison = Comparison { include: fields.strings("include"), exclude: fields.strings("exclude") };
    let expected = fields.string("expected");
    let by_field = fields.code("golden", &[("fields", true), ("bytes", false)]);
    let has_lists = !comparison.include.is_empty() || !comparison.exclude.is_empty();
    if has_lists && expected.is_none() && by_field != Some(true) {
        fields.reject("`include` and `exclude` go with `expected` or `golden: fields`");
    }
    let golden = by_field.map(|by_field| Check::Golden(by_field.then(|| comparison.clone())));
    expected.map(|source_id| Check::Expected { source_id, comparison }).into_iter().chain(golden).collect()
}

pub(super) fn severities(fields: &mut Fields<'_>, has_profile: bool) -> Vec<(String, String)> {
    let given = named_values(fields, "severity", "code");
    if !given.is_empty() && !has_profile {
        fields.reject("`severity` goes with `validateProfileId`");
    }
    given.into_iter().map(|(code, weight)| (code, weight.text().to_owned())).collect()
}
