//! A Questionnaire's items, indexed, whatever its version of FHIR.

use std::cmp::Ordering;
use std::sync::LazyLock;

use assay_definitions::CORE;
use assay_fhir::{FhirVersion, Node};
use assay_fhirpath::{Expression, NoHost};
use rustc_hash::FxHashMap;

/// Where the URLs of the extensions that say something about an item start.
const PUBLISHERS: [&str; 3] =
    [CORE, "http://hl7.org/fhir/uv/sdc/StructureDefinition/", "http://phr.kanta.fi/StructureDefinition/"];

pub(super) struct Form<'q> {
    /// In document order, after one that stands for the Questionnaire itself.
    pub questions: Vec<Question<'q>>,
    by_link_id: FxHashMap<&'q str, usize>,
    by_parent: FxHashMap<(usize, &'q str), usize>,
}

/// An item of any type.
#[derive(Clone)]
pub(super) struct Question<'q> {
    pub node: Node<'q>,
    pub index: usize,
    /// The index after its last descendant's.
    end: usize,
    pub link_id: &'q str,
    pub kind: &'q str,
    pub text: Option<&'q str>,
    pub is_required: bool,
    pub repeats: bool,
    pub max_length: Option<usize>,
    pub children: Vec<usize>,
    pub conditions: Vec<Node<'q>>,
    pub behavior: Option<&'q str>,
    pub options: FxHashMap<Choice<'q>, Node<'q>>,
    pub value_set: Option<&'q str>,
    /// R5's `answerConstraint`, which `open-choice` implies before that.
    pub constraint: &'q str,
    extensions: Vec<Node<'q>>,
}

/// What makes an answer the same as an option: its type, its system if it has one, and its value.
pub(super) type Choice<'t> = (&'t str, Option<&'t str>, Option<&'t str>);

pub(super) fn choice(value: Node<'_>) -> Choice<'_> {
    let text = value.value().or_else(|| value.child_value("code")).or_else(|| value.child_value("reference"));
    (value.type_name().unwrap_or_default(), value.child_value("system"), text)
}

/// The literal of a canonical, or of the Reference that STU3 has in its place.
pub(super) fn canonical(node: Node<'_>) -> Option<&str> {
    node.value().or_else(|| node.child_value("reference"))
}

/// As FHIRPath compares: dates of any precision, and quantities in any units.
pub(super) fn compare<'n>(left: Node<'n>, right: Node<'n>, version: FhirVersion) -> Option<Ordering> {
    static TESTS: LazyLock<[Option<Expression>; 2]> =
        LazyLock::new(|| ["first() = last()", "first() < last()"].map(|text| Expression::compile(text).ok()));
    // A unit that is only named is the same as itself, though FHIRPath cannot tell.
    let is_same_unit = ["unit", "code"].iter().all(|name| left.child_value(name) == right.child_value(name));
    let numbers = left.child("value").zip(right.child("value")).filter(|_| is_same_unit);
    let (left, right) = numbers.unwrap_or((left, right));
    let holds = |test: &'static Option<Expression>| {
        test.as_ref()?.evaluate(&[left.into(), right.into()], version, &NoHost).ok()?.first()?.as_bool()
    };
    let [is_equal, is_less] = &*TESTS;
    if holds(is_equal)? {
        return Some(Ordering::Equal);
    }
    Some(if holds(is_less)? { Ordering::Less } else { Ordering::Greater })
}

impl<'q> Form<'q> {
    pub fn new(questionnaire: Node<'q>) -> Form<'q> {
        let (questions, by_link_id, by_parent) = Default::default();
        let mut form = Form { questions, by_link_id, by_parent };
        form.add(questionnaire);
        form
    }

    fn add(&mut self, node: Node<'q>) {
        let index = self.questions.len();
        self.questions.push(Question::read(node, index));
        for item in node.children_named("item") {
            let child = self.questions.len();
            if let Some(link_id) = item.child_value("linkId") {
                self.by_link_id.entry(link_id).or_insert(child);
                self.by_parent.entry((index, link_id)).or_insert(child);
            }
            self.questions[index].children.push(child);
            self.add(item);
        }
        self.questions[index].end = self.questions.len();
    }

    pub fn root(&self) -> &Question<'q> {
        &self.questions[0]
    }

    pub fn items(&self) -> &[Question<'q>] {
        &self.questions[1..]
    }

    pub fn find(&self, link_id: &str) -> Option<&Question<'q>> {
        self.by_link_id.get(link_id).map(|&index| &self.questions[index])
    }

    pub fn child(&self, parent: &Question<'_>, link_id: &str) -> Option<&Question<'q>> {
        let by_parent: &FxHashMap<(usize, &str), usize> = &self.by_parent;
        by_parent.get(&(parent.index, link_id)).map(|&index| &self.questions[index])
    }
}

impl<'q> Question<'q> {
    fn read(node: Node<'q>, index: usize) -> Question<'q> {
        let kind = node.child_value("type").unwrap_or_default();
        let options = node.children().filter(|child| matches!(child.name(), "answerOption" | "option"));
        let implied = if kind == "open-choice" { "optionsOrString" } else { "optionsOnly" };
        Question {
            node,
            index,
            end: index + 1,
            link_id: node.child_value("linkId").unwrap_or_default(),
            kind,
            text: node.child_value("text"),
            is_required: node.child_value("required") == Some("true"),
            repeats: node.child_value("repeats") == Some("true"),
            max_length: node.child_value("maxLength").and_then(|length| length.parse().ok()),
            children: Vec::new(),
            conditions: node.children_named("enableWhen").collect(),
            behavior: node.child_value("enableBehavior"),
            options: options.filter_map(|option| Some((choice(option.child("value")?), option))).collect(),
            value_set: node.child("answerValueSet").or_else(|| node.child("options")).and_then(canonical),
            constraint: node.child_value("answerConstraint").unwrap_or(implied),
            extensions: node.children_named("extension").collect(),
        }
    }

    /// Whether the other is this one, or inside it.
    pub fn holds(&self, other: &Question<'_>) -> bool {
        (self.index..self.end).contains(&other.index)
    }

    pub fn option(&self, value: Node<'_>) -> Option<Node<'q>> {
        let options: &FxHashMap<Choice<'_>, Node<'q>> = &self.options;
        options.get(&choice(value)).copied()
    }

    /// The values of an extension, by its name.
    pub fn settings(&self, name: &str) -> impl Iterator<Item = Node<'q>> + Clone {
        self.extensions.iter().filter_map(move |&extension| setting(extension, name))
    }

    pub fn setting(&self, name: &str) -> Option<Node<'q>> {
        self.settings(name).next()
    }

    pub fn limit(&self, name: &str) -> Option<usize> {
        self.setting(name)?.value()?.parse().ok()
    }
}

/// An extension's value, if it is the well-known one of this name.
pub(super) fn setting<'q>(extension: Node<'q>, name: &str) -> Option<Node<'q>> {
    let base = extension.child_value("url")?.strip_suffix(name)?;
    extension.child("value").filter(|_| PUBLISHERS.contains(&base))
}
