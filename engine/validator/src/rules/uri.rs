//! URIs, and the types that narrow them.

use assay_fhir::{Node, is_uuid};

use super::primitive::quoted;
use crate::finding::Kind;
use crate::walk::Walk;

const INVALID: Kind = Kind::error("uri", "invalid");
const EXAMPLE: Kind = Kind::error("example-url", "invalid");

const EXAMPLE_DOMAINS: [&str; 5] = ["example.org", "example.com", "example.net", "acme.com", "acme.org"];

pub(super) fn check<'a>(walk: &Walk<'a>, node: Node<'a>, type_name: &str, value: &'a str) {
    let (oid, uuid) = (value.strip_prefix("urn:oid:"), value.strip_prefix("urn:uuid:"));
    // A canonical may add a version or a fragment to either.
    let bare = |name: &'a str| name.split(['#', '|']).next().unwrap_or_default();
    let fault = match type_name {
        _ if value.bytes().any(|byte| byte.is_ascii_whitespace()) => "it holds white space",
        _ if value.starts_with("oid:") || value.starts_with("uuid:") => "it must start with `urn:`",
        "oid" if oid.is_none() => "it must start with `urn:oid:`",
        "uuid" if uuid.is_none() => "it must start with `urn:uuid:`",
        _ if oid.is_some_and(|oid| !is_oid(bare(oid))) => {
            "an OID is numbers with full stops between them, as in 2.16.840.1"
        }
        _ if uuid.is_some_and(|uuid| !is_uuid(bare(uuid))) => {
            "a UUID is 32 hexadecimal digits in lower case, grouped 8-4-4-4-12"
        }
        "canonical" if value.starts_with('#') && walk.references.resolve(value, node).is_none() => {
            "no contained resource has that id"
        }
        "canonical" if !value.starts_with('#') && !is_absolute(value) => {
            "it must be an absolute URL, or `#id`"
        }
        _ => return check_example(walk, node, value),
    };
    walk.report(INVALID, node, format!("{} is not a valid {type_name}: {fault}", quoted(value)));
}

pub(super) fn check_example<'a>(walk: &Walk<'a>, node: Node<'a>, address: &str) {
    if !walk.validator.options.allow_example_urls && is_under(address, &EXAMPLE_DOMAINS) {
        walk.report(EXAMPLE, node, format!("{} is an address for examples only", quoted(address)));
    }
}

/// Whether the address's host is one of these domains, or in one.
pub(super) fn is_under(address: &str, domains: &[&str]) -> bool {
    let host = address.split_once("://").and_then(|(_, rest)| rest.split(['/', ':', '?', '#', '|']).next());
    let is_in = |host: &str, domain| {
        host.strip_suffix(domain).is_some_and(|before| before.is_empty() || before.ends_with('.'))
    };
    host.is_some_and(|host| domains.iter().any(|&domain| is_in(host, domain)))
}

pub(crate) fn is_absolute(address: &str) -> bool {
    address.split_once(':').is_some_and(|(scheme, rest)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'))
            && !rest.is_empty()
    })
}

fn is_oid(oid: &str) -> bool {
    let is_arc = |arc: &str| {
        !arc.is_empty()
            && arc.bytes().all(|byte| byte.is_ascii_digit())
            && (arc == "0" || !arc.starts_with('0'))
    };
    // As short as `1.2.3`, it is a placeholder: nothing that near the root names a system, but under 1.3.
    let is_assignable = oid.rfind('.') >= Some(4) || oid.starts_with("1.3");
    ["0.", "1.", "2."].iter().any(|root| oid.starts_with(root)) && oid.split('.').all(is_arc) && is_assignable
}
