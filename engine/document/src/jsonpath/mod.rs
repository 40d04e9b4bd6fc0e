//! JSONPath (RFC 9535), with the Jayway forms that published scripts use.
//!
//! A path runs one step at a time, so that a name or a filter can look through an array, and so that
//! no step yields more nodes than the document has.

mod dialect;
mod queryable;

use std::borrow::Cow;

use jsonpath_rust::parser::model::{Filter, FilterAtom, JpQuery, Segment, Selector};
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::state::State;
use jsonpath_rust::query::{JsonPathEvalContext, Query, js_path_process};

use crate::{Json, JsonValue};

#[derive(Clone, Debug)]
pub struct JsonPath {
    steps: Vec<Step>,
    ends_in_length: bool,
}

#[derive(Clone, Debug)]
enum Step {
    Member(String),
    Segment(JpQuery),
    Filter(Filter),
    DeepFilter(Filter),
}

impl JsonPath {
    /// Beyond the RFC: `$` is optional, `.name` and `[0]` start at the root, a name looks into each item
    /// of an array, a filter on an object tests that object, and `length()`, `in`, `nin` and `=~` work.
    pub fn compile(text: &str) -> Result<JsonPath, String> {
        let mut path = JsonPath { steps: Vec::new(), ends_in_length: false };
        for step in dialect::steps(text)? {
            match step {
                dialect::Step::Member(name) => path.steps.push(Step::Member(name)),
                dialect::Step::Segment(segment) => path.steps.push(Step::Segment(parse_segment(&segment)?)),
                dialect::Step::Filter(test) => path.steps.push(Step::Filter(parse_filter(&test)?)),
                dialect::Step::DeepFilter(test) => path.steps.push(Step::DeepFilter(parse_filter(&test)?)),
                dialect::Step::Length => path.ends_in_length = true,
            }
        }
        Ok(path)
    }

    /// The member name that the path starts with, if it does, and the rest of the path.
    pub fn split_first_name(&self) -> Option<(&str, JsonPath)> {
        let (Step::Member(name), rest) = self.steps.split_first()? else { return None };
        Some((name, JsonPath { steps: rest.to_vec(), ends_in_length: self.ends_in_length }))
    }

    /// The selected values, each once, in document order.
    pub fn select<'a>(&self, root: &'a Json) -> Result<Vec<Cow<'a, Json>>, String> {
        let mut nodes = vec![root];
        for step in &self.steps {
            nodes = step.apply(&nodes, root)?;
            nodes.sort_by_key(|node| node.offset);
            nodes.dedup_by(|a, b| std::ptr::eq(*a, *b));
        }
        if self.ends_in_length {
            return Ok(self
                .length(&nodes)
                .map(|length| Cow::Owned(Json::from(length as i64)))
                .into_iter()
                .collect());
        }
        Ok(nodes.into_iter().map(Cow::Borrowed).collect())
    }

    /// The size of what a path names, or the number of matches of a path that searches.
    fn length(&self, nodes: &[&Json]) -> Option<usize> {
        match nodes {
            [] | [_] if self.steps.iter().all(Step::names_one_node) => match &nodes.first()?.value {
                JsonValue::Array(items) => Some(items.len()),
                JsonValue::Object(members) => Some(members.len()),
                JsonValue::String(text) => Some(text.chars().count()),
                JsonValue::Null => None,
                JsonValue::Bool(_) | JsonValue::Number(_) => Some(1),
            },
            _ => Some(items(nodes).count()),
        }
    }
}

impl Step {
    fn apply<'a>(&self, nodes: &[&'a Json], root: &'a Json) -> Result<Vec<&'a Json>, String> {
        Ok(match self {
            Step::Member(name) => items(nodes).filter_map(|item| item.get(name)).collect(),
            Step::Filter(filter) => passing(items(nodes), filter, root),
            Step::DeepFilter(filter) => passing(descendants(nodes).into_iter(), filter, root),
            Step::Segment(query) => {
                let mut selected = Vec::new();
                for node in nodes {
                    let found = js_path_process(query, *node).map_err(|error| error.to_string())?;
                    selected.extend(found.into_iter().map(|found| found.val));
                }
                selected
            }
        })
    }

    fn names_one_node(&self) -> bool {
        match self {
            Step::Member(_) => true,
            Step::Segment(query) => matches!(query.segments[..], [Segment::Selector(Selector::Index(_))]),
            Step::Filter(_) | Step::DeepFilter(_) => false,
        }
    }
}

/// The nodes, with each array replaced by its items.
fn items<'a>(nodes: &[&'a Json]) -> impl Iterator<Item = &'a Json> {
    nodes.iter().flat_map(|node| node.as_array().unwrap_or(std::slice::from_ref(node)))
}

fn descendants<'a>(nodes: &[&'a Json]) -> Vec<&'a Json> {
    let mut pending = nodes.to_vec();
    let mut found = Vec::new();
    while let Some(node) = pending.pop() {
        pending.extend(node.as_array().unwrap_or_default());
        pending.extend(node.as_object().unwrap_or_default().iter().map(|member| &member.value));
        if node.as_array().is_none() {
            found.push(node);
        }
    }
    found
}

fn passing<'a>(nodes: impl Iterator<Item = &'a Json>, filter: &Filter, root: &'a Json) -> Vec<&'a Json> {
    // The context caches compiled patterns.
    let mut context = JsonPathEvalContext::default();
    nodes.filter(|node| holds(filter, &State { root, ..State::root(*node) }, &mut context)).collect()
}

/// The library can only filter a node's children, so its tests are combined here for the node itself.
fn holds(filter: &Filter, state: &State<'_, Json>, context: &mut JsonPathEvalContext) -> bool {
    match filter {
        Filter::Or(filters) => filters.iter().any(|filter| holds(filter, state, context)),
        Filter::And(filters) => filters.iter().all(|filter| holds(filter, state, context)),
        Filter::Atom(FilterAtom::Filter { expr, not }) => holds(expr, state, context) != *not,
        Filter::Atom(test) => test.process_with_context(state.clone(), context).ok_val() == Some(true.into()),
    }
}

fn parse_segment(segment: &str) -> Result<JpQuery, String> {
    parse_json_path(&format!("${segment}")).map_err(|_| format!("`{segment}` is not a valid selector"))
}

fn parse_filter(condition: &str) -> Result<Filter, String> {
    match parse_json_path(&format!("$[?{condition}]")).ok().and_then(|mut query| query.segments.pop()) {
        Some(Segment::Selector(Selector::Filter(filter))) => Ok(filter),
        _ => Err(format!(
            "the filter `{condition}` is not supported: it must be a test, and compare only single values"
        )),
    }
}
