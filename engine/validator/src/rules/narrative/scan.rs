//! One pass over a narrative's XHTML: what is wrong with it, and what the other rules ask about it.

use std::borrow::Cow;

use assay_document::{SyntaxError, XmlEvent, XmlName, XmlReader};
use assay_fhir::XHTML_NAMESPACE;
use smallvec::SmallVec;

use super::elements::{self, Content};
use crate::finding::Kind;
use crate::rules::primitive::quoted;

const MALFORMED: Kind = Kind::error("narrative-malformed", "invalid");
const NOT_STRICT: Kind = Kind::not_checked("narrative-not-checked");
const NAMESPACE: Kind = Kind::error("narrative-namespace", "invalid");
const ELEMENT: Kind = Kind::error("narrative-element", "invariant");
const ATTRIBUTE: Kind = Kind::error("narrative-attribute", "invariant");
const NESTING: Kind = Kind::error("narrative-nesting", "structure");
const EMPTY: Kind = Kind::error("narrative-empty", "invariant");

#[derive(Default)]
pub(super) struct Scan<'t> {
    pub faults: Vec<(Kind, String)>,
    pub ids: Vec<Cow<'t, str>>,
    /// The `name` of each `a`, unless that is its id too.
    pub names: Vec<Cow<'t, str>>,
    pub hyperlinks: Vec<Cow<'t, str>>,
    pub images: Vec<Cow<'t, str>>,
    /// The root's `xml:lang` and `lang`.
    pub languages: SmallVec<[Cow<'t, str>; 2]>,
    /// The language of each `div` with an `xml:lang` that is a child of the root.
    pub language_sections: Vec<Cow<'t, str>>,
    pub shows_outside_sections: bool,
    /// The root has content that is in no child with a `class`.
    pub shows_unclassed: bool,
}

struct Open<'t> {
    name: &'t str,
    content: Content,
}

/// A child of the root, or else the root's own text.
#[derive(Default)]
struct Part {
    is_language_section: bool,
    has_class: bool,
}

struct Scanner<'t> {
    reader: XmlReader<'t>,
    open: SmallVec<[Open<'t>; 16]>,
    part: Part,
    shows_something: bool,
    scan: Scan<'t>,
}

impl<'t> Scan<'t> {
    pub fn of(xhtml: &'t str) -> Scan<'t> {
        let (open, part, shows_something, scan) = Default::default();
        let mut scanner = Scanner { reader: XmlReader::new(xhtml), open, part, shows_something, scan };
        let mut read = 0;
        loop {
            match scanner.reader.next_event() {
                Ok(Some(XmlEvent::Start(name))) => scanner.start(name),
                Ok(Some(XmlEvent::Text(text))) => scanner.text(&text),
                Ok(Some(XmlEvent::End)) => scanner.end(),
                Ok(None) => break,
                Err(error) => {
                    let is_after_root = read > 0 && scanner.open.is_empty();
                    let rest = xhtml.get(read..).unwrap_or_default();
                    scanner.give_up(&error, is_after_root || is_overlooked(rest, read == 0));
                    return scanner.scan;
                }
            }
            read = scanner.reader.span().end;
        }
        if !scanner.shows_something {
            scanner.fault(EMPTY, "txt-2: a narrative must have some text or an image".into());
        }
        scanner.scan
    }
}

/// Whether the fault at the start of `rest` is one that the HL7 validator reads past: a tag left open, a
/// DOCTYPE before the root, or sloppy attributes or comments.
fn is_overlooked(rest: &str, is_before_root: bool) -> bool {
    let Some(tag) = rest.trim_start().strip_prefix('<') else { return rest.is_empty() && !is_before_root };
    let tag = tag.split('>').next().unwrap_or_default();
    tag.starts_with("!--")
        || (is_before_root && tag.starts_with("!DOCTYPE") && !tag.contains('['))
        || (!is_before_root && tag.starts_with(char::is_alphabetic) && !tag.contains(['&', ':']))
}

impl<'t> Scanner<'t> {
    fn fault(&mut self, kind: Kind, message: String) {
        self.scan.faults.push((kind, message));
    }

