//! Encoding and escaping: <https://hl7.org/fhirpath/N1/#additional-string-functions>.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};

use super::string::on_text;
use super::{Call, Function, STRING, or_empty};
use crate::error::{Outcome, fail};
use crate::item::{Items, maybe};
use crate::syntax;

pub(super) const FUNCTIONS: &[Function] = &[
    on_text("encode", (1, 1), STRING, |call| transform(call, encode)),
    on_text("decode", (1, 1), STRING, |call| transform(call, decode)),
    on_text("escape", (1, 1), STRING, |call| transform(call, escape)),
    on_text("unescape", (1, 1), STRING, |call| transform(call, unescape)),
];

/// Text that is not in the format that it should be in gives empty.
fn transform<'a>(
    call: &Call<'_, 'a>,
    apply: fn(&str, &str) -> Outcome<Option<String>>,
) -> Outcome<Items<'a>> {
    Ok(maybe(apply(&or_empty!(call.text()?), &or_empty!(call.text_argument(0)?))?))
}

fn encode(text: &str, format: &str) -> Outcome<Option<String>> {
    Ok(Some(match format {
        "hex" => hex::encode(text),
        "base64" => STANDARD.encode(text),
        "urlbase64" => URL_SAFE.encode(text),
        "ascii" => text.replace(|character: char| !character.is_ascii(), "?"),
        _ => fail!("encode() knows hex, base64, urlbase64 and ascii, not `{format}`"),
    }))
}

fn decode(text: &str, format: &str) -> Outcome<Option<String>> {
    let unpadded = || text.replace(|character: char| character == '=' || character.is_whitespace(), "");
    let bytes = match format {
        "hex" => hex::decode(text).ok(),
        "base64" => STANDARD_NO_PAD.decode(unpadded()).ok(),
        "urlbase64" => URL_SAFE_NO_PAD.decode(unpadded()).ok(),
        _ => fail!("decode() knows hex, base64 and urlbase64, not `{format}`"),
    };
    Ok(bytes.and_then(|bytes| String::from_utf8(bytes).ok()))
}

fn escape(text: &str, target: &str) -> Outcome<Option<String>> {
    Ok(Some(match target {
        "html" => html_escape::encode_quoted_attribute(text).replace("&#x27;", "&#39;"),
        "json" => {
            let quoted = serde_json::Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        }
        _ => fail!("escape() knows html and json, not `{target}`"),
    }))
}

fn unescape(text: &str, target: &str) -> Outcome<Option<String>> {
    Ok(match target {
        "html" => Some(html_escape::decode_html_entities(text).into_owned()),
        "json" => syntax::unescape(text).map(String::from),
        _ => fail!("unescape() knows html and json, not `{target}`"),
    })
}
