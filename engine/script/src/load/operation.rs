//! An operation's elements, and which of them go together.

use std::sync::LazyLock;

use assay_fhir::Node;

use super::dialect::touchstone;
use super::fields::{Fields, keyed_children, named_values, unwrapped};
use super::own_operations::{OWN_OPERATIONS, OwnOperation, own_operation_codes};
use super::{Loader, call, extensions};
use crate::{ActionKind, Interaction, Media, Operation, Pace, Waiting, did_you_mean};

/// Of one that goes to a FHIR server.
pub(super) const OPERATION: &[&str] = &[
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
    "anonymous",
    "body",
    "text",
    "when",
    "poll",
    "holds",
    "omitOn",
    "pages",
    "append",
    "fake",
];

static OF_OPERATION: LazyLock<Vec<&str>> = LazyLock::new(|| [OPERATION, &Pace::KEYS].concat());

impl<'d> Loader<'d> {
    pub(super) fn operation(&mut self, node: Node<'d>) -> (ActionKind, Fields<'d>) {
        let code = node.child("type").and_then(|coding| unwrapped(coding, "code")).unwrap_or_default();
        let own = OwnOperation::with_code(code);
        let mut fields = own.map_or_else(|| Fields::of(node, &OF_OPERATION), |own| own_fields(node, own));
        let system = node.child("type").and_then(|coding| coding.child_value("system")).unwrap_or_default();
        let vendors = fields.accept(touchstone::interaction(code, system)).flatten();
        if let Some(fault) = extensions::unsupported_within(node, &[]) {
            fields.reject(fault);
        }
        fields.one("type");
        let method = fields.text("method").map(str::to_ascii_uppercase);
        if let Some(method) = method.as_deref()
            && !Operation::METHODS.contains(&method)
        {
            fields.reject(format!("unknown method `{method}`"));
        }
        let is_named = !code.is_empty() && address(node).contains(&format!("${code}"));
        let interaction = vendors.or(Interaction::from_code(code)).or(is_named.then_some(Interaction::Named));
        if own.is_none() && interaction.is_none() && method.is_none() {
            self.without_verb(node, code, &mut fields);
        }
        let service = (code == "http").then(|| call::service(&mut fields));
        let mut media = |name| match fields.text(name)? {
            short @ ("json" | "xml") if service.is_some() => {
                Some(Media::Type(format!("application/{short}")))
            }
            text => fields.accept(Media::parse(text)),
        };
        let (accept, content_type) = (media("accept"), media("contentType"));
        let source_id = self.body_source(&mut fields);
        let mut operation = Operation {
            task: own.and_then(|own| own.task(self, &mut fields, source_id.is_some())),
            service,
            fake: self.code(&mut fields, "fake"),
            code: code.trim_start_matches('$').to_owned(),
            interaction: interaction.unwrap_or_default(),
            method,
            resource: fields.string("resource"),
            accept,
            content_type,
            destination: fields.index("destination"),
            origin: fields.index("origin"),
            raw_url: fields.boolean("encodeRequestUrl") == Some(false),
            anonymous: fields.flag("anonymous"),
            url: fields.template("url"),
            params: fields.template("params"),
            headers: named_values(&mut fields, "requestHeader", "field"),
            request_id: fields.string("requestId"),
            response_id: fields.string("responseId"),
            source_id,
            target_id: fields.string("targetId"),
            waiting: waiting(&mut fields),
            further_pages: fields.accept(touchstone::further_pages(node)).unwrap_or(0),
            joined_pages: fields.index("pages"),
            appends: fields.flag("append"),
            omit_on: fields.each("omitOn", refusal),
        };
        touchstone::address_hook(&mut operation, system);
        reject_contradictions(&operation, &mut fields);
        (ActionKind::Operation(Box::new(operation)), fields)
    }

    /// Neither its code nor a `method` says how it is to be sent.
    fn without_verb(&mut self, node: Node<'d>, code: &str, fields: &mut Fields<'d>) {
        if !code.is_empty() {
            let advice = Some(did_you_mean(code, own_operation_codes())).filter(|advice| !advice.is_empty());
            let advice = advice.unwrap_or_else(|| "; give the operation a `method`".into());
            fields.reject(format!("unknown operation code `{code}`{advice}"));
        } else if address(node).is_empty() || node.child("sourceId").is_some() {
            fields.reject("the operation has neither a `type` nor a `method`");
        } else {
            self.warn(node, "the operation has neither a `type` nor a `method`; it is sent as a GET");
        }
    }
}

fn address<'d>(operation: Node<'d>) -> &'d str {
    ["url", "params"].into_iter().find_map(|name| operation.child_value(name)).unwrap_or_default()
}

/// A key of another operation is not called unknown, but out of place.
fn own_fields<'d>(node: Node<'d>, own: &OwnOperation) -> Fields<'d> {
    let (code, taken) = (own.code, own.keys());
    let is_misplaced = |key: &&str| {
        !taken.contains(key)
            && (OPERATION.contains(key) || OWN_OPERATIONS.iter().any(|other| other.keys().contains(key)))
    };
    let Some(key) = keyed_children(node).map(|(key, _)| key).find(is_misplaced) else {
        return Fields::of(node, &taken);
    };
    let waits = matches!(key, "poll" | "holds") && code == "hl7v2-receive";
    let advice = if waits { "; it waits by itself, with `timeout` and `quiet`" } else { "" };
    let mut fields = Fields::unchecked(node);
    fields.reject(format!("`{code}` takes no `{key}`{advice}"));
    fields
}

fn reject_contradictions(operation: &Operation, fields: &mut Fields<'_>) {
    if operation.body_id().is_none() && fields.all("body").chain(fields.all("text")).next().is_some() {
        fields.reject(format!("a {} sends no body, so it takes no `body` or `text`", operation.verb()));
    }
    if operation.waiting.is_some() && !operation.may_repeat() {
        fields.reject("`poll` and `holds` repeat their operation, so it must be one that only reads");
    }
    if (operation.joined_pages.is_some() || operation.appends) && !operation.only_reads() {
        fields.reject("`pages` and `append` are for an operation that only reads");
    }
    if operation.appends && operation.response_id.is_none() {
        fields.reject("`append` adds to a response, which `responseId` must name");
    }
}

fn waiting(fields: &mut Fields<'_>) -> Option<Waiting> {
    let (poll, holds) = (fields.duration("poll"), fields.duration("holds"));
    if poll.is_some() && holds.is_some() {
        fields.reject("an operation takes only one of `poll` and `holds`; give each a step of its own");
    }
    poll.map(Waiting::Poll).or(holds.map(Waiting::Holds))
}

fn refusal(text: &str) -> Result<u16, String> {
    let status = text.parse().ok().filter(|status| (400..600).contains(status));
    status.ok_or_else(|| format!("`omitOn` lists statuses from 400 to 599, and `{text}` is not one"))
}
