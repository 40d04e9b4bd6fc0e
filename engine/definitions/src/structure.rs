use assay_fhir::{FhirVersion, Node};

use crate::{CORE, ElementDefinition, Handle, corrections};

/// What validation reads of a StructureDefinition, whatever its version of FHIR.
#[derive(Clone, Debug)]
pub struct Structure {
    pub url: String,
    pub version: Option<String>,
    /// The type that it defines or constrains.
    pub type_name: String,
    pub base: Option<String>,
    /// It constrains a type, rather than defines one.
    pub is_profile: bool,
    /// Where an extension may stand.
    pub contexts: Vec<Context>,
    pub context_invariants: Vec<String>,
    /// The snapshot, with the root first.
    pub elements: Vec<ElementDefinition>,
    /// The paths in its differential that name no element, and so constrain nothing.
    pub unknown_paths: Vec<String>,
    pub resource: Handle,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Context {
    pub kind: ContextKind,
    pub expression: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContextKind {
    Element,
    Extension,
    FhirPath,
}

impl Structure {
    pub(crate) fn has_snapshot(handle: &Handle) -> bool {
        handle.node().child("snapshot").and_then(|snapshot| snapshot.child("element")).is_some()
    }

    /// With the snapshot that it was published with.
    pub(crate) fn read(handle: &Handle) -> Structure {
        let mut elements = ElementDefinition::read_all(handle, "snapshot");
        if handle.is_built_in() && handle.node().document().version() == Some(FhirVersion::R4) {
            elements.iter_mut().for_each(corrections::correct_r4);
        }
        Structure { elements, ..Structure::without_elements(handle) }
    }

    pub(crate) fn without_elements(handle: &Handle) -> Structure {
        let resource = handle.node();
        let text = |name| resource.child_value(name).map(str::to_owned);
        // Some profiles of FHIR's types call themselves specializations, or say nothing.
        let own_type = text("type").filter(|name| {
            resource.document().version().is_some_and(|version| version.type_named(name).is_some())
        });
        let redefines = own_type.is_some_and(|name| text("url") != Some(format!("{CORE}{name}")))
            && resource.child_value("kind") != Some("logical");
        Structure {
            url: text("url").unwrap_or_default(),
            version: text("version"),
            type_name: text("type").unwrap_or_default(),
            base: text("baseDefinition"),
            is_profile: redefines || resource.child_value("derivation") == Some("constraint"),
            contexts: resource
                .children_named("context")
                .filter_map(|context| Context::read(context, resource))
                .collect(),
            context_invariants: resource
                .children_named("contextInvariant")
                .filter_map(Node::value)
                .map(str::to_owned)
                .collect(),
            elements: Vec::new(),
            unknown_paths: Vec::new(),
            resource: handle.clone(),
        }
    }
}

impl Context {
    /// STU3 has one kind for all of a definition's contexts.
    fn read(context: Node<'_>, definition: Node<'_>) -> Option<Context> {
        let kind = match context.child_value("type").or_else(|| definition.child_value("contextType")) {
            Some("extension") => ContextKind::Extension,
            Some("fhirpath") => ContextKind::FhirPath,
            _ => ContextKind::Element,
        };
        Some(Context {
            kind,
            expression: context.value().or_else(|| context.child_value("expression"))?.to_owned(),
        })
    }
}
