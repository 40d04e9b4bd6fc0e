//! A profile's XML as a small tree whose elements know their file and line.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use assay_document::{LineIndex, SyntaxError, XmlEvent, XmlReader, decode_xml, without_doctype};

use super::{Files, LoadError};
use crate::model::{Bounds, Usage};
use crate::rules::Route;

pub type Result<T> = std::result::Result<T, LoadError>;

/// A file that has been read as far as its root element.
pub struct Source {
    pub path: PathBuf,
    pub root: String,
    text: String,
    tree: OnceCell<Result<Tag>>,
}

pub struct Tag {
    pub name: String,
    pub children: Vec<Tag>,
    attributes: Vec<(String, String)>,
    text: String,
    file: Rc<Path>,
    line: usize,
}

impl Source {
    pub fn read(path: &Path, files: &dyn Files) -> Result<Source> {
        let bytes = files.read(path).map_err(|cause| LoadError::about(path, cause))?;
        // A file in the wrong encoding is still known by its root, so that whoever needs it hears what is wrong.
        let (text, tree) = match decode_xml(&bytes) {
            Ok(text) => (text, OnceCell::new()),
            Err(error) => (String::from_utf8_lossy(&bytes).into(), Err(syntax_error(path, error)).into()),
        };
        let text = without_doctype(text);
        let root = match XmlReader::new(&text).next_event().map_err(|error| syntax_error(path, error))? {
            Some(XmlEvent::Start(name)) => name.local.to_owned(),
            _ => String::new(),
        };
        Ok(Source { path: path.to_owned(), root, text, tree })
    }

    pub fn tree(&self) -> Result<&Tag> {
        self.tree.get_or_init(|| self.parse()).as_ref().map_err(Clone::clone)
    }

    fn parse(&self) -> Result<Tag> {
        let (file, lines) = (Rc::<Path>::from(self.path.as_path()), LineIndex::new(&self.text));
        let (mut reader, mut open, mut root) = (XmlReader::new(&self.text), Vec::<Tag>::new(), None);
        while let Some(event) = reader.next_event().map_err(|error| syntax_error(&self.path, error))? {
            match event {
                XmlEvent::Start(name) => open.push(Tag {
                    name: name.local.to_owned(),
                    children: Vec::new(),
                    attributes: reader
                        .attributes()
                        .iter()
                        .map(|it| (it.name.local.into(), it.value.to_string()))
                        .collect(),
                    text: String::new(),
                    file: Rc::clone(&file),
                    line: lines.position(reader.span().start).line as usize,
                }),
                XmlEvent::Text(text) => {
                    open.last_mut()
                        .filter(|tag| tag.children.is_empty())
                        .into_iter()
                        .for_each(|tag| tag.text += &text);
                }
                XmlEvent::End => match (open.pop(), open.last_mut()) {
                    (tag, Some(parent)) => parent.children.extend(tag),
                    (tag, None) => root = tag,
                },
            }
        }
        root.ok_or_else(|| LoadError::about(&self.path, "there is no root element"))
    }
}

impl Tag {
    pub fn error(&self, message: impl Into<String>) -> LoadError {
        LoadError { line: Some(self.line), ..LoadError::about(&self.file, message) }
    }

    pub fn all<'t>(&'t self, name: &str) -> impl Iterator<Item = &'t Tag> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn child(&self, name: &str) -> Option<&Tag> {
        self.all(name).next()
    }

    /// The children of each child of that name.
    pub fn within<'t>(&'t self, name: &str) -> impl Iterator<Item = &'t Tag> {
        self.all(name).flat_map(|child| &child.children)
    }

    /// A child's text on one line, or nothing.
    pub fn text_of(&self, name: &str) -> String {
        self.child(name).map(Tag::text).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        self.text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// An attribute, or nothing. Tools disagree about the case of the names.
    pub fn get(&self, name: &str) -> &str {
        self.attributes.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        match self.get(name) {
            "" => Err(self.error(format!("<{}> needs the attribute {name}", self.name))),
            value => Ok(value),
        }
    }

    pub fn invalid(&self, name: &str, expected: &str) -> LoadError {
        self.error(format!("{name}=\"{}\" in <{}> is not {expected}", self.get(name), self.name))
    }

    pub fn flag(&self, name: &str) -> bool {
        ["true", "1"].iter().any(|yes| self.get(name).trim().eq_ignore_ascii_case(yes))
    }

    pub fn number(&self, name: &str) -> Result<usize> {
        self.required(name)?.trim().parse().map_err(|_| self.invalid(name, "a number"))
    }

    pub fn route(&self, name: &str) -> Result<Route> {
        Route::parse(self.required(name)?).ok_or_else(|| self.invalid(name, "a path such as 5[1].2[*]"))
    }

    pub fn usage(&self, name: &str) -> Result<Usage> {
        match self.get(name).trim() {
            "" => Ok(Usage::Optional),
            code => {
                Usage::from_code(code).ok_or_else(|| self.invalid(name, "one of R, RE, O, C, CE, B, X and W"))
            }
        }
    }

    /// A bound that is left out is no bound.
    pub fn bounds(&self, min: &str, max: &str) -> Result<Bounds> {
        Ok(Bounds { min: self.bound(min)?.unwrap_or(0), max: self.bound(max)? })
    }

    fn bound(&self, name: &str) -> Result<Option<usize>> {
        (!["", "*", "NA"].contains(&self.get(name).trim())).then(|| self.number(name)).transpose()
    }

    /// A conformance length is what a receiver must be able to store, and no maximum.
    pub fn length(&self) -> Result<Bounds> {
        let Bounds { min, max } = self.bounds("MinLength", "MaxLength")?;
        Ok(Bounds { min, max: max.or(self.bound("Length")?).filter(|max| *max > 0) })
    }

    pub fn constant(&self) -> Option<String> {
        Some(self.get("ConstantValue")).filter(|value| !value.is_empty()).map(str::to_owned)
    }
}

fn syntax_error(file: &Path, error: SyntaxError) -> LoadError {
    LoadError { line: Some(error.position.line as usize), ..LoadError::about(file, error.message) }
}
