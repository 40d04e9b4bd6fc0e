//! Findings for a person to read, each with the line that it is about.

use assay_report::style::{ADVICE, BAD, CAUTION, FAINT, PLAIN, STRONG, paint};
use assay_report::text;
use assay_validator::{Finding, Severity};

use super::check::UNREADABLE;
use super::inputs::Input;

/// Of a long line, this many characters on either side of the finding are shown.
const CONTEXT: usize = 48;
const LONGEST_MESSAGE: usize = 2000;

/// What was not checked is left to the summary, unless `verbose`.
pub fn render(input: &Input, findings: &[Finding], verbose: bool) -> String {
    let is_shown =
        |finding: &&Finding| verbose || matches!(finding.severity, Severity::Error | Severity::Warning);
    let mut shown = findings.iter().filter(is_shown).peekable();
    if shown.peek().is_none() {
        return String::new();
    }
    let (source, _) = assay_document::decode_text(input.content.as_deref().unwrap_or_default());
    let mut excerpts = Excerpts::new(&source, input.lines_before);
    let mut page = String::new();
    for finding in shown {
        let (style, label) = match finding.severity {
            Severity::Error => (BAD, "error"),
            Severity::Warning => (CAUTION, "warning"),
            Severity::NotChecked => (CAUTION, "not checked"),
            Severity::Information => (ADVICE, "information"),
        };
        page += &format!(
            "{}: {} {}\n",
            paint(STRONG, &place(input, finding)),
            paint(style.bold(), &format!("{label}[{}]", finding.code)),
            paint(PLAIN, &finding.location)
        )
        .replace(" \n", "\n");
        for line in text::lines(&text::clip(&finding.message, LONGEST_MESSAGE)) {
            page += &format!("  {}\n", paint(PLAIN, line));
        }
        if let Some((before, after)) = excerpts.around(finding) {
            let (bar, indent) = (paint(FAINT, "|"), " ".repeat(before.chars().count()));
            page += &format!("  {bar} {before}{after}\n  {bar} {indent}{}\n", paint(style.bold(), "^"));
        }
        if let Some(rule) = &finding.rule {
            page += &format!("  {}\n", paint(FAINT, &format!("rule: {rule}")));
        }
        page.push('\n');
    }
    page
}

/// `file:line:column`.
pub fn place(input: &Input, finding: &Finding) -> String {
    match finding.code {
        UNREADABLE => input.path.display().to_string(),
        _ => format!(
            "{}:{}:{}",
            input.path.display(),
            input.line.unwrap_or(finding.position.line),
            finding.position.column
        ),
    }
}

/// A large Bundle may be one line with thousands of findings, so each search goes on from the last.
struct Excerpts<'s> {
    lines: Vec<&'s str>,
    lines_before: u32,
    /// A line, a column in it and that column's offset, all from 0.
    last: (usize, usize, usize),
}

impl<'s> Excerpts<'s> {
    fn new(source: &'s str, lines_before: u32) -> Excerpts<'s> {
        Excerpts { lines: source.lines().collect(), lines_before, last: (0, 0, 0) }
    }

    /// The text before and after the finding's position, safe to show.
    fn around(&mut self, finding: &Finding) -> Option<(String, String)> {
        let line = finding.position.line.checked_sub(self.lines_before).filter(|line| *line > 0)?;
        let [number, column] = [line, finding.position.column].map(|n| n.saturating_sub(1) as usize);
        let line = *self.lines.get(number)?;
        let (_, from_column, from) =
            Some(self.last).filter(|last| last.0 == number && last.1 <= column).unwrap_or_default();
        let offset =
            line[from..].char_indices().nth(column - from_column).map_or(line.len(), |(at, _)| from + at);
        self.last = (number, column, offset);
        let (before, after) = line.split_at(offset);
        let before = before.trim_start();
        let before = match before.char_indices().nth_back(CONTEXT) {
            Some((cut, _)) if cut > 0 => format!("…{}", &before[cut..]),
            _ => before.to_owned(),
        };
        let after = text::clip(after, 2 * CONTEXT - before.chars().count());
        Some((text::one_line(&before).into(), text::one_line(&after).into()))
    }
}
