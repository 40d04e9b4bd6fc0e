use assay_spec::mllp::MllpStub;
use assay_spec::{Reply, Stub};
use serde_json::json;

use crate::{Bench, Expect, SEND, message, messages};

const RESULT: &str = "MSH|^~\\&|S|S|R|R|20240309143000-0330||ORU^R01|1|P|2.5.1\r\
    PID|1||A^^^X~007^^^Y||Tester \\T\\ Sons^Jo^^||19700101|F|\"\"|\r\
    OBX|1|NM|a||+1.50||||||F\rOBX|2|NM|b||12~30||||||F\rOBX|3|ST|c||<5||||||P\r";

/// Checks that the first assert of each pair holds of the fixture, and that the second has the given result.
fn twins(content: &str, other_result: &str, pairs: &[(&str, &str)]) {
    let asserts = || pairs.iter().flat_map(|&(a, b)| [a, b]);
    let run = Bench::with(content).run_asserts(asserts());
    for ((assert, result), expected) in
        asserts().zip(run.test_results()).zip(["pass", other_result].iter().cycle())
    {
        assert_eq!(result, *expected, "{assert}\n{}", run.console);
    }
}

#[test]
fn every_operator_holds_and_fails() {
    twins(
        RESULT,
        "fail",
        &[
            ("field: PID.5.1, value: Tester & Sons", "field: PID.5.1, value: Tester"),
            (
                r"field: PID-5, operator: '=', value: 'Tester \T\ Sons^Jo^'",
                "field: 'PID.3[2].1', operator: is, value: 7",
            ),
            ("field: PID.8, operator: is not, value: M", "field: PID.8, operator: is not, value: F"),
            ("field: OBX.5, operator: '<', value: 1.6", "field: OBX.5, operator: '<', value: 1.5"),
            ("field: OBX.5, operator: '<=', value: 1.5", "field: 'OBX[3].5', operator: '<=', value: 9"),
            ("field: 'OBX[2].5', operator: '>', value: 9", "field: 'OBX[2].5', operator: is not >, value: 9"),
            ("field: OBX.5, operator: '>=', value: 1.5", "field: OBX.6, operator: '>=', value: 0"),
            (
                "field: MSH.7, operator: '>', value: '202403091700+0000'",
                "field: MSH.7, operator: '>', value: '202403091900+0000'",
            ),
            (
                "field: PID.5.1, operator: like, value: Sons",
                "field: PID.5.1, operator: is not like, value: Sons",
            ),
            ("field: PID.9, operator: present", "field: PID.10, operator: present"),
            ("field: OBX, operator: is present", "field: NK1, operator: present"),
            ("field: PID.30, operator: empty", "field: PID.9, operator: empty"),
            ("field: PID.8, operator: in, value: 'M,F'", "field: PID.8, operator: is not in, value: 'M,F'"),
            (
                "field: PID.8, operator: inTable, value: 0001",
                "field: PID.5.2, operator: in table, value: 0001",
            ),
            (
                "field: PID.5.2, operator: matches, value: '(?<=J)o$'",
                "field: PID.5.2, operator: matches, value: '^(?!Jo)'",
            ),
        ],
    );
}

#[test]
fn a_rule_can_be_about_one_any_or_all_repetitions() {
    twins(
        RESULT,
        "fail",
        &[
            ("field: 'PID.3[any].4', value: Y", "field: 'PID.3[all].4', value: Y"),
            ("field: 'OBX[all].3', operator: present", "field: 'OBX[all].11', value: F"),
            (
                "field: 'OBX[any].5[all]', operator: '>', value: 10",
                "field: 'OBX[any].5[all]', operator: '>', value: 20",
            ),
            ("field: 'OBX[all].5[any]', operator: present", "field: 'OBX[all].6[any]', operator: empty"),
            ("field: 'OBX[2].5[2]', value: 30", "field: 'NTE[all].3', operator: empty"),
        ],
    );
    twins(
        "MSH|^~\\&\rOBX|1||||a\rOBX|2\r",
        "fail",
        &[("field: 'OBX[any].5[all]', value: a", "field: 'OBX[all].5[all]', value: a")],
    );
}

