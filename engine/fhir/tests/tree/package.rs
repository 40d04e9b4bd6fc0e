use std::fs;
use std::path::{Path, PathBuf};

use assay_fhir::{Dependency, FhirVersion, Package, PackageError};
use flate2::Compression;
use flate2::write::GzEncoder;

const FILES: [(&str, &[u8]); 7] = [
    (
        "package/package.json",
        br#"{"name":"a.b","version":"1.0","fhirVersions":["4.0.1"],"dependencies":{"c":"2"}}"#,
    ),
    ("package/example/b.xml", b"<b/>"),
    ("package/a.yaml", b"a: 1"),
    ("package/.index.json", b"{}"),
    ("package/.hidden/c.json", b"{}"),
    ("package/notes.md", b"notes"),
    ("package/latin1.json", b"\xe9"),
];

fn archive(folder: &Path, files: &[(&str, &[u8])]) -> PathBuf {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        // Written directly, since the builder itself refuses a path that climbs.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, *content).unwrap();
    }
    let path = folder.join("package.tgz");
    fs::write(&path, builder.into_inner().unwrap().finish().unwrap()).unwrap();
    path
}

fn paths(package: &Package) -> Vec<&str> {
    package.files().iter().map(|file| file.path.as_str()).collect()
}

#[test]
fn an_archive_and_a_folder_read_alike() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    for (name, content) in FILES {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), content).unwrap();
    }
    for path in [archive(folder, &FILES), folder.to_owned(), folder.join("package")] {
        let package = Package::open(&path).unwrap();
        assert_eq!(paths(&package), ["a.yaml", "example/b.xml", "package.json"]);
        assert_eq!(package.files()[1].text, "<b/>");
        assert_eq!(package.unreadable(), ["latin1.json"]);
        assert_eq!((package.name(), package.version()), (Some("a.b"), Some("1.0")));
        assert_eq!(package.fhir_version(), Some(FhirVersion::R4));
        assert_eq!(package.dependencies(), [Dependency { name: "c".into(), version: "2".into() }]);
        assert!(matches!(Package::open_with_limit(&path, 50), Err(PackageError::TooLarge { .. })));
    }
    let single = Package::open_with_limit(folder.join("package/a.yaml"), 4).unwrap();
    assert_eq!((paths(&single), single.name()), (vec!["a.yaml"], None));
    assert!(Package::open_with_limit(folder.join("package/a.yaml"), 3).is_err());
}

#[test]
fn entries_that_climb_out_are_left_out() {
    let scratch = tempfile::tempdir().unwrap();
    let path =
        archive(scratch.path(), &[("../a.json", b"{}"), ("/b.json", b"{}"), ("./package/c.json", b"{}")]);
    assert_eq!(paths(&Package::open(path).unwrap()), ["c.json"]);
}

#[cfg(unix)]
#[test]
fn links_are_not_followed() {
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("a.json"), "{}").unwrap();
    std::os::unix::fs::symlink("a.json", scratch.path().join("b.json")).unwrap();
    std::os::unix::fs::symlink(".", scratch.path().join("again")).unwrap();
    assert_eq!(paths(&Package::open(scratch.path()).unwrap()), ["a.json"]);
}

#[test]
fn skipped_entries_count_against_the_limit() {
    let scratch = tempfile::tempdir().unwrap();
    let path = archive(scratch.path(), &[("package/zeros.bin", &[0; 100_000])]);
    assert!(Package::open_with_limit(&path, 200_000).is_ok());
    assert!(matches!(Package::open_with_limit(&path, 50_000), Err(PackageError::TooLarge { .. })));
}

#[test]
fn a_missing_cut_or_broken_package_is_named() {
    let scratch = tempfile::tempdir().unwrap();
    let complaint = |path: &Path| Package::open(path).unwrap_err().to_string();
    assert!(complaint(&scratch.path().join("absent.tgz")).contains("absent.tgz"));
    let path = archive(scratch.path(), &FILES);
    let bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() - 4]).unwrap();
    assert!(complaint(&path).starts_with("cannot read the package"));
    assert!(complaint(&archive(scratch.path(), &[("package/package.json", b"{\n")])).contains("line 2"));
}
