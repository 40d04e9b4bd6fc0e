//! Reads a TestScript of any version, in JSON, XML or YAML, into the one model.

mod action;
mod assert;
mod call;
mod comparison;
#[cfg(test)]
mod defined;
mod dialect;
mod extensions;
mod fields;
mod generator;
mod inline;
mod message_checks;
mod operation;
mod output_checks;
mod own_operations;
mod rules;
mod status;
mod systems;
mod task;
mod variable;

use std::sync::Arc;

use assay_fhir::path::Language;
use assay_fhir::{Document, Format, Node};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::dialect::rules::parameters as rule_parameters;
use self::dialect::touchstone::split_prefix;
pub(crate) use self::extensions::STOP_TEST_ON_FAIL;
use self::fields::{Fields, is_known, keyed_children, unknown_element, unwrapped};
pub use self::own_operations::own_operation_codes;
pub(crate) use self::rules::{load_rule_tree, load_rules};
pub(crate) use self::status::RESPONSE_NAMES;
use crate::suite::Files;
use crate::{
    Body, BodyKind, CommonBlock, Fixture, Need, Pace, Place, Problem, Query, QueryLanguage, Script, Source,
    did_you_mean,
};

/// The elements that decide what runs.
const EXECUTED: &[&str] =
    &["fixture", "variable", "setup", "test", "teardown", "common", "destination", "profile", "needs"];
const DESCRIPTIVE: &str = "meta implicitRules language text contained url identifier version versionAlgorithmString \
    versionAlgorithmCoding name title status experimental date publisher contact description useContext jurisdiction \
    purpose copyright copyrightLabel origin testSystem metadata scope rule ruleset";

struct Loader<'d> {
    source: Arc<Source>,
    kind: BodyKind,
    /// Scripts repeat their expressions, so each is compiled once.
    queries: FxHashMap<(QueryLanguage, &'d str), Arc<Query>>,
    inline_bodies: Vec<Fixture>,
    warnings: Vec<Problem>,
}

pub(crate) fn load_script(source: Arc<Source>, files: &Files) -> Result<Script, Problem> {
    let kind = BodyKind::of(&source);
    let document = match kind {
        BodyKind::Json => Document::parse_untyped(source.text.clone(), Format::Json),
        BodyKind::Xml => Document::parse_untyped(source.text.clone(), Format::Xml),
        _ => Document::from_yaml(&source.text, &source.path, None, &mut |path| files.include(path)),
    };
    let document = document.map_err(|error| source.syntax_problem(error))?;
    Loader::new(source, kind).script(document.root())
}

