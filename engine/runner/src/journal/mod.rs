//! Leaving the server as it was found: copy what a write will touch, and undo the writes at the end.

mod abandoned;
mod file;
mod ledger;
mod reader;
mod rehearsal;
mod undo;
mod writes;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{io, mem};

use assay_record::{Event, Notice, NoticeKind, Purpose, Recorder, Undo};
use assay_script::ResourceKey;
use assay_transport::Request;
use chrono::{DateTime, Utc};
use rustc_hash::FxHashSet;

pub use self::abandoned::{clean, servers_to_clean};
use self::ledger::{Ledger, Left, Touched};
use self::reader::Reader;
pub(crate) use self::rehearsal::Rehearsal;
use self::writes::{Effect, Write};
use crate::http::answer::{Identity, entry_answers};
use crate::http::url;
use crate::outcome::Outcome;
use crate::world::{Caller, Exchange, World};
use crate::{Cleanup, Server, Settings, Writing};

pub(crate) struct Journal<'a, 'r> {
    settings: &'a Settings,
    recorder: &'a Recorder<'r>,
    inner: &'a dyn World,
    /// By base address.
    books: Mutex<BTreeMap<String, Arc<Book>>>,
    /// When the run first did something that may have made resources without our seeing them.
    first_other_effect: OnceLock<DateTime<Utc>>,
}

/// One server's ledger, and the credentials with which to read and restore. Those are never stored.
struct Book {
    server: Server,
    ledger: Mutex<Ledger>,
}

impl<'a, 'r> Journal<'a, 'r> {
    pub fn new(settings: &'a Settings, recorder: &'a Recorder<'r>, inner: &'a dyn World) -> Self {
        Journal { settings, recorder, inner, books: Mutex::default(), first_other_effect: OnceLock::new() }
    }

    pub fn note_other_effect(&self) {
        self.first_other_effect.get_or_init(Utc::now);
    }

    /// Whether the resource was the user's before the run wrote to it.
    pub fn has_copy(&self, server: &Server, key: &ResourceKey) -> bool {
        lock(&self.books).get(&server.base).is_some_and(|book| lock(&book.ledger).has_copy(key))
    }

    /// Whether anything that the run wrote, other than these, is still on the server.
    pub fn holds_others(&self, server: &Server, these: &[&ResourceKey]) -> bool {
        lock(&self.books)
            .get(&server.base)
            .is_some_and(|book| lock(&book.ledger).present().any(|key| !these.contains(&key)))
    }

    pub fn finish(&self) -> Undo {
        let mut undo = Undo::default();
        for book in lock(&self.books).values() {
            let mut ledger = lock(&book.ledger);
            match self.settings.cleanup {
                Cleanup::Keep => undo.kept += ledger.keep(),
                _ => undo::undo(&mut ledger, &book.server, self.inner, &mut undo),
            }
            undo.remaining.extend(ledger.not_on_disk());
            undo.remaining.extend(ledger.possibly_left());
        }
        undo
    }

    fn book(&self, caller: Caller<'_>, base: &str) -> Result<Arc<Book>, Outcome> {
        let mut books = lock(&self.books);
        if let Some(book) = books.get(base) {
            return Ok(Arc::clone(book));
        }
        let server = server_at(base, caller)?;
        let file = self.settings.journal_folder.join(format!(
            "{}-{}.jsonl",
            self.settings.run_name,
            books.len() + 1
        ));
        let ledger = Ledger::create(&file, base, caller.version).map_err(unwritable)?;
        Ok(Arc::clone(
            books.entry(base.to_owned()).or_insert(Arc::new(Book { server, ledger: Mutex::new(ledger) })),
        ))
    }

    fn irreversible(&self, caller: Caller<'_>, message: String) {
        self.recorder.emit(Event::Notice(Notice {
            script: caller.script,
            kind: NoticeKind::Irreversible,
            message,
        }));
    }

    fn journal_writes(
        &self,
        caller: Caller<'_>,
        request: Request,
        effect: Effect,
    ) -> Result<Exchange, Outcome> {
        let book = self.book(caller, &effect.base)?;
        let credentials = reader::own_credentials(&request, &book.server);
        let reader = Reader {
            world: self.inner,
            caller: Caller { purpose: Purpose::Journal, server: &book.server, ..caller },
            credentials: &credentials,
        };
        // A query may hold a credential, which no journal stores.
        let what = format!("{} {}", request.method, self.recorder.mask(url::split_query(&request.url).0));
        let may_create = effect.writes.iter().any(Write::may_create);
        let mut touched = Vec::new();
        let mut posted = None;
        let copy_and_send = || {
            for write in &effect.writes {
                touched.push(self.copy_before(&book, write, &reader)?);
            }
            posted = may_create.then(|| lock(&book.ledger).before_post(&what));
            lock(&book.ledger).before_send().map_err(unwritable)?;
            self.inner.exchange(caller, request)
        };
        let answer = copy_and_send();
        let Some(answers) = answers_by_entry(&answer, &effect) else { return answer };

        let mut ledger = lock(&book.ledger);
        // Last first, so that a resource that a refused Bundle names twice goes back to how it was before both.
        for (write, touched) in effect.writes.iter().zip(&touched).rev() {
            let (status, identity) = answers.get(write.entry).cloned().unwrap_or_default();
            // A 200 for a condition that had a match says that nothing was created.
            let is_new = matches!(status, None | Some(201 | 202))
                || (matches!(status, Some(200..300)) && touched.is_empty());
            if write.may_create() && identity.is_none() && is_new {
                // An answer that does not say what was created is as good as none.
                posted = None;
            }
            ledger.after_write(write, touched, status, identity, &credentials);
        }
        // Only the server knows in which order it carried out entries that name one resource.
        if answers.is_empty() || answers.iter().any(|(status, _)| !matches!(status, Some(300..500))) {
            let mut seen = FxHashSet::default();
            for Touched { key, .. } in touched.iter().flatten().filter(|touched| !seen.insert(&touched.key)) {
                ledger.leave(key, Left::Unknown);
            }
        }
        ledger.after_answer(posted);
        answer
    }

