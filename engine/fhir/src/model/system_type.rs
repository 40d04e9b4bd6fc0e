//! FHIRPath's own types, and which of them holds each primitive's value.

use super::{Name, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SystemType {
    Boolean,
    String,
    Integer,
    Long,
    Decimal,
    Date,
    DateTime,
    Time,
    Quantity,
}

/// In the order of the enum.
const NAMES: [(SystemType, &str); 9] = [
    (SystemType::Boolean, "Boolean"),
    (SystemType::String, "String"),
    (SystemType::Integer, "Integer"),
    (SystemType::Long, "Long"),
    (SystemType::Decimal, "Decimal"),
    (SystemType::Date, "Date"),
    (SystemType::DateTime, "DateTime"),
    (SystemType::Time, "Time"),
    (SystemType::Quantity, "Quantity"),
];

impl SystemType {
    pub fn named(name: &str) -> Option<SystemType> {
        NAMES.iter().find(|(_, known)| *known == name).map(|(ty, _)| *ty)
    }

    #[inline]
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }
}

impl Type {
    /// `None` unless this is a primitive.
    #[inline]
    pub fn system_type(self) -> Option<SystemType> {
        const BOOLEAN: Name = Name::known("boolean");
        const INTEGER: Name = Name::known("integer");
        const POSITIVE_INT: Name = Name::known("positiveInt");
        const UNSIGNED_INT: Name = Name::known("unsignedInt");
        const INTEGER64: Name = Name::known("integer64");
        const DECIMAL: Name = Name::known("decimal");
        const DATE: Name = Name::known("date");
        const DATE_TIME: Name = Name::known("dateTime");
        const INSTANT: Name = Name::known("instant");
        const TIME: Name = Name::known("time");
        self.is_primitive().then(|| match self.interned_name() {
            BOOLEAN => SystemType::Boolean,
            INTEGER | POSITIVE_INT | UNSIGNED_INT => SystemType::Integer,
            INTEGER64 => SystemType::Long,
            DECIMAL => SystemType::Decimal,
            DATE => SystemType::Date,
            DATE_TIME | INSTANT => SystemType::DateTime,
            TIME => SystemType::Time,
            _ => SystemType::String,
        })
    }
}
