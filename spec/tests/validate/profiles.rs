//! `--profile`.

use assay_spec::Workspace;
use serde_json::json;

use crate::samples::{PATIENT, active, bare, derived, manifest, package, patient, profile, url};
use crate::validated::validate;

fn workspace() -> Workspace {
    let workspace = Workspace::default();
    workspace.write("active.json", active());
    workspace.write("bare.json", bare());
    workspace.write("profiles/a.json", profile("a", "Patient.active").to_string());
    workspace
}

#[test]
fn a_profile_is_a_file_a_folder_or_a_url() {
    let workspace = workspace();
    for profile in ["profiles/a.json".to_owned(), "profiles".to_owned(), url("a") + " --package profiles"] {
        let run = validate(&workspace, &format!("active.json bare.json --format json --profile {profile}"));
        assert_eq!(run.exits(1).verdicts(), [true, false], "{profile}");
    }
    validate(&workspace, &format!("bare.json --profile {PATIENT}")).exits(0);
    validate(&workspace, "bare.json --package profiles").exits(0);
}

#[test]
fn every_profile_that_is_named_applies() {
    let workspace = workspace();
    workspace.write("b.json", profile("b", "Patient.birthDate").to_string());
    workspace.write("both.json", patient(json!({"active": true, "birthDate": "2001"})));
    let run = validate(
        &workspace,
        "both.json active.json --format json --profile profiles/a.json --profile b.json",
    );
    assert_eq!(run.verdicts(), [true, false]);
}

#[test]
fn of_a_folder_only_the_profiles_of_the_resources_type_apply() {
    let workspace = workspace();
    workspace.write("profiles/more/d.json", profile("d", "Device.manufacturer").to_string());
    workspace.write("device.yaml", "resourceType: Device");
    workspace.write("location.json", r#"{"resourceType": "Location"}"#);
    let run = validate(&workspace, "active.json device.yaml location.json --format json --profile profiles");
    assert_eq!(run.verdicts(), [true, false, true]);
    run.says("no profile of Location");
    validate(&workspace, "location.json --profile profiles/a.json").exits(1);
}

#[test]
fn a_file_beats_a_packages_newer_edition_of_it() {
    let workspace = workspace();
    let (mut own, mut published) = (profile("a", "Patient.active"), profile("a", "Patient.birthDate"));
    published["version"] = json!("9.0.0");
    workspace.write("unversioned.json", own.to_string());
    own["version"] = json!("0.1.0");
    workspace.write("own.json", own.to_string());
    workspace.write("guide.tgz", package(&manifest("test.guide#9.0.0", &[]), &[published]));
    validate(&workspace, "active.json --profile own.json --package guide.tgz").exits(0);
    validate(&workspace, "active.json --profile unversioned.json --package guide.tgz").exits(0);
    validate(&workspace, &format!("active.json --profile {} --package guide.tgz", url("a"))).exits(1);
}

#[test]
fn a_profile_that_cannot_be_had_is_bad_usage() {
    let workspace = workspace();
    workspace.write("broken.json", &profile("a", "Patient.active").to_string()[..120]);
    workspace.write("orphan.json", derived("orphan", &url("absent"), "Patient.active").to_string());
    for (profile, reason) in [
        (url("absent").as_str(), "--package"),
        ("absent.json", "neither a canonical URL nor a file"),
        ("bare.json", "no StructureDefinition"),
        ("broken.json", "line 1"),
        ("orphan.json", &url("absent")),
    ] {
        let run = validate(&workspace, &format!("active.json --format json --profile {profile}"))
            .exits(2)
            .says(reason);
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn profiles_that_build_on_each_other_in_a_circle_are_refused() {
    let workspace = workspace();
    workspace.write("circle/b.json", derived("b", &url("c"), "Patient.active").to_string());
    workspace.write("circle/c.json", derived("c", &url("b"), "Patient.active").to_string());
    validate(&workspace, &format!("active.json --package circle --profile {}", url("b")))
        .exits(2)
        .says("cannot be used");
    validate(&workspace, "active.json --profile circle").exits(2).says("cannot be used");
    workspace.write("circle/c.json", profile("c", "Patient.active").to_string());
    validate(&workspace, "active.json --profile circle").exits(0);
}
