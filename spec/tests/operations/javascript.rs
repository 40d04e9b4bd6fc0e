//! JavaScript as an operation and as an assert.

use assay_spec::{Reply, Stub};
use serde_json::json;

use crate::{ADMIT, Bench};

fn running(code: &str) -> String {
    format!("{{type: javascript, code: {code:?}}}")
}

/// What the code gives to `callback`, or its error.
fn result_of(bench: &Bench, code: &str) -> String {
    let actions = vec![
        format!("operation: {}", running(code)),
        "assert: {javascript: callback(context.taskResult)}".into(),
    ];
    let run = bench.run_tests(&[actions]);
    let first = run.actions().find(|action| action["result"] != "pass").expect(&run.console);
    first["message"].as_str().unwrap().to_owned()
}

#[test]
fn a_request_is_sent_and_its_body_is_the_result() {
    let stub = Stub::start(|_| Reply::json(200, &json!({"resourceType": "Bundle", "type": "searchset"})));
    let code = format!(
        "var request = HTTP.create('GET', '{}/Patient/');\nrequest.setHeader('Accept', 'application/fhir+json');
        result = request.send();\ncallback(result.body);",
        stub.url()
    );
    let bench = Bench::default().options(&["--url", &stub.url()]);
    bench.judges(&running(&code), "pass {resource: Bundle}\nfail {expression: type = 'batch'}");
    assert_eq!(stub.requests()[0].header("Accept"), Some("application/fhir+json"));
    assert_eq!(bench.replayed().test_results(), ["pass", "fail"]);
    assert_eq!(stub.requests().len(), 2);

    let swallowed = running(&format!("try {{ {code} }} catch {{}}"));
    Bench::default().ends(&[&format!("operation: {swallowed}")], "error", "--allow-host");
    let write =
        running("try { HTTP.create('post', 'Patient').setBody({resourceType: 'Patient'}).send() } catch {}");
    bench.options(&["--read-only"]).ends(&[&format!("operation: {write}")], "skip", "--read-only");
    assert_eq!(stub.requests().len(), 2);
}

#[test]
fn an_assert_fails_with_what_it_gives_to_callback() {
    let bench = Bench::default();
    bench.judges(
        &running("callback({beds: 2})"),
        "pass {javascript: 'if (JSON.parse(context.taskResult).beds != 2) callback(\"not two\")'}
        fail {javascript: 'if (JSON.parse(context.taskResult).beds != 3) callback(\"not three\")'}
        pass {javascript: JSON.parse(context.taskResult).beds == 2}
        fail {javascript: JSON.parse(context.taskResult).beds == 3}
        error {javascript: JSON.parse(context.taskResult).beds}
        error {javascript: '(async () => { null.x; callback() })()'}
        error {javascript: lost.js}",
    );
    for (code, objection) in [
        (
            r#"context.map.set("PID.5.1", "Tester"); callback("PID.5.1: " + context.map.get("PID.5.1"));"#,
            "PID.5.1: Tester",
        ),
        (
            r#"map.set("PID.5", {given: "John"}); callback("Given: " + context.map.get("PID.5").given);"#,
            "Given: John",
        ),
        (
            r#"callback(`${map.has("own")} ${map.get("own")} ${map.has("earlier")} ${map.get("earlier")}`)"#,
            "true 1 false null",
        ),
    ] {
        let [earlier, own] =
            ["earlier", "own"].map(|key| format!("operation: {}", running(&format!("map.set('{key}', 1)"))));
        bench.ends(&[&earlier, &own, &format!("assert: {{javascript: {code:?}}}")], "fail", objection);
    }
}

