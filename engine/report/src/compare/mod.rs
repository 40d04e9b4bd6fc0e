//! Several runs of the same scripts, test by test.

mod latency;
mod responses;

use std::collections::HashMap;

use assay_record::{RecordError, ScriptRecord, Verdict};
use serde::Serialize;

pub use self::latency::Latency;
pub use self::responses::{Difference, Step};
use crate::Run;
use crate::cases::{Case, cases};
use crate::run::WholeScript;

#[derive(Serialize)]
pub struct Comparison {
    pub servers: Vec<Server>,
    /// The differences first, and otherwise in the runs' order.
    #[serde(rename = "tests")]
    pub rows: Vec<Row>,
    /// Why a difference may not be the servers' doing.
    pub caveats: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Server {
    pub preset: String,
    pub latency: Option<Latency>,
    /// Tests that failed on nothing that the CapabilityStatement rules out.
    pub claimed_and_wrong: usize,
    pub not_claimed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Agreement {
    ResultsDiffer,
    ResponsesDiffer,
    Same,
}

#[derive(Serialize)]
pub struct Row {
    pub script: String,
    pub name: String,
    pub agreement: Agreement,
    /// One for each server; none where its run has no such test.
    #[serde(rename = "results")]
    pub cells: Vec<Option<Cell>>,
    /// The operations whose responses differ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cell {
    pub result: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_claimed: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The index of the script in its run, and of the case in the script.
    #[serde(skip)]
    pub(crate) place: (usize, usize),
}

/// One run's part in a row.
struct Side<'a> {
    run: &'a Run,
    script: &'a ScriptRecord,
    case: Case<'a>,
    place: (usize, usize),
}

impl Comparison {
    pub fn new(runs: &[Run]) -> Result<Comparison, RecordError> {
        let scripts = runs.iter().map(Run::scripts).collect::<Result<Vec<_>, _>>()?;
        let mut rows: Vec<Row> = pair(runs, &scripts).iter().filter_map(|sides| Row::new(sides)).collect();
        rows.sort_by_key(|row| (row.agreement, row.passes_everywhere()));
        let server = |(at, run): (usize, &Run)| {
            let cells = || rows.iter().filter_map(|row| row.cells[at].as_ref());
            Server {
                preset: run.label.clone(),
                latency: Latency::of(&run.record, &scripts[at]),
                claimed_and_wrong: cells()
                    .filter(|it| it.result == Verdict::Fail && it.not_claimed.is_none())
                    .count(),
                not_claimed: cells().filter(|cell| cell.not_claimed.is_some()).count(),
            }
        };
        Ok(Comparison {
            servers: runs.iter().enumerate().map(server).collect(),
            rows,
            caveats: caveats(runs),
        })
    }

    /// A line for each way in which a row's responses differ. Servers that differ alike share one.
    pub(crate) fn differences_of(&self, row: &Row) -> Vec<String> {
        let label = |server: usize| &*self.servers[server].preset;
        let mut all: Vec<(String, Vec<&str>)> = Vec::new();
        for step in &row.steps {
            let first = all.len();
            for it in &step.differences {
                let [left, right] =
                    [&it.reference, &it.value].map(|value| value.as_deref().unwrap_or("nothing"));
                let line =
                    format!("line {}, {}: {left} on {}, {right}", step.line, it.path, label(step.reference));
                match all[first..].iter_mut().find(|(known, _)| *known == line) {
                    Some((_, servers)) => servers.push(label(it.server)),
                    None => all.push((line, vec![label(it.server)])),
                }
            }
        }
        all.iter().map(|(line, servers)| format!("{line} on {}", servers.join(" and "))).collect()
    }

    pub fn with(&self, agreement: Agreement) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.agreement == agreement)
    }
}

/// Tests pair by their script's path and their name.
fn pair<'a>(runs: &'a [Run], scripts: &'a [Vec<WholeScript>]) -> Vec<Vec<Option<Side<'a>>>> {
    let mut rows: Vec<Vec<Option<Side>>> = Vec::new();
    let mut found = HashMap::new();
    for (column, (run, scripts)) in runs.iter().zip(scripts).enumerate() {
        // Two suites of one run may each have a script of this path.
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for (script_at, (script, tests)) in scripts.iter().enumerate() {
            let nth = *uses.entry(&script.start.path).and_modify(|uses| *uses += 1).or_insert(1);
            for (case_at, case) in cases(script, tests).into_iter().enumerate() {
                let row = *found.entry((&script.start.path, nth, case.key())).or_insert_with(|| {
                    rows.push(runs.iter().map(|_| None).collect());
                    rows.len() - 1
                });
                rows[row][column] = Some(Side { run, script, case, place: (script_at, case_at) });
            }
        }
    }
    rows
}

impl Row {
    fn new(sides: &[Option<Side>]) -> Option<Row> {
        let cell = |side: &Side| Cell {
            result: side.case.result,
            not_claimed: side.case.unclaimed().map(str::to_owned),
            message: side.case.message().into(),
            place: side.place,
        };
        let cells: Vec<_> = sides.iter().map(|side| side.as_ref().map(cell)).collect();
        let standing = |cell: &Option<Cell>| cell.as_ref().map(|it| (it.result, it.not_claimed.is_some()));
        let steps = responses::differing_steps(sides);
        let agreement = match cells.iter().all(|cell| standing(cell) == standing(&cells[0])) {
            false => Agreement::ResultsDiffer,
            true if steps.is_empty() => Agreement::Same,
            true => Agreement::ResponsesDiffer,
        };
        let first = sides.iter().flatten().next()?;
        Some(Row {
            script: first.script.start.path.clone(),
            name: first.case.name.clone(),
            agreement,
            cells,
            steps,
        })
    }

    /// How many more differences its responses have than are listed.
    pub(crate) fn unlisted(&self) -> usize {
        self.steps.iter().map(|step| step.unlisted).sum()
    }

    pub fn passes_everywhere(&self) -> bool {
        self.cells.iter().flatten().all(|cell| cell.result <= Verdict::Warning)
    }
}

fn caveats(runs: &[Run]) -> Vec<String> {
    let values = |run: &Run| (run.record.start().seed, run.record.start().clock);
    let mut caveats = Vec::new();
    if runs.iter().any(|run| values(run) != values(&runs[0])) {
        let caveat = "The runs had different seeds or clocks, so generated values differ in their responses. \
                      Give each the same --seed and --clock.";
        caveats.push(caveat.into());
    }
    let cut_short = runs.iter().filter(|run| !run.tally.is_complete());
    caveats.extend(cut_short.map(|run| format!("The run on {} did not finish.", run.label)));
    caveats
}
