//! Section A: loading.

use assay_spec::{Reply, Stub};
use serde_json::json;

use crate::bench::{Bench, ONE_TEST, READ, assert_outline, assert_says};
use crate::server::{self, patient};

#[test]
fn rule_01_the_version_of_the_data_is_not_the_scripts() {
    // `stopTestOnFail` makes this an R5 script, and only STU3 has `Patient.animal`.
    let script = "
        test:
        - action:
          - operation: {type: read, url: Patient/dog}
          - assert: {expression: animal.species is CodeableConcept, stopTestOnFail: false}";
    let bench = |stated: Reply| {
        let dog = json!({"resourceType": "Patient", "animal": {"species": {"text": "dog"}}});
        Bench::replying([("GET metadata", stated), ("GET Patient/dog", Reply::json(200, &dog))])
    };
    let cases = [
        (bench(Reply::capabilities("3.0.2")), "3.0", "pass"),
        (bench(Reply::capabilities("4.0.1")), "4.0", "fail"),
        (bench(Reply::capabilities("4.0.1")).preset("fhirVersion: '3.0'"), "3.0", "pass"),
        (bench(Reply::empty(404)).file("suite.yaml", "fhirVersion: '3.0'"), "3.0", "pass"),
    ];
    for (bench, version, result) in cases {
        let run = bench.run(script);
        assert_eq!(run.scripts()[0]["fhirVersion"], version);
        assert_outline(&run, &format!("{result}: test {result}"));
    }
}

#[test]
fn rule_02_absent_booleans_take_defaults() {
    let bench = Bench::new();
    let run = bench.run(
        "
        fixture: [{id: p, resource: patient.json}]
        test:
        - action:
          - operation: {type: search, url: Patient?name=a b}
          - assert: {response: created}
          - assert: {response: okay}",
    );
    assert_eq!(run.action_results(), ["pass", "fail", "skip"]);
    assert_eq!(bench.sent(), ["GET Patient?name=a%20b"]);
}

#[test]
fn rule_03_nothing_unknown_passes() {
    let cases = "
        {description: only words, FLAG} => error: nothing to evaluate
        {value: x, operator: equals, FLAG} => error: nothing to evaluate
        {response: okay, operator: equal, FLAG} => error: did you mean `equals`
        {response: fine, FLAG} => error: unknown response `fine`
        {response: okay, expresion: active, FLAG} => error: did you mean `expression`
        {response: okay, rule: {ruleId: r}, FLAG} => error: rule
        {response: okay, ruleset: {rulesetId: r}, FLAG} => error: ruleset
        {response: okay, extension: [url: 'http://example.org/testscript-assert-rule'], FLAG} => error: not supported
        {response: okay, modifierExtension: [url: 'http://example.org/not'], FLAG} => error: http://example.org/not
        {response: okay, extension: [url: 'http://example.org/note'], FLAG} => pass
        {response: okay, minimumId: {}, FLAG} => error: `minimumId` has no value
        {response: okay, expression: '', FLAG} => error
        {response: okay, evaluateBasedOn: [{key: a}], FLAG} => error: evaluateBasedOn";
    let bench = Bench::new();
    bench.asserts(&cases.replace("FLAG", "warningOnly: false"));
    bench.asserts(&cases.replace("FLAG", "warningOnly: true"));
    bench.requests(
        "
        {type: frobnicate, resource: Patient} => error: unknown operation code `frobnicate`
        {resource: Patient} => error: neither a `type` nor a `method`
        {type: search, method: fetch} => error: unknown method
        {type: search, param: '?a=b'} => error: did you mean `params`
        {type: search, modifierExtension: [url: 'http://example.org/not']} => error: http://example.org/not",
    );
    let modified = "modifierExtension: [url: 'http://example.org/not']";
    assert_outline(&bench.run(&format!("{modified}\n{ONE_TEST}")), "error: ");
    assert_outline(&bench.run(&format!("test: [{{{modified}, action: [{READ}]}}]")), "error: test error");
}

#[test]
fn rule_03_a_value_that_nothing_is_compared_with_is_not_dropped_in_silence() {
    Bench::new().asserts(
        "
        {resource: Patient, value: Observation} => warning: `value` is not checked
        {resource: Bundle, value: Observation} => fail
        {expression: active, operator: eval, value: 'false'} => warning: `value` is not checked
        {expression: active, operator: eval, value: 'true'} => pass",
    );
}

