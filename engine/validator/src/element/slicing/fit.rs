//! Whether one item belongs to one slice, and if not, why.

use assay_definitions::{Max, Slicing};
use assay_fhir::{Format, Name, Node};

use super::{MOST_REASONS, name};
use crate::codes;
use crate::element::values::mismatch;
use crate::finding::Kind;
use crate::profile::Rule;
use crate::profile::discriminator::{Demand, Expected, Matcher, Step, Test, select};
use crate::walk::Walk;

const UNUSABLE: Kind = Kind::error("slice-unusable", "processing");

pub(super) enum Fit<'a> {
    Yes,
    /// With the test that it failed, if it was told by one.
    No(Option<&'a Test>),
    /// It is told by what this address refers to, which is elsewhere. As in HL7's validator, that is no match.
    Unresolved(&'a str),
    Unknown(String),
}

pub(super) fn fit<'a>(
    walk: &Walk<'a>,
    item: Node<'a>,
    position: usize,
    slice: Rule<'a>,
    slicing: &Slicing,
) -> Fit<'a> {
    let yes_if = |holds: bool| if holds { Fit::Yes } else { Fit::No(None) };
    match slice.compiled().matcher.get_or_init(|| Matcher::of(slice, slicing, &walk.validator.profiles)) {
        Matcher::Tests(tests) => {
            let mut unknown = None;
            for test in tests {
                match passes(walk, item, test) {
                    Ok(true) => {}
                    Ok(false) => {
                        return unresolved(walk, item, test).map_or(Fit::No(Some(test)), Fit::Unresolved);
                    }
                    Err(reason) => unknown = Some(reason),
                }
            }
            unknown.map_or(Fit::Yes, Fit::Unknown)
        }
        Matcher::Conformance => yes_if(walk.trial(item, slice).passed()),
        Matcher::Position => {
            let earlier =
                slice.sliced().into_iter().flat_map(Rule::slices).take_while(|other| *other != slice);
            let start: usize = earlier.map(|other| other.min.unwrap_or(0) as usize).sum();
            yes_if(
                position >= start
                    && Some(Max::Count((position - start) as u32)) < slice.max.or(Some(Max::Unbounded)),
            )
        }
        Matcher::Unavailable(cause) => Fit::Unknown(cause.to_string()),
        Matcher::Broken(cause) => {
            walk.report_for(
                slice,
                UNUSABLE,
                item,
                format!("the profile does not say what belongs to the slice `{}`: {cause}", name(slice)),
            );
            Fit::No(None)
        }
    }
}

/// Whether an item passes a test, or why that cannot be known.
fn passes<'a>(walk: &Walk<'a>, item: Node<'a>, test: &'a Test) -> Result<bool, String> {
    let selected = select(item, &test.steps, &|reference| walk.resolve(reference));
    let is_a = |node: &Node<'_>, name: &String| {
        node.ty()
            .zip(Name::lookup(name))
            .is_some_and(|(ty, name)| ty.interned_name() == name || (!ty.is_primitive() && ty.is_a(name)))
    };
    match &test.demand {
        Demand::Exists(wanted) => Ok(selected.is_empty() != *wanted),
        Demand::Types(names) => Ok(selected.iter().any(|node| names.iter().any(|name| is_a(node, name)))),
        Demand::Profiles(canonicals) => any(canonicals
            .iter()
            .flat_map(|canonical| selected.iter().map(move |&node| (canonical, node)))
            .map(|(canonical, node)| {
                Ok(walk
                    .trial(node, walk.validator.profiles.rule(canonical).map_err(|cause| cause.to_string())?)
                    .passed())
            })),
        Demand::Values(groups) => any(groups.iter().map(|group| {
            let is_unmet = |expected| {
                any(selected.iter().map(|&node| has_value(walk, node, expected))).map(|is_met| !is_met)
            };
            any(group.iter().map(is_unmet)).map(|some_unmet| !some_unmet)
        })),
    }
}

