//! Section G: the TestReport.

use assay_spec::list;
use serde_json::Value;

use crate::bench::{Bench, ONE_TEST, READ};

fn report_of(bench: Bench, script: &str) -> Value {
    let bench = bench.flags(&["--report-fhir", "reports"]);
    bench.run(script);
    serde_json::from_str(&bench.workspace.read("reports/TestReport-script.json")).unwrap()
}

fn actions(section: &Value) -> String {
    let show = |action: &Value| {
        let (kind, part) = action.as_object().unwrap().iter().next().unwrap();
        format!("{kind} {}", part["result"].as_str().unwrap())
    };
    list(&section["action"]).iter().map(show).collect::<Vec<_>>().join(", ")
}

/// One test for each letter: it passes, warns, fails, is an error, or is skipped.
fn tests(letters: &str) -> String {
    let test = |letter| {
        let assert = match letter {
            'p' => "response: okay",
            'w' => "response: gone, warningOnly: true",
            'f' => "response: gone",
            'e' => "response: nonsense",
            _ => "operator: manualEval",
        };
        format!("- action: [{READ}, assert: {{{assert}}}]\n")
    };
    format!("test:\n{}", letters.chars().map(test).collect::<String>())
}

#[test]
fn rule_72_the_report_mirrors_the_scripts_actions() {
    let bench = Bench::new().head(
        "
        fixture: [{resource: patient.json, autocreate: true, autodelete: true}]
        setup: {action: [operation: {type: get, url: x}]}
        teardown: {action: [operation: {type: get, url: status/500}]}",
    );
    let url = bench.server.url();
    let report = report_of(bench, &tests("pwfes"));
    assert_eq!(
        [actions(&report["setup"]), actions(&report["teardown"])],
        ["operation pass", "operation fail"]
    );
    assert_eq!(
        list(&report["test"]).iter().map(actions).collect::<Vec<_>>(),
        ["pass", "warning", "fail", "error", "skip"].map(|result| format!("operation pass, assert {result}"))
    );
    assert_eq!(report["status"], "completed");
    let participants = list(&report["participant"]);
    assert_eq!(participants.iter().map(|one| &one["type"]).collect::<Vec<_>>(), ["test-engine", "server"]);
    assert_eq!(participants[1]["uri"], url);
    let stopped = report_of(Bench::new(), "test: [action: [assert: {defaultManualCompletion: stop}]]");
    assert_eq!(stopped["status"], "stopped");
}

#[test]
fn rule_72_the_script_is_a_reference_up_to_r4b_and_then_a_canonical() {
    for version in ["3.0", "4.0", "4.3", "5.0"] {
        let bench = Bench::new().flags(&["--fhir-version", version]).head("id: s\nurl: http://example.org/s");
        let script = &report_of(bench, ONE_TEST)["testScript"];
        assert!(
            if version == "5.0" { script == "http://example.org/s" } else { script["reference"].is_string() },
            "{script}"
        );
    }
}

#[test]
fn rule_72_credentials_are_masked() {
    let bench = Bench::new().flags(&["--header", "Authorization: Bearer sesame-1234"]);
    let script = format!(
        "test: [action: [{READ}, assert: {{direction: request, headerField: Authorization, value: x}}]]"
    );
    let report = report_of(bench, &script).to_string();
    assert!(report.contains("****") && !report.contains("sesame"), "{report}");
}

#[test]
fn rule_73_the_result_is_pass_fail_or_pending() {
    let refused = "{action: [operation: {type: get, url: status/500}]}";
    for (script, result) in [
        (tests("pw"), "pass"),
        (tests("pf"), "fail"),
        (tests("pe"), "fail"),
        (tests("ps"), "pending"),
        (format!("setup: {refused}\n{ONE_TEST}"), "fail"),
        (format!("teardown: {refused}\n{ONE_TEST}"), "pass"),
    ] {
        assert_eq!(report_of(Bench::new(), &script)["result"], result, "{script}");
    }
    let skipped = report_of(
        Bench::new(),
        "variable: [name: needed]\ntest: [action: [operation: {type: get, url: '${needed}'}]]",
    );
    assert_eq!(skipped["result"], "pending");
    assert!(skipped.to_string().contains("--var needed"));
}

#[test]
fn rule_73_a_test_takes_its_worst_action() {
    let worsening = [
        "response: okay",
        "response: gone, warningOnly: true",
        "operator: manualEval",
        "response: nonsense",
        "response: gone",
    ];
    let test = |count| {
        let asserts = worsening[..count]
            .iter()
            .rev()
            .map(|assert| format!(", assert: {{{assert}, stopTestOnFail: false}}"));
        format!("- action: [{READ}{}]\n", asserts.collect::<String>())
    };
    let run =
        Bench::new().run(&format!("test:\n{}- name: no actions", (1..=5).map(test).collect::<String>()));
    assert_eq!(run.test_results(), ["pass", "warning", "skip", "error", "fail", "skip"]);
}

#[test]
fn rule_74_the_score_is_the_percentage_of_tests_passed() {
    let nearly_all = "p".repeat(299) + "f";
    for (letters, score, result) in
        [("pw", 100, "pass"), ("pwfs", 50, "fail"), ("pwps", 75, "pending"), (&nearly_all, 99, "fail")]
    {
        let report = report_of(Bench::new(), &tests(letters));
        assert_eq!(
            (report["score"].as_f64().unwrap() as u32, report["result"].as_str().unwrap()),
            (score, result)
        );
    }
    assert!(report_of(Bench::new(), "title: No tests")["score"].is_null());
}
