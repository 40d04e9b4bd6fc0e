//! HL7's validator test cases, through `assay validate`.

use std::fs;
use std::path::Path;

use assay_spec::outcome::{Issue, element_of, errors_by_line};
use assay_spec::{assay, list, needs, project};
use serde_json::Value;

/// Nothing if the command refuses the case, which then counts against us whatever its verdict.
fn errors(case: &Value, files: &Path) -> Option<Vec<Issue>> {
    let text = |value: &Value| value.as_str().expect("the case has this text").to_owned();
    let version = text(&case["fhirVersion"]);
    let mut command = assay();
    command.current_dir(files).args([
        "validate",
        "--format",
        "json",
        "--fhir-version",
        &version,
        &text(&case["file"]),
    ]);
    command.args(list(&case["load"]).iter().flat_map(|file| ["--package".to_owned(), text(file)]));
    if version != "STU3" {
        let release = if version == "R5" { "r5" } else { "r4" };
        command
            .arg("--package")
            .arg(needs::shared(&format!("packages/hl7.fhir.uv.extensions.{release}-5.3.0.tgz"))?);
    }
    command.args(case["profile"].as_str().into_iter().flat_map(|profile| ["--profile", profile]));
    command.args((case["allowExampleUrls"] == false).then_some("--no-example-urls"));
    let output = command.output().unwrap();
    let errors = errors_by_line(&output.stdout).pop()?;
    assert_eq!(output.status.code(), Some(i32::from(!errors.is_empty())), "{}", case["name"]);
    Some(errors)
}

/// A fault in the text has no element, for either validator.
fn is_at_same_element(case: &Value, ours: &[Issue]) -> bool {
    let without_indexes =
        |element: &str| element.replace(|c: char| c.is_ascii_digit() || "[]".contains(c), "");
    list(&case["errors"]).iter().map(|error| error["expression"].as_str().unwrap_or_default()).any(
        |location| {
            let theirs = element_of(location);
            // The XML parser's locations have no indexes.
            ours.iter().any(|error| {
                error.element == theirs
                    || (location.contains(':')
                        && location.starts_with('/')
                        && without_indexes(&error.element) == without_indexes(&theirs))
            })
        },
    )
}

#[test]
fn verdicts_agree_with_the_hl7_validators() {
    let Some(folder) = needs::shared("conformance/validator") else { return };
    let cases: Value = serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
    let cases = list(&cases);
    let manual = fs::read_to_string(project().join("docs/validation.md")).unwrap();
    let (_, agreement) = manual.split_once("### Its recorded test cases").unwrap();
    let manual = agreement.split("\n#").next().unwrap();
    let (mut disagreements, mut located, mut unlisted) = (0, 0, Vec::new());
    for case in cases {
        let ours = errors(case, &folder.join("files"));
        let agrees = ours.as_ref().is_some_and(|ours| case["valid"] == ours.is_empty());
        let is_located = ours.as_ref().is_some_and(|ours| is_at_same_element(case, ours));
        disagreements += usize::from(!agrees);
        located += usize::from(is_located);
        if !agrees || (case["valid"] == false && !is_located) {
            println!(
                "{} {}\n  HL7's: {}\n  ours: {ours:?}",
                if agrees { "elsewhere" } else { "verdict" },
                case["name"],
                case["errors"][0]
            );
        }
        if agrees == manual.contains(&format!("`{}`", case["name"].as_str().unwrap())) {
            unlisted.push(&case["name"]);
        }
    }
    let (agreed, invalid) =
        (cases.len() - disagreements, cases.iter().filter(|case| case["valid"] == false).count());
    let figures = [format!("{agreed} of {}", cases.len()), format!("{located} of {invalid}")];
    assert!(agreed * 100 >= cases.len() * 95 && located * 100 >= invalid * 90, "{figures:?}");
    assert!(
        unlisted.is_empty(),
        "docs/validation.md must list exactly the cases that disagree; see {unlisted:?}"
    );
    assert!(figures.iter().all(|figure| manual.contains(figure)), "docs/validation.md must say {figures:?}");
}
