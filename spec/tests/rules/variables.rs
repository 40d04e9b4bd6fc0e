//! Section E: variables.

use assay_spec::Reply;
use serde_json::json;

use crate::bench::{Bench, READ, assert_outline, assert_says};

const SETUP: &str = "setup: {action: [operation: {type: read, url: Patient/1, responseId: read}]}";

#[test]
fn rule_44_a_variable_is_evaluated_at_each_use() {
    let bench = Bench::new()
        .fixture("note.txt", "${id}")
        .head("variable: [{name: id, expression: id, sourceId: r}, {name: unused, expression: 'a..b', path: c, sourceId: nobody}]");
    let run = bench.requests(
        "
        {type: read, url: Patient/1, responseId: r} => GET Patient/1
        {type: put, url: 'x/${id}', sourceId: note} => PUT x/1 ;; body 1
        {type: search, url: Patient, responseId: r} => GET Patient
        {type: put, url: 'x/${id}', sourceId: note} => PUT x/b ;; body b",
    );
    assert_eq!(run.code, 0);
}

#[test]
fn rule_45_a_variable_is_replaced_wherever_text_can_hold_one() {
    let bench = Bench::new().fixture("same.json", r#"{"resourceType": "Patient", "id": "${1st-id}"}"#).head(
        "
        variable:
        - {name: 1st-id, defaultValue: '1'}
        - {name: other, defaultValue: '2${1st-id}'}
        - {name: okay, defaultValue: '200'}
        common: [{key: k, action: [operation: {type: get, url: 'x/${given}'}]}]",
    );
    bench.requests(
        r#"
        {type: read, url: 'Patient/${other}'} => GET Patient/21
        {type: read, params: 'Patient/${1st-id}'} => GET Patient/1
        {type: get, url: x, requestHeader: [{field: X, value: '${1st-id}-${other}'}]} => GET x ;; X: 1-21
        {type: create, sourceId: same} => POST Patient ;; body has "id": "1""#,
    );
    let cases = r#"
        {expression: id, value: '${NAME}'} => RESULT
        {expression: "id = '${NAME}'"} => RESULT
        {path: "Patient[id='${NAME}']/gender"} => RESULT
        {requestURL: 'Patient/${NAME}', operator: contains} => RESULT
        {expression: id, compareToSourceId: same, compareToSourceExpression: "id.where($this = '${NAME}')"} => RESULT
        {expression: id, compareToSourceId: same, compareToSourcePath: "Patient/id[@value='${NAME}']"} => RESULT"#;
    bench.asserts(&cases.replace("NAME", "1st-id").replace("RESULT", "pass"));
    bench.asserts(&cases.replace("NAME", "other").replace("RESULT", "fail"));
    bench.asserts("{responseCode: '${okay}'} => pass\n{responseCode: '${other}0'} => fail");
    bench.tests("common: {keyRef: k, parameter: [{name: given, value: '${other}'}]} => pass: x/21");
}

#[test]
fn rule_45_a_servers_text_is_not_scanned_and_a_cycle_is_an_error() {
    let sly = json!({"resourceType": "Patient", "name": [{"text": "${secret}"}]});
    Bench::replying([("GET Patient/1", Reply::json(200, &sly))])
        .head(SETUP)
        .head(
            "
            variable:
            - {name: secret, defaultValue: hidden}
            - {name: name, expression: name.text, sourceId: read}
            - {name: again, defaultValue: '${name}'}
            - {name: a, defaultValue: '${b}'}
            - {name: b, defaultValue: '${a}'}",
        )
        .requests(
            "
            {type: get, url: x, requestHeader: [{field: X, value: '${again}'}]} => GET x ;; X: ${secret}
            {type: create, sourceId: read} => POST Patient ;; body has ${secret}
            {type: get, url: '${a}'} => error: a uses b uses a",
        );
}

#[test]
fn rule_46_a_parameter_beats_the_user_who_beats_the_script() {
    let run = Bench::new()
        .flags(&["--var", "given=user"])
        .head(SETUP)
        .head(
            "
            variable:
            - {name: given, expression: id, sourceId: read, defaultValue: default}
            - {name: computed, expression: id, sourceId: read, defaultValue: default}
            - {name: UUID, defaultValue: default}
            common: [{key: k, action: [operation: {type: get, url: 'x/${given}/${computed}/${UUID}/'}]}]",
        )
        .tests(
            "
            common: {keyRef: k, parameter: [{name: given, value: parameter}]} => pass: x/parameter/1/default/
            common: {keyRef: k} => pass: x/user/1/default/",
        );
    assert_says(&run, "`given` hides");
    assert!(!run.says("`computed` hides"));
}

