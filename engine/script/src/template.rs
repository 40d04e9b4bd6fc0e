//! Text with `${…}` holes.

use std::ops::Range;

use crate::escape::{Escaper, Syntax};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template {
    text: String,
    holes: Vec<Range<usize>>,
}

/// One `${…}` of a template.
#[derive(Clone, Copy, Debug)]
pub struct Hole<'t> {
    /// What stands between the braces.
    pub name: &'t str,
    /// Where it starts in the template.
    pub offset: usize,
}

impl Template {
    pub fn new(text: impl Into<String>) -> Template {
        let text = text.into();
        let mut holes = Vec::new();
        let mut from = 0;
        while let Some(start) = text[from..].find("${").map(|at| from + at) {
            from = start + 2;
            let Some(length) = text[from..].find(['}', '{', '"', '\n']) else { break };
            if text[from + length..].starts_with('}') {
                from += length + 1;
                holes.push(start..from);
            }
        }
        Template { text, holes }
    }

    /// Text in which `${` means nothing.
    pub fn literal(text: impl Into<String>) -> Template {
        Template { text: text.into(), holes: Vec::new() }
    }

    /// The text as written, holes and all.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn as_literal(&self) -> Option<&str> {
        self.holes.is_empty().then_some(&self.text)
    }

    /// The hole, if the template is nothing else.
    pub fn as_hole(&self) -> Option<Hole<'_>> {
        self.holes().next().filter(|_| self.holes[0].len() == self.text.len())
    }

    pub fn holes(&self) -> impl Iterator<Item = Hole<'_>> {
        self.holes
            .iter()
            .map(|hole| Hole { name: self.text[hole.start + 2..hole.end - 1].trim(), offset: hole.start })
    }

    /// Fills the holes, each with a value that stays one value in `syntax`. Values are not scanned again.
    pub fn render<E>(
        &self,
        syntax: Syntax,
        mut value: impl FnMut(Hole<'_>) -> Result<String, E>,
    ) -> Result<String, E> {
        if self.holes.is_empty() {
            return Ok(self.text.clone());
        }
        let mut escaper = Escaper::new(syntax);
        let mut copied = 0;
        for (range, hole) in self.holes.iter().zip(self.holes()) {
            escaper.text(&self.text[copied..range.start]);
            copied = range.start;
            if !escaper.in_comment() {
                escaper.value(&value(hole)?);
                copied = range.end;
            }
        }
        escaper.text(&self.text[copied..]);
        Ok(escaper.finish())
    }
}
