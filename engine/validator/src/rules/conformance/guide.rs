//! An ImplementationGuide's dependencies, and what HL7 asks of its own guides.

use assay_definitions::{extensions, split_canonical};
use assay_fhir::Node;

use crate::finding::Kind;
use crate::walk::Walk;

const DEPENDENCY: Kind = Kind::error("guide-dependency", "business-rule");
const UNVERSIONED: Kind = Kind::warning("guide-dependency-unversioned", "business-rule");
const HL7_METADATA: Kind = Kind::error("guide-hl7-metadata", "business-rule");

pub(super) fn check<'a>(walk: &Walk<'a>, guide: Node<'a>) {
    guide.children_named("dependsOn").for_each(|dependency| check_dependency(walk, dependency));
    let url = guide.child_value("url").unwrap_or_default();
    if url.starts_with("http://hl7.org/fhir/") && !url.starts_with("http://hl7.org/fhir/test") {
        for name in ["structuredefinition-standards-status", "structuredefinition-wg"] {
            if extensions(guide, name).next().is_none() {
                walk.report(HL7_METADATA, guide, format!("a guide of HL7's must have the extension {name}"));
            }
        }
    }
}

fn check_dependency<'a>(walk: &Walk<'a>, dependency: Node<'a>) {
    let report = |message: String| walk.report(DEPENDENCY, dependency, message);
    let version = dependency.child_value("version");
    if let Some((url, pinned)) = dependency.child_value("uri").map(split_canonical) {
        match (pinned, version) {
            (Some(""), _) => report("its canonical has a `|` with no version after it".into()),
            (Some(pinned), None) => report(format!("the version {pinned} must be given in `version`")),
            _ => {}
        }
        if !url.contains("/ImplementationGuide/") {
            report(format!("{url} must be the URL of the ImplementationGuide resource itself"));
        }
    }
    let is_word = |text: &str, marks: &str| {
        !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
    };
    let Some(package) = dependency.child_value("packageId") else { return };
    let is_package = package.starts_with(|first: char| first.is_ascii_alphabetic())
        && package.contains('.')
        && package.split('.').all(|part| is_word(part, "_-"));
    match version {
        _ if !is_package => report(format!("`{package}` is not a package id, which is names joined by dots")),
        Some(version) if !version.split('.').all(|part| is_word(part, "_-$")) => {
            report(format!("`{version}` is not a package version"));
        }
        Some(_) => {}
        None => walk.report(
            UNVERSIONED,
            dependency,
            format!("it does not say which version of {package} it needs"),
        ),
    }
}
