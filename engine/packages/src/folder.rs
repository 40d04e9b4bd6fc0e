//! A package as a folder, or as one resource. Its files are read where they lie.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::index_cache::Slot;
use crate::manifest::MANIFEST;
use crate::package::index_with_manifest;
use crate::walk::is_hidden;
use crate::{Content, MAX_FILE_BYTES, Package};

/// On the coarsest file systems, a file younger than this can change again and keep its time.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// Its real path.
struct Folder(PathBuf);

/// Whether a name is that of a JSON, XML or YAML file.
pub fn is_data_file(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["json", "xml", "yaml", "yml"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub(crate) fn open_file(file: &Path) -> Result<Package, String> {
    let folder = Folder(file.parent().unwrap_or(file).to_owned());
    let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut package = Package::of_files(folder.0.clone(), vec![name.clone()], folder);
    // One file does not stand for the package after which its folder is named.
    package.index.manifest.id = Some(name);
    match package.index.faults.first() {
        Some(fault) => Err(fault.clone()),
        None if package.resources().is_empty() => Err("it is neither a .tgz nor a FHIR resource".into()),
        None => Ok(package),
    }
}

/// Somebody may be editing it, so every file's size and time count.
pub(crate) fn open(path: &Path, index_folder: Option<&Path>) -> Result<Package, String> {
    let inner = path.join("package");
    let folder =
        Folder(if !inner.is_symlink() && inner.join(MANIFEST).is_file() { inner } else { path.to_owned() });
    let files = folder.list()?;
    let is_settled = files.iter().all(|(_, metadata)| {
        metadata.modified().is_ok_and(|time| !time.elapsed().is_ok_and(|age| age < CLOCK_TICK))
    });
    let slot = index_folder.filter(|_| is_settled).map(|index_folder| folder.slot(index_folder, &files));
    folder.into_package(slot, |_| Ok(files))
}

/// An installed package is only ever replaced as a whole, and may have too many files to look at each time.
pub(crate) fn open_installed(path: &Path, index_folder: Option<&Path>) -> Result<Package, String> {
    let folder = Folder(path.join("package").canonicalize().map_err(|cause| cause.to_string())?);
    let state = |name: &str| {
        Ok((name.to_owned(), folder.0.join(name).metadata().map_err(|cause| cause.to_string())?))
    };
    let states = ["", MANIFEST].into_iter().map(state).collect::<Result<Vec<_>, String>>()?;
    let slot = index_folder.map(|index_folder| folder.slot(index_folder, &states));
    folder.into_package(slot, Folder::list)
}

impl Folder {
    /// A linked folder is not entered. A linked file is listed, and can be read only if it leads to one inside.
    fn list(&self) -> Result<Vec<(String, Metadata)>, String> {
        let walk = WalkDir::new(&self.0).min_depth(1).sort_by_file_name().into_iter();
        let mut files = Vec::new();
        for entry in walk.filter_entry(|entry| !is_hidden(entry.file_name())) {
            let entry = entry.map_err(|cause| cause.to_string())?;
            if (entry.file_type().is_file() || entry.path_is_symlink()) && is_data_file(entry.path()) {
                let parts = entry.path().strip_prefix(&self.0).into_iter().flatten();
                let path = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
                let metadata = entry.path().metadata().or_else(|_| entry.metadata());
                files.push((path, metadata.map_err(|cause| cause.to_string())?));
            }
        }
        Ok(files)
    }

    fn slot(&self, index_folder: &Path, files: &[(String, Metadata)]) -> Slot {
        let mut digest = Sha256::new_with_prefix(self.0.as_os_str().as_encoded_bytes());
        for (path, metadata) in files {
            digest.update(format!("\0{path}\0{} {:?}", metadata.len(), metadata.modified().ok()));
            // Unlike the time of modification, this one cannot be set back.
            #[cfg(unix)]
            {
                use std::os::unix::fs::MetadataExt;
                digest.update([metadata.ctime(), metadata.ctime_nsec()].map(i64::to_le_bytes).as_flattened());
            }
        }
        Slot::new(index_folder, digest)
    }

    fn into_package(
        self,
        slot: Option<Slot>,
        list: impl FnOnce(&Folder) -> Result<Vec<(String, Metadata)>, String>,
    ) -> Result<Package, String> {
        let index = match slot.as_ref().and_then(Slot::read) {
            Some((index, _)) => index,
            None => {
                let index =
                    index_with_manifest(list(&self)?.into_iter().map(|(path, _)| path).collect(), &self)?;
                // An index that cannot be kept costs only time.
                let _ = slot.map(|slot| slot.finish(slot.draft()?, &index));
                index
            }
        };
        Ok(Package { root: self.0.clone(), index, content: Box::new(self) })
    }
}

impl Content for Folder {
    fn bytes(&self, path: &str) -> Result<Vec<u8>, String> {
        let file = self.0.join(path).canonicalize().map_err(|cause| cause.to_string())?;
        if !file.starts_with(&self.0) {
            return Err("it lies outside the package".into());
        }
        if !file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES) {
            return Err(format!("it is not a plain file of at most {} MiB", MAX_FILE_BYTES >> 20));
        }
        fs::read(file).map_err(|cause| cause.to_string())
    }

    fn has(&self, path: &str) -> bool {
        self.0.join(path).is_file()
    }
}
