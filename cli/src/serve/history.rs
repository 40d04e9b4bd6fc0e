//! The recorded runs, whether they are over or still being written.

use std::collections::HashMap;
use std::fs;
use std::io::Cursor;
use std::sync::{Mutex, PoisonError};

use assay_record::Record;
use assay_report::compare::Comparison;
use assay_report::{FORMATS, Results, Run, Tally, html, tell_apart, test_report};
use serde::Deserialize;
use serde_json::{Value, json};

use super::launch::Launcher;
use crate::run::targets_of;
use crate::{UsageError, baseline, store};

/// They are a folder, so the page offers them as one Bundle.
const TEST_REPORTS: &str = "fhir";

#[derive(Default)]
pub struct History {
    /// By name, of the runs that are over.
    summaries: Mutex<HashMap<String, Value>>,
}

#[derive(Deserialize)]
pub struct AskedChanges {
    run: String,
    /// The `next` of the answer before.
    from: u64,
}

#[derive(Deserialize)]
pub struct AskedComparison {
    runs: String,
}

/// Only by its exact name, which is no path.
pub fn open(name: &str) -> Result<Record, UsageError> {
    match store::run_names().iter().any(|known| known == name) {
        true => Ok(Record::open(&store::record_folder(name))?),
        false => Err(UsageError(format!("there is no recorded run {name}"))),
    }
}

fn judged(record: Record) -> Result<Run, UsageError> {
    let (known_failures, tally) = (baseline::kept(&record)?, Tally::of_record(&record, false)?);
    baseline::judged(record, tally, known_failures.as_ref())
}

impl History {
    pub fn list(&self) -> Result<Value, UsageError> {
        let (names, mut known) =
            (store::run_names(), self.summaries.lock().unwrap_or_else(PoisonError::into_inner));
        known.retain(|name, _| names.contains(name));
        for name in &names {
            let folder = store::record_folder(name);
            if !known.contains_key(name) && !Record::is_being_written(&folder) {
                let Some(run) = Record::open(&folder).ok().and_then(|record| judged(record).ok()) else {
                    continue;
                };
                let summary = html::summary(&run, run.tally.exit_code(false))?;
                known.insert(
                    name.clone(),
                    json!({"name": name, "targets": targets_of(&run.record), "summary": summary}),
                );
            }
        }
        Ok(json!({"runs": names.iter().rev().filter_map(|name| known.get(name)).collect::<Vec<_>>()}))
    }
}

pub fn changes(
    AskedChanges { run, from }: AskedChanges,
    launcher: &Launcher<'_>,
) -> Result<Value, UsageError> {
    // Asked first, so that nothing can be written between the last change and the summary.
    let is_ours = launcher.running().contains(&run);
    let record = match open(&run) {
        Err(_) if is_ours => return Ok(json!({"changes": [], "next": from, "summary": null})),
        record => record?,
    };
    let is_over = !is_ours && !Record::is_being_written(record.folder());
    let (changes, next) = html::changes(&record, from)?;
    let summary = |run: Run| Ok::<_, UsageError>(html::summary(&run, run.tally.exit_code(false))?);
    let summary = (is_over && next == from).then(|| summary(judged(record)?)).transpose()?;
    Ok(json!({"changes": changes, "next": next, "summary": summary}))
}

/// From their names, with commas between them. Several are compared.
fn with_runs<T>(
    names: &str,
    write: impl FnOnce(Results<'_>) -> Result<T, UsageError>,
) -> Result<T, UsageError> {
    let mut runs = names.split(',').map(|name| judged(open(name)?)).collect::<Result<Vec<_>, _>>()?;
    tell_apart(&mut runs);
    let codes: Vec<u8> = runs.iter().map(|run| run.tally.exit_code(false)).collect();
    let comparison = (runs.len() > 1).then(|| Comparison::new(&runs)).transpose()?;
    write(Results { runs: &runs, exit_codes: &codes, comparison: comparison.as_ref() })
}

pub fn comparison(AskedComparison { runs }: AskedComparison) -> Result<Value, UsageError> {
    with_runs(&runs, |Results { runs, exit_codes, comparison }| {
        let mut data = Vec::new();
        html::write_data(runs, exit_codes, comparison, &mut data)?;
        Ok(serde_json::from_slice(&data)?)
    })
}

/// The kind and the label of each report that can be downloaded.
pub fn downloads() -> Value {
    let of_files = FORMATS.iter().map(|format| (format.name(), format.label));
    json!({"reports": of_files.chain([(TEST_REPORTS, "TestReport")]).collect::<Vec<_>>()})
}

/// A file's name, and its content.
pub fn download(names: &str, kind: &str) -> Result<(&'static str, Vec<u8>), UsageError> {
    with_runs(names, |results| {
        if kind == TEST_REPORTS {
            return Ok(("test-reports.json", test_reports(results.runs)?.to_string().into()));
        }
        let format = FORMATS.iter().find(|format| format.name() == kind);
        let format = format.ok_or_else(|| UsageError(format!("there is no report of the kind `{kind}`")))?;
        let mut content = Cursor::new(Vec::new());
        (format.write)(results, &mut content)?;
        Ok((format.file_name, content.into_inner()))
    })
}

fn test_reports(runs: &[Run]) -> Result<Value, UsageError> {
    let mut entries = Vec::new();
    for run in runs {
        let folder = tempfile::tempdir()?;
        test_report::write_all(run, folder.path())?;
        let mut files =
            fs::read_dir(folder.path())?.map(|file| Ok(file?.path())).collect::<std::io::Result<Vec<_>>>()?;
        files.sort();
        for file in files {
            entries.push(json!({"resource": serde_json::from_slice::<Value>(&fs::read(file)?)?}));
        }
    }
    Ok(json!({"resourceType": "Bundle", "type": "collection", "entry": entries}))
}
