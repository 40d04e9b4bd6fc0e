use assay_database::ErrorKind;

use super::{Client, Kind, Subject};

#[test]
fn postgres_values_are_what_psql_shows() {
    let Some(subject) = Subject::of(Kind::Postgres) else { return };
    subject.execute("CREATE TYPE triage AS ENUM ('red', 'green')");
    let values = r#"1.50::numeric(6,3), 0.1::float8, 1e30::float4, 9007199254740993, true, NULL, 'a'::char(3),
        DATE '2024-05-01', TIMESTAMP '2024-05-01 10:00:00.5', TIMESTAMPTZ '2024-05-01 10:00+02', TIME '10:00',
        INTERVAL '1 day 2 hours', '{"b": 1.0,  "a":2}'::json, '{"b": 1.0,  "a":2}'::jsonb, '<a b="1"/>'::xml,
        '0b0e7a52-6d3c-4b53-9a55-3f4c1f0c9d10'::uuid, ARRAY['a b', NULL], 'red'::triage, ROW(1, 'x y'),
        int4range(1, 5), '10.0.0.0/8'::cidr, 5::money, B'101', point(1, 2), 'pg_class'::regclass"#;
    let shown = subject.execute(&format!("SELECT {values}"));
    assert!(shown.starts_with("1.500\t0.1\t1e+30\t9007199254740993\tt\tNULL\ta  \t2024-05-01\t"), "{shown}");
    subject.reader().gives(&format!("SELECT {values} WHERE 1 = ${{}}"), &["1"], &shown);
}

#[test]
fn mariadb_values_are_what_its_client_shows() {
    let Some(subject) = Subject::of(Kind::MariaDb) else { return };
    subject.execute(
        r#"CREATE TABLE typed (a DECIMAL(6,3), b DOUBLE, c FLOAT, d FLOAT(7,2), e BIGINT UNSIGNED, f INT(5) ZEROFILL,
             g BOOLEAN, h DATE, i DATETIME, j DATETIME(3), k TIMESTAMP(6) NULL, l TIME(1), m YEAR, n JSON,
             o ENUM('red', 'green'), p SET('x', 'y'), q UUID, r INET6, s VARCHAR(9) CHARACTER SET latin1);
           INSERT INTO typed VALUES
             (1.5, 0.1, 72.123456, 1.5, 18446744073709551615, 42, true, '2024-05-01', '2024-05-01',
              '2024-05-01 10:00:00.5', '2024-05-01 10:00:00.000007', '-100:02:03.4', 2024, '{"b": 1.0}', 'red', 'x,y',
              '0b0e7a52-6d3c-4b53-9a55-3f4c1f0c9d10', '::1', 'Zoë'),
             (NULL, 1e15, 123456789, 0, 0, 0, false, '0000-00-00', '0000-00-00', '2024-05-01', NULL, '0:0', 0, '1',
              'green', '', NULL, NULL, '');"#,
    );
    let select = "SELECT *, b * 0.99, b / 1e20, b / 1e14, -c, a / 3, addtime(j, '1:1') FROM typed";
    let shown = subject.execute(select);
    assert!(shown.starts_with("1.500\t0.1\t72.1235\t1.50\t18446744073709551615\t00042\t1\t"), "{shown}");
    for mut client in [subject.reader(), subject.writer()] {
        client.gives(select, &[], &shown);
    }
    let mut client = subject.writer();
    client.gives(
        "CREATE TEMPORARY TABLE flags (a BIT(9)); INSERT INTO flags VALUES (257); SELECT * FROM flags",
        &[],
        "257",
    );
}

#[test]
fn sqlite_numbers_are_what_its_own_cast_gives() {
    let subject = Subject::of(Kind::Sqlite).unwrap();
    subject.reader().gives(
        "SELECT 1.0, 72.5, 1e30, 9007199254740993",
        &[],
        "1.0\t72.5\t1.0e+30\t9007199254740993",
    );
}

#[test]
fn odbc_values_are_the_drivers_text() {
    let Some(subject) = Subject::of(Kind::Odbc) else { return };
    let select = r#"SELECT 1.5::numeric(6,3), DATE '2024-05-01', TIMESTAMP '2024-05-01 10:00:00.5', true,
        '{"a":1}'::jsonb, ARRAY[1,2]"#;
    subject.reader().gives(select, &[], "1.500\t2024-05-01\t2024-05-01 10:00:00.5\t1\t{\"a\": 1}\t{1,2}");
}

#[test]
fn a_blob_is_text_if_it_can_be_and_otherwise_hex() {
    for subject in Subject::all() {
        let select = match subject.kind {
            Kind::Postgres | Kind::Odbc => r"SELECT '\x4d53487cc3ab0d'::bytea, '\xff00'::bytea, '\x41'::text",
            Kind::MariaDb | Kind::Sqlite => r"SELECT x'4d53487cc3ab0d', x'ff00', x'5c783431'",
        };
        subject.reader().gives(select, &[], "MSH|ë\r\tff00\t\\x41");
    }
}

#[test]
fn null_is_not_text_and_columns_need_no_rows() {
    for subject in Subject::all() {
        let long = "é".repeat(500_000);
        let sql = "SELECT NULL AS a, '' AS b, 'NULL' AS c, '${}' AS d; SELECT 1 AS née, 2 AS née WHERE 1 = 0";
        let sets = subject.reader().sets(sql, &[&long]);
        assert!(
            sets[0].rows == [[None, Some(String::new()), Some("NULL".into()), Some(long)]],
            "{:?}",
            subject.kind
        );
        assert_eq!(sets[1].columns, ["née", "née"]);
        assert_eq!((sets[1].rows.len(), sets[1].affected), (0, None));
    }
}

#[test]
fn a_blob_is_the_same_in_postgres_escape_format() {
    let Some(subject) = Subject::of(Kind::Postgres) else { return };
    let mut client =
        Client::connect(&format!("{}?options=-cbytea_output%3Descape", subject.address), false).unwrap();
    client.gives(r"SELECT '\x5c78c3ab0d'::bytea, '\xff00'::bytea", &[], "\\xë\r\tff00");
}

#[test]
fn sqlite_does_not_take_a_misspelt_column_for_a_string() {
    let subject = Subject::of(Kind::Sqlite).unwrap();
    subject.reader().gives(r#"SELECT "name" FROM (SELECT 'Testone' AS name)"#, &[], "Testone");
    subject.reader().fails(
        r#"SELECT "nmae" FROM (SELECT 'Testone' AS name)"#,
        &[],
        ErrorKind::Refused,
        "nmae",
    );
}
