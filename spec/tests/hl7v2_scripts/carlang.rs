//! Carlang and the last-message variables, with the worked examples of Caristix Test's manual.

use assay_spec::mllp::MllpStub;
use assay_spec::{Reply, Stub};
use serde_json::json;

use crate::{Bench, Expect, message, messages};

const SEND: &str = "operation: {type: hl7v2-send, label: Send Task 1, sourceId: it}";
const RECEIVE: &str = "operation: {type: hl7v2-receive, count: 2}";

#[test]
fn fields_of_another_task_are_paired_message_by_message() {
    let joined = r#"'@HL7("/S/Test 1/Send Task 1","PID.3.1")-@HL7(“Send Task 1″,”MSH.10″)'"#;
    for (suffix, result) in [("", "pass"), ("0", "fail")] {
        let engine = move |it: &str| {
            let id = assay_spec::mllp::control_id(it);
            vec![format!("{it}Z01|MRN{id}-{id}{suffix}\r")]
        };
        let bench = Bench::with(messages(1..=2)).head("title: S").through(engine);
        bench.run(&[SEND, RECEIVE, &format!("assert: {{field: Z01.1, value: {joined}}}")]).ends(result, "");
    }
}

/// What PID-5 of a second message is when it is set to this.
fn set_to(value: &str, head: &str) -> Result<String, String> {
    let peer = MllpStub::accepting();
    let stub =
        Stub::start(|_| Reply::json(200, &json!({"resourceType": "Patient", "name": [{"family": "A&B"}]})));
    let bench = Bench::with(messages(1..=2).replace("Testpatient", "T\\S\\p"))
        .head(head)
        .sending_to(&peer)
        .option("--url", stub.url());
    let second =
        format!("operation: {{type: hl7v2-send, text: {:?}, set: {{PID.7: {value:?}}}}}", message("3"));
    let run = bench.run(&[SEND, "operation: {type: read, url: Patient/a, label: Read}", &second]);
    let sent = peer.messages().get(2).map(|message| message.split('|').nth(18).unwrap().to_owned());
    sent.ok_or(run.report.to_string())
}

#[test]
fn each_function_gives_a_value_that_keeps_its_meaning() {
    for (call, expected) in [
        (r#"@HL7("Send Task 1"[2],"PID.5")"#, r"T\S\p^Invented"),
        (r#"@HL7("Send Task 1"[R2],"MSA.2")"#, "2"),
        ("${CxLastOutboundMessage[%PID.3%]}", "MRN2^^^A"),
        (r#"@JSON("Read","$.name[*].family")"#, r"A\T\B"),
        ("@XML('Read'[R],'Patient/name/family/@value')", r"A\T\B"),
        (r#"@EncodeBase64(@JSON("$.name[0].family"))"#, "QSZC"),
        (r#"@ConvertDateTime("20200428011122-0500", "HL7", "FHIR")"#, "2020-04-28T01:11:22-05:00"),
        (r#"@ConvertDateTime("2021-04-20", "yyyy-MM-dd", "MM-dd-yyyy")"#, "04-20-2021"),
        (r#"@ConvertDateTime("4/2/2021 1:05 PM", "M/d/yyyy h:mm tt", "HL7")"#, "20210402130500"),
        (r#"@ConvertDateTime("2021-04-20", "FHIR", "HL7")"#, "20210420"),
        ("a@Value.example (b)", "a@Value.example (b)"),
    ] {
        assert_eq!(set_to(call, "").as_deref(), Ok(expected), "{call}");
    }
    assert!(set_to(r#"@Value("Read")"#, "").unwrap().starts_with(r#"{"resourceType""#));
}

#[test]
fn what_cannot_be_reached_is_named() {
    for (call, fault) in [
        (r#"@HL7("Send Task 2","PID.5")"#, "did you mean `Send Task 1`"),
        (r#"@HL7("Send Task 1"[3],"PID.5")"#, "has no message 3"),
        (r#"@HL7("/Other/Test 1/Send Task 1","PID.5")"#, "cannot read the steps of `Other`"),
        (r#"@JSON("Read","$.gender")"#, "has no `$.gender`"),
        (r#"@ConvertDateTime("20-04-2021", "yyyy-MM-dd", "HL7")"#, "is not written as"),
        ("${CxLastInboundMessage[%PID.3%]}", "no message has been received yet"),
    ] {
        let report = set_to(call, "").unwrap_err();
        assert!(report.contains(fault), "{call}: {report}");
    }
}

#[test]
fn a_generators_format_is_structure_and_its_parts_are_text() {
    let parts = r#"parts: [{table: {add: ["O'Test & Sons^<x>"]}}, {string: {text: Jo}}], format: "{0}^{1}""#;
    let generated = |keys: &str| set_to("${v}", &format!("variable: {{name: v, generate: {{{keys}}}}}"));
    assert_eq!(generated(parts).unwrap(), r"O'Test \T\ Sons\S\<x>^Jo");
    assert_eq!(generated("dateTime: {from: field, min: -2, max: -2, format: yyyyMMdd}").unwrap(), "19691230");
}
