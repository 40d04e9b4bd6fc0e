//! Access tokens by OAuth 2's client credentials grant, of which SMART Backend Services is a profile.

mod grant;
mod key;
mod reply;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use self::grant::{Discover, Endpoint, Grant, Proof};
pub use self::key::{KeyChoice, SigningKey};
use crate::{Failure, HttpClient, Interrupt, Witness};

/// A token is renewed when this much of its life is left, or half of it if that is less.
const RENEWAL_MARGIN: Duration = Duration::from_secs(60);

/// An endpoint that is out of order is left alone for this long.
const OUTAGE_PAUSE: Duration = Duration::from_secs(2);

/// One client's token, fetched when it is first needed and shared between threads.
pub struct Tokens {
    grant: Grant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The token endpoint, once it is known.
    url: Option<String>,
    token: Option<Token>,
    /// A 401 has cost one token, and the server has accepted none since. Another would fare no better.
    is_in_doubt: bool,
    setback: Option<(Setback, Instant)>,
}

struct Token {
    header: String,
    asked_at: Instant,
    life: Option<Duration>,
    /// What was granted, if that lacks some of what was asked for.
    other_scope: Option<String>,
}

/// Why there is no token.
#[derive(Clone)]
struct Setback {
    failure: Failure,
    /// Asking again would not help, and might lock the client out.
    is_final: bool,
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Setback {
        Setback { failure, is_final: false }
    }
}

impl Token {
    fn is_due(&self) -> bool {
        self.life.is_some_and(|life| self.asked_at.elapsed() >= life - RENEWAL_MARGIN.min(life / 2))
    }

    fn is_alive(&self) -> bool {
        self.life.is_none_or(|life| self.asked_at.elapsed() < life)
    }
}

impl Tokens {
    pub fn new(grant: Grant) -> Tokens {
        Tokens { grant, state: Mutex::default() }
    }

    /// The `Authorization` value. Other threads wait while one fetches it.
    pub(crate) fn header(
        &self,
        http: &HttpClient,
        interrupt: Option<&Interrupt>,
        witness: &dyn Witness,
    ) -> Result<String, Failure> {
        let state = &mut *self.state();
        if let Some(token) = state.token.as_ref().filter(|token| !token.is_due()) {
            return Ok(token.header.clone());
        }
        // Work that cannot be interrupted is cleaning up, which is worth one more try.
        let stands = |(setback, since): &&(Setback, Instant)| {
            setback.is_final || (interrupt.is_some() && since.elapsed() < OUTAGE_PAUSE)
        };
        let failure = match state.setback.as_ref().filter(stands) {
            Some((setback, _)) => setback.failure.clone(),
            None => match self.grant.fetch(&mut state.url, http, interrupt, witness) {
                Ok(token) => return Ok(state.token.insert(token).header.clone()),
                Err(_) if interrupt.is_some_and(Interrupt::is_raised) => return Err(Failure::Cancelled),
                Err(setback) => state.setback.insert((setback, Instant::now())).0.failure.clone(),
            },
        };
        state.token.as_ref().filter(|token| token.is_alive()).map(|token| token.header.clone()).ok_or(failure)
    }

    /// Drops a token that the server has refused, and says whether there will be another to try.
    pub(crate) fn give_up(&self, header: &str) -> bool {
        let mut state = self.state();
        if state.holds(header) {
            if state.is_in_doubt {
                return false;
            }
            (state.token, state.is_in_doubt) = (None, true);
        }
        true
    }

    pub(crate) fn note_accepted(&self, header: &str) {
        let mut state = self.state();
        state.is_in_doubt &= !state.holds(header);
    }

    pub(crate) fn other_scope(&self) -> Option<String> {
        self.state().token.as_ref()?.other_scope.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn holds(&self, header: &str) -> bool {
        self.token.as_ref().is_some_and(|token| token.header == header)
    }
}
