//! The lexical form of each primitive type.

use assay_fhir::{Node, Type};

use crate::finding::Kind;
use crate::walk::Walk;

const INVALID: Kind = Kind::error("primitive", "invalid");

pub(super) fn check<'a>(walk: &Walk<'a>, node: Node<'a>, _ty: Type, value: &str) {
    if value.is_empty() {
        walk.report(INVALID, node, "a value cannot be empty");
    }
}
