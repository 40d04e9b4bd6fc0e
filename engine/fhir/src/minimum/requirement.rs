//! What a minimum asks for: the parts that are ignored, doubtful or not supported.

use super::Comparison;
use super::outline::Outline;

const VENDOR_INSTRUCTION: &str =
    "http://fhir.interoplab.eu/fhir/StructureDefinition/Interoplab-CL-ext-minimumId-";

/// Notes valueless elements, and the first extension that would change how to compare.
pub(super) fn review(element: &Outline<'_>, path: &str, comparison: &mut Comparison) {
    if let Some(url) = element.extension_url().filter(|url| url.starts_with(VENDOR_INSTRUCTION)) {
        comparison.unsupported.get_or_insert_with(|| format!("{path}: the extension {url} is not supported"));
    }
    if element.is_empty() {
        comparison.warnings.push(format!(
            "{path} has no value in the minimum, so any value is accepted; FHIR forbids empty elements"
        ));
    }
    for (position, child) in element.lists().flat_map(|list| list.iter().enumerate()) {
        if child.value.is_none() || !child.children.is_empty() {
            review(child, &child.path_from(path, position), comparison);
        }
    }
}

/// Takes out what a server is free to assign.
pub(super) fn drop_ignored(element: &mut Outline<'_>, id_is_ignored: bool) {
    if element.resource_type.is_some() {
        element.children.retain_mut(|child| match child.key {
            "id" => !id_is_ignored,
            "meta" if !child.is_empty() => {
                child.drop_version();
                !child.is_empty()
            }
            _ => true,
        });
    }
    element.children.retain(|child| !is_local_reference(child));
    for child in &mut element.children {
        drop_ignored(child, child.key == "contained");
    }
}

fn is_local_reference(element: &Outline<'_>) -> bool {
    (element.key == "reference" || element.is_canonical)
        && element.value.as_deref().is_some_and(|target| target.starts_with('#'))
}
