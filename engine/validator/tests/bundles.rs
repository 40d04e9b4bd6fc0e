//! The rules for each type of Bundle, and for references among entries.

mod common;

use assay_fhir::FhirVersion::{R4, Stu3};
use common::{errors, findings, validator};
use serde_json::{Value, json};

const NONE: [&str; 0] = [];
const URN: &str = "urn:uuid:00000000-0000-4000-8000-000000000001";

fn entry(resource: Value) -> Value {
    let full_url = format!(
        "http://a.test/{}/{}",
        resource["resourceType"].as_str().unwrap(),
        resource["id"].as_str().unwrap()
    );
    json!({"fullUrl": full_url, "resource": resource})
}

fn patient(id: &str) -> Value {
    entry(json!({"resourceType": "Patient", "id": id}))
}

fn note(id: &str, subject: &str) -> Value {
    entry(
        json!({"resourceType": "Basic", "id": id, "code": {"text": "Note"}, "subject": {"reference": subject}}),
    )
}

fn with(mut value: Value, pointer: &str, replacement: impl Into<Value>) -> Value {
    *pointer.split('/').fold(&mut value, |value, name| &mut value[name]) = replacement.into();
    value
}

fn bundle(bundle_type: &str, entries: &[Value]) -> Value {
    json!({"resourceType": "Bundle", "type": bundle_type, "entry": entries})
}

fn linked(bundle: Value, links: &[(&str, &str)]) -> Value {
    with(
        bundle,
        "link",
        links.iter().map(|(relation, url)| json!({"relation": relation, "url": url})).collect::<Value>(),
    )
}

fn document(subject: &str, others: &[Value]) -> Value {
    let composition = entry(json!({
        "resourceType": "Composition", "id": "c", "status": "final", "type": {"text": "Letter"}, "title": "Letter",
        "date": "2020", "author": [{"display": "Clinic"}], "subject": {"reference": subject},
    }));
    let document = bundle("document", &[&[composition], others].concat());
    let identified = with(document, "identifier", json!({"system": "http://a.test", "value": "1"}));
    with(identified, "timestamp", "2020-01-01T00:00:00Z")
}

fn check(bundle: &Value) -> Vec<String> {
    errors(&validator(R4, &[]), bundle, &[])
}

fn has(bundle: &Value, code: &str) -> bool {
    findings(&validator(R4, &[]), bundle, &[]).iter().any(|finding| finding.code == code)
}

#[test]
fn a_full_url_is_absolute_and_agrees_with_its_resource() {
    let named = |full_url: &str| check(&bundle("collection", &[with(patient("a"), "fullUrl", full_url)]));
    for good in ["http://a.test/Patient/a", "http://a.test/people/b", URN] {
        assert_eq!(named(good), NONE);
    }
    for bad in ["Patient/a", "http://a.test/Patient/b", "http://a.test/Device/a"] {
        assert_eq!(named(bad), ["bundle-full-url at Bundle.entry[0]"]);
    }
}

#[test]
fn only_an_exchange_may_leave_out_a_full_url_and_only_where_nothing_refers() {
    let bare = |entry: Value| json!({"resource": entry["resource"]});
    let post = |entry| {
        bundle("transaction", &[with(bare(entry), "request", json!({"method": "POST", "url": "Basic"}))])
    };
    assert_eq!(check(&post(patient("a"))), NONE);
    assert_eq!(
        check(&bundle("collection", &[bare(patient("a"))])),
        ["bundle-full-url-missing at Bundle.entry[0]"]
    );
    assert_eq!(check(&post(note("n", "Patient/a"))), ["reference-without-full-url at Bundle.entry[0]"]);
}

#[test]
fn a_search_is_a_reference_only_in_a_transaction_or_batch() {
    let searching = note("n", "Patient?identifier=http://a.test/ids|1");
    let put = |url| with(searching.clone(), "request", json!({"method": "PUT", "url": url}));
    assert_eq!(check(&bundle("transaction", &[put("Basic/n")])), NONE);
    assert!(!has(&bundle("transaction", &[put("Basic/n")]), "bundle-request"));
    assert!(has(&bundle("transaction", &[put("Basic/other")]), "bundle-request"));
    for bad in [searching, note("n", "a")] {
        assert_eq!(
            check(&bundle("collection", &[bad])),
            ["reference-form at Bundle.entry[0].resource.subject"]
        );
    }
}

