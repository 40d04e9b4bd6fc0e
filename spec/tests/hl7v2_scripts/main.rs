//! HL7 v2 and file operations, through the binary, against peers that behave and peers that do not.

mod asserts;
mod carlang;
mod comparing;
mod connections;
mod converted;
mod explanations;
mod files;
mod golden;
mod peers;
mod receiving;
mod replies;
mod sending;
mod unearned;

use assay_spec::mllp::{MllpStub, free_port};
use assay_spec::{Finished, Workspace};

const SEND: &str = "operation: {type: hl7v2-send, sourceId: it, requestId: sent, responseId: acks}";

fn message(id: &str) -> String {
    format!(
        "MSH|^~\\&|S|S|R|R|20240101||ADT^A01|{id}|P|2.5.1\rPID|1||MRN{id}^^^A||Testpatient^Invented||19700101|F\r"
    )
}

fn messages(ids: impl IntoIterator<Item = impl ToString>) -> String {
    ids.into_iter().map(|id| message(&id.to_string())).collect()
}

/// A folder whose `it.hl7` is the script's fixture `it`.
struct Bench {
    workspace: Workspace,
    /// More elements for the script.
    head: String,
    options: Vec<String>,
}

impl Bench {
    fn with(content: impl AsRef<[u8]>) -> Bench {
        let workspace = Workspace::default();
        workspace.write("it.hl7", content);
        Bench { workspace, head: String::new(), options: Vec::new() }
    }

    fn sending_to(self, peer: &MllpStub) -> Bench {
        self.option("--mllp", peer.address())
    }

    /// With an engine between a send and a receive.
    fn through(self, transform: impl Fn(&str) -> Vec<String> + Send + Sync + 'static) -> Bench {
        let port = free_port();
        self.sending_to(&MllpStub::forwarding(port, transform)).option("--listen", port)
    }

    fn option(mut self, name: &str, value: impl ToString) -> Bench {
        self.options.extend([name.to_owned(), value.to_string()]);
        self
    }

    fn head(self, head: &str) -> Bench {
        Bench { head: head.to_owned(), ..self }
    }

    fn run(&self, actions: &[&str]) -> Finished {
        self.run_tests(&[actions])
    }

    /// Each is the keys of an assert on the fixture, in a test of its own.
    fn run_asserts<'a>(self, asserts: impl Iterator<Item = &'a str>) -> Finished {
        let asserts = Vec::from_iter(asserts.map(|keys| format!("assert: {{sourceId: it, {keys}}}")));
        let tests = Vec::from_iter(asserts.iter().map(|assert| [assert.as_str()]));
        let run = self.option("-P", "sandbox").run_tests(&Vec::from_iter(tests.iter().map(|it| &it[..])));
        assert_eq!(run.tests().count(), asserts.len(), "{}", run.console);
        run
    }

    fn run_tests(&self, tests: &[&[&str]]) -> Finished {
        let test = |actions: &&[&str]| {
            format!("- action:\n{}", actions.iter().map(|it| format!("  - {it}\n")).collect::<String>())
        };
        let tests: String = tests.iter().map(test).collect();
        let script = format!(
            "resourceType: TestScript\nfixture:\n- {{id: it, resource: it.hl7}}\n{}\ntest:\n{tests}",
            self.head
        );
        self.workspace.write("script.yaml", script);
        let options = self.options.iter().map(String::as_str);
        self.workspace.run(&["script.yaml"].into_iter().chain(options).collect::<Vec<_>>())
    }
}

trait Expect {
    /// The result of the first test, and a text that the report holds.
    fn ends(&self, result: &str, text: &str);
}

impl Expect for Finished {
    #[track_caller]
    fn ends(&self, result: &str, text: &str) {
        assert!(
            self.test_results()[0] == result && self.says(text),
            "not {result}: {text}\n{}\n{}",
            self.console,
            self.report
        );
    }
}
