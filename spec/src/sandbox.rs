//! `assay sandbox`, on a free port, for as long as a test holds it.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::{Process, assay};

pub struct ServedSandbox {
    pub url: String,
    /// If the options ask for it.
    pub mllp: Option<String>,
    process: Process,
}

impl ServedSandbox {
    pub fn start(options: &[&str]) -> ServedSandbox {
        let mut command = assay();
        command.args(["sandbox", "--port", "0"]).args(options).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut sandbox =
            ServedSandbox { url: String::new(), mllp: None, process: Process::start(&mut command) };
        let output = sandbox.process.stdout.as_mut().expect("its output is piped");
        let mut lines = BufReader::new(output).lines().map_while(Result::ok);
        sandbox.url = lines.next().expect("it prints its address");
        sandbox.mllp =
            options.contains(&"--mllp-port").then(|| lines.next().expect("it prints both addresses"));
        sandbox
    }

    pub fn process_id(&self) -> u32 {
        self.process.id()
    }
}
