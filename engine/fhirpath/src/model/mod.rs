//! Elements as FHIRPath sees them: <https://hl7.org/fhir/fhirpath.html#types>.

mod member;
mod types;

use assay_fhir::{Node, SystemType};

pub(crate) use member::Member;
pub(crate) use types::{TypeName, type_info};

use crate::Item;
use crate::value::{Quantity, Temporal, TemporalKind, decimal};

pub(crate) const UCUM: &str = "http://unitsofmeasure.org";

/// The names that the engine itself looks for.
pub(crate) mod names {
    use assay_fhir::Name;

    pub const CODE: Name = Name::known("code");
    pub const CODING: Name = Name::known("coding");
    pub const COMPARATOR: Name = Name::known("comparator");
    pub const CONTAINED: Name = Name::known("contained");
    pub const ENTRY: Name = Name::known("entry");
    pub const EXTENSION: Name = Name::known("extension");
    pub const FULL_URL: Name = Name::known("fullUrl");
    pub const ID: Name = Name::known("id");
    pub const META: Name = Name::known("meta");
    pub const MODIFIER_EXTENSION: Name = Name::known("modifierExtension");
    pub const QUANTITY: Name = Name::known("Quantity");
    pub const REFERENCE: Name = Name::known("reference");
    pub const RESOURCE: Name = Name::known("resource");
    pub const SYSTEM: Name = Name::known("system");
    pub const UNIT: Name = Name::known("unit");
    pub const URL: Name = Name::known("url");
    pub const VALUE: Name = Name::known("value");
    pub const VERSION_ID: Name = Name::known("versionId");
}

/// An element that the model lacks is only an `Element`.
pub(crate) fn type_name(node: Node<'_>) -> &str {
    node.type_name().or(node.resource_type()).unwrap_or("Element")
}

/// A primitive's system value, if it has one, or a complex element itself. A value that is not valid
/// for its type is a string.
#[inline]
pub(crate) fn value(node: Node<'_>) -> Option<Item<'_>> {
    let Some(text) = node.value() else { return (!node.is_primitive()).then_some(Item::Node(node)) };
    Some(match node.ty().and_then(|ty| ty.system_type()) {
        Some(SystemType::String) => text.into(),
        Some(primitive) => parse(text, primitive).unwrap_or(text.into()),
        None => untyped_value(node, text).unwrap_or(text.into()),
    })
}

fn parse(text: &str, primitive: SystemType) -> Option<Item<'_>> {
    match primitive {
        SystemType::String => Some(text.into()),
        SystemType::Boolean => text.parse().ok().map(Item::Boolean),
        SystemType::Integer => text.parse().ok().map(Item::whole),
        SystemType::Long => text.parse().ok().map(Item::Long),
        SystemType::Decimal => decimal::parse_element(text).map(Item::Decimal),
        SystemType::Date => Temporal::parse(text, TemporalKind::Date).map(Item::Temporal),
        SystemType::DateTime => Temporal::parse(text, TemporalKind::DateTime).map(Item::Temporal),
        SystemType::Time => Temporal::parse(text, TemporalKind::Time).map(Item::Temporal),
        SystemType::Quantity => None,
    }
}

/// Without a definition, only JSON's own numbers and booleans are more than text.
fn untyped_value<'a>(node: Node<'a>, text: &'a str) -> Option<Item<'a>> {
    let candidates = [SystemType::Boolean, SystemType::Integer, SystemType::Decimal];
    node.is_unquoted().then(|| candidates.into_iter().find_map(|primitive| parse(text, primitive)))?
}

pub(crate) fn is_quantity(node: Node<'_>) -> bool {
    node.ty().is_some_and(|ty| ty.is_a(names::QUANTITY))
}

/// A Quantity element's value and unit, if it has a value.
pub(crate) fn quantity(node: Node<'_>) -> Option<Quantity> {
    let value = decimal::parse_element(node.child_value_by(names::VALUE)?)?;
    let unit = node.child_value_by(names::CODE).or_else(|| node.child_value_by(names::UNIT));
    Some(Quantity::of_element(value, unit.unwrap_or("1")))
}

/// The same, only if value and unit say everything: the unit is UCUM's, and there is no comparator.
pub(crate) fn measurement(node: Node<'_>) -> Option<Quantity> {
    let is_exact = is_quantity(node)
        && node.child_value_by(names::SYSTEM) == Some(UCUM)
        && node.child_by(names::COMPARATOR).is_none();
    is_exact.then(|| quantity(node))?
}

/// Each system and code of a Coding or CodeableConcept.
pub(crate) fn codes<'a>(node: Node<'a>) -> Option<Vec<(Option<&'a str>, &'a str)>> {
    let code =
        |coding: Node<'a>| Some((coding.child_value_by(names::SYSTEM), coding.child_value_by(names::CODE)?));
    match node.type_name()? {
        "Coding" => Some(code(node).into_iter().collect()),
        "CodeableConcept" => Some(node.children_by(names::CODING).filter_map(code).collect()),
        _ => None,
    }
}
