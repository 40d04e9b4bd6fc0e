//! The `assay` binary: arguments and wiring.

mod audit;
mod baseline;
mod check;
mod clean;
mod compare;
mod connections;
mod convert;
mod coverage;
mod eval;
mod files;
mod generate;
mod init;
mod lint;
mod list;
mod manual;
mod packages;
mod report;
mod resource;
mod run;
mod sandbox;
mod schema;
mod secrets;
mod serve;
mod server;
mod shipped;
mod statement;
mod store;
mod validate;
mod validator;

use std::error::Error;
use std::fmt::Display;
use std::io::{self, Write};
use std::panic::resume_unwind;
use std::process::ExitCode;
use std::thread;

use assay_fhir::FhirVersion;
use assay_report::{console, exit_code, text};
use assay_validator::STACK_BYTES;
use clap::{Args, CommandFactory, Parser, Subcommand};

/// The system's allocator took a fifth of the time of most jobs.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AFTER_HELP: &str = "Examples:
  assay run fhir-rest -P sandbox                        a shipped suite, on the built-in server
  assay run fhir-rest --url http://localhost:8080/fhir  the same on your server
  assay init my-suite                                   a suite of your own

Exit codes: 0 passed, 1 failed, 2 bad usage, 3 an error, a skip or nothing ran, 130 interrupted.";

/// Runs FHIR TestScripts against real servers.
#[derive(Parser)]
#[command(
    name = "assay",
    version,
    after_help = AFTER_HELP
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Args, Clone)]
pub struct CommonArgs {
    /// The FHIR version of the data: 3.0, 4.0, 4.3 or 5.0 [default: the server's or the packages', else 4.0]
    #[arg(long, global = true, value_name = "VERSION", env = "ASSAY_FHIR_VERSION")]
    fhir_version: Option<FhirVersion>,

    #[command(flatten)]
    store: packages::StoreArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Run TestScripts against a server
    Run(Box<run::RunArgs>),
    /// Run the same scripts against several presets, and show where they differ
    Compare(Box<compare::CompareArgs>),
    /// Say, with no server, which scripts can run, what they need and what they would write
    Lint(lint::LintArgs),
    /// Say which requirements, and which of a CapabilityStatement's capabilities, a suite tests
    Coverage(Box<coverage::CoverageArgs>),
    /// Run, watch and debug suites in a web page on this machine
    Serve(Box<serve::ServeArgs>),
    /// Report on a recorded run, join the shards of one, or compare several
    Report(report::RenderArgs),
    /// Write or update a file of known failures from a recorded run
    Baseline(baseline::BaselineArgs),
    /// Run a recorded run again with the same values, or only what failed
    Rerun(Box<run::RerunArgs>),
    /// Evaluate today's asserts against a recorded run, with no server
    Replay(Box<run::ReplayArgs>),
    /// Corrupt the answers of a recorded run, and list the tests that do not notice
    Audit(audit::AuditArgs),
    /// Save a recorded run as a suite, with its values fixed
    Save(run::SaveArgs),
    /// Validate FHIR resources and HL7 v2 messages against the standard and against profiles
    Validate(validate::ValidateArgs),
    /// Evaluate a FHIRPath expression or an HL7 v2 path, and print the result as a JSON array
    Eval(eval::EvalArgs),
    /// Undo what earlier runs left on a server, after --keep or a crash
    Clean(clean::CleanArgs),
    /// Make suites, scripts and messages to test with
    Generate(generate::GenerateArgs),
    /// Write a small suite that works, to start from
    Init(init::InitArgs),
    /// List the suites, presets and manifests that are built in
    List(list::ListArgs),
    /// Check that each connection of a preset can be used
    Check(check::CheckArgs),
    /// Write a script in the short form as a standard TestScript, or HL7 v2 in another of its forms
    Convert(convert::ConvertArgs),
    /// Print the JSON Schema of scripts, suites or presets, for an editor
    Schema(schema::SchemaArgs),
    /// Print a script that completes Assay's arguments in a shell
    Completions(manual::CompletionsArgs),
    /// Print the man page
    Man(manual::ManArgs),
    /// Serve the built-in FHIR server until stopped
    Sandbox(sandbox::SandboxArgs),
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
    // The main thread's stack is as small as 1 MiB on some systems.
    let command = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || execute(&arguments));
    let finished = command
        .map_err(UsageError::from)
        .and_then(|command| command.join().unwrap_or_else(|panic| resume_unwind(panic)));
    finished.unwrap_or_else(|UsageError(message)| {
        complain(message);
        ExitCode::from(exit_code::USAGE)
    })
}

fn execute(arguments: &Arguments) -> Result<ExitCode, UsageError> {
    match &arguments.command {
        Command::Run(run) => run::run(run, &arguments.common),
        Command::Rerun(rerun) => run::rerun(rerun, &arguments.common),
        Command::Replay(replay) => run::replay(replay, &arguments.common),
        Command::Audit(audit) => audit::run(audit, &arguments.common),
        Command::Save(save) => run::save(save, &arguments.common),
        Command::Compare(compare) => compare::run(compare, &arguments.common),
        Command::Lint(lint) => lint::run(lint, &arguments.common),
        Command::Coverage(coverage) => coverage::run(coverage, &arguments.common),
        Command::Serve(serve) => serve::run(serve, &arguments.common),
        Command::Report(report) => report::run(report),
        Command::Baseline(baseline) => baseline::run(baseline),
        Command::Validate(validate) => validate::run(validate, &arguments.common),
        Command::Eval(eval) => eval::run(eval, &arguments.common),
        Command::Clean(clean) => clean::run(clean),
        Command::Generate(generate) => generate::run(generate, &arguments.common),
        Command::Init(init) => init::run(init),
        Command::List(list) => list::run(list),
        Command::Check(check) => check::run(check, &arguments.common),
        Command::Convert(convert) => convert::run(convert, &arguments.common),
        Command::Schema(schema) => schema::run(schema),
        Command::Completions(completions) => manual::completions(completions, Arguments::command()),
        Command::Man(man) => manual::man(man, Arguments::command()),
        Command::Sandbox(sandbox) => sandbox::run(sandbox, &arguments.common),
    }
}

/// Writes a command's whole output, byte for byte.
fn print(output: impl AsRef<[u8]>) -> Result<ExitCode, UsageError> {
    write_whole(io::stdout(), output.as_ref())
}

fn print_painted(output: &str) -> Result<ExitCode, UsageError> {
    write_whole(console::stdout(), output.as_bytes())
}

/// A reader that has seen enough, as `head` does, is no fault.
fn write_whole(mut stdout: impl Write, output: &[u8]) -> Result<ExitCode, UsageError> {
    match stdout.write_all(output).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(cause.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn complain(message: impl Display) {
    tell("error", message);
}

fn warn(message: impl Display) {
    tell("warning", message);
}

/// If standard error is closed too, the exit code is all that is left.
fn tell(label: &str, message: impl Display) {
    let message = message.to_string();
    let lines: Vec<_> = message.lines().map(text::one_line).collect();
    let _ = writeln!(io::stderr(), "{label}: {}", lines.join("\n"));
}
