//! <https://hl7.org/fhir/http.html#update>

use assay_document::Json;
use assay_fhir::Type;

use super::conditional;
use crate::call::Call;
use crate::content::add_labels;
use crate::json;
use crate::problem::{Outcome, Problem};
use crate::reply::Reply;
use crate::server::State;
use crate::store::new_id;

pub fn update(state: &mut State, call: &Call<'_>, ty: Type, id: &str) -> Outcome<Reply> {
    let resource = state.resource(&call.body, ty)?;
    match resource.text_of("id") {
        Some(own) if own == id => replace(state, call, ty, id, resource),
        Some(own) => {
            Err(Problem::invalid(format!("the resource's id is `{own}`, and the address has `{id}`")))
        }
        None => {
            Err(Problem::new(400, "required", format!("the resource must have the id `{id}`, and has none")))
        }
    }
}

pub fn conditional_update(state: &mut State, call: &Call<'_>, ty: Type) -> Outcome<Reply> {
    let resource = state.resource(&call.body, ty)?;
    let id = match (conditional::only_match(state, call.base, ty, &call.query)?, resource.text_of("id")) {
        (Some(found), Some(own)) if own != &*found.id => {
            return Err(Problem::invalid(format!(
                "the resource's id is `{own}`, and the condition matches {}",
                found.path()
            )));
        }
        (Some(found), _) => found.id.to_string(),
        (None, Some(own)) if state.store.current(ty, own).is_some() => {
            let text = format!("{}/{own} exists, and does not match the condition", ty.name());
            return Err(Problem::new(409, "conflict", text));
        }
        (None, own) => own.map_or_else(new_id, String::from),
    };
    replace(state, call, ty, &id, resource)
}

/// Tags and security labels outlast an update; profiles do not.
fn replace(state: &mut State, call: &Call<'_>, ty: Type, id: &str, mut resource: Json) -> Outcome<Reply> {
    conditional::check_version(state, call, ty, id)?;
    if let Some(old) = state.store.current(ty, id).and_then(|old| old.document.as_ref()?.root().child("meta"))
    {
        let (old, mut meta) = (json::tree(old)?, resource.take("meta").unwrap_or(json::object([])));
        ["security", "tag"].into_iter().for_each(|key| add_labels(&mut meta, key, old.items_of(key)));
        resource.set("meta", meta);
    }
    state.write(ty, id, "PUT", resource).map(Reply::written)
}
