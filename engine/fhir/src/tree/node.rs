//! A handle on one element of a document.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::ops::Range;

use assay_document::Position;

use super::arena::{NO_PARENT, Record, Shape, flag};
use super::{Children, ChildrenNamed, Descendants, Document};
use crate::{Element, Format, Name, Type, write};

/// A resource or element. `==` is identity: the same node of the same document.
#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document,
    index: u32,
}

/// Names a node without borrowing its document. Ids are in document order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

impl NodeId {
    /// Small and dense, so fit to index a table.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'d> Node<'d> {
    #[inline]
    pub(crate) fn new(document: &'d Document, index: usize) -> Node<'d> {
        Node { document, index: index as u32 }
    }

    #[inline]
    pub(crate) fn record(self) -> &'d Record {
        &self.document.arena.records[self.index as usize]
    }

    #[inline]
    pub fn document(self) -> &'d Document {
        self.document
    }

    #[inline]
    pub fn id(self) -> NodeId {
        NodeId(self.index)
    }

    /// In a typed tree a choice element is `value`, whatever its type. The root's name is its type.
    #[inline]
    pub fn name(self) -> &'d str {
        self.document.arena.name(self.record().name)
    }

    /// `None` if no FHIR version has this node's name.
    #[inline]
    pub fn interned_name(self) -> Option<Name> {
        self.record().known_name()
    }

    /// The name as JSON and XML spell it: `valueString`.
    pub fn key(self) -> &'d str {
        self.document.arena.name(self.record().key())
    }

    /// A primitive's text as written, unescaped. For narrative, the XHTML.
    #[inline]
    pub fn value(self) -> Option<&'d str> {
        self.text_if(flag::VALUE)
    }

    /// Set for the root and for each nested resource, even of a type that is not known.
    #[inline]
    pub fn resource_type(self) -> Option<&'d str> {
        self.text_if(flag::RESOURCE)
    }

    #[inline]
    fn text_if(self, role: u16) -> Option<&'d str> {
        let record = self.record();
        record.has(role).then(|| self.document.arena.text(record, self.document.text()))
    }

    /// `None` in an untyped tree, for an unknown element, and for content of the wrong shape.
    #[inline]
    pub fn ty(self) -> Option<Type> {
        self.record().ty()
    }

    #[inline]
    pub fn type_name(self) -> Option<&'d str> {
        self.ty().map(Type::name)
    }

    /// The definition that this node's name stands for. The root has none.
    #[inline]
    pub fn element(self) -> Option<Element> {
        self.record().field().map(|field| field.element())
    }

    /// A primitive may have extensions and no value. An untyped node goes by how it was written.
    #[inline]
    pub fn is_primitive(self) -> bool {
        self.ty().map_or_else(|| self.record().has(flag::VALUE | flag::COMPANION), Type::is_primitive)
    }

    /// Whether JSON writes the value without quotes: as the source did, or for XML as the type asks.
    pub fn is_unquoted(self) -> bool {
        match (self.record().shape, self.value()) {
            (Shape::Number | Shape::Boolean, _) => true,
            (Shape::Element | Shape::Attribute, Some(value)) => match self.ty().and_then(Shape::of) {
                Some(Shape::Number) => assay_document::is_json_number(value),
                Some(Shape::Boolean) => matches!(value, "true" | "false"),
                _ => false,
            },
            _ => false,
        }
    }

    /// Whether JSON puts it in an array: as the source did, or for XML as the definition asks.
    pub fn is_list_item(self) -> bool {
        match self.document.format() {
            Format::Json => self.record().has(flag::IN_ARRAY),
            Format::Xml => self.index_in_list().is_some(),
        }
    }

    /// Its index among the siblings of its name, if the element repeats or was repeated.
    pub fn index_in_list(self) -> Option<usize> {
        self.document.repetition(self.index as usize).map(|index| index as usize)
    }

    #[inline]
    pub fn parent(self) -> Option<Node<'d>> {
        Some(self.record().parent).filter(|&index| index != NO_PARENT).map(|index| Node { index, ..self })
    }

    /// In document order. A primitive's children are its id and extensions.
    #[inline]
    pub fn children(self) -> Children<'d> {
        Children { document: self.document, next: self.index + 1, end: self.record().end }
    }

    #[inline]
    pub fn children_named(self, name: &str) -> ChildrenNamed<'d> {
        match self.document.arena.name_number(name) {
            Some(name) => ChildrenNamed { children: self.children(), name },
            None => ChildrenNamed { children: Children { end: 0, ..self.children() }, name: 0 },
        }
    }

    #[inline]
    pub fn child(self, name: &str) -> Option<Node<'d>> {
        self.children_named(name).next()
    }

    #[inline]
    pub fn child_value(self, name: &str) -> Option<&'d str> {
        self.child(name)?.value()
    }

    #[inline]
    pub fn children_by(self, name: Name) -> ChildrenNamed<'d> {
        ChildrenNamed { children: self.children(), name: name.0.into() }
    }

    #[inline]
    pub fn child_by(self, name: Name) -> Option<Node<'d>> {
        self.children_by(name).next()
    }

    #[inline]
    pub fn child_value_by(self, name: Name) -> Option<&'d str> {
        self.child_by(name)?.value()
    }

    /// Everything below this node, in document order: one walk along the arena.
    #[inline]
    pub fn descendants(self) -> Descendants<'d> {
        Descendants { document: self.document, indexes: self.index + 1..self.record().end }
    }

    /// The names of its members that are `null`, which are not among its children.
    pub fn null_keys(self) -> impl Iterator<Item = &'d str> {
        let is_null = |child: &Node<'d>| {
            child.record().shape == Shape::Null && !child.record().has(flag::IN_ARRAY | flag::COMPANION)
        };
        self.written_children().filter(is_null).map(Node::key)
    }

    /// With those that hold no data, which only writers and the search for faults care about.
    pub(crate) fn written_children(self) -> impl Iterator<Item = Node<'d>> + Clone {
        self.document.arena.children(self.index as usize).map(move |index| Node::new(self.document, index))
    }

    /// From the document's root: `Patient.name[0].given[1]`.
    pub fn path(self) -> String {
        let mut path = self.parent().map_or_else(String::new, |parent| parent.path() + ".");
        path.push_str(self.name());
        if let Some(index) = self.index_in_list() {
            _ = write!(path, "[{index}]");
        }
        path
    }

    pub fn position(self) -> Position {
        self.document.position(self.record().span_start)
    }

    /// In the document's text: the JSON value, the XML element, or an attribute's value.
    pub fn span(self) -> Range<usize> {
        self.record().span_start as usize..self.record().span_end as usize
    }

    /// Compact text. A resource is written as a document of its own; any other node as its JSON value
    /// or XML element.
    pub fn write(self, format: Format) -> String {
        match format {
            Format::Json => write::json(self),
            Format::Xml => write::xml(self, None),
        }
    }

    /// With one element on each line.
    pub fn write_indented_xml(self) -> String {
        write::xml(self, Some(0))
    }
}

impl PartialEq for Node<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.document, other.document)
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.record(), state);
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path())?;
        self.value().map_or(Ok(()), |value| write!(f, " = {value:?}"))
    }
}
