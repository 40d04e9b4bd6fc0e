//! Rules in Groovy, and what is checked in their place.

use assay_spec::{Reply, Stub};
use serde_json::json;

use crate::{Bench, READ, patient};

fn parameters(pairs: &[(&str, &str)]) -> String {
    let one = |(name, value): &(&str, &str)| {
        format!(
            ", {{url: param, extension: [{{url: name, valueString: {name}}}, {{url: value, valueString: {value:?}}}]}}"
        )
    };
    pairs.iter().map(one).collect()
}

fn declaring(id: &str, file: &str, pairs: &[(&str, &str)]) -> String {
    let (path, pairs) = (format!("{{url: path, valueString: {file}}}"), parameters(pairs));
    format!("extension: [{{url: 'TS:rule', extension: [{{url: ruleId, valueId: {id}}}, {path}{pairs}]}}]")
}

fn calling(id: &str, pairs: &[(&str, &str)]) -> String {
    format!(
        "{{extension: [{{url: 'TS:assert-rule', extension: [{{url: ruleId, valueId: {id}}}{}]}}]}}",
        parameters(pairs)
    )
}

#[test]
fn the_self_link_must_have_each_parameter() {
    let link = "http://x/Observation?code=a%7Cb,c&patient=Patient/1&date=ge2020";
    let bundle = json!({"resourceType": "Bundle", "link": [{"relation": "self", "url": link}]});
    let bench = Bench::new(move |_| Reply::json(200, &bundle));
    let bench = bench.head(&declaring("r", "../rules/assert_response_queryParamsInSelfLink.groovy", &[]));
    let search = |query: &str| format!("{{type: search, resource: Observation, params: '?{query}'}}");
    let call = calling("r", &[]);
    bench.judges(&search("patient=1&code=c,a|b&_format=json"), &format!("pass {call}"));
    bench.judges(&search("patient=1&date=ge2021"), &format!("fail {call} => lacks date=ge2021"));
    bench.judges(&search("code=c"), &format!("fail {call} => lacks code=c"));
    bench.judges(&search("status=final").replace("{type", "{method: post, type"), &format!("fail {call}"));
}

#[test]
fn a_call_s_parameters_beat_the_script_s() {
    let bench = Bench::new(|_| Reply::json(200, &patient("A")).header("X-One", "1"));
    let bench = bench.head(&declaring("r", "/Common/AssertHeaderIfBody.groovy", &[("header", "X-One")]));
    let equal_to = |value| calling("r", &[("headerOperator", "equals"), ("headerExpectedValue", value)]);
    let lines = [
        format!("pass {}", calling("r", &[])),
        format!("fail {} => X-Two", calling("r", &[("header", "X-Two")])),
        format!("pass {}", equal_to("1")),
        format!("fail {}", equal_to("2")),
        format!("error {} => declares no rule `q`", calling("q", &[])),
    ];
    bench.judges(READ, &lines.join("\n"));
    let bench = bench.head(&declaring("r", "AssertHeaderIfBody.groovy", &[]));
    bench.judges(READ, &format!("error {} => needs the parameter `header`", calling("r", &[])));
}

#[test]
fn one_that_does_not_apply_is_left_out_and_does_not_pass() {
    let bench = Bench::new(|_| Reply::empty(204)).head(&declaring(
        "r",
        "AssertHeaderIfBody.groovy",
        &[("header", "A")],
    ));
    bench.judges(READ, &format!("omit {} => does not apply", calling("r", &[])));
}

#[test]
fn a_body_can_be_demanded() {
    let head = declaring("r", "/FHIRCommon/_reference/rule/AssertBodyExists.groovy", &[]);
    let call = calling("r", &[("errorMessage", "no body")]);
    Bench::with_patient().head(&head).judges(READ, &format!("pass {call}"));
    Bench::new(|_| Reply::empty(200)).head(&head).judges(READ, &format!("fail {call}"));
}

