//! XML into the arena. <https://hl7.org/fhir/xml.html>

use std::ops::Range;

use assay_document::{SyntaxError, XmlEvent, XmlName, XmlReader};

use crate::tree::arena::{Arena, Record, Shape, flag};
use crate::{FHIR_NAMESPACE, XHTML_NAMESPACE};

pub(super) fn read(source: &str) -> Result<Arena, SyntaxError> {
    let mut builder = Builder { source, reader: XmlReader::new(source), arena: Arena::for_source(source) };
    while let Some(event) = builder.reader.next_event()? {
        if let XmlEvent::Start(name) = event {
            builder.root(name)?;
        }
    }
    Ok(builder.arena)
}

struct Builder<'a> {
    source: &'a str,
    reader: XmlReader<'a>,
    arena: Arena,
}

impl<'a> Builder<'a> {
    fn root(&mut self, name: XmlName<'a>) -> Result<(), SyntaxError> {
        if self.reader.namespace(name.prefix) != FHIR_NAMESPACE {
            let message = format!(
                "this is not a FHIR resource: `{}` is not in the namespace {FHIR_NAMESPACE}",
                name.local
            );
            return Err(SyntaxError::at(self.source, self.reader.span().start, message));
        }
        self.element(name, true)
    }

    fn element(&mut self, name: XmlName<'a>, is_root: bool) -> Result<(), SyntaxError> {
        let mut record = Record::new(self.arena.intern(name.local), Shape::Element, 0, self.reader.span());
        if is_root {
            self.arena.set_text(&mut record, flag::RESOURCE, self.source, name.local);
        }
        let index = self.arena.push(record);
        for attribute in self.reader.attributes() {
            if !attribute.name.prefix.is_empty() {
                record.flags |= flag::FOREIGN_ATTRIBUTE;
            } else if attribute.name.local == "value" && !is_root {
                self.arena.set_text(&mut record, flag::VALUE, self.source, &attribute.value);
            } else {
                let name = self.arena.intern(attribute.name.local);
                let mut child = Record::new(name, Shape::Attribute, 0, attribute.span.clone());
                self.arena.set_text(&mut child, flag::VALUE, self.source, &attribute.value);
                self.arena.push(child);
            }
        }
        self.arena.records[index] = record;
        self.content()?;
        self.arena.close(index, self.reader.span().end);
        self.mark_resource(index);
        Ok(())
    }

    fn content(&mut self) -> Result<(), SyntaxError> {
        // Text comes in pieces, and counts only from the first that is not blank.
        let mut stray: Option<(String, Range<usize>)> = None;
        loop {
            let event = self.reader.next_event()?;
            if let Some(XmlEvent::Text(piece)) = &event {
                if stray.is_some() || !piece.trim_ascii().is_empty() {
                    let (text, span) = stray.get_or_insert_with(|| (String::new(), self.reader.span()));
                    text.push_str(piece);
                    span.end = self.reader.span().end;
                }
                continue;
            }
            if let Some((text, span)) = stray.take() {
                self.leaf("#text", Shape::Text, flag::HIDDEN, span, text.trim_ascii());
            }
            let Some(XmlEvent::Start(name)) = event else { return Ok(()) };
            let namespace = self.reader.namespace(name.prefix);
            if namespace == FHIR_NAMESPACE
                && (name.local != "div" || self.reader.attribute("value").is_some())
            {
                self.element(name, false)?;
            } else {
                let is_narrative = name.local == "div" && namespace == XHTML_NAMESPACE;
                let flags = if is_narrative { 0 } else { flag::FOREIGN_NAMESPACE };
                let start = self.reader.span().start;
                let markup = self.reader.outer_xml(FHIR_NAMESPACE)?;
                self.leaf(name.local, Shape::Markup, flags, start..self.reader.span().end, &markup);
            }
        }
    }

    fn leaf(&mut self, name: &str, shape: Shape, flags: u16, span: Range<usize>, text: &str) {
        let mut record = Record::new(self.arena.intern(name), shape, flags, span);
        self.arena.set_text(&mut record, flag::VALUE, self.source, text);
        self.arena.push(record);
    }

    /// An element whose only content is an element with a capital letter holds a resource.
    fn mark_resource(&mut self, index: usize) {
        let mut outer = self.arena.records[index];
        let Some(&inner) = self.arena.records.get(index + 1) else { return };
        let is_plain =
            |record: &Record| record.shape == Shape::Element && !record.has(flag::VALUE | flag::RESOURCE);
        let names_type =
            |record: &Record| self.arena.name(record.name).starts_with(|c: char| c.is_ascii_uppercase());
        if inner.end == outer.end
            && is_plain(&outer)
            && is_plain(&inner)
            && names_type(&inner)
            && !names_type(&outer)
        {
            let resource_type = self.arena.name(inner.name).to_owned();
            self.arena.set_text(&mut outer, flag::RESOURCE, self.source, &resource_type);
            outer.flags |= inner.flags & flag::FOREIGN_ATTRIBUTE;
            self.arena.records[index] = outer;
            self.arena.records[index + 1].flags |= flag::TYPE_MARKER;
        }
    }
}
