//! Lays out text in 100 columns. All but `painted` make their text safe to show.

use anstyle::Style;

use crate::style::{FAINT, PLAIN, paint};
use crate::text;

pub const WIDTH: usize = 100;
pub const INDENT: usize = 2;
/// Where the values of a labelled row begin.
pub const VALUE_COLUMN: usize = 12;

/// One text never takes more of the page than this; the JSON report has it whole.
const MOST_LINES: usize = 30;
const LONGEST_LINE: usize = 2000;

#[derive(Default)]
pub struct Page {
    text: String,
    /// Fills the margin of the next line.
    label: Option<(Style, &'static str)>,
}

impl Page {
    pub fn into_text(self) -> String {
        self.text
    }

    pub fn blank_line(&mut self) {
        if self.text != "\n" && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn label(&mut self, style: Style, label: &'static str) -> &mut Page {
        self.label = Some((style, label));
        self
    }

    /// A line whose parts have all been through `paint`.
    pub fn painted(&mut self, column: usize, line: &str) {
        let mut margin = column;
        if let Some((style, label)) = self.label.take() {
            self.text.push_str(&" ".repeat(INDENT));
            self.text.push_str(&paint(style, label));
            margin = column.saturating_sub(INDENT + label.len());
        }
        self.text.push_str(&" ".repeat(margin));
        self.text.push_str(line);
        self.text.push('\n');
    }

    /// One line, whole.
    pub fn line(&mut self, column: usize, style: Style, line: &str) {
        self.painted(column, &paint(style, line));
    }

    /// One line, cut at the edge of the page.
    pub fn clipped(&mut self, column: usize, style: Style, line: &str) {
        self.line(column, style, &text::clip(&text::one_line(line), WIDTH - column));
    }

    /// Any number of lines, wrapped.
    pub fn paragraph(&mut self, column: usize, style: Style, paragraph: &str) {
        let mut lines = text::lines(paragraph);
        for line in lines.by_ref().take(MOST_LINES) {
            for piece in text::wrap(&text::one_line(&text::clip(line, LONGEST_LINE)), WIDTH - column) {
                self.line(column, style, piece);
            }
        }
        self.more(column, lines.count(), "more line");
    }

    /// An item of a list.
    pub fn item(&mut self, item: &str) {
        self.label(FAINT, "-").paragraph(INDENT + 2, PLAIN, item);
        self.label = None;
    }

    /// Says how many were left out, if any were.
    pub fn more(&mut self, column: usize, count: usize, noun: &str) {
        if count > 0 {
            self.line(column, FAINT, &format!("… {}", text::counted(count, noun)));
        }
    }
}
