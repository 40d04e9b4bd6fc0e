//! Quantities in UCUM or calendar units: <https://hl7.org/fhirpath/N1/#quantity>.

use std::cmp::Ordering;
use std::fmt;

use octofhir_ucum::{CanonicalUnit, Number};
use rust_decimal::Decimal;

use super::decimal;
use super::unit::{self, canonical};

/// From the coarsest to the finest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CalendarUnit {
    Year,
    Month,
    Week,
    Day,
    Hour,
    Minute,
    Second,
    Millisecond,
}

const DAY: i64 = 86_400_000;

/// Each unit's keyword, nearest UCUM unit and length in milliseconds, in the order of the enum.
const CALENDAR: [(CalendarUnit, &str, &str, i64); 8] = [
    (CalendarUnit::Year, "year", "a", 365 * DAY),
    (CalendarUnit::Month, "month", "mo", 30 * DAY),
    (CalendarUnit::Week, "week", "wk", 7 * DAY),
    (CalendarUnit::Day, "day", "d", DAY),
    (CalendarUnit::Hour, "hour", "h", 3_600_000),
    (CalendarUnit::Minute, "minute", "min", 60_000),
    (CalendarUnit::Second, "second", "s", 1_000),
    (CalendarUnit::Millisecond, "millisecond", "ms", 1),
];

impl CalendarUnit {
    pub(crate) fn from_word(word: &str) -> Option<Self> {
        let singular = word.strip_suffix('s').unwrap_or(word);
        CALENDAR.iter().find(|entry| entry.1 == singular).map(|entry| entry.0)
    }

    pub fn milliseconds(self) -> i64 {
        CALENDAR[self as usize].3
    }

    /// The length in months, for the two units that have no fixed length in days.
    pub fn months(self) -> Option<i64> {
        match self {
            Self::Year => Some(12),
            Self::Month => Some(1),
            _ => None,
        }
    }

    /// The lengths of both units in a common measure.
    pub fn ratio(self, other: Self) -> (i64, i64) {
        self.months().zip(other.months()).unwrap_or((self.milliseconds(), other.milliseconds()))
    }
}

/// A System.Quantity.
#[derive(Debug, Clone)]
pub struct Quantity {
    value: Decimal,
    unit: Box<str>,
    /// Set when the unit is written as a keyword, such as `days`.
    keyword: Option<CalendarUnit>,
    /// FHIR maps an element's `a` and `mo` to calendar units, so they compare with both kinds.
    from_element: bool,
}

/// UCUM's factors span more powers of ten than a decimal does, so they are applied in its own type.
fn to_base(value: Decimal, unit: &CanonicalUnit) -> Option<Number> {
    Number::parse(&value.to_string())?.checked_mul(unit.factor)?.checked_add(unit.offset)
}

fn to_decimal(number: Number) -> Option<Decimal> {
    let (digits, exponent) = number.to_integer_and_exponent();
    decimal::scaled(Decimal::try_from_i128_with_scale(digits, 0).ok()?, exponent).map(decimal::settle)
}

impl Quantity {
    /// `unit` is a UCUM expression or a calendar keyword.
    pub fn new(value: Decimal, unit: &str) -> Self {
        Self { value, unit: unit.into(), keyword: CalendarUnit::from_word(unit), from_element: false }
    }

    pub(crate) fn of_element(value: Decimal, unit: &str) -> Self {
        Self { from_element: true, ..Self::new(value, unit) }
    }

