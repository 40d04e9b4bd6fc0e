//! Which scripts may run at the same time, here or in another shard.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use assay_record::Shard;
use assay_script::Plan;
use rustc_hash::FxHashMap;

use crate::Entry;
use crate::fixture::Footprint;
use crate::run::Run;

/// Waves run one after another. A wave's groups may run at once; a group's scripts run in order.
pub(crate) fn waves(run: &Run<'_, '_>, entries: &[Entry]) -> Vec<Vec<Vec<usize>>> {
    let all: Vec<usize> = (0..entries.len()).collect();
    let all = run.settings.shard.map(|shard| share(run, entries, &all, shard)).unwrap_or(all);
    if run.settings.jobs <= 1 {
        return vec![vec![all]];
    }
    let runs_alone = |index: usize| entries[index].as_ref().is_ok_and(|plan| plan.runs_alone);
    let runs = all.chunk_by(|&a, &b| runs_alone(a) == runs_alone(b));
    runs.map(|wave| if runs_alone(wave[0]) { vec![wave.to_vec()] } else { groups(run, entries, wave) })
        .collect()
}

/// Every shard works out the same split: the heaviest group that is left goes to the lightest shard.
fn share(run: &Run<'_, '_>, entries: &[Entry], all: &[usize], shard: Shard) -> Vec<usize> {
    let weight = |&index: &usize| {
        let stages = entries[index].iter().flat_map(Plan::stages);
        1 + stages.map(|stage| stage.steps.len() * stage.controls.pace.times() as usize).sum::<usize>()
    };
    let mut groups: Vec<(usize, Vec<usize>)> =
        groups(run, entries, all).into_iter().map(|group| (group.iter().map(weight).sum(), group)).collect();
    groups.sort_by_key(|&(weight, _)| Reverse(weight));
    let mut loads = vec![0; shard.count.min(groups.len())];
    let mut own = Vec::new();
    for (weight, group) in groups {
        let lightest = (0..loads.len()).min_by_key(|&at| loads[at]).unwrap_or_default();
        loads[lightest] += weight;
        if lightest + 1 == shard.number {
            own.extend(group);
        }
    }
    own.sort_unstable();
    own
}

/// Scripts stay together if one writes what another reads or writes.
fn groups(run: &Run<'_, '_>, entries: &[Entry], wave: &[usize]) -> Vec<Vec<usize>> {
    let footprint =
        |&index: &usize| entries[index].as_ref().map(|plan| Footprint::of(run, plan)).unwrap_or_default();
    let mut footprints: Vec<Footprint> = wave.iter().map(footprint).collect();
    // What a load script writes cannot always be named, and any script of its suite may need it.
    for (footprint, &index) in footprints.iter_mut().zip(wave) {
        let Ok(plan) = &entries[index] else { continue };
        let suite = plan.suite_pace();
        // Repetitions of one script send the same ids, and a suite's waits are around all of it.
        if suite.repeat.is_some() || !(suite.wait_before.is_zero() && suite.wait_after.is_zero()) {
            footprint.writes.insert(format!("the order of {}", plan.suite.root().display()));
        }
        if run.settings.client.is_tested_by(plan) {
            footprint.writes.insert("the client".into());
        }
        let data = format!("the data of {}", plan.suite.root().display());
        if plan.loads_data { &mut footprint.writes } else { &mut footprint.reads }.insert(data);
    }
    let mut first_writers = FxHashMap::default();
    for (place, footprint) in footprints.iter().enumerate() {
        footprint.writes.iter().for_each(|name| _ = first_writers.entry(name).or_insert(place));
    }
    let mut leaders: Vec<usize> = (0..wave.len()).collect();
    for (place, footprint) in footprints.iter().enumerate() {
        for &writer in
            footprint.writes.iter().chain(&footprint.reads).filter_map(|name| first_writers.get(name))
        {
            let (a, b) = (leader(&mut leaders, place), leader(&mut leaders, writer));
            leaders[a.max(b)] = a.min(b);
        }
    }
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (place, &index) in wave.iter().enumerate() {
        groups.entry(leader(&mut leaders, place)).or_default().push(index);
    }
    groups.into_values().collect()
}

fn leader(leaders: &mut [usize], mut member: usize) -> usize {
    while leaders[member] != member {
        leaders[member] = leaders[leaders[member]];
        member = leaders[member];
    }
    member
}
