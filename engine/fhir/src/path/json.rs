//! JSONPath that may start with a resource type.

use assay_document::{Json, JsonPath, JsonValue};

use super::Selected;

#[derive(Clone, Debug)]
pub(super) struct Path {
    whole: JsonPath,
    /// The first name and the rest, for a body whose resource type is that name.
    typed: Option<(String, JsonPath)>,
}

impl Path {
    pub(super) fn compile(text: &str) -> Result<Path, String> {
        let whole = JsonPath::compile(text)?;
        let typed = whole.split_first_name().map(|(name, rest)| (name.to_owned(), rest));
        Ok(Path { whole, typed })
    }

    pub(super) fn select(&self, body: &Json) -> Result<Vec<Selected>, String> {
        let path = match &self.typed {
            Some((name, rest)) if body.get("resourceType").and_then(Json::as_str) == Some(name) => rest,
            _ => &self.whole,
        };
        let mut selected = Vec::new();
        for value in path.select(body)? {
            flatten(&value, &mut selected);
        }
        Ok(selected)
    }
}

fn flatten(json: &Json, selected: &mut Vec<Selected>) {
    match &json.value {
        JsonValue::Null => {}
        JsonValue::Bool(value) => selected.push(Selected::Boolean(*value)),
        JsonValue::Number(number) => selected.push(Selected::Number(number.clone())),
        JsonValue::String(text) => selected.push(Selected::Text(text.clone())),
        JsonValue::Array(items) => items.iter().for_each(|item| flatten(item, selected)),
        JsonValue::Object(_) => selected.push(Selected::Complex(json.to_string())),
    }
}
