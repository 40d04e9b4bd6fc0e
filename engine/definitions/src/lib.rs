//! Conformance resources by canonical URL: the user's, then the built-in ones. Profiles come with a
//! snapshot, made from their differential if they have none.

mod catalog;
mod corrections;
mod element;
mod handle;
mod snapshot;
mod store;
mod structure;

pub use catalog::{Catalog, Listing, Loaded, supplements_name};
pub use element::{
    AdditionalBinding, Binding, Constraint, Discriminator, DiscriminatorKind, ElementDefinition, Max,
    Slicing, SlicingRules, Strength, TypeRef, extensions,
};
pub use handle::Handle;
pub use snapshot::{Generated, Objection, Place};
pub use store::{Definitions, Unavailable, is_version};
pub use structure::{Context, ContextKind, Structure};

/// Where the canonical URL of each of FHIR's own types, profiles and extensions starts.
pub const CORE: &str = "http://hl7.org/fhir/StructureDefinition/";

/// A canonical's URL, and the version after its `|`.
pub fn split_canonical(canonical: &str) -> (&str, Option<&str>) {
    canonical.split_once('|').map_or((canonical, None), |(url, version)| (url, Some(version)))
}

/// Whether an element of this type can be bound to a value set.
pub fn is_bindable(ty: assay_fhir::Type) -> bool {
    const BINDABLE: [&str; 6] =
        ["string", "uri", "Coding", "CodeableConcept", "CodeableReference", "Quantity"];
    ty.ancestry().any(|ancestor| BINDABLE.contains(&ancestor.name()))
}
