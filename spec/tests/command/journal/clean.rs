//! `--keep`, and `assay clean` afterwards.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use assay_spec::Reply;

use super::mine;
use crate::presets::two_destinations;
use crate::store::Store;
use crate::support::*;

fn writing() -> Folder {
    Folder::with(script([update(patient("mine", "male")), update(patient("fixed", "male")), create(mine())]))
}

#[test]
fn keep_leaves_the_data_until_clean() {
    let (folder, store) = (writing(), Store::holding([mine()]));
    folder.run_on(&store, &["--keep"]).exits(0).shows("3 resources kept");
    assert_eq!(store.contents().len(), 3);
    folder.clean(&store).exits(0).shows("2 removed, 1 restored");
    assert_eq!(store.contents(), [mine()]);
    folder.clean(&store).exits(0).shows("Nothing to clean");
}

#[test]
fn a_later_run_is_not_taken_for_another_writer() {
    for later in [&[][..], &["--keep"]] {
        let (folder, store) = (writing(), Store::holding([mine()]));
        folder.run_on(&store, &["--keep"]).exits(0);
        folder.run_on(&store, later).exits(0);
        folder.script("a.json", script([update(patient("mine", "other")), delete("Patient/fixed")]));
        folder.run_on(&store, later).exits(0);
        folder.clean(&store).exits(0);
        assert_eq!(store.contents(), [mine()]);
    }
}

#[test]
fn a_run_with_no_journal_is_another_writer() {
    let (folder, store) = (writing(), Store::holding([mine()]));
    folder.run_on(&store, &["--keep"]).exits(0);
    folder.run_on(&store, &["--disposable"]).exits(0);
    folder.clean(&store).exits(3).shows("somebody else");
    assert!(store.contents().contains(&patient("mine", "male")));
}

#[test]
fn clean_touches_only_the_server_that_it_is_given() {
    let (folder, store) = (writing(), Store::holding([mine()]));
    folder.run_on(&store, &["--keep"]).exits(0);
    let asked = store.everything().len();
    for other in [server().url(), format!("{}/tenant", store.url())] {
        let run = folder.finish(&mut folder.assay(&["clean", "--url", &other]));
        run.exits(0).shows("Nothing to clean").shows(&format!("assay clean --url {}", store.url()));
    }
    assert_eq!(store.everything().len(), asked);
}

#[test]
fn clean_covers_each_destination_of_a_preset() {
    let (first, second) = (server(), Store::holding([patient("2", "male")]));
    let mut deleting = two_destinations();
    deleting["test"][0]["action"][1]["operation"]["type"]["code"] = "delete".into();
    let folder = Folder::with(deleting);
    folder
        .run_with(&format!("url: {}\ndestinations: {{2: '{}'}}", first.url(), second.url()), &["--keep"])
        .exits(0);
    assert!(second.contents().is_empty());
    folder.finish(&mut folder.assay(&["clean", "-P", "mine"])).exits(0);
    assert_eq!(second.contents(), [patient("2", "male")]);
}

#[test]
fn clean_finishes_an_undo_that_the_server_refused() {
    let refuses = Arc::new(AtomicBool::new(true));
    let switch = Arc::clone(&refuses);
    let store = Store::with_quirk([mine()], move |_, request| {
        (request.method == "DELETE" && switch.load(Ordering::SeqCst)).then(|| Reply::empty(403))
    });
    let folder = writing();
    folder.run_on(&store, &[]).exits(3).shows("Patient/fixed was not removed").shows("assay clean");
    folder.clean(&store).exits(3).shows("403");
    refuses.store(false, Ordering::SeqCst);
    folder.clean(&store).exits(0);
    assert_eq!(store.contents(), [mine()]);
}

#[test]
fn a_line_cut_short_is_harmless_and_a_damaged_one_is_named() {
    for (ending, code) in [("{\"le", 0), ("{\"le\n", 3)] {
        let (folder, store) = (writing(), Store::holding([mine()]));
        folder.run_on(&store, &["--keep"]).exits(0);
        let journal = &folder.journals()[0];
        fs::write(journal, fs::read_to_string(journal).unwrap() + ending).unwrap();
        let run = folder.clean(&store).exits(code);
        assert_eq!(run.times_shown(".jsonl: line"), folder.journals().len());
        assert_eq!(store.contents() == [mine()], code == 0);
    }
}

#[cfg(unix)]
#[test]
fn only_the_user_can_read_a_journal_or_a_record() {
    use std::os::unix::fs::PermissionsExt;

    let folder = writing();
    folder.run_on(&Store::holding([mine()]), &["--keep"]).exits(0);
    let files = [folder.journals(), folder.files(".assay/runs")].concat();
    assert_eq!(
        files.iter().map(|file| file.metadata().unwrap().permissions().mode() & 0o77).collect::<Vec<_>>(),
        [0; 5]
    );
}

#[test]
fn a_later_run_does_not_hide_another_writer_from_an_earlier_one() {
    for (other, code) in [(None, 0), (Some("--disposable"), 3)] {
        let (folder, store) =
            (Folder::with(script([update(patient("mine", "male"))])), Store::holding([mine()]));
        folder.run_on(&store, &["--keep"]).exits(0);
        folder.script("a.json", script([update(patient("mine", "other"))]));
        other.into_iter().for_each(|option| _ = folder.run_on(&store, &[option]).exits(0));
        folder.script("a.json", script([update(patient("mine", "unknown"))]));
        folder.run_on(&store, &[]).exits(0);
        folder.clean(&store).exits(code);
        assert_eq!(store.contents() == [mine()], code == 0);
    }
}
