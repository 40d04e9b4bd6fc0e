//! The reports that are one file. The command line's options and the local page's downloads are made from this list.

use std::io::{Seek, Write};

use crate::compare::Comparison;
use crate::{ReportError, Run, html, json, junit, xlsx};

pub struct Format {
    /// `--report-html` is `report-html`.
    pub option: &'static str,
    pub help: &'static str,
    /// Of its link on the page.
    pub label: &'static str,
    /// Of its download.
    pub file_name: &'static str,
    pub write: fn(Results<'_>, &mut dyn Output) -> Result<(), ReportError>,
}

/// What a report is about.
#[derive(Clone, Copy)]
pub struct Results<'r> {
    pub runs: &'r [Run],
    /// One for each run.
    pub exit_codes: &'r [u8],
    /// If there are several runs.
    pub comparison: Option<&'r Comparison>,
}

pub trait Output: Write + Seek {}

impl<T: Write + Seek> Output for T {}

pub const FORMATS: &[Format] = &[
    Format {
        option: "report-html",
        help: "Write the results as one web page",
        label: "HTML",
        file_name: "report.html",
        write: |it, out| html::write(it.runs, it.exit_codes, it.comparison, out),
    },
    Format {
        option: "report-json",
        help: "Write the results as JSON",
        label: "JSON",
        file_name: "report.json",
        write: |it, out| json::write(it.runs, it.comparison, out),
    },
    Format {
        option: "report-junit",
        help: "Write the results as JUnit XML",
        label: "JUnit",
        file_name: "junit.xml",
        write: |it, out| junit::write(it.runs, out),
    },
    Format {
        option: "report-xlsx",
        help: "Write the results as an Excel workbook",
        label: "Excel",
        file_name: "report.xlsx",
        write: |it, out| xlsx::write(it.runs, it.exit_codes, it.comparison, xlsx::ROWS_PER_SHEET, out),
    },
];

impl Format {
    /// Its option's last word, such as `html`.
    pub fn name(&self) -> &'static str {
        self.option.trim_start_matches("report-")
    }
}
