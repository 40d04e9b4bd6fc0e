//! Any element of another version of FHIR can be carried as an extension:
//! <https://hl7.org/fhir/versions.html#extensions>.

use assay_fhir::{Element, FhirVersion, Node, Type};

use super::{BAD_URL, CONTENT, EXTENSION, MODIFIER, NOT_CHECKED, UNKNOWN, URL, VALUE, misplacement, uri};
use crate::walk::Walk;

pub(super) fn check<'a>(walk: &Walk<'a>, extension: Node<'a>, version: &str, path: &str) {
    let Ok(other) = version.parse::<FhirVersion>() else {
        let kind =
            if matches!(version, "1.0" | "1.4") || version.starts_with('6') { NOT_CHECKED } else { BAD_URL };
        let message = format!("there are no definitions of FHIR {version} in which to look for `{path}`");
        return walk.report(kind, extension, message);
    };
    let Some(element) = element_at(other, path) else {
        return walk.report(BAD_URL, extension, format!("FHIR {version} has no element `{path}`"));
    };
    // A backbone element that holds a modifier may be carried as one.
    let mut parts = element.types().filter(|ty| ty.is_backbone()).flat_map(Type::elements);
    let may_be_either =
        !element.is_modifier() && parts.any(|part| part.is_modifier() && part.name() != "modifierExtension");
    if let Some(fault) = misplacement(extension, element.is_modifier()).filter(|_| !may_be_either) {
        walk.report(MODIFIER, extension, fault);
    }
    check_content(walk, extension, element, &format!("`{path}` of FHIR {version}"));
}

fn element_at(version: FhirVersion, path: &str) -> Option<Element> {
    let mut names = path.split('.').map(|name| name.trim_end_matches("[x]").trim_end_matches("%5Bx%5D"));
    let first = version.type_named(names.next()?)?.element(names.next()?)?;
    names.try_fold(first, child_of)
}

fn child_of(element: Element, name: &str) -> Option<Element> {
    element.types().find_map(|ty| ty.element(name))
}

fn check_content<'a>(walk: &Walk<'a>, extension: Node<'a>, element: Element, what: &str) {
    if let Some(value) = extension.child_by(VALUE).and_then(Node::ty)
        && !element.types().any(|ty| can_carry(walk.version(), value, ty))
    {
        let names: Vec<&str> =
            element.types().map(|ty| if ty.is_backbone() { "made of parts" } else { ty.name() }).collect();
        walk.report(
            CONTENT,
            extension,
            format!("{what} is {}, and this is {}", names.join(" or "), value.name()),
        );
    }
    for part in extension.children_by(EXTENSION).filter(|_| element.types().all(Type::is_backbone)) {
        let Some(name) = part.child_value_by(URL).filter(|url| !uri::is_absolute(url)) else { continue };
        match child_of(element, name.trim_end_matches("[x]")) {
            Some(child) => check_content(walk, part, child, &format!("`{name}` in {what}")),
            None => walk.report(UNKNOWN, part, format!("{what} has no part `{name}`")),
        }
    }
}

/// Whether a value of this version can stand for one of another version's type.
fn can_carry(version: FhirVersion, value: Type, original: Type) -> bool {
    let is_address = |ty: Type| matches!(ty.name(), "uri" | "url" | "canonical");
    match original.name() {
        _ if original.is_backbone() => false,
        name if name == value.name() => true,
        // A type that this version lacks is carried in some other way.
        name if name == "Resource" || version.type_named(name).is_none() => true,
        _ if is_address(original) => is_address(value) || value.name() == "Reference",
        _ => original.is_primitive() && value.is_primitive() && original.system_type() == value.system_type(),
    }
}
