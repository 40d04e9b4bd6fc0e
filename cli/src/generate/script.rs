//! `assay generate script`: a script that sends or receives some events about one patient.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use assay_hl7v2_maker::{Role, Script, Story};
use assay_hl7v2_profile::{Disk, Files, is_profile};
use assay_report::exit_code;
use clap::{Args, ValueEnum};

use super::source::{self, SourceArgs};
use crate::{UsageError, print};

const EXAMPLES: &str = "Examples:
  assay generate script A01 O01 R01 A03 --as sender --out stay
  assay generate script A04 A08 --as both --profile igamt-export/ --out registration";

const PROFILE_FOLDER: &str = "profile";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ScriptArgs {
    /// What happens to the patient, in order: A01, ADT^A01 or ADT_A01
    #[arg(value_name = "EVENT", required = true)]
    events: Vec<String>,

    /// The side that the script plays
    #[arg(long = "as", value_name = "ROLE", default_value = "sender")]
    side: Side,

    #[command(flatten)]
    source: SourceArgs,

    /// Where to write the script and its messages. No file is overwritten
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Side {
    /// Send each message, and check its acknowledgement
    Sender,
    /// Wait for each message, and check it
    Receiver,
    /// Send each message to an engine, and check what it passes on
    Both,
}

/// The disk, and what a profile's loader has read from it.
#[derive(Default)]
struct Watched(RefCell<Vec<(PathBuf, Vec<u8>)>>);

impl Files for Watched {
    fn read(&self, file: &Path) -> Result<Vec<u8>, String> {
        Disk.read(file).inspect(|bytes| self.0.borrow_mut().push((file.to_owned(), bytes.clone())))
    }

    fn list(&self, path: &Path) -> Result<Option<Vec<PathBuf>>, String> {
        Disk.list(path)
    }
}

pub fn run(args: &ScriptArgs) -> Result<ExitCode, UsageError> {
    let (role, name, connections) = match args.side {
        Side::Sender => (Role::Sender, "send.yaml", "--mllp HOST:PORT"),
        Side::Receiver => (Role::Receiver, "receive.yaml", "--listen PORT"),
        Side::Both => (Role::Both, "send-and-receive.yaml", "--mllp HOST:PORT --listen PORT"),
    };
    let checked_against = args.source.profiles.first().filter(|_| role != Role::Sender);
    if checked_against.is_some() && args.source.profiles.len() > 1 {
        return Err(UsageError("a script names one profile, so put its files in one folder".into()));
    }
    let watched = Watched::default();
    let profile = args.source.profile(&watched)?;
    let kinds = source::kinds_named(&args.source.catalogue(profile.as_ref())?, &args.events)?;
    // A receiver sends no message, so no seed shows in it.
    let mut story = Story::new(if role == Role::Receiver { 0 } else { args.source.seed()? }, 0);
    let (mut messages, mut all_valid) = (Vec::new(), true);
    for kind in &kinds {
        let made = kind.make(&story, args.source.fill()).map_err(UsageError)?;
        all_valid &= role == Role::Receiver || source::vouch_for(&made, &kind.to_string());
        messages.push(made);
        story = story.later();
    }
    let (reference, files) = checked_against.map(|path| copy_of(path, watched)).unzip();
    let script = Script::new(&messages, role, reference.as_deref());
    let own = [(name.to_owned(), script.yaml)].into_iter().chain(script.files);
    let own = own.map(|(name, text)| (PathBuf::from(name), text.into_bytes()));
    let mut account = write_new(&args.out, &own.chain(files.into_iter().flatten()).collect::<Vec<_>>())?;
    let script = shown(&args.out.join(name));
    let script = if script.contains(' ') { format!("\"{script}\"") } else { script };
    account += "\nTo run it:\n";
    if role != Role::Receiver {
        account += &format!("  assay run {script} -P sandbox\n");
    }
    print(format!("{account}  assay run {script} {connections}\n"))?;
    Ok(if all_valid { ExitCode::SUCCESS } else { ExitCode::from(exit_code::FAILED) })
}

/// A script may read only its own folder. Gives the name of the copy there, and its files.
fn copy_of(profile: &Path, watched: Watched) -> (String, Vec<(PathBuf, Vec<u8>)>) {
    let (root, reference) = match (profile.is_dir(), profile.parent(), profile.file_name()) {
        (false, Some(folder), Some(name)) => (folder, format!("{PROFILE_FOLDER}/{}", name.display())),
        _ => (profile, PROFILE_FOLDER.to_owned()),
    };
    let copied = |(path, bytes): (PathBuf, Vec<u8>)| {
        (
            Path::new(PROFILE_FOLDER).join(path.strip_prefix(root).unwrap_or(&path)).components().collect(),
            bytes,
        )
    };
    let read = watched.0.into_inner().into_iter().filter(|(path, _)| is_profile(path, &Disk));
    let mut files: Vec<(PathBuf, Vec<u8>)> = read.map(copied).collect();
    files.sort();
    files.dedup();
    (reference, files)
}

/// A file that is already as it would be written is no obstacle, so two roles can share a folder.
pub fn write_new(folder: &Path, files: &[(PathBuf, Vec<u8>)]) -> Result<String, UsageError> {
    let differs = |path: &Path, bytes: &Vec<u8>| path.exists() && Disk.read(path).as_ref() != Ok(bytes);
    if let Some((name, _)) = files.iter().find(|(name, bytes)| differs(&folder.join(name), bytes)) {
        let taken = shown(&folder.join(name));
        return Err(UsageError(format!("{taken} exists, so nothing was written; name another folder")));
    }
    let write = |(name, bytes): &(PathBuf, Vec<u8>)| {
        let path = folder.join(name);
        crate::files::write(&path, bytes).map(|()| format!("Wrote {}\n", shown(&path)))
    };
    files.iter().map(write).collect()
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}
