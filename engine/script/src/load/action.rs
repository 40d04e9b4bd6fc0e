//! Setups, tests and teardowns, and their actions.

use std::sync::Arc;

use assay_fhir::Node;

use super::fields::{Fields, unwrapped};
use super::{Loader, extensions};
use crate::{Action, ActionKind, CommonCall, Interaction, Media, Operation, Section, Template};

const SECTION: &[&str] = &["name", "description", "action", "metadata"];
const COMMON_BLOCK: &[&str] = &["name", "description", "action", "key", "parameter"];
const ACTION: &[&str] = &["operation", "assert", "common"];
const OPERATION: &[&str] = &[
    "type",
    "resource",
    "label",
    "description",
    "accept",
    "contentType",
    "destination",
    "encodeRequestUrl",
    "method",
    "origin",
    "params",
    "requestHeader",
    "requestId",
    "responseId",
    "sourceId",
    "targetId",
    "url",
];

impl<'d> Loader<'d> {
    pub(super) fn section(&mut self, node: Node<'d>, unnamed: impl FnOnce() -> String) -> Section {
        let mut fields = Fields::of(node, if node.name() == "common" { COMMON_BLOCK } else { SECTION });
        if let Some(fault) = extensions::unknown_modifier(node, &[]) {
            fields.reject(fault);
        }
        let at = self.place(node);
        let id = fields.string("id");
        let own_name = fields.string("name").or_else(|| id.clone().filter(|_| node.name() == "test"));
        Section {
            id,
            name: own_name.unwrap_or_else(unnamed),
            description: fields.string("description"),
            actions: fields
                .all("action")
                .map(|action| Arc::new(self.action(action, node.name() == "teardown")))
                .collect(),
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
        let (kind, mut inner) = match part {
            Some(part) if part.name() == "assert" => {
                if in_teardown {
                    outer.reject("a teardown cannot hold an assert");
                }
                let (assert, fields) = self.assert(part);
                (ActionKind::Assert(assert), fields)
            }
            Some(part) if part.name() == "common" => common_call(part),
            part => operation(part.unwrap_or(node)),
        };
        Action {
            label: inner.string("label"),
            description: inner.string("description"),
            kind,
            fault: outer.into_fault().or(inner.into_fault()),
            at: self.place(part.unwrap_or(node)),
        }
    }
}

fn operation(node: Node<'_>) -> (ActionKind, Fields<'_>) {
    let mut fields = Fields::of(node, OPERATION);
    if let Some(fault) = extensions::unsupported_within(node, &[extensions::ANONYMOUS]) {
        fields.reject(fault);
    }
    let code = fields.one("type").and_then(|coding| unwrapped(coding, "code")).unwrap_or_default();
    let method = fields.text("method").map(str::to_ascii_uppercase);
    if let Some(method) = method.as_deref()
        && !Operation::METHODS.contains(&method)
    {
        fields.reject(format!("unknown method `{method}`"));
    }
    let interaction = Interaction::from_code(code);
    match (interaction, &method) {
        (None, None) if code.is_empty() => fields.reject("the operation has neither a `type` nor a `method`"),
        (None, None) => {
            fields.reject(format!("unknown operation code `{code}`; give the operation a `method`"))
        }
        _ => {}
    }
    let mut media = |name| fields.text(name).and_then(|text| fields.accept(Media::parse(text)));
    let (accept, content_type) = (media("accept"), media("contentType"));
    let operation = Operation {
        code: code.trim_start_matches('$').to_owned(),
        interaction: interaction.unwrap_or_default(),
        method,
        resource: fields.string("resource"),
        accept,
        content_type,
        destination: fields.index("destination"),
        origin: fields.index("origin"),
        raw_url: fields.boolean("encodeRequestUrl") == Some(false),
        anonymous: extensions::boolean(node, extensions::ANONYMOUS) == Some(true),
        url: fields.template("url"),
        params: fields.template("params"),
        headers: named_values(&mut fields, "requestHeader", "field"),
        request_id: fields.string("requestId"),
        response_id: fields.string("responseId"),
        source_id: fields.string("sourceId"),
        target_id: fields.string("targetId"),
    };
    (ActionKind::Operation(Box::new(operation)), fields)
}

fn common_call(node: Node<'_>) -> (ActionKind, Fields<'_>) {
    let mut fields = Fields::of(node, &["testScript", "keyRef", "parameter"]);
    if let Some(fault) = extensions::unsupported_within(node, &[]) {
        fields.reject(fault);
    }
    let key = fields.string("keyRef").ok_or_else(|| "`common` needs a `keyRef`".to_owned());
    let call = CommonCall {
        key: fields.accept(key).unwrap_or_default(),
        script: fields.string("testScript"),
        parameters: named_values(&mut fields, "parameter", "name").into(),
    };
    (ActionKind::Common(call), fields)
}

fn named_values(fields: &mut Fields<'_>, list: &str, name: &str) -> Vec<(String, Template)> {
    let read = |item| {
        let mut item = Fields::of(item, &[name, "value"]);
        let pair = (item.string(name), item.template("value"));
        match (item.into_fault(), pair) {
            (Some(fault), _) => Err(fault),
            (None, (Some(name), value)) => Ok((name, value.unwrap_or_default())),
            (None, (None, _)) => Err(format!("each `{list}` needs a `{name}`")),
        }
    };
    let values = fields.all(list).map(read).collect();
    fields.accept(values).unwrap_or_default()
}
