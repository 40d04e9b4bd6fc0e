//! An operation with its asserts: once, or again and again while it is polled.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use assay_record::{NoticeKind, Phase, StepId, Verdict, WITHHELD};
use assay_script::{ActionKind, Operation, Planned, Step, Waiting};

use super::Evaluation;
use crate::Writing;
use crate::outcome::Outcome;
use crate::replay::not_recorded;
use crate::value::{MOST_ITERATIONS, Scope};

pub(super) const DRY_RUN: &str = "a dry run checks nothing";

/// The pause between two tries doubles from the first of these to the second.
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

impl<'a> Evaluation<'a, '_> {
    /// The next try, which a replay has only if it was recorded.
    fn next_try(&self, id: StepId, limit: u64) -> Option<StepId> {
        self.run
            .settings
            .replay
            .as_ref()
            .map_or(Some(id), |recording| recording.attempt(self.index, id, limit))
    }

    /// The outcome of each action that was reached, in the last try.
    pub(super) fn run_tries(&mut self, step: &'a Step, id: StepId, phase: Phase) -> Vec<Outcome> {
        let first = &step.actions[0];
        let Some(operation) = first.action.operation() else { return self.try_step(step, phase) };
        self.operation = Some(first);
        // Asked once, since a later try would ask it of the step's own response.
        if let Some(outcome) = self.unmet_condition(first) {
            self.named.extend(operation.exchange_ids().map(|id| (id, None)));
            return vec![self.with_doubts(outcome)];
        }
        self.note_values(first, operation);
        let Some(waiting) = operation.waiting.filter(|_| self.run.settings.writing != Writing::Rehearsed)
        else {
            return self.try_step(step, phase);
        };
        let limit = match waiting {
            Waiting::Poll(limit) => limit.max(self.run.settings.min_poll),
            Waiting::Holds(limit) => limit,
        };
        let (started, mut pause, mut tries) = (Instant::now(), FIRST_PAUSE, 0);
        let (mut warnings, millis) = (BTreeMap::new(), limit.as_millis() as u64);
        loop {
            let this =
                StepId { attempt: tries, waited: (started.elapsed() >= limit).then_some(millis), ..id };
            let this = self.next_try(this, millis).unwrap_or(this);
            self.step = Some(this);
            let mut outcomes = self.try_step(step, phase);
            tries += 1;
            let is_cut_short =
                this.waited.is_none() && self.next_try(StepId { attempt: tries, ..id }, millis).is_none();
            if let Waiting::Holds(_) = waiting {
                keep_warnings(&mut warnings, &mut outcomes);
            }
            let is_polled = matches!(waiting, Waiting::Poll(_));
            let is_stuck = outcomes.iter().any(|outcome| {
                matches!(outcome.verdict, Verdict::Error | Verdict::Skip) || outcome.omits_test
            });
            let unmet = outcomes
                .iter_mut()
                .find(|outcome| outcome.verdict == Verdict::Fail || (is_polled && outcome.is_tolerated));
            let account = match (waiting, unmet) {
                _ if is_stuck => return outcomes,
                (Waiting::Poll(_), None) => return outcomes,
                (Waiting::Holds(_), None) if this.waited.is_some() => return outcomes,
                (Waiting::Holds(_), None) if is_cut_short => {
                    return vec![not_recorded("the recorded run did not try for this long")];
                }
                (Waiting::Poll(_), Some(unmet)) if is_cut_short => {
                    Some((unmet, format!("it never held in the {tries} tries that were recorded")))
                }
                (Waiting::Poll(_), Some(unmet)) if this.waited.is_some() => {
                    unmet
                        .hint
                        .get_or_insert_with(|| "if the server is only slow, --min-poll waits longer".into());
                    Some((unmet, format!("it was tried {tries} times in {limit:?}, and never held")))
                }
                (Waiting::Holds(_), Some(unmet)) => {
                    let elapsed = started.elapsed().as_secs_f64();
                    Some((
                        unmet,
                        format!(
                            "it was to hold for {limit:?}, and did not on try {tries}, after {elapsed:.2}s"
                        ),
                    ))
                }
                _ => None,
            };
            if let Some((unmet, account)) = account {
                unmet.message.extend(["\n", &account]);
                return outcomes;
            }
            if self.run.settings.replay.is_none() {
                self.interrupt().sleep(pause.min(limit.saturating_sub(started.elapsed())));
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    fn try_step(&mut self, step: &'a Step, phase: Phase) -> Vec<Outcome> {
        self.try_pages(step, phase, step.actions[0].action.operation().map_or(0, |it| it.further_pages))
    }

    pub(super) fn try_page(&mut self, step: &'a Step, phase: Phase) -> Vec<Outcome> {
        let mut outcomes = Vec::with_capacity(step.actions.len());
        for planned in &step.actions {
            let outcome = self.run_action(planned, step, phase);
            let is_last = self.ends_stage(planned, &outcome);
            outcomes.push(outcome);
            if is_last {
                break;
            }
        }
        outcomes
    }

    fn run_action(&mut self, planned: &'a Planned, step: &Step, phase: Phase) -> Outcome {
        self.fixtures.as_messages.take();
        let is_dry = self.run.settings.writing == Writing::Rehearsed;
        let outcome = match (&planned.action.kind, &planned.fault) {
            _ if self.is_interrupted() => Outcome::interrupted(),
            (ActionKind::Operation(operation), _) if is_dry => self.rehearse(planned, operation, step, phase),
            (ActionKind::Assert(_), _) if planned.action.pace.is_disabled => {
                Outcome::left_out(super::pace::DISABLED)
            }
            (ActionKind::Assert(_), _) if is_dry => Outcome::new(Verdict::Omit, DRY_RUN),
            (ActionKind::Operation(operation), _) => self.operate_and_join(planned, operation, step, phase),
            (ActionKind::Assert(assert), None) => {
                let outcome = self.unmet_condition(planned).unwrap_or_else(|| self.assert(planned, assert));
                // It may have been waiting for a package or a code, and then has not seen what it needed.
                if self.is_interrupted() { Outcome::interrupted() } else { outcome }
            }
            (_, fault) => self.miswritten(fault.as_deref().unwrap_or_default()),
        };
        let label = planned
            .action
            .label
            .as_deref()
            .filter(|_| self.keeps_labelled && planned.action.operation().is_some());
        if let Some(names) = self.stage.map(|stage| &*stage.name).zip(label) {
            self.labelled.retain(|(known, _)| *known != names);
            self.labelled.push((names, self.last.clone()));
            if planned.action.operation().is_some_and(|operation| operation.code == "sql") {
                let kept = self.iterations.entry(names).or_default();
                // Each try of a poll takes the place of the one before.
                let is_retry = self.step.is_some_and(|step| step.attempt > 0);
                kept.truncate(kept.len() - usize::from(is_retry && kept.len() <= MOST_ITERATIONS));
                kept.extend((kept.len() <= MOST_ITERATIONS).then(|| self.last.clone()));
            }
        }
        if let Some(key) = planned.action.assert().and_then(|assert| assert.key.as_deref()) {
            self.keyed_asserts.insert(key, outcome.verdict == Verdict::Pass);
        }
        let mut outcome = self.with_doubts(outcome);
        if self.is_tearing_down && outcome.lacks_value {
            outcome.verdict = Verdict::Skip;
        }
        outcome
    }

    /// An operation that cannot be made may need a real answer, so it stops nothing.
    fn rehearse(
        &mut self,
        planned: &Planned,
        operation: &'a Operation,
        step: &Step,
        phase: Phase,
    ) -> Outcome {
        let outcome = self.operate(planned, operation, step, phase);
        if matches!(outcome.verdict, Verdict::Error | Verdict::Skip) {
            let reason = outcome.cause.as_deref().or(outcome.message.lines().next()).unwrap_or_default();
            let reason = if self.run.settings.no_content { WITHHELD } else { reason };
            let message = format!("(not known for {}: {reason})", planned.action.at);
            self.run.notice(Some(self.index), NoticeKind::Rehearsed, message);
        }
        Outcome::new(Verdict::Omit, DRY_RUN).about(outcome.exchange)
    }

    /// It was found before anything was read or sent, so it is no content. The record withholds all but a cause.
    pub fn miswritten(&self, fault: &str) -> Outcome {
        let outcome = Outcome::error(fault);
        if self.run.settings.no_content { outcome.cause(fault) } else { outcome }
    }

    pub fn unmet_condition(&self, planned: &Planned) -> Option<Outcome> {
        let condition = planned.action.condition.as_ref().filter(|_| planned.fault.is_none())?;
        match self.condition_holds(condition, Scope::of(planned)) {
            Ok(true) => None,
            Ok(false) => {
                // A misspelt condition would leave its action out on every server.
                let verdict = if self.doubts.borrow().is_empty() { Verdict::Omit } else { Verdict::Warning };
                let mut outcome = Outcome::new(
                    verdict,
                    format!("left out, since `{}` is not true", condition.template.text()),
                );
                outcome.is_left_out = true;
                Some(outcome)
            }
            Err(outcome) => Some(outcome),
        }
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
}

/// A `warningOnly` assert that has failed once has not held, and the others must still go on holding.
fn keep_warnings(earlier: &mut BTreeMap<usize, Outcome>, outcomes: &mut [Outcome]) {
    for (index, outcome) in outcomes.iter_mut().enumerate() {
        if outcome.is_tolerated {
            earlier.entry(index).or_insert_with(|| outcome.clone());
        }
        if let Some(warning) = earlier.get(&index).filter(|_| outcome.verdict.is_passing()) {
            *outcome = warning.clone();
        }
    }
}
