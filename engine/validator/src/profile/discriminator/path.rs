//! The restricted FHIRPath that a discriminator may use.

use assay_fhir::{Name, Node};
use smallvec::SmallVec;

use super::{EXTENSION, URL};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Child(Name),
    Extension(String),
    Resolve,
    OfType(String),
}

/// The elements at the end of a path.
pub(crate) fn select<'d>(
    start: Node<'d>,
    steps: &[Step],
    resolve: &dyn Fn(Node<'d>) -> Option<Node<'d>>,
) -> SmallVec<[Node<'d>; 2]> {
    steps.iter().fold([start].into_iter().collect(), |nodes: SmallVec<[Node<'d>; 2]>, step| {
        let nodes = nodes.into_iter();
        match step {
            Step::Child(name) => nodes.flat_map(|node| node.children_by(*name)).collect(),
            Step::Extension(url) => nodes
                .flat_map(|node| node.children_by(EXTENSION))
                .filter(|extension| extension.child_value_by(URL) == Some(url))
                .collect(),
            Step::Resolve => nodes.filter_map(resolve).collect(),
            Step::OfType(name) => nodes
                .filter(|node| node.ty().zip(Name::lookup(name)).is_some_and(|(ty, name)| ty.is_a(name)))
                .collect(),
        }
    })
}

pub(super) fn parse(path: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    let mut rest = path.trim();
    while !rest.is_empty() {
        let (word, after) = rest.split_at(rest.find(['.', '(']).unwrap_or(rest.len()));
        let (argument, after) = match after.strip_prefix('(') {
            Some(call) => call.split_once(')').map(|(argument, after)| (Some(argument.trim()), after))?,
            None => (None, after),
        };
        match (word.trim().trim_matches('`'), argument) {
            ("$this", None) => {}
            ("resolve", Some("")) => steps.push(Step::Resolve),
            ("extension", Some(url)) => steps.push(Step::Extension(url.trim_matches(['\'', '"']).to_owned())),
            ("ofType" | "as", Some(name)) => {
                steps.push(Step::OfType(name.trim_start_matches("FHIR.").to_owned()))
            }
            (name, None) => steps.extend(child_steps(name.trim_end_matches("[x]"))?),
            _ => return None,
        }
        rest = if after.is_empty() { after } else { after.strip_prefix('.')? };
    }
    Some(steps)
}

/// Older profiles write `valueQuantity` for `value.ofType(Quantity)`.
fn child_steps(name: &str) -> Option<Vec<Step>> {
    let Some(type_name) =
        name.strip_prefix("value").filter(|rest| rest.starts_with(char::is_uppercase) && *rest != "Set")
    else {
        return Some(vec![Step::Child(Name::lookup(name)?)]);
    };
    let primitive = type_name[..1].to_lowercase() + &type_name[1..];
    let is_type = |name: &str| assay_fhir::FhirVersion::R5.type_named(name).is_some();
    match [type_name, &primitive].into_iter().find(|name| is_type(name)) {
        Some(type_name) => {
            Some(vec![Step::Child(Name::lookup("value")?), Step::OfType(type_name.to_owned())])
        }
        None => Some(vec![Step::Child(Name::lookup(name)?)]),
    }
}
