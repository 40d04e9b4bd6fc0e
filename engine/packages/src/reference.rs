//! `id#version`.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::archive::is_archive;
use crate::is_data_file;

/// A package by name. Its version may be exact, name a series (`1.2.x` or `1.2`), or be left open.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reference {
    pub id: String,
    pub version: Option<String>,
}

impl Reference {
    /// Nothing for what is written like a path. An id has a dot, unless a version follows it.
    pub fn parse(text: &str) -> Option<Reference> {
        let reference = match text.split_once('#') {
            Some((id, version)) => Reference::new(id, version),
            None if text.contains('.') => Reference::new(text, ""),
            None => return None,
        };
        let is_file_name = is_archive(Path::new(text)) || is_data_file(Path::new(text));
        (reference.is_well_formed() && !is_file_name).then_some(reference)
    }

    pub(crate) fn new(id: &str, version: &str) -> Reference {
        let version = Some(version).filter(|version| !matches!(*version, "" | "latest" | "*" | "x"));
        Reference { id: id.to_owned(), version: version.map(str::to_owned) }
    }

    /// Both parts end up in addresses and in the names of folders.
    pub(crate) fn is_well_formed(&self) -> bool {
        let is_plain = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || ".-_+$".contains(c))
        };
        is_plain(&self.id) && self.version.as_ref().is_none_or(|v| is_plain(v.trim_end_matches(".*")))
    }

    /// The core packages, HL7's terminology and the extensions pack.
    pub(crate) fn is_built_in(&self) -> bool {
        let is_release = |part: &&str| matches!(*part, "r3" | "r4" | "r4b" | "r5");
        let parts: Vec<&str> = self.id.split('.').filter(|part| !is_release(part)).collect();
        matches!(
            parts[..],
            ["hl7", "fhir", "core" | "expansions"]
                | ["hl7", "terminology"]
                | ["hl7", "fhir", "uv", "extensions"]
        )
    }

    /// A guide as it was last built, which no registry has.
    pub(crate) fn is_build(&self) -> bool {
        self.version.as_ref().is_some_and(|it| matches!(it.split('$').next(), Some("current" | "dev")))
    }

    /// Whether a registry could have nothing better than this version, which will do.
    pub(crate) fn is_settled_by(&self, version: &str) -> bool {
        self.version.as_ref().is_some_and(|wanted| wanted == version || !version.contains('-'))
    }

    /// The very version, or else the newest of those that will do. A release beats any ballot.
    pub(crate) fn choose<'v>(&self, versions: impl Iterator<Item = &'v str>) -> Option<&'v str> {
        versions.filter(|version| self.accepts(version)).max_by_key(|version| {
            let numbers = version.split('-').next().unwrap_or_default().split('.');
            let numbers: Vec<u64> = numbers.map_while(|number| number.parse().ok()).collect();
            (
                self.version.as_deref() == Some(version),
                !numbers.is_empty(),
                !version.contains('-'),
                numbers,
                *version,
            )
        })
    }

    fn accepts(&self, version: &str) -> bool {
        let Some(wanted) = &self.version else { return true };
        let fixed = wanted.trim_end_matches(['x', '*', '.']);
        let is_series = wanted[fixed.len()..].starts_with('.') || wanted.split('.').count() == 2;
        wanted == version
            || (is_series && version.strip_prefix(fixed).is_some_and(|rest| rest.starts_with('.')))
            || (wanted == "dev" && version == "current")
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.id)?;
        self.version.iter().try_for_each(|version| write!(f, "#{version}"))
    }
}
