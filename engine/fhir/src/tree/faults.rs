//! Faults in how a document was written, which the tree's ordinary view hides.

use std::fmt;

use super::arena::{Shape, flag};
use super::{Document, Node};
use crate::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    UnknownElement,
    UnknownResourceType,
    ExpectedResource,
    /// A primitive value stands where an element with children belongs.
    ExpectedComplex,
    ExpectedPrimitive,
    ExpectedArray,
    UnexpectedArray,
    ExpectedString,
    ExpectedNumber,
    ExpectedBoolean,
    DuplicateKey,
    Null,
    EmptyArray,
    /// `{}`, or an XML element with no value and no content.
    EmptyElement,
    /// The arrays `name` and `_name` differ in length.
    UnevenCompanion,
    OutOfOrder,
    StrayText,
    ExpectedAttribute,
    UnexpectedAttribute,
    /// An attribute with a prefix, such as `xsi:schemaLocation`. It is not kept.
    ForeignAttribute,
    WrongNamespace,
}

/// `node` gives the path and position. It may be one that `children()` leaves out, such as a null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault<'d> {
    pub kind: FaultKind,
    pub node: Node<'d>,
}

impl fmt::Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let complaint = match self.kind {
            FaultKind::UnknownResourceType => {
                return write!(
                    f,
                    "`{}` is not a resource type",
                    self.node.resource_type().unwrap_or_default()
                );
            }
            FaultKind::StrayText => return f.write_str("text cannot stand between elements"),
            FaultKind::UnknownElement => "is not a known element here",
            FaultKind::ExpectedResource => "must hold one resource",
            FaultKind::ExpectedComplex => "must hold elements",
            FaultKind::ExpectedPrimitive => "must be a primitive value",
            FaultKind::ExpectedArray => "must be an array",
            FaultKind::UnexpectedArray => "must not be an array",
            FaultKind::ExpectedString => "must be a string",
            FaultKind::ExpectedNumber => "must be a number",
            FaultKind::ExpectedBoolean => "must be true or false",
            FaultKind::DuplicateKey => "appears twice",
            FaultKind::Null => "must not be null",
            FaultKind::EmptyArray => "must not be an empty array",
            FaultKind::EmptyElement => "must not be empty",
            FaultKind::UnevenCompanion => "must have as many items as its `_` companion",
            FaultKind::OutOfOrder => "is out of order",
            FaultKind::ExpectedAttribute => "must be an attribute",
            FaultKind::UnexpectedAttribute => "must be an element, not an attribute",
            FaultKind::ForeignAttribute => "has an attribute from another namespace",
            FaultKind::WrongNamespace => "is in the wrong namespace",
        };
        write!(f, "`{}` {complaint}", self.node.key())
    }
}

pub(super) fn find(document: &Document) -> Vec<Fault<'_>> {
    let mut faults = Vec::new();
    let mut keys = Vec::new();
    for node in (0..document.arena.records.len()).map(|index| Node::new(document, index)) {
        let kinds = [of_form(node), of_content(node), of_placement(node), noted_by_reader(node)];
        faults.extend(kinds.into_iter().flatten().map(|kind| Fault { kind, node }));
        match document.format() {
            Format::Json => find_duplicate_keys(node, &mut keys, &mut faults),
            Format::Xml => find_disorder(node, &mut faults),
        }
    }
    faults.sort_by_key(|fault| fault.node.id());
    faults
}

/// What is wrong whatever the definitions say.
fn of_form(node: Node<'_>) -> Option<FaultKind> {
    let record = node.record();
    let is_bare = node.written_children().next().is_none() && !record.has(flag::RESOURCE);
    match record.shape {
        Shape::Text => Some(FaultKind::StrayText),
        Shape::Array if record.has(flag::IN_ARRAY) => Some(FaultKind::UnexpectedArray),
        Shape::Array => Some(FaultKind::EmptyArray),
        _ if record.has(flag::HIDDEN) => Some(FaultKind::Null),
        // Only in an array may a null hold a place for the other half of a primitive.
        Shape::Null if !record.has(flag::IN_ARRAY) => Some(FaultKind::Null),
        _ if record.has(flag::NULL_COMPANION) && !record.has(flag::IN_ARRAY) => Some(FaultKind::Null),
        _ if record.has(flag::FOREIGN_NAMESPACE) => Some(FaultKind::WrongNamespace),
        _ if is_bare && (record.has(flag::COMPANION) || !record.has(flag::VALUE)) => {
            Some(FaultKind::EmptyElement)
        }
        _ => None,
    }
}

