//! A resource in a file that the user names.

use std::path::Path;

use assay_fhir::{Document, FhirVersion, Format, SyntaxError};

/// Goes by the file's extension, and failing that by how the text begins.
pub fn is_yaml(file: &Path, text: &str) -> bool {
    match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("yaml" | "yml") => true,
        Some("json" | "xml" | "ndjson" | "jsonl") => false,
        _ => Format::sniff(text).is_none(),
    }
}

pub fn parse(file: &Path, text: &str, version: FhirVersion) -> Result<Document, SyntaxError> {
    match is_yaml(file, text) {
        true => Document::from_yaml(text, file, Some(version), &mut include),
        false => Document::parse(text, Format::sniff(text).unwrap_or(Format::Json), version),
    }
}

pub fn include(file: &Path) -> Result<String, String> {
    crate::files::read_text(file).map_err(|error| error.to_string())
}
