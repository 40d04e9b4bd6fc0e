//! What an evaluation needs from the program around it.

use assay_fhir::Node;
use chrono::{DateTime, FixedOffset, Local};

use crate::{Item, ReferenceIndex};

/// Declares a function that [`Host::call`] provides. A built-in function of the same name wins.
#[derive(Debug, Clone, Copy)]
pub struct HostFunction<'n> {
    pub name: &'n str,
    pub min_arguments: usize,
    pub max_arguments: usize,
}

/// Everything outside the data. A hook's `Err` ends the evaluation with that message, and a
/// question that only a host can answer is an error by default, never a guess.
#[allow(unused_variables)]
pub trait Host<'a> {
    /// The value of `%name`. `None` means unknown, which is an error unless FHIR defines the name.
    fn variable(&self, name: &str) -> Result<Option<Vec<Item<'a>>>, String> {
        Ok(None)
    }

    /// `%resource`, where it is not the resource at or around the focus.
    fn resource(&self) -> Option<Node<'a>> {
        None
    }

    /// The clock, read at most once in an evaluation.
    fn now(&self) -> DateTime<FixedOffset> {
        Local::now().fixed_offset()
    }

    /// The target of a reference that is neither contained nor in an enclosing Bundle.
    fn resolve(&self, reference: &str) -> Option<Node<'a>> {
        None
    }

    /// An index that outlives one evaluation, for a host that evaluates on each entry of a Bundle.
    fn reference_index(&self) -> Option<&ReferenceIndex<'a>> {
        None
    }

    /// Receives what `trace()` logs.
    fn trace(&self, name: &str, items: &[Item<'a>]) {}

    /// Whether a string, code, Coding or CodeableConcept is in a value set; `None` gives empty.
    fn member_of(&self, item: &Item<'a>, value_set: &str) -> Result<Option<bool>, String> {
        Err("memberOf() needs a terminology service, and there is none".to_owned())
    }

    /// Whether one Coding or CodeableConcept is, or is an ancestor of, another; `None` gives empty.
    fn subsumes(&self, ancestor: &Item<'a>, descendant: &Item<'a>) -> Result<Option<bool>, String> {
        Err("subsumes() and subsumedBy() need a terminology service, and there is none".to_owned())
    }

    /// Whether an element is valid against a profile.
    fn conforms_to(&self, node: Node<'a>, profile: &str) -> Result<bool, String> {
        Err("conformsTo() needs a validator, and there is none".to_owned())
    }

    /// Whether an element belongs to the named slice of a profile.
    fn is_in_slice(&self, node: Node<'a>, profile: &str, slice: &str) -> Result<bool, String> {
        Err("slice() needs a validator, and there is none".to_owned())
    }

    /// The ElementDefinition that describes an element.
    fn element_definition(&self, node: Node<'a>) -> Result<Option<Node<'a>>, String> {
        Err("elementDefinition() needs the StructureDefinitions of a package, and there are none".to_owned())
    }

    /// Runs a declared [`HostFunction`]. Its arguments have been evaluated.
    fn call(
        &self,
        name: &str,
        input: &[Item<'a>],
        arguments: &[Vec<Item<'a>>],
    ) -> Result<Vec<Item<'a>>, String> {
        Err(format!("{name}() is not available here"))
    }

    /// Whether `as` filters several items as `ofType()` does, instead of failing. It always does
    /// in STU3, and R4's own invariants and search parameters still rely on it.
    fn casts_collections(&self) -> bool {
        false
    }

    /// Whether it is an error to ask if a string equals a number, which FHIRPath says it never does.
    /// That suits a host whose functions give numbers as text. An element of a resource is not meant.
    fn refuses_text_against_number(&self) -> bool {
        false
    }

    /// How much an evaluation may do before it is stopped as a runaway. Each step, each item that
    /// a step yields and each two bytes of new text count as one.
    fn work_limit(&self) -> u64 {
        100_000_000
    }
}

/// A host that provides only the system clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct NoHost;

impl Host<'_> for NoHost {}
