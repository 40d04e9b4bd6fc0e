//! One step of a path.

use assay_fhir::{Name, Node};

use super::names;
use crate::item::{Item, Items};

#[derive(Debug)]
pub(crate) struct Member {
    text: Box<str>,
    /// `None` if no version of FHIR has the name.
    name: Option<Name>,
    /// Whether the name can mean something other than a child of that name.
    has_fallback: bool,
}

impl Member {
    pub fn new(text: &str) -> Self {
        let has_fallback = text == "value" || text.bytes().any(|byte| byte.is_ascii_uppercase());
        Self { text: text.into(), name: Name::lookup(text), has_fallback }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Appends what the name selects in `item`.
    #[inline]
    pub fn select<'a>(&self, item: &Item<'a>, found: &mut Items<'a>) {
        let &Item::Node(node) = item else { return found.extend(self.property(item)) };
        let before = found.len();
        let children = match self.name {
            Some(name) => node.children_by(name),
            None => node.children_named(&self.text),
        };
        for child in children {
            found.push(Item::Node(child));
        }
        if self.has_fallback && found.len() == before {
            self.select_fallback(node, found);
        }
    }

    /// A primitive's own value, and the two things that only JSON and XML spell: a choice element
    /// with its type, and `resourceType`.
    fn select_fallback<'a>(&self, node: Node<'a>, found: &mut Items<'a>) {
        if self.name == Some(names::VALUE) {
            found.extend(node.value().and_then(|_| super::value(node)));
        } else if &*self.text == "resourceType" {
            found.extend(node.resource_type().map(Item::from));
        } else if let Some((element, _)) = node.ty().and_then(|ty| ty.element_for_key(&self.text))
            && element.is_choice()
        {
            let choices = node.children_by(element.interned_name());
            found.extend(choices.filter(|child| child.key() == &*self.text).map(Item::Node));
        }
    }

    fn property<'a>(&self, item: &Item<'a>) -> Option<Item<'a>> {
        Some(match (item, &*self.text) {
            (Item::Type(info), "namespace") => info.namespace.into(),
            (Item::Type(info), "name") => Item::string(&info.name),
            (Item::Type(info), "baseType") => Item::string(&info.base_type),
            (Item::Quantity(quantity), "value") => quantity.value().into(),
            (Item::Quantity(quantity), "unit" | "code") => Item::string(quantity.unit()),
            _ => return None,
        })
    }
}
