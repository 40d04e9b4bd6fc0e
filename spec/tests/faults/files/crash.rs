//! What a crash leaves can be read, and is never taken for a success.

use std::fs;

use assay_record::{Event, Record, RecordError};
use assay_spec::Workspace;

use super::together::Held;
use super::{READ, assay, ends, entries, holding, script, stub};

/// Two runs that passed. Gives the later one's folder.
fn recorded() -> (Workspace, std::path::PathBuf) {
    let (workspace, server) = (holding("suite/a.yaml", READ), stub());
    workspace.write("suite/b.yaml", script(READ));
    for _ in 0..2 {
        ends(&assay(&workspace, &format!("run suite --jobs 1 --url {}", server.url())), 0, "");
    }
    let last = entries(&workspace, ".assay/runs").pop().unwrap();
    (workspace, last)
}

#[test]
fn cut_at_any_byte_a_record_gives_each_whole_event_and_no_end() {
    let (_workspace, folder) = recorded();
    let (file, all) = (folder.join("events.jsonl"), Record::open(&folder).unwrap().events().unwrap());
    let (bytes, all) = (fs::read(&file).unwrap(), Vec::from_iter(all.map(Result::unwrap)));
    assert!(matches!(all.last(), Some(Event::RunFinished(_))) && !bytes.is_ascii());
    for length in 0..bytes.len() {
        fs::write(&file, &bytes[..length]).unwrap();
        let whole = &all[..bytes[..length].iter().filter(|&&byte| byte == b'\n').count()];
        let Ok(record) = Record::open(&folder) else {
            assert!(whole.is_empty(), "{length}");
            continue;
        };
        assert_eq!(Vec::from_iter(record.events().unwrap().map(Result::unwrap)), whole, "{length}");
        let mut scripts = Vec::new();
        record
            .for_each_script(|script| {
                scripts.push(script);
                Ok::<_, RecordError>(())
            })
            .unwrap();
        assert_eq!(scripts.len(), whole.iter().filter(|it| matches!(it, Event::ScriptFinished(_))).count());
    }
}

#[test]
fn cut_at_any_byte_the_exchanges_give_those_that_are_whole() {
    let (_workspace, folder) = recorded();
    let (file, record) = (folder.join("exchanges.log"), Record::open(&folder).unwrap());
    let read = || {
        let mut found = Vec::new();
        record.index(|_, _, indexed| found.extend(record.exchange(indexed.id))).unwrap();
        found
    };
    let (bytes, all, mut most) = (fs::read(&file).unwrap(), read(), 0);
    for length in 0..bytes.len() {
        fs::write(&file, &bytes[..length]).unwrap();
        let found = read();
        assert!(all.starts_with(&found) && found.len() >= most, "{length}");
        most = found.len();
    }
    assert!(most >= 2);
}

#[test]
fn no_report_of_a_cut_record_is_green() {
    let (workspace, folder) = recorded();
    let file = folder.join("events.jsonl");
    let text = fs::read_to_string(&file).unwrap();
    let report =
        "report --report-json report.json --report-junit r.xml --report-html r.html --report-xlsx r.xlsx";
    ends(&assay(&workspace, report), 0, "");
    assert!(!workspace.read("r.xml").contains("<error"));
    let line_ends = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at + 1));
    let within_letters = text.match_indices('ë').map(|(at, _)| at + 1);
    for length in line_ends.iter().flat_map(|end| [end - 9, end - 1, *end]).chain(within_letters).chain([0]) {
        fs::write(&file, &text.as_bytes()[..length]).unwrap();
        if length < line_ends[0] {
            ends(&assay(&workspace, report), 2, "cut short");
        } else if length < text.len() {
            ends(&assay(&workspace, report), 3, "unfinished");
            assert!(workspace.read("r.xml").contains("<error"), "{length}");
            ends(&assay(&workspace, "baseline known.yaml"), 2, "did not finish");
        }
    }
}

#[test]
fn after_a_kill_an_earlier_report_is_kept_but_does_not_stand_for_the_run() {
    let workspace = holding("a.yaml", READ);
    workspace.write("out/r.xml", "green");
    Held::start(&workspace, "a.yaml --report-junit out/r.xml").kill();
    let contents = entries(&workspace, "out").into_iter().map(|file| fs::read_to_string(file).unwrap());
    assert_eq!(Vec::from_iter(contents), ["", "green"]);
    ends(&assay(&workspace, "report"), 3, "unfinished");
}
