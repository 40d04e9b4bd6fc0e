//! Values for elements that no example has.

use assay_definitions::Definitions;
use assay_document::{Json, JsonValue};
use assay_fhir::Type;

use super::edit::{items, json, key, retain, string, strings};
use crate::codes;
use crate::statement::Step;

const SYSTEM: &str = "https://fhir-assay.example/test";
const COMMON: [&str; 8] =
    ["id", "meta", "implicitRules", "language", "text", "contained", "extension", "modifierExtension"];

/// With only what FHIR requires.
pub(super) fn resource(ty: Type, definitions: &Definitions) -> Json {
    let mut resource = strings(&[("resourceType", ty.name())]);
    add_required(&mut resource, ty, &[], definitions);
    resource
}

/// The same with one more element, each in turn, since an invariant may ask for one.
pub(super) fn fuller(ty: Type, definitions: &Definitions) -> impl Iterator<Item = Json> {
    optional(ty).map(move |step| {
        let mut resource = resource(ty, definitions);
        let steps = [step];
        put(&mut resource, &steps, value(&steps, definitions), definitions);
        resource
    })
}

/// But for those that every resource or element has.
fn optional(ty: Type) -> impl Iterator<Item = Step> {
    let own = ty.elements().filter(|it| it.min() == 0 && !COMMON.contains(&it.name()));
    own.filter_map(|element| Some(Step { element, ty: element.types().next()?, having: None }))
}

fn add_required(object: &mut Json, ty: Type, steps: &[Step], definitions: &Definitions) {
    for element in ty.elements().filter(|element| element.min() > 0) {
        let Some(ty) = element.types().next() else { continue };
        let value = value(&[steps, &[Step { element, ty, having: None }]].concat(), definitions);
        *object.entry(&key(element, ty)) =
            if element.repeats() { json(JsonValue::Array(vec![value])) } else { value };
    }
}

/// For the element at the end of these steps.
pub(super) fn value(steps: &[Step], definitions: &Definitions) -> Json {
    let Some(&Step { ty, element, .. }) = steps.last() else { return Json::default() };
    let is = |name: &str| ty.ancestry().any(|it| it.name() == name);
    let code = || codes::bound(steps, false, definitions).into_iter().next();
    let coding = || match code() {
        Some(first) => strings(&[("system", &first.system), ("code", &first.code)]),
        None => strings(&[("system", SYSTEM), ("code", "test")]),
    };
    let number = |text: &str| json(JsonValue::Number(text.into()));
    let mut value = match ty.name() {
        "boolean" => json(JsonValue::Bool(true)),
        "decimal" => number("12.50"),
        "date" => string("2020-03-15"),
        "dateTime" | "instant" => string("2020-03-15T10:00:00Z"),
        "time" => string("10:00:00"),
        "base64Binary" => string("VGVzdA=="),
        "code" if element.name() == "language" => string("en"),
        "code" if matches!(element.name(), "contentType" | "payloadMimeType") => string("text/plain"),
        "code" => code().map_or_else(|| string("test"), |first| string(&first.code)),
        _ if is("integer") => number("12"),
        _ if is("uri") => string(SYSTEM),
        _ if ty.is_primitive() => string("Testvalue"),
        "Coding" => coding(),
        "CodeableConcept" => with(strings(&[]), "coding", json(JsonValue::Array(vec![coding()]))),
        "CodeableReference" => with(strings(&[]), "concept", strings(&[("text", "Test")])),
        "Identifier" => strings(&[("system", SYSTEM), ("value", "test")]),
        "Reference" => strings(&[("display", "Test")]),
        "HumanName" => strings(&[("family", "Testvalue")]),
        "Address" => strings(&[("city", "Testvalue")]),
        "ContactPoint" => strings(&[("system", "email"), ("value", "test@fhir-assay.example")]),
        "Attachment" => strings(&[("title", "Test")]),
        "Period" => strings(&[("start", "2020-03-15T10:00:00Z"), ("end", "2020-03-15T11:00:00Z")]),
        _ if is("Quantity") => {
            let unit = if is("Age") || is("Duration") { "a" } else { "m" };
            with(
                strings(&[("system", "http://unitsofmeasure.org"), ("code", unit)]),
                "value",
                number("12.50"),
            )
        }
        _ => strings(&[]),
    };
    if !ty.is_primitive() {
        add_required(&mut value, ty, steps, definitions);
    }
    // No element may be empty.
    if value.as_object().is_some_and(|members| members.is_empty())
        && let Some(inner) = optional(ty).find(|inner| steps.iter().all(|it| it.ty != inner.ty))
    {
        let content = self::value(&[steps, std::slice::from_ref(&inner)].concat(), definitions);
        put(&mut value, &[inner], content, definitions);
    }
    value
}

fn with(mut object: Json, key: &str, value: Json) -> Json {
    *object.entry(key) = value;
    object
}

/// Puts a value at the end of the steps, in place of any that is there, and makes what leads to it.
pub(super) fn put(resource: &mut Json, steps: &[Step], value: Json, definitions: &Definitions) {
    let (mut holder, mut value) = (resource, Some(value));
    for (at, step) in steps.iter().enumerate() {
        let (own, is_last) = (key(step.element, step.ty), at + 1 == steps.len());
        let is_rival = |key: &str| {
            let key = key.trim_start_matches('_');
            step.element.types().any(|ty| self::key(step.element, ty) == key)
                || (own == "dataAbsentReason" && key.starts_with("value"))
        };
        retain(holder, |it| !is_rival(&it.key) || (it.key == own && (!is_last || step.having.is_some())));
        let mut slot = holder.entry(&own);
        if step.element.repeats() {
            let list = items(slot);
            let has = |item: &Json, (name, text): &(String, String)| {
                item.get(name).and_then(Json::as_str) == Some(text)
            };
            let index = list.iter().position(|item| step.having.iter().all(|it| has(item, it)));
            let index = index.unwrap_or_else(|| {
                list.push(Json::default());
                list.len() - 1
            });
            slot = &mut list[index];
        }
        if let Some(value) = value.take_if(|_| is_last) {
            *slot = value;
        } else if slot.is_null() {
            add_required(slot, step.ty, &steps[..=at], definitions);
        }
        step.having.iter().for_each(|(name, text)| *slot.entry(name) = string(text));
        holder = slot;
    }
}
