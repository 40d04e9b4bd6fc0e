//! The one place for what the published base definitions get wrong, or say better in prose.

use assay_definitions::{CORE, Constraint, Structure};
use assay_fhir::FhirVersion;

/// Invariants that a rule of our own checks instead: it explains more, or is not quadratic.
pub(crate) fn is_native(key: &str) -> bool {
    matches!(key, "ele-1" | "ext-1" | "dom-3" | "ref-1" | "txt-1" | "txt-2")
}

/// The invariant as it is applied, if it is.
pub(super) fn constraint(
    published: &Constraint,
    structure: &Structure,
    version: FhirVersion,
) -> Option<Constraint> {
    if is_native(&published.key) {
        return None;
    }
    let is_core = published.source.as_deref().unwrap_or(&structure.url).starts_with(CORE);
    let expression = published.expression.as_deref()?;
    let corrected = if is_core { correct(&published.key, expression, version) } else { None };
    Some(Constraint {
        expression: Some(corrected.unwrap_or_else(|| expression.to_owned())),
        ..published.clone()
    })
}

/// An invariant holds only if it gives true, and these give nothing where they have nothing to say.
fn correct(key: &str, expression: &str, _version: FhirVersion) -> Option<String> {
    Some(match key {
        "bdl-8" => format!("fullUrl.exists() implies ({expression})"),
        "ras-2" | "ras-1" => format!("({expression}).allTrue()"),
        _ if expression.starts_with("name.matches(") => format!("name.exists() implies {expression}"),
        _ => return None,
    })
}
