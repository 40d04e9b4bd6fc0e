//! Every command through the binary, on an input and on one ten times as large.

mod fixed;
mod hl7v2;
mod records;
mod resources;
mod scripts;
mod servers;

use std::process::Command;

use assay_spec::Workspace;

use crate::Selection;
use crate::cost::Cost;
use crate::page::{Table, grouped, memory, time};

/// How many times as much ten times the input may cost.
const MOST_GROWTH: f64 = 12.0;
const ROUNDS: usize = 3;

/// What is timed, the smaller size, what that counts, and the cost of each thing timed at a size.
struct Job(&'static [&'static str], usize, &'static str, fn(&Workspace, usize) -> Vec<Cost>);

pub fn tables(selection: &Selection) -> Vec<Table> {
    let headings = ["Job", "Input", "CPU", "Memory", "CPU at 10×", "Memory at 10×", "Growth"];
    let mut table = Table::new("growth", 2, &headings);
    let jobs =
        [resources::JOBS, scripts::JOBS, hl7v2::JOBS, servers::JOBS, records::JOBS].into_iter().flatten();
    // Every name is asked about, so that each word that matches one is known to.
    for Job(names, size, unit, costs) in
        jobs.filter(|job| job.0.iter().filter(|name| selection.has(name)).count() > 0)
    {
        let [small, large] = [*size, size * 10].map(|size| costs(&Workspace::default(), size));
        assert_eq!(small.len(), names.len());
        for (name, (small, large)) in names.iter().zip(small.into_iter().zip(large)) {
            let growth =
                [large.cpu.div_duration_f64(small.cpu), large.peak_bytes as f64 / small.peak_bytes as f64];
            let [cpu, bytes] =
                growth.map(|it| if it > MOST_GROWTH { format!("**{it:.1}**") } else { format!("{it:.1}") });
            let [small, large] = [small, large].map(shown);
            let input = format!("{} {unit}", grouped(*size));
            table.add(
                &[&[name.to_string(), input][..], &small, &large, &[format!("{cpu}, {bytes}")]].concat(),
            );
        }
    }
    vec![table, fixed::table(selection)]
}

fn shown(cost: Cost) -> [String; 2] {
    [time(cost.cpu.as_secs_f64()), memory(cost.peak_bytes)]
}

/// `line` is split at its spaces.
fn command(workspace: &Workspace, line: &str) -> Command {
    workspace.assay(&Vec::from_iter(line.split(' ')))
}

fn cost(workspace: &Workspace, line: &str, code: i32) -> Cost {
    median(&command(workspace, line), code)
}

fn median(command: &Command, code: i32) -> Cost {
    Cost::median((0..ROUNDS).map(|_| Cost::of(command, code)))
}

/// For a command that does not write over what it wrote: `{round}` in the line is new each time.
fn cost_afresh(workspace: &Workspace, line: &str) -> Cost {
    let round = |round: usize| Cost::of(&command(workspace, &line.replace("{round}", &round.to_string())), 0);
    Cost::median((0..ROUNDS).map(round))
}
