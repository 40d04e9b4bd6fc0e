//! `assay compare`.

use std::collections::HashSet;
use std::io::{self, Write};
use std::net::ToSocketAddrs;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{mem, thread};

use assay_record::{Event, Notice, NoticeKind, Observer};
use assay_report::baseline::Baseline;
use assay_report::{Run, Tally, tell_apart, text};
use assay_runner::{Person, Settings};
use assay_script::{Preset, Source};
use assay_validator::STACK_BYTES;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use serde_json::json;

use crate::run::{Job, RunArgs, catch_interrupts, reports};
use crate::server::{self, ServerArgs, as_address};
use crate::{CommonArgs, UsageError, baseline, store};

const EXAMPLES: &str = "Examples:
  assay compare fhir-rest -P sandbox -P staging --report-html comparison.html
  assay compare fhir-rest -P http://localhost:8080/fhir -P http://localhost:8081/fhir
  assay report before after    compares two recorded runs";

/// Each would send every preset to one place, or have them all write one file.
const OF_ONE_RUN: [&str; 5] = ["url", "destinations", "update", "dry_run", "watch"];

/// The options of `run`, with any number of presets.
pub struct CompareArgs {
    presets: Vec<PathBuf>,
    run: RunArgs,
    refused: Option<&'static str>,
}

