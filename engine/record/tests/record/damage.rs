use std::fs;

use assay_record::{Record, RecordError};

use crate::samples::*;

/// Opens a sound record after changing the text of its events.
fn open_changed(change: impl FnOnce(String) -> String) -> (tempfile::TempDir, Result<Record, RecordError>) {
    let (folder, ..) = record(|recorder| recorder.emit(notice(None, "second")));
    let path = folder.path().join("events.jsonl");
    fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
    let opened = Record::open(folder.path());
    (folder, opened)
}

#[test]
fn a_missing_record_names_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let fault = Record::open(folder.path()).err().unwrap();
    assert!(
        matches!(&fault, RecordError::Unreadable { path, .. } if path.ends_with("events.jsonl")),
        "{fault}"
    );
}

#[test]
fn a_record_must_begin_with_a_run() {
    for text in ["", "not JSON\n", "{\"notice\":{\"script\":null,\"kind\":\"info\",\"message\":\"\"}}\n"] {
        let (_folder, opened) = open_changed(|_| text.into());
        assert!(matches!(opened, Err(RecordError::Damaged { line: 1, .. })), "{text}");
    }
}

#[test]
fn a_damaged_event_gives_its_line() {
    let (_folder, opened) = open_changed(|text| format!("{}\n", &text[..text.len() - 5]));
    let read = opened.unwrap().for_each_script(|_| Ok::<_, RecordError>(()));
    assert!(matches!(read, Err(RecordError::Damaged { line: 2, .. })), "{read:?}");
}

#[test]
fn a_newer_format_is_refused_as_such_whatever_else_it_changed() {
    let changes: [fn(String) -> String; 2] = [
        |text| text.replace("\"format\":1", "\"format\":2"),
        |_| "{\"runStarted\":{\"format\":2,\"seed\":\"now a string\"}}\n".into(),
    ];
    for change in changes {
        assert!(matches!(open_changed(change).1, Err(RecordError::Format { found: 2, .. })));
    }
}

#[test]
fn a_new_member_within_a_format_is_ignored() {
    let (_folder, opened) = open_changed(|text| text.replace("\"format\":1", "\"format\":1,\"new\":[]"));
    assert_eq!(events(&opened.unwrap()).len(), 2);
}

#[test]
fn a_cut_exchange_is_an_error_and_spares_those_before_it() {
    let (folder, record, [first, last]) =
        record(|recorder| ["first", "last"].map(|t| recorder.store(&exchange(t))));
    let path = folder.path().join("exchanges.log");
    let bytes = fs::read(&path).unwrap();
    for lost in [3, 30] {
        fs::write(&path, &bytes[..bytes.len() - lost]).unwrap();
        assert!(matches!(record.exchange(last), Err(RecordError::Unreadable { .. })));
        assert_eq!(record.exchange(first).unwrap().url, "first");
    }
}
