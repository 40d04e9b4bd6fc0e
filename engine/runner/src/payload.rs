//! A body, parsed on first use.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use assay_document::{Json, SyntaxError, XmlReader, decode_xml};
use assay_fhir::path::{Language, Subject};
use assay_fhir::{Document, FhirVersion, Format, Node};
use assay_hl7v2::{Charset, Message, Options, Path, Value, looks_like};
use assay_record::{ExchangeId, Verdict};
use assay_script::{Body, BodyKind};
use bytes::Bytes;

use crate::assert::dictionary::check_spelling;
use crate::messages::{Row, not_a_table};
use crate::outcome::Outcome;

/// Who wrote a payload, and so who is to blame for what is wrong with it.
#[derive(Clone)]
pub(crate) enum Author {
    Server(ExchangeId),
    Request(ExchangeId),
    /// The client under test.
    Client(ExchangeId),
    Fixture(Arc<Body>),
    /// JavaScript handed it to a parser.
    Code,
}

/// What it takes to read bytes.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub version: FhirVersion,
    /// Of HL7 v2, in place of MSH-18.
    pub charset: Option<Charset>,
}

impl From<FhirVersion> for Reading {
    fn from(version: FhirVersion) -> Reading {
        Reading { version, charset: None }
    }
}

impl Reading {
    pub fn options(self) -> Options {
        Options { charset: self.charset, ..Options::default() }
    }

    pub fn parse(self, bytes: Bytes) -> Result<Message, assay_hl7v2::Error> {
        parse_v2(bytes, self.charset)
    }
}

/// In ER7 or in XML.
pub(crate) fn parse_v2(bytes: Bytes, charset: Option<Charset>) -> Result<Message, assay_hl7v2::Error> {
    let options = Options { charset, ..Options::default() };
    match !bytes.starts_with(b"MSH")
        && looks_like(&bytes).is_some_and(|format| format != assay_hl7v2::Format::Er7)
    {
        // A fixture, and what Assay writes, are UTF-8 whatever they declare.
        true if let Ok(text) = str::from_utf8(&bytes) => Message::from_xml(text, &options),
        true => Message::from_xml(&assay_hl7v2::xml::decode(&bytes, charset)?, &options),
        false => Message::parse_with(bytes, &options),
    }
}

/// Text as bytes. An HL7 v2 message says in MSH-18 which they are.
pub(crate) fn encoded(text: String) -> Bytes {
    let message =
        (text.starts_with("MSH") && !text.is_ascii()).then(|| Message::from_text(&text).ok()).flatten();
    message.map_or_else(|| text.into(), |message| message.bytes().clone())
}

pub(crate) struct Payload {
    pub bytes: Bytes,
    pub author: Author,
    /// The row of a table that it is.
    pub row: Option<Row>,
    reading: Reading,
    message: OnceCell<Result<Message, Outcome>>,
    /// For one element of a resource: the whole, and the element's place among its descendants.
    whole: Option<(Rc<Payload>, usize)>,
    transcoded: OnceCell<Option<String>>,
    document: OnceCell<Result<Document, Outcome>>,
    xml: OnceCell<Result<Subject, Outcome>>,
    json: OnceCell<Result<Subject, Outcome>>,
}

impl Payload {
    pub fn new(bytes: impl Into<Bytes>, author: Author, version: FhirVersion) -> Payload {
        Payload::read_as(bytes.into(), author, version.into())
    }

    pub fn read_as(bytes: Bytes, author: Author, reading: Reading) -> Payload {
        let (message, transcoded, document, xml, json) = Default::default();
        Payload { bytes, author, row: None, reading, message, whole: None, transcoded, document, xml, json }
    }

    /// Other content, with the same author.
    pub fn with_content(&self, bytes: impl Into<Bytes>) -> Payload {
        Payload::read_as(bytes.into(), self.author.clone(), self.reading)
    }

    pub fn narrowed_to(self: &Rc<Self>, element: Node<'_>) -> Result<Payload, Outcome> {
        let index = self.resource()?.descendants().position(|node| node == element);
        let whole = index.filter(|_| element.resource_type().is_none()).map(|index| (Rc::clone(self), index));
        Ok(Payload { whole, ..self.with_content(element.write(Format::Json)) })
    }

    pub fn version(&self) -> FhirVersion {
        self.reading.version
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.trim_ascii().is_empty()
    }

    pub fn format(&self) -> Option<Format> {
        Format::sniff(self.text().ok()?)
    }

    pub fn text(&self) -> Result<&str, Outcome> {
        str::from_utf8(&self.bytes).map_err(|_| self.blame("is not UTF-8 text"))
    }

    /// As `text`, but XML or an HL7 v2 message may be in another character set.
    pub fn decoded(&self) -> Result<&str, Outcome> {
        let is_encoded = looks_like(&self.bytes) == Some(assay_hl7v2::Format::Er7);
        let message = is_encoded.then(|| self.message().ok()).flatten();
        message.map_or_else(|| self.text_of_xml(), |message| Ok(message.text()))
    }

    /// FHIR is always UTF-8, but other XML may declare something else.
    fn text_of_xml(&self) -> Result<&str, Outcome> {
        let declared = || self.transcoded.get_or_init(|| decode_xml(&self.bytes).ok()).as_deref();
        self.text().or_else(|fault| declared().ok_or(fault))
    }

