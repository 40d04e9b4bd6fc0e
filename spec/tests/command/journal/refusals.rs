//! A write that could not be undone is not sent.

use assay_spec::{Reply, Stub};
use serde_json::{Value, json};

use super::{bundle, mine};
use crate::store::Store;
use crate::support::*;

/// The server gives this answer to every read, and accepts every write.
#[track_caller]
fn needs_disposable(write: Value, to_reads: Reply) {
    let server = Stub::start(
        move |request| if request.method == "GET" { to_reads.clone() } else { Reply::empty(200) },
    );
    let folder = Folder::with(script([write]));
    assert_eq!(folder.run_on(&server, &[]).exits(3).shows("--disposable").test_results(), ["skip"]);
    let reads = server.lines();
    assert!(reads.iter().all(|line| line.starts_with("GET")), "{reads:?}");

    folder.run_on(&server, &["--disposable"]).exits(0);
    let sent: Vec<_> =
        server.lines().split_off(reads.len()).into_iter().filter(|line| line != "GET metadata").collect();
    assert!(sent.len() == 1 && !sent[0].starts_with("GET"), "{sent:?}");
    assert!(folder.journals().is_empty());
}

fn page(entries: impl Iterator<Item = Value>, rest: Value) -> Reply {
    let entries: Vec<_> = entries.map(|resource| json!({"resource": resource})).collect();
    Reply::json(200, &json!({"resourceType": "Bundle", "type": "searchset", "entry": entries}).with(rest))
}

#[test]
fn when_the_read_is_refused() {
    let in_bundle = bundle("transaction", &[("DELETE", "Patient/mine", Value::Null)]);
    for write in [update(mine()), delete("Patient/mine"), delete("Patient?gender=female"), in_bundle] {
        for reply in [
            Reply::empty(400),
            Reply::empty(403),
            Reply::empty(500),
            Reply::of(200, "text/html", "<p>Log in"),
        ] {
            needs_disposable(write.clone(), reply);
        }
    }
}

#[test]
fn when_the_copy_is_not_whole() {
    for (kind, code) in [("tag", "SUBSETTED"), ("security", "REDACTED")] {
        let copy = mine().with(json!({"meta": {kind: [{"code": code}]}}));
        needs_disposable(update(mine()), Reply::json(200, &copy));
    }
}

#[test]
fn when_not_every_match_can_be_copied() {
    let other = server();
    let pages = [
        page((0..1001).map(|number| patient(&number.to_string(), "male")), json!({})),
        page([mine()].into_iter(), json!({"total": 2})),
        page([mine()].into_iter(), json!({"link": [{"relation": "next", "url": other.url()}]})),
    ];
    pages.into_iter().for_each(|page| needs_disposable(delete("Patient?active=true"), page));
    assert_eq!(other.connections(), 0);
}

#[test]
fn when_it_destroys_more_than_it_names() {
    let writes = [
        operation("post", "Patient/mine/$purge"),
        operation("post", "$expunge"),
        delete("Patient/mine?_cascade=delete"),
        delete("Patient/mine").with(header("X-Cascade", "delete")),
        bundle("batch", &[("DELETE", "Patient/mine?_cascade=delete", Value::Null)]),
    ];
    writes.into_iter().for_each(|write| needs_disposable(write, Reply::json(200, &mine())));
}

#[test]
fn when_its_address_names_nothing_to_copy() {
    for address in ["Patient/mine/Observation", "Observation/../Patient/mine", "patient/mine"] {
        needs_disposable(delete(address), Reply::empty(404));
    }
}

#[test]
fn a_400_means_absent_only_for_an_illegal_id() {
    let server = Stub::start(|_| Reply::empty(400));
    Folder::with(script([update(patient("not_legal", "male")), status(400)])).run_on(&server, &[]).exits(0);
    Folder::with(script([update(patient("legal", "male")), status(400)])).run_on(&server, &[]).exits(3);
}

#[test]
fn it_reads_with_the_users_credentials_or_else_the_operations() {
    let guarded = || {
        Store::with_quirk([mine()], |_, request| {
            (request.header("Authorization") != Some("Bearer right")).then(|| Reply::empty(401))
        })
    };
    let deleting = |token| delete("Patient/mine").with(header("Authorization", token));
    let store = guarded();
    Folder::with(script([deleting("Bearer right")])).run_on(&store, &[]).exits(0);
    assert_eq!(store.contents(), [mine()]);

    let folder = Folder::with(script([deleting("Bearer wrong"), status(401)]));
    folder.run_on(&guarded(), &["--header", "Authorization: Bearer right"]).exits(0);
    folder.run_on(&guarded(), &[]).exits(3).shows("--disposable");
}
