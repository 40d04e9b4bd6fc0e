//! What a script would change.

use assay_database::{Piece, may_write};
use assay_script::{Interaction, Operation, Place, Plan, TaskKind, Template};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

#[derive(Clone, Debug, Serialize)]
pub struct Write {
    pub kind: WriteKind,
    /// As the script gives it, holes and all.
    pub target: String,
    /// Whether a run puts back what it changes.
    pub undone: bool,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WriteKind {
    Create,
    Update,
    Patch,
    Delete,
    Transaction,
    Operation,
    /// To a web service.
    Request,
    Hl7v2Send,
    Sql,
    Command,
    JavaScript,
    File,
}

impl WriteKind {
    pub fn as_str(self) -> &'static str {
        match self {
            WriteKind::Create => "create",
            WriteKind::Update => "update",
            WriteKind::Patch => "patch",
            WriteKind::Delete => "delete",
            WriteKind::Transaction => "transaction",
            WriteKind::Operation => "operation",
            WriteKind::Request => "http",
            WriteKind::Hl7v2Send => "hl7v2-send",
            WriteKind::Sql => "sql",
            WriteKind::Command => "command",
            WriteKind::JavaScript => "javascript",
            WriteKind::File => "file-write",
        }
    }

    fn is_undone(self) -> bool {
        use WriteKind::*;
        matches!(self, Create | Update | Patch | Delete | Transaction)
    }
}

impl Serialize for WriteKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// What each fixture's resource says that it is, by the fixture's index.
pub(crate) type FixtureTypes = FxHashMap<usize, Described>;

#[derive(Clone)]
pub(crate) struct Described {
    pub resource_type: String,
    pub id: Option<String>,
    /// It is a transaction or a batch.
    pub is_executable: bool,
}

impl Described {
    fn key(&self) -> String {
        self.id.iter().fold(self.resource_type.clone(), |resource_type, id| format!("{resource_type}/{id}"))
    }
}

pub(crate) fn of(plan: &Plan, types: &FixtureTypes) -> Vec<Write> {
    let write = |(kind, target): (WriteKind, String), at: &Place| Write {
        kind,
        target,
        undone: kind.is_undone(),
        line: at.position.line,
    };
    let fixtures = || plan.script.fixtures.iter().enumerate().map(|(index, it)| (it, types.get(&index)));
    let created = fixtures().filter(|(fixture, _)| fixture.autocreate).filter_map(|(fixture, described)| {
        let kind = match described? {
            Described { is_executable: true, .. } => WriteKind::Transaction,
            Described { id: Some(_), .. } => WriteKind::Update,
            _ => WriteKind::Create,
        };
        Some(write((kind, described?.key()), &fixture.at))
    });
    let deleted = fixtures()
        .filter(|(fixture, _)| fixture.autodelete)
        .filter_map(|(fixture, described)| Some(write((WriteKind::Delete, described?.key()), &fixture.at)));
    let sent = plan
        .operations()
        .filter(|(planned, it)| planned.fault.is_none() && !it.only_reads() && !it.is_stub());
    let sent =
        sent.filter_map(|(planned, it)| Some(write(of_operation(it, plan, types)?, &planned.action.at)));
    created.chain(sent).chain(deleted).collect()
}

fn of_operation(operation: &Operation, plan: &Plan, types: &FixtureTypes) -> Option<(WriteKind, String)> {
    let source = || operation.source_id.clone().unwrap_or_default();
    let Some(task) = &operation.task else { return Some(of_request(operation, plan, types)) };
    Some(match &task.kind {
        TaskKind::Send(_) => (WriteKind::Hl7v2Send, source()),
        TaskKind::WriteFile { path, .. } => (WriteKind::File, path.text().to_owned()),
        TaskKind::Sql(query) if sql_may_write(query) => (WriteKind::Sql, query.text().trim().to_owned()),
        TaskKind::Command(line) => (WriteKind::Command, line.program.text().to_owned()),
        // Code can send requests of its own.
        TaskKind::JavaScript(scripting) => {
            (WriteKind::JavaScript, scripting.function.clone().unwrap_or_default())
        }
        TaskKind::Sql(_) | TaskKind::Receive(_) | TaskKind::ReadFiles(_) | TaskKind::Manual(_) => {
            return None;
        }
    })
}

fn sql_may_write(query: &Template) -> bool {
    let pieces = query.between_holes().flat_map(|text| [Piece::Value("1"), Piece::Sql(text)]);
    may_write(&pieces.skip(1).collect::<Vec<_>>())
}

fn of_request(operation: &Operation, plan: &Plan, types: &FixtureTypes) -> (WriteKind, String) {
    let described = |id: &Option<String>| types.get(&plan.fixture_index(id.as_deref()?)?);
    let body = described(&operation.source_id);
    let resource_type = operation.resource.as_ref().or(body.map(|body| &body.resource_type));
    let resource_type = resource_type.cloned().unwrap_or_default();
    let mut target = match (&operation.url, &operation.params, &operation.target_id) {
        (Some(url), ..) => url.text().to_owned(),
        (_, Some(params), _) => {
            let separator = if params.text().starts_with(['/', '?']) { "" } else { "/" };
            format!("{}{separator}{}", operation.resource.as_deref().unwrap_or_default(), params.text())
        }
        (.., Some(id)) => {
            described(&operation.target_id).map_or_else(|| format!("what `{id}` names"), Described::key)
        }
        _ if operation.verb() == "PUT" => body.map_or(resource_type, Described::key),
        _ => resource_type,
    };
    let path = target.split('?').next().unwrap_or_default().replace("${", "");
    let goes_to_base = operation.resource.is_none() && body.is_some_and(|body| body.is_executable);
    let kind = match (operation.interaction, operation.verb()) {
        _ if operation.service.is_some() => WriteKind::Request,
        _ if path.contains('$') => WriteKind::Operation,
        (Interaction::Named, _) => {
            target = format!("${} {target}", operation.code.trim_start_matches('$')).trim_end().to_owned();
            WriteKind::Operation
        }
        (Interaction::Operation, _) => WriteKind::Operation,
        (Interaction::Bundle, _) => WriteKind::Transaction,
        (Interaction::Http(_), "POST") if goes_to_base => WriteKind::Transaction,
        (_, "PUT") => WriteKind::Update,
        (_, "PATCH") => WriteKind::Patch,
        (_, "DELETE") => WriteKind::Delete,
        _ => WriteKind::Create,
    };
    (kind, target)
}
