//! Math functions: <https://hl7.org/fhirpath/N1/#math>. A result that no decimal can hold gives empty.

use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, MathematicalOps};

use super::{Call, DECIMAL, Function, Gives, Run, Takes, function, or_empty};
use crate::error::{Outcome, fail};
use crate::eval::arithmetic::in_type_of;
use crate::item::{Item, Items, maybe, one};
use crate::value::decimal;

pub(super) const FUNCTIONS: &[Function] = &[
    on_number("abs", (0, 0), Gives::Unknown, |call| {
        map_value(call, |value| value.abs(), |result, input| in_type_of(result, input, input))
    }),
    on_number("ceiling", (0, 0), Gives::Unknown, |call| map_value(call, |value| value.ceil(), whole)),
    on_number("floor", (0, 0), Gives::Unknown, |call| map_value(call, |value| value.floor(), whole)),
    on_number("truncate", (0, 0), Gives::Unknown, |call| map_value(call, |value| value.trunc(), whole)),
    on_number("round", (0, 1), Gives::Unknown, round),
    on_number("exp", (0, 0), DECIMAL, |call| inexact(call, |value| value.checked_exp())),
    on_number("ln", (0, 0), DECIMAL, |call| inexact(call, |value| value.checked_ln())),
    on_number("sqrt", (0, 0), DECIMAL, |call| inexact(call, |value| value.sqrt())),
    on_number("log", (1, 1), DECIMAL, log),
    on_number("power", (1, 1), Gives::Unknown, power),
];

const fn on_number(name: &'static str, arity: (usize, usize), gives: Gives, run: Run) -> Function {
    function(name, arity, gives, run).taking(Takes::Number)
}

fn whole(result: Decimal, _input: &Item<'_>) -> Option<Item<'static>> {
    result.to_i64().map(Item::whole)
}

/// Applies `change` to a number or to a quantity's value. `wrap` gives a number its type.
fn map_value<'a>(
    call: &Call<'_, 'a>,
    change: impl Fn(Decimal) -> Decimal,
    wrap: fn(Decimal, &Item<'_>) -> Option<Item<'static>>,
) -> Outcome<Items<'a>> {
    Ok(match or_empty!(call.operand()?) {
        Item::Quantity(quantity) => one(quantity.with_value(change(quantity.value()))),
        input => maybe(wrap(change(or_empty!(call.number()?)), &input)),
    })
}

fn round<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let Ok(places) = u32::try_from(call.integer_argument(0)?.unwrap_or(0)) else {
        fail!("the precision of round() cannot be negative");
    };
    map_value(call, |value| decimal::round(value, places), |result, _| Some(result.into()))
}

fn inexact<'a>(call: &Call<'_, 'a>, compute: impl Fn(Decimal) -> Option<Decimal>) -> Outcome<Items<'a>> {
    Ok(maybe(call.number()?.and_then(compute).map(decimal::settle)))
}

fn log<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let (value, base) = (or_empty!(call.number()?), or_empty!(call.number_argument(0)?));
    let Some((value, base)) = value.checked_ln().zip(base.as_decimal().and_then(|base| base.checked_ln()))
    else {
        fail!("the input and the base of log() must be above zero");
    };
    Ok(maybe(value.checked_div(base).map(decimal::settle)))
}

fn power<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let (base, exponent) = (or_empty!(call.number()?), or_empty!(call.number_argument(0)?));
    let power = or_empty!(exponent.as_decimal());
    if !power.is_integer() {
        return inexact(call, |base| match base.is_zero() {
            true => power.is_sign_positive().then_some(base),
            false => base.checked_ln()?.checked_mul(power)?.checked_exp(),
        });
    }
    let result = or_empty!(power.to_i64().and_then(|power| base.checked_powi(power)));
    Ok(match result.is_integer() {
        true => maybe(in_type_of(result, &or_empty!(call.operand()?), &or_empty!(exponent.value()))),
        false => one(result),
    })
}