/// The address of a reference on a test's path that leads out of the document.
fn unresolved<'a>(walk: &Walk<'a>, item: Node<'a>, test: &Test) -> Option<&'a str> {
    let to_reference = &test.steps[..test.steps.iter().position(|step| *step == Step::Resolve)?];
    select(item, to_reference, &|_| None)
        .into_iter()
        .filter(|&reference| walk.resolve(reference).is_none())
        .find_map(|reference| reference.child_value("reference"))
        .filter(|address| !address.starts_with('#'))
}

pub(super) fn is_elsewhere(address: &str) -> String {
    format!("`{address}` is not in this document")
}

/// True if any is; otherwise unknown if any is.
fn any(answers: impl Iterator<Item = Result<bool, String>>) -> Result<bool, String> {
    let mut otherwise = Ok(false);
    for answer in answers {
        match answer {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            unknown => otherwise = unknown,
        }
    }
    otherwise
}

fn has_value<'a>(walk: &Walk<'a>, node: Node<'a>, expected: &Expected) -> Result<bool, String> {
    match expected {
        // What a fixed value forbids besides is for the slice itself to report.
        Expected::Fixed(value) | Expected::Pattern(value) => {
            Ok(mismatch(node, value.node(), false).is_none())
        }
        Expected::Url(url) => Ok(node.value() == Some(url)),
        Expected::InValueSet(value_set, source) => {
            codes::is_member_within(walk, &node.into(), value_set, Some(source.node()))
        }
    }
}

pub(super) fn why_not<'a>(
    walk: &Walk<'a>,
    item: Node<'a>,
    position: usize,
    slice: Rule<'a>,
    slicing: &Slicing,
) -> String {
    let first_error = |node, rule| {
        walk.trial(node, rule).first_error().map(|error| {
            format!("at `{}`, {}", error.node.name(), error.message.lines().next().unwrap_or_default())
        })
    };
    let test = match fit(walk, item, position, slice, slicing) {
        Fit::No(Some(test)) => test,
        Fit::No(None) => {
            return first_error(item, slice).unwrap_or_else(|| "nothing in the profile puts it there".into());
        }
        Fit::Yes => return "it belongs to an earlier slice".into(),
        Fit::Unresolved(address) => return is_elsewhere(address),
        Fit::Unknown(reason) => return reason,
    };
    let selected = select(item, &test.steps, &|reference| walk.resolve(reference));
    let show = |node: Node<'_>| node.value().map_or_else(|| node.write(Format::Json), str::to_owned);
    let (wanted, found): (String, Vec<String>) = match &test.demand {
        Demand::Exists(wanted) => {
            return format!("`{}` must be {}", test.path, if *wanted { "present" } else { "absent" });
        }
        Demand::Types(names) => (
            format!("a {}", names.join(" or ")),
            selected.iter().filter_map(|node| Some(format!("a {}", node.type_name()?))).collect(),
        ),
        Demand::Profiles(canonicals) => {
            let rule = canonicals.first().and_then(|canonical| walk.validator.profiles.rule(canonical).ok());
            let reason = selected.first().zip(rule).and_then(|(&node, rule)| first_error(node, rule));
            return format!(
                "`{}` must meet {}; {}",
                test.path,
                canonicals.join(" or "),
                reason.unwrap_or_else(|| "it is absent".into())
            );
        }
        Demand::Values(groups) => {
            let describe = |expected: &Expected| match expected {
                Expected::Fixed(value) | Expected::Pattern(value) => show(value.node()),
                Expected::Url(url) => url.clone(),
                Expected::InValueSet(value_set, _) => format!("in {value_set}"),
            };
            let groups =
                groups.iter().map(|group| group.iter().map(describe).collect::<Vec<_>>().join(" and "));
            (
                groups.collect::<Vec<_>>().join(" or "),
                selected.iter().take(MOST_REASONS).map(|&node| show(node)).collect(),
            )
        }
    };
    format!(
        "`{}` must be {wanted}, and is {}",
        test.path,
        if found.is_empty() { "absent".to_owned() } else { found.join(", ") }
    )
}
