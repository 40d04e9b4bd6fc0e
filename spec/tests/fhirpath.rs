//! HL7's FHIRPath tests, and the expressions that HL7 and other authors have published.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use assay_definitions::Definitions;
use assay_document::{XmlEvent, XmlReader};
use assay_fhir::{Document, FhirVersion, Format, Node};
use assay_fhirpath::{Expression, Host, Item, NoHost, Severity};
use assay_spec::{files_under, needs, package_files};
use assay_validator::{Options, Validator};

/// The cases that do not pass, by version and name. `docs/fhirpath.md` must list them too.
const REMAINING: &[(&str, &str)] = &[
    // They end the hour `T08` at 08:00:59.999; the specification ends it at 08:59:59.999.
    ("R4 R5", "HighBoundaryDateTimeMillisecond1"),
    ("R4 R5", "HighBoundaryDateTimeMillisecond3"),
    // It drops the fraction of `0.1 's'`, which the specification and R5's copy of the case keep.
    ("R4", "testPlusDate19"),
    // They want the boundary of a Date to be a DateTime; the specification keeps the type.
    ("R5", "LowBoundaryDateMonth"),
    ("R5", "HighBoundaryDateMonth"),
];

#[derive(Default)]
struct Case {
    name: String,
    input: Option<String>,
    mode: String,
    expression: String,
    invalid: Option<String>,
    is_predicate: bool,
    is_unordered: bool,
    /// Each item's type, if the case gives one, and text.
    outputs: Vec<(Option<String>, String)>,
}

fn read_cases(file: &Path) -> Vec<Case> {
    let text = fs::read_to_string(file).unwrap();
    let mut reader = XmlReader::new(&text);
    let (mut cases, mut open) = (Vec::<Case>::new(), "");
    while let Some(event) = reader.next_event().unwrap() {
        let attribute = |name| reader.attribute(name).map(|attribute| attribute.value.to_string());
        match (event, cases.last_mut()) {
            (XmlEvent::Start(name), _) if name.local == "test" => cases.push(Case {
                name: attribute("name").unwrap(),
                input: attribute("inputfile"),
                mode: attribute("mode").unwrap_or_default(),
                is_predicate: attribute("predicate").as_deref() == Some("true"),
                is_unordered: attribute("ordered").as_deref() == Some("false"),
                ..Case::default()
            }),
            (XmlEvent::Start(name), Some(case)) => {
                open = name.local;
                match open {
                    "expression" => case.invalid = attribute("invalid"),
                    "output" => case.outputs.push((attribute("type"), String::new())),
                    _ => {}
                }
            }
            (XmlEvent::Text(text), Some(case)) if open == "expression" => case.expression += &text,
            (XmlEvent::Text(text), Some(case)) if open == "output" => {
                case.outputs.last_mut().unwrap().1 += &text
            }
            (XmlEvent::End, _) => open = "",
            _ => {}
        }
    }
    cases
}

fn parse(text: String, version: FhirVersion) -> Option<Document> {
    let format = Format::sniff(&text)?;
    Document::parse(text, format, version).ok()
}

/// An item as the cases write it: system types by the name of their FHIR twin, dates as literals.
fn describe(item: &Item<'_>) -> (String, String) {
    let mut type_name = item.type_name().to_owned();
    if !matches!(item, Item::Node(_) | Item::Quantity(_)) {
        type_name[..1].make_ascii_lowercase();
    }
    let prefix = match &*type_name {
        "date" | "dateTime" | "instant" => "@",
        "time" => "@T",
        _ => "",
    };
    (type_name, format!("{prefix}{}", item.text().unwrap_or_else(|| item.to_json().into())))
}

struct Validating(Validator);

impl<'a> Host<'a> for Validating {
    fn conforms_to(&self, node: Node<'a>, profile: &str) -> Result<bool, String> {
        self.0
            .conforms_to(node, profile)
            .map(|conformance| conformance.holds)
            .map_err(|cause| cause.to_string())
    }
}

/// The result, or the stage that refused the expression and its message.
fn run(
    case: &Case,
    folder: &Path,
    version: FhirVersion,
) -> Result<Vec<(String, String)>, (&'static str, String)> {
    let document = case
        .input
        .as_ref()
        .map(|file| parse(fs::read_to_string(folder.join(file)).unwrap(), version).unwrap());
    let focus: Vec<Item> = document.iter().map(|document| document.root().into()).collect();
    let expression = Expression::compile(&case.expression).map_err(|error| ("syntax", error.to_string()))?;
    let findings = expression.check(focus.first().map(Item::type_name), version, Some(&[]));
    let is_lenient = case.mode.starts_with("lenient");
    if let Some(finding) =
        findings.into_iter().find(|finding| finding.severity == Severity::Error || !is_lenient)
    {
        return Err(("semantic", finding.message));
    }
    let definitions = Definitions::new(version, Vec::new(), Vec::new());
    let host = Validating(Validator::new(definitions.into(), Options::default()));
    let mut items =
        expression.evaluate(&focus, version, &host).map_err(|error| ("execution", error.to_string()))?;
    if case.is_predicate {
        items = vec![items.first().is_some_and(|item| item.as_bool() != Some(false)).into()];
    }
    Ok(items.iter().map(describe).collect())
}

