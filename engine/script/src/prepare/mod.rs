//! From a script to a plan: fixtures resolved, `common` expanded, inputs bound.

mod connections;
mod golden;
mod inputs;
mod rounds;
mod select;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use assay_fhir::FhirVersion;
use rustc_hash::{FxHashMap, FxHashSet};

pub use connections::ConnectionUse;
pub use golden::Case;
pub use select::Selection;

use self::steps::Expander;
use crate::load::load_script;
use crate::{
    Action, Adaptations, Body, Controls, Fixture, Found, Operation, Place, Problem, Resolved, Script, Source,
    Suite, Task, Template, Values, Variable,
};

pub struct Plan {
    pub script: Script,
    pub suite: Arc<Suite>,
    /// From the suite's root, with `/` between its parts.
    pub path: String,
    pub loads_data: bool,
    /// No other script may run while it does.
    pub runs_alone: bool,
    /// Which repetition of its suite it belongs to, from 0, and whether it is the first or the last script of that.
    pub suite_round: u32,
    pub opens_suite: bool,
    pub closes_suite: bool,
    /// How many sets of generated values one round of it takes, beside its own.
    inner_instances: u64,
    opens_with_new_values: bool,
    /// The version of FHIR that its suite declares.
    pub fhir_version: Option<FhirVersion>,
    pub adaptations: Adaptations,
    /// What each of the script's fixtures names.
    pub fixtures: Vec<Result<Resolved, Problem>>,
    /// The values that the user and the manifest give to variables.
    pub values: BTreeMap<String, String>,
    pub setup: Option<Stage>,
    pub tests: Vec<Stage>,
    pub teardown: Option<Stage>,
    /// Every `requestId` and `responseId`.
    exchange_ids: FxHashSet<String>,
    fixture_indexes: FxHashMap<String, usize>,
    variable_indexes: FxHashMap<String, usize>,
}

/// A setup, a test or a teardown, ready to run.
pub struct Stage {
    pub name: String,
    pub description: Option<String>,
    pub steps: Vec<Step>,
    /// Its index among the script's tests, which `forEach` can make several stages of.
    pub written_as: usize,
    /// The file that it runs for.
    pub case: Option<Case>,
    pub controls: Controls,
    /// The number of its first set of generated values, whatever else is selected. The script starts with 0.
    pub first_instance: u64,
    /// How many sets each repetition takes.
    pub instances_each: u64,
    pub fault: Option<Problem>,
    /// Why it is left out by choice.
    pub omitted: Option<String>,
    pub at: Place,
}

/// An operation and the asserts that follow it. A stage's first step may have asserts alone.
#[derive(Default)]
pub struct Step {
    pub actions: Vec<Planned>,
    pub omitted: bool,
    /// Of its sets of generated values, within a repetition of its stage.
    pub first_instance: u64,
}

pub struct Planned {
    pub action: Arc<Action>,
    /// Its index among the actions that its stage lists. The actions of a `common` block share one.
    pub index: u32,
    /// Its number in the whole plan, which seeds its random values whatever else is selected. Operations are
    /// counted apart, so that a new assert changes no request.
    pub site: u32,
    /// The number of the `common` call that it is part of.
    pub call_site: u32,
    pub parameters: Option<Arc<[(String, Template)]>>,
    /// What is checked in place of the rules that it calls.
    pub rules: Vec<Rule>,
    /// Why it cannot run as written.
    pub fault: Option<String>,
}

pub struct Rule {
    pub name: String,
    /// It is not the manifest's.
    pub is_built_in: bool,
    pub needs_only_one: bool,
    /// One with `precondition` says whether those after it apply.
    pub asserts: Vec<Planned>,
}

impl Plan {
    /// The values that do not come from its own manifest.
    pub fn given_values(&self) -> impl Iterator<Item = (&String, &String)> {
        let own = |name| self.suite.manifest.as_ref()?.variables.get(name);
        self.values.iter().filter(move |(name, value)| own(*name) != Some(*value))
    }

    /// The script of this `name`, which an assert runs.
    pub fn of_subtest(suite: &Arc<Suite>, name: &str, values: &Values) -> Result<Plan, String> {
        let file = suite.file_of_script(name)?.clone();
        let script = suite.files.source(&file).and_then(|source| load_script(source, &suite.files));
        let found = Found { suite: Arc::clone(suite), path: suite.files.below_root(&file), file, script };
        Plan::prepare(found, values)
            .map_err(|found| found.script.err().map(|it| it.to_string()).unwrap_or_default())
    }

