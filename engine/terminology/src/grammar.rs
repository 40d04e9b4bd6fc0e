//! Code systems whose codes are made by a grammar, and so need no list.

use language_tags::LanguageTag;

pub const UCUM: &str = "http://unitsofmeasure.org";
pub const LANGUAGE_TAGS: &str = "urn:ietf:bcp:47";
const MIME_TYPES: &str = "urn:ietf:bcp:13";
const URIS: &str = "urn:ietf:rfc:3986";

/// `None` for a system that has no grammar.
pub(crate) fn accepts(system: &str, code: &str) -> Option<bool> {
    match system {
        UCUM => Some(is_unit(code)),
        LANGUAGE_TAGS => Some(LanguageTag::parse(code).is_ok_and(|tag| tag.validate().is_ok())),
        MIME_TYPES => Some(is_mime_type(code)),
        URIS => Some(code.contains(':') && !code.contains(char::is_whitespace)),
        _ => None,
    }
}

/// The values that a code has for one of its system's properties; `None` if they cannot be worked out.
pub(crate) fn values(system: &str, code: &str, property: &str) -> Option<Vec<String>> {
    let tag = LanguageTag::parse(code).ok().filter(|_| system == LANGUAGE_TAGS)?;
    let subtag = match property {
        "language" => Some(tag.primary_language()),
        "ext-lang" => tag.extended_language(),
        "script" => tag.script(),
        "region" => tag.region(),
        "variant" => tag.variant(),
        "extension" => tag.extension(),
        "private-use" => tag.private_use(),
        _ => return None,
    };
    Some(subtag.map(str::to_owned).into_iter().collect())
}

pub(crate) fn are_comparable_units(one: &str, other: &str) -> bool {
    octofhir_ucum::is_comparable(one, other).unwrap_or(false)
}

/// FHIR's own list of units has annotations with spaces, and after brackets, which UCUM's grammar lacks.
fn is_unit(code: &str) -> bool {
    let mut pieces = code.split('{');
    let mut bare = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let Some((_, rest)) = piece.split_once('}').filter(|(annotation, _)| annotation.is_ascii()) else {
            return false;
        };
        // An annotation that follows no unit stands for one.
        if bare.is_empty() || bare.ends_with(['.', '/', '(']) {
            bare.push('1');
        }
        if !(rest.is_empty() || rest.starts_with(['.', '/', ')'])) {
            return false;
        }
        bare.push_str(rest);
    }
    !bare.is_empty() && octofhir_ucum::validate(&bare).is_ok()
}

/// Whether a text is put together as a unit is, whether or not UCUM has the units that it is made of.
pub fn has_form_of_unit(code: &str) -> bool {
    let is_term = |term: &str| {
        let name = term.trim_matches(['(', ')']).split(['{', '[']).next().unwrap_or_default();
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(['+', '-']);
        !term.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "%'*^_]".contains(c))
    };
    let is_balanced = |[open, close]: [char; 2]| code.matches(open).count() == code.matches(close).count();
    code.strip_prefix('/').unwrap_or(code).split(['.', '/']).all(is_term)
        && [['(', ')'], ['[', ']'], ['{', '}']].into_iter().all(is_balanced)
}

/// RFC 6838's `type/subtype` before any parameters, or one of FHIR's short names for its formats.
fn is_mime_type(code: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$&-^_.+".contains(&byte))
    };
    let essence = code.split(';').next().unwrap_or_default().trim_end();
    matches!(essence, "xml" | "json" | "ttl")
        || essence.split_once('/').is_some_and(|(ty, subtype)| is_name(ty) && is_name(subtype))
}
