//! A CodeSystem with an index of its codes. All else is read from the resource when it is needed.

use std::sync::OnceLock;

use assay_definitions::Handle;
use assay_fhir::{Name, Node, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};

/// Where the URI of each of FHIR's own concept properties starts.
pub const STANDARD_PROPERTIES: &str = "http://hl7.org/fhir/concept-properties#";

const CODE: Name = Name::known("code");
const CONCEPT: Name = Name::known("concept");
const DESIGNATION: Name = Name::known("designation");
const DISPLAY: Name = Name::known("display");
const PROPERTY: Name = Name::known("property");
const VALUE: Name = Name::known("value");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Complete,
    /// A code that it lacks may still be valid.
    Fragment,
    /// Nor need its displays be the real ones.
    Example,
    NotPresent,
    Supplement,
}

pub struct CodeSystem {
    resource: Handle,
    version: Option<String>,
    language: Option<String>,
    content: Content,
    is_case_sensitive: bool,
    concepts: FxHashMap<Box<str>, NodeId>,
    concepts_in_lower_case: OnceLock<FxHashMap<String, NodeId>>,
    /// For each property that has one of FHIR's URIs, the name that FHIR gives it.
    standard_names: FxHashMap<String, String>,
    parents: OnceLock<FxHashMap<NodeId, Vec<NodeId>>>,
    supplements: Vec<CodeSystem>,
}

#[derive(Clone, Copy)]
pub struct Concept<'s> {
    system: &'s CodeSystem,
    node: Node<'s>,
}

/// The concepts of a CodeSystem resource at every depth, in document order.
pub fn concepts_of(resource: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut open = vec![resource.children_by(CONCEPT)];
    std::iter::from_fn(move || {
        loop {
            let Some(concept) = open.last_mut()?.next() else {
                open.pop();
                continue;
            };
            open.push(concept.children_by(CONCEPT));
            return Some(concept);
        }
    })
}

impl CodeSystem {
    pub(crate) fn compile(resource: Handle, supplements: Vec<Handle>) -> CodeSystem {
        let node = resource.node();
        let mut concepts = FxHashMap::default();
        for concept in concepts_of(node) {
            if let Some(code) = concept.child_value_by(CODE) {
                concepts.entry(code.into()).or_insert(concept.id());
            }
        }
        let standard_names = node.children_by(PROPERTY).filter_map(|property| {
            let name = property.child_value("uri")?.strip_prefix(STANDARD_PROPERTIES)?;
            Some((property.child_value_by(CODE)?.to_owned(), name.to_owned()))
        });
        CodeSystem {
            version: node.child_value("version").map(str::to_owned),
            language: node.child_value("language").map(str::to_owned),
            content: match node.child_value("content") {
                _ if node.child("supplements").is_some() => Content::Supplement,
                Some("supplement") => Content::Supplement,
                _ if concepts.is_empty() => Content::NotPresent,
                Some("complete") => Content::Complete,
                Some("example") => Content::Example,
                _ => Content::Fragment,
            },
            // FHIR asks that any case be accepted where the rule is not known.
            is_case_sensitive: node.child_value("caseSensitive") == Some("true"),
            concepts,
            concepts_in_lower_case: OnceLock::new(),
            standard_names: standard_names.collect(),
            parents: OnceLock::new(),
            supplements: supplements.into_iter().map(|it| CodeSystem::compile(it, Vec::new())).collect(),
            resource,
        }
    }

    pub fn resource(&self) -> Node<'_> {
        self.resource.node()
    }

    pub fn content(&self) -> Content {
        self.content
    }

    pub(crate) fn is_case_sensitive(&self) -> bool {
        self.is_case_sensitive
    }

    /// Whether it is the version that is asked for, if one is.
    pub fn has_version(&self, wanted: Option<&str>) -> bool {
        wanted.is_none_or(|wanted| self.version.as_deref().is_some_and(|own| versions_agree(wanted, own)))
    }

    /// Whether a code that it lacks is invalid.
    pub fn is_whole(&self, version: Option<&str>) -> bool {
        self.content == Content::Complete && self.has_version(version)
    }

    pub fn concept(&self, code: &str) -> Option<Concept<'_>> {
        let in_lower_case = || {
            let index = || self.concepts.iter().map(|(code, &id)| (code.to_lowercase(), id)).collect();
            self.concepts_in_lower_case.get_or_init(index).get(&code.to_lowercase())
        };
        self.at(*self.concepts.get(code).or_else(|| (!self.is_case_sensitive).then(in_lower_case)?)?)
    }

    /// The definition of a property, here or in a supplement.
    pub fn property(&self, code: &str) -> Option<Node<'_>> {
        let systems = std::iter::once(self).chain(&self.supplements);
        let mut properties = systems.flat_map(|system| system.resource().children_by(PROPERTY));
        properties.find(|property| property.child_value_by(CODE) == Some(code))
    }

    fn at(&self, id: NodeId) -> Option<Concept<'_>> {
        Some(Concept { system: self, node: self.resource().document().node(id)? })
    }

    fn parents(&self) -> &FxHashMap<NodeId, Vec<NodeId>> {
        self.parents.get_or_init(|| {
            let mut parents: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
            for node in concepts_of(self.resource()) {
                let written = Concept { system: self, node };
                // A concept with two parents may be written under each.
                let Some(own) = self.concept(written.code()).map(|first| first.node.id()) else { continue };
                let named = |name| written.own_values(name).filter_map(Node::value);
                let id_of = |code| Some(self.concept(code)?.node.id());
                let nested = node.children_by(CONCEPT).filter_map(|child| child.child_value_by(CODE));
                for child in nested.chain(named("child")).filter_map(id_of) {
                    parents.entry(child).or_default().push(own);
                }
                parents
                    .entry(own)
                    .or_default()
                    .extend(named("parent").chain(named("subsumedBy")).filter_map(id_of));
            }
            parents
        })
    }
}

