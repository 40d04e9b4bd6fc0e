use assay_fhir::{Document, FhirVersion, Format, Name};

use crate::{json_patient, outline, r4, untyped, xml_patient};

const JSON: &str = r#"{
  "contained": [{"id": "o", "resourceType": "Organization"}],
  "name": [{"_given": [null, {"id": "g", "extension": [{"url": "u", "valueDecimal": 1.50}]}],
            "given": ["A\u00e9", null]}],
  "deceasedBoolean": false,
  "resourceType": "Patient"
}"#;

const XML: &str = r#"<f:Patient xmlns:f="http://hl7.org/fhir">
  <f:contained><f:Organization><f:id value="o"/></f:Organization></f:contained>
  <f:name><f:given value="A&#xe9;"/><!-- no value -->
    <f:given id="g"><f:extension url="u"><f:valueDecimal value="1.50"/></f:extension></f:given></f:name>
  <f:deceasedBoolean value="false"/>
</f:Patient>"#;

#[test]
fn both_formats_give_one_typed_tree() {
    let expected = [
        "Patient.contained[0]:Organization",
        "Patient.contained[0].id:id=o",
        "Patient.name[0]:HumanName",
        "Patient.name[0].given[0]:string=Aé",
        "Patient.name[0].given[1]:string",
        "Patient.name[0].given[1].id:string=g",
        "Patient.name[0].given[1].extension[0]:Extension",
        "Patient.name[0].given[1].extension[0].url:uri=u",
        "Patient.name[0].given[1].extension[0].value:decimal=1.50",
        "Patient.deceased:boolean=false",
    ];
    for document in [r4(JSON), r4(XML)] {
        assert_eq!(outline(&document), expected);
        assert_eq!(document.faults(), []);
    }
}

#[test]
fn both_formats_give_one_untyped_tree() {
    let (json, xml) = (untyped(JSON), untyped(XML));
    let view = |document: &Document| -> Vec<String> {
        let nodes = document.root().descendants();
        nodes.map(|it| format!("{:?}", (it.name(), it.value(), it.resource_type(), it.type_name()))).collect()
    };
    assert_eq!(view(&json), view(&xml));
    assert_eq!(xml.root().child_value("deceasedBoolean"), Some("false"));
    assert_eq!(xml.root().child("deceased"), None);
    assert_eq!(xml.root().child("contained").unwrap().resource_type(), Some("Organization"));
}

#[test]
fn nodes_are_found_by_name_and_know_their_parent() {
    const GIVEN: Name = Name::known("given");
    let (document, twin) = (r4(JSON), r4(JSON));
    let name = document.root().child("name").unwrap();
    assert_eq!(name.children_named("given").collect::<Vec<_>>(), name.children_by(GIVEN).collect::<Vec<_>>());
    assert_eq!(name.child_value_by(GIVEN), Some("Aé"));
    assert!(name.children().all(|given| given.is_primitive() && given.parent() == Some(name)));
    assert!(!name.is_primitive());
    assert_eq!(
        (name.child("family"), name.child("noSuchName"), document.root().parent()),
        (None, None, None)
    );
    assert_eq!(document.node(name.id()), Some(name));
    assert_ne!(twin.root().child("name"), Some(name));
}

#[test]
fn nodes_know_where_they_were_written() {
    for (text, place, written) in
        [(JSON, "5:22", "false"), (XML, "5:3", r#"<f:deceasedBoolean value="false"/>"#)]
    {
        let document = r4(text);
        let deceased = document.root().child("deceased").unwrap();
        assert_eq!((&*deceased.position().to_string(), &document.text()[deceased.span()]), (place, written));
        assert_eq!(deceased.key(), "deceasedBoolean");
    }
    let document = r4(&format!("\u{feff}{}", xml_patient("\r\n<active value='true'/>")));
    assert_eq!(&document.text()[document.root().child("active").unwrap().span()], "<active value='true'/>");
}

#[test]
fn the_version_decides_what_is_known() {
    let text = json_patient(r#""animal":{"breed":{"text":"x"}}"#);
    let stu3 = Document::parse(&*text, Format::Json, FhirVersion::Stu3).unwrap();
    assert_eq!(outline(&stu3)[1], "Patient.animal.breed:CodeableConcept");
    assert_eq!(outline(&r4(&text))[1], "Patient.animal.breed");
}

#[test]
fn an_element_may_be_called_resource_type() {
    let document = r4(r#"{"resourceType":"ExampleScenario","instance":[{"resourceType":"Patient"}]}"#);
    let instance = document.root().child("instance").unwrap();
    assert_eq!((instance.resource_type(), instance.child_value("resourceType")), (None, Some("Patient")));
    assert_eq!(document.root().child("resourceType"), None);
}

#[test]
fn what_holds_no_data_is_no_child() {
    let document = r4(&json_patient(r#""active":null,"telecom":[],"name":[null,{"text":"x"}]"#));
    assert_eq!(outline(&document), ["Patient.name[1]:HumanName", "Patient.name[1].text:string=x"]);
    assert_eq!(document.root().children().count(), 1);
}

#[test]
fn only_a_well_formed_resource_is_read() {
    for (text, cause) in [
        (r#"{"id":"a"}"#, "no `resourceType`"),
        (r#"{"resourceType":1}"#, "no `resourceType`"),
        (r#"[{"resourceType":"Patient"}]"#, "no `resourceType`"),
        (r#"{"resourceType":"Patient""#, "the text ends"),
        ("<Patient/>", "namespace"),
        (r#"<Patient xmlns="http://hl7.org/fhir">"#, "closed"),
        (r#"<!DOCTYPE Patient><Patient xmlns="http://hl7.org/fhir"/>"#, "DOCTYPE"),
    ] {
        let error = Document::parse(text, Format::sniff(text).unwrap(), FhirVersion::R4).unwrap_err();
        assert!(error.message.contains(cause), "{text}: {error}");
    }
}

#[test]
fn the_deepest_document_is_handled_on_a_thread() {
    let nested = |depth| xml_patient(&("<extension url='u'>".repeat(depth) + &"</extension>".repeat(depth)));
    let document = r4(&nested(199));
    let walk = move || (document.root().write(Format::Json).matches("url").count(), outline(&document).len());
    assert_eq!(std::thread::spawn(walk).join().unwrap(), (199, 398));
    assert!(Document::parse(nested(200), Format::Xml, FhirVersion::R4).is_err());
}
