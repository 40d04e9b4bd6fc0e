//! Turns either XML form into ER7.

use std::collections::BTreeMap;

use assay_document::{SyntaxError, decode_xml};

use super::tree::{self, Node};
use crate::lines::{HEADERS, is_segment_name};
use crate::{Charset, Delimiters, Error, Level, Message, Options, Piece};

/// A position costs that many separators, however short its element is.
const MAX_POSITION: usize = 9999;

impl Message {
    /// Reads v2.xml or the position-named form. The message's bytes and lines are then those of its ER7.
    pub fn from_xml(text: &str, options: &Options) -> Result<Message, Error> {
        Message::from_text_with(&to_er7(text)?, options).map_err(|error| Error { line: None, ..error })
    }
}

/// The text of XML, in the given character set or else in the one that it declares.
pub fn decode(bytes: &[u8], charset: Option<Charset>) -> Result<String, Error> {
    let Some(charset) = charset else { return decode_xml(bytes).map_err(from_syntax) };
    match charset.decode(bytes) {
        (text, false) => Ok(text.into_owned()),
        (_, true) => Err(Error::new(format!("the XML is not in {}", charset.name()))),
    }
}

/// The ER7 text of a message, a batch, or a lone segment or field.
pub fn to_er7(text: &str) -> Result<String, Error> {
    let text = tree::without_doctype(text);
    let root = tree::parse(&text).map_err(from_syntax)?;
    let is_positional = root.has_positional_name() || (root.name == "HL7Message" && !root.is_v2xml);
    let mut writer =
        Writer { source: &text, is_positional, delimiters: Delimiters::STANDARD, er7: String::new() };
    match root.name.split_once('.') {
        Some((segment, _)) if segment_name(segment).is_some() => writer.element(&root, Level::Repetition)?,
        _ => writer.group_or_segment(&root)?,
    }
    Ok(writer.er7)
}

fn from_syntax(error: SyntaxError) -> Error {
    Error::new(error.message).on_line(error.position.line as usize)
}

fn segment_name(name: &str) -> Option<[u8; 3]> {
    name.as_bytes().try_into().ok().filter(is_segment_name)
}

struct Writer<'a> {
    source: &'a str,
    is_positional: bool,
    delimiters: Delimiters,
    er7: String,
}

