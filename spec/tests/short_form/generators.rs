//! Generated values, with the worked examples of Caristix Test's manual.

use assay_spec::{Finished, Stub, Workspace};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::patient;

const PEOPLE: [[&str; 3]; 4] =
    [["1", "Invented One", "M"], ["2", "O'Test & Sons^<x>", "F"], ["3", "=1+1", "M"], ["4", "Al", "F"]];

fn run_in(
    workspace: &Workspace,
    variables: &str,
    text: &str,
    times: u32,
    options: &[&str],
) -> (Vec<String>, Finished) {
    let script = format!(
        "resourceType: TestScript\nvariable: [{variables}]\ntest:\n  repeat: {times}\n  instantiate: true\n  action:\n    \
         operation: {{method: post, url: $validate, contentType: text/plain, text: \"={text}\"}}\n"
    );
    workspace.write("script.yaml", script);
    let stub = Stub::start(|_| patient(200));
    let run = workspace
        .run(&[&["script.yaml", "--url", &stub.url(), "--clock", "2012-03-04T05:06:07Z"], options].concat());
    (stub.requests().iter().map(|request| request.text()[1..].to_owned()).collect(), run)
}

#[track_caller]
fn values_in(workspace: &Workspace, generate: &str, times: u32) -> Vec<String> {
    let (values, run) =
        run_in(workspace, &format!("{{name: v, generate: {{{generate}}}}}"), "${v}", times, &[]);
    assert_eq!(run.code, 0, "{}", run.console);
    values
}

#[track_caller]
fn values(generate: &str, times: u32) -> Vec<String> {
    values_in(&Workspace::default(), generate, times)
}

#[track_caller]
fn refused_in(workspace: &Workspace, generate: &str, reason: &str) {
    let (values, run) = run_in(workspace, &format!("{{name: v, generate: {{{generate}}}}}"), "${v}", 1, &[]);
    assert!(values.is_empty() && run.code == 3 && run.says(reason), "{}", run.console);
}

fn sorted(mut values: Vec<String>) -> Vec<String> {
    values.sort();
    values
}

#[test]
fn numbers_and_booleans() {
    assert_eq!(values("number: {min: 10, max: 20, step: 5}, order: sequence", 4), ["10", "15", "20", "10"]);
    assert_eq!(
        values("number: {min: 1, max: 2, step: -0.5, decimals: 2}, order: sequence", 3),
        ["2.00", "1.50", "1.00"]
    );
    assert_eq!(sorted(values("number: {min: 10, max: 20, step: 5}", 3)), ["10", "15", "20"]);
    assert_eq!(values("boolean: true, order: sequence", 3), ["true", "false", "true"]);
    let random = values("boolean: true", 64);
    assert!(random.contains(&"true".into()) && random.contains(&"false".into()));
    refused_in(&Workspace::default(), "number: {min: 1.5, max: 2}", "must be a whole number");
    refused_in(&Workspace::default(), "number: {min: 1, max: 2}, boolean: true", "exactly one of");
}

#[test]
fn times() {
    let minutes =
        "dateTime: {from: '2012-01-01 09:15:30', min: 0, max: 30, step: 10, unit: minute}, order: sequence";
    let expected = ["20120101091530", "20120101092530", "20120101093530", "20120101094530", "20120101091530"];
    assert_eq!(values(minutes, 5), expected);
    assert_eq!(values("dateTime: {from: '20120101', min: 77, max: 77, format: yyyyMMdd}", 1), ["20120318"]);
    let spelt = "dateTime: {format: \"ddd d MMMM yy, h:mm tt 'at' zzz \\\\y%\"}";
    assert_eq!(values(spelt, 1), ["Sun 4 March 12, 5:06 AM at +00:00 y"]);
    assert_eq!(
        values("dateTime: {min: -1, max: -1, unit: month, format: FHIR}", 1),
        ["2012-02-04T05:06:07+00:00"]
    );
    refused_in(&Workspace::default(), "dateTime: {from: 01/02/2012}", "is not a date");
    refused_in(&Workspace::default(), "dateTime: {from: field}", "only in an operation's `set`");
}

