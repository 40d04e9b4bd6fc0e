//! The one way to open a package, however it is named.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::shared_cache::SharedCache;
use crate::{Package, PackageError, Reference, Registry, archive, folder};

type Opened = Result<Arc<Package>, PackageError>;

/// By default it has no caches and no registry, and opens only files and folders.
#[derive(Default)]
pub struct Store {
    shared_cache: Option<SharedCache>,
    index_folder: Option<PathBuf>,
    /// In the order in which they are asked.
    registries: Vec<Registry>,
    by_reference: Mutex<HashMap<Reference, Opened>>,
}

impl Store {
    /// Without a registry nothing is fetched, and without an index folder no index is kept.
    pub fn new(
        shared_cache: Option<PathBuf>,
        index_folder: Option<PathBuf>,
        registries: Vec<Registry>,
    ) -> Store {
        Store {
            shared_cache: shared_cache.map(SharedCache),
            index_folder,
            registries,
            by_reference: Mutex::default(),
        }
    }

    /// A folder, a `.tgz` or one resource; or, if nothing has that path, `id#version`.
    pub fn open(&self, name: &Path) -> Opened {
        match name.to_str().and_then(Reference::parse).filter(|_| !name.exists()) {
            Some(reference) => self.get(&reference),
            None => self.open_path(name),
        }
    }

    pub fn open_path(&self, path: &Path) -> Opened {
        named(path.display(), self.open_local(path))
    }

    /// From the shared cache, or else from a registry. Each is tried once.
    pub fn get(&self, reference: &Reference) -> Opened {
        let mut known = self.by_reference.lock().unwrap_or_else(PoisonError::into_inner);
        let open =
            || named(reference, self.install(reference).and_then(|folder| self.open_installed(&folder)));
        known.entry(reference.clone()).or_insert_with(open).clone()
    }

    /// Only if the shared cache has it.
    pub fn cached(&self, reference: &Reference) -> Option<Arc<Package>> {
        self.open_installed(&self.shared_cache.as_ref()?.find(reference)?.1).ok().map(Arc::new)
    }

    fn open_local(&self, path: &Path) -> Result<Package, String> {
        let real = path.canonicalize().map_err(|cause| cause.to_string())?;
        if real.is_dir() {
            folder::open(&real, self.index_folder.as_deref())
        } else if archive::is_archive(path) {
            archive::open(&real, self.index_folder.as_deref())
        } else {
            folder::open_file(&real)
        }
    }

    fn open_installed(&self, path: &Path) -> Result<Package, String> {
        folder::open_installed(path, self.index_folder.as_deref())
            .map_err(|cause| format!("its copy in {} is damaged: {cause}", path.display()))
    }

    fn install(&self, reference: &Reference) -> Result<PathBuf, String> {
        if !reference.is_well_formed() {
            return Err("that is not a package's id and version".into());
        }
        let cache =
            self.shared_cache.as_ref().ok_or("there is no package cache; name one with --package-cache")?;
        let installed = match cache.find(reference) {
            Some((version, folder)) if reference.is_settled_by(&version) => return Ok(folder),
            found => found.map(|(_, folder)| folder),
        };
        let absent = format!("it is not in {}", cache.0.display());
        if reference.is_build() {
            return Err(format!(
                "{absent}, and no registry has a guide's build; name its package.tgz with --package"
            ));
        }
        let mut causes = Vec::new();
        for registry in &self.registries {
            match registry.release(reference) {
                Ok(release) => {
                    return match cache.find(&release.exact) {
                        Some((_, folder)) => Ok(folder),
                        None => cache.install(&release.exact, &registry.download(&release)?),
                    };
                }
                Err(cause) => causes.push(cause),
            }
        }
        installed.ok_or_else(|| match causes.is_empty() {
            true => format!("{absent}, and nothing is fetched offline"),
            false => causes.join("; "),
        })
    }
}

fn named(name: impl ToString, opened: Result<Package, String>) -> Opened {
    opened.map(Arc::new).map_err(|cause| PackageError { name: name.to_string(), cause })
}