#[test]
fn the_parsers_read_as_asserts_do() {
    let bench = Bench::default().file("it.hl7", ADMIT);
    let bench =
        bench.head("fixture: {id: it, resource: it.hl7}\nvariable: {name: who, defaultValue: Testone}");
    for (expression, expected) in [
        ("HL7.parse(context.source('it')).get('PID.5.2')", "Invented"),
        ("HL7.parse(context.source('it')).setRaw('PID.3', 'a~b').getAll('PID.3[*]')", r#"["a","b"]"#),
        ("HL7.parse(context.source('it')).set('PID.3', 'a~b').getAll('PID.3[*]')", r#"["a~b"]"#),
        ("HL7.parse(context.source('it')).get('PDI.3')", "PDI"),
        ("HL7.parse('nonsense')", "the text is no HL7 v2 message"),
        ("XML.parse('<a><b c=\"1\">x</b><b/></a>').getAll('/a/b/@c | /a/b[1]')", r#"["x","1"]"#),
        ("XML.parse('<a>')", "cannot be read as XML"),
        ("JSON.path({a: [{b: 1}, {b: true}]}, '$.a[*].b')", "[1,true]"),
        (
            "FHIRPath.evaluate({resourceType: 'Patient', name: [{family: 'Testone'}]}, 'name.where(family = %who)')",
            r#"[{"family":"Testone"}]"#,
        ),
        ("context.variable('who') + context.variable('CxActionIteration')", "Testone1"),
        ("context.variable('whom')", "did you mean `who`"),
    ] {
        let result = result_of(&bench, &format!("callback({expression})"));
        assert!(result.contains(expected), "{expression}: {result}");
    }
    bench.ends(
        &[&format!("operation: {}", running("log('seen', {n: 1}); console.log(2)"))],
        "pass",
        "log: seen {\"n\":1}\nlog: 2",
    );
}

#[test]
fn chance_and_the_time_follow_from_the_run() {
    let with = |seed| {
        let bench = Bench::default().options(&["--seed", seed, "--clock", "2031-02-03T04:05:06Z"]);
        result_of(
            &bench,
            "callback([new Date().toISOString(), new Date(0).getTime(), Math.random(), Math.random()].join())",
        )
    };
    let first = with("1");
    let parts: Vec<_> = first.split(',').collect();
    assert!(parts[..2] == ["2031-02-03T04:05:06.000Z", "0"] && parts[2] != parts[3], "{first}");
    assert!(first == with("1") && first != with("2"));
}

#[test]
fn an_endless_loop_or_allocation_is_an_error_at_its_line() {
    for (line, limit, text) in [
        ("while (true) {}", "timeout: 200ms", "line 2 of the code: the code was still running after 200ms"),
        ("while (true) all = [all]", "memory: 8", "line 2 of the code: the code needs more than 8 MiB"),
        ("all.x.y", "memory: 8", "line 2 of the code: TypeError"),
    ] {
        let operation = format!(
            "operation:\n      type: javascript\n      {limit}\n      code: |\n        var all = [];\n        {line}"
        );
        let run = Bench::default().ends(&[&operation], "error", text);
        assert_eq!(run.actions().next().unwrap()["line"], 10);
    }
    let flood = "operation: {type: javascript, memory: 2, code: \"for (;;) callback('x'.repeat(99999))\"}";
    Bench::default().ends(&[flood], "error", "results are more than 2 MiB");
}

#[test]
fn a_transform_is_tested_on_a_golden_folder() {
    const TRANSFORM: &str = "import {WARD} from './lib/wards.js';
export function transform(text) {
  const message = HL7.parse(text);
  if (message.get('MSH.10') == 'drop') return null;
  if (message.get('MSH.10') == 'throw') throw new RangeError('no such ward');
  return [message.set('PID.3.4', WARD), 'second'];
}";
    let case = |id| ADMIT.replace("|7|", &format!("|{id}|"));
    let bench = Bench::default().file("it.js", TRANSFORM).file("lib/wards.js", "export const WARD = 'W&1'");
    let expected = format!("{}\nsecond", ADMIT.replace("^^^A", r"^^^W\T\1"));
    for (name, input, expected) in [
        ("a", case("7"), &*expected),
        ("b", case("drop"), ""),
        ("c", case("8"), &expected),
        ("d", case("throw"), ""),
    ] {
        bench.workspace.write(&format!("cases/{name}.hl7"), input);
        bench.workspace.write(&format!("cases/{name}.expected.hl7"), expected);
    }
    let script = "resourceType: TestScript
test:
  forEach: cases
  action:
    - operation: {type: javascript, code: it.js, function: transform, sourceId: input}
    - assert: {golden: bytes}";
    bench.workspace.write("script.yaml", script);
    let run = bench.workspace.run(&["script.yaml"]);
    assert_eq!(run.test_results(), ["pass", "pass", "fail", "error"], "{}", run.console);
    assert!(
        run.says("line 5 of it.js: RangeError: no such ward") && !run.console.contains("Testpatient"),
        "{run:?}"
    );
}

#[test]
fn code_reads_nothing_outside_its_suite() {
    let bench =
        Bench::default().file("secret.js", "export default 1").file("suite/own.js", "export default 1");
    for (file, result) in [("./own.js", "pass"), ("../secret.js", "error"), ("fs", "error")] {
        let operation = running(&format!("import it from '{file}'"));
        bench.workspace.write(
            "suite/script.yaml",
            format!("resourceType: TestScript\ntest: {{action: {{operation: {operation}}}}}"),
        );
        assert_eq!(bench.workspace.run(&["suite"]).test_results(), [result], "{file}");
    }
}
