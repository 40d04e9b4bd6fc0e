//! Functions that evaluate an expression for each item, and those that walk the tree:
//! <https://hl7.org/fhirpath/N1/#filtering-and-projection>.

use super::{BOOLEAN, Call, Function, Gives, function};
use crate::error::{Outcome, fail};
use crate::eval::ItemSet;
use crate::item::{Item, Items, one};

pub(super) const FUNCTIONS: &[Function] = &[
    function("where", (1, 1), Gives::Input, filter).per_item(),
    function("select", (1, 1), Gives::Arguments(0), |call| select(call, 0)).per_item(),
    function("exists", (0, 1), BOOLEAN, exists).per_item(),
    function("all", (1, 1), BOOLEAN, |call| Ok(one(!any_gives(call, false)?))).per_item(),
    function("repeat", (1, 1), Gives::Unknown, repeat).per_item(),
    function("repeatAll", (1, 1), Gives::Unknown, |call| close_over(call, |_| true)).per_item(),
    function("children", (0, 0), Gives::Unordered, |call| walk(call, |node| node.children())),
    function("descendants", (0, 0), Gives::Unordered, |call| walk(call, |node| node.descendants())),
];

/// A tree ends, but a projection that computes its values need not.
const MAX_COMPUTED_REPEATS: usize = 100_000;

fn filter<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let mut kept = Items::new();
    for (index, item) in call.input.iter().enumerate() {
        if call.holds(index)? {
            kept.push(item.clone());
        }
    }
    Ok(kept)
}

pub(super) fn select<'a>(call: &Call<'_, 'a>, argument: usize) -> Outcome<Items<'a>> {
    let mut selected = Items::new();
    for index in 0..call.input.len() {
        selected.extend(call.project(argument, index)?);
        call.evaluator.afford_items(selected.len())?;
    }
    Ok(selected)
}

fn exists<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    Ok(one(if call.has_argument(0) { any_gives(call, true)? } else { !call.input.is_empty() }))
}

fn any_gives(call: &Call<'_, '_>, wanted: bool) -> Outcome<bool> {
    for index in 0..call.input.len() {
        if call.holds(index)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

fn repeat<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let mut seen = ItemSet::default();
    close_over(call, |item| seen.insert(item.clone()))
}

/// Projects the input, then each result that `admit` takes, until there are no more.
fn close_over<'a>(call: &Call<'_, 'a>, mut admit: impl FnMut(&Item<'a>) -> bool) -> Outcome<Items<'a>> {
    let mut found = Items::new();
    let mut computed = 0;
    for index in 0usize.. {
        let Some(item) = call.input.get(index).or_else(|| found.get(index - call.input.len())) else { break };
        for item in call.argument_in(0, &call.scope_of(item, index))?.into_iter().filter(&mut admit) {
            computed += usize::from(item.as_node().is_none());
            found.push(item);
        }
        if computed > MAX_COMPUTED_REPEATS {
            fail!(
                "{}() was stopped after making {MAX_COMPUTED_REPEATS} values, since it seems endless",
                call.name()
            );
        }
        call.evaluator.afford_items(found.len())?;
    }
    Ok(found)
}

fn walk<'a, Nodes>(call: &Call<'_, 'a>, below: impl Fn(assay_fhir::Node<'a>) -> Nodes) -> Outcome<Items<'a>>
where
    Nodes: Iterator<Item = assay_fhir::Node<'a>>,
{
    let mut found = Items::new();
    for node in call.input.iter().filter_map(Item::as_node) {
        found.extend(below(node).map(Item::Node));
        call.evaluator.afford_items(found.len())?;
    }
    Ok(found)
}
