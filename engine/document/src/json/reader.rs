//! A pull parser for JSON (RFC 8259) that copies only strings with escapes.

use std::borrow::Cow;

use crate::position::bom_length;
use crate::{MAX_DEPTH, SyntaxError};

/// A whole scalar, or the opening of an array or object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JsonToken<'a> {
    Null,
    Bool(bool),
    /// As written.
    Number(&'a str),
    String(Cow<'a, str>),
    /// Call [`JsonReader::next_item`], and read a value each time, until it is false.
    Array,
    /// Call [`JsonReader::next_key`], and read a value each time, until it is `None`.
    Object,
}

pub struct JsonReader<'a> {
    text: &'a str,
    at: usize,
    token_start: usize,
    depth: usize,
    /// An array or object has just opened, so no comma is due.
    just_opened: bool,
}

const ONES: u64 = u64::from_le_bytes([1; 8]);

impl<'a> JsonReader<'a> {
    pub fn new(text: &'a str) -> Self {
        JsonReader { text, at: bom_length(text), token_start: 0, depth: 0, just_opened: false }
    }

    /// Where the last value or key began.
    #[inline]
    pub fn token_start(&self) -> usize {
        self.token_start
    }

    /// The offset after what has been read.
    #[inline]
    pub fn offset(&self) -> usize {
        self.at
    }

