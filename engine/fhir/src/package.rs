//! FHIR packages, read into memory and never unpacked. <https://hl7.org/fhir/packages.html>

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use assay_document::{Json, SyntaxError};
use flate2::read::GzDecoder;

use crate::FhirVersion;

const MANIFEST: &str = "package.json";
const DEFAULT_LIMIT: u64 = 1 << 30;

#[derive(Clone, Debug, Default)]
pub struct Package {
    name: Option<String>,
    version: Option<String>,
    fhir_version: Option<FhirVersion>,
    dependencies: Vec<Dependency>,
    files: Vec<PackageFile>,
    unreadable: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageFile {
    /// From the manifest's folder, with `/` between parts: `example/Patient-a.json`.
    pub path: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub name: String,
    pub version: String,
}

#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error("cannot read the package {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("the package {} holds more than {limit} bytes", path.display())]
    TooLarge { path: PathBuf, limit: u64 },
    #[error("the {MANIFEST} of {} is broken: {cause}", path.display())]
    BrokenManifest { path: PathBuf, cause: SyntaxError },
}

impl Package {
    /// Opens a folder, a `.tgz` or one resource file, of at most 1 GB unpacked.
    pub fn open(path: impl AsRef<Path>) -> Result<Package, PackageError> {
        Package::open_with_limit(path, DEFAULT_LIMIT)
    }

    pub fn open_with_limit(path: impl AsRef<Path>, limit: u64) -> Result<Package, PackageError> {
        let path = path.as_ref();
        let mut loader = Loader { package: Package::default(), allowance: limit.saturating_add(1) };
        let outcome = loader.load(path);
        if loader.allowance == 0 {
            return Err(PackageError::TooLarge { path: path.to_owned(), limit });
        }
        outcome.map_err(|cause| PackageError::Unreadable { path: path.to_owned(), cause })?;
        let mut package = loader.package;
        package.files.sort_by(|a, b| a.path.cmp(&b.path));
        package
            .read_manifest()
            .map_err(|cause| PackageError::BrokenManifest { path: path.to_owned(), cause })?;
        Ok(package)
    }

    /// `None`, like the version, when there is no manifest.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// The first supported one that the manifest states.
    pub fn fhir_version(&self) -> Option<FhirVersion> {
        self.fhir_version
    }

    pub fn dependencies(&self) -> &[Dependency] {
        &self.dependencies
    }

    /// Every JSON, XML and YAML file that is not hidden, in order of path.
    pub fn files(&self) -> &[PackageFile] {
        &self.files
    }

    pub fn into_files(self) -> Vec<PackageFile> {
        self.files
    }

    /// The paths of files left out because they are not UTF-8.
    pub fn unreadable(&self) -> &[String] {
        &self.unreadable
    }

    fn read_manifest(&mut self) -> Result<(), SyntaxError> {
        let Some(file) = self.files.iter().find(|file| file.path == MANIFEST) else { return Ok(()) };
        let manifest = Json::parse(&file.text)?;
        let text = |key| manifest.get(key).and_then(Json::as_str).map(str::to_owned);
        (self.name, self.version) = (text("name"), text("version"));
        let stated =
            ["fhirVersions", "fhir-version-list"].into_iter().filter_map(|key| manifest.get(key)?.as_array());
        self.fhir_version = stated.flatten().find_map(|version| version.as_str()?.parse().ok());
        for member in manifest.get("dependencies").and_then(Json::as_object).unwrap_or_default() {
            let version = member.value.scalar_text().unwrap_or_default().to_owned();
            self.dependencies.push(Dependency { name: member.key.clone(), version });
        }
        Ok(())
    }
}

struct Loader {
    package: Package,
    /// One more than the bytes that may still be read, so zero means that the limit was passed.
    allowance: u64,
}

impl Loader {
    fn load(&mut self, path: &Path) -> io::Result<()> {
        if path.is_dir() {
            let inner = path.join("package");
            self.folder(if inner.join(MANIFEST).is_file() { &inner } else { path }, "")
        } else if path.extension().is_some_and(|extension| extension == "tgz" || extension == "gz") {
            self.archive(path)
        } else {
            self.file(path, path.file_name().unwrap_or_default().to_string_lossy().into_owned())
        }
    }

    /// Links are not followed, so a package cannot reach outside its folder.
    fn folder(&mut self, folder: &Path, prefix: &str) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()?);
            if kind.is_dir() && !name.starts_with('.') {
                self.folder(&entry.path(), &format!("{prefix}{name}/"))?;
            } else if kind.is_file() && is_wanted(&name) {
                self.file(&entry.path(), format!("{prefix}{name}"))?;
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path, name: String) -> io::Result<()> {
        let mut limited = File::open(path)?.take(self.allowance);
        self.add(name, &mut limited)?;
        self.allowance = limited.limit();
        Ok(())
    }

    /// The limit is on the whole unpacked stream, so that skipped entries count too.
    fn archive(&mut self, path: &Path) -> io::Result<()> {
        let mut archive = tar::Archive::new(GzDecoder::new(File::open(path)?).take(self.allowance));
        let outcome = archive.entries()?.try_for_each(|entry| {
            let mut entry = entry?;
            match entry_name(&entry.path()?).filter(|name| is_wanted(name)) {
                Some(name) if entry.header().entry_type().is_file() => self.add(name, &mut entry),
                _ => Ok(()),
            }
        });
        // The checksum comes last, after tar's padding.
        let mut rest = archive.into_inner();
        let outcome = outcome.and_then(|()| io::copy(&mut rest, &mut io::sink()).map(drop));
        self.allowance = rest.limit();
        outcome
    }

    fn add(&mut self, path: String, content: &mut impl Read) -> io::Result<()> {
        let mut bytes = Vec::new();
        content.read_to_end(&mut bytes)?;
        bytes.shrink_to_fit();
        match String::from_utf8(bytes) {
            Ok(text) => self.package.files.push(PackageFile { path, text }),
            Err(_) => self.package.unreadable.push(path),
        }
        Ok(())
    }
}

/// `None` for a path that is absolute or climbs out.
fn entry_name(path: &Path) -> Option<String> {
    let parts = path.components().filter(|part| *part != Component::CurDir).map(|part| match part {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    let parts: Vec<&str> = parts.collect::<Option<_>>()?;
    Some(parts.strip_prefix(&["package"]).unwrap_or(&parts).join("/"))
}

fn is_wanted(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["json", "xml", "yaml", "yml"].iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
        && !path.split('/').any(|part| part.starts_with('.'))
}
