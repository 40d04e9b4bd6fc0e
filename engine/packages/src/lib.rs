//! FHIR packages: where they come from, and an index by which to read only what is needed.
//! <https://hl7.org/fhir/packages.html>
//!
//! The network is reached only through [`Network`], which the caller provides.

mod archive;
mod catalog;
mod dependencies;
mod folder;
mod index;
mod index_cache;
mod manifest;
mod package;
mod reference;
mod registry;
mod salvage;
mod shared_cache;
mod store;
mod walk;

pub use archive::is_archive;
pub use dependencies::{Missing, PackageSet};
pub use folder::is_data_file;
pub use index::Resource;
pub use package::{Content, Package, PackageError};
pub use reference::Reference;
pub use registry::{Answer, Network, Registry};
pub use store::Store;
pub use walk::files_under;

/// The most that one file of a package may hold.
const MAX_FILE_BYTES: u64 = 512 << 20;
