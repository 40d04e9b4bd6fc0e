use std::path::Path;

use assay_fhir::{Document, FhirVersion, Format, SyntaxError};

const PATIENT: &str = "\
resourceType: Patient
id: 1
active: True
multipleBirthInteger: '2'
address:
  - postalCode: 1234
    line: [true, 007]
contained:
  - !include basic.yaml
";

fn read(text: &str, version: Option<FhirVersion>) -> Result<Document, SyntaxError> {
    Document::from_yaml(text, Path::new("patient.yaml"), version, &mut |_| {
        Ok("id: 1.50\nresourceType: Basic".into())
    })
}

#[test]
fn scalars_take_the_type_that_their_definition_wants() {
    let document = read(PATIENT, Some(FhirVersion::R4)).unwrap();
    let expected = concat!(
        r#"{"resourceType":"Patient","id":"1","active":true,"multipleBirthInteger":2,"#,
        r#""address":[{"postalCode":"1234","line":["true","007"]}],"contained":[{"id":"1.50","resourceType":"Basic"}]}"#,
    );
    assert_eq!((document.format(), document.text()), (Format::Json, expected));
    assert_eq!(document.faults(), []);
}

#[test]
fn without_a_version_or_a_fit_nothing_is_coerced() {
    assert!(read(PATIENT, None).unwrap().text().contains(r#""id":1,"active":"True""#));
    let document = read("resourceType: Patient\nactive: no", Some(FhirVersion::R4)).unwrap();
    assert_eq!(document.faults()[0].to_string(), "`active` must be true or false");
}

#[test]
fn positions_are_lines_of_the_yaml() {
    let document = read(PATIENT, None).unwrap();
    let lines: Vec<_> = document.root().descendants().map(|node| node.position().line).collect();
    assert_eq!(lines, [2, 3, 4, 6, 6, 7, 7, 9, 9]);
}

#[test]
fn yaml_that_is_no_resource_is_refused_at_its_own_line() {
    let error = read("# a preset\nurl: x", None).unwrap_err();
    assert!(error.message.contains("resourceType") && error.position.line == 2, "{error}");
}
