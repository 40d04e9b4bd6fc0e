//! Section F: the kinds of assert that select something.

use assay_spec::Reply;
use serde_json::json;

use crate::bench::{Bench, READ, assert_outline};
use crate::server::{bundle, patient};

#[test]
fn rule_58_headers_ignore_case_and_content_types_their_parameters_too() {
    let bench = Bench::replying([("GET plain", Reply::of(200, "application/json", "{}"))]);
    bench.asserts(
        "
        {headerField: x-TAG, value: 'a, b'} => pass
        {headerField: x-TAG, value: a} => fail
        {contentType: json, operator: equals} => pass
        {contentType: 'APPLICATION/fhir+json;charset=latin1', operator: equals} => pass
        {contentType: application/json} => fail
        {contentType: charset=utf-8} => pass
        {contentType: charset=latin1} => fail
        {contentType: none} => fail",
    );
    bench.asserts_after(
        "{type: get, url: plain}",
        "{contentType: json} => fail\n{contentType: application/json} => pass",
    );
    bench.asserts_after(
        "{type: read, url: Patient/1, accept: xml}",
        "{contentType: xml} => pass\n{contentType: json} => fail",
    );
    bench.asserts_after(
        "{type: get, url: status/204}",
        "{contentType: none} => pass\n{contentType: json} => fail",
    );
}

#[test]
fn rule_59_resource_is_the_type_of_the_root() {
    Bench::new().asserts_after(
        "{type: search, resource: Patient}",
        "
        {resource: Bundle} => pass
        {resource: Patient} => fail
        {resource: Patient, operator: notEquals} => pass
        {resource: Bundle, operator: notEquals} => fail",
    );
}

#[test]
fn rule_60_a_request_url_matches_as_sent_or_decoded() {
    let bench = Bench::new();
    let mut table = String::new();
    for (value, matching, negated) in
        [("a%7Cb", "pass", "fail"), ("a|b", "pass", "fail"), ("a|c", "fail", "pass")]
    {
        let url = format!("{}/Patient?code={value}", bench.server.url());
        table += &format!(
            "{{requestURL: '{url}'}} => {matching}
             {{requestURL: '{url}', operator: notEquals}} => {negated}
             {{requestURL: '{value}', operator: contains}} => {matching}
             {{requestURL: '{value}', operator: notContains}} => {negated}\n"
        );
    }
    bench.asserts_after("{type: search, url: 'Patient?code=a|b'}", &table);
}

#[test]
fn rule_61_either_kind_of_path_works_on_either_format() {
    let paths = [
        "$.name[1].family",
        ".name[?(@.use=='official')].family",
        "name[1].family",
        "name[?(@.use!='a/b' && @.use!='usual')].family",
        "fhir:Patient/fhir:name[2]/fhir:family/@value",
        "/fhir:Patient/fhir:name[fhir:use/@value='official']/fhir:family",
        "Patient/name[use/@value='official']/family",
    ];
    let rows = paths.map(|path| {
        format!("{{path: \"{path}\", value: 'Doe, Jr'}} => pass\n{{path: \"{path}\", value: Doe}} => fail\n")
    });
    Bench::new().asserts_in_both_formats(
        &(rows.concat() + "{path: Patient/id, value: '1'} => pass\n{path: Group/id} => fail"),
    );
}

#[test]
fn rule_62_a_source_gives_the_expected_result() {
    let source = r#"{"resourceType": "Patient", "id": "female", "gender": "female",
        "name": [{"given": ["Ann", "Bo"], "family": "Doe", "use": "usual"}], "contact": [{"name": {"given": ["Bo", "Ann"]}}]}"#;
    let table = "
        {FROM, compareToSourceExpression: id, expression: gender} => pass
        {FROM, compareToSourceExpression: id, expression: id} => fail
        {FROM, compareToSourcePath: Patient/id, path: $.gender} => pass
        {FROM, compareToSourcePath: Patient/id, path: $.id} => fail
        {FROM, compareToSourceExpression: id, expression: id, operator: notEquals} => pass
        {FROM, compareToSourceExpression: id, expression: gender, operator: notEquals} => fail
        {FROM, compareToSourceExpression: id, expression: id, value: '1'} => pass
        {FROM, compareToSourceExpression: id, expression: gender, value: '1'} => fail
        {FROM, compareToSourceExpression: gender} => pass
        {FROM, compareToSourcePath: Patient/id} => fail
        {FROM, compareToSourceExpression: name.given} => pass
        {FROM, compareToSourceExpression: contact.name.given, expression: name.given} => fail
        {FROM, compareToSourceExpression: name.family} => fail
        {FROM, compareToSourceExpression: name.first()} => pass
        {FROM, compareToSourcePath: 'Patient/name[1]'} => pass
        {FROM, compareToSourceExpression: name.last()} => fail
        {FROM, compareToSourceExpression: photo} => warning: both empty
        {FROM, expression: id} => error: needs one of
        {FROM, compareToSourceExpression: id, compareToSourcePath: id} => error: needs one of
        {compareToSourceExpression: id} => error: needs a `compareToSourceId`";
    Bench::new()
        .fixture("source.json", source)
        .asserts_in_both_formats(&table.replace("FROM", "compareToSourceId: source"));
}

#[test]
fn rule_68_unattended_a_manual_assert_takes_its_default() {
    let bench = Bench::new();
    bench.tests(&format!(
        "assert: {{operator: manualEval, defaultManualCompletion: pass}}, {READ} => pass pass: nobody
         assert: {{defaultManualCompletion: fail}}, {READ} => fail skip
         assert: {{operator: manualEval, defaultManualCompletion: skip}}, {READ} => skip pass
         assert: {{operator: manualEval}}, {READ} => skip pass"
    ));
    let stopped = bench.run(&format!(
        "test: [action: [assert: {{defaultManualCompletion: stop}}, {READ}], action: [{READ}]]\nteardown: {{action: [{READ}]}}"
    ));
    assert_outline(&stopped, "skip: test skip, test skip, teardown pass");
    assert_eq!(stopped.action_results(), ["skip", "skip", "skip", "pass"]);
}

