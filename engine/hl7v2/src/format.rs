//! Tells the encodings of a message apart by their leading bytes.

use crate::{Error, lines};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Segments and delimiters.
    Er7,
    /// HL7's XML encoding, with components named for their data type: `PID.5/XPN.1`.
    V2Xml,
    /// XML with components named for their position: `PID.5/PID.5.1`.
    PositionalXml,
}

const INSPECTED_BYTES: usize = 4096;

/// The format that `bytes` seem to be in, or `None` if they are not HL7 v2.
pub fn looks_like(bytes: &[u8]) -> Option<Format> {
    let head = &bytes[..bytes.len().min(INSPECTED_BYTES)];
    let mut start = lines::skip_leftovers(head);
    while start.first().is_some_and(u8::is_ascii_whitespace) {
        start = lines::skip_leftovers(start.trim_ascii_start());
    }
    if lines::starts_header(start, lines::HEADERS) {
        return Some(Format::Er7);
    }
    // The reader then names the title, or the encoding.
    let has_header = |text: &[u8]| {
        lines::find_header(text, lines::HEADERS).is_some_and(|at| text[at + 3..].starts_with(b"|^"))
    };
    let narrowed =
        || head.iter().copied().filter(|byte| !matches!(byte, 0 | 0xFE | 0xFF)).collect::<Vec<u8>>();
    if !matches!(start.first(), Some(b'<' | b'{' | b'['))
        && (has_header(start) || (refuse_wide(head).is_err() && has_header(&narrowed())))
    {
        return Some(Format::Er7);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(start);
    let tags =
        text.trim_start().strip_prefix('<')?.split('<').filter(|tag| !tag.starts_with(['?', '!', '/']));
    let names: Vec<&str> = tags
        .filter_map(|tag| {
            tag.split(|c: char| c.is_whitespace() || c == '>' || c == '/').next()?.rsplit(':').next()
        })
        .collect();
    // A header that lies deeper is a message inside some other document.
    if !names.iter().skip(1).take(2).any(|name| matches!(*name, "MSH" | "FHS" | "BHS")) {
        return None;
    }
    let is_position =
        |name: &&str| name.split('.').skip(1).filter(|part| part.parse::<u32>().is_ok()).count() > 1;
    let is_positional = names[0] == "HL7Message" || names.iter().any(is_position);
    Some(if is_positional { Format::PositionalXml } else { Format::V2Xml })
}

/// Refuses UTF-16 and UTF-32, in which a character can hold a line end or a framing byte.
pub(crate) fn refuse_wide(bytes: &[u8]) -> Result<(), Error> {
    let name = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] | [b'M', 0, 0, 0, ..] => "UTF-32",
        [0, 0, 0, b'M', 0, ..] => "UTF-32",
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => "UTF-16",
        [b'A'..=b'Z', 0, b'A'..=b'Z', 0, ..] | [0, b'A'..=b'Z', 0, b'A'..=b'Z', ..] => "UTF-16",
        _ => return Ok(()),
    };
    Err(Error::new(format!(
        "the text is in {name}, which Windows tools call \"Unicode\": save it as UTF-8, or in the set that MSH-18 names"
    )))
}
