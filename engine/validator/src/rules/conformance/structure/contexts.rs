//! Where an extension's definition says that it may stand.

use assay_definitions::extensions;
use assay_fhir::{FhirVersion, Node, Type};

use crate::finding::Kind;
use crate::rules::conformance::expression_fault;
use crate::walk::Walk;

const NOT_AN_EXTENSION: Kind = Kind::error("structure-context-misplaced", "invalid");
const UNKNOWN_ELEMENT: Kind = Kind::error("structure-context", "invalid");
const INVARIANT: Kind = Kind::error("structure-context-invariant", "invalid");

pub(super) fn check<'a>(walk: &Walk<'a>, definition: Node<'a>) {
    let (contexts, invariants) =
        (definition.children_named("context"), definition.children_named("contextInvariant"));
    if definition.child_value("type") != Some("Extension") {
        // A logical model with a JSON name can stand as an extension in CDS Hooks and the like.
        if !definition.descendants().any(|node| node.value().is_some_and(|url| url.ends_with("json-name"))) {
            contexts
                .chain(invariants)
                .for_each(|it| walk.report(NOT_AN_EXTENSION, it, "only an extension has a context"));
        }
        return;
    }
    let by_element = contexts.clone().filter(|context| context.child_value("type") == Some("element"));
    for context in by_element.clone() {
        // One that is limited to some versions of FHIR may name an element that this one lacks.
        if let Some(path) = context.child_value("expression")
            && extensions(context, "version-specific-use").next().is_none()
        {
            check_path(walk, context, path);
        }
    }
    let only =
        by_element.filter(|_| contexts.clone().nth(1).is_none()).find_map(|it| it.child_value("expression"));
    for invariant in invariants {
        if let Some(fault) = invariant.value().and_then(|text| expression_fault(walk, text, only)) {
            walk.report(INVARIANT, invariant, format!("the expression cannot work: {fault}"));
        }
    }
}

fn check_path<'a>(walk: &Walk<'a>, context: Node<'a>, path: &str) {
    let exists = match path.split_once('#') {
        Some((url, id)) => match walk.definitions().structure(url) {
            Ok(profile) => profile.elements.iter().any(|element| element.id == id) || is_element(walk, id),
            Err(cause) => return walk.report_unavailable(context, "the context", &cause),
        },
        None => is_element(walk, path),
    };
    if !exists {
        walk.report(UNKNOWN_ELEMENT, context, format!("FHIR {} has no element `{path}`", walk.version()));
    }
}

fn is_element(walk: &Walk<'_>, path: &str) -> bool {
    let version = walk.version();
    let mut names =
        path.split('.').map(|part| part.split(':').next().unwrap_or_default().trim_end_matches("[x]"));
    let root = match names.next().unwrap_or_default() {
        // Earlier versions describe these two only in prose.
        "CanonicalResource" if version < FhirVersion::R5 => "CodeSystem",
        "MetadataResource" if version < FhirVersion::R5 => "PlanDefinition",
        name => name,
    };
    let Some(root) = version.type_named(root) else {
        return walk.definitions().structure_definition(root).is_ok();
    };
    let step = |types: Vec<Type>, name: &str| {
        let mut inner: Vec<Type> = Vec::new();
        for ty in types {
            let found = ty.element(name).into_iter().flat_map(|element| element.types());
            let own_value = (name == "value" && ty.is_primitive()).then_some(ty);
            for ty in found.chain(own_value) {
                if !inner.contains(&ty) {
                    inner.push(ty);
                }
            }
        }
        inner
    };
    !names.fold(vec![root], step).is_empty()
}
