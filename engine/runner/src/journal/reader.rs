//! Reading what is on the server now, exactly and whole, or not at all.

use assay_fhir::{Format, Node};
use assay_record::is_secret_name;
use assay_script::ResourceKey;
use assay_transport::{Headers, Request};
use chrono::{DateTime, TimeDelta, Utc};

use super::cannot_undo;
use crate::Server;
use crate::http::answer::{self, Identity};
use crate::http::url;
use crate::outcome::Outcome;
use crate::world::{Caller, Exchange, World};

/// A conditional write that matches more than this is not sent.
const MAX_MATCHES: usize = 1000;

/// A size that no script is likely to ask for, since HAPI would answer the same search from our stale result.
const PAGE_SIZE: usize = 97;

/// Parameters that shape an answer and select nothing. Some would make a copy incomplete.
const RESULT_PARAMETERS: [&str; 7] =
    ["_count", "_format", "_pretty", "_summary", "_elements", "_include", "_revinclude"];

pub(super) struct Current {
    pub json: String,
    pub version: Option<String>,
    /// By our clock and at the earliest, if it has never been changed.
    pub created: Option<DateTime<Utc>>,
}

pub(super) struct Sighting {
    pub current: Option<Current>,
    /// The version that its delete made, if the server tells.
    pub deleted_as: Option<String>,
}

pub(super) struct Reader<'a> {
    pub world: &'a dyn World,
    pub caller: Caller<'a>,
    pub credentials: &'a Headers,
}

/// The credentials that an operation carries and the preset lacks.
pub(super) fn own_credentials(request: &Request, server: &Server) -> Headers {
    request.headers.iter().filter(|(name, _)| is_secret_name(name) && !server.sets_header(name)).collect()
}

impl Reader<'_> {
    pub fn request(&self, method: &str, address: &str) -> Request {
        let mut request =
            self.caller.request(method, address, Format::Json).with_header("Cache-Control", "no-cache");
        request.headers.overlay(self.credentials);
        request
    }

    pub fn send(&self, request: Request) -> Result<Exchange, Outcome> {
        self.world.exchange(self.caller, request).map_err(|mut outcome| {
            // The write that this was for has not been sent.
            outcome.unanswered = false;
            outcome
        })
    }

    pub fn read(&self, key: &ResourceKey) -> Result<Option<Current>, Outcome> {
        Ok(self.look(key)?.current)
    }

    pub fn look(&self, key: &ResourceKey) -> Result<Sighting, Outcome> {
        let exchange = self.send(self.request("GET", &url::encode(&key.to_string())))?;
        let is_legal_id =
            key.id.len() <= 64 && key.id.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c));
        if exchange.is_gone() || (exchange.response.status == 400 && !is_legal_id) {
            let deleted = exchange.identity().filter(|_| exchange.response.status == 410);
            return Ok(Sighting { current: None, deleted_as: deleted.and_then(|identity| identity.version) });
        }
        let resource = body(&exchange, &key.resource_type)?;
        if resource.child_value("id").is_some_and(|id| id != key.id) {
            return Err(cannot_undo(&format!("reading {key} gave another resource")).about(exchange.id));
        }
        let version = exchange.identity().and_then(|identity| identity.version);
        Ok(Sighting {
            current: Some(Current { version, ..copy(resource, key, &exchange)? }),
            deleted_as: None,
        })
    }

    /// Everything that `Type?query` matches, from every page.
    pub fn search(&self, condition: &str) -> Result<Vec<(ResourceKey, Current)>, Outcome> {
        let (resource_type, query) = url::split_query(condition);
        let selects = |parameter: &&str| {
            !parameter.is_empty()
                && !RESULT_PARAMETERS.contains(&parameter.split(['=', ':']).next().unwrap_or_default())
        };
        let criteria: String = query
            .trim_start_matches('?')
            .split('&')
            .filter(selects)
            .map(|parameter| format!("{parameter}&"))
            .collect();
        let mut address = format!("{resource_type}?{criteria}_count={PAGE_SIZE}");
        let mut found = Vec::new();
        for _ in 0..=MAX_MATCHES {
            let exchange =
                self.send(self.request("GET", &address).with_header("Prefer", "handling=strict"))?;
            if exchange.is_gone() && found.is_empty() {
                return Ok(found);
            }
            let bundle = body(&exchange, "Bundle")?;
            for resource in answer::matches(bundle) {
                let identity = Identity::of_resource(resource)
                    .ok_or_else(|| cannot_undo(&format!("a match of {condition} has no id")))?;
                let current =
                    Current { version: identity.version, ..copy(resource, &identity.key, &exchange)? };
                found.push((identity.key, current));
            }
            let total: Option<usize> = bundle.child_value("total").and_then(|total| total.parse().ok());
            match exchange.next_page(&self.caller.server.base) {
                _ if found.len() > MAX_MATCHES => break,
                None if total.is_some_and(|total| total > found.len()) => {
                    return Err(cannot_undo(&format!(
                        "the search for {condition} gave only some of its matches"
                    )));
                }
                None => return Ok(found),
                Some(next) if self.caller.server.headers_for(&next).is_some() => address = next,
                Some(_) => {
                    return Err(cannot_undo(&format!("the next page of {condition} is on another host")));
                }
            }
        }
        Err(cannot_undo(&format!("{condition} matches more than {MAX_MATCHES} resources")))
    }
}

fn body<'e>(exchange: &'e Exchange, resource_type: &str) -> Result<Node<'e>, Outcome> {
    let resource = exchange.received.resource_of(resource_type).filter(|_| exchange.response.status == 200);
    let (url, status) = (&exchange.request.url, exchange.response.status);
    let detail = if status == 200 { format!(", but with no {resource_type}") } else { String::new() };
    resource.ok_or_else(|| {
        cannot_undo(&format!("to make a copy, {url} was read and answered {status}{detail}"))
            .about(exchange.id)
    })
}

fn created(resource: Node<'_>, exchange: &Exchange) -> Option<DateTime<Utc>> {
    let meta = resource.child("meta").filter(|meta| meta.child_value("versionId") == Some("1"))?;
    let written = DateTime::parse_from_rfc3339(meta.child_value("lastUpdated")?).ok()?.to_utc();
    // A server whose clock is ahead would make the user's own resource look new. `Date` has whole seconds.
    let theirs = DateTime::parse_from_rfc2822(&exchange.response.headers.get("Date")?).ok()?.to_utc();
    let lead = theirs - Utc::now();
    Some(if lead > TimeDelta::zero() { written - lead - TimeDelta::seconds(2) } else { written })
}

fn copy(resource: Node<'_>, key: &ResourceKey, exchange: &Exchange) -> Result<Current, Outcome> {
    let mut labels = resource
        .children_named("meta")
        .flat_map(|meta| meta.children())
        .filter_map(|label| label.child_value("code"));
    match labels.find(|code| matches!(*code, "SUBSETTED" | "REDACTED")) {
        Some(code) => Err(cannot_undo(&format!("the server's copy of {key} is tagged {code}"))),
        None => Ok(Current {
            json: resource.write(Format::Json),
            version: None,
            created: created(resource, exchange),
        }),
    }
}