    pub fn cell(&self, column: &str) -> Result<Option<&str>, Outcome> {
        self.row.as_ref().ok_or_else(not_a_table)?.cell(column)
    }

    pub fn document(&self) -> Result<&Document, Outcome> {
        let parse = || {
            let text = self.text_to_parse()?;
            let format =
                Format::sniff(text).ok_or_else(|| self.blame("is not a FHIR resource in JSON or XML"))?;
            Document::parse(text, format, self.reading.version)
                .map_err(|error| self.malformed("a FHIR resource", error))
        };
        self.document.get_or_init(parse).as_ref().map_err(Outcome::clone)
    }

    pub fn resource(&self) -> Result<Node<'_>, Outcome> {
        match &self.whole {
            Some((whole, index)) => {
                whole.resource()?.descendants().nth(*index).ok_or_else(|| self.blame("is empty"))
            }
            None => Ok(self.document()?.root()),
        }
    }

    pub fn is_v2(&self) -> bool {
        looks_like(&self.bytes).is_some()
    }

    pub fn message(&self) -> Result<&Message, Outcome> {
        let parse = || {
            self.reading
                .parse(self.bytes.clone())
                .map_err(|fault| self.blame(&format!("is no HL7 v2 message: {}", fault.message)))
        };
        self.message.get_or_init(parse).as_ref().map_err(Outcome::clone)
    }

    pub fn field(&self, path: &Path) -> Result<Value, Outcome> {
        Ok(self.fields(path)?.into_iter().next().map_or(Value::Absent, |(_, value)| value))
    }

    pub fn fields(&self, path: &Path) -> Result<Vec<(Path, Value)>, Outcome> {
        let message = self.message()?;
        check_spelling(path, message).map_err(Outcome::error)?;
        message
            .get_all(path)
            .map_err(|fault| self.blame(&format!("cannot be read at {path}: {}", fault.message)))
    }

    /// The resource, if it is one of this type.
    pub fn resource_of(&self, resource_type: &str) -> Option<Node<'_>> {
        self.resource().ok().filter(|resource| resource.resource_type() == Some(resource_type))
    }

    /// The resource in a format; as it stands, if that is its own.
    pub fn in_format(&self, format: Format) -> Result<Bytes, Outcome> {
        if self.format() == Some(format) {
            Ok(self.bytes.clone())
        } else {
            Ok(self.resource()?.write(format).into())
        }
    }

    /// The form that a path of this language reads.
    pub fn subject(&self, language: Language) -> Result<&Subject, Outcome> {
        let (cell, format, name) = match language {
            Language::XPath => (&self.xml, Format::Xml, "XML"),
            Language::JsonPath => (&self.json, Format::Json, "JSON"),
        };
        let parse = || {
            let own = if self.is_empty() { self.text_to_parse()? } else { self.text_of_xml()? };
            let text = if Format::sniff(own) == Some(format) {
                own.to_owned()
            } else {
                self.resource()?.write(format)
            };
            Subject::new(text, language).map_err(|error| self.malformed(name, error))
        };
        cell.get_or_init(parse).as_ref().map_err(Outcome::clone)
    }

    /// Whether a fixture that is meant to be JSON or XML is well formed, be it FHIR or not.
    pub fn check_syntax(&self) -> Result<(), Outcome> {
        let Author::Fixture(body) = &self.author else { return Ok(()) };
        if !body.must_be_well_formed() || self.resource().is_ok() {
            return Ok(());
        }
        let text = self.text_to_parse()?;
        match body.kind {
            BodyKind::Xml => read_to_end(text).map_err(|error| self.malformed("XML", error)),
            _ => Json::parse(text).map(drop).map_err(|error| self.malformed("JSON", error)),
        }
    }

    /// Says what is wrong with the payload, as a failure if it is the server's and else as an error.
    pub fn blame(&self, fault: &str) -> Outcome {
        let (verdict, subject) = match &self.author {
            Author::Server(_) => (Verdict::Fail, "the response".to_owned()),
            Author::Client(_) => (Verdict::Fail, "the client's request".to_owned()),
            Author::Code => (Verdict::Error, "the text".to_owned()),
            Author::Request(_) => (Verdict::Error, "the request".to_owned()),
            Author::Fixture(body) => (Verdict::Error, format!("the fixture in {}", body.at.source.name)),
        };
        Outcome::new(verdict, format!("{subject} {fault}")).about(self.exchange())
    }

    pub fn exchange(&self) -> Option<ExchangeId> {
        match self.author {
            Author::Server(id) | Author::Request(id) | Author::Client(id) => Some(id),
            Author::Fixture(_) | Author::Code => None,
        }
    }

    fn text_to_parse(&self) -> Result<&str, Outcome> {
        if self.is_empty() { Err(self.blame("has no body").lacking_value()) } else { self.text() }
    }

    fn malformed(&self, expected: &str, mut error: SyntaxError) -> Outcome {
        if let Author::Fixture(body) = &self.author {
            error.message = format!("the fixture cannot be read as {expected}: {}", error.message);
            return body.syntax_problem(error).into();
        }
        let (line, column) = (error.position.line, error.position.column);
        self.blame(&format!("cannot be read as {expected}: {} (line {line}, column {column})", error.message))
    }
}

pub(crate) fn read_to_end(xml: &str) -> Result<(), SyntaxError> {
    let mut reader = XmlReader::new(xml);
    while reader.next_event()?.is_some() {}
    Ok(())
}
