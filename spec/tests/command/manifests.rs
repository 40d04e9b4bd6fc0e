//! `suite.yaml`, `--suite` and the shipped manifests.

use assay_spec::Stub;
use serde_json::{Value, json};

use crate::discovery::package;
use crate::store::Store;
use crate::support::*;

/// Runs the suite as it is and then under the manifest, and checks that every report owns up to the difference.
#[track_caller]
fn adapt(folder: &Folder, manifest: &str, adaptation: &str) -> [Stub; 2] {
    let servers = [server(), server()];
    folder.run_on(&servers[0], &["--disposable"]).hides("Adaptations");
    folder.write("suite/suite.yaml", manifest);
    let options = ["--disposable", "--report-junit", "out/junit.xml", "--report-fhir", "out"];
    let run = folder.run_on(&servers[1], &options).exits(0).shows("Adaptations").shows(adaptation);
    assert!(run.says(adaptation), "{:#}", run.report);
    assert_eq!(folder.files_holding("out", adaptation).len(), folder.files("out").len());
    servers
}

fn three_scripts() -> Folder {
    let folder = Folder::default();
    ["a", "b", "c"]
        .iter()
        .for_each(|id| folder.script(&format!("{id}.json"), reading(&format!("Patient/{id}"))));
    folder
}

#[test]
fn it_orders_scripts() {
    let [_, adapted] = adapt(&three_scripts(), "scripts: {order: [c, b]}", "order");
    assert_eq!(adapted.lines(), ["GET Patient/c", "GET Patient/b", "GET Patient/a"]);
}

#[test]
fn it_leaves_scripts_out() {
    for manifest in ["scripts: {exclude: ['b*']}", "scripts: {include: [a, c.json]}"] {
        let [plain, adapted] = adapt(&three_scripts(), manifest, "b.json");
        assert_eq!(plain.lines().len(), 3);
        assert_eq!(adapted.lines(), ["GET Patient/a", "GET Patient/c"]);
    }
}

#[test]
fn it_rewrites_the_start_of_an_address() {
    let manifest = "adapt: [{rewriteUrls: {'old/base/': ''}}]";
    let [plain, adapted] = adapt(&Folder::with(reading("old/base/Patient/a")), manifest, "old/base/");
    assert_eq!([plain.lines(), adapted.lines()], [["GET old/base/Patient/a"], ["GET Patient/a"]]);
}

#[test]
fn it_encodes_an_address_that_could_not_be_sent() {
    let folder = Folder::with(script([read("Patient?name=a b").with(json!({"encodeRequestUrl": false}))]));
    let [plain, adapted] = adapt(&folder, "adapt: [{encodeUrls: true}]", "percent-encodes");
    assert!(plain.lines().is_empty());
    assert_eq!(adapted.lines(), ["GET Patient?name=a%20b"]);
}

#[test]
fn it_supplies_a_missing_body() {
    let folder = Folder::with(script([operation("put", "Patient/a")]));
    folder.json("suite/p.json", &patient("a", "male"));
    let [plain, adapted] = adapt(&folder, "adapt: [{supplyBodies: true}]", "Patient/a");
    assert!(plain.requests().iter().all(|request| request.body.is_empty()));
    assert_eq!(last_request(&adapted).json(), patient("a", "male"));
}

#[test]
fn it_rewrites_the_id_of_a_body() {
    let folder = Folder::with(script([update(patient("a", "male")).with(json!({"url": "Patient/b"}))]));
    let servers = adapt(&folder, "adapt: [{rewriteIds: true}]", "id");
    assert_eq!(servers.map(|server| last_request(&server).json()["id"].clone()), ["a", "b"]);
}

#[test]
fn it_relaxes_navigation_links() {
    let links = json!({"resourceType": "Bundle", "link": [{"relation": "self", "url": "Patient"}]});
    let check = json!({"assert": {"navigationLinks": true, "sourceId": "page"}});
    let folder = Folder::with(script([check]).with(json!({"fixture": [fixture("page", "page.json")]})));
    folder.json("suite/page.json", &links);
    folder.run_on(&server(), &[]).exits(1);
    adapt(&folder, "adapt: [{lenientNavigationLinks: true}]", "navigationLinks");
}

