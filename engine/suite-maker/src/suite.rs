//! A whole suite: its manifest, its scripts and their data.

use std::collections::BTreeMap;

use assay_definitions::Handle;
use assay_fhir::Node;
use assay_validator::Validator;

use crate::checks::{self, Suite, Writer};
use crate::data::{Brought, Data, Found, gather, patient_variable};
use crate::examples::Examples;
use crate::script::{Map, Script, list, scalar};
use crate::statement::{Level, Resource, Statement};

pub enum Mode {
    /// The scripts create what they search for.
    BringData,
    /// They find it among the resources of the patients with these ids. With none, a run must name one.
    ReadOnly(Vec<String>),
}

pub struct Request<'a> {
    pub statement: &'a Statement,
    /// It has the statement's definitions.
    pub validator: &'a Validator,
    pub examples: &'a [Handle],
    /// What is to stand in place of a value of an example, if it must not reach a server.
    pub substitute: fn(Node<'_>) -> Option<String>,
    pub mode: Mode,
    /// As the manifest is to name them.
    pub packages: &'a [String],
}

#[derive(Default)]
pub struct Made {
    /// By path, with `/` between its parts.
    pub files: BTreeMap<String, String>,
    pub scripts: usize,
    /// The paths of those that must run alone.
    alone: Vec<String>,
    pub tests: BTreeMap<Level, usize>,
    /// For each thing that is lacking, how many tests can only be skipped.
    pub lacks: BTreeMap<String, usize>,
}

type Part = fn(&mut Writer<'_, '_>, &Resource);

const PARTS: [(&str, &str, Part); 3] = [
    ("interactions", "Each interaction that is declared, on one resource.", checks::interactions),
    ("profiles", "What comes back is valid, and has the elements that must be supported.", checks::profiles),
    (
        "search",
        "Each search finds a resource, and no longer does when any one of its values is changed.",
        checks::searches,
    ),
];

pub fn make(request: &Request<'_>) -> Made {
    let statement = request.statement;
    let patients = if let Mode::ReadOnly(patients) = &request.mode { Some(patients) } else { None };
    let patient_count = patients.map_or(0, |all| all.len().max(1));
    let suite = Suite { statement, validator: request.validator, patient_count };
    let mut brought = Brought::new(Examples::new(request));
    let mut made = Made::default();

    let mut script =
        Script::new("What the server declares", "Its CapabilityStatement lists what is asked of it.");
    checks::capabilities(&mut Writer::new(&suite, &mut script, &mut Found, &mut made.lacks));
    made.add("capabilities.yaml".into(), script, &Found);
    let main = statement.wanted().min_by_key(|it| (it.name() != "Patient", it.level));
    let system = main.map(|it| {
        (
            it,
            "system.yaml".to_owned(),
            "System",
            "The interactions of the whole system.",
            checks::system as Part,
        )
    });
    let titles: Vec<_> = statement
        .wanted()
        .flat_map(|it| PARTS.map(|part| (it, format!("{} {}", it.name(), part.0), part)))
        .collect();
    let parts = titles.iter().map(|(it, title, (name, about, part))| {
        (*it, format!("{}/{name}.yaml", it.name()), &**title, *about, *part)
    });
    for (resource, path, title, about, part) in parts.chain(system) {
        let mut script = Script::new(title, about);
        script.needs.extend(resource.level.is_optional().then(|| resource.name().to_owned()));
        brought.begin_script();
        if patients.is_some() {
            gather(&mut script, &suite, &brought.examples, resource);
        }
        let data: &mut dyn Data<'_> = if patients.is_some() { &mut Found } else { &mut brought };
        part(&mut Writer::new(&suite, &mut script, data, &mut made.lacks), resource);
        made.add(path, script, data);
    }
    made.files.append(&mut brought.files);
    let manifest = manifest(request, patients.map_or(&[], Vec::as_slice), &made.alone);
    made.files.insert("suite.yaml".into(), manifest);
    made
}

impl Made {
    fn add(&mut self, path: String, script: Script, data: &dyn Data<'_>) {
        if !script.tests.is_empty() {
            script.tests.iter().for_each(|test| *self.tests.entry(test.level).or_default() += 1);
            self.alone.extend(script.runs_alone.then(|| path.clone()));
            self.files.insert(path, script.write(|ty, except| data.intact(ty, except)));
            self.scripts += 1;
        }
    }
}

fn manifest(request: &Request<'_>, patients: &[String], alone: &[String]) -> String {
    let statement = request.statement;
    let head = Map::default().text("title", &statement.title).text("fhirVersion", statement.version.as_str());
    let mut text = format!("# Written by `assay generate suite`.\n{}", head.block(0));
    if !request.packages.is_empty() {
        text += &format!("packages: {}\n", list(request.packages));
    }
    // A TestScript among these is data.
    text += "scripts:\n  exclude: [data/*, packages/*]\n";
    if !alone.is_empty() {
        text += &format!("  alone: {}\n", list(alone));
    }
    if !patients.is_empty() {
        text += "variables:\n";
        text.extend(
            patients
                .iter()
                .enumerate()
                .map(|(index, id)| format!("  {}: {}\n", patient_variable(index), scalar(id))),
        );
    }
    text
}
