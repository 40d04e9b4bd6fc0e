//! Scripts and fixtures that are easy to pass over, and must not be.

use serde_json::json;

use crate::discovery::archive;
use crate::support::*;

fn utf_16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

#[cfg(unix)]
fn link(folder: &Folder, name: &str, target: &str) {
    std::os::unix::fs::symlink(target, folder.path().join(name)).unwrap();
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_searched_through_the_guard() {
    let folder = Folder::with(reading("Patient/a"));
    folder.json("shared/b.json", &reading("Patient/a"));
    link(&folder, "suite/more", "../shared");
    let refused = folder.run_on(&server(), &[]).exits(3).shows("--allow-read shared");
    assert_eq!(refused.script_results(), ["pass", "error"]);
    let allowed = folder.run_on(&server(), &["--allow-read", "shared"]).exits(0);
    assert_eq!(allowed.paths(), ["a.json", "more/b.json"]);
}

#[cfg(unix)]
#[test]
fn links_make_no_script_run_twice() {
    let folder = Folder::default();
    folder.script("real/a.json", reading("Patient/a"));
    folder.script(".store/b.json", reading("Patient/a"));
    for (name, target) in [("alias", "real"), ("real/up", ".."), ("one", ".store"), ("two", ".store")] {
        link(&folder, &format!("suite/{name}"), target);
    }
    assert_eq!(folder.run_on(&server(), &[]).exits(0).paths(), ["one/b.json", "real/a.json"]);
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_nowhere_is_an_error_if_it_may_stand_for_scripts() {
    for (name, code) in [("b.json", 3), ("scripts", 3), (".#a.json", 0), ("notes.md", 0)] {
        let folder = Folder::with(reading("Patient/a"));
        link(&folder, &format!("suite/{name}"), "gone");
        assert_eq!(folder.run_on(&server(), &[]).exits(code).says("leads nowhere"), code == 3);
    }
}

#[test]
fn a_package_and_a_folder_read_their_files_alike() {
    let script = reading("Patient/a").with(json!({"title": "Müller"})).to_string();
    let files = [
        ("a.json", utf_16(&format!("\u{feff}{script}"))),
        ("b.json", latin_1(&script)),
        ("c.json", utf_16(&script)),
        ("d.json", posting("scan.pdf").to_string().into()),
        ("other.json", latin_1(r#"{"name": "Müller"}"#)),
        ("scan.pdf", vec![0xff, 0, 0xfe]),
    ];
    let folder = Folder::default();
    files.iter().for_each(|(name, content)| _ = folder.write(&format!("suite/{name}"), content));
    folder.write("guide.tgz", archive(files));
    for target in ["suite", "guide.tgz"] {
        let server = server();
        let run = folder.run(&[target, "--url", &server.url(), "--disposable"]).exits(3).shows("not UTF-8");
        assert_eq!(run.script_results(), ["pass", "error", "error", "pass"], "{}", run.console);
        assert_eq!(last_request(&server).body, [0xff, 0, 0xfe]);
    }
}

#[test]
fn a_link_in_an_archive_is_an_error() {
    let folder = Folder::default();
    let files = [("a.json", reading("Patient/a").to_string().into()), ("b.json", "-> ../b.json".into())];
    folder.write("guide.tgz", archive(files));
    let run = folder.run(&["guide.tgz", "--url", &server().url()]).exits(3);
    assert_eq!(run.script_results(), ["pass", "error"]);
}

#[test]
fn scripts_in_a_bundle_and_a_misnamed_manifest_get_a_warning() {
    let folder = Folder::with(reading("Patient/a"));
    let bundle = |resource| json!({"resourceType": "Bundle", "entry": [{"resource": resource}]});
    folder.json("suite/all.json", &bundle(patient("TestScript", "male")));
    folder.run_on(&server(), &[]).exits(0).hides("warning");
    folder.json("suite/all.json", &bundle(reading("Patient/a")));
    folder.write("suite/suite.yml", "title: Mine");
    folder.run_on(&server(), &[]).exits(0).shows("Bundle suite/all.json").shows("suite.yml is not read");
}

#[test]
fn a_broken_fixture_is_not_replaced_by_the_servers_copy() {
    let files = [
        ("p.json", r#"// mine {"resourceType": "Patient", "id": "ID"}"#),
        ("p.json", r#"{"resourceType": "Patient" "contained": [{"id": "a"}], "id": "ID"}"#),
        ("p.json", r#"{resourceType: 'Patient', id: 'ID'}"#),
        ("p.json", r#"{"resourceType": "Patient", "id": "ID", "name": [{"text": "Müller"}]}"#),
        ("p.xml", r#"mine <Patient xmlns="http://hl7.org/fhir"><id value="ID"/></Patient>"#),
        ("p.yaml", "resourceType: Patient\nname: [\nid: ID\n"),
    ];
    for (name, text) in files {
        for (id, code, reads) in [("a", 3, false), ("other", 0, true)] {
            let (folder, server) = (Folder::with(posting("Patient/a")), server());
            folder.write(&format!("suite/{name}"), latin_1(&text.replace("ID", id)));
            let run = folder.run_on(&server, &["--disposable"]).exits(code);
            assert_eq!(server.lines().contains(&"GET Patient/a".into()), reads, "{text}");
            assert_eq!(run.says(name), !reads, "{text}");
        }
    }
}

#[test]
fn a_fixture_with_a_placeholder_before_its_id_is_found() {
    let (folder, server) = (Folder::with(posting("Patient/a")), server());
    folder.write("suite/p.json", r#"{"resourceType": "Patient", "multipleBirthInteger": 1${D1}, "id": "a"}"#);
    folder.run_on(&server, &["--disposable"]).exits(0);
    assert_eq!(server.lines(), ["POST Patient"]);
}

#[test]
fn a_pass_on_a_misspelt_element_is_a_warning() {
    let asserts = |path: &str| {
        [
            json!({"expression": format!("{path}.empty()")}),
            json!({"expression": path, "operator": "notEquals", "value": "true"}),
        ]
    };
    for (path, code) in [("Patient.decesed", 1), ("Patient.deceased", 0)] {
        for assert in asserts(path) {
            let folder = Folder::with(script([read("Patient/a"), json!({"assert": assert})]));
            folder.run_on(&server(), &[]).exits(0);
            let run = folder.run_on(&server(), &["--fail-on", "warning"]);
            assert_eq!(run.exits(code).times_shown("does not fit a valid Patient") > 0, code == 1);
        }
    }
}

#[test]
fn a_failure_on_a_misspelt_element_says_so() {
    for (expression, hints) in [("Patient.nmae.exists()", 1), ("Patient.name.exists()", 0)] {
        let folder = Folder::with(script([read("Patient/a"), json!({"assert": {"expression": expression}})]));
        assert_eq!(folder.run_on(&server(), &[]).exits(1).times_shown("does not fit a valid Patient"), hints);
    }
}
