//! What validation reads of an ElementDefinition. In a differential, whatever is absent is inherited.

use assay_fhir::Node;

use crate::Handle;

const SYSTEM_TYPES: &str = "http://hl7.org/fhirpath/System.";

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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeRef {
    /// One of FHIR's types, also where the definition names one of FHIRPath's in its place.
    pub code: String,
    /// Any one will do. `url#id` names one element of a profile.
    pub profiles: Vec<String>,
    pub target_profiles: Vec<String>,
    pub aggregations: Vec<String>,
    pub versioning: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slicing {
    pub discriminators: Vec<Discriminator>,
    pub ordered: bool,
    pub rules: SlicingRules,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Discriminator {
    pub kind: DiscriminatorKind,
    pub path: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiscriminatorKind {
    /// `value` and `pattern`, which mean the same.
    Value,
    Exists,
    Type,
    Profile,
    Position,
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SlicingRules {
    #[default]
    Open,
    OpenAtEnd,
    Closed,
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

impl TypeRef {
    /// STU3 repeats a type for each of its profiles, where later versions list them under one.
    fn read_all(element: Node<'_>) -> Vec<TypeRef> {
        let mut types: Vec<TypeRef> = Vec::new();
        for ty in element.children_named("type") {
            let code = match ty.child_value("code") {
                Some(code) => code.strip_prefix(SYSTEM_TYPES).map_or_else(
                    || code.to_owned(),
                    |system| {
                        extension_value(ty, "structuredefinition-fhir-type")
                            .map_or_else(|| lower_first(system), str::to_owned)
                    },
                ),
                None => continue,
            };
            let index = types.iter().position(|known| known.code == code).unwrap_or_else(|| {
                types.push(TypeRef { code, ..TypeRef::default() });
                types.len() - 1
            });
            let merged = &mut types[index];
            let element_id = |profile| extension_value(profile, "elementdefinition-profile-element");
            let profiles = ty.children_named("profile").filter_map(|profile| {
                Some(element_id(profile).map_or(profile.value()?.to_owned(), |id| {
                    format!("{}#{id}", profile.value().unwrap_or_default())
                }))
            });
            merged.profiles.extend(profiles);
            merged.target_profiles.extend(values(ty, "targetProfile"));
            merged.aggregations.extend(values(ty, "aggregation"));
            merged.versioning = ty.child_value("versioning").map(str::to_owned);
        }
        types
    }
}

impl Slicing {
    /// By the element's own type, and nothing else.
    pub fn is_by_type(&self) -> bool {
        matches!(&self.discriminators[..], [only] if only.kind == DiscriminatorKind::Type && only.path == "$this")
    }

    fn read(slicing: Node<'_>) -> Slicing {
        let discriminator = |discriminator: Node<'_>| Discriminator {
            kind: match discriminator.child_value("type") {
                Some("value" | "pattern") => DiscriminatorKind::Value,
                Some("exists") => DiscriminatorKind::Exists,
                Some("type") => DiscriminatorKind::Type,
                Some("profile") => DiscriminatorKind::Profile,
                Some("position") => DiscriminatorKind::Position,
                _ => DiscriminatorKind::Unknown,
            },
            path: discriminator.child_value("path").unwrap_or_default().to_owned(),
        };
        Slicing {
            discriminators: slicing.children_named("discriminator").map(discriminator).collect(),
            ordered: slicing.child_value("ordered") == Some("true"),
            rules: match slicing.child_value("rules") {
                Some("closed") => SlicingRules::Closed,
                Some("openAtEnd") => SlicingRules::OpenAtEnd,
                _ => SlicingRules::Open,
            },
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

impl Binding {
    fn read(binding: Node<'_>) -> Binding {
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

fn values(parent: Node<'_>, name: &str) -> Vec<String> {
    parent.children_named(name).filter_map(Node::value).map(str::to_owned).collect()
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

fn lower_first(name: &str) -> String {
    name.get(..1).map_or_else(String::new, |first| first.to_lowercase() + &name[1..])
}