#[test]
fn either_of_two_parameters_may_be_in_the_request() {
    let bench = Bench::with_patient().head(&declaring("r", "assertRequestURLContains.groovy", &[]));
    let call = |other| calling("r", &[("searchparam1", "a=1"), ("searchparam2", other)]);
    let search = "{type: search, resource: Patient, params: '?d=${CURRENTDATE}'}";
    bench
        .judges(search, &format!("pass {}\nfail {}", call("d=${CURRENTDATE}"), call("d=${CURRENTDATE,d,1}")));
}

#[test]
fn a_set_of_stu3_follows_what_the_server_claims() {
    let head = "ruleset:
  id: s
  resource: {reference: /FHIRCommon/_reference/ruleset/RuleSet-VersioningHeaders-Groovy.xml}
  rule: [{ruleId: assertETagIfSupported, param: {name: resource, value: Patient}}, {ruleId: assertLastModifiedIfSupported}]";
    let server = |versioning: &'static str, header: &'static str| {
        let rest = json!([{"mode": "server", "resource": [{"type": "Patient", "versioning": versioning}]}]);
        let statement = json!({"resourceType": "CapabilityStatement", "fhirVersion": "3.0.2", "rest": rest});
        Bench::on(Stub::bare(move |request| match request.target.ends_with("metadata") {
            true => Reply::json(200, &statement),
            false => Reply::json(200, &patient("A"))
                .header("ETag", "W/\"1\"")
                .header(header, "Sat, 01 Jan 2000 00:00:00 GMT"),
        }))
        .head(head)
    };
    server("versioned", "Last-Modified").judges(READ, "pass {ruleset: {rulesetId: s}}");
    server("versioned", "Other")
        .judges(READ, "fail {ruleset: {rulesetId: s}} => assertLastModifiedIfSupported");
    server("no-version", "Other").judges(READ, "omit {ruleset: {rulesetId: s}}");
}

#[test]
fn a_set_s_own_file_says_what_its_members_are() {
    let set = |family: &str| {
        format!(
            r#"<RuleSet><rule id="named"><required value="true"/><reference value="/Common/AssertPathIfResource.groovy"/>
            <param><name value="resource"/><value value="Patient"/></param>
            <param><name value="fhirPath"/><value value="name.family = '{family}'"/></param></rule></RuleSet>"#
        )
    };
    let bench = Bench::with_patient().head("ruleset: {id: s, resource: {reference: set.xml}}");
    bench.judges(READ, "error {ruleset: {rulesetId: s}} => has no built-in equivalent");
    let bench = bench.file("set.xml", &set("Testone"));
    bench.judges(READ, "pass {ruleset: {rulesetId: s}}");
    bench.file("set.xml", &set("Other")).judges(READ, "fail {ruleset: {rulesetId: s}} => named");
}

#[test]
fn any_other_is_an_error_until_the_manifest_supplies_it() {
    let mut bench = Bench::with_patient().head(&declaring("r", "rules/Family.groovy", &[]));
    let call = |family| calling("r", &[("family", family)]);
    bench.judges(READ, &format!("error {} => suite.yaml", call("Testone")));
    let code =
        "if (JSON.parse(context.taskResult).name[0].family !== context.variable('family')) callback('no')";
    for rules in [
        "{r: {expression: name.family, value: '${family}'}}",
        "{Family: [{resource: Patient, precondition: true}, {expression: \"name.family = '${family}'\"}]}",
        "{r: family.js}",
        "{r: {like: AssertPathIfResource, with: {resource: Patient, fhirPath: name.family = %family}}}",
    ] {
        bench = bench.file("family.js", code).file("suite.yaml", &format!("rules: {rules}"));
        bench.judges(READ, &format!("pass {}\nfail {}", call("Testone"), call("Other")));
    }
    let bench = bench.file("suite.yaml", "rules:\n  r: {expresion: x}");
    bench.judges(READ, &format!("error {} => suite.yaml:2", call("Testone")));
}

