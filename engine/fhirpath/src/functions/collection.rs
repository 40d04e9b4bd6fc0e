//! Existence, subsetting and combining: <https://hl7.org/fhirpath/N1/#existence>.

use super::{BOOLEAN, Call, Function, Gives, INTEGER, MANY, Run, Takes, function, or_empty};
use crate::error::{Outcome, fail};
use crate::eval::{ItemSet, truth};
use crate::item::{Item, Items, copied, maybe, one};

pub(super) const FUNCTIONS: &[Function] = &[
    function("empty", (0, 0), BOOLEAN, |call| Ok(one(call.input.is_empty()))),
    function("count", (0, 0), INTEGER, |call| Ok(one(Item::count(call.input.len())))),
    function("not", (0, 0), BOOLEAN, |call| {
        Ok(maybe(truth(call.input, || "the input of not()".into())?.map(|value| !value)))
    }),
    function("allTrue", (0, 0), BOOLEAN, |call| Ok(one(!has_boolean(call, false)?))),
    function("anyTrue", (0, 0), BOOLEAN, |call| Ok(one(has_boolean(call, true)?))),
    function("allFalse", (0, 0), BOOLEAN, |call| Ok(one(!has_boolean(call, true)?))),
    function("anyFalse", (0, 0), BOOLEAN, |call| Ok(one(has_boolean(call, false)?))),
    function("subsetOf", (1, 1), BOOLEAN, |call| Ok(one(is_subset(call.input, &call.argument(0)?)))),
    function("supersetOf", (1, 1), BOOLEAN, |call| Ok(one(is_subset(&call.argument(0)?, call.input)))),
    function("distinct", (0, 0), Gives::Input, |call| Ok(ItemSet::of(call.input).into_items())),
    function("isDistinct", (0, 0), BOOLEAN, |call| {
        let mut seen = ItemSet::expecting(call.input.len());
        Ok(one(call.input.iter().all(|item| seen.insert(item.clone()))))
    }),
    function("single", (0, 0), Gives::Input, |call| Ok(maybe(call.item()?.cloned()))),
    positional("first", 0, |call| Ok(maybe(call.input.first().cloned()))),
    positional("last", 0, |call| Ok(maybe(call.input.last().cloned()))),
    positional("tail", 0, |call| Ok(copied(call.input.get(1..).unwrap_or_default()))),
    positional("skip", 1, |call| Ok(copied(&call.input[or_empty!(position(call)?)..]))),
    positional("take", 1, |call| Ok(copied(&call.input[..or_empty!(position(call)?)]))),
    function("intersect", (1, 1), Gives::Input, |call| Ok(ItemSet::of(&sift(call, true)?).into_items())),
    function("exclude", (1, 1), Gives::Input, |call| sift(call, false)),
    function("union", (1, 1), Gives::InputOrArguments, |call| Ok(ItemSet::of(&combine(call)?).into_items())),
    // The second argument asks for the order to be kept, which it always is.
    function("combine", (1, 2), Gives::InputOrArguments, combine),
    function("coalesce", (1, MANY), Gives::Arguments(0), coalesce).on_input(),
];

const fn positional(name: &'static str, arguments: usize, run: Run) -> Function {
    function(name, (arguments, arguments), Gives::Input, run).taking(Takes::Ordered)
}

fn has_boolean(call: &Call<'_, '_>, wanted: bool) -> Outcome<bool> {
    let mut found = false;
    for item in call.input {
        match item.value() {
            Some(Item::Boolean(value)) => found |= value == wanted,
            Some(_) => fail!("{}() takes only booleans, not {}", call.name(), item.type_name()),
            None => {}
        }
    }
    Ok(found)
}

fn is_subset(items: &[Item<'_>], of: &[Item<'_>]) -> bool {
    let set = ItemSet::of(of);
    items.iter().all(|item| set.contains(item))
}

/// The first argument, brought within the input.
fn position(call: &Call<'_, '_>) -> Outcome<Option<usize>> {
    Ok(call.integer_argument(0)?.map(|count| usize::try_from(count).unwrap_or(0).min(call.input.len())))
}

/// The items that are, or are not, in the first argument.
fn sift<'a>(call: &Call<'_, 'a>, present: bool) -> Outcome<Items<'a>> {
    let other = ItemSet::of(&call.argument(0)?);
    Ok(call.input.iter().filter(|item| other.contains(item) == present).cloned().collect())
}

fn combine<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let other = call.argument(0)?;
    call.evaluator.afford_items(call.input.len() + other.len())?;
    Ok(call.input.iter().cloned().chain(other).collect())
}

fn coalesce<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    for position in 0..call.arguments().len() {
        let items = call.argument_on_input(position)?;
        if !items.is_empty() {
            return Ok(items);
        }
    }
    Ok(Items::new())
}
