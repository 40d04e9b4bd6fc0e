//! JUnit XML, for CI systems: a suite for each script and a case for each test.

use std::io::{self, BufWriter, Write};

use assay_record::{Notice, NoticeKind, ScriptRecord, Totals, Verdict};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesStart, BytesText, Event as Xml};

use crate::baseline::{Remark, Standing};
use crate::cases::{Case, for_each_case};
use crate::explain::{explain, heading};
use crate::page::Page;
use crate::{ReportError, Run, style, text};

/// GitLab reads no file of 30 MB, and its XML parser no text or attribute of 10 MB.
const MOST_EXPLAINED_BYTES: usize = 12_000_000;
const LONGEST_EXPLANATION: usize = 50_000;
const LONGEST_MESSAGE: usize = 1000;
const UNEXPLAINED: &str = "To keep this file readable, the explanation is only in the other reports.";

/// Reads each record more than once, since the totals come first.
pub fn write(runs: &[Run], out: &mut dyn Write) -> Result<(), ReportError> {
    let mut of_scripts = Vec::new();
    for run in runs {
        run.record.for_each_script(|script| {
            let mut totals = Totals::default();
            for_each_case(&script, |case| {
                totals.add(counts_as(&case, remark(run, &script, &case)));
                Ok(())
            })
            .map(|()| of_scripts.push(totals))
            .map_err(ReportError::Write)
        })?;
    }
    let mut totals: Totals = of_scripts.iter().copied().sum();
    runs.iter().flat_map(extras).flat_map(|(_, cases)| cases).for_each(|case| totals.add(case.result));
    let mut of_scripts = of_scripts.into_iter();
    let ends = runs.iter().filter_map(|run| run.tally.end.as_ref());
    let elapsed_micros = ends.map(|end| end.elapsed_micros).max().unwrap_or(0);

    let mut xml = Writer::new_with_indent(BufWriter::new(out), ' ', 2);
    xml.write_event(Xml::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let root = counting_element("testsuites", "assay", &totals, elapsed_micros);
    xml.write_event(Xml::Start(root.borrow()))?;
    let mut room = MOST_EXPLAINED_BYTES;
    for run in runs {
        let prefix = if runs.len() > 1 { format!("{}: ", run.label) } else { String::new() };
        let mut suites = Suites { xml: &mut xml, run, notices: run.notices()?, prefix, room: &mut room };
        run.record.for_each_script(|script| {
            suites.write_script(&script, &of_scripts.next().unwrap_or_default()).map_err(ReportError::Write)
        })?;
        extras(run).iter().try_for_each(|(name, cases)| suites.write_extras(name, cases))?;
    }
    xml.write_event(Xml::End(root.to_end()))?;
    let mut out = xml.into_inner();
    out.write_all(b"\n")?;
    Ok(out.flush()?)
}

fn remark<'r>(run: &'r Run, script: &ScriptRecord, case: &Case) -> Option<&'r Remark> {
    run.tally.review.as_ref()?.of(script, case)
}

/// A case that is no test of a script.
struct Extra {
    name: String,
    result: Verdict,
    account: String,
}

/// By the name of their suite: the tests that the baseline lists and the run lacks, and what spoils the run itself.
fn extras(run: &Run) -> [(&'static str, Vec<Extra>); 2] {
    let missing = run.tally.review.iter().flat_map(|review| review.with(Standing::Missing));
    let missing =
        missing.map(|it| Extra { name: it.subject(), result: Verdict::Fail, account: it.account() });
    let error = |name: &str, account| Extra { name: name.to_owned(), result: Verdict::Error, account };
    let unfinished = (!run.tally.is_complete())
        .then(|| error("The run reaches its end", "it was cut short, so tests may be missing".to_owned()));
    let remaining = run.tally.end.as_ref().map(|end| &end.undo.remaining).filter(|lines| !lines.is_empty());
    let left = remaining.map(|lines| error("The server is left as it was found", lines.join("\n")));
    [("baseline", missing.collect()), ("run", unfinished.into_iter().chain(left).collect())]
}

/// CI is to go red exactly when the exit code does.
fn counts_as(case: &Case, remark: Option<&Remark>) -> Verdict {
    match (remark.map(|remark| remark.standing), case.result.is_broken()) {
        (Some(Standing::Known), true) => Verdict::Skip,
        (Some(Standing::Unexpected), false) => Verdict::Fail,
        (_, true) if case.is_teardown() => Verdict::Pass,
        _ => case.result,
    }
}

/// Writes the suites of one run.
struct Suites<'a, W> {
    xml: &'a mut Writer<W>,
    run: &'a Run,
    notices: Vec<Notice>,
    /// Keeps the same test on two servers apart.
    prefix: String,
    /// The bytes that are left for explanations, in the whole file.
    room: &'a mut usize,
}

