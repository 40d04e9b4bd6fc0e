//! Writing JSON around resources that are already text, and editing a resource as a tree.

use std::fmt::Display;
use std::fmt::Write;

use assay_document::{Json, JsonValue, Member, push_json_string};
use assay_fhir::{Element, Format, Node, Type};

use crate::problem::{Outcome, Problem};

/// A JSON object as text. What is absent or empty is left out, as FHIR demands.
pub struct Object(String);

impl Object {
    pub fn new() -> Object {
        Object(String::from("{"))
    }

    pub fn resource(resource_type: &str) -> Object {
        Object::new().text("resourceType", resource_type)
    }

    fn key(mut self, key: &str) -> Object {
        self.0.extend([if self.0.len() > 1 { ",\"" } else { "\"" }, key, "\":"]);
        self
    }

    pub fn text<'t>(mut self, key: &str, text: impl Into<Option<&'t str>>) -> Object {
        if let Some(text) = text.into() {
            self = self.key(key);
            push_json_string(&mut self.0, text);
        }
        self
    }

    /// `json` is written as it is.
    pub fn raw(self, key: &str, json: impl Display) -> Object {
        let mut object = self.key(key);
        _ = write!(object.0, "{json}");
        object
    }

    pub fn maybe(self, key: &str, json: Option<impl Display>) -> Object {
        json.into_iter().fold(self, |object, json| object.raw(key, json))
    }

    pub fn list(self, key: &str, items: impl IntoIterator<Item: AsRef<str>>) -> Object {
        self.array(key, items, |out, json| out.push_str(json))
    }

    pub fn texts(self, key: &str, items: impl IntoIterator<Item: AsRef<str>>) -> Object {
        self.array(key, items, push_json_string)
    }

    fn array(
        mut self,
        key: &str,
        items: impl IntoIterator<Item: AsRef<str>>,
        push: fn(&mut String, &str),
    ) -> Object {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self = self.key(key);
            for (number, item) in items.enumerate() {
                self.0.push(if number == 0 { '[' } else { ',' });
                push(&mut self.0, item.as_ref());
            }
            self.0.push(']');
        }
        self
    }

    pub fn end(self) -> String {
        self.0 + "}"
    }
}

/// XML nests half as deep as its JSON does, so this can pass the limit on nesting.
pub fn tree(node: Node<'_>) -> Outcome<Json> {
    Json::parse(&node.write(Format::Json)).map_err(|error| Problem::malformed(error.message))
}

pub fn string(text: impl Into<String>) -> Json {
    JsonValue::String(text.into()).into()
}

pub fn object<'k>(members: impl IntoIterator<Item = (&'k str, Json)>) -> Json {
    JsonValue::Object(members.into_iter().map(|(key, value)| member(key, value)).collect()).into()
}

pub fn member(key: &str, value: Json) -> Member {
    Member { key: key.to_owned(), key_offset: 0, value }
}

/// The element and type behind a key, also one such as `_birthDate`.
pub fn field(owner: Type, key: &str) -> Option<(Element, Type)> {
    owner.element_for_key(key.strip_prefix('_').unwrap_or(key))
}

/// Visits each primitive value with its element and type. A Bundle inside is a world of its own, and is passed by.
pub fn for_each_primitive(
    json: &mut Json,
    declared: Type,
    visit: &mut impl FnMut(&mut JsonValue, Element, Type),
) {
    let own_type = json.text_of("resourceType").and_then(|name| declared.version().type_named(name));
    let ty = own_type.filter(|_| declared.is_resource()).unwrap_or(declared);
    let JsonValue::Object(members) = &mut json.value else { return };
    for member in members.iter_mut().filter(|_| ty.name() != "Bundle") {
        let Some((element, inner)) = field(ty, &member.key) else { continue };
        for item in member.value.each_mut() {
            match item.value {
                JsonValue::Object(_) => for_each_primitive(item, inner, visit),
                _ => visit(&mut item.value, element, inner),
            }
        }
    }
}