impl<'d> Loader<'d> {
    fn new(source: Arc<Source>, kind: BodyKind) -> Loader<'d> {
        let (queries, inline_bodies, warnings) = Default::default();
        Loader { source, kind, queries, inline_bodies, warnings }
    }

    fn script(mut self, root: Node<'d>) -> Result<Script, Problem> {
        if let Some(other) = root.resource_type().filter(|&found| found != "TestScript") {
            return Err(self.place(root).problem(format!("this is a {other}, not a TestScript")));
        }
        if let Some(fault) = extensions::unknown_modifier(root, &[]) {
            return Err(self.place(root.child("modifierExtension").unwrap_or(root)).problem(fault));
        }
        self.check_elements(root)?;
        let all = |name| root.children_named(name);
        let text = |name| root.child_value(name).filter(|text| !text.trim().is_empty()).map(str::to_owned);
        let mut controls = Fields::unchecked(root);
        let pace = controls.pace();
        if let Some(fault) = controls.into_fault() {
            return Err(self.place(root).problem(fault));
        }
        let mut script = Script {
            pace,
            source: Arc::clone(&self.source),
            id: text("id"),
            url: text("url"),
            name: text("name"),
            title: text("title").or_else(|| text("name")),
            destinations: Vec::new(),
            client_origins: Vec::new(),
            engine_origins: Vec::new(),
            capabilities: Vec::new(),
            needs: self.needs(root)?,
            fixtures: all("fixture").map(|node| self.fixture(node, root)).collect::<Result<_, _>>()?,
            profiles: all("profile").filter_map(profile).collect(),
            variables: all("variable").map(|node| self.variable(node)).collect::<Result<_, _>>()?,
            setup: root.child("setup").map(|node| self.section(node, || "Setup".into())),
            tests: all("test")
                .enumerate()
                .map(|(at, node)| self.section(node, || format!("Test {}", at + 1)))
                .collect(),
            teardown: root.child("teardown").map(|node| self.section(node, || "Teardown".into())),
            common: all("common").map(|node| self.common_block(node)).collect(),
            warnings: Vec::new(),
        };
        self.systems(root, &mut script)?;
        self.dynamic_fixtures(root, &mut script)?;
        self.warn_of_repeats(
            "fixture",
            script.fixtures.iter().filter_map(|f| Some((f.id.as_deref()?, &f.at))),
        );
        generator::share_delimiters(&mut script.variables);
        self.warn_of_repeats("variable", script.variables.iter().map(|v| (v.name.as_str(), &v.at)));
        script.fixtures.extend(self.inline_bodies);
        script.warnings = self.warnings;
        Ok(script)
    }

    fn check_elements(&mut self, root: Node<'d>) -> Result<(), Problem> {
        if let Some(second) = ["setup", "teardown"].iter().find_map(|name| root.children_named(name).nth(1)) {
            return Err(self
                .place(second)
                .problem(format!("a script has one `{}`, with a list of actions", second.name())));
        }
        let is_descriptive =
            |name: &str| Pace::KEYS.contains(&name) || DESCRIPTIVE.split(' ').any(|known| known == name);
        for (name, child) in
            keyed_children(root).filter(|(name, _)| !is_known(name, EXECUTED) && !is_descriptive(name))
        {
            let message = unknown_element(root, name, EXECUTED);
            let is_control = name != child.name() || action::TEST.contains(&name);
            // A misspelt `teardown` or `fixture` would silently drop work; anything else is only ignored.
            if is_control || !did_you_mean(name, EXECUTED.iter().copied().chain(Pace::KEYS)).is_empty() {
                return Err(self.place(child).problem(message));
            }
            self.warn(child, format!("{message}; it is ignored"));
        }
        Ok(())
    }

    fn needs(&self, root: Node<'d>) -> Result<Vec<Need>, Problem> {
        let read = |node: Node<'d>| {
            node.value().unwrap_or_default().parse().map_err(|fault| self.place(node).problem(fault))
        };
        keyed_children(root).filter(|(name, _)| *name == "needs").map(|(_, node)| read(node)).collect()
    }

    fn fixture(&mut self, node: Node<'d>, root: Node<'d>) -> Result<Fixture, Problem> {
        let mut fields =
            Fields::of(node, &["autocreate", "autodelete", "resource", "expression", "description"]);
        if let Some(fault) = extensions::unknown_modifier(node, &[]) {
            fields.reject(fault);
        }
        let resource = fields.one("resource");
        if resource.is_some_and(|resource| resource.resource_type().is_some()) {
            fields.reject(
                "a fixture's `resource` is a reference; put the resource in `contained` and name it as `#id`",
            );
        }
        let reference = resource.and_then(|resource| unwrapped(resource, "reference"));
        let fixture = Fixture {
            id: fields.string("id"),
            autocreate: fields.flag("autocreate"),
            autodelete: fields.flag("autodelete"),
            reference: reference.map(str::to_owned),
            contained: reference.and_then(|reference| self.contained(root, reference.strip_prefix('#')?)),
            narrow: self.query(&mut fields, "expression"),
            is_input: false,
            at: self.place(resource.unwrap_or(node)),
        };
        fields.into_fault().map_or(Ok(fixture), |fault| Err(self.place(node).problem(fault)))
    }

    fn contained(&self, root: Node<'d>, name: &str) -> Option<Arc<Body>> {
        let (wanted_type, id) = name.split_once('/').map_or((None, name), |(wanted, id)| (Some(wanted), id));
        let resource = root.children_named("contained").find(|resource| {
            resource.child_value("id") == Some(id)
                && wanted_type.is_none_or(|wanted| resource.resource_type() == Some(wanted))
        })?;
        let text = resource.write(if self.kind == BodyKind::Xml { Format::Xml } else { Format::Json });
        Some(Arc::new(Body::derived(self.kind, text, self.place(resource))))
    }

    fn common_block(&mut self, node: Node<'d>) -> CommonBlock {
        let key = node.child_value("key").unwrap_or_default().to_owned();
        CommonBlock { section: self.section(node, || key.clone()), key }
    }

    /// Reads a path, or an expression: a string up to R5, an Expression with its language in R6.
    fn query(&mut self, fields: &mut Fields<'d>, name: &str) -> Option<Arc<Query>> {
        let node = fields.one(name)?;
        let text =
            fields.accept(unwrapped(node, "expression").ok_or_else(|| format!("`{name}` has no text")))?;
        let is_asserted =
            matches!(name, "expression" | "path") && node.parent().is_some_and(|it| it.name() == "assert");
        let text = if is_asserted { split_prefix(text).1 } else { text };
        let language = match node.child_value("language") {
            None if name.ends_with("ath") => QueryLanguage::Path(Language::of(text)),
            None | Some("text/fhirpath") => QueryLanguage::FhirPath,
            Some("application/xml") => QueryLanguage::Path(Language::XPath),
            Some("application/json") => QueryLanguage::Path(Language::JsonPath),
            Some(other) => return fields.accept(Err(format!("unknown expression language `{other}`"))),
        };
        Some(Arc::clone(
            self.queries.entry((language, text)).or_insert_with(|| Arc::new(Query::new(language, text))),
        ))
    }

    fn place(&self, node: Node<'d>) -> Place {
        self.source.at(node.position())
    }

    fn warn(&mut self, node: Node<'d>, message: impl Into<String>) {
        self.warnings.push(self.place(node).problem(message));
    }

    fn warn_of_repeats<'s>(&mut self, kind: &str, names: impl Iterator<Item = (&'s str, &'s Place)>) {
        let mut seen = FxHashSet::default();
        for (name, at) in names.filter(|(name, _)| !seen.insert(*name)) {
            self.warnings
                .push(at.problem(format!("the {kind} `{name}` is declared again; the first one counts")));
        }
    }
}

fn profile(node: Node<'_>) -> Option<(String, String)> {
    Some((node.child_value("id")?.to_owned(), split_prefix(unwrapped(node, "reference")?).1.to_owned()))
}
