use crate::*;

#[test]
fn extras_and_any_order_are_allowed() {
    let (less, more) =
        (r#""name": [{"given": ["B", "A"]}]"#, r#""name": [{"given": ["A", "C", "B"]}], "active": true"#);
    assert!(holds(less, more));
    assert!(!holds(more, less));
}

#[test]
fn every_difference_is_reported_against_the_closest_free_item() {
    let minimum = r#""active": true, "gender": "male",
        "name": [{"family": "X"}, {"use": "usual", "family": "Y", "given": ["Jim"]}]"#;
    let actual = r#""gender": "female",
        "name": [{"family": "Z"}, {"use": "usual", "family": "Y", "given": ["Jon"]}, {"family": "X"}]"#;
    assert_eq!(
        differences(&patient(minimum), &patient(actual)),
        [
            r#"Patient.active: expected "true", found nothing"#,
            r#"Patient.gender: expected "male", found "female""#,
            r#"Patient.name[1].given[0]: expected "Jim", found "Jon""#,
        ]
    );
}

#[test]
fn a_greedy_pairing_is_undone() {
    let (a, ab) = (r#"{"family": "a"}"#, r#"{"family": "a", "text": "b"}"#);
    assert!(holds(&format!(r#""name": [{a}, {ab}]"#), &format!(r#""name": [{ab}, {a}]"#)));
    assert!(!holds(&format!(r#""name": [{ab}, {ab}]"#), &format!(r#""name": [{ab}, {a}]"#)));
}

#[test]
fn each_item_needs_one_whole_partner_of_its_own() {
    assert!(!holds(
        r#""name": [{"family": "a", "text": "b"}]"#,
        r#""name": [{"family": "a"}, {"text": "b"}]"#
    ));
    let twice = r#""name": [{"given": ["A", "A"]}]"#;
    assert!(holds(twice, twice));
    assert_eq!(
        differences(&patient(twice), &patient(r#""name": [{"given": ["A"]}]"#)),
        [
            r#"Patient.name[0].given[1]: expected "A", found only 1 item, which is paired with another of the minimum"#
        ]
    );
}

#[test]
fn resource_and_choice_types_must_agree() {
    assert_eq!(
        differences(&patient(""), &resource("Person", "")),
        ["Patient: expected resource type Patient, found resource type Person"]
    );
    assert_eq!(
        differences(
            &resource("Observation", r#""valueString": "1""#),
            &resource("Observation", r#""valueInteger": 1"#)
        ),
        [r#"Observation.valueString: expected "1", found valueInteger "1""#]
    );
}

#[test]
fn only_decimals_compare_by_value() {
    let value = |member: &str| format!(r#""extension": [{{"url": "u", {member}}}]"#);
    for same in ["1.5", "1.500", "15e-1"] {
        assert!(holds(&value(r#""valueDecimal": 1.50"#), &value(&format!(r#""valueDecimal": {same}"#))));
    }
    assert!(!holds(
        &value(r#""valueDecimal": 1.50"#),
        &value(r#""valueDecimal": 1.500000000000000000000000000000001"#)
    ));
    assert!(!holds(&value(r#""valueString": "1.50""#), &value(r#""valueString": "1.5""#)));
}

#[test]
fn extensions_of_primitives_count() {
    let extended = r#""birthDate": "1974", "_birthDate": {"extension": [{"url": "u", "valueCode": "c"}]}"#;
    assert!(holds(r#""birthDate": "1974""#, extended));
    assert!(holds(extended, extended));
    assert!(!holds(extended, r#""birthDate": "1974""#));
}

#[test]
fn what_a_server_assigns_is_ignored() {
    let stored = |n: u8, name: &str| {
        format!(
            r##""id": "p{n}", "meta": {{"versionId": "{n}", "lastUpdated": "202{n}-01-01T00:00:00Z"}},
            "contained": [{{"resourceType": "Organization", "id": "o{n}", "name": "{name}"}}],
            "managingOrganization": {{"reference": "#o{n}"}}"##
        )
    };
    assert!(holds(&stored(1, "A"), &stored(2, "A")));
    assert!(!holds(&stored(1, "A"), &stored(2, "B")));
    assert!(comparison(&patient(&stored(1, "A")), &patient(&stored(2, "A"))).warnings.is_empty());
    assert!(holds(r#""meta": {"versionId": "1"}"#, ""));
    assert!(!holds(r#""meta": {"profile": ["p"]}"#, ""));
    let managed = |id| format!(r#""managingOrganization": {{"reference": "Organization/{id}"}}"#);
    assert!(!holds(&managed(1), &managed(2)));
}

fn bundle(resources: impl Iterator<Item = String>) -> String {
    let entries: Vec<String> = resources.map(|resource| format!(r#"{{"resource": {resource}}}"#)).collect();
    resource("Bundle", &format!(r#""entry": [{}]"#, entries.join(",")))
}

fn patient_with_id(id: usize) -> String {
    patient(&format!(r#""id": "{id}", "active": true"#))
}

#[test]
fn the_id_of_a_resource_in_a_bundle_counts() {
    let of = |id| bundle(std::iter::once(patient_with_id(id)));
    assert!(differences(&of(1), &of(1)).is_empty());
    assert_eq!(differences(&of(1), &of(2)), [r#"Bundle.entry[0].resource.id: expected "1", found "2""#]);
}

#[test]
fn large_bundles_are_paired_whether_entries_differ_or_are_alike() {
    let count = |minimum: &str, actual: &str| comparison(minimum, actual).differences.len();
    let minimum = bundle((0..5000).map(patient_with_id));
    assert_eq!(count(&minimum, &bundle((0..5000).rev().map(patient_with_id))), 0);
    assert_eq!(count(&minimum, &bundle((2000..7000).map(patient_with_id))), 2000);
    let alike = |size| bundle((0..size).map(|_| patient_with_id(1)));
    assert_eq!(count(&alike(5000), &alike(5000)), 0);
    assert_eq!(count(&alike(5000), &alike(3000)), 2000);
}

#[test]
fn narrative_is_compared_as_xhtml() {
    let minimum = narrative("<p class='c' id='i'>A &amp; B</p><br/>");
    assert!(holds(&minimum, &narrative(r"\n <p id='i'  class='c'> A\n &#38; B </p>\n<br></br>")));
    assert!(!holds(&minimum, &narrative("<p class='c' id='i'>A&amp;B</p><br/>")));
    assert!(!holds(&minimum, &narrative("<p class='d' id='i'>A &amp; B</p><br/>")));
}

#[test]
fn a_valueless_element_asks_only_for_presence_and_warns() {
    let minimum = xml_patient("<name/><birthDate/>");
    let present = comparison(&minimum, &patient(r#""name": [{"text": "A"}], "birthDate": "1974""#));
    assert!(present.differences.is_empty());
    assert_eq!(present.warnings.len(), 2);
    assert!(present.warnings[0].starts_with("Patient.birthDate"), "{:?}", present.warnings);
    let absent = comparison(&minimum, &patient(r#""name": [{"text": "A"}]"#));
    assert_eq!(absent.differences[0].to_string(), "Patient.birthDate: expected any value, found nothing");
}

#[test]
fn a_vendor_instruction_in_the_minimum_is_followed() {
    let marked = |value: &str, name: &str, content: &str| {
        let url =
            format!("http://fhir.interoplab.eu/fhir/StructureDefinition/Interoplab-CL-ext-minimumId-{name}");
        patient(&format!(r#"{value} "_gender": {{"extension": [{{"url": "{url}", {content}}}]}}"#))
    };
    let (yes, no) = (r#""valueBoolean": true"#, r#""valueBoolean": false"#);
    let options =
        r#""extension": [{"url": "option", "valueCode": "male"}, {"url": "option", "valueCode": "other"}]"#;
    let masked = r#""_gender": {"extension": [{"url": "http://example.org/absent", "valueCode": "masked"}]}"#;
    let actuals = ["", masked, r#""gender": "male""#, r#""gender": "female""#].map(patient);
    for (minimum, expected) in [
        (marked("", "exists", yes), [false, true, true, true]),
        (marked("", "exists", no), [true, false, false, false]),
        (marked("", "existsWithValue", yes), [false, false, true, true]),
        (marked(r#""gender": "male","#, "optional", yes), [true, false, true, false]),
        (marked(r#""gender": "male","#, "optional", no), [false, false, true, false]),
        (marked("", "choice", options), [false, false, true, false]),
    ] {
        assert_eq!(
            actuals.each_ref().map(|it| comparison(&minimum, it).differences.is_empty()),
            expected,
            "{minimum}"
        );
    }
    let unknown = marked("", "odd", yes);
    assert!(comparison(&unknown, &patient("")).unsupported.unwrap().contains("minimumId-odd"));
    assert_eq!(comparison(&patient(""), &unknown).unsupported, None);
}

#[test]
fn an_empty_meta_asks_for_one() {
    assert_eq!(comparison(&xml_patient("<meta/>"), &patient("")).differences.len(), 1);
    assert!(
        comparison(&xml_patient("<meta/>"), &patient(r#""meta": {"versionId": "1"}"#)).differences.is_empty()
    );
}
