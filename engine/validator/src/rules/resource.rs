//! What holds for every resource.

use assay_fhir::{Node, Type};

use crate::walk::Walk;

pub(super) fn check<'a>(walk: &Walk<'a>, resource: Node<'a>, _ty: Type) {
    for claim in resource.children_named("meta").flat_map(|meta| meta.children_named("profile")) {
        match claim.value().map(|canonical| walk.validator.profiles.named(canonical)) {
            Some(Ok(profile)) => walk.apply(resource, profile.root()),
            Some(Err(cause)) => walk.report_unavailable(claim, "the profile that it claims", &cause),
            None => {}
        }
    }
}
