//! The invariants that a definition states: their keys, their sources and their expressions.

use std::sync::OnceLock;

use assay_definitions::{Constraint, split_canonical};
use assay_fhir::{FhirVersion, Node};
use rustc_hash::FxHashMap;

use super::{Listed, Subject};
use crate::finding::Kind;
use crate::rules::conformance::expression_fault;

const KEY: Kind = Kind::error("structure-invariant-key", "invalid");
const SOURCE: Kind = Kind::error("structure-invariant-source", "invalid");
const EXPRESSION: Kind = Kind::error("structure-invariant", "invalid");
/// HL7's validator reads expressions only in a snapshot.
const DOUBTFUL_EXPRESSION: Kind = Kind::warning("structure-invariant-doubtful", "invalid");

/// The expressions that each key stands for.
type Keys<'k> = FxHashMap<&'k str, Vec<&'k str>>;

impl<'a> Subject<'_, 'a> {
    pub(super) fn check_constraints(&self, list: &[Listed<'a>]) {
        let mut inherited = Keys::default();
        for constraint in self.base.elements.iter().flat_map(|element| &element.constraints) {
            inherited.entry(&constraint.key).or_default().extend(constraint.expression.as_deref());
        }
        let mut stated: FxHashMap<&str, &str> = FxHashMap::default();
        for element in list {
            for (node, constraint) in
                element.node.children_named("constraint").zip(&element.definition.constraints)
            {
                let (key, Some(text)) = (constraint.key.as_str(), constraint.expression.as_deref()) else {
                    continue;
                };
                let is_own = self.is_own(constraint);
                if !is_own && !element.in_snapshot {
                    self.walk.report(
                        SOURCE,
                        node,
                        format!("{key} is new in this profile, so no other can be its source"),
                    );
                    continue;
                }
                let in_base = || inherited.get(key).or_else(|| fhirs_own_keys(self.walk.version()).get(key));
                if !element.in_snapshot && in_base().is_some_and(|known| !known.contains(&text)) {
                    self.walk.report(
                        KEY,
                        node,
                        format!("its base, or FHIR itself, uses the key {key} for another expression"),
                    );
                } else if *stated.entry(key).or_insert(text) != text && key != "ele-1" {
                    self.walk.report(
                        KEY,
                        node,
                        format!("the key {key} already stands for `{}`", stated[key]),
                    );
                }
                if is_own {
                    self.check_expression(node, key, text, element);
                }
            }
        }
    }

    fn is_own(&self, constraint: &Constraint) -> bool {
        constraint
            .source
            .as_deref()
            .is_none_or(|source| Some(split_canonical(source).0) == self.node.child_value("url"))
    }

    fn check_expression(&self, node: Node<'a>, key: &str, text: &str, element: &Listed<'a>) {
        let kind = match element.in_snapshot {
            true => EXPRESSION,
            false if self.node.child("snapshot").is_none() => DOUBTFUL_EXPRESSION,
            false => return,
        };
        let focus = Some(self.focus(&element.definition)).filter(|_| !self.is_logical);
        if let Some(fault) = expression_fault(self.walk, text, focus) {
            self.walk.report(kind, node, format!("the expression of {key} cannot work: {fault}"));
        }
    }
}

fn fhirs_own_keys(version: FhirVersion) -> &'static Keys<'static> {
    static KEYS: [OnceLock<Keys<'static>>; 4] = [const { OnceLock::new() }; 4];
    KEYS[version as usize].get_or_init(|| {
        let snapshots = version
            .types()
            .filter(|ty| !ty.is_backbone())
            .filter_map(|ty| ty.definition().root().child("snapshot"));
        let mut keys = Keys::default();
        for constraint in
            snapshots.flat_map(Node::children).flat_map(|element| element.children_named("constraint"))
        {
            if let (Some(key), Some(text)) =
                (constraint.child_value("key"), constraint.child_value("expression"))
            {
                let known = keys.entry(key).or_default();
                known.extend(Some(text).filter(|text| !known.contains(text)));
            }
        }
        keys
    })
}
