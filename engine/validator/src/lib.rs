//! Validates FHIR resources against the base specification and against profiles, in process.
//!
//! One walk checks each element against its base definition and the rules that the specification
//! gives in prose. A profile then adds only what it constrains.

mod codes;
mod element;
mod finding;
mod host;
mod profile;
mod questions;
mod rules;
mod walk;

use std::sync::Arc;

use assay_definitions::{Definitions, Unavailable};
use assay_fhir::{Document, Format, Node};
use assay_terminology::Terminology;
pub use assay_terminology::{
    Client as TerminologyClient, Response as TerminologyResponse, Server as TerminologyServer,
};

pub use self::finding::{Finding, Severity};
use self::profile::Profiles;
pub use self::questions::Conformance;
pub use self::rules::primitive::malformed_value;

/// Enough for a thread that validates the most deeply nested content. Only what is used takes memory.
pub const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Debug)]
pub struct Options {
    /// Whether addresses at `example.org` and the like may stand for real ones.
    pub allow_example_urls: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { allow_example_urls: true }
    }
}

/// Compiles each profile on first use, and can be shared among threads.
pub struct Validator {
    definitions: Arc<Definitions>,
    profiles: Profiles,
    terminology: Terminology,
    options: Options,
}

impl Validator {
    pub fn new(definitions: Arc<Definitions>, options: Options) -> Validator {
        let terminology = Terminology::new(Arc::clone(&definitions));
        Validator { profiles: Profiles::new(Arc::clone(&definitions)), terminology, definitions, options }
    }

    /// Asks its server about codes that are not at hand.
    pub fn with_terminology_client(mut self, client: Arc<TerminologyClient>) -> Validator {
        self.terminology.set_client(client);
        self
    }

    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    /// Whether a profile can be validated against.
    pub fn check_profile(&self, canonical: &str) -> Result<(), Unavailable> {
        self.profiles.named(canonical).map(drop)
    }

    /// Validates a file's content. Content that does not parse is a finding too.
    pub fn validate_bytes(&self, bytes: &[u8], profiles: &[&str]) -> Result<Vec<Finding>, Unavailable> {
        let parsed =
            str::from_utf8(bytes).map_err(|error| Finding::not_utf8(bytes, error)).and_then(|text| {
                let format = Format::sniff(text).unwrap_or(Format::Json);
                Document::parse(text, format, self.definitions.version()).map_err(Finding::from)
            });
        match parsed {
            Ok(document) => self.validate(document.root(), profiles),
            Err(finding) => Ok(vec![finding]),
        }
    }

    /// The findings, in document order. Fails only if one of `profiles` cannot be had.
    pub fn validate(&self, element: Node<'_>, profiles: &[&str]) -> Result<Vec<Finding>, Unavailable> {
        let profiles =
            profiles.iter().map(|canonical| self.profiles.named(canonical)).collect::<Result<Vec<_>, _>>()?;
        let (walk, ()) = self.walk_with_answers(|walk| {
            rules::format::check(walk, element);
            element::check_against_base(walk, element);
            profiles.iter().for_each(|profile| walk.apply(element, profile.root()));
        });
        Ok(walk.into_findings())
    }
}
