//! `.assay/` in the working folder, where run records and journals go.

use std::path::{Path, PathBuf};
use std::{fs, process};

use assay_record::{Observer, Recorder, create_private_folder};
use chrono::Utc;

use crate::UsageError;

const FOLDER: &str = ".assay";

pub fn journal_folder() -> PathBuf {
    Path::new(FOLDER).join("journals")
}

/// Sorts by time, and differs between runs that start together.
pub fn new_run_name() -> String {
    format!("{}-{}", Utc::now().format("%Y%m%dT%H%M%S%.3fZ"), process::id())
}

pub fn record_folder(run_name: &str) -> PathBuf {
    Path::new(FOLDER).join("runs").join(run_name)
}

pub fn create_recorder<'a>(
    run_name: &str,
    observers: Vec<&'a mut dyn Observer>,
) -> Result<Recorder<'a>, UsageError> {
    let created = create_private_folder(Path::new(FOLDER))
        .and_then(|()| fs::write(Path::new(FOLDER).join(".gitignore"), "*\n"))
        .and_then(|()| Recorder::create(&record_folder(run_name), observers));
    created.map_err(|cause| {
        UsageError(format!("cannot keep the run's record under {FOLDER} in the working folder: {cause}"))
    })
}
