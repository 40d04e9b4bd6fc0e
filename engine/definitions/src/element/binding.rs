//! The value sets that an element is bound to.

use assay_fhir::Node;

use super::extensions;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub strength: Option<Strength>,
    pub value_set: Option<String>,
    /// What an extensible binding may be extended within.
    pub max_value_set: Option<String>,
    /// Also those of the `additional-binding` extension.
    pub additional: Vec<AdditionalBinding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Example,
    Preferred,
    Extensible,
    Required,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdditionalBinding {
    pub purpose: String,
    pub value_set: String,
    /// It applies only in some contexts of use.
    pub has_usage: bool,
    /// One repetition that meets it is enough.
    pub any: bool,
}

impl Binding {
    pub(super) fn read(binding: Node<'_>) -> Binding {
        let limit = extensions(binding, "elementdefinition-maxValueSet").next();
        let additional =
            binding.children_named("additional").chain(extensions(binding, "additional-binding"));
        let additional =
            additional.chain(extensions(binding, "extension-ElementDefinition.binding.additional"));
        Binding {
            strength: binding.child_value("strength").and_then(|strength| match strength {
                "required" => Some(Strength::Required),
                "extensible" => Some(Strength::Extensible),
                "preferred" => Some(Strength::Preferred),
                "example" => Some(Strength::Example),
                _ => None,
            }),
            value_set: binding.child("valueSet").and_then(canonical),
            max_value_set: limit.and_then(|limit| canonical(limit.child("value")?)),
            additional: additional.filter_map(AdditionalBinding::read).collect(),
        }
    }
}

impl AdditionalBinding {
    /// R5's element, or the extension that stands for it.
    fn read(binding: Node<'_>) -> Option<AdditionalBinding> {
        let part = |name| binding.child(name).or_else(|| extensions(binding, name).next()?.child("value"));
        Some(AdditionalBinding {
            purpose: part("purpose")?.value()?.to_owned(),
            value_set: canonical(part("valueSet")?)?,
            has_usage: part("usage").is_some(),
            any: part("any").and_then(Node::value) == Some("true"),
        })
    }
}

/// STU3 names a value set by a Reference.
fn canonical(value: Node<'_>) -> Option<String> {
    value.value().or_else(|| value.child_value("reference")).map(str::to_owned)
}
