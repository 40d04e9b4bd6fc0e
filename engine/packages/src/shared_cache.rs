//! The package cache that FHIR tools share: each package unpacked, in a folder named `id#version`.
//! <https://confluence.hl7.org/display/FHIR/FHIR+Package+Cache>

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::manifest::{MANIFEST, Manifest};
use crate::{Reference, archive};

pub(crate) struct SharedCache(pub PathBuf);

impl SharedCache {
    /// The folder of the newest installed version that will do.
    pub fn find(&self, reference: &Reference) -> Option<PathBuf> {
        let prefix = format!("{}#", reference.id);
        let folders = fs::read_dir(&self.0).ok()?.flatten();
        let versions: Vec<String> = folders
            .filter_map(|folder| {
                let version = folder.file_name().to_str()?.strip_prefix(&prefix)?.to_owned();
                manifest_of(&folder.path()).is_file().then_some(version)
            })
            .collect();
        let version = reference.choose(versions.iter().map(String::as_str))?;
        Some(self.0.join(prefix + version))
    }

    /// Unpacks beside the final folder and then renames, so that nobody ever sees half a package.
    pub fn install(&self, exact: &Reference, tarball: &[u8]) -> Result<PathBuf, String> {
        let cannot_write = |cause: io::Error| {
            format!("cannot write to {} ({cause}); --package-cache names another folder", self.0.display())
        };
        fs::create_dir_all(&self.0).map_err(cannot_write)?;
        let scratch = tempfile::Builder::new().prefix(".assay-").tempdir_in(&self.0).map_err(cannot_write)?;
        let unpacked = scratch.path().join("new");
        archive::for_each_file(tarball, |path, content| {
            let file = unpacked.join(path);
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            io::copy(content, &mut File::create(file)?).map(drop)
        })?;
        check_manifest(&unpacked, exact)?;
        let folder = self.0.join(exact.to_string());
        if folder.exists() && !manifest_of(&folder).is_file() {
            // Another tool was cut short. If this fails, so does the next step.
            let _ = fs::rename(&folder, scratch.path().join("old"));
        }
        match fs::rename(&unpacked, &folder) {
            // A run that came first has done the same work.
            Err(cause) if !manifest_of(&folder).is_file() => Err(cannot_write(cause)),
            _ => Ok(folder),
        }
    }
}

fn manifest_of(folder: &Path) -> PathBuf {
    folder.join("package").join(MANIFEST)
}

fn check_manifest(unpacked: &Path, exact: &Reference) -> Result<(), String> {
    let text = fs::read_to_string(manifest_of(unpacked))
        .map_err(|_| format!("its archive has no package/{MANIFEST}"))?;
    match Manifest::parse(&text)?.id {
        Some(id) if id.eq_ignore_ascii_case(&exact.id) => Ok(()),
        other => Err(format!("the registry sent another package, `{}`", other.unwrap_or_default())),
    }
}
