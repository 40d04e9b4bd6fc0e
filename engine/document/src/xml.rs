//! A pull parser for XML with namespaces. It refuses a DOCTYPE, so it never loads a DTD or an entity.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::fmt::Write;
use std::ops::Range;

use quick_xml::XmlVersion;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesRef, Event};

use crate::position::bom_length;
use crate::{MAX_DEPTH, SyntaxError, offset_in};

/// Comments and processing instructions yield no event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum XmlEvent<'a> {
    /// Its attributes are in [`XmlReader::attributes`].
    Start(XmlName<'a>),
    /// Also follows the start of an empty element.
    End,
    /// A piece of text: references and CDATA sections come as pieces of their own.
    Text(Cow<'a, str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct XmlName<'a> {
    /// Empty when there is none.
    pub prefix: &'a str,
    pub local: &'a str,
}

#[derive(Clone, Debug)]
pub struct XmlAttribute<'a> {
    pub name: XmlName<'a>,
    pub value: Cow<'a, str>,
    /// The value as written, without its quotes.
    pub span: Range<usize>,
}

struct Binding<'a> {
    namespace: Cow<'a, str>,
    /// Of the element that declares it.
    depth: usize,
}

pub struct XmlReader<'a> {
    text: &'a str,
    inner: quick_xml::Reader<&'a [u8]>,
    span: Range<usize>,
    attributes: Vec<XmlAttribute<'a>>,
    /// Each open element's name, and how many declarations were in force before it.
    open: Vec<(XmlName<'a>, usize)>,
    declared: Vec<&'a str>,
    /// Apart from the prefixes, since nearly every element asks for it.
    default_bindings: Vec<Binding<'a>>,
    bindings: HashMap<&'a str, Vec<Binding<'a>>>,
    end_is_due: bool,
    seen_root: bool,
}

