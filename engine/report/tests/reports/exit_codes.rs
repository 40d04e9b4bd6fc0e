use assay_record::Verdict::{self, Error, Fail, Omit, Pass, Skip, Warning};

use crate::run::*;

fn exit_code(results: &[Verdict], fail_on_warning: bool) -> u8 {
    record(|run| run.add(script("a.json", results.iter().copied().map(ending))))
        .tally
        .exit_code(fail_on_warning)
}

#[test]
fn the_worst_test_decides() {
    let cases: [(&[Verdict], u8); 8] = [
        (&[Pass], 0),
        (&[Pass, Warning], 0),
        (&[Pass, Omit], 0),
        (&[Pass, Skip], 3),
        (&[Pass, Error], 3),
        (&[Error, Fail, Skip], 1),
        (&[Omit], 3),
        (&[], 3),
    ];
    for (results, expected) in cases {
        assert_eq!(exit_code(results, false), expected, "{results:?}");
    }
}

#[test]
fn a_warning_fails_only_on_request() {
    assert_eq!(exit_code(&[Pass, Warning], true), 1);
    assert_eq!(exit_code(&[Pass], true), 0);
    let hidden =
        record(|run| run.add(script("a.json", [test("Read", [action(Warning, "w"), action(Skip, "s")])])));
    assert_eq!((hidden.tally.exit_code(true), hidden.tally.exit_code(false)), (1, 3));
}

#[test]
fn a_setup_counts_and_a_teardown_does_not() {
    for (result, code) in [(Fail, 1), (Error, 3), (Skip, 3), (Warning, 1)] {
        let with = |part| record(|run| run.add(script("a.json", [part, ending(Pass)]))).tally;
        assert_eq!(with(setup([action(result, "no")])).exit_code(true), code);
        let tally = with(teardown([action(result, "no")]));
        assert_eq!((tally.exit_code(true), tally.totals().count()), (0, 2));
    }
}

#[test]
fn a_setup_alone_is_no_test() {
    let run = record(|run| run.add(script("a.json", [setup([action(Pass, "")]), not_run(Omit, "disabled")])));
    assert_eq!(run.tally.exit_code(false), 3);
}

#[test]
fn a_script_that_did_not_run_counts_unless_it_was_omitted() {
    for (result, code) in [(Error, 3), (Skip, 3), (Omit, 0)] {
        let run = record(|run| {
            run.add(script("a.json", [ending(Pass)]));
            run.add(script("b.json", []).obstacle(action(result, "no")));
        });
        assert_eq!(run.tally.exit_code(false), code, "{result}");
    }
}

#[test]
fn an_incomplete_undo_gives_at_least_3() {
    for (result, code) in [(Pass, 3), (Fail, 1)] {
        let run = record(|run| {
            run.add(script("a.json", [ending(result)]));
            run.end.undo.remaining.push("Patient/1: the delete was refused".into());
        });
        assert_eq!(run.tally.exit_code(false), code);
    }
}

#[test]
fn an_interruption_beats_a_failure() {
    let run = record(|run| {
        run.add(script("a.json", [ending(Fail)]));
        run.end.interrupted = true;
    });
    assert_eq!(run.tally.exit_code(false), 130);
    assert_has(&run.summary(), "interrupted after 1.2 s");
}
