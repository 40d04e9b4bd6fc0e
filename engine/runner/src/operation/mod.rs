//! An operation: build its request, send it, and keep the exchange.

pub(crate) mod address;
mod body;
pub(crate) mod service;
mod target;

use std::rc::Rc;

use assay_record::{NoticeKind, Phase, Purpose, Verdict};
use assay_script::{
    Check, Interaction, Media, Operation, Operator, Planned, Selector, Step, Syntax, XmlSupport,
};
use assay_transport::{Headers, Intent, Request};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::evaluate::{Evaluation, Held};
use crate::foresight;
use crate::http::{self, FHIR_JSON};
use crate::outcome::Outcome;
use crate::value::Scope;
use crate::world::{Caller, Exchange};

impl<'a> Evaluation<'a, '_> {
    pub fn operate(
        &mut self,
        planned: &Planned,
        operation: &'a Operation,
        step: &Step,
        phase: Phase,
    ) -> Outcome {
        self.tasks.shared_map.take();
        if let Some(task) = &operation.task {
            return self.perform(planned, operation, task, step);
        }
        let sent = self.send(planned, operation, step);
        self.forget_exchange(planned, operation, sent.is_err());
        let exchange = match sent {
            Ok(exchange) => Rc::new(exchange),
            Err(outcome) => return outcome,
        };
        self.keep_exchange(
            operation,
            Held::Request(Rc::clone(&exchange)),
            Held::Response(Rc::clone(&exchange)),
        );
        if operation.needs_fhir_server() {
            self.note_sent_fixture(operation, &exchange);
        }
        self.judge(operation, &exchange, step, phase).about(exchange.id)
    }

    pub fn destination_of(&self, operation: &Operation) -> Result<u32, Outcome> {
        foresight::destination_of(self.plan, operation).map_err(Outcome::error)
    }

    fn send(&self, planned: &Planned, operation: &Operation, step: &Step) -> Result<Exchange, Outcome> {
        if let Some(fault) = &planned.fault {
            return Err(self.miswritten(fault));
        }
        if let Some(exchange) = self.client_exchange(planned, operation)? {
            return Ok(exchange);
        }
        let scope = Scope::of(planned);
        let scripted = self.scripted_headers(operation, scope)?;
        let (mut request, caller) = match &operation.service {
            Some(service) => self.service_request(operation, service, scope)?,
            None => self.fhir_request(operation, &scripted, step, scope)?,
        };
        if operation.waiting.is_some() {
            // Some servers repeat a search's result for a minute.
            request.headers.set("Cache-Control", "no-cache");
        }
        request.headers.overlay(&scripted);
        if self.is_from_client(operation) {
            self.complete_played_request(&mut request, step);
        }
        let intent = Intent {
            is_anonymous: operation.anonymous,
            expects_401: self.names_status(operation, step, 401),
            expects_429: self.names_status(operation, step, 429),
        };
        match &operation.fake {
            Some(code) => self.fake_exchange(code, planned, caller, request),
            None => {
                let exchange = self.exchange_with_callbacks(planned, Caller { intent, ..caller }, request)?;
                Ok(if operation.service.is_some() { service::decoded(exchange) } else { exchange })
            }
        }
    }

    fn fhir_request(
        &self,
        operation: &Operation,
        scripted: &Headers,
        step: &Step,
        scope: Scope<'_>,
    ) -> Result<(Request, Caller<'_>), Outcome> {
        let destination = self.destination_of(operation)?;
        let caller = self.caller(destination, Purpose::Operation)?;
        let address = self.address(operation, destination, scope)?;
        let (mut request, body) = match &self.next_page {
            Some(link) => (Request::new("GET", link), None),
            None => (
                Request::new(operation.verb(), address.url.clone()),
                self.request_body(operation, &address, scripted, step)?,
            ),
        };
        request.headers = self.default_headers(operation, caller, &request.url);
        if let Some(body) = body {
            request.body = body.bytes;
            request.headers.remove("Content-Type");
            body.media_type
                .into_iter()
                .for_each(|media_type| request.headers.append("Content-Type", media_type));
        }
        let is_unset = |name: &str| scripted.get(name).is_none() && !caller.server.sets_header(name);
        for (name, value) in self.plan.adaptations.headers.iter().filter(|(name, _)| is_unset(name)) {
            self.notice(
                NoticeKind::Adaptation,
                format!("the manifest adds the header `{name}: {value}` to each request"),
            );
            request.headers.set(name, value);
        }
        Ok((request, caller))
    }

    fn names_status(&self, operation: &Operation, step: &Step, status: u16) -> bool {
        let is_named_by = |planned: &Planned| {
            let mut checks = planned.action.assert().into_iter().flat_map(|assert| &assert.checks);
            checks.any(|check| match check {
                Check::Compare { expected: Some(expected), .. } if check.reads_status() => self
                    .render(expected, Syntax::Plain, Scope::of(planned))
                    .is_ok_and(|codes| codes.split(',').any(|code| code.trim().parse() == Ok(status))),
                _ => false,
            })
        };
        operation.omit_on.contains(&status) || step.actions.iter().any(is_named_by)
    }

    fn default_headers(&self, operation: &Operation, caller: Caller<'_>, url: &str) -> Headers {
        let accept = http::media_type(self.run.settings.default_format);
        let mut headers = Headers::from_iter([("User-Agent", http::USER_AGENT), ("Accept", accept)]);
        if let Some(users) = caller.server.headers_for(url).filter(|_| !operation.anonymous) {
            headers.overlay(users);
        }
        match operation.accept.as_ref().map(|accept| self.on_the_wire(accept)) {
            Some(Some(accept)) => headers.set("Accept", accept),
            Some(None) => headers.remove("Accept"),
            None => {}
        }
        headers
    }

    /// A media type as it is sent. For a server without XML, that is JSON in place of XML.
    fn on_the_wire<'m>(&self, media: &'m Media) -> Option<&'m str> {
        let mime = media.mime()?;
        if self.run.settings.xml == XmlSupport::Supported || !mime.contains("xml") {
            return Some(mime);
        }
        self.notice(
            NoticeKind::Adaptation,
            "JSON is used where the script asks for XML, which the preset says the server lacks",
        );
        Some(FHIR_JSON)
    }

    pub fn scripted_headers(&self, operation: &Operation, scope: Scope<'_>) -> Result<Headers, Outcome> {
        let render = |(index, (name, template)): (usize, &(String, _))| {
            let value = self.render(template, Syntax::Plain, scope.of_header(index))?;
            let value = self.with_presets_token(name, value);
            // Scripts for Touchstone leave the encoding of `user:password` to the engine.
            let plain = value
                .strip_prefix("Basic ")
                .filter(|rest| rest.contains(':') && name.eq_ignore_ascii_case("Authorization"));
            Ok((
                name.clone(),
                plain.map(|plain| format!("Basic {}", STANDARD.encode(plain))).unwrap_or(value),
            ))
        };
        operation.headers.iter().enumerate().map(render).collect()
    }

    fn judge(&self, operation: &Operation, exchange: &Exchange, step: &Step, phase: Phase) -> Outcome {
        let (status, message) = (exchange.response.status, exchange.describe());
        let writes_body = matches!(
            operation.interaction,
            Interaction::Create | Interaction::Update | Interaction::Patch | Interaction::Bundle
        );
        if operation.omit_on.contains(&status) {
            return Outcome::omitting_test(format!("the server refuses an optional feature, with {status}"));
        }
        let verdict = match has_deciding_assert(step) {
            _ if status < 400 => Verdict::Pass,
            _ if status < 500
                && writes_body
                && (self.plays_client() || !self.is_from_client(operation))
                && !exchange.request.is_safe()
                && exchange.request.body.is_empty()
                && expects_success(step) =>
            {
                if self.is_from_client(operation) {
                    return Outcome::skip(
                        "Assay cannot play the client: the script does not give the body to send",
                    );
                }
                return Outcome::error(format!(
                    "the operation has no `sourceId`, so it sent no body: {message}"
                ));
            }
            false if phase == Phase::Setup && exchange.request.method == "DELETE" && exchange.is_gone() => {
                Verdict::Warning
            }
            false => Verdict::Fail,
            _ => {
                if !checks(step).any(|check| check.reads_status() || matches!(check, Check::Rule(_))) {
                    let at = &step.actions[0].action.at;
                    self.notice(
                        NoticeKind::Warning,
                        format!("{at}: the answer's status was {status}, and no assert looks at the status"),
                    );
                }
                Verdict::Pass
            }
        };
        Outcome::new(verdict, message)
    }
}

