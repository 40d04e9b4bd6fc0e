//! A StructureDefinition as a whole: what it derives from, and whether a snapshot can be made of it.

mod compliance;
mod constraints;
mod contexts;
mod elements;
mod obligations;
mod types;

use std::sync::Arc;

use assay_definitions::{CORE, ElementDefinition, Handle, Place, Structure, Unavailable};
use assay_fhir::Node;
use rustc_hash::FxHashMap;

use crate::finding::Kind;
use crate::walk::Walk;

const TYPE: Kind = Kind::error("structure-type", "invalid");
const DERIVATION: Kind = Kind::error("structure-derivation", "invalid");
const NO_SNAPSHOT: Kind = Kind::error("structure-snapshot", "processing");
const DIFFERENTIAL: Kind = Kind::error("structure-differential", "business-rule");
const EXTENSION_URL: Kind = Kind::error("structure-extension-url", "invalid");

/// The definition that is being checked.
struct Subject<'w, 'a> {
    walk: &'w Walk<'a>,
    node: Node<'a>,
    base: Arc<Structure>,
    is_constraint: bool,
    is_logical: bool,
}

/// One element of a differential or a snapshot, as it stands in the document and as it is read.
struct Listed<'a> {
    node: Node<'a>,
    definition: ElementDefinition,
    in_snapshot: bool,
}

pub(super) fn check<'a>(walk: &Walk<'a>, node: Node<'a>) {
    check_type(walk, node);
    contexts::check(walk, node);
    let Some((link, canonical)) = node.child("baseDefinition").and_then(|it| Some((it, it.value()?))) else {
        return;
    };
    let base = match walk.definitions().structure(canonical) {
        Ok(base) => base,
        Err(cause) => return walk.report_unavailable(link, "the differential", &cause),
    };
    let Some(copy) = Handle::copy_of(node) else { return };
    let is_constraint = node.child_value("derivation") == Some("constraint");
    let subject =
        Subject { walk, node, base, is_constraint, is_logical: node.child_value("kind") == Some("logical") };
    subject.check_derivation();
    for (name, in_snapshot) in [("differential", false), ("snapshot", true)] {
        let read = subject.elements(name).zip(ElementDefinition::read_all(&copy, name));
        let list: Vec<Listed<'a>> =
            read.map(|(node, definition)| Listed { node, definition, in_snapshot }).collect();
        for element in &list {
            subject.check_element(element);
            subject.check_types(element);
        }
        subject.check_constraints(&list);
    }
    if is_constraint {
        subject.check_snapshot(&copy);
    }
    subject.check_extension_url();
    subject.check_obligations();
}

fn check_type<'a>(walk: &Walk<'a>, definition: Node<'a>) {
    let Some((node, name)) = definition.child("type").and_then(|it| Some((it, it.value()?))) else { return };
    let is_fhirs_own = definition.child_value("url").and_then(|url| url.strip_prefix(CORE)) == Some(name);
    let fault = if name.contains(':') {
        (definition.child_value("kind") != Some("logical"))
            .then_some("only a logical model can have a URL as its type")
    } else if is_fhirs_own {
        None
    } else if walk.definitions().structure_definition(name).is_ok() {
        (definition.child_value("derivation") != Some("constraint"))
            .then_some("FHIR defines this type, so it can only be constrained")
    } else {
        Some("FHIR defines no such type, and any other must be a URL")
    };
    fault.into_iter().for_each(|fault| walk.report(TYPE, node, fault));
}

impl<'a> Subject<'_, 'a> {
    fn elements(&self, list: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.node.child(list).into_iter().flat_map(|list| list.children_named("element"))
    }

    fn check_derivation(&self) {
        let report = |message: String| self.walk.report(DERIVATION, self.node, message);
        let base = self.base.resource.node();
        if self.node.child("derivation").is_none() {
            return report("it has a base definition, so it must say how it derives from it".into());
        }
        if let (Some(kind), Some(inherited)) = (self.node.child_value("kind"), base.child_value("kind"))
            && kind != inherited
            && (self.is_constraint || base.child_value("abstract") != Some("true"))
        {
            report(format!("its kind is {kind}, and that of its base is {inherited}"));
        }
        if !self.is_constraint && self.node.child_value("type") == Some(&self.base.type_name) {
            report(format!("it specializes {}, so it must define another type", self.base.type_name));
        }
    }

    fn check_snapshot(&self, copy: &Handle) {
        let generated = self.walk.definitions().generate_snapshot(copy);
        match generated.structure {
            Ok(snapshot) => {
                self.check_required_bindings(&snapshot);
                self.check_compliance(&snapshot);
            }
            Err(Unavailable::Broken { cause, .. }) => {
                self.walk.report(NO_SNAPSHOT, self.node, format!("no snapshot can be made: {cause}"));
            }
            Err(missing) => self.walk.report_unavailable(self.node, "the differential", &missing),
        }
        let differential: Vec<Node<'a>> = self.elements("differential").collect();
        let by_id: FxHashMap<_, _> = self.elements("snapshot").map(|it| (it.child_value("id"), it)).collect();
        for objection in generated.objections {
            let element = match objection.place {
                Place::Whole => None,
                Place::Element(index) => differential.get(index),
                Place::Outcome(index) => {
                    differential.get(index).map(|it| by_id.get(&it.child_value("id")).unwrap_or(it))
                }
            };
            self.walk.report(DIFFERENTIAL, *element.unwrap_or(&self.node), objection.message);
        }
    }

    /// An extension that derives from another keeps that one's URL.
    fn check_extension_url(&self) {
        let is_first = self.base.type_name == "Extension" && !self.base.is_profile;
        let Some(url) = self.node.child_value("url").filter(|_| is_first) else { return };
        let element =
            self.elements("differential").find(|it| it.child_value("path") == Some("Extension.url"));
        let message = match element.and_then(|element| element.child_value("fixed")) {
            Some(fixed) if fixed == url => return,
            Some(fixed) => {
                format!("`Extension.url` is fixed to {fixed}, and must be the definition's own URL")
            }
            None => format!("`Extension.url` must be fixed to {url}"),
        };
        self.walk.report(EXTENSION_URL, self.node, message);
    }
}
