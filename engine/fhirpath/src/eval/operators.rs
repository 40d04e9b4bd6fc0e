//! Binary operators: <https://hl7.org/fhirpath/N1/#operations>.

use std::cmp::Ordering;

use super::equality::{collections_equal, collections_equivalent, equal};
use super::{Evaluator, ItemSet, Scope, arithmetic, single, truth};
use crate::error::{Outcome, fail};
use crate::item::{Item, Items, maybe, one};
use crate::syntax::{Action, Chain, Operator, Step};
use crate::value::Temporal;

fn operand_of(operator: Operator) -> impl Fn() -> String + Copy {
    move || format!("an operand of `{}`", operator.symbol())
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn binary(
        &self,
        operator: Operator,
        left: &[Item<'a>],
        right: &'a Chain,
        scope: &Scope<'_, 'a>,
        output: &mut Items<'a>,
    ) -> Outcome<()> {
        use Operator::*;
        let holds = match (operator, &right.steps[..]) {
            (And | Or | Xor | Implies, _) => self.logic(operator, left, right, scope)?,
            (In, [Step { action: Action::Hoisted(slot, chain), .. }]) => {
                let items = self.hoisted(*slot, chain, scope)?;
                self.check_comparable(left, items)?;
                let index = self.hoisted[*slot].index.get_or_init(|| ItemSet::of(items));
                single(left, operand_of(operator))?.map(|item| index.contains(item))
            }
            (_, steps) => {
                let mut evaluated = Items::new();
                let right = if let [Step { action: Action::Literal(item), .. }] = steps {
                    std::slice::from_ref(item)
                } else {
                    self.run_into(steps, scope, &mut evaluated)?;
                    &evaluated[..]
                };
                if matches!(operator, Equal | NotEqual | Equivalent | NotEquivalent | In | Contains) {
                    self.check_comparable(left, right)?;
                }
                match operator {
                    Equal => collections_equal(left, right),
                    NotEqual => collections_equal(left, right).map(|equal| !equal),
                    Equivalent => Some(collections_equivalent(left, right, self)?),
                    NotEquivalent => Some(!collections_equivalent(left, right, self)?),
                    In => membership(operator, left, right)?,
                    Contains => membership(operator, right, left)?,
                    _ => return on_single_items(operator, left, right).map(|result| *output = result),
                }
            }
        };
        if let Some(holds) = holds {
            output.push(holds.into());
        }
        Ok(())
    }

    fn check_comparable(&self, left: &[Item<'a>], right: &[Item<'a>]) -> Outcome<()> {
        let is_text_and_number = |texts: &[Item<'a>], numbers: &[Item<'a>]| {
            matches!(texts.first(), Some(Item::String(_)))
                && !numbers.is_empty()
                && numbers.iter().all(Item::is_number)
                && self.host.refuses_text_against_number()
                && texts.iter().all(|item| matches!(item, Item::String(_)))
        };
        if is_text_and_number(left, right) || is_text_and_number(right, left) {
            fail!("it compares a text, which no number equals; put the number in quotes, or use toDecimal()")
        }
        Ok(())
    }

    /// Three-valued logic. The right operand is not evaluated when the left one decides.
    fn logic(
        &self,
        operator: Operator,
        left: &[Item<'a>],
        right: &'a Chain,
        scope: &Scope<'_, 'a>,
    ) -> Outcome<Option<bool>> {
        let mut left = truth(left, operand_of(operator))?;
        if operator == Operator::Implies {
            left = left.map(|premise| !premise);
        }
        let decisive = (operator != Operator::Xor).then_some(operator != Operator::And);
        if left.is_some() && left == decisive {
            return Ok(left);
        }
        let right = self.test(right, scope, operand_of(operator))?;
        Ok(match decisive {
            None => left.zip(right).map(|(left, right)| left != right),
            Some(_) if right == decisive => right,
            Some(_) => left.and(right),
        })
    }
}

fn membership(operator: Operator, sought: &[Item<'_>], items: &[Item<'_>]) -> Outcome<Option<bool>> {
    let sought = single(sought, operand_of(operator))?;
    Ok(sought.map(|sought| items.iter().any(|item| equal(sought, item) == Some(true))))
}

fn on_single_items<'a>(operator: Operator, left: &[Item<'_>], right: &[Item<'_>]) -> Outcome<Items<'a>> {
    let (left, right) = (single(left, operand_of(operator))?, single(right, operand_of(operator))?);
    let test = match operator {
        Operator::Concatenate => return Ok(one([text_of(left)?, text_of(right)?].concat())),
        Operator::Less => Some(Ordering::is_lt as fn(Ordering) -> bool),
        Operator::LessOrEqual => Some(Ordering::is_le as _),
        Operator::Greater => Some(Ordering::is_gt as _),
        Operator::GreaterOrEqual => Some(Ordering::is_ge as _),
        _ => None,
    };
    let Some((left, right)) = left.zip(right) else { return Ok(Items::new()) };
    Ok(match test {
        Some(test) => maybe(compare(left, right)?.map(test)),
        None => maybe(arithmetic::calculate(operator, left, right)?),
    })
}

fn text_of<'i>(item: Option<&'i Item<'_>>) -> Outcome<std::borrow::Cow<'i, str>> {
    let Some(item) = item.filter(|item| item.value().is_some()) else { return Ok("".into()) };
    match item.text() {
        Some(text) => Ok(text),
        None => fail!("`&` joins strings, not {}", item.type_name()),
    }
}

/// The order of two values, or `None` if it is not known.
pub(crate) fn compare(left: &Item<'_>, right: &Item<'_>) -> Outcome<Option<Ordering>> {
    let Some((a, b)) = left.operand().zip(right.operand()) else { return Ok(None) };
    // As with `=`, scripts compare a date element with a string.
    let as_temporal = |text: &str, other: &Temporal| {
        Temporal::parse(text, other.kind).or_else(|| Temporal::parse_literal(text)).map(Item::from)
    };
    let (a, b) = match (&a, &b) {
        (Item::Temporal(other), Item::String(text)) if left.as_node().is_some() => {
            (a.borrowed(), as_temporal(text, other).unwrap_or(b.borrowed()))
        }
        (Item::String(text), Item::Temporal(other)) if right.as_node().is_some() => {
            (as_temporal(text, other).unwrap_or(a.borrowed()), b.borrowed())
        }
        _ => (a.borrowed(), b.borrowed()),
    };
    match (&a, &b) {
        (Item::String(a), Item::String(b)) => return Ok(Some(a.cmp(b))),
        (Item::Integer(a), Item::Integer(b)) => return Ok(Some(a.cmp(b))),
        (Item::Temporal(a), Item::Temporal(b)) if a.is_comparable_with(*b) => return Ok(a.compare(*b)),
        _ => {}
    }
    if let Some((a, b)) = a.as_decimal().zip(b.as_decimal()) {
        return Ok(Some(a.cmp(&b)));
    }
    match a.to_quantity().zip(b.to_quantity()) {
        Some((a, b)) => Ok(a.compare(&b)),
        None => fail!("{} cannot be compared with {}", left.type_name(), right.type_name()),
    }
}
