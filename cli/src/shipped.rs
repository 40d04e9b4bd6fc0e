//! The files that are built into the binary.

use std::sync::Arc;

use assay_script::{Manifest, Problem, Source};
use include_dir::{Dir, include_dir};

static GUIDES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/igs");

/// One for each public guide whose scripts we know.
pub fn manifests() -> Result<Vec<Arc<Manifest>>, Problem> {
    let files =
        GUIDES.files().filter(|file| file.path().extension().is_some_and(|extension| extension == "yaml"));
    files.map(|file| Manifest::parse(&Source::decode(file.path(), file.contents())?).map(Arc::new)).collect()
}
