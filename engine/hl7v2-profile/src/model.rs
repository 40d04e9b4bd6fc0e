//! What a message should look like. The base standard and both kinds of profile are read into this.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::rules::{Binding, Rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Required,
    RequiredOrEmpty,
    Optional,
    Conditional,
    /// Kept for backward compatibility.
    Backward,
    NotSupported,
    Withdrawn,
}

impl Usage {
    pub(crate) fn from_code(code: &str) -> Option<Usage> {
        Some(match code.to_ascii_uppercase().as_str() {
            "R" => Usage::Required,
            "RE" => Usage::RequiredOrEmpty,
            // IX: the receiver ignores it.
            "O" | "IX" => Usage::Optional,
            "C" | "CE" | "CAB" => Usage::Conditional,
            "B" => Usage::Backward,
            "X" => Usage::NotSupported,
            "W" => Usage::Withdrawn,
            other if other.starts_with("C(") => Usage::Conditional,
            _ => return None,
        })
    }

    pub fn is_forbidden(self) -> bool {
        matches!(self, Usage::NotSupported | Usage::Withdrawn)
    }
}

/// A cardinality or a length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub min: usize,
    pub max: Option<usize>,
}

impl Bounds {
    pub(crate) const AT_MOST_ONE: Bounds = Bounds { min: 0, max: Some(1) };

    pub fn contains(self, count: usize) -> bool {
        count >= self.min && !self.is_exceeded_by(count)
    }

    pub fn is_exceeded_by(self, count: usize) -> bool {
        self.max.is_some_and(|max| count > max)
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.min, self.max) {
            (min, None) => write!(f, "at least {min}"),
            (0, Some(max)) => write!(f, "at most {max}"),
            (min, Some(max)) if min == max => write!(f, "exactly {min}"),
            (min, Some(max)) => write!(f, "{min} to {max}"),
        }
    }
}

/// A field, component or subcomponent.
#[derive(Clone, Debug)]
pub struct Element {
    pub name: String,
    pub data_type: Arc<DataType>,
    pub usage: Usage,
    pub cardinality: Bounds,
    /// Of one repetition, in characters.
    pub length: Bounds,
    pub constant: Option<String>,
    pub(crate) binding: Option<Binding>,
    /// Gazelle's mark for a field that must be null as a whole, and not in a required component.
    pub(crate) is_null_only_whole: bool,
}

impl Element {
    /// The tables or value sets that its own definition names.
    pub fn tables(&self) -> &[String] {
        self.binding.as_ref().map_or(&[], Binding::tables)
    }
}

#[derive(Debug, Default)]
pub struct DataType {
    /// The standard's name, such as `CWE`, also for a profile's flavour of it.
    pub name: String,
    pub components: Vec<Element>,
    pub(crate) rules: Rules,
}

impl DataType {
    pub(crate) fn named(name: &str) -> DataType {
        DataType { name: name.to_owned(), ..DataType::default() }
    }

    /// Whether the message decides the type, as it does for OBX-5.
    pub fn varies(&self) -> bool {
        ["varies", "var", "*"].iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }

    /// A type with no components that is not one of these has components that nobody listed.
    pub fn is_primitive(&self) -> bool {
        const NAMES: [&str; 13] =
            ["DT", "DTM", "FT", "GTS", "ID", "IS", "NM", "SI", "SNM", "ST", "TM", "TN", "TX"];
        self.components.is_empty() && NAMES.contains(&self.name.as_str())
    }

    /// Whether it is a code, its text and its coding system.
    pub fn is_coded(&self) -> bool {
        matches!(self.name.as_str(), "CE" | "CNE" | "CWE")
    }
}

#[derive(Debug, Default)]
pub struct SegmentDefinition {
    pub name: String,
    pub description: String,
    pub fields: Vec<Element>,
    pub(crate) mappings: Vec<DynamicMapping>,
    pub(crate) rules: Rules,
}

impl SegmentDefinition {
    pub(crate) fn is_mapped(&self, field: usize) -> bool {
        self.mappings.iter().any(|mapping| mapping.field == field)
    }

    /// The type that a profile gives to a field by other values of its segment. `text_at` is given a field's
    /// number, then perhaps a component's and a subcomponent's.
    pub fn mapped_type<'t>(
        &self,
        field: usize,
        text_at: impl Fn(&[usize]) -> Option<Cow<'t, str>>,
    ) -> Option<&DataType> {
        let mapping = self.mappings.iter().find(|mapping| mapping.field == field)?;
        let [first, second] =
            mapping.references.each_ref().map(|numbers| text_at(numbers).unwrap_or_default());
        let case =
            |second: &str| mapping.cases.iter().find(|(values, _)| values[0] == first && values[1] == second);
        case(&second).or_else(|| case("")).map(|(_, data_type)| data_type.as_ref())
    }
}

/// Chooses a field's type by one or two other values of its segment.
#[derive(Debug)]
pub(crate) struct DynamicMapping {
    pub field: usize,
    /// Each is a field's number, then perhaps a component's and a subcomponent's.
    pub references: [Vec<usize>; 2],
    pub cases: Vec<([String; 2], Arc<DataType>)>,
}

/// A place for a segment or a group.
#[derive(Debug)]
pub struct Part {
    pub usage: Usage,
    pub cardinality: Bounds,
    pub content: Content,
}

#[derive(Debug)]
pub enum Content {
    Segment(Arc<SegmentDefinition>),
    /// The standard leaves open which segment comes here.
    AnySegment,
    Group(Group),
}

#[derive(Debug, Default)]
pub struct Group {
    pub name: String,
    /// It holds one of its parts, rather than each in turn.
    pub is_choice: bool,
    pub parts: Vec<Part>,
    pub(crate) rules: Rules,
}

impl Part {
    pub fn name(&self) -> &str {
        match &self.content {
            Content::Segment(segment) => &segment.name,
            Content::AnySegment => "any segment",
            Content::Group(group) => &group.name,
        }
    }

    /// The segment whose absence shows that this part is absent.
    pub fn leading_segment(&self) -> &str {
        let Content::Group(group) = &self.content else { return self.name() };
        let leader = group.parts.iter().find(|part| part.usage == Usage::Required).or(group.parts.first());
        leader.map_or(&group.name, Part::leading_segment)
    }
}

/// One kind of message.
#[derive(Debug)]
pub struct Structure {
    /// What a profile calls it: its id first, then any other name that MSH-21 may give.
    pub identifiers: Vec<String>,
    /// Empty in the base standard, where several events share a structure.
    pub message_type: String,
    pub event: String,
    /// Its name is the structure's, such as `ADT_A01`.
    pub root: Group,
}
