//! Tables of cases, one a line: YAML, then ` => `, then what must come of it. Each case is a test of one script.
//!
//! Results are written as `pass fail skip`, one for each action. `: text` after them must be part of what the
//! report says about those actions.

use assay_spec::{Finished, Received, list};
use serde_json::Value;

use crate::bench::Bench;

impl Bench {
    /// Each case is a list of actions.
    #[track_caller]
    pub fn tests(&self, table: &str) -> Finished {
        self.check_results(table, 0, |actions| actions.to_owned())
    }

    /// Each case is an assert that follows this operation.
    #[track_caller]
    pub fn asserts_after(&self, operation: &str, table: &str) -> Finished {
        self.check_results(table, 1, |assert| format!("operation: {operation}, assert: {assert}"))
    }

    /// Each case is an assert on `server::PATIENT`.
    #[track_caller]
    pub fn asserts(&self, table: &str) -> Finished {
        self.asserts_after("{type: read, url: Patient/1}", table)
    }

    /// As `asserts`, with JSON and then XML on the wire.
    #[track_caller]
    pub fn asserts_in_both_formats(&self, table: &str) {
        self.asserts(table);
        self.asserts_after("{type: read, url: Patient/1, accept: xml}", table);
    }

    /// Each case is an operation. It gives either a result, and then sends nothing, or a request: its line, and
    /// after each ` ;; ` one of `Header: value`, `no Header`, `no body`, `body TEXT` and `body has TEXT`.
    #[track_caller]
    pub fn requests(&self, table: &str) -> Finished {
        let cases = cases(table);
        let operations = cases.iter().map(|(operation, _)| format!("operation: {operation}"));
        let run =
            self.run_tests(operations.flat_map(|case| ["operation: {type: get, url: case}".into(), case]));
        let received = self.server.everything();
        let sent: Vec<&[Received]> = received.split(|request| request.target == "case").collect();
        let tests = tests_of(&run, 2 * cases.len());
        let observed = tests.chunks(2).zip(&sent[sent.len() - cases.len()..]);
        report(cases.iter().zip(observed).filter_map(|(&(case, expected), (tests, sent))| {
            let actions = list(&tests[1]["actions"]);
            let holds = match sent {
                [] => has_results(actions, expected),
                [request] => is_request(request, expected),
                _ => false,
            };
            let shown = sent.iter().map(|request| {
                format!("{} {:?} {}", request.line(), request.headers, String::from_utf8_lossy(&request.body))
            });
            (!holds).then(|| {
                format!("{case} => {expected}\n  {}\n  {}", show(actions), shown.collect::<String>())
            })
        }));
        run
    }

    #[track_caller]
    fn check_results(&self, table: &str, unlisted: usize, actions: impl Fn(&str) -> String) -> Finished {
        let cases = cases(table);
        let run = self.run_tests(cases.iter().map(|(case, _)| actions(case)));
        report(cases.iter().zip(tests_of(&run, cases.len())).filter_map(|((case, expected), test)| {
            let all = list(&test["actions"]);
            let holds = has_results(&all[unlisted..], expected)
                && all[..unlisted].iter().all(|a| a["result"] == "pass");
            (!holds).then(|| format!("{case} => {expected}\n  {}", show(all)))
        }));
        run
    }

    fn run_tests(&self, tests: impl Iterator<Item = String>) -> Finished {
        self.run(&format!(
            "test:\n{}",
            tests.map(|actions| format!("- action: [{actions}]\n")).collect::<String>()
        ))
    }
}

fn cases(table: &str) -> Vec<(&str, &str)> {
    let lines = table.lines().map(str::trim).filter(|line| !line.is_empty());
    let cases: Vec<_> = lines.map(|line| line.split_once(" => ").expect("a case has ` => `")).collect();
    assert!(!cases.is_empty());
    cases
}

#[track_caller]
fn tests_of(run: &Finished, count: usize) -> Vec<&Value> {
    let tests: Vec<_> = run.tests().filter(|test| test["phase"] == "test").collect();
    assert!(tests.len() == count && tests.iter().all(|test| test["reason"].is_null()), "{}", run.console);
    tests
}

fn has_results(actions: &[Value], expected: &str) -> bool {
    let (results, text) = expected.split_once(": ").unwrap_or((expected, ""));
    actions.iter().filter_map(|action| action["result"].as_str()).eq(results.split(' '))
        && show(actions).contains(text)
}

fn is_request(request: &Received, expected: &str) -> bool {
    let body = String::from_utf8_lossy(&request.body);
    let mut clauses = expected.split(" ;; ");
    clauses.next() == Some(&request.line())
        && clauses.all(|clause| match clause.split_once(' ').expect("a clause has two parts") {
            ("no", "body") => body.is_empty(),
            ("no", name) => request.header(name).is_none(),
            ("body", text) => text.strip_prefix("has ").map_or(body == text, |part| body.contains(part)),
            (name, value) => {
                let name = name.trim_end_matches(':');
                let values = request.headers.iter().filter(|(known, _)| known.eq_ignore_ascii_case(name));
                values.map(|(_, value)| value).eq([value])
            }
        })
}

fn show(actions: &[Value]) -> String {
    let parts =
        actions.iter().flat_map(|action| ["result", "message", "hint"].map(|key| action[key].as_str()));
    parts.flatten().collect::<Vec<_>>().join(" / ")
}

#[track_caller]
fn report(mismatches: impl Iterator<Item = String>) {
    let mismatches: Vec<String> = mismatches.collect();
    assert!(mismatches.is_empty(), "these cases do not hold:\n{}", mismatches.join("\n"));
}
