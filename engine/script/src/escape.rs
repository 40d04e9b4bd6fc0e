//! A variable is a value in whatever it lands in.

use std::mem;

use assay_document::{is_json_number, push_xml_escaped};
use memchr::memmem;

/// The language of the text around a hole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Plain,
    Url,
    Json,
    Xml,
    FhirPath,
    XPath,
    JsonPath,
}

/// Joins a template's text and its values, following the text's quotes to know where each value lands.
pub(crate) struct Escaper {
    syntax: Syntax,
    out: String,
    string: Option<OpenString>,
    section: Option<Section>,
}

/// A stretch of the text in which quotes and markup mean nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    XmlComment,
    Cdata,
    /// CDATA that holds a document of its own.
    CdataOfXml,
    LineComment,
    BlockComment,
}

struct OpenString {
    quote: char,
    /// Where its opening quote stands in the output.
    start: usize,
    after_backslash: bool,
    /// XPath has no escapes, so a string that must hold its own quote becomes a call of `concat`.
    concatenated: bool,
}

impl Escaper {
    pub fn new(syntax: Syntax) -> Escaper {
        Escaper { syntax, out: String::new(), string: None, section: None }
    }

    pub fn in_comment(&self) -> bool {
        matches!(self.section, Some(Section::XmlComment | Section::LineComment | Section::BlockComment))
    }

    pub fn finish(self) -> String {
        self.out
    }

    pub fn text(&mut self, text: &str) {
        let quotes: &[char] = match self.syntax {
            Syntax::Plain | Syntax::Url => return self.out.push_str(text),
            Syntax::Xml => return self.xml_text(text),
            Syntax::Json => &['"'],
            Syntax::FhirPath => &['\'', '`', '"'],
            Syntax::XPath | Syntax::JsonPath => &['\'', '"'],
        };
        let mut previous = None;
        for character in text.chars() {
            let start = self.out.len();
            self.out.push(character);
            if self.syntax == Syntax::FhirPath && self.string.is_none() {
                let section = match (self.section, previous, character) {
                    (None, Some('/'), '/') => Some(Section::LineComment),
                    (None, Some('/'), '*') => Some(Section::BlockComment),
                    (Some(Section::LineComment), _, '\n' | '\r')
                    | (Some(Section::BlockComment), Some('*'), '/') => None,
                    (section, ..) => section,
                };
                previous = (mem::replace(&mut self.section, section) == section).then_some(character);
            }
            match &mut self.string {
                None if self.section.is_some() => {}
                None if quotes.contains(&character) => {
                    self.string = Some(OpenString {
                        quote: character,
                        start,
                        after_backslash: false,
                        concatenated: false,
                    });
                }
                None => {}
                Some(open) if open.after_backslash => open.after_backslash = false,
                Some(open) if character == open.quote => {
                    self.out.extend(open.concatenated.then_some(')'));
                    self.string = None;
                }
                Some(open) => open.after_backslash = character == '\\' && self.syntax != Syntax::XPath,
            }
        }
    }

    fn xml_text(&mut self, text: &str) {
        self.out.push_str(text);
        let after = |text: &'_ str, sign: &str| {
            memmem::find(text.as_bytes(), sign.as_bytes()).map(|at| at + sign.len())
        };
        let sign = |section| match section {
            None => "<!",
            Some(Section::XmlComment) => "-->",
            Some(_) => "]]>",
        };
        let mut rest = text;
        while let Some(end) = after(rest, sign(self.section)) {
            rest = &rest[end..];
            (self.section, rest) = match (self.section, rest.strip_prefix("--"), rest.strip_prefix("[CDATA["))
            {
                (None, Some(inside), _) => (Some(Section::XmlComment), inside),
                (None, _, Some(inside)) if inside.trim_start().starts_with('<') => {
                    (Some(Section::CdataOfXml), inside)
                }
                (None, _, Some(inside)) => (Some(Section::Cdata), inside),
                _ => (None, rest),
            };
        }
    }

    pub fn value(&mut self, value: &str) {
        match self.syntax {
            Syntax::Plain => self.out.push_str(value),
            Syntax::Url if self.in_query_value() => {
                self.out.push_str(&value.replace('&', "%26").replace('#', "%23"))
            }
            Syntax::Url => self.out.push_str(value),
            Syntax::Xml if self.section == Some(Section::Cdata) => {
                self.out.push_str("]]>");
                push_xml_escaped(&mut self.out, value);
                self.out.push_str("<![CDATA[");
            }
            Syntax::Xml => push_xml_escaped(&mut self.out, value),
            _ if self.string.is_some() => self.inside_string(value),
            _ if self.stands_bare(value) => self.out.push_str(value),
            syntax => {
                let quote = if syntax == Syntax::Json { "\"" } else { "'" };
                self.text(quote);
                self.inside_string(value);
                self.text(quote);
            }
        }
    }

    fn in_query_value(&self) -> bool {
        self.out.rsplit(['?', '&']).next().is_some_and(|parameter| parameter.contains('='))
    }

    /// Whether the value is one token where it stands: a number, a boolean, a date after `@`, or a step's name.
    fn stands_bare(&self, value: &str) -> bool {
        let only = |extra: &str| {
            !value.is_empty() && value.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
        };
        let is_number = is_json_number(value);
        match (self.syntax, self.out.chars().next_back()) {
            (Syntax::Json, _) if is_number => true,
            (Syntax::FhirPath, Some('@')) => {
                value.starts_with(|c: char| c.is_ascii_digit() || c == 'T') && only("-:.+")
            }
            (Syntax::FhirPath | Syntax::JsonPath, Some('.')) | (Syntax::XPath, Some('/' | ':')) => only("_"),
            (syntax, _) => {
                (is_number && !value.contains(['e', 'E']))
                    || (syntax != Syntax::XPath && matches!(value, "true" | "false"))
            }
        }
    }

    fn inside_string(&mut self, value: &str) {
        let Some(open) = &mut self.string else { return };
        let quote = open.quote;
        if self.syntax == Syntax::XPath {
            if value.contains(quote) && !mem::replace(&mut open.concatenated, true) {
                self.out.insert_str(open.start, "concat(");
            }
            let other = if quote == '"' { '\'' } else { '"' };
            return self
                .out
                .push_str(&value.replace(quote, &format!("{quote},{other}{quote}{other},{quote}")));
        }
        // A backslash before the hole would take the value's own.
        self.out.extend(mem::take(&mut open.after_backslash).then_some('\\'));
        let key = self.out[..open.start].trim_end().strip_suffix(':');
        let in_narrative =
            self.syntax == Syntax::Json && key.is_some_and(|key| key.trim_end().ends_with("\"div\""));
        let mut markup = String::new();
        let value = if in_narrative {
            push_xml_escaped(&mut markup, value);
            &markup
        } else {
            value
        };
        for character in value.chars() {
            match character {
                c if c == quote || c == '\\' => self.out.extend(['\\', c]),
                c if c < ' ' => self.out.push_str(&format!("\\u{:04x}", c as u32)),
                c => self.out.push(c),
            }
        }
    }
}
