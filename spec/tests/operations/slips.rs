//! What is easily got wrong must not pass unchecked, or give a wrong value.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use crate::{ADMIT, Bench};

fn with_database() -> Bench {
    Bench::default().file("empty.db", "").options(&["--sql", "sqlite:empty.db"])
}

fn query(text: &str) -> String {
    format!("{{type: sql, query: {text:?}}}")
}

/// The values that `v` has in the repetitions of a test.
fn values(bench: &Bench, times: u32) -> String {
    let (head, show) = (&bench.head, "log('<' + context.variable('v') + '>')");
    let operation = format!("{{type: javascript, instantiate: true, code: {show:?}}}");
    let test = format!("{{repeat: {times}, instantiate: true, action: {{operation: {operation}}}}}");
    bench.workspace.write("script.yaml", format!("resourceType: TestScript\n{head}\ntest: {test}"));
    let options = bench.options.iter().map(String::as_str);
    let report = bench.workspace.run(&["script.yaml"].into_iter().chain(options).collect::<Vec<_>>()).report;
    let report = report.to_string();
    report.split("log: <").skip(1).filter_map(|rest| rest.split('>').next()).collect::<Vec<_>>().join(" ")
}

fn reading(file: &str, content: impl AsRef<[u8]>, keys: &str) -> Bench {
    let kind = if file.ends_with("xlsx") { "excel" } else { "file" };
    let variable =
        format!("variable: {{name: v, generate: {{{kind}: {{path: {file}, {keys}}}, order: sequence}}}}");
    Bench::default().file(file, content).head(&variable)
}

#[track_caller]
fn refuses(bench: &Bench, reason: &str) {
    bench.ends(&["operation: {type: javascript, code: '1', text: '${v}'}"], "error", reason);
}

