//! What validation reads of an ElementDefinition. In a differential, whatever is absent is inherited.

mod binding;
mod slicing;
mod type_ref;

use assay_fhir::Node;

pub use self::binding::{AdditionalBinding, Binding, Strength};
pub use self::slicing::{Discriminator, DiscriminatorKind, Slicing, SlicingRules};
pub use self::type_ref::TypeRef;
use crate::Handle;

#[derive(Clone, Debug)]
pub struct ElementDefinition {
    pub id: String,
    pub path: String,
    pub slice_name: Option<String>,
    /// The path of the element of FHIR's own type that it constrains.
    pub base_path: Option<String>,
    pub base_max: Option<Max>,
    pub min: Option<u32>,
    pub max: Option<Max>,
    pub types: Vec<TypeRef>,
    pub content_reference: Option<String>,
    pub slicing: Option<Slicing>,
    pub fixed: Option<Handle>,
    pub pattern: Option<Handle>,
    pub min_value: Option<Handle>,
    pub max_value: Option<Handle>,
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    pub max_decimal_places: Option<u32>,
    /// In bytes, of an attachment or of base64.
    pub max_size: Option<u64>,
    pub regex: Option<String>,
    pub constraints: Vec<Constraint>,
    pub binding: Option<Binding>,
    pub must_have_value: Option<bool>,
    pub value_alternatives: Vec<String>,
    pub must_support: Option<bool>,
    pub is_modifier: Option<bool>,
    /// The element as it was last written, for whatever is not read here.
    pub source: Handle,
    /// Where a snapshot was made here, the elements that it was written over, the oldest first.
    pub earlier_sources: Vec<Handle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Max {
    Count(u32),
    Unbounded,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub key: String,
    pub is_error: bool,
    pub is_best_practice: bool,
    pub human: String,
    pub expression: Option<String>,
    /// The canonical URL of the definition that it first stood in.
    pub source: Option<String>,
}

impl ElementDefinition {
    /// The elements of a StructureDefinition's `snapshot` or `differential`.
    pub fn read_all(definition: &Handle, list: &str) -> Vec<ElementDefinition> {
        let elements =
            definition.node().child(list).into_iter().flat_map(|list| list.children_named("element"));
        elements.map(|element| ElementDefinition::read(definition, element)).collect()
    }

    pub(crate) fn read_root(definition: &Handle, list: &str) -> Option<ElementDefinition> {
        let first = definition.node().child(list)?.child("element")?;
        Some(ElementDefinition::read(definition, first)).filter(|first| !first.path.contains('.'))
    }

    fn read(definition: &Handle, element: Node<'_>) -> ElementDefinition {
        let text = |name| element.child_value(name).map(str::to_owned);
        let flag = |name| element.child_value(name).map(|value| value == "true");
        let held = |name| element.child(name).map(|value| definition.to(value));
        let base = element.child("base");
        let own_regex = extension_value(element, "regex");
        let regex =
            own_regex.or_else(|| element.children_named("type").find_map(|ty| extension_value(ty, "regex")));
        ElementDefinition {
            id: text("id").unwrap_or_default(),
            path: text("path").unwrap_or_default(),
            slice_name: text("sliceName"),
            base_path: base.and_then(|base| base.child_value("path")).map(str::to_owned),
            base_max: base.and_then(Max::read),
            min: element.child_value("min").and_then(|min| min.parse().ok()),
            max: Max::read(element),
            types: TypeRef::read_all(element),
            content_reference: text("contentReference"),
            slicing: element.child("slicing").map(Slicing::read),
            fixed: held("fixed"),
            pattern: held("pattern"),
            min_value: held("minValue"),
            max_value: held("maxValue"),
            min_length: extension_value(element, "minLength").and_then(|length| length.parse().ok()),
            max_length: element.child_value("maxLength").and_then(|length| length.parse().ok()),
            max_decimal_places: extension_value(element, "maxDecimalPlaces")
                .and_then(|places| places.parse().ok()),
            max_size: extension_value(element, "maxSize")
                .and_then(|size| size.split('.').next()?.parse().ok()),
            regex: regex.map(str::to_owned),
            constraints: element.children_named("constraint").map(Constraint::read).collect(),
            binding: element.child("binding").map(Binding::read),
            must_have_value: r5_values(element, "mustHaveValue").first().map(|value| value == "true"),
            value_alternatives: r5_values(element, "valueAlternatives"),
            must_support: flag("mustSupport"),
            is_modifier: flag("isModifier"),
            source: definition.to(element),
            earlier_sources: Vec::new(),
        }
    }

    /// Its extensions whose URL ends in this name, with those that it inherits after its own.
    pub fn extensions(&self, name: &str) -> impl Iterator<Item = Node<'_>> {
        let sources = [&self.source].into_iter().chain(self.earlier_sources.iter().rev());
        sources.flat_map(move |source| extensions(source.node(), name))
    }

    /// The last part of its path.
    pub fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }
}

impl Max {
    fn read(holder: Node<'_>) -> Option<Max> {
        match holder.child_value("max")? {
            "*" => Some(Max::Unbounded),
            count => count.parse().ok().map(Max::Count),
        }
    }
}

impl Constraint {
    fn read(constraint: Node<'_>) -> Constraint {
        let text = |name| constraint.child_value(name).map(str::to_owned);
        Constraint {
            key: text("key").unwrap_or_default(),
            is_error: constraint.child_value("severity") != Some("warning"),
            is_best_practice: extension_value(constraint, "elementdefinition-bestpractice") == Some("true"),
            human: text("human").unwrap_or_default(),
            expression: text("expression"),
            source: text("source"),
        }
    }
}

/// An element of R5's, or the extension that carries it in earlier versions.
fn r5_values(element: Node<'_>, name: &str) -> Vec<String> {
    let is_carrier = |extension: &Node<'_>| {
        let url = extension.child_value("url").and_then(|url| url.strip_suffix(name));
        url.is_some_and(|url| url.ends_with("/extension-ElementDefinition."))
    };
    let carried = element.children_named("extension").filter(is_carrier).filter_map(|it| it.child("value"));
    element.children_named(name).chain(carried).filter_map(Node::value).map(str::to_owned).collect()
}

/// The extensions whose URL ends in this name.
pub fn extensions<'d>(holder: Node<'d>, name: &str) -> impl Iterator<Item = Node<'d>> {
    let is_named = move |extension: &Node<'_>| {
        extension.child_value("url").and_then(|url| url.rsplit('/').next()) == Some(name)
    };
    holder.children_named("extension").filter(is_named)
}

fn extension_value<'d>(holder: Node<'d>, name: &str) -> Option<&'d str> {
    extensions(holder, name).next()?.child_value("value")
}
