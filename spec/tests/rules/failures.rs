//! Section C: what a failure stops.

use std::net::TcpListener;

use assay_spec::Reply;

use crate::bench::{Bench, ONE_TEST, READ, assert_outline, assert_says};

#[test]
fn rule_18_warning_only_softens_a_failure_but_no_error() {
    let bench = Bench::new();
    let run = bench.tests(&format!(
        "{READ}, assert: {{response: gone, warningOnly: true, stopTestOnFail: true}}, {READ} => pass warning pass
         {READ}, assert: {{response: okay, warningOnly: true}} => pass pass"
    ));
    assert_outline(&run, "warning: test warning, test pass");
    assert_eq!(run.code, 0);
    bench.tests(&format!(
        "{READ}, assert: {{expression: 'a..b', warningOnly: true}}, {READ} => pass error skip"
    ));
}

#[test]
fn rule_19_stop_test_on_fail_decides_whether_the_test_goes_on() {
    let rest = format!("assert: {{response: okay}}, {READ}");
    let run = Bench::new().tests(&format!(
        "{READ}, assert: {{response: gone, stopTestOnFail: true}}, {rest} => pass fail skip skip
         {READ}, assert: {{response: gone, stopTestOnFail: false}}, {rest} => pass fail pass pass"
    ));
    assert_outline(&run, "fail: test fail, test fail");
}

#[test]
fn rule_20_touchstones_extension_stands_in_for_the_element() {
    let url = "http://touchstone.aegis.net/touchstone/fhir/testing/StructureDefinition/testscript-assert-stopTestOnFail";
    let bench = Bench::new();
    for (element, extension, next, disagree) in [
        ("", true, "skip", false),
        ("", false, "pass", false),
        ("stopTestOnFail: false,", false, "pass", false),
        ("stopTestOnFail: false,", true, "skip", true),
        ("stopTestOnFail: true,", false, "skip", true),
    ] {
        let assert =
            format!("{{response: gone, {element} extension: [{{url: '{url}', valueBoolean: {extension}}}]}}");
        let run = bench.tests(&format!("{READ}, assert: {assert}, {READ} => pass fail {next}"));
        assert_eq!(run.says("disagree"), disagree);
    }
}

#[test]
fn rule_21_a_refusal_that_no_assert_follows_fails_its_operation() {
    Bench::new().tests(&format!(
        "operation: {{type: get, url: status/399}}, {READ} => pass pass
         operation: {{type: get, url: status/400}}, {READ} => fail skip: answered 400: as asked
         operation: {{type: get, url: status/500}} => fail
         operation: {{type: delete, url: status/404}} => fail"
    ));
}

#[test]
fn rule_21_a_setup_delete_of_what_is_absent_is_a_warning() {
    let bench = Bench::new().head(ONE_TEST);
    let (warned, failed) = ("warning: setup warning, test pass", "fail: setup fail, test skip");
    for (code, status, outline) in
        [("delete", 404, warned), ("delete", 410, warned), ("delete", 409, failed), ("read", 404, failed)]
    {
        let run =
            bench.run(&format!("setup: {{action: [operation: {{type: {code}, url: status/{status}}}]}}"));
        assert_outline(&run, outline);
    }
}

#[test]
fn rule_22_the_asserts_after_a_refusal_decide() {
    let bench = Bench::new().head(&format!(
        "common: [{{key: check, action: [assert: {{response: notFound}}]}}, {{key: read, action: [{READ}]}}]"
    ));
    let refused = "operation: {type: get, url: status/404}";
    let run = bench.tests(&format!(
        "{refused}, assert: {{response: notFound}}, assert: {{path: issue.diagnostics, value: as asked}} => pass pass pass
         {refused}, assert: {{response: okay}} => pass fail
         {refused}, common: {{keyRef: check}} => pass pass
         {refused}, common: {{keyRef: read}} => fail skip"
    ));
    assert!(!run.says("no assert looks at the status"));
    let unheeded = bench.tests(&format!("{refused}, assert: {{resource: OperationOutcome}} => pass pass"));
    assert_says(&unheeded, "no assert looks at the status");
}

