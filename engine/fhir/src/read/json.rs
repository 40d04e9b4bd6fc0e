//! JSON into the arena. <https://hl7.org/fhir/json.html>

use assay_document::{JsonReader, JsonToken, SyntaxError};

use super::companions;
use crate::Name;
use crate::tree::arena::{Arena, Record, Shape, flag};

const RESOURCE_TYPE: u32 = Name::known("resourceType").0 as u32;

pub(super) fn read(source: &str) -> Result<Arena, SyntaxError> {
    let mut builder = Builder { source, reader: JsonReader::new(source), arena: Arena::for_source(source) };
    let token = builder.reader.value()?;
    builder.node(RESOURCE_TYPE, 0, token)?;
    builder.reader.finish()?;
    let mut arena = builder.arena;
    let root = arena.records[0];
    if !root.has(flag::RESOURCE) {
        let message = "this is not a FHIR resource: it has no `resourceType`";
        return Err(SyntaxError::at(source, root.span_start as usize, message));
    }
    let resource_type = arena.text(&root, source).to_owned();
    arena.records[0].name = arena.intern(&resource_type);
    companions::merge(&mut arena);
    Ok(arena)
}

struct Builder<'a> {
    source: &'a str,
    reader: JsonReader<'a>,
    arena: Arena,
}

impl<'a> Builder<'a> {
    /// Adds the value that `token` begins.
    #[inline(always)]
    fn node(&mut self, name: u32, flags: u16, token: JsonToken<'a>) -> Result<(), SyntaxError> {
        let span = self.reader.token_start()..self.reader.offset();
        let (shape, text) = match &token {
            JsonToken::String(text) => (Shape::String, &**text),
            JsonToken::Number(text) => (Shape::Number, *text),
            JsonToken::Bool(_) => (Shape::Boolean, &self.source[span.clone()]),
            JsonToken::Object => return self.object(Record::new(name, Shape::Object, flags, span)),
            JsonToken::Array => return self.inner_array(Record::new(name, Shape::Array, flags, span)),
            JsonToken::Null => {
                self.arena.push(Record::new(name, Shape::Null, flags | flag::HIDDEN, span));
                return Ok(());
            }
        };
        let mut record = Record::new(name, shape, flags, span);
        self.arena.set_text(&mut record, flag::VALUE, self.source, text);
        self.arena.push(record);
        Ok(())
    }

    fn object(&mut self, record: Record) -> Result<(), SyntaxError> {
        let index = self.arena.push(record);
        while let Some(key) = self.reader.next_key()? {
            let name = self.arena.intern(&key);
            let first = self.arena.records.len();
            match self.reader.value()? {
                JsonToken::Array => {
                    let start = self.reader.token_start();
                    self.items(name)?;
                    if self.arena.records.len() == first {
                        self.arena.push(Record::new(
                            name,
                            Shape::Array,
                            flag::HIDDEN,
                            start..self.reader.offset(),
                        ));
                    }
                }
                token => self.node(name, 0, token)?,
            }
            if name == RESOURCE_TYPE {
                self.mark_resource(index, first);
            }
        }
        self.arena.close(index, self.reader.offset());
        Ok(())
    }

    fn items(&mut self, name: u32) -> Result<(), SyntaxError> {
        let mut flags = flag::IN_ARRAY;
        while self.reader.next_item()? {
            let token = self.reader.value()?;
            self.node(name, flags, token)?;
            flags |= flag::CONTINUES;
        }
        Ok(())
    }

    #[cold]
    fn inner_array(&mut self, record: Record) -> Result<(), SyntaxError> {
        let index = self.arena.push(record);
        self.items(record.name)?;
        self.arena.close(index, self.reader.offset());
        Ok(())
    }

    fn mark_resource(&mut self, object: usize, member: usize) {
        let marker = self.arena.records[member];
        let object = &mut self.arena.records[object];
        if marker.shape == Shape::String && !marker.has(flag::IN_ARRAY) && !object.has(flag::RESOURCE) {
            (object.text_start, object.text_end) = (marker.text_start, marker.text_end);
            object.flags |= flag::RESOURCE | (marker.flags & flag::UNESCAPED);
            self.arena.records[member].flags |= flag::TYPE_MARKER;
        }
    }
}
