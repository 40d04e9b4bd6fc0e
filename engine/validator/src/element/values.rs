//! What a rule says of a value itself: fixed, a pattern, a range, a length.

use std::cmp::Ordering;
use std::sync::LazyLock;

use assay_definitions::split_canonical;
use assay_fhir::{Format, Node, SystemType};
use assay_fhirpath::{Expression, Item};
use fancy_regex::Regex;

use crate::finding::Kind;
use crate::profile::Rule;
use crate::walk::Walk;

const FIXED: Kind = Kind::error("fixed-value", "value");
const PATTERN: Kind = Kind::error("pattern-value", "value");
const RANGE: Kind = Kind::error("value-range", "value");
const RANGE_UNKNOWN: Kind = Kind::not_checked("value-range-not-checked");
const LENGTH: Kind = Kind::error("value-length", "value");
const REGEX: Kind = Kind::error("value-regex", "value");
const REGEX_UNUSABLE: Kind = Kind::not_checked("value-regex-not-checked");
const NO_VALUE: Kind = Kind::error("value-required", "required");

/// Where an element departs from a fixed value or a pattern, and how.
pub(crate) struct Mismatch<'a, 'e> {
    pub node: Node<'a>,
    /// What should be at or under the node; nothing if the node should not be there.
    expected: Option<Node<'e>>,
    is_missing_child: bool,
}

impl Mismatch<'_, '_> {
    fn describe(&self, demand: &str) -> String {
        let show = |node: Node<'_>| {
            node.value().map_or_else(|| node.write(Format::Json), |value| format!("`{value}`"))
        };
        match self.expected {
            None => format!("`{}` is not part of the {demand}", self.node.key()),
            Some(expected) if self.is_missing_child => {
                format!("the {demand} needs a `{}` of {}", expected.key(), show(expected))
            }
            Some(expected) => format!("the {demand} is {}, and this is {}", show(expected), show(self.node)),
        }
    }
}

/// `exact` allows nothing that `expected` lacks; otherwise each of its items needs some item that holds it.
pub(crate) fn mismatch<'a, 'e>(node: Node<'a>, expected: Node<'e>, exact: bool) -> Option<Mismatch<'a, 'e>> {
    if expected.value().is_some_and(|value| node.value() != Some(value))
        || (expected.is_primitive() != node.is_primitive())
    {
        return Some(Mismatch { node, expected: Some(expected), is_missing_child: false });
    }
    let missing = |wanted| Some(Mismatch { node, expected: Some(wanted), is_missing_child: true });
    for (index, wanted) in expected.children().enumerate() {
        let mut candidates = node.children_named(wanted.name());
        let found = match (exact, candidates.clone().nth(1)) {
            (true, _) => {
                let place =
                    expected.children().take(index).filter(|earlier| earlier.name() == wanted.name()).count();
                candidates.nth(place).map_or_else(|| missing(wanted), |child| mismatch(child, wanted, true))
            }
            (false, None) if !wanted.is_list_item() => {
                candidates.next().map_or_else(|| missing(wanted), |child| mismatch(child, wanted, false))
            }
            (false, _) if candidates.any(|child| mismatch(child, wanted, false).is_none()) => None,
            (false, _) => missing(wanted),
        };
        if found.is_some() {
            return found;
        }
    }
    let is_extra = |child: &Node<'_>| {
        child.name() != "id"
            && child.index_in_list().unwrap_or(0) >= expected.children_named(child.name()).count()
    };
    node.children().filter(|_| exact).find(is_extra).map(|extra| Mismatch {
        node: extra,
        expected: None,
        is_missing_child: false,
    })
}

pub(super) fn check<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>) {
    let definition = rule.definition();
    for (expected, kind, demand) in
        [(&definition.fixed, FIXED, "fixed value"), (&definition.pattern, PATTERN, "pattern")]
    {
        if let Some(mismatch) =
            expected.as_ref().and_then(|expected| mismatch(node, expected.node(), kind == FIXED))
        {
            walk.report_for(rule, kind, mismatch.node, mismatch.describe(demand));
        }
    }
    for (limit, beyond, word) in [
        (&definition.min_value, Ordering::Less, "at least"),
        (&definition.max_value, Ordering::Greater, "at most"),
    ] {
        if let Some(limit) = limit {
            check_limit(walk, node, rule, limit.node(), beyond, word);
        }
    }
    check_decimal_places(walk, node, rule);
    check_size(walk, node, rule);
    match node.value() {
        Some(value) => check_text(walk, node, rule, value),
        None if node.is_primitive() => check_absence(walk, node, rule),
        None => {}
    }
}

