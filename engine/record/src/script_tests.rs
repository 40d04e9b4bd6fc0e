//! A script's tests: in memory while they are few, and otherwise read from the record each time.

use std::borrow::Cow;
use std::cell::RefCell;
use std::iter;
use std::path::Path;
use std::rc::Rc;

use crate::lines::{Lines, Spot};
use crate::{Event, Phase, RecordError, TestResult, Totals, Verdict};

/// Of one script's events, as they are in the file.
const MOST_HELD_BYTES: u64 = 1 << 20;

/// The file that tests are read from, and the first fault in reading them again.
#[derive(Debug)]
pub(crate) struct Source {
    pub path: Box<Path>,
    pub fault: RefCell<Option<RecordError>>,
}

#[derive(Clone, Debug)]
pub struct Tests {
    source: Rc<Source>,
    script: usize,
    start: Spot,
    held: Option<Vec<TestResult>>,
    totals: Totals,
    bytes: u64,
    worst: Option<Verdict>,
}

impl Tests {
    pub(crate) fn new(source: &Rc<Source>, script: usize, start: Spot) -> Tests {
        Tests {
            source: Rc::clone(source),
            script,
            start,
            held: Some(Vec::new()),
            totals: Totals::default(),
            bytes: 0,
            worst: None,
        }
    }

    pub(crate) fn push(&mut self, test: TestResult, bytes: u64) {
        self.totals.add(test.result);
        self.bytes += bytes;
        self.worst = self.worst.max((test.phase != Phase::Teardown).then_some(test.result));
        match &mut self.held {
            Some(held) if self.bytes <= MOST_HELD_BYTES => held.push(test),
            held => *held = None,
        }
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    pub fn is_empty(&self) -> bool {
        self.totals.count() == 0
    }

    /// Of the setups and tests.
    pub fn worst(&self) -> Option<Verdict> {
        self.worst
    }

    /// All of them at once, for what cannot work on one at a time.
    pub fn to_vec(&self) -> Vec<TestResult> {
        self.iter().map(Cow::into_owned).collect()
    }

    /// If the file can no longer be read this ends early, and [`Record::for_each_script`](crate::Record) fails.
    pub fn iter(&self) -> Box<dyn Iterator<Item = Cow<'_, TestResult>> + '_> {
        if let Some(held) = &self.held {
            return Box::new(held.iter().map(Cow::Borrowed));
        }
        let note = |fault| _ = self.source.fault.borrow_mut().get_or_insert(fault);
        let lines = Lines::from(&self.source.path, self.start).map_err(note).into_iter().flatten();
        let tests = lines.map_while(move |event| event.map_err(note).ok()).filter_map(|event| match event {
            Event::TestFinished(test) if test.script == self.script => Some(Cow::Owned(test)),
            _ => None,
        });
        // Reached only if the file has fewer than it had.
        let shortfall = iter::from_fn(move || {
            let cause = "it has been cut short since it was first read".into();
            note(RecordError::Damaged {
                path: self.source.path.to_path_buf(),
                line: self.start.line + 1,
                cause,
            });
            None
        });
        Box::new(tests.chain(shortfall).take(self.totals.count()))
    }
}
