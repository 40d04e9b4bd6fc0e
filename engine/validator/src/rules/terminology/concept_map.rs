//! A ConceptMap's codes, against their systems and the map's scope. <https://hl7.org/fhir/conceptmap.html>

use assay_definitions::split_canonical;
use assay_fhir::Node;
use assay_terminology::{Code, Doubt};
use rustc_hash::FxHashMap;

use super::stated;
use crate::finding::Kind;
use crate::walk::Walk;

const CODE: Kind = Kind::error("concept-map-code", "code-invalid");
const DISPLAY: Kind = Kind::warning("concept-map-display", "invalid");
const SCOPE: Kind = Kind::error("concept-map-scope", "business-rule");
const PROPERTY: Kind = Kind::error("concept-map-property", "business-rule");

/// The source or the target of a group.
struct Side<'a> {
    system: &'a str,
    version: Option<&'a str>,
    scope: Option<&'a str>,
}

/// R5's properties or additional attributes, by their codes.
type Declared<'a> = FxHashMap<&'a str, Node<'a>>;

pub(super) fn check<'a>(walk: &Walk<'a>, resource: Node<'a>) {
    let [source_scope, target_scope] = ["source", "target"].map(|name| scope(walk, resource, name));
    let [properties, attributes] = ["property", "additionalAttribute"].map(|name| {
        resource
            .children_named(name)
            .filter_map(|it| Some((it.child_value("code")?, it)))
            .collect::<Declared<'a>>()
    });
    for group in resource.children_named("group") {
        let (source, target) =
            (Side::of(group, "source", source_scope), Side::of(group, "target", target_scope));
        for element in group.children_named("element") {
            source.iter().for_each(|side| side.check(walk, element));
            for mapped in element.children_named("target") {
                target.iter().for_each(|side| side.check(walk, mapped));
                mapped
                    .children_named("property")
                    .for_each(|it| check_declared(walk, it, "code", &properties));
                let others = mapped.children_named("dependsOn").chain(mapped.children_named("product"));
                others.for_each(|it| check_declared(walk, it, "attribute", &attributes));
            }
        }
    }
}

fn scope<'a>(walk: &Walk<'a>, resource: Node<'a>, side: &str) -> Option<&'a str> {
    let node = resource.child(side).or_else(|| resource.child(&format!("{side}Scope")))?;
    let canonical = node.value().or_else(|| node.child_value("reference"))?;
    let terminology = walk.inquiry.terminology;
    if terminology.has_value_set(canonical) {
        return Some(canonical);
    }
    if terminology.code_system(canonical, None).is_ok() {
        walk.report(
            SCOPE,
            node,
            format!("a map's scope must be a value set, and {canonical} is a code system"),
        );
    }
    None
}

impl<'a> Side<'a> {
    fn of(group: Node<'a>, name: &str, scope: Option<&'a str>) -> Option<Side<'a>> {
        let (system, version) = split_canonical(group.child_value(name)?);
        Some(Side {
            system,
            version: version.or_else(|| group.child_value(&format!("{name}Version"))),
            scope,
        })
    }

    /// Only a code system that is at hand in full is consulted, as in HL7's validator.
    fn check(&self, walk: &Walk<'a>, element: Node<'a>) {
        let Some((node, text)) = stated(element, "code") else { return };
        let Side { system, version, scope } = *self;
        let Some(found) =
            walk.inquiry.terminology.code_system(system, version).ok().filter(|it| it.is_whole(version))
        else {
            return walk.unchecked.add(node, text, format!("{system} is not at hand in full"), None);
        };
        let Some(concept) = found.concept(text) else {
            return walk.report(CODE, node, format!("`{text}` is not a code of {system}"));
        };
        if let Some((at, display)) = stated(element, "display").filter(|(_, it)| !concept.has_display(it)) {
            walk.report(DISPLAY, at, format!("`{display}` is not a display of `{system}#{text}`"));
        }
        let Some(scope) = scope else { return };
        match walk.inquiry.is_member(Code { system: Some(system), version, code: text }, scope, None) {
            Ok(true) => {}
            Ok(false) => {
                walk.report(SCOPE, node, format!("`{system}#{text}` is not in the map's scope, {scope}"))
            }
            Err(Doubt::Unknown(cause) | Doubt::Broken(cause)) => walk.unchecked.add(node, text, cause, None),
        }
    }
}

/// A property or attribute of a mapping, which names its declaration in `key`.
fn check_declared<'a>(walk: &Walk<'a>, holder: Node<'a>, key: &str, declared: &Declared<'a>) {
    let Some((name_node, name)) = stated(holder, key) else { return };
    let Some(declaration) = declared.get(name) else {
        return walk.report(PROPERTY, name_node, format!("the map does not declare `{name}`"));
    };
    let Some(value) = holder.child("value") else { return };
    let fault = match (
        declaration.child_value("type"),
        value.type_name(),
        declaration.child_value("system"),
        value.value(),
    ) {
        (Some(expected), Some(found), ..) if expected != found => {
            format!("`{name}` has the type {expected}, not {found}")
        }
        (Some("code"), _, system @ Some(url), Some(code))
            if walk.inquiry.is_valid(Code { system, version: None, code }) == Ok(false) =>
        {
            format!("`{code}` is not a code of {url}")
        }
        _ => return,
    };
    walk.report(PROPERTY, value, fault);
}
