//! What is undone when a run ends, and what is not.

use assay_spec::{Reply, list};
use serde_json::{Value, json};

use super::{bundle, linked, mine};
use crate::store::Store;
use crate::support::*;

/// The actions change the server under `--disposable`, and by default leave it as it was.
#[track_caller]
fn is_undone(before: &[Value], actions: &[Value]) -> Store {
    let folder = Folder::with(script(actions.to_vec()));
    let store = Store::holding(before.to_vec());
    folder.run_on(&store, &["--disposable"]).exits(0);
    assert_ne!(store.contents(), before);

    let store = Store::holding(before.to_vec());
    folder.run_on(&store, &[]).exits(0);
    assert_eq!(store.contents(), before);
    assert!(folder.journals().is_empty());
    store
}

fn five_men() -> Vec<Value> {
    (0..5).map(|number| patient(&format!("m{number}"), "male")).collect()
}

#[test]
fn what_was_overwritten_comes_back_as_it_first_was() {
    let store = is_undone(&[mine()], &[update(patient("mine", "male")), update(patient("mine", "other"))]);
    let restoring = store.requests().into_iter().rfind(|request| request.method == "PUT").unwrap();
    assert_eq!(restoring.header("If-Match"), Some("W/\"6\""));
}

#[test]
fn what_was_deleted_comes_back() {
    is_undone(&[mine()], &[delete("Patient/mine")]);
}

#[test]
fn what_was_deleted_and_made_again_is_still_the_users() {
    is_undone(&[mine()], &[delete("Patient/mine"), update(patient("mine", "male")), status(201)]);
}

#[test]
fn what_was_created_goes() {
    is_undone(&[mine()], &[create(patient("mine", "male")), update(patient("fixed", "male"))]);
}

#[test]
fn a_conditional_create_removes_only_what_it_made() {
    let unless = |query| create(patient("x", "male")).with(header("If-None-Exist", query));
    is_undone(&[mine()], &[unless("gender=female"), status(200), unless("gender=male"), status(201)]);
}

#[test]
fn the_entries_of_a_bundle_are_undone() {
    let entries = [
        ("PUT", "Patient/m0", patient("m0", "other")),
        ("DELETE", "Patient/m1", Value::Null),
        ("POST", "Patient", patient("x", "other")),
        ("DELETE", "Patient?gender=male", Value::Null),
    ];
    for kind in ["transaction", "batch"] {
        is_undone(&five_men(), &[bundle(kind, &entries)]);
    }
}

#[test]
fn a_bundle_may_name_one_resource_twice() {
    let put = |resource| ("PUT", "Patient/mine", resource);
    let (refused, accepted) = (put(linked("mine", "absent")), put(patient("mine", "male")));
    let deleted = ("DELETE", "Patient/mine", Value::Null);
    for first in [refused.clone(), accepted.clone(), deleted] {
        is_undone(&[mine()], &[bundle("batch", &[first, accepted.clone()])]);
    }
    is_undone(&[mine()], &[bundle("batch", &[accepted, refused])]);
}

#[test]
fn a_conditional_delete_copies_every_page() {
    let store = is_undone(&five_men(), &[delete("Patient?gender=male")]);
    let searches: Vec<_> =
        store.requests().into_iter().take_while(|request| request.method == "GET").collect();
    assert_eq!(searches.len(), 3);
    for search in searches {
        assert_eq!(
            [search.header("Prefer"), search.header("Cache-Control")],
            [Some("handling=strict"), Some("no-cache")]
        );
        assert!(search.target.contains("_count="));
    }
}

#[test]
fn a_conditional_update_is_undone_with_or_without_a_match() {
    for query in ["Patient?gender=female", "Patient?gender=unknown"] {
        let body = json!({"resourceType": "Patient", "gender": "male"});
        is_undone(&[mine()], &[operation("update", query).with(json!({"body": body}))]);
    }
}

#[test]
fn references_decide_the_order() {
    let [a, b] = ["a", "b"].map(|id| update(patient(id, "male")));
    is_undone(&[], &[a, b, update(linked("a", "b"))]);
    is_undone(&[mine()], &[update(patient("a", "male")), update(linked("mine", "a"))]);
    is_undone(&[linked("a", "mine"), mine()], &[delete("Patient/a"), delete("Patient/mine")]);
}

#[test]
fn a_cycle_goes_or_comes_back_in_one_transaction() {
    let cycle = [linked("a", "b"), linked("b", "a")];
    let puts = [("PUT", "Patient/a", cycle[0].clone()), ("PUT", "Patient/b", cycle[1].clone())];
    is_undone(&[], &[bundle("transaction", &puts)]);
    is_undone(&cycle, &[delete("Patient?gender=male")]);
}

#[test]
fn our_tags_come_off_and_the_users_stay() {
    let tagged = |code| mine().with(json!({"meta": {"tag": [{"code": code}]}}));
    is_undone(&[tagged("users")], &[update(tagged("ours"))]);
}

#[test]
fn data_stays_until_the_last_script_has_run() {
    let (folder, store) = (Folder::with(script([update(patient("a", "male"))])), Store::holding([]));
    folder.script("b.json", reading("Patient/a"));
    folder.run_on(&store, &[]).exits(0).shows("1 resource removed");
    assert!(store.contents().is_empty());
}

