use std::fs;
use std::path::{Path, PathBuf};

use assay_document::Json;
use assay_packages::{files_under, is_data_file};
use assay_spec::{Workspace, needs, project};
use serde_json::Value;

use crate::command;

struct Schema(boon::Schemas, boon::SchemaIndex, Value);

impl Schema {
    fn of(kind: &str) -> Schema {
        let schema: Value =
            serde_json::from_str(&command(&Workspace::default(), &["schema", kind]).console).unwrap();
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        compiler.add_resource("urn:schema", schema.clone()).unwrap();
        let index = compiler.compile("urn:schema", &mut schemas).unwrap();
        Schema(schemas, index, schema)
    }

    fn check(&self, yaml: &str) -> Result<(), String> {
        let json = Json::from_yaml(yaml, Path::new(""), &mut |_| Ok(String::new())).unwrap();
        self.0
            .validate(&serde_json::from_str(&json.to_string()).unwrap(), self.1)
            .map_err(|it| format!("{it:#}"))
    }
}

fn data_files(folder: PathBuf) -> impl Iterator<Item = (PathBuf, String)> {
    let files = files_under(folder, is_data_file, |_| Ok(())).map(Result::unwrap);
    files.filter_map(|file| Some((file.clone(), fs::read_to_string(file).ok()?)))
}

#[test]
fn all_that_is_shipped_fits_its_schema() {
    let [script, suite, preset] = ["script", "suite", "preset"].map(Schema::of);
    script.check(crate::convert::SCRIPT).unwrap();
    for (file, text) in
        ["testscripts", "presets", "igs", "cli/starter"].iter().flat_map(|it| data_files(project().join(it)))
    {
        let schema = match file.parent().unwrap().file_name().unwrap().to_str().unwrap() {
            "presets" => &preset,
            folder if folder == "igs" || file.ends_with("suite.yaml") => &suite,
            _ if text.contains("resourceType: TestScript") => &script,
            _ => continue,
        };
        schema.check(&text).unwrap_or_else(|fault| panic!("{}: {fault}", file.display()));
    }
}

#[test]
fn published_scripts_fit_the_schema() {
    let Some(suite) = needs::shared("suites/au_core") else { return };
    let schema = Schema::of("script");
    let scripts: Vec<_> =
        data_files(suite).filter(|(_, text)| text.contains(r#""resourceType": "TestScript""#)).collect();
    assert!(scripts.len() >= 20);
    for (file, text) in scripts {
        schema.check(&text).unwrap_or_else(|fault| panic!("{}: {fault}", file.display()));
    }
}

#[test]
fn an_editor_is_offered_our_own_operations() {
    let codes = &Schema::of("script").2["definitions"]["operation"]["properties"]["type"]["anyOf"][0]["enum"];
    assert!(
        ["read", "sql", "file-write"].iter().all(|code| assay_spec::list(codes).contains(&(*code).into()))
    );
}

#[test]
fn a_slip_does_not_fit() {
    let script = Schema::of("script");
    for slip in [
        "test: {repat: 2}",
        "test: [{repeat: 0}]",
        "test: {action: {operation: {pol: 1s}}}",
        "test: {action: [{assert: {operator: equal}}]}",
        "variable: {name: a, generate: {number: {least: 1}}}",
    ] {
        assert!(script.check(&format!("resourceType: TestScript\n{slip}")).is_err(), "{slip}");
    }
    assert!(Schema::of("preset").check("auth: {bearer: {environment: A}}").is_err());
    assert!(Schema::of("suite").check("scripts: {only: a}").is_err());
}

#[test]
fn a_schema_has_exactly_the_keys_that_its_file_takes() {
    for (kind, option) in [("preset", "-P"), ("suite", "--suite")] {
        let workspace = Workspace::default();
        workspace.write("odd.yaml", "somethingElse: 1");
        let refusal = workspace.run(&[".", "--url", "http://127.0.0.1:1", option, "odd.yaml"]).console;
        let mut taken: Vec<&str> = refusal.trim().split_once("it takes ").unwrap().1.split(", ").collect();
        let schema = Schema::of(kind).2;
        let mut described: Vec<&str> =
            schema["properties"].as_object().unwrap().keys().map(String::as_str).collect();
        taken.sort();
        described.sort();
        assert_eq!(taken, described);
    }
}