#[test]
fn text_is_looked_for_in_the_cells_of_every_table() {
    with_database().judges(
        &query(r#"select '<a b="c"/>' a, 'C:\err' a, null as admitted; select 'later' b"#),
        r#"fail {text: 'b="c"', operator: notContains}
        fail {text: 'C:\err', operator: notContains, row: 1}
        fail {text: later, operator: notContains}
        pass {text: later, operator: notContains, table: 1}
        fail {text: admitted}
        pass {javascript: "JSON.parse(context.taskResult)[0].a1.endsWith('err')"}"#,
    );
}

#[test]
fn a_database_s_times_can_be_ordered() {
    with_database().judges(
        &query("select '2024-05-02 10:00:00' a, '2024-05-02 10:00:00+02' b"),
        r#"pass {column: a, operator: ">", value: "2024-05-01 09:00"}
        fail {column: a, operator: ">", value: "2024-05-02T11:00:00"}
        pass {column: b, operator: "<", value: "2024-05-02T09:00:00Z"}"#,
    );
}

#[test]
fn javascript_that_checks_nothing_does_not_pass() {
    Bench::default().file("unused.js", "// A check.\rexport function check() { callback('wrong') }").judges(
        "{type: javascript, code: \"callback('a')\"}",
        r#"fail {javascript: "if (context.taskResult === '') callback('empty'); context.taskResult === 'b'"}
        pass {javascript: "if (context.taskResult === '') callback('empty'); context.taskResult === 'a'"}
        error {javascript: "// no callback here\ncontext.taskResult"}
        error {javascript: unused.js}
        error {javascript: "(async () => { context.taskResult; await new Promise(() => {}); callback('bad') })()"}
        fail {javascript: "(async () => context.taskResult === 'b')()"}"#,
    );
    Bench::default().head("variable: {name: y, defaultValue: a}").judges(
        "{type: javascript, code: \"callback('a')\"}",
        r#"warning {javascript: "!context.taskResult.includes('${y}')"}
        fail {javascript: "!context.taskResult.includes(context.variable('y'))"}"#,
    );
}

#[test]
fn a_miswritten_call_is_an_error() {
    Bench::default().judges(
        "{type: javascript, label: S, code: \"callback('a')\"}",
        r#"fail {text: '@Value("S")', operator: notEquals}
        error {text: '@value("S")', operator: notEquals}
        error {text: '@Value ("S")', operator: notEquals}
        error {text: '@Value("S"', operator: notEquals}
        error {text: '@Value(S)', operator: notEquals}
        pass {text: 'me@value (really)', operator: notEquals}"#,
    );
}

#[test]
fn dates_are_read_as_dot_net_reads_them() {
    Bench::default().judges(
        "{type: javascript, code: \"callback('1955-01-02 2049-01-02 ()')\"}",
        r#"pass {text: '@ConvertDateTime("01/02/55","MM/dd/yy","FHIR") @ConvertDateTime("01/02/49","MM/dd/yy","FHIR")'}
        fail {text: '@ConvertDateTime("01/02/48","MM/dd/yy","FHIR")'}
        pass {text: '(@ConvertDateTime("","HL7","FHIR"))'}
        error {text: '@ConvertDateTime("19550102","HL7","YYYYMMDD")'}"#,
    );
}

#[test]
fn instantiate_at_several_levels_skips_no_row() {
    let bench = reading("p.csv", "n\n1\n2\n3\n4\n", "column: n");
    let head = format!("repeat: 2\ninstantiate: true\n{}", bench.head);
    assert_eq!(values(&bench.head(&head), 2), "1 2 3 4");
}

#[test]
fn variables_on_one_file_share_a_row_however_it_is_written() {
    let bench = Bench::default().file("ab.csv", "a,b\nA,a\nB,b\nC,c\n").head(
        "variable:
  - {name: v, defaultValue: '${a}${b}'}
  - {name: a, generate: {file: {path: ab.csv, column: a}, order: sequence}}
  - {name: b, generate: {file: {path: ./ab.csv, column: 2, delimiter: ','}}}",
    );
    assert_eq!(values(&bench, 3), "Aa Bb Cc");
}

#[test]
fn a_path_and_a_query_follow_their_variables() {
    let counter = "{name: n, generate: {number: {min: 1, max: 2}, order: sequence}}";
    let bench = |generate: &str| {
        let bench = with_database().file("1/a.txt", "one").file("2/a.txt", "two");
        bench.head(&format!("variable: [{counter}, {{name: v, generate: {generate}}}]"))
    };
    assert_eq!(values(&bench("{file: {path: '${n}/a.txt'}}"), 2), "one two");
    assert_eq!(values(&bench("{directory: {path: '${n}'}}"), 2), "1/a.txt 2/a.txt");
    assert_eq!(values(&bench("{sql: {query: 'select ${n} * 10'}}"), 2), "10 20");
}

#[test]
fn what_is_no_record_is_not_taken_for_one() {
    for (content, reason) in [
        ("a\nDoe, John\n", "row 2 has more cells than there are headings"),
        ("a,b\n\"x,1\ny,2\n", "line 2: a quote is never closed"),
        ("b\ta\n1\t\"Bud\" Tester\n", "line 2: a cell goes on after its closing quote"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "row 4 looks like a total"),
        ("a,b\n,kg\nx,1\n", "row 2 looks like units"),
        ("a,b\nx,1\n\n(1 row affected)\nDone\n", "row 4 has no separator"),
        ("PK\u{3}\u{4}", "read a workbook with `excel`"),
        ("a,b\n", "it has no row of data"),
    ] {
        refuses(&reading("p.csv", content, "column: a"), reason);
    }
    assert_eq!(values(&reading("p.csv", "a,b\nx,1\nTotal,3\n", "column: a, lastRow: 2"), 2), "x x");
    assert_eq!(values(&reading("p.csv", "sep=;\nx,y;1\n\"z \"\"q\"\"\";2", "column: 2"), 2), "1 2");
    assert_eq!(values(&reading("p.csv", "```csv\na,b\nx,1\n```\n", "column: a"), 2), "x x");
}

#[test]
fn what_exports_add_to_a_table_is_no_part_of_its_values() {
    for content in [
        "a,b\n---,-\n1,007\n2,x\n",
        "| a | b |\n|:--|--:|\n| 1 | 007 |\n| 2 | x |\n",
        "a,b\n1,007\n\u{feff}A,B\n2,x\n",
        "a,b\r\n1,007\r\n2,x\r\n\u{1a}",
        "a, b\n \"1, 2\", \"007\"\n2, \"x\" \n",
        "a,b\n1,=\"007\"\n2,\"=\"\"x\"\"\"\n",
    ] {
        assert_eq!(values(&reading("p.csv", content, "column: b"), 3), "007 x 007", "{content}");
    }
    assert_eq!(values(&reading("p.csv", "a,b\n-,-\n1,b\n2,=1\n", "column: b"), 3), "- b =1");
    assert_eq!(values(&reading("p.csv", "a,b\nx,1\ny\n", "column: a, lastRow: 3"), 2), "x y");
}

#[test]
fn a_merged_cell_belongs_to_each_of_its_rows_and_a_sum_has_no_tail() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().write_row(0, 0, ["ward", "dose"]).unwrap();
    sheet.merge_range(1, 0, 3, 0, "WEST", &Format::new()).unwrap();
    sheet.write_column(1, 1, [0.1 + 0.2, 1234567890123456.0]).unwrap().write(4, 1, 1.5).unwrap();
    let book = book.save_to_buffer().unwrap();
    assert_eq!(values(&reading("p.xlsx", &book, "column: ward"), 4), "WEST WEST  WEST");
    assert_eq!(values(&reading("p.xlsx", &book, "column: dose"), 3), "0.3 1234567890123456 1.5");
}

