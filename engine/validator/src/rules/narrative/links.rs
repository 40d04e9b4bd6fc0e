//! A narrative's hyperlinks and images, and the anchors that they point to.

use std::borrow::Cow;
use std::iter::successors;
use std::rc::Rc;

use assay_fhir::Node;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::Scan;
use crate::finding::Kind;
use crate::rules::primitive::quoted;
use crate::walk::Walk;

const URL: Kind = Kind::error("narrative-url", "invalid");
const ACTIVE: Kind = Kind::error("narrative-active-content", "security");
const UNRESOLVED: Kind = Kind::error("narrative-link-unresolved", "not-found");
const DUPLICATE: Kind = Kind::warning("narrative-duplicate-anchor", "duplicate");

/// What a `#` can point to within one resource, and how many of its elements, FHIR's or XHTML's, have each as their id.
pub(crate) type Anchors<'a> = FxHashMap<Cow<'a, str>, usize>;

impl<'a> Walk<'a> {
    pub(crate) fn anchors(&self, resource: Node<'a>) -> Rc<Anchors<'a>> {
        Rc::clone(self.anchors.borrow_mut().entry(resource).or_insert_with(|| {
            let mut anchors = Anchors::default();
            let ids = resource.descendants().filter(|node| node.name() == "id").filter_map(Node::value);
            ids.for_each(|id| *anchors.entry(id.into()).or_default() += 1);
            for scan in scans(resource) {
                scan.ids.into_iter().for_each(|id| *anchors.entry(id).or_default() += 1);
                scan.names.into_iter().for_each(|name| _ = anchors.entry(name).or_default());
            }
            Rc::new(anchors)
        }))
    }
}

fn scans(resource: Node<'_>) -> impl Iterator<Item = Scan<'_>> {
    resource
        .descendants()
        .filter(|node| node.type_name() == Some("xhtml"))
        .filter_map(Node::value)
        .map(Scan::of)
}

/// What follows the `#` of each hyperlink or image in a resource's narratives that starts with one.
pub(in crate::rules) fn ids_linked_from(resource: Node<'_>) -> FxHashSet<String> {
    let links = scans(resource).flat_map(|scan| scan.hyperlinks.into_iter().chain(scan.images));
    links.filter_map(|link| link.strip_prefix('#').map(str::to_owned)).collect()
}

/// The resource that an element is in or, if that is contained, its container.
fn container(node: Node<'_>) -> Node<'_> {
    let mut lineage = successors(Some(node), |node| node.parent());
    lineage.find(|node| node.resource_type().is_some() && node.name() != "contained").unwrap_or(node)
}

pub(super) fn check<'a>(walk: &Walk<'a>, div: Node<'a>, scan: &Scan<'a>) {
    let mut own = FxHashSet::with_capacity_and_hasher(scan.ids.len() + scan.names.len(), Default::default());
    if let Some(repeated) = scan.ids.iter().chain(&scan.names).filter(|anchor| !own.insert(&***anchor)).last()
    {
        walk.report(
            DUPLICATE,
            div,
            format!("more than one element of the narrative has the id or name {}", quoted(repeated)),
        );
    }
    let check_link = |what: &str, url: &str, is_there: &dyn Fn(&str) -> bool| {
        if let Some(fault) = url_fault(url) {
            walk.report(URL, div, format!("the {what} {} is not a valid URL: {fault}", quoted(url)));
        } else if url.strip_prefix('#').is_some_and(|id| !id.is_empty() && !is_there(id)) {
            walk.report(
                UNRESOLVED,
                div,
                format!("the {what} {} points to an id or anchor that is not there", quoted(url)),
            );
        }
    };
    for url in &scan.images {
        check_link("image", url, &|id| walk.anchors(container(div)).get(id).is_some_and(|&count| count > 0));
    }
    for url in &scan.hyperlinks {
        // The narratives of a Bundle are shown as one page.
        check_link("hyperlink", url, &|id| {
            own.contains(id) || walk.anchors(div.document().root()).contains_key(id)
        });
        match url.split_once(':').filter(|(_, rest)| !rest.is_empty()) {
            Some(("javascript" | "vbscript", _)) => {
                walk.report(
                    ACTIVE,
                    div,
                    format!("narrative may not run scripts, and the hyperlink {} does", quoted(url)),
                );
            }
            Some((scheme @ ("urn" | "cid"), _)) => {
                walk.report(
                    URL,
                    div,
                    format!(
                        "the hyperlink {} cannot be followed: `{scheme}:` only names things",
                        quoted(url)
                    ),
                );
            }
            _ => {}
        }
    }
}

fn url_fault(url: &str) -> Option<Cow<'static, str>> {
    if url.is_empty() {
        return Some("it is empty".into());
    }
    if let Some(data) = url.strip_prefix("data:") {
        return data_fault(data).map(Cow::Borrowed);
    }
    let is_allowed = |character: char| match character {
        ' ' | '"' | '<' | '>' | '\\' | '^' | '`' | '{' | '}' => false,
        _ => character.is_ascii_graphic() || character.is_alphanumeric(),
    };
    url.chars()
        .find(|&character| !is_allowed(character))
        .map(|it| format!("{it:?} must be percent-encoded").into())
}

/// RFC 2397.
fn data_fault(url: &str) -> Option<&'static str> {
    let Some((header, data)) = url.split_once(',').filter(|(_, data)| !data.is_empty()) else {
        return Some("it has no data after a comma");
    };
    let media_type = header.split(';').next().unwrap_or_default().trim();
    let is_base64 = || {
        let mut digits = data.bytes().filter(|byte| !byte.is_ascii_whitespace());
        let length = digits.try_fold(0, |length, byte| {
            (byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)).then_some(length + 1)
        });
        length.is_some_and(|length: usize| length.is_multiple_of(4))
    };
    if data.contains(',') {
        Some("a comma in its data must be percent-encoded")
    } else if !media_type.is_empty() && !media_type.contains('/') {
        Some("its media type must be `type/subtype`")
    } else if header.ends_with(";base64") && !is_base64() {
        Some("its data is not base64")
    } else {
        None
    }
}
