//! Tree to text.

mod id;
mod json;
mod xml;

pub(crate) use id::with_id;
pub(crate) use json::json;
pub(crate) use xml::xml;
