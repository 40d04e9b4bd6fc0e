use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use assay_sandbox::Fault;
use assay_script::{TimeZone, parse_duration};
use chrono::{DateTime, FixedOffset};
use clap::{Args, ValueEnum};

use super::again::{Failed, Replay};
use super::invocation::Typed;
use super::report_files::ReportFiles;
use crate::connections::ConnectionArgs;
use crate::sandbox::fault_parser;
use crate::server::ServerArgs;
use crate::validator::TerminologyArgs;

const EXAMPLES: &str = "Examples:
  assay run fhir-rest -P sandbox
  assay run scripts/ --url http://localhost:8080/fhir
  assay run scripts/ -P staging --load-data --report-junit junit.xml
  assay run scripts/patient.json -P staging --test 'Search*' --var family=Testpatient";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RunArgs {
    // First, since each field after it takes its own values out of what was typed.
    #[command(flatten)]
    pub typed: Typed,

    // The values are those of an earlier run.
    #[arg(skip)]
    pub is_again: bool,

    #[arg(skip)]
    pub sequence_starts: super::sequences::Starts,

    #[arg(skip)]
    pub failed: Option<Failed>,

    #[arg(skip)]
    pub replay: Option<Replay>,

    /// A script, a folder of scripts, a FHIR package (.tgz, or id#version), or a shipped suite's name
    #[arg(required = true, value_name = "TARGET")]
    pub targets: Vec<PathBuf>,

    #[command(flatten)]
    pub server: ServerArgs,

    /// A fault to switch on in the sandbox; `assay sandbox --help` lists them; repeatable
    #[arg(long = "fault", value_name = "NAME", value_parser = fault_parser(), hide_possible_values = true)]
    pub faults: Vec<Fault>,

    /// The server for one of a script's destinations; repeatable
    #[arg(long = "destination", value_name = "INDEX=URL", value_parser = destination)]
    destinations: Vec<(u32, String)>,

    /// A FHIR server whose $validate answers validateProfileId, in place of the built-in validator
    #[arg(long, value_name = "URL", env = "ASSAY_VALIDATOR", hide_env_values = true)]
    pub validator: Option<String>,

    #[command(flatten)]
    pub terminology: TerminologyArgs,

    /// Wait this long for a server that is starting
    #[arg(long, value_name = "DURATION", num_args = 0..=1, default_missing_value = "60s", value_parser = parse_duration)]
    pub wait_for_server: Option<Duration>,

    /// How many scripts may run at once
    #[arg(short, long, value_name = "N", default_value = "1")]
    pub jobs: NonZero<usize>,

    #[command(flatten)]
    pub connections: ConnectionArgs,

    #[command(flatten)]
    pub suite: SuiteArgs,

    #[command(flatten)]
    pub behaviour: BehaviourArgs,

    #[command(flatten)]
    pub client: super::client::ClientArgs,

    #[command(flatten)]
    pub safety: SafetyArgs,

    #[command(flatten)]
    pub output: OutputArgs,
}