impl Writer<'_> {
    fn group_or_segment(&mut self, node: &Node) -> Result<(), Error> {
        // A root such as ACK has a segment's name too.
        let holds_segments = node.children.iter().any(|child| segment_name(child.name).is_some());
        let Some(name) = segment_name(node.name).filter(|_| !holds_segments) else {
            self.refuse_text(node, "segments")?;
            return node.children.iter().try_for_each(|child| self.group_or_segment(child));
        };
        self.refuse_text(node, "fields")?;
        let mut fields = self.by_position(node)?;
        self.er7 += node.name;
        let mut written = 0;
        if HEADERS.contains(&&name) {
            let mut take =
                |number, default| fields.remove(&number).map_or(default, |field| field[0].runs[0].trim());
            let declared = format!("{}{}", take(1, "|"), take(2, "^~\\&"));
            self.delimiters =
                Delimiters::declared(&declared).map_err(|error| self.error(node, &error.message))?;
            self.er7 += &self.delimiters.to_string();
            written = 2;
        }
        for (number, repetitions) in fields {
            self.separate(node, Level::Field, number - written)?;
            written = number;
            for (index, repetition) in repetitions.into_iter().enumerate() {
                self.separate(repetition, Level::Repetition, index.min(1))?;
                self.element(repetition, Level::Repetition)?;
            }
        }
        self.er7.push('\r');
        Ok(())
    }

    fn element(&mut self, node: &Node, level: Level) -> Result<(), Error> {
        if node.children.is_empty() {
            return self.leaf(node, level).map_err(|error| self.error(node, &error.message));
        }
        self.refuse_text(node, "elements")?;
        let mut written = 1;
        for (number, parts) in self.by_position(node)? {
            if let Some(second) = parts.get(1) {
                return Err(self.error(second, "it is repeated, and only a field can repeat"));
            }
            match level.below() {
                Some(below) => self.separate(parts[0], below, number - written)?,
                // A composite type in a subcomponent has room only for its first part.
                None if number > 1 => return Err(self.error(parts[0], "it lies below a subcomponent")),
                None => {}
            }
            written = number;
            self.element(parts[0], level.below().unwrap_or(level))?;
        }
        Ok(())
    }

    fn leaf(&mut self, node: &Node, level: Level) -> Result<(), Error> {
        let delimiters = self.delimiters;
        for (index, run) in unindented(node).into_iter().enumerate() {
            if self.is_positional {
                // The text is ER7 already, and may hold lower levels unsplit.
                for character in run.chars() {
                    match character < ' '
                        || delimiters.level_of(character).is_some_and(|found| found <= level)
                    {
                        true => self.er7 += &delimiters.escape(character.encode_utf8(&mut [0; 4]))?,
                        false => self.er7.push(character),
                    }
                }
            } else {
                let mut rest = run;
                while let Some((before, name, after)) = super::split_at_kept_escape(rest, delimiters.escape) {
                    self.er7 += &delimiters.escape(before)?;
                    delimiters.push_piece(&mut self.er7, &Piece::Escape(name), '\\')?;
                    rest = after;
                }
                self.er7 += &delimiters.escape(rest)?;
            }
            if let Some(name) = node.escapes.get(index) {
                delimiters.push_piece(&mut self.er7, &Piece::Escape(name), '\\')?;
            }
        }
        Ok(())
    }

    fn by_position<'n>(&self, node: &'n Node) -> Result<BTreeMap<usize, Vec<&'n Node<'n>>>, Error> {
        let mut children = BTreeMap::<usize, Vec<&Node>>::new();
        for child in &node.children {
            let number = child.name.rsplit_once('.').and_then(|(_, number)| number.parse().ok());
            let number = number.filter(|number| (1..=MAX_POSITION).contains(number)).ok_or_else(|| {
                self.error(
                    child,
                    &format!("its name must end in a dot and a position from 1 to {MAX_POSITION}"),
                )
            })?;
            children.entry(number).or_default().push(child);
        }
        Ok(children)
    }

    fn separate(&mut self, node: &Node, level: Level, count: usize) -> Result<(), Error> {
        if count > 0 {
            let separator =
                self.delimiters.separator(level).map_err(|error| self.error(node, &error.message))?;
            self.er7.extend(std::iter::repeat_n(separator, count));
        }
        Ok(())
    }

    fn refuse_text(&self, node: &Node, expected: &str) -> Result<(), Error> {
        if node.escapes.is_empty() && node.runs[0].trim().is_empty() {
            return Ok(());
        }
        Err(self.error(node, &format!("it holds text where only {expected} can be")))
    }

    fn error(&self, node: &Node, message: &str) -> Error {
        from_syntax(SyntaxError::at(self.source, node.offset, format!("<{}>: {message}", node.name)))
    }
}

/// A leaf's runs of text, without the line breaks and indentation that a printer put around its escapes.
fn unindented<'n>(node: &'n Node) -> Vec<&'n str> {
    let is_blank = |text: &str| text.trim_ascii().is_empty();
    let first = &node.runs[0];
    let indent =
        first.rfind('\n').map(|at| &first[at..]).filter(|indent| is_blank(indent) && first.starts_with('\n'));
    let Some(indent) = indent.filter(|_| !node.escapes.is_empty() || is_blank(first)) else {
        return node.runs.iter().map(String::as_str).collect();
    };
    let unindent = |run: &'n String| {
        let run =
            run.rsplit_once('\n').filter(|(_, last)| is_blank(last)).map_or(&run[..], |(before, _)| before);
        run.strip_prefix(indent).unwrap_or(run)
    };
    node.runs.iter().map(unindent).collect()
}