#[test]
fn rule_04_an_action_holds_exactly_one_thing() {
    let bench = Bench::new();
    bench.tests(&format!(
        "{{{READ}, assert: {{response: okay}}}} => error: exactly one of
         {{{READ}, common: {{keyRef: k}}}} => error: exactly one of
         {{}} => error: exactly one of"
    ));
    assert!(bench.sent().is_empty());
}

#[test]
fn rule_04_a_teardown_holds_no_asserts() {
    let bench = Bench::new().head(ONE_TEST);
    let direct = bench.run(&format!("teardown: {{action: [{READ}, assert: {{response: okay}}]}}"));
    assert_eq!(direct.action_results(), ["pass", "pass", "error"]);
    let shared = bench.run(&format!(
        "common: [{{key: k, action: [{READ}, assert: {{response: gone}}]}}]\nteardown: {{action: [common: {{keyRef: k}}]}}"
    ));
    assert_eq!(shared.action_results(), ["pass", "pass"]);
}

#[test]
fn rule_05_each_form_of_reference_finds_its_fixture() {
    let bench = Bench::new();
    let absolute = format!("{}/Patient/1", bench.server.url());
    let forms = [
        ("#inner", "inner"),
        ("#Patient/inner", "inner"),
        ("near.json", "near"),
        ("file://near.json", "near"),
        ("../_reference/far.json", "far"),
        ("/_reference/far.json", "far"),
        ("_reference/far.json", "far"),
        ("bare", "bare"),
        ("Patient/far", "far"),
        ("Patient-far", "far"),
        ("Patient-far.html", "far"),
        ("Patient/packaged", "packaged"),
        ("Patient/shadowed", "file"),
        ("Patient/1", "1"),
        (&absolute, "1"),
    ];
    let files = [
        ("scripts/near.json", "near"),
        ("near.json", "further"),
        ("_reference/far.json", "far"),
        ("scripts/fixtures/bare.json", "bare"),
        ("scripts/Patient/shadowed", "file"),
        ("shadowed.json", "shadowed"),
        ("../package/any.json", "packaged"),
    ];
    let fixtures =
        (0..).zip(forms).map(|(id, (to, _))| json!({"id": format!("f{id}"), "resource": {"reference": to}}));
    let tests = (0..).zip(forms).map(|(id, (_, found))| {
        json!({"action": [{"assert": {"sourceId": format!("f{id}"), "expression": "id", "value": found}}]})
    });
    let script = json!({"resourceType": "TestScript", "contained": [patient("inner")],
        "fixture": Vec::from_iter(fixtures), "test": Vec::from_iter(tests)});
    let bench = files.iter().fold(bench, |bench, (name, id)| bench.file(name, patient(id).to_string()));
    let bench = bench.file("scripts/s.json", script.to_string()).flags(&["--package", "package"]);
    let run = bench.run_file("scripts/s.json");
    assert_eq!(run.test_results(), ["pass"; 15], "{}", run.console);
    assert_eq!(bench.sent(), ["GET Patient/1"; 2]);
}

#[test]
fn rule_05_what_lies_outside_the_suite_or_the_preset_needs_permission() {
    let other = Stub::start(server::answer);
    let remote = format!("{}/Patient/1", other.url());
    for (reference, flag, permitted) in
        [("../outside.json", "--allow-read", "outside.json"), (&remote, "--allow-host", &other.host())]
    {
        let script = format!("fixture: [{{id: f, resource: '{reference}'}}]\n{ONE_TEST}");
        let bench = Bench::new().file("../outside.json", patient("outside").to_string());
        let refused = bench.run(&script);
        assert_outline(&refused, "error: setup error, test skip");
        assert_says(&refused, flag);
        assert!(other.everything().is_empty());
        assert_outline(&bench.flags(&[flag, permitted]).run(&script), "pass: test pass");
    }
}

#[test]
fn rule_06_every_fixture_is_required_before_any_write() {
    for (reference, result) in [("missing.json", "error"), ("#missing", "error"), ("Patient/absent", "fail")]
    {
        let bench = Bench::new().head(ONE_TEST);
        let run = bench.run(&format!(
            "fixture: [{{resource: patient.json, autocreate: true}}, {{resource: '{reference}'}}]"
        ));
        assert_outline(&run, &format!("{result}: setup {result}, test skip"));
        assert_says(&run, reference);
        assert!(bench.sent().iter().all(|line| line == "GET Patient/absent"));
    }
}

