use std::path::Path;

use assay_packages::Store;

pub struct PackageFile {
    /// From the package's top, with `/` between parts: `example/Patient-a.json`.
    pub path: String,
    pub text: String,
}

/// Every JSON, XML and YAML file of a package that is text, in order of path.
pub fn package_files(package: impl AsRef<Path>) -> Vec<PackageFile> {
    let package = Store::default().open_path(package.as_ref()).unwrap_or_else(|error| panic!("{error}"));
    let file = |path: &String| Some(PackageFile { path: path.clone(), text: package.read(path).ok()? });
    package.paths().iter().filter_map(file).collect()
}