#[test]
fn rule_70_fhirpath_knows_types_references_and_its_variables() {
    let observation = json!({"resourceType": "Observation", "id": "o",
        "contained": [{"resourceType": "Device", "id": "d"}], "device": {"reference": "#d"},
        "extension": [{"url": "http://example.org/e", "valueString": "12"}],
        "subject": {"reference": "Patient/p"}, "effectiveDateTime": "2024-06-01", "valueQuantity": {"value": 5}});
    let entries = [observation, patient("p")].map(|resource| {
        let url =
            format!("http://example.org/{}/{}", resource["resourceType"], resource["id"]).replace('"', "");
        json!({"fullUrl": url, "resource": resource})
    });
    let holding = [
        "O.value is Quantity",
        "(O.value as Quantity).value = 5",
        "O.value.ofType(string).empty()",
        "O.subject.resolve().id = 'p'",
        "O.device.resolve() is Device",
        "O.effective = '2024-06-01'",
        "O.effective != '2024-06-02'",
        "O.extension('http://example.org/e').value.toInteger() = 12",
        "O.all(%resource.id = 'b' and %rootResource.id = 'b' and %context.id = 'b')",
        "entry.where(fullUrl.startsWith('http') and fullUrl.endsWith('/p')).exists()",
        "entry.select(fullUrl.matches('^http') and fullUrl.contains('example')).count() = 2",
        "iif(descendants().where(hasValue()).empty().not(), true, false)",
    ];
    let rows = holding.map(|expression| {
        let expression = expression.replace("O.", "entry.resource.ofType(Observation).");
        format!("{{expression: \"{expression}\"}} => pass\n{{expression: \"({expression}).not()\"}} => fail: got false\n")
    });
    Bench::replying([("GET all", Reply::json(200, &bundle("collection", entries)))])
        .asserts_after("{type: get, url: all}", &rows.concat());
}

#[test]
fn rule_71_every_response_name_of_every_version_is_known() {
    let names = "continue 100 switchingProtocols 101 okay 200 created 201 accepted 202 nonAuthoritativeInformation 203 \
        noContent 204 resetContent 205 partialContent 206 multipleChoices 300 movedPermanently 301 found 302 \
        seeOther 303 notModified 304 useProxy 305 temporaryRedirect 307 permanentRedirect 308 bad 400 badRequest 400 \
        unauthorized 401 paymentRequired 402 forbidden 403 notFound 404 methodNotAllowed 405 notAcceptable 406 \
        proxyAuthenticationRequired 407 requestTimeout 408 conflict 409 gone 410 lengthRequired 411 \
        preconditionFailed 412 contentTooLarge 413 uriTooLong 414 unsupportedMediaType 415 rangeNotSatisfiable 416 \
        expectationFailed 417 misdirectedRequest 421 unprocessable 422 unprocessableContent 422 upgradeRequired 426 \
        internalServerError 500 notImplemented 501 badGateway 502 serviceUnavailable 503 gatewayTimeout 504 \
        httpVersionNotSupported 505";
    let mut table = String::from("assert: {response: tooManyRequests} => error\n");
    for pair in names.split(' ').collect::<Vec<_>>().chunks(2) {
        let (name, status) = (pair[0], pair[1]);
        let case = |answered| {
            format!("operation: {{type: get, url: status/{answered}}}, assert: {{response: {name}}}")
        };
        table += &format!("{} => pass fail: to be {status},\n", case("429"));
        // A status below 200 is never the final answer.
        if !status.starts_with('1') {
            table += &format!("{} => pass pass\n", case(status));
        }
    }
    Bench::new().tests(&table);
}

#[test]
fn keys_for_messages_are_an_error_on_a_response() {
    Bench::new().asserts(
        "{response: okay, message: first} => error: this step is HTTP
         {response: okay, reply: commit} => error: this step is HTTP",
    );
}

#[test]
fn a_resource_type_may_be_looked_for_by_a_part_and_an_empty_body_has_none() {
    let bench = Bench::new();
    bench.asserts(
        "{resource: Pat, operator: contains} => pass\n{resource: Pat} => error: not a resource type",
    );
    bench.asserts_after(
        "{type: get, url: status/204}",
        "{resource: Patient, operator: notEquals} => pass\n{resource: Patient} => fail: but got nothing",
    );
}

#[test]
fn any_selected_value_can_be_looked_up_in_a_table() {
    Bench::new().asserts(
        "{expression: \"'F'\", operator: inTable, value: '0001'} => pass
         {expression: gender, operator: inTable, value: '0001'} => fail",
    );
}

#[test]
fn a_number_equals_its_text_from_either_side_and_one_empty_side_is_compared() {
    let case = |own: &str, theirs: &str, rest: &str| {
        format!(
            "{{expression: \"{own}\", compareToSourceId: it, compareToSourceExpression: \"{theirs}\"{rest}\n"
        )
    };
    Bench::new().fixture("it.json", r#"{"resourceType": "Patient"}"#).asserts(
        &[
            case("1.50", "'1.5'", "} => pass"),
            case("'1.5'", "1.50", "} => pass"),
            case("'1.5'", "'1.50'", "} => fail"),
            case("gender", "gender", ", operator: notEquals} => pass"),
            case("contact", "contact", "} => warning"),
        ]
        .concat(),
    );
}
