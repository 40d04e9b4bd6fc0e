//! A run held against a baseline.

use std::collections::{HashMap, HashSet};

use assay_record::{RecordError, ScriptRecord, Verdict};
use serde::Serialize;

use super::{Baseline, Entry};
use crate::Run;
use crate::cases::{Case, for_each_case};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// It did not pass, and the baseline has no entry for it or one with another result or other actions.
    Unexpected,
    /// It is listed, and the run should have had it.
    Missing,
    Fixed,
    Known,
}

/// What there is to say about a test that is listed or did not pass.
#[derive(Clone, Serialize)]
pub struct Remark {
    pub standing: Standing,
    pub script: String,
    pub test: Option<String>,
    pub result: Option<Verdict>,
    /// The baseline's result, and its reason.
    pub listed: Option<Verdict>,
    pub reason: Option<String>,
    #[serde(skip)]
    pub(crate) message: String,
    /// Those at which it broke.
    #[serde(skip)]
    pub(super) actions: Vec<usize>,
}

#[derive(Serialize)]
pub struct Review {
    pub file: String,
    pub matches: bool,
    #[serde(rename = "tests")]
    pub remarks: Vec<Remark>,
    /// By a script's place and a case's key.
    #[serde(skip)]
    by_case: HashMap<(usize, Option<String>), usize>,
    /// The entries that the run's selection left out.
    #[serde(skip)]
    pub(super) uncovered: Vec<usize>,
}

impl Review {
    pub fn new(baseline: &Baseline, run: &Run) -> Result<Review, RecordError> {
        let entries = baseline.entries.iter().enumerate();
        let listed: HashMap<_, _> =
            entries.map(|(at, it)| ((it.script.clone(), it.test.clone()), at)).collect();
        let (mut remarks, mut by_case) = (Vec::new(), HashMap::new());
        let (mut met, mut paths) = (HashSet::new(), HashSet::new());
        let scope = &run.record.start().scope;
        // A selection shows the tests that it leaves out as omitted.
        let counts =
            |case: &Case| !(case.is_teardown() || (scope.some_tests && case.result == Verdict::Omit));
        run.record.for_each_script(|script| {
            for_each_case(&script, |case| {
                if counts(&case) {
                    let at = listed.get(&(script.start.path.clone(), case.key())).copied();
                    met.extend(at);
                    if let Some(remark) = Remark::of_case(&script, &case, at.map(|at| &baseline.entries[at]))
                    {
                        by_case.insert((script.start.script, case.key()), remarks.len());
                        remarks.push(remark);
                    }
                }
                Ok::<_, RecordError>(())
            })?;
            paths.insert(script.start.path);
            Ok::<_, RecordError>(())
        })?;

        let has_every_script = !scope.some_scripts && scope.shard.is_none() && run.tally.is_complete();
        let has_every_test = !scope.some_tests && run.tally.is_complete();
        let mut uncovered = Vec::new();
        for (at, entry) in baseline.entries.iter().enumerate().filter(|(at, _)| !met.contains(at)) {
            match (paths.contains(&entry.script), &entry.test) {
                (true, None) => remarks.push(Remark::of_entry(Standing::Fixed, entry)),
                (true, Some(_)) if has_every_test => remarks.push(Remark::of_entry(Standing::Missing, entry)),
                (false, _) if has_every_script => remarks.push(Remark::of_entry(Standing::Missing, entry)),
                _ => uncovered.push(at),
            }
        }
        let matches = remarks.iter().all(|remark| remark.standing >= Standing::Fixed);
        Ok(Review { file: baseline.name.clone(), matches, remarks, by_case, uncovered })
    }

    pub fn with(&self, standing: Standing) -> impl Iterator<Item = &Remark> {
        self.remarks.iter().filter(move |remark| remark.standing == standing)
    }

    pub(crate) fn knows(&self, script: Option<usize>, test: &Option<String>) -> bool {
        let at = script.and_then(|script| self.by_case.get(&(script, test.clone())));
        at.is_some_and(|&at| self.remarks[at].standing == Standing::Known)
    }

    pub(crate) fn of_script(&self, script: &ScriptRecord) -> Vec<&Remark> {
        let own = self.by_case.iter().filter(|((place, _), _)| *place == script.start.script);
        let mut places: Vec<usize> = own.map(|(_, at)| *at).collect();
        places.sort_unstable();
        places.into_iter().map(|at| &self.remarks[at]).collect()
    }

    pub(crate) fn of(&self, script: &ScriptRecord, case: &Case) -> Option<&Remark> {
        self.by_case.get(&(script.start.script, case.key())).map(|&at| &self.remarks[at])
    }
}

impl Remark {
    fn of_case(script: &ScriptRecord, case: &Case, entry: Option<&Entry>) -> Option<Remark> {
        let actions = broken_actions(case);
        // A known failure must not hide another in the same test.
        let is_at_known_actions = entry.is_none_or(|entry| {
            entry.actions.is_empty() || actions.iter().all(|it| entry.actions.contains(it))
        });
        let standing = match (entry.map(|entry| entry.result), case.result) {
            (None, Verdict::Pass) => return None,
            (Some(listed), result) if listed == result && is_at_known_actions => Standing::Known,
            (Some(_), result) if result.is_passing() => Standing::Fixed,
            _ => Standing::Unexpected,
        };
        Some(Remark {
            standing,
            script: script.start.path.clone(),
            test: case.key(),
            result: Some(case.result),
            listed: entry.map(|entry| entry.result),
            reason: entry.map(|entry| entry.reason.clone()),
            message: case.message().into(),
            actions,
        })
    }

    fn of_entry(standing: Standing, entry: &Entry) -> Remark {
        Remark {
            standing,
            script: entry.script.clone(),
            test: entry.test.clone(),
            result: None,
            listed: Some(entry.result),
            reason: Some(entry.reason.clone()),
            message: String::new(),
            actions: Vec::new(),
        }
    }

    pub fn subject(&self) -> String {
        self.test.as_ref().map_or_else(|| self.script.clone(), |test| format!("{}: {test}", self.script))
    }

    /// The same words in every report.
    pub fn account(&self) -> String {
        let (listed, result) = (self.listed.unwrap_or(Verdict::Pass), self.result.unwrap_or(Verdict::Pass));
        match self.standing {
            Standing::Known => format!("known {listed}: {}", self.reason.as_deref().unwrap_or_default()),
            Standing::Fixed => format!("fixed: the baseline still lists it as {listed}"),
            Standing::Missing => {
                format!("missing: the baseline lists it as {listed}, and the run has no such test")
            }
            Standing::Unexpected if listed == result => {
                format!(
                    "unexpected {result}: the baseline expects it at other actions than {:?}",
                    self.actions
                )
            }
            Standing::Unexpected => format!("unexpected {result}: the baseline expects {listed}"),
        }
    }
}

/// Counted from 1 among the script's own, so that the engine's work on fixtures shifts none.
fn broken_actions(case: &Case) -> Vec<usize> {
    let own = case.test.iter().flat_map(|test| &test.actions).filter(|action| action.index.is_some());
    let broken = (1..).zip(own).filter(|(_, action)| action.reached && action.result.is_broken());
    broken.map(|(number, _)| number).collect()
}
