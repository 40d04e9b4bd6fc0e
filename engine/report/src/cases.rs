//! A script's results as a flat list with unique names, which JUnit, baselines and comparisons go by.

use std::collections::HashMap;

use assay_record::{ActionResult, NOT_CLAIMED, Phase, ScriptRecord, TestResult, Verdict};

use crate::explain::{causes, why_not_run};
use crate::text;

/// Above this, the repetitions of a test are remembered as one name.
const MOST_NAMED_REPETITIONS: u64 = 1000;

pub struct Case<'a> {
    pub name: String,
    /// None for the script as a whole.
    pub test: Option<&'a TestResult>,
    pub result: Verdict,
    pub line: u32,
    pub elapsed_micros: u64,
    pub reason: Option<&'a str>,
    pub causes: Vec<&'a ActionResult>,
}

impl<'a> Case<'a> {
    pub fn of_test(test: &'a TestResult) -> Self {
        Case {
            name: test.name.clone(),
            test: Some(test),
            result: test.result,
            line: test.line,
            elapsed_micros: test.elapsed_micros,
            reason: why_not_run(test),
            causes: causes(test).collect(),
        }
    }

    fn of_script(ScriptRecord { start, end, .. }: &'a ScriptRecord) -> Self {
        Case {
            name: if start.title.trim().is_empty() { &start.path } else { &start.title }.clone(),
            test: None,
            result: end.result,
            line: end.obstacle.as_ref().filter(|o| o.location.file.is_none()).map_or(0, |o| o.location.line),
            elapsed_micros: end.elapsed_micros,
            reason: end.obstacle.is_none().then_some("no test ran"),
            causes: end.obstacle.iter().collect(),
        }
    }

    /// What tells it from its script's other cases.
    pub fn key(&self) -> Option<String> {
        self.test.map(|_| self.name.clone())
    }

    pub fn is_teardown(&self) -> bool {
        self.test.is_some_and(|test| test.phase == Phase::Teardown)
    }

    pub fn message(&self) -> &'a str {
        let cause = self.causes.iter().find(|action| action.result == self.result).or(self.causes.first());
        text::first_line(self.reason.or(cause.map(|action| &*action.message)).unwrap_or_default())
    }

    /// The feature that its server never claimed, if nothing else went wrong.
    pub fn unclaimed(&self) -> Option<&'a str> {
        let worst = self.causes.iter().filter(|action| action.result == self.result);
        let features: Option<Vec<_>> = worst.map(|action| action.unclaimed()).collect();
        self.reason.and_then(|reason| reason.strip_prefix(NOT_CLAIMED)).or_else(|| features?.first().copied())
    }
}

/// Hands over each case in turn.
pub fn for_each_case<E>(
    script: &ScriptRecord,
    mut visit: impl FnMut(Case) -> Result<(), E>,
) -> Result<(), E> {
    own_case(script).map_or(Ok(()), &mut visit)?;
    let mut names = Names::default();
    script.tests.iter().try_for_each(|test| visit(names.case(&test)))
}

/// All of them at once, given the script's tests.
pub fn cases<'a>(script: &'a ScriptRecord, tests: &'a [TestResult]) -> Vec<Case<'a>> {
    let mut names = Names::default();
    own_case(script).into_iter().chain(tests.iter().map(|test| names.case(test))).collect()
}

/// A script whose tests do not show its result is a case itself, or it would be overlooked.
pub fn own_case(script: &ScriptRecord) -> Option<Case<'_>> {
    (script.tests.worst() < Some(script.end.result)).then(|| {
        let case = Case::of_script(script);
        let namesakes = script.tests.iter().filter(|test| test.name == case.name).count();
        Case { name: numbered(&case.name, namesakes + 1), ..case }
    })
}

/// CI systems take two cases of one name for one case that was retried.
#[derive(Default)]
struct Names {
    /// By a name without its counters: their latest values, and how often the name has been used with those.
    uses: HashMap<String, ([u64; 2], usize)>,
}

impl Names {
    fn case<'a>(&mut self, test: &'a TestResult) -> Case<'a> {
        let (rest, round, rounds) = split_counter(&test.name, " (round ");
        let (stem, repetition, repetitions) = split_counter(rest, " (");
        if rounds.max(1).saturating_mul(repetitions.max(1)) <= MOST_NAMED_REPETITIONS {
            return Case { name: self.unused(test.name.clone()), ..Case::of_test(test) };
        }
        let (key, counters) = (format!("{stem}\0{repetitions}\0{rounds}"), [round, repetition]);
        let (latest, nth) = self.uses.entry(key).or_insert(([u64::MAX; 2], 0));
        // Within a round, the count goes back only where another test of this name begins.
        *nth = if latest[0] == counters[0] { *nth + usize::from(counters[1] <= latest[1]) } else { 1 };
        *latest = counters;
        Case { name: numbered(&test.name, *nth), ..Case::of_test(test) }
    }

    /// Another test may be called `Read (2)` by its author, before this one or after.
    fn unused(&mut self, name: String) -> String {
        let (_, nth) = self.uses.entry(name.clone()).or_insert(([0, 0], 0));
        *nth += 1;
        match *nth {
            1 => name,
            nth => self.unused(numbered(&name, nth)),
        }
    }
}

/// `Read`, 3 and 10 for `Read (3 of 10)`. The numbers are 0 if the name does not end so.
fn split_counter<'n>(name: &'n str, opening: &str) -> (&'n str, u64, u64) {
    let split = || {
        let (rest, counter) = name.strip_suffix(')')?.rsplit_once(opening)?;
        let (number, count) = counter.split_once(" of ")?;
        Some((rest, number.parse().ok()?, count.parse().ok()?))
    };
    split().unwrap_or((name, 0, 0))
}

fn numbered(name: &str, nth: usize) -> String {
    if nth > 1 { format!("{name} ({nth})") } else { name.to_owned() }
}
