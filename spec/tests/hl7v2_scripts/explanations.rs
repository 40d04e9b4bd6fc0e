//! What an assert on messages says.

use assay_spec::mllp::{MllpStub, free_port};

use crate::{Bench, Expect, SEND, message, messages};

/// Each case is an assert on the fixture, and all that it says.
#[track_caller]
fn check_messages(bench: Bench, cases: &[(&str, &str)]) {
    let run = bench.run_asserts(cases.iter().map(|(keys, _)| *keys));
    let said = run.actions().map(|action| action["message"].as_str().unwrap());
    assert_eq!(Vec::from_iter(said), Vec::from_iter(cases.iter().map(|(_, message)| *message)));
}

#[test]
fn of_several_messages_one_is_named_and_the_like_are_counted() {
    check_messages(
        Bench::with(messages([1, 2])),
        &[
            ("field: PID.8, value: F", "it holds of 2 messages"),
            (
                "field: PID.3.1, value: MRN1",
                r#"message 2 of 2 (MSH-10 2): expected PID-3.1 ID Number to be "MRN1", but got "MRN2""#,
            ),
            (
                "field: PID.3.1, value: x, message: any",
                r#"it holds of no message; message 1 of 2 (MSH-10 1): expected PID-3.1 ID Number to be "x", but got "MRN1""#,
            ),
        ],
    );
}

#[test]
fn a_rule_about_any_repetition_gives_an_instance_only_if_there_are_several() {
    check_messages(
        Bench::with(message("1").replace("MRN1^^^A", "a~b")),
        &[
            ("field: 'PID.3[any].1', value: b", r#"PID[1].3[2].1 is "b""#),
            (
                "field: 'PID.3[any].1', value: x",
                r#"PID.3[any].1 does not hold; for instance: expected PID-3.1 ID Number at PID[1].3[1].1 to be "x", but got "a""#,
            ),
            (
                "field: 'PID.3[all].1', value: a",
                r#"expected PID-3.1 ID Number at PID[1].3[2].1 to be "a", but got "b""#,
            ),
            (
                "field: 'PID.8[any]', value: M",
                r#"expected PID-8 Administrative Sex at PID[1].8[1] to be "M", but got "F""#,
            ),
        ],
    );
}

#[test]
fn no_reply_is_told_from_no_message() {
    let check = "assert: {field: MSA.1, value: AA}";
    let unanswered = Bench::with(message("1")).sending_to(&MllpStub::answering(|_| Vec::new()));
    unanswered.run(&[&SEND.replace('}', ", await: none}"), check]).ends("fail", "no reply came");
    let receive = "operation: {type: hl7v2-receive, count: 0, quiet: 10ms}";
    Bench::with("")
        .option("--listen", free_port())
        .run(&[receive, &check.replace('}', ", message: any}")])
        .ends("fail", "there is no message to check");
}

fn account(expected: &str, actual: &str, name: &str, keys: &str) -> Vec<String> {
    let bench = Bench::with("").option("-P", "sandbox");
    let bench =
        bench.head(&format!("- {{id: want, resource: want.{name}}}\n- {{id: got, resource: got.{name}}}"));
    bench.workspace.write(&format!("want.{name}"), expected);
    bench.workspace.write(&format!("got.{name}"), actual);
    let run = bench.run(&[&format!("assert: {{sourceId: got, expected: want, {keys}}}")]);
    run.actions().last().unwrap()["message"].as_str().unwrap().lines().map(str::to_owned).collect()
}

#[test]
fn a_long_account_ends_in_a_count_of_the_rest() {
    let missing = |count: usize| account(&messages(0..=count), &message("0"), "hl7", "pairBy: MSH.10");
    assert_eq!(missing(20).last().unwrap(), r#"missing: message 21 (MSH.10 "20")"#);
    assert_eq!(missing(22).last().unwrap(), "missing: 2 more");
    let changed = |fields: usize| {
        let [expected, actual] =
            ["|a", "|b"].map(|field| format!("{}ZZZ{}\r", message("1"), field.repeat(fields)));
        account(&expected, &actual, "hl7", "label: a")
    };
    assert!(changed(30).last().unwrap().starts_with("ZZZ"));
    assert_eq!(changed(32).last().unwrap(), "… 2 more");
    assert_eq!(changed(203).last().unwrap(), "… 171 more");
}

#[test]
fn differences_in_json_are_grouped_by_their_field() {
    let (expected, actual) =
        (r#"{"a": [{"n": 1}, {"n": 2}], "b": 1}"#, r#"{"a": [{"n": 3}, {"n": 4}], "b": 2}"#);
    assert_eq!(
        account(expected, actual, "json", "label: a")[1..],
        ["a[0].n: expected 1, but got 3 (2 times at a.n)", "b: expected 1, but got 2"]
    );
    assert_eq!(account(expected, actual, "json", "exclude: a")[1..], ["b: expected 1, but got 2"]);
}
