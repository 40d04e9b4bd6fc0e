//! The files that are built into the binary.

use std::path::Path;
use std::sync::Arc;

use assay_script::{Manifest, Problem, Source};
use include_dir::{Dir, include_dir};

use crate::UsageError;

static GUIDES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/igs");

/// One for each public guide whose scripts we know.
pub fn manifests() -> Result<Vec<Arc<Manifest>>, Problem> {
    let files =
        GUIDES.files().filter(|file| file.path().extension().is_some_and(|extension| extension == "yaml"));
    files.map(|file| Manifest::parse(&Source::decode(file.path(), file.contents())?).map(Arc::new)).collect()
}

/// What `--suite` names.
pub fn manifest_named(name: &Path, shipped: &[Arc<Manifest>]) -> Result<Arc<Manifest>, UsageError> {
    if name.is_file() {
        return Ok(Arc::new(Manifest::read(name)?));
    }
    shipped.iter().find(|manifest| name.as_os_str() == manifest.name.as_str()).cloned().ok_or_else(|| {
        let names: Vec<&str> = shipped.iter().map(|manifest| manifest.name.as_str()).collect();
        UsageError(format!(
            "--suite {} is neither a file nor one of the shipped manifests: {}",
            name.display(),
            names.join(", ")
        ))
    })
}
