use std::io::{Cursor, Read};

use assay_record::{ActionResult, NoticeKind, Verdict};
use assay_report::xlsx;
use calamine::{Reader, Xlsx};

use crate::run::*;

struct Workbook(Vec<u8>);

impl Workbook {
    fn of(finished: &Finished, rows_per_sheet: u32) -> Workbook {
        let mut file = Cursor::new(Vec::new());
        xlsx::write(
            &[finished.reopened()],
            &[finished.tally.exit_code(false)],
            None,
            rows_per_sheet,
            &mut file,
        )
        .unwrap();
        Workbook(file.into_inner())
    }

    fn open(&self) -> Xlsx<Cursor<&[u8]>> {
        Xlsx::new(Cursor::new(&self.0[..])).unwrap()
    }

    fn rows(&self, sheet: &str) -> Vec<Vec<String>> {
        let range = self.open().worksheet_range(sheet).unwrap();
        range.rows().map(|row| row.iter().map(ToString::to_string).collect()).collect()
    }
}

fn answered_with(body: &str) -> Vec<Vec<String>> {
    let finished = record(|run| {
        let exchange = run.store(read(200, body.as_bytes()));
        run.add(script(
            "a.json",
            [test(body, [ActionResult { exchange, ..operation(Verdict::Pass, "read") }])],
        ));
    });
    let workbook = Workbook::of(&finished, xlsx::ROWS_PER_SHEET);
    assert!(workbook.open().worksheet_formula("Execution Details").unwrap().is_empty());
    workbook.rows("Execution Details")
}

#[test]
fn rows_are_outlined_from_the_suite_down_and_take_the_worst_status_below_them() {
    let finished = record(|run| {
        let steps = [
            operation(Verdict::Pass, "sent"),
            action(Verdict::Pass, "held"),
            operation(Verdict::Pass, "read"),
            wrong_status(None),
        ];
        run.add(script("a.json", [test("Bad", steps), test("Bare", [action(Verdict::Pass, "alone")])]));
    });
    let workbook = Workbook::of(&finished, xlsx::ROWS_PER_SHEET);
    assert_eq!(workbook.open().sheet_names(), ["Summary", "Execution Details"]);
    let rows = workbook.rows("Execution Details");
    assert_eq!(
        rows[0],
        ["Name", "Status", "Documentation", "Configuration", "Execution", "Validation", "Time"]
    );
    assert_eq!(
        rows[1..].iter().map(|row| &row[1]).collect::<Vec<_>>(),
        ["fail", "fail", "fail", "pass", "fail", "pass"]
    );
    assert_eq!([&rows[1][6], &rows[4][5], &rows[6][5]], ["1.234", "PASS  sent\nPASS  held", "PASS  alone"]);

    let mut xml = String::new();
    let mut archive = zip::ZipArchive::new(Cursor::new(&workbook.0)).unwrap();
    archive.by_name("xl/worksheets/sheet1.xml").unwrap().read_to_string(&mut xml).unwrap();
    assert_eq!(xml.split(" outlineLevel=\"").skip(1).map(|rest| &rest[..1]).collect::<String>(), "12332");
}

#[test]
fn the_summary_counts_every_status_and_lists_every_notice() {
    let finished = record(|run| {
        run.notice(NoticeKind::Adaptation, "XML was swapped");
        let tests = [Verdict::Pass, Verdict::Pass, Verdict::Warning, Verdict::Error].map(ending);
        run.add(script("a.json", tests).notice(NoticeKind::Irreversible, "a message was sent"));
        run.end.undo.remaining.push("Patient/1 is left".into());
    });
    let rows = Workbook::of(&finished, xlsx::ROWS_PER_SHEET).rows("Summary");
    let cell = |first: &str, column: usize| &*rows.iter().find(|row| row[0] == first).expect(first)[column];
    let statuses = ["pass", "warning", "fail", "error", "skip", "omit", "Total"];
    assert_eq!(statuses.map(|status| cell(status, 2)), ["2", "1", "0", "1", "0", "0", "4"]);
    assert_eq!(["Result", "Seed", "Preset"].map(|label| cell(label, 1)), ["inconclusive", "42", "staging"]);
    let notices = ["XML was swapped", "a message was sent", "Patient/1 is left"];
    assert_eq!(notices.map(|notice| cell(notice, 1)), ["adaptation", "irreversible", "not undone"]);
}

#[test]
fn text_stays_text() {
    for text in ["=1+1", "O'Test & Sons^<x>", "a\u{1}\u{1b}b", "_x000D_ _x005F_x0041_", " 007 ", "]]>😀"] {
        let rows = answered_with(text);
        assert!(rows[3][0] == text && rows[4][5].ends_with(&format!("\n\n{text}")), "{text:?}: {rows:?}");
    }
    assert_eq!(answered_with("MSH|1\rPID|2\r\nPV1|3")[3][0], "MSH|1\r\nPID|2\r\nPV1|3");
}

#[test]
fn a_text_is_cut_only_past_what_a_cell_holds_and_says_so() {
    assert_eq!(answered_with(&"x".repeat(32_767))[3][0], "x".repeat(32_767));
    for long in ["x".repeat(32_768), "😀".repeat(20_000), "ab\r".repeat(10_900)] {
        let name = &answered_with(&long)[3][0];
        assert!((32_766..=32_767).contains(&name.encode_utf16().count()) && name.contains("cut here"));
    }
}

#[test]
fn rows_that_do_not_fit_go_on_in_a_further_sheet() {
    let finished = record(|run| {
        run.add(script(
            "a.json",
            (0..9).map(|number| test(&format!("t{number}"), [action(Verdict::Pass, "ok")])),
        ))
    });
    let whole = Workbook::of(&finished, xlsx::ROWS_PER_SHEET).rows("Execution Details");
    let split = Workbook::of(&finished, 5);
    let names = ["Execution Details", "Execution Details 2", "Execution Details 3"];
    assert!(split.open().sheet_names().ends_with(&names.map(String::from)));
    let sheets = names.map(|name| split.rows(name));
    assert!(sheets.iter().all(|rows| rows.len() <= 5 && rows[0] == whole[0]));
    assert_eq!(sheets.iter().flat_map(|rows| &rows[1..]).collect::<Vec<_>>(), Vec::from_iter(&whole[1..]));
}

#[test]
fn a_full_disk_is_an_error() {
    let finished = record(|run| run.add(script("a.json", [ending(Verdict::Pass)])));
    assert!(xlsx::write(&[finished.reopened()], &[0], None, 100, Cursor::new(&mut [0; 900][..])).is_err());
}

#[test]
fn lines_past_the_253_feeds_that_a_cell_holds_run_on() {
    let lines = "a\n".repeat(253);
    assert_eq!(answered_with(&format!("{lines}b"))[3][0], format!("{lines}b"));
    assert_eq!(answered_with(&format!("{lines}b\nc\nd"))[3][0], format!("{lines}b c d"));
    assert_eq!(answered_with(&format!("{lines}PID|1\rPV1|2"))[3][0], format!("{lines}PID|1\rPV1|2"));
}
