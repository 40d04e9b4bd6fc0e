//! Stops an evaluation that would take too long, or too much memory.

use std::borrow::Cow;

use super::Evaluator;
use crate::error::{Outcome, fail};
use crate::item::Item;
use crate::syntax::Action;

/// Bounds the memory that one collection can take.
const MAX_ITEMS: usize = 10_000_000;

impl<'a> Evaluator<'_, 'a> {
    #[inline]
    pub(super) fn charge_for(&self, items: &[Item<'a>], action: &Action) -> Outcome<()> {
        let mut work = 1 + items.len();
        if !matches!(action, Action::Member(_)) {
            let new_text =
                |item: &Item| if let Item::String(Cow::Owned(text)) = item { text.len() } else { 0 };
            work += items.iter().map(new_text).sum::<usize>() / 2;
        }
        self.charge(work)
    }

    #[inline]
    pub fn charge(&self, work: usize) -> Outcome<()> {
        match self.work_left.get().checked_sub(work as u64) {
            Some(left) => {
                self.work_left.set(left);
                Ok(())
            }
            None => fail!("the evaluation was stopped at its limit of {} steps", self.host.work_limit()),
        }
    }

    /// Fails before text is made that the evaluation could not pay for.
    pub fn afford_text(&self, bytes: usize) -> Outcome<()> {
        if (bytes / 2) as u64 > self.work_left.get() { self.charge(bytes / 2) } else { Ok(()) }
    }

    /// Fails once a growing collection is too large.
    #[inline]
    pub fn afford_items(&self, count: usize) -> Outcome<()> {
        if count > MAX_ITEMS {
            fail!("the evaluation was stopped because a collection grew beyond {MAX_ITEMS} items");
        }
        Ok(())
    }
}
