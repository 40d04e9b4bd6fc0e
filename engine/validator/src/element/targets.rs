//! What a reference may point to.

use assay_definitions::{CORE, TypeRef, split_canonical};
use assay_fhir::{Name, Node, Type};

use super::types::{any_of, reasons};
use crate::Severity;
use crate::finding::Kind;
use crate::profile::Rule;
use crate::walk::{Trial, Walk};

const TARGET_TYPE: Kind = Kind::error("reference-target-type", "structure");
const TARGET_PROFILE: Kind = Kind::error("reference-target-profile", "structure");
const AGGREGATION: Kind = Kind::error("reference-aggregation", "structure");
const VERSIONING: Kind = Kind::error("reference-versioning", "structure");

const REFERENCE: Name = Name::known("reference");
const TYPE: Name = Name::known("type");

impl<'a> Walk<'a> {
    /// The resource in this document that a Reference, a CodeableReference or a canonical points to.
    pub fn resolve(&self, node: Node<'a>) -> Option<Node<'a>> {
        self.references.resolve(address(node)?, node)
    }
}

fn address<'a>(node: Node<'a>) -> Option<&'a str> {
    node.value().or_else(|| address(node.child_by(REFERENCE)?))
}

pub(super) fn check<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>, declared: &'a TypeRef) {
    let node = if declared.code == "CodeableReference" { node.child_by(REFERENCE) } else { Some(node) };
    // A canonical names a definition, which is not this document's to vouch for unless it holds it.
    let Some(node) =
        node.filter(|node| !node.is_primitive() || node.value().is_some_and(|url| url.starts_with('#')))
    else {
        return;
    };
    let target = walk.resolve(node);
    if let Some(address) = address(node) {
        check_form(walk, node, rule, declared, address, target.is_some());
    }
    let stated = node
        .child_value_by(TYPE)
        .and_then(|name| walk.version().type_named(name.strip_prefix(CORE).unwrap_or(name)));
    let Some(ty) = target.and_then(Node::ty).or(stated).or_else(|| type_in_address(walk, address(node)?))
    else {
        return;
    };
    let fitting: smallvec::SmallVec<[&str; 2]> = declared
        .target_profiles
        .iter()
        .map(String::as_str)
        .filter(|canonical| fits(walk, canonical, ty))
        .collect();
    if fitting.is_empty() && !declared.target_profiles.is_empty() {
        let mut allowed: Vec<&str> =
            declared.target_profiles.iter().filter_map(|canonical| type_of(walk, canonical)).collect();
        allowed.dedup();
        return walk.report_for(
            rule,
            TARGET_TYPE,
            node,
            format!("it must refer to {}, and refers to {}", allowed.join(" or "), ty.name()),
        );
    }
    let Some(target) = target.filter(|_| {
        !fitting.is_empty() && !fitting.iter().any(|canonical| own_type(walk, canonical).is_some())
    }) else {
        return;
    };
    match any_of(walk, node, target, &fitting) {
        // The target's warnings are its own business, but the reference must not seem checked if it was not.
        Ok(trial) => walk.adopt(&Trial(
            trial
                .0
                .iter()
                .filter(|note| note.kind.severity == Severity::NotChecked && is_within(note.node, target))
                .cloned()
                .collect(),
        )),
        Err(failed) => walk.report_for(
            rule,
            TARGET_PROFILE,
            node,
            format!("the {} that it refers to does not meet its profile{}", ty.name(), reasons(&failed)),
        ),
    }
}

fn is_within(node: Node<'_>, ancestor: Node<'_>) -> bool {
    std::iter::successors(Some(node), |node| node.parent()).any(|node| node == ancestor)
}

fn check_form<'a>(
    walk: &Walk<'a>,
    node: Node<'a>,
    rule: Rule<'a>,
    declared: &TypeRef,
    address: &str,
    is_resolved: bool,
) {
    let is_contained = address.starts_with('#');
    let allows = |mode: &String| match mode.as_str() {
        "contained" => is_contained,
        "bundled" => is_resolved && !is_contained,
        _ => !is_contained,
    };
    if !declared.aggregations.is_empty() && !declared.aggregations.iter().any(allows) {
        walk.report_for(
            rule,
            AGGREGATION,
            node,
            format!("what `{address}` refers to must be {}", declared.aggregations.join(" or ")),
        );
    }
    match (declared.versioning.as_deref(), address.contains("/_history/")) {
        (Some("specific"), false) if !is_contained => {
            walk.report_for(rule, VERSIONING, node, "the reference must name a version")
        }
        (Some("independent"), true) => {
            walk.report_for(rule, VERSIONING, node, "the reference must not name a version")
        }
        _ => {}
    }
}

/// A RESTful address says its type.
pub(super) fn type_in_address(walk: &Walk<'_>, address: &str) -> Option<Type> {
    let mut segments =
        address.split("/_history/").next().filter(|address| !address.contains(['?', '#']))?.rsplit('/');
    walk.version().type_named(segments.nth(1)?).filter(|ty| ty.is_resource())
}

fn own_type(walk: &Walk<'_>, canonical: &str) -> Option<Type> {
    walk.version().type_named(split_canonical(canonical).0.strip_prefix(CORE)?)
}

fn type_of<'a>(walk: &Walk<'a>, canonical: &str) -> Option<&'a str> {
    let profiled = || Some(walk.validator.profiles.named(canonical).ok()?.structure.type_name.as_str());
    own_type(walk, canonical).map(Type::name).or_else(profiled)
}

/// A profile that is not at hand may be of any type.
fn fits(walk: &Walk<'_>, canonical: &str, ty: Type) -> bool {
    type_of(walk, canonical).is_none_or(|name| Name::lookup(name).is_some_and(|name| ty.is_a(name)))
}
