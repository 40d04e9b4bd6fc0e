//! A Reference, whatever it may point to: <https://hl7.org/fhir/references.html>.

pub(crate) mod address;
pub(crate) mod holdings;

use assay_definitions::CORE;
use assay_fhir::{Name, Node};

use self::address::Restful;
use self::holdings::Surroundings;
use super::primitive::quoted;
use super::uri::is_absolute;
use crate::finding::Kind;
use crate::walk::Walk;

const NOT_CONTAINED: Kind = Kind::error("reference-not-contained", "invariant");
const MALFORMED: Kind = Kind::error("reference-form", "invalid");
const OTHER_TYPE: Kind = Kind::error("reference-type", "structure");
const NO_FULL_URL: Kind = Kind::error("reference-without-full-url", "required");
const NOT_IN_BUNDLE: Kind = Kind::warning("reference-not-in-bundle", "not-found");
pub(super) const AMBIGUOUS: Kind = Kind::error("reference-ambiguous", "multiple-matches");

const REFERENCE: Name = Name::known("reference");
const TYPE: Name = Name::known("type");

impl<'a> Walk<'a> {
    /// The resource in this document that an address points to by the specification's rules.
    pub(crate) fn target(&self, address: &str, origin: Node<'a>) -> Option<Node<'a>> {
        match address.starts_with('#') {
            true => self.references.resolve(address, origin),
            false => Some(self.surroundings(origin, address)?.find(address)?.first),
        }
    }
}

/// `Reference.type`, which may be a type's name or its URL.
pub(crate) fn stated_type(reference: Node<'_>) -> Option<&str> {
    reference.child_value_by(TYPE).map(|name| name.strip_prefix(CORE).unwrap_or(name))
}

pub(super) fn check<'a>(walk: &Walk<'a>, reference: Node<'a>) {
    let Some(address) = reference.child_value_by(REFERENCE).filter(|it| !it.is_empty()) else { return };
    let query = address::query(address, walk.version());
    let fault = match query {
        Some(query) if !address::is_valid_query(query) => {
            Some("its query must be `name=value` pairs joined by `&`")
        }
        _ if address.bytes().any(|byte| byte.is_ascii_whitespace()) => Some("it holds white space"),
        _ => None,
    };
    if let Some(fault) = fault {
        return walk.report(
            MALFORMED,
            reference,
            format!("{} is not a valid reference: {fault}", quoted(address)),
        );
    }
    let target = match address.starts_with('#') {
        true => check_local(walk, reference, address),
        false => {
            walk.surroundings(reference, address).and_then(|it| check_held(walk, reference, address, &it))
        }
    };
    check_types_agree(walk, reference, address, target);
}

fn check_local<'a>(walk: &Walk<'a>, reference: Node<'a>, address: &str) -> Option<Node<'a>> {
    let target = walk.target(address, reference);
    let is_contained =
        || std::iter::successors(Some(reference), |node| node.parent()).any(|it| it.name() == "contained");
    if target.is_none() {
        let message = format!("ref-1: {} names a contained resource, and none has that id", quoted(address));
        walk.report(NOT_CONTAINED, reference, message);
    } else if address == "#" && !is_contained() {
        walk.report(
            NOT_CONTAINED,
            reference,
            "ref-1: `#` means the container, so only a contained resource may use it",
        );
    }
    target
}

/// A reference from inside a Bundle or a Parameters.
fn check_held<'a>(
    walk: &Walk<'a>,
    reference: Node<'a>,
    address: &str,
    around: &Surroundings<'a>,
) -> Option<Node<'a>> {
    let found = around.find(address);
    let Some((bundle_type, entry)) = around.holdings.bundle_type.zip(around.entry) else {
        return found.map(|found| found.first);
    };
    if around.full_url().is_none() {
        if !matches!(bundle_type, "batch-response" | "transaction-response") {
            walk.report(
                NO_FULL_URL,
                entry,
                "an entry whose resource has references needs a `fullUrl` to resolve them from",
            );
        }
        return found.map(|found| found.first);
    }
    let shown = || quoted(address);
    let is_search = address::query(address, walk.version()).is_some();
    match found {
        Some(found) if found.count > 1 => {
            walk.report(
                AMBIGUOUS,
                reference,
                format!("{} must match one entry, and matches {}", shown(), found.count),
            );
        }
        Some(_) => {}
        None if address.starts_with("urn:") => {
            walk.report(
                NOT_IN_BUNDLE,
                reference,
                format!("no entry of the Bundle has the `fullUrl` {}", shown()),
            );
        }
        None if is_absolute(address) => {}
        None if is_search && matches!(bundle_type, "transaction" | "batch") => {}
        None if is_search => {
            let message = format!(
                "{} is a search, which only a transaction or a batch may use as a reference",
                shown()
            );
            walk.report(MALFORMED, reference, message);
        }
        None if !matches!(address.matches('/').count(), 1 | 3) => {
            let message =
                format!("in a Bundle, a relative reference must be `Type/id`, and {} is not", shown());
            walk.report(MALFORMED, reference, message);
        }
        None if around.holdings.find_by_type_and_id(address).is_some() => {
            walk.report(NOT_IN_BUNDLE, reference, near_miss(address));
        }
        None => {}
    }
    found.map(|found| found.first)
}

pub(super) fn near_miss(address: &str) -> String {
    format!(
        "{} matches no entry, though one has that type and id: a relative reference takes its base from \
         its own entry's `fullUrl`, and any version must be the target's `meta.versionId`",
        quoted(address)
    )
}

fn check_types_agree<'a>(walk: &Walk<'a>, reference: Node<'a>, address: &str, target: Option<Node<'a>>) {
    let stated = stated_type(reference);
    if stated.is_none() && target.is_none() {
        return;
    }
    let in_address = Restful::parse(address, walk.version());
    let Some(actual) = target.and_then(Node::resource_type).or(in_address.as_ref().map(|it| it.ty.name()))
    else {
        return;
    };
    let in_relative = in_address.filter(|it| it.base.is_empty()).map(|it| it.ty.name());
    if let Some(claimed) = stated.into_iter().chain(in_relative).find(|claimed| *claimed != actual) {
        let message =
            format!("the reference says that it is to {claimed}, and {} is {actual}", quoted(address));
        walk.report(OTHER_TYPE, reference, message);
    }
}