#[test]
fn a_spreadsheet_is_read_as_it_is_shown() {
    let mut book = Workbook::new();
    book.add_worksheet().set_hidden(true).write_column(0, 0, ["time", "hidden"]).unwrap();
    book.add_worksheet();
    let sheet = book.add_worksheet().set_active(true).write_row(0, 0, ["time", "lookup"]).unwrap();
    let time = ExcelDateTime::from_hms(13, 30, 0).unwrap();
    sheet.write_with_format(1, 0, &time, &Format::new().set_num_format("hh:mm")).unwrap();
    sheet.write_formula(1, 1, "=NA()").unwrap().set_formula_result(1, 1, "#N/A");
    let book = book.save_to_buffer().unwrap();
    assert_eq!(values(&reading("p.xlsx", &book, "column: time"), 1), "13:30:00");
    refuses(&reading("p.xlsx", &book, "column: lookup"), "column 2 of row 2 is the error #N/A");
}

#[test]
fn a_saved_suite_keeps_its_preset_s_values() {
    let bench = Bench::default().file("two.yaml", "title: Two").options(&["-P", "two.yaml"]);
    let bench = bench.head("variable: {name: v, byPreset: {two: own}, defaultValue: usual}");
    bench.ends(
        &["operation: {type: javascript, code: callback('own')}", "assert: {text: '${v}'}"],
        "pass",
        "",
    );
    assert!(bench.workspace.assay(&["save", "--out", "saved"]).output().unwrap().status.success());
    assert_eq!(bench.workspace.run(&["saved"]).code, 0);
    assert_eq!(bench.workspace.run(&["script.yaml"]).code, 1);
}

#[test]
fn a_faked_refusal_counts() {
    let bench = Bench::default().file("a.hl7", ADMIT).head("fixture: {id: it, resource: a.hl7}");
    let send = "operation: {type: hl7v2-send, sourceId: it, fake: \"callback(HL7.parse(context.input).acknowledge('AR'))\"}";
    bench.ends(&[send], "fail", "the message was answered AR");
    bench.ends(&[send, "assert: {field: MSA.1, value: AR}"], "warning", "faked");
}

#[cfg(unix)]
#[test]
fn output_in_another_character_set_can_be_checked() {
    let bench = Bench::default().options(&["--allow-commands"]).file("plain.txt", b"caf\xe9");
    let bench = bench.file("a.xml", b"<?xml version='1.0' encoding='ISO-8859-1'?><a>Zo\xeb</a>");
    bench.judges(
        "{type: command, program: cat, argument: a.xml}",
        "pass {path: /a, value: Zoë}\nfail {text: Zoe}",
    );
    bench.judges("{type: command, program: cat, argument: plain.txt, charset: latin1}", "pass {text: café}");
    bench.judges("{type: command, program: cat, argument: plain.txt}", "fail {text: café}");
}

#[cfg(unix)]
#[test]
fn a_secret_is_masked_however_it_is_quoted() {
    let bench = with_database().options(&["--allow-commands", "--var", "password=hunter'\"&^\u{a0}2"]);
    let actions = [
        "operation: {type: command, program: echo, argument: '${password}'}",
        "operation: {type: sql, query: \"select json_object('a', ${password}), 1\"}",
        r"operation: {type: hl7v2-send, fake: true, text: 'MSH|^~\&|||||1|${password}|ADT^A01|1|P|2.5'}",
    ];
    let bench = bench.head("variable: {name: password}").options(&["--report-html", "page.html"]);
    bench.ends(&actions, "warning", "faked");
    let page = bench.workspace.read("page.html");
    assert!(page.contains("****") && !page.contains("hunter"));
}
