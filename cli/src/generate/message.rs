//! `assay generate message`: HL7 v2 messages about invented patients.

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use assay_hl7v2_maker::{Break, Kind, Story};
use assay_hl7v2_profile::Disk;
use assay_report::exit_code;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::output::{Format, Output};
use super::source::{self, SourceArgs};
use crate::{UsageError, print, tell};

const AFTER_HELP: &str = "Examples:
  assay generate message A01
  assay generate message A01 ORU^R01 A03 --count 100 --seed 7 --out day.hl7
  assay generate message --all --profile igamt-export/ --out samples/
  assay generate message A04 --break missing-field

Exit codes: 0 made, 1 a message does not meet its profile, 2 bad usage or a break that cannot apply.";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct MessageArgs {
    /// As in A01, ADT^A01 or ADT_A01, or a profile's id for a message
    #[arg(value_name = "EVENT", required_unless_present_any = ["all", "list"])]
    events: Vec<String>,

    /// Every event of the version or the profile
    #[arg(long, conflicts_with = "events")]
    all: bool,

    /// List those events, and make nothing
    #[arg(long, conflicts_with_all = ["events", "all", "fault", "out"])]
    list: bool,

    #[command(flatten)]
    source: SourceArgs,

    /// How many patients; each gets one message for each event
    #[arg(long, value_name = "N", default_value = "1")]
    count: NonZero<u64>,

    /// Break each message in this one way
    #[arg(long = "break", value_name = "NAME", value_parser = break_names())]
    fault: Option<Break>,

    /// One file for all messages, or a folder (with / at its end, if it is new) for a file each [default: standard output]
    #[arg(short, long, value_name = "FILE|DIR")]
    out: Option<PathBuf>,

    /// Replace files that exist
    #[arg(long, requires = "out")]
    force: bool,

    /// The encoding [default: xml if --out ends in .xml, else er7]
    #[arg(long, visible_alias = "to", value_name = "FORMAT")]
    format: Option<Format>,
}

fn break_names() -> impl TypedValueParser<Value = Break> {
    PossibleValuesParser::new(Break::ALL.iter().map(|it| it.name())).try_map(|name| name.parse::<Break>())
}

pub fn run(args: &MessageArgs) -> Result<ExitCode, UsageError> {
    let profile = args.source.profile(&Disk)?;
    let catalogue = args.source.catalogue(profile.as_ref())?;
    if args.list {
        return print(catalogue.kinds().iter().map(listed).collect::<String>());
    }
    let kinds =
        if args.all { catalogue.kinds().to_vec() } else { source::kinds_named(&catalogue, &args.events)? };
    let seed = args.source.seed()?;
    let total = args.count.get().saturating_mul(kinds.len() as u64);
    let mut output = Output::new(args.out.as_deref(), args.force, args.format, total);
    let (mut number, mut all_valid) = (0_u64, true);
    'patients: for patient in 0..args.count.get() {
        let mut story = Story::new(seed, patient);
        for kind in &kinds {
            number += 1;
            let made = kind.make(&story, args.source.fill()).map_err(UsageError)?;
            story = story.later();
            let message = match args.fault {
                Some(how) => {
                    let broken = made.broken(how).map_err(UsageError)?;
                    tell("note", format!("message {number} ({kind}) is broken at {}", broken.finding));
                    broken.message
                }
                None => {
                    all_valid &= source::vouch_for(&made, &format!("message {number} ({kind})"));
                    made.message
                }
            };
            if output.write(number, kind, &message)?.is_break() {
                break 'patients;
            }
        }
    }
    output.finish()?;
    Ok(if all_valid { ExitCode::SUCCESS } else { ExitCode::from(exit_code::FAILED) })
}

fn listed(kind: &Kind) -> String {
    let line = format!("{kind:8} {:8} {}", kind.structure.root.name, kind.id().unwrap_or_default());
    format!("{}\n", line.trim_end())
}
