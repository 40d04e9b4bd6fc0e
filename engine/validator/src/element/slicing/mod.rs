//! Sorting a list's items into its slices.

mod fit;

use std::borrow::Cow;

use assay_definitions::{Discriminator, DiscriminatorKind, Slicing, SlicingRules};
use assay_fhir::Node;

use self::fit::{Fit, fit, is_elsewhere, why_not};
use super::{TOO_FEW, check_count};
use crate::finding::Kind;
use crate::profile::Rule;
use crate::walk::Walk;

const CLOSED: Kind = Kind::error("slice-closed", "structure");
const ORDER: Kind = Kind::error("slice-order", "structure");
/// HL7's validator reads `openAtEnd` as `open`, so published content does not keep to it.
const OPEN_AT_END: Kind = Kind::warning("slice-open-at-end", "structure");
const AMBIGUOUS: Kind = Kind::error("slice-ambiguous", "structure");
const NOT_CHECKED: Kind = Kind::not_checked("slice-not-checked");

const DEFAULT_SLICE: &str = "@default";
const MOST_REASONS: usize = 5;

struct Sorting<'w, 'a> {
    walk: &'w Walk<'a>,
    sliced: Rule<'a>,
    slicing: Cow<'a, Slicing>,
    slices: Vec<Slice<'a>>,
    /// The slice that takes what no other does.
    default: Option<usize>,
    /// The last of the slices that has an item so far.
    furthest: usize,
    has_unsliced: bool,
}

struct Slice<'a> {
    rule: Rule<'a>,
    members: Vec<Node<'a>>,
    /// An item might belong to it without our knowing.
    is_in_doubt: bool,
}

pub(super) fn check<'a>(walk: &Walk<'a>, parent: Node<'a>, items: &[Node<'a>], sliced: Rule<'a>) {
    let is_default =
        |slice: Rule<'_>| slice.slice_name.as_deref().is_some_and(|name| name.ends_with(DEFAULT_SLICE));
    let mut sorting = Sorting {
        walk,
        sliced,
        slicing: slicing_of(sliced),
        slices: sliced.slices().map(|rule| Slice { rule, members: Vec::new(), is_in_doubt: false }).collect(),
        default: sliced.slices().position(is_default),
        furthest: 0,
        has_unsliced: false,
    };
    items.iter().enumerate().for_each(|(position, &item)| sorting.sort(item, position));
    sorting.slices.iter().for_each(|slice| sorting.check_slice(slice, parent, items));
}

