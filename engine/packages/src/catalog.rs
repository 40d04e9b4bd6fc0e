//! A package as a source of definitions.

use std::sync::{Arc, OnceLock};

use assay_definitions::{Catalog, Handle, Listing};
use assay_fhir::FhirVersion;

use crate::Package;

type Loaded = Box<Result<Handle, String>>;

pub(crate) struct PackageCatalog {
    package: Arc<Package>,
    /// For a package that states no version of its own.
    version: FhirVersion,
    /// One for each of its resources.
    loaded: Vec<OnceLock<Loaded>>,
}

impl PackageCatalog {
    pub fn new(package: Arc<Package>, version: FhirVersion) -> PackageCatalog {
        PackageCatalog { loaded: vec![OnceLock::new(); package.resources().len()], package, version }
    }
}

impl Catalog for PackageCatalog {
    fn list(&self, name: &str) -> Vec<Listing> {
        let mut listings: Vec<Listing> = Vec::new();
        for (key, resource) in self.package.index.named(name) {
            // A copy among the examples, or in another format, must not take the place of the first.
            if !listings
                .iter()
                .any(|it| it.resource_type == resource.resource_type && it.version == resource.version)
            {
                let (resource_type, version) = (resource.resource_type.clone(), resource.version.clone());
                listings.push(Listing { resource_type, version, key });
            }
        }
        listings
    }

    fn read(&self, key: usize) -> Result<Handle, String> {
        let resource =
            self.package.resources().get(key).ok_or_else(|| format!("there is no resource number {key}"))?;
        self.loaded[key].get_or_init(|| Box::new(self.package.load(resource, self.version))).as_ref().clone()
    }
}
