use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// What no request line can hold.
const UNSENDABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'`');
/// With these too: what no URL may hold, and `+`, which a server would read as a space.
const ENCODED: &AsciiSet =
    &UNSENDABLE.add(b'|').add(b'+').add(b'\\').add(b'^').add(b'[').add(b']').add(b'{').add(b'}');

/// Percent-encodes a path and query once: their structure, and what is encoded already, stay as they are.
pub(crate) fn encode(text: &str) -> String {
    let mut encoded = String::with_capacity(text.len());
    for (index, part) in text.split('%').enumerate() {
        if index > 0 {
            let is_escape =
                part.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
            encoded.push_str(if is_escape { "%" } else { "%25" });
        }
        encoded.extend(utf8_percent_encode(part, ENCODED));
    }
    encoded
}

/// Leaves a server's own link as it is, if it can be sent at all.
pub(crate) fn encode_link(link: &str) -> String {
    utf8_percent_encode(link, UNSENDABLE).to_string()
}

pub(crate) fn encode_value(value: &str) -> String {
    const VALUE: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':').remove(b'/');
    utf8_percent_encode(value, VALUE).to_string()
}

pub(crate) fn decode(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

/// The path, and the query with its `?`.
pub(crate) fn split_query(url: &str) -> (&str, &str) {
    url.split_at(url.find('?').unwrap_or(url.len()))
}

/// The scheme and authority of an absolute address, and the rest.
pub(crate) fn split_origin(url: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = url.split_once("://")?;
    let authority = rest.find(['/', '?', '#']).unwrap_or(rest.len());
    scheme.chars().all(|c| c.is_ascii_alphabetic()).then(|| url.split_at(scheme.len() + 3 + authority))
}

pub(crate) fn parameters(query: &str) -> impl Iterator<Item = (&str, &str)> {
    query.trim_start_matches('?').split('&').filter_map(|parameter| parameter.split_once('='))
}

pub(crate) fn decoded_parameters(query: &str) -> Vec<(String, String)> {
    parameters(query).map(|(name, value)| (decode(name).into(), decode(value).into())).collect()
}

/// Where a server's link leads, from the address that it answered. FHIR reads a relative path from the base.
pub(crate) fn resolve_link(link: &str, answered: &str, base: &str) -> String {
    let (origin, base_path) = split_origin(base).unwrap_or_default();
    let is_from_root =
        link.strip_prefix(base_path).is_some_and(|it| it.is_empty() || it.starts_with(['/', '?']));
    match link.as_bytes() {
        _ if split_origin(link).is_some() => link.to_owned(),
        [b'/', b'/', ..] => format!("{}:{link}", origin.split(':').next().unwrap_or_default()),
        [b'?', ..] => format!("{}{link}", split_query(answered).0),
        [b'/', ..] => format!("{}{link}", if is_from_root { origin } else { base }),
        _ => format!("{base}/{link}"),
    }
}
