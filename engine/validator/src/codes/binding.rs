//! An element against the value sets that a rule binds it to. <https://hl7.org/fhir/terminologies.html#strength>

use assay_definitions::{AdditionalBinding, Binding, Strength, split_canonical};
use assay_fhir::{Name, Node, SystemType};
use assay_terminology::{Code, Doubt};

use super::{CODING, codes_of, concept_in, has_member};
use crate::finding::Kind;
use crate::profile::Rule;
use crate::walk::Walk;

const NOT_IN_REQUIRED: Kind = Kind::error("binding-required", "code-invalid");
const NOT_IN_MAXIMUM: Kind = Kind::error("binding-maximum", "code-invalid");
const NOT_IN_EXTENSIBLE: Kind = Kind::warning("binding-extensible", "code-invalid");
const BROKEN: Kind = Kind::error("value-set-broken", "processing");

const CODING_TYPE: Name = Name::known("Coding");
const QUANTITY: Name = Name::known("Quantity");

const MAX_CODES_SHOWN: usize = 5;

/// An element that a rule binds. Its type may be one that no binding applies to.
pub(crate) fn check_binding<'a>(walk: &Walk<'a>, node: Node<'a>, binding: &'a Binding, rule: Rule<'a>) {
    let Some(ty) = node.ty().filter(|_| !rule.compiled().repeats_binding) else { return };
    let is_text = ty.is_primitive() && ty.system_type() == Some(SystemType::String);
    if !(is_text || concept_in(node).is_some() || ty.is_a(CODING_TYPE) || ty.is_a(QUANTITY)) {
        return;
    }
    let bound = Bound { walk, node, rule };
    match (binding.strength, binding.value_set.as_deref()) {
        (Some(Strength::Required), Some(value_set)) if is_text && node.value().is_none() => {
            bound.report(NOT_IN_REQUIRED, "there is no code", value_set);
        }
        (Some(Strength::Required), Some(value_set)) => _ = bound.check(NOT_IN_REQUIRED, value_set),
        (Some(Strength::Extensible), Some(value_set)) => {
            if !bound.check(NOT_IN_EXTENSIBLE, value_set)
                && let Some(maximum) = &binding.max_value_set
            {
                bound.check(NOT_IN_MAXIMUM, maximum);
            }
        }
        _ => {}
    }
    // Where a binding applies only in some contexts of use, a validation cannot know whether it is in one.
    for additional in binding.additional.iter().filter(|additional| !is_text && !additional.has_usage) {
        bound.check_additional(additional);
    }
}

/// Whether a profile only repeats its base's binding, as snapshots do with and without a version.
pub(crate) fn is_same_binding(own: &Binding, base: &Binding) -> bool {
    let is_same = |own: &Option<String>, base: &Option<String>| {
        own == base || own.as_deref() == base.as_deref().map(|canonical| split_canonical(canonical).0)
    };
    own.strength == base.strength
        && is_same(&own.value_set, &base.value_set)
        && is_same(&own.max_value_set, &base.max_value_set)
        && own.additional == base.additional
}

struct Bound<'w, 'a> {
    walk: &'w Walk<'a>,
    node: Node<'a>,
    rule: Rule<'a>,
}

impl<'a> Bound<'_, 'a> {
    fn check_additional(&self, additional: &'a AdditionalBinding) {
        let kind = match additional.purpose.as_str() {
            "required" => NOT_IN_REQUIRED,
            "maximum" => NOT_IN_MAXIMUM,
            "extensible" => NOT_IN_EXTENSIBLE,
            _ => return,
        };
        match self
            .node
            .parent()
            .filter(|_| additional.any)
            .map(|parent| parent.children_named(self.node.name()))
        {
            None => _ = self.check(kind, &additional.value_set),
            // The first repetition answers for all.
            Some(repetitions) if repetitions.clone().next() == Some(self.node) => {
                self.check_codes(
                    kind,
                    &additional.value_set,
                    &repetitions.flat_map(codes_of).collect::<Vec<_>>(),
                );
            }
            Some(_) => {}
        }
    }

    /// Returns whether the element is known to be in the value set.
    fn check(&self, kind: Kind, value_set: &'a str) -> bool {
        self.check_codes(kind, value_set, &codes_of(self.node))
    }

    fn check_codes(&self, kind: Kind, value_set: &'a str, codes: &[Code<'a>]) -> bool {
        let Bound { walk, node, rule } = *self;
        if codes.is_empty() {
            // HL7's validator holds a bare Coding or Quantity to its binding only if it has a system and a code.
            match concept_in(node).map(|concept| concept.child_by(CODING)) {
                Some(Some(_)) if kind == NOT_IN_MAXIMUM => {}
                Some(Some(_)) => self.report(kind, "no coding has both a system and a code", value_set),
                Some(None) => self.report(kind, "there is no coding", value_set),
                None => {}
            }
            return false;
        }
        match has_member(&walk.inquiry, codes, value_set, Some(rule.definition().source.node())) {
            Ok(true) => return true,
            Ok(false) => self.report(kind, &not_in(codes), value_set),
            Err(Doubt::Broken(cause)) => {
                walk.report_for(
                    rule,
                    BROKEN,
                    node,
                    format!("the binding to {value_set} cannot be checked: {cause}"),
                );
            }
            // A code that falls outside would be no error, and one of a system that is not at hand is listed anyway.
            Err(_) if kind == NOT_IN_EXTENSIBLE && walk.inquiry.terminology.has_value_set(value_set) => {}
            Err(Doubt::Unknown(cause)) => {
                walk.unchecked.add(node, codes[0].code, cause, Some((value_set, rule)))
            }
        }
        false
    }

    fn report(&self, kind: Kind, fault: &str, value_set: &str) {
        let demand = match kind {
            NOT_IN_EXTENSIBLE => "a code should come from",
            NOT_IN_MAXIMUM => "any code must come from",
            _ => "a code must come from",
        };
        let unless = if kind == NOT_IN_EXTENSIBLE { " if one there fits" } else { "" };
        let value_set = split_canonical(value_set).0;
        let is_unit = kind == NOT_IN_MAXIMUM && self.node.ty().is_some_and(|ty| ty.is_a(QUANTITY));
        self.walk.report_for(
            self.rule,
            if is_unit { self.walk.softened_offline(kind) } else { kind },
            self.node,
            format!("{demand} the value set {value_set}{unless}, and {fault}"),
        );
    }
}

fn not_in(codes: &[Code<'_>]) -> String {
    let show = |code: &Code<'_>| match code.system {
        Some(system) => format!("`{system}#{}`", code.code),
        None => format!("`{}`", code.code),
    };
    match codes {
        [only] => format!("{} is not in it", show(only)),
        _ => {
            let shown: Vec<String> = codes.iter().take(MAX_CODES_SHOWN).map(show).collect();
            format!(
                "none of {}{} is in it",
                shown.join(", "),
                if codes.len() > shown.len() { ", …" } else { "" }
            )
        }
    }
}
