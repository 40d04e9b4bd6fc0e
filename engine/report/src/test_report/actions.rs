//! The lists of actions, which mirror the script's position for position.

use std::collections::BTreeMap;

use assay_record::{ActionKind, ActionResult, Phase, TestResult, Verdict};
use serde::Serialize;

use super::values;
use crate::explain::why_not_run;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Operation(Outcome),
    Assert(Outcome),
}

#[derive(Serialize)]
pub struct Outcome {
    result: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

impl Outcome {
    pub fn new(result: Verdict, message: &str) -> Outcome {
        let result = if result == Verdict::Omit { Verdict::Skip } else { result };
        Outcome { result, message: values::markdown(message) }
    }
}

/// `blocker` is what stopped the script without being one of its actions: a fixture or an obstacle.
pub fn mirror(test: &TestResult, blocker: Option<&ActionResult>) -> Vec<Action> {
    let mut worst_at: BTreeMap<u32, &ActionResult> = BTreeMap::new();
    for action in test.actions.iter().filter(|action| action.kind != ActionKind::Fixture) {
        let Some(index) = action.index else { continue };
        let worst = worst_at.entry(index).or_insert(action);
        if (action.result, action.reached) > (worst.result, worst.reached) {
            *worst = action;
        }
    }
    // Why nothing ran is said once, where a reader looks first.
    let blocker = blocker.filter(|_| test.phase != Phase::Teardown && test.result != Verdict::Omit);
    let mut preface = match (test.reason.as_deref(), blocker.map(account)) {
        (Some(reason), Some(blocker)) if !blocker.contains(reason) => Some(format!("{reason}\n\n{blocker}")),
        (reason, blocker) => blocker.or(reason.map(str::to_owned)),
    };
    let mirrored = worst_at.into_values().map(|action| {
        let preface = preface.take().filter(|_| !action.reached || test.reason.is_some());
        let outcome = Outcome::new(action.result, &preface.unwrap_or_else(|| account(action)));
        let is_assert = action.kind == ActionKind::Assert && test.phase != Phase::Teardown;
        if is_assert { Action::Assert(outcome) } else { Action::Operation(outcome) }
    });
    let mut actions: Vec<_> = mirrored.collect();
    // A test must have an action, and leaving the test out would shift those that follow it.
    if actions.is_empty() && test.phase == Phase::Test {
        let message = preface.as_deref().or(why_not_run(test)).unwrap_or_default();
        actions.push(Action::Assert(Outcome::new(test.result, message)));
    }
    actions
}

/// The message, with what was expected, what was found and the hint.
pub fn account(action: &ActionResult) -> String {
    let details = [("Expected", &action.expected), ("Actual", &action.actual), ("Hint", &action.hint)];
    let details = details.into_iter().filter(|_| action.result != Verdict::Pass);
    details.fold(action.message.clone(), |account, (label, detail)| match detail {
        Some(detail) => format!("{account}\n\n{label}: {detail}"),
        None => account,
    })
}
