//! Messages as resources, after <https://hl7.org/fhir/uv/v2mappings/>.

mod datatypes;
mod encounter;
mod observation;
mod patient;
mod report;

use std::sync::Arc;

use assay_document::{Json, JsonValue};
use assay_fhir::Format;
use assay_hl7v2::{Message, Segment, Timestamp};
use chrono::{FixedOffset, Offset, Utc};

pub use self::encounter::Visit;
use super::refusal::{Applied, Reason, Refusal};
use super::routing::Route;
use super::{first_named, groups, text};
use crate::call::{Body, resource_type};
use crate::json;
use crate::page::Found;
use crate::search::{Criterion, escape};
use crate::server::State;
use crate::store::{Version, new_id};

/// After a refusal the caller must undo what was written.
pub fn store(state: &mut State, message: &Message, route: Route) -> Applied<()> {
    if route == Route::PassedOn {
        return Ok(());
    }
    let segments: Vec<_> = message.segments().collect();
    for &segment in &segments {
        for (number, field) in (1..).zip(segment.fields()) {
            field.value().map_err(|error| Reason::DataType.at(segment, number, error.message))?;
        }
    }
    let sent = text(segments[0], 7).and_then(|time| time.parse::<Timestamp>().ok());
    let mut mapper = Mapper { state, zone: sent.and_then(|time| time.offset()).unwrap_or(Utc.fix()) };
    first_named(&segments, "PID").ok_or_else(|| Refusal::missing("PID"))?;
    for group in groups(&segments, "PID") {
        // Only the system that admits patients has the last word on who they are.
        let patient = mapper.patient(group[0], !matches!(route, Route::Results | Route::Order))?;
        match (route, first_named(group, "PV1")) {
            (Route::Visit(visit), Some(pv1)) => mapper.encounter(&patient, group[0], pv1, visit)?,
            (Route::Merge, _) => {
                mapper.merge(&patient, first_named(group, "MRG").ok_or_else(|| Refusal::missing("MRG"))?)?
            }
            (Route::Results, _) => mapper.reports(&patient, group)?,
            _ => {}
        }
    }
    Ok(())
}

struct Mapper<'s> {
    state: &'s mut State,
    /// For a time that has no offset.
    zone: FixedOffset,
}

impl Mapper<'_> {
    fn find(&self, type_name: &str, criteria: &[(&str, String)]) -> Applied<Found> {
        let ty = self.type_named(type_name)?;
        let parse = |(name, value): &(&str, String)| {
            Criterion::parse(self.state, ty, name, value)?.ok_or_else(|| Criterion::unknown(type_name, name))
        };
        Ok(self.state.find("", ty, &criteria.iter().map(parse).collect::<Result<Vec<_>, _>>()?)?)
    }

    /// The latest with this identifier, among those of a patient and of whoever was merged into them.
    fn find_of(
        &self,
        patient: &Version,
        type_name: &str,
        key: Option<&Json>,
    ) -> Applied<Option<Arc<Version>>> {
        let criterion = key.map_or(("identifier:missing", "true".into()), by_identifier);
        Ok(self.find(type_name, &[criterion, ("subject", patient::records_of(patient)?.join(","))])?.pop())
    }

    /// A resource that has an id is updated.
    fn save(&mut self, type_name: &str, mut resource: Json) -> Applied<Arc<Version>> {
        let ty = self.type_named(type_name)?;
        resource.set("resourceType", json::string(type_name));
        let resource = self.state.resource(&Body::Resource(Format::Json, resource.to_string().into()), ty)?;
        let (id, method) =
            resource.text_of("id").map_or_else(|| (new_id(), "POST"), |id| (id.to_owned(), "PUT"));
        Ok(self.state.write(ty, &id, method, resource)?)
    }

    fn type_named(&self, name: &str) -> Applied<assay_fhir::Type> {
        resource_type(self.state.version, name)
            .ok_or_else(|| Reason::Internal.because(format!("there is no {name}")))
    }

    fn time(&self, segment: Segment<'_>, field: usize) -> Applied<Option<Json>> {
        let converted = timestamp(segment, field)?.map(|time| time.to_iso_date_time(Some(self.zone)));
        Ok(converted.transpose()?.map(json::string))
    }
}

fn timestamp(segment: Segment<'_>, field: usize) -> Applied<Option<Timestamp>> {
    let parsed = text(segment, field).map(|text| text.parse::<Timestamp>()).transpose();
    parsed.map_err(|error| Reason::DataType.at(segment, field, error.message))
}

fn by_identifier(identifier: &Json) -> (&'static str, String) {
    (
        "identifier",
        ["system", "value"].map(|key| escape(identifier.text_of(key).unwrap_or_default())).join("|"),
    )
}

/// What is stored, to be changed, or else an empty resource.
fn draft(stored: Option<&Version>) -> Applied<Json> {
    stored.map_or(Ok(json::object([])), |version| Ok(json::tree(version.content()?.root())?))
}

/// Fields that are all empty leave what is stored. Otherwise they replace it, and so the null `""` deletes it.
fn update(resource: &mut Json, key: &str, segment: Segment<'_>, fields: &[usize], value: Option<Json>) {
    if fields.iter().any(|&number| segment.field(number).is_some_and(|field| !field.is_empty())) {
        put(resource, key, value);
    }
}

fn put(resource: &mut Json, key: &str, value: Option<Json>) {
    match value {
        Some(value) => resource.set(key, value),
        None => drop(resource.take(key)),
    }
}

/// FHIR has no empty objects or lists.
fn object<const N: usize>(members: [(&str, Option<Json>); N]) -> Option<Json> {
    let present: Vec<_> = members.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    (!present.is_empty()).then(|| json::object(present))
}

fn list(items: impl IntoIterator<Item = Json>) -> Option<Json> {
    let items: Vec<_> = items.into_iter().collect();
    (!items.is_empty()).then(|| JsonValue::Array(items).into())
}

fn string(text: Option<impl Into<String>>) -> Option<Json> {
    text.map(json::string)
}

fn reference(target: &Version) -> Json {
    json::object([("reference", json::string(target.path()))])
}
