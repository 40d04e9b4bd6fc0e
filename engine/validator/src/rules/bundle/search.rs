//! The results of a search: <https://hl7.org/fhir/search.html#return>.

use assay_fhir::Node;
use rustc_hash::FxHashSet;

use crate::finding::Kind;
use crate::walk::Walk;

const NO_SELF: Kind = Kind::warning("bundle-search-self", "required");
const ENTRY: Kind = Kind::error("bundle-search-entry", "invalid");
const NO_MODE: Kind = Kind::warning("bundle-search-mode", "required");

pub(super) fn check<'a>(walk: &Walk<'a>, bundle: Node<'a>) {
    let search = super::links(bundle, "self").next();
    if search.is_none() {
        walk.report(
            NO_SELF,
            bundle,
            "a searchset should have a `self` link, which says what search was done",
        );
    }
    let searched = search.map(|(_, url)| types_searched(walk, url)).unwrap_or_default();
    for entry in bundle.children_named("entry") {
        let Some(resource) = entry.child("resource") else {
            walk.report(ENTRY, entry, "an entry of a searchset must have a resource");
            continue;
        };
        let Some(type_name) = resource.resource_type() else { continue };
        let is_searched = searched.is_empty() || searched.contains(type_name);
        let is_outcome = type_name == "OperationOutcome";
        let fault = match entry.child("search").and_then(|search| search.child_value("mode")) {
            Some("match" | "include") if resource.child("id").is_none() => {
                "a search's result must have an id".to_owned()
            }
            Some("match") if !is_searched => {
                format!("a match must be of a type that the `self` link searches, and {type_name} is not")
            }
            Some("outcome") if !is_outcome => {
                format!("an outcome must be an OperationOutcome, and this is {type_name}")
            }
            None if !is_searched && !is_outcome => {
                walk.report(
                    NO_MODE,
                    entry,
                    format!("the search was not for {type_name}, so `search.mode` should say why it is here"),
                );
                continue;
            }
            _ => continue,
        };
        walk.report(ENTRY, resource, fault);
    }
}

/// None if the URL does not say.
fn types_searched<'t>(walk: &Walk<'_>, url: &'t str) -> FxHashSet<&'t str> {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    match path.trim_end_matches('/').rsplit('/').next().filter(|name| walk.version().is_resource_type(name)) {
        Some(name) => [name].into_iter().collect(),
        None => {
            let lists = query.split('&').filter_map(|pair| pair.strip_prefix("_type="));
            lists.flat_map(|list| list.split(',')).flat_map(|list| list.split("%2C")).collect()
        }
    }
}
