//! Where each script's `order: continue` goes on from. A run takes its share before it starts, so that neither a
//! crash nor another run at the same time can give a value twice.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::sync::{Mutex, PoisonError};

use assay_record::write_file;
use assay_runner::Entry;
use assay_script::Plan;
use serde::{Deserialize, Serialize};

use crate::{UsageError, store};

const FORMAT: u32 = 1;

/// By a script's path in its suite.
pub type Starts = BTreeMap<String, u64>;

#[derive(Serialize, Deserialize)]
struct State {
    format: u32,
    /// By a script's file.
    next: BTreeMap<String, u64>,
}

/// The runs of one comparison get the same values.
static TAKEN: Mutex<BTreeMap<String, u64>> = Mutex::new(BTreeMap::new());

/// Those that are `known` stay as they are.
pub fn starts(entries: &[Entry], mut known: Starts, only_looks: bool) -> Result<Starts, UsageError> {
    let wanted: Vec<&Plan> =
        entries.iter().flatten().filter(|plan| plan.continues() && !known.contains_key(&plan.path)).collect();
    if wanted.is_empty() {
        return Ok(known);
    }
    let file = store::sequences_file()?;
    let mut take = || {
        let _turn = store::take_turn()?;
        let mut state = match fs::read(&file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                State { format: FORMAT, next: BTreeMap::new() }
            }
            read => serde_json::from_slice(&read?)?,
        };
        if state.format != FORMAT {
            return Err(io::Error::other(format!(
                "it has format {}, and this version of Assay reads {FORMAT}",
                state.format
            )));
        }
        let mut taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
        for plan in &wanted {
            let start = taken.entry(plan.script.source.name.clone()).or_insert_with_key(|name| {
                let next = state.next.entry(name.clone()).or_default();
                std::mem::replace(next, next.wrapping_add(plan.all_instances().max(1)))
            });
            known.insert(plan.path.clone(), *start);
        }
        if only_looks {
            return Ok(());
        }
        write_file(&file, serde_json::to_vec_pretty(&state)?)
    };
    take().map_err(|cause: io::Error| UsageError(format!("cannot use {}: {cause}", file.display())))?;
    Ok(known)
}
