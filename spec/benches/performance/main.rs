//! Times Assay beside its peers and on growing inputs, and writes the tables of `docs/performance.md`.
//!
//! With no argument it does all of that. `peers` or `growth` does one table. With words after those, only the jobs
//! whose names hold one are timed, and the page is left alone.

mod cost;
mod growth;
mod inputs;
mod page;
mod peers;

use std::cell::RefCell;
use std::env;

/// Which of a table's jobs to time.
pub struct Selection {
    words: Vec<String>,
    /// Those that no job's name has held so far.
    unmatched: RefCell<Vec<String>>,
}

impl Selection {
    pub fn has(&self, name: &str) -> bool {
        let is_in_name = |word: &String| name.to_lowercase().contains(&word.to_lowercase());
        self.unmatched.borrow_mut().retain(|word| !is_in_name(word));
        self.words.is_empty() || self.words.iter().any(is_in_name)
    }
}

type Part = fn(&Selection) -> Vec<page::Table>;

const PARTS: [(&str, Part); 2] = [("peers", peers::tables), ("growth", growth::tables)];

fn main() {
    let mut arguments: Vec<String> = env::args().skip(1).collect();
    if let Some((cost::METER, command)) = arguments.split_first().map(|(first, rest)| (&**first, rest)) {
        return cost::meter(command);
    }
    // `cargo test --all-targets` runs this too, without the flag.
    if arguments.extract_if(.., |argument| argument == "--bench").count() == 0 {
        return;
    }
    let wanted = (!arguments.is_empty()).then(|| arguments.remove(0));
    let parts = PARTS.iter().filter(|(name, _)| wanted.as_ref().is_none_or(|wanted| wanted == name));
    let parts = Vec::from_iter(parts);
    assert!(!parts.is_empty(), "the first argument is `peers` or `growth`");
    let selection = Selection { unmatched: arguments.clone().into(), words: arguments };
    for (_, part) in parts {
        let tables = part(&selection);
        if selection.words.is_empty() {
            tables.iter().for_each(page::Table::save);
        }
    }
    let unmatched = selection.unmatched.into_inner();
    assert!(unmatched.is_empty(), "no job's name holds {unmatched:?}");
}
