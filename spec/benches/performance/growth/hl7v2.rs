//! Commands on long HL7 v2 messages, and on many.

use assay_spec::Workspace;
use assay_spec::mllp::MllpStub;

use super::{Job, cost, cost_afresh};
use crate::cost::Cost;
use crate::inputs::{EVERY_REPORT, SEND_ALL, admission};

pub const JOBS: &[Job] = &[
    Job(
        &[
            "`validate` a v2 result",
            "… with an error in each segment",
            "`eval` a field of each segment",
            "`convert` it to XML",
            "`run`: send it to the sandbox, and check what is forwarded",
            "… compare it with one that differs in each segment",
        ],
        1_000,
        "OBX",
        long_message,
    ),
    Job(&["`run`: send a file of v2 messages", "`validate` the file"], 10_000, "messages", many),
    Job(&["`generate message`"], 1_000, "messages", generated),
];

fn long_message(workspace: &Workspace, segments: usize) -> Vec<Cost> {
    let start = "MSH|^~\\&|LAB|WEST|EHR|WEST|20240101120000||ORU^R01^ORU_R01|1|P|2.5.1\r\
                 PID|1||MRN1^^^WEST^MR||Testpatient^Invented\rOBR|1||F1|PANEL^Panel^L\r";
    let result = |number| format!("OBX|{}|NM|C{number}^Test^L||{number}.5|mg|||||F\r", number % 9_999 + 1);
    let message = start.to_owned() + &String::from_iter((0..segments).map(result));
    workspace.write("bad.hl7", message.replace(".5|mg", "x|mg"));
    workspace.write("result.hl7", message);
    let check = |assert: &str, code| {
        let script = format!(
            "resourceType: TestScript\nfixture: [{{id: it, resource: result.hl7}}, {{id: other, resource: bad.hl7}}]\n\
             test: {{action: [operation: {{type: hl7v2-send, sourceId: it}}, assert: {{field: MSA.1, value: AA}}, \
             operation: {{type: hl7v2-receive, count: 1}}, assert: {{{assert}}}]}}"
        );
        workspace.write("send.yaml", script);
        cost(workspace, &format!("run send.yaml -P sandbox {EVERY_REPORT}"), code)
    };
    vec![
        cost(workspace, "validate result.hl7", 0),
        cost(workspace, "validate bad.hl7", 1),
        cost(workspace, "eval OBX[*].5 result.hl7", 0),
        cost(workspace, "convert result.hl7 --force --out result.xml", 0),
        check("field: 'OBX[all].11', value: F", 0),
        check("expected: other", 1),
    ]
}

fn many(workspace: &Workspace, messages: usize) -> Vec<Cost> {
    workspace.write("all.hl7", String::from_iter((0..messages).map(admission)));
    workspace.write("send.yaml", SEND_ALL);
    let receiver = MllpStub::accepting();
    vec![
        cost(workspace, &format!("run send.yaml --mllp {}", receiver.address()), 0),
        cost(workspace, "validate all.hl7", 0),
    ]
}

fn generated(workspace: &Workspace, messages: usize) -> Vec<Cost> {
    vec![cost_afresh(
        workspace,
        &format!("generate message A01 --count {messages} --seed 1 --force --out {{round}}.hl7"),
    )]
}
