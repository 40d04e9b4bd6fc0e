//! Which files are scripts, in which order they run, and where their fixtures are found.

use assay_spec::Finished;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::store::Store;
use crate::support::*;

const IN_XML: &str = r#"<TestScript xmlns="http://hl7.org/fhir"><id value="same"/><test><name value="Only"/>
<action><operation><type><code value="read"/></type><url value="Patient/a"/></operation></action>
<action><assert><responseCode value="200"/></assert></action></test></TestScript>"#;

pub fn package(files: &[(&str, Value)]) -> Vec<u8> {
    archive(files.iter().map(|(name, content)| (*name, content.to_string().into_bytes())))
}

/// A content of `-> target` makes a link.
pub fn archive<'n>(files: impl IntoIterator<Item = (&'n str, Vec<u8>)>) -> Vec<u8> {
    let manifest = json!({"name": "example", "version": "1.0.0", "fhirVersions": ["4.0.1"]});
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, mut content) in files.into_iter().chain([("package.json", manifest.to_string().into())]) {
        let mut header = tar::Header::new_gnu();
        if content.starts_with(b"-> ") {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name_literal(&std::mem::take(&mut content)[3..]).unwrap();
        }
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, format!("package/{name}"), &content[..]).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// Runs a target, and gives the gender of the Patient that it sent.
fn run_and_see(folder: &Folder, arguments: &[&str]) -> (Finished, Value) {
    let server = server();
    let run = folder.run(&[arguments, &["--url", &server.url(), "--disposable"]].concat());
    let sent = server.requests().pop().filter(|request| request.method == "POST");
    (run, sent.map(|request| request.json()["gender"].clone()).unwrap_or_default())
}

#[test]
fn scripts_are_found_by_their_type_at_any_depth() {
    let folder = Folder::default();
    for name in ["z.json", "deep/er/any name.json", ".hidden/a.json", "a.fail.json"] {
        folder.script(name, reading("Patient/a"));
    }
    folder.json("suite/TestScript-not-one.json", &patient("a", "male"));
    folder.json("suite/index.json", &json!({"files": [{"resourceType": "TestScript"}]}));
    folder.write("suite/notes.yaml", "about: a TestScript");
    assert_eq!(folder.run_on(&server(), &[]).exits(0).paths(), ["deep/er/any name.json", "z.json"]);
}

#[test]
fn a_copy_in_another_format_runs_once() {
    for (id, scripts) in [("same", 1), ("other", 2)] {
        let folder = Folder::with(reading("Patient/a").with(json!({"id": id})));
        folder.write("suite/a.xml", IN_XML);
        let run = folder.run_on(&server(), &[]).exits(0);
        assert_eq!((run.scripts().len(), run.times_shown("another format: a.xml")), (scripts, 2 - scripts));
    }
}

#[test]
fn scripts_that_load_data_go_first() {
    let folder = Folder::default();
    for name in ["B.json", "A.json", "Z_LoadResources.json"] {
        folder.script(name, reading("Patient/a"));
    }
    assert_eq!(folder.run_on(&server(), &[]).paths(), ["Z_LoadResources.json", "A.json", "B.json"]);
}

#[test]
fn a_script_that_two_targets_name_runs_once() {
    let folder = Folder::with(reading("Patient/a"));
    folder.script("b.json", reading("Patient/b"));
    let run = folder.run(&["suite/b.json", "suite", "--url", &server().url()]).exits(0);
    assert_eq!(run.paths(), ["b.json", "a.json"]);
    assert_eq!(run.times_shown("Suite root: suite"), 1);
}

#[test]
fn reports_of_an_earlier_run_are_not_taken_for_scripts() {
    let (folder, server) = (Folder::default(), server());
    folder.write("empty.yaml", "resourceType: TestScript");
    for _ in 0..2 {
        let run =
            folder.run(&[".", "--url", &server.url(), "--report-junit", "junit.xml", "--report-fhir", "out"]);
        assert_eq!(run.paths(), ["empty.yaml"]);
    }
}

