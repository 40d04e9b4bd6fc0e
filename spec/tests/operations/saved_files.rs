//! A file as Windows, an editor or a paste leaves it gives the result of a clean one, or names its fault.

use crate::{ADMIT, Bench};

const PATIENT: &str = "resourceType: Patient\nname:\n  - family: Testé\n";
const SAYS_OK: &str = "operation: {type: javascript, code: callback('ok')}";

/// As `>` writes it in Windows PowerShell.
fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap()).collect()
}

#[track_caller]
fn prints(bench: &Bench, command: &str, code: i32, text: &str) {
    let output = bench.workspace.assay(&command.split(' ').collect::<Vec<_>>()).output().unwrap();
    let run = bench.workspace.finished(output);
    assert!(run.code == code && run.console.contains(text), "{command}: {}\n{}", run.code, run.console);
}

#[test]
fn a_resource_may_have_any_byte_order_mark_unless_its_encoding_is_being_judged() {
    let bench = Bench::default()
        .file("all/wide.yaml", utf16(PATIENT))
        .file("all/settings.json", utf16("{}"))
        .file("outer.yaml", r"!include all\wide.yaml")
        .file("wide.json", utf16(r#"{"resourceType": "Patient", "name": [{"family": "Testé"}]}"#))
        .file("narrow.yaml", latin1(PATIENT));
    for file in ["all/wide.yaml", "outer.yaml", "wide.json"] {
        prints(&bench, &format!("eval name.family {file}"), 0, r#"["Testé"]"#);
    }
    prints(&bench, "validate all", 0, "1 valid");
    prints(&bench, "validate wide.json", 1, "FHIR content must be UTF-8");
    prints(&bench, "eval name.family narrow.yaml", 2, "narrow.yaml:3:17: this is not UTF-8");
}

#[test]
fn a_baseline_may_be_in_utf_16() {
    let known = "format: 1\nknown: [{script: script.yaml, test: Test 1, reason: Bientôt}]\n";
    let bench = Bench::default().file("wide.yaml", utf16(known)).file("narrow.yaml", latin1(known));
    bench.ends(&[SAYS_OK, "assert: {text: other}"], "fail", "");
    prints(&bench, "run script.yaml --baseline wide.yaml", 0, "Bientôt");
    prints(&bench, "run script.yaml --baseline narrow.yaml", 2, "save the file as UTF-8 (line 2");
}

#[test]
fn a_no_break_space_is_named_where_it_is_taken_for_a_space() {
    let bench = Bench::default()
        .file("indent.yaml", PATIENT.replace("  ", "\u{a0}\u{a0}"))
        .file("colon.yaml", PATIENT.replacen(' ', "\u{a0}", 1))
        .file("value.yaml", PATIENT.replace("Testé", "de\u{a0}Doe"))
        .file("a.json", "{\u{a0}}");
    prints(&bench, "eval id indent.yaml", 2, "indent.yaml:3:1: there is a no-break space");
    prints(&bench, "eval id colon.yaml", 2, "colon.yaml:1:14: ");
    prints(&bench, "eval id colon.yaml", 2, "no-break space");
    prints(&bench, "eval name.family value.yaml", 0, "de\u{a0}Doe");
    prints(&bench, "eval id a.json", 2, r"found '\u{a0}'");
}

#[test]
fn a_broken_script_is_reported_though_no_server_is_named() {
    let bench = Bench::default().file("a.yaml", "resourceType: TestScript\ntest:\n\t- name: A\n");
    prints(&bench, "run a.yaml", 3, "a.yaml:3");
}

#[test]
fn v2_xml_is_in_the_encoding_that_it_declares() {
    let xml = |encoding: &str| {
        format!(
            "<?xml version='1.0' encoding='{encoding}'?>\n<ADT_A01><MSH><MSH.1>|</MSH.1><MSH.2>^~\\&amp;</MSH.2></MSH>\n\
             <PID><PID.5><XPN.1>Testé</XPN.1></PID.5></PID></ADT_A01>"
        )
    };
    let read = ["operation: {type: file-read, path: a.xml}", "assert: {field: PID.5.1, value: Testé}"];
    for content in [latin1(&xml("ISO-8859-1")), utf16(&xml("UTF-16"))] {
        let bench = Bench::default().file("a.xml", content);
        prints(&bench, "eval PID.5.1 a.xml", 0, r#"["Testé"]"#);
        bench.ends(&read, "pass", "");
    }
    let bench = Bench::default().file("a.xml", latin1(&xml("UTF-8")));
    prints(&bench, "eval PID.5.1 a.xml", 2, "a.xml:3: the text is not in UTF-8");
    prints(&bench, "eval PID.5.1 a.xml --charset 8859/1", 0, r#"["Testé"]"#);
    bench.ends(&read, "fail", "the text is not in UTF-8");
}

#[test]
fn a_message_that_was_saved_with_a_mark_is_sent_in_the_set_of_its_header() {
    let message = ADMIT.replace("2.5.1", "2.5.1||||||8859/1").replace("Invented", "Zoë");
    let marked = format!("\u{feff}{message}");
    for content in [latin1(&message), utf16(&message), marked.clone().into()] {
        let bench = Bench::default().file("a.hl7", content).head("fixture: {id: it, resource: a.hl7}");
        let bench = bench.options(&["--out", "out"]);
        bench.ends(&["operation: {type: file-write, path: b.hl7, sourceId: it}"], "pass", "");
        assert_eq!(std::fs::read(bench.workspace.path().join("out/b.hl7")).unwrap(), latin1(&message));
    }
    let bench = Bench::default().file("a.hl7", marked);
    prints(&bench, "validate a.hl7", 1, "was saved as UTF-8, and MSH-18 names 8859/1");
    prints(&bench, "eval PID.5.2 a.hl7", 0, "was saved as UTF-8");
    prints(&bench, "eval PID.5.2 a.hl7 --charset UTF-8", 0, r#"["Zoë"]"#);
    prints(&bench, "validate a.hl7 --charset UTF-8 --severity required=warning", 0, "1 valid");
}

#[test]
fn a_message_that_has_lost_its_line_ends_says_so() {
    for joint in [" ", "<CR>", r"\r"] {
        let bench = Bench::default().file("a.hl7", ADMIT.replace('\r', joint));
        prints(&bench, "eval PID.5 a.hl7", 0, "a.hl7:1: PID is on the line of MSH");
    }
    let bench = Bench::default().file("a.hl7", r"MSH|^~\&|WEST LAB|S|R|R|20240101||ADT^A01|7|P|2.5.1");
    assert!(bench.workspace.assay(&["eval", "MSH.3", "a.hl7"]).output().unwrap().stderr.is_empty());
}

#[test]
fn a_v2_profile_is_in_the_encoding_that_it_declares() {
    let profile = |encoding: &str| {
        format!(
            "<?xml version='1.0' encoding='{encoding}'?><HL7v2xConformanceProfile HL7Version='2.5.1'>
            <HL7v2xStaticDef MsgType='ADT' EventType='A01'><Segment Name='MSH' Usage='R' Min='1' Max='1'/>
            <Segment Name='PID' Usage='R' Min='1' Max='1'><Field Name='Set' Usage='R' Datatype='ST' ConstantValue='¤'/>
            </Segment></HL7v2xStaticDef></HL7v2xConformanceProfile>"
        )
    };
    let bench = Bench::default()
        .file("a.hl7", ADMIT)
        .file("euro.xml", latin1(&profile("ISO-8859-15")))
        .file("wrong.xml", latin1(&profile("UTF-8")));
    prints(&bench, "validate a.hl7 --profile euro.xml", 1, "€");
    prints(&bench, "validate a.hl7 --profile wrong.xml", 2, "wrong.xml:3: the text is not in UTF-8");
}

#[test]
fn a_golden_folder_may_come_from_windows() {
    let script = "resourceType: TestScript\ntest:\n  forEach: cases\n  action:\n  \
        - operation: {type: javascript, code: callback(context.input), sourceId: input}\n  - assert: {golden: bytes}";
    let mut bench = Bench::default().file("script.yaml", script);
    for litter in ["Thumbs.db", "desktop.ini", "~$a.txt", "a.TXT~"] {
        bench = bench.file(&format!("cases/{litter}"), "");
    }
    let bench = bench.file("cases/a.TXT", "1").file("cases/a.expected.txt", "1");
    let bench = bench.file("cases/b.txt", "2").file("cases/b.EXPECTED.TXT", "3");
    assert_eq!(bench.workspace.run(&["script.yaml"]).test_results(), ["pass", "fail"]);
}

#[test]
fn an_archive_is_known_whatever_the_case_of_its_extension() {
    let bench = Bench::default().file("A.TGZ", "no archive").file("a.yaml", PATIENT);
    prints(&bench, "run A.TGZ -P sandbox", 2, "cannot use the package");
}

#[test]
fn a_manifest_under_another_name_is_not_passed_over_in_silence() {
    for name in ["suite.json", "Suite.YML"] {
        let bench = Bench::default().file(name, "{}");
        assert!(bench.ends(&[SAYS_OK], "pass", "").console.contains(&format!("{name} is not read")));
    }
    let bench = Bench::default().file("suite.json", r#"{"resourceType": "Bundle"}"#);
    assert!(!bench.ends(&[SAYS_OK], "pass", "").console.contains("is not read"));
}

#[test]
fn a_secret_s_file_may_come_from_windows_but_not_be_empty() {
    let bench = Bench::default().file("mine.yaml", r"variables: {v: {file: kept\v.txt}}");
    let bench = bench.head("variable: {name: v}").options(&["-P", "mine.yaml"]);
    let bench = bench.file("kept/v.txt", utf16("invented\n"));
    bench.ends(
        &["operation: {type: javascript, code: callback('invented')}", "assert: {text: '${v}'}"],
        "pass",
        "",
    );
    prints(&bench.file("kept/v.txt", "\r\n"), "run script.yaml -P mine.yaml", 2, "v.txt is empty");
}
