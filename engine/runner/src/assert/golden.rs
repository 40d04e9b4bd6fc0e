//! A step's output against the file beside its test's input.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{fs, mem};

use assay_document::Position;
use assay_hl7v2::compare::first_difference;
use assay_record::{NoticeKind, write_file};
use assay_script::{Assert, Body, Comparison, display_path};

use crate::evaluate::{Evaluation, Held};
use crate::messages::Shape;
use crate::outcome::Outcome;
use crate::run::Run;
use crate::task::counted;

/// What `--update` is to write, once it is known that the run had no error.
#[derive(Default)]
pub(crate) struct Updates(Mutex<Vec<(PathBuf, Vec<u8>)>>);

impl Evaluation<'_, '_> {
    /// Its outcome names no exchange and no value, since the content may be somebody's record.
    pub(super) fn golden(
        &self,
        held: &Held,
        by_field: Option<&Comparison>,
        assert: &Assert,
    ) -> Result<Outcome, Outcome> {
        let case = self.case.ok_or_else(|| Outcome::error("`golden` needs a test with `forEach`"))?;
        let (suite, file) = (&self.plan.suite, &case.expected_file);
        let name = display_path(file);
        let output = match held {
            Held::Messages(messages, _) if let Shape::Output { whole, .. } = &messages.shape => {
                whole.to_vec()
            }
            Held::Messages(messages, side) => {
                let each = messages.payloads(*side).map(|payload| Ok(payload?.bytes.clone()));
                each.collect::<Result<Vec<_>, Outcome>>()?.join(&b'\n')
            }
            _ => self.body(held)?.bytes.to_vec(),
        };
        if self.run.settings.update {
            // A link in the file's place must not lead the write out of the suite.
            let is_there = file.symlink_metadata().is_ok();
            suite
                .permit(if is_there { file } else { file.parent().unwrap_or(file) })
                .map_err(Outcome::error)?;
            self.run.updates.0.lock().unwrap_or_else(PoisonError::into_inner).push((file.clone(), output));
            return Ok(
                Outcome::warning("not compared, since --update writes the expected file").cause("--update")
            );
        }
        if !suite.has(file) {
            return Err(Outcome::error(format!("there is no {name}"))
                .hint("--update writes it from this run's output"));
        }
        let expected = suite.read(file).map_err(Outcome::error)?;
        let difference = match by_field {
            Some(comparison) if !output.is_empty() && !expected.is_empty() => {
                let expected = self.messages_in_file(expected, Body::standing_for(file))?;
                self.differences(&expected, held, comparison, assert, false)?
            }
            _ => first_difference(&expected, &output).map(|Position { line, column }| {
                let cause = match (expected.is_empty(), output.is_empty()) {
                    (true, _) => ", since no output was expected",
                    (_, true) if expected.trim_ascii().is_empty() => {
                        "; there was no output, and the file holds a line end or a space"
                    }
                    (_, true) => "; there was no output",
                    _ => invisible_cause(&expected, &output),
                };
                format!("at line {line}, column {column}{cause}")
            }),
        };
        Ok(match difference {
            Some(difference) => Outcome::fail(format!("the output differs from {name}: {difference}")),
            None => Outcome::pass(format!("the output is as in {name}")),
        })
    }
}

/// What an editor or Git does to a file, and does not show.
fn invisible_cause(expected: &[u8], output: &[u8]) -> &'static str {
    let lines = |text: &[u8]| {
        text.split(|byte| matches!(byte, b'\r' | b'\n'))
            .filter(|line| !line.is_empty())
            .map(<[u8]>::to_vec)
            .collect::<Vec<_>>()
    };
    match expected {
        [0xEF, 0xBB, 0xBF, ..] if !output.starts_with(&expected[..3]) => {
            "; the file was saved with a byte order mark"
        }
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] if !output.starts_with(&expected[..2]) => {
            "; the file was saved as UTF-16"
        }
        _ if lines(expected) == lines(output) => {
            "; only the line ends differ. `*.hl7 -text` in .gitattributes keeps Git from changing them, and `golden: fields` ignores them"
        }
        _ => "",
    }
}

impl Run<'_, '_> {
    /// Gives the fault of each file that could not be written.
    pub fn write_updates(&self, has_error: bool) -> Vec<String> {
        let updates = mem::take(&mut *self.updates.0.lock().unwrap_or_else(PoisonError::into_inner));
        if !self.settings.update {
            return Vec::new();
        }
        if has_error || self.interrupt.is_raised() {
            self.notice(
                None,
                NoticeKind::Warning,
                "--update wrote nothing, since the run had an error or was cut short".into(),
            );
            return Vec::new();
        }
        let changed: Vec<_> =
            updates.iter().filter(|(file, output)| fs::read(file).ok().as_ref() != Some(output)).collect();
        let had_content = |file: &PathBuf| file.metadata().is_ok_and(|it| it.len() > 0);
        let emptied = changed.iter().filter(|(file, output)| output.is_empty() && had_content(file)).count();
        if emptied > 0 {
            let files = counted(emptied as u64, "expected file");
            self.notice(
                None,
                NoticeKind::Warning,
                format!("--update emptied {files}, since no output came; is that meant?"),
            );
        }
        let write = |(file, output): &&(PathBuf, Vec<u8>)| {
            write_file(file, output)
                .err()
                .map(|cause| format!("cannot write {}: {cause}", display_path(file)))
        };
        let faults: Vec<String> = changed.iter().filter_map(write).collect();
        let written = counted((changed.len() - faults.len()) as u64, "expected file");
        self.notice(None, NoticeKind::Info, format!("--update changed {written}, of {}", updates.len()));
        faults
    }
}
