//! The `assay` binary: arguments and wiring.

mod clean;
mod eval;
mod run;
mod secrets;
mod server;
mod shipped;
mod store;

use std::error::Error;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use assay_fhir::FhirVersion;
use assay_report::exit_code;
use clap::builder::FalseyValueParser;
use clap::{Parser, Subcommand};

/// Runs FHIR TestScripts against real servers.
#[derive(Parser)]
#[command(
    name = "assay",
    version,
    after_help = "Exit codes: 0 passed, 1 failed, 2 bad usage, 3 an error, a skip or nothing ran, 130 interrupted."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// The FHIR version of the data: 3.0, 4.0, 4.3 or 5.0 [default: the server's, else 4.0]
    #[arg(long, global = true, value_name = "VERSION", env = "ASSAY_FHIR_VERSION")]
    fhir_version: Option<FhirVersion>,

    /// Fetch no package. Packages are read only from files and from the FHIR package cache
    #[arg(long, global = true, env = "ASSAY_OFFLINE", value_parser = FalseyValueParser::new())]
    offline: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run TestScripts against a server
    Run(Box<run::RunArgs>),
    /// Evaluate a FHIRPath expression, and print the result as a JSON array
    Eval(eval::EvalArgs),
    /// Undo what earlier runs left on a server, after --keep or a crash
    Clean(clean::CleanArgs),
}

/// Bad usage or configuration. Nothing has been sent.
pub struct UsageError(pub String);

impl<E: Error> From<E> for UsageError {
    fn from(error: E) -> UsageError {
        UsageError(error.to_string())
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let finished = match &arguments.command {
        Command::Run(run) => run::run(run, arguments.fhir_version),
        Command::Eval(eval) => eval::run(eval, arguments.fhir_version),
        Command::Clean(clean) => clean::run(clean),
    };
    finished.unwrap_or_else(|UsageError(message)| {
        complain(message);
        ExitCode::from(exit_code::USAGE)
    })
}

/// If standard error is closed too, the exit code is all that is left.
fn complain(message: impl Display) {
    let _ = writeln!(io::stderr(), "error: {message}");
}
