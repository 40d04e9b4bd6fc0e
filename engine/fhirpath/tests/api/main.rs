//! The engine through its public interface. A table pairs each case with a near miss.

mod check;
mod compile;
mod elements;
mod host;
mod limits;
mod references;
mod values;

use assay_fhir::{Document, FhirVersion, Format};
use assay_fhirpath::{Expression, Host, Item, NoHost};

const PATIENT: &str = r##"{
  "resourceType": "Patient", "id": "p1", "active": true, "gender": "female",
  "text": {"status": "generated", "div": "<div xmlns=\"http://www.w3.org/1999/xhtml\">Ann</div>"},
  "contained": [{"resourceType": "Organization", "id": "org", "name": "Clinic",
                 "partOf": {"reference": "#"}}],
  "modifierExtension": [{"url": "http://example.org/careful", "valueBoolean": true}],
  "name": [{"use": "official", "family": "Doe", "given": ["Ann", "Marie"]},
           {"given": ["Ann", "Marie"], "family": "Doe", "use": "official"},
           {"use": "usual", "given": ["Annie"]}],
  "birthDate": "1980-02-29",
  "_birthDate": {"extension": [{"url": "http://example.org/time", "valueTime": "06:30:00"}]},
  "_deceasedBoolean": {"extension": [{"url": "http://example.org/absent", "valueCode": "unknown"}]},
  "managingOrganization": {"reference": "#org"},
  "generalPractitioner": [{"reference": "Practitioner/elsewhere"}],
  "shoeSize": {"eu": 38, "wide": true}
}"##;

const OBSERVATION: &str = r#"{
  "resourceType": "Observation", "status": "final", "effectiveDateTime": "2024-06-01",
  "issued": "2024-06-01T10:00:00+02:00",
  "code": {"coding": [{"system": "http://loinc.org", "code": "29463-7", "display": "Weight"}]},
  "method": {"coding": [{"system": "http://loinc.org", "code": "29463-7"}, {"code": "w"}]},
  "bodySite": {"coding": [{"system": "http://example.org", "code": "29463-7"}]},
  "valueQuantity": {"value": 70.50, "unit": "kilos", "system": "http://unitsofmeasure.org", "code": "kg"},
  "component": [
    {"valueQuantity": {"value": 7.05e4, "system": "http://unitsofmeasure.org", "code": "g"}},
    {"valueQuantity": {"value": 40, "system": "http://unitsofmeasure.org", "code": "a"}},
    {"valueInteger": 3}]
}"#;

fn document(text: &str) -> Document {
    Document::parse(text, Format::Json, FhirVersion::R4).expect("the test's data parses")
}

/// The result as JSON values joined by commas, or `error: ` and the message.
fn render<'a>(expression: &'a Expression, focus: &[Item<'a>], host: &dyn Host<'a>) -> String {
    match expression.evaluate(focus, FhirVersion::R4, host) {
        Ok(items) => items.iter().map(Item::to_json).collect::<Vec<_>>().join(","),
        Err(error) => format!("error: {error}"),
    }
}

fn compiled(source: &str) -> Expression {
    Expression::compile(source).unwrap_or_else(|error| panic!("{source}: {error}"))
}

/// Checks lines of `expression => result`. An expected error needs only the start of its message.
#[track_caller]
fn expect(data: &str, table: &str) {
    let data = document(data);
    let mut wrong = Vec::new();
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (source, expected) = line.rsplit_once(" =>").expect("a line has an arrow");
        let (expected, actual) = (expected.trim(), render(&compiled(source), &[data.root().into()], &NoHost));
        if !(actual == expected || expected.starts_with("error:") && actual.starts_with(expected)) {
            wrong.push(format!("{line}\n    but gave {actual}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
