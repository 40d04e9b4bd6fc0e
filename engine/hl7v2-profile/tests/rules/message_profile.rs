use assay_hl7v2_profile::{Dictionary, Membership, Options};

use crate::{NOTHING, found, load, message};

const TABLES: &str = r#"<Specification><hl7tables>
<hl7table id="0001"><tableElement code="A"/><tableElement code="B" usage="Forbidden"/></hl7table>
<hl7table id="0002"/></hl7tables></Specification>"#;

fn profile(fields: &str) -> String {
    format!(
        r#"<!DOCTYPE HL7v2xConformanceProfile SYSTEM "never-read.dtd" [
<!ELEMENT a (b)>]>
<HL7v2xConformanceProfile HL7Version="2.5"><HL7v2xStaticDef MsgType="ADT" EventType="A01">
<Segment Name="MSH" Usage="R" Min="1" Max="1"/><Segment Name="SFT" Usage="X" Min="0" Max="0"/>
<SegGroup Name="G" Usage="R" Min="1" Max="2"><Segment Name="ZZZ" Usage="R" Min="1" Max="1">{fields}</Segment></SegGroup>
</HL7v2xStaticDef></HL7v2xConformanceProfile>"#
    )
}

fn check(fields: &str, segments: &str) -> Vec<String> {
    let profile = load(&[("p/a.xml", &profile(fields)), ("p/b.xml", TABLES)]).unwrap();
    found(&profile, &message("2.5", "ADT^A01", segments), &Options::default())
}

#[test]
fn structure_usage_and_cardinality() {
    assert_eq!(check("", "ZZZ ZZZ"), NOTHING);
    assert_eq!(check("", ""), ["required ZZZ[1]"]);
    assert_eq!(check("", "ZZZ ZZZ ZZZ"), ["cardinality G[3]"]);
    assert_eq!(
        check("", "SFT ZZZ ZPI PID"),
        ["not-supported SFT[1]", "z-segment ZPI[1]", "unexpected-segment PID[1]"]
    );
}

#[test]
fn fields_are_numbered_by_order_and_a_required_child_matters_only_in_a_present_parent() {
    let fields = r#"<Field ItemNo="00002" Usage="RE" Max="2" Datatype="CX"><Component Usage="R" Datatype="ST"/>
        <Component Usage="O" Datatype="HD"><SubComponent Usage="X" Datatype="IS"/></Component></Field>
        <Field ItemNo="00001" Usage="O" Datatype="ST" ConstantValue="K"/>"#;
    assert_eq!(check(fields, "ZZZ||K ZZZ|a~b"), NOTHING);
    assert_eq!(
        check(fields, "ZZZ|^x|k"),
        ["required ZZZ[1].1[1].1", "not-supported ZZZ[1].1[1].2.1", "constant ZZZ[1].2[1]"]
    );
    assert_eq!(check(fields, "ZZZ|a~~b||x"), ["extra ZZZ[1]", "cardinality ZZZ[1].1[3]"]);
}

#[test]
fn a_prose_condition_and_a_missing_or_empty_table_are_not_checked() {
    let fields = r#"<Field Usage="C" Datatype="ST"><Predicate>If it rains</Predicate></Field>
        <Field Datatype="IS" Table="0002"/><Field Datatype="IS" Table="0003"/>"#;
    let expected = ["?not-evaluated ZZZ[1].1[1]", "?unknown-table ZZZ[1].2[1]", "?unknown-table ZZZ[1].3[1]"];
    assert_eq!(check(fields, "ZZZ||A|A ZZZ||A|A"), expected);
}

#[test]
fn a_table_binds_a_code_unless_another_system_is_named() {
    let fields = r#"<Field Datatype="CE" Table="1"><Component Datatype="ST"/><Component/><Component Datatype="ID"/></Field>"#;
    assert_eq!(check(fields, "ZZZ|A~Q^^LOCAL"), NOTHING);
    assert_eq!(
        check(fields, "ZZZ|a~B~Q^^HL70001"),
        ["code ZZZ[1].1[1]", "code ZZZ[1].1[2]", "code ZZZ[1].1[3]"]
    );
    let (profile, standard) =
        (load(&[("p/a.xml", &profile("")), ("p/b.xml", TABLES)]).unwrap(), Dictionary::nearest("2.5"));
    assert_eq!(
        [profile.in_table("HL70001", "F", standard), profile.in_table("8", "AA", standard)],
        [Membership::No, Membership::Yes]
    );
}

#[test]
fn a_message_of_another_event_or_version_is_reported() {
    let profile = load(&[("p/a.xml", &profile(""))]).unwrap();
    let findings = found(&profile, &message("2.4", "ADT^A02", "ZZZ"), &Options::default());
    assert_eq!(findings, ["message-type MSH[1].9[1]", "~version MSH[1].12[1]"]);
}

#[test]
fn a_broken_profile_is_named_with_its_line() {
    let fault = |text: &str| load(&[("p/a.xml", text)]).unwrap_err();
    let error = fault(&profile("<Field Max='many'/>"));
    assert_eq!((error.line, error.message.as_str()), (Some(5), "Max=\"many\" in <Field> is not a number"));
    assert!(fault(&profile("<Field Length='2O'/>")).message.starts_with("Length=\"2O\""));
    assert_eq!(fault(&profile("<Field>")).line, Some(5));
    assert!(fault(TABLES).message.starts_with("no file here has the root"));
}
