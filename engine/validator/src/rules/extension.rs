//! An extension against its definition, and where it may stand.

use assay_fhir::Node;

use crate::walk::Walk;

pub(super) fn check<'a>(walk: &Walk<'a>, extension: Node<'a>) {
    let Some(url) = extension.child_value("url").filter(|url| url.contains(':')) else { return };
    match walk.validator.profiles.named(url) {
        Ok(profile) => walk.apply(extension, profile.root()),
        Err(cause) => walk.report_unavailable(extension, "the extension", &cause),
    }
}
