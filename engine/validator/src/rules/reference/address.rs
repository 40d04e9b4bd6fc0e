//! The forms of a literal reference: <https://hl7.org/fhir/references.html#literal>.

use assay_fhir::{FhirVersion, Type};

use crate::rules::primitive::is_id;

/// `[base/]Type/id[/_history/version]`.
pub(crate) struct Restful<'t> {
    /// With its last slash; empty if the address is relative.
    pub base: &'t str,
    pub ty: Type,
    pub id: &'t str,
}

impl<'t> Restful<'t> {
    pub fn parse(address: &'t str, version: FhirVersion) -> Option<Restful<'t>> {
        let (before, id) = split_version(address).0.rsplit_once('/')?;
        let (base, name) = before.split_at(before.rfind('/').map_or(0, |slash| slash + 1));
        let is_server =
            || (base.starts_with("http://") || base.starts_with("https://")) && !base.contains('?');
        let ty = resource_type(name, version).filter(|_| is_id(id) && (base.is_empty() || is_server()))?;
        Some(Restful { base, ty, id })
    }
}

pub(crate) fn resource_type(name: &str, version: FhirVersion) -> Option<Type> {
    version.type_named(name).filter(|ty| ty.is_resource())
}

pub(crate) fn split_version(address: &str) -> (&str, Option<&str>) {
    // The test for one character is much the quicker, and nearly always enough.
    let parts = address.contains('_').then(|| address.split_once("/_history/")).flatten();
    parts.map_or((address, None), |(address, version)| (address, Some(version)))
}

/// The query of a conditional reference, `Type?query`.
pub(super) fn query(address: &str, version: FhirVersion) -> Option<&str> {
    let (name, query) = address.split_once('?')?;
    resource_type(name, version).map(|_| query)
}

pub(super) fn is_valid_query(query: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte))
    };
    query
        .split('&')
        .all(|pair| pair.split_once('=').is_some_and(|(name, value)| is_name(name) && !value.contains('=')))
}