impl<'a> XmlReader<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut inner = quick_xml::Reader::from_str(&text[bom_length(text)..]);
        inner.config_mut().check_comments = true;
        XmlReader {
            text,
            inner,
            span: 0..0,
            attributes: Vec::new(),
            open: Vec::new(),
            declared: Vec::new(),
            default_bindings: Vec::new(),
            bindings: HashMap::new(),
            end_is_due: false,
            seen_root: false,
        }
    }

    /// The text of the last event. For the end of an empty element, that is its one tag.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// How many elements are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Those of the element last started, without namespace declarations.
    pub fn attributes(&self) -> &[XmlAttribute<'a>] {
        &self.attributes
    }

    /// The value of an attribute without a prefix.
    pub fn attribute(&self, local: &str) -> Option<&XmlAttribute<'a>> {
        self.attributes.iter().find(|attribute| attribute.name == XmlName { prefix: "", local })
    }

    /// The namespace that a prefix stands for here; empty if none.
    pub fn namespace(&self, prefix: &str) -> &str {
        match self.binding(prefix) {
            Some(binding) => &binding.namespace,
            None if prefix == "xml" => "http://www.w3.org/XML/1998/namespace",
            None => "",
        }
    }

    /// The prefixes that the innermost open element declares; an empty one is the default namespace.
    pub fn declared_prefixes(&self) -> &[&'a str] {
        &self.declared[self.open.last().map_or(0, |(_, before)| *before)..]
    }

    /// The next event, or `None` at the end of a well-formed document.
    pub fn next_event(&mut self) -> Result<Option<XmlEvent<'a>>, SyntaxError> {
        if std::mem::take(&mut self.end_is_due) {
            return Ok(Some(self.end()));
        }
        let skipped = bom_length(self.text);
        loop {
            let start = skipped + self.inner.buffer_position() as usize;
            let event = self.inner.read_event().map_err(|error| {
                SyntaxError::at(self.text, skipped + self.inner.error_position() as usize, explain(&error))
            })?;
            self.span = start..skipped + self.inner.buffer_position() as usize;
            let text = match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    self.end_is_due = matches!(event, Event::Empty(_));
                    return self.start(tag, tag.name().0.len()).map(Some);
                }
                Event::End(_) => return Ok(Some(self.end())),
                Event::Text(text) if self.open.is_empty() && text.trim_ascii().is_empty() => continue,
                Event::Text(text) => text.xml10_content(),
                Event::CData(text) => text.xml10_content(),
                Event::GeneralRef(reference) => self.resolve(reference)?,
                Event::Decl(_) if self.seen_root => {
                    return Err(self.error("the XML declaration must come first"));
                }
                Event::Comment(_) | Event::PI(_) | Event::Decl(_) => continue,
                Event::DocType(_) => return Err(self.error("a DOCTYPE is not allowed")),
                Event::Eof => return self.check_complete().map(|()| None),
            };
            if self.open.is_empty() {
                return Err(self.error("there is text outside the root element"));
            }
            return Ok(Some(XmlEvent::Text(text)));
        }
    }

    /// Reads to the end of the element just started and gives its text as written, plus the
    /// declarations it inherits and needs in a place whose default namespace is `ambient`.
    pub fn outer_xml(&mut self, ambient: &str) -> Result<Cow<'a, str>, SyntaxError> {
        let (start, depth) = (self.span.start, self.depth());
        let Some(&(name, _)) = self.open.last() else { return Ok(Cow::Borrowed("")) };
        let mut inherited = BTreeMap::new();
        let mut event = Some(XmlEvent::Start(name));
        while self.depth() >= depth {
            if let Some(XmlEvent::Start(name)) = event {
                let prefixes = self.attributes.iter().map(|attribute| attribute.name.prefix);
                for prefix in prefixes.filter(|prefix| !prefix.is_empty()).chain([name.prefix]) {
                    let from_outside = self.binding(prefix).is_none_or(|binding| binding.depth < depth);
                    let implied = prefix == "xml" || (prefix.is_empty() && self.namespace("") == ambient);
                    if from_outside && !implied {
                        inherited.entry(prefix).or_insert_with(|| self.namespace(prefix).to_owned());
                    }
                }
            }
            event = self.next_event()?;
        }
        let written = &self.text[start..self.span.end];
        if inherited.is_empty() {
            return Ok(Cow::Borrowed(written));
        }
        let name_end = 1 + name.prefix.len() + usize::from(!name.prefix.is_empty()) + name.local.len();
        let mut whole = written[..name_end].to_owned();
        for (prefix, namespace) in inherited {
            _ = write!(whole, " xmlns{}{prefix}=\"", if prefix.is_empty() { "" } else { ":" });
            push_xml_escaped(&mut whole, &namespace);
            whole.push('"');
        }
        Ok(Cow::Owned(whole + &written[name_end..]))
    }

    fn binding(&self, prefix: &str) -> Option<&Binding<'a>> {
        if prefix.is_empty() { self.default_bindings.last() } else { self.bindings.get(prefix)?.last() }
    }

    fn bindings_of(&mut self, prefix: &'a str) -> &mut Vec<Binding<'a>> {
        if prefix.is_empty() { &mut self.default_bindings } else { self.bindings.entry(prefix).or_default() }
    }

    fn start(&mut self, tag: &str, name_length: usize) -> Result<XmlEvent<'a>, SyntaxError> {
        if self.open.len() == MAX_DEPTH {
            return Err(crate::too_deep(self.text, self.span.start));
        }
        if self.open.is_empty() && std::mem::replace(&mut self.seen_root, true) {
            return Err(self.error("there is a second root element"));
        }
        // quick-xml lends the tag only for the event's life; the same bytes of our text last longer.
        let tag = &self.text[offset_in(self.text, tag).unwrap_or_default()..][..tag.len()];
        let name = self.name(&tag[..name_length])?;
        self.open.push((name, self.declared.len()));
        self.attributes.clear();
        for attribute in Attributes::new(tag, name_length) {
            let attribute = attribute.map_err(|error| self.error(format!("bad attribute: {error}")))?;
            let start = offset_in(self.text, &attribute.value).unwrap_or_default();
            let span = start..start + attribute.value.len();
            if attribute.value.contains('<') {
                return Err(SyntaxError::at(self.text, start, "`<` in an attribute must be written `&lt;`"));
            }
            let value = attribute
                .normalized_value_with(XmlVersion::Implicit1_0, 1, resolve_xml_entity)
                .map_err(|error| SyntaxError::at(self.text, start, explain(&error)))?;
            match self.name(attribute.key.0)? {
                XmlName { prefix: "", local: "xmlns" } => self.declare("", value),
                XmlName { prefix: "xmlns", local } => self.declare(local, value),
                name => self.attributes.push(XmlAttribute { name, value, span }),
            }
        }
        let mut prefixes = self.attributes.iter().map(|attribute| attribute.name.prefix).chain([name.prefix]);
        match prefixes.find(|prefix| !prefix.is_empty() && self.namespace(prefix).is_empty()) {
            Some(prefix) => Err(self.error(format!("the prefix `{prefix}` is not declared"))),
            None => Ok(XmlEvent::Start(name)),
        }
    }

    fn declare(&mut self, prefix: &'a str, namespace: Cow<'a, str>) {
        let depth = self.depth();
        self.declared.push(prefix);
        self.bindings_of(prefix).push(Binding { namespace, depth });
    }

    fn end(&mut self) -> XmlEvent<'a> {
        let in_force = self.open.pop().map_or(0, |(_, in_force)| in_force);
        while self.declared.len() > in_force
            && let Some(prefix) = self.declared.pop()
        {
            self.bindings_of(prefix).pop();
        }
        XmlEvent::End
    }

    fn name(&self, written: &'a str) -> Result<XmlName<'a>, SyntaxError> {
        if is_xml_name(written) {
            return Ok(XmlName { prefix: "", local: written });
        }
        match written.split_once(':') {
            Some((prefix, local)) if is_xml_name(prefix) && is_xml_name(local) => {
                Ok(XmlName { prefix, local })
            }
            _ => Err(self.error(format!("`{written}` is not an XML name"))),
        }
    }

    fn resolve(&self, reference: &BytesRef<'_>) -> Result<Cow<'a, str>, SyntaxError> {
        match reference.resolve_char_ref().map_err(|error| self.error(explain(&error)))? {
            Some(character) => Ok(Cow::Owned(character.to_string())),
            None => resolve_xml_entity(reference)
                .map(Cow::Borrowed)
                .ok_or_else(|| self.error(format!("XML has no entity `&{};`", &**reference))),
        }
    }

    fn check_complete(&self) -> Result<(), SyntaxError> {
        match self.open.last() {
            Some((name, _)) => Err(self.error(format!("the text ends before `{}` is closed", name.local))),
            None if self.seen_root => refuse_controls(self.text),
            None => Err(self.error("there is no root element")),
        }
    }

    fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError::at(self.text, self.span.start, message)
    }
}

