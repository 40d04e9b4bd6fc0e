//! Folds a run's events into what the exit code and the summary need.

use assay_record::{Event, Observer, Phase, Record, RecordError, RunEnd, Totals, Verdict};

use crate::baseline::{Review, Standing};
use crate::findings::Findings;

/// The exit codes of a run that began.
pub mod exit_code {
    pub const PASSED: u8 = 0;
    pub const FAILED: u8 = 1;
    /// Bad usage or configuration; nothing was sent.
    pub const USAGE: u8 = 2;
    /// Nothing failed, but something was an error, was skipped or was left behind, or nothing ran.
    pub const INCONCLUSIVE: u8 = 3;
    pub const INTERRUPTED: u8 = 130;

    /// The code of several runs together.
    pub fn worst(codes: impl IntoIterator<Item = u8>) -> u8 {
        let gravity =
            |code: &u8| [PASSED, INCONCLUSIVE, FAILED, INTERRUPTED].iter().position(|it| it == code);
        codes.into_iter().max_by_key(gravity).unwrap_or(INCONCLUSIVE)
    }
}

/// Grows with the number of different things that went wrong, and never with the number of passes.
#[derive(Default)]
pub struct Tally {
    tests: Totals,
    scripts: Totals,
    /// The results of scripts, setups and tests: all that the exit code heeds.
    deciding: Totals,
    pub(crate) any_test_passed: bool,
    pub(crate) end: Option<RunEnd>,
    pub(crate) findings: Findings,
    pub(crate) verbose: bool,
    /// The run went on after its record could no longer be written, so reports lack some of it.
    pub outran_its_record: bool,
    /// With one, it decides which results are acceptable.
    pub review: Option<Review>,
}

impl Tally {
    /// With `verbose`, the summary lists every warning and skip rather than the first few.
    pub fn new(verbose: bool) -> Tally {
        Tally { verbose, ..Tally::default() }
    }

    /// The tally of a run that is over.
    pub fn of_record(record: &Record, verbose: bool) -> Result<Tally, RecordError> {
        let mut tally = Tally::new(verbose);
        for event in record.events()? {
            tally.observe(&event?);
        }
        Ok(tally)
    }

    /// The results of all tests, with setups and teardowns.
    pub fn totals(&self) -> Totals {
        self.tests
    }

    pub(crate) fn script_totals(&self) -> Totals {
        self.scripts
    }

    pub fn exit_code(&self, fail_on_warning: bool) -> u8 {
        let Totals { warning, fail, error, skip, .. } = self.deciding;
        let left_something = self.end.as_ref().is_some_and(|end| !end.undo.remaining.is_empty());
        let (has_failed, is_in_doubt) = match &self.review {
            None => (fail > 0 || (fail_on_warning && warning > 0), error + skip > 0 || !self.any_test_passed),
            Some(review) => {
                let any_known_failure =
                    review.with(Standing::Known).any(|it| it.result == Some(Verdict::Fail));
                (!review.matches, !self.any_test_passed && !any_known_failure)
            }
        };
        if self.was_interrupted() {
            exit_code::INTERRUPTED
        } else if has_failed {
            exit_code::FAILED
        } else if is_in_doubt || left_something || !self.is_complete() {
            exit_code::INCONCLUSIVE
        } else {
            exit_code::PASSED
        }
    }

    /// It was neither interrupted nor killed, and all of it was recorded.
    pub fn is_complete(&self) -> bool {
        !self.outran_its_record && self.end.as_ref().is_some_and(|end| !end.interrupted)
    }

    pub(crate) fn was_interrupted(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.interrupted)
    }
}

impl Observer for Tally {
    fn observe(&mut self, event: &Event) {
        self.findings.observe(event);
        match event {
            Event::TestFinished(test) => {
                self.tests.add(test.result);
                self.any_test_passed |= test.phase == Phase::Test && test.result.is_passing();
                if test.phase != Phase::Teardown {
                    self.deciding.add(test.result);
                    // A worse action hides a warning from the test's own result.
                    if test.actions.iter().any(|action| action.result == Verdict::Warning) {
                        self.deciding.add(Verdict::Warning);
                    }
                }
            }
            Event::ScriptFinished(end) => {
                self.scripts.add(end.result);
                self.deciding.add(end.result);
            }
            Event::RunFinished(end) => self.end = Some(end.clone()),
            Event::RunStarted(_) | Event::Notice(_) | Event::Waiting(_) | Event::ScriptStarted(_) => {}
        }
    }
}
