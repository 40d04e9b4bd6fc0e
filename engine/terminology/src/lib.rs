//! Whether a code is in a code system or a value set: yes, no, or unknown with the reason.
//!
//! Code systems and value sets come from [`Definitions`], and are compiled when first asked for. What
//! they cannot settle is put to a [`Server`], if there is one.

mod answer;
mod code_system;
mod filter;
mod grammar;
mod inquiry;
mod membership;
mod server;
mod value_set;

use std::sync::Arc;

use assay_definitions::{Definitions, Unavailable};
use elsa::sync::FrozenMap;

pub use self::answer::{Answer, Doubt, any};
pub use self::code_system::{CodeSystem, Concept, Content, STANDARD_PROPERTIES, concepts_of};
pub use self::grammar::{LANGUAGE_TAGS, UCUM, has_form_of_unit};
pub use self::inquiry::{Code, Inquiry};
pub use self::server::{Client, Response, Server};
use self::value_set::{Contained, ValueSet};

pub const SNOMED_CT: &str = "http://snomed.info/sct";
pub const LOINC: &str = "http://loinc.org";

/// By canonical URL.
type Compiled<T> = FrozenMap<String, Box<Result<T, Unavailable>>>;

/// Only grows, and can be shared among threads.
pub struct Terminology {
    definitions: Arc<Definitions>,
    code_systems: Compiled<CodeSystem>,
    value_sets: Compiled<(ValueSet, Contained)>,
    client: Option<Arc<Client>>,
}

impl Terminology {
    pub fn new(definitions: Arc<Definitions>) -> Terminology {
        Terminology {
            definitions,
            code_systems: FrozenMap::new(),
            value_sets: FrozenMap::new(),
            client: None,
        }
    }

    pub fn set_client(&mut self, client: Arc<Client>) {
        self.client = Some(client);
    }

    pub fn has_server(&self) -> bool {
        self.client.is_some()
    }

    /// If the version that is asked for is not at hand, another stands in.
    pub fn code_system(&self, url: &str, version: Option<&str>) -> Result<&CodeSystem, &Unavailable> {
        let versioned = version.map(|version| format!("{url}|{version}"));
        let canonical = versioned.as_deref().unwrap_or(url);
        remembered(&self.code_systems, canonical, || {
            let resource = self.definitions.resource("CodeSystem", canonical)?;
            Ok(CodeSystem::compile(resource, self.definitions.supplements(url)))
        })
    }

    pub fn has_value_set(&self, canonical: &str) -> bool {
        self.value_set(canonical).is_ok()
    }

    fn value_set(&self, canonical: &str) -> Result<&(ValueSet, Contained), &Unavailable> {
        remembered(&self.value_sets, canonical, || {
            let resource = self.definitions.resource("ValueSet", canonical)?;
            Ok((ValueSet::compile(resource.node()), Contained::compile(resource.node())))
        })
    }
}

fn remembered<'m, T>(
    known: &'m Compiled<T>,
    canonical: &str,
    compile: impl FnOnce() -> Result<T, Unavailable>,
) -> Result<&'m T, &'m Unavailable> {
    known.get(canonical).unwrap_or_else(|| known.insert(canonical.to_owned(), Box::new(compile()))).as_ref()
}
