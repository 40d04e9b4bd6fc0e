//! A suite: a folder or package of scripts, and the resources that they refer to.

mod discover;
mod files;
mod key;
mod library;
mod resolve;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use discover::{Discovery, Finder, Found};
pub(crate) use files::Files;
pub use key::ResourceKey;
pub use library::Library;
pub use resolve::Resolved;

use crate::Manifest;

/// What the user says about every suite of a run.
#[derive(Default)]
pub struct SuiteOptions {
    /// Files and folders outside a suite's root that it may read.
    pub allow_read: Vec<PathBuf>,
    pub packages: Vec<Arc<Library>>,
    /// Takes the place of any other manifest.
    pub manifest: Option<Arc<Manifest>>,
    /// Each applies by itself to the scripts that it knows.
    pub shipped: Vec<Arc<Manifest>>,
}

pub struct Suite {
    pub(crate) files: Files,
    /// Made on first use: a script that names its fixtures by file needs no index.
    own: OnceLock<Library>,
    packages: Vec<Arc<Library>>,
}

impl Suite {
    pub fn root(&self) -> &Path {
        &self.files.root
    }

    fn libraries(&self) -> impl Iterator<Item = &Library> {
        let own = self.own.get_or_init(|| Library::of_files(&self.files));
        [own].into_iter().chain(self.packages.iter().map(Arc::as_ref))
    }
}