#[test]
fn it_adds_a_header_to_the_scripts_that_it_names() {
    let folder = three_scripts();
    folder.script("c.json", script([read("Patient/c").with(header("Prefer", "own"))]));
    folder.write("suite/suite.yaml", "adapt: [{scripts: [b, c], headers: {Prefer: added}}]");
    let sent = |options| {
        let server = server();
        folder.run_on(&server, options).exits(0);
        server
            .requests()
            .iter()
            .map(|request| request.header("Prefer").unwrap_or("none").to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(sent(&[]), ["none", "added", "own"]);
    assert_eq!(sent(&["--header", "Prefer: flag"]), ["flag", "flag", "own"]);
    adapt(&three_scripts(), "adapt: [{headers: {Prefer: added}}]", "Prefer: added");
}

#[test]
fn it_preloads_a_bundle_only_with_load_data() {
    let folder = Folder::with(
        reading("${made}").with(json!({"variable": [{"name": "made", "defaultValue": "Patient/x"}]})),
    );
    let entry = json!({"resource": patient("a", "male"), "request": {"method": "POST", "url": "Patient"}});
    folder
        .json("suite/data.json", &json!({"resourceType": "Bundle", "type": "transaction", "entry": [entry]}));
    let variables = "{made: \"entry.response.location.substring(0, 12)\"}";
    folder.write(
        "suite/suite.yaml",
        format!("adapt: [{{preload: {{bundle: data.json, variables: {variables}}}}}]"),
    );
    let store = Store::holding([]);
    folder.run_on(&store, &[]).exits(1).shows("--load-data");
    assert!(store.writes().is_empty());
    folder.run_on(&store, &["--load-data"]).exits(0).shows("preloads data.json");
    assert!(store.contents().is_empty());
}

#[test]
fn a_suite_for_another_version_is_skipped_before_any_request() {
    for (version, code, requests) in [("4.0", 0, 1), ("5.0", 3, 0)] {
        let (folder, server) = (Folder::with(reading("Patient/a")), server());
        folder.write("suite/suite.yaml", format!("fhirVersion: {version}"));
        folder.run_on(&server, &[]).exits(code);
        assert_eq!(server.lines().len(), requests);
    }
}

#[test]
fn the_suite_option_names_a_file_or_a_shipped_manifest() {
    let folder = three_scripts();
    folder.write("elsewhere.yaml", "scripts: {include: [b]}");
    assert_eq!(folder.run_on(&server(), &["--suite", "elsewhere.yaml"]).paths(), ["b.json"]);
    folder.run_on(&server(), &["--suite", "at_core_r5"]).exits(3).shows("FHIR 5.0");
    folder.run_on(&server(), &["--suite", "at_core_r4"]).exits(0);
}

#[test]
fn a_shipped_manifest_applies_to_scripts_that_it_knows_unless_they_have_their_own() {
    let known = |url: &str| -> Value { reading("Patient/a").with(json!({"url": url})) };
    let folder = Folder::with(known("https://fhir.hl7.at/core/r5/TestScript/a"));
    folder.run_on(&server(), &[]).exits(3).shows("shipped manifest at_core_r5");
    folder.write("suite/suite.yaml", "title: Mine");
    folder.run_on(&server(), &[]).exits(0).hides("shipped");
    Folder::with(known("https://example.org/TestScript/a")).run_on(&server(), &[]).exits(0).hides("shipped");
}

#[test]
fn the_manuals_example_works() {
    let (folder, server) = (Folder::default(), server());
    folder.write("suite/suite.yaml", example("configuration.md", "Example guide"));
    folder.write("suite/packages/example.tgz", package(&[("p.json", patient("a", "male"))]));
    folder.script("a-producer.json", reading("Patient?family=${family}").with(json!({"id": "producer"})));
    folder.script("create-patient.json", posting("Patient/a"));
    folder.script("drafts/b.json", reading("Patient/missing"));
    folder.run_on(&server, &[]).exits(0);
    assert_eq!(server.lines(), ["POST Patient", "GET Patient?family=Testpatient"]);
    assert_eq!(last_request(&server).header("Prefer"), Some("return=representation"));
}
