//! A collection without duplicates, in the order of first appearance.

use hashbrown::HashTable;

use super::equality::{equal, hash};
use crate::item::{Item, Items};

/// Up to this size, comparing is cheaper than hashing, which reads a whole element.
const SCAN_LIMIT: usize = 8;

#[derive(Default)]
pub(crate) struct ItemSet<'a> {
    items: Items<'a>,
    /// The hash and position of each item, once there are too many to scan.
    index: HashTable<(u64, usize)>,
}

fn same(left: &Item<'_>, right: &Item<'_>) -> bool {
    equal(left, right) == Some(true)
}

impl<'a> ItemSet<'a> {
    /// An empty set that expects about `count` items.
    pub fn expecting(count: usize) -> Self {
        let index = HashTable::with_capacity(if count > SCAN_LIMIT { count } else { 0 });
        Self { items: Items::with_capacity(count), index }
    }

    pub fn of(items: &[Item<'a>]) -> Self {
        let mut set = Self::expecting(items.len());
        set.extend(items.iter().cloned());
        set
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = Item<'a>>) {
        for item in items {
            self.insert(item);
        }
    }

    fn is_indexed(&self) -> bool {
        self.index.capacity() > 0
    }

    fn has(&self, item: &Item<'_>, code: u64) -> bool {
        self.index
            .find(code, |&(other, position)| other == code && same(item, &self.items[position]))
            .is_some()
    }

    pub fn contains(&self, item: &Item<'_>) -> bool {
        if self.is_indexed() {
            self.has(item, hash(item))
        } else {
            self.items.iter().any(|other| same(item, other))
        }
    }

    /// Returns whether the item was new.
    pub fn insert(&mut self, item: Item<'a>) -> bool {
        if !self.is_indexed() && self.items.len() >= SCAN_LIMIT {
            for (position, code) in self.items.iter().map(hash).enumerate() {
                self.index.insert_unique(code, (code, position), |entry| entry.0);
            }
        }
        if self.is_indexed() {
            let code = hash(&item);
            if self.has(&item, code) {
                return false;
            }
            self.index.insert_unique(code, (code, self.items.len()), |entry| entry.0);
        } else if self.contains(&item) {
            return false;
        }
        self.items.push(item);
        true
    }

    pub fn into_items(self) -> Items<'a> {
        self.items
    }
}
