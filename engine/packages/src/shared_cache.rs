//! The package cache that FHIR tools share: each package unpacked, in a folder named `id#version`.
//! <https://confluence.hl7.org/display/FHIR/FHIR+Package+Cache>

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::manifest::{MANIFEST, Manifest};
use crate::package::decode;
use crate::{Reference, archive, is_data_file};

/// Some releases of HL7's tools empty a cache that has no such file.
const SETTINGS: (&str, &str) = ("packages.ini", "[cache]\nversion = 3\n");

pub(crate) struct SharedCache(pub PathBuf);

impl SharedCache {
    /// The best installed version, and its folder.
    pub fn find(&self, reference: &Reference) -> Option<(String, PathBuf)> {
        let prefix = format!("{}#", reference.id);
        let folders = fs::read_dir(&self.0).ok()?.flatten();
        let versions: Vec<String> = folders
            .filter_map(|folder| {
                let version = folder.file_name().to_str()?.strip_prefix(&prefix)?.to_owned();
                manifest_of(&folder.path()).is_file().then_some(version)
            })
            .collect();
        let version = reference.choose(versions.iter().map(String::as_str))?;
        Some((version.to_owned(), self.0.join(prefix + version)))
    }

    /// Unpacks beside the final folder and then renames, so that nobody ever sees half a package.
    pub fn install(&self, exact: &Reference, tarball: &[u8]) -> Result<PathBuf, String> {
        let cannot_write = |cause: io::Error| {
            format!("cannot write to {} ({cause}); --package-cache names another folder", self.0.display())
        };
        fs::create_dir_all(&self.0).map_err(cannot_write)?;
        let scratch = tempfile::Builder::new().prefix(".assay-").tempdir_in(&self.0).map_err(cannot_write)?;
        let unpacked = scratch.path().join("new");
        unpack(tarball, &unpacked)?;
        check_manifest(&unpacked, exact)?;
        if let Ok(mut settings) = File::create_new(self.0.join(SETTINGS.0)) {
            settings.write_all(SETTINGS.1.as_bytes()).map_err(cannot_write)?;
        }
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

/// A link becomes a copy. Every later reader would take the package for whole, so no resource may be left out.
fn unpack(tarball: &[u8], folder: &Path) -> Result<(), String> {
    let write = |path: &str, content: &mut dyn io::Read| {
        let file = folder.join(path);
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        io::copy(content, &mut File::create(file)?).map(drop)
    };
    for archive::Link { path, target } in archive::for_each_file(tarball, write)? {
        match target {
            Some(target) => File::open(folder.join(target))
                .and_then(|mut content| write(&path, &mut content))
                .map_err(|cause| format!("cannot unpack {path}: {cause}"))?,
            None if is_data_file(Path::new(&path)) => {
                return Err(format!("its file {path} is a link to no file of the archive"));
            }
            None => {}
        }
    }
    Ok(())
}

fn manifest_of(folder: &Path) -> PathBuf {
    folder.join("package").join(MANIFEST)
}

fn check_manifest(unpacked: &Path, exact: &Reference) -> Result<(), String> {
    let bytes =
        fs::read(manifest_of(unpacked)).map_err(|_| format!("its archive has no package/{MANIFEST}"))?;
    match Manifest::parse(&decode(&bytes).0)?.id {
        Some(id) if id.eq_ignore_ascii_case(&exact.id) => Ok(()),
        other => Err(format!("the registry sent another package, `{}`", other.unwrap_or_default())),
    }
}
