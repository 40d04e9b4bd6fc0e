//! Splits an expression into tokens: <https://hl7.org/fhirpath/N1/#lexical-elements>.

use std::borrow::Cow;

use crate::CompileError;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token<'s> {
    /// An identifier or a keyword; which of them depends on where it stands.
    Word(&'s str),
    Backticked(Cow<'s, str>),
    /// An identifier in STU3's FHIRPath, and a string in some of HL7's later invariants.
    DoubleQuoted(Cow<'s, str>),
    String(Cow<'s, str>),
    Number(&'s str),
    Long(&'s str),
    /// A date or time, without its `@`.
    Temporal(&'s str),
    Symbol(&'static str),
    End,
}

const SYMBOLS: [&str; 24] = [
    ".", "(", ")", "=", ",", "|", "$", "%", "[", "]", "{", "}", "!=", "!~", "<=", ">=", "<", ">", "~", "+",
    "-", "*", "/", "&",
];

pub(super) struct Lexer<'s> {
    source: &'s str,
    position: usize,
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s str) -> Self {
        Self { source, position: 0 }
    }

    /// The next token and its offset.
    pub fn next(&mut self) -> Result<(Token<'s>, usize), CompileError> {
        self.skip_blanks()?;
        let start = self.position;
        let token = match self.rest().chars().next() {
            None => Token::End,
            Some('a'..='z' | 'A'..='Z' | '_') => {
                self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
                Token::Word(self.since(start))
            }
            Some('0'..='9') => self.number(),
            Some('\'') => Token::String(self.quoted('\'')?),
            Some('`') => Token::Backticked(self.quoted('`')?),
            Some('"') => Token::DoubleQuoted(self.quoted('"')?),
            Some('@') => self.temporal(),
            Some(other) => {
                let symbol = SYMBOLS.into_iter().find(|symbol| self.rest().starts_with(symbol));
                let symbol = symbol
                    .ok_or_else(|| CompileError::new(format!("unexpected character `{other}`"), start))?;
                self.position += symbol.len();
                Token::Symbol(symbol)
            }
        };
        Ok((token, start))
    }

    fn rest(&self) -> &'s str {
        &self.source[self.position..]
    }

    fn since(&self, start: usize) -> &'s str {
        &self.source[start..self.position]
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.position += self.rest().bytes().take_while(|&byte| test(byte)).count();
    }

    /// Consumes text of the given shape, in which `9` stands for any digit.
    fn eat(&mut self, shape: &str) -> bool {
        let rest = self.rest().as_bytes();
        let fits = rest.len() >= shape.len()
            && shape
                .bytes()
                .zip(rest)
                .all(|(want, got)| want == *got || want == b'9' && got.is_ascii_digit());
        if fits {
            self.position += shape.len();
        }
        fits
    }

    fn skip_blanks(&mut self) -> Result<(), CompileError> {
        loop {
            self.position = self.source.len() - self.rest().trim_start().len();
            if self.rest().starts_with("//") {
                self.skip_while(|byte| byte != b'\n' && byte != b'\r');
            } else if let Some(comment) = self.rest().strip_prefix("/*") {
                let length = comment.find("*/");
                self.position += length
                    .ok_or_else(|| CompileError::new("this comment is never closed", self.position))?
                    + 4;
            } else {
                return Ok(());
            }
        }
    }

    fn fraction(&mut self) -> bool {
        let found = self.eat(".9");
        if found {
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        found
    }

    fn number(&mut self) -> Token<'s> {
        let start = self.position;
        self.skip_while(|byte| byte.is_ascii_digit());
        let whole = !self.fraction();
        let digits = self.since(start);
        if whole && self.eat("L") { Token::Long(digits) } else { Token::Number(digits) }
    }

    fn temporal(&mut self) -> Token<'s> {
        self.position += 1;
        let start = self.position;
        let _ = self.eat("9999") && self.eat("-99") && self.eat("-99");
        if self.eat("T") && self.eat("99") {
            let _ = self.eat(":99") && self.eat(":99") && self.fraction();
            let _ = self.eat("Z") || self.eat("+99:99") || self.eat("-99:99");
        }
        Token::Temporal(self.since(start))
    }

    fn quoted(&mut self, quote: char) -> Result<Cow<'s, str>, CompileError> {
        let start = self.position;
        let body = &self.rest()[1..];
        let mut escaped = false;
        let length = body.find(|character| {
            let closes = character == quote && !escaped;
            escaped = character == '\\' && !escaped;
            closes
        });
        let length =
            length.ok_or_else(|| CompileError::new(format!("the closing {quote} is missing"), start))?;
        self.position += length + 2;
        unescape(&body[..length]).ok_or_else(|| {
            CompileError::new("\\u must be followed by the four hexadecimal digits of a character", start)
        })
    }
}

/// Resolves the escapes of FHIRPath, which include JSON's. A backslash that starts none is dropped.
pub(crate) fn unescape(text: &str) -> Option<Cow<'_, str>> {
    if !text.contains('\\') {
        return Some(Cow::Borrowed(text));
    }
    // UTF-16, so that two escapes can form a surrogate pair.
    let mut units = Vec::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(mut character) = characters.next() {
        if character == '\\' {
            character = match characters.next()? {
                'b' => '\u{8}',
                'f' => '\u{c}',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'u' => {
                    let code =
                        (0..4).try_fold(0, |code, _| Some(code * 16 + characters.next()?.to_digit(16)?))?;
                    units.push(code as u16);
                    continue;
                }
                other => other,
            };
        }
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16(&units).ok().map(Cow::Owned)
}
