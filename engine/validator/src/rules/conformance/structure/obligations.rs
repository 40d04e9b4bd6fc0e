//! An obligation profile, which may add obligations and suggested bindings to its base, and nothing else.

use assay_definitions::{ElementDefinition, extensions};
use assay_fhir::Node;
use rustc_hash::FxHashMap;

use super::Subject;
use crate::finding::Kind;
use crate::rules::conformance::look_up;

const NOT_ALLOWED: Kind = Kind::error("obligation-profile", "invalid");
const INHERITANCE: Kind = Kind::error("obligation-inheritance", "invalid");

fn is_obligation_profile(definition: Node<'_>) -> bool {
    extensions(definition, "obligation-profile").any(|flag| flag.child_value("value") == Some("true"))
}

fn is_extension(node: Node<'_>, name: &str) -> bool {
    node.name() == "extension" && node.child_value("url").and_then(|url| url.rsplit('/').next()) == Some(name)
}

impl<'a> Subject<'_, 'a> {
    pub(super) fn check_obligations(&self) {
        extensions(self.node, "inherit-obligations").for_each(|extension| self.check_inheritance(extension));
        if !is_obligation_profile(self.node) {
            return;
        }
        if !self.is_constraint {
            return self.walk.report(
                NOT_ALLOWED,
                self.node,
                "only a constraint can be an obligation profile",
            );
        }
        let inherited: FxHashMap<&str, _> =
            self.base.elements.iter().map(|it| (it.id.as_str(), it)).collect();
        for element in self.elements("differential") {
            match element.child_value("id").and_then(|id| inherited.get(id)) {
                Some(inherited) => self.check_additions(element, inherited),
                None => self.walk.report(NOT_ALLOWED, element, "its base has no element with this id"),
            }
        }
    }

    fn check_inheritance(&self, extension: Node<'a>) {
        let look_up = |link| look_up(self.walk, link, "StructureDefinition", "what it inherits");
        let Some(other) = extension.child("value").and_then(look_up) else { return };
        let url = other.node().child_value("url").unwrap_or_default();
        if !is_obligation_profile(other.node()) {
            self.walk.report(INHERITANCE, extension, format!("{url} is not an obligation profile"));
        } else if other.node().child_value("baseDefinition") != self.node.child_value("baseDefinition") {
            self.walk.report(
                INHERITANCE,
                extension,
                format!("{url} does not have the same base as this profile"),
            );
        }
    }

    fn check_additions(&self, element: Node<'a>, inherited: &ElementDefinition) {
        for property in element.children() {
            match property.name() {
                "id" | "mustSupport" => {}
                "path" if property.value() == Some(&inherited.path) => {}
                "binding" if inherited.binding.is_some() => self.check_binding_additions(property, inherited),
                _ if is_extension(property, "obligation") => {}
                _ => self.refuse(property),
            }
        }
    }

    fn check_binding_additions(&self, binding: Node<'a>, inherited: &ElementDefinition) {
        let strength =
            inherited.binding.as_ref().and_then(|it| it.strength).map(|it| format!("{it:?}").to_lowercase());
        for property in binding.children() {
            let purpose = || {
                property
                    .child_value("purpose")
                    .or_else(|| extensions(property, "purpose").next()?.child_value("value"))
            };
            let is_allowed = match property.name() {
                "strength" => property.value() == strength.as_deref(),
                name if name == "additional" || is_extension(property, "additional-binding") => {
                    !matches!(purpose(), Some("maximum" | "required" | "extensible"))
                }
                _ => false,
            };
            if !is_allowed {
                self.refuse(property);
            }
        }
    }

    fn refuse(&self, property: Node<'a>) {
        let message =
            format!("an obligation profile cannot change what is valid, as this `{}` may", property.name());
        self.walk.report(NOT_ALLOWED, property, message);
    }
}
