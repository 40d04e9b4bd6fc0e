//! Presets, ours and Inferno's, and the servers that they name.

use assay_spec::Stub;
use serde_json::{Value, json};

use crate::store::Store;
use crate::support::*;

const WITH_CONNECTIONS: &str = r#"title: Staging
url: https://fhir.staging.example/r4
auth: {bearer: {env: STAGING_TOKEN}}
connections:
  adt: {mllp: "engine.staging.example:6661"}
  downstream: {listen: "127.0.0.1:6662"}
  ehr: {sql: {env: EHR_DATABASE_URL}}
variables: {facility: WEST}
"#;

pub fn two_destinations() -> Value {
    let to = |index: u32| read(&format!("Patient/{index}")).with(json!({"destination": index}));
    script([to(1), to(2)]).with(json!({"destination": [{"index": 1}, {"index": 2}]}))
}

fn authorization(server: &Stub) -> Option<String> {
    last_request(server).header("Authorization").map(str::to_owned)
}

#[test]
fn connections_that_no_script_uses_are_not_resolved() {
    let (folder, server) = (Folder::with(reading("Patient/${facility}")), server());
    folder.write("staging.yaml", WITH_CONNECTIONS);
    folder.run(&["suite", "-P", "staging.yaml", "--url", &server.url()]).exits(0).shows("not sent");

    folder.write("staging.yaml", WITH_CONNECTIONS.replace("https://fhir.staging.example/r4", &server.url()));
    let mut command = folder.command(&["suite", "-P", "staging"]);
    folder
        .finish(command.env_remove("STAGING_TOKEN"))
        .exits(2)
        .shows("staging.yaml:3")
        .shows("STAGING_TOKEN");
    folder.finish(command.env("STAGING_TOKEN", "a-token").env_remove("EHR_DATABASE_URL")).exits(0);
    assert_eq!(last_request(&server).line(), "GET Patient/WEST");
    assert_eq!(authorization(&server).unwrap(), "Bearer a-token");
}

#[test]
fn the_manuals_example_works() {
    let (folder, first, second) = (Folder::with(reading("Patient/a")), server(), server());
    let preset = example("configuration.md", "Staging")
        .replace("https://fhir.staging.example/r4", &first.url())
        .replace("https://archive.staging.example/r4", &second.url());
    folder.write("presets/staging.yaml", preset);
    let run = || folder.finish(folder.command(&["suite", "-P", "staging"]).env("STAGING_TOKEN", "a-token"));
    run().exits(0);
    folder.script("b.json", two_destinations());
    run().exits(2).shows("archive.txt");
    folder.write("presets/archive.txt", "sesame\n");
    run().exits(0);
    assert_eq!(authorization(&first).unwrap(), "Bearer a-token");
    assert_eq!(authorization(&second).unwrap(), "Basic YXNzYXk6c2VzYW1l");
}

#[test]
fn an_unmapped_destination_skips_its_script_and_names_the_fix() {
    let (folder, first, second) = (Folder::with(two_destinations()), server(), server());
    folder.script("b.json", reading("Patient/b"));
    let run = folder.run_on(&first, &[]).exits(3).shows("--destination 2=URL");
    assert_eq!(run.script_results(), ["skip", "pass"]);
    assert_eq!(first.lines(), ["GET Patient/b"]);
    folder.run_on(&first, &["--destination", &format!("2={}", second.url())]).exits(0);
    assert_eq!(second.lines(), ["GET Patient/2"]);
}

