//! A profile, compiled once into a tree of rules.

mod compile;
pub(crate) mod corrections;
pub(crate) mod discriminator;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use assay_definitions::{Constraint, Definitions, ElementDefinition, Structure, Unavailable};
use assay_fhir::{Name, Type};
use assay_fhirpath::Expression;
use elsa::sync::FrozenMap;
use fancy_regex::Regex;
use rustc_hash::FxHashMap;

use self::discriminator::Matcher;

/// Only grows, so that a validation can hold plain references to what is in it.
pub(crate) struct Profiles {
    definitions: Arc<Definitions>,
    by_name: FrozenMap<String, Box<Result<Profile, Unavailable>>>,
    /// The definitions of FHIR's own types, by their interned names. These are read at every element, so take no lock.
    of_types: FxHashMap<Name, OnceLock<Option<Box<Profile>>>>,
    expressions: FrozenMap<String, Box<Result<Expression, String>>>,
}

impl Profiles {
    pub fn new(definitions: Arc<Definitions>) -> Profiles {
        let of_types =
            definitions.version().types().map(|ty| (ty.interned_name(), OnceLock::new())).collect();
        Profiles { definitions, by_name: FrozenMap::new(), of_types, expressions: FrozenMap::new() }
    }

    pub fn named(&self, canonical: &str) -> Result<&Profile, Unavailable> {
        let compile = || {
            self.definitions
                .structure(canonical)
                .map(|structure| compile::profile(structure, &self.definitions))
        };
        let known = self
            .by_name
            .get(canonical)
            .unwrap_or_else(|| self.by_name.insert(canonical.to_owned(), Box::new(compile())));
        known.as_ref().map_err(Unavailable::clone)
    }

    /// The rule that a type's `profile` names: a profile's root or, after a `#`, one of its elements.
    pub fn rule(&self, canonical: &str) -> Result<Rule<'_>, Unavailable> {
        let Some((url, id)) = canonical.split_once('#') else {
            return self.named(canonical).map(Profile::root);
        };
        self.named(url)?.element(id).ok_or_else(|| Unavailable::Broken {
            url: url.to_owned(),
            cause: format!("it has no element `{id}`"),
        })
    }

    /// The base definition of a data type or a resource.
    pub fn of_type(&self, ty: Type) -> Option<&Profile> {
        let compile = || {
            Some(Box::new(compile::profile(self.definitions.structure(ty.name()).ok()?, &self.definitions)))
        };
        self.of_types.get(&ty.interned_name())?.get_or_init(compile).as_deref()
    }

    /// FHIRPath from a definition, compiled once.
    pub fn expression(&self, text: &str) -> Result<&Expression, &str> {
        let compile = || Box::new(Expression::compile(text).map_err(|error| error.to_string()));
        let known =
            self.expressions.get(text).unwrap_or_else(|| self.expressions.insert(text.to_owned(), compile()));
        known.as_ref().map_err(String::as_str)
    }
}

pub(crate) struct Profile {
    pub structure: Arc<Structure>,
    /// Other profiles that its instances must meet too.
    pub imposed: Vec<String>,
    /// One for each element of the snapshot.
    rules: Vec<Compiled>,
}

/// What is worked out in advance about one element of a snapshot.
#[derive(Default)]
pub(crate) struct Compiled {
    /// The name that its instances have in the element tree, if it is one of FHIR's.
    pub name: Option<Name>,
    /// Without the slices, which hang on the element that they slice.
    children: Vec<usize>,
    child_by_name: FxHashMap<Name, usize>,
    /// The children whose absence can be a fault.
    demanding: Vec<usize>,
    slices: Vec<usize>,
    /// The element that it is a slice of.
    sliced: Option<usize>,
    /// The element whose children it has, by `contentReference`.
    content: Option<usize>,
    /// The types that it allows, by their place in the definition's.
    pub type_names: Vec<Option<Name>>,
    /// Without those that the base definitions already apply.
    pub invariants: Vec<Invariant>,
    /// It says something about the value itself: a fixed value, a pattern, a range, a length.
    pub limits_value: bool,
    /// Its binding is the one that the base definitions already apply.
    pub repeats_binding: bool,
    pub regex: OnceLock<Result<Regex, String>>,
    pub matcher: OnceLock<Matcher>,
}

pub(crate) struct Invariant {
    pub constraint: Constraint,
    /// Compiled when an instance first has the element.
    pub expression: OnceLock<Result<Expression, String>>,
}

impl Profile {
    pub fn root(&self) -> Rule<'_> {
        Rule { profile: self, index: 0 }
    }

    pub fn element(&self, id: &str) -> Option<Rule<'_>> {
        Some(Rule {
            profile: self,
            index: self.structure.elements.iter().position(|element| element.id == id)?,
        })
    }
}

/// One element of a profile.
#[derive(Clone, Copy)]
pub(crate) struct Rule<'p> {
    pub profile: &'p Profile,
    index: usize,
}

impl<'p> Rule<'p> {
    pub fn definition(self) -> &'p ElementDefinition {
        &self.profile.structure.elements[self.index]
    }

    pub fn compiled(self) -> &'p Compiled {
        &self.profile.rules[self.index]
    }

    /// Whether it is part of the definition of one of FHIR's own types.
    pub fn is_base(self) -> bool {
        !self.profile.structure.is_profile
    }

    pub fn is_root(self) -> bool {
        self.index == 0
    }

    pub fn child(self, name: Name) -> Option<Rule<'p>> {
        self.compiled().child_by_name.get(&name).map(|&index| self.at(index))
    }

    pub fn has_children(self) -> bool {
        !self.compiled().children.is_empty()
    }

    pub fn demanding_children(self) -> impl Iterator<Item = Rule<'p>> {
        self.all(&self.compiled().demanding)
    }

    pub fn slices(self) -> impl ExactSizeIterator<Item = Rule<'p>> + Clone {
        self.all(&self.compiled().slices)
    }

    pub fn sliced(self) -> Option<Rule<'p>> {
        self.compiled().sliced.map(|index| self.at(index))
    }

    pub fn content(self) -> Option<Rule<'p>> {
        self.compiled().content.map(|index| self.at(index))
    }

    fn all(self, indexes: &'p [usize]) -> impl ExactSizeIterator<Item = Rule<'p>> + Clone {
        indexes.iter().map(move |&index| self.at(index))
    }

    fn at(self, index: usize) -> Rule<'p> {
        Rule { index, ..self }
    }
}

impl Deref for Rule<'_> {
    type Target = ElementDefinition;

    fn deref(&self) -> &ElementDefinition {
        self.definition()
    }
}

impl PartialEq for Rule<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.definition(), other.definition())
    }
}

impl Eq for Rule<'_> {}

impl Hash for Rule<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.definition(), state);
    }
}

/// The profile's URL, and the element's id unless it is the root.
impl fmt::Display for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.profile.structure.url)?;
        if self.is_root() {
            Ok(())
        } else {
            write!(f, "#{}", if self.id.is_empty() { &self.path } else { &self.id })
        }
    }
}
