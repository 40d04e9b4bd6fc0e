//! What `--profile` names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use assay_fhir::FhirVersion;
use assay_packages::{Package, Resource, Store};

use crate::UsageError;

/// The profiles as they are named, before the version of FHIR is known.
#[derive(Default)]
pub struct Named {
    urls: Vec<String>,
    files: Vec<(PathBuf, Arc<Package>)>,
}

#[derive(Default)]
pub struct Profiles {
    pub for_all: Vec<String>,
    /// Those of folders, by the type that they constrain.
    by_type: HashMap<String, Vec<String>>,
}

impl Named {
    pub fn open(names: &[PathBuf], store: &Store) -> Result<Named, UsageError> {
        let mut named = Named::default();
        for name in names {
            match name.to_str().filter(|text| is_canonical(text) && !name.exists()) {
                Some(url) => named.urls.push(url.to_owned()),
                None if name.exists() => {
                    named
                        .files
                        .push((name.clone(), store.open(name).map_err(|error| unusable(name, error.cause))?));
                }
                None => return Err(unusable(name, "it is neither a canonical URL nor a file")),
            }
        }
        Ok(named)
    }

    pub fn packages(&self) -> impl Iterator<Item = Arc<Package>> {
        self.files.iter().map(|(_, package)| Arc::clone(package))
    }

    pub fn resolve(self, version: FhirVersion) -> Result<Profiles, UsageError> {
        let mut profiles = Profiles { for_all: self.urls, ..Profiles::default() };
        for (name, package) in &self.files {
            let is_definition = |resource: &&Resource| resource.resource_type == "StructureDefinition";
            let definitions: Vec<&Resource> = package.resources().iter().filter(is_definition).collect();
            match definitions[..] {
                [] => return Err(unusable(name, "it holds no StructureDefinition")),
                [only] if name.is_file() && package.resources().len() == 1 => {
                    profiles.for_all.push(canonical(only).ok_or_else(|| unusable(name, "it has no url"))?);
                }
                _ => definitions
                    .into_iter()
                    .try_for_each(|definition| profiles.add_by_type(package, definition, version))
                    .map_err(|cause| unusable(name, cause))?,
            }
        }
        Ok(profiles)
    }
}

impl Profiles {
    pub fn go_by_type(&self) -> bool {
        !self.by_type.is_empty()
    }

    pub fn of_type(&self, resource_type: &str) -> &[String] {
        self.by_type.get(resource_type).map_or(&[], Vec::as_slice)
    }

    fn add_by_type(
        &mut self,
        package: &Package,
        resource: &Resource,
        version: FhirVersion,
    ) -> Result<(), String> {
        let handle = package.load(resource, version)?;
        let definition = handle.node();
        let of_type =
            self.by_type.entry(definition.child_value("type").unwrap_or_default().to_owned()).or_default();
        let is_profile = definition.child_value("derivation") != Some("specialization");
        of_type.extend(canonical(resource).filter(|canonical| is_profile && !of_type.contains(canonical)));
        Ok(())
    }
}

/// A URL, or the bare name of a type. A drive letter is no scheme.
fn is_canonical(text: &str) -> bool {
    let is_type = FhirVersion::ALL.iter().any(|version| version.is_resource_type(text));
    is_type || text.find(':').is_some_and(|colon| colon > 1)
}

/// With its version, even an empty one, so that a package's edition of the same profile does not take its place.
fn canonical(definition: &Resource) -> Option<String> {
    let name = definition.url.clone().or_else(|| definition.key())?;
    Some(format!("{name}|{}", definition.version.as_deref().unwrap_or_default()))
}

fn unusable(name: &Path, cause: impl AsRef<str>) -> UsageError {
    UsageError(format!("cannot use the profile {}: {}", name.display(), cause.as_ref()))
}
