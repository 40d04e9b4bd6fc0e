//! What the specification demands in prose, and no definition says. Each element comes here once.

mod data_type;
mod element_id;
mod extension;
pub(crate) mod format;
mod implied;
mod primitive;
mod resource;
mod uri;

use assay_fhir::{Name, Node, Type};

use crate::finding::Kind;
use crate::walk::Walk;

const EMPTY: Kind = Kind::error("element-empty", "invariant");

const ID: Name = Name::known("id");
const ATTACHMENT: Name = Name::known("Attachment");
const EXTENSION: Name = Name::known("Extension");
const IDENTIFIER: Name = Name::known("Identifier");
const META: Name = Name::known("Meta");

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
    match ty.interned_name() {
        ATTACHMENT => data_type::check_attachment(walk, node),
        EXTENSION => extension::check(walk, node),
        IDENTIFIER => data_type::check_identifier(walk, node),
        META => data_type::check_meta(walk, node),
        _ => {}
    }
}
