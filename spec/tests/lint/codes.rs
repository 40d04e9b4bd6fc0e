//! Each code has a script that gives it and a twin that gives nothing.

use std::collections::BTreeSet;
use std::fs;

use assay_lint::{Code, Severity};
use assay_spec::{Reply, Stub, Workspace, project};
use serde_json::json;

use crate::{codes, lint, scripted};

/// In `<<wrong||right>>`, the script has the first and its twin the second.
#[rustfmt::skip]
const CASES: &[(&str, &str)] = &[
    ("script-unreadable", "test: {action: [READ<<||]>>}"),
    ("no-tests", "<<setup||test>>: {action: [READ]}"),
    ("test-unusable", "test: {<<modifierExtension||extension>>: [{url: 'urn:odd', valueBoolean: true}], action: [READ]}"),
    ("test-unusable", "test: [{action: [READ]}, {name: Later<<||, action: [READ]>>}]"),
    ("action-unusable", "test: {action: [operation: {type: <<reed||read>>, resource: Patient, params: /1}]}"),
    ("action-unusable", "test: {action: [READ, assert: {rule: {ruleId: <<Unheard||assertOKIfValueSet>>}}]}\nrule: {id: <<Unheard||assertOKIfValueSet>>, resource: r.groovy}"),
    ("action-unusable", "test: {action: [operation: {type: stub, body: {response: {status: <<99||204>>}}}]}"),
    ("action-unusable", "test: {action: [operation: {type: capabilities, requestHeader: {X<< ||->>App: a}}]}"),
    ("no-address", "test: {action: [operation: {type: read, resource: Patient<<||, params: /1>>}]}"),
    ("no-address", "test: {action: [operation: {type: update, body: {resourceType: Patient<<||, id: a>>}}]}"),
    ("no-address", "test: {action: [operation: {type: read, url: '<<ftp://127.0.0.1/||>>Patient/1'}]}"),
    ("no-body", "test: {action: [operation: {type: create, resource: Patient<<||, body: {resourceType: Patient}>>}]}"),
    ("no-body", "test: {action: [operation: {type: stub<<||, body: {response: {status: 204}}>>}]}"),
    ("no-response", "test: {action: [<<||READ, >>assert: {response: okay}]}"),
    ("id-unknown", "fixture: {id: p, resource: patient.json}\ntest: {action: [assert: {sourceId: <<q||p>>, resource: Patient}]}"),
    ("id-not-set", "test: {action: [READ, assert: {<<sourceId: later, ||>>response: okay}, operation: {type: search, resource: Flag, responseId: later}]}"),
    ("source-unfit", "fixture: {id: p, resource: patient.json}\ntest: {action: [assert: {sourceId: p, <<response: okay||resource: Patient>>}]}"),
    ("variable-unknown", "variable: {name: id, defaultValue: '1'}\ntest: {action: [operation: {type: read, url: 'Patient/${<<di||id>>}'}]}"),
    ("variable-unknown", "variable: {name: id, defaultValue: '1'}\ntest: {action: [READ, assert: {expression: id = %<<di||id>>}]}"),
    ("variable-unknown", "<<||variable: {name: family, defaultValue: A}>>\nfixture: {id: p, resource: holed.json}\ntest: {action: [operation: {type: create, sourceId: p}]}"),
    ("variable-unusable", "variable: [{name: a, defaultValue: '${b}'}, {name: b, defaultValue: '<<${a}||1>>'}]\ntest: {action: [operation: {type: read, url: 'Patient/${a}'}]}"),
    ("variable-unusable", "fixture: {id: p, resource: patient.json}\nvariable: {name: a, sourceId: p, expression: <<gender||id>>}\ntest: {action: [operation: {type: read, url: 'Patient/${a}'}]}"),
    ("expression-syntax", "test: {action: [READ, assert: {expression: 'name.exists(<<||)>>'}]}"),
    ("expression-syntax", "test: {action: [READ, assert: {path: 'fhir:Patient/fhir:id[<<||1]>>', operator: notEmpty}]}"),
    ("value-unusable", "test: {action: [READ, assert: {expression: id, operator: matches, value: '[0-9<<||]>>'}]}"),
    ("value-unusable", "test: {action: [READ, assert: {responseCode: <<2xx||200>>}]}"),
    ("value-unusable", "test: {action: [READ, assert: {resource: <<Pateint||Patient>>}]}"),
    ("value-unusable", "test: {action: [READ, assert: {requestMethod: <<fetch||get>>}]}"),
    ("profile-unknown", "profile: {id: base, reference: 'http://hl7.org/fhir/StructureDefinition/Patient'}\ntest: {action: [READ, assert: {validateProfileId: <<bass||base>>}]}"),
    ("subtest-unusable", "test: {action: [assert: {extension: [{url: 'https://fhir-crucible.github.io/testscript-engine-ig/StructureDefinition/assert-subtest', extension: [{url: testName, valueString: <<Broken||Inner>>}]}]}]}"),
    ("file-missing", "test: {action: [READ, assert: {javascript: <<absent||check>>.js}]}"),
    ("fixture-missing", "fixture: {id: p, resource: <<absent||patient>>.json}\ntest: {action: [operation: {type: create, sourceId: p}]}"),
    ("fixture-malformed", "fixture: {id: p, resource: <<cut||patient>>.json}\ntest: {action: [operation: {type: create, resource: Patient, sourceId: p}]}"),
    ("fixture-invalid", "test: {action: [operation: {type: create, body: {resourceType: Patient, gender: <<f||female>>}}]}"),
    ("fixture-invalid", "test: {action: [operation: {type: create, body: {resourceType: Patient, gender: f}}, assert: {responseCode: <<201||400>>}]}"),
    ("fixture-not-checked", "fixture: {id: m, resource: <<many||one>>.hl7}\ntest: {action: [READ]}"),
    ("profile-unavailable", "test: {action: [READ, assert: {validateProfileId: 'http://hl7.org/fhir/StructureDefinition/<<elsewhere||Patient>>'}]}"),
    ("expression-unfit", "test: {action: [READ, assert: {expression: <<nmae||name>>.exists()}]}"),
    ("cannot-fail", "test: {action: [READ, assert: {expression: name.count() <<>=||> >> 0}]}"),
    ("cannot-fail", "test: {action: [READ, assert: {expression: name<<.exists()||>>, operator: notEmpty}]}"),
    ("cannot-fail", "test: {action: [READ, assert: {responseCode: <<600||400>>, operator: lessThan}]}"),
    ("cannot-fail", "test: {action: [READ, assert: {expression: name.exists() or <<name||link>>.empty()}]}"),
    ("value-unchecked", "test: {action: [READ, assert: {response: okay<<, value: fine||>>}]}"),
    ("irregular", "test: {action: [operation: {type: search, resource: <<Pateint||Patient>>}]}"),
    ("irregular", "test: {action: [operation: {<<||type: read, >>url: Patient/1}]}"),
    ("real-identifier", "test: {action: [operation: {type: create, body: {resourceType: Patient, identifier: [{system: 'http://hl7.org/fhir/sid/us-ssn', value: <<078||666>>-05-1120}]}}]}"),
    ("real-telephone", "test: {action: [operation: {type: create, body: {resourceType: Patient, telecom: [{system: phone, value: +1 202 <<456 1414||555 0142>>}]}}]}"),
];

