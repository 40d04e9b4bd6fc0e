//! Section F: operators, and which kinds of assert take them.

use crate::bench::{Bench, assert_says};

/// Each row holds for its operator and fails for the opposite one, or the other way round.
fn with_negations(rows: &str) -> String {
    let pairs = [
        ("equals", "notEquals"),
        ("in", "notIn"),
        ("contains", "notContains"),
        ("empty", "notEmpty"),
        ("exists", "notExists"),
    ];
    let negate = |row: &str| {
        let (case, result) = row.split_once(" => ")?;
        let (plain, negated) =
            pairs.iter().find(|(plain, _)| case.contains(&format!("operator: {plain}")))?;
        let case = case.replace(&format!("operator: {plain}"), &format!("operator: {negated}"));
        Some(format!("{case} => {}\n", if result == "pass" { "fail" } else { "pass" }))
    };
    format!("{rows}\n{}", rows.lines().filter_map(negate).collect::<String>())
}

#[test]
fn rule_53_each_kind_has_its_default_operator() {
    let bench = Bench::new();
    bench.asserts(&format!(
        "{{response: okay}} => pass
         {{response: created}} => fail: to be 201, but got 200
         {{responseCode: '200'}} => pass
         {{responseCode: '20'}} => fail
         {{contentType: fhir+json}} => pass
         {{contentType: fhir+xml}} => fail
         {{headerField: X-Count, value: '10'}} => pass
         {{headerField: X-Count, value: '1'}} => fail
         {{resource: Patient}} => pass
         {{resource: Group}} => fail
         {{path: gender, value: female}} => pass
         {{path: gender, value: male}} => fail
         {{requestURL: '{}/Patient/1'}} => pass
         {{requestURL: Patient/1}} => fail
         {{requestMethod: get}} => pass
         {{requestMethod: GET}} => pass
         {{requestMethod: post}} => fail",
        bench.server.url()
    ));
}

#[test]
fn rule_53_each_kind_takes_the_operators_of_its_list() {
    let mut rows = String::from(
        "
        {response: okay, operator: equals} => pass
        {response: gone, operator: equals} => fail
        {responseCode: '200', operator: equals} => pass
        {responseCode: '201', operator: equals} => fail
        {responseCode: '201, 200', operator: in} => pass
        {responseCode: '20,404', operator: in} => fail
        {responseCode: '199', operator: greaterThan} => pass
        {responseCode: '200', operator: greaterThan} => fail
        {responseCode: '201', operator: lessThan} => pass
        {responseCode: '200', operator: lessThan} => fail
        {contentType: json, operator: equals} => pass
        {contentType: xml, operator: equals} => fail
        {contentType: json, operator: contains} => pass
        {contentType: xml, operator: contains} => fail
        {resource: Patient, operator: equals} => pass
        {resource: Group, operator: equals} => fail
        {requestURL: Patient/1, operator: equals} => fail
        {requestURL: Patient/1, operator: contains} => pass
        {requestURL: Patient/2, operator: contains} => fail
        {requestMethod: get, operator: equals} => pass
        {requestMethod: put, operator: equals} => fail",
    );
    for (ten, absent) in [
        ("headerField: X-Count", "headerField: X-None"),
        ("expression: multipleBirth * 5", "expression: photo"),
        ("path: 'Patient/multipleBirthInteger/@value * 5'", "path: $.photo"),
    ] {
        rows += &format!(
            "
            {{{ten}, operator: equals, value: '10'}} => pass
            {{{ten}, operator: equals, value: '1'}} => fail
            {{{ten}, operator: in, value: '9,10'}} => pass
            {{{ten}, operator: in, value: '1,100'}} => fail
            {{{ten}, operator: contains, value: '0'}} => pass
            {{{ten}, operator: contains, value: '2'}} => fail
            {{{ten}, operator: greaterThan, value: '9'}} => pass
            {{{ten}, operator: greaterThan, value: '10'}} => fail
            {{{ten}, operator: lessThan, value: '100'}} => pass
            {{{ten}, operator: lessThan, value: '10'}} => fail
            {{{absent}, operator: empty}} => pass
            {{{ten}, operator: empty}} => fail"
        );
    }
    let run = Bench::new().asserts(&with_negations(&rows));
    assert!(!run.says("does not list"));
}

