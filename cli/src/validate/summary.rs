//! What all the inputs come to. It grows with the kinds of findings, and never with the inputs.

use std::collections::BTreeMap;

use assay_report::exit_code;
use assay_report::style::{BAD, CAUTION, FAINT, GOOD, PLAIN, paint};
use assay_report::text::{self, counted};
use assay_validator::{Finding, Severity};

use super::args::FailOn;
use super::check::UNREADABLE;
use super::console;
use super::inputs::Input;

/// How many different messages of one code are listed.
const MOST_EXAMPLES: usize = 5;
const LONGEST_EXAMPLE: usize = 400;

#[derive(Default)]
pub struct Summary {
    valid: usize,
    invalid: usize,
    unreadable: usize,
    /// Files in a folder that are not FHIR resources.
    left_out: usize,
    errors: usize,
    warnings: usize,
    not_checked: BTreeMap<&'static str, Group>,
    /// How many findings each of the manifest's entries silenced.
    silenced: BTreeMap<String, usize>,
}

#[derive(Default)]
struct Group {
    count: usize,
    examples: Vec<Example>,
}

struct Example {
    message: String,
    first_place: String,
    count: usize,
}

impl Summary {
    pub fn left_out() -> Summary {
        Summary { left_out: 1, ..Summary::default() }
    }

    pub fn of(input: &Input, findings: &[Finding], silenced: Vec<String>) -> Summary {
        let mut summary = Summary::default();
        silenced.into_iter().for_each(|silence| *summary.silenced.entry(silence).or_default() += 1);
        for finding in findings {
            match finding.severity {
                _ if finding.code == UNREADABLE => summary.unreadable = 1,
                Severity::Error => summary.errors += 1,
                Severity::Warning => summary.warnings += 1,
                Severity::NotChecked => {
                    let group = summary.not_checked.entry(finding.code).or_default();
                    group.count += 1;
                    group.add_example(&finding.message, 1, || console::place(input, finding));
                }
                Severity::Information => {}
            }
        }
        summary.invalid = usize::from(summary.errors > 0);
        summary.valid = usize::from(summary.errors + summary.unreadable == 0);
        summary
    }

    pub fn add(&mut self, other: Summary) {
        self.valid += other.valid;
        self.invalid += other.invalid;
        self.unreadable += other.unreadable;
        self.left_out += other.left_out;
        self.errors += other.errors;
        self.warnings += other.warnings;
        other
            .silenced
            .into_iter()
            .for_each(|(silence, count)| *self.silenced.entry(silence).or_default() += count);
        for (code, Group { count, examples }) in other.not_checked {
            let group = self.not_checked.entry(code).or_default();
            group.count += count;
            examples.into_iter().for_each(|it| group.add_example(&it.message, it.count, || it.first_place));
        }
    }

    pub fn exit_code(&self, fail_on: FailOn) -> u8 {
        let has_warnings = self.warnings > 0 || !self.not_checked.is_empty();
        if self.invalid > 0 || (has_warnings && fail_on == FailOn::Warning) {
            exit_code::FAILED
        } else if self.unreadable > 0 || self.valid == 0 {
            exit_code::INCONCLUSIVE
        } else {
            exit_code::PASSED
        }
    }

    /// What a reader of the findings alone would not learn.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let left_out = (self.left_out > 0)
            .then(|| format!("Left out, as not FHIR resources: {}", counted(self.left_out, "file")));
        left_out
            .into_iter()
            .chain((self.valid + self.invalid == 0).then(|| "Nothing was validated".to_owned()))
    }

    /// In a verbose run, what was not checked has been shown already.
    pub fn render(&self, verbose: bool) -> String {
        let groups = self.not_checked.iter().filter(|_| !verbose);
        let mut page: String = groups.map(|(code, group)| group.render(code)).collect();
        for (silence, &count) in &self.silenced {
            page += &format!(
                "{} {}\n",
                paint(CAUTION, &format!("{} silenced:", counted(count, "finding"))),
                paint(PLAIN, silence)
            );
        }
        let not_checked = self.not_checked.values().map(|group| group.count).sum();
        let listed = |parts: [(usize, _, String); 3]| {
            let present = parts.into_iter().filter(|(count, ..)| *count > 0);
            present.map(|(_, style, text)| paint(style, &text)).collect::<Vec<_>>().join(", ")
        };
        let inputs = listed([
            (self.valid, GOOD, format!("{} valid", self.valid)),
            (self.invalid, BAD, format!("{} invalid", self.invalid)),
            (self.unreadable, BAD, format!("{} unreadable", self.unreadable)),
        ]);
        let findings = listed([
            (self.errors, PLAIN, counted(self.errors, "error")),
            (self.warnings, PLAIN, counted(self.warnings, "warning")),
            (not_checked, PLAIN, format!("{not_checked} not checked")),
        ]);
        match (inputs.is_empty(), findings.is_empty()) {
            (true, _) => {}
            (false, true) => page += &format!("{inputs}\n"),
            (false, false) => page += &format!("{inputs} ({findings})\n"),
        }
        page
    }
}

impl Group {
    fn add_example(&mut self, message: &str, count: usize, place: impl FnOnce() -> String) {
        if let Some(known) = self.examples.iter_mut().find(|example| example.message == message) {
            known.count += count;
        } else if self.examples.len() < MOST_EXAMPLES {
            self.examples.push(Example { message: message.to_owned(), first_place: place(), count });
        }
    }

    fn render(&self, code: &str) -> String {
        let title = paint(CAUTION.bold(), &format!("not checked[{code}]"));
        let mut page = format!("{title} in {}\n", counted(self.count, "place"));
        for Example { message, first_place, count } in &self.examples {
            let more = if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
            let message = paint(PLAIN, &text::clip(message, LONGEST_EXAMPLE));
            page += &format!("  {message}\n    {}\n", paint(FAINT, &format!("{first_place}{more}")));
        }
        let others = self.count - self.examples.iter().map(|example| example.count).sum::<usize>();
        if others > 0 {
            page += &format!("  {}\n", paint(FAINT, &format!("… {others} more, which --verbose lists")));
        }
        page + "\n"
    }
}
