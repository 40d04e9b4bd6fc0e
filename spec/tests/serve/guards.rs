//! Who the page's server answers, and what it gives away.

use std::time::Duration;

use assay_spec::{Reply, Stub};
use serde_json::{Value, json};

use crate::Served;

fn finished(served: &Served, order: Value) -> Vec<Value> {
    let started = served.call("start", order);
    let (mut all, mut from) = (Vec::new(), json!(0));
    loop {
        let answer = served.call("changes", json!({"run": started["runs"][0], "from": from}));
        all.extend(answer["changes"].as_array().unwrap_or_else(|| panic!("{started} {answer}")).clone());
        if !answer["summary"].is_null() {
            return all;
        }
        from = answer["next"].clone();
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_request_needs_the_token_the_host_and_the_origin() {
    let served = Served::ward(&[]);
    let (token, host) = (served.token(), served.host());
    assert!(host.starts_with("127.0.0.1:") && token.len() == 32 && token != Served::ward(&[]).token());
    for path in ["GET /", "POST /api/state"] {
        let status = |query: &str, headers: &str| served.ask(&format!("{path}?{query}"), headers, "").0;
        let own = format!("token={token}");
        assert_eq!([status(&own, ""), status(&own, &format!("Origin: http://{host}\r\n"))], [200, 200]);
        for query in ["", "token=", &own[..own.len() - 1]] {
            assert_eq!(status(query, ""), 403);
        }
        for header in [
            "Origin: http://example.org",
            "Origin: null",
            "Origin: http://127.0.0.1:1",
            "Host: example.org",
            "Host: localhost:1",
        ] {
            assert_eq!(status(&own, &format!("{header}\r\n")), 403, "{header}");
        }
    }
    assert_eq!(served.ask(&format!("GET /api/stop?token={token}"), "", "").0, 404);
}

#[test]
fn no_file_outside_the_suites_is_served_or_run() {
    let served = Served::ward(&[]);
    served.workspace.write("other.yaml", served.workspace.read("ward/admit.yaml"));
    served.workspace.write("private.yaml", "sandbox: true");
    assert!(served.call("source", json!({"file": "ward/admit.yaml"}))["text"].is_string());
    let sandbox = json!({"presets": ["sandbox"]});
    for (name, asked) in [
        ("source", json!({"file": "other.yaml"})),
        ("source", json!({"file": "ward/../other.yaml"})),
        ("suite", json!({"target": "."})),
        ("start", json!({"targets": ["other.yaml"], "server": sandbox})),
        ("start", json!({"targets": ["ward"], "server": {"presets": ["private.yaml"]}})),
        ("changes", json!({"run": "../../ward", "from": 0})),
        ("rerun", json!({"run": "..", "onlyFailed": false})),
    ] {
        assert!(served.call(name, asked.clone())["fault"].is_string(), "{name} {asked}");
    }
    assert_eq!(served.ask(&format!("GET /other.yaml?token={}", served.token()), "", "").0, 404);
}

#[test]
fn credentials_stay_with_their_server_and_guards_with_the_command_line() {
    let [own, other] = [(); 2].map(|()| Stub::start(|_| Reply::empty(200)));
    let served = Served::ward(&["--url", &own.url(), "-H", "Authorization: Bearer very-private"]);
    let order = |server: &Stub, script| json!({"targets": ["ward"], "script": script, "test": 1, "server": {"url": server.url()}, "variables": {"--allow-commands": ""}});
    for (server, is_sent) in [(&own, true), (&other, false)] {
        let changes = finished(&served, order(server, "by-hand.yaml"));
        assert_eq!(server.everything()[0].header("Authorization").is_some(), is_sent);
        assert!(!json!(changes).to_string().contains("very-private"));
    }
    served.workspace.write(
        "ward/run.yaml",
        "resourceType: TestScript\ntest: {action: {operation: {type: command, program: cargo}}}",
    );
    assert!(json!(finished(&served, order(&own, "run.yaml"))).to_string().contains("pass --allow-commands"));
}

#[test]
fn the_assert_that_a_value_gives_holds_when_it_is_pasted() {
    let patient = json!({"resourceType": "Patient", "text": {"status": "empty", "div": "<div xmlns=\"http://www.w3.org/1999/xhtml\">a</div>"},
        "deceasedBoolean": false, "name": [{"given": ["O'B \"x\"", "é: #1"]}], "contained": [{"resourceType": "Basic", "id": "b"}]});
    let bodies = [
        ("application/fhir+json", patient.to_string(), 6),
        ("application/json", r#"{"a b": [1.50, {"c": true}], "d": "x"}"#.into(), 3),
        ("text/xml", r#"<s:E xmlns:s="urn:s"><s:B n="1"><v>a</v><v>b &amp; c</v></s:B></s:E>"#.into(), 3),
    ];
    for (media_type, body, count) in bodies {
        let (served, server) = (Served::ward(&[]), Stub::start(move |_| Reply::of(200, media_type, &*body)));
        let script = "resourceType: TestScript\ntest:\n  action:\n  - operation: {type: get, url: it}\n";
        served.workspace.write("ward/it.yaml", script);
        let changes = finished(
            &served,
            json!({"targets": ["ward"], "script": "it.yaml", "server": {"url": server.url()}}),
        );
        let exchange =
            changes.iter().map(|it| &it["test"]["actions"][0]["exchange"]).find(|id| id.is_number());
        let run = &served.call("history", json!({}))["runs"][0]["name"];
        let probed = served.call("exchange", json!({"run": run, "exchange": exchange, "version": "4.0"}));
        let values = probed["bodies"][0]["values"].as_array().unwrap();
        let asserts: String =
            values.iter().map(|it| format!("  {}\n", it["assert"].as_str().unwrap())).collect();
        assert_eq!(values.len(), count, "{asserts}");
        for (asserts, result) in
            [(asserts.clone(), "pass"), (asserts.replace("value: \"", "value: \"0x"), "fail")]
        {
            served.workspace.write("pasted.yaml", script.to_owned() + &asserts);
            let run = served.workspace.run(&["pasted.yaml", "--url", &server.url()]);
            assert_eq!(run.test_results(), [result], "{asserts}{}", run.console);
        }
    }
}

#[cfg(unix)]
#[test]
fn ending_the_page_ends_its_run_in_good_order() {
    let mut served = Served::ward(&[]);
    served.call(
        "start",
        json!({"targets": ["ward"], "script": "by-hand.yaml", "server": {"presets": ["sandbox"]}}),
    );
    while served.call("state", json!({}))["questions"] == json!([]) {
        std::thread::sleep(Duration::from_millis(20));
    }
    assert!(
        std::process::Command::new("kill").arg(served.process.id().to_string()).status().unwrap().success()
    );
    assert!(served.process.wait().unwrap().success());
    assert_eq!(served.workspace.assay(&["report"]).output().unwrap().status.code(), Some(130));
}
