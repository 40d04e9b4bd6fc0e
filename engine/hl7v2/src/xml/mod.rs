//! HL7's v2.xml, and the form in which elements are named for their position.
//!
//! Both are read by [`Message::from_xml`](crate::Message::from_xml), which needs only the numbers in the names.
//! Writing v2.xml needs a dictionary; [`push_v2xml_text`] does its text.

mod read;
mod tree;
mod write;

pub use read::{decode, to_er7};
pub use write::{Root, push_v2xml_text, write_positional};

pub const V2XML_NAMESPACE: &str = "urn:hl7-org:v2xml";

/// Splits v2.xml text around its first hex, character set or local escape, which HAPI leaves in ER7's spelling.
fn split_at_kept_escape(text: &str, escape: Option<char>) -> Option<(&str, &str, &str)> {
    let escape = escape?;
    let is_kept = |name: &str| match name.as_bytes() {
        [b'X' | b'C' | b'M', digits @ ..] => {
            !digits.is_empty() && digits.len() % 2 == 0 && digits.iter().all(u8::is_ascii_hexdigit)
        }
        [b'Z', rest @ ..] => rest.iter().all(u8::is_ascii_alphanumeric),
        _ => false,
    };
    text.match_indices(escape).find_map(|(at, _)| {
        let (name, after) = text[at + escape.len_utf8()..].split_once(escape)?;
        is_kept(name).then_some((&text[..at], name, after))
    })
}
