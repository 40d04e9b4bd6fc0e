//! What a reference may point to.

use std::iter::successors;

use assay_definitions::{CORE, TypeRef, split_canonical};
use assay_fhir::{Name, Node, Type};

use super::types::{any_of, reasons};
use crate::Severity;
use crate::finding::Kind;
use crate::profile::Rule;
use crate::rules::reference::address::{Restful, split_version};
use crate::rules::reference::stated_type;
use crate::walk::{Trial, Walk};

const TARGET_TYPE: Kind = Kind::error("reference-target-type", "structure");
/// A URL need not be RESTful, so the type that it seems to name proves nothing.
const APPARENT_TYPE: Kind = Kind::warning("reference-apparent-type", "structure");
const TARGET_PROFILE: Kind = Kind::error("reference-target-profile", "structure");
const AGGREGATION: Kind = Kind::error("reference-aggregation", "structure");
const VERSIONING: Kind = Kind::warning("reference-versioning", "structure");

const REFERENCE: Name = Name::known("reference");

impl<'a> Walk<'a> {
    /// What FHIRPath's `resolve()` gives for a Reference, a CodeableReference or a canonical.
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
    let address = address(node);
    let target = address.and_then(|address| walk.target(address, node));
    if let Some(address) = address.filter(|_| !node.is_primitive()) {
        check_form(walk, node, rule, declared, address, target.is_some());
    }
    let (name, kind) = match (target.and_then(Node::type_name).or_else(|| stated_type(node)), address) {
        (Some(name), Some(_)) => (name, TARGET_TYPE),
        (Some(name), None) => (name, APPARENT_TYPE),
        (None, Some(address)) if let Some(ty) = type_in_address(walk, address) => (ty.name(), APPARENT_TYPE),
        (None, _) => return,
    };
    let ty = walk.version().type_named(name);
    let mut fitting =
        declared.target_profiles.iter().filter(|canonical| fits(walk, canonical, ty)).peekable();
    if fitting.peek().is_none() && !declared.target_profiles.is_empty() {
        let mut allowed: Vec<&str> =
            declared.target_profiles.iter().filter_map(|canonical| type_of(walk, canonical)).collect();
        allowed.dedup();
        let message = format!("it must refer to {}, and refers to {name}", allowed.join(" or "));
        walk.report_for(rule, kind, node, message);
    } else if let Some(target) = target {
        check_profiles(walk, node, rule, target, &fitting.collect::<Vec<_>>());
    }
}

fn check_profiles<'a>(
    walk: &Walk<'a>,
    node: Node<'a>,
    rule: Rule<'a>,
    target: Node<'a>,
    profiles: &[&String],
) {
    if profiles.is_empty() || profiles.iter().any(|canonical| own_type(walk, canonical).is_some()) {
        return;
    }
    match any_of(walk, node, target, profiles) {
        // The target's warnings are its own business, but the reference must not seem checked if it was not.
        Ok(trial) => {
            let is_within =
                |node| successors(Some(node), |node: &Node<'a>| node.parent()).any(|it| it == target);
            let gaps = trial
                .0
                .iter()
                .filter(|note| note.kind.severity == Severity::NotChecked && is_within(note.node));
            walk.adopt(&Trial(gaps.cloned().collect()));
        }
        Err(failed) => {
            let name = target.type_name().unwrap_or("resource");
            let message =
                format!("the {name} that it refers to does not meet its profile{}", reasons(&failed));
            walk.report_for(rule, TARGET_PROFILE, node, message);
        }
    }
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
        let message = format!("what `{address}` refers to must be {}", declared.aggregations.join(" or "));
        walk.report_for(rule, AGGREGATION, node, message);
    }
    let advice = match declared.versioning.as_deref() {
        Some("specific") if !is_contained && split_version(address).1.is_none() => "should name a version",
        Some("independent") if split_version(address).1.is_some() => "should not name a version",
        _ => return,
    };
    walk.report_for(rule, VERSIONING, node, format!("the reference {advice}"));
}

/// A RESTful address says its type.
fn type_in_address(walk: &Walk<'_>, address: &str) -> Option<Type> {
    Restful::parse(address, walk.version()).map(|restful| restful.ty)
}

fn own_type(walk: &Walk<'_>, canonical: &str) -> Option<Type> {
    walk.version().type_named(split_canonical(canonical).0.strip_prefix(CORE)?)
}

fn type_of<'a>(walk: &Walk<'a>, canonical: &str) -> Option<&'a str> {
    let profiled = || Some(walk.validator.profiles.named(canonical).ok()?.structure.type_name.as_str());
    own_type(walk, canonical).map(Type::name).or_else(profiled)
}

/// A profile that is not at hand may be of any type, and a type that FHIR lacks may be a logical model's.
fn fits(walk: &Walk<'_>, canonical: &str, ty: Option<Type>) -> bool {
    match type_of(walk, canonical) {
        None | Some("Resource") => true,
        Some(name) => Name::lookup(name).is_none_or(|name| ty.is_some_and(|ty| ty.is_a(name))),
    }
}
