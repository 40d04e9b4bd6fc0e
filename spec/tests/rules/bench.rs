//! A suite's folder and a stub server, on which a test runs one script at a time.

use assay_spec::{Finished, Received, Reply, Stub, Workspace, list};

use crate::server;

/// An action and a list of tests, for scripts in which something else matters.
pub const READ: &str = "operation: {type: read, url: Patient/1}";
pub const ONE_TEST: &str = "test: [{action: [operation: {type: read, url: Patient/1}]}]";

pub struct Bench {
    pub workspace: Workspace,
    pub server: Stub,
    /// What every script starts with, in YAML.
    head: String,
    flags: Vec<String>,
}

impl Bench {
    pub fn new() -> Bench {
        Bench::answering(|_| None)
    }

    /// Answers these request lines in its own way.
    pub fn replying<const N: usize>(replies: [(&'static str, Reply); N]) -> Bench {
        Bench::answering(move |request| {
            replies.iter().find(|(line, _)| *line == request.line()).map(|(_, reply)| reply.clone())
        })
    }

    pub fn answering(own: impl Fn(&Received) -> Option<Reply> + Send + Sync + 'static) -> Bench {
        let server = Stub::bare(move |request| own(request).unwrap_or_else(|| server::answer(request)));
        let flags = vec!["--disposable".to_owned()];
        let bench = Bench { workspace: Workspace::default(), server, head: String::new(), flags };
        bench.file("patient.json", r#"{"resourceType": "Patient", "id": "own", "active": true}"#)
    }

    /// Adds a file to the suite, which already has `patient.json`.
    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Bench {
        self.workspace.write(&format!("suite/{name}"), content);
        self
    }

    pub fn head(mut self, yaml: &str) -> Bench {
        self.head += &format!("{}\n", unindented(yaml));
        self
    }

    /// Adds a fixture whose id is its file's name without the extension.
    pub fn fixture(self, name: &str, content: impl AsRef<[u8]>) -> Bench {
        let id = name.split('.').next().unwrap_or_default();
        let entry = format!("fixture:\n- {{id: {id}, resource: {name}}}\n");
        let mut bench = self.file(name, content);
        let has_list = bench.head.contains("fixture:\n");
        bench.head =
            if has_list { bench.head.replacen("fixture:\n", &entry, 1) } else { bench.head + &entry };
        bench
    }

    pub fn flags(mut self, flags: &[&str]) -> Bench {
        self.flags.extend(flags.iter().map(|flag| flag.to_string()));
        self
    }

    pub fn preset(self, yaml: &str) -> Bench {
        self.workspace.write("preset.yaml", format!("url: {}\n{}", self.server.url(), unindented(yaml)));
        self.flags(&["--preset", "preset.yaml"])
    }

    /// Keeps a journal and undoes the run, as the binary does by default.
    pub fn with_journal(mut self) -> Bench {
        self.flags.retain(|flag| flag != "--disposable");
        self
    }

    /// Runs a script that consists of the head and this YAML.
    pub fn run(&self, yaml: &str) -> Finished {
        self.write_script(yaml);
        self.run_file("script.yaml")
    }

    pub fn write_script(&self, yaml: &str) {
        let script = format!("resourceType: TestScript\n{}{}\n", self.head, unindented(yaml));
        self.workspace.write("suite/script.yaml", script);
    }

    pub fn run_file(&self, name: &str) -> Finished {
        let (target, url) = (format!("suite/{name}"), self.server.url());
        let flags = self.flags.iter().map(String::as_str);
        self.workspace.run(&[&*target, "--url", &url].into_iter().chain(flags).collect::<Vec<_>>())
    }

    /// The request lines so far, without those that ask for the CapabilityStatement.
    pub fn sent(&self) -> Vec<String> {
        self.server.everything().iter().map(Received::line).filter(|line| line != "GET metadata").collect()
    }
}

/// Takes the first line's indentation off every line.
fn unindented(text: &str) -> String {
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    let indent = lines().next().map_or(0, |first| first.len() - first.trim_start().len());
    lines().map(|line| &line[indent..]).collect::<Vec<_>>().join("\n")
}

/// The script's result and then each of its parts', as in `fail: setup pass, test fail`.
pub fn outline(run: &Finished) -> String {
    let script = &run.scripts()[0];
    let parts = list(&script["tests"]).iter().map(|test| format!("{} {}", test["phase"], test["result"]));
    format!("{}: {}", script["result"], parts.collect::<Vec<_>>().join(", ")).replace('"', "")
}

#[track_caller]
pub fn assert_outline(run: &Finished, expected: &str) {
    assert_eq!(outline(run), expected, "{}", run.console);
}

#[track_caller]
pub fn assert_says(run: &Finished, text: &str) {
    assert!(run.says(text), "the report does not say `{text}`:\n{:#}", run.report);
}
