//! The element tree.

pub(crate) mod arena;
mod document;
mod faults;
mod iterators;
mod node;

pub use document::Document;
pub use faults::{Fault, FaultKind};
pub use iterators::{Children, ChildrenNamed, Descendants};
pub use node::{Node, NodeId};
