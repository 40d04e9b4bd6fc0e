use std::fmt;
use std::sync::Arc;

use assay_fhir::{Document, Node, NodeId};

/// A node that keeps its document alive.
#[derive(Clone)]
pub struct Handle {
    owner: Owner,
    id: NodeId,
}

#[derive(Clone)]
enum Owner {
    BuiltIn(&'static Document),
    Shared(Arc<Document>),
}

impl Handle {
    pub fn built_in(document: &'static Document) -> Handle {
        Handle { id: document.root().id(), owner: Owner::BuiltIn(document) }
    }

    pub fn new(document: Document) -> Handle {
        Handle { id: document.root().id(), owner: Owner::Shared(Arc::new(document)) }
    }

    /// A resource from a document that is only borrowed, such as one that is being validated.
    pub fn copy_of(resource: Node<'_>) -> Option<Handle> {
        let (format, version) = (resource.document().format(), resource.document().version()?);
        Document::parse(resource.write(format), format, version).ok().map(Handle::new)
    }

    pub fn node(&self) -> Node<'_> {
        let document = self.document();
        document.node(self.id).unwrap_or_else(|| document.root())
    }

    /// Another node of the same document.
    pub fn to(&self, node: Node<'_>) -> Handle {
        debug_assert!(std::ptr::eq(node.document(), self.document()));
        Handle { owner: self.owner.clone(), id: node.id() }
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self.owner, Owner::BuiltIn(_))
    }

    fn document(&self) -> &Document {
        match &self.owner {
            Owner::BuiltIn(document) => document,
            Owner::Shared(document) => document,
        }
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.node().key(), self.node().write(assay_fhir::Format::Json))
    }
}
