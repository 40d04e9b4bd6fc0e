//! The data that a suite brings: a guide's examples without their ids, and variations on them.

mod complete;
mod edit;
mod invent;
mod prepare;
mod vary;

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use assay_document::Json;
use assay_fhir::{Document, Format, Node, Type};
use assay_fhirpath::{Expression, NoHost};
use assay_script::Template;
use assay_validator::{Severity, Validator};

use crate::Request;
use crate::script::unused;

pub(crate) struct Example {
    /// Of its file and of its fixture.
    pub name: String,
    pub ty: Type,
    /// With no id. Each reference to another example has that one's hole.
    pub json: Json,
    /// The same with its own hole as its id, as a server would give it back.
    document: Document,
    is_valid: OnceCell<bool>,
}

pub(crate) struct Examples<'v> {
    pub validator: &'v Validator,
    /// By name, with those that were made here.
    all: HashMap<String, Rc<Example>>,
    /// The guide's own of each type, those that bring the fewest others with them first.
    published: HashMap<Type, Vec<Rc<Example>>>,
    by_content: HashMap<String, Rc<Example>>,
    least: HashMap<Type, Option<Rc<Example>>>,
}

/// The variable that holds the id which a server has given to an example.
pub(crate) fn id_variable(name: &str) -> String {
    format!("{name}-id")
}

pub(crate) fn id_hole(name: &str) -> String {
    format!("${{{}}}", id_variable(name))
}

impl Example {
    fn new(name: String, ty: Type, json: Json) -> Option<Example> {
        let mut stored = json.clone();
        *stored.entry("id") = edit::string(&id_hole(&name));
        let document = Document::parse(stored.to_string(), Format::Json, ty.version()).ok()?;
        Some(Example { name, ty, json, document, is_valid: OnceCell::new() })
    }

    /// The text of the first thing that FHIRPath selects.
    pub fn value(&self, expression: &str) -> Option<String> {
        let expression = Expression::compile(expression).ok()?;
        let items = expression.evaluate(&[self.document.root().into()], self.ty.version(), &NoHost).ok()?;
        Some(items.first()?.text()?.into_owned())
    }

    pub fn holds(&self, expression: &str) -> bool {
        self.value(expression).as_deref() == Some("true")
    }

    pub fn claims(&self, profile: &str) -> bool {
        let claimed =
            self.document.root().child("meta").into_iter().flat_map(|it| it.children_named("profile"));
        claimed.filter_map(Node::value).any(|url| url.split('|').next() == Some(profile))
    }

    /// What it claims counts too. A profile that cannot be had is not met.
    pub fn conforms(&self, profiles: &[&str], validator: &Validator) -> bool {
        let template = Template::without_calls(self.document.text());
        let text = template.between_holes().collect::<Vec<_>>().join("id");
        let findings = validator.validate_bytes(text.as_bytes(), profiles);
        findings.is_ok_and(|all| all.iter().all(|finding| finding.severity != Severity::Error))
    }

    /// One that would make the server call out does not count.
    pub fn is_valid(&self, validator: &Validator) -> bool {
        let calls_out = || {
            self.ty.name() == "Subscription"
                && self.document.root().descendants().any(|it| it.name() == "endpoint")
        };
        *self.is_valid.get_or_init(|| !calls_out() && self.conforms(&[], validator))
    }
}

impl<'v> Examples<'v> {
    pub fn new(request: &Request<'v>) -> Examples<'v> {
        let (prepared, validator) = (prepare::prepare(request), request.validator);
        let all = prepared.into_iter().map(|example| (example.name.clone(), Rc::new(example))).collect();
        let mut examples = Examples {
            validator,
            all,
            published: HashMap::new(),
            by_content: HashMap::new(),
            least: HashMap::new(),
        };
        let mut ranked: Vec<_> = examples.all.values().cloned().collect();
        ranked.sort_by_cached_key(|example| (examples.with_referred(example).len(), example.name.clone()));
        ranked
            .into_iter()
            .for_each(|example| examples.published.entry(example.ty).or_default().push(example));
        examples
    }

    pub fn published(&self, ty: Type) -> &[Rc<Example>] {
        self.published.get(&ty).map_or(&[], Vec::as_slice)
    }

    /// The one whose id is in the first hole of this text.
    pub fn referred_by(&self, text: &str) -> Option<Rc<Example>> {
        self.in_holes(text).into_iter().next()
    }

    fn in_holes(&self, text: &str) -> Vec<Rc<Example>> {
        let template = Template::without_calls(text);
        template.holes().filter_map(|hole| self.all.get(hole.name.strip_suffix("-id")?)).cloned().collect()
    }

    /// In an order in which they can be created, and so with itself last.
    pub fn with_referred(&self, example: &Rc<Example>) -> Vec<Rc<Example>> {
        let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
        let mut stack = vec![(Rc::clone(example), false)];
        while let Some((next, is_ready)) = stack.pop() {
            if is_ready {
                order.push(next);
            } else if seen.insert(next.name.clone()) {
                let referred = self.in_holes(next.document.text());
                stack.push((next, true));
                stack.extend(referred.into_iter().rev().map(|it| (it, false)));
            }
        }
        order
    }

    /// The same content is one example, however often it is made. It is kept only if it is accepted.
    fn add(
        &mut self,
        name: &str,
        ty: Type,
        json: Json,
        accepts: impl Fn(&Example) -> bool,
    ) -> Option<Rc<Example>> {
        let content = json.to_string();
        if let Some(known) = self.by_content.get(&content) {
            return accepts(known).then(|| Rc::clone(known));
        }
        let name = unused(name, |name| self.all.contains_key(name));
        let example = Rc::new(Example::new(name.clone(), ty, json).filter(accepts)?);
        self.all.insert(name, Rc::clone(&example));
        self.by_content.insert(content, Rc::clone(&example));
        Some(example)
    }
}
