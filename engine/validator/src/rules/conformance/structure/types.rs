//! An element's types: the profiles that it puts on them, and the constraints that make sense for them.

use assay_definitions::{Structure, TypeRef, extensions, is_bindable};
use assay_fhir::{Name, Node, Type};

use super::{Listed, Subject};
use crate::finding::Kind;

const IRRELEVANT: Kind = Kind::error("structure-constraint-type", "business-rule");
const PROFILE: Kind = Kind::error("structure-type-profile", "invalid");
const TARGET: Kind = Kind::error("structure-target-profile", "invalid");
const NOT_A_VALUE_SET: Kind = Kind::error("structure-binding", "business-rule");
const UNKNOWN_PROFILE: Kind = Kind::not_checked("structure-profile-missing");

type Applies = fn(Type) -> bool;

/// Each property or extension that limits a value, and the types that it can limit.
const LIMITS: [(&str, Applies); 7] = [
    ("binding", |ty| is_bindable(ty) || matches!(ty.name(), "Range" | "Extension")),
    ("maxLength", has_length),
    ("minLength", has_length),
    ("minValue", has_range),
    ("maxValue", has_range),
    ("maxDecimalPlaces", |ty| has_range(ty) && !is_any_of(ty, &["integer", "integer64", "date", "Count"])),
    ("maxSize", |ty| is_any_of(ty, &["base64Binary", "Attachment"])),
];

fn is_any_of(ty: Type, names: &[&str]) -> bool {
    ty.ancestry().any(|ancestor| names.contains(&ancestor.name()))
}

/// FHIR's own definitions also point canonicals at a few resources that have no URL.
fn is_canonical(ty: Type) -> bool {
    let is_named_so = ty.name().ends_with("Definition") || ty.name() == "NamingSystem";
    ty.is_resource() && (ty.is_abstract() || is_named_so || ty.element("url").is_some())
}

fn has_length(ty: Type) -> bool {
    ty.is_primitive() && !is_any_of(ty, &["boolean", "base64Binary", "xhtml"])
}

fn has_range(ty: Type) -> bool {
    is_any_of(
        ty,
        &["integer", "integer64", "decimal", "instant", "date", "dateTime", "time", "Quantity", "Money"],
    )
}

impl<'a> Subject<'_, 'a> {
    pub(super) fn check_types(&self, element: &Listed<'a>) {
        self.check_limits(element);
        if let Some(binding) = element.node.child("binding") {
            self.check_value_set(binding, element);
        }
        for ty in element.node.children_named("type") {
            let Some(code) = ty.child_value("code") else { continue };
            for (link, profile) in ty.children_named("profile").filter_map(|link| self.profile(link)) {
                self.check_profile(link, &profile, code, &element.definition.path);
            }
            let has_targets = matches!(code, "Reference" | "CodeableReference" | "canonical");
            if !has_targets && ty.child("targetProfile").is_some() {
                self.walk.report(
                    TARGET,
                    element.node,
                    format!("a {code} refers to nothing, so it has no target profile"),
                );
            }
            for (link, target) in
                ty.children_named("targetProfile").filter(|_| has_targets).filter_map(|it| self.profile(it))
            {
                self.check_target(link, &target, code);
            }
        }
    }

    fn check_limits(&self, Listed { node, definition, .. }: &Listed<'a>) {
        let codes: Vec<&str> = match definition.path.contains('.') {
            true => definition.types.iter().map(|TypeRef { code, .. }| code.as_str()).collect(),
            false => vec![&definition.path],
        };
        // Nothing is known of what a logical model's own types allow.
        let types: Option<Vec<Type>> =
            codes.iter().map(|code| self.walk.version().type_named(code)).collect();
        let Some(types) = types.filter(|types| !types.is_empty()) else { return };
        for (name, applies) in LIMITS {
            let is_stated = node.child(name).is_some() || extensions(*node, name).next().is_some();
            if is_stated && !types.iter().copied().any(applies) {
                self.walk.report(
                    IRRELEVANT,
                    *node,
                    format!("`{name}` means nothing for {}", codes.join(" or ")),
                );
            }
        }
    }

    fn check_value_set(&self, binding: Node<'a>, element: &Listed<'a>) {
        let Some(url) = element.definition.binding.as_ref().and_then(|it| it.value_set.as_deref()) else {
            return;
        };
        let exists = |resource_type: &&str| self.walk.definitions().resource(resource_type, url).is_ok();
        let found = ["ValueSet", "CodeSystem", "StructureDefinition", "ConceptMap"].into_iter().find(exists);
        if let Some(other) = found.filter(|found| *found != "ValueSet") {
            self.walk.report(
                NOT_A_VALUE_SET,
                binding,
                format!("{url} is a {other}, and a binding needs a ValueSet"),
            );
        }
    }

    fn profile(&self, link: Node<'a>) -> Option<(Node<'a>, std::sync::Arc<Structure>)> {
        match self.walk.definitions().structure(link.value()?) {
            Ok(profile) => Some((link, profile)),
            // A fault in another definition is reported when that one is validated.
            Err(cause) => {
                self.walk.report(
                    UNKNOWN_PROFILE,
                    link,
                    format!("whether the profile fits is not checked: {cause}"),
                );
                None
            }
        }
    }

    fn check_profile(&self, link: Node<'a>, profile: &Structure, code: &str, path: &str) {
        let (url, profiled) = (&profile.url, profile.type_name.as_str());
        let (Some(ty), Some(name)) = (self.walk.version().type_named(profiled), Name::lookup(code)) else {
            return;
        };
        // It names one of the profile's elements, which has a type of its own.
        if extensions(link, "elementdefinition-profile-element").next().is_some() {
            return;
        }
        let is_modifier = profile.elements[0].is_modifier == Some(true);
        let message = if !ty.is_a(name) {
            format!("{url} is for {profiled}, and the element's type is {code}")
        } else if profiled != "Extension" || is_modifier == path.ends_with(".modifierExtension") {
            return;
        } else if is_modifier {
            format!("{url} is a modifier, so it belongs in `modifierExtension`")
        } else {
            format!("{url} is not a modifier, so it belongs in `extension`")
        };
        self.walk.report(PROFILE, link, message);
    }

    fn check_target(&self, link: Node<'a>, target: &Structure, code: &str) {
        let ty = self.walk.version().type_named(&target.type_name);
        let is_resource = target.resource.node().child_value("kind") == Some("resource");
        let needed = match code {
            "canonical" if !ty.is_none_or(is_canonical) => "a resource with a canonical URL",
            _ if is_resource || (self.is_logical && ty.is_none()) => return,
            _ => "a resource",
        };
        self.walk.report(
            TARGET,
            link,
            format!("{} is for {}, and a {code} refers to {needed}", target.url, target.type_name),
        );
    }
}