fn of_content(node: Node<'_>) -> Option<FaultKind> {
    let record = node.record();
    if let Some(ty) = node.ty() {
        let is_json_scalar = matches!(record.shape, Shape::String | Shape::Number | Shape::Boolean);
        return Shape::of(ty).filter(|&wanted| is_json_scalar && wanted != record.shape).map(|wanted| {
            match wanted {
                Shape::Number => FaultKind::ExpectedNumber,
                Shape::Boolean => FaultKind::ExpectedBoolean,
                _ => FaultKind::ExpectedString,
            }
        });
    }
    let Some(parent) = node.parent() else {
        return node.document().version().map(|_| FaultKind::UnknownResourceType);
    };
    // Below an untyped node nothing is known, and its own fault has been told.
    parent.ty()?;
    match record.field().map(|field| field.ty()) {
        None if matches!(record.shape, Shape::Text | Shape::Markup) => None,
        None => Some(FaultKind::UnknownElement),
        Some(_) if record.has(flag::HIDDEN) || record.shape == Shape::Array => None,
        Some(declared) if declared.is_primitive() => Some(FaultKind::ExpectedPrimitive),
        Some(declared) if !declared.is_resource() => Some(FaultKind::ExpectedComplex),
        Some(_) if record.has(flag::RESOURCE) => Some(FaultKind::UnknownResourceType),
        Some(_) => Some(FaultKind::ExpectedResource),
    }
}

/// Array or not, attribute or not.
fn of_placement(node: Node<'_>) -> Option<FaultKind> {
    let (record, element) = (node.record(), node.element()?);
    match record.shape {
        Shape::Element => element.is_xml_attribute().then_some(FaultKind::ExpectedAttribute),
        Shape::Attribute => (!element.is_xml_attribute()).then_some(FaultKind::UnexpectedAttribute),
        Shape::Markup => None,
        _ if record.has(flag::HIDDEN | flag::CONTINUES)
            || record.has(flag::IN_ARRAY) == element.repeats() =>
        {
            None
        }
        _ if element.repeats() => Some(FaultKind::ExpectedArray),
        _ => Some(FaultKind::UnexpectedArray),
    }
}

fn noted_by_reader(node: Node<'_>) -> Option<FaultKind> {
    let record = node.record();
    let uneven = record.has(flag::UNEVEN).then_some(FaultKind::UnevenCompanion);
    uneven.or(record.has(flag::FOREIGN_ATTRIBUTE).then_some(FaultKind::ForeignAttribute))
}

fn find_duplicate_keys<'d>(object: Node<'d>, keys: &mut Vec<Node<'d>>, faults: &mut Vec<Fault<'d>>) {
    keys.clear();
    keys.extend(object.written_children().filter(|child| !child.record().has(flag::CONTINUES)));
    keys.sort_by_key(|child| child.record().key());
    let repeated = keys.windows(2).filter(|pair| pair[0].record().key() == pair[1].record().key());
    faults.extend(repeated.map(|pair| Fault { kind: FaultKind::DuplicateKey, node: pair[1] }));
}

fn find_disorder<'d>(parent: Node<'d>, faults: &mut Vec<Fault<'d>>) {
    let mut furthest = None;
    for node in parent.children().filter(|child| child.record().shape != Shape::Attribute) {
        let Some(field) = node.record().field() else { continue };
        if furthest.is_some_and(|furthest| field < furthest && field.element() != furthest.element()) {
            faults.push(Fault { kind: FaultKind::OutOfOrder, node });
        }
        furthest = furthest.max(Some(field));
    }
}
