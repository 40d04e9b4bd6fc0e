//! The actions of a setup, a test or a teardown, and what a failure among them stops.

use assay_record::{Phase, Verdict};
use assay_script::{ActionKind, Planned, Stage, Step};

use super::{Evaluation, Results};
use crate::outcome::Outcome;

impl<'a> Evaluation<'a, '_> {
    pub(super) fn run_stage(&mut self, stage: &'a Stage, results: &mut Results<'_>) {
        if let Some(fault) = &stage.fault {
            results.add(self.engine_result(fault.clone().into(), &stage.at));
            return results.add_unreached(self, stage, Verdict::Skip, "it cannot run as written");
        }
        let mut ended_by: Option<String> = None;
        for step in &stage.steps {
            for planned in &step.actions {
                if step.omitted {
                    results.add(self.unreached(planned, Verdict::Omit, "not selected"));
                } else if let Some(reason) = &ended_by {
                    if planned.action.operation().is_some() {
                        self.unanswered_line = Some(planned.action.at.position.line);
                    }
                    results.add(self.unreached(planned, Verdict::Skip, reason));
                } else {
                    let outcome = self.run_action(planned, step, results.phase);
                    if self.ends_stage(planned, &outcome) {
                        ended_by = Some(format!(
                            "not reached, after the {} at line {}",
                            outcome.verdict, planned.action.at.position.line
                        ));
                        self.setup_was_cut_short |= results.phase == Phase::Setup;
                    }
                    results.add(self.action_result(planned, self.with_hint(outcome, Some(step))));
                }
            }
        }
    }

    fn run_action(&mut self, planned: &'a Planned, step: &Step, phase: Phase) -> Outcome {
        let outcome = match (&planned.action.kind, &planned.fault) {
            _ if self.is_interrupted() => Outcome::interrupted(),
            (ActionKind::Operation(operation), _) => self.operate(planned, operation, step, phase),
            (ActionKind::Assert(assert), None) => {
                let outcome = self.assert(planned, assert);
                // It may have been waiting for a package or a code, and then has not seen what it needed.
                if self.is_interrupted() { Outcome::interrupted() } else { outcome }
            }
            (_, fault) => Outcome::error(fault.clone().unwrap_or_default()),
        };
        if let Some(key) = planned.action.assert().and_then(|assert| assert.key.as_deref()) {
            self.keyed_asserts.insert(key, outcome.verdict == Verdict::Pass);
        }
        let mut outcome = self.with_doubts(outcome);
        if self.is_tearing_down && outcome.lacks_value {
            outcome.verdict = Verdict::Skip;
        }
        outcome
    }

    fn is_interrupted(&self) -> bool {
        self.run.interrupt.is_raised() && !self.is_tearing_down
    }

    pub(crate) fn with_doubts(&self, mut outcome: Outcome) -> Outcome {
        let doubts = self.doubts.take();
        if !doubts.is_empty() {
            if outcome.verdict == Verdict::Pass {
                outcome.verdict = Verdict::Warning;
                outcome.message = doubts.join("\n");
            } else {
                outcome.message = format!("{}\n{}", outcome.message, doubts.join("\n"));
            }
        }
        outcome
    }

    fn ends_stage(&self, planned: &Planned, outcome: &Outcome) -> bool {
        if self.is_tearing_down || outcome.verdict.is_passing() {
            return false;
        }
        match planned.action.assert() {
            Some(assert) => {
                self.stopped
                    || self.run.interrupt.is_raised()
                    || (outcome.verdict.is_broken() && !assert.goes_on)
            }
            None => true,
        }
    }
}