/// Whether it is left to an assert to judge a refusal. One with a condition may never look at it, and a
/// precondition on anything but the status would turn it into an omission.
pub(crate) fn has_deciding_assert(step: &Step) -> bool {
    let mut unconditional = step.actions[1..]
        .iter()
        .filter(|planned| planned.action.condition.is_none() && !planned.action.pace.is_disabled);
    let reads_verdict = |check: &Check| {
        check.reads_status()
            || matches!(check, Check::Compare { selector: Selector::Field(_), .. } | Check::Count { .. })
            || check.queries().any(|query| query.reads_any_payload())
    };
    unconditional.next().is_some_and(|planned| {
        planned
            .action
            .assert()
            .is_none_or(|assert| !assert.is_precondition || assert.checks.iter().any(reads_verdict))
    })
}

pub(crate) fn checks(step: &Step) -> impl Iterator<Item = &Check> {
    step.actions.iter().filter_map(|planned| planned.action.assert()).flat_map(|assert| &assert.checks)
}

/// Whether any refusal would fail the step. If not, it may be a negative test, and mean what it sends.
pub fn expects_success(step: &Step) -> bool {
    let demands_success = |check: &Check| match check {
        Check::Compare { operator: Operator::Equals | Operator::In, expected: Some(expected), .. }
            if check.reads_status() =>
        {
            expected.text().split(',').all(|status| status.trim().starts_with('2'))
        }
        _ => false,
    };
    step.actions.len() == 1 || checks(step).any(demands_success)
}
