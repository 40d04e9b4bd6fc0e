//! A Measure's groups, and the CQL that its stratifiers name.

use assay_definitions::Handle;
use assay_document::{SyntaxError, XmlEvent, XmlReader};
use assay_fhir::Node;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::look_up;
use crate::finding::Kind;
use crate::walk::Walk;

const UNCODED: Kind = Kind::warning("measure-code-missing", "required");
const CRITERIA: Kind = Kind::error("measure-criteria", "invalid");

pub(super) fn check<'a>(walk: &Walk<'a>, measure: Node<'a>) {
    let links = measure.children_named("library");
    let found: Vec<_> = links.map(|link| look_up(walk, link, "Library", "the measure's logic")).collect();
    let is_complete = found.iter().all(Option::is_some) || walk.definitions().missing_packages().is_empty();
    let libraries = is_complete.then(|| Vec::from_iter(found.into_iter().flatten()));
    check_codes(walk, measure, "group");
    for group in measure.children_named("group") {
        check_codes(walk, group, "population");
        check_codes(walk, group, "stratifier");
        for criteria in
            group.children_named("stratifier").filter_map(|stratifier| stratifier.child("criteria"))
        {
            if let (Some(libraries), Some(name)) = (&libraries, criteria.child_value("expression"))
                && matches!(criteria.child_value("language"), Some("text/cql" | "text/cql.identifier"))
                && let Err(fault) = find_definition(libraries, name)
            {
                walk.report(CRITERIA, criteria, fault);
            }
        }
    }
}

/// A report tells them apart by their codes.
fn check_codes<'a>(walk: &Walk<'a>, parent: Node<'a>, name: &str) {
    let parts = parent.children_named(name);
    if parts.clone().nth(1).is_some() {
        for part in parts.filter(|part| part.element().is_some_and(has_code) && part.child("code").is_none())
        {
            walk.report(UNCODED, part, format!("a {name} should have a code, since there are several"));
        }
    }
}

fn has_code(element: assay_fhir::Element) -> bool {
    element.types().any(|ty| ty.element("code").is_some())
}

/// `name` is that of a CQL definition, after its library's if there are several.
fn find_definition(libraries: &[Handle], name: &str) -> Result<(), String> {
    let (library, name) = match (name.split_once('.'), libraries) {
        (_, []) => return Err("the criteria are CQL, and the measure has no library that is at hand".into()),
        (Some((owner, name)), _) => {
            let named = libraries.iter().find(|library| library.node().child_value("name") == Some(owner));
            (named.ok_or_else(|| format!("none of the measure's libraries is named `{owner}`"))?, name)
        }
        (None, [only]) => (only, name),
        (None, _) => return Err(format!("`{name}` must say which of the measure's libraries it is in")),
    };
    let mut contents = library.node().children_named("content");
    let elm = contents.find(|content| content.child_value("contentType") == Some("application/elm+xml"));
    let Some(data) = elm.ok_or("the library has no compiled CQL")?.child_value("data") else { return Ok(()) };
    let text = STANDARD
        .decode(data.split_whitespace().collect::<String>())
        .ok()
        .and_then(|it| String::from_utf8(it).ok());
    match text.map(|text| defines(&text, name)) {
        Some(Ok(true)) => Ok(()),
        Some(Ok(false)) => Err(format!("the library defines no `{name}`")),
        _ => Err("the library's compiled CQL is not XML".into()),
    }
}

fn defines(elm: &str, name: &str) -> Result<bool, SyntaxError> {
    let mut reader = XmlReader::new(elm);
    while let Some(event) = reader.next_event()? {
        if matches!(event, XmlEvent::Start(tag) if tag.local == "def")
            && reader.attribute("name").is_some_and(|attribute| attribute.value == name)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