/// Why a case does not pass, if it does not.
fn fault(case: &Case, folder: &Path, version: FhirVersion) -> Option<String> {
    match (run(case, folder, version), case.invalid.as_deref()) {
        // Being refused for want of a host is not the refusal that a case asks for.
        (Err((_, message)), _) if message.contains("there is none") => Some(message),
        // The cases' own stages follow one engine, which finds some bad literals only as it runs.
        (Err(("syntax", _)), Some("syntax" | "execution")) => None,
        (Err(("semantic" | "execution", _)), Some("semantic" | "execution")) => None,
        (Err((stage, message)), _) => Some(format!("{stage} error: {message}")),
        (Ok(actual), Some(invalid)) => Some(format!("gave {actual:?} instead of a {invalid} error")),
        (Ok(mut actual), None) => {
            let mut expected = case.outputs.clone();
            if case.is_unordered {
                actual.sort();
                expected.sort();
            }
            let agrees = actual.len() == expected.len()
                && actual.iter().zip(&expected).all(|(actual, (type_name, text))| {
                    // A decimal has no negative zero.
                    let text = if text == "-0.0" { "0.0" } else { text };
                    actual.1 == text && type_name.as_ref().is_none_or(|type_name| *type_name == actual.0)
                });
            (!agrees).then(|| format!("gave {actual:?} instead of {expected:?}"))
        }
    }
}

fn check_hl7_cases(label: &str, version: FhirVersion) {
    let release = label.to_lowercase();
    let Some(folder) = needs::shared(&format!("conformance/fhirpath/{release}")) else { return };
    let mut cases = read_cases(&folder.join(format!("tests-fhir-{release}.xml")));
    cases.retain(|case| !matches!(&*case.mode, "cda" | "tx"));
    let faults: Vec<_> =
        cases.iter().filter_map(|case| Some((case, fault(case, &folder, version)?))).collect();
    for (case, fault) in &faults {
        println!("{}: {}\n    {fault}", case.name, case.expression);
    }
    let passed = cases.len() - faults.len();
    let failing: BTreeSet<_> = faults.iter().map(|(case, _)| &*case.name).collect();
    let listed: BTreeSet<_> =
        REMAINING.iter().filter(|entry| entry.0.contains(label)).map(|entry| entry.1).collect();
    assert_eq!(failing, listed, "the list of remaining cases is out of date");
    assert!(passed * 100 >= cases.len() * 99, "{passed} of {} is under 99%", cases.len());

    let manual = fs::read_to_string(assay_spec::project().join("docs/fhirpath.md")).unwrap();
    let row = format!("| {label} | {} | {passed} |", cases.len());
    for fact in listed.iter().map(|name| format!("`{name}`")).chain([row]) {
        assert!(manual.contains(&fact), "docs/fhirpath.md lacks {fact}");
    }
}

#[test]
fn hl7_cases_for_r4() {
    check_hl7_cases("R4", FhirVersion::R4);
}

#[test]
fn hl7_cases_for_r5() {
    check_hl7_cases("R5", FhirVersion::R5);
}

fn assert_all_compile(expressions: &BTreeSet<String>, at_least: usize) {
    assert!(expressions.len() >= at_least, "only {} expressions were found", expressions.len());
    let errors: Vec<_> = expressions
        .iter()
        .filter_map(|source| Expression::compile(source).err().map(|error| format!("{source}\n    {error}")))
        .collect();
    assert!(errors.is_empty(), "\n{}", errors.join("\n"));
    println!("{} expressions compile", expressions.len());
}

/// The texts that `selector` gives on each file that parses.
fn gather(files: impl Iterator<Item = String>, selector: &str) -> BTreeSet<String> {
    let selector = Expression::compile(selector).unwrap();
    let mut found = BTreeSet::new();
    for document in files.filter_map(|text| parse(text, FhirVersion::R5)) {
        let items = selector.evaluate(&[document.root().into()], FhirVersion::R5, &NoHost).unwrap();
        found.extend(items.iter().filter_map(Item::text).map(String::from));
    }
    found
}

#[test]
fn core_invariants_and_search_parameters_compile() {
    let Some(packages) = needs::folder_from_env("ASSAY_HL7_PACKAGES") else { return };
    // The examples of STU3 and R4 hold all their definitions.
    let archives = ["r3.examples-3.0.2", "r4.examples-4.0.1", "r4b.core-4.3.0", "r5.core-5.0.0"];
    let definitions = archives
        .iter()
        .flat_map(|name| package_files(packages.join(format!("hl7.fhir.{name}.tgz"))))
        .filter(|file| {
            file.path.starts_with("StructureDefinition-") || file.path.starts_with("SearchParameter-")
        })
        .map(|file| file.text);
    let selector = "SearchParameter.expression | StructureDefinition.snapshot.element.constraint.expression";
    assert_all_compile(&gather(definitions, selector), 2_000);
}

#[test]
fn expressions_of_published_scripts_compile() {
    let Some(suites) = needs::shared("suites") else { return };
    // A script's `${variable}` and Touchstone's `{any}` prefix are resolved before FHIRPath sees them.
    let selector = "TestScript.select(variable | descendants().assert)
        .select(expression | compareToSourceExpression)
        .select(replaceMatches('[$][{][^}]*[}]', '1').replaceMatches('^[{][^}]+[}]', ''))";
    let files = files_under(&suites).into_iter().filter_map(|file| fs::read_to_string(file).ok());
    assert_all_compile(&gather(files, selector), 500);
}
