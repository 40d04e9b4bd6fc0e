//! Resources by type and id, or by canonical URL.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use assay_fhir::{FhirVersion, Identity, Package, identify};
use rustc_hash::FxHashMap;

use super::{Files, ResourceKey};
use crate::{Body, BodyKind, Problem, Source};

/// An index of a suite's or a package's resources.
#[derive(Default)]
pub struct Library {
    /// By `Type/id` and by canonical URL.
    paths: FxHashMap<String, Vec<PathBuf>>,
    /// A package's files. A suite's own are read through its guard.
    package: Option<Files>,
}

impl Library {
    /// Opens a `.tgz`, a folder, one resource, or `id#version` in the user's FHIR package cache.
    pub fn open(package: &Path) -> Result<Library, Problem> {
        let (files, _) = open_package(package)?;
        let paths = Library::of_files(&files).paths;
        Ok(Library { paths, package: Some(files) })
    }

    pub(super) fn of_files(files: &Files) -> Library {
        let mut library = Library::default();
        for path in files.list(&files.root).into_iter().flatten() {
            // A file that cannot be read is nobody's problem until a script names it.
            let Some(identity) = files.source(&path).ok().and_then(|source| identity(&source, files)) else {
                continue;
            };
            let key = identity.id.and_then(|id| ResourceKey::new(&identity.resource_type, &id));
            for name in key.map(|key| key.to_string()).into_iter().chain(identity.url) {
                library.paths.entry(name).or_default().push(path.clone());
            }
        }
        library
    }

    /// The resource of this name that lies nearest to a folder, and the files that hold it.
    pub(super) fn find<'l>(
        &'l self,
        name: &str,
        near: &Path,
        own: &'l Files,
    ) -> Option<(&'l Path, &'l Files)> {
        let distance = |path: &&PathBuf| {
            let shared = path.components().zip(near.components()).take_while(|(a, b)| a == b).count();
            (Reverse(shared), path.components().count())
        };
        Some((self.paths.get(name)?.iter().min_by_key(distance)?, self.package.as_ref().unwrap_or(own)))
    }
}

pub(super) fn identity(source: &Arc<Source>, files: &Files) -> Option<Identity> {
    match BodyKind::of(source) {
        BodyKind::Yaml if source.text.contains("resourceType") => {
            identify(Body::from_source(source, files).ok()?.template.text())
        }
        _ => identify(&source.text),
    }
}

/// A package's files, and the FHIR version that it declares.
pub(super) fn open_package(name: &Path) -> Result<(Files, Option<FhirVersion>), Problem> {
    let is_reference = !name.exists() && name.to_string_lossy().contains('#');
    let path = match env::home_dir().filter(|_| is_reference) {
        Some(home) => home.join(".fhir").join("packages").join(name),
        None => name.to_owned(),
    };
    let root = path.canonicalize().map_err(|cause| match is_reference {
        true => Problem::with_file(
            name,
            "this package is not in the FHIR package cache; name its .tgz file or folder instead",
        ),
        false => Problem::with_file(name, format!("cannot open the package: {cause}")),
    })?;
    let package = Package::open(&root).map_err(|cause| Problem::with_file(name, cause.to_string()))?;
    let version = package.fhir_version();
    let archive = package.into_files().into_iter().map(|file| (root.join(&file.path), file.text)).collect();
    Ok((Files { root, allowed: Vec::new(), archive: Some(archive) }, version))
}
