//! The sheet `Execution Details`: a row for the suite, and below it each script, test and operation.

use std::io::{self, Seek, Write};

use assay_record::{ActionKind, ActionResult, Notice, ScriptRecord, TestResult, Totals, Verdict};

use super::book::Book;
use super::operation::{self, Wording};
use super::sheet::{Cell, Layout};
use super::styles::{Style, VERDICTS};
use crate::cases::for_each_case;
use crate::explain::why_not_run;
use crate::{ReportError, Run, style, text};

pub const LAYOUT: Layout = Layout {
    name: "Execution Details",
    tab: 2,
    widths: &[38, 10, 32, 64, 64, 64, 13],
    headings: &["Name", "Status", "Documentation", "Configuration", "Execution", "Validation", "Time"],
};

/// What the summary needs to know of a run, beyond its tally.
#[derive(Default)]
pub struct Account {
    pub operations: Totals,
    pub asserts: Totals,
    pub scripts: Vec<ScriptLine>,
}

pub struct ScriptLine {
    pub title: String,
    pub path: String,
    pub result: Verdict,
    pub elapsed_micros: u64,
    pub tests: Totals,
    pub notices: Vec<Notice>,
}

#[derive(Default)]
pub struct Row {
    pub name: String,
    pub documentation: String,
    pub configuration: String,
    pub execution: String,
    pub validation: String,
    pub micros: Option<u64>,
}

impl Row {
    fn write(&self, book: &mut Book<impl Write + Seek>, level: u8, status: Verdict) -> io::Result<()> {
        let cells = [
            Cell::text(Style::Name(level), &self.name),
            Cell::status(status),
            Cell::text(Style::Prose, &self.documentation),
            Cell::text(Style::Code, &self.configuration),
            Cell::text(Style::Code, &self.execution),
            Cell::text(Style::Code, &self.validation),
            Cell::time(self.micros),
        ];
        book.row(level, &cells)
    }
}

pub fn write(book: &mut Book<impl Write + Seek>, run: &Run) -> Result<Account, ReportError> {
    let (start, scripts) = (run.record.start(), run.tally.script_totals());
    let preset = start.preset.iter().map(|name| format!("Preset {name}"));
    let suite = Row {
        name: format!("Suite, against {}", run.label),
        documentation: format!("Run at {}", start.started.format(super::summary::TIME)),
        configuration: lines(preset.chain([start.server.clone(), format!("Seed {}", start.seed)])),
        validation: format!("Scripts: {}\nTests: {}", counts(&scripts), counts(&run.tally.totals())),
        micros: run.tally.end.as_ref().map(|end| end.elapsed_micros),
        ..Row::default()
    };
    let unfinished = (!run.tally.is_complete()).then_some(Verdict::Skip);
    suite.write(
        book,
        0,
        Verdict::worst(VERDICTS.into_iter().filter(|it| scripts.of(*it) > 0).chain(unfinished)),
    )?;
    let mut account = Account::default();
    run.record.for_each_script(|script| {
        write_script(book, run, script, &mut account).map_err(ReportError::Write)
    })?;
    Ok(account)
}

fn write_script(
    book: &mut Book<impl Write + Seek>,
    run: &Run,
    script: ScriptRecord,
    account: &mut Account,
) -> io::Result<()> {
    let ScriptRecord { start, end, .. } = &script;
    let ran = format!("Run at {}", start.started.format(super::summary::TIME));
    let row = Row {
        name: start.title.clone(),
        documentation: lines([start.file.clone()].into_iter().chain(start.url.clone()).chain([ran])),
        configuration: start.servers.join("\n"),
        validation: end.obstacle.as_ref().map_or_else(|| counts(&script.tests.totals()), operation::verdict),
        micros: Some(end.elapsed_micros),
        ..Row::default()
    };
    row.write(book, 1, end.result)?;
    let mut wording = Wording::default();
    for_each_case(&script, |case| {
        let Some(test) = case.test else { return Ok(()) };
        let remark = run.tally.review.as_ref().and_then(|review| review.of(&script, &case));
        let steps = test.actions.chunk_by(|_, next| next.kind == ActionKind::Assert);
        let (bare, steps): (Vec<_>, Vec<_>) = steps.partition(|step| step[0].kind == ActionKind::Assert);
        test_row(test, &bare, remark.map(|remark| remark.account())).write(book, 2, test.result)?;
        let asserts = test.actions.iter().filter(|action| action.kind == ActionKind::Assert);
        asserts.for_each(|assert| account.asserts.add(assert.result));
        steps.into_iter().try_for_each(|step| {
            let status = Verdict::worst(step.iter().map(|action| action.result));
            if step[0].kind == ActionKind::Operation {
                account.operations.add(status);
            }
            wording.row(&run.record, &step[0], &step[1..]).write(book, 3, status)
        })
    })?;
    let ScriptRecord { start, notices, tests, end } = script;
    let (result, elapsed_micros, tests) = (end.result, end.elapsed_micros, tests.totals());
    account.scripts.push(ScriptLine {
        title: start.title,
        path: start.path,
        result,
        elapsed_micros,
        tests,
        notices,
    });
    Ok(())
}

/// `bare` are the asserts that come before any operation.
fn test_row(test: &TestResult, bare: &[&[ActionResult]], remark: Option<String>) -> Row {
    let cause =
        crate::explain::causes(test).find(|action| action.result == test.result).filter(|_| bare.is_empty());
    let outcome =
        why_not_run(test).or(cause.map(|action| text::first_line(&action.message))).map(str::to_owned);
    let asserts = bare.iter().flat_map(|asserts| asserts.iter().map(operation::verdict));
    Row {
        name: test.name.clone(),
        documentation: lines(test.description.iter().chain(&test.requirements).cloned()),
        validation: lines(outcome.into_iter().chain(remark).chain(asserts)),
        micros: Some(test.elapsed_micros),
        ..Row::default()
    }
}

/// `3 passed, 1 failed`
fn counts(totals: &Totals) -> String {
    if totals.count() == 0 { "none ran".into() } else { style::strip(&style::counts(totals)).into() }
}

pub fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
