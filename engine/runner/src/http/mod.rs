//! What FHIR's RESTful API says about addresses and answers, for scripts and the engine's own requests alike.

pub(crate) mod answer;
pub(crate) mod transaction;
pub(crate) mod url;

use assay_fhir::Format;

pub(crate) const FHIR_JSON: &str = "application/fhir+json";
pub(crate) const FHIR_XML: &str = "application/fhir+xml";
pub(crate) const USER_AGENT: &str = concat!("Assay/", env!("CARGO_PKG_VERSION"));

pub(crate) fn media_type(format: Format) -> &'static str {
    match format {
        Format::Json => FHIR_JSON,
        Format::Xml => FHIR_XML,
    }
}

/// The format in which a resource is written to go under this media type.
pub(crate) fn format_of(media_type: &str) -> Option<Format> {
    match without_parameters(media_type).as_str() {
        media_type if media_type.contains("json") => Some(Format::Json),
        media_type if media_type.contains("xml") => Some(Format::Xml),
        _ => None,
    }
}

/// In lower case, since case does not matter either.
pub(crate) fn without_parameters(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}
