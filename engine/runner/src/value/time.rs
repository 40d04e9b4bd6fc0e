//! Reading and moving times.

use assay_hl7v2::Timestamp;
use assay_script::{TimeUnit, TimeZone};
use chrono::{DateTime, Datelike, FixedOffset, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use crate::outcome::Outcome;

type Time = DateTime<FixedOffset>;

const FHIR_YEARS: std::ops::RangeInclusive<i32> = 1..=9999;

/// As ISO 8601 or HL7 v2 writes it. One with an offset stays in that offset.
pub(super) fn read(text: &str, zone: TimeZone) -> Option<(TimeZone, Time)> {
    let iso = text.trim().replacen(' ', "T", 1);
    let of_v2 = text.parse::<Timestamp>().ok();
    let placed = of_v2.as_ref().and_then(|time| time.local().and_local_timezone(time.offset()?).single());
    if let Some(time) = DateTime::parse_from_rfc3339(&iso).ok().or(placed) {
        return Some((TimeZone::Fixed(*time.offset()), time));
    }
    let local = iso
        .parse::<NaiveDateTime>()
        .or_else(|_| iso.parse::<NaiveDate>().map(|date| date.and_time(NaiveTime::MIN)));
    Some((zone, zone.instant(local.ok().or(of_v2.map(|time| time.local()))?)?))
}

/// Days and longer move the calendar and keep the time of day; a month too short for the day ends on its last.
pub(super) fn shift(time: Time, zone: TimeZone, unit: TimeUnit, amount: i64) -> Result<Time, Outcome> {
    let local = time.naive_local();
    let by_months = |each: i64| {
        let count = Months::new(amount.checked_mul(each)?.unsigned_abs().try_into().ok()?);
        zone.instant(if amount < 0 {
            local.checked_sub_months(count)?
        } else {
            local.checked_add_months(count)?
        })
    };
    let by_seconds = |each: i64| {
        Some(zone.show(time.checked_add_signed(TimeDelta::try_seconds(amount.checked_mul(each)?)?)?))
    };
    let moved = match unit {
        TimeUnit::Year => by_months(12),
        TimeUnit::Month => by_months(1),
        TimeUnit::Day => {
            TimeDelta::try_days(amount).and_then(|days| zone.instant(local.checked_add_signed(days)?))
        }
        TimeUnit::Hour => by_seconds(3600),
        TimeUnit::Minute => by_seconds(60),
        TimeUnit::Second => by_seconds(1),
    };
    moved
        .filter(|time| FHIR_YEARS.contains(&time.year()))
        .ok_or_else(|| Outcome::error("the offset leads outside the calendar"))
}