impl<W: Write> Suites<'_, W> {
    fn write_script(&mut self, script: &ScriptRecord, totals: &Totals) -> io::Result<()> {
        let name = self.prefix.clone() + &script.start.path;
        let mut suite = counting_element("testsuite", &name, totals, script.end.elapsed_micros);
        let timestamp = script.start.started.naive_utc().format("%Y-%m-%dT%H:%M:%S").to_string();
        add_attributes(&mut suite, &[("timestamp", &timestamp), ("file", &script.start.file)]);
        self.xml.write_event(Xml::Start(suite.borrow()))?;
        self.write_properties(script)?;
        for_each_case(script, |case| self.write_case(script, &case, &name))?;
        self.xml.write_event(Xml::End(suite.to_end()))
    }

    fn write_properties(&mut self, script: &ScriptRecord) -> io::Result<()> {
        let start = self.run.record.start();
        let seed = start.seed.to_string();
        let mut properties = vec![("seed", &*seed), ("title", &script.start.title)];
        properties.extend(start.preset.as_deref().map(|preset| ("preset", preset)));
        properties.extend(script.start.servers.iter().map(|server| ("server", &**server)));
        properties.extend(script.end.obstacle.iter().map(|obstacle| ("obstacle", &*obstacle.message)));
        properties.extend(self.notices.iter().chain(&script.notices).filter_map(
            |notice| match notice.kind {
                NoticeKind::Adaptation => Some(("adaptation", &*notice.message)),
                NoticeKind::Irreversible => Some(("irreversible", &*notice.message)),
                NoticeKind::Rehearsed => Some(("rehearsed", &*notice.message)),
                NoticeKind::Info | NoticeKind::Warning => None,
            },
        ));
        self.xml.create_element("properties").write_inner_content(|xml| {
            properties.iter().try_for_each(|&(name, value)| {
                xml.write_event(Xml::Empty(element("property", &[("name", name), ("value", value)])))
            })
        })?;
        Ok(())
    }

    fn write_case(&mut self, script: &ScriptRecord, case: &Case, class: &str) -> io::Result<()> {
        let (file, time) = (&script.start.file, seconds(case.elapsed_micros));
        let attributes = [("name", &*case.name), ("classname", class), ("time", &time), ("file", file)];
        let mut testcase = element("testcase", &attributes);
        if case.line > 0 {
            add_attributes(&mut testcase, &[("line", &case.line.to_string())]);
        }
        let remark = remark(self.run, script, case);
        if case.result == Verdict::Pass && remark.is_none() {
            return self.xml.write_event(Xml::Empty(testcase));
        }
        let counts_as = counts_as(case, remark);
        let account = remark.map(Remark::account);
        let message = account.as_deref().filter(|_| counts_as != case.result).unwrap_or(case.message());
        let aside = (case.is_teardown() && counts_as != case.result)
            .then_some("The teardown did not succeed. That does not count against the script.");
        let explanation = match self.room {
            0 => UNEXPLAINED.to_owned(),
            _ => self.explanation(case, file, account.as_deref().or(aside)),
        };
        self.write_detail(testcase, counts_as, message, &explanation)
    }

    fn explanation(&self, case: &Case, file: &str, aside: Option<&str>) -> String {
        let mut page = Page::default();
        if let Some(aside) = aside {
            page.paragraph(0, style::PLAIN, aside);
            page.blank_line();
        }
        page.paragraph(0, style::PLAIN, case.reason.unwrap_or_default());
        for action in &case.causes {
            let position =
                text::position(action.location.file.as_deref().unwrap_or(file), action.location.line);
            page.painted(0, &heading(action.result, &position, Some(&case.name)));
            explain(&mut page, &self.run.record, action);
            page.blank_line();
        }
        style::strip(&page.into_text()).trim_end().to_owned()
    }

    fn write_extras(&mut self, name: &str, cases: &[Extra]) -> io::Result<()> {
        if cases.is_empty() {
            return Ok(());
        }
        let (name, mut totals) = (self.prefix.clone() + name, Totals::default());
        cases.iter().for_each(|case| totals.add(case.result));
        let suite = counting_element("testsuite", &name, &totals, 0);
        self.xml.write_event(Xml::Start(suite.borrow()))?;
        for case in cases {
            let testcase = element("testcase", &[("name", &case.name), ("classname", &name), ("time", "0")]);
            let lines: Vec<_> = text::lines(&case.account).map(text::one_line).collect();
            self.write_detail(testcase, case.result, text::first_line(&case.account), &lines.join("\n"))?;
        }
        self.xml.write_event(Xml::End(suite.to_end()))
    }

    fn write_detail(
        &mut self,
        case: BytesStart,
        result: Verdict,
        message: &str,
        text: &str,
    ) -> io::Result<()> {
        let message = ("message", &*text::clip(message, LONGEST_MESSAGE));
        // Jenkins and GitLab would take a server's words for an order to attach a file.
        let text = text::clip(text, LONGEST_EXPLANATION).replace("[[ATTACHMENT|", "[[ATTACHMENT |");
        let text = BytesText::new(&text);
        *self.room = self.room.saturating_sub(text.len());
        let detail = match result {
            Verdict::Fail => element("failure", &[message, ("type", "fail")]),
            Verdict::Error => element("error", &[message, ("type", "error")]),
            Verdict::Skip | Verdict::Omit => element("skipped", &[message]),
            Verdict::Pass | Verdict::Warning => element("system-out", &[]),
        };
        let events = [
            Xml::Start(case.borrow()),
            Xml::Start(detail.borrow()),
            Xml::Text(text),
            Xml::End(detail.to_end()),
            Xml::End(case.to_end()),
        ];
        events.into_iter().try_for_each(|event| self.xml.write_event(event))
    }
}

fn counting_element(
    tag: &'static str,
    name: &str,
    totals: &Totals,
    elapsed_micros: u64,
) -> BytesStart<'static> {
    let attributes = [
        ("name", name),
        ("tests", &totals.count().to_string()),
        ("failures", &totals.fail.to_string()),
        ("errors", &totals.error.to_string()),
        ("skipped", &(totals.skip + totals.omit).to_string()),
        ("time", &seconds(elapsed_micros)),
    ];
    element(tag, &attributes)
}

fn element(tag: &'static str, attributes: &[(&str, &str)]) -> BytesStart<'static> {
    let mut element = BytesStart::new(tag);
    add_attributes(&mut element, attributes);
    element
}

fn add_attributes(element: &mut BytesStart, attributes: &[(&str, &str)]) {
    for &(name, value) in attributes {
        element.push_attribute((name, &*text::one_line(value)));
    }
}

fn seconds(micros: u64) -> String {
    format!("{:.3}", micros as f64 / 1e6)
}