#[test]
fn each_built_in_rule_can_pass_and_fail() {
    let outcome = |severity| json!({"resourceType": "OperationOutcome", "issue": [{"severity": severity, "code": "invalid"}]});
    let display =
        |text| json!({"resourceType": "Parameters", "parameter": [{"name": "display", "valueString": text}]});
    let names = [("expectedLongName", "Long"), ("expectedShortName", "Short")];
    let card = |label| json!({"cards": [{"summary": "s", "indicator": "info", "source": {"label": label}}]});
    let service = |id| json!({"services": [{"hook": "h", "description": "d", "id": id}]});
    let (own, value_set) = (patient("A"), json!({"resourceType": "ValueSet", "status": "draft"}));
    let profile = [("validateProfileId", "http://hl7.org/fhir/StructureDefinition/OperationOutcome")];
    let cases: [(&str, &[(&str, &str)], _, _); 13] = [
        ("assertOperationOutcomeIfError", &[], (404, outcome("error")), (404, own.clone())),
        ("assertParametersIfSuccess", &[], (200, display("a")), (200, own.clone())),
        (
            "assertResourceTypesIfBody",
            &[("resource", "Patient,Bundle")],
            (200, own.clone()),
            (200, outcome("error")),
        ),
        ("assertValueSetOrOperationOutcomeIfBody", &[], (200, value_set.clone()), (200, own.clone())),
        ("assertProfileIfOperationOutcome", &profile, (400, outcome("error")), (400, outcome("odd"))),
        ("assertIssueSeverityIfOperationOutcome", &[], (400, outcome("fatal")), (400, outcome("warning"))),
        ("assertNotOKIfOperationOutcome", &[], (400, outcome("error")), (200, outcome("error"))),
        ("assertOKIfValueSet", &[], (200, value_set.clone()), (400, value_set)),
        ("assertResponseCodeOkIfBody", &[], (200, own.clone()), (202, own.clone())),
        ("RuleLookupVerifyDisplayResponse", &names, (200, display("Long")), (200, display("Odd"))),
        (
            "PatientSummaryTrue",
            &[],
            (200, own),
            (200, json!({"resourceType": "Patient", "multipleBirthBoolean": true})),
        ),
        ("AssertCardsAllRequired", &[], (200, card("l")), (200, card(""))),
        ("AssertServicesAllRequired", &[], (200, service("i")), (200, service(""))),
    ];
    for (id, pairs, good, bad) in cases {
        for (results, (status, body)) in [(&["pass", "warning"][..], good), (&["fail"], bad)] {
            let bench =
                Bench::new(move |_| Reply::json(status, &body)).head(&declaring(id, "x.groovy", pairs));
            let run = bench.run(&format!("- action: [operation: {READ}, assert: {}]", calling(id, &[])));
            assert!(results.contains(&run.action_results()[1]), "{id}: {}", run.console);
        }
    }
}

#[test]
fn each_assert_of_a_rule_counts_until_one_fails() {
    let bench = Bench::with_patient().head(&declaring("r", "Own.groovy", &[]));
    let judge = |bench: Bench, asserts: &str, result: &str, words: &str| {
        let bench = bench.file("suite.yaml", &format!("rules: {{r: [{asserts}]}}"));
        bench.judges(READ, &format!("{result} {} => {words}", calling("r", &[])));
        bench
    };
    let bench = judge(bench, "{response: okay}, {resource: Group}", "fail", "Group");
    let bench = judge(bench, "{response: okay, when: 'false'}", "omit", "does not apply");
    let bench = judge(bench, "{response: gone}, {resource: Group}", "fail", "410");
    let run = bench.run(&format!("- action: [operation: {READ}, assert: {}]", calling("r", &[])));
    assert!(!run.says("Group"), "{}", run.console);
}
