//! `assay clean`: finishes the journals that earlier runs left.

use std::io::{self, Write};
use std::process::ExitCode;

use assay_report::exit_code;
use clap::Args;

use crate::server::{Resolver, ServerArgs};
use crate::{UsageError, complain, store};

#[derive(Args)]
pub struct CleanArgs {
    #[command(flatten)]
    server: ServerArgs,
}

pub fn run(args: &CleanArgs) -> Result<ExitCode, UsageError> {
    let preset = args.server.preset()?.unwrap_or_default();
    let mut resolver = Resolver::default();
    let mut servers = vec![args.server.server(&preset, None, &mut resolver)?];
    for (_, config) in preset.destinations.range(2..) {
        servers.extend(resolver.server(Some(config), None)?);
    }
    let journals = store::journal_folder();
    servers.retain(|server| !assay_runner::unfinished_journals(&journals, server).is_empty());
    if servers.is_empty() {
        let _ = writeln!(
            io::stdout(),
            "Nothing to clean: no run from this folder has left a journal for this server."
        );
        return Ok(ExitCode::SUCCESS);
    }
    let recorder = store::create_recorder(&store::new_run_name(), Vec::new())?;
    resolver.declare_to(&recorder);
    let mut is_complete = true;
    for server in &servers {
        match assay_runner::clean(&journals, server, args.server.timeout(&preset), &recorder) {
            Ok(undo) => {
                let _ = writeln!(
                    io::stdout(),
                    "{}: {} removed, {} put back",
                    server.base,
                    undo.removed,
                    undo.restored
                );
                undo.remaining
                    .iter()
                    .for_each(|line| complain(recorder.mask(line).replace(char::is_control, " ")));
                is_complete &= undo.remaining.is_empty();
            }
            Err(fault) => {
                complain(fault);
                is_complete = false;
            }
        }
    }
    Ok(if is_complete { ExitCode::SUCCESS } else { ExitCode::from(exit_code::INCONCLUSIVE) })
}
