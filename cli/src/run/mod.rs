//! `assay run`.

mod args;
mod person;
mod plans;
mod reports;
mod settings;

use std::process::{self, ExitCode};

use assay_fhir::FhirVersion;
use assay_record::{Event, Notice, NoticeKind, RunStart};
use assay_report::{Progress, Tally, exit_code};
use assay_runner::{Person, Settings};
use assay_transport::Interrupt;
use chrono::Local;

use self::args::FailOn;
pub use self::args::RunArgs;
use crate::server::Resolver;
use crate::{UsageError, complain, store};

pub fn run(args: &RunArgs, version: Option<FhirVersion>) -> Result<ExitCode, UsageError> {
    let preset = args.server.preset()?;
    let preset_name = preset.as_ref().map(|preset| preset.name.clone());
    let preset = preset.unwrap_or_default();
    let mut resolver = Resolver::default();
    let first = settings::first_server(args, &preset, &mut resolver)?;
    let (entries, mut notices) = plans::prepare(args, &preset, &mut resolver)?;
    let settings = settings::settle(args, &preset, version, first, &entries, &mut resolver)?;
    reports::check_destinations(&args.output)?;
    notices.extend(
        resolver
            .warnings
            .iter()
            .cloned()
            .chain(unfinished_work(&settings))
            .map(|warning| (NoticeKind::Warning, warning)),
    );

    let (mut tally, mut progress) = (Tally::new(args.output.verbose), Progress::new(args.output.verbose));
    let recorder = store::create_recorder(&settings.run_name, vec![&mut tally, &mut progress])?;
    resolver.declare_to(&recorder);
    let interrupt = catch_interrupts()?;
    recorder.emit(Event::RunStarted(RunStart {
        format: assay_record::FORMAT,
        engine_version: env!("CARGO_PKG_VERSION").into(),
        started: Local::now().fixed_offset(),
        clock: settings.clock,
        seed: settings.seed,
        preset: preset_name,
        server: settings.servers.values().next().map(|server| server.base.clone()).unwrap_or_default(),
        scripts: entries.len(),
    }));
    for (kind, message) in notices {
        recorder.emit(Event::Notice(Notice { script: None, kind, message }));
    }
    let person = person::Terminal::if_attended(&interrupt);
    assay_runner::run(
        &entries,
        &settings,
        &recorder,
        &interrupt,
        person.as_ref().map(|person| person as &dyn Person),
    );

    let mut faults = Vec::from_iter(
        recorder.finish().err().map(|cause| format!("the run's record is incomplete: {cause}")),
    );
    faults.extend(reports::write(&args.output, &store::record_folder(&settings.run_name), &tally));
    faults.iter().for_each(complain);
    // The process is about to end, and freeing a large plan piece by piece takes a while.
    std::mem::forget(entries);
    Ok(ExitCode::from(match tally.exit_code(args.output.fail_on == FailOn::Warning) {
        exit_code::PASSED if !faults.is_empty() => exit_code::INCONCLUSIVE,
        code => code,
    }))
}

fn unfinished_work(settings: &Settings) -> impl Iterator<Item = String> {
    let unfinished = settings
        .servers
        .values()
        .filter(|server| !assay_runner::unfinished_journals(&settings.journal_folder, server).is_empty());
    unfinished
        .map(|server| format!("An earlier run left changes on {}; `assay clean` undoes them", server.base))
}

/// The first signal ends the run in good order. The second ends it at once, and leaves the journal for `clean`.
fn catch_interrupts() -> Result<Interrupt, UsageError> {
    let interrupt = Interrupt::default();
    let shared = interrupt.clone();
    ctrlc::set_handler(move || {
        Progress::clear_line();
        if shared.is_raised() {
            complain("interrupted again; `assay clean` undoes what the run has left");
            process::exit(exit_code::INTERRUPTED.into());
        }
        shared.raise();
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            b"Interrupted: cleaning up. Press Ctrl-C again to stop at once.\n",
        );
    })?;
    Ok(interrupt)
}
