//! A kind of validation finding that a suite accepts.

use std::fmt;

use globset::{GlobBuilder, GlobMatcher};

use super::entry::Entry;
use crate::Problem;

pub struct Silence {
    code: String,
    /// As written, and compiled. Without one, every location is meant.
    path: Option<(String, GlobMatcher)>,
    pub reason: String,
}

impl Silence {
    pub(super) fn of(entry: Entry<'_>) -> Result<Silence, Problem> {
        let entry = entry.with_keys(&["code", "path", "reason"])?;
        let reason = entry.require("reason")?.read_with(|reason| match reason.trim() {
            "" => Err("it must say why the finding is accepted"),
            reason => Ok(reason.to_owned()),
        })?;
        let path = entry.optional("path", |path| Ok((path.text()?, path.read_with(location_glob)?)))?;
        Ok(Silence { code: entry.require("code")?.text()?, path, reason })
    }

    pub(super) fn covers(&self, code: &str, location: &str) -> bool {
        self.code == code && self.path.as_ref().is_none_or(|(_, glob)| glob.is_match(location))
    }
}

/// Only `*` is special, since a location is full of brackets.
fn location_glob(path: &str) -> Result<GlobMatcher, globset::Error> {
    let literals: Vec<String> = path.split('*').map(globset::escape).collect();
    Ok(GlobBuilder::new(&literals.join("*")).build()?.compile_matcher())
}

impl fmt::Display for Silence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the manifest silences `{}`", self.code)?;
        self.path.iter().try_for_each(|(path, _)| write!(f, " at {path}"))?;
        write!(f, ": {}", self.reason)
    }
}