impl<'s> Concept<'s> {
    pub fn code(self) -> &'s str {
        self.node.child_value_by(CODE).unwrap_or_default()
    }

    pub fn is_inactive(self) -> bool {
        self.has("inactive", &["true"]) || self.has("status", &["retired", "inactive"])
    }

    pub fn is_deprecated(self) -> bool {
        self.has("status", &["deprecated"])
    }

    /// It groups other concepts, and is not meant to be used itself.
    pub fn is_abstract(self) -> bool {
        self.has("notSelectable", &["true"])
    }

    /// In any language.
    pub fn has_display(self, display: &str) -> bool {
        self.displays().any(|(known, _)| is_same_display(known, display))
    }

    /// Whether a display will do in a language; if not, those that would.
    pub fn check_display(self, display: &str, language: &str) -> Result<(), Vec<&'s str>> {
        let is_same = |known: &str| is_same_display(known, display);
        let is_related = |other: &str| primary_subtag(other).eq_ignore_ascii_case(primary_subtag(language));
        if self.system.content == Content::Example
            || self.displays().any(|(known, written_in)| written_in.is_none_or(is_related) && is_same(known))
        {
            return Ok(());
        }
        let serves =
            |other: &str| language.get(..other.len()).is_some_and(|it| it.eq_ignore_ascii_case(other));
        let expected: Vec<&str> =
            self.displays().filter(|(_, written_in)| written_in.is_none_or(serves)).map(|it| it.0).collect();
        // With no translation to be had, the code system's own display serves every language.
        match self.node.child_value_by(DISPLAY).filter(|_| expected.is_empty()) {
            Some(own) if is_same(own) => Ok(()),
            Some(own) => Err(vec![own]),
            None => Err(expected),
        }
    }

    /// Each display and designation, with its language if that is known.
    pub(crate) fn displays(self) -> impl Iterator<Item = (&'s str, Option<&'s str>)> {
        self.with_supplements().flat_map(|Concept { system, node }| {
            let own = node.child_value_by(DISPLAY).map(|display| (display, system.language.as_deref()));
            let designations = node.children_by(DESIGNATION).filter_map(|designation| {
                Some((designation.child_value_by(VALUE)?, designation.child_value("language")))
            });
            own.into_iter().chain(designations)
        })
    }

    /// A property's values, by its code or by the name that FHIR gives its URI.
    pub(crate) fn values(self, name: &str) -> impl Iterator<Item = Node<'s>> {
        self.with_supplements().flat_map(move |concept| concept.own_values(name))
    }

    pub(crate) fn parents(self) -> impl Iterator<Item = Concept<'s>> {
        let ids = self.system.parents().get(&self.node.id()).into_iter().flatten();
        ids.filter_map(move |&id| self.system.at(id))
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Concept<'s>> {
        let below =
            self.system.parents().iter().filter(move |(_, parents)| parents.contains(&self.node.id()));
        below.filter_map(move |(&id, _)| self.system.at(id))
    }

    /// Whether it is the other, or lies below it. A hierarchy may have cycles.
    pub(crate) fn is_a(self, other: Concept<'s>) -> bool {
        let (mut open, mut seen) = (vec![self], FxHashSet::default());
        while let Some(concept) = open.pop() {
            if concept.node == other.node {
                return true;
            }
            open.extend(concept.parents().filter(|parent| seen.insert(parent.node.id())));
        }
        false
    }

    fn with_supplements(self) -> impl Iterator<Item = Concept<'s>> {
        let added =
            self.system.supplements.iter().filter_map(move |supplement| supplement.concept(self.code()));
        std::iter::once(self).chain(added)
    }

    fn own_values(self, name: &str) -> impl Iterator<Item = Node<'s>> {
        let is_named = move |code: &str| {
            code == name || self.system.standard_names.get(code).is_some_and(|it| it == name)
        };
        let properties = self.node.children_by(PROPERTY);
        properties
            .filter(move |property| property.child_value_by(CODE).is_some_and(is_named))
            .filter_map(|property| property.child_by(VALUE))
    }

    fn has(self, name: &str, one_of: &[&str]) -> bool {
        self.own_values(name).filter_map(Node::value).any(|value| one_of.contains(&value))
    }
}

/// `1.2` and `1.x` both agree with `1.2.3`, as a SNOMED CT edition does with each of its releases.
pub(crate) fn versions_agree(one: &str, other: &str) -> bool {
    let is_wild = |part| matches!(part, "x" | "X" | "*");
    one.split(['.', '/']).zip(other.split(['.', '/'])).all(|(a, b)| a == b || is_wild(a) || is_wild(b))
}

fn is_same_display(one: &str, other: &str) -> bool {
    one == other || one.to_lowercase() == other.to_lowercase()
}

fn primary_subtag(language: &str) -> &str {
    language.split('-').next().unwrap_or_default()
}
