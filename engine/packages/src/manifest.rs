//! A package's `package.json`.

use assay_document::{Json, Member};
use assay_fhir::FhirVersion;
use serde::{Deserialize, Serialize};

use crate::Reference;

pub(crate) const MANIFEST: &str = "package.json";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub id: Option<String>,
    pub version: Option<String>,
    fhir_versions: Vec<String>,
    pub dependencies: Vec<Reference>,
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Manifest, String> {
        let json = Json::parse(text).map_err(|cause| format!("its {MANIFEST} is broken: {cause}"))?;
        let text = |json: &Json| json.as_str().map(str::to_owned);
        let stated =
            ["fhirVersions", "fhir-version-list"].into_iter().filter_map(|key| json.get(key)?.as_array());
        let dependencies = json.get("dependencies").and_then(Json::as_object).unwrap_or_default();
        Ok(Manifest {
            id: json.get("name").and_then(text),
            version: json.get("version").and_then(text),
            fhir_versions: stated.flatten().filter_map(text).collect(),
            dependencies: dependencies.iter().map(dependency).collect(),
        })
    }

    /// The first supported one that it states, or else that of the core package that it depends on.
    pub fn fhir_version(&self) -> Option<FhirVersion> {
        let cores = self.dependencies.iter().filter_map(|dependency| {
            dependency
                .id
                .strip_prefix("hl7.fhir.")?
                .strip_suffix(".core")
                .filter(|release| release.starts_with('r'))
        });
        self.fhir_versions.iter().map(String::as_str).chain(cores).find_map(|version| version.parse().ok())
    }
}

/// A package that needs two versions of another names one as `alias@npm:id`, or gives it the version
/// `npm:id@version`.
fn dependency(member: &Member) -> Reference {
    let version = member.value.scalar_text().unwrap_or_default();
    match version.strip_prefix("npm:").and_then(|real| real.split_once('@')) {
        Some((id, version)) => Reference::new(id, version),
        None => Reference::new(member.key.rsplit("@npm:").next().unwrap_or_default(), version),
    }
}
