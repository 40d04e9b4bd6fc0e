//! Environment variables: <https://hl7.org/fhir/fhirpath.html#variables>.

use assay_fhir::Node;

use super::Evaluator;
use crate::error::{Outcome, fail};
use crate::item::{Item, Items, copied, one};
use crate::references::{enclosing_resource, root_resource};
use crate::syntax::Variable;

pub(crate) const NO_INDEX: &str =
    "$index exists only inside a function that visits each item, such as where()";
pub(crate) const NO_TOTAL: &str = "$total exists only inside aggregate()";

/// The value of a constant that FHIR defines.
pub(crate) fn constant(name: &str) -> Option<Item<'static>> {
    Some(match name {
        "ucum" => crate::model::UCUM.into(),
        "sct" => "http://snomed.info/sct".into(),
        "loinc" => "http://loinc.org".into(),
        "us-zip" => "[0-9]{5}(-[0-9]{4}){0,1}".into(),
        _ => match name.split_once('-')? {
            ("vs", id) => format!("http://hl7.org/fhir/ValueSet/{id}").into(),
            ("ext", id) => format!("http://hl7.org/fhir/StructureDefinition/{id}").into(),
            _ => return None,
        },
    })
}

/// Whether `defineVariable()` may not take the name.
pub(crate) fn is_reserved(name: &str) -> bool {
    matches!(name, "context" | "resource" | "rootResource") || constant(name).is_some()
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn variable(&self, variable: &Variable) -> Outcome<Items<'a>> {
        match variable {
            Variable::Context => Ok(copied(self.context)),
            Variable::Resource => Ok(match self.host.resource() {
                Some(resource) => one(Item::Node(resource)),
                None => self.around_context(enclosing_resource),
            }),
            Variable::RootResource => Ok(self.around_context(root_resource)),
            Variable::Named(name) => self.named(name),
        }
    }

    fn around_context(&self, find: fn(Node<'a>) -> Option<Node<'a>>) -> Items<'a> {
        let mut resources: Items<'a> =
            self.context.iter().filter_map(Item::as_node).filter_map(find).map(Item::Node).collect();
        resources.dedup_by_key(|resource| resource.as_node());
        resources
    }

    fn named(&self, name: &str) -> Outcome<Items<'a>> {
        if let Some((_, items)) = self.defined.borrow().iter().find(|(defined, _)| defined == name) {
            return Ok(items.clone());
        }
        if let Some(items) = self.host.variable(name)? {
            return Ok(items.into());
        }
        match constant(name) {
            Some(value) => Ok(one(value)),
            None => fail!("there is no variable %{name}"),
        }
    }

    /// Defines a variable for the rest of the current path.
    pub fn define(&self, name: String, items: Items<'a>) -> Outcome<()> {
        let mut defined = self.defined.borrow_mut();
        if is_reserved(&name) || defined.iter().any(|(existing, _)| *existing == name) {
            fail!("the variable %{name} is already defined");
        }
        defined.push((name, items));
        Ok(())
    }
}
