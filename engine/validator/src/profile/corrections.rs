//! What the published base definitions get wrong, or say better in prose. Faults that snapshots must not
//! inherit are mended earlier, in `assay_definitions`.

use assay_definitions::{CORE, Constraint, Structure};

/// Invariants that a rule of our own checks instead: it explains more, or is not quadratic.
/// A profile may use one of their keys for something else, and old snapshots do not say whose an invariant is.
pub(super) fn is_native(constraint: &Constraint) -> bool {
    let telltale = match constraint.key.as_str() {
        "ele-1" => "children()",
        "ext-1" => "extension.exists()",
        "dom-3" => "contained.",
        "ref-1" => "startsWith('#')",
        "txt-1" | "txt-2" => "html",
        _ => return false,
    };
    constraint.expression.as_ref().is_none_or(|expression| expression.contains(telltale))
}

/// The invariant as it is applied, if it is.
pub(super) fn constraint(published: &Constraint, structure: &Structure) -> Option<Constraint> {
    if is_native(published) {
        return None;
    }
    let is_core = published.source.as_deref().unwrap_or(&structure.url).starts_with(CORE);
    let expression = published.expression.as_deref()?;
    let corrected = if is_core { correct(&published.key, expression) } else { None };
    Some(Constraint {
        expression: Some(corrected.unwrap_or_else(|| expression.to_owned())),
        ..published.clone()
    })
}

fn correct(key: &str, expression: &str) -> Option<String> {
    Some(match key {
        // An invariant holds only if it gives true, and these give nothing where they have nothing to say.
        "bdl-8" => format!("fullUrl.exists() implies ({expression})"),
        "ras-1" | "ras-2" => format!("({expression}).allTrue()"),
        "opd-2" => expression.replace("searchType implies", "searchType.exists() implies"),
        "con-4" => expression.replace("(abatement as boolean).not()", "abatement.all($this != true)"),
        _ if expression.starts_with("name.matches(") => format!("name.exists() implies {expression}"),
        // These take one item where there can be several.
        "eld-11" => expression.replace(r#"type.code.contains(":")"#, "type.code.exists($this.contains(':'))"),
        "tim-9" => {
            "offset.empty() or (when.exists() and when.all(($this in ('C' | 'CM' | 'CD' | 'CV')).not()))"
                .into()
        }
        // This names FHIRPath's type where it means FHIR's.
        "que-7" => expression.replace("is Boolean", "is boolean"),
        // R4 starts to count one too late.
        "que-12" => expression.replace("count() > 2", "count() > 1"),
        _ => return None,
    })
}

/// Where the specification itself uses an extension, although the extension's definition does not allow it.
pub(crate) fn extra_context(extension_url: &str) -> Option<&'static str> {
    match extension_url.strip_prefix(CORE)? {
        "regex" | "structuredefinition-fhir-type" => Some("ElementDefinition.type"),
        "structuredefinition-normative-version" => Some("Resource"),
        _ => None,
    }
}
