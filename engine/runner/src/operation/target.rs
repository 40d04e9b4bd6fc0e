//! The resource that a `targetId` names.

use assay_script::Resolved;

use crate::evaluate::{Evaluation, Held};
use crate::http::answer::{self, Identity};
use crate::outcome::Outcome;
use crate::payload::Payload;
use crate::world::Exchange;

impl Evaluation<'_, '_> {
    pub(super) fn target(&self, id: &str, destination: u32) -> Result<Identity, Outcome> {
        match self.held(Some(id))? {
            Held::Response(exchange) => answered(&exchange),
            Held::Request(exchange) => {
                Identity::of_location(&exchange.request.url).map_or_else(|| own(&exchange.sent), Ok)
            }
            Held::Fixture(index) => {
                match (self.fixtures.identity(index, destination), &self.plan.fixtures[index]) {
                    (Some(identity), _) => Ok(identity.clone()),
                    (None, Ok(Resolved::OnServer(key))) => {
                        let fetched = self.fixture(index).and_then(|fetched| own(&fetched));
                        Ok(fetched.unwrap_or_else(|_| Identity { key: key.clone(), version: None }))
                    }
                    (None, _) => own(&*self.fixture(index)?),
                }
            }
        }
    }

    pub(super) fn versionless(&self, target_id: Option<&str>) -> Outcome {
        let body = self.held(target_id).and_then(|held| self.body(&held));
        body.map_or_else(
            |outcome| outcome,
            |body| body.blame("gives no version for a `vread`").lacking_value(),
        )
    }
}

fn answered(exchange: &Exchange) -> Result<Identity, Outcome> {
    let lacking = |fault: &str| exchange.received.blame(fault).lacking_value();
    if exchange.response.status >= 400 {
        return Err(lacking(&format!("was {}, and so names no resource", exchange.response.status)));
    }
    let searchset = exchange
        .received
        .resource_of("Bundle")
        .filter(|bundle| bundle.child_value("type") == Some("searchset"));
    match searchset
        .filter(|_| exchange.response.status != 201)
        .map(|bundle| answer::matches(bundle).collect::<Vec<_>>())
        .as_deref()
    {
        Some([only]) => Identity::of_resource(*only).ok_or_else(|| lacking("has a match with no id")),
        Some(matches) => {
            Err(lacking(&format!("has {} matches, and a target needs exactly one", matches.len())))
        }
        None => exchange.identity().ok_or_else(|| lacking("names no resource, in its Location or its body")),
    }
}

fn own(body: &Payload) -> Result<Identity, Outcome> {
    Identity::of_resource(body.resource()?)
        .ok_or_else(|| body.blame("has no id, and no server has given it one").lacking_value())
}
