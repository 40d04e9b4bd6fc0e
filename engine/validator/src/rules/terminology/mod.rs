//! What a CodeSystem, a ValueSet and a ConceptMap must be, beyond their definitions.

mod code_system;
mod concept_map;
mod ecl;
mod filter;
mod properties;
mod value_set;

use assay_fhir::Node;

use crate::walk::Walk;

pub(super) fn check<'a>(walk: &Walk<'a>, resource: Node<'a>) {
    match resource.resource_type() {
        Some("CodeSystem") => code_system::check(walk, resource),
        Some("ValueSet") => value_set::check(walk, resource),
        Some("ConceptMap") => concept_map::check(walk, resource),
        _ => {}
    }
}

/// A child that has a value, with that value.
fn stated<'a>(parent: Node<'a>, name: &str) -> Option<(Node<'a>, &'a str)> {
    parent.child(name).and_then(|child| Some((child, child.value()?)))
}

/// The value of one of FHIR's own extensions.
fn extension_value<'a>(holder: Node<'a>, name: &str) -> Option<Node<'a>> {
    let is_named = |url: &str| url.strip_prefix(assay_definitions::CORE) == Some(name);
    holder.children_named("extension").find(|it| it.child_value("url").is_some_and(is_named))?.child("value")
}
