//! What is known about a collection without data: the types that its items can have.

use std::fmt;

use assay_fhir::{SystemType, Type};

use crate::model::names;
use crate::syntax::Operator;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    System(SystemType),
    Element(Type),
}

#[derive(Debug, Clone, Default)]
pub(super) struct Shape {
    /// Empty when nothing is known, and then nothing is reported.
    pub kinds: Vec<Kind>,
    pub is_unordered: bool,
}

impl Kind {
    /// The system type that operators see.
    pub fn value(self) -> Option<SystemType> {
        match self {
            Self::System(system) => Some(system),
            Self::Element(ty) if ty.is_a(names::QUANTITY) => Some(SystemType::Quantity),
            Self::Element(ty) => ty.system_type(),
        }
    }

    pub fn is_text(self) -> bool {
        match self {
            Self::System(system) => system == SystemType::String,
            Self::Element(ty) => ty.is_primitive(),
        }
    }

    pub fn is_numeric(self) -> bool {
        use SystemType::*;
        matches!(self.value(), Some(Integer | Long | Decimal | Quantity))
    }

    /// Whether the operator can succeed with this on its left and `right` on its right.
    pub fn supports(self, operator: Operator, right: Self) -> bool {
        use Operator::*;
        use SystemType::{Date, DateTime, Quantity, String, Time};
        let is_element = |kind| matches!(kind, Self::Element(_));
        match (operator, self.value(), right.value()) {
            (Concatenate, left, right) => left.is_some() && right.is_some(),
            (Less | LessOrEqual | Greater | GreaterOrEqual, Some(a), Some(b)) => match (a, b) {
                (String, String) | (Time, Time) | (Date | DateTime, Date | DateTime) => true,
                (Date | DateTime | Time, String) => is_element(self),
                (String, Date | DateTime | Time) => is_element(right),
                _ => self.is_numeric() && right.is_numeric(),
            },
            (Add, Some(String), Some(String)) => true,
            (Add | Subtract, Some(Date | DateTime | Time), Some(Quantity)) => true,
            _ => self.is_numeric() && right.is_numeric(),
        }
    }
}

impl Shape {
    pub fn element_types(&self) -> impl Iterator<Item = Type> {
        self.kinds.iter().filter_map(|kind| if let Kind::Element(ty) = kind { Some(*ty) } else { None })
    }

    pub fn of(kinds: impl IntoIterator<Item = Kind>) -> Self {
        let mut shape = Self::default();
        for kind in kinds {
            if !shape.kinds.contains(&kind) {
                shape.kinds.push(kind);
            }
        }
        shape
    }

    pub fn system(system: SystemType) -> Self {
        Self::of([Kind::System(system)])
    }

    pub fn element(ty: Option<Type>) -> Self {
        Self::of(ty.map(Kind::Element))
    }

    /// The items of all the shapes.
    pub fn union(shapes: &[Self]) -> Self {
        let is_known = shapes.iter().all(Self::is_known);
        let kinds = shapes.iter().filter(|_| is_known).flat_map(|shape| shape.kinds.iter().copied());
        Self { is_unordered: shapes.iter().any(|shape| shape.is_unordered), ..Self::of(kinds) }
    }

    pub fn is_known(&self) -> bool {
        !self.kinds.is_empty()
    }

    /// Whether an item could pass the test. An abstract type could be many things.
    pub fn may(&self, test: impl Fn(Kind) -> bool) -> bool {
        let is_open = |kind| matches!(kind, Kind::Element(ty) if ty.is_abstract() && !ty.is_resource());
        !self.is_known() || self.kinds.iter().any(|&kind| is_open(kind) || test(kind))
    }

    pub fn ordered(&self) -> Self {
        Self { kinds: self.kinds.clone(), is_unordered: false }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 4;
        let name = |kind: &Kind| match kind {
            Kind::System(system) => system.name(),
            Kind::Element(ty) => ty.path(),
        };
        let names: Vec<_> = self.kinds.iter().take(SHOWN).map(name).collect();
        formatter.write_str(&names.join(" or "))?;
        if self.kinds.len() > SHOWN { formatter.write_str(" or the others") } else { Ok(()) }
    }
}
