//! `assay run`.

mod again;
mod args;
mod client;
mod invocation;
mod job;
mod listing;
mod person;
pub mod plans;
mod report_files;
pub mod reports;
mod sandboxes;
mod save;
mod scope;
mod sequences;
mod settings;
pub mod watch;

use std::io::{self, Write};
use std::mem;
use std::process::{self, ExitCode};
use std::sync::{Mutex, PoisonError};

use assay_report::{Progress, Tally, exit_code};
use assay_runner::Person;
use assay_script::Preset;
use assay_transport::Interrupt;

pub use self::again::{
    OF_THE_SERVER, ReplayArgs, RerunArgs, again_with_arguments, parse_arguments, replay, replay_arguments,
    rerun, targets_of,
};
pub use self::args::{ReportArgs, RunArgs, variable};
pub use self::job::Job;
use self::listing::Listing;
pub use self::save::{SaveArgs, save};
use crate::{CommonArgs, UsageError, baseline, complain};

pub fn run(args: &RunArgs, common: &CommonArgs) -> Result<ExitCode, UsageError> {
    match args.output.watch {
        true => watch::watch(args, common),
        false => run_with(args, &args.server.preset()?, common),
    }
}

fn run_with(args: &RunArgs, preset: &Preset, common: &CommonArgs) -> Result<ExitCode, UsageError> {
    let mut job = Job::prepare(args, preset, common)?;
    let code = run_job(args, preset, &mut job);
    // The process is about to end, and freeing a large plan piece by piece takes a while.
    mem::forget(mem::take(&mut job.entries));
    code
}

fn run_job(args: &RunArgs, preset: &Preset, job: &mut Job) -> Result<ExitCode, UsageError> {
    let output = &args.output.reports;
    let baseline = baseline::chosen(output, preset.baseline.as_deref())?;
    let mut listing = Listing::default();
    let _reserved = reports::reserve(output, &job.entries)?;
    let (mut tally, mut progress) = (Tally::new(output.verbose), Progress::new(output.verbose));
    let interrupt = job.interrupt();
    catch_interrupts(vec![interrupt.clone()])?;
    let person = person::Terminal::if_attended(&interrupt);
    let mut faults = job.execute(
        vec![&mut tally, &mut progress, &mut listing],
        person.as_ref().map(|person| person as &dyn Person),
    )?;
    if args.safety.dry_run {
        faults.extend(crate::print(listing.text()).err().map(|UsageError(fault)| fault));
    }
    let run = job.judged(tally, baseline.as_ref(), &mut faults)?;
    Ok(reports::conclude(output, &[run], faults))
}

/// The first signal ends the run in good order. The second ends it at once, and leaves the journal for `clean`.
pub fn catch_interrupts(interrupts: Vec<Interrupt>) -> Result<(), UsageError> {
    static CURRENT: Mutex<Option<Vec<Interrupt>>> = Mutex::new(None);
    let current = || CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    if current().replace(interrupts).is_some() {
        return Ok(());
    }
    ctrlc::set_handler(move || {
        let interrupts = current().clone().unwrap_or_default();
        Progress::clear_line();
        if interrupts.iter().any(Interrupt::is_raised) {
            complain("interrupted again; `assay clean` undoes what the run has left");
            process::exit(exit_code::INTERRUPTED.into());
        }
        interrupts.iter().for_each(Interrupt::raise);
        let _ = writeln!(io::stderr(), "Interrupted: cleaning up. Press Ctrl-C again to stop at once.");
    })?;
    Ok(())
}