impl<'a> Sorting<'_, 'a> {
    fn sort(&mut self, item: Node<'a>, position: usize) {
        let (walk, sliced) = (self.walk, self.sliced);
        let (mut found, mut doubt, mut unresolved) = (None, None, None);
        for (index, slice) in
            self.slices.iter_mut().enumerate().filter(|(index, _)| Some(*index) != self.default)
        {
            match (fit(walk, item, position, slice.rule, &self.slicing), found) {
                (Fit::No(_), _) => {}
                (Fit::Unresolved(address), _) => unresolved = Some(address),
                (Fit::Unknown(reason), _) => {
                    slice.is_in_doubt = true;
                    doubt = Some((slice.rule, reason));
                }
                (Fit::Yes, None) => found = Some((index, slice.rule)),
                (Fit::Yes, Some((_, first))) => {
                    let message =
                        format!("it belongs to two slices, `{}` and `{}`", name(first), name(slice.rule));
                    walk.report_for(sliced, AMBIGUOUS, item, message);
                }
            }
        }
        if let Some(address) = unresolved.filter(|_| found.is_none()) {
            let message = format!("it is taken to belong to no slice, since {}", is_elsewhere(address));
            walk.report_for(sliced, NOT_CHECKED, item, message);
        }
        match (found, doubt) {
            (Some((index, _)), _) => {
                self.check_order(item, index);
                self.slices[index].members.push(item);
            }
            (None, Some((slice, reason))) => {
                let message =
                    format!("whether it belongs to the slice `{}` is not known: {reason}", name(slice));
                walk.report_for(slice, NOT_CHECKED, item, message);
            }
            (None, None) if let Some(index) = self.default => self.slices[index].members.push(item),
            (None, None) if self.slicing.rules == SlicingRules::Closed && sliced.slicing.is_some() => {
                self.report_stray(item, position)
            }
            (None, None) => self.has_unsliced = true,
        }
    }

    fn check_order(&mut self, item: Node<'a>, index: usize) {
        let name_at = |index: usize| name(self.slices[index].rule);
        if self.slicing.ordered && index < self.furthest {
            let message =
                format!("the slice `{}` must come before `{}`", name_at(index), name_at(self.furthest));
            self.walk.report_for(self.sliced, ORDER, item, message);
        } else if self.slicing.rules == SlicingRules::OpenAtEnd && self.has_unsliced {
            let message =
                format!("the slice `{}` must come before whatever belongs to no slice", name_at(index));
            self.walk.report_for(self.sliced, OPEN_AT_END, item, message);
        }
        self.furthest = self.furthest.max(index);
    }

    fn report_stray(&self, item: Node<'a>, position: usize) {
        let reason = |&Slice { rule, .. }: &Slice<'a>| {
            format!("\n`{}`: {}", name(rule), why_not(self.walk, item, position, rule, &self.slicing))
        };
        let reasons: String = self.slices.iter().take(MOST_REASONS).map(reason).collect();
        let message = format!("it belongs to no slice, and the slicing is closed{reasons}");
        self.walk.report_for(self.sliced, CLOSED, item, message);
    }

    fn check_slice(&self, slice: &Slice<'a>, parent: Node<'a>, items: &[Node<'a>]) {
        let &Slice { rule, ref members, is_in_doubt } = slice;
        match rule.min.unwrap_or(0) as usize {
            min if members.len() < min && is_in_doubt => {}
            min if members.is_empty() && min > 0 && !items.is_empty() => {
                self.report_empty(rule, parent, items)
            }
            _ => check_count(self.walk, parent, members.len(), rule),
        }
        members.iter().for_each(|&member| super::check(self.walk, member, rule));
        if rule.slices().len() > 0 && !(is_in_doubt && members.is_empty()) {
            check(self.walk, parent, members, rule);
        }
    }

    fn report_empty(&self, slice: Rule<'a>, parent: Node<'a>, items: &[Node<'a>]) {
        let reason = |(position, &item): (usize, &Node<'a>)| {
            format!(
                "\n`{}[{position}]`: {}",
                item.name(),
                why_not(self.walk, item, position, slice, &self.slicing)
            )
        };
        let reasons: String = items.iter().enumerate().take(MOST_REASONS).map(reason).collect();
        let message = format!(
            "the slice `{}:{}` is required, and nothing belongs to it{reasons}",
            slice.name(),
            name(slice)
        );
        self.walk.report_for(slice, TOO_FEW, parent, message);
    }
}

fn name<'a>(slice: Rule<'a>) -> &'a str {
    slice.definition().slice_name.as_deref().unwrap_or(slice.definition().name())
}

/// A slice that is sliced again uses its outer slicing unless it has its own. Extensions and choices need none.
fn slicing_of(sliced: Rule<'_>) -> Cow<'_, Slicing> {
    let declared = std::iter::successors(Some(sliced), |rule| rule.sliced())
        .find_map(|rule| rule.definition().slicing.as_ref());
    declared.map_or_else(
        || {
            let (kind, path) = if sliced.name().ends_with("xtension") {
                (DiscriminatorKind::Value, "url")
            } else {
                (DiscriminatorKind::Type, "$this")
            };
            Cow::Owned(Slicing {
                discriminators: vec![Discriminator { kind, path: path.into() }],
                ..Slicing::default()
            })
        },
        Cow::Borrowed,
    )
}
