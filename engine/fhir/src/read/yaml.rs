//! A YAML tree as FHIR JSON text, with a map back to the YAML's positions.

use assay_document::{Json, JsonValue, LineIndex, Position, is_json_number, push_json_string};

use crate::tree::arena::Shape;
use crate::{FhirVersion, Type};

pub(crate) struct Translation {
    pub json: String,
    /// For each value, in order: its offset in `json` and its position in the YAML.
    pub origins: Vec<(u32, Position)>,
}

/// With a version, scalars take the JSON type that their definition wants, where they can.
pub(crate) fn translate(tree: &Json, yaml: &str, version: Option<FhirVersion>) -> Translation {
    let out = Translation { json: String::with_capacity(yaml.len()), origins: Vec::new() };
    let mut translator = Translator { lines: LineIndex::new(yaml), version, out };
    translator.value(tree, tree.offset, version.and_then(|version| version.type_named("Resource")));
    translator.out
}

struct Translator {
    lines: LineIndex,
    version: Option<FhirVersion>,
    out: Translation,
}

impl Translator {
    fn value(&mut self, json: &Json, origin: usize, declared: Option<Type>) {
        self.out.origins.push((self.out.json.len() as u32, self.lines.position(origin)));
        match &json.value {
            JsonValue::Array(items) => {
                self.out.json.push('[');
                for (number, item) in items.iter().enumerate() {
                    self.out.json.extend((number > 0).then_some(','));
                    self.value(item, item.offset, declared);
                }
                self.out.json.push(']');
            }
            JsonValue::Object(members) => {
                let owner = self.object_type(json, declared);
                self.out.json.push('{');
                for (number, member) in members.iter().enumerate() {
                    self.out.json.extend((number > 0).then_some(','));
                    push_json_string(&mut self.out.json, &member.key);
                    self.out.json.push(':');
                    let element =
                        owner.and_then(|owner| owner.element_for_key(member.key.trim_start_matches('_')));
                    // A block starts on the line after its key, but the key is what a reader looks for.
                    self.value(&member.value, member.key_offset, element.map(|(_, ty)| ty));
                }
                self.out.json.push('}');
            }
            _ => self.scalar(json, declared.and_then(Shape::of)),
        }
    }

    fn object_type(&self, object: &Json, declared: Option<Type>) -> Option<Type> {
        if declared?.is_resource() {
            self.version?.type_named(object.get("resourceType")?.as_str()?)
        } else {
            declared
        }
    }

    fn scalar(&mut self, json: &Json, wanted: Option<Shape>) {
        let out = &mut self.out.json;
        match (json.scalar_text(), wanted) {
            (None, _) => out.push_str("null"),
            (Some(text), Some(Shape::Number)) if is_json_number(text) => out.push_str(text),
            (Some("true" | "True" | "TRUE"), Some(Shape::Boolean)) => out.push_str("true"),
            (Some("false" | "False" | "FALSE"), Some(Shape::Boolean)) => out.push_str("false"),
            (Some(text), _) if wanted == Some(Shape::String) || json.as_str().is_some() => {
                push_json_string(out, text)
            }
            (Some(text), _) => out.push_str(text),
        }
    }
}
