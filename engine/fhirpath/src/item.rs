//! The members of a collection.

use std::borrow::Cow;
use std::sync::Arc;

use assay_fhir::{Node, SystemType};
use rust_decimal::Decimal;
use smallvec::SmallVec;

use crate::model;
use crate::value::{Quantity, Temporal, TemporalKind};

/// A collection. Most hold one item or none, and those need no allocation.
pub(crate) type Items<'a> = SmallVec<[Item<'a>; 2]>;

/// An element of a document, or a value that an expression made.
#[derive(Debug, Clone)]
pub enum Item<'a> {
    Node(Node<'a>),
    Boolean(bool),
    Integer(i32),
    Long(i64),
    Decimal(Decimal),
    String(Cow<'a, str>),
    Temporal(Temporal),
    Quantity(Arc<Quantity>),
    Type(Arc<TypeInfo>),
}

/// The result of `type()`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TypeInfo {
    pub namespace: &'static str,
    pub name: String,
    pub base_type: String,
}

impl<'a> Item<'a> {
    pub fn string(text: impl Into<String>) -> Self {
        Self::String(Cow::Owned(text.into()))
    }

    pub fn as_node(&self) -> Option<Node<'a>> {
        match self {
            Self::Node(node) => Some(*node),
            _ => None,
        }
    }

    /// The value of a system or FHIR boolean.
    pub fn as_bool(&self) -> Option<bool> {
        match self.value()? {
            Item::Boolean(value) => Some(value),
            _ => None,
        }
    }

    /// The value of a system or FHIR integer or decimal.
    pub(crate) fn as_decimal(&self) -> Option<Decimal> {
        match self.value()? {
            Item::Integer(value) => Some(value.into()),
            Item::Long(value) => Some(value.into()),
            Item::Decimal(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        self.as_decimal().is_some()
    }

    /// The text of a primitive, as written if it is an element. A complex element has none.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        Some(match self {
            Self::Node(node) => Cow::Borrowed(node.value()?),
            Self::String(text) => Cow::Borrowed(text),
            Self::Boolean(value) => Cow::Borrowed(if *value { "true" } else { "false" }),
            Self::Integer(value) => value.to_string().into(),
            Self::Long(value) => value.to_string().into(),
            Self::Decimal(value) => value.to_string().into(),
            Self::Temporal(value) => value.to_string().into(),
            Self::Quantity(value) => value.to_string().into(),
            Self::Type(_) => return None,
        })
    }

    /// The type's name without its namespace: `code` or `HumanName` for an element, `String` or
    /// `Quantity` for a system value.
    pub fn type_name(&self) -> &str {
        match self {
            Self::Node(node) => model::type_name(*node),
            other => other.system_type().map_or("TypeInfo", SystemType::name),
        }
    }

    /// One JSON value. Decimals stay as written; dates, times and system quantities are strings.
    pub fn to_json(&self) -> String {
        match self {
            Self::Node(node) => node.write(assay_fhir::Format::Json),
            Self::Boolean(_) | Self::Integer(_) | Self::Long(_) | Self::Decimal(_) => {
                self.text().unwrap_or_default().into_owned()
            }
            Self::String(_) | Self::Temporal(_) | Self::Quantity(_) => {
                serde_json::Value::from(self.text().unwrap_or_default()).to_string()
            }
            Self::Type(info) => {
                serde_json::json!({"namespace": info.namespace, "name": info.name, "baseType": info.base_type})
                    .to_string()
            }
        }
    }

    /// An Integer, or a Long if it needs to be.
    pub(crate) fn whole(value: i64) -> Self {
        i32::try_from(value).map_or(Self::Long(value), Self::Integer)
    }

    pub(crate) fn count(value: usize) -> Self {
        Self::whole(value as i64)
    }

    pub(crate) fn system_type(&self) -> Option<SystemType> {
        Some(match self {
            Self::Boolean(_) => SystemType::Boolean,
            Self::Integer(_) => SystemType::Integer,
            Self::Long(_) => SystemType::Long,
            Self::Decimal(_) => SystemType::Decimal,
            Self::String(_) => SystemType::String,
            Self::Temporal(value) => match value.kind {
                TemporalKind::Date => SystemType::Date,
                TemporalKind::DateTime => SystemType::DateTime,
                TemporalKind::Time => SystemType::Time,
            },
            Self::Quantity(_) => SystemType::Quantity,
            Self::Node(_) | Self::Type(_) => return None,
        })
    }

    /// A copy that shares this item's text.
    #[inline]
    pub(crate) fn borrowed(&self) -> Item<'_> {
        match self {
            Self::String(text) => Item::String(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    /// A primitive element as its system value, and anything else as it is. `None` if the element
    /// has only extensions.
    #[inline]
    pub(crate) fn value(&self) -> Option<Item<'_>> {
        match self {
            Self::Node(node) => model::value(*node),
            other => Some(other.borrowed()),
        }
    }

    /// As [`Self::value`], and a Quantity element becomes a system quantity.
    pub(crate) fn operand(&self) -> Option<Item<'_>> {
        match self.value()? {
            Item::Node(node) if model::is_quantity(node) => model::quantity(node).map(Item::from),
            other => Some(other),
        }
    }

    /// The text of a string or of any primitive element.
    pub(crate) fn as_str(&self) -> Option<&str> {
        match self {
            Self::Node(node) => node.value(),
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// A system quantity, or a number as a quantity of unit `1`.
    pub(crate) fn to_quantity(&self) -> Option<Arc<Quantity>> {
        match self.operand()? {
            Item::Quantity(quantity) => Some(quantity),
            other => other.as_decimal().map(|value| Arc::new(Quantity::new(value, "1"))),
        }
    }
}

impl<'a> From<Node<'a>> for Item<'a> {
    fn from(node: Node<'a>) -> Self {
        Self::Node(node)
    }
}

impl<'a> From<&'a str> for Item<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(Cow::Borrowed(text))
    }
}

impl From<String> for Item<'_> {
    fn from(text: String) -> Self {
        Self::String(Cow::Owned(text))
    }
}

impl From<bool> for Item<'_> {
    fn from(value: bool) -> Self {
        Self::Boolean(value)
    }
}

impl From<i32> for Item<'_> {
    fn from(value: i32) -> Self {
        Self::Integer(value)
    }
}

impl From<Decimal> for Item<'_> {
    fn from(value: Decimal) -> Self {
        Self::Decimal(value)
    }
}

impl From<Temporal> for Item<'_> {
    fn from(value: Temporal) -> Self {
        Self::Temporal(value)
    }
}

impl From<Quantity> for Item<'_> {
    fn from(value: Quantity) -> Self {
        Self::Quantity(Arc::new(value))
    }
}

#[inline]
pub(crate) fn one<'a>(item: impl Into<Item<'a>>) -> Items<'a> {
    let mut items = Items::new();
    items.push(item.into());
    items
}

#[inline]
pub(crate) fn maybe<'a>(item: Option<impl Into<Item<'a>>>) -> Items<'a> {
    item.map_or_else(Items::new, one)
}

pub(crate) fn copied<'a>(items: &[Item<'a>]) -> Items<'a> {
    items.iter().cloned().collect()
}
