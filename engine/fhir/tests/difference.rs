use assay_fhir::difference::{Rules, differences};
use assay_fhir::{Document, FhirVersion, Format};
use serde_json::{Value, json};

fn document(source: &Value) -> Document {
    match source.as_str() {
        Some(xml) => Document::parse(xml, Format::Xml, FhirVersion::R4),
        None => Document::parse(source.to_string(), Format::Json, FhirVersion::R4),
    }
    .unwrap()
}

fn under(rules: &Rules, expected: &Value, actual: &Value) -> Vec<String> {
    let found = differences(document(expected).root(), document(actual).root(), rules).unwrap();
    found.listed.into_iter().map(|difference| difference.path).collect()
}

fn paths(expected: &Value, actual: &Value) -> Vec<String> {
    under(&Rules::default(), expected, actual)
}

fn patient(id: &str, family: &str) -> Value {
    json!({"resourceType": "Patient", "id": id, "name": [{"family": family}]})
}

fn result(id: &str, subject: &str) -> Value {
    json!({"resourceType": "Observation", "id": id, "subject": {"reference": format!("Patient/{subject}")}})
}

fn bundle(kind: &str, resources: &[Value]) -> Value {
    let entry = |resource: &Value| {
        let (name, id) = (resource["resourceType"].as_str().unwrap(), resource["id"].as_str().unwrap());
        json!({"fullUrl": format!("http://{id}.example/{name}/{id}"), "resource": resource, "search": {"score": id.len()},
            "response": {"etag": id, "location": format!("{name}/{id}/_history/{id}")}})
    };
    json!({"resourceType": "Bundle", "id": resources[0]["id"], "type": kind,
        "link": [{"url": resources[0]["id"]}], "entry": resources.iter().map(entry).collect::<Vec<_>>()})
}

#[test]
fn what_a_server_assigns_does_not_count_in_either_format() {
    let stored = |family| {
        json!(format!(
            r#"<Patient xmlns="http://hl7.org/fhir"><id value="9"/><meta><versionId value="2"/></meta>
            <text><status value="generated"/><div xmlns="http://www.w3.org/1999/xhtml">x</div></text>
            <name><family value="{family}"/></name></Patient>"#
        ))
    };
    assert!(paths(&patient("1", "Test"), &stored("Test")).is_empty());
    assert_eq!(paths(&patient("1", "Test"), &stored("Other")), ["Patient.name[0].family"]);
}

#[test]
fn tags_written_narrative_and_the_type_of_a_reference_count() {
    let with = |tag, text, to| {
        json!({"resourceType": "Observation", "meta": {"tag": [{"code": tag}]}, "subject": {"reference": to},
            "text": {"status": "additional", "div": format!("<div xmlns='http://www.w3.org/1999/xhtml'>{text}</div>")}})
    };
    assert!(
        paths(&with("a", "x", "Patient/1"), &with("a", " x ", "http://b.example/Patient/2/_history/1"))
            .is_empty()
    );
    assert_eq!(paths(&with("a", "x", "Patient/1"), &with("b", "y", "Group/1")).len(), 3);
}

#[test]
fn a_reference_to_the_wrong_entry_is_noticed() {
    let expected = bundle("collection", &[patient("a", "One"), patient("b", "Two"), result("c", "a")]);
    let actual =
        |subject| bundle("collection", &[patient("11", "One"), patient("22", "Two"), result("33", subject)]);
    assert!(paths(&expected, &actual("11")).is_empty());
    for wrong in ["22", "elsewhere"] {
        assert_eq!(paths(&expected, &actual(wrong)), ["Bundle.entry[2].resource.subject.reference"]);
    }
}

#[test]
fn a_reference_to_the_wrong_contained_resource_is_noticed() {
    let with = |ids: [&str; 2], to| {
        json!({"resourceType": "Observation", "contained": [patient(ids[0], "One"), patient(ids[1], "Two")],
            "subject": {"reference": to}})
    };
    assert!(paths(&with(["a", "b"], "#a"), &with(["1", "2"], "#1")).is_empty());
    assert_eq!(paths(&with(["a", "b"], "#a"), &with(["1", "2"], "#2")), ["Observation.subject.reference"]);
}

