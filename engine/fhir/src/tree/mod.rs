//! The element tree.

pub(crate) mod arena;
mod document;
mod faults;
mod node;

pub use document::Document;
pub use faults::{Fault, FaultKind};
pub use node::{Children, ChildrenNamed, Descendants, Node, NodeId};
