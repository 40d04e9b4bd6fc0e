//! A ValueSet's includes and excludes. <https://hl7.org/fhir/valueset.html#compositions>

use assay_fhir::Node;
use assay_terminology::{Code, Content, LOINC, SNOMED_CT, UCUM};

use super::filter;
use crate::finding::Kind;
use crate::rules::uri::is_absolute;
use crate::walk::Walk;

const SYSTEM: Kind = Kind::error("value-set-system", "invalid");
const CONCEPT: Kind = Kind::error("value-set-concept", "business-rule");
const DOUBTFUL_CONCEPT: Kind = Kind::warning("value-set-concept-warning", "business-rule");
const IMPORT: Kind = Kind::warning("value-set-import", "not-found");

/// FHIR gives these a URL, which must then be used.
const OIDS: [(&str, &str); 7] = [
    ("2.16.840.1.113883.6.96", SNOMED_CT),
    ("2.16.840.1.113883.6.1", LOINC),
    ("2.16.840.1.113883.6.8", UCUM),
    ("2.16.840.1.113883.6.88", "http://www.nlm.nih.gov/research/umls/rxnorm"),
    ("2.16.840.1.113883.6.12", "http://www.ama-assn.org/go/cpt"),
    ("2.16.840.1.113883.6.90", "http://hl7.org/fhir/sid/icd-10-cm"),
    ("2.16.840.1.113883.12.292", "http://hl7.org/fhir/sid/cvx"),
];

pub(super) fn check<'a>(walk: &Walk<'a>, resource: Node<'a>) {
    // HL7's validator holds a listed code against a value set only when it has a terminology server.
    let is_strict =
        walk.inquiry.terminology.has_server() && resource.child_value("status") != Some("retired");
    let unknown_concept = if is_strict { CONCEPT } else { DOUBTFUL_CONCEPT };
    let parts = resource.children_named("compose").flat_map(Node::children);
    for part in parts.filter(|part| matches!(part.name(), "include" | "exclude")) {
        for (import, canonical) in part.children_named("valueSet").filter_map(|it| Some((it, it.value()?))) {
            if !canonical.starts_with('#')
                && !canonical.contains('?')
                && !walk.inquiry.terminology.has_value_set(canonical)
            {
                walk.report(
                    IMPORT,
                    import,
                    format!("the value set {canonical} is in none of the loaded packages"),
                );
            }
        }
        let Some(system) = part.child_value("system") else { continue };
        let version = part.child_value("version");
        if let Some(fault) = fault_of_system(walk, system, version) {
            walk.report(SYSTEM, part, format!("the system `{system}` {fault}"));
            continue;
        }
        for concept in part.children_named("concept") {
            let Some(code) = concept.child_value("code") else { continue };
            if walk.inquiry.is_valid(Code { system: Some(system), version, code }) == Ok(false) {
                walk.report(unknown_concept, concept, format!("`{code}` is not a code of {system}"));
            }
        }
        part.children_named("filter").for_each(|it| filter::check(walk, it, system, version));
    }
}

fn fault_of_system(walk: &Walk<'_>, system: &str, version: Option<&str>) -> Option<String> {
    let terminology = walk.inquiry.terminology;
    let code_system = terminology.code_system(system, version).ok();
    let by_oid = system.strip_prefix("urn:oid:").and_then(|oid| OIDS.iter().find(|(known, _)| *known == oid));
    let fault = match code_system {
        _ if system.starts_with('#') => {
            "must be absolute; give the contained code system's URL, and its `#id` in the extension valueset-system"
        }
        _ if !is_absolute(system) => "must be absolute",
        _ if system.split_once('|').is_some_and(|(_, version)| !version.is_empty()) => {
            "has a version, which belongs in `version`"
        }
        Some(found) if found.content() == Content::Supplement && found.has_version(version) => {
            "is a supplement; name the code system that it supplements"
        }
        Some(_) => return None,
        None if terminology.has_value_set(system) => "is a value set, which belongs in `valueSet`",
        None => return by_oid.map(|(_, url)| format!("must be written as {url}")),
    };
    Some(fault.to_owned())
}
