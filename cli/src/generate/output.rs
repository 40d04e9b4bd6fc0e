//! Writes messages as they are made: to standard output, to one file, or to a file each.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::ops::ControlFlow;
use std::path::{Path, is_separator};

use assay_hl7v2::Message;
use assay_hl7v2::xml::{Root, V2XML_NAMESPACE, write_positional};
use assay_hl7v2_maker::Kind;
use assay_hl7v2_profile::to_v2xml;
use assay_record::{Draft, write_file};
use clap::ValueEnum;

use crate::{UsageError, files};

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// With delimiters
    #[value(alias = "hl7")]
    Er7,
    /// v2.xml
    Xml,
    /// XML that is named by position: PID.5.1
    PositionalXml,
}

pub struct Output<'a> {
    path: Option<&'a Path>,
    is_folder: bool,
    may_replace: bool,
    format: Format,
    total: u64,
    /// Opened for the first message, so that a command that makes none leaves an old file alone.
    stream: Option<Stream>,
}

enum Stream {
    File(Draft),
    Standard(BufWriter<Stdout>),
}

impl Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Stream::File(draft) => draft.write_all(bytes),
            Stream::Standard(out) => out.write_all(bytes),
        }
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Stream::File(draft) => draft.finish(),
            Stream::Standard(mut out) => out.flush(),
        }
    }
}

impl<'a> Output<'a> {
    pub fn new(path: Option<&'a Path>, may_replace: bool, format: Option<Format>, total: u64) -> Output<'a> {
        let is_xml = path.and_then(Path::extension).is_some_and(|it| it.eq_ignore_ascii_case("xml"));
        Output {
            path,
            may_replace,
            is_folder: path.is_some_and(|it| it.is_dir() || it.to_string_lossy().ends_with(is_separator)),
            format: format.unwrap_or(if is_xml { Format::Xml } else { Format::Er7 }),
            total,
            stream: None,
        }
    }

    /// Breaks once a reader has seen enough, as `head` does.
    pub fn write(
        &mut self,
        number: u64,
        kind: &Kind,
        message: &Message,
    ) -> Result<ControlFlow<()>, UsageError> {
        // On a terminal each segment would overwrite the one before it.
        let is_shown = self.path.is_none() && io::stdout().is_terminal();
        let body = match self.format {
            Format::Er7 => message.to_wire(if is_shown { b"\n" } else { b"\r" }),
            Format::Xml => to_v2xml(message)?.into_bytes(),
            Format::PositionalXml => write_positional(message, Root::MessageName)?.into_bytes(),
        };
        let written = match self.path.filter(|_| self.is_folder) {
            Some(folder) => {
                let name = kind.to_string().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
                let extension = if self.format == Format::Er7 { "hl7" } else { "xml" };
                let name =
                    format!("{number:0digits$}-{name}.{extension}", digits = self.total.to_string().len());
                let (file, content) = (folder.join(name), [self.start().as_bytes(), &body].concat());
                if !self.may_replace {
                    files::check_unused(&file, Some(&content))?;
                }
                write_file(&file, content)
            }
            None => {
                if let Some(file) = self.path.filter(|_| !self.may_replace && self.stream.is_none()) {
                    files::check_unused(file, None)?;
                }
                self.stream().and_then(|stream| stream.write(&body))
            }
        };
        self.outcome(written)
    }

    pub fn finish(mut self) -> Result<(), UsageError> {
        let end = if self.is_batch() { "</MESSAGEBATCH>\n" } else { "" };
        let Some(mut stream) = self.stream.take() else { return Ok(()) };
        self.outcome(stream.write(end.as_bytes()).and_then(|()| stream.finish())).map(drop)
    }

    /// A document has one root.
    fn is_batch(&self) -> bool {
        self.format != Format::Er7 && self.total > 1 && !self.is_folder
    }

    fn start(&self) -> String {
        match self.format {
            Format::Er7 => String::new(),
            _ if !self.is_batch() => DECLARATION.to_owned(),
            Format::Xml => format!("{DECLARATION}<MESSAGEBATCH xmlns=\"{V2XML_NAMESPACE}\">\n"),
            Format::PositionalXml => format!("{DECLARATION}<MESSAGEBATCH>\n"),
        }
    }

    fn stream(&mut self) -> io::Result<&mut Stream> {
        let stream = match self.stream.take() {
            Some(stream) => stream,
            None => {
                let mut stream = match self.path {
                    Some(path) => Stream::File(Draft::create(path)?),
                    None => Stream::Standard(BufWriter::new(io::stdout())),
                };
                stream.write(self.start().as_bytes())?;
                stream
            }
        };
        Ok(self.stream.insert(stream))
    }

    fn outcome(&self, written: io::Result<()>) -> Result<ControlFlow<()>, UsageError> {
        match (written, self.path) {
            (Ok(()), _) => Ok(ControlFlow::Continue(())),
            (Err(cause), None) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(ControlFlow::Break(())),
            (Err(cause), None) => Err(cause.into()),
            (Err(cause), Some(path)) => Err(files::unwritable(path, &cause)),
        }
    }
}
