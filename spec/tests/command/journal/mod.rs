//! Leaving the server as it was found.

mod clean;
mod effects;
mod newborn;
mod refusals;
mod retries;
mod undo;

use serde_json::{Value, json};

use crate::support::*;

/// What the user has on the server.
fn mine() -> Value {
    patient("mine", "female")
}

fn linked(id: &str, other: &str) -> Value {
    patient(id, "male")
        .with(json!({"link": [{"other": {"reference": format!("Patient/{other}")}, "type": "seealso"}]}))
}

/// An operation that sends a transaction or batch of methods, addresses and resources.
fn bundle(kind: &str, entries: &[(&str, &str, Value)]) -> Value {
    let entry = |(method, url, resource): &(&str, &str, Value)| {
        let request = json!({"request": {"method": method, "url": url}});
        if resource.is_null() { request } else { request.with(json!({"resource": resource})) }
    };
    let bundle =
        json!({"resourceType": "Bundle", "type": kind, "entry": Vec::from_iter(entries.iter().map(entry))});
    json!({"operation": {"type": {"code": kind}, "body": bundle}})
}