    fn copy_before(&self, book: &Book, write: &Write, reader: &Reader<'_>) -> Result<Vec<Touched>, Outcome> {
        let mut found = Vec::new();
        if let Some(query) = &write.condition {
            found.extend(reader.search(query)?.into_iter().map(|(key, current)| (key, Some(current))));
        }
        if let Some(key) = write.key.as_ref().filter(|key| found.iter().all(|(known, _)| known != *key)) {
            found.push((key.clone(), reader.read(key)?));
        }
        let mut ledger = lock(&book.ledger);
        if self.settings.no_content
            && found.iter().any(|(key, now)| now.is_some() && ledger.is_untouched(key))
        {
            let message =
                "not sent, since the journal would need a copy of a resource, and --no-content forbids that";
            return Err(Outcome::skip(message).cause(message));
        }
        let since = self.first_other_effect.get().copied();
        let note = |(key, current)| ledger.before_write(write, key, current, reader.credentials, since);
        Ok(found.into_iter().map(note).collect())
    }
}

/// The status of each entry and the resource that it names; nothing if the server's answer was never seen.
fn answers_by_entry(
    answer: &Result<Exchange, Outcome>,
    effect: &Effect,
) -> Option<Vec<(Option<u16>, Option<Identity>)>> {
    /// A request that was not sent is as good as refused.
    const REFUSED: u16 = 400;
    let all = |status| vec![(Some(status), None); effect.entries];
    Some(match answer {
        Err(outcome) if outcome.unanswered => return None,
        Err(_) => all(REFUSED),
        // A gateway gave up, or the result is elsewhere. The server may have done the work.
        Ok(exchange) if matches!(exchange.response.status, 302 | 303 | 502 | 504) => return None,
        Ok(exchange) if !effect.is_bundle => vec![(Some(exchange.response.status), exchange.identity())],
        Ok(exchange) if !exchange.response.is_success() => all(exchange.response.status),
        Ok(exchange) => {
            entry_answers(exchange).into_iter().map(|entry| (entry.status, entry.identity)).collect()
        }
    })
}

impl World for Journal<'_, '_> {
    fn exchange(&self, caller: Caller<'_>, request: Request) -> Result<Exchange, Outcome> {
        if self.settings.writing == Writing::Refused && !Effect::of(&request, caller).only_reads() {
            return Err(read_only());
        }
        if is_disposable(self.settings, caller, &request) {
            return self.inner.exchange(caller, request);
        }
        let mut effect = Effect::of(&request, caller);
        if let Some(reason) = &effect.refusal {
            return Err(cannot_undo(reason));
        }
        let others = mem::take(&mut effect.irreversible);
        if !others.is_empty() {
            self.note_other_effect();
        }
        let exchange = match effect.writes.is_empty() {
            true => self.inner.exchange(caller, request)?,
            false => self.journal_writes(caller, request, effect)?,
        };
        for other in others.into_iter().filter(|_| exchange.response.is_success()) {
            self.irreversible(caller, format!("{other} may have changed the server, and cannot be undone"));
        }
        Ok(exchange)
    }
}

fn is_disposable(settings: &Settings, caller: Caller<'_>, request: &Request) -> bool {
    settings.cleanup == Cleanup::Disposable
        || (caller.server.is_disposable && caller.server.relative(&request.url).is_some())
}

/// The server under a base address, with the caller's credentials if they are for its origin.
fn server_at(base: &str, caller: Caller<'_>) -> Result<Server, Outcome> {
    let mut server = Server::new(base).map_err(Outcome::error)?;
    server.headers = caller.server.headers_for(base).cloned().unwrap_or_default();
    server.access = caller.server.access_for(base);
    Ok(server)
}

pub(crate) fn read_only() -> Outcome {
    let message =
        "not sent, since it would write; leave out --read-only, or the preset's `readOnly`, to allow that";
    Outcome::skip(message).cause(message)
}

fn cannot_undo(reason: &str) -> Outcome {
    Outcome::skip(format!(
        "not sent, since it could not be undone: {reason}; if the server's data does not matter, pass --disposable"
    ))
}

fn unwritable(cause: io::Error) -> Outcome {
    Outcome::error(format!("not sent, since the journal cannot be written: {cause}"))
        .cause("the journal cannot be written")
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
