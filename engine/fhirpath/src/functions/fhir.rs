//! The functions that FHIR adds: <https://hl7.org/fhir/fhirpath.html#functions>.

use assay_fhir::Node;

use super::{BOOLEAN, Call, Function, Gives, MANY, function, html, or_empty};
use crate::error::{Outcome, fail};
use crate::item::{Item, Items, copied, maybe, one};
use crate::model::{self, names};

pub(super) const FUNCTIONS: &[Function] = &[
    function("extension", (1, 1), Gives::Element("Extension"), extension),
    function("hasValue", (0, 0), BOOLEAN, |call| Ok(one(primitive_value(call).is_some()))),
    function("getValue", (0, 0), Gives::Unknown, |call| Ok(maybe(primitive_value(call)))),
    function("resolve", (0, 0), Gives::Unknown, resolve),
    function("checkModifiers", (0, MANY), Gives::Input, check_modifiers),
    function("htmlChecks", (0, 0), BOOLEAN, html_checks),
    function("memberOf", (1, 1), BOOLEAN, |call| {
        let [item] = call.input else { return Ok(Items::new()) };
        Ok(maybe(call.evaluator.host.member_of(item, &or_empty!(call.text_argument(0)?))?))
    }),
    function("subsumes", (1, 1), BOOLEAN, |call| subsumes(call, call.input, &call.argument(0)?)),
    function("subsumedBy", (1, 1), BOOLEAN, |call| subsumes(call, &call.argument(0)?, call.input)),
    function("conformsTo", (1, 1), BOOLEAN, |call| {
        let node = match or_empty!(call.item()?) {
            Item::Node(node) => *node,
            _ => return call.wrong_input("an element"),
        };
        Ok(one(call.evaluator.host.conforms_to(node, &or_empty!(call.text_argument(0)?))?))
    }),
    function("slice", (2, 2), Gives::Input, slice),
    function("elementDefinition", (0, 0), Gives::Element("ElementDefinition"), |call| {
        let definitions =
            nodes(call).filter_map(|node| call.evaluator.host.element_definition(node).transpose());
        Ok(definitions.map(|found| found.map(Item::Node)).collect::<Result<_, _>>()?)
    }),
    // Neither is in the specification, but the definitions of STU3 and R4 call them.
    function("htmlchecks", (0, 0), BOOLEAN, html_checks),
    function("hasExtension", (1, 1), BOOLEAN, |call| Ok(one(!extension(call)?.is_empty()))),
];

fn nodes<'a>(call: &Call<'_, 'a>) -> impl Iterator<Item = Node<'a>> {
    call.input.iter().filter_map(Item::as_node)
}

fn extension<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let url = or_empty!(call.text_argument(0)?);
    let extensions = nodes(call).flat_map(|node| node.children_by(names::EXTENSION));
    Ok(extensions
        .filter(|&extension| extension.child_value_by(names::URL) == Some(&*url))
        .map(Item::Node)
        .collect())
}

fn primitive_value<'a>(call: &Call<'_, 'a>) -> Option<Item<'a>> {
    match call.input {
        [Item::Node(node)] => model::value(*node).filter(|value| value.as_node().is_none()),
        [value] if value.system_type().is_some() => Some(value.clone()),
        _ => None,
    }
}

fn resolve<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let targets = call.input.iter().filter_map(|item| {
        let reference = item.as_str().or_else(|| item.as_node()?.child_value_by(names::REFERENCE))?;
        call.evaluator.resolve(reference, item.as_node())
    });
    Ok(targets.map(Item::Node).collect())
}

fn check_modifiers<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let mut understood = Items::new();
    for position in 0..call.arguments().len() {
        understood.extend(call.argument(position)?);
    }
    let understood: Vec<&str> =
        understood.iter().filter_map(Item::as_str).flat_map(|list| list.split(',').map(str::trim)).collect();
    for modifier in nodes(call).flat_map(|node| node.children_by(names::MODIFIER_EXTENSION)) {
        let url = modifier.child_value_by(names::URL).unwrap_or_default();
        if !understood.contains(&url) {
            fail!("checkModifiers() found the modifier extension `{url}`");
        }
    }
    Ok(copied(call.input))
}

fn html_checks<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let [item] = call.input else { return Ok(Items::new()) };
    Ok(maybe(match item.value() {
        Some(Item::String(markup)) => Some(html::is_valid_narrative(&markup)),
        _ => None,
    }))
}

fn subsumes<'a>(call: &Call<'_, 'a>, ancestor: &[Item<'a>], descendant: &[Item<'a>]) -> Outcome<Items<'a>> {
    let ([ancestor], [descendant]) = (ancestor, descendant) else { return Ok(Items::new()) };
    Ok(maybe(call.evaluator.host.subsumes(ancestor, descendant)?))
}

fn slice<'a>(call: &Call<'_, 'a>) -> Outcome<Items<'a>> {
    let (profile, name) = (or_empty!(call.text_argument(0)?), or_empty!(call.text_argument(1)?));
    let mut members = Items::new();
    for node in nodes(call) {
        if call.evaluator.host.is_in_slice(node, &profile, &name)? {
            members.push(node.into());
        }
    }
    Ok(members)
}
