//! Finds the target of a reference in the same document: <https://hl7.org/fhir/bundle.html#references>.

use std::cell::RefCell;
use std::iter::successors;

use assay_fhir::Node;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::model::{self, names};

/// The resources in each Bundle and container, indexed when a reference first points into it.
#[derive(Debug, Default)]
pub struct ReferenceIndex<'a> {
    bundles: RefCell<FxHashMap<Node<'a>, Entries<'a>>>,
    containers: RefCell<FxHashMap<Node<'a>, FxHashMap<&'a str, Node<'a>>>>,
}

/// A Bundle's entries, by `fullUrl` (with no type) and by type and id.
type Entries<'a> = FxHashMap<(&'a str, &'a str), SmallVec<[Node<'a>; 1]>>;

fn lineage(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    successors(Some(node), |node| node.parent())
}

/// `%resource`: the nearest resource at or above a node.
pub(crate) fn enclosing_resource(node: Node<'_>) -> Option<Node<'_>> {
    lineage(node).find(|node| node.resource_type().is_some())
}

/// `%rootResource`: the same, or its container if it is contained.
pub(crate) fn root_resource(node: Node<'_>) -> Option<Node<'_>> {
    lineage(node)
        .find(|node| node.resource_type().is_some() && node.interned_name() != Some(names::CONTAINED))
}

/// Splits `base/Type/id` into its three parts.
fn restful(url: &str) -> Option<(&str, &str, &str)> {
    let mut parts = url.rsplitn(3, '/');
    let (id, type_name) = (parts.next()?, parts.next()?);
    type_name
        .starts_with(|first: char| first.is_ascii_uppercase())
        .then(|| (parts.next().unwrap_or(""), type_name, id))
}

fn base_of(entry: Node<'_>) -> Option<&str> {
    entry.child_value_by(names::FULL_URL).and_then(restful).map(|(base, ..)| base)
}

fn index_entries(bundle: Node<'_>) -> Entries<'_> {
    let mut entries = Entries::default();
    entries.reserve(2 * bundle.children_by(names::ENTRY).count());
    for entry in bundle.children_by(names::ENTRY) {
        let Some(resource) = entry.child_by(names::RESOURCE) else { continue };
        let url = entry.child_value_by(names::FULL_URL);
        let identity = match resource.child_value_by(names::ID) {
            Some(id) => Some((model::type_name(resource), id)),
            None => url.and_then(restful).map(|(_, type_name, id)| (type_name, id)),
        };
        for key in url.map(|url| ("", url)).into_iter().chain(identity) {
            entries.entry(key).or_default().push(entry);
        }
    }
    entries
}

impl<'a> ReferenceIndex<'a> {
    /// The resource that `reference`, standing at `origin`, points to: one that is contained beside
    /// it, or an entry of a Bundle around it.
    pub fn resolve(&self, reference: &str, origin: Node<'a>) -> Option<Node<'a>> {
        let (address, fragment) = match reference.split_once('#') {
            Some((address, fragment)) => (address, Some(fragment)),
            None => (reference, None),
        };
        let resource = if address.is_empty() {
            fragment.and(root_resource(origin))?
        } else {
            let mut referrer = None;
            lineage(origin).find_map(|node| {
                let below = referrer.replace(node);
                (node.resource_type() == Some("Bundle")).then(|| self.in_bundle(node, address, below))?
            })?
        };
        match fragment {
            None | Some("") => Some(resource),
            Some(id) => self.contained(resource, id),
        }
    }

    fn contained(&self, container: Node<'a>, id: &str) -> Option<Node<'a>> {
        let mut containers = self.containers.borrow_mut();
        let by_id = containers.entry(container).or_insert_with(|| {
            let mut by_id = FxHashMap::default();
            for resource in container.children_by(names::CONTAINED) {
                by_id.entry(resource.child_value_by(names::ID).unwrap_or_default()).or_insert(resource);
            }
            by_id
        });
        by_id.get(id).copied()
    }

    fn in_bundle(&self, bundle: Node<'a>, address: &str, referrer: Option<Node<'a>>) -> Option<Node<'a>> {
        let (address, version) = match address.split_once("/_history/") {
            Some((address, version)) => (address, Some(version)),
            None => (address, None),
        };
        let key = match restful(address) {
            Some(("", type_name, id)) => (type_name, id),
            _ => ("", address),
        };
        let mut bundles = self.bundles.borrow_mut();
        let entries: &FxHashMap<(&str, &str), _> =
            bundles.entry(bundle).or_insert_with(|| index_entries(bundle));
        let resource_of = |entry: Node<'a>| entry.child_by(names::RESOURCE);
        let candidates = entries.get(&key)?.iter().copied().filter(|&entry| {
            let held = || resource_of(entry)?.child_by(names::META)?.child_value_by(names::VERSION_ID);
            version.is_none_or(|version| held().is_none_or(|held| held == version))
        });
        // Among resources of one type and id, a relative reference means the one on its own server.
        let mut all = candidates.clone();
        let first = all.next()?;
        let own_base = all.next().and(referrer).and_then(base_of);
        let on_own_server =
            own_base.and_then(|base| candidates.clone().find(|&entry| base_of(entry) == Some(base)));
        resource_of(on_own_server.unwrap_or(first))
    }
}
