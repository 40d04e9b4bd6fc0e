//! An indexed package, wherever its files are kept.

use std::path::{Path, PathBuf};

use assay_definitions::Handle;
use assay_fhir::FhirVersion;

use crate::index::{self, Index};
use crate::manifest::{MANIFEST, Manifest};
use crate::{Reference, Resource};

/// The files of a package.
pub trait Content: Send + Sync {
    /// `path` starts at the package's top. That of a YAML `!include` may hold `..`.
    fn bytes(&self, path: &str) -> Result<Vec<u8>, String>;

    fn has(&self, path: &str) -> bool;

    /// UTF-8, or what a byte order mark names.
    fn read(&self, path: &str) -> Result<String, String> {
        let (text, fault) = decode(&self.bytes(path)?);
        fault.map_or(Ok(text), Err)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot use the package {name}: {cause}")]
pub struct PackageError {
    pub name: String,
    pub cause: String,
}

pub struct Package {
    /// The folder or archive that holds it, or the folder of a package that is one resource.
    pub(crate) root: PathBuf,
    pub(crate) index: Index,
    pub(crate) content: Box<dyn Content>,
}

impl Package {
    /// Loose files that the caller reads in its own way, as a suite does through its guard.
    pub fn of_files(root: PathBuf, paths: Vec<String>, content: impl Content + 'static) -> Package {
        Package {
            root,
            index: Index::build(Manifest::default(), paths, &content),
            content: Box::new(content),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What its manifest states.
    pub fn fhir_version(&self) -> Option<FhirVersion> {
        self.index.manifest.fhir_version()
    }

    /// Every JSON, XML and YAML file that is not hidden, in order.
    pub fn paths(&self) -> &[String] {
        &self.index.paths
    }

    pub fn has(&self, path: &str) -> bool {
        self.content.has(path)
    }

    pub fn bytes(&self, path: &str) -> Result<Vec<u8>, String> {
        self.content.bytes(path)
    }

    pub fn read(&self, path: &str) -> Result<String, String> {
        self.content.read(path)
    }

    pub fn resources(&self) -> &[Resource] {
        &self.index.resources
    }

    /// The resources with this canonical URL or `Type/id`, those nearest the top first.
    pub fn named<'p>(&'p self, name: &'p str) -> impl Iterator<Item = &'p Resource> {
        self.index.named(name).map(|(_, resource)| resource)
    }

    /// What is wrong with each file that may be a resource and cannot be read.
    pub fn faults(&self) -> impl Iterator<Item = String> {
        self.index.faults.iter().map(|fault| self.root.join(fault).display().to_string())
    }

    /// Parses a resource in the package's own version of FHIR, or in `version` if it states none.
    pub fn load(&self, resource: &Resource, version: FhirVersion) -> Result<Handle, String> {
        let fault = |cause: String| format!("{}: {cause}", self.root.join(&resource.path).display());
        let text = self.read(&resource.path).map_err(fault)?;
        let parsed =
            index::parse(&resource.path, text, self.fhir_version().or(Some(version)), &*self.content);
        let file = Handle::new(parsed.map_err(|error| fault(error.to_string()))?);
        let Some(entry) = resource.entry else { return Ok(file) };
        let inner = index::entries(file.node()).nth(entry).flatten();
        inner.map(|inner| file.to(inner)).ok_or_else(|| fault("it has changed since it was indexed".into()))
    }

    /// Whether it is some version of that package. Loose files have only their folder's name to go by.
    pub(crate) fn stands_for(&self, reference: &Reference) -> bool {
        if let Some(id) = &self.index.manifest.id {
            return id.eq_ignore_ascii_case(&reference.id);
        }
        let folder = self.root.file_name().unwrap_or_default().to_string_lossy();
        folder.strip_prefix(&reference.id).is_some_and(|rest| {
            rest.is_empty()
                || rest
                    .strip_prefix(['-', '#'])
                    .is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
        })
    }
}

/// Indexes the files of a folder or archive, under the manifest that is among them.
pub(crate) fn index_with_manifest(paths: Vec<String>, content: &dyn Content) -> Result<Index, String> {
    let has_manifest = paths.iter().any(|path| path == MANIFEST);
    let manifest = has_manifest.then(|| Manifest::parse(&content.read(MANIFEST)?)).transpose()?;
    let index = Index::build(manifest.unwrap_or_default(), paths, content);
    match index.faults.first() {
        _ if has_manifest || !index.resources.is_empty() => Ok(index),
        Some(fault) => Err(fault.clone()),
        None => Err(format!("it holds neither a {MANIFEST} nor any FHIR resource")),
    }
}

/// As much of the text as can be read, and the fault if that is not all.
pub(crate) fn decode(bytes: &[u8]) -> (String, Option<String>) {
    let (text, fault) = assay_document::decode_text(bytes);
    (text.into_owned(), fault.map(|fault| fault.to_string()))
}
