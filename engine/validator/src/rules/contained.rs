//! A resource's contained resources: <https://hl7.org/fhir/references.html#contained>.

use std::cell::LazyCell;

use assay_fhir::{Name, Node};
use rustc_hash::FxHashSet;

use super::narrative;
use super::primitive::quoted;
use crate::finding::Kind;
use crate::walk::Walk;

const NO_ID: Kind = Kind::error("contained-without-id", "required");
const DUPLICATE_ID: Kind = Kind::error("contained-duplicate-id", "duplicate");
const UNUSED: Kind = Kind::error("contained-unused", "invariant");

const CONTAINED: Name = Name::known("contained");
const URI: Name = Name::known("uri");

pub(super) fn check<'a>(walk: &Walk<'a>, container: Node<'a>) {
    // A contained resource may contain nothing itself, as dom-2 says.
    if container.interned_name() == Some(CONTAINED) {
        return;
    }
    let referred_to = LazyCell::new(|| ids_referred_to(container));
    let shown = LazyCell::new(|| narrative::ids_linked_from(container));
    let mut seen = FxHashSet::default();
    for resource in container.children_by(CONTAINED).filter(|resource| resource.ty().is_some()) {
        let Some(id) = resource.child_value("id") else {
            walk.report(NO_ID, resource, "a contained resource must have an id");
            continue;
        };
        if !seen.insert(id) {
            walk.report(
                DUPLICATE_ID,
                resource,
                format!("an earlier contained resource has the id {}", quoted(id)),
            );
        }
        if !referred_to.contains(id) && !local_links(resource).any(str::is_empty) && !shown.contains(id) {
            let message = format!(
                "dom-3: a contained resource must be referred to, or refer to its container, and {} does neither",
                quoted(id)
            );
            walk.report(UNUSED, resource, message);
        }
    }
}

/// A contained resource's references to itself do not count.
fn ids_referred_to(container: Node<'_>) -> FxHashSet<&str> {
    let links = container.children().flat_map(|child| {
        let own_id = child.resource_type().and_then(|_| child.child_value("id"));
        local_links(child).filter(move |id| Some(*id) != own_id)
    });
    links.collect()
}

/// What follows the `#` of each reference or URI that starts with one.
fn local_links(node: Node<'_>) -> impl Iterator<Item = &str> {
    std::iter::once(node).chain(node.descendants()).filter_map(|node| {
        let id = node.value()?.strip_prefix('#')?;
        (node.name() == "reference" || node.ty()?.is_a(URI)).then_some(id)
    })
}
