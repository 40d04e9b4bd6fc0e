use assay_fhir::{Document, FhirVersion, Format};

use crate::{json_patient, r4, untyped, xml_patient};

fn to_xml(text: &str) -> String {
    r4(text).root().write(Format::Xml)
}

fn to_json(text: &str) -> String {
    r4(text).root().write(Format::Json)
}

#[test]
fn each_form_converts_to_the_other() {
    for (json, xml) in [
        (
            r#""active":true,"multipleBirthInteger":2"#,
            r#"<active value="true"/><multipleBirthInteger value="2"/>"#,
        ),
        (r#""id":"1""#, r#"<id value="1"/>"#),
        (
            r#""name":[{"id":"n","text":"<a>\n\"&"}]"#,
            r#"<name id="n"><text value="&lt;a&gt;&#10;&quot;&amp;"/></name>"#,
        ),
        (r#""_gender":{"id":"g"}"#, r#"<gender id="g"/>"#),
        (
            r#""name":[{"given":[null,"b"],"_given":[{"id":"a"},null]}]"#,
            r#"<name><given id="a"/><given value="b"/></name>"#,
        ),
        (
            r#""extension":[{"url":"u","valueDecimal":1.50E+2}]"#,
            r#"<extension url="u"><valueDecimal value="1.50E+2"/></extension>"#,
        ),
        (
            r#""contained":[{"resourceType":"Basic","id":"b"}]"#,
            r#"<contained><Basic><id value="b"/></Basic></contained>"#,
        ),
        (
            r#""text":{"div":"<div xmlns='http://www.w3.org/1999/xhtml'> &#160;<br /><!--c--></div>"}"#,
            "<text><div xmlns='http://www.w3.org/1999/xhtml'> &#160;<br /><!--c--></div></text>",
        ),
        (
            r#""text":{"div":"<div>a</div></text>"}"#,
            r#"<text><div value="&lt;div&gt;a&lt;/div&gt;&lt;/text&gt;"/></text>"#,
        ),
        (r#""active":"${flag}""#, r#"<active value="${flag}"/>"#),
    ] {
        assert_eq!(to_xml(&json_patient(json)), xml_patient(xml));
        assert_eq!(to_json(&xml_patient(xml)), json_patient(json));
    }
}

#[test]
fn xml_is_in_definition_order_and_json_keeps_its_own() {
    let json = json_patient(r#""gender":"male","colour":"red","active":true"#);
    assert_eq!(to_json(&json), json);
    assert_eq!(
        to_xml(&json),
        xml_patient(r#"<active value="true"/><gender value="male"/><colour value="red"/>"#)
    );
}

#[test]
fn scattered_repetitions_share_one_key() {
    let xml = xml_patient(r#"<x value="1"/><name id="a"/><y value="2"/><name id="b"/><x value="3"/>"#);
    assert_eq!(to_json(&xml), json_patient(r#""name":[{"id":"a"},{"id":"b"}],"x":["1","3"],"y":"2""#));
}

#[test]
fn a_long_is_a_json_string() {
    let xml = xml_patient(r#"<photo><size value="5"/></photo>"#);
    let r5 = Document::parse(&*xml, Format::Xml, FhirVersion::R5).unwrap();
    assert_eq!(r5.root().write(Format::Json), json_patient(r#""photo":[{"size":"5"}]"#));
    assert_eq!(to_json(&xml), json_patient(r#""photo":[{"size":5}]"#));
}

#[test]
fn a_part_is_written_on_its_own() {
    let json = json_patient(r#""contained":[{"resourceType":"Basic","id":"b"}],"name":[{"text":"x"}]"#);
    for document in [r4(&json), untyped(&json), untyped(&to_xml(&json))] {
        let write = |name, format| document.root().child(name).unwrap().write(format);
        assert_eq!(write("contained", Format::Json), r#"{"resourceType":"Basic","id":"b"}"#);
        assert_eq!(
            write("contained", Format::Xml),
            r#"<Basic xmlns="http://hl7.org/fhir"><id value="b"/></Basic>"#
        );
        assert_eq!(write("name", Format::Json), r#"{"text":"x"}"#);
        assert_eq!(
            write("name", Format::Xml),
            r#"<name xmlns="http://hl7.org/fhir"><text value="x"/></name>"#
        );
    }
}

#[test]
fn a_key_cannot_break_the_xml() {
    assert_eq!(to_xml(&json_patient(r#""a><b":1"#)), xml_patient(r#"<_a__b value="1"/>"#));
}
