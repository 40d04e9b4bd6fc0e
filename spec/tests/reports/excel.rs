use assay_spec::Workspace;
use assay_spec::mllp::MllpStub;
use calamine::{Reader, Xlsx, open_workbook};

use crate::{lacking, reads};

const NAME: usize = 0;
const STATUS: usize = 1;
const DOCUMENTATION: usize = 2;
const CONFIGURATION: usize = 3;
const EXECUTION: usize = 4;
const VALIDATION: usize = 5;
const TIME: usize = 6;

const SENDING: &str = r#"resourceType: TestScript
fixture: {id: two, resource: two.hl7}
variable:
  - {name: mrn, generate: {number: {min: 71001, max: 71009}, order: sequence}}
  - {name: family, defaultValue: "O'Test & Sons^<x>"}
test:
  name: Admit
  repeat: 2
  instantiate: true
  action:
    - operation: {type: hl7v2-send, sourceId: two, label: Send both, description: =1+1, waitAfter: 20ms}
    - assert: {field: MSA.1, value: AA}
    - assert: {field: PID.3, value: "71001", direction: request}
"#;

fn details(workspace: &Workspace) -> Vec<Vec<String>> {
    sheet(workspace, "Execution Details").split_off(1)
}

fn sheet(workspace: &Workspace, name: &str) -> Vec<Vec<String>> {
    let mut workbook: Xlsx<_> = open_workbook(workspace.path().join("out.xlsx")).unwrap();
    let range = workbook.worksheet_range(name).unwrap();
    range.rows().map(|row| row.iter().map(ToString::to_string).collect()).collect()
}

fn sent(options: &[&str]) -> (Workspace, MllpStub) {
    let (workspace, stub) = (Workspace::default(), MllpStub::accepting());
    workspace.write("send.yaml", SENDING);
    workspace.write(
        "two.hl7",
        "MSH|^~\\&|||||2024||ADT^A01|${controlId}|T|2.5.1\nPID|||${mrn}||${family}\n".repeat(2),
    );
    let run = workspace
        .run(&[&["send.yaml", "--mllp", &stub.address(), "--report-xlsx", "out.xlsx"], options].concat());
    assert_eq!(run.test_results(), ["pass", "fail"], "{}", run.console);
    (workspace, stub)
}

#[test]
fn an_operation_shows_what_was_written_what_was_sent_and_what_came_of_it() {
    let (workspace, stub) = sent(&[]);
    let rows = details(&workspace);
    let expected = [(&rows[3], "71001", "pass"), (&rows[5], "71002", "fail")];
    for ((row, mrn, status), messages) in expected.into_iter().zip(stub.messages().chunks(2)) {
        assert_eq!([&row[NAME], &row[STATUS], &row[DOCUMENTATION]], ["Send both", status, "=1+1"]);
        let values = format!("${{mrn}} = {mrn}\n${{family}} = O'Test & Sons^<x>");
        for part in [&stub.address(), "sourceId: two", "PID|||${mrn}||${family}", &values] {
            assert!(row[CONFIGURATION].contains(part), "{part}: {row:?}");
        }
        assert_eq!(row[EXECUTION].replace("\r\n", "\r"), messages.concat());
        assert_eq!(row[VALIDATION].matches("MSA|AA|").count(), 2);
        assert_eq!(row[VALIDATION].contains("FAIL"), status == "fail");
        assert!(row[TIME].parse::<f64>().unwrap() >= 0.02);
    }
    workspace.write("out.xlsx", "");
    workspace.assay(&["report", "--report-xlsx", "out.xlsx"]).output().unwrap();
    assert_eq!(details(&workspace), rows);
}

#[test]
fn without_content_neither_the_workbook_nor_the_record_has_a_value() {
    let (workspace, _) = sent(&["--no-content", "--record", "kept"]);
    let rows = details(&workspace);
    assert!(rows[3][NAME] == "Send both" && rows[3][EXECUTION].contains("withheld"), "{rows:?}");
    let all = rows.concat().concat() + &workspace.read("kept/events.jsonl");
    assert!(!["O'Test", "= 7100", "\"7100", "PID|"].iter().any(|text| all.contains(text)), "{all}");
}

#[test]
fn secrets_are_masked_and_a_one_line_script_shows_only_the_operation() {
    let (workspace, stub) = (Workspace::default(), lacking(&[]));
    let script = serde_json::json!({
        "resourceType": "TestScript",
        "variable": [{"name": "sessionToken", "defaultValue": "in-a-variable"}, {"name": "id", "defaultValue": "plain"}],
        "test": [{"name": "Read", "action": [
            {"operation": {"type": "read", "resource": "Patient", "params": "/${id}", "description": "}${sessionToken}",
                "requestHeader": [{"field": "X-Api-Key", "value": "in-the-script"}]}},
            {"assert": {"response": "okay", "label": "further on"}},
        ]}],
    });
    workspace.write("read.json", script.to_string());
    assert_eq!(workspace.run(&["read.json", "--url", &stub.url(), "--report-xlsx", "out.xlsx"]).code, 0);
    let row = details(&workspace).pop().unwrap();
    assert!(row[CONFIGURATION].contains("${id} = plain\n${sessionToken} = ****"), "{row:?}");
    assert!(
        row[CONFIGURATION].contains(r#""value":"****"}]}"#) && !row[CONFIGURATION].contains("further on"),
        "{row:?}"
    );
    assert!(
        row[EXECUTION].contains("/Patient/plain\n") && !row.concat().contains("in-the-script"),
        "{row:?}"
    );
}

#[test]
fn a_comparison_has_a_part_for_each_preset() {
    let (workspace, stubs) = (Workspace::default(), [lacking(&[]), lacking(&["one"])]);
    workspace.write("read.yaml", reads(&["one"]));
    for (name, stub) in ["good", "bad"].iter().zip(&stubs) {
        workspace.write(&format!("{name}.yaml"), format!("url: {}", stub.url()));
    }
    let compare = ["compare", "read.yaml", "-P", "good.yaml", "-P", "bad.yaml", "--report-xlsx", "out.xlsx"];
    assert_eq!(workspace.assay(&compare).output().unwrap().status.code(), Some(1));
    let rows = details(&workspace);
    assert_eq!(rows.iter().map(|row| &*row[STATUS]).collect::<Vec<_>>(), [["pass"; 4], ["fail"; 4]].concat());
    assert!(rows[0][NAME].ends_with("good") && rows[7][VALIDATION].contains("404 Not Found"), "{rows:?}");
    let matrix = sheet(&workspace, "Comparison");
    assert_eq!(matrix[0], ["Test", "Script", "Agreement", "good", "bad", "Details"]);
    assert_eq!(matrix[1][..5], ["one", "read.yaml", "results differ", "pass", "fail"]);
    assert!(matrix[1][5].contains("status: 200 on good, 404 on bad"), "{matrix:?}");
}