#[test]
fn rule_23_no_response_is_an_error_and_clears_the_last_one() {
    let bench = Bench::new().head("fixture: [{id: p, resource: patient.json}]");
    bench.tests(&format!(
        "{READ}, operation: {{type: create, url: hang-up, sourceId: p}}, assert: {{response: okay}} => pass error skip
         assert: {{response: okay}} => error: no response"
    ));
    assert_eq!(bench.sent(), ["GET Patient/1", "POST hang-up"]);
}

#[test]
fn rule_23_a_refused_connection_a_failed_handshake_and_a_timeout_are_errors() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let (silent_host, closed_host) =
        (silent.local_addr().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    for url in
        [format!("http://{closed_host}"), format!("https://{silent_host}"), format!("http://{silent_host}")]
    {
        Bench::new().flags(&["--allow-host", url.rsplit('/').next().unwrap(), "--timeout", "1s"]).tests(
            &format!("operation: {{type: get, url: '{url}'}}, assert: {{response: okay}} => error skip"),
        );
    }
}

#[test]
fn rule_23_a_redirect_is_not_followed() {
    let bench = Bench::replying([("GET moved", Reply::empty(302).header("Location", "Patient/1"))]);
    bench.asserts_after(
        "{type: get, url: moved}",
        "{response: found} => pass\n{response: okay} => fail: not followed",
    );
    assert_eq!(bench.sent(), ["GET moved"; 2]);
}

#[test]
fn rule_24_fail_blames_the_server_and_error_the_script() {
    let bench = Bench::new().head("variable: [{name: photo, expression: photo.url}]");
    bench.asserts_after(
        "{type: get, url: malformed}",
        "
        {resource: Patient} => fail: cannot be read
        {expression: active.empty()} => fail: cannot be read
        {path: Patient/active, operator: notExists} => fail: cannot be read
        {path: $.active, operator: notExists} => fail: cannot be read
        {expression: 'a..b'} => error: does not parse
        {expression: \"'a' = 'a'\", sourceId: nobody} => error: `nobody`",
    );
    bench.asserts(
        "
        {expression: id, value: '${photo}'} => fail: the response has no `photo.url`
        {expression: id = %photo} => fail: the response has no `photo.url`
        {expression: 'name.where('} => error: does not parse
        {expression: name.frobnicate()} => error: frobnicate
        {path: 'Patient/name['} => error: does not parse
        {minimumId: nobody} => error: `nobody`
        {responseCode: 2xx} => error: must be a number
        {responseCode: '100,150', operator: greaterThan} => error: one number
        {resource: Pateint} => error: did you mean `Patient`
        {resource: Pateint, operator: notEquals} => error: not a resource type
        {requestMethod: fetch, operator: notEquals} => error: not an HTTP method
        {contentType: ''} => error: `contentType` has no value",
    );
}

#[test]
fn rule_24_an_error_ends_the_test_unless_its_assert_says_to_go_on() {
    Bench::new().tests(&format!(
        "{READ}, assert: {{expression: 'a..b'}}, {READ} => pass error skip
         {READ}, assert: {{expression: 'a..b', stopTestOnFail: false}}, {READ} => pass error pass
         {READ}, assert: {{stopTestOnFail: false}}, {READ} => pass error pass
         operation: {{type: read}}, {READ} => error skip"
    ));
}

#[test]
fn an_action_that_did_not_run_says_why() {
    let switched_off = "operation: {type: read, url: Patient/1, disabled: true}";
    let run = Bench::new().run(&format!(
        "test:
- action: [{READ}, assert: {{response: okay, when: 'false'}}]
- action: [{READ}, assert: {{response: okay, precondition: true}}, assert: {{response: okay, when: 'false'}}]
- action: [{READ}, assert: {{response: okay}}, assert: {{response: okay, when: 'false'}}]
- action: [{READ}, assert: {{response: gone}}, {switched_off}]"
    ));
    assert_eq!(run.test_results(), ["omit", "omit", "pass", "fail"]);
    let last = run.actions().last().unwrap();
    assert!(last["result"] == "omit" && last["message"].as_str().unwrap().contains("disabled"), "{last}");
}

#[test]
fn an_assert_that_is_based_on_a_later_one_is_skipped() {
    Bench::new().tests(&format!(
        "{READ}, assert: {{evaluateBasedOn: [later], response: okay}}, assert: {{key: later, response: okay}} => pass skip pass"
    ));
}
