//! From the bytes of a file to its text.

use std::borrow::Cow;

use crate::SyntaxError;

/// UTF-8, or what a byte order mark names: as much as can be read, and the fault if that is not all.
pub fn decode_text(bytes: &[u8]) -> (Cow<'_, str>, Option<SyntaxError>) {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    let fault = is_damaged.then(|| {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        SyntaxError::at(&text, offset, "this is not UTF-8 text; save the file as UTF-8")
    });
    (text, fault)
}
