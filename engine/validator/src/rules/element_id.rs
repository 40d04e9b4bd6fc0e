//! An element's id is unique within its resource.

use assay_fhir::{Name, Node};
use rustc_hash::FxHashSet;

use crate::finding::Kind;
use crate::walk::Walk;

const REPEATED: Kind = Kind::error("element-id-repeated", "business-rule");

const ID: Name = Name::known("id");
const ELEMENT_DEFINITION: Name = Name::known("ElementDefinition");

pub(super) fn check<'a>(walk: &Walk<'a>, resource: Node<'a>) {
    check_within(walk, resource, &mut FxHashSet::default());
}

fn check_within<'a>(walk: &Walk<'a>, element: Node<'a>, seen: &mut FxHashSet<&'a str>) {
    for child in element.children() {
        if child.interned_name() == Some(ID) {
            if let Some(id) = child.value().filter(|id| element.resource_type().is_none() && !seen.insert(id))
            {
                walk.report(REPEATED, element, format!("another element of this resource has the id `{id}`"));
            }
        // A snapshot and its differential name the same elements.
        } else if child.ty().is_some_and(|ty| !ty.is_resource() && ty.interned_name() != ELEMENT_DEFINITION) {
            check_within(walk, child, seen);
        }
    }
}