    /// Gives back what was found if it holds no script. `values` beat the manifest's.
    pub fn prepare(found: Found, values: &Values) -> Result<Plan, Box<Found>> {
        let adaptations =
            found.suite.manifest.as_ref().map(|manifest| manifest.adaptations(&found)).unwrap_or_default();
        let loads_data = found.loads_data();
        // Any script after one that loads data may need that data.
        let runs_alone = loads_data || found.suite.manifest.as_ref().is_some_and(|it| it.isolates(&found));
        let Found { suite, path, script: Ok(mut script), .. } = found else {
            return Err(Box::new(found));
        };
        let manifest = suite.manifest.as_deref();
        let package_version = suite.files.package.as_ref().and_then(|package| package.fhir_version());
        let mut all_values = manifest.map(|manifest| manifest.variables.clone()).unwrap_or_default();
        all_values.extend(values.for_variables(&script.variables));
        let mut expander = Expander::new(&script, &suite);
        let setup = script.setup.as_ref().map(|setup| expander.stage(setup, false));
        let mut inputs = Vec::new();
        let tests: Vec<Stage> = script
            .tests
            .iter()
            .enumerate()
            .flat_map(|(index, test)| expander.tests(index, test, &mut inputs))
            .collect();
        let teardown = script.teardown.as_ref().map(|teardown| expander.stage(teardown, true));
        let (inner_instances, warnings) = (expander.instances, expander.warnings);
        let opens_with_new_values = script.fixtures.iter().all(|fixture| !fixture.autocreate)
            && setup.iter().chain(&tests).next().is_some_and(Stage::opens_with_new_values);
        script.pace.instantiate &= !opens_with_new_values;
        script.warnings.extend(warnings);
        script.fixtures.extend(inputs);
        let actions = setup.iter().chain(&tests).chain(&teardown).flat_map(Stage::actions);
        let operations = actions.filter_map(|planned| planned.action.operation());
        Ok(Plan {
            exchange_ids: operations.flat_map(Operation::exchange_ids).map(str::to_owned).collect(),
            setup,
            tests,
            teardown,
            fixtures: script.fixtures.iter().map(|fixture| resolve(fixture, &suite, &all_values)).collect(),
            fixture_indexes: first_indexes(script.fixtures.iter().map(|fixture| fixture.id.as_ref())),
            variable_indexes: first_indexes(script.variables.iter().map(|variable| Some(&variable.name))),
            fhir_version: manifest
                .and_then(|manifest| manifest.fhir_version)
                .or(suite.test_set.fhir_version)
                .or(package_version),
            values: all_values,
            script,
            suite,
            path,
            loads_data,
            runs_alone,
            suite_round: 0,
            opens_suite: false,
            closes_suite: false,
            inner_instances,
            opens_with_new_values,
            adaptations,
        })
    }

    pub fn fixture_index(&self, id: &str) -> Option<usize> {
        self.fixture_indexes.get(id).copied()
    }

    pub fn variable(&self, name: &str) -> Option<(usize, &Variable)> {
        self.variable_indexes.get(name).map(|&index| (index, &self.script.variables[index]))
    }

    pub fn stages(&self) -> impl Iterator<Item = &Stage> {
        self.setup.iter().chain(&self.tests).chain(&self.teardown)
    }

    /// The actions that are to run, in order.
    pub fn actions(&self) -> impl Iterator<Item = &Planned> {
        self.stages().filter(|stage| stage.omitted.is_none()).flat_map(Stage::selected_actions)
    }

    pub fn operations(&self) -> impl Iterator<Item = (&Planned, &Operation)> {
        self.actions().filter_map(|planned| Some((planned, planned.action.operation()?)))
    }

    /// Those that are not faked.
    pub fn tasks(&self) -> impl Iterator<Item = (&Planned, &Task)> {
        self.operations()
            .filter(|(_, operation)| operation.fake.is_none())
            .filter_map(|(planned, operation)| Some((planned, operation.task.as_ref()?)))
    }

    /// The destinations that the script declares or sends to; the first, if it names none and may need one.
    pub fn destinations(&self) -> BTreeSet<u32> {
        let is_on_server =
            |resolved: &Result<_, _>| matches!(resolved, Ok(Resolved::OnServer(_) | Resolved::Remote(_)));
        let all_operations =
            || self.stages().flat_map(Stage::actions).filter_map(|planned| planned.action.operation());
        let has_only_tasks = all_operations().any(|operation| !operation.needs_fhir_server())
            && self.operations().all(|(_, operation)| !operation.needs_fhir_server())
            && !self.script.fixtures.iter().any(|fixture| fixture.autocreate)
            && !self.fixtures.iter().any(is_on_server);
        if has_only_tasks {
            return BTreeSet::new();
        }
        let declared = self.script.destinations.iter().map(|destination| destination.index);
        let used = self
            .operations()
            .filter(|(_, it)| !it.is_stub())
            .filter_map(|(_, operation)| operation.destination);
        declared.chain(used).chain([self.default_destination()]).collect()
    }

    /// Where an operation goes that names no destination.
    pub fn default_destination(&self) -> u32 {
        self.script.destinations.first().map_or(1, |destination| destination.index)
    }
}

impl Stage {
    /// Every action, selected or not.
    pub fn actions(&self) -> impl Iterator<Item = &Planned> {
        self.steps.iter().flat_map(|step| &step.actions)
    }

    pub fn selected_actions(&self) -> impl Iterator<Item = &Planned> {
        self.steps.iter().filter(|step| !step.omitted).flat_map(|step| &step.actions)
    }
}

fn resolve(fixture: &Fixture, suite: &Suite, values: &BTreeMap<String, String>) -> Result<Resolved, Problem> {
    let given = fixture.id.as_ref().filter(|_| fixture.is_input).and_then(|id| values.get(id));
    match (&fixture.contained, given.or(fixture.reference.as_ref()).map(String::as_str)) {
        (None, Some(text)) if fixture.is_input && text.trim_start().starts_with(['{', '<']) => {
            let source = Source::new("the given fixture".as_ref(), text.to_owned());
            Body::from_source(&source, &suite.files).map(|body| Resolved::Local(body.into()))
        }
        (Some(body), _) => Ok(Resolved::Local(Arc::clone(body))),
        (None, None) => Ok(Resolved::Empty),
        (None, Some(reference)) if reference.starts_with('#') => {
            Err(fixture.at.problem(format!("the script contains no resource `{reference}`")))
        }
        (None, Some(reference)) => suite.resolve(reference, &fixture.at),
    }
}

fn first_indexes<'a>(names: impl Iterator<Item = Option<&'a String>>) -> FxHashMap<String, usize> {
    let mut indexes = FxHashMap::default();
    for (index, name) in names.enumerate() {
        if let Some(name) = name {
            indexes.entry(name.clone()).or_insert(index);
        }
    }
    indexes
}
