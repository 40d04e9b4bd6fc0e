//! Writing the reports that the user asked for.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use assay_record::Record;
use assay_report::{ReportError, Tally, console, json, junit, test_report};
use assay_runner::Entry;

use super::args::OutputArgs;
use crate::UsageError;

/// A path that cannot be written is found before the run, not after it. No stale report outlives a crash.
pub fn check_paths(output: &OutputArgs, entries: &[Entry]) -> Result<(), UsageError> {
    let cannot = |path: &Path, cause: io::Error| {
        UsageError(format!("cannot write the report {}: {cause}", path.display()))
    };
    for file in output.report_json.iter().chain(&output.report_junit) {
        if file
            .canonicalize()
            .is_ok_and(|real| entries.iter().flatten().any(|plan| plan.script.source.path == real))
        {
            return Err(cannot(file, io::Error::other("it is one of the scripts")));
        }
        file.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| File::create(file))
            .map_err(|cause| cannot(file, cause))?;
    }
    output
        .report_fhir
        .iter()
        .try_for_each(|folder| fs::create_dir_all(folder).map_err(|cause| cannot(folder, cause)))
}

/// Writes each report even if another cannot be written, and returns the faults.
pub fn write(output: &OutputArgs, record_folder: &Path, tally: &Tally) -> Vec<String> {
    let record = match Record::open(record_folder) {
        Ok(record) => record,
        Err(fault) => return vec![fault.to_string()],
    };
    let files = [
        output.report_json.as_ref().map(|file| (file, to_file(file, |out| json::write(&record, tally, out)))),
        output.report_junit.as_ref().map(|file| (file, to_file(file, |out| junit::write(&record, out)))),
        output.report_fhir.as_ref().map(|folder| (folder, test_report::write_all(&record, folder))),
    ];
    // A reader that has gone away, as `head` does, changes no result.
    let _ = console::write_summary(&record, tally, &mut console::stdout());
    let faults = files.into_iter().flatten().filter_map(|(path, written)| Some((path, written.err()?)));
    faults.map(|(path, fault)| format!("cannot write the report {}: {fault}", path.display())).collect()
}

fn to_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<(), ReportError>,
) -> Result<(), ReportError> {
    let mut file = BufWriter::with_capacity(64 * 1024, File::create(path)?);
    write(&mut file)?;
    Ok(file.flush()?)
}
