//! A resource that can be changed, and written in the format that it came in.

use assay_document::{Json, JsonValue};
use assay_fhir::{Document, FhirVersion, Format, Node};

#[derive(Clone)]
pub struct Draft {
    json: Json,
    format: Format,
    version: FhirVersion,
}

impl Draft {
    pub fn of(document: &Document, version: FhirVersion) -> Option<Draft> {
        let json = Json::parse(&document.root().write(Format::Json)).ok()?;
        Some(Draft { json, format: document.format(), version })
    }

    pub fn bytes(&self) -> Option<Vec<u8>> {
        let text = self.json.to_string();
        Some(match self.format {
            Format::Json => text.into(),
            Format::Xml => {
                Document::parse(text, Format::Json, self.version).ok()?.root().write(Format::Xml).into()
            }
        })
    }

    /// What stands for a node of the document that the draft was made of.
    pub fn at(&mut self, node: Node<'_>) -> Option<&mut Json> {
        let Some(parent) = node.parent() else { return Some(&mut self.json) };
        let member = self.at(parent)?.get_mut(node.key())?;
        match (&member.value, node.index_in_list()) {
            (JsonValue::Array(_), index) => member.as_array_mut()?.get_mut(index?),
            _ => Some(member),
        }
    }

    pub fn set(&mut self, node: Node<'_>, value: &str) -> Option<()> {
        let json = self.at(node)?;
        *json = match json.value {
            JsonValue::String(_) => JsonValue::String(value.to_owned()).into(),
            _ => Json::parse(value).ok()?,
        };
        Some(())
    }

    /// With every other item of its list, and a primitive's extensions.
    pub fn remove(&mut self, node: Node<'_>) -> Option<()> {
        self.at(node.parent()?)?
            .as_object_mut()?
            .retain(|member| member.key.trim_start_matches('_') != node.key());
        Some(())
    }

    pub fn push_entry(&mut self, entry: Json) -> Option<()> {
        if self.json.get("entry").is_none() {
            self.json.set("entry", JsonValue::Array(Vec::new()).into());
        }
        self.json.get_mut("entry")?.as_array_mut()?.push(entry);
        Some(())
    }
}
