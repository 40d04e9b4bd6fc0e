//! Cuts a message into lines. Line ends and framing bytes are the same in every supported character set.

use std::ops::Range;

use memchr::{memchr2, memchr2_iter};

pub(crate) const BOM: &[u8] = b"\xEF\xBB\xBF";
pub(crate) const HEADERS: &[&[u8; 3]] = &[b"MSH", b"FHS", b"BHS"];

/// A line that is not blank, without its terminator and any leftovers around it.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub range: Range<usize>,
    /// How many line ends come before it.
    pub index: usize,
    /// `None` for a line that is no segment.
    pub name: Option<[u8; 3]>,
}

/// MLLP's markers, and the padding and end-of-file marks that some senders add.
pub(crate) fn is_leftover(byte: u8) -> bool {
    matches!(byte, 0x0B | 0x1C | 0x00 | 0x1A)
}

pub(crate) fn skip_leftovers(mut bytes: &[u8]) -> &[u8] {
    loop {
        match bytes {
            [first, rest @ ..] if is_leftover(*first) => bytes = rest,
            [0xEF, 0xBB, 0xBF, rest @ ..] => bytes = rest,
            _ => return bytes,
        }
    }
}

pub(crate) fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte.is_ascii_whitespace() || is_leftover(byte))
}

pub(crate) fn is_segment_name(name: &[u8; 3]) -> bool {
    name[0].is_ascii_uppercase()
        && name[1..].iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

/// Whether a line starts with one of these headers, however damaged, and not with prose such as "MSH-9 is".
pub(crate) fn starts_header(line: &[u8], names: &[&[u8; 3]]) -> bool {
    let Some((name, rest)) = line.split_first_chunk::<3>() else { return false };
    names.contains(&name)
        && match rest {
            [b'|', ..] => true,
            _ if first_line(rest).iter().copied().all(is_leftover) => true,
            [separator, next, ..] => {
                separator.is_ascii_punctuation() && !next.is_ascii_alphanumeric() && *next != b' '
            }
            _ => false,
        }
}

/// The offset of the first line that starts with one of these headers.
pub(crate) fn find_header(bytes: &[u8], names: &[&[u8; 3]]) -> Option<usize> {
    let mut rest = bytes;
    loop {
        rest = skip_leftovers(rest);
        if starts_header(rest, names) {
            return Some(bytes.len() - rest.len());
        }
        rest = &rest[memchr2(b'\r', b'\n', rest)? + 1..];
    }
}

pub(crate) fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr2(b'\r', b'\n', bytes).unwrap_or(bytes.len())]
}

/// CR, LF and CR LF each count once.
pub(crate) fn count_line_ends(bytes: &[u8]) -> usize {
    memchr2_iter(b'\r', b'\n', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).count()
}

/// The lines of a message whose first header starts at `header`.
pub(crate) fn split(bytes: &[u8], header: usize, separator: u8) -> Vec<Line> {
    let mut lines = Vec::with_capacity(24);
    let (mut start, mut start_index, mut index) = (0, 0, 0);
    // Known once the header has ended: a lone LF can be data only after a bare CR there.
    let mut header_ends_in_cr = None;
    let mut data_until = 0;
    for at in memchr2_iter(b'\r', b'\n', bytes).chain([bytes.len()]) {
        if at < start {
            continue;
        }
        index += 1;
        if header_ends_in_cr == Some(true) && bytes.get(at) == Some(&b'\n') {
            if at >= data_until && (data_until > start || !is_blank(skip_leftovers(&bytes[start..at]))) {
                data_until = end_of_data_feeds(bytes, at, separator);
            }
            if at < data_until {
                continue;
            }
        }
        let is_pair = bytes[at..].starts_with(b"\r\n");
        if header_ends_in_cr.is_none() && at > header {
            header_ends_in_cr = Some(!is_pair && bytes.get(at) == Some(&b'\r'));
        }
        let mut content = skip_leftovers(&bytes[start..at]);
        let from = at - content.len();
        while let [rest @ .., last] = content
            && is_leftover(*last)
        {
            content = rest;
        }
        if !is_blank(content) {
            let name = segment_name(content, separator).filter(|_| from >= header);
            lines.push(Line { range: from..from + content.len(), index: start_index, name });
        }
        (start, start_index) = (at + 1 + usize::from(is_pair), index);
    }
    lines
}

/// The end of the run of line feeds at `at` if it is data, or `at` if it ends the segment.
fn end_of_data_feeds(bytes: &[u8], at: usize, separator: u8) -> usize {
    let end = at + bytes[at..].iter().take_while(|&&byte| byte == b'\n').count();
    let next = skip_leftovers(&bytes[end..]);
    let is_over = next.is_empty() || bytes[end] == 0x1C;
    if is_over || segment_name(next, separator).is_some() { at } else { end }
}

fn segment_name(line: &[u8], separator: u8) -> Option<[u8; 3]> {
    let (name, rest) = line.split_first_chunk::<3>()?;
    (is_segment_name(name) && rest.first().is_none_or(|&next| next == separator)).then_some(*name)
}
