//! Reads the messages of a file or a batch one at a time.

use std::collections::VecDeque;
use std::io::{self, BufRead};

use bytes::Bytes;

use crate::{
    Charset, DEFAULT_SIZE_LIMIT, Error, Finding, FindingCode, Message, Options, format, lines, show_bytes,
};

/// One message's bytes, from its MSH to the terminator of its last segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawMessage {
    pub bytes: Bytes,
    /// The line of its MSH.
    pub line: usize,
}

impl RawMessage {
    /// Lines in the message, its findings and the error are those of the file.
    pub fn parse(&self, options: &Options) -> Result<Message, Error> {
        Message::parse_with(
            self.bytes.clone(),
            &Options { lines_before: self.line.saturating_sub(1), ..*options },
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Message(RawMessage),
    /// About what lies between messages: a wrong count in a trailer, or a stray line.
    Finding(Finding),
}

/// Holds one message at a time. It goes on after an oversized message, and ends after any other error.
pub struct Reader<R> {
    input: R,
    limit: usize,
    /// The line being read, with its terminator, cut short if it is over the limit.
    line: Vec<u8>,
    line_number: usize,
    message: Option<Open>,
    ready: VecDeque<Result<Item, Error>>,
    messages_in_batch: usize,
    batches_in_file: usize,
    is_in_batch: bool,
    has_byte_order_mark: bool,
    is_over: bool,
}

struct Open {
    bytes: Vec<u8>,
    /// How many of the bytes come before any trailing blank lines.
    length: usize,
    line: usize,
    is_oversized: bool,
}

impl<R: BufRead> Reader<R> {
    pub fn new(input: R) -> Self {
        Reader::with_limit(input, DEFAULT_SIZE_LIMIT)
    }

    /// `limit` is the most bytes that one message may have.
    pub fn with_limit(input: R, limit: usize) -> Self {
        Reader {
            input,
            limit,
            line: Vec::new(),
            line_number: 1,
            message: None,
            ready: VecDeque::new(),
            messages_in_batch: 0,
            batches_in_file: 0,
            is_in_batch: false,
            has_byte_order_mark: false,
            is_over: false,
        }
    }

    /// Parses each message, and drops the findings about what lies between them.
    pub fn messages(self, options: Options) -> impl Iterator<Item = Result<Message, Error>> {
        self.filter_map(move |item| match item {
            Ok(Item::Message(raw)) => Some(raw.parse(&options)),
            Ok(Item::Finding(finding)) => options.strict.then(|| Err(finding.into())),
            Err(error) => Some(Err(error)),
        })
    }

    /// Reads through the next CR, LF, CR LF or end-of-frame byte, and says whether a line ended.
    fn read_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        let mut ending = None;
        loop {
            let available = match self.input.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            if ending == Some(b'\r') {
                if available.first() == Some(&b'\n') {
                    self.line.push(b'\n');
                    self.input.consume(1);
                }
                return Ok(true);
            }
            let found = memchr::memchr3(b'\r', b'\n', 0x1C, available);
            let taken = found.map_or(available.len(), |at| at + 1);
            // Enough beyond the limit to know the line's name, and that it is too long.
            let room = self.limit.saturating_add(16).saturating_sub(self.line.len());
            self.line.extend_from_slice(&available[..taken.min(room)]);
            ending = found.map(|at| available[at]);
            self.input.consume(taken);
            if taken == 0 || matches!(ending, Some(b'\n' | 0x1C)) {
                return Ok(ending == Some(b'\n'));
            }
        }
    }

    fn advance(&mut self) -> Result<(), Error> {
        let ended_line = self.read_line().map_err(|error| Error::new(format!("reading failed: {error}")))?;
        if self.line_number == 1 {
            format::refuse_wide(&self.line)?;
        }
        let line = std::mem::take(&mut self.line);
        if line.is_empty() {
            self.is_over = true;
            self.close_message();
        } else {
            self.take(&line);
            self.has_byte_order_mark |= line.starts_with(lines::BOM);
        }
        self.line = line;
        self.line_number += usize::from(ended_line);
        Ok(())
    }

    fn take(&mut self, line: &[u8]) {
        let content = lines::skip_leftovers(line);
        if lines::starts_header(content, &[b"MSH"]) {
            self.close_message();
            self.start_batch_if_needed();
            self.messages_in_batch += 1;
            let bytes = Vec::with_capacity(1024);
            self.message = Some(Open { bytes, length: 0, line: self.line_number, is_oversized: false });
            self.extend_message(content);
        } else if lines::starts_header(content, &[b"FHS", b"BHS"]) || is_trailer(content) {
            self.close_message();
            self.take_wrapper(content);
        } else if self.message.is_some() {
            self.extend_message(line);
        } else if !lines::is_blank(content) {
            let message =
                format!("this line is outside any message: {}", show_bytes(content.trim_ascii_end()));
            self.report(FindingCode::StrayLine, message);
        }
    }

    fn extend_message(&mut self, line: &[u8]) {
        let Some(message) = self.message.as_mut().filter(|message| !message.is_oversized) else { return };
        let is_blank = lines::is_blank(lines::skip_leftovers(line));
        if message.bytes.len() + line.len() <= self.limit {
            message.bytes.extend_from_slice(line);
            if !is_blank {
                message.length = message.bytes.len() - usize::from(line.ends_with(&[0x1C]));
            }
        } else if !is_blank {
            (message.bytes, message.is_oversized) = (Vec::new(), true);
        }
    }

    fn close_message(&mut self) {
        let Some(Open { mut bytes, length, line, is_oversized }) = self.message.take() else { return };
        bytes.truncate(length);
        if is_oversized {
            let error = Error::new(format!("the message is larger than the limit of {} bytes", self.limit));
            return self.ready.push_back(Err(error.on_line(line)));
        }
        let raw = RawMessage { bytes: bytes.into(), line };
        let finding = self.has_byte_order_mark.then(|| contradicts_mark(&raw)).flatten();
        self.ready.push_back(Ok(Item::Message(raw)));
        self.ready.extend(finding.map(Item::Finding).map(Ok));
    }

    /// BHS is optional, so a message or a BTS can start a batch too.
    fn start_batch_if_needed(&mut self) {
        if !std::mem::replace(&mut self.is_in_batch, true) {
            self.batches_in_file += 1;
            self.messages_in_batch = 0;
        }
    }

    fn take_wrapper(&mut self, line: &[u8]) {
        match &line[..3] {
            b"BHS" => {
                self.is_in_batch = false;
                return self.start_batch_if_needed();
            }
            b"BTS" => {
                self.start_batch_if_needed();
                self.check_count(line, "messages", self.messages_in_batch);
            }
            name => {
                if name == b"FTS" {
                    self.check_count(line, "batches", self.batches_in_file);
                }
                self.batches_in_file = 0;
            }
        }
        self.is_in_batch = false;
    }

    fn check_count(&mut self, trailer: &[u8], things: &str, actual: usize) {
        let Some(&separator) = trailer.get(3) else { return };
        let stated = trailer[4..].split(|&byte| byte == separator || byte < b' ').next().unwrap_or_default();
        let stated = show_bytes(stated.trim_ascii());
        if !stated.is_empty() && stated.parse() != Ok(actual) {
            let name = show_bytes(&trailer[..3]);
            self.report(
                FindingCode::BatchCount,
                format!("{name}-1 counts {stated} {things}, and there are {actual}"),
            );
        }
    }

    fn report(&mut self, code: FindingCode, message: String) {
        self.ready.push_back(Ok(Item::Finding(Finding::new(code, self.line_number, message))));
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Item, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && !self.is_over {
            if let Err(error) = self.advance() {
                self.is_over = true;
                return Some(Err(error.on_line(self.line_number)));
            }
        }
        self.ready.pop_front()
    }
}

/// An editor has saved the file as UTF-8, and left MSH-18 as it was.
fn contradicts_mark(raw: &RawMessage) -> Option<Finding> {
    str::from_utf8(&raw.bytes).ok().filter(|text| !text.is_ascii())?;
    let set = Some(raw.parse(&Options::default()).ok()?.charset()).filter(|set| *set != Charset::UTF_8)?;
    let message = format!("the file was saved as UTF-8, and MSH-18 names {set}: change one of them");
    Some(Finding::new(FindingCode::Undecodable, raw.line, message))
}

fn is_trailer(line: &[u8]) -> bool {
    let rest = line.strip_prefix(b"BTS").or_else(|| line.strip_prefix(b"FTS"));
    rest.is_some_and(|rest| lines::is_blank(rest) || rest[0].is_ascii_punctuation())
}
