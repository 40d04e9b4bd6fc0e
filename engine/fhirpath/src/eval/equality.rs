//! Equality, equivalence and the hash that goes with equality: <https://hl7.org/fhirpath/N1/#equality>.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash};

use assay_fhir::{Name, Node};
use rustc_hash::FxBuildHasher;

use super::Evaluator;
use crate::error::Outcome;
use crate::item::Item;
use crate::model;
use crate::value::{Temporal, TemporalKind, decimal};

#[inline]
pub(super) fn collections_equal(left: &[Item<'_>], right: &[Item<'_>]) -> Option<bool> {
    if left.is_empty() || right.is_empty() {
        return None;
    }
    if left.len() != right.len() {
        return Some(false);
    }
    let mut result = Some(true);
    for (left, right) in left.iter().zip(right) {
        match equal(left, right) {
            Some(true) => {}
            Some(false) => return Some(false),
            None => result = None,
        }
    }
    result
}

/// `None` when it cannot be known: precisions or dimensions differ, or a value is missing.
pub(crate) fn equal(left: &Item<'_>, right: &Item<'_>) -> Option<bool> {
    let (a, b) = match (left.value(), right.value()) {
        (Some(a), Some(b)) => (a, b),
        (None, None) => {
            return same_children(left.as_node()?, right.as_node()?).then_some(true);
        }
        _ => return None,
    };
    Some(match (&a, &b) {
        (Item::String(a), Item::String(b)) => a == b,
        (Item::Boolean(a), Item::Boolean(b)) => a == b,
        (Item::Integer(a), Item::Integer(b)) => a == b,
        (Item::Type(a), Item::Type(b)) => a == b,
        (Item::Temporal(a), Item::Temporal(b)) => a.is_comparable_with(*b) && a.compare(*b)?.is_eq(),
        // Published scripts compare a date element with a string, as HL7's Java engine allows.
        (Item::Temporal(_), Item::String(text)) => left.as_str() == Some(text),
        (Item::String(text), Item::Temporal(_)) => right.as_str() == Some(text),
        (Item::Node(x), Item::Node(y)) => {
            x == y
                || match model::measurement(*x).zip(model::measurement(*y)) {
                    Some((x, y)) => x.compare(&y)?.is_eq(),
                    None => model::type_name(*x) == model::type_name(*y) && same_children(*x, *y),
                }
        }
        (Item::Quantity(_), _) | (_, Item::Quantity(_)) => match a.to_quantity().zip(b.to_quantity()) {
            Some((a, b)) => a.compare(&b)?.is_eq(),
            None => false,
        },
        _ => a.as_decimal().is_some_and(|a| Some(a) == b.as_decimal()),
    })
}

/// Inside a complex element, the extensions of a primitive count too.
fn equal_in_depth((left, right): (Node<'_>, Node<'_>)) -> bool {
    match left.value() {
        Some(text) if left.ty() == right.ty() && Some(text) == right.value() => same_children(left, right),
        Some(_) => equal(&left.into(), &right.into()) == Some(true) && same_children(left, right),
        None => equal(&left.into(), &right.into()) == Some(true),
    }
}

fn same_children(left: Node<'_>, right: Node<'_>) -> bool {
    if left.children().map(name_key).eq(right.children().map(name_key)) {
        return left.children().zip(right.children()).all(equal_in_depth);
    }
    // JSON may list the names in any order.
    let [left, right] = [left, right].map(|node| {
        let mut children: Vec<_> = node.children().collect();
        children.sort_by_key(|child| child.name());
        children
    });
    left.iter().map(|child| child.name()).eq(right.iter().map(|child| child.name()))
        && left.into_iter().zip(right).all(equal_in_depth)
}

/// A name that is cheap to compare and hash; only one that FHIR lacks needs its text.
fn name_key(node: Node<'_>) -> Result<Name, &str> {
    node.interned_name().ok_or_else(|| node.name())
}

