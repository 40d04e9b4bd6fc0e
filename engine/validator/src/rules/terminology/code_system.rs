//! A CodeSystem's codes, its count, its value set and what it supplements.
//! <https://hl7.org/fhir/codesystem.html>

use assay_definitions::split_canonical;
use assay_fhir::Node;
use assay_terminology::concepts_of;
use rustc_hash::FxHashSet;

use super::{properties, stated};
use crate::finding::Kind;
use crate::walk::Walk;

const DUPLICATE: Kind = Kind::error("code-system-duplicate", "business-rule");
const COUNT: Kind = Kind::error("code-system-count", "invalid");
const CONTENT: Kind = Kind::error("code-system-content", "invalid");
const ODD_CONTENT: Kind = Kind::warning("code-system-content-warning", "invalid");
const SUPPLEMENT: Kind = Kind::error("code-system-supplement", "business-rule");
const SUPPLEMENT_NOT_CHECKED: Kind = Kind::not_checked("code-system-supplement-not-checked");
const VALUE_SET: Kind = Kind::error("code-system-value-set", "business-rule");

pub(super) fn check<'a>(walk: &Walk<'a>, resource: Node<'a>) {
    let (mut codes, mut count) = (FxHashSet::default(), 0);
    for concept in concepts_of(resource) {
        count += 1;
        if let Some(code) = concept.child_value("code").filter(|&code| !codes.insert(code)) {
            walk.report(DUPLICATE, concept, format!("the code `{code}` is defined twice"));
        }
    }
    check_content(walk, resource, count);
    check_supplement(walk, resource);
    check_value_set(walk, resource, count);
    properties::check(walk, resource);
}

fn stated_count(resource: Node<'_>) -> Option<(Node<'_>, usize)> {
    stated(resource, "count").and_then(|(node, count)| Some((node, count.parse().ok()?)))
}

fn check_content<'a>(walk: &Walk<'a>, resource: Node<'a>, count: usize) {
    let content = resource.child_value("content").unwrap_or_default();
    match (content, resource.child("concept")) {
        ("not-present", Some(first)) => {
            walk.report(CONTENT, first, "the content is `not-present`, and here is a concept")
        }
        ("complete", None) => {
            walk.report(ODD_CONTENT, resource, "the content is `complete`, and there are no concepts")
        }
        _ => {}
    }
    match (content, stated_count(resource)) {
        ("complete", Some((node, total))) if total != count => {
            walk.report(
                COUNT,
                node,
                format!("the count is {total}, and the complete content has {count} concepts"),
            );
        }
        ("fragment" | "example", Some((node, total))) if total <= count => {
            walk.report(
                ODD_CONTENT,
                node,
                format!("the count of the whole is {total}, and this part alone has {count} concepts"),
            );
        }
        _ => {}
    }
}

fn check_supplement<'a>(walk: &Walk<'a>, resource: Node<'a>) {
    let content = stated(resource, "content");
    let Some((supplements, canonical)) = stated(resource, "supplements") else {
        if let Some((node, "supplement")) = content {
            walk.report(SUPPLEMENT, node, "a supplement must name its code system in `supplements`");
        }
        return;
    };
    if let Some((node, _)) = content.filter(|&(_, content)| content != "supplement") {
        walk.report(
            SUPPLEMENT,
            node,
            "the content must be `supplement`, since this supplements a code system",
        );
    }
    if let Some(node) = resource.child("caseSensitive") {
        walk.report(
            SUPPLEMENT,
            node,
            "only the code system that is supplemented can say whether case matters",
        );
    }
    let (url, version) = split_canonical(canonical);
    let Some(base) =
        walk.inquiry.terminology.code_system(url, version).ok().filter(|it| it.is_whole(version))
    else {
        return walk.report(
            SUPPLEMENT_NOT_CHECKED,
            supplements,
            format!("the concepts are not checked: {canonical} is not at hand in full"),
        );
    };
    if let Some((node, count)) = stated_count(resource) {
        let total =
            stated_count(base.resource()).map_or_else(|| concepts_of(base.resource()).count(), |it| it.1);
        if count != total {
            walk.report(COUNT, node, format!("the count is {count}, and that of {url} is {total}"));
        }
    }
    for concept in resource.children_named("concept") {
        if let Some(code) = concept.child_value("code").filter(|code| base.concept(code).is_none()) {
            walk.report(
                SUPPLEMENT,
                concept,
                format!("`{code}` is not a code of {url}, and a supplement cannot add one"),
            );
        }
    }
}

/// `valueSet` names the value set of all its codes.
fn check_value_set<'a>(walk: &Walk<'a>, resource: Node<'a>, count: usize) {
    let Some(canonical) = resource.child_value("valueSet") else { return };
    let Ok(found) = walk.definitions().resource("ValueSet", canonical) else { return };
    let value_set = found.node();
    // Another version may well differ.
    if split_canonical(canonical).1.is_some_and(|version| value_set.child_value("version") != Some(version)) {
        return;
    }
    let includes: Vec<Node<'_>> =
        value_set.children_named("compose").flat_map(|it| it.children_named("include")).collect();
    let expanded =
        value_set.child("expansion").map(|it| it.descendants().filter(|it| it.name() == "contains").count());
    let fault = match includes[..] {
        [only] if only.child_value("system") != resource.child_value("url") => "includes another system",
        [only] if ["concept", "filter", "valueSet"].iter().any(|name| only.child(name).is_some()) => {
            "includes only some of them"
        }
        [_] if expanded.is_some_and(|expanded| expanded != count) => "is expanded to another number of codes",
        [_] => return,
        _ => "does not have exactly one include",
    };
    walk.report(
        VALUE_SET,
        resource,
        format!("{canonical} must be the value set of all its codes, and {fault}"),
    );
}
