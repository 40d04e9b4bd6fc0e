use std::fmt::Write;
use std::str::Utf8Error;

use assay_fhir::{Node, Position, SyntaxError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Information,
    Warning,
    /// Something could not be checked, so it is known to be neither valid nor invalid.
    NotChecked,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Stable between releases, so that a suite can silence it.
    pub code: &'static str,
    pub severity: Severity,
    /// For `OperationOutcome.issue.code`.
    pub issue_type: &'static str,
    /// FHIRPath, from the root of the document. Empty if the document did not parse.
    pub location: String,
    pub position: Position,
    pub message: String,
    /// The profile's URL and the element's id, joined by `#`, if a profile's rule is behind it.
    pub rule: Option<String>,
}

/// A kind of finding. Each is declared beside the check that reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    pub code: &'static str,
    pub severity: Severity,
    pub issue_type: &'static str,
}

impl Kind {
    pub const fn error(code: &'static str, issue_type: &'static str) -> Kind {
        Kind { code, severity: Severity::Error, issue_type }
    }

    pub const fn warning(code: &'static str, issue_type: &'static str) -> Kind {
        Kind { code, severity: Severity::Warning, issue_type }
    }

    pub const fn information(code: &'static str) -> Kind {
        Kind { code, severity: Severity::Information, issue_type: "informational" }
    }

    pub const fn not_checked(code: &'static str) -> Kind {
        Kind { code, severity: Severity::NotChecked, issue_type: "incomplete" }
    }

    pub fn at(self, location: String, position: Position, message: String, rule: Option<String>) -> Finding {
        Finding {
            code: self.code,
            severity: self.severity,
            issue_type: self.issue_type,
            location,
            position,
            message,
            rule,
        }
    }
}

const SYNTAX: Kind = Kind::error("syntax", "structure");

impl Finding {
    pub(crate) fn not_utf8(bytes: &[u8], error: Utf8Error) -> Finding {
        let before = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
        SyntaxError::at(&before, before.len(), "FHIR content must be UTF-8, and this is not").into()
    }
}

impl From<SyntaxError> for Finding {
    fn from(error: SyntaxError) -> Finding {
        SYNTAX.at(String::new(), error.position, error.message, None)
    }
}

/// FHIRPath that selects the node: `Observation.component[1].value.ofType(Quantity).code`.
/// `index_of` gives a node's place in its list.
pub(crate) fn location<'d>(node: Node<'d>, index_of: &mut impl FnMut(Node<'d>) -> Option<usize>) -> String {
    let Some(parent) = node.parent() else { return node.name().to_owned() };
    let mut path = location(parent, index_of) + "." + node.name();
    if let Some(index) = index_of(node) {
        _ = write!(path, "[{index}]");
    }
    if let Some(type_name) =
        node.type_name().filter(|_| node.element().is_some_and(|element| element.is_choice()))
    {
        _ = write!(path, ".ofType({type_name})");
    }
    path
}
