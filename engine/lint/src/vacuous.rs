//! Asserts that hold whatever a server does.

use assay_fhir::FhirVersion;
use assay_fhirpath::{Expression, NoHost};
use assay_script::{Assert, Check, Compiled, Operator, Query, QueryLanguage, Selector};

/// Each gives exactly one item, whatever its input.
const ALWAYS_ONE: [&str; 3] = [".exists()", ".empty()", ".count()"];

/// Why a check cannot fail.
pub(crate) fn reason(check: &Check, assert: &Assert) -> Option<&'static str> {
    match check {
        Check::Compare { selector, operator, expected } => {
            let expected = expected.as_ref().map_or(Some(""), |expected| expected.as_literal())?;
            match selector {
                Selector::Status => status(*operator, expected),
                Selector::Query(query) if query.language == QueryLanguage::FhirPath => {
                    expression(query, *operator, expected)
                }
                _ => None,
            }
        }
        Check::CompareToSource {
            selector: Selector::Query(own),
            operator: Operator::Equals,
            source_id,
            source_query,
        } => {
            let is_same =
                assert.source_id.as_ref() == Some(source_id) && own.template == source_query.template;
            (is_same && !assert.reads_request).then_some("it compares a value with itself")
        }
        Check::Minimum { fixture_id: id, within: None } | Check::Expected { source_id: id, .. } => {
            (assert.source_id.as_ref() == Some(id) && !assert.reads_request)
                .then_some("it compares its source with itself")
        }
        Check::Count { operator, expected } => no_lower_bound(*operator, expected.as_literal()?),
        _ => None,
    }
}

fn status(operator: Operator, expected: &str) -> Option<&'static str> {
    let codes: Vec<u16> = expected.split(',').map(|code| code.trim().parse().ok()).collect::<Option<_>>()?;
    let always = match (operator, &codes[..]) {
        (Operator::NotEquals | Operator::NotIn, _) => codes.iter().all(|code| !(100..600).contains(code)),
        (Operator::GreaterThan, &[status]) => status < 200,
        (Operator::AtLeast, &[status]) => status <= 200,
        (Operator::LessThan, &[status]) => status >= 600,
        (Operator::AtMost, &[status]) => status >= 599,
        _ => false,
    };
    always.then_some("every status passes it")
}

fn no_lower_bound(operator: Operator, expected: &str) -> Option<&'static str> {
    let bound: i64 = expected.trim().parse().ok()?;
    matches!((operator, bound), (Operator::AtLeast, ..=0) | (Operator::GreaterThan, ..0))
        .then_some("a count is never below zero")
}

fn expression(query: &Query, operator: Operator, expected: &str) -> Option<&'static str> {
    let text = query.template.text().trim();
    let ending = ALWAYS_ONE.into_iter().find(|ending| text.ends_with(ending) && is_path(text));
    match operator {
        Operator::NotEmpty | Operator::Exists if ending.is_some() => {
            Some("the expression always gives a value, even if that is false or 0")
        }
        _ if ending == Some(".count()") => no_lower_bound(operator, expected),
        Operator::Eval => always_true(query, text),
        Operator::Equals if expected == "true" => always_true(query, text),
        _ => None,
    }
}

fn always_true(query: &Query, text: &str) -> Option<&'static str> {
    if let Ok(Ok(compiled)) = query.bind(|_| Err(()))
        && let Compiled::FhirPath(expression) = &*compiled
        && is_constant_truth(expression)
    {
        return Some("the expression is true without reading anything");
    }
    if [" implies ", " xor "]
        .iter()
        .any(|operator| text.contains(operator) && split(text, operator).len() > 1)
    {
        return None;
    }
    let alternatives = split(text, " or ");
    let has_opposite = |one: &&str| {
        one.strip_suffix(".exists()").filter(|path| is_path(path)).is_some_and(|path| {
            let opposites = [".empty()", ".exists().not()"];
            alternatives
                .iter()
                .filter_map(|other| other.strip_prefix(path))
                .any(|rest| opposites.contains(&rest))
        })
    };
    let counts_from_zero = |one: &&str| {
        one.rsplit_once(".count()").is_some_and(|(path, rest)| {
            matches!(rest.replace(' ', "").as_str(), ">=0" | ">-1") && is_path(path)
        })
    };
    if alternatives.contains(&"true") {
        Some("one of its alternatives is `true`")
    } else if alternatives.iter().any(has_opposite) {
        Some("it accepts both an element and its absence")
    } else {
        alternatives.iter().any(counts_from_zero).then_some("a count is never below zero")
    }
}

fn is_constant_truth(expression: &Expression) -> bool {
    let reads_outside =
        ["%", "now(", "today(", "timeOfDay("].iter().any(|sign| expression.source().contains(sign));
    expression.ignores_focus()
        && !reads_outside
        && expression
            .evaluate(&[], FhirVersion::R4, &NoHost)
            .is_ok_and(|items| matches!(&items[..], [only] if only.as_bool() == Some(true)))
}

/// Whether it has no operator outside its brackets.
fn is_path(text: &str) -> bool {
    outermost(text).all(|(_, character)| character.is_alphanumeric() || "._%$".contains(character))
}

fn split<'t>(text: &'t str, operator: &str) -> Vec<&'t str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, _) in outermost(text).filter(|(at, _)| text[*at..].starts_with(operator)) {
        parts.push(text[start.min(at)..at].trim());
        start = at + operator.len();
    }
    parts.push(text[start..].trim());
    parts
}

/// The characters that lie in no brackets and no quotes.
fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    text.char_indices().filter(move |&(_, character)| {
        match (quote, character) {
            (Some(_), _) if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = quote.filter(|_| character != open),
            (None, '\'' | '`') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            (None, _) => return depth == 0,
        }
        false
    })
}