    #[inline(always)]
    pub fn value(&mut self) -> Result<JsonToken<'a>, SyntaxError> {
        let first = self.peek();
        self.token_start = self.at;
        match first {
            Some(b'"') => Ok(JsonToken::String(self.string()?)),
            Some(b'{') => self.open(JsonToken::Object),
            Some(b'[') => self.open(JsonToken::Array),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.word("true", JsonToken::Bool(true)),
            Some(b'f') => self.word("false", JsonToken::Bool(false)),
            Some(b'n') => self.word("null", JsonToken::Null),
            _ => Err(self.expected("a value")),
        }
    }

    #[inline(always)]
    pub fn next_key(&mut self) -> Result<Option<Cow<'a, str>>, SyntaxError> {
        if !self.continues(b'}', "`,` or `}`")? {
            return Ok(None);
        }
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        self.token_start = self.at;
        let key = self.string()?;
        if self.peek() != Some(b':') {
            return Err(self.expected("`:`"));
        }
        self.at += 1;
        Ok(Some(key))
    }

    #[inline(always)]
    pub fn next_item(&mut self) -> Result<bool, SyntaxError> {
        self.continues(b']', "`,` or `]`")
    }

    /// Reads past the rest of the value that `token` began.
    pub fn skip(&mut self, token: &JsonToken<'a>) -> Result<(), SyntaxError> {
        while match token {
            JsonToken::Array => self.next_item()?,
            JsonToken::Object => self.next_key()?.is_some(),
            _ => false,
        } {
            let inner = self.value()?;
            self.skip(&inner)?;
        }
        Ok(())
    }

    /// Checks that only white space remains.
    pub fn finish(&mut self) -> Result<(), SyntaxError> {
        match self.peek() {
            None => Ok(()),
            Some(_) => Err(self.expected("the end of the text")),
        }
    }

    #[inline(always)]
    fn continues(&mut self, closer: u8, wanted: &str) -> Result<bool, SyntaxError> {
        let first = std::mem::take(&mut self.just_opened);
        match self.peek() {
            Some(byte) if byte == closer => {
                self.at += 1;
                self.depth = self.depth.saturating_sub(1);
                Ok(false)
            }
            _ if first => Ok(true),
            Some(b',') => {
                self.at += 1;
                Ok(true)
            }
            _ => Err(self.expected(wanted)),
        }
    }

    #[inline(always)]
    fn eight_bytes(&self, at: usize) -> Option<u64> {
        Some(u64::from_le_bytes(*self.text.as_bytes().get(at..)?.first_chunk()?))
    }

    /// Skips white space and shows the next byte.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\r' | b'\t' => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    // Indentation is half of a pretty-printed text, so take it eight bytes at a time.
                    while let Some(word) = self.eight_bytes(self.at) {
                        let others = word ^ (ONES * u64::from(b' '));
                        if others != 0 {
                            self.at += others.trailing_zeros() as usize / 8;
                            break;
                        }
                        self.at += 8;
                    }
                }
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    fn open(&mut self, token: JsonToken<'a>) -> Result<JsonToken<'a>, SyntaxError> {
        if self.depth == MAX_DEPTH {
            return Err(crate::too_deep(self.text, self.at));
        }
        self.depth += 1;
        self.at += 1;
        self.just_opened = true;
        Ok(token)
    }

    fn word(&mut self, word: &str, token: JsonToken<'a>) -> Result<JsonToken<'a>, SyntaxError> {
        if !self.text[self.at..].starts_with(word) {
            return Err(self.expected("a value"));
        }
        self.at += word.len();
        Ok(token)
    }

    fn number(&mut self) -> Result<JsonToken<'a>, SyntaxError> {
        let rest = &self.text[self.at..];
        let length = number_length(rest.as_bytes()).ok_or_else(|| self.error("this is not a JSON number"))?;
        self.at += length;
        Ok(JsonToken::Number(&rest[..length]))
    }

    /// The offset of the next quote, backslash or control character, or of the end.
    #[inline(always)]
    fn plain_run_end(&self, mut at: usize) -> usize {
        while let Some(word) = self.eight_bytes(at) {
            let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
            let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
            let found = (equal(b'"') | equal(b'\\') | below(word, 0x20)) & (ONES * 0x80);
            if found != 0 {
                return at + found.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        let tail = &self.text.as_bytes()[at..];
        at + tail.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..0x20)).unwrap_or(tail.len())
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Cow<'a, str>, SyntaxError> {
        let start = self.at + 1;
        let end = self.plain_run_end(start);
        if self.text.as_bytes().get(end) == Some(&b'"') {
            self.at = end + 1;
            return Ok(Cow::Borrowed(&self.text[start..end]));
        }
        self.at = start;
        self.escaped_string().map(Cow::Owned)
    }

    #[inline(never)]
    fn escaped_string(&mut self) -> Result<String, SyntaxError> {
        let mut value = String::with_capacity(128);
        loop {
            let end = self.plain_run_end(self.at);
            value.push_str(&self.text[self.at..end]);
            self.at = end;
            match self.text.as_bytes().get(end) {
                Some(b'"') => {
                    self.at += 1;
                    return Ok(value);
                }
                Some(b'\\') => value.push(self.escape()?),
                Some(b'\n' | b'\r') => return Err(self.error("the line ends inside a string")),
                Some(_) => return Err(self.error("a control character in a string must be escaped")),
                None => return Err(SyntaxError::at(self.text, self.token_start, "this string never ends")),
            }
        }
    }

    fn escape(&mut self) -> Result<char, SyntaxError> {
        let character = match self.text.as_bytes().get(self.at + 1) {
            Some(&byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(),
            _ => return Err(self.error("JSON has no such escape; a backslash is written `\\\\`")),
        };
        self.at += 2;
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Result<char, SyntaxError> {
        let unit = |at: usize| {
            let digits = self.text.get(at..at + 6)?.strip_prefix("\\u")?;
            digits.chars().try_fold(0u16, |sum, digit| Some(sum * 16 + digit.to_digit(16)? as u16))
        };
        match char::decode_utf16([self.at, self.at + 6].into_iter().map_while(unit)).next() {
            Some(Ok(character)) => {
                self.at += 6 * character.len_utf16();
                Ok(character)
            }
            Some(Err(_)) => Err(self.error("this escape is half of a surrogate pair")),
            None => Err(self.error("`\\u` needs four hexadecimal digits")),
        }
    }

    #[cold]
    fn expected(&self, wanted: &str) -> SyntaxError {
        self.error(match self.text[self.at..].chars().next() {
            Some(found) if found.is_control() || found.is_whitespace() => {
                format!("expected {wanted}, found {found:?}")
            }
            Some(found) => format!("expected {wanted}, found `{found}`"),
            None => format!("expected {wanted}, but the text ends"),
        })
    }

    #[cold]
    fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::at(self.text, self.at, message)
    }
}

/// Whether `text` could stand in JSON as a number, exactly as it is.
pub fn is_json_number(text: &str) -> bool {
    number_length(text.as_bytes()) == Some(text.len())
}

fn number_length(bytes: &[u8]) -> Option<usize> {
    let after_digits = |from: usize| {
        let count = bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(from + count)
    };
    let start = usize::from(bytes.first() == Some(&b'-'));
    let mut at = after_digits(start)?;
    if bytes[start] == b'0' && at > start + 1 {
        return None;
    }
    if bytes.get(at) == Some(&b'.') {
        at = after_digits(at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at = after_digits(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}
