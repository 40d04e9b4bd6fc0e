//! What the specification demands in prose, and no definition says. Each element comes here once.

mod extension;
pub(crate) mod format;
mod primitive;
mod resource;

use assay_fhir::{Name, Node, Type};

use crate::finding::Kind;
use crate::walk::Walk;

const EMPTY: Kind = Kind::error("element-empty", "invariant");

const ID: Name = Name::known("id");
const EXTENSION: Name = Name::known("Extension");

pub(crate) fn check<'a>(walk: &Walk<'a>, node: Node<'a>, ty: Type) {
    if ty.is_resource() {
        return resource::check(walk, node, ty);
    }
    match node.value() {
        Some(value) => primitive::check(walk, node, ty, value),
        // One with nothing at all is a fault of format.
        None if node.children().next().is_some()
            && node.children().all(|child| child.interned_name() == Some(ID)) =>
        {
            walk.report(EMPTY, node, "ele-1: an element must have a value or children, besides its id");
        }
        None => {}
    }
    if ty.interned_name() == EXTENSION {
        extension::check(walk, node);
    }
}
