//! How an element is sliced.

use assay_fhir::Node;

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

impl Slicing {
    /// By the element's own type, and nothing else.
    pub(crate) fn is_by_type(&self) -> bool {
        matches!(&self.discriminators[..], [only] if only.kind == DiscriminatorKind::Type && only.path == "$this")
    }

    pub(super) fn read(slicing: Node<'_>) -> Slicing {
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
