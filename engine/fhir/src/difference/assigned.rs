//! Takes out of a resource what a server assigns.

use assay_document::{Json, JsonValue};
use rustc_hash::FxHashMap;

use super::{for_each_object, items, rewrite};
use crate::minimum::narrative::{self, WhiteSpace};

/// Where HAPI keeps `meta.source` in STU3, which has no such element.
const SOURCE_EXTENSION: &str = "http://hapifhir.io/fhir/StructureDefinition/resource-meta-source";

pub(super) fn remove(json: &mut Json) {
    // First, while the contained resources still have their ids.
    for_each_object(json, &mut name_contained);
    for_each_object(json, &mut |object| {
        rewrite(object, "reference", without_id);
        if object.get("resourceType").is_some() {
            clean_resource(object);
        }
    });
}

/// The type and the id in `Patient/1`, with or without a base and a version.
pub(super) fn type_and_id(url: &str) -> Option<(&str, &str)> {
    let mut parts = url.split("/_history/").next()?.rsplit('/');
    let (id, name) = (parts.next()?, parts.next()?);
    let is_type =
        name.starts_with(|c: char| c.is_ascii_uppercase()) && name.chars().all(|c| c.is_ascii_alphabetic());
    let is_id =
        !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.' | '_'));
    (is_type && is_id && !url.contains('?')).then_some((name, id))
}

fn without_id(url: &str) -> Option<String> {
    let anonymous = || url.starts_with("urn:uuid:").then(|| "urn:uuid:…".to_owned());
    type_and_id(url).map(|(name, _)| format!("{name}/…")).or_else(anonymous)
}

/// A server rewrites a narrative's links as it does references.
fn without_linked_ids(canonical: &str) -> String {
    let mut is_link = false;
    let pieces = canonical.split('\'').map(|piece| {
        let follows_name =
            std::mem::replace(&mut is_link, piece.ends_with(" href=") || piece.ends_with(" src="));
        follows_name.then(|| without_id(piece)).flatten().unwrap_or_else(|| piece.to_owned())
    });
    pieces.collect::<Vec<_>>().join("'")
}

/// Servers renumber contained resources, so `#p` becomes `#Patient[0]`: the first that is a Patient.
fn name_contained(resource: &mut Json) {
    let Some(contained) = resource.get("contained").and_then(Json::as_array) else { return };
    let (mut counts, mut names) = (FxHashMap::<&str, usize>::default(), FxHashMap::default());
    for (name, id) in contained.iter().filter_map(|it| it.text_of("resourceType").zip(it.text_of("id"))) {
        let count = counts.entry(name).or_default();
        names.insert(format!("#{id}"), format!("#{name}[{count}]"));
        *count += 1;
    }
    for_each_object(resource, &mut |object| rewrite(object, "reference", |local| names.get(local).cloned()));
}

fn clean_resource(resource: &mut Json) {
    drop_members(resource, &["id"]);
    if let Some(meta) = resource.get_mut("meta") {
        if let Some(extensions) = items(meta, "extension") {
            extensions.retain(|extension| extension.text_of("url") != Some(SOURCE_EXTENSION));
            if extensions.is_empty() {
                drop_members(meta, &["extension"]);
            }
        }
        drop_within(resource, "meta", &["versionId", "lastUpdated", "source"]);
    }
    match resource.get_mut("text") {
        Some(text) if matches!(text.text_of("status"), Some("generated" | "extensions")) => {
            drop_members(resource, &["text"])
        }
        Some(text) => rewrite(text, "div", |xhtml| {
            Some(without_linked_ids(&narrative::canonical(xhtml, WhiteSpace::Collapse)))
        }),
        None => {}
    }
    if resource.text_of("resourceType") == Some("Bundle") {
        drop_members(resource, &["timestamp", "link"]);
        items(resource, "entry").into_iter().flatten().for_each(clean_entry);
    }
}

pub(super) fn clean_entry(entry: &mut Json) {
    drop_members(entry, &["fullUrl", "link"]);
    drop_within(entry, "search", &["score"]);
    drop_within(entry, "response", &["etag", "lastModified"]);
    for (part, key) in [("request", "url"), ("response", "location")] {
        if let Some(part) = entry.get_mut(part) {
            rewrite(part, key, without_id);
        }
    }
}

fn drop_members(json: &mut Json, keys: &[&str]) {
    if let JsonValue::Object(members) = &mut json.value {
        members.retain(|member| !keys.contains(&member.key.trim_start_matches('_')));
    }
}

/// Drops the member `key` too, if nothing is left in it.
fn drop_within(json: &mut Json, key: &str, keys: &[&str]) {
    let Some(inner) = json.get_mut(key) else { return };
    drop_members(inner, keys);
    if inner.as_object().is_some_and(<[_]>::is_empty) {
        drop_members(json, &[key]);
    }
}
