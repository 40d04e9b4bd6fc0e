//! Values that the user gives to variables.

use serde_json::json;

use crate::support::*;

fn needing_family() -> Folder {
    let variables = json!({"variable": [{"name": "familyName"}, {"name": "unused"}]});
    Folder::with(script([create(patient("a", "male")), read("Patient/${familyName}")]).with(variables))
}

#[test]
fn a_missing_input_skips_its_script_before_any_write() {
    let (folder, server) = (needing_family(), server());
    folder.script("b.json", reading("Patient/b"));
    let run = folder.run_on(&server, &[]).exits(3).shows("--var familyName=").hides("unused");
    assert_eq!(run.script_results(), ["skip", "pass"]);
    assert_eq!(server.lines(), ["GET Patient/b"]);
    folder.run_on(&server, &["--var", "familyName=x"]).exits(0);
}

#[test]
fn a_flag_beats_the_environment_then_the_preset_then_the_suite_then_the_default() {
    let server = server();
    let variable = json!({"variable": [{"name": "familyName", "defaultValue": "default"}]});
    let folder = Folder::with(reading("Patient/${familyName}").with(variable));
    let mut command = folder.command_on(&server, &[]);
    folder.finish(&mut command);
    folder.write("suite/suite.yaml", "variables: {familyName: suite}");
    folder.finish(&mut command);
    folder.write("mine.yaml", "variables: {familyName: preset}");
    folder.finish(command.args(["-P", "mine"]));
    folder.finish(command.env("ASSAY_VAR_FAMILY_NAME", "environment"));
    folder.finish(command.args(["--var", "familyName=earlier", "--var", "familyName=flag"]));
    let lines = server.lines();
    let sent: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix("GET Patient/")).collect();
    assert_eq!(sent, ["default", "suite", "preset", "environment", "flag"]);
}

#[test]
fn a_presets_variable_that_is_overridden_need_not_be_set() {
    let (folder, server) = (needing_family(), server());
    let preset = format!("url: {}\nvariables: {{familyName: {{env: ASSAY_UNSET}}}}", server.url());
    folder.run_with(&preset, &[]).exits(2).shows("ASSAY_UNSET");
    folder.run_with(&preset, &["--var", "familyName=x"]).exits(0);
    folder.finish(folder.command(&["suite", "-P", "mine"]).env("ASSAY_VAR_familyName", "x")).exits(0);
}

#[test]
fn a_value_stays_as_it_was_written() {
    for value in ["00123", "1.50", "no"] {
        let (folder, server) = (needing_family(), server());
        folder.run_with(&format!("url: {}\nvariables: {{familyName: {value}}}", server.url()), &[]).exits(0);
        assert_eq!(last_request(&server).target, format!("Patient/{value}"));
    }
}

#[test]
fn a_misspelt_variable_is_pointed_out() {
    let folder = needing_family();
    folder.run_on(&server(), &["--var", "famlyName=x"]).shows("`famlyName`; did you mean `familyName`?");
    folder.run_on(&server(), &["--var", "familyName=x"]).hides("warning");
}
