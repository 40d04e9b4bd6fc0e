//! What an action or a variable refers to.

use crate::{Action, ActionKind, Assert, Generator, Operation, Query, Reader, Template, Variable};

#[derive(Clone, Copy)]
pub enum Mention<'s> {
    Template(&'s Template),
    Query(&'s Query),
    /// The id of a fixture, a request or a response.
    Source(&'s str),
}

impl Action {
    /// All but its condition, which is read first.
    pub fn mentions(&self) -> Vec<Mention<'_>> {
        match &self.kind {
            ActionKind::Operation(operation) => of_operation(operation),
            ActionKind::Assert(assert) => of_assert(assert),
            ActionKind::Common(_) => Vec::new(),
        }
    }
}

impl Variable {
    pub fn mentions(&self) -> Vec<Mention<'_>> {
        let listed = self.by_preset.iter().chain(&self.mapping).map(|(_, value)| value);
        let generated = self.generator.iter().flat_map(Generator::templates);
        let mut all: Vec<_> =
            self.default.iter().chain(listed).chain(generated).map(Mention::Template).collect();
        all.extend(self.source_id.as_deref().map(Mention::Source));
        if let Ok(Some(Reader::Query(query))) = &self.reader {
            all.push(Mention::Query(query));
        }
        all
    }
}

fn of_operation(operation: &Operation) -> Vec<Mention<'_>> {
    let (task, service) = (operation.task.iter(), operation.service.iter());
    let pairs = service.clone().flat_map(|service| &service.parameters).chain(&operation.headers);
    let headers = pairs.map(|(_, value)| value).chain(service.flat_map(|it| &it.soap_action));
    let address = operation.url.as_ref().or(operation.params.as_ref());
    let templates = task.clone().flat_map(|task| task.templates()).chain(address).chain(headers);
    let condition = task.filter_map(|task| task.receiving()?.condition.as_deref());
    let sources = operation
        .body_id()
        .into_iter()
        .chain(operation.target_id.as_deref().filter(|_| heeds_target(operation)));
    templates
        .map(Mention::Template)
        .chain(condition.map(Mention::Query))
        .chain(sources.map(Mention::Source))
        .collect()
}

/// `url` beats `targetId`, and so does `params` unless it is plainly meant to follow it.
fn heeds_target(operation: &Operation) -> bool {
    let follows = |params: &Template| {
        params.text().is_empty()
            || (!operation.is_search()
                && ["?", "$", "/$", "/_history"]
                    .iter()
                    .any(|start| params.between_holes().next().is_some_and(|text| text.starts_with(start))))
    };
    operation.url.is_none() && operation.params.as_ref().is_none_or(follows)
}

fn of_assert(assert: &Assert) -> Vec<Mention<'_>> {
    let mut all = Vec::from_iter(assert.source_id.as_deref().map(Mention::Source));
    for check in &assert.checks {
        all.extend(check.queries().map(Mention::Query));
        all.extend(check.templates().into_iter().map(Mention::Template));
        all.extend(check.other_id().map(Mention::Source));
    }
    all
}