#[test]
fn rule_47_a_variable_has_one_reader_and_by_default_the_last_response() {
    let bench = Bench::new().head(SETUP).head(
        "
        variable:
        - {name: expression, expression: gender, sourceId: read}
        - {name: xpath, path: Patient/gender, sourceId: read}
        - {name: jsonpath, path: $.gender, sourceId: read}
        - {name: header, headerField: x-count, sourceId: read}
        - {name: last, expression: id}
        - {name: two, expression: id, headerField: ETag}",
    );
    bench.tests(&format!(
        "operation: {{type: get, url: 'x/${{expression}}/${{xpath}}/${{jsonpath}}/${{header}}'}} => pass: x/female/female/female/10
         {READ}, operation: {{type: get, url: 'x?${{last}}'}}, operation: {{type: get, url: 'y?${{last}}'}} => pass pass pass: y?b
         operation: {{type: get, url: '${{two}}'}} => error: only one of"
    ));
}

#[test]
fn rule_48_a_variable_is_one_primitive() {
    Bench::new()
        .head(
            "
            variable:
            - {name: several, expression: name.given}
            - {name: complex, expression: name.first()}
            - {name: nothing, expression: photo.url}
            - {name: no-header, headerField: Location}
            - {name: fallback, expression: photo.url, defaultValue: Ann}",
        )
        .asserts(
            "
            {expression: name.given.first(), value: '${several}'} => warning: 2 values
            {expression: name.given.last(), value: '${several}'} => fail
            {expression: id, value: '${complex}'} => error: not a primitive
            {expression: id, value: '${nothing}'} => fail: has no `photo.url`
            {expression: id, value: '${no-header}'} => fail: has no Location header
            {expression: name.given, value: '${fallback}'} => pass",
        );
}

#[test]
fn rule_49_an_unset_response_or_an_undeclared_variable_is_an_error() {
    Bench::new()
        .head("variable: [{name: early, expression: id, sourceId: later, defaultValue: x}]")
        .requests(
            "
        {type: read, url: 'Patient/${early}'} => error: the operation at line 7
        {type: read, url: Patient/1, responseId: later} => GET Patient/1
        {type: read, url: 'Patient/${early}'} => GET Patient/1
        {type: read, url: 'Patient/${erly}'} => error: did you mean `early`
        {type: read, url: x, requestHeader: [{field: X, value: '${x}'}]} => error: `${x}`",
        );
}

#[test]
fn rule_50_a_script_that_lacks_an_input_is_skipped_before_any_request() {
    let script = "
        variable: [{name: family, hint: a surname}, {name: given, hint: a first name}, {name: unused}]
        fixture: [{resource: patient.json, autocreate: true}]
        test: [action: [operation: {type: search, url: 'Patient?family=${family}&given=${given}'}]]";
    let bench = Bench::new();
    let run = bench.run(script);
    assert_outline(&run, "skip: setup skip, test skip");
    assert!(run.report["notices"].to_string().contains("family (a surname), given (a first name)"));
    assert!(!run.says("unused") && bench.sent().is_empty(), "{:#}", run.report);
    let run = bench.flags(&["--var", "family=Doe", "--var", "given=Ann"]).run(script);
    assert_outline(&run, "pass: setup pass, test pass");
    assert_says(&run, "family=Doe&given=Ann");
}

#[test]
fn rule_51_a_random_default_or_fixture_keeps_its_value() {
    let bench = Bench::new()
        .fixture("random.txt", "${UUID}")
        .head("variable: [{name: a, defaultValue: '${UUID}'}, {name: b, defaultValue: '${UUID}'}, {name: c, defaultValue: '${RANDOM-10}'}]");
    bench.tests(&"operation: {type: put, url: '${a}/${b}/${c}', sourceId: random} => pass\n".repeat(2));
    let [first, second] = &bench.server.requests()[..] else { panic!("two requests were sent") };
    assert_eq!((&first.target, &first.body), (&second.target, &second.body));
    let values: Vec<&str> = first.target.split('/').collect();
    assert!(values[0] != values[1] && values[0] != first.text() && values[2].len() == 10, "{values:?}");
}
