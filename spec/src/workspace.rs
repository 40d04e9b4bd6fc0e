//! A folder in which a test runs the binary as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::assay;

const REPORT: &str = "report.json";

pub struct Workspace(TempDir);

impl Default for Workspace {
    fn default() -> Workspace {
        Workspace(
            tempfile::Builder::new().prefix("assay-").tempdir().expect("a temporary folder can be made"),
        )
    }
}

impl Workspace {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let file = self.path().join(name);
        fs::create_dir_all(file.parent().expect("a file has a folder")).expect("the folder can be made");
        fs::write(&file, content).expect("the file can be written");
        file
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    /// The binary, in this folder and with nobody at its terminal.
    pub fn assay(&self, arguments: &[&str]) -> Command {
        let mut command = assay();
        command
            .current_dir(self.path())
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// `assay run`, with a JSON report, not yet started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let _ = fs::remove_file(self.path().join(REPORT));
        let mut command = self.assay(&["run", "--report-json", REPORT]);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        self.finished(self.command(arguments).output().expect("the binary starts"))
    }

    pub fn finished(&self, output: Output) -> Finished {
        let report =
            fs::read(self.path().join(REPORT)).ok().and_then(|report| serde_json::from_slice(&report).ok());
        let console =
            format!("{}{}", String::from_utf8_lossy(&output.stderr), String::from_utf8_lossy(&output.stdout));
        assert!(!console.contains("panicked"), "{console}");
        Finished { code: output.status.code().unwrap_or(-1), console, report: report.unwrap_or_default() }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    /// Standard error, then standard output.
    pub console: String,
    /// Null if none was written.
    pub report: Value,
}

impl Finished {
    pub fn scripts(&self) -> &[Value] {
        self.report["scripts"].as_array().unwrap_or_else(|| panic!("there is no report:\n{}", self.console))
    }

    /// The setups, tests and teardowns of every script, in order.
    pub fn tests(&self) -> impl Iterator<Item = &Value> {
        self.scripts().iter().flat_map(|script| list(&script["tests"]))
    }

    pub fn actions(&self) -> impl Iterator<Item = &Value> {
        self.tests().flat_map(|test| list(&test["actions"]))
    }

    pub fn script_results(&self) -> Vec<&str> {
        self.scripts().iter().map(result).collect()
    }

    pub fn test_results(&self) -> Vec<&str> {
        self.tests().map(result).collect()
    }

    pub fn action_results(&self) -> Vec<&str> {
        self.actions().map(result).collect()
    }

    /// Whether any text of the report holds this one. The console wraps its lines, so it is no place to look.
    pub fn says(&self, text: &str) -> bool {
        fn holds(value: &Value, text: &str) -> bool {
            match value {
                Value::String(own) => own.contains(text),
                Value::Array(items) => items.iter().any(|item| holds(item, text)),
                Value::Object(members) => members.values().any(|member| holds(member, text)),
                _ => false,
            }
        }
        holds(&self.report, text)
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn result(entry: &Value) -> &str {
    entry["result"].as_str().expect("every entry has a result")
}
