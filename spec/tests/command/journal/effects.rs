//! What the journal takes a request, and its answer, to have done.

use assay_spec::Reply;
use serde_json::{Value, json};

use super::{bundle, linked, mine};
use crate::store::Store;
use crate::support::*;

#[test]
fn each_create_is_in_doubt_only_until_its_own_answer() {
    let store = Store::with_quirk([], |_, request| (request.line() == "POST Group").then(Reply::hang_up));
    let lost = create(json!({"resourceType": "Group"}));
    let tests = [test("First", [create(mine())]), test("Lost", [lost]), test("Last", [create(mine())])];
    let run = Folder::with(script_of(tests)).run_on(&store, &[]).shows("/Group said what it created");
    assert_eq!(run.times_shown("possibly left"), 1, "{}", run.console);
}

#[test]
fn only_a_write_that_may_create_is_in_doubt_when_its_answer_names_nothing() {
    let cases = [
        (create(mine()), 200, true),
        (update(mine()), 201, false),
        (delete("Patient?gender=male"), 200, false),
    ];
    for (write, answer, is_in_doubt) in cases {
        let store =
            Store::with_quirk([], move |_, request| (request.method != "GET").then(|| Reply::empty(answer)));
        let run = Folder::with(script([write])).run_on(&store, &[]);
        assert_eq!(run.times_shown("possibly left"), usize::from(is_in_doubt), "{}", run.console);
    }
}

#[test]
fn keep_counts_only_what_is_not_as_it_was_found() {
    let refused = [("PUT", "Patient/mine", linked("mine", "absent")), ("POST", "Patient", mine())];
    let cases = [
        (vec![update(patient("own", "male")), delete("Patient/own")], 0),
        (vec![update(linked("mine", "absent")), status(409)], 0),
        (
            vec![
                bundle("transaction", &[refused[0].clone(), refused[0].clone(), refused[1].clone()]),
                status(409),
            ],
            0,
        ),
        (vec![delete("Patient/mine")], 1),
    ];
    for (actions, kept) in cases {
        let run = Folder::with(script(actions)).run_on(&Store::holding([mine()]), &["--keep"]).exits(0);
        assert_eq!(run.report["undo"]["kept"], kept, "{}", run.console);
    }
}

#[test]
fn a_delete_that_is_only_accepted_is_seen_through() {
    let is_first = Counter::default();
    let store = Store::with_quirk([], move |_, request| {
        (request.method == "DELETE" && is_first.add() == 1).then(|| Reply::empty(202))
    });
    Folder::with(script([update(mine()), delete("Patient/mine")])).run_on(&store, &[]).exits(0);
    assert!(store.contents().is_empty());
}

#[test]
fn a_conditional_update_that_matches_nothing_may_overwrite_the_id_in_its_body() {
    let store = Store::holding([mine()]);
    let write = operation("update", "Patient?gender=unknown").with(json!({"body": patient("mine", "male")}));
    Folder::with(script([write])).run_on(&store, &[]).exits(0).shows("1 resource restored");
    assert_eq!(store.contents(), [mine()]);
}

#[test]
fn a_search_for_copies_has_the_writes_criteria_and_nothing_that_shapes_the_answer() {
    let store = Store::holding([mine()]);
    Folder::with(script([delete("Patient?_summary=true&gender=female&_elements=id")]))
        .run_on(&store, &[])
        .exits(0);
    assert_eq!(store.lines()[0], "GET Patient?gender=female&_count=97");
}

#[test]
fn a_parameter_or_a_verb_decides_whether_a_request_only_reads() {
    let post = |url| operation("post", url);
    let cases = [
        (post("Patient/$validate"), "pass"),
        (post("Patient/$validate?persist=false"), "pass"),
        (post("Patient/$validate?persist=true"), "skip"),
        (post("Composition/a/$document"), "skip"),
        (read("Patient/a").with(header("X-HTTP-Method-Override", "head")), "pass"),
        (read("Patient/a").with(header("X-HTTP-Method-Override", "put")), "skip"),
        (read("Patient/a/%24reindex"), "skip"),
    ];
    let folder = Folder::with(script_of(cases.iter().map(|(action, _)| test("It", [action.clone()]))));
    assert_eq!(folder.run_on(&server(), &["--read-only"]).test_results(), cases.map(|(_, result)| result));
}

#[test]
fn a_delete_is_refused_only_if_it_destroys_more_than_can_be_copied() {
    let cases = [
        ("Patient/mine?_cascade=false", "pass"),
        ("Patient/mine?_cascade=delete", "skip"),
        ("Patient/mine/_history/2", "skip"),
        ("Patient/mine/Observation", "skip"),
        ("patient?gender=female", "skip"),
    ];
    let folder = Folder::with(script_of(cases.map(|(address, _)| test("It", [delete(address)]))));
    assert_eq!(folder.run_on(&Store::holding([mine()]), &[]).test_results(), cases.map(|(_, result)| result));
}

#[test]
fn a_bundle_is_carried_out_only_at_the_base() {
    let stored =
        bundle("transaction", &[("DELETE", "Patient/mine", Value::Null)])["operation"]["body"].clone();
    let store = Store::holding([mine()]);
    Folder::with(script([create(stored)])).run_on(&store, &[]).exits(0).shows("1 resource removed");
    assert_eq!(store.contents(), [mine()]);
}

#[test]
fn a_write_that_found_no_server_to_copy_from_is_not_in_doubt() {
    let store = Store::with_quirk([], |_, _| Some(Reply::hang_up()));
    let write = operation("update", "Patient?gender=male").with(json!({"body": {"resourceType": "Patient"}}));
    let entries = [("PUT", "Patient/a", patient("a", "male")), ("PUT", "Patient/b", patient("b", "male"))];
    Folder::with(script([write])).run_on(&store, &[]).exits(3).hides("possibly left");
    let half = Store::with_quirk([], |_, request| (request.target == "Patient/b").then(Reply::hang_up));
    let run = Folder::with(script([bundle("batch", &entries)])).run_on(&half, &["--keep"]).exits(3);
    assert_eq!((&run.report["undo"]["kept"], half.writes().len()), (&json!(0), 0));
}

#[test]
fn a_conditional_update_that_matches_one_and_makes_another_is_undone_in_both() {
    let store = Store::with_quirk([mine()], |data, request| {
        request.line().starts_with("PUT Patient?").then(|| {
            data.lock().unwrap().put(patient("made", "male"));
            Reply::empty(201).header("Location", "Patient/made/_history/2")
        })
    });
    let write =
        operation("update", "Patient?gender=female").with(json!({"body": {"resourceType": "Patient"}}));
    Folder::with(script([write])).run_on(&store, &[]).exits(0);
    assert_eq!(store.contents(), [mine()]);
}
