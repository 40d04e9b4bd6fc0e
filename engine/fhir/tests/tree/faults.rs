use assay_fhir::FaultKind::{self, *};

use crate::{json_patient, r4, xml_patient};

/// `bad` has just this fault and is written back as it came; `good` has none.
#[track_caller]
fn check(kind: FaultKind, path: &str, bad: &str, good: &str) {
    let document = r4(bad);
    let found: Vec<_> = document.faults().iter().map(|fault| (fault.kind, fault.node.path())).collect();
    assert_eq!(found, [(kind, format!("Patient{path}"))], "{bad}");
    if !matches!(kind, OutOfOrder | ForeignAttribute) {
        assert_eq!(document.root().write(document.format()), bad);
    }
    assert_eq!(r4(good).faults(), [], "{good}");
}

#[test]
fn faults_of_json() {
    let (active, name) = (r#""active":true"#, r#""name":[{"text":"a"}]"#);
    let basic = r#""contained":[{"resourceType":"Basic"}]"#;
    for (kind, path, bad, good) in [
        (UnknownElement, ".colour", r#""colour":{"of":[1.0,"a"]}"#, active),
        (UnknownElement, ".deceasedString", r#""deceasedString":"a""#, r#""deceasedBoolean":true"#),
        (UnknownElement, "._active", r#""active":true,"_active":1"#, r#""active":true,"_active":{"id":"a"}"#),
        (UnknownResourceType, ".contained[0]", r#""contained":[{"resourceType":"Cat","id":"a"}]"#, basic),
        (UnknownResourceType, ".contained[0]", r#""contained":[{"resourceType":"Resource"}]"#, basic),
        (ExpectedResource, ".contained[0]", r#""contained":[{"id":"a"}]"#, basic),
        (ExpectedComplex, ".name[0]", r#""name":["a"]"#, name),
        (ExpectedPrimitive, ".active", r#""active":{"value":true}"#, active),
        (ExpectedArray, ".name[0]", r#""name":{"text":"a"}"#, name),
        (UnexpectedArray, ".active[0]", r#""active":[true,false]"#, active),
        (UnexpectedArray, ".name[0]", r#""name":[[{"text":"a"}]]"#, name),
        (ExpectedString, ".id", r#""id":1"#, r#""id":"1""#),
        (ExpectedNumber, ".multipleBirth", r#""multipleBirthInteger":"1""#, r#""multipleBirthInteger":1"#),
        (ExpectedBoolean, ".active", r#""active":"true""#, active),
        (DuplicateKey, ".id[1]", r#""id":"a","active":true,"id":"b""#, active),
        (Null, ".active", r#""active":null"#, active),
        (Null, ".active", r#""active":true,"_active":null"#, active),
        (EmptyArray, ".name[0]", r#""name":[]"#, name),
        (EmptyElement, ".name[0]", r#""name":[{}]"#, name),
        (EmptyElement, ".active", r#""active":true,"_active":{}"#, active),
        (
            UnevenCompanion,
            ".name[0].given[0]",
            r#""name":[{"given":["a","b"],"_given":[{"id":"c"}]}]"#,
            r#""name":[{"given":["a","b"],"_given":[{"id":"c"},null]}]"#,
        ),
    ] {
        check(kind, path, &json_patient(bad), &json_patient(good));
    }
}

#[test]
fn faults_of_xml() {
    let (active, name) = (r#"<active value="true"/>"#, r#"<name id="a"/>"#);
    let basic = "<contained><Basic/></contained>";
    let narrative = r#"<text><div xmlns="http://www.w3.org/1999/xhtml">a</div></text>"#;
    for (kind, path, bad, good) in [
        (UnknownElement, ".colour", r#"<active value="true"/><colour a="b"><c value="d"/></colour>"#, active),
        (UnknownResourceType, ".contained[0]", r#"<contained><Cat><id value="a"/></Cat></contained>"#, basic),
        (ExpectedResource, ".contained[0]", r#"<contained><id value="a"/></contained>"#, basic),
        (UnknownElement, ".contained[0].Id", "<contained><Basic><Id id=\"a\"/></Basic></contained>", basic),
        (ExpectedComplex, ".name[0]", r#"<name value="a"/>"#, name),
        (EmptyElement, ".active", "<active/>", active),
        (OutOfOrder, ".active", &format!("{name}{active}"), &format!("{active}{name}")),
        (
            StrayText,
            ".active.#text",
            r#"<active value="true">a &amp; b</active>"#,
            r#"<active value="true"> </active>"#,
        ),
        (ExpectedAttribute, ".name[0].id", r#"<name><id value="a"/></name>"#, name),
        (UnexpectedAttribute, ".name[0].text", r#"<name text="a"/>"#, name),
        (ForeignAttribute, ".active", r#"<active xml:lang="en" value="true"/>"#, active),
        (WrongNamespace, ".active", r#"<active xmlns="other" value="true"/>"#, active),
        (WrongNamespace, ".text.div", "<text><div>a</div></text>", narrative),
    ] {
        check(kind, path, &xml_patient(bad), &xml_patient(good));
    }
}

#[test]
fn an_unknown_resource_is_one_fault_with_a_message_and_a_line() {
    let document = r4("\n{\"resourceType\":\"Cat\",\"lives\":9}");
    let told: Vec<_> = document.faults().iter().map(|it| format!("{} {it}", it.node.position())).collect();
    assert_eq!(told, ["2:1 `Cat` is not a resource type"]);
    assert_eq!((document.root().resource_type(), document.root().type_name()), (Some("Cat"), None));
    assert_eq!(document.root().child_value("lives"), Some("9"));
}
