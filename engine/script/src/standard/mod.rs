//! From the short form to a standard TestScript: short keys become extensions, and what is required is filled in.

mod required;
mod vocabulary;

use assay_document::{Json, JsonValue, Member};
use assay_fhir::{DefinitionKind, Element, FhirVersion, Type};

pub use self::vocabulary::{Extension, Vocabulary};
use crate::own_operation_codes;

const OWN_OPERATIONS: &str = "https://fhir-assay.example/CodeSystem/operations";
/// Where the code of a bare Coding may come from, in one version or another.
const CODE_SYSTEMS: [&str; 8] = [
    "http://hl7.org/fhir/testscript-operation-codes",
    "http://terminology.hl7.org/CodeSystem/testscript-operation-codes",
    "http://hl7.org/fhir/restful-interaction",
    "http://hl7.org/fhir/http-operations",
    "http://hl7.org/fhir/testscript-profile-origin-types",
    "http://hl7.org/fhir/testscript-profile-destination-types",
    "http://terminology.hl7.org/CodeSystem/testscript-profile-origin-types",
    "http://terminology.hl7.org/CodeSystem/testscript-profile-destination-types",
];

struct Expander<'a> {
    vocabulary: &'a Vocabulary,
    version: FhirVersion,
    /// From which a missing `url` and `name` are made.
    file_stem: &'a str,
}

impl Vocabulary {
    /// What is neither standard nor ours stays as it is, for a validator to point at.
    pub fn standardise(&self, script: Json, file_stem: &str, version: FhirVersion) -> Json {
        let expander = Expander { vocabulary: self, version, file_stem };
        match version.type_named("TestScript") {
            Some(ty) => expander.element(script, ty),
            None => script,
        }
    }
}

impl Expander<'_> {
    fn element(&self, json: Json, ty: Type) -> Json {
        let offset = json.offset;
        let JsonValue::Object(mut members) = json.value else { return json };
        members.retain(|member| !member.value.is_null() || ty.element_for_key(&member.key).is_none());
        self.respell(&mut members, ty);
        self.fill_in(&mut members, ty, offset);
        let mut standard: Vec<Member> = Vec::new();
        for member in members {
            let own = self.vocabulary.on(ty.path()).find(|extension| extension.key == member.key);
            let element = ty.element_for_key(&member.key).filter(|_| self.is_listed(&member));
            let (key, value) = match (element, own) {
                (Some((element, ty)), _) => (member.key, self.values(member.value, element, ty)),
                (None, Some(own)) => {
                    let list = if own.is_modifier { "modifierExtension" } else { "extension" };
                    (list.to_owned(), array(extensions(member.value, own), member.key_offset))
                }
                (None, None) => (member.key, member.value),
            };
            match (
                standard.iter_mut().find(|known| known.key == key).map(|known| &mut known.value.value),
                value,
            ) {
                (Some(JsonValue::Array(known)), Json { value: JsonValue::Array(more), .. }) => {
                    known.extend(more)
                }
                (_, value) => standard.push(Member { key, key_offset: member.key_offset, value }),
            }
        }
        let rank = |member: &Member| {
            let element = ty.element_for_key(member.key.trim_start_matches('_')).map(|(element, _)| element);
            ty.elements().position(|known| Some(known) == element)
        };
        standard.sort_by_key(rank);
        Json { value: JsonValue::Object(standard), offset }
    }

    fn values(&self, json: Json, element: Element, ty: Type) -> Json {
        let offset = json.offset;
        match json.value {
            JsonValue::Array(_) if !element.repeats() => json,
            _ if element.repeats() => {
                array(listed(json).into_iter().map(|item| self.value(item, ty)), offset)
            }
            _ => self.value(json, ty),
        }
    }

    fn value(&self, json: Json, ty: Type) -> Json {
        let offset = json.offset;
        match (json.scalar_text(), ty.name()) {
            (Some(code), "Coding") => {
                let system = self.system_of(code).map(|system| ("system", string(system, offset)));
                object(system.into_iter().chain([("code", json)]), offset)
            }
            (Some(_), "Reference") => object([("reference", json)], offset),
            (Some(_), _) if ty.element_for_key("linkUri").is_some() => object([("linkUri", json)], offset),
            _ if ty.is_backbone() => self.element(json, ty),
            _ => json,
        }
    }

    fn system_of(&self, code: &str) -> Option<&'static str> {
        let own = own_operation_codes().any(|known| known == code).then_some(OWN_OPERATIONS);
        own.or_else(|| CODE_SYSTEMS.into_iter().find(|url| self.has_code(url, code)))
    }

    fn has_code(&self, system: &str, code: &str) -> bool {
        let mut concepts = self.version.definition(DefinitionKind::CodeSystem, system).into_iter();
        concepts.any(|system| system.root().descendants().any(|node| node.child_value("code") == Some(code)))
    }

    /// An operator that this version does not list must be an extension.
    fn is_listed(&self, member: &Member) -> bool {
        let code = member.value.as_str().filter(|_| member.key == "operator");
        code.is_none_or(|code| self.has_code("http://hl7.org/fhir/assert-operator-codes", code))
    }
}

fn extensions(json: Json, definition: &Extension) -> Vec<Json> {
    let values = if definition.repeats { listed(json) } else { vec![json] };
    values.into_iter().map(|value| extension(value, definition)).collect()
}

fn extension(json: Json, definition: &Extension) -> Json {
    let offset = json.offset;
    let url = ("url", string(&definition.url, offset));
    let Some(value_type) = &definition.value_type else {
        let JsonValue::Object(members) = json.value else {
            return object([url, ("valueString", json)], offset);
        };
        let parts = members.into_iter().flat_map(|member| {
            match definition.parts.iter().find(|part| part.key == member.key) {
                Some(part) => extensions(member.value, part),
                None => vec![object([(member.key.as_str(), member.value)], member.key_offset)],
            }
        });
        return object([url, ("extension", array(parts, offset))], offset);
    };
    let key = format!("value{}{}", value_type[..1].to_uppercase(), &value_type[1..]);
    let value = match json.get("linkUri").or(json.get("linkCanonical")) {
        Some(link) if value_type == "uri" => link.clone(),
        _ if value_type == "string" && json.scalar_text().is_none() => string(&json.to_string(), offset),
        _ => json,
    };
    object([url, (&key, value)], offset)
}

/// One value counts as a list of one.
fn listed(json: Json) -> Vec<Json> {
    if let JsonValue::Array(items) = json.value { items } else { vec![json] }
}

fn string(text: &str, offset: usize) -> Json {
    Json { value: JsonValue::String(text.to_owned()), offset }
}

fn array(items: impl IntoIterator<Item = Json>, offset: usize) -> Json {
    Json { value: JsonValue::Array(items.into_iter().collect()), offset }
}

fn member(key: &str, value: Json) -> Member {
    Member { key: key.to_owned(), key_offset: value.offset, value }
}

fn object<'k>(members: impl IntoIterator<Item = (&'k str, Json)>, offset: usize) -> Json {
    let members = members.into_iter().map(|(key, value)| member(key, value));
    Json { value: JsonValue::Object(members.collect()), offset }
}
