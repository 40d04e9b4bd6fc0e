//! Maximum bipartite matching that asks about as few pairs as it can.

use std::collections::VecDeque;

/// Items that are alike, and so accept the same partners.
struct Class<'a> {
    untried: &'a [usize],
    /// Every accepted candidate, found only when a search needs them.
    accepted: Option<Vec<usize>>,
    /// The last search that went through this class.
    searched: usize,
}

struct Matching<'a, F> {
    accepts: F,
    candidates: &'a [&'a [usize]],
    class_of: &'a [usize],
    classes: Vec<Class<'a>>,
    partner: Vec<Option<usize>>,
    owner: Vec<Option<usize>>,
    /// For each candidate, the last search that reached it and the item from which it did.
    reached: Vec<(usize, usize)>,
    search: usize,
}

/// Gives as many items as possible a partner of their own, out of `partner_count`.
///
/// `class_of[item]` is the first item that is just like it. `candidates[item]` must hold every partner
/// that `accepts(item, partner)`.
pub(super) fn pair(
    class_of: &[usize],
    candidates: &[&[usize]],
    partner_count: usize,
    accepts: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let mut matching = Matching {
        accepts,
        candidates,
        class_of,
        classes: (0..class_of.len())
            .map(|item| Class { untried: candidates[item], accepted: None, searched: 0 })
            .collect(),
        partner: vec![None; class_of.len()],
        owner: vec![None; partner_count],
        reached: vec![(0, 0); partner_count],
        search: 1,
    };
    let left_over: Vec<usize> = (0..class_of.len()).filter(|item| !matching.take_free(*item)).collect();
    for item in left_over {
        matching.augment(item);
    }
    matching.partner
}

impl<F: Fn(usize, usize) -> bool> Matching<'_, F> {
    fn take_free(&mut self, item: usize) -> bool {
        let class = &mut self.classes[self.class_of[item]];
        while let Some(&candidate) = class.untried.split_off_first() {
            if self.owner[candidate].is_none() && (self.accepts)(item, candidate) {
                self.owner[candidate] = Some(item);
                self.partner[item] = Some(candidate);
                return true;
            }
        }
        false
    }

    /// Searches breadth first for a chain of items that can each move on to make room for `start`.
    /// A failed search keeps its marks: until the matching changes, nothing it reached leads anywhere.
    fn augment(&mut self, start: usize) {
        let mut queue = VecDeque::from([start]);
        while let Some(item) = queue.pop_front() {
            let class = &mut self.classes[self.class_of[item]];
            if std::mem::replace(&mut class.searched, self.search) == self.search {
                continue;
            }
            let accepted = class.accepted.get_or_insert_with(|| {
                let candidates = self.candidates[item].iter().copied();
                candidates.filter(|candidate| (self.accepts)(item, *candidate)).collect()
            });
            for &candidate in accepted.iter() {
                if self.reached[candidate].0 == self.search {
                    continue;
                }
                self.reached[candidate] = (self.search, item);
                match self.owner[candidate] {
                    Some(owner) => queue.push_back(owner),
                    None => return self.shift_towards(candidate),
                }
            }
        }
    }

    fn shift_towards(&mut self, free: usize) {
        let mut vacant = Some(free);
        while let Some(candidate) = vacant {
            let item = self.reached[candidate].1;
            self.owner[candidate] = Some(item);
            vacant = self.partner[item].replace(candidate);
        }
        self.search += 1;
    }
}
