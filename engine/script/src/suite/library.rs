//! Resources by type and id, or by canonical URL.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use assay_packages::{Content, Package};

use super::Files;

/// A suite's or a package's resources, and the files that hold them.
#[derive(Clone)]
pub(super) struct Library {
    pub package: Arc<Package>,
    pub files: Files,
}

impl Library {
    pub fn of_package(package: Arc<Package>) -> Library {
        Library { files: Files::of_package(Arc::clone(&package)), package }
    }

    /// A file that cannot be read is nobody's problem until a script names it.
    pub fn of_files(files: &Files) -> Library {
        let index = || {
            let paths = files.list(&files.root).into_iter().flatten().map(|path| files.below_root(&path));
            Arc::new(Package::of_files(files.root.clone(), paths.collect(), files.clone()))
        };
        Library { package: files.package.clone().unwrap_or_else(index), files: files.clone() }
    }

    /// The file of the resource of this name that lies nearest to a folder.
    pub fn find(&self, name: &str, near: &Path) -> Option<PathBuf> {
        let distance = |path: &PathBuf| {
            let shared = path.components().zip(near.components()).take_while(|(a, b)| a == b).count();
            (Reverse(shared), path.components().count())
        };
        let whole_files = self.package.named(name).filter(|resource| resource.entry.is_none());
        whole_files.map(|resource| self.files.root.join(&resource.path)).min_by_key(distance)
    }
}

impl Content for Files {
    fn bytes(&self, path: &str) -> Result<Vec<u8>, String> {
        Files::bytes(self, &self.root.join(path)).map(|(_, bytes)| bytes)
    }

    fn has(&self, path: &str) -> bool {
        self.exists(&self.root.join(path))
    }
}
