//! What HL7's tools change in the R4 definitions as they load them, and so in every snapshot made from those.

use crate::{ElementDefinition, Strength};

const VITAL_SIGN_UNITS: &str = "http://hl7.org/fhir/ValueSet/ucum-vitals-common";

pub(crate) fn correct_r4(element: &mut ElementDefinition) {
    if let (Some("Resource.id"), [ty]) = (element.base_path.as_deref(), &mut element.types[..]) {
        "id".clone_into(&mut ty.code);
    }
    if element.path == "Observation.component.value[x]"
        && let Some(binding) = &mut element.binding
        && binding.value_set.as_ref().is_some_and(|url| url.starts_with(VITAL_SIGN_UNITS))
    {
        binding.strength = Some(Strength::Extensible);
    }
    for constraint in element.constraints.iter_mut().filter(|constraint| constraint.key == "vs-1") {
        constraint.expression = Some("$this is dateTime implies $this.toString().length() >= 10".into());
    }
}
