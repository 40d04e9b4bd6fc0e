//! Folding and sorting: <https://hl7.org/fhirpath/N1/#aggregates>.

use std::cmp::Ordering;

use rust_decimal::Decimal;

use super::{Call, Function, Gives, MANY, Takes, function, or_empty};
use crate::error::{Outcome, fail};
use crate::eval::arithmetic::calculate;
use crate::eval::operators::compare;
use crate::eval::{Scope, single};
use crate::item::{Item, Items, maybe};
use crate::syntax::{Operator, sort_key};

pub(super) const FUNCTIONS: &[Function] = &[
    function("aggregate", (1, 2), Gives::Unknown, aggregate).per_item(),
    function("sum", (0, 0), Gives::Unknown, |call| sum(call).map(maybe)).taking(Takes::Number),
    function("avg", (0, 0), Gives::Unknown, |call| {
        Ok(maybe(calculate(Operator::Divide, &or_empty!(sum(call)?), &Item::count(call.input.len()))?))
    })
    .taking(Takes::Number),
    function("min", (0, 0), Gives::Input, |call| extreme(call, Ordering::Less)),
    function("max", (0, 0), Gives::Input, |call| extreme(call, Ordering::Greater)),
    function("sort", (0, MANY), Gives::Input, sort).per_item(),
];

fn aggregate<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let mut total = call.argument(1)?;
    for (index, item) in call.input.iter().enumerate() {
        total = call.argument_in(0, &Scope { total: Some(&total), ..call.scope_of(item, index) })?;
    }
    Ok(total)
}

fn sum(call: &Call<'_, '_>) -> Outcome<Option<Item<'static>>> {
    let mut total = match call.input.first().and_then(Item::operand) {
        None => return Ok(None),
        Some(Item::Quantity(first)) => first.with_value(Decimal::ZERO).into(),
        Some(first) if first.is_number() => Item::Integer(0),
        Some(_) => return call.wrong_input("numbers or quantities"),
    };
    for item in call.input {
        let Some(next) = calculate(Operator::Add, &total, item)? else { return Ok(None) };
        total = next;
    }
    Ok(Some(total))
}

fn extreme<'a>(call: &Call<'_, 'a>, wanted: Ordering) -> Outcome<Items<'a>> {
    let mut best = or_empty!(call.input.first());
    for item in call.input {
        if or_empty!(compare(item, best)?) == wanted {
            best = item;
        }
    }
    Ok(maybe(Some(best.clone())))
}

/// A value in a total order, which FHIRPath's comparison of partial dates is not.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Boolean(bool),
    Number(Decimal),
    Text(String),
    Moment((chrono::NaiveDateTime, u8)),
}

fn sort<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let mut order: Vec<(usize, Option<Key>)> = (0..call.input.len()).map(|index| (index, None)).collect();
    // Each key is evaluated only within the runs of items that the keys before it left tied.
    let mut ties = Vec::from_iter(std::iter::once(0..order.len()));
    for position in 0..call.arguments().len().max(1) {
        for tie in std::mem::take(&mut ties) {
            sort_by_key(call, position, &mut order[tie.clone()])?;
            let mut start = tie.start;
            for run in order[tie].chunk_by(|left, right| left.1 == right.1) {
                ties.extend((run.len() > 1).then_some(start..start + run.len()));
                start += run.len();
            }
        }
    }
    Ok(order.into_iter().map(|(index, _)| call.input[index].clone()).collect())
}

/// Fills in one key beside each of some indexes of the input, and sorts them by it.
fn sort_by_key(call: &Call<'_, '_>, position: usize, order: &mut [(usize, Option<Key>)]) -> Outcome<()> {
    let (steps, negated) = sort_key(call.arguments().get(position).map_or(&[], |key| &key.steps));
    let mut first: Option<Item> = None;
    for (index, slot) in order.iter_mut() {
        let value = call.evaluator.run_steps(steps, &call.scope_of(&call.input[*index], *index))?;
        let value = single(&value, || "a key of sort()".into())?.filter(|value| value.operand().is_some());
        *slot = value.map(|value| key(value, first.get_or_insert_with(|| value.clone()))).transpose()?;
    }
    let descending = call.invocation.descending.contains(&position);
    order.sort_by(|(_, left), (_, right)| {
        // An empty key is the least, and negating it changes nothing.
        let order = left.cmp(right);
        if descending != (negated && left.is_some() && right.is_some()) { order.reverse() } else { order }
    });
    Ok(())
}

fn key(value: &Item<'_>, first: &Item<'_>) -> Outcome<Key> {
    let key = match value.operand().zip(first.operand()) {
        Some((Item::Boolean(value), Item::Boolean(_))) => Some(Key::Boolean(value)),
        Some((Item::String(text), Item::String(_))) => Some(Key::Text(text.into_owned())),
        Some((Item::Temporal(value), Item::Temporal(first))) if value.is_comparable_with(first) => {
            Some(Key::Moment(value.key()))
        }
        _ if first.is_number() && value.is_number() => value.as_decimal().map(Key::Number),
        _ => value
            .to_quantity()
            .zip(first.to_quantity())
            .and_then(|(value, first)| value.value_in(&first))
            .map(Key::Number),
    };
    match key {
        Some(key) => Ok(key),
        None => fail!("sort() cannot order {} and {}", first.type_name(), value.type_name()),
    }
}
