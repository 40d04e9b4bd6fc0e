//! A broken file gives its name, line and cause. So does a report that cannot be written.

use std::io;

use serde_json::json;

use crate::support::*;

#[test]
fn a_broken_script_is_an_error_and_the_others_run() {
    let cases: [(&str, &[u8], u32); 7] = [
        ("b.json", b"{\"resourceType\": \"Testscript\"}", 1),
        ("b.yaml", b"resourceType: ' TestScript'", 1),
        ("b.json", b"{\n\"resourceType\": \"TestScript\",\n\"test\": [}\n}", 3),
        ("b.json", b"{\n\"id\" \"b\",\n\"resourceType\": \"TestScript\"}", 2),
        ("b.json", b"{\"resourceType\": \"TestScript\",\n\"title\": \"caf\xe9\"}", 2),
        ("b.xml", b"<TestScript xmlns=\"http://hl7.org/fhir\">\n<test>\n</tset>\n</TestScript>", 3),
        ("b.yaml", b"resourceType: TestScript\ntitle: a\ntest: a: b\n", 3),
    ];
    for (name, content, line) in cases {
        let folder = Folder::with(reading("Patient/a"));
        folder.script("c.json", reading("Patient/a"));
        folder.write(&format!("suite/{name}"), content);
        let run = folder.run_on(&server(), &[]).exits(3).shows(&format!("suite/{name}:{line}"));
        assert_eq!(run.script_results(), ["pass", "error", "pass"]);
        assert_eq!(run.scripts()[1]["line"], line);
    }
}

#[test]
fn a_file_that_is_no_script_is_an_error_only_as_a_target() {
    let (folder, server) = (Folder::with(reading("Patient/a")), server());
    folder.json("suite/p.json", &patient("a", "male"));
    folder.write("suite/broken.json", "{");
    folder.run_on(&server, &[]).exits(0);
    folder.run(&["suite/p.json", "--url", &server.url()]).exits(3).shows("Patient").shows("TestScript");
}

#[test]
fn a_broken_or_missing_fixture_is_an_error_and_nothing_is_sent_for_it() {
    let (folder, server) = (Folder::with(posting("p.json")), server());
    folder.script("b.json", reading("Patient/a"));
    let run = folder.run_on(&server, &[]).exits(3).shows("suite/a.json:").shows("no file `p.json`");
    assert_eq!(run.script_results(), ["error", "pass"]);

    folder.write("suite/p.json", "{\n\"resourceType\": \"Patient\",\n\"id\": a\n}");
    let run = folder.run_on(&server, &[]).exits(3).shows("suite/p.json:3").shows("\"id\": a");
    assert_eq!(run.script_results(), ["error", "pass"]);
    assert!(server.lines().iter().all(|line| line.starts_with("GET")));
}

#[test]
fn a_broken_preset_is_a_usage_error() {
    let (folder, server) = (Folder::with(reading("Patient/a")), server());
    let cases = [
        ("title: a: b", "mine.yaml:2"),
        ("dispossable: true", "did you mean `disposable`"),
        ("disposable: perhaps", "`perhaps`"),
        ("timeout: 0", "more than zero"),
        ("auth: {bearer: a, header: b}", "one of"),
        ("auth: {basic: {user: a}}", "`password`"),
        ("destinations: {first: x}", "`first`"),
        ("variables: [a]", "map"),
        ("fhirVersion: 2", "`2`"),
    ];
    for (line, cause) in cases {
        folder
            .run_with(&format!("url: {}\n{line}\n", server.url()), &[])
            .exits(2)
            .shows("mine.yaml:2")
            .shows(cause);
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_broken_manifest_is_a_usage_error() {
    let (folder, server) = (Folder::with(reading("Patient/a")), server());
    let cases = [
        ("scripts: a: b", "suite.yaml:2"),
        ("scripts: {exlude: [a]}", "did you mean `exclude`"),
        ("adapt: [{preload: {}}]", "`bundle`"),
        ("packages: [absent.tgz]", "absent.tgz"),
    ];
    for (line, cause) in cases {
        folder.write("suite/suite.yaml", format!("title: Broken\n{line}\n"));
        folder.run_on(&server, &[]).exits(2).shows("suite/suite.yaml:2").shows(cause);
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_path_that_cannot_be_written_is_found_before_the_run() {
    let (folder, server) = (Folder::with(reading("Patient/a")), server());
    folder.write("file", "");
    for option in ["--report-junit", "--report-fhir"] {
        folder
            .run_on(&server, &[option, "file/report"])
            .exits(2)
            .shows("cannot write the report file/report");
    }
    folder.write(".assay", "");
    folder.run_on(&server, &[]).exits(2).shows(".assay");
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_report_never_overwrites_a_script_of_the_run() {
    let folder = Folder::with(reading("Patient/a"));
    let before = folder.read("suite/a.json");
    folder.run_on(&server(), &["--report-junit", "suite/a.json"]).exits(2).shows("suite/a.json");
    assert_eq!(folder.read("suite/a.json"), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_spoils_a_pass_and_not_the_other_reports() {
    let run = Folder::with(reading("Patient/a")).run_on(&server(), &["--report-junit", "/dev/full"]);
    assert_eq!(run.exits(3).shows("cannot write the report /dev/full").script_results(), ["pass"]);
}

#[test]
fn a_closed_pipe_changes_no_result() {
    for (url, code, result) in [("Patient/a", 0, "pass"), ("Patient/missing", 1, "fail")] {
        let (folder, server) = (Folder::with(reading(url).with(json!({"title": "Piped"}))), server());
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command_on(&server, &["--verbose"]);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(folder.finish(&mut command).exits(code).script_results(), [result]);
    }
}
