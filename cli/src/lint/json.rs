//! The JSON report, written a script at a time.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use assay_lint::Report;
use assay_record::{Draft, Totals};

use crate::UsageError;
use crate::files::unwritable;

pub struct JsonReport {
    path: PathBuf,
    /// Or the first fault in writing to it.
    out: io::Result<Draft>,
    tests: Totals,
    separator: &'static str,
}

impl JsonReport {
    pub fn create(path: &Path) -> Result<JsonReport, UsageError> {
        let open = || {
            let mut out = Draft::create(path)?;
            out.write_all(br#"{"format":1,"scripts":["#).map(|()| out)
        };
        let out = Ok(open().map_err(|cause| unwritable(path, &cause))?);
        Ok(JsonReport { path: path.to_owned(), out, tests: Totals::default(), separator: "\n" })
    }

    pub fn script(&mut self, report: &Report) {
        report.tests.iter().for_each(|test| self.tests.add(test.result));
        let Ok(out) = &mut self.out else { return };
        let written =
            out.write_all(self.separator.as_bytes()).and_then(|()| Ok(serde_json::to_writer(out, report)?));
        self.separator = ",\n";
        if let Err(cause) = written {
            self.out = Err(cause);
        }
    }

    pub fn finish(self, scripts: &Totals) -> Result<(), UsageError> {
        let (tests, scripts) = (serde_json::to_string(&self.tests)?, serde_json::to_string(scripts)?);
        let closed = self.out.and_then(|mut out| {
            writeln!(out, "\n],\"totals\":{tests},\"scriptTotals\":{scripts}}}")?;
            out.finish()
        });
        closed.map_err(|cause| unwritable(&self.path, &cause))
    }
}
