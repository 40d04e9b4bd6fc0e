//! Codes against their code systems, and against the value sets that they are bound to.

use assay_definitions::{Binding, Strength};
use assay_fhir::Node;
use assay_fhirpath::Item;

use crate::finding::Kind;
use crate::profile::Rule;
use crate::walk::Walk;

const NOT_CHECKED: Kind = Kind::not_checked("code-not-checked");

/// An element that a rule binds. Its type may be one that no binding applies to.
pub(crate) fn check_binding<'a>(walk: &Walk<'a>, node: Node<'a>, binding: &'a Binding, rule: Rule<'a>) {
    if let Some(value_set) =
        binding.value_set.as_ref().filter(|_| binding.strength == Some(Strength::Required))
    {
        walk.report_for(rule, NOT_CHECKED, node, format!("not checked against {value_set}"));
    }
}

/// Whether a string, code, Coding, CodeableConcept or Quantity is in a value set; or why that cannot be known.
pub(crate) fn is_member<'a>(_walk: &Walk<'a>, _item: &Item<'a>, value_set: &str) -> Result<bool, String> {
    Err(format!("{value_set} cannot be expanded"))
}
