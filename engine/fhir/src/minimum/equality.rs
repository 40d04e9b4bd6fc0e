//! Ordered, exact equality, whatever the formats.

use super::narrative::WhiteSpace;
use super::outline::{Outline, Spelling};
use crate::Node;

/// Where HAPI keeps `meta.source` in STU3, which has no such element.
const SOURCE_EXTENSION: &str = "http://hapifhir.io/fhir/StructureDefinition/resource-meta-source";

/// Whether two elements hold the same values in the same order. Their own names do not count.
pub fn equal(a: Node<'_>, b: Node<'_>) -> bool {
    let spelling = Spelling { white_space: WhiteSpace::Keep, decimals_by_value: false };
    same(&Outline::new(a, spelling), &Outline::new(b, spelling))
}

/// Whether two resources are equal but for what storing them changes: `meta.versionId`,
/// `meta.lastUpdated`, the fragment of `meta.source`, and white space in narrative.
pub fn same_content(a: Node<'_>, b: Node<'_>) -> bool {
    same(&content(a), &content(b))
}

fn same(a: &Outline<'_>, b: &Outline<'_>) -> bool {
    a.resource_type == b.resource_type
        && a.value == b.value
        && a.children.len() == b.children.len()
        && a.children.iter().zip(&b.children).all(|(a, b)| a.key == b.key && same(a, b))
}

fn content(resource: Node<'_>) -> Outline<'_> {
    let spelling = Spelling { white_space: WhiteSpace::Collapse, decimals_by_value: false };
    let mut outline = Outline::new(resource, spelling);
    outline.children.retain_mut(|child| child.key != "meta" || trim_meta(child));
    outline
}

/// Returns whether anything is left.
fn trim_meta(meta: &mut Outline<'_>) -> bool {
    meta.drop_version();
    meta.children.retain_mut(|child| {
        if child.extension_url() == Some(SOURCE_EXTENSION) {
            child.children.iter_mut().find(|part| part.key.starts_with("value")).is_none_or(trim_source)
        } else {
            child.key != "source" || trim_source(child)
        }
    });
    !meta.is_empty()
}

/// Returns whether anything is left.
fn trim_source(source: &mut Outline<'_>) -> bool {
    if let Some((address, _request)) = source.value.as_deref().and_then(|value| value.split_once('#')) {
        source.value = (!address.is_empty()).then(|| address.to_owned().into());
    }
    !source.is_empty()
}
