//! A CapabilityStatement against the search parameters that it names.

use assay_fhir::Node;

use super::look_up;
use crate::finding::Kind;
use crate::walk::Walk;

const OTHER_TYPE: Kind = Kind::error("capability-search-type", "invalid");

pub(super) fn check<'a>(walk: &Walk<'a>, statement: Node<'a>) {
    let resources = statement.children_named("rest").flat_map(|rest| rest.children_named("resource"));
    for parameter in resources.flat_map(|resource| resource.children_named("searchParam")) {
        if let Some(link) = parameter.child("definition")
            && let Some(definition) = look_up(walk, link, "SearchParameter", "the parameter's type")
            && let (Some(own), Some(defined)) =
                (parameter.child_value("type"), definition.node().child_value("type"))
            && own != defined
        {
            walk.report(
                OTHER_TYPE,
                parameter,
                format!("its type is {own}, and its definition says {defined}"),
            );
        }
    }
}
