//! Setups, tests and teardowns, and their actions.

use std::sync::{Arc, LazyLock};

use assay_fhir::Node;

use super::fields::{Fields, named_values};
use super::{Loader, extensions};
use crate::{Action, ActionKind, Block, CommonCall, Controls, Pace, Section};

const SECTION: &[&str] = &["name", "description", "action", "metadata"];
pub(super) const TEST: &[&str] =
    &["name", "description", "action", "metadata", "forEach", "needs", "requirement", "requestMode"];
const COMMON_BLOCK: &[&str] = &["name", "description", "action", "key", "parameter"];
const ACTION: &[&str] = &["operation", "assert", "common"];

static OF_TEST: LazyLock<Vec<&str>> = LazyLock::new(|| [TEST, &Pace::KEYS].concat());

impl<'d> Loader<'d> {
    pub(super) fn section(&mut self, node: Node<'d>, unnamed: impl FnOnce() -> String) -> Section {
        let known = match node.name() {
            "common" => COMMON_BLOCK,
            "test" => &*OF_TEST,
            _ => SECTION,
        };
        let mut fields = Fields::of(node, known);
        if let Some(fault) = extensions::unknown_modifier(node, &[]) {
            fields.reject(fault);
        }
        let at = self.place(node);
        let id = fields.string("id");
        let own_name = fields.string("name").or_else(|| id.clone().filter(|_| node.name() == "test"));
        let mut actions: Vec<_> =
            fields.all("action").map(|it| self.action(it, node.name() == "teardown")).collect();
        actions.extend(self.manual_completion(node));
        Section {
            id,
            is_named: own_name.is_some(),
            name: own_name.unwrap_or_else(unnamed),
            description: fields.string("description"),
            actions: actions.into_iter().map(Arc::new).collect(),
            controls: Controls {
                for_each: fields.string("forEach"),
                request_mode: super::systems::request_mode(node, &mut fields),
                pace: fields.pace(),
                needs: fields.each("needs", str::parse),
                requirements: requirements(&fields),
            },
            fault: fields.into_fault().map(|fault| at.problem(fault)),
            at,
        }
    }

    fn action(&mut self, node: Node<'d>, in_teardown: bool) -> Action {
        let mut outer = Fields::of(node, ACTION);
        if let Some(fault) = extensions::unknown_modifier(node, &[]) {
            outer.reject(fault);
        }
        let mut parts = node.children().filter(|child| ACTION.contains(&child.name()));
        let part = parts.next();
        if part.is_none() || parts.next().is_some() {
            outer.reject("an action must hold exactly one of `operation`, `assert` and `common`");
        }
        let (kind, inner) = match part {
            Some(part) if part.name() == "assert" => {
                if in_teardown {
                    outer.reject("a teardown cannot hold an assert");
                }
                self.assert_or_rules(part)
            }
            Some(part) if part.name() == "common" => common_call(part),
            part => self.operation(part.unwrap_or(node)),
        };
        let action = self.action_of(kind, inner, part.unwrap_or(node));
        Action { fault: outer.into_fault().or(action.fault), ..action }
    }

    pub(super) fn action_of(&mut self, kind: ActionKind, mut inner: Fields<'d>, node: Node<'d>) -> Action {
        Action {
            label: inner.string("label"),
            description: inner.string("description"),
            kind,
            pace: inner.pace(),
            condition: self.query(&mut inner, "when"),
            fault: inner.into_fault(),
            at: self.place(node),
        }
    }
}

/// Plain links, or R5's `requirement.link[x]`.
pub(super) fn requirements(fields: &Fields<'_>) -> Vec<String> {
    let link = |node: Node<'_>| {
        let inner = || node.children().find(|child| child.name().starts_with("link"))?.value();
        node.value().or_else(inner).map(str::to_owned)
    };
    fields.all("requirement").filter_map(link).collect()
}

fn common_call(node: Node<'_>) -> (ActionKind, Fields<'_>) {
    let mut fields = Fields::of(node, &["testScript", "keyRef", "parameter"]);
    if let Some(fault) = extensions::unsupported_within(node, &[]) {
        fields.reject(fault);
    }
    let key = fields.string("keyRef").ok_or_else(|| "`common` needs a `keyRef`".to_owned());
    let call = CommonCall {
        block: Block::Common {
            key: fields.accept(key).unwrap_or_default(),
            script: fields.string("testScript"),
        },
        parameters: named_values(&mut fields, "parameter", "name").into(),
    };
    (ActionKind::Common(call), fields)
}