/// quick-xml lets them through. Whole chunks are tested, since that needs no branch for each byte.
fn refuse_controls(text: &str) -> Result<(), SyntaxError> {
    let is_control = |byte: u8| (byte < b' ') & (byte != b'\t') & (byte != b'\n') & (byte != b'\r');
    let has_control = |chunk: &[u8]| chunk.iter().fold(false, |found, &byte| found | is_control(byte));
    let at = text.as_bytes().chunks(256).any(has_control).then(|| text.bytes().position(is_control));
    at.flatten().map_or(Ok(()), |at| {
        Err(SyntaxError::at(
            text,
            at,
            format!("XML cannot hold the control character U+{:04X}", text.as_bytes()[at]),
        ))
    })
}

/// quick-xml's own message is only a category; the cause is in its source.
fn explain(error: &quick_xml::Error) -> String {
    error.source().map_or_else(|| error.to_string(), ToString::to_string)
}

/// Whether `text` is a name without a prefix (an NCName).
pub fn is_xml_name(text: &str) -> bool {
    let starts = |c: char| {
        matches!(c, 'a'..='z' | 'A'..='Z' | '_' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}'
            | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}' | '\u{2070}'..='\u{218F}'
            | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}'
            | '\u{FDF0}'..='\u{FFFD}' | '\u{10000}'..='\u{EFFFF}')
    };
    let continues = |c: char| {
        starts(c)
            || matches!(c, '0'..='9' | '-' | '.' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}')
    };
    let mut characters = text.chars();
    characters.next().is_some_and(starts) && characters.all(continues)
}

/// Appends `text` so that it reads back the same as content or inside either kind of quotes.
pub fn push_xml_escaped(out: &mut String, text: &str) {
    let mut rest = text;
    while let Some(at) =
        rest.bytes().position(|byte| matches!(byte, b'<' | b'>' | b'&' | b'"' | b'\'' | ..0x20))
    {
        out.push_str(&rest[..at]);
        match rest.as_bytes()[at] {
            b'<' => out.push_str("&lt;"),
            b'>' => out.push_str("&gt;"),
            b'&' => out.push_str("&amp;"),
            b'"' => out.push_str("&quot;"),
            other => _ = write!(out, "&#{other};"),
        }
        rest = &rest[at + 1..];
    }
    out.push_str(rest);
}