#[test]
fn rule_06_a_fixture_with_no_resource_is_an_empty_slot() {
    Bench::new().head("fixture: [{id: slot, autocreate: true}]").tests(
        "
        assert: {sourceId: slot, resource: Patient} => error: `slot` is not set
        operation: {type: read, url: Patient/1, responseId: slot}, assert: {sourceId: slot, resource: Patient} => pass pass",
    );
}

#[test]
fn rule_07_a_fixture_is_a_template_until_it_is_used() {
    Bench::new()
        .head("variable: [{name: T, defaultValue: 2024-03-01}, {name: n, defaultValue: '3'}]")
        .fixture("typed.json", r#"{"resourceType": "Patient", "multipleBirthInteger": ${n}, "deceasedDateTime": "${DATE, T, D, -1}T08:10:00+02:00"}"#)
        .fixture("decimal.json", r#"{"resourceType": "Observation", "valueQuantity": {"value": 1.50}}"#)
        .fixture("invalid.json", r#"{"resourceType": "Patient", "active": "maybe", "colour": "red"}"#)
        .fixture("plain.txt", "n is ${n}")
        .fixture("dated.yaml", "resourceType: Patient\nid: 007\nbirthDate: 2001-02-03\nmultipleBirthInteger: ${n}\nname: !include name.yaml")
        .file("name.yaml", "- family: no")
        .requests(
            r#"
            {type: create, sourceId: typed} => POST Patient ;; body has "multipleBirthInteger": 3, "deceasedDateTime": "2024-02-29T08:10:00+02:00"
            {type: create, sourceId: decimal} => POST Observation ;; body has 1.50
            {type: create, sourceId: decimal, contentType: xml} => POST Observation ;; body has <value value="1.50"/>
            {type: create, sourceId: invalid} => POST Patient ;; body has "active": "maybe", "colour": "red"
            {type: post, url: echo, sourceId: plain} => POST echo ;; body n is 3
            {type: create, sourceId: dated} => POST Patient ;; body has "id":"007" ;; body has "birthDate":"2001-02-03"
            {type: create, sourceId: dated} => POST Patient ;; body has "multipleBirthInteger":3 ;; body has "name":[{"family":"no"}]"#,
        );
}

#[test]
fn rule_07_only_a_negative_test_sends_a_body_that_does_not_parse() {
    let bench = Bench::new().fixture("broken.json", r#"{"resourceType": "Patient", "#);
    bench.tests(
        "
        operation: {type: create, url: status/400, sourceId: broken}, assert: {response: bad} => pass pass
        operation: {type: create, url: Patient, sourceId: broken}, assert: {response: created} => error skip: broken.json:1",
    );
    assert_eq!(bench.sent(), ["POST status/400"]);
}

#[test]
fn rule_08_a_profile_is_named_by_its_element_id_or_its_url() {
    let test = |id| json!([{"action": [{"operation": {"type": "read", "url": "Patient/1"}}, {"assert": {"validateProfileId": id}}]}]);
    let (url, other) = ("http://example.org/p", "http://example.org/other");
    let scripts = [
        json!({"resourceType": "TestScript", "profile": [{"id": "p", "reference": url}], "test": test("p")}).to_string(),
        json!({"resourceType": "TestScript", "profile": [other, url], "_profile": [null, {"id": "p"}], "test": test("p")}).to_string(),
        json!({"resourceType": "TestScript", "test": test(url)}).to_string(),
        format!(
            r#"<TestScript xmlns="http://hl7.org/fhir"><profile id="p" value="{url}"/><test>
            <action><operation><type><code value="read"/></type><url value="Patient/1"/></operation></action>
            <action><assert><validateProfileId value="p"/></assert></action></test></TestScript>"#
        ),
    ];
    let valid = json!({"resourceType": "OperationOutcome", "issue": [{"severity": "information", "code": "informational"}]});
    let validator = Stub::start(move |_| Reply::json(200, &valid));
    let bench = || Bench::new().flags(&["--validator", &validator.url()]);
    for script in scripts {
        let name = if script.starts_with('<') { "s.xml" } else { "s.json" };
        assert_outline(&bench().file(name, script).run_file(name), "pass: test pass");
    }
    assert_eq!(validator.lines(), ["POST Patient/$validate?profile=http://example.org/p"; 4]);
    bench().asserts("{validateProfileId: q} => error: no profile with the id `q`");
}
