//! Writing the reports that the user asked for, of one run or of several.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use assay_record::Draft;
use assay_report::compare::Comparison;
use assay_report::{Format, ReportError, Results, Run, console, exit_code, test_report, text};
use assay_runner::Entry;

use super::args::{FailOn, ReportArgs};
use crate::files::Reserved;
use crate::{UsageError, complain, store};

/// A path that cannot be written is found before the run, not after it. What it gives is held until the reports
/// are written.
pub fn reserve(args: &ReportArgs, entries: &[Entry]) -> Result<Vec<Reserved>, UsageError> {
    let mut reserved = Vec::new();
    let cannot = |path: &Path, cause: io::Error| {
        UsageError(format!("cannot write the report {}: {cause}", path.display()))
    };
    for (_, file) in &args.files.0 {
        if file
            .canonicalize()
            .is_ok_and(|real| entries.iter().flatten().any(|plan| plan.script.source.path == real))
        {
            return Err(cannot(file, io::Error::other("it is one of the scripts")));
        }
        reserved.extend(Reserved::new(file).map_err(|cause| cannot(file, cause))?);
    }
    let mut folders = args.report_fhir.iter().chain(&args.record);
    folders.try_for_each(|folder| fs::create_dir_all(folder).map_err(|cause| cannot(folder, cause)))?;
    Ok(reserved)
}

/// Writes each report even if another cannot be written. Several runs are compared.
pub fn conclude(args: &ReportArgs, runs: &[Run], mut faults: Vec<String>) -> ExitCode {
    let codes: Vec<u8> =
        runs.iter().map(|run| run.tally.exit_code(args.fail_on == FailOn::Warning)).collect();
    let compared = (runs.len() > 1).then(|| Comparison::new(runs));
    let comparison = compared.and_then(|compared| compared.map_err(|it| faults.push(it.to_string())).ok());
    let comparison = comparison.as_ref();
    let mut write = |path: Option<&PathBuf>, write: &dyn Fn(&Path) -> Result<(), ReportError>| {
        if let Some((path, Err(fault))) = path.map(|path| (path, write(path))) {
            faults.push(format!("cannot write the report {}: {fault}", path.display()));
        }
    };
    let results = Results { runs, exit_codes: &codes, comparison };
    for (format, file) in &args.files.0 {
        write(Some(file), &|file| to_file(file, format, results));
    }
    for run in runs {
        let own = |folder: &Path| match runs.len() {
            1 => folder.to_owned(),
            _ => folder.join(text::file_name(&run.label)),
        };
        write(args.report_fhir.as_ref(), &|folder| test_report::write_all(run, &own(folder)));
        write(args.record.as_ref(), &|folder| Ok(store::copy_record(&run.record, &own(folder))?));
    }
    // A reader that has gone away, as `head` does, changes no result.
    let out = &mut console::stdout();
    let _ = match comparison {
        Some(comparison) => console::write_comparison(runs, comparison, out),
        None => runs.iter().try_for_each(|run| console::write_summary(&run.record, &run.tally, out)),
    };
    faults.iter().for_each(complain);
    let doubt = (!faults.is_empty()).then_some(exit_code::INCONCLUSIVE);
    ExitCode::from(exit_code::worst(codes.into_iter().chain(doubt)))
}

fn to_file(path: &Path, format: &Format, results: Results<'_>) -> Result<(), ReportError> {
    let mut file = Draft::create(path)?;
    (format.write)(results, &mut file)?;
    Ok(file.finish()?)
}
