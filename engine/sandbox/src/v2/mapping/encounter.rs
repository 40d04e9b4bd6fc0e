//! PV1 as an Encounter.

use assay_document::Json;
use assay_fhir::FhirVersion;
use assay_hl7v2::{Element, Segment};

use super::datatypes::{coding, concept_of, extended_id, hl7_system};
use super::{Mapper, draft, list, object, put, reference, string, update};
use crate::json;
use crate::store::Version;
use crate::v2::refusal::{Applied, Reason};
use crate::v2::{part, repetitions, text};

/// What an event does to a visit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visit {
    IsPlanned,
    Begins,
    Changes,
    Ends,
    Resumes,
    IsCancelled,
}

impl Mapper<'_> {
    /// The visit number, or else the account number.
    pub(super) fn visit_number(&self, pid: Segment<'_>, pv1: Segment<'_>) -> Option<Json> {
        repetitions(pv1, 19).chain(repetitions(pid, 18)).find_map(|cx| extended_id(self.state.version, cx))
    }

    pub(super) fn encounter(
        &mut self,
        patient: &Version,
        pid: Segment<'_>,
        pv1: Segment<'_>,
        visit: Visit,
    ) -> Applied<()> {
        let is_r5 = self.state.version == FhirVersion::R5;
        let number = self.visit_number(pid, pv1);
        // Without a number, an event that starts no visit is about the patient's latest.
        let is_another = number.is_none() && matches!(visit, Visit::IsPlanned | Visit::Begins);
        let stored = self.find_of(patient, "Encounter", number.as_ref())?.filter(|_| !is_another);
        if stored.is_none() && matches!(visit, Visit::Resumes | Visit::IsCancelled) {
            return Err(Reason::UnknownKey.at(pv1, 19, "the patient has no such visit"));
        }
        let mut encounter = draft(stored.as_deref())?;
        put(&mut encounter, "identifier", list(number));
        encounter.set("subject", reference(patient));

        let period_key = if is_r5 { "actualPeriod" } else { "period" };
        let mut period = encounter.take(period_key).unwrap_or(json::object([]));
        update(&mut period, "start", pv1, &[44], self.time(pv1, 44)?);
        update(&mut period, "end", pv1, &[45], self.time(pv1, 45)?);
        let (start, end) = (period.take("start"), period.take("end").filter(|_| visit != Visit::Resumes));
        let finished = if is_r5 { "completed" } else { "finished" };
        let status = match visit {
            Visit::IsPlanned => "planned",
            Visit::Ends => finished,
            Visit::IsCancelled => "cancelled",
            Visit::Changes => {
                encounter.text_of("status").unwrap_or(if end.is_some() { finished } else { "in-progress" })
            }
            Visit::Begins | Visit::Resumes => "in-progress",
        };
        encounter.set("status", json::string(status));
        put(&mut encounter, period_key, object([("start", start), ("end", end)]));

        if text(pv1, 2).is_some() || stored.is_none() {
            let class = self.class(text(pv1, 2).as_deref());
            put(&mut encounter, "class", if is_r5 { list(concept_of(class)) } else { Some(class) });
        }
        let places = repetitions(pv1, 3).filter_map(|pl| object([("location", displayed(pl, &[1, 2, 3]))]));
        update(&mut encounter, "location", pv1, &[3], list(places));
        let attender = |xcn| {
            let role = concept_of(coding(hl7_system(self.state.version, "v3", "ParticipationType"), "ATND"));
            let person = displayed(xcn, &[3, 2]).or_else(|| displayed(xcn, &[1]))?;
            object([("type", list(role)), (if is_r5 { "actor" } else { "individual" }, Some(person))])
        };
        update(&mut encounter, "participant", pv1, &[7], list(repetitions(pv1, 7).filter_map(attender)));
        self.save("Encounter", encounter).map(drop)
    }

    fn class(&self, patient_class: Option<&str>) -> Json {
        let (family, system, code) = match patient_class {
            Some("E") => ("v3", "ActCode", "EMER"),
            Some("I") => ("v3", "ActCode", "IMP"),
            Some("O") => ("v3", "ActCode", "AMB"),
            Some("P") => ("v3", "ActCode", "PRENC"),
            Some(other) => ("v2", "0004", other),
            None => ("v3", "NullFlavor", "UNK"),
        };
        coding(hl7_system(self.state.version, family, system), code)
    }
}

/// A reference that only names its target, by these components.
fn displayed(element: Element<'_>, components: &[usize]) -> Option<Json> {
    let words: Vec<_> = components.iter().filter_map(|&number| part(element, &[number])).collect();
    object([("display", string((!words.is_empty()).then(|| words.join(" "))))])
}
