//! Explicit conversions: <https://hl7.org/fhirpath/N1/#conversion>.

use assay_fhir::SystemType;
use rust_decimal::Decimal;

use super::{BOOLEAN, Call, DECIMAL, Function, Gives, INTEGER, STRING, function, or_empty};
use crate::error::Outcome;
use crate::item::{Item, Items, maybe, one};
use crate::value::{Quantity, Temporal, TemporalKind, decimal};

pub(super) const FUNCTIONS: &[Function] = &[
    function("toBoolean", (0, 0), BOOLEAN, |call| convert(call, to_boolean)),
    function("convertsToBoolean", (0, 0), BOOLEAN, |call| converts(call, to_boolean)),
    function("toInteger", (0, 0), INTEGER, |call| convert(call, to_integer)),
    function("convertsToInteger", (0, 0), BOOLEAN, |call| converts(call, to_integer)),
    function("toLong", (0, 0), Gives::System(SystemType::Long), |call| convert(call, to_long)),
    function("convertsToLong", (0, 0), BOOLEAN, |call| converts(call, to_long)),
    function("toDecimal", (0, 0), DECIMAL, |call| convert(call, to_decimal)),
    function("convertsToDecimal", (0, 0), BOOLEAN, |call| converts(call, to_decimal)),
    function("toString", (0, 0), STRING, |call| convert(call, to_string)),
    function("convertsToString", (0, 0), BOOLEAN, |call| converts(call, to_string)),
    function("toDate", (0, 0), Gives::System(SystemType::Date), |call| convert(call, to_date)),
    function("convertsToDate", (0, 0), BOOLEAN, |call| converts(call, to_date)),
    function("toDateTime", (0, 0), Gives::System(SystemType::DateTime), |call| convert(call, to_date_time)),
    function("convertsToDateTime", (0, 0), BOOLEAN, |call| converts(call, to_date_time)),
    function("toTime", (0, 0), Gives::System(SystemType::Time), |call| convert(call, to_time)),
    function("convertsToTime", (0, 0), BOOLEAN, |call| converts(call, to_time)),
    function("toQuantity", (0, 1), Gives::System(SystemType::Quantity), |call| {
        let unit = call.text_argument(0)?;
        convert(call, |item| to_quantity(item, unit.as_deref()))
    }),
    function("convertsToQuantity", (0, 1), BOOLEAN, |call| {
        let unit = call.text_argument(0)?;
        converts(call, |item| to_quantity(item, unit.as_deref()))
    }),
];

fn convert<'a>(call: &Call<'_, 'a>, to: impl Fn(&Item<'a>) -> Option<Item<'a>>) -> Outcome<Items<'a>> {
    Ok(maybe(call.item()?.and_then(to)))
}

fn converts<'a>(call: &Call<'_, 'a>, to: impl Fn(&Item<'a>) -> Option<Item<'a>>) -> Outcome<Items<'a>> {
    Ok(one(to(or_empty!(call.item()?.filter(|item| item.value().is_some()))).is_some()))
}

fn to_boolean<'a>(item: &Item<'a>) -> Option<Item<'a>> {
    Some(Item::Boolean(match item.value()? {
        Item::Boolean(value) => value,
        Item::String(text) => match &*text.to_lowercase() {
            "true" | "t" | "yes" | "y" | "1" | "1.0" => true,
            "false" | "f" | "no" | "n" | "0" | "0.0" => false,
            _ => return None,
        },
        number => {
            number.as_decimal().filter(|&value| value.is_zero() || value == Decimal::ONE)? == Decimal::ONE
        }
    }))
}

fn whole_number(item: &Item<'_>) -> Option<i64> {
    match item.value()? {
        Item::Integer(value) => Some(value.into()),
        Item::Long(value) => Some(value),
        Item::Boolean(value) => Some(value.into()),
        Item::String(text) => text.parse().ok(),
        _ => None,
    }
}

fn to_integer<'a>(item: &Item<'a>) -> Option<Item<'a>> {
    whole_number(item)?.try_into().ok().map(Item::Integer)
}

fn to_long<'a>(item: &Item<'a>) -> Option<Item<'a>> {
    whole_number(item).map(Item::Long)
}

fn to_decimal<'a>(item: &Item<'a>) -> Option<Item<'a>> {
    let value = match item.value()? {
        Item::Boolean(value) => Decimal::new(if value { 10 } else { 0 }, 1),
        Item::String(text) => decimal::parse(&text)?,
        other => other.as_decimal()?,
    };
    Some(value.into())
}

fn to_string<'a>(item: &Item<'a>) -> Option<Item<'a>> {
    match item.as_node().and_then(assay_fhir::Node::value) {
        Some(text) => Some(text.into()),
        None => item.operand()?.text().map(Item::string),
    }
}

fn to_date<'a>(item: &Item<'a>) -> Option<Item<'a>> {
    to_temporal(item, TemporalKind::DateTime)?.to_kind(TemporalKind::Date).map(Item::from)
}

fn to_date_time<'a>(item: &Item<'a>) -> Option<Item<'a>> {
    to_temporal(item, TemporalKind::DateTime).map(Item::from)
}

fn to_time<'a>(item: &Item<'a>) -> Option<Item<'a>> {
    to_temporal(item, TemporalKind::Time).map(Item::from)
}

fn to_temporal(item: &Item<'_>, kind: TemporalKind) -> Option<Temporal> {
    match item.value()? {
        Item::String(text) => Temporal::parse(&text, kind),
        Item::Temporal(value) if kind != TemporalKind::Time || value.kind == kind => value.to_kind(kind),
        _ => None,
    }
}

fn to_quantity<'a>(item: &Item<'a>, unit: Option<&str>) -> Option<Item<'a>> {
    let quantity = match item.value()? {
        Item::String(text) => Quantity::parse(&text)?.into(),
        Item::Boolean(_) => to_decimal(item)?.to_quantity()?,
        other => other.to_quantity()?,
    };
    let Some(unit) = unit else { return Some(Item::Quantity(quantity)) };
    quantity.converted_to(unit).map(Item::from)
}
