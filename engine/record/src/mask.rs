//! Secrets are masked here, once, on the way into the record.

use std::borrow::Cow;
use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

use crate::spelling::{places, spellings};
use crate::{
    ActionResult, Event, Location, Message, Notice, Performance, RunEnd, RunStart, ScriptEnd, ScriptStart,
    TestResult, Written, login,
};

/// What stands in for a secret.
pub const MASK: &str = "****";

/// Masking anything shorter would riddle ordinary text. Such a value is still masked in its header.
const SHORTEST_SECRET: usize = 4;

/// Shorter cookies are settings, such as a language.
const SHORTEST_COOKIE: usize = 8;

/// Whether a header, query parameter or variable of this name is likely to hold a credential.
pub fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 13] = [
        "authorization",
        "auth",
        "cookie",
        "token",
        "secret",
        "password",
        "credential",
        "credentials",
        "apikey",
        "-key",
        "_key",
        "assertion",
        "jwt",
    ];
    let name = name.as_bytes();
    ENDINGS.iter().any(|ending| {
        name.len()
            .checked_sub(ending.len())
            .is_some_and(|at| name[at..].eq_ignore_ascii_case(ending.as_bytes()))
    })
}

#[derive(Default)]
pub struct Masker {
    secrets: HashSet<String>,
    spellings: Vec<String>,
    header_names: Vec<String>,
}

impl Masker {
    pub fn add_secret(&mut self, secret: &str) {
        if secret.len() < SHORTEST_SECRET || secret == MASK || !self.secrets.insert(secret.to_owned()) {
            return;
        }
        self.spellings.extend(spellings(secret));
        self.spellings.sort();
        self.spellings.dedup();
    }

    /// Masks a header's value wherever it appears, with and without its scheme.
    pub fn add_credential(&mut self, value: &str) {
        let Some((scheme, credential)) = split_scheme(value) else { return self.add_secret(value) };
        self.add_secret(credential);
        if scheme.eq_ignore_ascii_case("basic")
            && let Ok(decoded) = STANDARD_NO_PAD.decode(credential.trim_end_matches('='))
            && let Some((_, password)) = String::from_utf8_lossy(&decoded).split_once(':')
        {
            self.add_secret(password);
        }
    }