impl RunArgs {
    /// The address that `--destination` gives for an index.
    pub fn destination(&self, index: u32) -> Option<&str> {
        self.destinations.iter().rfind(|(given, _)| *given == index).map(|(_, url)| url.as_str())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Suite and selection")]
pub struct SuiteArgs {
    /// The manifest to apply: a file, or the name of a shipped one
    #[arg(long = "suite", value_name = "NAME|FILE")]
    pub manifest: Option<PathBuf>,

    /// Profiles, terminology, and resources for fixtures and --load-data; repeatable
    #[arg(long = "package", value_name = "ID#VERSION|FILE|DIR")]
    pub packages: Vec<PathBuf>,

    /// A value for a variable; repeatable
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    pub variables: Vec<(String, String)>,

    /// Run only the scripts with this path, file name, id or title; a glob; repeatable
    #[arg(long = "script", value_name = "PATTERN")]
    pub scripts: Vec<String>,

    /// Run only the tests with this name, id or number; a glob; repeatable
    #[arg(long = "test", value_name = "PATTERN")]
    pub tests: Vec<String>,

    /// Run only the steps with this label, description or number in their test; a glob; repeatable
    #[arg(long = "step", value_name = "PATTERN")]
    pub steps: Vec<String>,

    /// Run only the Kth of N shares of the scripts; `assay report` joins the runs
    #[arg(long, value_name = "K/N", value_parser = super::scope::parse_shard)]
    pub shard: Option<(usize, usize)>,

    /// Leave out each script's setup actions
    #[arg(long)]
    pub skip_setup: bool,

    /// Leave out each script's teardown and autodelete
    #[arg(long)]
    pub skip_teardown: bool,

    /// Skip a script whose required capabilities the server does not claim
    #[arg(long)]
    pub skip_unsupported: bool,
}

#[derive(Args)]
#[command(next_help_heading = "How scripts run")]
pub struct BehaviourArgs {
    /// Create, from the suite and its packages, the resources that scripts assume the server has
    #[arg(long)]
    pub load_data: bool,

    /// Let every poll wait at least this long, for a system that is slow to catch up
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub min_poll: Option<Duration>,

    /// The seed of every random placeholder [default: a new one]
    #[arg(long, value_name = "N", env = "ASSAY_SEED")]
    pub seed: Option<u64>,

    /// The time that date placeholders read, as in 2025-01-31T09:00:00Z [default: now]
    #[arg(long, value_name = "INSTANT", value_parser = DateTime::parse_from_rfc3339)]
    pub clock: Option<DateTime<FixedOffset>>,

    /// The zone of date placeholders, as in Europe/Amsterdam or +10:00 [default: the clock's offset]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    pub time_zone: Option<TimeZone>,

    /// The format of operations that name none [default: json]
    #[arg(long, value_name = "FORMAT")]
    pub default_format: Option<WireFormat>,

    /// Give an update's body the id in its URL
    #[arg(long)]
    pub rewrite_ids: bool,

    /// Let navigationLinks pass on a self link alone
    #[arg(long)]
    pub lenient_navigation_links: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Safety")]
pub struct SafetyArgs {
    /// Leave the run's data on the server, for a later `assay clean`
    #[arg(long, conflicts_with = "disposable")]
    pub keep: bool,

    /// The server's data does not matter: keep no journal and undo nothing
    #[arg(long)]
    pub disposable: bool,

    /// List the writes that the run would make, make none, and check nothing
    #[arg(long, conflicts_with = "update")]
    pub dry_run: bool,

    /// Send nothing that could change a server; such a step is skipped
    #[arg(long)]
    pub read_only: bool,

    /// Keep the content of messages out of every output and off the disk
    #[arg(long, conflicts_with = "update")]
    pub no_content: bool,

    /// Let scripts reach this host too; repeatable
    #[arg(long = "allow-host", value_name = "HOST[:PORT]")]
    pub allow_hosts: Vec<String>,

    /// Let scripts read this file or folder outside their suite; repeatable
    #[arg(long, value_name = "PATH")]
    pub allow_read: Vec<PathBuf>,

    /// Let scripts run programs, which can do all that you can
    #[arg(long)]
    pub allow_commands: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    #[command(flatten)]
    pub reports: ReportArgs,

    /// Where scripts write and save files [default: files, beside the run's record]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    /// Write the expected files of golden folders from this run's output, and compare nothing
    #[arg(long)]
    pub update: bool,

    /// After each change to a file, run the scripts that it touches again
    #[arg(long, conflicts_with = "update")]
    pub watch: bool,
}

#[derive(Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub files: ReportFiles,

    /// Write a FHIR TestReport for each script
    #[arg(long, value_name = "DIR")]
    pub report_fhir: Option<PathBuf>,

    /// Put a copy of the run's record in this folder
    #[arg(long, value_name = "DIR")]
    pub record: Option<PathBuf>,

    /// Pass if the results are those of this file of known failures [default: the preset's]
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,

    /// Use no baseline
    #[arg(long)]
    pub no_baseline: bool,

    /// The mildest result that makes the exit code 1
    #[arg(long, value_name = "RESULT", default_value = "fail")]
    pub fail_on: FailOn,

    /// Show every test, and every warning
    #[arg(short, long)]
    pub verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum WireFormat {
    Json,
    Xml,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    Fail,
    Warning,
}

pub fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("it is written as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn destination(text: &str) -> Result<(u32, String), &'static str> {
    let parsed = text
        .split_once('=')
        .and_then(|(index, url)| Some((index.parse::<NonZero<u32>>().ok()?.get(), url.to_owned())));
    parsed.ok_or("it is written as INDEX=URL, with indexes from 1")
}
