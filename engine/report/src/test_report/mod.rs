//! A FHIR TestReport for each script: <https://hl7.org/fhir/testreport.html>

mod actions;
mod narrative;
mod resource;
mod values;

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::Path;

use assay_record::{Draft, Notice, NoticeKind};

use crate::baseline::Remark;
use crate::{ReportError, Run, text};

/// Leaves room in a file name for the prefix, a number and the extension.
const LONGEST_STEM: usize = 150;

/// Writes `TestReport-<script's path>.json` for each script, creating the folder if need be.
pub fn write_all(run: &Run, folder: &Path) -> Result<(), ReportError> {
    fs::create_dir_all(folder).map_err(|source| ReportError::File { path: folder.into(), source })?;
    let (record, run_notices) = (&run.record, run.notices()?);
    let mut taken = HashSet::new();
    record.for_each_script(|mut script| {
        // A TestReport says what the server did, so a baseline changes only its narrative.
        let remarks = run.tally.review.iter().flat_map(|review| review.of_script(&script));
        let warning = |remark: &Remark| {
            let message = format!("By the baseline, {}: {}", remark.subject(), remark.account());
            Notice { script: None, kind: NoticeKind::Warning, message }
        };
        let warnings: Vec<_> = remarks.map(warning).collect();
        script.notices.extend(warnings);
        let report = resource::TestReport::new(record.start(), &run_notices, &script);
        let path = folder.join(unique_file_name(&script.start.path, &mut taken));
        let written = Draft::create(&path).and_then(|mut file| {
            serde_json::to_writer_pretty(&mut file, &report)?;
            file.write_all(b"\n").and_then(|()| file.finish())
        });
        written.map_err(|source| ReportError::File { path, source })
    })?;
    Ok(())
}

/// Unique also where the file system ignores case.
fn unique_file_name(script_path: &str, taken: &mut HashSet<String>) -> String {
    let stem = script_path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/'));
    let stem = stem.map_or(script_path, |(stem, _)| stem);
    let stem = text::file_name(stem);
    let stem = &stem[stem.len().saturating_sub(LONGEST_STEM)..];
    let mut name = format!("TestReport-{stem}.json");
    let mut nth = 1;
    while !taken.insert(name.to_ascii_lowercase()) {
        nth += 1;
        name = format!("TestReport-{stem}-{nth}.json");
    }
    name
}
