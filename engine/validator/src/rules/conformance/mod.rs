//! What conformance resources must meet beyond their own definitions: that they make sense, and agree
//! with the resources that they name.

mod capability;
mod guide;
mod measure;
mod measure_report;
mod operation;
mod search_parameter;
mod structure;

use assay_definitions::{Handle, Unavailable};
use assay_fhir::{Name, Node, Type};
use assay_fhirpath::{Expression, Severity};

use super::uri::is_absolute;
use crate::finding::Kind;
use crate::walk::Walk;

const RELATIVE_URL: Kind = Kind::error("canonical-url-relative", "invalid");

const URL: Name = Name::known("url");

pub(super) fn check<'a>(walk: &Walk<'a>, resource: Node<'a>, ty: Type) {
    if let Some(url) = resource.child_by(URL).filter(|_| ty.element("publisher").is_some())
        && url.value().is_some_and(|url| !url.starts_with('#') && !is_absolute(url))
    {
        walk.report(RELATIVE_URL, url, "a canonical URL must be absolute");
    }
    match ty.name() {
        "CapabilityStatement" => capability::check(walk, resource),
        "ImplementationGuide" => guide::check(walk, resource),
        "Measure" => measure::check(walk, resource),
        "MeasureReport" => measure_report::check(walk, resource),
        "OperationDefinition" => operation::check(walk, resource),
        "SearchParameter" => search_parameter::check(walk, resource),
        "StructureDefinition" => structure::check(walk, resource),
        _ => {}
    }
}

/// The resource that a canonical or an STU3 Reference names. If it cannot be had, `what` is listed as not checked.
fn look_up<'a>(walk: &Walk<'a>, link: Node<'a>, resource_type: &str, what: &str) -> Option<Handle> {
    let canonical = link.value().or_else(|| link.child_value("reference"))?;
    if canonical.starts_with('#') {
        let contained = walk.references.resolve(canonical, link);
        return Handle::copy_of(contained.filter(|it| it.resource_type() == Some(resource_type))?);
    }
    let found = walk.definitions().resource(resource_type, canonical);
    found.map_err(|cause| walk.report_unavailable(link, what, &cause)).ok()
}

/// While no package is missing, what is in none of them does not exist.
fn does_not_exist(walk: &Walk<'_>, cause: &Unavailable) -> bool {
    matches!(cause, Unavailable::Unknown(_)) && walk.definitions().missing_packages().is_empty()
}

/// Why FHIRPath cannot work on an element of this type or path.
fn expression_fault(walk: &Walk<'_>, text: &str, focus: Option<&str>) -> Option<String> {
    let findings = match Expression::compile(text) {
        Ok(expression) => expression.check(focus, walk.version(), None),
        Err(error) => return Some(error.to_string()),
    };
    findings.into_iter().find(|finding| finding.severity == Severity::Error).map(|finding| finding.message)
}

fn values<'d>(parent: Node<'d>, name: &str) -> impl Iterator<Item = &'d str> + Clone + use<'d> {
    parent.children_named(name).filter_map(Node::value)
}