impl Args for CompareArgs {
    fn augment_args(command: Command) -> Command {
        let several = |preset: Arg| {
            preset
                .action(ArgAction::Append)
                .required(true)
                .env(None)
                .help("A preset to compare, or a FHIR server's base address; two or more")
        };
        let command = RunArgs::augment_args(command).mut_arg("preset", several).after_help(EXAMPLES);
        OF_ONE_RUN.iter().fold(command, |command, id| command.mut_arg(id, |it| it.hide(true).env(None)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for CompareArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let is_given = |id: &&str| matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine);
        Ok(CompareArgs {
            presets: matches.get_many("preset").into_iter().flatten().cloned().collect(),
            run: RunArgs::from_arg_matches(matches)?,
            refused: OF_ONE_RUN.into_iter().find(is_given),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

/// One of the runs that go side by side.
pub struct Entrant<'a> {
    pub job: Job<'a>,
    tally: Tally,
    label: String,
    baseline: Option<Baseline>,
    pub faults: Vec<String>,
}

pub fn run(
    CompareArgs { presets: names, run: args, refused }: &CompareArgs,
    common: &CommonArgs,
) -> Result<ExitCode, UsageError> {
    if let Some(option) = refused {
        let option = option.trim_end_matches('s').replace('_', "-");
        return Err(UsageError(format!(
            "--{option} is for one run; a comparison takes each preset or address with -P"
        )));
    }
    if names.len() < 2 {
        return Err(UsageError("name at least two presets or addresses, each with -P".into()));
    }
    let output = &args.output.reports;
    let presets = names.iter().map(|name| preset_or_address(name)).collect::<Result<Vec<_>, _>>()?;
    let mut entrants = Entrant::all(args, &presets, names, common)?;
    let _reserved = reports::reserve(output, &entrants[0].job.entries)?;
    catch_interrupts(entrants.iter().map(|entrant| entrant.job.interrupt()).collect())?;
    run_side_by_side(&mut entrants, None)?;

    let (mut runs, mut faults) = (Vec::new(), Vec::new());
    for entrant in &mut entrants {
        runs.push(entrant.judged()?);
        faults.append(&mut entrant.faults);
    }
    tell_apart(&mut runs);
    Ok(reports::conclude(output, &runs, faults))
}

/// An address stands for a preset that has nothing else, and is named after its host.
fn preset_or_address(name: &Path) -> Result<Preset, UsageError> {
    let Some(url) = as_address(name) else {
        return ServerArgs::with_no_server(Some(name.to_owned()), None).preset();
    };
    let host = server::at(url).map_err(|fault| UsageError(format!("-P: {fault}")))?.origin.to_string();
    let preset = Preset::parse(&Source::new(Path::new("address.json"), json!({"url": url}).to_string()))?;
    Ok(Preset { name: Some(host), ..preset })
}

pub fn run_side_by_side(entrants: &mut [Entrant], person: Option<&dyn Person>) -> Result<(), UsageError> {
    run_in_lanes(entrants, person)?;
    let names = Vec::from_iter(entrants.iter().map(|entrant| &*entrant.job.settings.run_name));
    if names.len() > 1
        && let Err(cause) = store::note_comparison(&names)
    {
        entrants[0].faults.push(store::cannot_record(cause).0);
    }
    Ok(())
}

/// Those that share a server take turns, each undoing its writes before the next begins.
fn run_in_lanes(entrants: &mut [Entrant], person: Option<&dyn Person>) -> Result<(), UsageError> {
    let mut lanes: Vec<(HashSet<String>, Vec<&mut Entrant>)> = Vec::new();
    for entrant in entrants {
        let mut places = places(&entrant.job.settings);
        let sharing: Vec<_> = lanes.extract_if(.., |(other, _)| !other.is_disjoint(&places)).collect();
        let mut turns = Vec::new();
        for (other, earlier) in sharing {
            places.extend(other);
            turns.extend(earlier);
        }
        turns.push(entrant);
        lanes.push((places, turns));
    }
    thread::scope(|scope| {
        let start = |(_, turns): (_, Vec<_>)| {
            let take_turns = move || turns.into_iter().try_for_each(|it: &mut Entrant| it.run(person));
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, take_turns)
        };
        let threads: Vec<_> = lanes.into_iter().map(start).collect();
        threads.into_iter().try_for_each(|thread| thread?.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// What a run writes to, by address, since one host may go by several names.
fn places(settings: &Settings) -> HashSet<String> {
    let servers = settings.servers.values().map(|server| {
        (server.origin.to_string(), server.base.splitn(4, '/').nth(3).unwrap_or_default().to_owned())
    });
    let receivers =
        settings.connections.receivers.values().flatten().map(|it| (it.address.clone(), String::new()));
    let spellings = |(host, path): (String, String)| {
        let addresses = host.to_socket_addrs().into_iter().flatten().map(|address| address.to_string());
        addresses.chain([host.clone()]).map(|host| format!("{host}/{path}")).collect::<Vec<_>>()
    };
    let folders = settings.connections.folders.values().flatten().flatten();
    servers.chain(receivers).flat_map(spellings).chain(folders.map(|it| it.display().to_string())).collect()
}

impl<'a> Entrant<'a> {
    /// One for each preset. With their names, they are a comparison.
    pub fn all(
        args: &'a RunArgs,
        presets: &'a [Preset],
        names: &[PathBuf],
        common: &CommonArgs,
    ) -> Result<Vec<Entrant<'a>>, UsageError> {
        let (output, mut entrants) = (&args.output.reports, Vec::<Entrant>::new());
        for (at, preset) in presets.iter().enumerate() {
            let label = preset.name.clone().unwrap_or_else(|| "run".into());
            let baseline = baseline::chosen(output, preset.baseline.as_deref())?;
            let named = |UsageError(fault)| {
                UsageError(if names.is_empty() { fault } else { format!("{label}: {fault}") })
            };
            let mut job = Job::prepare(args, preset, common).map_err(named)?;
            if let Some(name) = names.get(at) {
                job.join_comparison(name, entrants.first().map(|first| &first.job));
            }
            if let Some(out) = &args.output.out {
                job.settings.output_folder = out.join(format!("{}-{}", at + 1, text::file_name(&label)));
            }
            entrants.push(Entrant {
                job,
                tally: Tally::new(output.verbose),
                label,
                baseline,
                faults: Vec::new(),
            });
        }
        Ok(entrants)
    }

    fn run(&mut self, person: Option<&dyn Person>) -> Result<(), UsageError> {
        self.faults = self.job.execute(vec![&mut self.tally, &mut Announcer(&self.label)], person)?;
        Ok(())
    }

    pub fn judged(&mut self) -> Result<Run, UsageError> {
        self.job.judged(mem::take(&mut self.tally), self.baseline.as_ref(), &mut self.faults)
    }
}

/// Several runs share standard error, so each line names its preset.
struct Announcer<'a>(&'a str);

impl Observer for Announcer<'_> {
    fn observe(&mut self, event: &Event) {
        let line = match event {
            Event::RunStarted(start) => format!("running against {} (seed {})", start.server, start.seed),
            Event::Notice(Notice { script: None, kind: NoticeKind::Warning, message }) => message.clone(),
            Event::Waiting(it) => {
                format!("waiting for a client at {}: {}", it.address, it.requests.join("; "))
            }
            Event::RunFinished(end) => format!("done in {}", text::duration(end.elapsed_micros)),
            _ => return,
        };
        let _ = writeln!(io::stderr().lock(), "{}", text::one_line(&format!("{}: {line}", self.0)));
    }
}
