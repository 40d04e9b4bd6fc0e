//! What holds for every resource.

use assay_fhir::{Node, Type};

use super::{bundle, conformance, contained, element_id, implied, questionnaire, terminology};
use crate::codes;
use crate::walk::Walk;

pub(super) fn check<'a>(walk: &Walk<'a>, resource: Node<'a>, ty: Type) {
    element_id::check(walk, resource);
    contained::check(walk, resource);
    codes::check_language(walk, resource);
    implied::check_claims(walk, resource);
    conformance::check(walk, resource, ty);
    match ty.name() {
        "Bundle" => bundle::check(walk, resource),
        "CodeSystem" | "ConceptMap" | "ValueSet" => terminology::check(walk, resource),
        "Observation" => implied::check_vital_sign(walk, resource),
        "Questionnaire" => questionnaire::check_definition(walk, resource),
        "QuestionnaireResponse" => questionnaire::check_response(walk, resource),
        _ => {}
    }
}