    fn give_up(&mut self, error: &SyntaxError, is_overlooked: bool) {
        let (kind, outcome) = match is_overlooked {
            true => (NOT_STRICT, "is not checked past a fault in its XML"),
            false => (MALFORMED, "must be well-formed XHTML"),
        };
        let (line, column) = (error.position.line, error.position.column);
        self.fault(
            kind,
            format!("the narrative {outcome}; at its line {line}, column {column}, {}", error.message),
        );
    }

    fn start(&mut self, XmlName { prefix, local: name }: XmlName<'t>) {
        let namespace = self.reader.namespace(prefix);
        if namespace != XHTML_NAMESPACE {
            let found = if namespace.is_empty() { "none".to_owned() } else { quoted(namespace) };
            self.fault(
                NAMESPACE,
                format!("narrative must be in the namespace {XHTML_NAMESPACE}, and is in {found}"),
            );
        }
        let content = elements::content(name);
        match content {
            _ if self.open.is_empty() && name != "div" => {
                self.fault(ELEMENT, format!("a narrative must be a `div`, and this is `{name}`"));
            }
            None => self.fault(ELEMENT, format!("txt-1: narrative may not use the element `{name}`")),
            Some(_) => {
                self.scan.faults.extend(self.misplacement(name).map(|message| (NESTING, message)));
                self.read_attributes(name);
            }
        }
        if name == "img" {
            self.show();
        }
        self.open.push(Open { name, content: content.unwrap_or(Content::Anything) });
    }

    fn misplacement(&self, name: &str) -> Option<String> {
        let Open { name: parent, content } = self.open.last()?;
        match (content, elements::parents(name)) {
            (Content::Nothing, _) => Some(format!("`{parent}` must be empty, and holds `{name}`")),
            (Content::Only(children), _) if !children.contains(&name) => {
                Some(format!("`{parent}` may hold only {}, and holds `{name}`", children.join(", ")))
            }
            (_, Some(parents)) if !parents.contains(parent) => {
                Some(format!("`{name}` must be in {}, and is in `{parent}`", parents.join(" or ")))
            }
            _ => {
                let outer =
                    self.open.iter().find(|it| elements::is_barred_from(name, it.name, it.content))?;
                Some(format!("`{name}` may not be inside `{}`", outer.name))
            }
        }
    }

    fn read_attributes(&mut self, element: &str) {
        let (scan, depth) = (&mut self.scan, self.open.len());
        for attribute in self.reader.attributes() {
            let XmlName { prefix, local } = attribute.name;
            let value = || attribute.value.clone();
            match (element, local) {
                _ if !elements::allows_attribute(element, attribute.name) => {
                    let name = if prefix.is_empty() { local.to_owned() } else { format!("{prefix}:{local}") };
                    scan.faults.push((
                        ATTRIBUTE,
                        format!("txt-1: narrative may not use the attribute `{name}` on `{element}`"),
                    ));
                }
                (_, "id") => scan.ids.push(value()),
                ("a", "name") if self.reader.attribute("id").is_none_or(|id| id.value != attribute.value) => {
                    scan.names.push(value())
                }
                ("a", "href") => scan.hyperlinks.push(value()),
                ("img", "src") => scan.images.push(value()),
                (_, "lang") if depth == 0 => scan.languages.push(value()),
                ("div", "lang") if depth == 1 && prefix == "xml" => {
                    self.part.is_language_section = true;
                    scan.language_sections.push(value());
                }
                (_, "class") if depth == 1 => self.part.has_class = true,
                _ => {}
            }
        }
    }

    fn text(&mut self, text: &str) {
        let is_blank = text.trim_ascii_start().is_empty();
        match self.open.last() {
            Some(Open { name, content: Content::Nothing }) => {
                self.fault(NESTING, format!("`{name}` must be empty, and holds text"))
            }
            Some(Open { name, content: Content::Only(children) }) if !is_blank => {
                self.fault(
                    NESTING,
                    format!("`{name}` may hold only {}, and holds text", children.join(", ")),
                );
            }
            _ => {}
        }
        if !is_blank {
            self.show();
        }
    }

    fn show(&mut self) {
        self.shows_something = true;
        self.scan.shows_outside_sections |= !self.part.is_language_section;
        self.scan.shows_unclassed |= !self.part.has_class;
    }

    fn end(&mut self) {
        self.open.pop();
        if self.open.len() == 1 {
            self.part = Part::default();
        }
    }
}