#[test]
fn the_root_is_the_nearest_folder_with_a_manifest_or_references() {
    for (marker, expected) in
        [("suite.yaml", json!("male")), ("_reference/x", json!("male")), ("other", json!(null))]
    {
        let folder = Folder::default();
        folder.write(&format!("suite/{marker}"), "");
        folder.json("suite/data/p.json", &patient("a", "male"));
        folder.script("group/a.json", posting("/data/p.json"));
        let (run, sent) = run_and_see(&folder, &["suite/group/a.json"]);
        assert_eq!(sent, expected, "{}", run.console);
        match marker {
            "other" => run.exits(3).shows("Suite root: suite/group").shows("no file `/data/p.json`"),
            _ => run.exits(0).shows("Suite root: suite").hides("root: suite/group"),
        };
    }
}

#[test]
fn the_nearest_fixture_wins() {
    for reference in ["p.json", "Patient/a", "Patient-a.html"] {
        let folder = Folder::default();
        folder.script("group/a.json", posting(reference));
        folder.json("suite/p.json", &patient("a", "male"));
        assert_eq!(run_and_see(&folder, &["suite"]).1, "male");
        folder.json("suite/group/p.json", &patient("a", "female"));
        assert_eq!(run_and_see(&folder, &["suite"]).1, "female");
    }
}

#[test]
fn a_package_is_a_target() {
    let folder = Folder::default();
    let files = [("example/a.json", posting("Patient/a")), ("example/p.json", patient("a", "male"))];
    folder.write("guide.tgz", package(&files));
    let (run, sent) = run_and_see(&folder, &["guide.tgz"]);
    assert_eq!(run.exits(0).paths(), ["example/a.json"]);
    assert_eq!(sent, "male");

    run_and_see(&folder, &["guide.tgz", "--fhir-version", "5.0"]).0.exits(3).shows("for FHIR 4.0");
    folder.write("guide.tgz", "not an archive");
    run_and_see(&folder, &["guide.tgz"]).0.exits(2).shows("guide.tgz");
}

#[cfg(unix)]
#[test]
fn a_cached_package_goes_by_its_id_and_version() {
    let (folder, server) = (Folder::default(), server());
    folder.json("home/.fhir/packages/guide#1.0.0/package/package.json", &json!({"name": "guide"}));
    folder.json("home/.fhir/packages/guide#1.0.0/package/a.json", &reading("Patient/a"));
    let run = |name| {
        let mut command = folder.command(&[name, "--url", &server.url()]);
        folder.finish(command.env("HOME", folder.path().join("home")).env_remove("ASSAY_PACKAGE_CACHE"))
    };
    run("guide#1.0.0").exits(0);
    run("guide#2.0.0").exits(2).shows("guide#2.0.0").shows(".fhir/packages");
}

#[test]
fn the_package_option_takes_an_archive_a_folder_or_one_resource() {
    let folder = Folder::with(posting("Patient/a"));
    folder.write("more.tgz", package(&[("p.json", patient("a", "male"))]));
    folder.json("more/p.json", &patient("a", "male"));
    for package in ["more.tgz", "more", "more/p.json"] {
        assert_eq!(run_and_see(&folder, &["suite", "--package", package]).1, "male");
    }
    assert_ne!(run_and_see(&folder, &["suite"]).1, "male");
}

#[test]
fn load_data_takes_examples_from_a_package_for_the_run_only() {
    let (folder, store) = (Folder::with(reading("Patient/a")), Store::holding([]));
    folder.write("more.tgz", package(&[("p.json", patient("a", "male"))]));
    folder.run_on(&store, &["--package", "more.tgz"]).exits(1).shows("--load-data");
    assert_eq!(store.writes(), [""; 0]);

    let run = folder.run_on(&store, &["--package", "more.tgz", "--load-data"]).exits(0);
    assert!(run.scripts()[0]["adaptations"].to_string().contains("Patient/a"));
    assert!(store.contents().is_empty());
}