#[test]
fn an_inserted_entry_is_one_difference() {
    let expected = bundle("collection", &[patient("a", "One"), result("c", "a")]);
    let actual = bundle("collection", &[patient("0", "New"), patient("1", "One"), result("2", "1")]);
    assert_eq!(paths(&expected, &actual), ["Bundle.entry[0]"]);
}

#[test]
fn only_a_searchset_may_be_in_any_order() {
    let expected =
        |kind| bundle(kind, &[patient("a", "One"), patient("b", "Two"), result("c", "a"), result("d", "b")]);
    let actual = |kind, two| {
        bundle(kind, &[result("4", "2"), patient("2", two), result("3", "1"), patient("1", "One")])
    };
    assert!(paths(&expected("searchset"), &actual("searchset", "Two")).is_empty());
    assert_eq!(
        paths(&expected("searchset"), &actual("searchset", "Too")),
        ["Bundle.entry[1].resource.name[0].family"]
    );
    assert!(!paths(&expected("collection"), &actual("collection", "Two")).is_empty());
}

#[test]
fn a_path_starts_at_the_root_or_at_any_resource_of_a_type() {
    let with = |text: &str| {
        let result = json!({"resourceType": "Observation", "id": "o", "valueString": text, "_valueString": {"id": text}});
        bundle("collection", &[patient("p", text), result])
    };
    let count = |include: &[&str], exclude: &[&str]| {
        under(&Rules::new(include, exclude).unwrap(), &with("a"), &with("b")).len()
    };
    assert_eq!(
        [count(&[], &[]), count(&[], &["Observation.value[x]"]), count(&[], &["Bundle.entry[0]"])],
        [3, 1, 2]
    );
    assert_eq!([count(&["Patient.name"], &[]), count(&["entry.resource.name"], &[])], [1, 1]);
    assert!(Rules::new(&["a..b"], &["c"]).is_err());
}

#[test]
fn only_the_id_in_a_type_and_id_is_left_out_of_a_reference() {
    let differ = |template: &str| {
        let to =
            |id| json!({"resourceType": "Observation", "subject": {"reference": template.replace('*', id)}});
        !paths(&to("1"), &to("2")).is_empty()
    };
    for template in ["Patient/*", "http://a.example/Patient/a-*/_history/*", "urn:uuid:*"] {
        assert!(!differ(template), "{template}");
    }
    for template in ["patient/*", "Patient2/*", "Patient/a b*", "Patient?link=Group/Patient/*"] {
        assert!(differ(template), "{template}");
    }
}

#[test]
fn the_extension_for_a_source_is_the_only_one_of_meta_that_does_not_count() {
    let with =
        |url| json!({"resourceType": "Patient", "meta": {"extension": [{"url": url, "valueUri": "#a"}]}});
    let bare = json!({"resourceType": "Patient"});
    assert!(
        paths(&bare, &with("http://hapifhir.io/fhir/StructureDefinition/resource-meta-source")).is_empty()
    );
    assert_eq!(paths(&bare, &with("http://example.org/own")), ["Patient.meta"]);
}

#[test]
fn changed_entries_of_a_searchset_pair_with_the_most_alike() {
    let person = |id: &str, family: &str, born: &str| json!({"resourceType": "Patient", "id": id, "name": [{"family": family, "text": family}], "birthDate": born});
    let expected = bundle("searchset", &[person("a", "One", "2001"), person("b", "Two", "2002")]);
    let actual = bundle("searchset", &[person("1", "Two", "1992"), person("2", "One", "1991")]);
    assert_eq!(
        paths(&expected, &actual),
        ["Bundle.entry[0].resource.birthDate", "Bundle.entry[1].resource.birthDate"]
    );
}

#[test]
fn like_entries_of_a_searchset_pair_by_what_they_refer_to() {
    let entries = [patient("a", "One"), patient("b", "Two"), result("c", "a"), result("d", "b")];
    let more =
        [patient("1", "One"), patient("2", "Two"), result("4", "2"), result("3", "1"), result("5", "2")];
    assert_eq!(paths(&bundle("searchset", &entries), &bundle("searchset", &more)), ["Bundle.entry[4]"]);
}
