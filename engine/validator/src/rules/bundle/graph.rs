//! Documents and messages, whose entries are a graph that hangs on the first:
//! <https://hl7.org/fhir/documents.html#content>, <https://hl7.org/fhir/messaging.html#basic>.

use assay_fhir::{FhirVersion, Node, NodeId, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::finding::Kind;
use crate::rules::primitive::quoted;
use crate::rules::reference::address::Restful;
use crate::rules::reference::holdings::{Holdings, Matches};
use crate::rules::reference::{AMBIGUOUS, near_miss};
use crate::rules::uri::is_absolute;
use crate::walk::Walk;

const FIRST_ENTRY: Kind = Kind::error("bundle-first-entry", "invalid");
const UNRESOLVED: Kind = Kind::error("bundle-reference-unresolved", "not-found");
const FRAGMENT: Kind = Kind::error("bundle-fragment", "not-found");

const NARRATIVE_LINK: &str = "http://hl7.org/fhir/StructureDefinition/narrativeLink";

pub(super) struct Shape {
    name: &'static str,
    head: &'static str,
    /// The head's references that must resolve, each as its owner's name and its own. The head's name is `resource`.
    required: &'static [(&'static str, &'static str)],
    unreachable: Kind,
}

pub(super) const DOCUMENT: Shape = Shape {
    name: "document",
    head: "Composition",
    required: &[
        ("resource", "subject"),
        ("resource", "author"),
        ("resource", "encounter"),
        ("resource", "custodian"),
        ("attester", "party"),
        ("event", "detail"),
        ("section", "author"),
        ("section", "focus"),
        ("section", "entry"),
    ],
    unreachable: Kind::error("bundle-document-unreachable", "invalid"),
};

pub(super) const MESSAGE: Shape = Shape {
    name: "message",
    head: "MessageHeader",
    required: &[("resource", "focus")],
    unreachable: Kind::warning("bundle-message-unreachable", "invalid"),
};

struct Graph<'w, 'a> {
    walk: &'w Walk<'a>,
    bundle: Node<'a>,
    shape: &'w Shape,
    holdings: &'w Holdings<'a>,
    /// Each resource's, whichever way the link points.
    neighbours: FxHashMap<Node<'a>, Vec<Node<'a>>>,
}

pub(super) fn check<'a>(walk: &Walk<'a>, bundle: Node<'a>, shape: &Shape) {
    let demand = || format!("a {} must start with a {}", shape.name, shape.head);
    let first = bundle.child("entry");
    let Some(head) = first.and_then(|entry| entry.child("resource")) else {
        return walk.report(FIRST_ENTRY, first.unwrap_or(bundle), demand());
    };
    if head.resource_type() != Some(shape.head) {
        walk.report(
            FIRST_ENTRY,
            head,
            format!("{}, and not {}", demand(), head.resource_type().unwrap_or("this")),
        );
    }
    let holdings = walk.holdings(bundle);
    let mut graph = Graph { walk, bundle, shape, holdings: &holdings, neighbours: FxHashMap::default() };
    let entries =
        || bundle.children_named("entry").filter_map(|entry| Some((entry, entry.child("resource")?)));
    for (entry, resource) in entries() {
        let is_head = resource == head && head.resource_type() == Some(shape.head);
        graph.follow_links(resource, resource, entry.child_value("fullUrl"), is_head);
    }
    let stylesheets =
        super::links(bundle, "stylesheet").filter_map(|(_, url)| holdings.find_by_type_and_id(url));
    let reached = graph.reach(stylesheets.map(|found| found.first).chain([head]).collect());
    for (entry, _) in entries().filter(|(_, resource)| !reached.contains(&resource.id())) {
        walk.report(
            shape.unreachable,
            entry,
            format!("no chain of references joins this entry to the {}", shape.head),
        );
    }
}

impl<'a> Graph<'_, 'a> {
    fn follow_links(&mut self, resource: Node<'a>, parent: Node<'a>, full_url: Option<&str>, in_head: bool) {
        // A Bundle within has its own graph.
        for node in parent.children().filter(|_| parent.resource_type() != Some("Bundle")) {
            if let Some(address) = address(node).filter(|address| !address.starts_with('#')) {
                let is_required = in_head && self.shape.required.contains(&(parent.name(), node.name()));
                if let Some(target) = self.resolve(node, address, full_url, is_required) {
                    self.neighbours.entry(resource).or_default().push(target);
                    self.neighbours.entry(target).or_default().push(resource);
                }
            }
            self.follow_links(resource, node, full_url, in_head && node.resource_type().is_none());
        }
    }

    fn resolve(
        &self,
        link: Node<'a>,
        url: &str,
        full_url: Option<&str>,
        is_required: bool,
    ) -> Option<Node<'a>> {
        let (address, fragment) = url.split_once('#').unwrap_or((url, ""));
        let report = |kind, message: String| match is_required {
            true => self.walk.report(kind, link, message),
            false => self.walk.report(kind, self.bundle, format!("at {}, {message}", link.path())),
        };
        let apparent = || self.holdings.find_by_type_and_id(address);
        // STU3 let the type and id decide.
        let found = self
            .holdings
            .find(address, full_url)
            .or_else(|| apparent().filter(|_| self.walk.version() == FhirVersion::Stu3));
        match found {
            Some(Matches { first, count: 1 }) => {
                if !fragment.is_empty() && is_absolute(address) {
                    let count = self.walk.anchors(first).get(fragment).copied().unwrap_or(0);
                    let is_narrative_link =
                        link.parent().and_then(|it| it.child_value("url")) == Some(NARRATIVE_LINK);
                    if count > 1 || (count == 0 && is_narrative_link) {
                        report(
                            FRAGMENT,
                            format!(
                                "{} must be the id of one element of its entry, and is that of {count}",
                                quoted(fragment)
                            ),
                        );
                    }
                }
                return Some(first);
            }
            Some(Matches { count, .. }) => {
                report(AMBIGUOUS, format!("{} must match one entry, and matches {count}", quoted(address)))
            }
            None if apparent().is_some() => report(UNRESOLVED, near_miss(address)),
            None if is_required && !self.may_be_elsewhere(address) => {
                report(
                    UNRESOLVED,
                    format!("{} must be an entry of the {}, and is not", quoted(address), self.shape.name),
                );
            }
            None => {}
        }
        None
    }

    /// A definition need not travel along, and a relative address of no known type cannot be judged.
    fn may_be_elsewhere(&self, address: &str) -> bool {
        let is_definition =
            |ty: Type| ["url", "status", "publisher"].iter().all(|name| ty.element(name).is_some());
        let restful = Restful::parse(address, self.walk.version());
        match is_absolute(address) {
            true => restful.is_some_and(|restful| is_definition(restful.ty)),
            false => restful.is_none(),
        }
    }

    fn reach(&self, mut pending: Vec<Node<'a>>) -> FxHashSet<NodeId> {
        let mut reached = FxHashSet::default();
        while let Some(resource) = pending.pop() {
            if reached.insert(resource.id()) {
                pending.extend(self.neighbours.get(&resource).into_iter().flatten());
            }
        }
        reached
    }
}

/// Where an element points, unless it names a system, an extension or an endpoint.
fn address(node: Node<'_>) -> Option<&str> {
    match (node.type_name()?, node.parent()?.type_name()?, node.name()) {
        ("Reference", ..) => node.child_value("reference"),
        (_, _, "system" | "endpoint")
        | (_, "Extension", "url")
        | (_, "Meta", "profile")
        | (_, "Endpoint", "address") => None,
        ("uri" | "url", ..) => node.value(),
        _ => None,
    }
}
