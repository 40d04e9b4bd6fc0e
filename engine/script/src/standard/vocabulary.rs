//! Our extensions, as their StructureDefinitions describe them.

use assay_document::Json;

pub struct Vocabulary(Vec<(Vec<String>, Extension)>);

/// An extension, or a part of one.
pub struct Extension {
    /// Its short key.
    pub key: String,
    pub url: String,
    pub description: String,
    pub is_modifier: bool,
    pub repeats: bool,
    /// The type of its value, unless it has parts instead.
    pub value_type: Option<String>,
    pub parts: Vec<Extension>,
}

impl Vocabulary {
    /// Anything but the definition of an extension is passed over.
    pub fn new(resources: impl IntoIterator<Item = Json>) -> Vocabulary {
        let read = |definition: Json| {
            let elements = definition.get("differential")?.items_of("element");
            let contexts = definition.items_of("context").iter().map(|context| text(context, "expression"));
            let extension = Extension {
                key: text(&definition, "id"),
                url: text(&definition, "url"),
                description: text(&definition, "description"),
                ..extension(elements.first()?, elements)
            };
            Some((contexts.collect(), extension))
        };
        Vocabulary(resources.into_iter().filter_map(read).collect())
    }

    /// Those that an element can have, by its path: `TestScript.test`.
    pub fn on<'v>(&'v self, path: &'v str) -> impl Iterator<Item = &'v Extension> {
        let applies = move |contexts: &[String]| contexts.iter().any(|context| context == path);
        self.0.iter().filter(move |(contexts, _)| applies(contexts)).map(|(_, extension)| extension)
    }
}

fn extension(own: &Json, elements: &[Json]) -> Extension {
    let id = text(own, "id");
    let value = elements.iter().find(|element| text(element, "id") == format!("{id}.value[x]"));
    let is_part =
        |element: &&Json| text(element, "id") == format!("{id}.extension:{}", text(element, "sliceName"));
    Extension {
        key: text(own, "sliceName"),
        url: text(own, "sliceName"),
        description: text(own, "short"),
        is_modifier: own.get("isModifier").and_then(Json::as_bool) == Some(true),
        repeats: text(own, "max") != "1",
        value_type: value.and_then(|value| value.items_of("type").first()).map(|first| text(first, "code")),
        parts: elements.iter().filter(is_part).map(|part| extension(part, elements)).collect(),
    }
}

fn text(json: &Json, key: &str) -> String {
    json.text_of(key).unwrap_or_default().to_owned()
}
