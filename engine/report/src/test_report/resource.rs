//! The resource. From STU3 to R5, only the type of `testScript` differs in what is written here.

use assay_record::{ActionKind, Notice, Phase, RunStart, ScriptRecord, ScriptStart, TestResult, Verdict};
use chrono::{SecondsFormat, TimeDelta};
use serde::Serialize;
use serde_json::{Number, Value, json};

use super::actions::{self, Action, Outcome};
use super::narrative::Narrative;
use super::values;
use crate::explain::causes;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestReport {
    resource_type: &'static str,
    text: Narrative,
    name: String,
    status: &'static str,
    test_script: Value,
    result: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<Number>,
    tester: &'static str,
    issued: String,
    participant: Vec<Value>,
    #[serde(skip_serializing_if = "Section::is_empty")]
    setup: Section,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    test: Vec<Section>,
    #[serde(skip_serializing_if = "Section::is_empty")]
    teardown: Section,
}

#[derive(Default, Serialize)]
struct Section {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    action: Vec<Action>,
}

impl Section {
    fn is_empty(&self) -> bool {
        self.action.is_empty()
    }
}

impl TestReport {
    pub fn new(run: &RunStart, run_notices: &[Notice], script: &ScriptRecord) -> TestReport {
        let ScriptRecord { start, tests, end, .. } = script;
        let in_phase = |phase| tests.iter().filter(move |test| test.phase == phase);
        let failed_fixture = in_phase(Phase::Setup)
            .flat_map(causes)
            .find(|action| action.kind == ActionKind::Fixture && !action.result.is_passing());
        let mirror = |test| actions::mirror(test, end.obstacle.as_ref().or(failed_fixture));
        let section =
            |phase| Section { action: in_phase(phase).flat_map(mirror).collect(), ..Section::default() };
        let test = |test| Section {
            action: mirror(test),
            name: values::string(&test.name),
            description: test.description.as_deref().and_then(values::string),
        };

        let mut setup = section(Phase::Setup);
        // With nothing to mirror, no position can be upset, and a program can find the reason here.
        if let Some(obstacle) = end.obstacle.as_ref().filter(|_| tests.is_empty()) {
            setup.action.push(Action::Operation(Outcome::new(obstacle.result, &actions::account(obstacle))));
        }
        let name = values::string(&start.title).or_else(|| values::string(&start.path));
        let name = name.unwrap_or_else(|| "TestScript".into());
        let elapsed = TimeDelta::microseconds(end.elapsed_micros.try_into().unwrap_or_default());
        let ended = start.started.checked_add_signed(elapsed).unwrap_or(start.started);
        TestReport {
            resource_type: "TestReport",
            text: Narrative::new(run, run_notices, script),
            test_script: test_script(start, &name),
            name,
            status: if end.stopped { "stopped" } else { "completed" },
            result: match end.result {
                Verdict::Fail | Verdict::Error => "fail",
                Verdict::Pass | Verdict::Warning if !end.stopped => "pass",
                _ => "pending",
            },
            score: score(in_phase(Phase::Test)),
            tester: "Assay",
            issued: ended.to_rfc3339_opts(SecondsFormat::Secs, true),
            participant: participants(run, start),
            setup,
            test: in_phase(Phase::Test).map(test).collect(),
            teardown: section(Phase::Teardown),
        }
    }
}

/// A Reference up to R4B, and a canonical from R5.
fn test_script(start: &ScriptStart, name: &str) -> Value {
    let url = start.url.as_deref().and_then(values::canonical);
    if !matches!(&*start.fhir_version, "3.0" | "4.0" | "4.3") {
        return url.map_or_else(|| values::urn("script", &start.path).into(), Value::from);
    }
    let id = start.id.as_deref().filter(|id| values::is_id(id));
    let members = [
        id.map(|id| ("reference", json!(format!("TestScript/{id}")))),
        url.map(|url| ("identifier", json!({"system": "urn:ietf:rfc:3986", "value": url}))),
        Some(("display", json!(name))),
    ];
    members.into_iter().flatten().collect()
}

fn participants(run: &RunStart, start: &ScriptStart) -> Vec<Value> {
    let display = values::string(&format!("Assay {}", run.engine_version));
    let uri = values::urn("engine", &run.engine_version);
    let mut all = vec![json!({"type": "test-engine", "uri": uri, "display": display})];
    for server in start.servers.iter().filter(|server| !server.is_empty()) {
        let uri = values::uri(server).map_or_else(|| values::urn("server", server), str::to_owned);
        let participant = json!({"type": "server", "uri": uri});
        if !all.contains(&participant) {
            all.push(participant);
        }
    }
    all
}

/// The percentage of tests passed, rounded down so that 100 means all of them.
fn score<'a>(tests: impl Iterator<Item = &'a TestResult>) -> Option<Number> {
    let (passed, count) = (tests.filter(|test| test.result != Verdict::Omit))
        .fold((0u64, 0u64), |(passed, count), test| {
            (passed + u64::from(test.result.is_passing()), count + 1)
        });
    let hundredths = (passed * 10_000).checked_div(count)?;
    if hundredths % 100 == 0 {
        Some((hundredths / 100).into())
    } else {
        Number::from_f64(hundredths as f64 / 100.0)
    }
}