pub(super) fn collections_equivalent(
    left: &[Item<'_>],
    right: &[Item<'_>],
    evaluator: &Evaluator<'_, '_>,
) -> Outcome<bool> {
    // The search for partners is quadratic at worst, so it counts as work.
    let mut stopped = None;
    let paired = pair_up(left, right, |left, right| match evaluator.charge(4) {
        Ok(()) => equivalent(left, right),
        Err(error) => {
            stopped = Some(error);
            false
        }
    });
    stopped.map_or(Ok(paired), Err)
}

/// Whether each item has a partner of its own on the other side, in any order.
fn pair_up<A, B>(left: &[A], right: &[B], mut matches: impl FnMut(&A, &B) -> bool) -> bool {
    let mut unpaired: std::collections::VecDeque<&B> = right.iter().collect();
    left.len() == right.len()
        && left.iter().all(|item| {
            unpaired
                .iter()
                .position(|other| matches(item, other))
                .and_then(|found| unpaired.remove(found))
                .is_some()
        })
}

fn equivalent(left: &Item<'_>, right: &Item<'_>) -> bool {
    if let Some((a, b)) = left.as_node().zip(right.as_node())
        && let Some(same) = same_concept(a, b)
    {
        return same;
    }
    let (a, b) = match (left.operand(), right.operand()) {
        (Some(a), Some(b)) => (a, b),
        (a, b) => return a.is_none() && b.is_none(),
    };
    match (&a, &b) {
        (Item::String(a), Item::String(b)) => folded(a).eq(folded(b)),
        (Item::Temporal(a), Item::Temporal(b)) => {
            a.is_comparable_with(*b) && a.compare(*b) == Some(Ordering::Equal)
        }
        (Item::Node(a), Item::Node(b)) => a == b || equivalent_structure(*a, *b),
        (Item::Quantity(_), _) | (_, Item::Quantity(_)) => {
            a.to_quantity().zip(b.to_quantity()).is_some_and(|(a, b)| a.is_equivalent(&b))
        }
        _ => match a.as_decimal().zip(b.as_decimal()) {
            Some((a, b)) => decimal::equivalent(a, b),
            None => equal(left, right) == Some(true),
        },
    }
}

/// Text with case ignored and every kind of white space alike.
fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .map(|character| if character.is_whitespace() { ' ' } else { character })
        .flat_map(char::to_lowercase)
}

/// FHIR's own equivalence of Codings and CodeableConcepts: <https://hl7.org/fhir/fhirpath.html#changes>.
fn same_concept(left: Node<'_>, right: Node<'_>) -> Option<bool> {
    let (left, right) = (model::codes(left)?, model::codes(right)?);
    (!left.is_empty() && !right.is_empty()).then(|| left.iter().any(|code| right.contains(code)))
}

/// FHIR leaves `id` out of the equivalence of complex elements.
fn equivalent_structure(left: Node<'_>, right: Node<'_>) -> bool {
    fn children(node: Node<'_>) -> Vec<Node<'_>> {
        node.children().filter(|child| child.name() != "id").collect()
    }
    model::type_name(left) == model::type_name(right)
        && pair_up(&children(left), &children(right), |&a, &b| {
            a.name() == b.name() && equivalent(&a.into(), &b.into())
        })
}

fn hash_of(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Equal items have equal hashes.
pub(super) fn hash(item: &Item<'_>) -> u64 {
    match item.value() {
        Some(Item::String(text)) => {
            // A string can equal a date element, so one that reads as a date hashes as that date.
            let kind = match text.as_bytes() {
                [b'0'..=b'9', _, b':', ..] => Some(TemporalKind::Time),
                [b'0'..=b'9', ..] => Some(TemporalKind::DateTime),
                _ => None,
            };
            kind.and_then(|kind| Temporal::parse(&text, kind))
                .map_or_else(|| hash_of(&text), |value| hash_of(value.key()))
        }
        Some(Item::Temporal(value)) => hash_of(value.key()),
        Some(Item::Boolean(value)) => hash_of(value),
        Some(Item::Type(info)) => hash_of(info),
        Some(number @ (Item::Integer(_) | Item::Long(_) | Item::Decimal(_))) => hash_of(number.as_decimal()),
        Some(Item::Quantity(_) | Item::Node(_)) | None => match item.to_quantity() {
            Some(quantity) => hash_of(Some(quantity.magnitude())),
            // A sum, so that the order of the children does not matter.
            None => item.as_node().into_iter().flat_map(|node| node.children()).fold(0, |sum: u64, child| {
                sum.wrapping_add(mix(hash_of((name_key(child), hash(&child.into())))))
            }),
        },
    }
}

/// The fast hash is nearly linear, so sums of it would collide when two children swap values.
fn mix(hash: u64) -> u64 {
    hash_of(hash ^ (hash >> 29)) ^ (hash >> 32)
}
