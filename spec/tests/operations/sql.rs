//! `sql`, `column`, `@DataSet` and the SQL generator.

use assay_spec::database::{MariaDb, Postgres};
use assay_spec::mllp::MllpStub;

use crate::{ADMIT, Bench};

const PATIENTS: &str =
    "{type: sql, label: Patients, query: 'SELECT id, name, ward FROM patients ORDER BY id'}";

fn filled(address: &str) -> Bench {
    let preset = |more| format!("connections:\n  ehr: {{sql: {address:?}{more}}}");
    let bench = Bench::default().file("empty.db", "").file("writer.yaml", preset(", writable: true"));
    let bench = bench.file("reader.yaml", preset("")).options(&[
        "-P",
        "writer.yaml",
        "--var",
        &format!("admit={ADMIT}"),
    ]);
    let fill = r#"operation:
      type: sql
      query: |
        CREATE TABLE patients (id integer, name varchar(40), ward varchar(9), message text, document text);
        INSERT INTO patients VALUES (1, 'Testone', 'A', ${admit}, '{"name": [{"family": "Testone"}]}'),
          (2, 'Testtwo', NULL, ${admit}, '<chart><name>Testtwo</name></chart>')"#;
    bench.ends(&[fill], "pass", "SQL that may write was run");
    Bench { options: Vec::new(), ..bench }.options(&["-P", "reader.yaml"])
}

fn checks_rows(address: &str) {
    let bench =
        filled(address).head("variable: [{name: two, defaultValue: '2'}, {name: end, defaultValue: two}]");
    bench.judges(
        PATIENTS,
        r#"pass {count: 2}
        fail {count: 1}
        pass {column: name, operator: like, value: Test}
        fail {column: name, value: Testone}
        pass {column: NAME, value: Testone, row: any}
        fail {column: name, value: Testsix, row: any}
        pass {column: 2, value: Testtwo, row: last}
        pass {column: ward, operator: is not present, row: 2}
        fail {column: ward, operator: is not empty}
        pass {column: id, operator: "<=", value: 2}
        fail {column: id, operator: "<", value: 2}
        error {column: nam, operator: notExists}
        pass {expression: "column('id') = '1' and column('ward') = 'A' or column('ward').empty()"}
        fail {expression: "column('id') = '1' or column('ward').exists()"}
        error {expression: "column('id') != 3"}
        pass {text: Testtwo}
        fail {text: Testtwo, column: name}
        fail {text: ward}
        error {column: name, operator: like, value: '@DataSet("Patients","ward","2")'}
        fail {table: 2, count: 0}"#,
    );
    bench.judges(
        r#"{type: sql, query: "SELECT name FROM patients WHERE id = ${two} AND name LIKE '%${end}'; SELECT id FROM patients WHERE id > 2"}"#,
        "pass {column: name, value: Testtwo, count: 1}
        pass {table: 2, count: 0}
        fail {table: 2, column: id, operator: notEquals, value: 1}
        error {table: 2, column: name, text: x}",
    );
    bench.judges(
        "{type: sql, query: 'SELECT message, document FROM patients ORDER BY id; SELECT message FROM patients'}",
        r#"pass {column: message, field: PID.5.1, value: Testpatient}
        fail {column: message, field: PID.5.1, value: Other}
        pass {table: 2, field: PID.3.1, value: MRN7}
        fail {table: 2, validateProfileId: standard}
        pass {column: document, row: 1, path: "$.name[0].family", value: Testone}
        pass {column: document, row: 2, path: /chart/name, value: Testtwo}
        fail {column: document, path: /chart/name, value: Testtwo}
        pass {row: 2, expression: "column('message').field('MSH.10') = '7' and column('document').xpath('//name') = 'Testtwo'"}
        fail {row: 1, expression: "column('document').jsonPath('$.name[0].family') = 'Testtwo'"}"#,
    );
    bench.ends(&["operation: {type: sql, query: DELETE FROM patients}"], "error", "writable: true");
    bench.ends(&["operation: {type: sql, query: sql/patients.SQL}"], "error", "!include sql/patients.SQL");
    bench.ends(&["operation: {type: sql, query: SELECT * FROM nothing}"], "error", "nothing");
    bench.ends(&[&format!("operation: {PATIENTS}"), "assert: {count: 2}"], "pass", "2 rows");
}

#[test]
fn rows_are_checked_in_sqlite() {
    checks_rows("sqlite:empty.db");
}

#[test]
fn rows_are_checked_in_postgresql() {
    Postgres::start().iter().for_each(|server| checks_rows(&server.url()));
}

#[test]
fn rows_are_checked_in_mariadb() {
    MariaDb::start().iter().for_each(|server| checks_rows(&server.url()));
}