#[test]
fn strings_tables_and_blanks() {
    let random = values("string: {min: 2, max: 4}, blanks: 50%", 100);
    assert!(
        random
            .iter()
            .all(|it| it.len() != 1 && it.len() <= 4 && it.bytes().all(|byte| byte.is_ascii_uppercase()))
    );
    assert!([0, 2, 3, 4].iter().all(|length| random.iter().any(|it| it.len() == *length)));
    assert_eq!(values("substring: {of: FacilityA, from: 2, to: 8}", 1), ["cility"]);
    assert_eq!(
        values("table: {code: '0001', add: [X]}, order: sequence", 7),
        ["A", "F", "M", "N", "O", "U", "X"]
    );
    assert_eq!(values("table: {add: [a, bb, ccc]}, minLength: 2, maxLength: 2", 2), ["bb", "bb"]);
    refused_in(&Workspace::default(), "table: {code: '99999'}", "have a table `99999`");
}

#[test]
fn parts_are_combined() {
    let parts = "parts: [{string: {text: P}}, {number: {min: 42, max: 42}}]";
    assert_eq!(values(&format!("{parts}, format: '{{1:D5}} + {{1}} - {{0}}'"), 1), ["00042 + 42 - P"]);
    assert_eq!(values(parts, 1), ["P42"]);
    refused_in(&Workspace::default(), &format!("{parts}, format: '{{2}}'"), "must hold only `{0}` to `{1}`");
    refused_in(&Workspace::default(), &format!("{parts}, format: '{{0:D5}}'"), "pads a whole number");
}

fn rows_of(workspace: &Workspace, source: &str) -> (Vec<String>, Finished) {
    let variables = format!(
        "{{name: n, generate: {{{source}, column: name}}, minLength: 3}}}}, {{name: s, generate: {{{source}, column: Sex}}}}}}"
    );
    let (values, run) = run_in(workspace, &variables, "${n}/${s}", 3, &[]);
    (sorted(values), run)
}

const ROWS: [&str; 3] = ["=1+1/M", "Invented One/M", "O'Test & Sons^<x>/F"];

