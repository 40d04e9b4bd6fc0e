//! `assay baseline`, and holding a run against one.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use assay_record::{Record, write_file};
use assay_report::baseline::{Baseline, Review, Standing};
use assay_report::{Run, Tally, exit_code};
use clap::Args;

use crate::run::ReportArgs;
use crate::{UsageError, complain, files, report};

/// A record keeps the baseline that judged it, so that a later report agrees with the run.
const IN_RECORD: &str = "baseline.yaml";

#[derive(Args)]
#[command(
    after_help = "Examples:\n  assay baseline known.yaml\n  assay baseline known.yaml --reason 'Not built yet'"
)]
pub struct BaselineArgs {
    /// The baseline to write, or to bring up to date
    file: PathBuf,

    /// A run, or all of its shards [default: last]
    #[arg(value_name = "RUN")]
    runs: Vec<String>,

    /// The reason for each entry that has none
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

pub fn run(args: &BaselineArgs) -> Result<ExitCode, UsageError> {
    let name = args.file.display().to_string();
    let Ok([record]) = <[Record; 1]>::try_from(report::gather(&args.runs)?) else {
        let message = "a baseline is made from one run, or from the shards of one; of a comparison, name one";
        return Err(UsageError(message.into()));
    };
    let tally = Tally::of_record(&record, false)?;
    if !tally.is_complete() {
        return Err(UsageError(format!("the run {} did not finish", record.folder().display())));
    }
    let old = if args.file.exists() { read(&args.file)? } else { Baseline::empty(&name) };
    let review = Review::new(&old, &Run::new(record, tally))?;
    let text = old.updated(&review, args.reason.as_deref()).to_string();
    files::write(&args.file, &text)?;
    let [new, fixed, missing] =
        [Standing::Unexpected, Standing::Fixed, Standing::Missing].map(|it| review.with(it).count());
    crate::print(format!("{name}: {new} added or changed, {fixed} fixed, {missing} missing and removed\n"))?;
    let unreasoned = Baseline::parse(&name, &text)?.check_reasons().map_err(complain).is_err();
    Ok(ExitCode::from(if unreasoned { exit_code::FAILED } else { exit_code::PASSED }))
}

fn read(file: &Path) -> Result<Baseline, UsageError> {
    let name = file.display().to_string();
    let text = files::read_text(file).map_err(|cause| {
        UsageError(format!("cannot read the baseline {name}: {cause}; `assay baseline FILE` writes one"))
    })?;
    Ok(Baseline::parse(&name, &text)?)
}

/// The one that the flags name, or else `default`.
pub fn chosen(args: &ReportArgs, default: Option<&Path>) -> Result<Option<Baseline>, UsageError> {
    let file = args.baseline.as_deref().or(default).filter(|_| !args.no_baseline);
    let baseline = file.map(read).transpose()?;
    baseline.iter().try_for_each(Baseline::check_reasons)?;
    Ok(baseline)
}

pub fn kept_in(record: &Record) -> Option<PathBuf> {
    Some(record.folder().join(IN_RECORD)).filter(|file| file.is_file())
}

pub fn kept(record: &Record) -> Result<Option<Baseline>, UsageError> {
    kept_in(record).map(|file| read(&file)).transpose()
}

pub fn keep(baseline: &Baseline, record: &Record) -> std::io::Result<()> {
    write_file(&record.folder().join(IN_RECORD), baseline.to_string())
}

pub fn carry_over(from: &Record, to: &Record) -> Result<(), UsageError> {
    Ok(kept(from)?.iter().try_for_each(|baseline| keep(baseline, to))?)
}

pub fn judged(record: Record, tally: Tally, baseline: Option<&Baseline>) -> Result<Run, UsageError> {
    let mut run = Run::new(record, tally);
    run.tally.review = baseline.map(|baseline| Review::new(baseline, &run)).transpose()?;
    Ok(run)
}