#[test]
fn the_first_destination_is_named_once() {
    let (folder, server) = (Folder::with(reading("Patient/a")), server());
    let listed = format!("auth: {{bearer: a-token}}\ndestinations: {{1: '{}'}}", server.url());
    folder.run_with(&listed, &[]).exits(0);
    assert_eq!(authorization(&server).unwrap(), "Bearer a-token");
    folder.run_with(&format!("{listed}\nurl: {}", server.url()), &[]).exits(2).shows("mine.yaml:2");
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_preset() {
    let [flag, environment, preset] = [server(), server(), server()];
    let folder = Folder::with(reading("Patient/a"));
    folder.run_with(&format!("url: {}", preset.url()), &[]).exits(0);
    let mut command = folder.command(&["suite", "-P", "mine"]);
    folder.finish(command.env("ASSAY_URL", environment.url())).exits(0);
    folder.finish(command.args(["--url", &flag.url()])).exits(0);
    assert_eq!([flag, environment, preset].map(|server| server.lines().len()), [1, 1, 1]);
}

#[test]
fn a_header_flag_beats_the_presets_header_of_that_name() {
    let (folder, server) = (Folder::with(reading("Patient/a")), server());
    let preset = format!("url: {}\nheaders: {{X-One: preset, X-Two: preset}}", server.url());
    folder.run_with(&preset, &["--header", "x-two: flag"]).exits(0);
    let request = last_request(&server);
    assert_eq!([request.header("X-One"), request.header("X-Two")], [Some("preset"), Some("flag")]);
}

#[test]
fn a_server_without_xml_has_such_tests_omitted_or_swapped() {
    let in_xml = test("XML", [read("Patient/xml").with(json!({"accept": "xml"}))]);
    let folder = Folder::with(script_of([test("JSON", [read("Patient/a")]), in_xml]));
    for (xml, result, accept) in
        [("true", "pass", "xml"), ("false", "omit", "json"), ("swap", "pass", "json")]
    {
        let server = server();
        let run = folder.run_with(&format!("url: {}\nxml: {xml}", server.url()), &[]).exits(0);
        assert_eq!(run.test_results(), ["pass", result]);
        assert_eq!(run.times_shown("Adaptations"), usize::from(xml == "swap"));
        assert!(last_request(&server).header("Accept").unwrap().ends_with(accept));
    }
}

#[test]
fn infernos_presets_load_as_they_are() {
    let variable = json!({"variable": [{"name": "PatientSearchFamilyName", "hint": "[family]"}]});
    let (folder, server) =
        (Folder::with(reading("Patient/${PatientSearchFamilyName}").with(variable)), server());
    let run = |family: Value| {
        let inputs = json!([
            {"name": "url", "type": "text", "value": server.url()},
            {"name": "authorization", "type": "text", "value": "Basic cm9vdDpzZWNyZXQ=", "optional": true},
            {"name": "xml_support", "type": "radio", "value": "false"},
            {"name": "testscript_patient_search_family_name", "type": "text", "value": family},
            {"name": "of_another_kit", "type": "auth_info", "value": {"a": 1}}]);
        folder.json(
            "local.json",
            &json!({"title": "Local", "id": "local", "test_suite_id": "au_core", "inputs": inputs}),
        );
        folder.run(&["suite", "-P", "local.json"])
    };
    run(Value::Null).exits(3).shows("--var PatientSearchFamilyName=");
    run("Testpatient".into()).exits(0);
    assert_eq!(server.lines().last().unwrap(), "GET Patient/Testpatient");
    assert_eq!(authorization(&server).unwrap(), "Basic cm9vdDpzZWNyZXQ=");
}

#[test]
fn a_preset_calls_only_its_own_server_disposable() {
    let folder = Folder::with(script([update(patient("a", "male"))]));
    let is_undone = |preset_url: fn(&Stub) -> String, options: &[&str]| {
        let store = Store::holding([]);
        let preset = format!("url: {}\ndisposable: true", preset_url(&store));
        folder.run_with(&preset, &[&["--url", &store.url()], options].concat()).exits(0);
        folder.clean(&store).exits(0);
        store.contents().is_empty()
    };
    assert!(!is_undone(Stub::url, &[]));
    assert!(is_undone(Stub::url, &["--keep"]));
    assert!(is_undone(|store| format!("{}/scratch", store.url()), &[]));
    assert!(is_undone(|store| format!("{}/via/{}/fhir", store.url(), store.host()), &[]));
}

#[test]
fn a_disposable_preset_does_not_cover_another_host_that_scripts_may_reach() {
    let (own, other) = (server(), Store::holding([patient("a", "male")]));
    let folder = Folder::with(script([delete(&format!("{}/Patient/a", other.url()))]));
    folder
        .run_with(&format!("url: {}\ndisposable: true", own.url()), &["--allow-host", &other.host()])
        .exits(0);
    assert_eq!(other.contents(), [patient("a", "male")]);
}
