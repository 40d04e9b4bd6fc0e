//! A Coding or a Quantity against its own code system, whatever it is bound to.

use assay_definitions::Strength;
use assay_fhir::{Name, Node};
use assay_terminology::{
    Code, Concept, Content, Doubt, LANGUAGE_TAGS, LOINC, SNOMED_CT, UCUM, has_form_of_unit,
};

use super::{CODE, SYSTEM, code_of};
use crate::finding::{Kind, Severity};
use crate::rules::uri::is_absolute;
use crate::walk::Walk;

const UNKNOWN_CODE: Kind = Kind::error("code-unknown", "code-invalid");
const WRONG_DISPLAY: Kind = Kind::error("code-display", "invalid");
const INACTIVE: Kind = Kind::warning("code-inactive", "business-rule");
const ABSTRACT: Kind = Kind::information("code-abstract");
const NO_SYSTEM: Kind = Kind::warning("code-without-system", "invalid");
const WRONG_SYSTEM: Kind = Kind::error("code-system-invalid", "invalid");
const UNKNOWN_SYSTEM: Kind = Kind::error("code-system-unknown", "code-invalid");
const BROKEN_SYSTEM: Kind = Kind::error("code-system-broken", "processing");
const WRONG_LANGUAGE: Kind = Kind::error("language", "code-invalid");

const DISPLAY: Name = Name::known("display");
const LANGUAGE: Name = Name::known("language");

const DEFAULT_LANGUAGE: &str = "en";

/// The systems that nobody has at hand, and whose URLs are often mistyped.
const WELL_KNOWN: [&str; 4] = [SNOMED_CT, LOINC, UCUM, "http://www.nlm.nih.gov/research/umls/rxnorm"];

pub(crate) fn check_coding<'a>(walk: &Walk<'a>, node: Node<'a>) {
    let (Some(code), Some(system)) = (code_of(node), node.child_by(SYSTEM)) else {
        if node.type_name() == Some("Coding")
            && node.child_value_by(CODE).is_some()
            && node.child_by(SYSTEM).is_none()
        {
            walk.report(NO_SYSTEM, node, "a code without a system has no meaning, and cannot be checked");
        }
        return;
    };
    let url = code.system.unwrap_or_default();
    let code_system = walk.inquiry.terminology.code_system(url, code.version);
    if code_system.is_ok_and(|found| found.content() == Content::Supplement) {
        return walk.report(
            WRONG_SYSTEM,
            system,
            format!("{url} is a supplement; name the code system that it supplements"),
        );
    }
    let (is_valid, concept) = (walk.inquiry.is_valid(code), walk.inquiry.concept(code));
    // Worked out even while the code is in doubt, so that a server gets both questions at once.
    let wrong_display = fault_of_display(walk, node, code, concept);
    match is_valid {
        Ok(true) => {
            concept.into_iter().for_each(|concept| check_status(walk, node, concept));
            wrong_display.into_iter().for_each(|(at, message)| walk.report(WRONG_DISPLAY, at, message));
        }
        Ok(false) => {
            let (kind, fault) = match url {
                UCUM if has_form_of_unit(code.code) => {
                    (walk.softened_offline(UNKNOWN_CODE), "is not a unit of UCUM".to_owned())
                }
                UCUM => (UNKNOWN_CODE, "is not written as UCUM writes units".to_owned()),
                _ => (UNKNOWN_CODE, format!("is not a code of {url}")),
            };
            walk.report(kind, node.child_by(CODE).unwrap_or(node), format!("`{}` {fault}", code.code));
        }
        Err(Doubt::Broken(cause)) => {
            walk.report(BROKEN_SYSTEM, system, format!("the code cannot be checked: {cause}"))
        }
        Err(Doubt::Unknown(cause)) => {
            match code_system.err().and_then(|_| fault_of_system(walk, node, url)) {
                Some((kind, message)) => {
                    walk.report(kind, if is_in_concept(node) { system } else { node }, message)
                }
                None => walk.unchecked.add(node, code.code, cause, None),
            }
        }
    }
}

/// A resource's language decides which displays are right, so it must be one even where its binding is loose.
pub(crate) fn check_language<'a>(walk: &Walk<'a>, resource: Node<'a>) {
    let Some((node, code)) = resource.child_by(LANGUAGE).and_then(|node| Some((node, node.value()?))) else {
        return;
    };
    if node.type_name() == Some("code")
        && walk.inquiry.is_valid(Code { system: Some(LANGUAGE_TAGS), version: None, code }) == Ok(false)
    {
        walk.report(WRONG_LANGUAGE, node, format!("`{code}` is not a language tag, such as `en` or `de-CH`"));
    }
}

