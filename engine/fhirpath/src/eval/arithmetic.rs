//! Math operators: <https://hl7.org/fhirpath/N1/#math-1>. Overflow and division by zero give empty.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::single;
use crate::error::{Outcome, fail};
use crate::item::{Item, Items, maybe};
use crate::syntax::Operator;
use crate::value::{Quantity, decimal};

pub(super) fn sign<'a>(negative: bool, input: &[Item<'_>]) -> Outcome<Items<'a>> {
    let Some(item) = single(input, || "the operand of a sign".into())? else { return Ok(Items::new()) };
    let signed = |value: Decimal| if negative { decimal::negate(value) } else { value };
    let factor = if negative { -1 } else { 1 };
    Ok(maybe(match item.operand() {
        None => None,
        Some(Item::Integer(value)) => value.checked_mul(factor).map(Item::Integer),
        // The least Integer can only be written as the negation of a Long.
        Some(Item::Long(0x8000_0000)) if negative => Some(Item::Integer(i32::MIN)),
        Some(Item::Long(value)) => value.checked_mul(factor.into()).map(Item::Long),
        Some(Item::Decimal(value)) => Some(signed(value).into()),
        Some(Item::Quantity(quantity)) => Some(quantity.with_value(signed(quantity.value())).into()),
        Some(_) => fail!("a sign applies to a number or a quantity, not to {}", item.type_name()),
    }))
}

pub(crate) fn calculate(
    operator: Operator,
    left: &Item<'_>,
    right: &Item<'_>,
) -> Outcome<Option<Item<'static>>> {
    use Operator::{Add, Div, Divide, Mod, Multiply, Subtract};
    let Some((a, b)) = left.operand().zip(right.operand()) else { return Ok(None) };
    match (operator, &a, &b) {
        (Add, Item::String(a), Item::String(b)) => return Ok(Some([&**a, &**b].concat().into())),
        (Add, Item::Temporal(moment), Item::Quantity(duration)) => {
            return Ok(Some(moment.plus(duration)?.into()));
        }
        (Subtract, Item::Temporal(moment), Item::Quantity(duration)) => {
            return Ok(Some(moment.plus(&duration.negated())?.into()));
        }
        _ => {}
    }
    if let Some((x, y)) = a.as_decimal().zip(b.as_decimal()) {
        let result = match operator {
            Add => x.checked_add(y),
            Subtract => x.checked_sub(y),
            Multiply => x.checked_mul(y),
            Divide => x.checked_div(y).map(|quotient| quotient.normalize()),
            Div => x.checked_div(y).map(|quotient| quotient.trunc().normalize()),
            _ => x.checked_rem(y),
        };
        return Ok(match operator {
            Divide => result.map(Item::from),
            _ => result.and_then(|result| in_type_of(result, &a, &b)),
        });
    }
    match a.to_quantity().zip(b.to_quantity()) {
        Some((a, b)) if !matches!(operator, Div | Mod) => Ok(on_quantities(operator, &a, &b).map(Item::from)),
        _ => {
            fail!("`{}` does not apply to {} and {}", operator.symbol(), left.type_name(), right.type_name())
        }
    }
}

/// A result in the wider of the operands' types, if it fits.
pub(crate) fn in_type_of(result: Decimal, left: &Item<'_>, right: &Item<'_>) -> Option<Item<'static>> {
    match (left, right) {
        (Item::Integer(_), Item::Integer(_)) => result.to_i32().map(Item::Integer),
        (Item::Decimal(_), _) | (_, Item::Decimal(_)) => {
            Some(if result.is_zero() { result.abs() } else { result }.into())
        }
        _ => result.to_i64().map(Item::Long),
    }
}

fn on_quantities(operator: Operator, left: &Quantity, right: &Quantity) -> Option<Quantity> {
    match operator {
        Operator::Multiply => left.times(right),
        Operator::Divide => left.divided_by(right),
        Operator::Add => left.plus(right),
        _ => left.plus(&right.negated()),
    }
}
