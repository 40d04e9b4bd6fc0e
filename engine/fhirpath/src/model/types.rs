//! Type specifiers and reflection: <https://hl7.org/fhirpath/N1/#types-and-reflection>.

use std::fmt;

use assay_fhir::{FhirVersion, Name, Node, SystemType, Type};

use crate::{Item, TypeInfo};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Namespace {
    Fhir,
    System,
    Either,
}

#[derive(Debug)]
pub(crate) struct TypeName {
    text: Box<str>,
    namespace: Namespace,
    pub fhir: Option<Name>,
    pub system: Option<SystemType>,
    /// `Any`, which every type derives from.
    is_any: bool,
    is_known: bool,
}

impl TypeName {
    pub fn new(namespace: Option<&str>, text: &str) -> Self {
        let namespace = match namespace {
            Some("System") => Namespace::System,
            Some(_) => Namespace::Fhir,
            None => Namespace::Either,
        };
        // One expression serves all versions, so a type of any of them is a type.
        let is_type = |name: &Name| FhirVersion::ALL.iter().any(|version| version.type_of(*name).is_some());
        let exact = Name::lookup(text).filter(is_type);
        let system = SystemType::named(text);
        let is_any = text == "Any" && namespace != Namespace::Fhir;
        // Published scripts have `is(coding)` and STU3 has `as(Uri)`, which the engines of their day took.
        let recased = || Name::lookup(&with_first_letter_recased(text)?).filter(is_type);
        let fhir = if system.is_some() { exact } else { exact.or_else(recased) };
        Self {
            text: text.into(),
            namespace,
            is_known: fhir.is_some() || system.is_some() || is_any,
            fhir: fhir.filter(|_| namespace != Namespace::System),
            system: system.filter(|_| namespace != Namespace::Fhir),
            is_any,
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_known(&self) -> bool {
        self.is_known
    }

    /// `is`: whether the item has this type or one derived from it.
    #[inline]
    pub fn includes(&self, item: &Item<'_>) -> bool {
        self.is_any
            || match item {
                Item::Node(node) => match node.ty() {
                    Some(ty) => self.fhir.is_some_and(|name| ty.is_a(name)),
                    None => self.includes_untyped(*node),
                },
                value => self.system.is_some() && self.system == value.system_type(),
            }
    }

    fn includes_untyped(&self, node: Node<'_>) -> bool {
        self.namespace != Namespace::System
            && node.resource_type().is_some_and(|own| own == &*self.text || &*self.text == "Resource")
    }

    /// `as` and `ofType()`: the same, but in FHIR a primitive never stands for the primitive it refines.
    #[inline]
    pub fn accepts(&self, item: &Item<'_>) -> bool {
        self.includes(item)
            && item.as_node().and_then(Node::ty).filter(|ty| ty.is_primitive()).is_none_or(|ty| {
                !ty.ancestry()
                    .skip(1)
                    .any(|base| base.is_primitive() && Some(base.interned_name()) == self.fhir)
            })
    }
}

fn with_first_letter_recased(text: &str) -> Option<String> {
    let (first, rest) = text.split_at_checked(1)?;
    let lower = first.to_ascii_lowercase();
    Some(if lower == first { first.to_ascii_uppercase() } else { lower } + rest)
}

impl fmt::Display for TypeName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.namespace {
            Namespace::Fhir => "FHIR.",
            Namespace::System => "System.",
            Namespace::Either => "",
        };
        write!(formatter, "{prefix}{}", self.text)
    }
}

pub(crate) fn type_info(item: &Item<'_>) -> TypeInfo {
    let name = item.type_name();
    let ancestry = item.as_node().and_then(Node::ty).into_iter().flat_map(Type::ancestry);
    let base = ancestry.map(Type::name).find(|base| *base != name);
    TypeInfo {
        namespace: if item.as_node().is_some() { "FHIR" } else { "System" },
        name: name.to_owned(),
        base_type: base.map_or_else(|| "System.Any".to_owned(), |base| format!("FHIR.{base}")),
    }
}
