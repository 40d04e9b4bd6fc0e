//! Codes against their code systems, and against the value sets that they are bound to.

mod binding;
mod coding;
mod unchecked;

use assay_fhir::{Name, Node};
use assay_fhirpath::Item;
use assay_terminology::{Answer, Code, Inquiry, UCUM, any};
use smallvec::{SmallVec, smallvec};

pub(crate) use self::binding::{check_binding, is_same_binding};
pub(crate) use self::coding::{check_coding, check_language};
pub(crate) use self::unchecked::Unchecked;
use crate::Validator;
use crate::walk::Walk;

/// Answers can lead a walk to new questions, such as those of a slice that now matches.
const MAX_ROUNDS_OF_QUESTIONS: usize = 3;

const CODE: Name = Name::known("code");
const CODING: Name = Name::known("coding");
const CONCEPT: Name = Name::known("concept");
const SYSTEM: Name = Name::known("system");
const VERSION: Name = Name::known("version");

type Codes<'c> = SmallVec<[Code<'c>; 2]>;

impl Validator {
    /// Walks, asks the terminology server what that left open, and walks again with its answers.
    pub(crate) fn walk_with_answers<'a, T>(&'a self, work: impl Fn(&Walk<'a>) -> T) -> (Walk<'a>, T) {
        let mut rounds = 0;
        loop {
            let walk = Walk::new(self);
            let outcome = work(&walk);
            if rounds == MAX_ROUNDS_OF_QUESTIONS || !walk.inquiry.ask_server() {
                return (walk, outcome);
            }
            rounds += 1;
        }
    }
}

/// Whether a string, code, Coding, CodeableConcept or Quantity is in a value set; or why that cannot be known.
pub(crate) fn is_member<'a>(walk: &Walk<'a>, item: &Item<'a>, value_set: &str) -> Result<bool, String> {
    is_member_within(walk, item, value_set, item.as_node())
}

/// The same, where `#id` names a value set that is contained in the resource around `written_in`.
pub(crate) fn is_member_within<'a>(
    walk: &Walk<'a>,
    item: &Item<'a>,
    value_set: &str,
    written_in: Option<Node<'_>>,
) -> Result<bool, String> {
    has_member(&walk.inquiry, &codes_of_item(item), value_set, written_in).map_err(|doubt| doubt.to_string())
}

/// Whether one Coding or CodeableConcept is, or is an ancestor of, another. Codes of different systems
/// cannot be compared.
pub(crate) fn subsumes(
    walk: &Walk<'_>,
    ancestor: &Item<'_>,
    descendant: &Item<'_>,
) -> Result<Option<bool>, String> {
    let (ancestors, descendants) = (codes_of_item(ancestor), codes_of_item(descendant));
    let pairs = ancestors.iter().flat_map(|&above| descendants.iter().map(move |&below| (above, below)));
    let mut pairs =
        pairs.filter(|(above, below)| above.system.is_some() && above.system == below.system).peekable();
    if pairs.peek().is_none() {
        return Ok(None);
    }
    any(pairs.map(|(above, below)| walk.inquiry.subsumes(above, below)))
        .map(Some)
        .map_err(|doubt| doubt.to_string())
}

fn has_member(
    inquiry: &Inquiry<'_>,
    codes: &[Code<'_>],
    value_set: &str,
    written_in: Option<Node<'_>>,
) -> Answer {
    any(codes.iter().map(|&code| inquiry.is_member(code, value_set, written_in)))
}

fn codes_of_item<'i>(item: &'i Item<'_>) -> Codes<'i> {
    match item {
        Item::Node(node) => codes_of(*node),
        Item::String(code) => smallvec![Code { system: None, version: None, code }],
        Item::Quantity(quantity) => {
            smallvec![Code { system: Some(UCUM), version: None, code: quantity.unit() }]
        }
        _ => Codes::new(),
    }
}

/// A primitive's value, or each code that comes with its system.
fn codes_of(node: Node<'_>) -> Codes<'_> {
    match (node.value(), concept_in(node)) {
        (Some(code), _) => smallvec![Code { system: None, version: None, code }],
        (None, Some(concept)) => concept.children_by(CODING).filter_map(code_of).collect(),
        (None, None) => code_of(node).into_iter().collect(),
    }
}

/// A CodeableConcept, or the one in a CodeableReference.
fn concept_in(node: Node<'_>) -> Option<Node<'_>> {
    match node.type_name()? {
        "CodeableConcept" => Some(node),
        "CodeableReference" => node.child_by(CONCEPT),
        _ => None,
    }
}

/// Of a Coding or a Quantity.
fn code_of(node: Node<'_>) -> Option<Code<'_>> {
    let (system, code) = (node.child_value_by(SYSTEM)?, node.child_value_by(CODE)?);
    Some(Code { system: Some(system), version: node.child_value_by(VERSION), code })
}
