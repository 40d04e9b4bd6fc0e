//! A rule's FHIRPath invariants.

use std::iter::successors;

use assay_fhir::Node;
use assay_fhirpath::{Expression, Item};
use smallvec::{SmallVec, smallvec};

use crate::finding::Kind;
use crate::host::NoAnswer;
use crate::profile::{Invariant, Rule};
use crate::walk::Walk;

const BROKEN: Kind = Kind::error("invariant", "invariant");
const NOT_ADVISED: Kind = Kind::warning("invariant-warning", "invariant");
const NOT_BEST_PRACTICE: Kind = Kind::information("best-practice");
const UNUSABLE: Kind = Kind::error("invariant-unusable", "processing");
const NOT_CHECKED: Kind = Kind::not_checked("invariant-not-checked");

pub(super) fn check<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>) {
    for Invariant { constraint, expression } in &rule.compiled().invariants {
        let (key, text) = (&constraint.key, constraint.expression.as_deref().unwrap_or_default());
        let kind = match (constraint.is_error, constraint.is_best_practice) {
            (_, true) => NOT_BEST_PRACTICE,
            (true, false) => BROKEN,
            (false, false) => NOT_ADVISED,
        };
        let mut variables: SmallVec<[_; 2]> =
            smallvec![("profile", Item::String(rule.profile.structure.url.as_str().into()))];
        // An invariant on the element that holds a resource belongs to the holder.
        if node.resource_type().is_some() && !rule.is_root() {
            let holder =
                successors(node.parent(), |node| node.parent()).find(|node| node.resource_type().is_some());
            variables.extend(holder.map(|holder| ("resource", Item::from(holder))));
        }
        let (kind, message) = match expression
            .get_or_init(|| Expression::compile(text).map_err(|error| error.to_string()))
        {
            Err(cause) => {
                (UNUSABLE, format!("{key}: the profile's expression `{text}` does not parse: {cause}"))
            }
            Ok(expression) => match walk.holds(expression, node, &variables) {
                Ok(true) => continue,
                Ok(false) => (
                    kind,
                    format!("{key}: {}", if constraint.human.is_empty() { text } else { &constraint.human }),
                ),
                Err(NoAnswer::Failed(cause)) => {
                    (kind, format!("{key}: `{text}` cannot be evaluated: {cause}"))
                }
                Err(NoAnswer::Unknown(cause)) => (NOT_CHECKED, format!("{key} is not checked: {cause}")),
            },
        };
        walk.report_for(rule, kind, node, message);
    }
}
