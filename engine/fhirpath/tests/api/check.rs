use assay_fhir::FhirVersion;
use assay_fhirpath::Severity;

use crate::compiled;

fn findings(focus: &str, source: &str) -> Vec<(Severity, String)> {
    let findings = compiled(source).check(Some(focus), FhirVersion::R4, Some(&["given"]));
    findings.into_iter().map(|finding| (finding.severity, finding.message)).collect()
}

/// Each row is a focus, a sound expression, its faulty twin, and the start of the one finding.
fn expect_findings(severity: Severity, rows: &[(&str, &str, &str, &str)]) {
    for (focus, sound, faulty, message) in rows {
        assert_eq!(findings(focus, sound), [], "{sound}");
        let found = findings(focus, faulty);
        assert!(
            matches!(&found[..], [one] if one.0 == severity && one.1.starts_with(message)),
            "{faulty}: {found:?}"
        );
    }
}

#[test]
fn what_cannot_work_is_an_error() {
    expect_findings(
        Severity::Error,
        &[
            (
                "Patient",
                "name.given",
                "name.givn.x",
                "HumanName has no element `givn`; did you mean `given`?",
            ),
            (
                "Patient",
                "name.where(use = 'a')",
                "name.where(gender = 'a')",
                "HumanName has no element `gender`",
            ),
            ("Patient", "Patient.name | Person.name", "Encounter.name", "Encounter has no element `name`"),
            ("Patient", "Patient.id", "Patent.id", "there is no type or element `Patent`"),
            ("Patient.contact", "name.family", "birthDate", "Patient.contact has no element `birthDate`"),
            (
                "Bundle",
                "entry.resource.subject",
                "entry.resource.ofType(Patient).subject",
                "Patient has no element",
            ),
            ("Observation", "value.unit", "(value as Period).unit", "Period has no element `unit`"),
            ("Observation", "value.ofType(Age)", "value.ofType(Agee)", "there is no type `Agee`"),
            (
                "Patient",
                "extension('a').value.code",
                "extension('a').code",
                "Extension has no element `code`",
            ),
            ("Patient", "(name | address).city", "(name | telecom).city", "HumanName or ContactPoint has no"),
            ("Patient", "identifier.value.first().upper()", "identifier.upper()", "upper() takes a string"),
            ("Patient", "multipleBirth.abs()", "gender.abs()", "abs() takes a number"),
            ("Patient", "birthDate + 7 days", "birthDate + 7", "`+` does not apply to date and Integer"),
            (
                "Patient",
                "birthDate < today()",
                "name.count() < 'a'",
                "`<` does not apply to Integer and String",
            ),
            ("Patient", "iif(active, 1)", "iif('a', 1)", "the condition of iif() must be a boolean"),
            ("Patient", "%given | %ucum", "%other", "there is no variable %other"),
            (
                "Patient",
                "defineVariable('n', name).select(%n.given)",
                "defineVariable('n', name).select(%n.city)",
                "HumanName",
            ),
            (
                "Patient",
                "defineVariable('n') | defineVariable('n')",
                "defineVariable('n').defineVariable('n')",
                "the variable",
            ),
            ("Patient", "name.select($index)", "name[$index]", "$index exists only"),
        ],
    );
}

#[test]
fn what_works_but_is_not_portable_is_a_warning() {
    expect_findings(
        Severity::Warning,
        &[
            (
                "Observation",
                "value.ofType(Quantity).unit",
                "valueQuantity.unit",
                "`valueQuantity` is how JSON and XML",
            ),
            ("Patient", "iif(name.exists(), 1)", "iif(name, 1)", "the condition of iif()"),
            ("Patient", "name is HumanName", "name is humanName", "`humanName` is taken as"),
            ("Patient", "name.skip(1)", "children().skip(1)", "skip() depends on an order"),
        ],
    );
}

#[test]
fn the_version_decides_and_an_unknown_focus_accepts_any_name() {
    let expression = compiled("animal.species");
    assert_eq!(expression.check(Some("Patient"), FhirVersion::Stu3, None), []);
    assert_eq!(expression.check(Some("Patient"), FhirVersion::R4, None).len(), 1);
    assert_eq!(expression.check(None, FhirVersion::R4, None), []);
}
