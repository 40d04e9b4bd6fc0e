//! Queries, web services, commands, JavaScript and people, through the binary. Caristix Test's manual has worked
//! examples of most of them, and those are among the cases.

mod admissions;
#[cfg(unix)]
mod commands;
mod converted;
mod fakes;
mod javascript;
#[cfg(unix)]
mod people;
mod rules;
mod saved_files;
mod services;
mod slips;
mod sql;
#[cfg(unix)]
mod staying_text;
mod texts;
mod worked_examples;

use assay_spec::{Finished, Workspace};

const ADMIT: &str = "MSH|^~\\&|S|S|R|R|20240101||ADT^A01|7|P|2.5.1\rPID|1||MRN7^^^A||Testpatient^Invented\r";

#[derive(Default)]
struct Bench {
    workspace: Workspace,
    /// More elements for the script.
    head: String,
    options: Vec<String>,
}

impl Bench {
    fn file(self, name: &str, content: impl AsRef<[u8]>) -> Bench {
        self.workspace.write(name, content);
        self
    }

    fn options(mut self, options: &[&str]) -> Bench {
        self.options.extend(options.iter().map(|option| option.to_string()));
        self
    }

    fn head(self, head: &str) -> Bench {
        Bench { head: head.to_owned(), ..self }
    }

    fn write_script(&self, tests: &[Vec<String>]) {
        let test = |actions: &Vec<String>| {
            format!("- action:\n{}", actions.iter().map(|it| format!("  - {it}\n")).collect::<String>())
        };
        let tests: String = tests.iter().map(test).collect();
        self.workspace
            .write("script.yaml", format!("resourceType: TestScript\n{}\ntest:\n{tests}", self.head));
    }

    fn run_tests(&self, tests: &[Vec<String>]) -> Finished {
        self.write_script(tests);
        let options = self.options.iter().map(String::as_str);
        self.workspace.run(&["script.yaml"].into_iter().chain(options).collect::<Vec<_>>())
    }

    /// One test, which must have this result and say this.
    #[track_caller]
    fn ends(&self, actions: &[&str], result: &str, text: &str) -> Finished {
        let run = self.run_tests(&[actions.iter().map(|it| it.to_string()).collect()]);
        let is_so = run.test_results()[0] == result && run.says(text);
        assert!(is_so, "not {result}: {text}\n{}\n{}", run.console, run.report);
        run
    }

    /// Each line is a result, and an assert that gives it after the operation.
    #[track_caller]
    fn judges(&self, operation: &str, lines: &str) {
        let cases: Vec<_> = lines.lines().filter_map(|line| line.trim().split_once(' ')).collect();
        let test =
            |(_, assert): &(&str, &str)| vec![format!("operation: {operation}"), format!("assert: {assert}")];
        let run = self.run_tests(&cases.iter().map(test).collect::<Vec<_>>());
        assert_eq!(run.tests().count(), cases.len(), "{}", run.console);
        for ((expected, assert), test) in cases.iter().zip(run.tests()) {
            let actions = &test["actions"];
            assert!(
                actions[0]["result"] != "error" && actions[1]["result"] == *expected,
                "{assert}: {actions:#}"
            );
        }
    }

    /// The results of the last run's script, as it now is, on what that run recorded.
    fn replayed(&self) -> Finished {
        let mut replay = self.workspace.assay(&["replay", "--report-json", "report.json"]);
        self.workspace.finished(replay.output().unwrap())
    }
}
