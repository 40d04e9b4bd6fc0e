//! FHIR's two formats, and FHIRPath.

use std::sync::{Arc, LazyLock};

use assay_definitions::Definitions;
use assay_document::Json;
use assay_fhir::{Document, FHIR_NAMESPACE, FhirVersion, Format, identify};
use assay_fhirpath::{Expression, Item, NoHost};
use assay_validator::{Options, Validator};

pub(crate) const SAMPLES: &[&str] =
    &["engine/fhir/tests", "engine/validator/tests", "spec/manual", "tools/fuzz/fixtures"];
pub(crate) const BUNDLE: &str = include_str!("../fixtures/bundle.json");

static VALIDATORS: LazyLock<[(FhirVersion, Validator); 4]> = LazyLock::new(|| {
    FhirVersion::ALL.map(|version| {
        let definitions = Definitions::new(version, Vec::new(), Vec::new());
        (version, Validator::new(Arc::new(definitions), Options::default()))
    })
});

pub(crate) fn json(input: &[u8]) -> Option<()> {
    let document = resource(input, Format::Json)?;
    let written = document.root().write(Format::Json);
    // A resource with a fault, such as a repeated key, may have no faithful form.
    if document.faults().is_empty() {
        assert_eq!(Json::parse(&written), Json::parse(document.text().trim_start_matches('\u{feff}')));
    }
    Some(())
}

pub(crate) fn xml(input: &[u8]) -> Option<()> {
    let document = resource(input, Format::Xml)?;
    let written = document.root().write(Format::Xml);
    let again = Document::parse(&written, Format::Xml, document.version()?).expect("we wrote it");
    if document.faults().is_empty() {
        assert_eq!(again.root().write(Format::Json), document.root().write(Format::Json));
    }
    Some(())
}

/// Whatever is read can be validated, has a place for each node, and is written well formed in both formats.
fn resource(input: &[u8], format: Format) -> Option<Document> {
    let text = str::from_utf8(input).ok()?;
    identify(text);
    let (version, validator) = &VALIDATORS[input.len() % VALIDATORS.len()];
    let document = Document::parse(text, format, *version).ok()?;
    for node in document.root().descendants() {
        assert!(document.text().get(node.span()).is_some(), "{} at {:?}", node.path(), node.position());
    }
    validator.validate(document.root(), &[]).expect("no profile is asked for");
    Json::parse(&document.root().write(Format::Json)).expect("we wrote it");
    // XML has no form for U+0000.
    if !text.contains("\\u0000") {
        Document::parse_untyped(document.root().write(Format::Xml), Format::Xml).expect("we wrote it");
    }
    Document::parse_untyped(document.with_id("new"), format).expect("only the id changed");
    Some(document)
}

pub(crate) fn expression(input: &[u8]) -> Option<()> {
    static DATA: LazyLock<Document> =
        LazyLock::new(|| Document::parse(BUNDLE, Format::Json, FhirVersion::R4).expect("it is a fixture"));
    let expression = Expression::compile(str::from_utf8(input).ok()?).ok()?;
    expression.check(Some("Patient"), FhirVersion::R4, None);
    let patient = DATA.root().child("entry")?.child("resource")?;
    let items = expression.evaluate(&[Item::from(patient)], FhirVersion::R4, &NoHost);
    for item in items.iter().flatten().take(100) {
        Json::parse(&item.to_json()).expect("we wrote it");
    }
    Some(())
}

/// The tests give most resources as the members of a Patient.
pub(crate) fn json_seed(text: &str) -> Option<String> {
    match text.trim_start().chars().next()? {
        '{' => Some(text.into()),
        '"' => Some(format!(r#"{{"resourceType":"Patient",{text}}}"#)),
        _ => None,
    }
}

pub(crate) fn xml_seed(text: &str) -> Option<String> {
    match text.trim_start().chars().next()? {
        '<' if text.contains(FHIR_NAMESPACE) => Some(text.into()),
        '<' => Some(format!(r#"<Patient xmlns="{FHIR_NAMESPACE}">{text}</Patient>"#)),
        _ => Some(
            Document::parse(json_seed(text)?, Format::Json, FhirVersion::R4).ok()?.root().write(Format::Xml),
        ),
    }
}
