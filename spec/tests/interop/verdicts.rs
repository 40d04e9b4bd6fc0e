//! The expected verdicts in `spec/verdicts`, and the table that the manual makes of them.

use std::collections::BTreeMap;
use std::fs;

use assay_spec::{Finished, list, project};
use serde_json::Value;

/// Why a result is not a pass.
struct Cause {
    /// The test needs something that a plain server, or the published suite, lacks.
    cannot_run: bool,
    /// Text that the report holds for every test with this cause.
    evidence: String,
}

pub fn check(suite: &str, finished: &Finished) {
    let causes = causes();
    let expected = read(&format!("spec/verdicts/{}.txt", suite.replace('/', "_")));
    let (verdicts, keys): (Vec<&str>, Vec<&str>) =
        expected.lines().map(|line| line.split_once("  <- ").unwrap_or((line, ""))).unzip();
    let entries = entries(finished);
    let actual: Vec<&str> = entries.iter().map(|entry| entry.line.as_str()).collect();
    assert!(actual == verdicts, "{suite} now gives:\n{}\n{}", actual.join("\n"), finished.console);

    let [mut as_written, mut adapted, mut cannot_run, mut passed] = [0; 4];
    for (entry, key) in entries.iter().zip(keys) {
        let cause = entry
            .needs_cause
            .then(|| causes.get(key).unwrap_or_else(|| panic!("{suite}: no cause for {}", entry.line)));
        if let Some(Cause { evidence, .. }) = cause {
            let said = entry.report.to_string();
            assert!(said.contains(evidence), "{suite}: {} is not caused by {key}: {said}", entry.line);
        }
        if entry.report["phase"] == "test" {
            passed += usize::from(matches!(entry.report["result"].as_str(), Some("pass" | "warning")));
            *match (cause.is_some_and(|cause| cause.cannot_run), entry.is_adapted) {
                (true, _) => &mut cannot_run,
                (false, true) => &mut adapted,
                (false, false) => &mut as_written,
            } += 1;
        }
    }
    let tests = as_written + adapted + cannot_run;
    let row = format!("| `{suite}` | {tests} | {as_written} | {adapted} | {cannot_run} | {passed} |");
    assert!(read("docs/suites.md").contains(&row), "docs/suites.md lacks the row\n{row}");
}

/// A script's line, or a test's.
struct Entry<'r> {
    line: String,
    report: &'r Value,
    needs_cause: bool,
    is_adapted: bool,
}

fn entries(finished: &Finished) -> Vec<Entry<'_>> {
    let text = |value: &Value| value.as_str().expect("the report has this text").to_owned();
    let mut entries = Vec::new();
    for script in finished.scripts() {
        let (tests, is_adapted) = (list(&script["tests"]), !list(&script["adaptations"]).is_empty());
        let line = format!("{} {}", text(&script["result"]), text(&script["path"]));
        entries.push(Entry { line, report: script, needs_cause: tests.is_empty(), is_adapted });
        for test in tests {
            let line = format!("  {} {}", text(&test["result"]), text(&test["name"]));
            entries.push(Entry { line, report: test, needs_cause: test["result"] != "pass", is_adapted });
        }
    }
    entries
}

fn causes() -> BTreeMap<String, Cause> {
    let table = read("spec/verdicts/causes.tsv");
    let cause = |row: &str| match row.split('\t').collect::<Vec<_>>()[..] {
        [key, runs @ ("runs" | "cannot run"), evidence, explanation]
            if !evidence.is_empty() && !explanation.is_empty() =>
        {
            (key.to_owned(), Cause { cannot_run: runs != "runs", evidence: evidence.to_owned() })
        }
        _ => panic!("a cause has a key, `runs` or `cannot run`, evidence and an explanation: {row}"),
    };
    table.lines().skip(1).map(cause).collect()
}

fn read(path: &str) -> String {
    fs::read_to_string(project().join(path)).unwrap_or_else(|cause| panic!("{path}: {cause}"))
}
