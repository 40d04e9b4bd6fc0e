//! Known causes of failure, and what to do about each.

use std::fmt::Display;

use assay_record::{NOT_IN_STATEMENT, Verdict};
use assay_script::{Operation, ResourceKey, Step};
use assay_transport::Headers;

use super::{Evaluation, Held};
use crate::capability::is_astray;
use crate::http::{answer, url};
use crate::outcome::Outcome;
use crate::world::Exchange;

impl Evaluation<'_, '_> {
    /// Adds a hint to a failure that is about the step's own exchange, or one that a script named.
    pub(super) fn with_hint(&self, mut outcome: Outcome, step: Option<&Step>) -> Outcome {
        if outcome.verdict != Verdict::Fail {
            return outcome;
        }
        let is_about =
            |held: &&Held| matches!(held, Held::Response(exchange) if Some(exchange.id) == outcome.exchange);
        if let Some(Held::Response(exchange)) =
            self.last.iter().chain(self.named.values().flatten()).find(is_about)
        {
            let is_own = self.last.iter().any(|last| is_about(&last));
            let operation = step.filter(|_| is_own).and_then(|step| step.actions.first()?.action.operation());
            let unclaimed = operation.and_then(|operation| self.unclaimed(operation, exchange));
            if let Some(feature) = unclaimed {
                outcome.message.push_str(&format!("\n{NOT_IN_STATEMENT}`{feature}`"));
            }
            outcome.hint = outcome.hint.take().or_else(|| self.hint(exchange, operation));
        }
        outcome
    }

    /// A failure to do the engine's own work for the script.
    pub(crate) fn refused(&self, what: impl Display, exchange: &Exchange) -> Outcome {
        let mut outcome = Outcome::fail(exchange.describe()).within(what).about(exchange.id);
        outcome.hint = self.hint(exchange, None);
        outcome
    }

    fn unclaimed(&self, operation: &Operation, exchange: &Exchange) -> Option<String> {
        let (server, relative) = self
            .servers
            .values()
            .find_map(|server| Some((server, server.relative(&exchange.request.url)?)))?;
        self.run.statement(server).ok()?.unclaimed(operation, relative)
    }

    fn hint(&self, exchange: &Exchange, operation: Option<&Operation>) -> Option<String> {
        let (request, response) = (&exchange.request, &exchange.response);
        let header = |headers: &Headers, name| headers.get(name).unwrap_or_default().into_owned();
        let asks_for_xml = header(&request.headers, "Accept").contains("xml")
            || header(&request.headers, "Content-Type").contains("xml");
        let is_search = operation.is_some_and(Operation::is_search);
        if self.is_no_fhir_server(exchange) {
            return Some("`metadata` is not found there either; check that the address is the FHIR base, which often ends in /fhir".into());
        }
        if let Some(key) = self.absent_example(exchange) {
            return Some(format!(
                "the suite has {key} and the script assumes that the server does; --load-data creates it for the run"
            ));
        }
        Some(match response.status {
            401 | 403 if request.headers.get("Authorization").is_none() => {
                "no credentials were sent; pass --header 'Authorization: …', or set `auth` in a preset".into()
            }
            401 => "the server does not accept these credentials; a token may have expired".into(),
            301..=303 | 307 | 308 => format!(
                "redirects are not followed; the server points to {}",
                header(&response.headers, "Location")
            ),
            406 | 415 if asks_for_xml => {
                "if the server has no XML, set `xml: false` in the preset to omit such tests".into()
            }
            _ if header(&response.headers, "Content-Type").starts_with("text/html") => {
                "the answer is a web page; check that the address is the FHIR base, which often ends in /fhir"
                    .into()
            }
            400 if request.method == "PUT" && has_other_id(exchange) => {
                "the id in the body is not the one in the URL; --rewrite-ids makes them agree".into()
            }
            409 if request.method == "DELETE" => {
                "another resource on the server may still refer to this one".into()
            }
            200 if is_search && header(&response.headers, "X-Cache").starts_with("HIT") => {
                "the server answered from its search cache; --header 'Cache-Control: no-cache' asks it not to"
                    .into()
            }
            _ => {
                let preload =
                    self.plan.adaptations.preloads.first().filter(|_| !self.run.settings.load_data)?;
                format!(
                    "the script expects the data in {}; --load-data creates it for the run",
                    preload.bundle
                )
            }
        })
    }

    fn is_no_fhir_server(&self, exchange: &Exchange) -> bool {
        let mut asked =
            self.servers.values().filter(|server| server.relative(&exchange.request.url).is_some());
        is_astray(exchange) && asked.any(|server| self.run.statement(server).is_ok_and(|it| it.is_astray))
    }

    /// A resource that the suite has, and that the server says it lacks.
    fn absent_example(&self, exchange: &Exchange) -> Option<ResourceKey> {
        if self.run.settings.load_data || !matches!(exchange.response.status, 400 | 404 | 409 | 410 | 422) {
            return None;
        }
        let path = url::split_query(&exchange.request.url).0;
        let asked = ResourceKey::from_location(path.split("/$").next()?)
            .filter(|_| exchange.is_gone())
            .map(|(key, _)| key);
        let issues = exchange
            .received
            .resource_of("OperationOutcome")
            .into_iter()
            .flat_map(|outcome| outcome.children_named("issue"));
        let words = issues.flat_map(|issue| answer::issue_text(issue).split([' ', '"', '\'', ',', '[', ']']));
        let referred_to = self.references_of(&exchange.sent);
        let named = words
            .filter_map(|word| ResourceKey::parse(word.trim_end_matches('.')))
            .filter(|key| referred_to.contains(key));
        asked
            .into_iter()
            .chain(named)
            .find(|key| self.plan.suite.find(key, &self.plan.script.source.start()).is_some())
    }
}

fn has_other_id(exchange: &Exchange) -> bool {
    let body_id = exchange.sent.resource().ok().map(|resource| resource.child_value("id"));
    ResourceKey::from_location(&exchange.request.url)
        .zip(body_id)
        .is_some_and(|((key, _), id)| id != Some(&key.id))
}
