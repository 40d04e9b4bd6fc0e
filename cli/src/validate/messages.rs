//! The HL7 v2 messages of a file, in any of its forms, one at a time. `eval` and `convert` read them too.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::iter;
use std::path::Path;

use assay_document::{LineIndex, XmlEvent, XmlReader};
use assay_hl7v2::{
    Charset, Error, Finding, FindingCode, Format, Item, Message, Options, RawMessage, Reader, looks_like, xml,
};

use crate::UsageError;

const INSPECTED_BYTES: u64 = 4096;
const LARGEST_XML: u64 = 512 << 20;
/// How many findings about the lines around a message are kept with it. This bounds the memory.
const MOST_AROUND: usize = 100;

pub type Stream = Box<dyn BufRead + Send>;
type Entries = Box<dyn Iterator<Item = Entry> + Send>;

/// One message, not yet parsed.
pub struct Entry {
    raw: Result<RawMessage, Error>,
    /// About the batch's wrappers, and the lines that belong to no message.
    pub around: Vec<Finding>,
    /// For XML, the file's line of each segment.
    xml_lines: Option<std::sync::Arc<[usize]>>,
}

impl Entry {
    fn failed(error: Error) -> Entry {
        Entry { raw: Err(error), around: Vec::new(), xml_lines: None }
    }

    pub fn parse(&self, charset: Option<Charset>) -> Result<Message, Error> {
        let raw = self.raw.as_ref().map_err(Clone::clone)?;
        match self.is_xml() {
            false => raw.parse(&Options { charset, ..Options::default() }),
            true => {
                let options = Options { lines_before: raw.line - 1, ..Options::default() };
                Message::from_text_with(&String::from_utf8_lossy(&raw.bytes), &options)
            }
        }
    }

    pub fn is_xml(&self) -> bool {
        self.xml_lines.is_some()
    }

    /// The line of the file, for one that the parser or a check gave.
    pub fn file_line(&self, line: usize) -> usize {
        self.xml_lines.as_ref().and_then(|lines| lines.get(line.checked_sub(1)?).copied()).unwrap_or(line)
    }

    /// For a command that cannot go on.
    pub fn fault(&self, path: &Path, error: &Error) -> UsageError {
        let line = error.line.map(|line| format!(":{}", self.file_line(line))).unwrap_or_default();
        UsageError(format!("{}{line}: {}", path.display(), error.message))
    }
}

pub fn charset_named(name: &str) -> Result<Charset, String> {
    Charset::named(name).ok_or_else(|| "expected a name such as UTF-8, 8859/1 or BIG-5".to_owned())
}

pub fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("hl7") || end.eq_ignore_ascii_case("er7"))
}

/// The form of an input if it is HL7 v2, and the input from its start.
pub fn sniff(path: &Path, input: impl Read + Send + 'static) -> io::Result<(Option<Format>, Stream)> {
    let (mut input, mut head) = (BufReader::new(input), Vec::new());
    // A pipe of NDJSON must not wait for more.
    if !input.fill_buf()?.starts_with(b"{") {
        input.by_ref().take(INSPECTED_BYTES).read_to_end(&mut head)?;
    }
    let format = looks_like(&head).or(has_extension(path).then_some(Format::Er7));
    Ok((format, Box::new(Cursor::new(head).chain(input))))
}

pub fn entries(format: Format, mut input: Stream, charset: Option<Charset>) -> Entries {
    if format == Format::Er7 {
        // An empty batch is allowed, and an empty file is a mistake.
        let has_header = input.fill_buf().is_ok_and(|head| looks_like(head).is_some());
        let overruled = move |mut entry: Entry| {
            entry.around.retain(|it| charset.is_none() || it.code != FindingCode::Undecodable);
            entry
        };
        let mut entries = er7(input).map(overruled).peekable();
        return match entries.peek().is_none() && !has_header {
            true => Box::new(iter::once(Entry::failed(no_message(1)))),
            false => Box::new(entries),
        };
    }
    match xml_text(input, charset).and_then(|text| Ok((xml::to_er7(&text)?, segment_lines(&text)))) {
        Ok((text, lines)) => {
            let xml_lines = Some(lines.into());
            Box::new(
                er7(Cursor::new(text))
                    .map(move |entry| Entry { xml_lines: Clone::clone(&xml_lines), ..entry }),
            )
        }
        Err(error) => Box::new(iter::once(Entry::failed(error))),
    }
}

fn er7(input: impl BufRead) -> impl Iterator<Item = Entry> {
    let mut items = Reader::new(input).peekable();
    iter::from_fn(move || {
        let (mut raw, mut around) = (None, Vec::new());
        while let Some(item) = items.next_if(|item| raw.is_none() || matches!(item, Ok(Item::Finding(_)))) {
            match item {
                Ok(Item::Finding(finding)) => around.extend((around.len() < MOST_AROUND).then_some(finding)),
                Ok(Item::Message(message)) => raw = Some(Ok(message)),
                Err(error) => raw = Some(Err(error)),
            }
        }
        let raw = raw.or_else(|| around.first().map(|first: &Finding| Err(no_message(first.line))))?;
        Some(Entry { raw, around, xml_lines: None })
    })
}

fn no_message(line: usize) -> Error {
    Error { message: "there is no HL7 v2 message here: none starts with MSH".into(), line: Some(line) }
}

fn xml_text(input: Stream, charset: Option<Charset>) -> Result<String, Error> {
    let failure = |message: String| Error { message, line: None };
    let mut bytes = Vec::new();
    input
        .take(LARGEST_XML)
        .read_to_end(&mut bytes)
        .map_err(|cause| failure(format!("reading failed: {cause}")))?;
    match bytes.len() as u64 {
        LARGEST_XML => Err(failure(format!("XML must be smaller than {} MiB", LARGEST_XML >> 20))),
        _ => xml::decode(&bytes, charset),
    }
}

fn segment_lines(text: &str) -> Vec<usize> {
    let (mut reader, index, mut lines) = (XmlReader::new(text), LineIndex::new(text), Vec::new());
    let mut follows_candidate = false;
    while let Ok(Some(event)) = reader.next_event() {
        match event {
            XmlEvent::Start(name) => {
                // What holds a segment is a message, such as ACK.
                let is_candidate = name.local.len() == 3 && !name.local.contains('.');
                lines.pop_if(|_| follows_candidate && is_candidate);
                lines.extend(is_candidate.then(|| index.position(reader.span().start).line as usize));
                follows_candidate = is_candidate;
            }
            XmlEvent::End => follows_candidate = false,
            XmlEvent::Text(_) => {}
        }
    }
    lines
}