    /// A `Cookie` header holds several values, and a server may echo any one of them.
    fn add_cookies(&mut self, value: &str) {
        let values = value.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1.trim()));
        values.filter(|value| value.len() >= SHORTEST_COOKIE).for_each(|value| self.add_secret(value));
    }

    /// Learns what a request's header gives away by its name.
    pub(crate) fn add_secrets_of_header(&mut self, name: &str, value: &str) {
        if is_secret_name(name) {
            self.add_credential(value);
        }
        if name.eq_ignore_ascii_case("cookie") {
            self.add_cookies(value);
        }
    }

    /// Masks an address's password and its secret parameters, as they are written and as a server reads them.
    pub(crate) fn add_secrets_of_url(&mut self, url: &str) {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let authority = address.split('/').nth(2).unwrap_or_default();
        let password = authority.rsplit_once('@').and_then(|(user, _)| user.split_once(':'));
        for value in secret_parameters(query).chain(password.map(|(_, it)| it)) {
            self.add_credential(value);
            self.add_credential(&percent_decode_str(value).decode_utf8_lossy());
        }
    }

    pub(crate) fn add_secrets_of_body(&mut self, message: &Message<&str, &[u8]>) {
        login::secrets(message).iter().for_each(|value| self.add_credential(value));
    }

    pub(crate) fn add_header_name(&mut self, name: &str) {
        self.header_names.push(name.to_owned());
    }

    pub fn header<'a>(&self, name: &str, value: &'a str) -> Cow<'a, str> {
        if !is_secret_name(name) && !self.header_names.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            return self.text(value);
        }
        match split_scheme(value) {
            Some((scheme, _)) => format!("{scheme} {MASK}").into(),
            None => MASK.into(),
        }
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.bytes(text.as_bytes()) {
            Cow::Borrowed(_) => text.into(),
            Cow::Owned(masked) => String::from_utf8_lossy(&masked).into_owned().into(),
        }
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let (mut masked, mut copied) = (Vec::new(), 0);
        for place in places(&self.spellings, bytes) {
            // Secrets that overlap become one mask.
            if place.start >= copied {
                masked.extend_from_slice(&bytes[copied..place.start]);
                masked.extend_from_slice(MASK.as_bytes());
            }
            copied = copied.max(place.end);
        }
        if copied == 0 {
            return bytes.into();
        }
        masked.extend_from_slice(&bytes[copied..]);
        masked.into()
    }

    pub fn event(&mut self, event: &mut Event) {
        // A server's address is announced before any exchange could give its password away.
        match event {
            Event::RunStarted(start) => self.add_secrets_of_url(&start.server),
            Event::ScriptStarted(start) => start.servers.iter().for_each(|url| self.add_secrets_of_url(url)),
            Event::TestFinished(test) => {
                let values =
                    test.actions.iter_mut().flat_map(|it| &mut it.performance).flat_map(|it| &mut it.values);
                values.filter(|(name, _)| is_secret_name(name)).for_each(|(_, value)| *value = MASK.into());
            }
            _ => {}
        }
        if self.spellings.is_empty() {
            return;
        }
        match event {
            Event::RunStarted(RunStart { server, .. }) => self.all([server]),
            Event::Notice(Notice { message, .. }) => self.all([message]),
            Event::Waiting(waiting) => self.all(waiting.requests.iter_mut().chain(&mut waiting.description)),
            Event::ScriptStarted(ScriptStart { title, servers, .. }) => {
                self.all(servers.iter_mut().chain([title]))
            }
            Event::TestFinished(TestResult { name, description, requirements, reason, actions, .. }) => {
                self.all([name].into_iter().chain(description).chain(requirements).chain(reason));
                actions.iter_mut().for_each(|action| self.action(action));
            }
            Event::ScriptFinished(ScriptEnd { obstacle, .. }) => {
                obstacle.iter_mut().for_each(|action| self.action(action));
            }
            Event::RunFinished(RunEnd { undo, .. }) => self.all(&mut undo.remaining),
        }
    }

    fn action(&self, action: &mut ActionResult) {
        // Every field is named, so that a new one cannot go unmasked by oversight.
        let ActionResult {
            kind: _,
            index: _,
            result: _,
            reached: _,
            exchange: _,
            location: Location { file: _, line: _, column: _, excerpt },
            message,
            description,
            expected,
            actual,
            hint,
            requirements,
            cause,
            performance,
        } = action;
        if let Some(Performance { operation: _, elapsed_micros: _, values, written }) = performance {
            self.all(values.iter_mut().map(|(_, value)| value));
            if let Some(Written { name, description, text, fixture, fixture_text }) = written.as_deref_mut() {
                self.all([description, fixture, fixture_text].into_iter().flatten().chain([name, text]));
            }
        }
        self.all(requirements);
        self.all([description, expected, actual, hint, cause].into_iter().flatten().chain([message]));
        self.all(excerpt.iter_mut().flat_map(|excerpt| &mut excerpt.lines));
    }

    fn all<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        for text in texts {
            if let Cow::Owned(masked) = self.text(text) {
                *text = masked;
            }
        }
    }
}

pub(crate) fn secret_parameters(query: &str) -> impl Iterator<Item = &str> {
    let parameters = query.split('&').filter_map(|parameter| parameter.split_once('='));
    parameters.filter(|(name, _)| is_secret_name(name)).map(|(_, value)| value)
}

fn split_scheme(value: &str) -> Option<(&str, &str)> {
    let (scheme, credential) = value.split_once(' ')?;
    let known = ["basic", "bearer", "dpop", "digest", "token"].iter().any(|s| s.eq_ignore_ascii_case(scheme));
    known.then(|| (scheme, credential.trim()))
}
