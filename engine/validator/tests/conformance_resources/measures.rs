//! Measures and their reports.

use serde_json::{Value, json};

use crate::common::with;
use crate::{OTHER, fails, passes};

fn concept(code: &str) -> Value {
    json!({"coding": [{"system": "http://fhir-assay.example/codes", "code": code}]})
}

#[test]
fn a_stratifier_names_cql_that_its_library_defines() {
    // <library><statements><def name="Age"/></statements></library>
    let elm = "PGxpYnJhcnk+PHN0YXRlbWVudHM+PGRlZiBuYW1lPSJBZ2UiLz48L3N0YXRlbWVudHM+PC9saWJyYXJ5Pg==";
    let library = [
        json!({"resourceType": "Library", "url": OTHER, "content": [{"contentType": "application/elm+xml", "data": elm}]}),
    ];
    let measure = |name: &str| {
        let stratifier = json!({"criteria": {"language": "text/cql", "expression": name}});
        json!({"resourceType": "Measure", "status": "draft", "library": [OTHER], "group": [{"stratifier": [stratifier]}]})
    };
    passes(&library, measure("Age"));
    fails(&library, measure("Height"), "measure-criteria", "Measure.group[0].stratifier[0].criteria");
    fails(&[], measure("Age"), "measure-criteria", "Measure.group[0].stratifier[0].criteria");
}

#[test]
fn a_measure_report_follows_its_measure() {
    let measure = [
        json!({"resourceType": "Measure", "url": OTHER, "scoring": concept("proportion"), "group": [{"population": [{"code": concept("seen")}]}]}),
    ];
    let population = |code: &str| json!({"code": concept(code), "count": 1});
    let report = |changes: Value| {
        let group =
            with(json!({"population": [population("seen")], "measureScore": {"value": 0.5}}), changes);
        json!({"resourceType": "MeasureReport", "status": "complete", "type": "summary", "measure": OTHER, "period": {"start": "2020"}, "group": [group]})
    };
    passes(&measure, report(json!({})));
    for (changes, code, place) in [
        (json!({"population": null}), "missing", ""),
        (json!({"population": [population("other")]}), "unmatched", ".population[0]"),
        (json!({"population": [population("seen"), population("seen")]}), "unmatched", ".population[1]"),
        (json!({"measureScore": null}), "score", ""),
        (json!({"measureScore": {"value": 2}}), "score", ".measureScore.value"),
        (json!({"measureScore": {"value": 1, "unit": "%"}}), "score", ".measureScore.unit"),
    ] {
        fails(
            &measure,
            report(changes),
            &format!("measure-report-{code}"),
            &format!("MeasureReport.group[0]{place}"),
        );
    }
    let listing = with(report(json!({})), json!({"type": "subject-list"}));
    fails(&measure, listing, "measure-report-subjects", "MeasureReport.group[0].population[0]");
}
