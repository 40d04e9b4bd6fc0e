//! What the specification says of Bundles besides their invariants: <https://hl7.org/fhir/bundle.html>.

mod graph;
mod search;

use assay_fhir::{FhirVersion, Node};
use rustc_hash::FxHashSet;

use super::primitive::quoted;
use super::reference::address::{Restful, split_version};
use super::uri::is_absolute;
use crate::finding::Kind;
use crate::walk::Walk;

const NO_FULL_URL: Kind = Kind::error("bundle-full-url-missing", "required");
const FULL_URL: Kind = Kind::error("bundle-full-url", "invalid");
const LINK: Kind = Kind::error("bundle-link", "invalid");
const STYLESHEET: Kind = Kind::error("bundle-stylesheet", "not-found");
const EXTERNAL_STYLESHEET: Kind = Kind::warning("bundle-stylesheet-external", "business-rule");
const NO_DATE: Kind = Kind::error("bundle-document-date", "required");
const REQUEST: Kind = Kind::warning("bundle-request", "business-rule");

const STANDARD_STYLESHEET: &str = "https://hl7.org/fhir/fhir.css";

pub(super) fn check<'a>(walk: &Walk<'a>, bundle: Node<'a>) {
    let bundle_type = bundle.child_value("type").unwrap_or_default();
    check_links(walk, bundle, bundle_type);
    let is_exchange =
        matches!(bundle_type, "transaction" | "transaction-response" | "batch" | "batch-response");
    for entry in bundle.children_named("entry") {
        match entry.child_value("fullUrl") {
            Some("") => {}
            Some(full_url) => check_full_url(walk, entry, full_url),
            None if is_exchange => {}
            None => walk.report(
                NO_FULL_URL,
                entry,
                "an entry must have a `fullUrl`, except in a transaction, a batch or their responses",
            ),
        }
    }
    match bundle_type {
        "document" => {
            check_stylesheets(walk, bundle);
            graph::check(walk, bundle, &graph::DOCUMENT);
            // Later versions have `timestamp`, and an invariant for it.
            if walk.version() == FhirVersion::Stu3
                && bundle.child("meta").and_then(|it| it.child_value("lastUpdated")).is_none()
            {
                walk.report(NO_DATE, bundle, "a document must have its date in `meta.lastUpdated`");
            }
        }
        "message" => graph::check(walk, bundle, &graph::MESSAGE),
        "searchset" => search::check(walk, bundle),
        "transaction" | "batch" => {
            bundle.children_named("entry").for_each(|entry| check_request(walk, entry))
        }
        _ => {}
    }
}

fn check_full_url<'a>(walk: &Walk<'a>, entry: Node<'a>, full_url: &str) {
    let report =
        |fault: String| walk.report(FULL_URL, entry, format!("the `fullUrl` {} {fault}", quoted(full_url)));
    if !is_absolute(full_url) {
        return report("must be absolute".into());
    }
    let Some((resource, type_name)) = entry.child("resource").and_then(|it| Some((it, it.resource_type()?)))
    else {
        return;
    };
    // The canonical URLs of HL7's v2 and v3 tables predate the rule.
    let is_legacy =
        || ["http://hl7.org/fhir/v2/", "http://hl7.org/fhir/v3/"].iter().any(|it| full_url.starts_with(it));
    match (Restful::parse(full_url, walk.version()), resource.child_value("id")) {
        (Some(_), None) => report("is a RESTful address, so the resource must have an id".into()),
        (Some(restful), Some(id)) => {
            if (restful.ty.name(), restful.id) != (type_name, id) || split_version(full_url).1.is_some() {
                report(format!("is a RESTful address, so it must end in `/{type_name}/{id}`"));
            }
        }
        (None, _) if resource.child_value("url") == Some(full_url) && !is_legacy() => {
            report(format!(
                "is the resource's canonical URL, which it may be only if that ends in `/{type_name}/` and the id"
            ));
        }
        (None, _) => {}
    }
}

fn check_links<'a>(walk: &Walk<'a>, bundle: Node<'a>, bundle_type: &str) {
    let has_pages = matches!(bundle_type, "searchset" | "history");
    let mut seen = FxHashSet::default();
    for link in bundle.children_named("link") {
        let Some((relation, name)) = link.child("relation").and_then(|it| Some((it, it.value()?))) else {
            continue;
        };
        let is_page = matches!(name, "first" | "previous" | "next" | "last");
        if is_page && !has_pages {
            walk.report(
                LINK,
                relation,
                format!("only a searchset or a history has pages, so this Bundle can have no `{name}` link"),
            );
        } else if (is_page || name == "self") && !seen.insert(name) {
            walk.report(
                LINK,
                if has_pages { link } else { relation },
                format!("a Bundle may have only one `{name}` link"),
            );
        }
    }
}

/// The `url` of each link with this relation.
fn links<'a>(bundle: Node<'a>, relation: &str) -> impl Iterator<Item = (Node<'a>, &'a str)> {
    let links =
        bundle.children_named("link").filter(move |link| link.child_value("relation") == Some(relation));
    links.filter_map(|link| link.child("url")).filter_map(|url| Some((url, url.value()?)))
}

fn check_stylesheets<'a>(walk: &Walk<'a>, document: Node<'a>) {
    for (node, url) in links(document, "stylesheet").filter(|(_, url)| *url != STANDARD_STYLESHEET) {
        if is_absolute(url) {
            walk.report(
                EXTERNAL_STYLESHEET,
                node,
                "a document should hold its own stylesheet, which then cannot change or vanish",
            );
        } else if walk.holdings(document).find_by_type_and_id(url).is_none() {
            walk.report(
                STYLESHEET,
                node,
                format!("the stylesheet {} must be an entry of the document", quoted(url)),
            );
        }
    }
}

/// What a server would refuse, though the Bundle is valid.
fn check_request<'a>(walk: &Walk<'a>, entry: Node<'a>) {
    let Some((request, resource)) = entry.child("request").zip(entry.child("resource")) else { return };
    let target = request.child_value("url").and_then(|url| Restful::parse(url, walk.version()));
    let Some(target) = target.filter(|_| request.child_value("method") == Some("PUT")) else { return };
    if (resource.resource_type(), resource.child_value("id")) != (Some(target.ty.name()), Some(target.id)) {
        let message = format!(
            "the request updates `{}/{}`, so the resource should have that type and id",
            target.ty.name(),
            target.id
        );
        walk.report(REQUEST, request, message);
    }
}
