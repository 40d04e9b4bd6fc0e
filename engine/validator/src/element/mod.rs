//! An element against one rule of a profile or of a base definition, and its children against theirs.

mod invariants;
mod slicing;
mod targets;
mod types;
pub(crate) mod values;

use assay_definitions::Max;
use assay_fhir::{Name, Node};
use smallvec::SmallVec;

use crate::finding::Kind;
use crate::profile::Rule;
use crate::walk::Walk;
use crate::{codes, rules};

const TOO_FEW: Kind = Kind::error("cardinality-min", "structure");
const TOO_MANY: Kind = Kind::error("cardinality-max", "structure");
const UNKNOWN_PATH: Kind = Kind::not_checked("profile-path-unknown");
const OTHER_TYPE: Kind = Kind::error("profile-type", "structure");

const VALUE: Name = Name::known("value");

/// Checks a resource or a data type, and all inside it, as the specification alone would.
pub(crate) fn check_against_base<'a>(walk: &Walk<'a>, node: Node<'a>) {
    let Some(ty) = node.ty() else { return };
    rules::check(walk, node, ty);
    // Most primitives have no id or extension, and their own definitions then have nothing to add.
    if ty.is_backbone() || (ty.is_primitive() && node.children().next().is_none()) {
        return;
    }
    if let Some(base) = walk.validator.profiles.of_type(ty) {
        check(walk, node, base.root());
    }
}

/// Checks an element against a rule that was not reached from the element's parent.
pub(crate) fn check_from_root<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>) {
    let structure = &rule.profile.structure;
    if rule.is_root() {
        let Some(ty) = node.ty() else { return };
        if !Name::lookup(&structure.type_name).is_some_and(|name| ty.is_a(name)) {
            let message = format!("the profile is for {}, and this is {}", structure.type_name, ty.name());
            return walk.report_for(rule, OTHER_TYPE, node, message);
        }
    }
    // The base definitions are applied to every element in any case.
    if !rule.is_base() {
        check(walk, node, rule);
    }
    for path in structure.unknown_paths.iter().filter(|_| rule.is_root()) {
        let message = format!("the profile constrains `{path}`, and there is no such element");
        walk.report_for(rule, UNKNOWN_PATH, node, message);
    }
    for canonical in rule.profile.imposed.iter().filter(|_| rule.is_root()) {
        match walk.validator.profiles.named(canonical) {
            Ok(imposed) => walk.apply(node, imposed.root()),
            Err(cause) => walk.report_unavailable(node, "a profile that its profile imposes", &cause),
        }
    }
}

fn check<'a>(walk: &Walk<'a>, node: Node<'a>, rule: Rule<'a>) {
    // What has no type is in the wrong form, which has been reported.
    if node.ty().is_none() || !types::check(walk, node, rule) {
        return;
    }
    if rule.compiled().limits_value {
        values::check(walk, node, rule);
    }
    if let Some(binding) = &rule.definition().binding {
        codes::check_binding(walk, node, binding, rule);
    }
    if !rule.is_base() && node.type_name() == Some("Narrative") {
        rules::narrative::check_controls(walk, node, rule);
    }
    invariants::check(walk, node, rule);
    if rule.is_base() && !rule.is_root() {
        check_against_base(walk, node);
    }
    match rule.content() {
        _ if rule.has_children() => check_children(walk, node, rule),
        Some(content) => {
            invariants::check(walk, node, content);
            check_children(walk, node, content);
        }
        None => {}
    }
}

fn check_children<'a>(walk: &Walk<'a>, node: Node<'a>, parent: Rule<'a>) {
    let mut present: SmallVec<[Name; 24]> = SmallVec::new();
    for name in node.children().filter(|child| child.element().is_some()).filter_map(Node::interned_name) {
        if present.last() != Some(&name) && !present.contains(&name) {
            present.push(name);
        }
    }
    for (name, rule) in present.iter().filter_map(|&name| Some((name, parent.child(name)?))) {
        let items: SmallVec<[Node<'a>; 4]> =
            node.children_by(name).filter(|child| child.element().is_some()).collect();
        check_list(walk, node, &items, rule);
    }
    // A primitive's value is a child in the definitions, and the element itself in the tree.
    let own_value = parent.child(VALUE).filter(|_| node.is_primitive());
    for rule in parent.demanding_children().filter(|rule| Some(*rule) != own_value) {
        if !rule.compiled().name.is_some_and(|name| present.contains(&name)) {
            check_list(walk, node, &[], rule);
        }
    }
    if let Some(rule) = own_value.filter(|rule| !rule.is_base()) {
        check_count(walk, node, usize::from(node.value().is_some()), rule);
        if rule.compiled().limits_value {
            values::check(walk, node, rule);
        }
    }
}

/// All the elements of one name under one parent.
fn check_list<'a>(walk: &Walk<'a>, parent: Node<'a>, items: &[Node<'a>], rule: Rule<'a>) {
    check_count(walk, parent, items.len(), rule);
    items.iter().for_each(|&item| check(walk, item, rule));
    if rule.slices().len() > 0 {
        slicing::check(walk, parent, items, rule);
    }
}

fn check_count<'a>(walk: &Walk<'a>, parent: Node<'a>, count: usize, rule: Rule<'a>) {
    let what = || {
        rule.slice_name.as_ref().map_or_else(
            || format!("`{}`", rule.name()),
            |slice| format!("the slice `{}:{slice}`", rule.name()),
        )
    };
    let times = |count: usize| if count == 1 { "once".to_owned() } else { format!("{count} times") };
    match (rule.min.unwrap_or(0) as usize, rule.max) {
        (1, _) if count == 0 => {
            walk.report_for(rule, TOO_FEW, parent, format!("{} is required, and is missing", what()))
        }
        (min, _) if count < min => {
            walk.report_for(
                rule,
                TOO_FEW,
                parent,
                format!("{} must appear at least {}, and appears {}", what(), times(min), times(count)),
            );
        }
        (_, Some(Max::Count(0))) if count > 0 => {
            walk.report_for(rule, TOO_MANY, parent, format!("{} is not allowed here", what()))
        }
        (_, Some(Max::Count(max))) if count > max as usize => {
            let message = format!(
                "{} may appear at most {}, and appears {}",
                what(),
                times(max as usize),
                times(count)
            );
            walk.report_for(rule, TOO_MANY, parent, message);
        }
        _ => {}
    }
}
