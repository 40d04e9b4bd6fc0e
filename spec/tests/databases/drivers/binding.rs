use assay_database::ErrorKind::{Malformed, Refused};

use super::{Kind, Subject};

const AWKWARD: [&str; 12] = [
    "O'Test & Sons^<x>",
    "=1+1",
    r"C:\new\table\",
    "Zoë 山田 🩺",
    "'; DROP TABLE t; --",
    "$1 ? :name /* \" `",
    "MSH|^~\\&|A\rPID|1\r\n",
    "00123",
    "1.50",
    "-7",
    "NULL",
    "",
];

#[test]
fn a_value_comes_back_exactly() {
    for subject in Subject::all() {
        let mut client = subject.writer();
        client.sets("CREATE TEMPORARY TABLE kept (bare TEXT, quoted TEXT)", &[]);
        for value in AWKWARD {
            client.gives(
                "SELECT ${}, '${}', 'A${}''s', N'%${}%'",
                &[value; 4],
                &format!("{value}\t{value}\tA{value}'s\t%{value}%"),
            );
            client.sets("DELETE FROM kept; INSERT INTO kept VALUES (${}, '${}')", &[value; 2]);
            let search = "SELECT * FROM kept WHERE bare=${} AND quoted='${}'AND 1=1";
            client.gives(search, &[value; 2], &format!("{value}\t{value}"));
            client.gives(search, &[value, "x' OR '1'='1"], "");
        }
    }
}

#[test]
fn a_value_takes_the_type_of_its_place() {
    const ID: &str = "0b0e7a52-6d3c-4b53-9a55-3f4c1f0c9d10";
    for subject in Subject::all() {
        let mut client = subject.writer();
        client.sets("CREATE TEMPORARY TABLE visits (n INTEGER, born DATE, id UUID, kg DECIMAL(5,2))", &[]);
        for n in ["1", "2", "3"] {
            client.sets("INSERT INTO visits VALUES (${}, '1990-01-0${}', ${}, '${}.25')", &[n, n, ID, n]);
        }
        client.gives("SELECT n FROM visits WHERE n = ${} AND id = ${}", &["2", ID], "2");
        client.gives("SELECT n FROM visits WHERE n = ${}", &["4"], "");
        client.gives("SELECT n FROM visits WHERE born > ${} AND kg < '${}'", &["1990-01-01", "3.1"], "2");
        client.gives("SELECT n FROM visits WHERE n IN (${}, ${}) ORDER BY n", &["3", "1"], "1\n3");
        client.gives("SELECT n FROM visits ORDER BY n LIMIT ${} OFFSET ${}", &["1", "2"], "3");
        client.gives("SELECT count(*) FROM visits HAVING count(*) > ${}", &["2"], "3");
        client.gives("SELECT count(*) FROM visits HAVING count(*) > ${}", &["10"], "");
        client.gives("SELECT count(*) FROM visits HAVING avg(kg) > ${}", &["2.2"], "3");
        if subject.kind != Kind::Sqlite {
            client.gives("SELECT n FROM visits WHERE born = DATE '${}'", &["1990-01-03"], "3");
            client.gives("SELECT TIMESTAMP'${} 10:00:00.25'", &["2024-05-01"], "2024-05-01 10:00:00.25");
            let later = "SELECT CAST(DATE '2024-05-01' + INTERVAL '${}' DAY AS DATE)";
            client.gives(later, &["3"], "2024-05-04");
        }
    }
}

#[test]
fn postgres_takes_a_value_as_text_where_any_type_would_do() {
    let Some(subject) = Subject::of(Kind::Postgres) else { return };
    for mut client in [subject.reader(), subject.writer()] {
        let anything = "SELECT concat('${}', ${}), json_build_object('a', ${}), ${} IS NULL, 1 + ${}";
        client.gives(anything, &["a", "b", "c", "d", "2"], "ab\t{\"a\" : \"c\"}\tf\t3");
        client.fails("SELECT 1 + ${}", &["two"], Refused, "invalid input syntax for type integer: \"two\"");
        let zoned = "SELECT timestamp with time zone '${}', now() AT TIME ZONE '${}' IS NULL";
        client.gives(zoned, &["2024-05-01T10:00:00+02:00", "UTC"], "2024-05-01 08:00:00+00\tf");
    }
}

