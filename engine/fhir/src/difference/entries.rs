//! Pairs the entries of two Bundles, and names each reference by the entry that it leads to.

use std::collections::VecDeque;

use assay_document::{ALIGNMENT_WINDOW, DifferenceRules, Json, Side, Sketch, Step, align, fingerprint};
use rustc_hash::FxHashMap;

use super::{assigned, for_each_object, items, rewrite};

/// For each actual entry, the expected one that it stands for.
type Partners = Vec<Option<usize>>;

pub(super) fn link(expected: &mut Json, actual: &mut Json, rules: &DifferenceRules) {
    let is_unordered = expected.text_of("type") == Some("searchset");
    if [&*expected, &*actual].iter().any(|bundle| bundle.text_of("resourceType") != Some("Bundle")) {
        return;
    }
    let (Some(expected), Some(actual)) = (items(expected, "entry"), items(actual, "entry")) else { return };
    let (left, right) = (Entries::new(expected, rules), Entries::new(actual, rules));
    let partners = if is_unordered { pair_in_any_order(&left, &right) } else { pair_in_order(&left, &right) };

    for (entry, partner) in actual.iter_mut().zip(&partners) {
        let inner = partner.and_then(|partner| expected[partner].get_mut("resource"));
        if let Some((expected, actual)) = inner.zip(entry.get_mut("resource")) {
            link(expected, actual, rules);
        }
    }
    left.name_references(expected, |target| format!("entry[{target}]"));
    right.name_references(actual, |target| match partners[target] {
        Some(partner) => format!("entry[{partner}]"),
        None => format!("unexpected entry[{target}]"),
    });
    if is_unordered {
        let mut placed: Vec<_> = partners.iter().zip(actual.drain(..)).collect();
        placed.sort_by_key(|(partner, _)| partner.unwrap_or(usize::MAX));
        actual.extend(placed.into_iter().map(|(_, entry)| entry));
    }
}

struct Entries {
    by_address: FxHashMap<String, usize>,
    /// Of each entry's own content.
    plain: Vec<u64>,
    /// Of that and what it refers to, which tells apart two like results for different patients.
    linked: Vec<u64>,
    sketches: Vec<Sketch>,
}

impl Entries {
    fn new(entries: &[Json], rules: &DifferenceRules) -> Entries {
        let mut by_address = FxHashMap::default();
        for (index, entry) in entries.iter().enumerate() {
            let local = entry.get("resource").and_then(|it| it.text_of("resourceType").zip(it.text_of("id")));
            let local = local.map(|(name, id)| format!("{name}/{id}"));
            for address in entry.text_of("fullUrl").map(str::to_owned).into_iter().chain(local) {
                by_address.entry(address).or_insert(index);
            }
        }
        let mut all = Entries { by_address, plain: Vec::new(), linked: Vec::new(), sketches: Vec::new() };
        // An include list may leave too little to tell the entries apart.
        let rules = DifferenceRules { include: Vec::new(), ..rules.clone() };
        let mut targets = Vec::new();
        for mut entry in entries.iter().cloned() {
            let mut found = Vec::new();
            for_each_object(&mut entry, &mut |object| {
                rewrite(object, "reference", |url| {
                    found.push(all.resolve(url)?);
                    Some(String::new())
                });
            });
            assigned::remove(&mut entry);
            assigned::clean_entry(&mut entry);
            let (print, sketch) = rules.summarise(&entry);
            all.plain.push(print);
            all.sketches.push(sketch);
            targets.push(found);
        }
        all.linked = all.plain.clone();
        for _ in 0..3 {
            // Sums, since key order must not count.
            let mut around = vec![0u64; entries.len()];
            for (source, &target) in
                targets.iter().enumerate().flat_map(|(at, to)| to.iter().map(move |it| (at, it)))
            {
                around[source] = around[source].wrapping_add(all.linked[target]);
                around[target] = around[target].wrapping_add(all.linked[source].rotate_left(1));
            }
            all.linked = all.plain.iter().zip(around).map(fingerprint).collect();
        }
        for (sketch, targets) in all.sketches.iter_mut().zip(&targets) {
            targets.iter().for_each(|&target| sketch.add(fingerprint("reference"), all.plain[target]));
        }
        all
    }

    fn resolve(&self, url: &str) -> Option<usize> {
        let local =
            || assigned::type_and_id(url).and_then(|(name, id)| self.by_address.get(&format!("{name}/{id}")));
        self.by_address.get(url).or_else(local).copied()
    }

    fn name_references(&self, entries: &mut [Json], name: impl Fn(usize) -> String) {
        for resource in entries.iter_mut().filter_map(|entry| entry.get_mut("resource")) {
            for_each_object(resource, &mut |object| {
                rewrite(object, "reference", |url| self.resolve(url).map(&name));
                // An attachment can lie in another entry. Other URLs are names, such as a canonical one.
                rewrite(object, "url", |url| {
                    self.resolve(url).filter(|_| url.starts_with("urn:uuid:")).map(&name)
                });
            });
        }
    }
}

fn pair_in_order(expected: &Entries, actual: &Entries) -> Partners {
    let mut partners = vec![None; actual.plain.len()];
    let mut sketch = |side: Side, at: usize| side.of(expected, actual).sketches[at].clone();
    for step in align(&expected.plain, &actual.plain, &mut sketch) {
        if let Step::Pair(e, a) = step {
            partners[a] = Some(e);
        }
    }
    partners
}

/// Equal entries first, then the most alike of what is left.
fn pair_in_any_order(expected: &Entries, actual: &Entries) -> Partners {
    let mut partners = vec![None; actual.plain.len()];
    let mut is_taken = vec![false; expected.plain.len()];
    let free = |is_taken: &[bool]| Vec::from_iter((0..is_taken.len()).filter(|&at| !is_taken[at]));
    let mut pair_equal = |left: &[u64], right: &[u64], only_unique: bool| {
        let mut waiting = FxHashMap::<u64, VecDeque<usize>>::default();
        free(&is_taken).into_iter().for_each(|at| waiting.entry(left[at]).or_default().push_back(at));
        waiting.retain(|_, equals| !only_unique || equals.len() == 1);
        for (partner, print) in partners.iter_mut().zip(right).filter(|(partner, _)| partner.is_none()) {
            *partner =
                waiting.get_mut(print).and_then(VecDeque::pop_front).inspect(|&at| is_taken[at] = true);
        }
    };
    pair_equal(&expected.linked, &actual.linked, false);
    pair_equal(&expected.plain, &actual.plain, true);

    let lone: Vec<usize> = (0..partners.len()).filter(|&at| partners[at].is_none()).collect();
    for window in lone.chunks(ALIGNMENT_WINDOW) {
        let mut candidates = Vec::new();
        for e in free(&is_taken).into_iter().take(2 * ALIGNMENT_WINDOW) {
            let distance = |a: usize| expected.sketches[e].distance(&actual.sketches[a]);
            candidates.extend(window.iter().filter_map(|&a| Some((distance(a)?, e, a))));
        }
        candidates.sort_unstable();
        for (_, e, a) in candidates {
            if !is_taken[e] && partners[a].is_none() {
                (is_taken[e], partners[a]) = (true, Some(e));
            }
        }
    }
    partners
}
