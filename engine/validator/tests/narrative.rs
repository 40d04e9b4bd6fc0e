//! The rules for narrative.

mod common;

use assay_fhir::FhirVersion::R4;
use assay_validator::Severity;
use common::{PROFILE, errors, findings, of_severity, profile, validator};
use serde_json::{Value, json};

const NONE: [&str; 0] = [];

fn text(content: &str) -> Value {
    json!({"status": "generated", "div": format!("<div xmlns='http://www.w3.org/1999/xhtml'>{content}</div>")})
}

fn patient(content: &str) -> Value {
    json!({"resourceType": "Patient", "text": text(content), "name": [{"id": "own", "text": "Ann"}]})
}

#[test]
fn markup_is_held_to_each_rule() {
    let validator = validator(R4, &[]);
    for (code, good, bad) in [
        ("malformed", "<p>a</p>", "<p>a</b>"),
        ("malformed", "a&#160;&amp;", "a&nbsp;"),
        ("malformed", "<a href='a?b&amp;c'>a</a>", "<a href='a?b&c'>a</a>"),
        ("malformed", "a<!-- b -->", "a<!DOCTYPE b>"),
        ("namespace", "<p>a</p>", "<p xmlns='urn:other'>a</p>"),
        ("element", "<b>a</b>", "<script>a</script>"),
        ("attribute", "<p class='a' xml:lang='en'>a</p>", "<p onclick='a'>a</p>"),
        ("attribute", "<a href='a'>a</a>", "<p href='a'>a</p>"),
        ("nesting", "<div><p>a</p></div>", "<p><span><p>a</p></span></p>"),
        ("nesting", "<span><span>a</span></span>", "<b><i><b>a</b></i></b>"),
        ("nesting", "<ul> <li>a</li> </ul>", "<ul>a</ul>"),
        ("nesting", "<table><tr><td>a</td></tr></table>", "<table><td>a</td></table>"),
        ("nesting", "<ol><li>a</li></ol>", "<li>a</li>"),
        ("nesting", "a<br/>", "<br>a</br>"),
        ("empty", "<img src='a.png'/>", "<p> </p>"),
        ("url", "<a href='a%20b'>a</a>", "<a href='a b'>a</a>"),
        ("url", "<a href='#'>a</a>", "<a href=''>a</a>"),
        ("url", "<a href='mailto:a@b'>a</a>", "<a href='urn:oid:1.2'>a</a>"),
        ("url", "<img src='data:image/png;base64,AAAA'/>", "<img src='data:image/png;base64,A'/>"),
        ("active-content", "<a href='https://a'>a</a>", "<a href='javascript:a()'>a</a>"),
        ("link-unresolved", "<a href='#b'>a</a><a name='b'/>", "<a href='#b'>a</a>"),
        ("link-unresolved", "<a href='#own'>a</a>", "<img src='#other'/>"),
    ] {
        assert_eq!(errors(&validator, &patient(good), &[]), NONE, "{good}");
        assert_eq!(
            errors(&validator, &patient(bad), &[]),
            [format!("narrative-{code} at Patient.text.div")],
            "{bad}"
        );
    }
}

#[test]
fn a_fault_that_the_hl7_validator_overlooks_is_neither_an_error_nor_a_pass() {
    let found = findings(&validator(R4, &[]), &patient("<p class=a>a</p>"), &[]);
    assert_eq!(of_severity(&found, Severity::Error), NONE);
    assert!(found.iter().any(|finding| finding.code == "narrative-not-checked"));
}

#[test]
fn a_hyperlink_reaches_across_a_bundle_and_an_image_does_not() {
    let bundle = |content| {
        json!({"resourceType": "Bundle", "type": "collection", "entry": [
            {"fullUrl": "http://a.test/1", "resource": patient(content)},
            {"fullUrl": "http://a.test/2", "resource": patient("<p id='far'>a</p>")},
        ]})
    };
    let validator = validator(R4, &[]);
    assert_eq!(errors(&validator, &bundle("<a href='#far'>a</a>"), &[]), NONE);
    assert_eq!(
        errors(&validator, &bundle("<img src='#far'/>"), &[]),
        ["narrative-link-unresolved at Bundle.entry[0].resource.text.div"]
    );
}

#[test]
fn languages_and_anchors_draw_warnings() {
    let validator = validator(R4, &[]);
    let warns = |resource: &Value, code| findings(&validator, resource, &[]).iter().any(|it| it.code == code);
    let mut german = patient("<div xml:lang='de'>a</div>");
    german["language"] = "de".into();
    assert!(!warns(&german, "narrative-language"));
    german["text"] = text("a");
    assert!(warns(&german, "narrative-language"));
    assert!(warns(&patient("<div xml:lang='de'>a</div>b"), "narrative-language"));
    assert!(!warns(&patient("<a id='a' name='a'>a</a>"), "narrative-duplicate-anchor"));
    assert!(warns(&patient("<p id='a'>a</p><a name='a'/>"), "narrative-duplicate-anchor"));
}

#[test]
fn a_text_link_must_find_its_markup_and_its_data() {
    let validator = validator(R4, &[]);
    let is_broken = |id: &str, data: &str| {
        let mut patient = patient("<p id='shown'>Ann</p>");
        patient["text"]["extension"] = json!([{
            "url": "http://hl7.org/fhir/StructureDefinition/textLink",
            "extension": [{"url": "htmlid", "valueString": id}, {"url": "data", "valueUri": data}],
        }]);
        errors(&validator, &patient, &[]).contains(&"narrative-text-link at Patient.text".to_owned())
    };
    assert!(!is_broken("shown", "#own"));
    assert!(is_broken("hidden", "#own"));
    assert!(is_broken("shown", "#other"));
}

#[test]
fn a_profile_controls_languages_and_sources() {
    for (control, setting, code, good, bad) in [
        ("language", "_no", "language-sections", "a", "<div xml:lang='de'>a</div>"),
        ("language", "_yes", "language-sections", "<div xml:lang='de'>a</div>", "a"),
        ("language", "fr", "language-sections", "<div xml:lang='fr'>a</div>", "<div xml:lang='de'>a</div>"),
        ("source", "error", "source", "<p class='generated'>a</p>", "<p>a</p>"),
    ] {
        let url = format!("http://hl7.org/fhir/StructureDefinition/narrative-{control}-control");
        let rule = json!({"id": "Patient.text", "extension": [{"url": url, "valueCode": setting}]});
        let validator = validator(R4, &[profile("Patient", &[rule])]);
        assert_eq!(errors(&validator, &patient(good), &[PROFILE]), NONE, "{setting}");
        assert_eq!(
            errors(&validator, &patient(bad), &[PROFILE]),
            [format!("narrative-{code} at Patient.text")]
        );
    }
}
