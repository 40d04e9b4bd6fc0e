//! Something that a CapabilityStatement can claim, as a script's `needs` names it.

use std::fmt;
use std::str::FromStr;

use assay_fhir::{FhirVersion, SYSTEM_INTERACTIONS, TYPE_INTERACTIONS};

use crate::did_you_mean;

/// The elements of `rest.resource` that switch something on, with the kinds that each can ask for.
const SWITCHES: [(&str, &[&str]); 8] = [
    ("updateCreate", &[]),
    ("readHistory", &[]),
    ("conditionalCreate", &[]),
    ("conditionalUpdate", &[]),
    ("conditionalPatch", &[]),
    ("conditionalDelete", &["single", "multiple"]),
    ("conditionalRead", &["modified-since", "not-match"]),
    ("versioning", &["versioned", "versioned-update"]),
];
const FORMS: &str = "`Patient update`, `Patient search by name`, `Patient $validate`, `Patient conditionalCreate`, \
    `transaction`, `format xml` or `FHIR 4.0`";

/// Met by any one of its features.
#[derive(Clone)]
pub struct Need {
    text: String,
    pub features: Vec<Feature>,
}

#[derive(Clone)]
pub enum Feature {
    Version(FhirVersion),
    Format(String),
    PatchFormat(String),
    Compartment(String),
    /// Of one resource type, or else of the whole system.
    Rest(Option<String>, RestFeature),
}

#[derive(Clone)]
pub enum RestFeature {
    Type,
    Interaction(&'static str),
    SearchParameter(String),
    Operation(String),
    Include(String),
    ReverseInclude(String),
    Switch(&'static str, Option<&'static str>),
}

impl FromStr for Need {
    type Err = String;

    fn from_str(text: &str) -> Result<Need, String> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let features = words.split(|word| *word == "or").map(feature).collect::<Result<_, _>>()?;
        Ok(Need { text: words.join(" "), features })
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A misspelt feature would omit its test on every server, so only known words are taken.
fn feature(words: &[&str]) -> Result<Feature, String> {
    let is_type = |name: &str| FhirVersion::ALL.iter().any(|version| version.is_resource_type(name));
    let known = match *words {
        ["FHIR", version] => version.parse().ok().map(Feature::Version),
        ["format", format] => (matches!(format, "json" | "xml" | "ttl") || format.contains('/'))
            .then(|| Feature::Format(format.into())),
        ["patchFormat", format] => format.contains('/').then(|| Feature::PatchFormat(format.into())),
        ["compartment", name] => is_type(name).then(|| Feature::Compartment(name.into())),
        [name, ref rest @ ..] if is_type(name) => {
            type_feature(rest).map(|feature| Feature::Rest(Some(name.into()), feature))
        }
        _ => shared_feature(words, &SYSTEM_INTERACTIONS).map(|feature| Feature::Rest(None, feature)),
    };
    known.ok_or_else(|| {
        let names =
            TYPE_INTERACTIONS.into_iter().chain(SYSTEM_INTERACTIONS).chain(SWITCHES.map(|(name, _)| name));
        let last = words.last().filter(|&&last| !names.clone().any(|name| name == last));
        let advice = last.map(|last| did_you_mean(last, names)).filter(|advice| !advice.is_empty());
        let advice = advice.unwrap_or_else(|| format!("; it is written as {FORMS}"));
        format!("`{}` is nothing that a CapabilityStatement can claim{advice}", words.join(" "))
    })
}

fn type_feature(words: &[&str]) -> Option<RestFeature> {
    let switch = SWITCHES.iter().find(|(name, _)| words.first() == Some(name));
    match (words, switch) {
        ([], _) => Some(RestFeature::Type),
        (["_include", path], _) => Some(RestFeature::Include((*path).into())),
        (["_revinclude", path], _) => Some(RestFeature::ReverseInclude((*path).into())),
        ([_], Some((name, _))) => Some(RestFeature::Switch(name, None)),
        ([_, kind], Some((name, kinds))) => {
            Some(RestFeature::Switch(name, Some(kinds.iter().find(|known| *known == kind)?)))
        }
        _ => shared_feature(words, &TYPE_INTERACTIONS),
    }
}

fn shared_feature(words: &[&str], interactions: &[&'static str]) -> Option<RestFeature> {
    match *words {
        ["search", "by", name] => Some(RestFeature::SearchParameter(name.into())),
        [word] if let Some(name) = word.strip_prefix('$') => Some(RestFeature::Operation(name.into())),
        [word] => interactions.iter().find(|&&code| code == word).map(|code| RestFeature::Interaction(code)),
        _ => None,
    }
}
