//! Merges JSON's `_name` into `name`. <https://hl7.org/fhir/json.html#primitive>
//!
//! A companion that does not fit its partner stays as an unknown element called `_name`.

use std::collections::HashMap;

use crate::tree::arena::{Arena, Record, Shape, flag};

pub(super) fn merge(arena: &mut Arena) {
    let bare = |name: &str| name.strip_prefix('_').filter(|bare| !bare.starts_with('_')).map(str::to_owned);
    let companions: Vec<_> =
        arena.own_names().filter_map(|(number, name)| Some((number, bare(name)?))).collect();
    if companions.is_empty() {
        return;
    }
    let partners = companions.into_iter().map(|(number, bare)| (number, arena.intern(&bare))).collect();
    let mut merger = Merger { arena, partners, merged: Vec::with_capacity(arena.records.len()) };
    merger.copy(arena.records[0], 0);
    arena.records = merger.merged;
}

struct Merger<'a> {
    arena: &'a Arena,
    /// From `_name` to `name`.
    partners: HashMap<u32, u32>,
    merged: Vec<Record>,
}

impl Merger<'_> {
    /// Adds `record`, with the children of the old record `content`.
    fn copy(&mut self, record: Record, content: usize) {
        let (arena, index) = (self.arena, self.merged.len());
        self.merged.push(record);
        let children = arena.children(content);
        if record.shape != Shape::Array && children.clone().any(|child| self.partner(child).is_some()) {
            self.merge_members(&children.collect::<Vec<_>>());
        } else {
            children.for_each(|child| self.copy(arena.records[child], child));
        }
        self.merged[index].end = self.merged.len() as u32;
    }

    fn partner(&self, index: usize) -> Option<u32> {
        let record = &self.arena.records[index];
        record.known_name().is_none().then(|| self.partners.get(&record.name).copied())?
    }

    fn merge_members(&mut self, children: &[usize]) {
        let records = &self.arena.records;
        let members: Vec<&[usize]> =
            children.chunk_by(|_, &next| records[next].has(flag::CONTINUES)).collect();
        // Of duplicate keys, only the first takes part.
        let first_named: HashMap<u32, usize> =
            members.iter().enumerate().rev().map(|(at, items)| (records[items[0]].name, at)).collect();
        let mut plans: Vec<(&[usize], &[usize])> = members.iter().map(|&items| (items, &[][..])).collect();
        for (at, &companions) in members.iter().enumerate() {
            let Some(name) = self.partner(companions[0]) else { continue };
            let place = first_named.get(&name).copied();
            let values = place.map_or(&[][..], |place| members[place]);
            if first_named[&records[companions[0]].name] == at && self.fit(values, companions) {
                plans[at] = (&[], &[]);
                plans[place.unwrap_or(at)] = (values, companions);
            }
        }
        for (values, companions) in plans {
            self.merge_items(values, companions);
        }
    }

    fn fit(&self, values: &[usize], companions: &[usize]) -> bool {
        let records = &self.arena.records;
        let in_array = records[companions[0]].has(flag::IN_ARRAY);
        let is_primitive = |record: &Record| {
            (record.has(flag::VALUE) || record.shape == Shape::Null)
                && record.has(flag::IN_ARRAY) == in_array
                && !record.has(flag::TYPE_MARKER)
        };
        let is_companion = |record: &Record| {
            matches!(record.shape, Shape::Object | Shape::Null) && !record.has(flag::RESOURCE)
        };
        values.iter().all(|&at| is_primitive(&records[at]))
            && companions.iter().all(|&at| is_companion(&records[at]))
    }

    fn merge_items(&mut self, values: &[usize], companions: &[usize]) {
        let records = &self.arena.records;
        let uneven = !values.is_empty() && !companions.is_empty() && values.len() != companions.len();
        for at in 0..values.len().max(companions.len()) {
            let content = companions.get(at).copied().unwrap_or_else(|| values[at]);
            let mut record = records[values.get(at).copied().unwrap_or(content)];
            if at >= values.len() {
                record.name = self.partner(content).unwrap_or(record.name);
                record.shape = Shape::Absent;
            }
            match companions.get(at).map(|&companion| records[companion].shape) {
                Some(Shape::Object) => record.flags = record.flags & !flag::HIDDEN | flag::COMPANION,
                Some(_) => record.flags |= flag::NULL_COMPANION,
                None => {}
            }
            if uneven && at == 0 {
                record.flags |= flag::UNEVEN;
            }
            self.copy(record, content);
        }
    }
}
