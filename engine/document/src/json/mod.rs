//! A plain JSON tree that keeps order, duplicate keys, numbers as written and source offsets.

mod edit;
mod reader;
mod writer;

pub use reader::{JsonReader, JsonToken, is_json_number};
pub use writer::push_json_string;

use crate::SyntaxError;

/// A value and where it was written. Equality ignores offsets and the order of keys, and compares
/// numbers as written.
#[derive(Clone, Debug, Default)]
pub struct Json {
    pub value: JsonValue,
    /// The byte offset at which the value starts in its source.
    pub offset: usize,
}

#[derive(Clone, Debug, Default)]
pub enum JsonValue {
    #[default]
    Null,
    Bool(bool),
    /// As written.
    Number(String),
    String(String),
    Array(Vec<Json>),
    Object(Vec<Member>),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub key: String,
    pub key_offset: usize,
    pub value: Json,
}

impl Json {
    pub fn parse(text: &str) -> Result<Json, SyntaxError> {
        let mut reader = JsonReader::new(text);
        let json = Json::read(&mut reader)?;
        reader.finish()?;
        Ok(json)
    }

    fn read(reader: &mut JsonReader<'_>) -> Result<Json, SyntaxError> {
        let token = reader.value()?;
        let offset = reader.token_start();
        let value = match token {
            JsonToken::Null => JsonValue::Null,
            JsonToken::Bool(value) => JsonValue::Bool(value),
            JsonToken::Number(text) => JsonValue::Number(text.to_owned()),
            JsonToken::String(text) => JsonValue::String(text.into_owned()),
            JsonToken::Array => {
                let mut items = Vec::new();
                while reader.next_item()? {
                    items.push(Json::read(reader)?);
                }
                JsonValue::Array(items)
            }
            JsonToken::Object => {
                let mut members = Vec::new();
                while let Some(key) = reader.next_key()? {
                    let key_offset = reader.token_start();
                    members.push(Member { key: key.into_owned(), key_offset, value: Json::read(reader)? });
                }
                JsonValue::Object(members)
            }
        };
        Ok(Json { value, offset })
    }

    /// The value of the first member with this key.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.as_object()?.iter().find(|member| member.key == key).map(|member| &member.value)
    }

    /// A member that is a string.
    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// None, unless the member is an array.
    pub fn items_of(&self, key: &str) -> &[Json] {
        self.get(key).and_then(Json::as_array).unwrap_or_default()
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, JsonValue::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let JsonValue::Bool(value) = self.value { Some(value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let JsonValue::String(text) = &self.value { Some(text) } else { None }
    }

    /// A number as written.
    pub fn as_number(&self) -> Option<&str> {
        if let JsonValue::Number(text) = &self.value { Some(text) } else { None }
    }

    /// The text of a string, number or Boolean.
    pub fn scalar_text(&self) -> Option<&str> {
        match &self.value {
            JsonValue::String(text) | JsonValue::Number(text) => Some(text),
            JsonValue::Bool(value) => Some(if *value { "true" } else { "false" }),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&[Json]> {
        if let JsonValue::Array(items) = &self.value { Some(items) } else { None }
    }

    pub fn as_object(&self) -> Option<&[Member]> {
        if let JsonValue::Object(members) = &self.value { Some(members) } else { None }
    }
}

impl From<JsonValue> for Json {
    fn from(value: JsonValue) -> Json {
        Json { value, offset: 0 }
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Json) -> bool {
        self.value == other.value
    }
}

impl Eq for Json {}

impl PartialEq for JsonValue {
    fn eq(&self, other: &JsonValue) -> bool {
        match (self, other) {
            (JsonValue::Null, JsonValue::Null) => true,
            (JsonValue::Bool(a), JsonValue::Bool(b)) => a == b,
            (JsonValue::Number(a), JsonValue::Number(b)) | (JsonValue::String(a), JsonValue::String(b)) => {
                a == b
            }
            (JsonValue::Array(a), JsonValue::Array(b)) => a == b,
            (JsonValue::Object(a), JsonValue::Object(b)) => a.len() == b.len() && by_key(a) == by_key(b),
            _ => false,
        }
    }
}

impl Eq for JsonValue {}

fn by_key(members: &[Member]) -> Vec<(&str, &Json)> {
    let mut pairs: Vec<_> = members.iter().map(|member| (member.key.as_str(), &member.value)).collect();
    pairs.sort_by_key(|(key, _)| *key);
    pairs
}
