//! The real world: each exchange is made and recorded.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use assay_fhir::Format;
use assay_record::{ExchangeId, Purpose, Recorder};
use assay_transport::{Failure, HttpClient, Intent, Interrupt, Origin, Request, Response, Wait};
use rustc_hash::FxHashMap;

use super::tries::{Told, Tries};
use super::{Caller, Exchange, World};
use crate::outcome::Outcome;

/// After this many timeouts in a row, find out whether the server answers anything at all.
const TIMEOUTS_BEFORE_PROBE: u32 = 2;

pub(crate) struct Network<'a, 'r> {
    client: HttpClient,
    recorder: &'a Recorder<'r>,
    interrupt: &'a Interrupt,
    /// By base address.
    health: Mutex<FxHashMap<String, Health>>,
    told: Told,
}

enum Health {
    TimedOut(u32),
    /// It answers nothing, so waiting for each request in turn would only waste the user's time.
    Hung(Outcome),
}

impl<'a, 'r> Network<'a, 'r> {
    pub fn new(timeout: Duration, recorder: &'a Recorder<'r>, interrupt: &'a Interrupt) -> Self {
        Network {
            client: HttpClient::new(timeout),
            recorder,
            interrupt,
            health: Mutex::default(),
            told: Told::default(),
        }
    }

    /// Gives the last try, if there was one, and its answer.
    fn send(
        &self,
        caller: Caller<'_>,
        request: &mut Request,
    ) -> (Option<ExchangeId>, Result<Response, Failure>) {
        let tries = Tries { caller, recorder: self.recorder, told: &self.told, last: Cell::default() };
        let intent = if caller.purpose == Purpose::Operation { caller.intent } else { Intent::default() };
        let wait = Wait { interrupt: caller.interruptible.then_some(self.interrupt), ..Wait::default() };
        let answer = caller.server.access_for(&request.url).send(&self.client, request, intent, wait, &tries);
        (tries.last.get(), answer)
    }

    fn health(&self) -> MutexGuard<'_, FxHashMap<String, Health>> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note_timeout(&self, caller: Caller<'_>, outcome: &Outcome) {
        let base = &caller.server.base;
        let count = match self.health().get(base) {
            Some(Health::TimedOut(count)) => count + 1,
            _ => 1,
        };
        let probe = || {
            self.send(
                Caller { purpose: Purpose::Capabilities, ..caller },
                &mut caller.request("GET", "metadata", Format::Json),
            )
        };
        let health = match count >= TIMEOUTS_BEFORE_PROBE && matches!(probe().1, Err(Failure::Timeout(_))) {
            true => Health::Hung(
                Outcome::error(format!("not sent, since {base} has stopped answering"))
                    .cause(outcome.cause.clone().unwrap_or_default()),
            ),
            false => Health::TimedOut(count),
        };
        self.health().insert(base.clone(), health);
    }
}

impl World for Network<'_, '_> {
    fn exchange(&self, caller: Caller<'_>, mut request: Request) -> Result<Exchange, Outcome> {
        // The final undo is worth one more wait.
        if let Some(Health::Hung(outcome)) =
            self.health().get(&caller.server.base).filter(|_| caller.script.is_some())
        {
            return Err(outcome.clone());
        }
        match self.send(caller, &mut request) {
            (id, Ok(response)) => {
                self.health().remove(&caller.server.base);
                let id = id.expect("an answer comes from a try");
                Ok(Exchange::new(id, request, response, caller.version))
            }
            (id, Err(failure)) => {
                let outcome = explain(&request, &failure, id);
                let is_own = caller.server.headers_for(&request.url).is_some();
                if matches!(failure, Failure::Timeout(_)) && caller.script.is_some() && is_own {
                    self.note_timeout(caller, &outcome);
                }
                Err(outcome)
            }
        }
    }
}

fn explain(request: &Request, failure: &Failure, id: Option<ExchangeId>) -> Outcome {
    let host = Origin::of(&request.url).map(|origin| origin.to_string()).unwrap_or_default();
    let mut outcome = Outcome::error(format!("{} {}: {failure}", request.method, request.url));
    outcome.exchange = id;
    let mut outcome = match failure {
        Failure::Unsendable(message) => return Outcome::error(message),
        Failure::NoToken { reason, advice } => {
            return Outcome::error(reason).cause(format!("no token for {host}")).hint(advice);
        }
        Failure::Cancelled => return Outcome::interrupted(),
        Failure::Unreachable(_) => {
            let hint = "check the address and that the server is running; --wait-for-server waits for one that is starting";
            return outcome.cause(format!("{host} is unreachable")).hint(hint);
        }
        Failure::Tls(_) if outcome.message.contains("does not speak TLS") => {
            return outcome
                .cause(format!("no TLS with {host}"))
                .hint("the address may have to start with http://");
        }
        Failure::Tls(_) => {
            let hint = "--ca-cert names a private authority, --client-cert and --client-key your own certificate, and --insecure checks nothing; a preset has `tls` for these";
            return outcome.cause(format!("no TLS with {host}")).hint(hint);
        }
        Failure::Timeout(_) => {
            outcome.cause(format!("{host} timed out")).hint("if the server is only slow, raise --timeout")
        }
        Failure::Interrupted => Outcome::interrupted(),
        Failure::Broken(_) | Failure::Compressed(_) | Failure::TooLarge => outcome,
    };
    outcome.unanswered = true;
    outcome
}
