//! The resources that a Bundle or a Parameters holds, by the specification's strict rules:
//! <https://hl7.org/fhir/bundle.html#references>. FHIRPath's `resolve()` is more forgiving.

use std::borrow::Cow;
use std::hash::Hash;
use std::iter::successors;
use std::rc::Rc;

use assay_fhir::{FhirVersion, Name, Node};
use rustc_hash::FxHashMap;

use super::address::{Restful, split_version};
use crate::rules::uri::is_absolute;
use crate::walk::Walk;

const BUNDLE: Name = Name::known("Bundle");
const PARAMETERS: Name = Name::known("Parameters");
const FULL_URL: Name = Name::known("fullUrl");

const PARAMETER_FULL_URL: &str = "http://hl7.org/fhir/StructureDefinition/parameters-fullUrl";

/// The resources that answer to one name.
#[derive(Clone, Copy)]
pub(crate) struct Matches<'a> {
    pub first: Node<'a>,
    pub count: usize,
}

/// Indexed once, however many references point into it.
pub(crate) struct Holdings<'a> {
    version: FhirVersion,
    /// A Parameters has none.
    pub bundle_type: Option<&'a str>,
    /// By `fullUrl` alone, and with `meta.versionId`.
    by_url: FxHashMap<(&'a str, Option<&'a str>), Matches<'a>>,
    by_type_and_id: FxHashMap<(&'a str, &'a str), Matches<'a>>,
    by_canonical: FxHashMap<&'a str, Matches<'a>>,
}

/// Where an element stands in a Bundle or a Parameters.
pub(crate) struct Surroundings<'a> {
    pub holdings: Rc<Holdings<'a>>,
    /// The Bundle's entry that it is in.
    pub entry: Option<Node<'a>>,
}

impl<'a> Walk<'a> {
    pub(crate) fn holdings(&self, holder: Node<'a>) -> Rc<Holdings<'a>> {
        let mut known = self.holdings.borrow_mut();
        Rc::clone(known.entry(holder).or_insert_with(|| Rc::new(Holdings::new(holder, self.version()))))
    }

    /// The nearest Bundle around `origin`, or a nearer Parameters that holds what `address` names.
    pub(crate) fn surroundings(&self, origin: Node<'a>, address: &str) -> Option<Surroundings<'a>> {
        successors(Some(origin), |node| node.parent()).find_map(|below| {
            let holder = below.parent()?;
            let name = holder
                .ty()
                .map(|ty| ty.interned_name())
                .filter(|name| [BUNDLE, PARAMETERS].contains(name))?;
            let entry = (name == BUNDLE && below.name() == "entry").then_some(below);
            let around = Surroundings { holdings: self.holdings(holder), entry };
            (name == BUNDLE || around.find(address).is_some()).then_some(around)
        })
    }
}

impl<'a> Surroundings<'a> {
    pub fn full_url(&self) -> Option<&'a str> {
        self.entry?.child_value_by(FULL_URL)
    }

    pub fn find(&self, address: &str) -> Option<Matches<'a>> {
        let holdings = &self.holdings;
        holdings.find(address, self.full_url()).or_else(|| match holdings.bundle_type {
            None => holdings.find_by_type_and_id(address),
            // An early convention, still honoured: among URNs, `Type/id` stands for the URN that ends in that id.
            Some(_) => {
                let (scheme, _) = self.full_url().filter(|url| url.starts_with("urn:"))?.rsplit_once(':')?;
                let relative = Restful::parse(address, holdings.version).filter(|it| it.base.is_empty())?;
                holdings.find(&format!("{scheme}:{}", relative.id), None)
            }
        })
    }
}

impl<'a> Holdings<'a> {
    fn new(holder: Node<'a>, version: FhirVersion) -> Holdings<'a> {
        let is_bundle = holder.resource_type() == Some("Bundle");
        let bundle_type = is_bundle.then(|| holder.child_value("type").unwrap_or_default());
        let (by_url, by_type_and_id, by_canonical) = Default::default();
        let mut holdings = Holdings { version, bundle_type, by_url, by_type_and_id, by_canonical };
        holdings.add_all(holder);
        holdings
    }

    fn add_all(&mut self, parent: Node<'a>) {
        for slot in parent.children().filter(|child| matches!(child.name(), "entry" | "parameter" | "part")) {
            self.add_all(slot);
            let Some(resource) = slot.child("resource") else { continue };
            let by_extension = || {
                let mut extensions = slot.children_named("extension");
                extensions.find(|it| it.child_value("url") == Some(PARAMETER_FULL_URL))?.child_value("value")
            };
            if let Some(url) = slot.child_value_by(FULL_URL).or_else(by_extension) {
                count(&mut self.by_url, (url, None), resource);
                if let Some(version) = resource.child("meta").and_then(|meta| meta.child_value("versionId")) {
                    count(&mut self.by_url, (url, Some(version)), resource);
                }
            }
            if let Some(identity) = resource.resource_type().zip(resource.child_value("id")) {
                count(&mut self.by_type_and_id, identity, resource);
            }
            if let Some(canonical) = resource.child_value("url") {
                count(&mut self.by_canonical, canonical, resource);
            }
        }
    }

    /// A relative address is on the server of the entry that refers, which `full_url` must name.
    pub fn find(&self, address: &str, full_url: Option<&str>) -> Option<Matches<'a>> {
        let (address, version) = split_version(address);
        let url = match is_absolute(address) {
            true => Cow::Borrowed(address),
            false => Cow::Owned([Restful::parse(full_url?, self.version)?.base, address].concat()),
        };
        look_up(&self.by_url, (&url, version))
    }

    /// What a relative address seems to mean, whatever the entries' `fullUrl`s.
    pub fn find_by_type_and_id(&self, address: &str) -> Option<Matches<'a>> {
        let relative = Restful::parse(address, self.version).filter(|it| it.base.is_empty())?;
        look_up(&self.by_type_and_id, (relative.ty.name(), relative.id))
    }

    pub fn find_by_canonical(&self, url: &str) -> Option<Matches<'a>> {
        self.by_canonical.get(url).copied()
    }
}

fn count<'a, K: Hash + Eq>(index: &mut FxHashMap<K, Matches<'a>>, key: K, resource: Node<'a>) {
    index.entry(key).or_insert(Matches { first: resource, count: 0 }).count += 1;
}

/// Lets the key live less long than the index's own.
fn look_up<'a, K: Hash + Eq>(index: &FxHashMap<K, Matches<'a>>, key: K) -> Option<Matches<'a>> {
    index.get(&key).copied()
}
