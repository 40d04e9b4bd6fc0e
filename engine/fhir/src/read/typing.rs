//! Gives each record its parent, definition and type, and drops the type markers, in place.

use crate::tree::arena::{Arena, NO_PARENT, Record, Shape, flag};
use crate::{FhirVersion, Name, Type};

const XHTML: Name = Name::known("xhtml");

pub(super) fn assign(arena: &mut Arena, source: &str, version: Option<FhirVersion>) {
    let mut pass = Pass { arena, source, version, written: 0 };
    let mut root = pass.arena.records[0];
    root.set_type(pass.resource_type(&root));
    pass.place(root, 0, NO_PARENT);
    let written = pass.written;
    arena.records.truncate(written);
}

struct Pass<'a> {
    arena: &'a mut Arena,
    source: &'a str,
    version: Option<FhirVersion>,
    /// Never ahead of the record being read, since records are only dropped.
    written: usize,
}

impl Pass<'_> {
    /// Stores the typed `record`, which was read from index `read`, and then its descendants.
    #[inline(always)]
    fn place(&mut self, mut record: Record, read: usize, parent: u32) {
        let index = self.written;
        self.written += 1;
        let read_end = record.end as usize;
        (record.parent, record.end) = (parent, self.written as u32);
        self.arena.records[index] = record;
        if read_end > read + 1 {
            self.place_children(index, read + 1, read_end);
        }
    }

    fn place_children(&mut self, parent: usize, mut read: usize, end: usize) {
        let owner = self.arena.records[parent].ty();
        let is_resource = self.arena.records[parent].has(flag::RESOURCE);
        while read < end {
            let mut record = self.arena.records[read];
            if is_resource && record.has(flag::TYPE_MARKER) {
                // In XML the marker wraps the resource's elements, which come next.
                read += 1;
                continue;
            }
            if let Some(field) = owner.zip(record.known_name()).and_then(|(owner, key)| owner.field(key))
                && (record.shape != Shape::Markup || field.ty().interned_name() == XHTML)
            {
                record.set_field(field);
                let ty = self.actual_type(&mut record, field.ty());
                record.set_type(ty);
            }
            self.place(record, read, parent as u32);
            read = record.end as usize;
        }
        self.arena.records[parent].end = self.written as u32;
    }

    /// `None` if what was written cannot be of the declared type.
    #[inline(always)]
    fn actual_type(&self, record: &mut Record, declared: Type) -> Option<Type> {
        if declared.is_primitive() {
            let fits = !matches!(record.shape, Shape::Object | Shape::Array) && !record.has(flag::RESOURCE);
            return fits.then_some(declared);
        }
        if declared.is_resource() {
            return self.resource_type(record);
        }
        if record.shape == Shape::Object {
            // Here `resourceType` is an element like any other, as in `ExampleScenario.instance`.
            record.flags &= !flag::RESOURCE;
        }
        let fits = matches!(record.shape, Shape::Object | Shape::Element)
            && !record.has(flag::VALUE | flag::RESOURCE);
        fits.then_some(declared)
    }

    fn resource_type(&self, record: &Record) -> Option<Type> {
        let name = record.has(flag::RESOURCE).then(|| self.arena.text(record, self.source))?;
        self.version?.type_named(name).filter(|ty| ty.is_concrete_resource())
    }
}
