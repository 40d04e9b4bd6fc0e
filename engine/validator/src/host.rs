//! What FHIRPath may ask of a validation.

use std::cell::RefCell;

use assay_fhir::Node;
use assay_fhirpath::{Expression, Host, Item, ReferenceIndex};

use crate::codes;
use crate::walk::Walk;

/// Why an expression has no answer.
pub(crate) enum NoAnswer {
    /// It depends on a definition or a terminology that is not at hand.
    Unknown(String),
    Failed(String),
}

struct ValidationHost<'w, 'a> {
    walk: &'w Walk<'a>,
    variables: &'w [(&'w str, Item<'a>)],
    unknown: RefCell<Option<String>>,
}

impl<'a> Walk<'a> {
    pub fn evaluate(
        &self,
        expression: &'a Expression,
        focus: Node<'a>,
        variables: &[(&str, Item<'a>)],
    ) -> Result<Vec<Item<'a>>, NoAnswer> {
        let host = ValidationHost { walk: self, variables, unknown: RefCell::default() };
        let items = expression.evaluate(&[focus.into()], self.version(), &host);
        items.map_err(|error| {
            host.unknown.take().map_or_else(|| NoAnswer::Failed(error.to_string()), NoAnswer::Unknown)
        })
    }

    /// As an invariant is read: nothing is false, and anything but a boolean is true.
    pub fn holds(
        &self,
        expression: &'a Expression,
        focus: Node<'a>,
        variables: &[(&str, Item<'a>)],
    ) -> Result<bool, NoAnswer> {
        Ok(match &self.evaluate(expression, focus, variables)?[..] {
            [only] => only.as_bool().unwrap_or(true),
            items => !items.is_empty(),
        })
    }
}

impl ValidationHost<'_, '_> {
    fn cannot_know(&self, reason: String) -> String {
        self.unknown.replace(Some(reason.clone()));
        reason
    }
}

impl<'a> Host<'a> for ValidationHost<'_, 'a> {
    fn variable(&self, name: &str) -> Result<Option<Vec<Item<'a>>>, String> {
        Ok(self.variables.iter().find(|(known, _)| *known == name).map(|(_, item)| vec![item.clone()]))
    }

    fn resource(&self) -> Option<Node<'a>> {
        self.variables.iter().find(|(name, _)| *name == "resource")?.1.as_node()
    }

    fn reference_index(&self) -> Option<&ReferenceIndex<'a>> {
        Some(&self.walk.references)
    }

    fn member_of(&self, item: &Item<'a>, value_set: &str) -> Result<Option<bool>, String> {
        codes::is_member(self.walk, item, value_set).map(Some).map_err(|reason| self.cannot_know(reason))
    }

    fn subsumes(&self, ancestor: &Item<'a>, descendant: &Item<'a>) -> Result<Option<bool>, String> {
        codes::subsumes(self.walk, ancestor, descendant).map_err(|reason| self.cannot_know(reason))
    }

    fn conforms_to(&self, node: Node<'a>, profile: &str) -> Result<bool, String> {
        let profile = self
            .walk
            .validator
            .profiles
            .named(profile)
            .map_err(|cause| self.cannot_know(cause.to_string()))?;
        Ok(self.walk.trial(node, profile.root()).passed())
    }

    fn casts_collections(&self) -> bool {
        true
    }
}
