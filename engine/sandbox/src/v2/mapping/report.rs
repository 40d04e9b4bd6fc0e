//! OBR as a DiagnosticReport, with an Observation for each OBX.

use std::collections::{HashMap, HashSet};

use assay_document::Json;
use assay_fhir::FhirVersion;
use assay_hl7v2::Segment;

use super::datatypes::{concept, entity_id};
use super::{Mapper, draft, list, put, reference};
use crate::json;
use crate::store::Version;
use crate::v2::refusal::{Applied, Reason, Refusal};
use crate::v2::{first_named, groups, repetitions, text};

impl Mapper<'_> {
    /// `segments` starts with the patient's PID.
    pub(super) fn reports(&mut self, patient: &Version, segments: &[Segment<'_>]) -> Applied<()> {
        let leading =
            segments.iter().position(|it| it.name() == "OBR").ok_or_else(|| Refusal::missing("OBR"))?;
        if first_named(&segments[..leading], "OBX").is_some() {
            return Err(Reason::SegmentSequence.because("an OBX must follow its OBR"));
        }
        let number = first_named(segments, "PV1").and_then(|pv1| self.visit_number(segments[0], pv1));
        let visit =
            number.map(|number| self.find_of(patient, "Encounter", Some(&number))).transpose()?.flatten();
        groups(segments, "OBR").try_for_each(|order| self.report(patient, visit.as_deref(), order))
    }

    fn report(&mut self, patient: &Version, visit: Option<&Version>, order: &[Segment<'_>]) -> Applied<()> {
        let (obr, version) = (order[0], self.state.version);
        let numbers = repetitions(obr, 3).chain(repetitions(obr, 2)).filter_map(|ei| entity_id(version, ei));
        let numbers: Vec<Json> = numbers.collect();
        let service = self.required_concept(obr, 4)?;
        let visit_key = if version == FhirVersion::Stu3 { "context" } else { "encounter" };
        let drawn = self.time(obr, 7)?;
        let place = |resource: &mut Json| {
            resource.set("subject", reference(patient));
            put(resource, visit_key, visit.map(reference));
            put(resource, "effectiveDateTime", drawn.clone());
        };
        // One order number may cover several services, and one service may measure the same thing twice.
        let key = numbers.first().map(|number| extended(number, &text(obr, 4).unwrap_or_default()));
        let mut report = self.draft_of(patient, "DiagnosticReport", key.as_ref())?;
        let mut results = report.items_of("result").to_vec();
        let mut listed: HashSet<String> =
            results.iter().filter_map(|it| it.text_of("reference")).map(Into::into).collect();
        let mut counts = HashMap::<String, usize>::new();
        for result in groups(order, "OBX") {
            let name =
                [3, 4].into_iter().filter_map(|field| text(result[0], field)).collect::<Vec<_>>().join("/");
            let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            let own_key = key.as_ref().map(|key| extended(key, &format!("{name}/{count}")));
            let id = self.draft_of(patient, "Observation", own_key.as_ref())?.take("id");
            let mut observation = json::object([]);
            put(&mut observation, "id", id);
            put(&mut observation, "identifier", list(own_key));
            place(&mut observation);
            self.describe(&mut observation, result)?;
            let saved = self.save("Observation", observation)?;
            results.extend(listed.insert(saved.path()).then(|| reference(&saved)));
        }
        place(&mut report);
        put(&mut report, "identifier", list(numbers.into_iter().chain(key)));
        report.set("status", json::string(status(text(obr, 25).as_deref())));
        report.set("code", service);
        let is_instant = |time: &Json| time.as_str().is_some_and(|text| text.contains('T'));
        put(&mut report, "issued", self.time(obr, 22)?.filter(is_instant));
        report.set_items("result", results);
        self.save("DiagnosticReport", report).map(drop)
    }

    /// What has no identifier is always new.
    fn draft_of(&self, patient: &Version, type_name: &str, key: Option<&Json>) -> Applied<Json> {
        draft(key.map(|key| self.find_of(patient, type_name, Some(key))).transpose()?.flatten().as_deref())
    }

    pub(super) fn required_concept(&self, segment: Segment<'_>, field: usize) -> Applied<Json> {
        let found = repetitions(segment, field).find_map(|cwe| concept(self.state.version, cwe));
        found.ok_or_else(|| Reason::RequiredField.at(segment, field, "it must say what was measured"))
    }
}

fn extended(identifier: &Json, suffix: &str) -> Json {
    let mut longer = identifier.clone();
    longer
        .set("value", json::string(format!("{}/{suffix}", identifier.text_of("value").unwrap_or_default())));
    longer
}

/// Table 0123.
fn status(code: Option<&str>) -> &'static str {
    match code.unwrap_or_default() {
        "O" | "I" | "S" => "registered",
        "A" | "R" => "partial",
        "P" => "preliminary",
        "F" => "final",
        "C" => "corrected",
        "X" => "cancelled",
        _ => "unknown",
    }
}
