//! A [FHIRPath](https://hl7.org/fhirpath/N1/) engine over Assay's element tree.
//!
//! Compile an [`Expression`] once, then evaluate it on data of any FHIR version. Whatever lies
//! outside the data (variables, the clock, terminology, profiles) comes from a [`Host`].
//!
//! ```
//! use assay_fhir::FhirVersion;
//! use assay_fhirpath::{Expression, NoHost};
//!
//! let expression = Expression::compile("1 'kg' > 2 '[lb_av]'")?;
//! let result = expression.evaluate(&[], FhirVersion::R4, &NoHost)?;
//! assert_eq!(result[0].as_bool(), Some(true));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod error;
mod eval;
mod functions;
mod host;
mod item;
mod model;
mod references;
mod syntax;
mod value;

use std::fmt;

use assay_fhir::FhirVersion;

pub use check::{Finding, Severity};
pub use error::{CompileError, EvalError};
pub use host::{Host, HostFunction, NoHost};
pub use item::{Item, TypeInfo};
pub use references::ReferenceIndex;
pub use value::{Quantity, Temporal};

/// A compiled expression. It is independent of the FHIR version and can be shared among threads.
pub struct Expression {
    source: Box<str>,
    chain: syntax::Chain,
    hoisted_slots: usize,
}

impl Expression {
    pub fn compile(source: &str) -> Result<Self, CompileError> {
        Self::compile_with(source, &[])
    }

    /// Compiles an expression that may also call functions which [`Host::call`] provides.
    pub fn compile_with(source: &str, host_functions: &[HostFunction<'_>]) -> Result<Self, CompileError> {
        let mut chain = syntax::parse(source, host_functions)?;
        let hoisted_slots = syntax::hoist_invariants(&mut chain, source);
        Ok(Self { source: source.into(), chain, hoisted_slots })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether it reads only literals and named variables, and so gives the same on any focus.
    pub fn ignores_focus(&self) -> bool {
        self.chain.ignores_focus(false)
    }

    /// Evaluates with `focus` as `%context`, from which `%resource` and `%rootResource` derive.
    ///
    /// An element name that the model lacks selects nothing; [`Self::check`] reports those.
    pub fn evaluate<'a>(
        &'a self,
        focus: &[Item<'a>],
        version: FhirVersion,
        host: &dyn Host<'a>,
    ) -> Result<Vec<Item<'a>>, EvalError> {
        eval::evaluate(&self.chain, self.hoisted_slots, focus, version, host).map(item::Items::into_vec)
    }

    /// Checks names and types against the model, without data.
    ///
    /// `focus` is a type or an element's path (`Patient`, `Patient.contact`), if it is known.
    /// `variables` are the names that the host will provide; `None` accepts any.
    pub fn check(
        &self,
        focus: Option<&str>,
        version: FhirVersion,
        variables: Option<&[&str]>,
    ) -> Vec<Finding> {
        check::check(&self.chain, focus, version, variables)
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Expression").field(&self.source).finish()
    }
}
