use std::sync::{Arc, PoisonError, RwLock};

use assay_fhir::{DefinitionKind, FhirVersion};
use rustc_hash::FxHashMap;

use crate::{CORE, Catalog, Handle, Structure, split_canonical};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    #[error("{0} is in none of the loaded packages")]
    Unknown(String),
    /// It is there, and something that it builds on is not.
    #[error("{url} needs {needed}, which is in none of the loaded packages")]
    Incomplete { url: String, needed: String },
    #[error("{url} cannot be used: {cause}")]
    Broken { url: String, cause: String },
}

/// Everything that a validation can look up. Each resource is read when it is first asked for.
pub struct Definitions {
    version: FhirVersion,
    catalogs: Vec<Arc<dyn Catalog>>,
    missing_packages: Vec<String>,
    structures: RwLock<FxHashMap<String, Result<Arc<Structure>, Unavailable>>>,
}

impl Definitions {
    /// An earlier catalog beats a later one. `missing_packages` are dependencies that could not be had.
    pub fn new(
        version: FhirVersion,
        catalogs: Vec<Arc<dyn Catalog>>,
        missing_packages: Vec<String>,
    ) -> Definitions {
        Definitions { version, catalogs, missing_packages, structures: RwLock::default() }
    }

    pub fn version(&self) -> FhirVersion {
        self.version
    }

    /// While any is missing, a definition that cannot be found may well exist.
    pub fn missing_packages(&self) -> &[String] {
        &self.missing_packages
    }

    /// By canonical URL or `Type/id`. If the version that is asked for is not there, another stands in.
    pub fn resource(&self, resource_type: &str, canonical: &str) -> Result<Handle, Unavailable> {
        let (url, version) = split_canonical(canonical);
        let built_in = || self.built_in(resource_type, url);
        if url.strip_prefix(CORE).is_some_and(|name| self.version.type_named(name).is_some())
            && let Some(own_type) = built_in()
        {
            return Ok(own_type);
        }
        let listed = self.catalogs.iter().enumerate().flat_map(|(rank, catalog)| {
            catalog.list(url).into_iter().map(move |listing| (rank, catalog, listing))
        });
        let best = listed.filter(|(.., listing)| listing.resource_type == resource_type).max_by_key(
            |(rank, _, listing)| {
                let is_asked_for = version.is_some() && listing.version.as_deref() == version;
                (is_asked_for, version_order(listing.version.as_deref()), std::cmp::Reverse(*rank))
            },
        );
        match best {
            Some((_, catalog, listing)) => {
                catalog.read(listing.key).map_err(|cause| Unavailable::Broken { url: url.to_owned(), cause })
            }
            None => built_in().ok_or_else(|| Unavailable::Unknown(canonical.to_owned())),
        }
    }

    /// A StructureDefinition with its snapshot. The bare name of one of FHIR's types will do.
    pub fn structure(&self, canonical: &str) -> Result<Arc<Structure>, Unavailable> {
        if let Some(known) = self.structures.read().unwrap_or_else(PoisonError::into_inner).get(canonical) {
            return known.clone();
        }
        let found = match canonical.contains([':', '/']) {
            true => self.resource("StructureDefinition", canonical),
            false => self.resource("StructureDefinition", &format!("{CORE}{canonical}")),
        };
        let structure = found.and_then(|resource| self.structure_of(&resource)).map(Arc::new);
        let mut structures = self.structures.write().unwrap_or_else(PoisonError::into_inner);
        structures.entry(canonical.to_owned()).or_insert(structure).clone()
    }

    /// Reads a StructureDefinition that need not be in any catalog.
    pub fn structure_of(&self, resource: &Handle) -> Result<Structure, Unavailable> {
        let structure = Structure::read(resource);
        match structure.elements.is_empty() {
            true => Err(Unavailable::Broken { url: structure.url, cause: "it has no snapshot".into() }),
            false => Ok(structure),
        }
    }

    fn built_in(&self, resource_type: &str, url: &str) -> Option<Handle> {
        let kind = match resource_type {
            "StructureDefinition" => DefinitionKind::StructureDefinition,
            "ValueSet" => DefinitionKind::ValueSet,
            "CodeSystem" => DefinitionKind::CodeSystem,
            "SearchParameter" => DefinitionKind::SearchParameter,
            _ => return None,
        };
        self.version.definition(kind, url).map(Handle::built_in)
    }
}

/// By its numbers; a release comes after its own ballots.
fn version_order(version: Option<&str>) -> (Vec<u64>, bool) {
    let (numbers, label) = version.unwrap_or_default().split_once('-').unzip();
    let numbers = numbers.or(version).unwrap_or_default().split('.');
    (numbers.map_while(|number| number.parse().ok()).collect(), label.is_none())
}
