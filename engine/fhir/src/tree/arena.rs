//! The flat storage behind a document: one record for each node, in document order, so that a
//! node's descendants are the records that follow it.

use std::collections::HashMap;
use std::ops::Range;

use assay_document::offset_in;

use crate::model::Field;
use crate::{Name, SystemType, Type};

/// How a node was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    String,
    Number,
    Boolean,
    Null,
    Object,
    /// An empty array, or an array inside an array. Other arrays are only their items.
    Array,
    /// Only its `_name` companion was there.
    Absent,
    /// An XML element, with or without a `value`.
    Element,
    Attribute,
    /// XML kept as text: narrative, or an element from another namespace.
    Markup,
    /// Text between XML elements.
    Text,
}

impl Shape {
    /// The JSON form of a primitive type.
    pub(crate) fn of(ty: Type) -> Option<Shape> {
        ty.system_type().map(|system| match system {
            SystemType::Boolean => Shape::Boolean,
            SystemType::Integer | SystemType::Decimal => Shape::Number,
            _ => Shape::String,
        })
    }
}

pub(crate) mod flag {
    /// The record's text is the node's value.
    pub const VALUE: u16 = 1;
    /// The record's text is the node's resource type.
    pub const RESOURCE: u16 = 1 << 1;
    /// The record's text is in `Arena::unescaped`, not in the source.
    pub const UNESCAPED: u16 = 1 << 2;
    /// Holds no data (`null`, `[]`, stray text): kept for writing, but not shown as a child.
    pub const HIDDEN: u16 = 1 << 3;
    pub const IN_ARRAY: u16 = 1 << 4;
    /// An array item other than the first.
    pub const CONTINUES: u16 = 1 << 5;
    /// An object stood at this node's place in `_name`.
    pub const COMPANION: u16 = 1 << 6;
    /// A null stood there.
    pub const NULL_COMPANION: u16 = 1 << 7;
    /// The arrays `name` and `_name` differ in length.
    pub const UNEVEN: u16 = 1 << 8;
    pub const FOREIGN_ATTRIBUTE: u16 = 1 << 9;
    pub const FOREIGN_NAMESPACE: u16 = 1 << 10;
    /// Only says which resource its parent is. Typing drops it.
    pub const TYPE_MARKER: u16 = 1 << 11;
}

pub(crate) const NO_PARENT: u32 = u32::MAX;
const UNSET: u16 = u16::MAX;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    /// A [`Name`], or from `Name::count()` up one of the arena's own names.
    pub name: u32,
    pub parent: u32,
    /// The index after the last descendant.
    pub end: u32,
    pub text_start: u32,
    pub text_end: u32,
    pub span_start: u32,
    pub span_end: u32,
    field: u16,
    ty: u16,
    pub flags: u16,
    pub shape: Shape,
}

impl Record {
    #[inline]
    pub fn new(name: u32, shape: Shape, flags: u16, span: Range<usize>) -> Record {
        Record {
            name,
            parent: NO_PARENT,
            end: 0,
            text_start: 0,
            text_end: 0,
            span_start: span.start as u32,
            span_end: span.end as u32,
            field: UNSET,
            ty: UNSET,
            flags,
            shape,
        }
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    #[inline]
    pub fn known_name(&self) -> Option<Name> {
        (self.name < Name::count()).then_some(Name(self.name as u16))
    }

    #[inline]
    pub fn field(&self) -> Option<Field> {
        (self.field != UNSET).then_some(Field(self.field))
    }

    #[inline]
    pub fn ty(&self) -> Option<Type> {
        (self.ty != UNSET).then_some(Type(self.ty))
    }

    #[inline]
    pub fn set_field(&mut self, field: Field) {
        self.field = field.0;
        self.name = field.name().0.into();
    }

    #[inline]
    pub fn set_type(&mut self, ty: Option<Type>) {
        self.ty = ty.map_or(UNSET, |ty| ty.0);
    }

    /// The name as it was written: `valueString` where `name` is `value`.
    #[inline]
    pub fn key(&self) -> u32 {
        self.field().map_or(self.name, |field| field.key().0.into())
    }
}

#[derive(Clone, Default)]
pub(crate) struct Arena {
    pub records: Vec<Record>,
    /// Values that differ from their source text.
    unescaped: String,
    own_names: Vec<Box<str>>,
    own_name_numbers: HashMap<Box<str>, u32>,
}

impl Arena {
    pub fn for_source(source: &str) -> Arena {
        Arena { records: Vec::with_capacity((source.len() / 32).min(1 << 20) + 4), ..Arena::default() }
    }

    /// Adds a record with no descendants yet.
    #[inline]
    pub fn push(&mut self, mut record: Record) -> usize {
        let index = self.records.len();
        record.end = index as u32 + 1;
        self.records.push(record);
        index
    }

    /// Makes all later records the descendants of this one.
    #[inline]
    pub fn close(&mut self, index: usize, span_end: usize) {
        let end = self.records.len() as u32;
        let record = &mut self.records[index];
        (record.end, record.span_end) = (end, span_end as u32);
    }

    /// The indexes of a record's children, hidden ones included.
    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> + Clone {
        let end = self.records[index].end as usize;
        let within = move |at: usize| (at < end).then_some(at);
        std::iter::successors(within(index + 1), move |&at| within(self.records[at].end as usize))
    }

    /// Gives `record` this text, as its value or resource type according to `role`.
    #[inline]
    pub fn set_text(&mut self, record: &mut Record, role: u16, source: &str, text: &str) {
        let start = offset_in(source, text).unwrap_or_else(|| {
            record.flags |= flag::UNESCAPED;
            self.unescaped.push_str(text);
            self.unescaped.len() - text.len()
        });
        (record.text_start, record.text_end) = (start as u32, (start + text.len()) as u32);
        record.flags |= role;
    }

    #[inline]
    pub fn text<'a>(&'a self, record: &Record, source: &'a str) -> &'a str {
        let store = if record.has(flag::UNESCAPED) { &self.unescaped } else { source };
        &store[record.text_start as usize..record.text_end as usize]
    }

    /// Whether every offset into the unescaped text fitted a record.
    pub fn is_addressable(&self) -> bool {
        u32::try_from(self.unescaped.len()).is_ok()
    }

    #[inline]
    pub fn intern(&mut self, name: &str) -> u32 {
        self.name_number(name).unwrap_or_else(|| self.add_name(name))
    }

    #[cold]
    fn add_name(&mut self, name: &str) -> u32 {
        let number = Name::count() + self.own_names.len() as u32;
        self.own_names.push(name.into());
        self.own_name_numbers.insert(name.into(), number);
        number
    }

    #[inline]
    pub fn name_number(&self, name: &str) -> Option<u32> {
        Name::lookup(name).map(|known| known.0.into()).or_else(|| self.own_name_numbers.get(name).copied())
    }

    #[inline]
    pub fn name(&self, number: u32) -> &str {
        match number.checked_sub(Name::count()) {
            Some(own) => &self.own_names[own as usize],
            None => Name(number as u16).as_str(),
        }
    }

    /// Names that no FHIR version has, with their numbers.
    pub fn own_names(&self) -> impl Iterator<Item = (u32, &str)> {
        (Name::count()..).zip(self.own_names.iter().map(|name| &**name))
    }
}
