//! Files, and places in them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, iter};

use assay_document::{LineIndex, Position, SyntaxError, decode_text};

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    /// The path as the user would type it.
    pub name: String,
    pub text: String,
    lines: OnceLock<LineIndex>,
}

impl Source {
    pub fn new(path: &Path, text: String) -> Arc<Source> {
        Arc::new(Source { path: path.into(), name: display_path(path), text, lines: OnceLock::new() })
    }

    /// Reads UTF-8, or what a byte order mark names.
    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Arc<Source>, Problem> {
        let (text, fault) = decode_text(bytes);
        let source = Source::new(path, text.into_owned());
        match fault {
            Some(fault) => Err(source.syntax_problem(fault)),
            None => Ok(source),
        }
    }

    /// The text from a position to the end of its line, found without reading the line, which may be the file.
    pub fn rest_of_line(&self, from: Position) -> Option<&str> {
        let start = Some(self.offset(from)).filter(|&start| start < self.text.len())?;
        let end = self.offset(Position { line: from.line + 1, column: 1 });
        Some(self.text[start..end].trim_end_matches(['\n', '\r']))
    }

    pub fn at(self: &Arc<Self>, position: Position) -> Place {
        Place { source: Arc::clone(self), position }
    }

    pub fn start(self: &Arc<Self>) -> Place {
        self.at(Position { line: 1, column: 1 })
    }

    pub fn at_offset(self: &Arc<Self>, offset: usize) -> Place {
        self.at(self.position(offset))
    }

    /// Places a parser's error in this file, or in the included file that it names.
    pub fn syntax_problem(self: &Arc<Self>, error: SyntaxError) -> Problem {
        let source = match &error.file {
            Some(included) if *included != self.path => Source::new(included, String::new()),
            _ => Arc::clone(self),
        };
        source.at(error.position).problem(error.message)
    }

    fn position(&self, offset: usize) -> Position {
        self.lines.get_or_init(|| LineIndex::new(&self.text)).position(offset)
    }

    fn offset(&self, position: Position) -> usize {
        let (mut low, mut high) = (0, self.text.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.position(middle) < position { low = middle + 1 } else { high = middle }
        }
        self.text.ceil_char_boundary(low)
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    pub source: Arc<Source>,
    pub position: Position,
}

impl Place {
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem { at: self.clone(), message: message.into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.source.name, self.position.line, self.position.column)
    }
}

/// Something wrong in a file that the user gave us.
#[derive(Clone, Debug)]
pub struct Problem {
    pub at: Place,
    pub message: String,
}

impl Problem {
    /// A problem with a file as a whole, such as not being there.
    pub fn with_file(path: &Path, message: impl Into<String>) -> Problem {
        Source::new(path, String::new()).start().problem(message)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.at, self.message)
    }
}

impl std::error::Error for Problem {}

/// The shorter of a path and its way from the working folder.
pub fn display_path(path: &Path) -> String {
    static WORKING_FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();
    let working = WORKING_FOLDER.get_or_init(|| Path::new(".").canonicalize().ok());
    let relative =
        working.iter().flat_map(|working| working.ancestors().enumerate()).find_map(|(up, ancestor)| {
            let below = path.strip_prefix(ancestor).ok()?;
            Some(iter::repeat_n(Path::new(".."), up).chain([below]).collect::<PathBuf>())
        });
    match relative.filter(|relative| relative.as_os_str().len() < path.as_os_str().len()) {
        Some(relative) if relative.as_os_str().is_empty() => ".".into(),
        Some(relative) => relative.display().to_string(),
        None => path.display().to_string(),
    }
}
