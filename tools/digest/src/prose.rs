//! Takes out of a definition what only a reader needs.

use serde_json::Value;

use crate::source::text;

/// A resource's own keys that are kept. Those of the four resource types and versions do not clash.
const KEPT: &str = "resourceType id language url version name status experimental \
    fhirVersion kind abstract contextType context contextInvariant type baseDefinition derivation snapshot \
    compose \
    caseSensitive valueSet hierarchyMeaning compositional versionNeeded content supplements filter property concept \
    code base expression processingMode xpathUsage constraint target multipleOr multipleAnd comparator modifier \
    chain component";

/// Keys below those that are dropped. An invariant's `human` stays: it is the message for a failure.
const DROPPED: &str = "short definition comment requirements alias label example mapping meaningWhenMissing \
    orderMeaning isModifierReason description documentation shortDoco xpath";

/// The last parts of the URLs of the extensions that bear on validation.
const KEPT_EXTENSIONS: &str = "regex structuredefinition-regex structuredefinition-fhir-type \
    structuredefinition-json-type structuredefinition-xml-type elementdefinition-maxValueSet \
    elementdefinition-bestpractice elementdefinition-profile-element minLength maxDecimalPlaces \
    additional-binding version-specific-use codesystem-deprecated";

/// The parts of those extensions that are prose.
const DROPPED_PARTS: &str = "documentation shortDoco";

/// The codes of the concepts' properties that are prose.
const DROPPED_PROPERTIES: &str =
    "comment HL7usageNotes v2-concComment v2-concCommentAsPub v2-usageNotes v2-where-used";

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn without_prose(resource: &Value) -> Value {
    let mut resource = resource.clone();
    let kind = text(&resource["resourceType"]).to_owned();
    if let Value::Object(members) = &mut resource {
        members.retain(|key, value| lists(KEPT, key) && strip(value, &kind));
    }
    resource
}

/// Returns whether anything is left.
fn strip(value: &mut Value, kind: &str) -> bool {
    match value {
        Value::Array(items) => {
            items.retain_mut(|item| strip(item, kind));
            !items.is_empty()
        }
        Value::Object(members) => {
            members.retain(|key, value| match (key.as_str(), kind) {
                // What an instance must equal is data, whatever its keys are called.
                _ if key.starts_with("fixed") || key.starts_with("pattern") => true,
                // Here it is the URL of a component's parameter.
                ("definition", "SearchParameter") => true,
                // A display belongs to its code system, which may not be HL7's to give away.
                ("display" | "designation", "ValueSet") => false,
                ("designation", "CodeSystem") => keep_designations(value),
                ("property", "CodeSystem") => keep_properties(value),
                ("extension", _) => keep_extensions(value),
                _ => !lists(DROPPED, key) && strip(value, kind),
            });
            !members.is_empty()
        }
        _ => true,
    }
}

fn keep_extensions(extensions: &mut Value) -> bool {
    let Value::Array(items) = extensions else { return false };
    items.retain(|item| lists(KEPT_EXTENSIONS, text(&item["url"]).rsplit('/').next().unwrap_or_default()));
    for parts in items.iter_mut().filter_map(|item| item.get_mut("extension")?.as_array_mut()) {
        parts.retain(|part| !lists(DROPPED_PARTS, text(&part["url"])));
    }
    !items.is_empty()
}

/// Those that may stand as a display, with their language. The others are definitions and notes.
fn keep_designations(designations: &mut Value) -> bool {
    let Value::Array(items) = designations else { return false };
    items.retain(|item| !lists(DROPPED, text(&item["use"]["code"])));
    for members in items.iter_mut().filter_map(Value::as_object_mut) {
        members.retain(|key, _| key == "language" || key == "value");
    }
    !items.is_empty()
}

fn keep_properties(properties: &mut Value) -> bool {
    let Value::Array(items) = properties else { return false };
    items.retain_mut(|item| !lists(DROPPED_PROPERTIES, text(&item["code"])) && strip(item, "CodeSystem"));
    !items.is_empty()
}
