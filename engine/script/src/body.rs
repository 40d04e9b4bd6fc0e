//! A fixture's content, which stays a template until it is used.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use assay_document::{Json, SyntaxError};
use assay_fhir::Format;

use crate::suite::Files;
use crate::{Place, Problem, Source, Syntax, Template};

/// A larger file of HL7 v2 messages is read a message at a time.
const MAX_HELD_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyKind {
    Json,
    Xml,
    /// Held as JSON, whose scalars have yet to take the types that FHIR's definitions give them.
    Yaml,
    /// Any number of messages, in ER7.
    Hl7v2,
    Text,
}

impl BodyKind {
    pub(crate) fn by_extension(path: &Path) -> Option<BodyKind> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" => Some(BodyKind::Json),
            "xml" => Some(BodyKind::Xml),
            "yaml" | "yml" => Some(BodyKind::Yaml),
            _ => None,
        }
    }

    pub(crate) fn of(source: &Source) -> BodyKind {
        // Turtle and plain text can start as JSON or XML does.
        let is_text = source
            .path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("ttl") || end.eq_ignore_ascii_case("txt"));
        match (BodyKind::by_extension(&source.path), BodyKind::of_text(&source.text)) {
            (_, BodyKind::Json | BodyKind::Xml) if is_text => BodyKind::Text,
            (Some(named @ BodyKind::Yaml), _) | (Some(named), BodyKind::Text) => named,
            (_, sniffed) => sniffed,
        }
    }

    pub(crate) fn of_text(text: &str) -> BodyKind {
        match Format::sniff(text) {
            Some(Format::Json) => BodyKind::Json,
            Some(Format::Xml) => BodyKind::Xml,
            None if looks_like_er7(text.as_bytes()) => BodyKind::Hl7v2,
            None => BodyKind::Text,
        }
    }

    pub fn syntax(self) -> Syntax {
        match self {
            BodyKind::Json | BodyKind::Yaml => Syntax::Json,
            BodyKind::Xml => Syntax::Xml,
            BodyKind::Hl7v2 | BodyKind::Text => Syntax::Plain,
        }
    }
}

pub struct Body {
    pub kind: BodyKind,
    pub template: Template,
    /// The content of a file that is not text. The template is then empty.
    pub binary: Option<Vec<u8>>,
    /// A file of messages that is too large to hold. The template is then empty.
    pub streamed: Option<PathBuf>,
    pub at: Place,
    /// Whether the template is its file's own text, so that their positions agree.
    pub is_whole_file: bool,
    /// Whether the file's bytes are those to send. With a byte order mark, they are only how it was saved.
    pub is_encoded: bool,
}

impl Body {
    pub(crate) fn derived(kind: BodyKind, text: String, at: Place) -> Body {
        Body {
            kind,
            template: Template::new(text),
            binary: None,
            streamed: None,
            at,
            is_whole_file: false,
            is_encoded: false,
        }
    }

    /// To blame a file that is read in some other way.
    pub fn standing_for(path: &Path) -> Body {
        Body::derived(BodyKind::Text, String::new(), Source::new(path, String::new()).start())
    }

    pub(crate) fn open(path: &Path, files: &Files, from: &Place) -> Result<Body, Problem> {
        if let Some(real) = files.package.is_none().then(|| files.permit(path).ok()).flatten()
            && is_large_file_of_messages(&real)
        {
            let at = Source::new(&real, String::new()).start();
            return Ok(Body {
                streamed: Some(real),
                is_whole_file: true,
                is_encoded: true,
                ..Body::derived(BodyKind::Hl7v2, String::new(), at)
            });
        }
        let (real, bytes) = files.bytes(path).map_err(|message| from.problem(message))?;
        Body::read(&real, bytes, files)
    }

    fn read(path: &Path, bytes: Vec<u8>, files: &Files) -> Result<Body, Problem> {
        match Source::decode(path, &bytes) {
            Ok(source) => {
                let body = Body::from_source(&source, files)?;
                Ok(Body { is_encoded: body.is_encoded && source.text.as_bytes() == bytes, ..body })
            }
            Err(problem) if BodyKind::by_extension(path).is_some() => Err(problem),
            Err(problem) => {
                let kind = if looks_like_er7(&bytes) { BodyKind::Hl7v2 } else { BodyKind::Text };
                let empty = Body::derived(kind, String::new(), problem.at.source.start());
                Ok(Body { binary: Some(bytes), is_whole_file: true, is_encoded: true, ..empty })
            }
        }
    }

    pub(crate) fn from_source(source: &Arc<Source>, files: &Files) -> Result<Body, Problem> {
        let kind = BodyKind::of(source);
        if kind != BodyKind::Yaml {
            return Ok(Body {
                is_whole_file: true,
                is_encoded: true,
                ..Body::derived(kind, source.text.clone(), source.start())
            });
        }
        let json = Json::from_yaml(&source.text, &source.path, &mut |path| files.include(path));
        Ok(Body::derived(
            kind,
            json.map_err(|error| source.syntax_problem(error))?.to_string(),
            source.start(),
        ))
    }

    /// Whether it is meant to be one JSON or XML document. NDJSON or HTML only starts like one.
    pub fn must_be_well_formed(&self) -> bool {
        let path = &self.at.source.path;
        !matches!(self.kind, BodyKind::Text | BodyKind::Hl7v2)
            && (path.extension().is_none() || BodyKind::by_extension(path).is_some())
    }

    /// Where a hole that starts at this offset stands.
    pub fn place_of(&self, offset: usize) -> Place {
        if self.is_whole_file { self.at.source.at_offset(offset) } else { self.at.clone() }
    }

    /// Places an error in the filled template. Values are escaped, so its lines are still the file's.
    pub fn syntax_problem(&self, error: SyntaxError) -> Problem {
        if self.is_whole_file { self.at.source.syntax_problem(error) } else { self.at.problem(error.message) }
    }
}

fn is_large_file_of_messages(path: &Path) -> bool {
    let mut start = Vec::new();
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > MAX_HELD_BYTES)
        && File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).is_ok()
        && looks_like_er7(&start)
}

fn looks_like_er7(bytes: &[u8]) -> bool {
    assay_hl7v2::looks_like(bytes) == Some(assay_hl7v2::Format::Er7)
}
