//! Scripts whose asserts, files or data are large.

use std::fs;

use assay_packages::files_under;
use assay_spec::{Reply, Stub, Workspace};

use super::resources::document;
use super::{Job, command, cost, median};
use crate::cost::Cost;
use crate::inputs::{BUNDLE_ENTRIES, EVERY_REPORT, bundle, shared};

pub const JOBS: &[Job] = &[
    Job(
        &[
            "`minimumId` on a Bundle in another order",
            "… with a difference in each entry",
            "`expected` on that Bundle",
            "… with a difference in each entry",
            "XPath on a Bundle in JSON",
            "JSONPath on one in XML",
        ],
        2 * BUNDLE_ENTRIES,
        "entries",
        asserts,
    ),
    Job(&["`run`: send an attachment and check it, with every report"], 5, "MB", attachment),
    Job(&["`run` one script of many tests", "`lint` it", "`convert` it"], 2_000, "tests", long_script),
    Job(&["`run` a folder of scripts", "`coverage` of it"], 500, "scripts", many_scripts),
    Job(
        &["`run` with values from a CSV file", "… with an assert on each row of a query"],
        5_000,
        "rows",
        rows,
    ),
    Job(&["`lint` the published collections"], 462, "scripts", published),
];

fn asserts(workspace: &Workspace, entries: usize) -> Vec<Cost> {
    let mut whole = bundle(entries / BUNDLE_ENTRIES);
    whole["type"] = "collection".into();
    workspace.write("want.json", whole.to_string());
    assert!(command(workspace, "convert want.json --force --out want.xml").status().unwrap().success());
    let in_order = Reply::json(200, &whole);
    whole["entry"].as_array_mut().unwrap().reverse();
    let reversed = Reply::json(200, &whole);
    let changed = |reply: &Reply| {
        let text = String::from_utf8_lossy(&reply.body).replace("\"method\":\"POST\"", "\"method\":\"PUT\"");
        Reply::of(200, "application/fhir+json", text)
    };
    let check = |reply: Reply, assert: &str, code| {
        let stub = Stub::start(move |_| reply.clone());
        let script = format!(
            "resourceType: TestScript\nfixture: {{id: want, resource: want.json}}\n\
             test: {{action: [operation: {{type: read, resource: Bundle, params: /one}}, assert: {{{assert}}}]}}"
        );
        workspace.write("check.yaml", script);
        cost(workspace, &format!("run check.yaml --url {} {EVERY_REPORT}", stub.url()), code)
    };
    vec![
        check(reversed.clone(), "minimumId: want", 0),
        check(changed(&reversed), "minimumId: want", 1),
        check(in_order.clone(), "expected: want", 0),
        check(changed(&in_order), "expected: want", 1),
        check(
            in_order,
            "path: \"//fhir:Observation[fhir:status/@value='final']/fhir:id/@value\", operator: notEmpty",
            0,
        ),
        check(
            Reply::xml(200, &workspace.read("want.xml")),
            "path: \"$.entry[?(@.resource.status=='final')].resource.id\", operator: notEmpty",
            0,
        ),
    ]
}

fn attachment(workspace: &Workspace, megabytes: usize) -> Vec<Cost> {
    workspace.write("document.json", document(megabytes));
    let stub = Stub::start(|request| Reply::of(200, "application/fhir+json", request.body.clone()));
    let script = "resourceType: TestScript\nfixture: {id: it, resource: document.json}\n\
                  test: {action: [operation: {type: update, sourceId: it, params: /one}, assert: {minimumId: it}]}";
    workspace.write("send.yaml", script);
    vec![cost(workspace, &format!("run send.yaml --disposable --url {} {EVERY_REPORT}", stub.url()), 0)]
}

fn test(number: usize) -> String {
    format!(
        "  - name: Read {number}\n    requirement: https://example.org/rules/{number}\n    action:\n\
         \x20     - operation: {{type: read, resource: Patient, params: /absent{number}}}\n\
         \x20     - assert: {{response: notFound}}\n\
         \x20     - assert: {{expression: \"issue.where(code != 'c{number}').exists()\"}}\n"
    )
}

fn long_script(workspace: &Workspace, tests: usize) -> Vec<Cost> {
    let tests = String::from_iter((0..tests).map(test));
    workspace.write("long.yaml", format!("resourceType: TestScript\ntest:\n{tests}"));
    let lines =
        ["run long.yaml -P sandbox", "lint long.yaml", "convert long.yaml --force --out standard.xml"];
    lines.map(|line| cost(workspace, line, 0)).into()
}

fn many_scripts(workspace: &Workspace, scripts: usize) -> Vec<Cost> {
    for number in 0..scripts {
        let text = format!("resourceType: TestScript\ntest:\n{}", test(number));
        workspace.write(&format!("suite/{}/{number}.yaml", number / 50), text);
    }
    ["run suite -P sandbox --jobs 2", "coverage suite"].map(|line| cost(workspace, line, 0)).into()
}

fn rows(workspace: &Workspace, rows: usize) -> Vec<Cost> {
    let lines = String::from_iter((0..rows).map(|number| format!("m{number},Test{number}\n")));
    workspace.write("people.csv", format!("mrn,family\n{lines}"));
    let each_row = format!(
        "resourceType: TestScript\nvariable: {{name: mrn, generate: {{file: {{path: people.csv, column: mrn}}}}}}\n\
         test: {{repeat: {rows}, instantiate: true, action: \
         [operation: {{type: read, resource: Patient, params: '/${{mrn}}'}}, assert: {{response: notFound}}]}}"
    );
    workspace.write("file.yaml", each_row);
    let query = format!(
        "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {rows}) SELECT n FROM c"
    );
    let all_rows = format!(
        "resourceType: TestScript\n\
         test: {{action: [operation: {{type: sql, query: '{query}'}}, assert: {{column: n, operator: '>', value: '0'}}]}}"
    );
    workspace.write("query.yaml", all_rows);
    workspace.write("empty.db", "");
    ["run file.yaml -P sandbox", "run query.yaml --sql sqlite:empty.db"]
        .map(|line| cost(workspace, line, 0))
        .into()
}

/// Each copy has fixtures of its own, which are read again.
fn published(workspace: &Workspace, scripts: usize) -> Vec<Cost> {
    let (sample, copies) = (shared("suites"), scripts / 462);
    for file in files_under(sample.clone(), |_| true, |_| Ok(())).map(Result::unwrap) {
        let (path, content) = (file.strip_prefix(&sample).unwrap(), fs::read(&file).unwrap());
        (0..copies).for_each(|copy| _ = workspace.write(&format!("{copy}/{}", path.display()), &content));
    }
    // Each collection is a suite with a root of its own.
    let collections = |copy: usize| fs::read_dir(workspace.path().join(copy.to_string())).unwrap();
    let mut lint = command(workspace, "lint --report-json report.json");
    lint.args((0..copies).flat_map(collections).map(|entry| entry.unwrap().path()));
    let cost = median(&lint, 3);
    // The report has a line for each script, between its first and its last.
    assert_eq!(workspace.read("report.json").lines().count() - 2, scripts);
    vec![cost]
}
