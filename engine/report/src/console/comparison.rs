//! The matrix of tests by server, with the differences first.

use anstyle::Style;
use assay_record::Verdict;

use super::{closing, write_bounded};
use crate::Run;
use crate::compare::{Agreement, Cell, Comparison, Row};
use crate::page::{INDENT, Page, WIDTH};
use crate::style::{self, CAUTION, FAINT, PLAIN, STRONG, paint};
use crate::text::{self, counted};

const NOT_CLAIMED: &str = "unclaimed";
const WIDEST_LABEL: usize = 16;
const NARROWEST_NAME: usize = 36;
const BRIEF_DIFFERENCES: usize = 3;

struct Matrix<'a> {
    comparison: &'a Comparison,
    widths: Vec<usize>,
    /// Where the tests' names begin.
    margin: usize,
    verbose: bool,
}

pub fn write(page: &mut Page, runs: &[Run], comparison: &Comparison) {
    let width = |run: &Run| run.label.chars().count().clamp(NOT_CLAIMED.len(), WIDEST_LABEL) + 2;
    let widths: Vec<usize> = runs.iter().map(width).collect();
    let tally = &runs[0].tally;
    let matrix =
        Matrix { comparison, margin: INDENT + widths.iter().sum::<usize>(), widths, verbose: tally.verbose };

    let differing: Vec<_> = comparison.with(Agreement::ResultsDiffer).collect();
    matrix.heading(page, "Results differ", &differing);
    differing.iter().for_each(|row| matrix.row(page, row));
    let disagreeing: Vec<_> = comparison.with(Agreement::ResponsesDiffer).collect();
    matrix.heading(page, "Results agree, and responses differ", &disagreeing);
    write_bounded(page, tally, &disagreeing, |page, row| matrix.row(page, row));
    let alike: Vec<_> = comparison.with(Agreement::Same).collect();
    let broken: Vec<_> = alike.iter().copied().filter(|row| !row.passes_everywhere()).collect();
    matrix.heading(page, "No server passes", &broken);
    write_bounded(page, tally, &broken, |page, row| matrix.row(page, row));

    for (run, server) in runs.iter().zip(&comparison.servers) {
        page.blank_line();
        page.line(0, FAINT, &"─".repeat(WIDTH));
        page.painted(
            0,
            &format!("{}  {}", paint(STRONG, &run.label), paint(FAINT, &run.record.start().server)),
        );
        closing::write(page, &run.record, &run.tally);
        if server.claimed_and_wrong + server.not_claimed > 0 {
            let claims =
                format!("{} claimed and wrong, {} not claimed", server.claimed_and_wrong, server.not_claimed);
            closing::write_row(page, "Claims", &claims);
        }
        if let Some(it) = &server.latency {
            let [median, p95, slowest] =
                [it.median_micros, it.p95_micros, it.slowest_micros].map(text::duration);
            let of = counted(it.exchanges, "operation");
            closing::write_row(
                page,
                "Latency",
                &format!("median {median}, 95% {p95}, slowest {slowest}, of {of}"),
            );
        }
    }
    page.blank_line();
    page.line(0, FAINT, &"─".repeat(WIDTH));
    comparison.caveats.iter().for_each(|caveat| page.paragraph(0, CAUTION, caveat));
    let (tests, results, responses) =
        (counted(comparison.rows.len(), "test"), differing.len(), disagreeing.len());
    let sum = format!("{tests}: {results} with different results, {responses} with different responses");
    closing::write_row(page, "Compared", &format!("{sum}, {} alike", alike.len()));
}

impl Matrix<'_> {
    fn heading(&self, page: &mut Page, title: &str, rows: &[&Row]) {
        if !rows.is_empty() {
            page.blank_line();
            page.line(0, STRONG, &format!("{title} ({})", rows.len()));
            let labels = self.comparison.servers.iter().map(|server| (STRONG, server.preset.as_str()));
            page.painted(INDENT, self.columns(labels).trim_end());
        }
    }

    fn columns<'t>(&self, cells: impl Iterator<Item = (Style, &'t str)>) -> String {
        let cell = |((style, word), &width): ((Style, &str), &usize)| {
            paint(style, &format!("{:width$}", text::clip(word, width - 2)))
        };
        cells.zip(&self.widths).map(cell).collect()
    }

    fn row(&self, page: &mut Page, row: &Row) {
        let room = WIDTH.saturating_sub(self.margin).max(NARROWEST_NAME);
        let name = paint(PLAIN, &text::clip(&row.name, 2 * room));
        page.painted(INDENT, &(self.columns(row.cells.iter().map(word)) + &name));
        let mut detail = |style, line: &str| page.line(self.margin, style, &without_middle(line, 2 * room));
        detail(FAINT, &row.script);
        let label = |server: usize| &self.comparison.servers[server].preset;
        let mut said: Vec<(&str, Vec<&str>)> = Vec::new();
        for (server, cell) in row.cells.iter().enumerate() {
            let Some(cell) = cell.as_ref().filter(|cell| !cell.message.is_empty()) else { continue };
            match said.iter_mut().find(|(message, _)| *message == cell.message) {
                Some((_, servers)) => servers.push(label(server)),
                None => said.push((&cell.message, vec![label(server)])),
            }
        }
        said.iter()
            .for_each(|(message, servers)| detail(FAINT, &format!("{}: {message}", servers.join(", "))));
        if row.agreement != Agreement::ResponsesDiffer && !self.verbose {
            return;
        }
        let all = self.comparison.differences_of(row);
        let most = if self.verbose { usize::MAX } else { BRIEF_DIFFERENCES };
        all.iter().take(most).for_each(|line| detail(FAINT, line));
        page.more(self.margin, all.len().saturating_sub(most) + row.unlisted(), "more difference");
    }
}

fn word(cell: &Option<Cell>) -> (Style, &'static str) {
    match cell {
        None => (FAINT, "absent"),
        Some(Cell { not_claimed: Some(_), .. }) => (CAUTION, NOT_CLAIMED),
        Some(Cell { result: Verdict::Fail, .. }) => (style::of(Verdict::Fail).bold(), "FAIL"),
        Some(cell) => (style::of(cell.result), cell.result.as_str()),
    }
}

/// A message ends with what the server gave, which a long expression must not push out.
fn without_middle(line: &str, limit: usize) -> String {
    match line.chars().count().checked_sub(limit) {
        None | Some(0) => line.to_owned(),
        Some(excess) => {
            let kept = limit / 2;
            line.chars().take(kept).chain(['…']).chain(line.chars().skip(kept + excess + 1)).collect()
        }
    }
}