const MESSAGE: &str = "MSH|^~\\&|A|B|C|D|20200115||ACK^A01^ACK|1|P|2.5\rMSA|AA|1\r";

fn twins(case: &str) -> [Workspace; 2] {
    [0, 1].map(|side| {
        let (start, rest) = case.split_once("<<").unwrap();
        let choose = |part: &str| {
            let (choices, after) = part.split_once(">>").unwrap();
            format!("{}{after}", choices.split("||").nth(side).unwrap())
        };
        let script = format!("{start}{}", rest.split("<<").map(choose).collect::<String>());
        let workspace = scripted(&script);
        workspace.write("patient.json", r#"{"resourceType": "Patient", "id": "1"}"#);
        workspace.write("holed.json", r#"{"resourceType": "Patient", "name": [{"family": "${family}"}]}"#);
        workspace.write("cut.json", r#"{"resourceType": "Patient", "#);
        workspace.write("check.js", "JSON.parse(context.taskResult).id === '1'");
        workspace.write(
            "broken.yaml",
            "resourceType: TestScript\nname: Broken\ntest: {action: {assert: {response: okay}}}",
        );
        workspace.write("one.hl7", MESSAGE);
        workspace.write(
            "inner.yaml",
            "resourceType: TestScript\nname: Inner\ntest: {action: {operation: {type: capabilities}}}",
        );
        if script.contains("many.hl7") {
            workspace.write("many.hl7", MESSAGE.repeat(400_000));
        }
        workspace
    })
}

fn is_error(code: &str) -> bool {
    Code::ALL.iter().find(|it| it.as_str() == code).unwrap().severity() == Severity::Error
}

#[test]
fn a_script_gives_the_code_and_its_twin_gives_none() {
    let mut wrong = Vec::new();
    for (code, case) in CASES {
        let flawed = if is_error(code) { (vec![*code], "error", 3) } else { (vec![*code], "warning", 0) };
        for (workspace, expected) in twins(case).iter().zip([flawed, (vec![], "pass", 0)]) {
            let run = lint(workspace, &["s.yaml"]);
            if (codes(&run.scripts()[0]), run.script_results()[0], run.code) != expected {
                wrong.push(format!("{expected:?} from {case}\n{}", run.console));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_run_bears_out_each_error() {
    let server = Stub::start(|request| match request.method == "POST" && request.text().is_empty() {
        true => Reply::empty(400),
        false => Reply::json(200, &json!({"resourceType": "Patient", "id": "1"})),
    });
    let mut wrong = Vec::new();
    for (code, case) in CASES.iter().filter(|(code, _)| is_error(code)) {
        for (workspace, is_flawed) in twins(case).iter().zip([true, false]) {
            let options = ["--fhir-version", "4.0", "--disposable", "--client", "play"];
            let run = workspace.run(&[&["s.yaml", "--url", &server.url()], &options[..]].concat());
            if matches!(run.script_results()[0], "error" | "skip") != is_flawed {
                wrong.push(format!("{code}, flawed: {is_flawed}: {case}\n{}", run.console));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_code_has_a_case_and_is_in_the_manual() {
    let all: BTreeSet<&str> = Code::ALL.iter().map(|code| code.as_str()).collect();
    assert_eq!(BTreeSet::from_iter(CASES.iter().map(|(code, _)| *code)), all);
    let manual = fs::read_to_string(project().join("docs/lint.md")).unwrap();
    for (heading, are_errors) in [("## Errors\n", true), ("## Warnings\n", false)] {
        let section = manual.split(heading).nth(1).unwrap().split("\n## ").next().unwrap();
        let listed: BTreeSet<&str> =
            section.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
        assert_eq!(listed, all.iter().copied().filter(|code| is_error(code) == are_errors).collect());
    }
}