#[test]
fn fhirpath_joins_rules_and_converts_dates() {
    twins(
        RESULT,
        "fail",
        &[
            (
                r#"expression: "field('PID.8') = 'M' or (field('OBX[*].3').count() = 3 and field('PID.9').exists())""#,
                r#"expression: "field('PID.10').exists()""#,
            ),
            (
                r#"expression: "field('PID.7').fromV2Date() = @1970-01-01""#,
                r#"expression: "field('PID.7').fromV2Date() > @1970-01-01""#,
            ),
            (
                r#"expression: "field('MSH.7').fromV2Date() = @2024-03-09T18:00:00Z""#,
                r#"expression: "field('MSH.7').substring(0, 12).fromV2Date('+01:00') = @2024-03-09T18:00:00Z""#,
            ),
            (
                r#"expression: "field('PID.7') = @1970-01-01.toV2Date()""#,
                r#"expression: "field('PID.5.2').inTable('0001')""#,
            ),
            (r#"expression: "text().contains('|ORU^')""#, r#"expression: "text().contains('|ADT^')""#),
        ],
    );
}

#[test]
fn a_slip_is_an_error_and_never_an_empty_value() {
    twins(
        RESULT,
        "error",
        &[
            ("field: ZZZ.1, operator: empty", "field: PDI.3, operator: empty"),
            ("field: PID.3.9, operator: empty", "field: PID.3.x, operator: empty"),
            (
                "field: PID.8, operator: is not in table, value: 0004",
                "field: PID.8, operator: is not in table, value: 9998",
            ),
            (
                "field: PID.8, operator: notMatches, value: M",
                "field: PID.8, operator: notMatches, value: '('",
            ),
            ("field: OBX.5, operator: '<', value: 2", "field: OBX.5, operator: '<', value: two"),
            (r#"expression: "field('NK1.1').empty()""#, "expression: name.empty()"),
        ],
    );
}

#[test]
fn an_assert_names_the_message_that_broke_it_or_picks_one() {
    twins(
        &messages([1, 2, 3]),
        "fail",
        &[
            ("field: MSH.10, value: 2, message: any", "field: MSH.10, value: 4, message: any"),
            ("field: MSH.10, value: 1, message: first", "field: MSH.10, value: 1, message: last"),
            ("field: MSH.10, value: 3, message: 3", "field: PID.8, value: F, message: 4"),
            ("count: 3", "count: 3, operator: '>'"),
        ],
    );
    let run = Bench::with(messages([1, 2, 3]))
        .sending_to(&MllpStub::accepting())
        .run(&[SEND, "assert: {direction: request, field: PID.3.1, value: MRN1}"]);
    ["message 2 of 3 (MSH-10 2): expected PID-3.1 ID Number", "same for 1 more message"]
        .into_iter()
        .for_each(|it| run.ends("fail", it));
}

#[test]
fn messages_of_two_steps_pair_by_position_or_by_key() {
    let reversed = Bench::with(messages([1, 2]))
        .through(|own| if own.contains("MRN1") { Vec::new() } else { vec![message("2"), message("1")] });
    let run = |pairing: &str| {
        let assert = format!("assert: {{expression: \"field('PID.3') = %sent.field('PID.3')\", {pairing}}}");
        reversed.run(&[SEND, "operation: {type: hl7v2-receive, count: 2}", &assert])
    };
    run("pairBy: MSH.10").ends("pass", "");
    run("message: all").ends("fail", "message 1 of 2");
}

#[test]
fn values_cross_between_v2_and_fhir() {
    let server = Stub::start(|_| {
        Reply::json(
            200,
            &json!({"resourceType": "Patient", "birthDate": "1970-01-01", "name": [{"family": "Other"}]}),
        )
    });
    let bench = Bench::with(message("1")).sending_to(&MllpStub::accepting()).option("--url", server.url());
    let run = bench.head("variable: {name: mrn, sourceId: sent, field: PID.3.1}").run(&[
        SEND,
        "operation: {type: read, url: 'Patient/${mrn}', responseId: stored}",
        "assert: {expression: \"birthDate = %sent.field('PID.7').fromV2Date()\"}",
        "assert: {sourceId: sent, expression: \"field('PID.7') = %stored.birthDate.toV2Date()\"}",
        "assert: {expression: \"name.family = %sent.field('PID.5.1')\"}",
    ]);
    assert_eq!(run.action_results(), ["pass", "pass", "pass", "pass", "fail"]);
    assert_eq!(server.lines(), ["GET Patient/MRN1"]);
}

#[test]
fn a_message_is_held_to_the_standard_or_to_a_profile() {
    let valid = "MSH|^~\\&|S|S|R|R|20240101||ACK^A01^ACK|1|P|2.5.1\rMSA|AA|1\r";
    let check = |content: &str, keys: &str| {
        let bench = Bench::with(content).option("-P", "sandbox");
        bench.workspace.write("profile.xml", PROFILE);
        bench.run(&[&format!("assert: {{sourceId: it, {keys}}}")])
    };
    assert_eq!(check(valid, "validateProfileId: standard").code, 0);
    check(&valid.replace("|20240101|", "|20240231|"), "validateProfileId: standard").ends("fail", "MSH[1].7");
    check(valid, "validateProfileId: profile.xml").ends("fail", "ERR");
    check(valid, "validateProfileId: absent.xml").ends("error", "absent.xml");
    check(valid, "validateProfileId: standard, severity: {nonsense: error}").ends("error", "nonsense");
}

const PROFILE: &str = r#"<HL7v2xConformanceProfile HL7Version="2.5.1">
  <HL7v2xStaticDef MsgType="ACK" EventType="A01" MsgStructID="ACK">
    <Segment Name="MSH" Usage="R" Min="1" Max="1"/><Segment Name="MSA" Usage="R" Min="1" Max="1"/>
    <Segment Name="ERR" Usage="R" Min="1" Max="1"/>
  </HL7v2xStaticDef>
</HL7v2xConformanceProfile>"#;

#[test]
fn a_field_is_read_as_the_standard_means_it() {
    twins(
        &RESULT.replace("|F|\"\"|", "|F^Female|\"\"|"),
        "fail",
        &[
            (
                "field: PID.8, operator: inTable, value: 0001",
                "field: PID.8.2, operator: inTable, value: 0001",
            ),
            ("field: PID.5.1, operator: like, value: Sons", "field: PID.5.1, operator: like, value: Sons^"),
            ("field: 'OBX[2].5[all]', operator: present", "field: 'OBX[2].6[all]', operator: present"),
        ],
    );
    twins(
        "MSH|^~\\&|||||||ADT^A01|1|P|2.3\rQQQ|1\r",
        "error",
        &[
            ("field: QQQ.2, operator: empty", "field: QQR.2, operator: empty"),
            ("field: SPM.1, operator: empty", "field: PID.300, operator: empty"),
        ],
    );
}

#[test]
fn a_scripts_own_tables_come_before_the_standards() {
    let tables = r#"<Specification><hl7tables><hl7table id="0001"><tableElement code="Q"/></hl7table></hl7tables></Specification>"#;
    let bench = Bench::with(message("1").replace("|F\r", "|Q\r")).option("-P", "sandbox");
    bench.workspace.write("own/profile.xml", PROFILE);
    bench.workspace.write("own/tables.xml", tables);
    let in_table = "assert: {sourceId: it, field: PID.8, operator: inTable, value: 0001}";
    bench.run(&[in_table]).ends("fail", "");
    let bench = bench
        .head("profile: {id: mine, reference: own}\nvariable: {name: sex, generate: {table: {code: 0001}}}");
    bench.run(&[in_table, "assert: {sourceId: it, field: PID.8, value: '${sex}'}"]).ends("pass", "");
    bench.run(&["assert: {sourceId: it, validateProfileId: mine}"]).ends("fail", "not valid against own");
}
