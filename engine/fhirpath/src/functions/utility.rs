//! Conditionals, variables, reflection, the clock, and the precision and parts of values:
//! <https://hl7.org/fhirpath/N1/#utility-functions>.

use std::sync::Arc;

use assay_fhir::SystemType;
use rust_decimal::Decimal;

use super::{BOOLEAN, Call, DECIMAL, Function, Gives, INTEGER, filter, function, or_empty};
use crate::error::{Outcome, fail};
use crate::eval::truth;
use crate::item::{Item, Items, copied, maybe, one};
use crate::model;
use crate::value::{Boundary, Precision, Temporal, TemporalKind, decimal};

const DATE: Gives = Gives::System(SystemType::Date);
const TIME: Gives = Gives::System(SystemType::Time);

pub(super) const FUNCTIONS: &[Function] = &[
    function("iif", (2, 3), Gives::Arguments(1), iif).on_input(),
    function("defineVariable", (1, 2), Gives::Input, define_variable).on_input(),
    function("trace", (1, 2), Gives::Input, trace).per_item(),
    function("type", (0, 0), Gives::Unknown, |call| {
        Ok(call.input.iter().map(|item| Item::Type(Arc::new(model::type_info(item)))).collect())
    }),
    function("now", (0, 0), Gives::System(SystemType::DateTime), |call| Ok(one(call.evaluator.now()))),
    function("today", (0, 0), DATE, |call| Ok(maybe(call.evaluator.now().to_kind(TemporalKind::Date)))),
    function("timeOfDay", (0, 0), TIME, |call| Ok(maybe(call.evaluator.now().to_kind(TemporalKind::Time)))),
    function("lowBoundary", (0, 1), Gives::Unknown, |call| boundary(call, Boundary::Low)),
    function("highBoundary", (0, 1), Gives::Unknown, |call| boundary(call, Boundary::High)),
    function("precision", (0, 0), INTEGER, precision),
    function("comparable", (1, 1), BOOLEAN, comparable),
    function("yearOf", (0, 0), INTEGER, |call| component(call, Precision::Year)),
    function("monthOf", (0, 0), INTEGER, |call| component(call, Precision::Month)),
    function("dayOf", (0, 0), INTEGER, |call| component(call, Precision::Day)),
    function("hourOf", (0, 0), INTEGER, |call| component(call, Precision::Hour)),
    function("minuteOf", (0, 0), INTEGER, |call| component(call, Precision::Minute)),
    function("secondOf", (0, 0), INTEGER, |call| component(call, Precision::Second)),
    function("millisecondOf", (0, 0), INTEGER, |call| {
        part(call, |value| Some(Item::whole(value.millisecond()?.into())))
    }),
    function("timezoneOffsetOf", (0, 0), DECIMAL, |call| {
        part(call, |value| {
            Some((Decimal::from(value.offset_minutes()?) / Decimal::from(60)).normalize().into())
        })
    }),
    function("dateOf", (0, 0), DATE, |call| {
        part(call, |value| value.to_kind(TemporalKind::Date).map(Item::from))
    }),
    function("timeOf", (0, 0), TIME, |call| {
        part(call, |value| value.to_kind(TemporalKind::Time).map(Item::from))
    }),
];

fn iif<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    call.item()?;
    let holds = truth(&call.argument_on_input(0)?, || "the condition of iif()".into())?;
    call.argument_on_input(if holds == Some(true) { 1 } else { 2 })
}

fn define_variable<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let Some(name) = call.text_argument(0)? else { fail!("defineVariable() needs a name") };
    let value = if call.has_argument(1) { call.argument_on_input(1)? } else { copied(call.input) };
    call.evaluator.define(name.into_owned(), value)?;
    Ok(copied(call.input))
}

fn trace<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let name = call.text_argument(0)?.unwrap_or_default();
    match call.has_argument(1) {
        true => call.evaluator.host.trace(&name, &filter::select(call, 1)?),
        false => call.evaluator.host.trace(&name, call.input),
    }
    Ok(copied(call.input))
}

fn boundary<'a>(call: &Call<'_, 'a>, boundary: Boundary) -> Outcome<Items<'a>> {
    let digits = call.integer_argument(0)?;
    Ok(match or_empty!(call.operand()?) {
        Item::Temporal(value) => maybe(value.boundary(boundary, digits)),
        Item::Quantity(quantity) => maybe(
            decimal::boundary(quantity.value(), boundary, digits).map(|value| quantity.with_value(value)),
        ),
        other => match other.as_decimal() {
            Some(value) => maybe(decimal::boundary(value, boundary, digits)),
            None => return call.wrong_input("a number, a quantity, a date or a time"),
        },
    })
}

fn precision<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    match or_empty!(call.operand()?) {
        Item::Temporal(value) => Ok(one(value.digits())),
        other => match other.to_quantity() {
            Some(quantity) => Ok(one(Item::whole(quantity.value().scale().into()))),
            None => call.wrong_input("a number, a date or a time"),
        },
    }
}

fn comparable<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let own = or_empty!(call.item()?.and_then(Item::to_quantity));
    let other = or_empty!(call.item_argument(0)?.and_then(|item| item.to_quantity()));
    Ok(one(own.compare(&other).is_some()))
}

fn component<'a>(call: &Call<'_, 'a>, component: Precision) -> Outcome<Items<'a>> {
    part(call, |value| Some(Item::whole(value.component(component)?.into())))
}

fn part<'a>(call: &Call<'_, 'a>, extract: impl Fn(Temporal) -> Option<Item<'a>>) -> Outcome<Items<'a>> {
    match or_empty!(call.operand()?) {
        Item::Temporal(value) => Ok(maybe(extract(value))),
        _ => Ok(Items::new()),
    }
}
