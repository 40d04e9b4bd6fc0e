//! The element tree and the type model, through the crate's public interface.

mod definitions;
mod faults;
mod identity;
mod model;
mod nodes;
mod properties;
mod writing;
mod yaml;

use assay_fhir::{Document, FhirVersion, Format};

fn r4(text: &str) -> Document {
    Document::parse(text, Format::sniff(text).unwrap(), FhirVersion::R4).unwrap()
}

fn untyped(text: &str) -> Document {
    Document::parse_untyped(text, Format::sniff(text).unwrap()).unwrap()
}

fn json_patient(members: &str) -> String {
    format!(r#"{{"resourceType":"Patient",{members}}}"#)
}

fn xml_patient(content: &str) -> String {
    format!(r#"<Patient xmlns="http://hl7.org/fhir">{content}</Patient>"#)
}

/// Each node below the root as `path:type=value`.
fn outline(document: &Document) -> Vec<String> {
    let part = |sign, text: Option<&str>| text.map(|text| format!("{sign}{text}")).unwrap_or_default();
    let nodes = document.root().descendants();
    nodes.map(|node| node.path() + &part(':', node.type_name()) + &part('=', node.value())).collect()
}
