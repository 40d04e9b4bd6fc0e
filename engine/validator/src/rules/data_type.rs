//! What the specification says in prose about Attachment, Identifier and Meta.

use assay_fhir::Node;
use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use rustc_hash::FxHashSet;
use sha1::{Digest, Sha1};

use super::primitive::quoted;
use super::uri;
use crate::finding::Kind;
use crate::walk::Walk;

const ATTACHMENT: Kind = Kind::error("attachment", "structure");
const IDENTIFIER: Kind = Kind::error("identifier", "code-invalid");
const REPEATED_LABEL: Kind = Kind::error("security-label-repeated", "business-rule");

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) fn check_attachment<'a>(walk: &Walk<'a>, attachment: Node<'a>) {
    let (size, hash) = (attachment.child_value("size"), attachment.child_value("hash"));
    let decode = |text: &str| {
        BASE64.decode(text).or_else(|_| BASE64.decode(text.split_ascii_whitespace().collect::<String>()))
    };
    let Some(data) = attachment.child_value("data") else { return };
    let Ok(data) = decode(data) else {
        return walk.report(ATTACHMENT, attachment, "the data cannot be decoded as base64");
    };
    if let Some(size) = size.filter(|size| size.parse().is_ok_and(|size: usize| size != data.len())) {
        walk.report(
            ATTACHMENT,
            attachment,
            format!("the size is given as {size}, and the data has {} bytes", data.len()),
        );
    }
    if let Some(hash) = hash {
        let actual = Sha1::digest(&data);
        if !decode(hash).is_ok_and(|hash| hash == actual[..]) {
            walk.report(
                ATTACHMENT,
                attachment,
                format!(
                    "the hash is given as {}, and the data's SHA-1 is `{}`",
                    quoted(hash),
                    BASE64.encode(actual)
                ),
            );
        }
    }
}

pub(super) fn check_identifier<'a>(walk: &Walk<'a>, identifier: Node<'a>) {
    const NAMESPACE_SCHEMES: [&str; 4] = ["http:", "https:", "urn:", "ldap:"];
    match (identifier.child_value("system"), identifier.child_value("value")) {
        (Some(system), _) if !NAMESPACE_SCHEMES.iter().any(|scheme| system.starts_with(scheme)) => {
            walk.report(
                IDENTIFIER,
                identifier,
                format!("the system must be an absolute URL or a URN, and is {}", quoted(system)),
            );
        }
        (Some("urn:ietf:rfc:3986"), Some(value)) if !uri::is_absolute(value) => {
            walk.report(
                IDENTIFIER,
                identifier,
                format!(
                    "with the system urn:ietf:rfc:3986 the value must be a whole URI, and is {}",
                    quoted(value)
                ),
            );
        }
        _ => {}
    }
}

pub(super) fn check_meta<'a>(walk: &Walk<'a>, meta: Node<'a>) {
    let mut seen = FxHashSet::default();
    for label in meta.children_named("security") {
        let (system, code) =
            (label.child_value("system").unwrap_or_default(), label.child_value("code").unwrap_or_default());
        if !seen.insert((system, code)) {
            walk.report(
                REPEATED_LABEL,
                label,
                format!("the security label {system}#{code} is there already"),
            );
        }
    }
}
