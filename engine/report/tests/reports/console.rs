use std::fs;

use assay_record::Verdict::{Error, Fail, Omit, Pass, Skip, Warning};
use assay_record::{ActionResult, Exchange, Message, NoticeKind, Undo};

use crate::run::*;

const NOT_FOUND: &[u8] = br#"{"resourceType": "OperationOutcome", "issue": [
    {"severity": "information", "code": "informational", "details": {"text": "Try a search"}},
    {"severity": "error", "code": "not-found", "diagnostics": "Patient/example is not known"}]}"#;

fn summary_of_answer(body: &[u8]) -> String {
    record(|run| run.add(script("a.json", [test("Read", [wrong_status(run.store(read(404, body)))])])))
        .summary()
}

#[test]
fn a_run_with_something_of_everything_reads_as_a_whole() {
    let run = record(|run| {
        run.recorder.add_secret("Bearer s3cret-token");
        let mut exchange = read(404, NOT_FOUND);
        exchange.request.headers.push(("Authorization", "Bearer s3cret-token"));
        let failure = wrong_status(run.store(exchange));
        let loaded = "created Organization/acme from the suite";
        let tests = [
            test("Read a Patient", [operation(Pass, "GET"), failure, unreached()]),
            test("Search by name", [action(Warning, "the response has no Last-Modified header")]),
            not_run(Omit, "the server has no XML"),
            teardown([operation(Fail, "DELETE Patient/example was answered 409 Conflict")]),
        ];
        run.add(script("patient.json", tests).notice(NoticeKind::Adaptation, loaded));
        let refused = operation(Fail, "PUT Observation/bmi was answered 422 Unprocessable Entity");
        let tests = [setup([refused]), not_run(Skip, "the setup failed"), not_run(Skip, "the setup failed")];
        run.add(
            script("observation.json", tests)
                .notice(NoticeKind::Adaptation, loaded)
                .notice(NoticeKind::Irreversible, "POST Observation/$stats")
                .notice(NoticeKind::Warning, "the variable `unit` is never used"),
        );
        let hint = Some("give it with --var patientId=VALUE".into());
        let input = ActionResult { hint, ..action(Skip, "the input `patientId` has no value") };
        run.add(script("search.json", [not_run(Skip, "an input is missing")]).obstacle(input));
        run.add(script("metadata.json", [ending(Pass)]));
        let remaining = vec!["Patient/example: somebody else changed it during the run".into()];
        run.end.undo = Undo { removed: 3, restored: 1, kept: 0, remaining };
    });
    let summary = run.summary().replace(&*run.record.folder().to_string_lossy(), "RECORD");
    assert_eq!(summary, include_str!("summary.txt"), "\n{summary}");
    assert_has(&run.painted_summary(&run.tally), "\x1b[31m");
}

#[test]
fn a_passing_run_shows_only_totals_and_reads_nothing_back() {
    let run = record(|run| run.add(script("a.json", [ending(Pass), ending(Pass)])));
    fs::remove_dir_all(run.record.folder()).unwrap();
    let summary = run.summary();
    let expected = "\nScripts  1 passed\nTests    2 passed\nRun      1.2 s, seed 42, recorded in ";
    assert!(summary.starts_with(expected), "{summary}");
    assert_eq!(summary.lines().count(), 4);
}

#[test]
fn a_dead_server_is_one_entry() {
    const REFUSED: &str = "cannot connect to 127.0.0.1:8080";
    let run = record(|run| {
        let exchange = run.store(Exchange { response: Err(REFUSED), ..read(0, b"") });
        let dead = || ActionResult { cause: Some("down".into()), exchange, ..operation(Error, REFUSED) };
        let skipped = || not_run(Skip, &format!("not run: {REFUSED}"));
        run.add(script("first.json", [test("Read", [dead(), unreached()]), skipped(), teardown([dead()])]));
        (1..20).for_each(|n| run.add(script(&format!("{n}.json"), [skipped()]).obstacle(dead())));
    });
    let summary = run.summary();
    assert_count(&summary, REFUSED, 1);
    assert_count(&summary, "ERROR", 1);
    assert_count(&summary, "SKIP", 0);
    assert_count(&summary, "Teardown", 0);
    assert_has(&summary, "20 more times: suite/1.json:41, suite/2.json:41");
    assert_has(&summary, "1 test skipped, 19 scripts not run");
}

#[test]
fn without_a_cause_only_the_same_message_at_the_same_place_is_one_entry() {
    let failing = |message| test("Read", [action(Fail, message)]);
    let run = record(|run| {
        run.add(script("a.json", [failing("wrong"), failing("wrong"), failing("also wrong")]));
        run.add(script("b.json", [failing("wrong")]));
    });
    assert_count(&run.summary(), "FAIL", 3);
    assert_count(&run.summary(), "1 more time\n", 1);
}

#[test]
fn entries_follow_the_order_of_scripts_and_not_of_their_ends() {
    let shared = || test("Read", [ActionResult { cause: Some("same".into()), ..action(Error, "shared") }]);
    let run = record(|run| {
        run.add_at(1, script("b.json", [shared(), ending(Fail)]));
        run.add_at(0, script("a.json", [ending(Fail), shared()]));
    });
    let summary = run.summary();
    let headings: Vec<_> = summary.lines().filter(|line| line.ends_with("  Read")).collect();
    let expected =
        ["FAIL   suite/a.json:41  Read", "ERROR  suite/a.json:41  Read", "FAIL   suite/b.json:41  Read"];
    assert_eq!(headings, expected);
}

