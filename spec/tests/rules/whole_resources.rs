//! Section F: the kinds of assert that judge a whole resource.

use assay_fhir::Format;
use assay_spec::{Reply, Stub};
use serde_json::json;

use crate::bench::Bench;
use crate::server::{convert, searchset};

/// Each case is the members of a minimum Patient, ` in `, and those of the body. All four pairs of formats are tried.
fn check_minimums(table: &str) {
    let (mut bench, mut tests) = (Bench::new(), String::new());
    for (n, row) in table.trim().lines().enumerate() {
        let (case, expected) = row.split_once(" => ").unwrap();
        let (minimum, body) = case.split_once(" in ").unwrap();
        let patient = |members: &str| format!(r#"{{"resourceType": "Patient", {members}}}"#);
        bench = bench
            .fixture(&format!("json{n}.json"), patient(minimum))
            .fixture(&format!("xml{n}.xml"), convert(&patient(minimum), Format::Xml))
            .fixture(&format!("body{n}.json"), patient(body));
        for (own, wire) in [("json", "json"), ("json", "xml"), ("xml", "json"), ("xml", "xml")] {
            let echo = format!("{{type: post, url: echo, sourceId: body{n}, contentType: {wire}}}");
            tests += &format!("operation: {echo}, assert: {{minimumId: {own}{n}}} => pass {expected}\n");
        }
    }
    bench.tests(&tests);
}

#[test]
fn rule_63_the_body_must_contain_everything_in_the_minimum() {
    check_minimums(
        r#"
        "id": "a", "active": true, "gender": "male" in "gender": "male", "id": "b", "birthDate": "2000", "active": true => pass
        "active": true, "gender": "male" in "active": false => fail: Patient.active
        "active": true, "gender": "male" in "active": false => fail: Patient.gender
        "name": [{"given": ["A", "B"]}] in "name": [{"text": "x"}, {"given": ["C", "B", "A"]}] => pass
        "name": [{"given": ["A", "A"]}] in "name": [{"given": ["A", "B", "A"]}] => pass
        "name": [{"given": ["A", "A"]}] in "name": [{"given": ["A", "B"]}] => fail"#,
    );
    Bench::new()
        .fixture("group.json", r#"{"resourceType": "Group"}"#)
        .asserts("{minimumId: group} => fail: Group");
}

#[test]
fn rule_64_items_are_paired_and_what_a_server_assigns_is_ignored() {
    let div =
        |text| format!(r#""text": {{"div": "<div xmlns='http://www.w3.org/1999/xhtml'>{text}</div>"}}"#);
    let contained = |id, name| {
        format!(
            r##""contained": [{{"resourceType": "Organization", "id": "{id}", "name": "{name}"}}], "managingOrganization": {{"reference": "#{id}"}}"##
        )
    };
    check_minimums(&format!(
        "{} in {} => pass\n{} in {} => fail\n{} in {} => pass\n{} in {} => fail{}",
        div(r"a \n b"),
        div("a b"),
        div("a b"),
        div("a c"),
        contained("a", "x"),
        contained("b", "x"),
        contained("a", "x"),
        contained("a", "y"),
        r#"
        "name": [{"text": "a"}, {"text": "a", "family": "b"}] in "name": [{"text": "a", "family": "b"}, {"text": "a"}] => pass
        "name": [{"text": "a", "family": "b"}] in "name": [{"text": "a"}, {"family": "b"}] => fail
        "extension": [{"url": "u", "valueString": "1"}] in "extension": [{"url": "u", "valueString": "1"}] => pass
        "extension": [{"url": "u", "valueString": "1"}] in "extension": [{"url": "u", "valueCode": "1"}] => fail
        "meta": {"versionId": "1", "lastUpdated": "2020-01-01T00:00:00Z"} in "active": true => pass
        "meta": {"versionId": "1", "source": "urn:a"} in "meta": {"versionId": "1"} => fail"#
    ));
}

#[test]
fn rule_64_a_valueless_element_means_any_value_with_a_warning() {
    let with = |element| format!(r#"<Patient xmlns="http://hl7.org/fhir"><{element}/></Patient>"#);
    Bench::new()
        .fixture("gender.xml", with("gender"))
        .fixture("language.xml", with("language"))
        .asserts_in_both_formats("{minimumId: gender} => warning: any value\n{minimumId: language} => fail");
}

/// A validator that gives the issue which the profile's name asks for.
fn validator() -> Stub {
    Stub::start(|request| {
        let (severity, text) = match request.target.rsplit('/').next().unwrap() {
            "hang-up" => return Reply::hang_up(),
            "unknown" => (
                "error",
                "Profile reference 'http://example.org/unknown' has not been checked because it is unknown",
            ),
            "codes" => ("information", "The code could not be validated: no terminology server"),
            "patients" if request.json()["resourceType"] == "Patient" => ("information", "fine"),
            "patients" => ("error", "no Patient"),
            severity => (severity, "as asked"),
        };
        let issue = json!({"severity": severity, "code": "processing", "diagnostics": text});
        Reply::json(200, &json!({"resourceType": "OperationOutcome", "issue": [issue]}))
    })
}

#[test]
fn rule_65_an_expression_or_path_selects_the_one_resource_to_check() {
    let validator = validator();
    let bench = Bench::replying([("GET two", Reply::json(200, &searchset(&["a", "b"])))])
        .flags(&["--validator", &validator.url()])
        .fixture("any.json", r#"{"resourceType": "Patient"}"#)
        .fixture("active.json", r#"{"resourceType": "Patient", "active": true}"#);
    let table = "
        {CHECK} => fail
        {CHECK, expression: entry.resource.first()} => pass
        {CHECK, path: 'Bundle/entry[1]/resource'} => pass
        {CHECK, path: '$.entry[0].resource'} => pass
        {CHECK, expression: entry.resource} => error: exactly one
        {CHECK, expression: entry.resource.ofType(Group)} => error: exactly one
        {CHECK, expression: entry.first()} => error: must select a resource
        {CHECK, path: '$.entry[0]'} => error: must select a resource
        {CHECK, expression: id} => error
        {minimumId: active, expression: entry.resource.first()} => fail: Patient.active";
    bench.asserts_after("{type: get, url: two}", &table.replace("CHECK", "minimumId: any"));
    let table = table.replace("CHECK", "validateProfileId: 'http://example.org/patients'");
    bench.asserts_after(
        "{type: get, url: two}",
        &table.replace("Bundle/entry[1]/resource", "entry[1].resource"),
    );
}

#[test]
fn rule_66_navigation_links_are_all_there_or_all_absent() {
    let bench = || {
        Bench::answering(|request| {
            let mut page = searchset(&["a"]);
            let relations = request.target.strip_prefix("links?")?.split(',');
            page["link"] = relations.map(|relation| json!({"relation": relation, "url": "x"})).collect();
            Some(Reply::json(200, &page))
        })
    };
    let case = |links, wanted, result| {
        format!(
            "operation: {{type: get, url: 'links?{links}'}}, assert: {{navigationLinks: {wanted}}} => pass {result}\n"
        )
    };
    bench().tests(
        &[
            case("first,last,next", true, "pass"),
            case("self,first", true, "fail: lacks these links: last, next"),
            case("self", false, "pass"),
            case("self,next", false, "fail: has these links: next"),
        ]
        .concat(),
    );
    bench().asserts("{navigationLinks: false} => fail: not a Bundle");
    bench()
        .flags(&["--lenient-navigation-links"])
        .tests(&(case("self", true, "pass") + &case("next", true, "fail: self")));
}

#[test]
fn rule_67_a_validators_issues_decide() {
    let validator = validator();
    let bench = Bench::new();
    bench.asserts("{validateProfileId: 'http://example.org/information'} => error: --package");
    let bench = bench.flags(&["--validator", &validator.url()]);
    bench.asserts(&format!(
        "{{validateProfileId: 'http://example.org/information'}} => pass: {}
         {{validateProfileId: 'http://example.org/warning'}} => warning: as asked
         {{validateProfileId: 'http://example.org/error'}} => fail: as asked
         {{validateProfileId: 'http://example.org/fatal'}} => fail
         {{validateProfileId: 'http://example.org/codes'}} => warning: not checked
         {{validateProfileId: 'http://example.org/unknown', warningOnly: true}} => error: does not have the profile
         {{validateProfileId: 'http://example.org/hang-up'}} => error: the validator",
        validator.url()
    ));
    assert!(bench.sent().iter().all(|line| line == "GET Patient/1"));
}
