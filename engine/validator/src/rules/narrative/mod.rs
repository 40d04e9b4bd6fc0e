//! Narrative: <https://hl7.org/fhir/narrative.html>.

mod elements;
mod links;
mod scan;
mod text_link;

use assay_definitions::CORE;
use assay_fhir::Node;

pub(crate) use self::links::Anchors;
pub(super) use self::links::ids_linked_from;
use self::scan::Scan;
use crate::finding::Kind;
use crate::profile::Rule;
use crate::walk::Walk;

const LANGUAGE: Kind = Kind::warning("narrative-language", "business-rule");
const SECTIONS: Kind = Kind::error("narrative-language-sections", "business-rule");
const SOURCE: Kind = Kind::error("narrative-source", "business-rule");
const SOURCE_ADVISED: Kind = Kind::warning("narrative-source-advised", "business-rule");

pub(super) fn check<'a>(walk: &Walk<'a>, narrative: Node<'a>) {
    let Some((div, mut scan)) = scan(narrative) else { return };
    for (kind, message) in std::mem::take(&mut scan.faults) {
        walk.report(kind, div, message);
    }
    links::check(walk, div, &scan);
    text_link::check(walk, narrative, &scan);
    if !scan.language_sections.is_empty() && scan.shows_outside_sections {
        walk.report(LANGUAGE, div, "the narrative has a section for each language, and content outside them");
    }
    if let Some(language) = language_of_resource(narrative).filter(|_| scan.language_sections.is_empty()) {
        if scan.languages.is_empty() {
            let message = format!(
                "the resource is in `{language}`, which the `div` should say in `lang` and `xml:lang`"
            );
            walk.report(LANGUAGE, div, message);
        } else if let Some(other) = scan.languages.iter().find(|own| !own.eq_ignore_ascii_case(language)) {
            walk.report(
                LANGUAGE,
                div,
                format!("the resource is in `{language}`, and its narrative in `{other}`"),
            );
        }
    }
}

fn scan(narrative: Node<'_>) -> Option<(Node<'_>, Scan<'_>)> {
    let div = narrative.child("div").filter(|div| div.ty().is_some())?;
    Some((div, Scan::of(div.value()?)))
}

fn language_of_resource(narrative: Node<'_>) -> Option<&str> {
    narrative.parent().filter(|parent| parent.resource_type().is_some())?.child_value("language")
}

/// What a profile demands of a narrative, by the narrative-control extensions on its rule.
pub(crate) fn check_controls<'a>(walk: &Walk<'a>, narrative: Node<'a>, rule: Rule<'a>) {
    let scanned = std::cell::LazyCell::new(|| scan(narrative));
    for extension in rule.definition().source.node().children_named("extension") {
        let name =
            extension.child_value("url").and_then(|url| url.strip_prefix(CORE)?.strip_prefix("narrative-"));
        let Some((name, setting)) = name.zip(extension.child_value("value")) else { continue };
        let Some((_, scan)) = &*scanned else { return };
        let fault = match name {
            "language-control" => {
                language_fault(setting, &scan.language_sections, language_of_resource(narrative))
            }
            "source-control" if scan.shows_unclassed => Some((
                if setting == "error" { SOURCE } else { SOURCE_ADVISED },
                "each part of the narrative must have a `class` that gives its source, such as `generated`"
                    .into(),
            )),
            _ => None,
        };
        if let Some((kind, message)) = fault {
            walk.report_for(rule, kind, narrative, message);
        }
    }
}

fn language_fault(
    setting: &str,
    sections: &[std::borrow::Cow<'_, str>],
    own: Option<&str>,
) -> Option<(Kind, String)> {
    let wanted = match (setting, sections.is_empty()) {
        ("_no", true) | ("_yes", false) => return None,
        ("_no", false) => {
            return Some((
                SECTIONS,
                format!("the narrative may have no language sections, and has {}", sections.join(", ")),
            ));
        }
        ("_yes", true) => {
            return Some((SECTIONS, "the narrative must have language sections, and has none".into()));
        }
        ("_resource", _) => own,
        (language, _) => Some(language),
    };
    let Some(wanted) = wanted else {
        return Some((
            LANGUAGE,
            "the narrative needs a section in the resource's language, which is not given".into(),
        ));
    };
    let kind = if sections.is_empty() { LANGUAGE } else { SECTIONS };
    (!sections.iter().any(|language| language == wanted))
        .then(|| (kind, format!("the narrative has no section in `{wanted}`")))
}
