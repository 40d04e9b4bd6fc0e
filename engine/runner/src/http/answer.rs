//! What an answer says about the resource behind it.

use assay_fhir::Node;
use assay_script::ResourceKey;

use super::url;
use crate::world::Exchange;

/// A resource on a server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub key: ResourceKey,
    pub version: Option<String>,
}

impl Identity {
    pub fn of_resource(resource: Node<'_>) -> Option<Identity> {
        let key = ResourceKey::new(resource.resource_type()?, resource.child_value("id")?)?;
        let version = resource.child("meta").and_then(|meta| meta.child_value("versionId"));
        Some(Identity { key, version: version.map(str::to_owned) })
    }

    pub fn of_location(location: &str) -> Option<Identity> {
        ResourceKey::from_location(location)
            .map(|(key, version)| Identity { key, version: version.map(str::to_owned) })
    }

    /// The first that is known, with its version from whichever knows that.
    fn first_of(
        candidates: impl IntoIterator<Item = Option<Identity>>,
        etag: Option<&str>,
    ) -> Option<Identity> {
        let mut candidates = candidates.into_iter().flatten();
        let Identity { key, version } = candidates.next()?;
        let version =
            version.or_else(|| candidates.filter(|other| other.key == key).find_map(|other| other.version));
        let from_etag = || etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"').to_owned());
        Some(Identity { key, version: version.or_else(from_etag) })
    }
}

impl Exchange {
    /// The resource that was written or read. A write's `Location` comes first, and a read's body.
    pub fn identity(&self) -> Option<Identity> {
        let header = |name| self.response.headers.get(name);
        let located = |name| header(name).and_then(|location| Identity::of_location(&location));
        let body = self
            .received
            .resource()
            .ok()
            .filter(|body| is_subject(*body, &self.request.url))
            .and_then(Identity::of_resource);
        let (first, second) =
            if self.request.is_safe() { (body, located("location")) } else { (located("location"), body) };
        Identity::first_of(
            [first, second, located("content-location"), self.addressed()],
            header("etag").as_deref(),
        )
    }

    /// The resource in the request's address. A base that ends in `/R4` makes `R4/Patient` look like one.
    pub fn addressed(&self) -> Option<Identity> {
        Identity::of_location(&self.request.url)
            .filter(|identity| self.received.version().is_resource_type(&identity.key.resource_type))
    }

    /// `GET Patient/1 was answered 404`, and the server's reason if it gave one.
    pub fn describe(&self) -> String {
        let summary =
            format!("{} {} was answered {}", self.request.method, self.request.url, self.response.status);
        let reason =
            (self.response.status >= 400).then(|| self.received.resource_of("OperationOutcome")).flatten();
        reason.and_then(first_reason).map_or_else(|| summary.clone(), |reason| format!("{summary}: {reason}"))
    }

    /// The whole address of the page that follows this one, as it can be sent.
    pub fn next_page(&self, base: &str) -> Option<String> {
        let next = link(self.received.resource_of("Bundle")?, "next")?;
        Some(url::encode_link(&url::resolve_link(next, &self.request.url, base)))
    }

    pub fn is_gone(&self) -> bool {
        matches!(self.response.status, 404 | 410)
    }
}

/// Servers send an OperationOutcome, with an id of its own, in place of what was asked for.
fn is_subject(body: Node<'_>, request_url: &str) -> bool {
    body.resource_type() != Some("OperationOutcome")
        || url::split_query(request_url).0.contains("/OperationOutcome")
}

/// What a transaction's or batch's answer says about one entry.
pub(crate) struct EntryAnswer {
    pub status: Option<u16>,
    pub identity: Option<Identity>,
    pub reason: Option<String>,
}

pub(crate) fn entry_answers(exchange: &Exchange) -> Vec<EntryAnswer> {
    let entries =
        exchange.received.resource_of("Bundle").into_iter().flat_map(|bundle| bundle.children_named("entry"));
    let read = |entry: Node<'_>| {
        let response = entry.child("response");
        let field = |name| response.and_then(|response| response.child_value(name));
        let resource = entry.child("resource").filter(|resource| is_subject(*resource, ""));
        let candidates =
            [field("location").and_then(Identity::of_location), resource.and_then(Identity::of_resource)];
        EntryAnswer {
            status: field("status").and_then(|status| status.get(..3)?.parse().ok()),
            identity: Identity::first_of(candidates, field("etag")),
            reason: response.and_then(|response| response.child("outcome")).and_then(first_reason),
        }
    };
    entries.map(read).collect()
}

/// The resources that a search found, without those that it included or said about itself.
pub(crate) fn matches<'d>(bundle: Node<'d>) -> impl Iterator<Item = Node<'d>> {
    let entries = bundle.children_named("entry");
    entries.filter_map(|entry| {
        let resource = entry.child("resource")?;
        let mode = entry.child("search").and_then(|search| search.child_value("mode"));
        mode.map_or(is_subject(resource, ""), |mode| mode == "match").then_some(resource)
    })
}

pub(crate) fn link<'d>(bundle: Node<'d>, relation: &str) -> Option<&'d str> {
    bundle
        .children_named("link")
        .find(|link| link.child_value("relation") == Some(relation))?
        .child_value("url")
}

pub(crate) fn is_error(issue: Node<'_>) -> bool {
    matches!(issue.child_value("severity"), Some("error" | "fatal"))
}

pub(crate) fn issue_text<'d>(issue: Node<'d>) -> &'d str {
    let details = || issue.child("details").and_then(|details| details.child_value("text"));
    issue
        .child_value("diagnostics")
        .or_else(details)
        .or_else(|| issue.child_value("code"))
        .unwrap_or_default()
}

fn first_reason(outcome: Node<'_>) -> Option<String> {
    let issue = outcome.children_named("issue").find(|issue| is_error(*issue))?;
    issue_text(issue).lines().next().map(str::to_owned)
}
