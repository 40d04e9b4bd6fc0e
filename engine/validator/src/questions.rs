//! What FHIRPath outside a validation may ask: `conformsTo()`, `memberOf()` and `subsumes()`.

use assay_definitions::Unavailable;
use assay_fhir::Node;
use assay_fhirpath::Item;

use crate::{Severity, Validator, codes};

pub struct Conformance {
    /// No error was found.
    pub holds: bool,
    /// Why it may not hold after all: something was not checked.
    pub doubt: Option<String>,
}

impl Validator {
    pub fn conforms_to(&self, element: Node<'_>, profile: &str) -> Result<Conformance, Unavailable> {
        let findings = self.validate(element, &[profile])?;
        let first = |severity| findings.iter().find(|finding| finding.severity == severity);
        let holds = first(Severity::Error).is_none();
        let doubt = first(Severity::NotChecked).filter(|_| holds).map(|finding| {
            format!(
                "conformsTo() did not check everything; first, at {}: {}",
                finding.location, finding.message
            )
        });
        Ok(Conformance { holds, doubt })
    }

    /// The error says why it cannot be known.
    pub fn is_member(&self, item: &Item<'_>, value_set: &str) -> Result<bool, String> {
        self.walk_with_answers(|walk| codes::is_member(walk, item, value_set)).1
    }

    /// Nothing if the codes are of different systems.
    pub fn subsumes(&self, ancestor: &Item<'_>, descendant: &Item<'_>) -> Result<Option<bool>, String> {
        self.walk_with_answers(|walk| codes::subsumes(walk, ancestor, descendant)).1
    }
}