fn fault_of_display<'a>(
    walk: &Walk<'a>,
    node: Node<'a>,
    code: Code<'_>,
    concept: Option<Concept<'_>>,
) -> Option<(Node<'a>, String)> {
    let (at, display) = node.child_by(DISPLAY).and_then(|at| Some((at, at.value()?)))?;
    let language = walk.language_around(node);
    let advice =
        match concept.map(|concept| concept.check_display(display, language.unwrap_or(DEFAULT_LANGUAGE))) {
            Some(Err(expected)) if expected.is_empty() => ", which has none".to_owned(),
            Some(Err(expected)) => format!("; use `{}`", expected.join("` or `")),
            None if walk.inquiry.server_accepts_display(code, display, language) == Some(false) => {
                ", says the terminology server".to_owned()
            }
            _ => return None,
        };
    let system = code.system.unwrap_or_default();
    Some((at, format!("`{display}` is not a display of `{system}#{}`{advice}", code.code)))
}

fn check_status<'a>(walk: &Walk<'a>, node: Node<'a>, concept: Concept<'_>) {
    let (kind, status) = match concept {
        _ if concept.is_inactive() => (INACTIVE, "inactive"),
        _ if concept.is_deprecated() => (INACTIVE, "deprecated"),
        _ if concept.is_abstract() => (ABSTRACT, "meant to group other codes"),
        _ => return,
    };
    walk.report(kind, node, format!("the code `{}` is {status}", concept.code()));
}

/// What is wrong with the URL of a system that is not at hand.
fn fault_of_system(walk: &Walk<'_>, node: Node<'_>, url: &str) -> Option<(Kind, String)> {
    let terminology = walk.inquiry.terminology;
    let is_known = |url: &str| WELL_KNOWN.contains(&url) || terminology.code_system(url, None).is_ok();
    let (scheme, address) = url.split_once("://").unwrap_or_default();
    let fault = match url {
        _ if WELL_KNOWN.contains(&url) => return None,
        _ if !is_absolute(url) => "is not an absolute URI",
        _ if terminology.has_value_set(url) => {
            let kind = if is_in_concept(node) { walk.softened_offline(WRONG_SYSTEM) } else { WRONG_SYSTEM };
            return Some((kind, format!("the system `{url}` is a value set, not a code system")));
        }
        // HL7's validator applies the rest only to a Coding or Quantity that stands alone and unbound.
        _ if is_in_concept(node) || may_be_bound(walk, node) => return None,
        _ if address.starts_with("build.fhir.org") => "is a page of a draft, not a code system",
        _ if address.trim_start_matches("www.").starts_with("hl7.org/fhir") => {
            let is_elsewhere =
                ["http://hl7.org/fhir/sid/", "http://hl7.org/fhir/test"].iter().any(|it| url.starts_with(it));
            let may_exist = is_elsewhere || !walk.definitions().missing_packages().is_empty();
            return (!may_exist).then(|| {
                (UNKNOWN_SYSTEM, format!("FHIR and the loaded packages have no code system {url}"))
            });
        }
        _ if WELL_KNOWN.iter().any(|known| url.starts_with(known)) => {
            "has something after the URL of a code system"
        }
        _ if scheme == "https" && is_known(&format!("http://{address}")) => "must start with `http:`",
        _ => return None,
    };
    Some((WRONG_SYSTEM, format!("the system `{url}` {fault}")))
}

fn is_in_concept(coding: Node<'_>) -> bool {
    coding.parent().and_then(Node::type_name) == Some("CodeableConcept")
}

/// By its base definition; an extension's value may be by the extension's.
fn may_be_bound(walk: &Walk<'_>, node: Node<'_>) -> bool {
    let Some(owner) = node.element().map(|element| element.owner().path()) else { return false };
    let base = walk.definitions().structure(owner.split('.').next().unwrap_or_default());
    let path = format!("{owner}.{}", node.name());
    let elements = base.iter().flat_map(|base| &base.elements);
    let mut bindings =
        elements.filter(|it| it.path.trim_end_matches("[x]") == path).flat_map(|it| &it.binding);
    owner == "Extension" || bindings.any(|binding| binding.strength > Some(Strength::Example))
}

impl<'a> Walk<'a> {
    /// For a fault that HL7's validator finds only through a terminology server, and that HL7's own
    /// examples have: it is an error when a server is named, and otherwise a warning.
    pub(crate) fn softened_offline(&self, kind: Kind) -> Kind {
        if self.inquiry.terminology.has_server() {
            kind
        } else {
            Kind { severity: Severity::Warning, ..kind }
        }
    }

    /// That of the nearest resource that states one. Searching a long Bundle for each display would be quadratic.
    fn language_around(&self, node: Node<'a>) -> Option<&'a str> {
        let mut languages = self.languages.borrow_mut();
        let mut resources = std::iter::successors(node.parent(), |node| node.parent())
            .filter(|it| it.resource_type().is_some());
        resources.find_map(|it| *languages.entry(it).or_insert_with(|| it.child_value_by(LANGUAGE)))
    }
}