#[test]
fn a_version_tells_entries_of_one_full_url_apart() {
    let version = |id: &str| with(patient("a"), "resource/meta/versionId", id);
    let referring = |subject| check(&bundle("collection", &[note("n", subject), version("1"), version("2")]));
    assert_eq!(referring("Patient/a/_history/2"), NONE);
    assert_eq!(referring("Patient/a"), ["reference-ambiguous at Bundle.entry[0].resource.subject"]);
}

#[test]
fn only_results_have_pages_and_each_link_comes_once() {
    let links = |bundle_type, links: &[_]| {
        check(&linked(json!({"resourceType": "Bundle", "type": bundle_type}), links))
    };
    let next = ("next", "http://a.test/2");
    assert_eq!(links("searchset", &[next]), NONE);
    assert_eq!(links("searchset", &[next, next]), ["bundle-link at Bundle.link[1]"]);
    assert_eq!(links("collection", &[next]), ["bundle-link at Bundle.link[0].relation"]);
}

#[test]
fn a_result_fits_its_mode_and_the_search() {
    let results = |search, mode: &str| {
        check(&linked(bundle("searchset", &[with(patient("a"), "search/mode", mode)]), &[("self", search)]))
    };
    for (search, mode) in
        [("Patient?name=a", "match"), ("Device", "include"), ("?_type=Device,Patient", "match")]
    {
        assert_eq!(results(search, mode), NONE);
    }
    for (search, mode) in
        [("Device?status=active", "match"), ("Patient", "outcome"), ("?_type=Device", "match")]
    {
        assert_eq!(results(search, mode), ["bundle-search-entry at Bundle.entry[0].resource"]);
    }
}

#[test]
fn a_document_holds_what_its_composition_refers_to() {
    let unresolved = "bundle-reference-unresolved at Bundle.entry[0].resource.subject";
    assert_eq!(check(&document("Patient/a", &[patient("a")])), NONE);
    assert_eq!(check(&document("Patient/a", &[])), [unresolved]);
    assert_eq!(
        check(&document("Patient/a", &[with(patient("a"), "fullUrl", URN)])),
        [unresolved, "bundle-document-unreachable at Bundle.entry[1]"]
    );
}

#[test]
fn each_entry_of_a_document_is_joined_to_the_composition_or_is_its_stylesheet() {
    let with_note = |subject| document("Patient/a", &[patient("a"), note("n", subject)]);
    assert_eq!(check(&with_note("Patient/a")), NONE);
    assert_eq!(check(&with_note("Patient/b")), ["bundle-document-unreachable at Bundle.entry[2]"]);
    assert_eq!(check(&linked(with_note("Patient/b"), &[("stylesheet", "Basic/n")])), NONE);
    assert_eq!(
        check(&linked(with_note("Patient/a"), &[("stylesheet", "Binary/b")])),
        ["bundle-stylesheet at Bundle.link[0].url"]
    );
}

#[test]
fn an_stu3_document_is_dated_by_its_last_update() {
    let mut document = document("Patient/a", &[patient("a")]);
    document.as_object_mut().unwrap().remove("timestamp");
    let validator = validator(Stu3, &[]);
    assert_eq!(errors(&validator, &document, &[]), ["bundle-document-date at Bundle"]);
    assert_eq!(errors(&validator, &with(document, "meta/lastUpdated", "2020-01-01T00:00:00Z"), &[]), NONE);
}

#[test]
fn a_message_starts_with_its_header_and_holds_its_focus() {
    let header = entry(json!({
        "resourceType": "MessageHeader", "id": "h", "eventUri": "http://a.test/admit",
        "source": {"endpoint": "http://a.test"}, "focus": [{"reference": "Patient/a"}],
    }));
    assert_eq!(check(&bundle("message", &[header.clone(), patient("a")])), NONE);
    assert!(has(&bundle("message", &[patient("a"), header.clone()]), "bundle-first-entry"));
    let astray = bundle("message", &[header, patient("b")]);
    assert_eq!(check(&astray), ["bundle-reference-unresolved at Bundle.entry[0].resource.focus[0]"]);
    assert!(has(&astray, "bundle-message-unreachable"));
}

#[test]
fn a_long_chain_of_entries_is_followed_to_its_end() {
    let chain: Vec<Value> = (0..5000).map(|n| note(&n.to_string(), &format!("Basic/{}", n + 1))).collect();
    assert_eq!(check(&document("Basic/4999", &chain)), NONE);
}
