//! What a package holds, by `Type/id` and by canonical URL.

use std::path::Path;

use assay_definitions::supplements_name;
use assay_document::{Json, SyntaxError};
use assay_fhir::{Document, FhirVersion, Format, Identity, Node, identify};
use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use crate::package::decode;
use crate::{Content, salvage};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Index {
    pub manifest: Manifest,
    /// In order.
    pub paths: Vec<String>,
    pub resources: Vec<Resource>,
    /// In order, each with its place in `resources`. Of equal names, the one nearest the top is first.
    names: Vec<(String, usize)>,
    /// What is wrong with each file that may be a resource and cannot be read.
    pub faults: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resource {
    pub resource_type: String,
    pub id: Option<String>,
    pub url: Option<String>,
    pub version: Option<String>,
    /// The code system that it adds to.
    supplements: Option<String>,
    /// Of its file, from the package's top and with `/` between parts.
    pub path: String,
    /// Its place among the entries, if its file is a Bundle of definitions.
    pub entry: Option<usize>,
}

impl Index {
    pub fn build(manifest: Manifest, mut paths: Vec<String>, content: &dyn Content) -> Index {
        paths.sort();
        paths.dedup();
        let mut index = Index { manifest, ..Index::default() };
        for path in &paths {
            if let Err(fault) = index.add_file(path, content) {
                index.faults.push(format!("{path}: {fault}"));
            }
        }
        index.paths = paths;
        index
            .resources
            .sort_by_cached_key(|resource| (resource.entry.is_some(), resource.path.matches('/').count()));
        for (place, resource) in index.resources.iter().enumerate() {
            let supplements = resource.supplements.as_deref().map(supplements_name);
            let names = [resource.key(), resource.url.clone(), supplements].into_iter().flatten();
            index.names.extend(names.map(|name| (name, place)));
        }
        index.names.sort();
        index
    }

    pub fn named<'i>(&'i self, name: &'i str) -> impl Iterator<Item = (usize, &'i Resource)> {
        let first = self.names.partition_point(|(known, _)| known.as_str() < name);
        let places = self.names[first..].iter().take_while(move |(known, _)| known == name);
        places.filter_map(|&(_, place)| Some((place, self.resources.get(place)?)))
    }

    /// A broken resource stays listed if it says what it is, so that whoever needs it hears what is wrong.
    fn add_file(&mut self, path: &str, content: &dyn Content) -> Result<(), String> {
        let (text, undecodable) = decode(&content.bytes(path)?);
        let is_resource =
            if is_yaml(path) { text.contains("resourceType") } else { identify(&text).is_some() };
        if !is_resource && (salvage::identity(&text).is_none() || Json::parse(&text).is_ok()) {
            return Ok(());
        }
        let parsed = parse(path, text.clone(), None, content).map_err(|error| error.to_string());
        let document = undecodable.map_or(parsed, Err).inspect_err(|_| {
            self.resources.extend(salvage::identity(&text).map(|identity| Resource::broken(identity, path)));
        })?;
        self.add_document(path, &document);
        Ok(())
    }

    fn add_document(&mut self, path: &str, document: &Document) {
        let definitions = entries(document.root())
            .enumerate()
            .filter_map(|(entry, resource)| Resource::of(resource?, path, Some(entry)))
            .filter(|resource| resource.url.is_some());
        self.resources.extend(Resource::of(document.root(), path, None).into_iter().chain(definitions));
    }
}

impl Resource {
    fn of(resource: Node<'_>, path: &str, entry: Option<usize>) -> Option<Resource> {
        let text = |name| resource.child_value(name).map(str::to_owned);
        Some(Resource {
            resource_type: resource.resource_type()?.to_owned(),
            id: text("id"),
            url: text("url"),
            version: text("version"),
            supplements: text("supplements"),
            path: path.to_owned(),
            entry,
        })
    }

    fn broken(Identity { resource_type, id, url }: Identity, path: &str) -> Resource {
        Resource { resource_type, id, url, version: None, supplements: None, path: path.into(), entry: None }
    }

    /// `Type/id`.
    pub fn key(&self) -> Option<String> {
        self.id.as_ref().map(|id| format!("{}/{id}", self.resource_type))
    }
}

/// The resource of each entry, if this is a Bundle.
pub(crate) fn entries(root: Node<'_>) -> impl Iterator<Item = Option<Node<'_>>> {
    let is_bundle = root.resource_type() == Some("Bundle");
    root.children_named("entry").filter(move |_| is_bundle).map(|entry| entry.child("resource"))
}

pub(crate) fn parse(
    path: &str,
    text: String,
    version: Option<FhirVersion>,
    content: &dyn Content,
) -> Result<Document, SyntaxError> {
    if is_yaml(path) {
        let mut include = |included: &Path| content.read(&included.to_string_lossy());
        return Document::from_yaml(&text, Path::new(path), version, &mut include);
    }
    let format = Format::sniff(&text).unwrap_or(Format::Json);
    match version {
        Some(version) => Document::parse(text, format, version),
        None => Document::parse_untyped(text, format),
    }
}

fn is_yaml(path: &str) -> bool {
    path.rsplit('.')
        .next()
        .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
}
