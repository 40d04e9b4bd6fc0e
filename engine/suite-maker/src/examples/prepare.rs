//! Making examples fit to be created one by one, under ids that the server chooses.

use std::collections::{BTreeMap, HashMap, HashSet};

use assay_definitions::{Definitions, Handle};
use assay_document::Json;
use assay_fhir::{Document, Format, Node, Type};

use super::{Example, edit, id_hole};
use crate::Request;
use crate::script::{slug, unused};

struct Source {
    name: String,
    ty: Type,
    document: Document,
}

struct Link {
    from: usize,
    /// Of the Reference, in its resource's text.
    offset: usize,
    to: Option<usize>,
    /// Where references form a circle, one that is not is the first to go.
    is_vital: bool,
}

/// Of two with one type and id, the first is used.
pub(super) fn prepare(request: &Request<'_>) -> Vec<Example> {
    let definitions = request.validator.definitions();
    let mut by_key = BTreeMap::new();
    for resource in request.examples.iter().map(Handle::node) {
        if let Some((ty, id)) = resource.resource_type().zip(resource.child_value("id")) {
            by_key.entry((ty, id)).or_insert(resource);
        }
    }
    let (mut sources, mut places, mut names) = (Vec::new(), HashMap::new(), HashSet::new());
    for ((ty, id), resource) in by_key {
        // Some file systems ignore case.
        let name = unused(&slug(&format!("{ty}-{id}")), |name| names.contains(&name.to_lowercase()));
        // In a fixture, that would start a variable.
        let text = resource.write(Format::Json).replace("${", "$ {");
        let Ok(document) = Document::parse(text, Format::Json, definitions.version()) else { continue };
        let Some(known) = document.root().ty() else { continue };
        names.insert(name.to_lowercase());
        places.insert(format!("{ty}/{id}"), sources.len());
        sources.push(Source { name, ty: known, document });
    }
    let mut targets = vec![HashMap::new(); sources.len()];
    for link in without_circles(links(&sources, &places), sources.len()) {
        let target = link.to.map(|to| format!("{}/{}", sources[to].ty.name(), id_hole(&sources[to].name)));
        targets[link.from].insert(link.offset, target);
    }
    let example = |(source, targets): (Source, _)| {
        let mut json = Json::parse(source.document.text()).ok()?;
        let substitute = |it: Node<'_>| {
            Some((it.parent()?.span().start, (it.name().to_owned(), (request.substitute)(it)?)))
        };
        replace(&mut json, &source.document.root().descendants().filter_map(substitute).collect());
        redirect(&mut json, &targets);
        // A narrative that a publisher has made links to the guide's pages, and a server may make its own.
        let keeps_text = needs_narrative(source.document.root(), definitions);
        edit::retain(&mut json, |it| it.key != "id" && (it.key != "text" || keeps_text));
        edit::retain_meta(&mut json, &["profile", "security", "tag"]);
        Example::new(source.name, source.ty, json)
    };
    sources.into_iter().zip(targets).filter_map(example).collect()
}

/// A Bundle's references are to its own entries.
fn links(sources: &[Source], places: &HashMap<String, usize>) -> Vec<Link> {
    let mut links = Vec::new();
    for (from, source) in sources.iter().enumerate().filter(|(_, source)| source.ty.name() != "Bundle") {
        for node in source.document.root().descendants().filter(|it| it.type_name() == Some("Reference")) {
            let Some(literal) = node.child_value("reference").filter(|it| !it.starts_with('#')) else {
                continue;
            };
            let unversioned = literal.split("/_history/").next().unwrap_or(literal);
            let start = unversioned.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1);
            let to = places.get(&unversioned[start..]).copied();
            let is_required = node.element().is_some_and(|element| element.min() > 0);
            let is_vital = matches!(node.name(), "subject" | "patient") || is_required;
            links.push(Link { from, offset: node.span().start, to, is_vital });
        }
    }
    links
}

fn without_circles(mut links: Vec<Link>, count: usize) -> Vec<Link> {
    links.sort_by_key(|link| !link.is_vital);
    let mut kept: Vec<Vec<usize>> = vec![Vec::new(); count];
    for link in &mut links {
        link.to = link.to.filter(|&to| !reaches(&kept, to, link.from));
        kept[link.from].extend(link.to);
    }
    links
}

fn reaches(links: &[Vec<usize>], start: usize, end: usize) -> bool {
    let (mut waiting, mut seen) = (vec![start], HashSet::from([start]));
    while let Some(next) = waiting.pop() {
        waiting.extend(links[next].iter().filter(|&&it| seen.insert(it)));
    }
    seen.contains(&end)
}

/// Each new value is given with its key, by the offset of the object that has it.
fn replace(json: &mut Json, values: &HashMap<usize, (String, String)>) {
    edit::children(json).for_each(|child| replace(child, values));
    if let Some((key, value)) = values.get(&json.offset).filter(|(key, _)| json.get(key).is_some()) {
        *json.entry(key) = edit::string(value);
    }
}

/// A reference that has no target is left with words alone, since a server may check it.
fn redirect(json: &mut Json, targets: &HashMap<usize, Option<String>>) {
    edit::children(json).for_each(|child| redirect(child, targets));
    let Some(old) = json.get("reference").cloned() else { return };
    match targets.get(&json.offset) {
        Some(Some(target)) => *json.entry("reference") = edit::string(target),
        Some(None) => {
            edit::retain(json, |it| it.key != "reference");
            if json.get("display").is_none() {
                *json.entry("display") = old;
            }
        }
        None => {}
    }
}

fn needs_narrative(resource: Node<'_>, definitions: &Definitions) -> bool {
    let claimed = resource.child("meta").into_iter().flat_map(|meta| meta.children_named("profile"));
    let id = format!("{}.text", resource.name());
    claimed.filter_map(|url| definitions.structure(url.value()?).ok()).any(|profile| {
        profile.elements.iter().any(|it| it.id == id && (it.min > Some(0) || it.must_support == Some(true)))
    })
}
