//! A ValueSet's filter: whether its property takes that operator and that value.

use assay_definitions::split_canonical;
use assay_fhir::Node;
use assay_terminology::{Code, Doubt, LOINC, SNOMED_CT};
use fancy_regex::Regex;
use rust_decimal::Decimal;

use super::{ecl, extension_value};
use crate::finding::Kind;
use crate::rules::primitive::is_date;
use crate::walk::Walk;

const OPERATOR: Kind = Kind::error("value-set-filter-operator", "invalid");
const VALUE: Kind = Kind::error("value-set-filter-value", "invalid");
const UNKNOWN_PROPERTY: Kind = Kind::warning("value-set-filter-property", "invalid");

const ON_CONCEPT: &str = "= in not-in is-a is-not-a descendent-of descendent-leaf child-of generalizes";
const ON_CODE: &str = "= in not-in is-a is-not-a descendent-of descendent-leaf child-of generalizes regex";
const ON_LOINC_PART: &str = "= in not-in regex exists";

/// What a property's values are.
#[derive(Clone, Copy, PartialEq)]
enum Values<'d> {
    /// Codes of the system itself.
    Concepts,
    Ecl,
    /// Of the type that the code system declares.
    Typed(&'d str),
    Any,
}

pub(super) fn check<'a>(walk: &Walk<'a>, filter: Node<'a>, system: &'a str, version: Option<&'a str>) {
    let Some((property, operator)) = filter.child_value("property").zip(filter.child_value("op")) else {
        return;
    };
    let Some((values, operators)) = rules_of(walk, filter, property, system, version) else { return };
    if let Some(operators) = operators.filter(|operators| !operators.split(' ').any(|it| it == operator)) {
        let allowed = operators.replace(' ', "`, `");
        return walk.report(
            OPERATOR,
            filter,
            format!("`{property}` of {system} takes `{allowed}`, and not `{operator}`"),
        );
    }
    let Some(value) = filter.child_value("value") else {
        if filter.child("value").is_some_and(|value| extension_value(value, "cqf-expression").is_none()) {
            walk.report(VALUE, filter, "a filter needs a value, or an expression for one");
        }
        return;
    };
    let check = |value: &'a str, values| {
        if let Some(fault) =
            fault_of_value(walk, filter, values, Code { system: Some(system), version, code: value })
        {
            walk.report(VALUE, filter, format!("the value `{value}` for `{property}` {fault}"));
        }
    };
    match operator {
        _ if values == Values::Any => {}
        "exists" => check(value, Values::Typed("boolean")),
        "regex" => check(value, Values::Typed("regex")),
        "in" | "not-in" => value.split(',').for_each(|one| check(one.trim(), values)),
        _ => check(value, values),
    }
}

/// A property's values, and its operators if it does not take them all.
fn rules_of<'a>(
    walk: &Walk<'a>,
    filter: Node<'a>,
    property: &str,
    system: &str,
    version: Option<&str>,
) -> Option<(Values<'a>, Option<&'static str>)> {
    let code_system = walk.inquiry.terminology.code_system(system, version).ok();
    let declared = code_system.and_then(|found| found.property(property)?.child_value("type"));
    Some(match (system, property, declared) {
        (SNOMED_CT, "concept", _) => {
            (Values::Concepts, Some("in is-a is-not-a descendent-of descendent-leaf child-of"))
        }
        (SNOMED_CT, "constraint", _) => (Values::Ecl, Some("=")),
        (SNOMED_CT, "expressions" | "inactive", _) => (Values::Typed("boolean"), Some("= in")),
        (LOINC, "concept" | "code", _) => (Values::Any, Some("= is-a is-not-a")),
        (LOINC, "parent" | "ancestor" | "STATUS" | "CLASS", _) => (Values::Any, Some(ON_LOINC_PART)),
        (LOINC, "COMPONENT" | "PROPERTY" | "TIME_ASPCT" | "SYSTEM" | "SCALE_TYP" | "METHOD_TYP", _) => {
            (Values::Any, Some(ON_LOINC_PART))
        }
        (.., Some("string")) => (Values::Any, None),
        (.., Some(ty)) => (Values::Typed(ty), None),
        (_, "concept", _) => (Values::Concepts, Some(ON_CONCEPT)),
        (_, "code", _) => (Values::Concepts, Some(ON_CODE)),
        (_, "inactive" | "notSelectable", _) => (Values::Typed("boolean"), None),
        (_, "status", _) => (Values::Typed("code"), None),
        _ => {
            let mut filters =
                code_system.filter(|it| it.is_whole(version))?.resource().children_named("filter");
            if !filters.any(|defined| defined.child_value("code") == Some(property)) {
                walk.report(
                    UNKNOWN_PROPERTY,
                    filter,
                    format!("{system} has no property or filter `{property}`"),
                );
            }
            return None;
        }
    })
}

/// `code` is the value, in the system that is filtered.
fn fault_of_value<'a>(
    walk: &Walk<'a>,
    filter: Node<'a>,
    values: Values<'_>,
    code: Code<'a>,
) -> Option<String> {
    let unless = |is_right: bool, what: &str| (!is_right).then(|| format!("is not {what}"));
    let unless_valid = |code: Code<'a>| match walk.inquiry.is_valid(code) {
        Ok(is_valid) => unless(is_valid, &format!("a code of {}", code.system?)),
        Err(Doubt::Unknown(cause) | Doubt::Broken(cause)) => {
            walk.unchecked.add(filter, code.code, cause, None);
            None
        }
    };
    let value = code.code;
    match values {
        Values::Concepts => unless_valid(code),
        Values::Ecl => unless(ecl::may_be_well_formed(value), "a well-formed expression constraint"),
        Values::Typed("boolean") => unless(matches!(value, "true" | "false"), "`true` or `false`"),
        Values::Typed("integer") => unless(value.parse::<i32>().is_ok(), "an integer"),
        Values::Typed("decimal") => unless(without_comparator(value).parse::<Decimal>().is_ok(), "a decimal"),
        Values::Typed("dateTime") => {
            unless(without_comparator(value).split('T').next().is_some_and(is_date), "a dateTime")
        }
        Values::Typed("regex") => Regex::new(value).err().map(|cause| format!("is not a regex: {cause}")),
        Values::Typed("Coding") => {
            match value.split_once('#').map(|(canonical, code)| (split_canonical(canonical), code)) {
                Some(((system, version), code)) => unless_valid(Code { system: Some(system), version, code }),
                None => unless(false, "of the form `system#code` or `system|version#code`"),
            }
        }
        Values::Typed(_) | Values::Any => None,
    }
}

/// R5 lets an ordered value start with a search prefix, as in `gt5`.
fn without_comparator(value: &str) -> &str {
    let prefixes = ["eq", "ne", "gt", "lt", "ge", "le", "sa", "eb", "ap"];
    prefixes.iter().find_map(|prefix| value.strip_prefix(prefix)).unwrap_or(value)
}
