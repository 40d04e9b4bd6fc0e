//! `assay report`.

use std::fs;
use std::process::ExitCode;

use assay_record::Record;
use assay_report::{Tally, tell_apart};
use clap::Args;

use crate::run::{ReportArgs, reports};
use crate::{UsageError, baseline, store};

const EXAMPLES: &str = "Examples:
  assay report --report-html report.html           the last run or comparison
  assay report shards/* --report-junit junit.xml   the shards of one run, joined
  assay report before after                        two runs, compared";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RenderArgs {
    /// A record's folder, a run's name or the start of it, or last (the default)
    #[arg(value_name = "RUN")]
    runs: Vec<String>,

    #[command(flatten, next_help_heading = "Output")]
    reports: ReportArgs,
}

pub fn run(args: &RenderArgs) -> Result<ExitCode, UsageError> {
    let mut runs = Vec::new();
    for record in gather(&args.runs)? {
        let baseline = baseline::chosen(&args.reports, baseline::kept_in(&record).as_deref())?;
        let tally = Tally::of_record(&record, args.reports.verbose)?;
        runs.push(baseline::judged(record, tally, baseline.as_ref())?);
    }
    tell_apart(&mut runs);
    let _reserved = reports::reserve(&args.reports, &[])?;
    Ok(reports::conclude(&args.reports, &runs, Vec::new()))
}

/// The runs that the words name, with the shards of each preset joined into a new record.
pub fn gather(words: &[String]) -> Result<Vec<Record>, UsageError> {
    if words.is_empty() || words == ["last"] {
        return store::last_records();
    }
    let mut groups: Vec<Vec<Record>> = Vec::new();
    for word in words {
        let record = store::find_record(Some(word))?;
        let split = |record: &Record| record.start().scope.shard.map(|_| record.start().preset.clone());
        match groups.iter_mut().find(|group| split(&record).is_some() && split(&group[0]) == split(&record)) {
            Some(group) => group.push(record),
            None => groups.push(vec![record]),
        }
    }
    let whole = |mut group: Vec<Record>| match group[0].start().scope.shard {
        Some(_) => join(&group),
        None => Ok(group.remove(0)),
    };
    groups.into_iter().map(whole).collect()
}

fn join(shards: &[Record]) -> Result<Record, UsageError> {
    store::create_folder()?;
    let folder = store::record_folder(&store::new_run_name());
    let whole = assay_record::merge(&Vec::from_iter(shards), &folder)
        .inspect_err(|_| drop(fs::remove_dir_all(&folder)))?;
    baseline::carry_over(&shards[0], &whole)?;
    Ok(whole)
}
