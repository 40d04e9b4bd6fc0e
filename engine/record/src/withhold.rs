//! For data that may be real: what is left of an exchange or an event once no value is in it.

use crate::{
    ActionResult, Event, Notice, Performance, RunEnd, ScriptEnd, ScriptStart, TestResult, Verdict, Written,
};

/// What stands in for content.
pub const WITHHELD: &str = "withheld by --no-content";
const GAP: &str = "…";
const PLAIN_HEADERS: [&str; 2] = ["accept", "content-type"];

pub(crate) struct Withholder {
    /// Of a resource. Any other word in an address may be a value.
    pub is_type: fn(&str) -> bool,
    /// The user named these, so they are no content.
    pub bases: Vec<String>,
}

impl Withholder {
    pub fn header<'v>(name: &str, value: &'v str) -> &'v str {
        let is_plain = PLAIN_HEADERS.iter().any(|plain| name.eq_ignore_ascii_case(plain));
        let essence = value.split(';').next().unwrap_or_default();
        if is_plain && essence.starts_with("application/fhir+") { essence } else { GAP }
    }

    /// Keeps the server, the type of resource and the operation.
    pub fn address(&self, address: &str) -> String {
        let origin = || {
            let host = address.find("://")? + "://".len();
            Some(&address[..address[host..].find(['/', '?']).map_or(address.len(), |end| host + end)])
        };
        let bases = self.bases.iter().map(String::as_str).filter(|base| address.starts_with(base));
        match (bases.max_by_key(|base| base.len()), origin()) {
            (Some(base), _) => base.to_owned() + &without_ids(&address[base.len()..], self.is_type),
            (None, Some(origin)) if origin == address => origin.to_owned(),
            (None, Some(origin)) => format!("{origin}/{GAP}"),
            (None, None) => GAP.to_owned(),
        }
    }

    pub fn event(&mut self, event: &mut Event) {
        match event {
            Event::RunStarted(start) => self.bases.push(start.server.clone()),
            Event::ScriptStarted(ScriptStart { servers, .. }) => {
                let new: Vec<_> = servers.iter().filter(|base| !self.bases.contains(base)).cloned().collect();
                self.bases.extend(new);
            }
            Event::Waiting(waiting) => {
                for request in &mut waiting.requests {
                    let (method, rest) = request.split_at(request.find('/').unwrap_or(request.len()));
                    *request = method.to_owned()
                        + &without_ids(rest.split(", ").next().unwrap_or(rest), self.is_type);
                }
            }
            Event::Notice(Notice { script: None, .. }) => {}
            Event::Notice(Notice { message, .. }) => *message = self.prose(message),
            Event::TestFinished(TestResult { reason, actions, .. }) => {
                reason.iter_mut().for_each(cut_details);
                actions.iter_mut().for_each(|action| self.action(action));
            }
            // An obstacle is met before the script's first exchange, but a file that cannot be read is quoted.
            Event::ScriptFinished(ScriptEnd { obstacle, .. }) => {
                obstacle.iter_mut().for_each(|obstacle| obstacle.location.excerpt = None);
            }
            // Whoever cleans up needs the ids of what the run itself has left.
            Event::RunFinished(RunEnd { undo, .. }) => undo.remaining.iter_mut().for_each(cut_details),
        }
    }

    fn action(&self, action: &mut ActionResult) {
        // Every field is named, so that a new one cannot be let through by oversight.
        let ActionResult {
            kind: _,
            index: _,
            exchange: _,
            description: _,
            requirements: _,
            result,
            reached,
            location,
            message,
            expected,
            actual,
            hint,
            cause,
            performance,
        } = action;
        if let Some(Performance { operation: _, elapsed_micros: _, values, written }) = performance {
            values.clear();
            if let Some(Written { name: _, description: _, text, fixture, fixture_text }) =
                written.as_deref_mut()
            {
                (*text, *fixture, *fixture_text) = Default::default();
            }
        }
        (location.excerpt, *expected, *actual, *hint) = (None, None, None, None);
        // A captured message's file is often named after its patient.
        location.file.iter_mut().for_each(|file| *file = GAP.into());
        cause.iter_mut().for_each(|cause| *cause = self.prose(cause));
        match cause {
            Some(cause) => message.clone_from(cause),
            None if !*reached => cut_details(message),
            None if *result == Verdict::Pass => message.clear(),
            None if *result == Verdict::Error => {
                *message =
                    format!("the details are {WITHHELD}; if the script is at fault, `assay lint` says how");
            }
            None => *message = format!("the details are {WITHHELD}"),
        }
    }

    /// A sentence of the engine's, in which only an address can be content.
    fn prose(&self, text: &str) -> String {
        let word = |word: &str| match word.split_once('/') {
            _ if word.contains("://") => self.address(word),
            Some((first, _)) if looks_like_type(first) => without_ids(word, self.is_type),
            _ => word.to_owned(),
        };
        text.split(' ').map(word).collect::<Vec<_>>().join(" ")
    }
}

fn cut_details(text: &mut String) {
    text.truncate(text.find(": ").unwrap_or(text.len()));
}

fn looks_like_type(segment: &str) -> bool {
    segment.starts_with(|c: char| c.is_ascii_uppercase()) && segment.chars().all(|c| c.is_ascii_alphabetic())
}

fn without_ids(relative: &str, is_type: fn(&str) -> bool) -> String {
    let (path, query) = relative.split_once('?').map_or((relative, false), |(path, _)| (path, true));
    let first = usize::from(path.starts_with('/'));
    let segments = path.split('/').enumerate().map(|(index, segment)| {
        let is_plain = matches!(segment, "" | "metadata" | "_history" | "_search")
            || segment
                .strip_prefix('$')
                .is_some_and(|name| name.chars().all(|c| c == '-' || c.is_ascii_lowercase()));
        if is_plain || (index == first && is_type(segment)) { segment } else { GAP }
    });
    segments.collect::<Vec<_>>().join("/") + if query { "?…" } else { "" }
}