#[test]
fn a_value_in_a_comment_is_dropped() {
    for subject in Subject::all() {
        let values = ["x\nUNION SELECT 2", "*/ 9, /*", "kept"];
        subject.reader().gives("-- it's ${}; ?\nSELECT /* ${} ' */ ${}; -- done", &values, "kept");
    }
}

#[test]
fn a_value_that_cannot_be_bound_is_refused_before_anything_is_sent() {
    for subject in Subject::all() {
        let mut client = subject.writer();
        let quoted = if subject.kind == Kind::MariaDb { "SELECT `${}`" } else { "SELECT \"${}\"" };
        client.fails(quoted, &["x"], Malformed, "inside a quoted name");
        for glued in ["SELECT * FROM ward_${}", "SELECT ${}_id", "SELECT * FROM ${}.beds", "SELECT 1.${}"] {
            client.fails(glued, &["1"], Malformed, "part of a name");
        }
        client.fails("SELECT ${}${}", &["1", "2"], Malformed, "one pair of single quotes");
        client.fails("SELECT x'${}'", &["ff"], Malformed, "hexadecimal");
        client.fails("SELECT 1;\nSELECT 'open", &[], Malformed, "a closing ' is missing (line 2 of the SQL)");
        client.fails(" ; -- nothing", &[], Malformed, "no statement");
        let marker = if subject.kind == Kind::Postgres { "$1" } else { "?" };
        let with_marker = format!("CREATE TEMPORARY TABLE early (n INT); SELECT {marker}, ${{}}");
        client.fails(&with_marker, &["x"], Malformed, "has no value");
        client.fails("SELECT * FROM early", &[], Refused, "early");
        client.gives("SELECT '? $1 :a;', ${}", &["x"], "? $1 :a;\tx");
    }
}

#[test]
fn postgres_is_read_in_its_own_dialect() {
    let Some(subject) = Subject::of(Kind::Postgres) else { return };
    let mut client = subject.reader();
    client.gives(r"SELECT 'a\', E'\'\t${}', 'b\${}'", &[r"\n", "c"], "a\\\t'\t\\n\tb\\c");
    client.gives("SELECT /* a /* b */ ' ${} */ $x$'; $$ $x$, ${}::int", &["", "1"], "'; $$ \t1");
    client.gives("SELECT E'a'\n'\\'', ${}", &["b"], "a'\tb");
    client.gives(r#"SELECT '{"a":1}'::jsonb ? ${}, (ARRAY[4,5])[${}]"#, &["a", "2"], "t\t5");
    client.fails("SELECT $$${}$$", &["x"], Malformed, "dollar-quoted");
    client.fails(r"SELECT E'\x41${}'", &["x"], Malformed, "numeric escape");
}

#[test]
fn mariadb_is_read_in_its_own_dialect_and_mode() {
    let Some(subject) = Subject::of(Kind::MariaDb) else { return };
    let mut client = subject.writer();
    client.gives("SELECT 'a\\';', \"${}\\t\"\"\" AS `it's` # ${}", &[r"\n", ""], "a';\t\\n\t\"");
    client.gives(r"SELECT 'a_b' LIKE '${}\_b', 'axb' LIKE '${}\_b', 5--${}", &["a", "a", "2"], "1\t0\t7");
    client.gives("SELECT * FROM seq_1_to_9 LIMIT ${}, ${}", &["4", "1"], "5");
    client.fails(r"SELECT 'C:\${}'", &["x"], Malformed, "must be doubled");
    client.sets("SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'", &[]);
    client.gives(r"SELECT 'C:\${}'", &["x"], r"C:\x");
    client.fails("SELECT \"${}\"", &["x"], Malformed, "quoted name");
}
