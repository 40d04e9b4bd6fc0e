//! The separators and the escape character that a header declares.

use std::fmt;

use crate::{Error, Level, lines, show_text};

/// MSH-2 is read by position, so a short one lacks the last of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delimiters {
    pub field: char,
    pub component: Option<char>,
    pub repetition: Option<char>,
    pub escape: Option<char>,
    pub subcomponent: Option<char>,
    pub truncation: Option<char>,
}

impl Delimiters {
    /// `|^~\&`
    pub const STANDARD: Delimiters = Delimiters {
        field: '|',
        component: Some('^'),
        repetition: Some('~'),
        escape: Some('\\'),
        subcomponent: Some('&'),
        truncation: None,
    };

    /// Those of the first MSH, FHS or BHS segment of a text.
    pub fn of(text: &str) -> Result<Delimiters, Error> {
        let start = lines::find_header(text.as_bytes(), lines::HEADERS)
            .ok_or_else(|| Error::new("the text has no MSH segment"))?;
        Delimiters::declared(&text[start + 3..])
    }

    /// Reads what follows a header's name.
    pub(crate) fn declared(text: &str) -> Result<Delimiters, Error> {
        if text.starts_with("|^~\\&|") {
            return Ok(Delimiters::STANDARD);
        }
        let mut characters = text.chars().take_while(|character| !matches!(character, '\r' | '\n' | '\x1c'));
        let Some(field) = characters.next().filter(char::is_ascii_punctuation) else {
            return Err(Error::new("the header's name must be followed by a field separator, such as |"));
        };
        let declared: Vec<char> = characters.take_while(|&character| character != field).take(12).collect();
        let fault = if declared.is_empty() {
            "are missing"
        } else if declared.contains(&char::REPLACEMENT_CHARACTER) {
            "hold bytes that are not in the message's character set"
        } else if declared.len() > 5 {
            "are more than five"
        } else if declared.iter().any(|c| c.is_alphanumeric() || c.is_whitespace() || c.is_control()) {
            "include a letter, digit, space or control character"
        } else if (1..declared.len()).any(|at| declared[..at].contains(&declared[at])) {
            "repeat a delimiter"
        } else {
            let at = |index: usize| declared.get(index).copied();
            let (component, repetition, escape) = (at(0), at(1), at(2));
            return Ok(Delimiters {
                field,
                component,
                repetition,
                escape,
                subcomponent: at(3),
                truncation: at(4),
            });
        };
        let declared = show_text(&String::from_iter(declared));
        Err(Error::new(format!("the encoding characters {declared} {fault}; they are usually ^~\\&")))
    }

    /// The text of MSH-2.
    pub(crate) fn encoding_characters(&self) -> String {
        [self.component, self.repetition, self.escape, self.subcomponent, self.truncation]
            .iter()
            .flatten()
            .collect()
    }

    /// What stands between two elements of a level.
    pub(crate) fn between(&self, level: Level) -> Option<char> {
        match level {
            Level::Field => Some(self.field),
            Level::Repetition => self.repetition,
            Level::Component => self.component,
            Level::Subcomponent => self.subcomponent,
        }
    }

    /// The level whose elements a character separates.
    #[inline]
    pub(crate) fn level_of(&self, character: char) -> Option<Level> {
        Level::ALL.into_iter().find(|&level| self.between(level) == Some(character))
    }

    /// Each delimiter with the name of the escape that stands for it.
    pub(crate) fn escapes(&self) -> [(Option<char>, &'static str); 6] {
        [
            (Some(self.field), "F"),
            (self.component, "S"),
            (self.subcomponent, "T"),
            (self.repetition, "R"),
            (self.escape, "E"),
            (self.truncation, "P"),
        ]
    }
}

/// MSH-1 and MSH-2.
impl fmt::Display for Delimiters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.field, self.encoding_characters())
    }
}
