//! Which of the user's connections a plan uses.

use super::Plan;
use crate::{Check, ConnectionKind, Layout, PartKind, Place, RowSource, TaskKind};

pub struct ConnectionUse<'p> {
    pub kind: ConnectionKind,
    pub name: &'p Option<String>,
    /// Without it, the plan cannot run.
    pub is_needed: bool,
    pub at: &'p Place,
}

impl Plan {
    pub fn connections(&self) -> impl Iterator<Item = ConnectionUse<'_>> {
        let sound = self.operations().filter(|(planned, it)| planned.fault.is_none() && it.fake.is_none());
        let of_operations = sound.filter_map(|(planned, operation)| {
            let (kind, name) = match (&operation.task, &operation.service) {
                (Some(task), _) => (task.traits().connection?, &task.connection),
                (_, service) => (ConnectionKind::Http, &service.as_ref()?.connection),
            };
            // A request may give its whole address.
            let is_needed = kind != ConnectionKind::Http || name.is_some();
            Some(ConnectionUse { kind, name, is_needed, at: &planned.action.at })
        });
        let generated =
            self.script.variables.iter().filter(|variable| !self.values.contains_key(&variable.name));
        let of_variables = generated.flat_map(|variable| {
            variable.generator.iter().flat_map(|generator| &generator.parts).filter_map(|part| {
                match &part.kind {
                    PartKind::Cell {
                        source: RowSource { layout: Layout::Query { connection }, .. }, ..
                    } => Some(ConnectionUse {
                        kind: ConnectionKind::Sql,
                        name: connection,
                        is_needed: true,
                        at: &variable.at,
                    }),
                    _ => None,
                }
            })
        });
        of_operations.chain(of_variables)
    }

    /// Such code may ask any web service that the user has named.
    pub fn has_javascript(&self) -> bool {
        let mut checks =
            self.actions().filter_map(|planned| planned.action.assert()).flat_map(|it| &it.checks);
        checks.any(|check| matches!(check, Check::JavaScript(_)))
            || self.operations().any(|(_, operation)| operation.fake.is_some())
            || self.tasks().any(|(_, task)| matches!(task.kind, TaskKind::JavaScript(_)))
    }

    /// Whether it can run with no address of the user's.
    pub fn is_self_contained(&self) -> bool {
        self.destinations().is_empty()
            && self.connections().all(|it| !it.is_needed || it.kind == ConnectionKind::Folder)
    }
}