#[test]
fn rule_53_another_operator_is_a_warning_if_it_has_a_meaning_and_else_an_error() {
    let bench = Bench::new().fixture("least.json", r#"{"resourceType": "Patient"}"#);
    let run = bench.asserts(
        "
        {resource: 'Group,Patient', operator: in} => pass
        {resource: 'Group,Device', operator: in} => fail
        {response: badRequest, operator: lessThan} => pass
        {response: okay, operator: contains} => error: no meaning
        {responseCode: '200', operator: empty} => error: no meaning
        {resource: Patient, operator: greaterThan} => error: no meaning
        {contentType: json, operator: eval} => error: no meaning
        {headerField: ETag, operator: eval} => error: no meaning
        {headerField: ETag, operator: equals} => error: needs a `value`
        {defaultManualCompletion: pass, operator: notEquals} => error: no meaning
        {minimumId: least, operator: notEquals} => pass",
    );
    assert_says(&run, "does not list the operator `in` for `resource`");
    assert_says(&run, "does not list the operator `lessThan` for `response`");
}

#[test]
fn rule_54_an_expression_is_compared_if_there_is_something_to_compare_with() {
    Bench::new().head("fixture: [{id: p, resource: patient.json}]").asserts(
        "
        {expression: gender, value: female} => pass
        {expression: active, value: 'false'} => fail
        {expression: active.not(), value: 'false'} => pass
        {expression: active, compareToSourceId: p, compareToSourceExpression: active} => pass
        {expression: active, compareToSourceId: p, compareToSourceExpression: active.not()} => fail
        {expression: gender = 'female'} => pass
        {expression: gender = 'male'} => fail",
    );
}

#[test]
fn rule_55_eval_passes_on_exactly_one_true() {
    Bench::new().asserts_in_both_formats(
        r#"
        {expression: active, operator: eval} => pass
        {expression: active.not(), operator: eval} => fail: got false
        {expression: deceased} => fail: got nothing
        {expression: gender} => fail: got "female"
        {expression: "'true'"} => fail: got "true"
        {expression: '1'} => fail: got 1
        {expression: name.select(true)} => fail: 2 items"#,
    );
}

#[test]
fn rule_56_comparisons_use_the_first_item_and_an_empty_result_matches_nothing() {
    let bench = Bench::new();
    bench.asserts(&with_negations(
        "
        {expression: name.given, value: Ann} => pass: first of 2
        {expression: name.given, value: Bo} => fail: first of 2
        {path: Patient/name/given, value: Ann} => pass: first of 2
        {path: name.given, value: Bo} => fail: first of 2
        {expression: photo.url, operator: equals, value: ''} => fail
        {expression: photo.url, operator: in, value: 'a,'} => fail
        {expression: photo.url, operator: contains, value: a} => fail
        {expression: photo.size, operator: greaterThan, value: '0'} => fail
        {expression: photo.size, operator: lessThan, value: '0'} => fail",
    ));
    for unparsed in ["malformed", "status/204"] {
        bench.asserts_after(
            &format!("{{type: get, url: {unparsed}}}"),
            "{expression: id, operator: notEquals, value: a} => fail\n{path: id, operator: notIn, value: a} => fail",
        );
    }
}

#[test]
fn rule_57_equals_in_and_contains() {
    Bench::new().asserts_in_both_formats(&with_negations(
        "
        {expression: gender, operator: equals, value: Female} => fail
        {expression: gender, operator: equals, value: ' female'} => fail
        {expression: active, operator: equals, value: 'true'} => pass
        {expression: active, operator: equals, value: 'True'} => fail
        {expression: extension.value, operator: equals, value: '1.5'} => pass
        {expression: multipleBirth, operator: equals, value: '2.0'} => pass
        {path: $.multipleBirthInteger, operator: equals, value: '2.0'} => pass
        {expression: multipleBirth, operator: equals, value: '2.1'} => fail
        {expression: id, operator: equals, value: '1.0'} => fail
        {expression: gender, operator: in, value: 'male , female '} => pass
        {expression: gender, operator: in, value: 'male,females'} => fail
        {expression: multipleBirth, operator: in, value: '1,2.0'} => pass
        {expression: name.family.last(), operator: contains, value: 'e, J'} => pass
        {expression: name.family.last(), operator: contains, value: 'Doe,Sr'} => fail",
    ));
}

#[test]
fn rule_57_greater_than_and_less_than_compare_numbers_or_instants() {
    Bench::new().asserts(
        "
        {expression: extension.value, operator: greaterThan, value: '1.49'} => pass
        {expression: extension.value, operator: greaterThan, value: '1.5'} => fail
        {expression: extension.value, operator: lessThan, value: '10'} => pass
        {expression: extension.value, operator: lessThan, value: '1.5'} => fail
        {expression: birthDate, operator: lessThan, value: '1980-03'} => pass
        {expression: birthDate, operator: lessThan, value: '1980-02-29'} => fail
        {expression: meta.lastUpdated, operator: greaterThan, value: '2024-06-01T11:00:00+02:00'} => pass
        {expression: meta.lastUpdated, operator: greaterThan, value: '2024-06-01T09:00:00-02:00'} => fail
        {headerField: Last-Modified, operator: lessThan, value: '2024-06-01T10:00:01Z'} => pass
        {headerField: Last-Modified, operator: lessThan, value: 'Fri, 31 May 2024 23:00:00 GMT'} => fail
        {expression: gender, operator: greaterThan, value: a} => fail: not comparable
        {expression: birthDate, operator: lessThan, value: '5'} => fail: not comparable
        {expression: name, operator: notEquals, value: Doe} => fail: not comparable",
    );
}

#[test]
fn rule_57_empty_and_exists_take_the_whole_result() {
    Bench::new().asserts(&with_negations(
        r#"
        {expression: photo, operator: empty, value: ignored} => pass
        {expression: name, operator: empty, value: ignored} => fail
        {expression: "'' | 'a'", operator: empty} => fail
        {expression: active.not(), operator: empty} => fail
        {headerField: X-Blank, operator: empty} => pass
        {headerField: X-Blank, operator: exists} => pass
        {headerField: X-None, operator: exists} => fail
        {expression: name, operator: exists} => pass
        {expression: photo, operator: exists} => fail
        {headerField: ETag} => pass
        {headerField: X-None} => fail
        {path: Patient/name} => pass
        {path: Patient/photo} => fail"#,
    ));
}

#[test]
fn rule_69_every_kind_in_an_assert_is_checked() {
    Bench::new().asserts(
        "
        {response: okay, resource: Patient, contentType: json, expression: active} => pass
        {response: gone, resource: Patient, contentType: json, expression: active} => fail: status
        {response: okay, resource: Group, contentType: json, expression: active} => fail: resource type
        {response: okay, resource: Patient, contentType: xml, expression: active} => fail: content type
        {response: okay, resource: Patient, contentType: json, expression: active.not()} => fail: active.not()
        {response: okay, responseCode: '201'} => fail
        {expression: id, path: gender, value: '1'} => fail: gender
        {response: okay, headerField: X-Count, operator: notEquals, value: '1'} => pass
        {responseCode: '200,201', operator: in, expression: active} => pass
        {responseCode: '200,201', operator: notIn, expression: active} => fail",
    );
}
