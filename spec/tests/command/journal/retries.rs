//! An undo that meets trouble on its way.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use assay_spec::{Received, Reply};
use serde_json::json;

use super::mine;
use crate::store::Store;
use crate::support::*;

/// A server that gives this reply the first so many times that it is asked for this, once the script has ended.
fn troubled(line: &'static str, reply: Reply, times: usize) -> (Folder, Store) {
    let (has_ended, count) = (AtomicBool::new(false), Counter::default());
    let store = Store::with_quirk([], move |_, request| {
        has_ended.fetch_or(request.target == "Patient", Ordering::SeqCst);
        let is_meant = has_ended.load(Ordering::SeqCst) && request.line() == line;
        (is_meant && count.add() <= times).then(|| reply.clone())
    });
    (Folder::with(script([update(mine()), read("Patient")])), store)
}

#[test]
fn a_passing_fault_is_tried_again_and_a_lasting_one_is_named() {
    for (line, reply, reason) in [
        ("DELETE Patient/mine", Reply::empty(503), "503"),
        ("GET Patient/mine", Reply::empty(503), "does not let it be read"),
    ] {
        let (folder, store) = troubled(line, reply.clone(), 1);
        folder.run_on(&store, &[]).exits(0);
        assert!(store.contents().is_empty());
        let (folder, store) = troubled(line, reply, usize::MAX);
        folder.run_on(&store, &[]).exits(3).shows(reason);
    }
}

#[test]
fn a_server_that_hangs_up_is_not_said_to_refuse() {
    let (folder, store) = troubled("GET Patient/mine", Reply::hang_up(), usize::MAX);
    folder.run_on(&store, &[]).exits(3).shows("was not removed").hides("does not let it be read");
}

#[test]
fn a_delete_that_is_answered_as_gone_is_read_back_like_any_other() {
    let store = Store::with_quirk([], |data, request| {
        (request.method == "DELETE").then(|| data.lock().unwrap().answer(request)).map(|_| Reply::empty(404))
    });
    Folder::with(script([update(mine())])).run_on(&store, &[]).exits(0).shows("1 resource removed");
}

#[test]
fn clean_knows_a_copy_that_was_put_back_with_no_answer() {
    for (is_changed_since, code) in [(false, 0), (true, 3)] {
        let is_down = Arc::new(AtomicBool::new(false));
        let switch = Arc::clone(&is_down);
        let store = Store::with_quirk([mine()], move |data, request: &Received| {
            if request.method == "PUT" && request.header("If-Match").is_some() {
                data.lock().unwrap().answer(request);
                if is_changed_since {
                    data.lock().unwrap().put(patient("mine", "unknown"));
                }
                switch.store(true, Ordering::SeqCst);
            }
            switch.load(Ordering::SeqCst).then(Reply::hang_up)
        });
        let tagged = patient("mine", "male").with(json!({"meta": {"tag": [{"code": "ours"}]}}));
        let folder = Folder::with(script([update(tagged)]));
        folder.run_on(&store, &[]).exits(3);
        is_down.store(false, Ordering::SeqCst);
        let run = folder.clean(&store).exits(code);
        assert_eq!(run.times_shown("somebody else"), usize::from(is_changed_since));
        assert_eq!(store.contents() == [mine()], !is_changed_since);
    }
}
