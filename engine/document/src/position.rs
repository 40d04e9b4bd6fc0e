//! Places in a text, and the error that names one.

use std::fmt;
use std::path::PathBuf;

pub(crate) const BOM: &str = "\u{feff}";

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Default for Position {
    fn default() -> Self {
        Position { line: 1, column: 1 }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// Turns byte offsets into positions in logarithmic time, however long a line is.
#[derive(Clone, Debug)]
pub struct LineIndex {
    line_starts: Vec<u32>,
    /// Offsets of the bytes that start no column: a BOM, and the tails of multi-byte characters.
    silent_bytes: Vec<u32>,
    length: u32,
}

impl LineIndex {
    pub fn new(text: &str) -> LineIndex {
        let bytes = &text.as_bytes()[..text.len().min(u32::MAX as usize - 1)];
        let mut line_starts = vec![0];
        line_starts.extend(memchr::memchr_iter(b'\n', bytes).map(|at| at as u32 + 1));
        let mut silent_bytes = if text.starts_with(BOM) { vec![0] } else { Vec::new() };
        for (number, chunk) in bytes.chunks(64).enumerate().filter(|(_, chunk)| !chunk.is_ascii()) {
            let tails = chunk.iter().enumerate().filter(|(_, byte)| *byte & 0xC0 == 0x80);
            silent_bytes.extend(tails.map(|(at, _)| (number * 64 + at) as u32));
        }
        LineIndex { line_starts, silent_bytes, length: bytes.len() as u32 }
    }

    /// An offset past the end gives the end.
    pub fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.length as usize) as u32;
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let start = self.line_starts[line - 1];
        let silent_before = |limit| self.silent_bytes.partition_point(|&at| at < limit) as u32;
        let silent = silent_before(offset) - silent_before(start);
        Position { line: line as u32, column: offset - start - silent + 1 }
    }
}

/// Why a text could not be read, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    pub position: Position,
    /// Set when the fault lies in an included file; the position is then in that file.
    pub file: Option<PathBuf>,
}

impl SyntaxError {
    /// An error at a byte offset of `text`.
    #[cold]
    pub fn at(text: &str, offset: usize, message: impl Into<String>) -> SyntaxError {
        SyntaxError { message: message.into(), position: LineIndex::new(text).position(offset), file: None }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (line {}, column {}", self.message, self.position.line, self.position.column)?;
        if let Some(file) = &self.file {
            write!(f, " of {}", file.display())?;
        }
        f.write_str(")")
    }
}

impl std::error::Error for SyntaxError {}

/// The offset at which a text's content starts.
pub(crate) fn bom_length(text: &str) -> usize {
    if text.starts_with(BOM) { BOM.len() } else { 0 }
}

/// Where `part` lies in `whole`, if it was sliced from it.
#[inline]
pub fn offset_in(whole: &str, part: &str) -> Option<usize> {
    let offset = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    (offset + part.len() <= whole.len()).then_some(offset)
}
