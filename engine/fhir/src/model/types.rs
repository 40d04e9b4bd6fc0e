//! Types and their elements.

use std::fmt;

use super::layout::{self, FIELD_SLOTS, NONE, element, field, type_};
use super::{Name, Table};
use crate::FhirVersion;

static TYPES: Table<{ type_::COLUMNS }> = Table(include_bytes!("../../digest/types.bin"));
static ELEMENTS: Table<{ element::COLUMNS }> = Table(include_bytes!("../../digest/elements.bin"));
static FIELDS: Table<{ field::COLUMNS }> = Table(include_bytes!("../../digest/fields.bin"));
static FIELD_SLOT_TABLE: Table<1> = Table(include_bytes!("../../digest/field-slots.bin"));

/// A type of one FHIR version: a primitive, a data type, a resource, or the anonymous type of a
/// backbone element. An element with a `contentReference` has the type of the one it refers to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) u16);

/// An element of a [`Type`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Element(u16);

/// An element together with one of its types. Within one type, fields compare in definition order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Field(pub(crate) u16);

impl FhirVersion {
    pub fn type_named(self, name: &str) -> Option<Type> {
        self.type_of(Name::lookup(name)?)
    }

    #[inline]
    pub fn type_of(self, name: Name) -> Option<Type> {
        Field::find(layout::version_owner(self as u16), name).map(Field::ty)
    }

    /// Every named type, abstract ones included.
    pub fn types(self) -> impl Iterator<Item = Type> {
        (0..TYPES.rows() as u16).map(Type).filter(move |ty| ty.version() == self && !ty.is_backbone())
    }
}

impl Type {
    #[inline]
    fn cell(self, column: usize) -> u16 {
        TYPES.cell(self.0.into(), column)
    }

    /// For a backbone element, `BackboneElement` or `Element`.
    #[inline]
    pub fn name(self) -> &'static str {
        self.interned_name().as_str()
    }

    #[inline]
    pub fn interned_name(self) -> Name {
        Name(self.cell(type_::NAME))
    }

    /// The name, or for a backbone element where it is defined: `Patient.contact`.
    pub fn path(self) -> &'static str {
        Name(self.cell(type_::PATH)).as_str()
    }

    pub fn version(self) -> FhirVersion {
        FhirVersion::ALL[usize::from(self.cell(type_::VERSION))]
    }

    #[inline]
    pub fn base(self) -> Option<Type> {
        Some(self.cell(type_::BASE)).filter(|&base| base != NONE).map(Type)
    }

    /// This type, then its base, and so on.
    #[inline]
    pub fn ancestry(self) -> impl Iterator<Item = Type> {
        std::iter::successors(Some(self), |ty| ty.base())
    }

    /// Whether this is the named type or derives from it.
    #[inline]
    pub fn is_a(self, name: Name) -> bool {
        self.ancestry().any(|ty| ty.interned_name() == name)
    }

    #[inline]
    pub fn is_primitive(self) -> bool {
        self.cell(type_::FLAGS) & type_::PRIMITIVE != 0
    }

    #[inline]
    pub fn is_resource(self) -> bool {
        self.cell(type_::FLAGS) & type_::RESOURCE != 0
    }

    #[inline]
    pub fn is_backbone(self) -> bool {
        self.cell(type_::FLAGS) & type_::BACKBONE != 0
    }

    #[inline]
    pub fn is_abstract(self) -> bool {
        self.cell(type_::FLAGS) & type_::ABSTRACT != 0
    }

    pub(crate) fn is_concrete_resource(self) -> bool {
        self.is_resource() && !self.is_abstract()
    }

    /// In definition order, inherited ones included. A primitive has `id` and `extension`.
    pub fn elements(self) -> impl ExactSizeIterator<Item = Element> + Clone {
        let first = self.cell(type_::FIRST_ELEMENT);
        (first..first + self.cell(type_::ELEMENT_COUNT)).map(Element)
    }

    /// A choice element goes by its bare name: `value`.
    pub fn element(self, name: &str) -> Option<Element> {
        self.element_of(Name::lookup(name)?)
    }

    pub(crate) fn element_of(self, name: Name) -> Option<Element> {
        self.elements().find(|element| element.interned_name() == name)
    }

    /// The element and type that a JSON key or XML name such as `valueString` stands for.
    pub fn element_for_key(self, key: &str) -> Option<(Element, Type)> {
        self.field(Name::lookup(key)?).map(|field| (field.element(), field.ty()))
    }

    #[inline]
    pub(crate) fn field(self, key: Name) -> Option<Field> {
        Field::find(self.0, key)
    }
}

impl Element {
    #[inline]
    fn cell(self, column: usize) -> u16 {
        ELEMENTS.cell(self.0.into(), column)
    }

    /// Without `[x]`.
    pub fn name(self) -> &'static str {
        self.interned_name().as_str()
    }

    #[inline]
    pub fn interned_name(self) -> Name {
        Name(self.cell(element::NAME))
    }

    /// The type that has this element.
    pub fn owner(self) -> Type {
        Type(Field(self.cell(element::FIRST_FIELD)).cell(field::OWNER))
    }

    pub fn min(self) -> u32 {
        self.cell(element::MIN).into()
    }

    /// `None` for `*`.
    pub fn max(self) -> Option<u32> {
        Some(self.cell(element::MAX)).filter(|&max| max != NONE).map(u32::from)
    }

    /// Whether JSON writes it as an array.
    #[inline]
    pub fn repeats(self) -> bool {
        self.cell(element::MAX) > 1
    }

    pub fn is_choice(self) -> bool {
        self.cell(element::FLAGS) & element::CHOICE != 0
    }

    pub(crate) fn is_xml_attribute(self) -> bool {
        self.cell(element::FLAGS) & element::XML_ATTRIBUTE != 0
    }

    pub fn is_summary(self) -> bool {
        self.cell(element::FLAGS) & element::SUMMARY != 0
    }

    pub fn is_modifier(self) -> bool {
        self.cell(element::FLAGS) & element::MODIFIER != 0
    }

    /// One type, or several for a choice.
    pub fn types(self) -> impl ExactSizeIterator<Item = Type> + Clone {
        let first = self.cell(element::FIRST_FIELD);
        (first..first + self.cell(element::FIELD_COUNT)).map(|number| Field(number).ty())
    }
}

impl Field {
    #[inline]
    fn find(owner: u16, key: Name) -> Option<Field> {
        let mut slot = layout::field_slot(owner, key.0);
        loop {
            match Field(FIELD_SLOT_TABLE.cell(slot, 0)) {
                Field(NONE) => return None,
                found if found.cell(field::OWNER) == owner && found.key() == key => return Some(found),
                _ => slot = (slot + 1) % FIELD_SLOTS,
            }
        }
    }

    #[inline]
    fn cell(self, column: usize) -> u16 {
        FIELDS.cell(self.0.into(), column)
    }

    #[inline]
    pub(crate) fn key(self) -> Name {
        Name(self.cell(field::KEY))
    }

    #[inline]
    pub(crate) fn name(self) -> Name {
        Name(self.cell(field::NAME))
    }

    #[inline]
    pub(crate) fn element(self) -> Element {
        Element(self.cell(field::ELEMENT))
    }

    #[inline]
    pub(crate) fn ty(self) -> Type {
        Type(self.cell(field::TYPE))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.path())
    }
}

impl fmt::Debug for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.owner().path(), self.name())
    }
}
