//! Questionnaires, and responses against them: <https://hl7.org/fhir/questionnaire.html>.

mod answer;
mod definition;
mod enabling;
mod form;
mod response;

pub(super) use self::definition::check as check_definition;
pub(super) use self::response::check as check_response;
