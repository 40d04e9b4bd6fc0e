//! How the document was written: what only its parser could see.

use assay_fhir::{FaultKind, Node};

use crate::finding::Kind;
use crate::walk::Walk;

const UNKNOWN_ELEMENT: Kind = Kind::error("element-unknown", "structure");
const FORMAT: Kind = Kind::error("format", "structure");

pub(crate) fn check<'a>(walk: &Walk<'a>, root: Node<'a>) {
    let is_within =
        |node: Node<'a>| std::iter::successors(Some(node), |node| node.parent()).any(|node| node == root);
    for fault in root.document().faults().into_iter().filter(|fault| is_within(fault.node)) {
        let kind = if fault.kind == FaultKind::UnknownElement { UNKNOWN_ELEMENT } else { FORMAT };
        walk.report(kind, fault.node, fault.to_string());
    }
}