    /// Parses `4.5 'mg'`, `3 days` or a bare number.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !c.is_ascii_digit() && !"+-.".contains(c)).unwrap_or(text.len());
        let unit = match text[end..].trim_start() {
            "" => "1",
            word if CalendarUnit::from_word(word).is_some() => word,
            quoted => quoted
                .strip_prefix('\'')?
                .strip_suffix('\'')
                .filter(|unit| !unit.is_empty() && !unit.contains('\''))?,
        };
        Some(Self::new(decimal::parse(&text[..end])?, unit))
    }

    pub fn value(&self) -> Decimal {
        self.value
    }

    pub fn unit(&self) -> &str {
        &self.unit
    }

    pub(crate) fn with_value(&self, value: Decimal) -> Self {
        Self { value, ..self.clone() }
    }

    /// The calendar unit that this is, or is exactly equal to.
    pub(crate) fn calendar_unit(&self) -> Option<CalendarUnit> {
        self.keyword.or_else(|| {
            let unit = CALENDAR.iter().find(|entry| entry.2 == self.unit())?.0;
            (self.from_element || unit.months().is_none()).then_some(unit)
        })
    }

    fn ucum(&self) -> &str {
        self.keyword.map_or(&self.unit, |unit| CALENDAR[unit as usize].2)
    }

    fn has_calendar_length(&self) -> bool {
        self.keyword.and_then(CalendarUnit::months).is_some()
    }

    /// The value in the unit of `target`, if the units are commensurable.
    pub(crate) fn value_in(&self, target: &Self) -> Option<Decimal> {
        if self.unit == target.unit {
            return Some(self.value);
        }
        if self.has_calendar_length() || target.has_calendar_length() {
            let (from, to) = self.calendar_unit()?.ratio(target.calendar_unit()?);
            return self.value.checked_mul(from.into())?.checked_div(to.into()).map(decimal::settle);
        }
        let (from, to) = (canonical(self.ucum())?, canonical(target.ucum())?);
        if from.unit != to.unit {
            return None;
        }
        to_decimal(to_base(self.value, &from)?.checked_sub(to.offset)?.checked_div(to.factor)?)
    }

    /// An explicit conversion. It is done in this quantity's own system of units, so it can cross
    /// between calendar and UCUM years and months.
    pub(crate) fn converted_to(&self, unit: &str) -> Option<Self> {
        let target = Self::new(Decimal::ONE, unit);
        Some(target.with_value(self.value_in(&target.in_system_of(self))?))
    }

    /// The same value with the unit's twin among the calendar units or in UCUM, as `other` has it.
    fn in_system_of(&self, other: &Self) -> Self {
        let twin = CALENDAR.iter().find(|entry| other.keyword.is_some() && entry.2 == self.ucum());
        Self::new(self.value, twin.map_or(self.ucum(), |entry| entry.1))
    }

    fn is_finer_than(&self, other: &Self) -> bool {
        self.unit != other.unit
            && canonical(self.ucum())
                .zip(canonical(other.ucum()))
                .is_some_and(|(own, other)| own.factor < other.factor)
    }

    /// Both values in the finer of the two units, and the quantity that has that unit.
    fn aligned<'q>(&'q self, other: &'q Self) -> Option<(Decimal, Decimal, &'q Self)> {
        let finer = if other.is_finer_than(self) { other } else { self };
        Some((self.value_in(finer)?, other.value_in(finer)?, finer))
    }

    pub(crate) fn compare(&self, other: &Self) -> Option<Ordering> {
        self.aligned(other).map(|(left, right, _)| left.cmp(&right))
    }

    /// Equal in the coarser unit, at the lesser precision. Here `1 year` is `1 'a'`.
    pub(crate) fn is_equivalent(&self, other: &Self) -> bool {
        let (finer, coarser) = if self.is_finer_than(other) { (self, other) } else { (other, self) };
        finer.converted_to(&coarser.unit).is_some_and(|finer| decimal::equivalent(finer.value, coarser.value))
    }

    /// The magnitude in base units, which equal quantities share.
    pub(crate) fn magnitude(&self) -> Decimal {
        match canonical(self.ucum()) {
            Some(unit) => to_base(self.value, &unit).and_then(to_decimal).unwrap_or_default(),
            None => self.value,
        }
    }

    /// The sum in the finer unit, which is a calendar unit if either is.
    pub(crate) fn plus(&self, other: &Self) -> Option<Self> {
        // Years and months have no exact length in another unit.
        let is_inexact = (self.has_calendar_length() || other.has_calendar_length())
            && self.calendar_unit() != other.calendar_unit();
        if is_inexact || self.has_offset_with(other) {
            return None;
        }
        let (left, right, finer) = self.aligned(other)?;
        let sum = finer.with_value(left.checked_add(right)?);
        Some(match (finer.keyword, self.keyword.or(other.keyword), finer.calendar_unit()) {
            (None, Some(_), Some(unit)) => Self::new(sum.value, &format!("{}s", CALENDAR[unit as usize].1)),
            _ => sum,
        })
    }

    pub(crate) fn negated(&self) -> Self {
        self.with_value(decimal::negate(self.value))
    }

    pub(crate) fn times(&self, other: &Self) -> Option<Self> {
        let (left, right) = if self.unit() == "1" { (other, self) } else { (self, other) };
        left.combined(self.value.checked_mul(other.value)?, right, false)
    }

    pub(crate) fn divided_by(&self, other: &Self) -> Option<Self> {
        self.combined(self.value.checked_div(other.value)?.normalize(), other, true)
    }

    fn has_offset_with(&self, other: &Self) -> bool {
        unit::has_offset(self.ucum()) || unit::has_offset(other.ucum())
    }

    fn combined(&self, value: Decimal, other: &Self, divide: bool) -> Option<Self> {
        match other.unit() {
            _ if self.has_offset_with(other) => None,
            "1" => Some(self.with_value(value)),
            // A calendar keyword is no UCUM unit, so it has no product.
            unit => Some(Self::new(value, &unit::combine(self.unit(), unit, divide)?)),
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.keyword {
            Some(_) => write!(formatter, "{} {}", self.value, self.unit),
            None => write!(formatter, "{} '{}'", self.value, self.unit),
        }
    }
}
