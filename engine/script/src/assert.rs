//! Asserts: a selector and a comparison, or a check of a whole payload.

use std::fmt;
use std::sync::Arc;

use assay_hl7v2::Path;

use crate::{Check, Query, Template};

#[derive(Default)]
pub struct Assert {
    /// All must hold. Never empty, unless the action has a fault.
    pub checks: Vec<Check>,
    /// A `value` that none of the checks compares with.
    pub unchecked_value: Option<String>,
    pub reads_request: bool,
    pub source_id: Option<String>,
    pub warning_only: bool,
    /// If it does not hold, its test does not apply and is omitted.
    pub is_precondition: bool,
    /// It is a precondition on the data, without which its test cannot decide and is skipped instead.
    pub is_assumption: bool,
    /// Links to the clauses that it checks.
    pub requirements: Vec<String>,
    /// `stopTestOnFail` is false.
    pub goes_on: bool,
    pub key: Option<String>,
    /// The keys of earlier asserts that must have passed for this one to be evaluated.
    pub based_on: Vec<String>,
    pub messages: Messages,
    pub portion: Portion,
}

/// Which part of a step's result an assert reads, if not the usual one.
#[derive(Default)]
pub struct Portion {
    /// From 1.
    pub table: Option<u32>,
    /// Its cells are read as messages.
    pub column: Option<String>,
    pub is_stderr: bool,
    pub lines: Option<Lines>,
}

/// Which lines of NDJSON an assert is about.
#[derive(Default)]
pub struct Lines {
    pub needs_only_one: bool,
    /// Those in which it selects something.
    pub filter: Option<Query>,
    /// The first and the last of those, from 1.
    pub range: Option<(u64, u64)>,
}

/// Another script of the suite, which must pass.
pub struct Subtest {
    /// Its `name`.
    pub script: String,
    /// Its variables, and their values.
    pub bindings: Vec<(String, Template)>,
    pub each: Option<Each>,
}

/// A subtest runs once for each value, which its variable then has.
pub struct Each {
    pub values: Arc<Query>,
    pub variable: String,
    pub needs_only_one: bool,
}

/// What a person is asked to do or to look at.
pub struct ChecklistItem {
    pub check: Template,
    pub document: Option<Template>,
}

impl ChecklistItem {
    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        [&self.check].into_iter().chain(&self.document)
    }
}

/// How an assert deals with a step's several messages.
#[derive(Default)]
pub struct Messages {
    /// By default, all.
    pub which: Option<Which>,
    /// It reads the commit acknowledgement, where the application's came too.
    pub reads_commit: bool,
    pub pair_by: Vec<Path>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Which {
    All,
    Any,
    /// From 1.
    Number(u64),
    Last,
}

/// The paths that a comparison heeds. Their language depends on what is compared.
#[derive(Clone)]
pub struct Comparison {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ManualVerdict {
    Pass,
    Fail,
    Skip,
    /// End the script.
    Stop,
}

impl ManualVerdict {
    pub const NAMES: [(&str, ManualVerdict); 4] = [
        ("pass", ManualVerdict::Pass),
        ("fail", ManualVerdict::Fail),
        ("skip", ManualVerdict::Skip),
        ("stop", ManualVerdict::Stop),
    ];
}

impl fmt::Display for ManualVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            ManualVerdict::NAMES.iter().find(|(_, verdict)| verdict == self).map_or("", |(name, _)| name),
        )
    }
}