#[test]
fn variables_share_a_row_however_the_file_was_saved() {
    let workspace = Workspace::default();
    let clean = format!("id,name,sex\n{}\n", PEOPLE.map(|row| row.join(",")).join("\n"));
    let tabbed = clean.replace(',', "\t");
    let utf16 = [0xff, 0xfe].into_iter().chain(tabbed.encode_utf16().flat_map(u16::to_le_bytes));
    for variant in [
        clean.clone().into_bytes(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n").replace(',', ";")).into(),
        clean.replace('\n', "\r").replace("name", " NAME ").into(),
        format!("Patients, as of today\n\n{}", clean.replace("\n3", "\n,,\n\n3")).into(),
        utf16.collect(),
    ] {
        workspace.write("people.csv", &variant);
        let (rows, run) = rows_of(&workspace, "file: {path: people.csv");
        assert_eq!(rows, ROWS, "{}\n{}", String::from_utf8_lossy(&variant), run.console);
    }
    refused_in(&workspace, "file: {path: people.csv, column: nmae}", "no column is headed `nmae`");
    refused_in(&workspace, "file: {path: people.csv, column: 4}", "beyond the 3");
    refused_in(&workspace, "file: {path: ../people.csv}", "there is no");
    workspace.write("odd.csv", "a,b;c\n");
    refused_in(&workspace, "file: {path: odd.csv, column: 1}", "name the `delimiter`");
}

#[test]
fn rows_and_characters_are_chosen_by_number() {
    let workspace = Workspace::default();
    workspace.write("fixed.txt", "title\r\n\r\n001Ann  F\r\n002Bo   M\r\n003Cy   M\r\n");
    let part = "file: {path: fixed.txt, firstRow: 3, lastRow: 4, from: 3, to: 8}, order: sequence";
    assert_eq!(values_in(&workspace, part, 3), ["Ann", "Bo", "Ann"]);
    workspace.write("a.csv", "x,1\r\n\r\ny,2\r\nz,3");
    assert_eq!(
        values_in(&workspace, "file: {path: a.csv, column: 2, firstRow: 3, lastRow: 3}", 2),
        ["2", "2"]
    );
    refused_in(&workspace, "file: {path: fixed.txt, firstRow: 9}", "no row is within the limits");
}

#[test]
fn a_sheet_gives_its_cells_as_they_are_shown() {
    let (workspace, mut book) = (Workspace::default(), Workbook::new());
    book.add_worksheet().write(0, 0, "other").unwrap();
    let sheet = book.add_worksheet().set_name("People").unwrap();
    sheet.write(0, 1, "A title").unwrap().write_row(2, 1, ["id", "name", "sex", "born", "weight"]).unwrap();
    sheet.write_row_matrix(3, 1, PEOPLE).unwrap().write(3, 5, 70).unwrap();
    let born = ExcelDateTime::from_ymd(1970, 1, 2).unwrap();
    sheet.write_with_format(3, 4, &born, &Format::new().set_num_format("dd/mm/yyyy")).unwrap();
    workspace.write("people.xlsx", book.save_to_buffer().unwrap());
    assert_eq!(rows_of(&workspace, "excel: {path: people.xlsx, sheet: people").0, ROWS);
    for (column, expected) in [("born", "1970-01-02"), ("6, firstRow: 4", "70")] {
        let part = format!("excel: {{path: people.xlsx, sheet: People, column: {column}}}, order: sequence");
        assert_eq!(values_in(&workspace, &part, 1), [expected]);
    }
    refused_in(&workspace, "excel: {path: people.xlsx, sheet: Staff}", "only Sheet1, People");
    workspace.write("bad.xlsx", "id,name");
    refused_in(&workspace, "excel: {path: bad.xlsx}", "bad.xlsx: it is no spreadsheet");
}

#[test]
fn a_directory_is_listed() {
    let workspace = Workspace::default();
    ["in/b.hl7", "in/a.hl7", "in/.c.hl7", "in/d.txt", "in/sub/e.hl7"]
        .iter()
        .for_each(|name| _ = workspace.write(name, ""));
    let listed = |keys, times| {
        values_in(&workspace, &format!("directory: {{path: in, {keys}}}, order: sequence"), times)
    };
    assert_eq!(listed("pattern: '*.hl7'", 3), ["in/a.hl7", "in/b.hl7", "in/a.hl7"]);
    assert_eq!(listed("regex: '^[de]', recursive: true", 2), ["in/d.txt", "in/sub/e.hl7"]);
    refused_in(&workspace, "directory: {path: ..}", "--allow-read");
}

#[test]
fn a_sequence_continues_from_the_last_run_but_not_in_a_replay() {
    let workspace = Workspace::default();
    let counted = |order| values_in(&workspace, &format!("number: {{min: 12, max: 99}}, order: {order}"), 2);
    assert_eq!([counted("continue"), counted("continue")].concat(), ["12", "13", "14", "15"]);
    assert!(workspace.assay(&["replay"]).output().unwrap().status.success());
    assert_eq!([counted("continue"), counted("sequence")].concat(), ["16", "17", "12", "13"]);
}

#[test]
fn types_mappings_and_presets() {
    let workspace = Workspace::default();
    workspace.write("presets/west.yaml", "title: West");
    let sent = |variable: &str, options: &[&str]| {
        run_in(&workspace, &format!("{{name: v, {variable}}}"), "${v}", 1, options)
    };
    let by_preset = "byPreset: {west: W}, defaultValue: E, mapping: {W: western, E: eastern}";
    assert_eq!([sent(by_preset, &["-P", "west"]).0, sent(by_preset, &[]).0].concat(), ["western", "eastern"]);
    assert_eq!(sent("defaultValue: X, mapping: {W: western, '*': other}", &[]).0, ["other"]);
    assert!(sent("defaultValue: X, mapping: {W: western}", &[]).1.says("has nothing for"));
    for (kind, good, bad) in [
        ("int", "-7", "2147483648"),
        ("char", "é", "ab"),
        ("dateTime", "20240229", "20230229"),
        ("double", "1e3", "a"),
    ] {
        let variable = format!("type: {kind}, defaultValue: '{good}'");
        assert_eq!(sent(&variable, &[]).0, [good]);
        assert!(sent(&variable, &["--var", &format!("v={bad}")]).1.says("which is no"), "{kind}");
    }
}
