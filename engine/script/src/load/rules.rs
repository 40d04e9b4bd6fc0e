//! A rule set: asserts that are kept in a file, and used in any number of steps.

use std::sync::Arc;

use assay_document::{Json, JsonValue, Member, SyntaxError};
use assay_fhir::{Document, Node};

use super::Loader;
use super::fields::{Fields, named_values};
use crate::suite::Files;
use crate::{Action, ActionKind, Assert, Block, BodyKind, CommonCall, Problem, Source};

/// FHIR demands `warningOnly` and `stopTestOnFail` of every assert.
pub(super) const CALL: &[&str] =
    &["rules", "parameter", "label", "description", "disabled", "warningOnly", "stopTestOnFail"];

pub(crate) fn load_rules(source: Arc<Source>, files: &Files) -> Result<Vec<Arc<Action>>, Problem> {
    let tree = Json::from_yaml(&source.text, &source.path, &mut |path| files.include(path));
    let document =
        tree.and_then(|tree| as_document(&source, tree)).map_err(|error| source.syntax_problem(error))?;
    let mut loader = Loader::new(source, BodyKind::Yaml);
    let fields = Fields::of(document.root(), &["title", "description", "rules"]);
    let rules: Vec<_> = fields.all("rules").map(|rule| Arc::new(loader.rule(rule))).collect();
    let empty = || rules.is_empty().then(|| "a rule set lists its asserts under `rules`".to_owned());
    match fields.into_fault().or_else(empty) {
        Some(fault) => Err(loader.place(document.root()).problem(fault)),
        None => Ok(rules),
    }
}

/// Asserts that have already been parsed from the source.
pub(crate) fn load_rule_tree(source: &Arc<Source>, asserts: Vec<Json>) -> Result<Vec<Action>, Problem> {
    let tree = Json { value: JsonValue::Array(asserts), offset: 0 };
    let document = as_document(source, tree).map_err(|error| source.syntax_problem(error))?;
    let mut loader = Loader::new(Arc::clone(source), BodyKind::Yaml);
    Ok(document.root().children_named("rules").map(|rule| loader.rule(rule)).collect())
}

/// The loader reads resources, so the tree is made to look like one.
fn as_document(source: &Source, tree: Json) -> Result<Document, SyntaxError> {
    let member =
        |key: &str, value| Member { key: key.into(), key_offset: 0, value: Json { value, offset: 0 } };
    let mut members = match tree.value {
        JsonValue::Object(members) => members,
        list => vec![member("rules", list)],
    };
    members.insert(0, member("resourceType", JsonValue::String("RuleSet".into())));
    Document::from_tree(&Json { value: JsonValue::Object(members), offset: 0 }, &source.text, None)
}

impl<'d> Loader<'d> {
    /// One that fails does not keep the others from being evaluated, unless it says so.
    fn rule(&mut self, node: Node<'d>) -> Action {
        let (mut kind, fields) = self.assert_or_rules(node);
        if let ActionKind::Assert(assert) = &mut kind {
            assert.goes_on |= fields.all("stopTestOnFail").next().is_none();
        }
        self.action_of(kind, fields, node)
    }

    pub(super) fn assert_or_rules(&mut self, node: Node<'d>) -> (ActionKind, Fields<'d>) {
        if Fields::unchecked(node).all("rules").next().is_none() {
            let (assert, fields) = self.assert(node);
            return (ActionKind::Assert(Box::new(assert)), fields);
        }
        let mut fields = Fields::of(node, CALL);
        if fields.flag("warningOnly") {
            fields.reject("`warningOnly` belongs on the rules themselves");
        }
        let block = Block::Rules(fields.string("rules").unwrap_or_default());
        let parameters = named_values(&mut fields, "parameter", "name").into();
        match fields.flag("disabled") {
            true => (ActionKind::Assert(Box::<Assert>::default()), fields),
            false => (ActionKind::Common(CommonCall { block, parameters }), fields),
        }
    }
}
