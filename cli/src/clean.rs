//! `assay clean`: finishes the journals that earlier runs left.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use assay_record::Recorder;
use assay_report::exit_code;
use assay_runner::Server;
use clap::Args;

use crate::server::{ServerArgs, Servers};
use crate::{UsageError, complain, store, warn};

#[derive(Args)]
#[command(after_help = "Examples:\n  assay clean --url http://localhost:8080/fhir\n  assay clean -P staging")]
pub struct CleanArgs {
    #[command(flatten)]
    server: ServerArgs,
}

pub fn run(args: &CleanArgs) -> Result<ExitCode, UsageError> {
    let preset = args.server.preset()?;
    if preset.sandbox.is_some() {
        say("Nothing to clean: the sandbox's data ends with its run".into());
        return Ok(ExitCode::SUCCESS);
    }
    if preset.read_only {
        return Err(UsageError("cleaning writes to the server, and the preset says `readOnly`".into()));
    }
    let mut known = Servers::new(&args.server, &preset);
    let first = known.first(None)?;
    let mut unfinished = assay_runner::servers_to_clean(&store::journal_folder());
    let mut servers = Vec::from_iter(unfinished.remove(&first.base).then(|| first.clone()));
    for &index in preset.destinations.keys().filter(|&&index| index > 1) {
        // A destination that no run has written to needs no credentials.
        if !unfinished.is_empty()
            && let Some(server) = known.destination(index, None)?
            && unfinished.remove(&server.base)
        {
            servers.push(server);
        }
    }
    known.warnings.iter().chain(&known.insecure).for_each(warn);
    let mut is_complete = true;
    if servers.is_empty() {
        say(format!("Nothing to clean: no run from this folder has left a journal for {}", first.base));
    } else {
        // It keeps no record, so that it works on a full disk.
        let recorder = Recorder::default();
        known.secrets.declare_to(&recorder);
        for server in &servers {
            is_complete &= clean(server, known.timeout(), &recorder);
        }
    }
    for base in unfinished {
        say(format!("A journal for another server remains: assay clean --url {base}"));
    }
    Ok(if is_complete { ExitCode::SUCCESS } else { ExitCode::from(exit_code::INCONCLUSIVE) })
}

/// Says whether the server is now as it was found.
fn clean(server: &Server, timeout: Duration, recorder: &Recorder<'_>) -> bool {
    let faults = match assay_runner::clean(&store::journal_folder(), server, timeout, recorder) {
        Ok(undo) => {
            say(format!("{}: {} removed, {} restored", server.base, undo.removed, undo.restored));
            undo.remaining
        }
        Err(fault) => vec![fault],
    };
    faults.iter().for_each(|fault| complain(recorder.mask(fault).replace(char::is_control, " ")));
    faults.is_empty()
}

/// A reader that has gone away changes no result.
fn say(line: String) {
    let _ = writeln!(io::stdout(), "{line}");
}
