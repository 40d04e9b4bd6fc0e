//! Takes out of a definition what only a reader needs.

use serde_json::Value;

use crate::source::text;

/// A resource's own keys that are kept. Those of the four resource types and versions do not clash.
const KEPT: &str = "resourceType id url version name status experimental \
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
    elementdefinition-bestpractice codesystem-deprecated";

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
    !items.is_empty()
}
