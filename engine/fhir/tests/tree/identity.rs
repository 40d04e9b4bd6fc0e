use assay_fhir::{FhirVersion, Format, identify};

use crate::{json_patient, r4, xml_patient};

#[test]
fn only_the_roots_id_changes() {
    for (before, after) in [
        (
            json_patient(r#""name":[{"id":"n"}], "id" : 7"#),
            json_patient(r#""name":[{"id":"n"}], "id" : "a\"""#),
        ),
        (json_patient(r#""name":[{"id":"n"}]"#), json_patient(r#""id":"a\"","name":[{"id":"n"}]"#)),
        (xml_patient("<!--c--> <id value='old'/>"), xml_patient("<!--c--> <id value='a&quot;'/>")),
        (xml_patient("<id><extension/></id>"), xml_patient(r#"<id value="a&quot;"><extension/></id>"#)),
        (
            xml_patient("<x><id value='n'/></x>"),
            xml_patient(r#"<id value="a&quot;"/><x><id value='n'/></x>"#),
        ),
        (
            r#"<f:Patient xmlns:f="http://hl7.org/fhir"/>"#.to_owned(),
            r#"<f:Patient xmlns:f="http://hl7.org/fhir"><f:id value="a&quot;"/></f:Patient>"#.to_owned(),
        ),
    ] {
        assert_eq!(r4(&before).with_id("a\""), after);
        assert_eq!(r4(&after).root().child_value("id"), Some("a\""));
    }
}

#[test]
fn a_resource_is_identified_even_if_broken_later() {
    let look = |text: &str| identify(text).map(|it| format!("{} {:?} {:?}", it.resource_type, it.id, it.url));
    let whole = Some(r#"Patient Some("a") Some("u")"#.to_owned());
    assert_eq!(
        look(r#"{"x":{"id":"b","resourceType":"Basic"},"url":"u","id":"a","resourceType":"Patient"}"#),
        whole
    );
    assert_eq!(look(&xml_patient("<x><id value='b'/></x><id value='a'/><url value='u'/>")), whole);
    let partial = Some("Patient None None".to_owned());
    assert_eq!(look(&json_patient("oops")), partial);
    assert_eq!(look(&xml_patient("<oops>")), partial);
    assert_eq!(look(&format!("<!DOCTYPE Patient>{}", xml_patient(""))), partial);
    assert_eq!(
        look(r#"{"id":"a",,"x":{"resourceType":"Basic"}, "resourceType" : "Patient"}"#).unwrap()[..7],
        *"Patient"
    );
    for other in ["", "MSH|", r#"{"name":"x"}"#, r#"[{"resourceType":"Patient"}]"#, "<Patient/>", "{oops}"] {
        assert_eq!(look(other), None, "{other}");
    }
}

#[test]
fn a_format_goes_by_the_first_character() {
    assert_eq!(Format::sniff("\u{feff}\r\n {"), Some(Format::Json));
    assert_eq!(Format::sniff("\t<"), Some(Format::Xml));
    assert_eq!((Format::sniff("a: {}"), Format::sniff(" ")), (None, None));
}

#[test]
fn a_version_has_many_spellings() {
    let read = |json: &str| serde_json::from_str::<FhirVersion>(json).ok().map(|version| version.to_string());
    for (json, expected) in [
        (r#""stu3""#, "3.0"),
        (r#""4.0.1""#, "4.0"),
        (r#""R4B""#, "4.3"),
        (r#""5.0.0-ballot""#, "5.0"),
        ("4.0", "4.0"),
        ("4.3", "4.3"),
        ("5", "5.0"),
    ] {
        assert_eq!(read(json).as_deref(), Some(expected));
    }
    for json in [r#""1.0.2""#, r#""6.0.0""#, r#""4.30""#, r#""""#, "4.1", "true"] {
        assert_eq!(read(json), None, "{json}");
    }
    assert_eq!(serde_json::to_string(&FhirVersion::R4B).unwrap(), r#""4.3""#);
}
