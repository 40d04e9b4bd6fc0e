//! `assay serve`: a local page on the runner's events and the report's views. It decides nothing itself.

mod catalogue;
mod desk;
mod history;
mod launch;
mod probe;
mod routes;
mod values;

use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use assay_report::FORMATS;
use assay_transport::{Inbound, Interrupt};
use assay_validator::STACK_BYTES;
use clap::{Arg, Args};

use self::catalogue::Catalogue;
use self::history::History;
use self::launch::Launcher;
use crate::run::{RunArgs, catch_interrupts};
use crate::{CommonArgs, UsageError, print};

const EXAMPLES: &str = "Examples:
  assay serve                       the shipped suites
  assay serve my-suite -P staging   your own too, with a preset chosen
  assay serve . --allow-commands    the options of run apply to every run that the page starts";

/// So that a slow request, such as the first lint of a suite, keeps no other waiting.
const WORKERS: usize = 4;

#[derive(Args)]
#[command(mut_args(for_the_page), after_help = EXAMPLES)]
pub struct ServeArgs {
    /// The port to listen on, at 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    #[command(flatten)]
    run: RunArgs,
}

/// The options of `run` for what the page has its own way to do.
fn not_for_the_page() -> Vec<&'static str> {
    let selecting = ["scripts", "tests", "steps", "shard"];
    let of_output = ["watch", "update", "report_fhir", "record", "fail_on", "verbose", "out"];
    FORMATS.iter().map(|format| format.option).chain(selecting).chain(of_output).collect()
}

fn for_the_page(arg: Arg) -> Arg {
    match arg.get_id().as_str() {
        "targets" => {
            arg.required(false).help("A script, folder or package to offer, beside the shipped suites")
        }
        id if not_for_the_page().contains(&id) => arg.hide(true),
        _ => arg,
    }
}

struct Site<'a> {
    token: String,
    port: u16,
    catalogue: Catalogue<'a>,
    launcher: Launcher<'a>,
    history: History,
}

pub fn run(args: &ServeArgs, common: &CommonArgs) -> Result<ExitCode, UsageError> {
    if let Some(option) = args.run.typed.first_given(&not_for_the_page()) {
        return Err(UsageError(format!(
            "--{option} is for `assay run`; the page has its own way to do that"
        )));
    }
    let inbound = Inbound::open((Ipv4Addr::LOCALHOST, args.port.unwrap_or(0)).into())
        .map_err(|cause| UsageError(format!("cannot listen on port {}: {cause}", args.port.unwrap_or(0))))?;
    let launcher = Launcher::new(&args.run, common);
    let site = Site {
        token: new_token()?,
        port: inbound.address().port(),
        catalogue: Catalogue::new(&args.run, common)?,
        history: History::default(),
        launcher,
    };
    let closing = Interrupt::default();
    catch_interrupts(vec![closing.clone()])?;
    print(format!("http://{}/?token={}\n", inbound.address(), site.token))?;
    eprintln!("Open that address in a browser. Whoever has it can start runs. Ctrl-C stops the page.");
    thread::scope(|scope| {
        let spawn = || thread::Builder::new().stack_size(STACK_BYTES);
        let started = (0..WORKERS).try_for_each(|_| {
            let work = || {
                while let Some(arrival) = inbound.next(Duration::MAX, &closing) {
                    let response = site.answer(&arrival.request);
                    arrival.answer(response);
                }
                site.launcher.close();
            };
            spawn().spawn_scoped(scope, work).map(drop)
        });
        started.inspect_err(|_| closing.raise()).map(|()| site.launcher.work())
    })?;
    Ok(ExitCode::SUCCESS)
}

fn new_token() -> Result<String, UsageError> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| UsageError(format!("cannot draw a token: {cause}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
