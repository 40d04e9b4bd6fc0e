//! HL7's validator test cases. `CASES=text` shows every finding of the cases whose name or module holds the text.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{env, fs};

use assay_definitions::{Catalog, Definitions, Handle, Loaded};
use assay_fhir::{Document, FhirVersion, Format};
use assay_spec::{list, needs, package_files};
use assay_validator::{Finding, Options, Severity, Validator};
use serde_json::Value;

fn parse(text: &str, version: FhirVersion) -> Option<Handle> {
    Document::parse(text, Format::sniff(text)?, version).ok().map(Handle::new)
}

fn extensions(version: FhirVersion) -> Arc<dyn Catalog> {
    let (release, version) =
        if version == FhirVersion::R5 { ("r5", version) } else { ("r4", FhirVersion::R4) };
    let package =
        needs::shared(&format!("packages/hl7.fhir.uv.extensions.{release}-5.3.0.tgz")).expect("it is shared");
    let mut loaded = Loaded::default();
    package_files(package)
        .iter()
        .filter_map(|file| parse(&file.text, version))
        .for_each(|it| loaded.add(&it));
    Arc::new(loaded)
}

fn findings(
    case: &Value,
    files: &Path,
    extensions: &mut BTreeMap<FhirVersion, Arc<dyn Catalog>>,
) -> Result<Vec<Finding>, String> {
    let version: FhirVersion = case["fhirVersion"].as_str().unwrap().parse().unwrap();
    let read = |name: &str| parse(&fs::read_to_string(files.join(name)).ok()?, version);
    let mut loaded = Loaded::default();
    let own = case["profile"].as_str().and_then(read);
    own.iter()
        .cloned()
        .chain(list(&case["load"]).iter().filter_map(|name| read(name.as_str()?)))
        .for_each(|it| loaded.add(&it));
    let canonical = |own: &Handle| {
        Some(
            [own.node().child_value("url")?]
                .into_iter()
                .chain(own.node().child_value("version"))
                .collect::<Vec<_>>()
                .join("|"),
        )
    };
    let profile = own.as_ref().and_then(canonical).or(case["profile"].as_str().map(str::to_owned));
    let mut catalogs: Vec<Arc<dyn Catalog>> = vec![Arc::new(loaded)];
    if version != FhirVersion::Stu3 {
        catalogs.push(Arc::clone(extensions.entry(version).or_insert_with(|| self::extensions(version))));
    }
    let mut options = Options::default();
    options.allow_example_urls = case["allowExampleUrls"] == true;
    let validator = Validator::new(Arc::new(Definitions::new(version, catalogs, Vec::new())), options);
    let bytes = fs::read(files.join(case["file"].as_str().unwrap())).unwrap();
    validator.validate_bytes(&bytes, profile.as_deref().as_slice()).map_err(|cause| cause.to_string())
}

/// The names of a location's elements, without indexes, casts, comments or XPath's prefixes.
fn element(location: &str) -> String {
    let mut plain = location.to_owned();
    for (open, close) in [("/*", "*/"), (".ofType(", ")"), ("[", "]")] {
        while let Some((start, length)) =
            plain.find(open).and_then(|start| Some((start, plain[start + open.len()..].find(close)?)))
        {
            plain.replace_range(start..start + open.len() + length + close.len(), "");
        }
    }
    plain.replace("/f:", ".").replace("/?:", ".").trim_start_matches('.').to_owned()
}

#[test]
fn verdicts_agree_with_the_hl7_validators() {
    let Some(folder) = needs::shared("conformance/validator") else { return };
    let cases: Value = serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
    let shown = env::var("CASES").ok();
    let mut extensions = BTreeMap::new();
    let (mut agreed, mut invalid, mut located, mut count) = (0, 0, 0, 0);
    for case in list(cases.get("cases").unwrap_or(&cases)) {
        let (name, module) = (case["name"].as_str().unwrap(), case["module"].as_str().unwrap());
        if shown.as_ref().is_some_and(|text| !name.contains(text) && module != text) {
            continue;
        }
        let outcome = findings(case, &folder.join("files"), &mut extensions);
        let all = outcome.as_deref().unwrap_or_default();
        let errors: Vec<&Finding> =
            all.iter().filter(|finding| finding.severity == Severity::Error).collect();
        let is_valid = outcome.is_ok() && errors.is_empty();
        let theirs: Vec<String> = list(&case["errors"])
            .iter()
            .map(|error| element(error["expression"].as_str().unwrap_or_default()))
            .collect();
        let is_syntax = |finding: &Finding| finding.location.is_empty();
        let is_located =
            errors.iter().any(|error| is_syntax(error) || theirs.contains(&element(&error.location)));
        count += 1;
        agreed += usize::from(case["valid"] == is_valid);
        invalid += usize::from(case["valid"] == false);
        located += usize::from(case["valid"] == false && is_located);
        let differs = case["valid"] != is_valid || (!is_valid && !is_located);
        if differs || shown.as_deref() == Some(name) {
            let what = if case["valid"] != is_valid {
                "VERDICT"
            } else if differs {
                "PLACE"
            } else {
                "SAME"
            };
            println!(
                "{what} {module} {name} {} {}",
                case["fhirVersion"],
                outcome.as_ref().err().map_or("", String::as_str)
            );
            list(&case["errors"]).iter().take(4).for_each(|error| {
                println!("   HL7  {} {:.200}", error["expression"], error["text"].to_string())
            });
            let ours = all
                .iter()
                .filter(|finding| finding.severity == Severity::Error || shown.as_deref() == Some(name));
            ours.take(if shown.is_some() { 40 } else { 4 })
                .for_each(|it| println!("   ours {} {} {:.300}", it.location, it.code, it.message));
        }
    }
    println!(
        "{agreed} of {count} verdicts agree; {located} of {invalid} invalid cases have an error at the same element"
    );
    assert!(agreed * 100 >= count * 95 && located * 100 >= invalid * 90);
}
