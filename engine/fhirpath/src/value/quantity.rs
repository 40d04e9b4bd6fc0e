//! Quantities in UCUM or calendar units: <https://hl7.org/fhirpath/N1/#quantity>.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use octofhir_ucum::{CanonicalUnit, Number};
use rust_decimal::Decimal;
use rustc_hash::FxHashMap;

use super::decimal;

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
    pub fn from_word(word: &str) -> Option<Self> {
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

/// Parsing a unit costs far more than comparing two values, and data uses few units.
fn canonical(unit: &str) -> Option<Rc<CanonicalUnit>> {
    const CAPACITY: usize = 1024;
    thread_local! {
        static UNITS: RefCell<FxHashMap<Box<str>, Option<Rc<CanonicalUnit>>>> = RefCell::default();
    }
    UNITS.with_borrow_mut(|units| {
        if let Some(known) = units.get(unit) {
            return known.clone();
        }
        if units.len() >= CAPACITY {
            units.clear();
        }
        let found = octofhir_ucum::get_canonical_units(unit).ok().map(Rc::new);
        units.insert(unit.into(), found.clone());
        found
    })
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

    /// An explicit conversion, which may cross between calendar and UCUM years and months.
    pub(crate) fn converted_to(&self, unit: &str) -> Option<Self> {
        let target = Self::new(Decimal::ONE, unit);
        let value = self.value_in(&target).or_else(|| self.in_ucum().value_in(&target.in_ucum()))?;
        Some(target.with_value(value))
    }

    fn in_ucum(&self) -> Self {
        Self::new(self.value, self.ucum())
    }

    fn is_finer_than(&self, other: &Self) -> bool {
        self.unit != other.unit
            && canonical(self.ucum())
                .zip(canonical(other.ucum()))
                .is_some_and(|(own, other)| own.factor < other.factor)
    }

    /// Both values in the finer of the two units, and the quantity that has that unit.
    pub(crate) fn aligned<'q>(&'q self, other: &'q Self) -> Option<(Decimal, Decimal, &'q Self)> {
        let finer = if other.is_finer_than(self) { other } else { self };
        Some((self.value_in(finer)?, other.value_in(finer)?, finer))
    }

    pub(crate) fn compare(&self, other: &Self) -> Option<Ordering> {
        self.aligned(other).map(|(left, right, _)| left.cmp(&right))
    }

    /// Equal in the coarser unit, at the lesser precision. Here `1 year` is `1 'a'`.
    pub(crate) fn is_equivalent(&self, other: &Self) -> bool {
        let (left, right) = (self.in_ucum(), other.in_ucum());
        let coarser = if left.is_finer_than(&right) { &right } else { &left };
        left.value_in(coarser)
            .zip(right.value_in(coarser))
            .is_some_and(|(left, right)| decimal::equivalent(left, right))
    }

    /// The magnitude in base units, which equal quantities share.
    pub(crate) fn magnitude(&self) -> Decimal {
        match canonical(self.ucum()) {
            Some(unit) => to_base(self.value, &unit).and_then(to_decimal).unwrap_or_default(),
            None => self.value,
        }
    }

    pub(crate) fn times(&self, other: &Self) -> Option<Self> {
        let value = self.value.checked_mul(other.value)?;
        match (self.ucum(), other.ucum()) {
            (_, "1") => Some(self.with_value(value)),
            ("1", _) => Some(other.with_value(value)),
            _ => self.combined(value, '.', other),
        }
    }

    pub(crate) fn divided_by(&self, other: &Self) -> Option<Self> {
        let value = self.value.checked_div(other.value)?.normalize();
        match other.ucum() {
            "1" => Some(self.with_value(value)),
            _ if self.unit == other.unit || self.keyword.is_some() && self.keyword == other.keyword => {
                Some(Self::new(value, "1"))
            }
            _ => self.combined(value, '/', other),
        }
    }

    fn combined(&self, value: Decimal, operator: char, other: &Self) -> Option<Self> {
        if self.has_calendar_length() || other.has_calendar_length() {
            return None;
        }
        let (left, right) = (self.ucum(), other.ucum());
        let unit = if operator == '.' && left == right && left.bytes().all(|byte| byte.is_ascii_alphabetic())
        {
            format!("{left}2")
        } else if right.contains(['.', '/']) {
            format!("{left}{operator}({}{right})", if right.starts_with('/') { "1" } else { "" })
        } else {
            format!("{left}{operator}{right}")
        };
        canonical(&unit).map(|_| Self::new(value, &unit))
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
