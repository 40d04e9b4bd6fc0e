//! The properties that a CodeSystem defines, and their values on its concepts.
//! <https://hl7.org/fhir/codesystem.html#defined-props>

use assay_fhir::Node;
use assay_terminology::{STANDARD_PROPERTIES, concepts_of};
use rustc_hash::{FxHashMap, FxHashSet};

use super::extension_value;
use crate::codes;
use crate::finding::Kind;
use crate::rules::uri::is_absolute;
use crate::walk::Walk;

const DEFINITION: Kind = Kind::error("code-system-property", "business-rule");
const VALUE: Kind = Kind::error("code-system-property-value", "business-rule");
const UNDEFINED: Kind = Kind::warning("code-system-property-undefined", "business-rule");
const NOT_CHECKED: Kind = Kind::not_checked("code-system-property-not-checked");

const FHIR: &str = "http://hl7.org/fhir/";

/// FHIR's own properties, with their types.
const STANDARD: [(&str, &str); 12] = [
    ("status", "code"),
    ("inactive", "boolean"),
    ("effectiveDate", "dateTime"),
    ("deprecationDate", "dateTime"),
    ("retirementDate", "dateTime"),
    ("notSelectable", "boolean"),
    ("parent", "code"),
    ("child", "code"),
    ("partOf", "code"),
    ("synonym", "code"),
    ("comment", "string"),
    ("itemWeight", "decimal"),
];

pub(super) fn check<'a>(walk: &Walk<'a>, resource: Node<'a>) {
    let own_url = resource.child_value("url").unwrap_or_default();
    let (mut definitions, mut uris) = (FxHashMap::default(), FxHashSet::default());
    for property in resource.children_named("property") {
        let Some(code) = property.child_value("code") else { continue };
        if *definitions.entry(code).or_insert(property) != property {
            walk.report(DEFINITION, property, format!("another property has the code `{code}`"));
        }
        match property.child_value("uri") {
            Some(uri) if !uris.insert(uri) => {
                walk.report(DEFINITION, property, format!("another property has the URI {uri}"))
            }
            Some(uri) => check_uri(walk, property, code, uri, own_url),
            None => {}
        }
    }
    let mut undefined = FxHashSet::default();
    for property in concepts_of(resource).flat_map(|concept| concept.children_named("property")) {
        let Some((code, value)) = property.child_value("code").zip(property.child("value")) else { continue };
        match definitions.get(code) {
            Some(&definition) => check_value(walk, property, code, value, definition),
            None if undefined.insert(code) => {
                walk.report(
                    UNDEFINED,
                    property,
                    format!("the code system does not define the property `{code}`"),
                );
            }
            None => {}
        }
    }
}

fn check_uri<'a>(walk: &Walk<'a>, property: Node<'a>, code: &str, uri: &str, own_url: &str) {
    let standard = |name: &str| STANDARD.iter().find(|(known, _)| *known == name);
    let report = |message: String| walk.report(DEFINITION, property, message);
    let Some((name, ty)) = uri.strip_prefix(STANDARD_PROPERTIES).and_then(standard) else {
        let is_of_fhir_itself = own_url.strip_prefix(FHIR).is_some_and(|name| !name.contains('/'));
        let is_own = !own_url.is_empty() && uri.starts_with(own_url);
        if !is_absolute(uri) {
            report(format!("a property's URI must be absolute, and `{uri}` is not"));
        } else if uri.starts_with(FHIR) && !is_of_fhir_itself && !is_own {
            report(format!("FHIR defines no property {uri}; give one of your own a URI of your own"));
        }
        return;
    };
    if code != *name && standard(code).is_some() {
        report(format!(
            "the URI is that of FHIR's `{name}`, and `{code}` is the code of another of FHIR's properties"
        ));
    }
    if let Some(stated) = property.child_value("type").filter(|stated| stated != ty) {
        report(format!("FHIR's `{name}` has the type {ty}, not {stated}"));
    }
}

fn check_value<'a>(walk: &Walk<'a>, property: Node<'a>, code: &str, value: Node<'a>, definition: Node<'a>) {
    let Some((expected, found)) = definition.child_value("type").zip(value.type_name()) else { return };
    if expected != found {
        return walk.report(
            VALUE,
            property,
            format!("the property `{code}` has the type {expected}, not {found}"),
        );
    }
    let value_set = extension_value(definition, "codesystem-property-valueset").and_then(Node::value);
    let Some((value_set, text)) = value_set.zip(value.value()).filter(|_| found == "code") else { return };
    match codes::is_member(walk, &value.into(), value_set) {
        Ok(true) => {}
        Ok(false) => {
            walk.report(VALUE, property, format!("`{text}` is not in the property's value set, {value_set}"))
        }
        Err(cause) => {
            walk.report(NOT_CHECKED, definition, format!("the property's values are not checked: {cause}"))
        }
    }
}
