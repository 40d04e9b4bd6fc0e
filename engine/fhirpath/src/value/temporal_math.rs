//! Arithmetic and boundaries of dates and times: <https://hl7.org/fhirpath/N1/#datetime-arithmetic>.

use chrono::{Datelike, Months, NaiveDate, NaiveDateTime, TimeDelta};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::temporal::Zone;
use super::{Boundary, CalendarUnit, Precision, Quantity, Temporal, TemporalKind};

const PRECISIONS: [Precision; 6] = [
    Precision::Year,
    Precision::Month,
    Precision::Day,
    Precision::Hour,
    Precision::Minute,
    Precision::Second,
];

fn shifted(local: NaiveDateTime, amount: i64, unit: CalendarUnit) -> Option<NaiveDateTime> {
    match unit.months() {
        Some(months) => {
            let months = Months::new(amount.checked_mul(months)?.unsigned_abs().try_into().ok()?);
            if amount < 0 { local.checked_sub_months(months) } else { local.checked_add_months(months) }
        }
        None => {
            local.checked_add_signed(TimeDelta::try_milliseconds(amount.checked_mul(unit.milliseconds())?)?)
        }
    }
}

impl Temporal {
    /// The unit of the last digit.
    fn resolution(self) -> CalendarUnit {
        match self.precision {
            Precision::Year => CalendarUnit::Year,
            Precision::Month => CalendarUnit::Month,
            Precision::Day => CalendarUnit::Day,
            Precision::Hour => CalendarUnit::Hour,
            Precision::Minute => CalendarUnit::Minute,
            Precision::Second if self.fraction_digits == 0 => CalendarUnit::Second,
            Precision::Second => CalendarUnit::Millisecond,
        }
    }

    /// Adds a duration. The result keeps this value's precision; what is finer is dropped.
    pub(crate) fn plus(self, duration: &Quantity) -> Result<Self, String> {
        let Some(unit) = duration.calendar_unit() else {
            let hint = match duration.unit() {
                "a" | "mo" => "; UCUM's year and month are averages, so write `year` or `month`",
                _ => "",
            };
            return Err(format!("{duration} cannot be added to or taken from a date or time{hint}"));
        };
        if self.kind == TemporalKind::Time && unit < CalendarUnit::Hour {
            return Err(format!("{duration} cannot be added to or taken from a time"));
        }
        self.shifted_by(duration.value(), unit)
            .ok_or_else(|| "the result is outside the years 1 to 9999".to_owned())
    }

    fn shifted_by(self, amount: Decimal, unit: CalendarUnit) -> Option<Self> {
        // Seconds and their fraction are one precision, so only they keep a decimal amount.
        let (amount, unit) = match unit {
            CalendarUnit::Second => (amount.checked_mul(Decimal::ONE_THOUSAND)?, CalendarUnit::Millisecond),
            _ => (amount, unit),
        };
        let amount = amount.trunc().to_i64()?;
        let coarser = unit.min(self.resolution());
        let (from, to) = unit.ratio(coarser);
        let amount = i64::try_from(i128::from(amount) * i128::from(from) / i128::from(to)).ok()?;
        let local = shifted(self.local, amount, coarser)?;
        if self.kind == TemporalKind::Time {
            return Some(Self { local: NaiveDate::default().and_time(local.time()), ..self }.showing(unit));
        }
        (1..=9999).contains(&local.year()).then(|| Self { local, ..self }.showing(unit))
    }

    /// Widens a short fraction so that added milliseconds show.
    fn showing(self, added: CalendarUnit) -> Self {
        let widen = added == CalendarUnit::Millisecond && self.fraction_digits > 0;
        Self { fraction_digits: self.fraction_digits.max(if widen { 3 } else { 0 }), ..self }
    }

    fn digits_up_to(self, precision: Precision) -> i32 {
        4 + 2 * precision as i32 - if self.kind == TemporalKind::Time { 8 } else { 0 }
    }

    /// How many digits the value has, as `precision()` counts them.
    pub(crate) fn digits(self) -> i32 {
        self.digits_up_to(self.precision) + if self.fraction_digits > 0 { 3 } else { 0 }
    }

    /// The earliest or latest moment that the value can stand for, written with `digits` digits.
    pub(crate) fn boundary(self, boundary: Boundary, digits: Option<i32>) -> Option<Self> {
        let with_milliseconds = self.digits_up_to(Precision::Second) + 3;
        let most = if self.kind == TemporalKind::Date { 8 } else { with_milliseconds };
        let digits = Some(digits.unwrap_or(most)).filter(|digits| (1..=most).contains(digits))?;
        let (precision, fraction_digits) = match digits == with_milliseconds {
            true => (Precision::Second, 3),
            false => (PRECISIONS.into_iter().find(|&precision| self.digits_up_to(precision) == digits)?, 0),
        };
        let local = match boundary {
            Boundary::Low => self.local,
            Boundary::High => {
                let span = if self.fraction_digits > 0 {
                    10i64.pow(3 - self.fraction_digits.min(3) as u32)
                } else {
                    1
                };
                shifted(self.local, span, self.resolution())? - TimeDelta::milliseconds(1)
            }
        };
        // An unknown zone could be the first or the last on Earth.
        let zone = match (self.zone, self.kind, boundary) {
            (Zone::Unknown, TemporalKind::DateTime, Boundary::Low) => Zone::MinutesEast(14 * 60),
            (Zone::Unknown, TemporalKind::DateTime, Boundary::High) => Zone::MinutesEast(-12 * 60),
            (zone, ..) => zone,
        };
        let local = chrono::SubsecRound::trunc_subsecs(local, fraction_digits.into());
        Some(Self { precision: Precision::Second, fraction_digits, zone, local, ..self }.truncated(precision))
    }
}
