use assay_fhir::minimum::{equal, same_content};

use crate::*;

fn same(a: &str, b: &str) -> bool {
    same_content(parse(&patient(a)).root(), parse(&patient(b)).root())
}

#[test]
fn the_same_content_leaves_out_only_what_storing_changes() {
    let stamp = r##""meta": {"versionId": "2", "lastUpdated": "2020-01-01T00:00:00Z", "source": "#abc"}"##;
    assert!(same("", stamp));
    assert!(same(r#""meta": {"source": "urn:a#1"}"#, r#""meta": {"source": "urn:a"}"#));
    assert!(!same(r#""meta": {"source": "urn:a#1"}"#, r#""meta": {"source": "urn:b#1"}"#));
    assert!(!same("", r#""meta": {"tag": [{"code": "t"}]}"#));
    assert!(!same(r#""id": "1""#, r#""id": "2""#));
    assert!(!same(r#""name": [{"given": ["A", "B"]}]"#, r#""name": [{"given": ["B", "A"]}]"#));
    assert!(same(&narrative("<p>A B</p>"), &narrative(" <p>A  B</p> ")));
    assert!(!same(&narrative("<p>A B</p>"), &narrative("<p>A C</p>")));
    let decimal = |text| format!(r#""extension": [{{"url": "u", "valueDecimal": {text}}}]"#);
    assert!(!same(&decimal("1.5"), &decimal("1.50")));
}

#[test]
fn the_same_content_knows_the_source_extension_of_stu3() {
    let url = "http://hapifhir.io/fhir/StructureDefinition/resource-meta-source";
    let from = |source: &str| {
        patient(&format!(r#""meta": {{"extension": [{{"url": "{url}", "valueUri": "{source}"}}]}}"#))
    };
    let parse = |text: &str| Document::parse(text, Format::Json, FhirVersion::Stu3).unwrap();
    let same = |a: &str, b: &str| same_content(parse(a).root(), parse(b).root());
    assert!(same(&from("#1"), &patient("")));
    assert!(same(&from("urn:a#1"), &from("urn:a#2")));
    assert!(!same(&from("urn:a#1"), &patient("")));
}

#[test]
fn equality_ignores_the_format_and_nothing_else() {
    let members =
        format!(r#""name": [{{"given": ["A", "B"]}}], "meta": {{"versionId": "1"}}, {}"#, narrative("a b"));
    let [json, xml] = in_both_formats(&patient(&members));
    assert!(equal(parse(&json).root(), parse(&xml).root()));
    for (from, to) in [(r#""A", "B""#, r#""B", "A""#), (r#""1""#, r#""2""#), ("a b", "a  b")] {
        assert!(!equal(parse(&patient(&members.replace(from, to))).root(), parse(&xml).root()), "{to}");
    }
}