#[test]
fn a_refused_write_needs_no_undo() {
    let store = Store::holding([mine()]);
    Folder::with(script([update(linked("mine", "absent")), status(409)])).run_on(&store, &[]).exits(0);
    assert_eq!(store.writes(), ["PUT Patient/mine"]);
}

#[test]
fn a_write_that_ends_in_a_server_error_may_have_happened() {
    let store = Store::with_quirk([mine()], |data, request| {
        (request.method == "DELETE").then(|| data.lock().unwrap().answer(request)).map(|_| Reply::empty(500))
    });
    Folder::with(script([delete("Patient/mine")])).run_on(&store, &[]).exits(1);
    assert_eq!(store.contents(), [mine()]);
}

#[test]
fn a_post_whose_answer_was_lost_is_listed_as_possibly_left() {
    for (reply, is_listed) in
        [(Reply::hang_up(), true), (Reply::empty(504), true), (Reply::empty(422), false)]
    {
        let store = Store::with_quirk([], move |_, _| Some(reply.clone()));
        for options in [&[][..], &["--keep"]] {
            let run = Folder::with(script([create(mine())])).run_on(&store, options);
            assert_eq!(run.times_shown("possibly left"), usize::from(is_listed), "{}", run.console);
        }
    }
}

#[test]
fn a_create_whose_answer_names_nothing_leaves_the_run_in_doubt() {
    let store = Store::with_quirk([], |_, _| Some(Reply::empty(201)));
    let folder = Folder::with(script([create(mine()), status(201)]));
    folder.run_on(&store, &[]).exits(3).shows("possibly left");
    folder.run_on(&store, &["--disposable"]).exits(0);
    folder.run_on(&Store::holding([]), &[]).exits(0).hides("possibly left");
}

#[test]
fn another_writers_work_is_left_with_our_copy_kept() {
    let (write, intrude) =
        (|| update(patient("m0", "other")), || read("Patient/m4").with(header("X-Intrude", "yes")));
    let cases = [
        (vec![write(), intrude()], "unknown"),
        (vec![write(), intrude(), write()], "other"),
        (vec![delete("Patient/m0"), intrude()], "unknown"),
        (vec![delete("Patient?gender=male"), intrude(), status(410)], "unknown"),
    ];
    for (actions, left) in cases {
        let store = Store::with_quirk(five_men(), |data, request| {
            if request.header("X-Intrude").is_some() {
                data.lock().unwrap().put(patient("m0", "unknown"));
            }
            None
        });
        let folder = Folder::with(script(actions));
        let run = folder.run_on(&store, &[]).exits(3).shows("Patient/m0").shows("somebody else");
        assert_eq!((run.script_results(), list(&run.report["undo"]["remaining"]).len()), (vec!["pass"], 1));
        assert_eq!(store.contents(), [&[patient("m0", left)], &five_men()[1..]].concat());
        assert_eq!(folder.files_holding(".assay/journals", "male").len(), 1);
    }
}

#[test]
fn a_deleted_resource_is_not_put_back_over_one_made_at_the_last_moment() {
    for (intrudes, left) in [(true, patient("mine", "unknown")), (false, mine())] {
        let store = Store::with_quirk([mine()], move |data, request| {
            if intrudes && request.method == "PUT" {
                data.lock().unwrap().put(patient("mine", "unknown"));
            }
            // The other server lets nothing match a deleted resource.
            (!intrudes && request.header("If-Match").is_some()).then(|| Reply::empty(412))
        });
        Folder::with(script([delete("Patient/mine")])).run_on(&store, &[]).exits(if intrudes {
            3
        } else {
            0
        });
        assert_eq!(store.contents(), [left]);
    }
}

#[test]
fn an_undo_is_read_back() {
    let store = Store::with_quirk([], |_, request| (request.method == "DELETE").then(|| Reply::empty(204)));
    let folder = Folder::with(script([update(mine())]));
    folder.run_on(&store, &[]).exits(3).shows("Patient/mine was not removed");
    assert_eq!(folder.journals().len(), 1);
}

#[test]
fn the_journals_reads_are_never_the_last_response_and_are_in_no_report() {
    let private = mine().with(json!({"name": [{"family": "Confidential"}]}));
    let store = Store::holding([private]);
    let check = json!({"assert": {"expression": "Patient.gender", "value": "male"}});
    let folder =
        Folder::with(script([update(patient("mine", "male")), check, delete("Patient/mine"), status(200)]));
    let run =
        folder.run_on(&store, &["--report-junit", "junit.xml", "--report-fhir", "out"]).hides("Confidential");
    assert_eq!(run.action_results(), ["pass", "pass", "pass", "fail"]);
    assert!(folder.files_holding(".", "Confidential").is_empty());
}

#[test]
fn an_operation_that_cannot_be_undone_is_named() {
    for (name, is_named) in [("$extract", true), ("$validate", false)] {
        let call = operation("post", &format!("Patient/{name}")).with(json!({"body": mine()}));
        let run = Folder::with(script([call])).run_on(&Store::holding([]), &[]).exits(0);
        assert_eq!(run.times_shown(name), usize::from(is_named), "{}", run.console);
    }
}
