//! The transactions that the engine itself sends.

use assay_document::push_json_string;
use assay_fhir::Node;
use assay_script::ResourceKey;

/// Puts a resource, given as JSON, or deletes it.
pub(crate) struct Change<'a> {
    pub key: &'a ResourceKey,
    pub content: Option<&'a str>,
    /// The version that it must still have.
    pub if_match: Option<&'a str>,
}

/// Resources are spliced in as text, so that their decimals stay as written.
pub(crate) fn bundle<'a>(base: &str, changes: impl IntoIterator<Item = Change<'a>>) -> String {
    let mut json = String::from(r#"{"resourceType":"Bundle","type":"transaction","entry":["#);
    for (index, change) in changes.into_iter().enumerate() {
        json.push_str(if index == 0 { "{" } else { ",{" });
        if let Some(content) = change.content {
            json.push_str(r#""fullUrl":"#);
            push_json_string(&mut json, &format!("{base}/{}", change.key));
            json.extend([r#","resource":"#, content, ","]);
        }
        json.extend([
            r#""request":{"method":""#,
            if change.content.is_some() { "PUT" } else { "DELETE" },
            r#"","url":"#,
        ]);
        push_json_string(&mut json, &change.key.to_string());
        if let Some(version) = change.if_match {
            json.push_str(r#","ifMatch":"#);
            push_json_string(&mut json, &etag(version));
        }
        json.push_str("}}");
    }
    json + "]}"
}

pub(crate) fn etag(version: &str) -> String {
    format!("W/\"{version}\"")
}

/// Whether a server carries the resource out, rather than stores it.
pub(crate) fn is_executable(resource: Node<'_>) -> bool {
    resource.resource_type() == Some("Bundle")
        && matches!(resource.child_value("type"), Some("transaction" | "batch"))
}

/// The method and URL of each entry, and the entry.
pub(crate) fn requests<'d>(bundle: Node<'d>) -> impl Iterator<Item = (&'d str, &'d str, Node<'d>)> {
    bundle.children_named("entry").map(|entry| {
        let field =
            |name| entry.child("request").and_then(|request| request.child_value(name)).unwrap_or_default();
        (field("method"), field("url"), entry)
    })
}

/// Tries each item, and again those that are left while any succeeds: one may have blocked another.
/// Returns those that are left, each with what its last try gave.
pub(crate) fn repeat_while_progress<T, B, E>(
    mut items: Vec<T>,
    mut attempt: impl FnMut(&T) -> Result<Option<B>, E>,
) -> Result<Vec<(T, B)>, E> {
    loop {
        let before = items.len();
        let mut blocked = Vec::new();
        for item in items {
            if let Some(obstacle) = attempt(&item)? {
                blocked.push((item, obstacle));
            }
        }
        if blocked.is_empty() || blocked.len() == before {
            return Ok(blocked);
        }
        items = blocked.into_iter().map(|(item, _)| item).collect();
    }
}
