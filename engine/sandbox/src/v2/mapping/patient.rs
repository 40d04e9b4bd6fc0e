//! PID as a Patient, and MRG as a link between two.

use std::sync::Arc;

use assay_document::{Json, JsonValue};
use assay_hl7v2::{Segment, show_text};

use super::datatypes::{address, contact_point, extended_id, name};
use super::{Mapper, by_identifier, draft, list, put, reference, string, timestamp, update};
use crate::fault::Fault;
use crate::json;
use crate::store::Version;
use crate::v2::refusal::{Applied, Reason};
use crate::v2::{part, repetitions, text};

impl Mapper<'_> {
    /// One that is not known is created either way.
    pub(super) fn patient(&mut self, pid: Segment<'_>, may_change: bool) -> Applied<Arc<Version>> {
        let (identifiers, stored) = self.identify(pid, 3)?;
        let stored = stored.filter(|_| !self.state.faults.has(Fault::DuplicatesPatient));
        if let Some(stored) = stored.as_ref().filter(|_| !may_change) {
            return Ok(Arc::clone(stored));
        }
        let mut patient = draft(stored.as_deref())?;
        put(&mut patient, "identifier", list(identifiers));
        let phones = |field, usage| repetitions(pid, field).filter_map(move |xtn| contact_point(xtn, usage));
        let birth_date = timestamp(pid, 7)?.filter(|_| !self.state.faults.has(Fault::DropsField));
        let elements: [(_, &[usize], _); 5] = [
            ("name", &[5], list(repetitions(pid, 5).filter_map(name))),
            ("telecom", &[13, 14], list(phones(13, "home").chain(phones(14, "work")))),
            ("gender", &[8], string(gender(pid)?)),
            ("birthDate", &[7], string(birth_date.map(|time| time.to_iso_date()))),
            ("address", &[11], list(repetitions(pid, 11).filter_map(address))),
        ];
        for (key, fields, value) in elements {
            update(&mut patient, key, pid, fields, value);
        }
        let died = self.time(pid, 29)?;
        let is_dead =
            text(pid, 30).filter(|_| died.is_none()).map(|flag| JsonValue::Bool(flag == "Y").into());
        update(&mut patient, "deceasedBoolean", pid, &[29, 30], is_dead);
        update(&mut patient, "deceasedDateTime", pid, &[29, 30], died);
        self.save("Patient", patient)
    }

    /// The retired record stays, inactive. One that was never known is created so.
    pub(super) fn merge(&mut self, survivor: &Version, mrg: Segment<'_>) -> Applied<()> {
        let (identifiers, stored) = self.identify(mrg, 1)?;
        if stored.as_ref().is_some_and(|retired| retired.id == survivor.id) {
            return Err(Reason::DuplicateKey.at(mrg, 1, "a patient cannot be merged into itself"));
        }
        let (mut kept, mut retired) = (draft(Some(survivor))?, draft(stored.as_deref())?);
        if linked(&kept, "replaced-by").next().is_some() {
            return Err(Reason::UnknownKey.because("the patient in PID-3 has been merged into another"));
        }
        if linked(&retired, "replaced-by").any(|other| other != survivor.path()) {
            return Err(Reason::UnknownKey.at(mrg, 1, "this patient has been merged into another"));
        }
        if self.state.faults.has(Fault::IgnoresMerge) {
            return Ok(());
        }
        if stored.is_none() {
            put(&mut retired, "identifier", list(identifiers));
        }
        retired.set("active", JsonValue::Bool(false).into());
        link(&mut retired, "replaced-by", survivor);
        let retired = self.save("Patient", retired)?;
        kept.set("active", JsonValue::Bool(true).into());
        link(&mut kept, "replaces", &retired);
        self.save("Patient", kept).map(drop)
    }

    /// A field's identifiers, and the patient who has its medical record number, or else its first.
    fn identify(&self, segment: Segment<'_>, field: usize) -> Applied<(Vec<Json>, Option<Arc<Version>>)> {
        let all = || repetitions(segment, field);
        let convert = |cx| extended_id(self.state.version, cx);
        let record_numbers = all().filter(|&cx| part(cx, &[5]).is_some_and(|kind| kind == "MR"));
        let key = record_numbers.chain(all()).find_map(convert);
        let key =
            key.ok_or_else(|| Reason::RequiredField.at(segment, field, "a patient needs an identifier"))?;
        let mut found = self.find("Patient", &[by_identifier(&key)])?;
        if found.len() > 1 {
            return Err(Reason::DuplicateKey.at(segment, field, format!("{} patients have it", found.len())));
        }
        Ok((all().filter_map(convert).collect(), found.pop()))
    }
}

/// References to a patient and to the records that it replaces.
pub fn records_of(patient: &Version) -> Applied<Vec<String>> {
    Ok(linked(&draft(Some(patient))?, "replaces").map(str::to_owned).chain([patient.path()]).collect())
}

fn linked<'p>(patient: &'p Json, kind: &'p str) -> impl Iterator<Item = &'p str> {
    let links = patient.items_of("link").iter().filter(move |link| link.text_of("type") == Some(kind));
    links.filter_map(|link| link.get("other")?.text_of("reference"))
}

fn link(patient: &mut Json, kind: &str, other: &Version) {
    if !linked(patient, kind).any(|known| known == other.path()) {
        let link = json::object([("other", reference(other)), ("type", json::string(kind))]);
        patient.set_items("link", [patient.items_of("link"), &[link]].concat());
    }
}

fn gender(pid: Segment<'_>) -> Applied<Option<&'static str>> {
    let convert = |code: String| match &*code {
        "F" => Ok("female"),
        "M" => Ok("male"),
        "O" | "A" | "N" | "X" => Ok("other"),
        "U" => Ok("unknown"),
        _ => Err(Reason::TableValue.at(pid, 8, format!("{} is not in table 0001", show_text(&code)))),
    };
    text(pid, 8).map(convert).transpose()
}
