//! Running `assay validate`, and reading what it printed.

use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::thread;

use assay_spec::{Workspace, list};
use serde_json::Value;

#[derive(Debug)]
pub struct Validated {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// With caches of its own, in `cache` and `installed`. The arguments are split at spaces.
pub fn command(workspace: &Workspace, arguments: &str) -> Command {
    let mut command = workspace.assay(&arguments.split(' ').collect::<Vec<_>>());
    command.env("ASSAY_CACHE", "cache").env("ASSAY_PACKAGE_CACHE", "installed");
    command
}

pub fn validate(workspace: &Workspace, arguments: &str) -> Validated {
    command(workspace, &format!("validate {arguments}")).output().unwrap().into()
}

pub fn validate_stdin(input: &str, arguments: &str) -> Validated {
    let workspace = Workspace::default();
    let mut child =
        command(&workspace, &format!("validate {arguments}")).stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap().into()
    })
}

impl From<Output> for Validated {
    fn from(output: Output) -> Validated {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Validated { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Validated {
    #[track_caller]
    pub fn exits(self, code: i32) -> Validated {
        assert_eq!(self.code, code, "{}{}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Validated {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}{}",
            self.stderr,
            self.stdout
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Validated {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "`{text}` in:\n{}{}",
            self.stderr,
            self.stdout
        );
        self
    }

    pub fn outcomes(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Whether each outcome is free of errors.
    pub fn verdicts(&self) -> Vec<bool> {
        self.outcomes().iter().map(|outcome| errors(outcome).is_empty()).collect()
    }
}

pub fn errors(outcome: &Value) -> Vec<&Value> {
    list(&outcome["issue"])
        .iter()
        .filter(|issue| issue["severity"] == "error" || issue["severity"] == "fatal")
        .collect()
}

/// The line and column of an issue.
pub fn position(issue: &Value) -> [u64; 2] {
    ["line", "col"].map(|name| {
        let url = format!("http://hl7.org/fhir/StructureDefinition/operationoutcome-issue-{name}");
        let extension = list(&issue["extension"]).iter().find(|extension| extension["url"] == url).unwrap();
        extension["valueInteger"].as_u64().unwrap()
    })
}
