//! Source positions, and plain JSON, XML and YAML. This crate knows nothing of health care.

mod align;
mod difference;
mod json;
mod jsonpath;
mod position;
mod suggest;
mod text;
mod xml;
mod xml_text;
mod xpath;
mod yaml;

pub use align::{ALIGNMENT_WINDOW, Side, Sketch, Step, align, fingerprint};
pub use difference::{Difference, DifferenceRules, Differences, PathPattern, differences};
pub use json::{Json, JsonReader, JsonToken, JsonValue, Member, is_json_number, push_json_string};
pub use jsonpath::JsonPath;
pub use position::{LineIndex, Position, SyntaxError, offset_in};
pub use suggest::did_you_mean;
pub use text::decode_text;
pub use xml::{XmlAttribute, XmlEvent, XmlName, XmlReader, is_xml_name, push_xml_escaped};
pub use xml_text::{decode_xml, without_doctype};
pub use xpath::{Shorthands, XPath, XPathValue, XmlNode, XmlTree};
pub use yaml::Include;

/// How deep any document may nest. Code that walks a tree can therefore recurse.
pub const MAX_DEPTH: usize = 200;

#[cold]
fn too_deep(text: &str, offset: usize) -> SyntaxError {
    SyntaxError::at(text, offset, format!("the content is nested more than {MAX_DEPTH} levels deep"))
}