#[test]
fn a_cause_first_met_in_a_teardown_is_shown_in_full_where_it_counts() {
    let dead = || ActionResult { cause: Some("down".into()), ..operation(Error, "no answer") };
    let run = record(|run| {
        run.add(script("a.json", [ending(Pass), teardown([dead()])]));
        run.add(script("b.json", [test("Read", [dead()])]));
    });
    assert_has(&run.summary(), "ERROR  suite/b.json:41  Read");
    assert_count(&run.summary(), "no answer", 1);
}

#[test]
fn a_reason_with_no_entry_of_its_own_is_one_line() {
    let run = record(|run| {
        run.add(script("a.json", [ending(Fail), not_run(Skip, "interrupted"), test("Empty", [])]).stopped());
        run.add(script("b.json", [not_run(Skip, "interrupted")]).stopped());
    });
    assert_has(&run.summary(), "SKIP   2 tests: interrupted  (suite/a.json:30, suite/b.json:30)\n");
    assert_has(&run.summary(), "SKIP   1 test: no action ran");
}

#[test]
fn a_warning_is_kept_when_its_test_is_cut_short() {
    let run =
        record(|run| run.add(script("a.json", [test("Read", [action(Warning, "no ETag"), unreached()])])));
    assert_has(&run.summary(), "no ETag");
    assert_has(&run.summary(), "SKIP   1 test: not reached");
}

#[test]
fn every_script_that_did_not_run_has_its_entry() {
    let skipped = |n| script(&format!("{n}.json"), []).obstacle(action(Skip, "it has no tests"));
    let run = record(|run| (0..15).for_each(|n| run.add(skipped(n))));
    assert_count(&run.summary(), "(1 script not run)", 15);
}

#[test]
fn warnings_are_bounded_unless_verbose() {
    let warnings =
        (0..25).map(|n| test("Read", [action(Warning, &format!("warning {n}\nits cause\nits details"))]));
    let run = record(|run| run.add(script("a.json", warnings)));
    assert_count(&run.summary(), "WARN ", 10);
    assert_count(&run.summary(), "its cause", 10);
    assert_count(&run.summary(), "its details", 0);
    assert_has(&run.summary(), "15 more, which --verbose lists");
    assert_count(&run.verbose_summary(), "its details", 25);
}

#[test]
fn an_outcome_in_xml_is_shown_as_its_issues() {
    let summary = summary_of_answer(
        br#"<?xml version="1.0"?><f:OperationOutcome xmlns:f="http://hl7.org/fhir"><f:issue>
        <f:severity value="error"/><f:code value="invalid"/>
        <f:details><f:coding><f:code value="X"/></f:coding><f:text value="Bad"/></f:details>
        <f:diagnostics value="1 &lt; 2"/><f:expression value="Patient.name"/></f:issue></f:OperationOutcome>"#,
    );
    assert_has(&summary, "error (invalid) at Patient.name: Bad: 1 < 2\n");
    assert_count(&summary, "xmlns", 0);
}

#[test]
fn any_other_body_is_shown_as_it_is() {
    for body in [
        r#"{"resourceType":"Patient","issue":[{"severity":"error"}]}"#,
        r#"{"resourceType":"OperationOutcome","issue":[]}"#,
        r#"<OperationOutcome><issue><severity value="error"/>"#,
        "<html>Bad gateway</html>",
    ] {
        assert_has(&summary_of_answer(body.as_bytes()), body);
    }
    assert_has(&summary_of_answer(b"%PDF\0\x01\x02"), "(7 bytes, not text)");
}

#[test]
fn large_texts_are_cut_and_fit_the_page() {
    let long = "é word ".repeat(100_000);
    let run = record(|run| {
        let exchange = run.store(read(200, long.as_bytes()));
        let action = ActionResult { actual: Some("line\n".repeat(500)), exchange, ..action(Fail, &long) };
        run.add(script("a.json", [test("Read", [action])]));
    });
    let summary = run.summary();
    assert_has(&summary, "… 800 kB in all");
    assert_has(&summary, "… 470 more lines");
    assert!(
        summary.lines().count() < 100 && summary.lines().all(|line| line.chars().count() <= 100),
        "{summary}"
    );
}

#[test]
fn a_routine_header_is_shown_only_when_the_failure_is_about_it() {
    for (message, count) in [("the header Date is wrong", 1), ("the birth date is wrong", 0)] {
        let run = record(|run| {
            let response = Ok((200, Message { headers: vec![("Date", "today")], body: &b""[..] }));
            let exchange = run.store(Exchange { response, ..read(0, b"") });
            run.add(script("a.json", [test("Read", [ActionResult { exchange, ..action(Fail, message) }])]));
        });
        assert_count(&run.summary(), "Date: today", count);
    }
}

#[test]
fn nothing_from_a_script_or_a_server_acts_on_the_terminal() {
    let run = record(|run| {
        run.add(hostile_script(run));
        run.end.undo.remaining.push(HOSTILE.into());
    });
    let painted = run.painted_summary(&run.tally);
    let ours = ["0", "1", "2", "31", "32", "33", "35", "36"];
    let shown = ours.iter().fold(painted, |text, code| text.replace(&format!("\x1b[{code}m"), ""));
    assert_printable(&shown);
    assert_has(&shown, r"a\u{1b}[2J");
}

#[test]
fn a_lost_exchange_does_not_hide_its_failure() {
    let run =
        record(|run| run.add(script("a.json", [test("Read", [wrong_status(run.store(read(404, b"")))])])));
    fs::write(run.record.folder().join("exchanges.log"), "").unwrap();
    assert_has(&run.summary(), "the status is 404, not 200");
    assert_has(&run.summary(), "cannot read the run record");
}