fn check_limit<'a>(
    walk: &Walk<'a>,
    node: Node<'a>,
    rule: Rule<'a>,
    limit: Node<'a>,
    beyond: Ordering,
    word: &str,
) {
    // FHIRPath already knows how to compare numbers, dates of any precision, and quantities in any units.
    static COMPARISONS: LazyLock<[Option<Expression>; 4]> = LazyLock::new(|| {
        ["$this < %limit", "$this > %limit", "$this < now() - %limit", "$this > now() + %limit"]
            .map(|text| Expression::compile(text).ok())
    });
    let value = if node.is_primitive() { Some(node) } else { node.child("value") };
    if value.and_then(Node::value).is_none() {
        return;
    }
    let is_date = |node: Node<'_>| {
        matches!(node.ty().and_then(|ty| ty.system_type()), Some(SystemType::Date | SystemType::DateTime))
    };
    let is_from_now = is_date(node) && !limit.is_primitive();
    let same_unit = !node.is_primitive() && node.child_value("code") == limit.child_value("code");
    let (subject, bound) = value.zip(limit.child("value")).filter(|_| same_unit).unwrap_or((node, limit));
    let Some(comparison) =
        &COMPARISONS[2 * usize::from(is_from_now) + usize::from(beyond == Ordering::Greater)]
    else {
        return;
    };
    let show = |node: Node<'_>| {
        node.value().map_or_else(
            || {
                [node.child_value("value"), node.child_value("code")]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(" ")
            },
            str::to_owned,
        )
    };
    let demand = format!("{word} {}{}", show(limit), if is_from_now { " from now" } else { "" });
    match walk
        .evaluate(comparison, subject, &[("limit", Item::from(bound))])
        .ok()
        .and_then(|items| items.first()?.as_bool())
    {
        Some(false) => {}
        Some(true) => {
            walk.report_for(rule, RANGE, node, format!("the value must be {demand}, and is {}", show(node)))
        }
        None => walk.report_for(
            rule,
            RANGE_UNKNOWN,
            node,
            format!("the value must be {demand}, with which {} cannot be compared", show(node)),
        ),
    }
}

/// Of a decimal, or of a Quantity's.
fn check_decimal_places<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>) {
    let Some(max) = rule.max_decimal_places else { return };
    let fraction = node.value().or_else(|| node.child_value("value")).and_then(|value| value.split_once('.'));
    let places = fraction.map_or(0, |(_, fraction)| fraction.bytes().take_while(u8::is_ascii_digit).count());
    if places > max as usize {
        let message = format!("the value may have at most {max} decimal places, and has {places}");
        walk.report_for(rule, LENGTH, node, message);
    }
}

/// Of what a base64Binary encodes, or an Attachment's.
fn check_size<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>) {
    let Some(max) = rule.max_size else { return };
    let base64 = match node.type_name() {
        Some("base64Binary") => node.value(),
        Some("Attachment") => node.child_value("data"),
        _ => None,
    };
    let symbols =
        base64.unwrap_or_default().bytes().filter(|byte| *byte != b'=' && !byte.is_ascii_whitespace());
    let size = symbols.count() as u64 * 3 / 4;
    if size > max {
        walk.report_for(rule, LENGTH, node, format!("the data may have at most {max} bytes, and has {size}"));
    }
}

fn check_text<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>, value: &str) {
    let length = value.chars().count();
    if let Some(max) = rule.max_length.filter(|&max| length > max) {
        walk.report_for(
            rule,
            LENGTH,
            node,
            format!("the value may have at most {max} characters, and has {length}"),
        );
    }
    if let Some(min) = rule.min_length.filter(|&min| length < min) {
        walk.report_for(
            rule,
            LENGTH,
            node,
            format!("the value must have at least {min} characters, and has {length}"),
        );
    }
    let Some(pattern) = rule.definition().regex.as_ref().filter(|_| !rule.is_base()) else { return };
    let regex = rule
        .compiled()
        .regex
        .get_or_init(|| Regex::new(&format!("^(?:{pattern})$")).map_err(|error| error.to_string()));
    match regex
        .as_ref()
        .map_err(String::clone)
        .and_then(|regex| regex.is_match(value).map_err(|error| error.to_string()))
    {
        Ok(true) => {}
        Ok(false) => walk.report_for(rule, REGEX, node, format!("the value does not match `{pattern}`")),
        Err(cause) => walk.report_for(
            rule,
            REGEX_UNUSABLE,
            node,
            format!("the value is not checked against `{pattern}`: {cause}"),
        ),
    }
}

fn check_absence<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>) {
    let alternatives = &rule.value_alternatives;
    let is_alternative = |extension: Node<'_>| {
        alternatives.iter().any(|url| Some(split_canonical(url).0) == extension.child_value("url"))
    };
    if rule.must_have_value == Some(true) {
        walk.report_for(rule, NO_VALUE, node, "it must have a value, and not only extensions");
    } else if !alternatives.is_empty() && !node.children_named("extension").any(is_alternative) {
        walk.report_for(
            rule,
            NO_VALUE,
            node,
            format!("it must have a value, or the extension {}", alternatives.join(" or ")),
        );
    }
}
