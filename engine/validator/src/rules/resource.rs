//! What holds for every resource.

use assay_fhir::{Node, Type};

use super::{element_id, implied};
use crate::walk::Walk;

pub(super) fn check<'a>(walk: &Walk<'a>, resource: Node<'a>, ty: Type) {
    element_id::check(walk, resource);
    implied::check_claims(walk, resource);
    if ty.name() == "Observation" {
        implied::check_vital_sign(walk, resource);
    }
}
