use assay_spec::Reply;
use serde_json::json;

use crate::{Bench, READ, patient};

#[test]
fn a_prefix_chooses_lines_of_ndjson() {
    let mut third = patient("Three");
    third["active"] = true.into();
    let lines = format!("{}\r\n{}\n\n{third}\n", patient("One"), patient("Two"));
    let bench = Bench::new(move |_| Reply::of(200, "application/fhir+ndjson", &*lines));
    bench
        .head("profile: {id: p, reference: '{2}http://hl7.org/fhir/StructureDefinition/Observation'}")
        .judges(
            "{type: read, url: out.ndjson, accept: ndjson}",
            r#"pass {resource: Patient}
        fail {resource: '{any}Person'} => it holds of no line
        pass {contentType: ndjson}
        fail {expression: name.family, value: One} => line 2
        pass {expression: '{any}name.family', value: Two}
        pass {path: '{1-2}name.family', operator: in, value: 'One,Two'}
        fail {path: '{2-100}name.family', operator: in, value: 'One,Two'} => line 4
        pass {path: '{ all | 1 | active }name.family', value: Three}
        pass {expression: "{.name[?(@.family=='Two')]}active.empty()"}
        fail {expression: '{deceased}name.exists()'} => no line to check
        pass {path: resource-count, value: 3}
        fail {path: '{active}resource-count', operator: greaterThan, value: 1}
        fail {validateProfileId: p} => line 2
        error {expression: '{3-1}id.exists()'} => no range"#,
        );
    Bench::with_patient().judges(READ, "pass {expression: '{}.empty()'}\nfail {expression: '{}.exists()'}");
}

#[test]
fn further_pages_are_checked_by_the_same_asserts() {
    let bench = Bench::new(|request| {
        let page: u32 = request.target.split("page=").nth(1).map_or(1, |page| page.parse().unwrap());
        let next = format!("http://{}/fhir?page={}", request.header("Host").unwrap(), page + 1);
        Reply::json(
            200,
            &json!({"resourceType": "Bundle", "total": page, "link": [{"relation": "next", "url": next}]}),
        )
    });
    let search = "{type: search, resource: Patient, extension: [{url: 'TS:operation-pagesNext', valuePositiveInt: 2}]}";
    bench.judges(search, "pass {expression: total < 4}");
    assert_eq!(bench.stub.requests().len(), 3);
    bench.judges(search, "fail {expression: total < 3} => page 3");
}

#[test]
fn variables_read_parameters_and_the_built_in_fixtures() {
    let bench = Bench::new(|_| Reply::of(200, "application/json", r#"{"token_endpoint": "/token"}"#)).head(
        "variable:
  - {name: state, sourceId: asked, extension: [{url: 'TS:variable-paramField', valueString: state}]}
  - {name: base, sourceId: dest1SystemConfig, path: .baseUrl}
  - {name: client, sourceId: dest1SystemConfig, path: .clientId}
  - {name: token, sourceId: dest1SmartConfig, path: .token_endpoint}",
    );
    let is = |name: &str, value: &str| {
        format!("{{value: '{value}', extension: [{{url: 'TS:assert-variable', valueString: {name}}}]}}")
    };
    let lines = [
        format!("pass {}", is("state", "a b")),
        format!("fail {}", is("state", "a")),
        format!("pass {}", is("base", &bench.stub.url())),
        format!("pass {}", is("token", "/token")),
        format!("error {} => did you mean", is("stat", "a")),
    ];
    bench.judges(
        "{type: search, resource: Patient, params: '?state=a%20b', requestId: asked}",
        &lines.join("\n"),
    );
    let with_client = "{type: oauth2-get-token, url: 'token?client=${client}'}";
    bench.refuses(with_client, "--var client=VALUE");
    assert!(bench.options(&["--var", "client=c"]).sent(with_client).line().ends_with("token?client=c"));
}

#[test]
fn a_dynamic_fixture_is_an_input() {
    let bench = Bench::with_patient().file("mine.json", &patient("Filed").to_string()).head(
        "extension: [{url: 'TS:dynamic-fixture', extension: [{url: id, valueString: own}, {url: hint, valueString: A patient}]}]",
    );
    let validate = "{type: validate, resource: Patient, sourceId: own}";
    bench.refuses(validate, "own (A patient");
    let bench = bench.options(&["--var", "own=mine.json"]);
    assert_eq!(bench.sent(validate).json(), patient("Filed"));
    assert_eq!(
        bench.options(&["--var", &format!("own={}", patient("Typed"))]).sent(validate).json(),
        patient("Typed")
    );
}

#[test]
fn what_needs_a_person_does_not_pass_without_one() {
    let bench = Bench::with_patient();
    bench.refuses("{type: smart-launch}", "needs a person at a browser");
    let test = |more: &str| {
        bench.run(&format!("- {{action: [operation: {READ}, assert: {{response: okay}}]{more}}}"))
    };
    assert_eq!(test("").test_results(), ["pass"]);
    assert_eq!(
        test(", extension: [{url: 'TS:test-manualCompletion', valueCode: fail}]").test_results(),
        ["fail"]
    );
    bench.judges(
        READ,
        "error {response: okay, extension: [{url: 'TS:assert-odd', valueCode: a}]} => not supported",
    );
}

#[test]
fn an_answer_is_read_by_lines_if_it_says_so_or_succeeded_when_asked_for() {
    let lines = format!("{}\n{}\n", patient("One"), patient("Two"));
    let bench = Bench::new(move |request| match request.target.as_str() {
        "labelled" => Reply::of(200, "application/fhir+ndjson", &*lines),
        "bare" => Reply::of(200, "application/octet-stream", &*lines),
        _ => Reply::outcome(404, "no such file"),
    });
    let of_lines = "pass {resource: Patient} => it holds of 2 lines\nfail {resource: Group} => line 1";
    bench.judges("{type: get, url: labelled}", of_lines);
    bench.judges("{type: get, url: bare, accept: ndjson}", of_lines);
    bench.judges("{type: get, url: bare}", "pass {path: resource-count, value: 2}");
    bench.judges(
        "{type: get, url: lost, accept: ndjson}",
        "pass {resource: OperationOutcome} => the resource type is",
    );
}

#[test]
fn all_lines_give_their_worst_result_and_any_line_its_best() {
    let (sound, bare) =
        (json!({"resourceType": "Patient", "gender": "male"}), json!({"resourceType": "Patient"}));
    let other = json!({"resourceType": "Patient", "gender": "other"});
    let same = "compareToSourceId: it, compareToSourceExpression";
    let bench = |lines: [&serde_json::Value; 3]| {
        let text = lines.map(ToString::to_string).join("\n");
        Bench::new(move |_| Reply::of(200, "application/fhir+ndjson", &*text))
            .head("fixture: {id: it, resource: it.json}")
            .file("it.json", &bare.to_string())
    };
    // Comparing nothing with nothing is the one warning here.
    let all =
        format!("warning {{expression: \"{{all}}gender.where($this = 'other')\", {same}: gender}} => line 1");
    bench([&sound, &bare, &sound]).judges(READ, &all);
    let any = |result| format!("{result} {{expression: '{{any}}gender', {same}: gender}}");
    bench([&sound, &bare, &other]).judges(READ, &format!("{} => line 2", any("warning")));
    bench([&sound, &other, &other]).judges(READ, &format!("{} => line 1", any("fail")));
}
