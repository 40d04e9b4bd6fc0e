//! One element tree for every FHIR version and format, valid or not, and the base definitions.
//!
//! ```
//! use assay_fhir::{Document, FhirVersion, Format};
//!
//! let text = r#"{"resourceType": "Patient", "deceasedBoolean": false}"#;
//! let patient = Document::parse(text, Format::Json, FhirVersion::R4)?;
//! let deceased = patient.root().child("deceased").unwrap();
//! assert_eq!((deceased.type_name(), deceased.value()), (Some("boolean"), Some("false")));
//! # Ok::<(), assay_fhir::SyntaxError>(())
//! ```

pub mod difference;
mod identify;
mod interaction;
pub mod minimum;
mod model;
pub mod path;
mod read;
mod tree;
mod version;
mod write;

pub use assay_document::{Position, SyntaxError};
pub use identify::{Identity, identify};
pub use interaction::{SYSTEM_INTERACTIONS, TYPE_INTERACTIONS};
pub use model::{DefinitionKind, Element, Name, SystemType, Type};
pub use tree::{Children, ChildrenNamed, Descendants, Document, Fault, FaultKind, Node, NodeId};
pub use version::{FhirVersion, Format, UnknownVersion};

pub const FHIR_NAMESPACE: &str = "http://hl7.org/fhir";
pub const XHTML_NAMESPACE: &str = "http://www.w3.org/1999/xhtml";

/// As FHIR writes one after `urn:uuid:`: in lower case, with its hyphens.
pub fn is_uuid(uuid: &str) -> bool {
    uuid.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && uuid.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'))
}
