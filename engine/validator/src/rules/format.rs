//! How the document was written: what only its parser could see.

use assay_fhir::{FaultKind, Format, Node};

use crate::finding::Kind;
use crate::walk::Walk;

const UNKNOWN_ELEMENT: Kind = Kind::error("element-unknown", "structure");
const FORMAT: Kind = Kind::error("format", "structure");
const ODD_FORMAT: Kind = Kind::warning("format-odd", "structure");

pub(crate) fn check<'a>(walk: &Walk<'a>, root: Node<'a>) {
    let is_within =
        |node: Node<'a>| std::iter::successors(Some(node), |node| node.parent()).any(|node| node == root);
    for fault in root.document().faults().into_iter().filter(|fault| is_within(fault.node)) {
        let (kind, node) = match fault.kind {
            // No FHIRPath leads to an element that the type lacks, so these are their parent's.
            FaultKind::UnknownElement => (UNKNOWN_ELEMENT, fault.node.parent()),
            FaultKind::StrayText | FaultKind::DuplicateKey => (FORMAT, fault.node.parent()),
            FaultKind::UnevenCompanion => (ODD_FORMAT, None),
            _ => (FORMAT, None),
        };
        walk.report_from(kind, node.unwrap_or(fault.node), fault.node, fault.to_string());
    }
    if root.parent().is_none() && root.document().format() == Format::Xml {
        check_prolog(walk, root);
        if root.children().next().is_none() {
            walk.report(FORMAT, root, "an element in XML cannot be empty, even if it is the resource");
        }
    }
}

fn check_prolog<'a>(walk: &Walk<'a>, root: Node<'a>) {
    let prolog = root.document().text().get(..root.span().start).unwrap_or_default();
    let outside_comments =
        prolog.split("<!--").map(|part| part.split_once("-->").map_or(part, |(_, after)| after));
    for instruction in outside_comments.flat_map(|part| part.split("<?").skip(1)) {
        let Some(declaration) =
            instruction.strip_prefix("xml").filter(|rest| rest.starts_with(char::is_whitespace))
        else {
            walk.report(FORMAT, root, "a resource cannot have a processing instruction");
            continue;
        };
        let encoding =
            declaration.split_once("encoding").and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
        if let Some(encoding) = encoding.filter(|encoding| !encoding.eq_ignore_ascii_case("UTF-8")) {
            walk.report(
                FORMAT,
                root,
                format!("FHIR's XML is in UTF-8, and this says that it is in {encoding}"),
            );
        }
    }
}
