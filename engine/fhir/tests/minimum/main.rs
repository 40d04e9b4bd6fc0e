mod containment;
mod equality;
mod explanations;
mod pairing;

use assay_fhir::minimum::{Comparison, compare};
use assay_fhir::{Document, FhirVersion, Format};

fn parse(text: &str) -> Document {
    let format = if text.starts_with('<') { Format::Xml } else { Format::Json };
    Document::parse(text, format, FhirVersion::R4).unwrap()
}

fn resource(name: &str, members: &str) -> String {
    format!(r#"{{"resourceType": "{name}"{}{members}}}"#, if members.is_empty() { "" } else { ", " })
}

fn patient(members: &str) -> String {
    resource("Patient", members)
}

fn xml_patient(content: &str) -> String {
    format!(r#"<Patient xmlns="http://hl7.org/fhir">{content}</Patient>"#)
}

fn comparison(minimum: &str, actual: &str) -> Comparison {
    compare(parse(minimum).root(), parse(actual).root())
}

fn in_both_formats(text: &str) -> [String; 2] {
    [Format::Json, Format::Xml].map(|format| parse(text).root().write(format))
}

/// The differences, which must be the same whichever format either side is in.
#[track_caller]
fn differences(minimum: &str, actual: &str) -> Vec<String> {
    let lines = |minimum: &str, actual: &str| -> Vec<String> {
        comparison(minimum, actual).differences.iter().map(ToString::to_string).collect()
    };
    let expected = lines(minimum, actual);
    for minimum in in_both_formats(minimum) {
        for actual in in_both_formats(actual) {
            assert_eq!(lines(&minimum, &actual), expected, "{minimum} against {actual}");
        }
    }
    expected
}

#[track_caller]
fn holds(minimum: &str, actual: &str) -> bool {
    differences(&patient(minimum), &patient(actual)).is_empty()
}

fn narrative(content: &str) -> String {
    format!(r#""text": {{"div": "<div xmlns='http://www.w3.org/1999/xhtml'>{content}</div>"}}"#)
}
