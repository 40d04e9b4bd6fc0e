//! Sending to a server on its terms: with a token, at a rate, and again where it asks for that.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::oauth::Tokens;
use crate::pace::{pause, retry_after};
use crate::{AUTHORIZATION, ClientTls, Failure, HttpClient, Pace, Request, Response, Route, Wait};

/// The bounds on what `Retry-After` can ask of one request.
const LONGEST_BACK_OFF: Duration = Duration::from_secs(60);
const MOST_RETRIES: u32 = 5;

/// What it takes to reach one origin. By default, nothing.
#[derive(Clone, Default)]
pub struct Access {
    pub route: Route,
    /// Like the route's, but with no client certificate.
    pub tls_elsewhere: Option<ClientTls>,
    pub tokens: Option<Arc<Tokens>>,
    pub pace: Option<Arc<Pace>>,
}

/// What the sender means to see for itself, and is not to be spared.
#[derive(Clone, Copy, Default)]
pub struct Intent {
    pub is_anonymous: bool,
    pub expects_401: bool,
    pub expects_429: bool,
}

/// Hears what happens to a request.
pub trait Witness {
    /// A credential, before anything that could echo it.
    fn secret(&self, value: &str);

    /// Each try, but for those that fetch a token.
    fn tried(&self, _request: &Request, _answer: &Result<Response, Failure>, _elapsed: Duration) {}

    /// What was done about a 429, in words that follow the server's name.
    fn throttled(&self, _account: &str) {}

    /// A 403 for a token that has this scope in place of the one that was asked for.
    fn forbidden_with(&self, _scope: &str) {}
}

impl Access {
    /// For any other origin, which gets none of this one's credentials.
    pub fn elsewhere(&self) -> Access {
        let route = Route { tls: self.tls_elsewhere.clone(), proxy: self.route.proxy.clone() };
        Access { route, tokens: None, ..self.clone() }
    }

    /// Leaves the request as it was last sent. One with an `Authorization` header of its own gets no token.
    pub fn send(
        &self,
        http: &HttpClient,
        request: &mut Request,
        intent: Intent,
        wait: Wait<'_>,
        witness: &dyn Witness,
    ) -> Result<Response, Failure> {
        let wants_token = !intent.is_anonymous && request.headers.get(AUTHORIZATION).is_none();
        let tokens = self.tokens.as_ref().filter(|_| wants_token);
        self.route.proxy.credentials_for(&request.url).inspect(|credentials| witness.secret(credentials));
        let mut may_renew = !intent.expects_401;
        let mut back_off = BackOff::default();
        loop {
            if let Some(pace) = &self.pace {
                pause(pace.reserve(), wait.interrupt)?;
            }
            let token = tokens.map(|tokens| tokens.header(http, wait.interrupt, witness)).transpose()?;
            if let Some(token) = &token {
                witness.secret(token);
                request.headers.set(AUTHORIZATION, token);
            }
            let started = Instant::now();
            let answer = http.send(request, &self.route, wait);
            witness.tried(request, &answer, started.elapsed());
            let response = answer?;
            match (response.status, tokens.zip(token)) {
                (401, Some((tokens, token))) if may_renew && tokens.give_up(&token) => may_renew = false,
                (429, _) if !intent.expects_429 => match back_off.after(&response, witness) {
                    Some(duration) => pause(duration, wait.interrupt)?,
                    None => return Ok(response),
                },
                (status, Some((tokens, token))) if status != 401 => {
                    tokens.note_accepted(&token);
                    if let Some(scope) = (status == 403).then(|| tokens.other_scope()).flatten() {
                        witness.forbidden_with(&scope);
                    }
                    return Ok(response);
                }
                _ => return Ok(response),
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct BackOff {
    retries: u32,
    waited: Duration,
}

impl BackOff {
    /// How long to wait before the next try, if there is to be one.
    pub fn after(&mut self, refusal: &Response, witness: &dyn Witness) -> Option<Duration> {
        let asked = retry_after(refusal)?;
        self.retries += 1;
        self.waited = self.waited.saturating_add(asked);
        if self.retries > MOST_RETRIES || self.waited > LONGEST_BACK_OFF {
            witness.throttled(&format!(
                "answered 429, which stands: Retry-After asks for more than {LONGEST_BACK_OFF:?} or {MOST_RETRIES} more tries; --rate slows the run"
            ));
            return None;
        }
        witness.throttled("answered 429, and the request was repeated as Retry-After asked");
        Some(asked)
    }
}
