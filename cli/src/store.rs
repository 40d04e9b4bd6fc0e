//! `.assay/` in the working folder, where run records and journals go.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, io, process};

use assay_record::{Observer, Record, Recorder, create_private_folder, write_file};
use chrono::{NaiveDateTime, TimeDelta, Utc};

use crate::UsageError;

const FOLDER: &str = ".assay";
/// In the record of each run of a comparison: the names of them all.
const COMPARISON_FILE: &str = "comparison.txt";
const KEPT_RUNS: usize = 50;
const KEPT_DAYS: i64 = 30;
const TIME_IN_NAME: &str = "%Y%m%dT%H%M%S%.3fZ";

pub fn journal_folder() -> PathBuf {
    Path::new(FOLDER).join("journals")
}

/// Sorts by time, and differs between runs that start together.
pub fn new_run_name() -> String {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let name = format!("{}-{}", Utc::now().format(TIME_IN_NAME), process::id());
    match MADE.fetch_add(1, Ordering::Relaxed) {
        0 => name,
        earlier => format!("{name}-{}", earlier + 1),
    }
}

fn runs_folder() -> PathBuf {
    Path::new(FOLDER).join("runs")
}

pub fn record_folder(run_name: &str) -> PathBuf {
    runs_folder().join(run_name)
}

/// The oldest first.
pub fn run_names() -> Vec<String> {
    let runs = fs::read_dir(runs_folder()).into_iter().flatten().flatten();
    let mut names: Vec<String> =
        runs.filter(|run| run.path().is_dir()).filter_map(|run| run.file_name().into_string().ok()).collect();
    names.sort();
    names
}

/// The record that the user means by a folder, a run's name or the start of it, or `last`, which is the default.
pub fn find_record(word: Option<&str>) -> Result<Record, UsageError> {
    let word = word.filter(|&word| word != "last");
    if let Some(folder) = word.map(Path::new).filter(|path| path.is_dir()) {
        return Ok(Record::open(folder)?);
    }
    let mut names = run_names();
    names.retain(|name| name.starts_with(word.unwrap_or_default()));
    let place = runs_folder();
    let name = match (word, names.as_slice()) {
        // One that cannot be read is not passed over, or an earlier success would stand for it.
        (None, [.., last]) => {
            names.iter().rfind(|name| Record::is_over(&record_folder(name))).unwrap_or(last)
        }
        (Some(word), [first, rest @ ..]) if rest.is_empty() || first == word => first,
        (None, []) => return Err(UsageError(format!("there is no recorded run under {}", place.display()))),
        (Some(word), []) => {
            return Err(UsageError(format!("{word} is no folder, nor a run under {}", place.display())));
        }
        (Some(word), [.., last]) => {
            let count = names.len();
            return Err(UsageError(format!("{count} runs begin with {word}; name one, such as {last}")));
        }
    };
    Ok(Record::open(&record_folder(name))?)
}

pub fn note_comparison(run_names: &[&str]) -> io::Result<()> {
    let note = |name: &&str| write_file(&record_folder(name).join(COMPARISON_FILE), run_names.join("\n"));
    run_names.iter().try_for_each(note)
}

/// The last run, or all the runs of the last comparison, so that one server's result does not stand for theirs.
pub fn last_records() -> Result<Vec<Record>, UsageError> {
    let last = find_record(None)?;
    match fs::read_to_string(last.folder().join(COMPARISON_FILE)) {
        Ok(names) => names.lines().map(|name| Ok(Record::open(&record_folder(name))?)).collect(),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(vec![last]),
        Err(cause) => Err(cause.into()),
    }
}

/// Whether a record was made from this working folder.
pub fn is_own(record: &Path) -> bool {
    record
        .canonicalize()
        .ok()
        .zip(runs_folder().canonicalize().ok())
        .is_some_and(|(it, runs)| it.starts_with(runs))
}

/// Deletes all records but the newest, and those that are old. One that is renamed or in use stays.
pub fn prune() {
    let started = |run: fs::DirEntry| {
        let name = run.file_name().into_string().ok()?;
        let (time, rest) = NaiveDateTime::parse_and_remainder(&name, TIME_IN_NAME).ok()?;
        rest.chars().all(|c| c == '-' || c.is_ascii_digit()).then(|| (time.and_utc(), run.path()))
    };
    let mut runs: Vec<_> =
        fs::read_dir(runs_folder()).into_iter().flatten().flatten().filter_map(started).collect();
    runs.sort_by(|one, other| other.cmp(one));
    let oldest = Utc::now() - TimeDelta::days(KEPT_DAYS);
    for (index, (time, folder)) in runs.iter().enumerate() {
        if index >= KEPT_RUNS || *time < oldest {
            // The next run tries again.
            let _ = Record::delete_if_unused(folder);
        }
    }
}

pub fn sequences_file() -> Result<PathBuf, UsageError> {
    create_folder().map_err(|cause| crate::files::unwritable(Path::new(FOLDER), &cause))?;
    Ok(Path::new(FOLDER).join("sequences.json"))
}

/// Other runs in this folder wait for their turn until the file is dropped.
pub fn take_turn() -> io::Result<File> {
    let lock = File::create(Path::new(FOLDER).join("lock"))?;
    lock.lock().map(|()| lock)
}

pub fn create_recorder<'a>(
    run_name: &str,
    observers: Vec<&'a mut dyn Observer>,
) -> Result<Recorder<'a>, UsageError> {
    let created = create_folder().and_then(|()| Recorder::create(&record_folder(run_name), observers));
    created.map_err(cannot_record)
}

pub fn cannot_record(cause: io::Error) -> UsageError {
    UsageError(format!("cannot keep the run's record under {FOLDER} in the working folder: {cause}"))
}

pub fn create_folder() -> io::Result<()> {
    create_private_folder(Path::new(FOLDER))?;
    let ignore = Path::new(FOLDER).join(".gitignore");
    if ignore.exists() { Ok(()) } else { write_file(&ignore, "*\n") }
}

/// Takes the place of an earlier record, and of nothing else.
pub fn copy_record(record: &Record, folder: &Path) -> io::Result<()> {
    create_private_folder(folder)?;
    if folder.canonicalize()? == record.folder().canonicalize()? {
        return Ok(());
    }
    let _turn = take_turn();
    let earlier = Record::open(folder).ok();
    if earlier.is_none() && fs::read_dir(folder)?.next().is_some() {
        return Err(io::Error::other("the folder holds other files than a record"));
    }
    // The earlier record stays until all of this one is on the disk.
    let copies = tempfile::Builder::new().prefix(".assay-").tempdir_in(folder)?;
    let mut names = Vec::new();
    for file in fs::read_dir(record.folder())? {
        let file = file?;
        if file.file_type()?.is_file() && file.file_name() != COMPARISON_FILE {
            fs::copy(file.path(), copies.path().join(file.file_name()))?;
            names.push(file.file_name());
        }
    }
    earlier.and_then(|earlier| crate::baseline::kept_in(&earlier)).map_or(Ok(()), fs::remove_file)?;
    names.iter().try_for_each(|name| fs::rename(copies.path().join(name), folder.join(name)))
}
