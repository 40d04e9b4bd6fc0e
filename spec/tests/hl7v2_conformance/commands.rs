//! Inputs, options, output and bad input, on messages of our own.

use std::io::Write;
use std::process::Stdio;

use assay_spec::Workspace;

use crate::outcomes;

const GOOD: &str =
    "MSH|^~\\&|||||20240101||ADT^A01^ADT_A01|1|P|2.5.1\rEVN||20240101\rPID|||A~B||Invented^Anna\rPV1||I\r";
const PROFILE: &str = r#"<HL7v2xConformanceProfile><HL7v2xStaticDef MsgType="ADT" EventType="A01">
<Segment Name="MSH" Usage="R" Max="1"/><Segment Name="EVN" Usage="R" Max="1"/><Segment Name="PID" Usage="R" Max="1"/>
<Segment Name="PV1" Usage="R" Max="1"><Field/><Field Name="Class" Datatype="IS" Table="0004"/></Segment>
</HL7v2xStaticDef></HL7v2xConformanceProfile>"#;
const TABLES: &str = r#"<Specification><hl7tables><hl7table id="0004"><tableElement code="O"/></hl7table></hl7tables></Specification>"#;

/// The exit code, then standard output followed by standard error.
fn run(workspace: &Workspace, arguments: &str, input: impl AsRef<[u8]>) -> (i32, String) {
    let mut command = workspace.assay(&arguments.split(' ').collect::<Vec<_>>());
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The command may end before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn says(workspace: &Workspace, arguments: &str, input: impl AsRef<[u8]>, code: i32, text: &str) {
    let (actual, output) = run(workspace, arguments, input);
    assert!(actual == code && output.contains(text), "{actual}: {output}");
}

fn errors(output: &str) -> Vec<Vec<String>> {
    let counted =
        |issues: Vec<crate::Issue>| issues.into_iter().filter(|issue| issue.severity != "information");
    outcomes(output)
        .into_iter()
        .map(|it| counted(it).map(|it| format!("{} {} {}", it.line, it.code, it.location)).collect())
        .collect()
}

#[test]
fn a_batch_gives_one_outcome_for_each_message_and_a_bad_one_loses_no_other() {
    let batch = format!("BHS|^~\\&\r{GOOD}MSH|&&&&|\r{}BTS|7\r", GOOD.replace("~B", "~B^^^^^^20241301"));
    let (code, output) = run(&Workspace::default(), "validate - --format json", batch);
    assert_eq!(code, 1);
    let errors = errors(&output);
    assert_eq!((errors.len(), errors[0].len(), errors[1].len()), (3, 0, 1));
    assert!(errors[1][0].starts_with("6 "));
    assert_eq!(errors[2], ["9 format PID[1].3[2].7", "11 batch-count "]);
}

#[test]
fn the_console_names_the_field_and_points_at_it() {
    let expected = "standard input:8:5: error[format] PV1[1].1[1]\n";
    let second = GOOD.replace("PID|||A~B||Invented^Anna\rPV1||I", "PID|||A||Invented\rPV1|x|I");
    let (code, output) =
        run(&Workspace::default(), "validate -", format!("{GOOD}{second}").replace('\r', "\r\n"));
    assert_eq!(code, 1);
    assert!(output.starts_with(expected), "{output}");
    assert!(
        output.contains("PV1-1 Set ID - PV1 is") && output.contains("  | PV1|x|I\n  |     ^\n"),
        "{output}"
    );
}

#[test]
fn a_folder_may_mix_standards_and_forms() {
    let workspace = Workspace::default();
    workspace.write("data/a.hl7", GOOD);
    workspace.write("data/b.ER7", GOOD.repeat(2));
    workspace.write("data/c.json", r#"{"resourceType": "Patient"}"#);
    says(&workspace, "convert data/a.hl7 --out data/d.xml", "", 0, "");
    says(&workspace, "convert data/b.ER7 --to positional-xml --out data/e.xml", "", 0, "");
    says(&workspace, "validate data", "", 0, "7 valid");
}

#[test]
fn a_finding_in_xml_has_the_line_of_its_segment_there() {
    let workspace = Workspace::default();
    workspace.write("a.hl7", GOOD.replace("PV1||I", "PV1|x|I"));
    let (_, xml) = run(&workspace, "convert a.hl7", "");
    let line = 1 + xml.lines().position(|line| line.trim() == "<PV1>").unwrap();
    let (_, output) = run(&workspace, "validate - --format json", xml);
    assert_eq!(errors(&output), [[format!("{line} format PV1[1].1[1]")]]);
}

#[test]
fn options_decide_what_counts() {
    let workspace = Workspace::default();
    let long = GOOD.replace("|1|P|", "|123456789012345678901|P|");
    says(&workspace, "validate -", &long, 0, "warning[length] MSH[1].10[1]");
    says(&workspace, "validate - --severity length=error", &long, 1, "error[length]");
    says(
        &workspace,
        "validate - --severity lenght=error",
        &long,
        2,
        "no HL7 v2 finding has the code `lenght`",
    );
    says(&workspace, "validate -", GOOD.replace('\r', "\n"), 0, "1 valid");
    says(&workspace, "validate - --strict", GOOD.replace('\r', "\n"), 1, "error[line-end]");
    let latin: Vec<u8> =
        GOOD.replace("Anna", "Zo?").bytes().map(|byte| if byte == b'?' { 0xEB } else { byte }).collect();
    says(&workspace, "validate -", &latin, 1, "error[undecodable]");
    says(&workspace, "validate - --charset 8859/1", &latin, 0, "1 valid");
    says(&workspace, "eval PID.5.2 - --charset 8859/1", &latin, 0, "[\"Zoë\"]");
}

#[test]
fn a_table_file_is_named_or_lies_beside_its_profile() {
    let workspace = Workspace::default();
    workspace.write("one/profile.xml", PROFILE);
    workspace.write("tables.xml", TABLES);
    says(&workspace, "validate - --profile one/profile.xml", GOOD, 0, "not checked[unknown-table]");
    says(
        &workspace,
        "validate - --profile one/profile.xml --profile tables.xml",
        GOOD,
        1,
        "error[code] PV1[1].2[1]",
    );
    workspace.write("one/any-name.xml", TABLES);
    says(&workspace, "validate - --profile one/profile.xml", GOOD, 1, "error[code]");
    says(&workspace, "validate - --profile one", GOOD.replace("PV1||I", "PV1||O"), 0, "1 valid\n");
}

#[test]
fn a_profile_of_the_other_standard_or_a_broken_one_is_refused() {
    let workspace = Workspace::default();
    workspace.write("v2.xml", PROFILE);
    workspace.write("broken.xml", PROFILE.replace("\"PV1\" Usage=\"R\"", "\"PV1\" Usage=\"Q\""));
    says(&workspace, "validate - --profile v2.xml", r#"{"resourceType": "Patient"}"#, 2, "is not HL7 v2");
    says(&workspace, "validate - --profile Patient", GOOD, 2, "names only FHIR profiles");
    says(&workspace, "validate - --profile broken.xml", GOOD, 2, "broken.xml:3: Usage=\"Q\"");
    says(&workspace, "validate - --profile v2.xml --message-id other", GOOD, 2, "has no message `other`");
}

#[test]
fn a_file_without_a_message_never_passes() {
    let workspace = Workspace::default();
    for content in ["", "PID|1\r"] {
        workspace.write("none.hl7", content);
        says(&workspace, "validate none.hl7", "", 1, "there is no HL7 v2 message");
        says(&workspace, "eval PID.1 none.hl7", "", 2, "none.hl7:1: there is no HL7 v2 message");
    }
    says(&workspace, "validate -", "BHS|^~\\&\rBTS|0\r", 3, "Nothing was validated");
}

#[test]
fn eval_prints_one_array_for_all_messages() {
    let workspace = Workspace::default();
    says(&workspace, "eval PID-5.1 -", GOOD, 0, "[\"Invented\"]\n");
    says(&workspace, "eval PID.3[*] -", GOOD.repeat(2), 0, "[\"A\",\"B\",\"A\",\"B\"]\n");
    says(&workspace, "eval OBX.5 -", GOOD, 0, "[]\n");
    says(&workspace, "eval PID.x -", GOOD, 2, "PID.x");
}

#[test]
fn several_messages_survive_each_form() {
    let workspace = Workspace::default();
    let messages = format!("{GOOD}{}ZPI|a^b&c|x\\T\\y\\.br\\z|~r\r", GOOD.replace("Anna", "Zoë"));
    workspace.write("a.hl7", &messages);
    for form in ["xml", "positional-xml"] {
        says(&workspace, &format!("convert a.hl7 --to {form} --force --out a.xml"), "", 0, "");
        assert_eq!(run(&workspace, "convert a.xml", ""), (0, messages.clone()));
    }
    says(&workspace, "convert a.hl7 --to json", "", 2, "converts to er7, xml or positional-xml");
    workspace.write("a.json", r#"{"resourceType": "Patient"}"#);
    says(&workspace, "convert a.json --to er7", "", 2, "not a file of HL7 v2");
}
