//! Small changes to a resource's JSON.

use assay_document::{Json, JsonValue, Member};
use assay_fhir::{Element, Type};

pub(super) fn json(value: JsonValue) -> Json {
    Json { value, offset: 0 }
}

pub(super) fn string(text: &str) -> Json {
    json(JsonValue::String(text.to_owned()))
}

pub(super) fn strings(members: &[(&str, &str)]) -> Json {
    let mut object = json(JsonValue::Object(Vec::new()));
    members.iter().for_each(|(key, value)| *object.entry(key) = string(value));
    object
}

pub(super) fn items(array: &mut Json) -> &mut Vec<Json> {
    if array.as_array().is_none() {
        array.value = JsonValue::Array(Vec::new());
    }
    let JsonValue::Array(items) = &mut array.value else { unreachable!("it was just made an array") };
    items
}

pub(super) fn children(json: &mut Json) -> impl Iterator<Item = &mut Json> {
    let (items, members): (&mut [Json], &mut [Member]) = match &mut json.value {
        JsonValue::Array(items) => (items, &mut []),
        JsonValue::Object(members) => (&mut [], members),
        _ => (&mut [], &mut []),
    };
    items.iter_mut().chain(members.iter_mut().map(|it| &mut it.value))
}

pub(super) fn retain(object: &mut Json, keeps: impl Fn(&Member) -> bool) {
    if let JsonValue::Object(members) = &mut object.value {
        members.retain(keeps);
    }
}

/// Leaves only these in `meta`, and no `meta` if it then has nothing.
pub(super) fn retain_meta(resource: &mut Json, keys: &[&str]) {
    retain(resource.entry("meta"), |it| keys.contains(&&*it.key));
    retain(resource, |it| it.key != "meta" || it.value.as_object().is_some_and(|it| !it.is_empty()));
}

/// As JSON spells an element of this type: `valueString`.
pub(super) fn key(element: Element, ty: Type) -> String {
    let (initial, rest) = ty.name().split_at(1);
    match element.is_choice() {
        true => format!("{}{}{rest}", element.name(), initial.to_uppercase()),
        false => element.name().to_owned(),
    }
}
