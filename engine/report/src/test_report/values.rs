//! Values of FHIR's primitive types, made from text that may not be legal as it stands.

use assay_fhir::is_uuid;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use crate::text;

/// Far below FHIR's limit of 1 MB, however much of the text has to be escaped.
const LONGEST_STRING: usize = 10_000;

const URN_PART: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'/');

/// FHIR has no empty string, and no control characters but for white space.
pub fn string(value: &str) -> Option<String> {
    let value = text::clip(value.trim(), LONGEST_STRING);
    let lines: Vec<_> = text::lines(&value).map(text::one_line).collect();
    (!value.is_empty()).then(|| lines.join("\n"))
}

/// Markdown in which a server's text cannot become HTML, a link or an image.
pub fn markdown(value: &str) -> Option<String> {
    Some(string(value)?.replace('\\', r"\\").replace('<', r"\<").replace("](", r"]\(").replace("]:", r"]\:"))
}

pub fn is_id(id: &str) -> bool {
    (1..=64).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'.')
}

/// A name for something that has no address.
pub fn urn(kind: &str, name: &str) -> String {
    format!("urn:fhir-assay:{kind}:{}", utf8_percent_encode(name, URN_PART))
}

/// The address as it is, if it is a legal and absolute URI.
pub fn uri(address: &str) -> Option<&str> {
    let is_legal = |b: u8| b.is_ascii_graphic() && !br#""<>\^`{|}"#.contains(&b);
    let is_valid = match (address.strip_prefix("urn:uuid:"), address.strip_prefix("urn:oid:")) {
        (Some(uuid), _) => is_uuid(uuid),
        (_, Some(oid)) => is_oid(oid),
        _ => Url::parse(address)
            .is_ok_and(|url| url.has_host() && address.starts_with(&format!("{}://", url.scheme()))),
    };
    (is_valid && address.bytes().all(is_legal)).then_some(address)
}

/// A script's `url`, if it can stand for a TestScript. One copied from a core profile cannot.
pub fn canonical(url: &str) -> Option<&str> {
    let names_another_type = url.contains("hl7.org/") && !url.contains("/TestScript/");
    uri(url).filter(|url| !url.contains('#') && !names_another_type)
}

/// Validators take an OID of fewer than four arcs for a mistake.
fn is_oid(oid: &str) -> bool {
    let is_arc = |arc: &str| arc.parse::<u128>().is_ok_and(|number| number.to_string() == arc);
    matches!(oid.split_once('.'), Some(("0" | "1" | "2", rest)) if rest.split('.').count() >= 3 && rest.split('.').all(is_arc))
}