#[test]
fn a_value_is_taken_from_a_table_a_row_and_a_run() {
    let bench = filled("sqlite:empty.db").head(
        "variable:
  - {name: id, generate: {number: {min: 1, max: 2}, order: sequence}}
  - {name: who, column: name, sourceId: one}",
    );
    let query = r#"operation: {type: sql, label: Q, repeat: 2, instantiate: true, responseId: one,
      query: "SELECT name FROM patients WHERE id = ${id}; SELECT id, ward FROM patients ORDER BY id"}"#;
    for (call, result) in [
        (r#"@DataSet("name")"#, "pass"),
        (r#"@DataSet("Q","name")"#, "pass"),
        ("${who}", "pass"),
        (r#"@DataSet("Q"[2],"1")"#, "pass"),
        (r#"@DataSet("Q"[1],"name")"#, "fail"),
        (r#"@DataSet("Q"[3],"name")"#, "error"),
        (r#"Testtwo@DataSet("Q","ward","2","2")"#, "pass"),
        (r#"Testtwo@DataSet("Q","ward","1","Table1")"#, "fail"),
        (r#"@DataSet("Q","name","0")"#, "error"),
    ] {
        let check = format!("assert: {{expression: \"'Testtwo'\", value: {call:?}}}");
        bench.ends(
            &[query, "operation: {type: sql, query: \"SELECT 'Testtwo' AS name\"}", &check],
            result,
            "",
        );
    }
}

#[test]
fn a_query_is_a_generator_whose_variables_share_a_row() {
    let peer = MllpStub::accepting();
    let from = |column| {
        format!("{{sql: {{query: 'SELECT * FROM patients ORDER BY id', column: {column}}}, order: sequence}}")
    };
    let head = format!(
        "variable: [{{name: who, generate: {}}}, {{name: id, generate: {}}}]",
        from("name"),
        from("1")
    );
    let bench = filled("sqlite:empty.db").file("it.hl7", ADMIT).options(&["--mllp", &peer.address()]);
    let bench = bench.head(&format!("{head}\nfixture: {{id: it, resource: it.hl7}}"));
    let send = "operation: {type: hl7v2-send, sourceId: it, set: {PID.5: '${who}^${id}'}, repeat: 3, instantiate: true}";
    bench.ends(&[send], "pass", "");
    let names: Vec<_> =
        peer.messages().iter().map(|it| it.trim().rsplit('|').next().unwrap().to_owned()).collect();
    assert_eq!(names, ["Testone^1", "Testtwo^2", "Testone^1"]);
    assert_eq!(bench.replayed().test_results(), ["pass"]);
    bench.head(&head.replace("column: name", "column: nam")).ends(
        &["operation: {type: sql, query: 'SELECT ${who}'}"],
        "error",
        "no column is headed `nam`",
    );
}

#[test]
fn messages_in_a_column_can_be_sent() {
    let peer = MllpStub::accepting();
    let bench = filled("sqlite:empty.db").options(&["--mllp", &peer.address()]);
    let query = "operation: {type: sql, query: SELECT message FROM patients, responseId: stored}";
    bench.ends(&[query, "operation: {type: hl7v2-send, sourceId: stored}"], "pass", "");
    assert_eq!(peer.messages(), [ADMIT, ADMIT]);
}

#[test]
fn a_replay_needs_no_database_and_knows_another_query() {
    let (bench, operation) = (filled("sqlite:empty.db"), format!("operation: {PATIENTS}"));
    bench.ends(&[&operation, "assert: {count: 2}"], "pass", "");
    bench.workspace.write("empty.db", "");
    bench.write_script(&[vec![operation.clone(), "assert: {column: name, row: 2, value: Testone}".into()]]);
    assert_eq!(bench.replayed().action_results(), ["pass", "fail"]);
    bench.write_script(&[vec![operation.replace("BY id", "BY name"), "assert: {count: 2}".into()]]);
    assert_eq!(bench.replayed().test_results(), ["skip"]);
}

#[test]
fn only_the_preset_lets_sql_write_and_a_restrained_run_never_does() {
    let delete = ["operation: {type: sql, query: DELETE FROM patients}"];
    let count = |bench: Bench, rows| {
        let bench = Bench { options: Vec::new(), ..bench }.options(&["--sql", "sqlite:empty.db"]);
        bench.ends(&[&format!("operation: {PATIENTS}"), &format!("assert: {{count: {rows}}}")], "pass", "");
    };
    for (option, result, text, rows) in [
        ("--read-only", "skip", "--read-only", 2),
        ("--dry-run", "omit", "run SQL that may write", 2),
        ("--sql=sqlite:empty.db", "error", "writable", 2),
        ("--seed=1", "pass", "2 rows changed", 0),
    ] {
        let bench = Bench { options: Vec::new(), ..filled("sqlite:empty.db") }.options(&[
            "-P",
            "writer.yaml",
            option,
        ]);
        bench.ends(&delete, result, text);
        count(bench, rows);
    }
}

#[test]
fn a_password_is_in_no_report_and_no_record() {
    let bench = Bench::default().options(&["--sql", "postgres://assay:hunter2-secret@127.0.0.1:1/ehr"]);
    let run = bench.ends(&["operation: {type: sql, query: SELECT 1}"], "error", "127.0.0.1:1");
    let mut kept = format!("{run:?}");
    for folder in bench.workspace.path().join(".assay/runs").read_dir().unwrap() {
        for file in folder.unwrap().path().read_dir().unwrap() {
            kept += &String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap());
        }
    }
    assert!(kept.contains("SELECT 1") && !kept.contains("hunter2"), "{kept}");
}
