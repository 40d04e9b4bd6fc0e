//! `$meta`, `$meta-add` and `$meta-delete`: <https://hl7.org/fhir/resource-operation-meta.html>.

use std::collections::HashSet;

use assay_document::Json;
use assay_fhir::Type;

use super::input;
use crate::call::{Call, Scope, resource_types};
use crate::content::{add_labels, label_identity};
use crate::json::{self, Object};
use crate::problem::{Outcome, Problem};
use crate::reply::Reply;
use crate::server::State;
use crate::store::Version;

const SETS: [&str; 3] = ["profile", "security", "tag"];

pub fn meta(state: &State, scope: &Scope) -> Outcome<Reply> {
    let types = match scope {
        Scope::Instance(ty, id) => return Ok(answer(&meta_of(state.store.known(*ty, id)?)?)),
        Scope::Type(ty) => vec![*ty],
        Scope::System => resource_types(state.version).collect(),
    };
    let store = &state.store;
    let latest = types.iter().flat_map(|&ty| {
        store.slots(ty).filter_map(move |slot| store.versions_in(ty, Some(slot)).next_back())
    });
    let each = latest.filter(|version| version.document.is_some()).map(|version| meta_of(version));
    let (each, mut in_use) = (each.collect::<Outcome<Vec<_>>>()?, json::object([]));
    for key in SETS {
        add_labels(
            &mut in_use,
            key,
            &each.iter().flat_map(|meta| meta.items_of(key)).cloned().collect::<Vec<_>>(),
        );
    }
    Ok(answer(&in_use))
}

/// Labels change in place, with no new version.
pub fn change(state: &mut State, call: &Call<'_>, ty: Type, id: &str, is_adding: bool) -> Outcome<Reply> {
    let document = state.document(&call.body)?;
    state.check_form(&document, |_| true)?;
    let given = input(document.root(), "meta").filter(|meta| meta.type_name() == Some("Meta"));
    let given = json::tree(
        given.ok_or_else(|| Problem::new(400, "required", "the body must be Parameters with a `meta`"))?,
    )?;
    let version = state.store.known(ty, id)?.clone();
    let mut meta = meta_of(&version)?;
    for key in SETS {
        if is_adding {
            add_labels(&mut meta, key, given.items_of(key));
        } else {
            let doomed: HashSet<_> = given.items_of(key).iter().map(label_identity).collect();
            let kept = meta.items_of(key).iter().filter(|label| !doomed.contains(&label_identity(label)));
            meta.set_items(key, kept.cloned().collect());
        }
    }
    let (reply, mut resource) = (answer(&meta), json::tree(version.content()?.root())?);
    resource.set("meta", meta);
    state.amend(&version, &resource).map(|_| reply)
}

fn meta_of(version: &Version) -> Outcome<Json> {
    version.content()?.root().child("meta").map_or(Ok(json::object([])), json::tree)
}

/// An element cannot be empty, so with no labels there is no parameter.
fn answer(meta: &Json) -> Reply {
    let parameter = (meta.as_object().is_some_and(|members| !members.is_empty()))
        .then(|| Object::new().text("name", "return").raw("valueMeta", meta).end());
    Reply::json(Object::resource("Parameters").list("parameter", parameter).end())
}
