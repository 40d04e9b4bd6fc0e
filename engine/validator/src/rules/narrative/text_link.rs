//! The `textLink` extension, which ties parts of a narrative to the data that they show.

use std::cell::LazyCell;

use assay_fhir::Node;
use assay_fhirpath::Expression;
use rustc_hash::FxHashSet;

use super::scan::Scan;
use crate::finding::Kind;
use crate::rules::primitive::quoted;
use crate::walk::Walk;

const BROKEN: Kind = Kind::error("narrative-text-link", "not-found");

const TEXT_LINK: &str = "http://hl7.org/fhir/StructureDefinition/textLink";

pub(super) fn check<'a>(walk: &Walk<'a>, narrative: Node<'a>, scan: &Scan<'a>) {
    let ids = LazyCell::new(|| scan.ids.iter().map(|id| &**id).collect::<FxHashSet<&str>>());
    let links = narrative.children_named("extension").filter(|it| it.child_value("url") == Some(TEXT_LINK));
    for part in links.flat_map(|link| link.children_named("extension")) {
        let Some((name, value)) = part.child_value("url").zip(part.child_value("value")) else { continue };
        let fault = match name {
            "htmlid" if !ids.contains(value) => "is the id of nothing in the narrative".to_owned(),
            "data" if !resolves(walk, narrative, value) => {
                "points to nothing in the resource or its Bundle".to_owned()
            }
            "selector" if let Err(cause) = Expression::compile(value) => format!("is not FHIRPath: {cause}"),
            _ => continue,
        };
        walk.report(BROKEN, narrative, format!("the textLink's {name} {} {fault}", quoted(value)));
    }
}

fn resolves<'a>(walk: &Walk<'a>, narrative: Node<'a>, url: &str) -> bool {
    let (address, fragment) = url.split_once('#').unwrap_or((url, ""));
    let resource = match address.is_empty() {
        // A bare fragment may also be the id of another entry's resource.
        true => Some(narrative.document().root()),
        false => walk.references.resolve(address, narrative),
    };
    resource.is_some_and(|resource| fragment.is_empty() || walk.anchors(resource).contains_key(fragment))
}
