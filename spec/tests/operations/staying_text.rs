//! A value is text wherever it lands.

use assay_spec::database::{MariaDb, Postgres};
use assay_spec::mllp::MllpStub;
use assay_spec::{Reply, Stub};

use crate::{ADMIT, Bench};

const VALUES: [&str; 4] =
    ["O'Test & Sons^<x>", "=1+1", "'); DROP TABLE t; -- \\", "$(touch x) `id` \"${y}\" é"];

#[test]
fn in_v2_xml_json_a_command_and_javascript() {
    let peer = MllpStub::accepting();
    let echo = Stub::bare(|request| Reply::of(200, "text/plain", request.text()));
    let same = "assert: {javascript: \"context.taskResult === context.variable('it')\"}";
    for value in VALUES {
        let message = ADMIT.replace("2.5.1", "2.5.1||||||UNICODE UTF-8").replace("Testpatient", "${it}");
        let bench = Bench::default().file("it.hl7", message).head("fixture: {id: message, resource: it.hl7}");
        let addresses = ["--mllp", &peer.address(), "--http", &echo.url(), "--allow-commands"];
        let bench = bench.options(&addresses).options(&["--var", &format!("it={value}")]);
        let actions = [
            "operation: {type: hl7v2-send, sourceId: message}",
            "assert: {direction: request, field: PID.5.1, value: '${it}'}",
            "assert: {direction: request, field: PID.5.2, value: Invented}",
            "operation: {type: http, text: '<a b=\"${it}\">${it}</a>'}",
            "assert: {expression: \"xpath('/a/@b') = %it and xpath('/a') = %it\"}",
            "operation: {type: http, body: {a: '${it}'}}",
            "assert: {path: $.a, value: '${it}'}",
            "operation: {type: command, program: printf, argument: ['%s', '${it}']}",
            same,
        ];
        bench.ends(&actions, "pass", "");
        bench.ends(
            &["operation: {type: command, program: printf, argument: ['%s.', '${it}']}", same],
            "fail",
            "",
        );
    }
    assert!(peer.messages()[0].contains(r"O'Test \T\ Sons\S\<x>^Invented"));
}

#[test]
fn in_sql() {
    let (postgres, mariadb) = (Postgres::start(), MariaDb::start());
    let servers = postgres.iter().map(Postgres::url).chain(mariadb.iter().map(MariaDb::url));
    for address in servers.chain(["sqlite:empty.db".into()]) {
        for value in VALUES {
            let bench = Bench::default().file("empty.db", "").options(&[
                "--sql",
                &address,
                "--var",
                &format!("it={value}"),
            ]);
            bench.judges(
                "{type: sql, query: \"SELECT ${it} AS bare, '<${it}>' AS quoted\"}",
                "pass {column: bare, value: '${it}'}\npass {column: quoted, value: '<${it}>'}\nfail {column: quoted, value: '${it}'}",
            );
        }
    }
}
