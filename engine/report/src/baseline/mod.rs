//! Baselines: the results that are known not to pass, each with the reason why that is accepted.

mod file;
mod review;

use assay_record::Verdict;

pub use self::file::BaselineError;
pub use self::review::{Remark, Review, Standing};

/// A test that it does not list is expected to pass.
#[derive(Default)]
pub struct Baseline {
    /// The file, as the user named it.
    pub name: String,
    entries: Vec<Entry>,
}

#[derive(Clone)]
struct Entry {
    script: String,
    /// None for a script that does not run at all.
    test: Option<String>,
    result: Verdict,
    /// The actions, counted from 1 in the test, at which it is known to break. If there are none, any.
    actions: Vec<usize>,
    /// Empty until somebody writes one.
    reason: String,
    line: u32,
    /// What the run said, as help for whoever writes the reason.
    note: String,
}

impl Baseline {
    pub fn empty(name: &str) -> Baseline {
        Baseline { name: name.into(), entries: Vec::new() }
    }

    /// Fails on the first entry that has no reason.
    pub fn check_reasons(&self) -> Result<(), BaselineError> {
        let mut lacking = self.entries.iter().filter(|entry| entry.reason.is_empty());
        let Some(first) = lacking.next() else { return Ok(()) };
        let others = match lacking.count() {
            0 => String::new(),
            count => format!(", and so do {count} more"),
        };
        let message = format!("this entry lacks a `reason`{others}; say why the result is accepted");
        Err(BaselineError { file: self.name.clone(), line: first.line, message })
    }

    /// The baseline that a reviewed run would match. Reasons stay, as do entries that the run did not cover.
    pub fn updated(&self, review: &Review, new_reason: Option<&str>) -> Baseline {
        let untouched = review.uncovered.iter().map(|&at| self.entries[at].clone());
        let current = review.remarks.iter().filter_map(|remark| {
            let result = remark.result.filter(|&result| result != Verdict::Pass)?;
            // The script or the preset has already said why a test is left out.
            let own = (result == Verdict::Omit).then_some(&*remark.message);
            let written = remark.reason.as_deref().filter(|reason| !reason.is_empty());
            Some(Entry {
                script: remark.script.clone(),
                test: remark.test.clone(),
                result,
                actions: remark.actions.clone(),
                reason: written.or(own).or(new_reason).unwrap_or_default().trim().to_owned(),
                line: 0,
                note: remark.message.clone(),
            })
        });
        let mut entries: Vec<Entry> = untouched.chain(current).collect();
        entries.sort_by(|a, b| (&a.script, &a.test).cmp(&(&b.script, &b.test)));
        entries.dedup_by(|a, b| (&a.script, &a.test) == (&b.script, &b.test));
        Baseline { name: self.name.clone(), entries }
    }
}
