//! The `path` of an assert or a variable: XPath or JSONPath, as TestScripts write them.

mod json;
mod xml;

use assay_document::{Json, SyntaxError, XmlTree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    XPath,
    JsonPath,
}

impl Language {
    /// JSONPath starts with `$`, `.` or `[`, or has no `/` outside brackets. Only XPath starts with `./`.
    pub fn of(path: &str) -> Language {
        let path = path.trim_start();
        let starts_as_json = path.starts_with(['$', '.', '[']) && !path.starts_with("./");
        if starts_as_json || !has_slash_outside_brackets(path) { Language::JsonPath } else { Language::XPath }
    }
}

fn has_slash_outside_brackets(path: &str) -> bool {
    let mut depth = 0_usize;
    let mut characters = path.chars();
    while let Some(character) = characters.next() {
        match character {
            '/' if depth == 0 => return true,
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            '\'' | '"' if depth > 0 => _ = characters.find(|next| *next == character),
            _ => {}
        }
    }
    false
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selected {
    Text(String),
    /// As written.
    Number(String),
    Boolean(bool),
    /// An element or object, serialised as a document of its own.
    Complex(String),
}

/// A parsed body, FHIR or not, to which any number of paths can be applied.
#[derive(Debug)]
pub struct Subject(Body);

#[derive(Debug)]
enum Body {
    Xml(XmlTree),
    Json(Json),
}

impl Subject {
    /// `text` is XML for XPath and JSON for JSONPath.
    pub fn new(text: String, language: Language) -> Result<Subject, SyntaxError> {
        Ok(Subject(match language {
            Language::XPath => Body::Xml(XmlTree::parse(&text)?),
            Language::JsonPath => Body::Json(Json::parse(&text)?),
        }))
    }
}

#[derive(Clone, Debug)]
pub struct Path(Compiled);

#[derive(Clone, Debug)]
enum Compiled {
    Xml(xml::Path),
    Json(json::Path),
}

impl Path {
    pub fn compile(text: &str, language: Language) -> Result<Path, String> {
        if text.trim_start().starts_with('{') {
            return Err(format!("`{text}` starts with Touchstone's NDJSON prefix, which is not supported"));
        }
        let (name, compiled) = match language {
            Language::XPath => ("XPath", xml::Path::compile(text).map(Compiled::Xml)),
            Language::JsonPath => ("JSONPath", json::Path::compile(text).map(Compiled::Json)),
        };
        compiled.map(Path).map_err(|reason| format!("cannot read `{text:.200}` as {name}: {reason}"))
    }

    /// What the path selects, in document order.
    pub fn select(&self, subject: &Subject) -> Result<Vec<Selected>, String> {
        match (&self.0, &subject.0) {
            (Compiled::Xml(path), Body::Xml(tree)) => path.select(tree),
            (Compiled::Json(path), Body::Json(json)) => path.select(json),
            (Compiled::Xml(_), Body::Json(_)) => Err("XPath needs XML, but the body is JSON".to_owned()),
            (Compiled::Json(_), Body::Xml(_)) => Err("JSONPath needs JSON, but the body is XML".to_owned()),
        }
    }
}
