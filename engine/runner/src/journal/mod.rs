//! Leaving the server as it was found: copy what a write will touch, and undo the writes at the end.

mod ledger;
mod reader;
mod undo;
mod writes;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io};

use assay_record::{Event, Notice, NoticeKind, Purpose, Recorder, Undo};
use assay_script::{ManualVerdict, ResourceKey};
use assay_transport::{Headers, Interrupt, Request};

use self::ledger::{Ledger, Left};
use self::reader::Reader;
use self::writes::{Effect, Write};
use crate::http::answer::{Identity, entry_answers};
use crate::outcome::Outcome;
use crate::world::{Caller, Exchange, Network, World};
use crate::{Cleanup, Server, Settings};

pub(crate) struct Journal<'a, 'r> {
    settings: &'a Settings,
    recorder: &'a Recorder<'r>,
    inner: &'a dyn World,
    /// By base address.
    books: Mutex<BTreeMap<String, Arc<Book>>>,
}

/// One server's ledger, and the credentials with which to read and restore. Those are never stored.
struct Book {
    server: Server,
    ledger: Mutex<Ledger>,
}

/// A resource that a write may touch, and how we had left it before.
type Touched = Vec<(ResourceKey, Left)>;

impl<'a, 'r> Journal<'a, 'r> {
    pub fn new(settings: &'a Settings, recorder: &'a Recorder<'r>, inner: &'a dyn World) -> Self {
        Journal { settings, recorder, inner, books: Mutex::default() }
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
        }
        undo
    }

    fn book(&self, caller: Caller<'_>, base: &str) -> Result<Arc<Book>, Outcome> {
        let mut books = lock(&self.books);
        if let Some(book) = books.get(base) {
            return Ok(Arc::clone(book));
        }
        let mut server = Server::new(base).map_err(Outcome::error)?;
        server.headers = caller.server.headers_for(base).cloned().unwrap_or_default();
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

    /// Copies what the write may change.
    fn before(
        &self,
        book: &Book,
        reader: &Reader<'_>,
        write: &Write,
        credentials: &Headers,
    ) -> Result<Touched, Outcome> {
        let mut found = Vec::new();
        if let Some(query) = &write.condition {
            found.extend(reader.search(query)?.into_iter().map(|(key, current)| (key, Some(current))));
        }
        if let Some(key) = write.key.as_ref().filter(|key| found.iter().all(|(known, _)| known != *key)) {
            found.push((key.clone(), reader.read(key)?));
        }
        let mut ledger = lock(&book.ledger);
        let note = |(key, current)| {
            Ok((ledger.before_write(&key, current, credentials)?, key)).map(|(left, key)| (key, left))
        };
        found.into_iter().map(note).collect::<io::Result<_>>().map_err(unwritable)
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
        let mut touched: Vec<Touched> = Vec::new();
        let copied = effect
            .writes
            .iter()
            .try_for_each(|write| self.before(&book, &reader, write, &credentials).map(|t| touched.push(t)));
        let may_create = effect.writes.iter().any(|write| write.key.is_none() && !write.deletes);
        let what = format!("{} {}", request.method, request.url);
        let posted = copied
            .and_then(|()| lock(&book.ledger).before_send(may_create.then_some(&what)).map_err(unwritable));
        let answer =
            posted.as_ref().map_err(Outcome::clone).and_then(|_| self.inner.exchange(caller, request));

        let mut ledger = lock(&book.ledger);
        // After a 5xx, as after no answer, the server may have done the work or part of it.
        let answers: Vec<(Option<u16>, Option<Identity>)> = match &answer {
            Ok(exchange) if effect.is_bundle && exchange.response.is_success() => {
                entry_answers(exchange).into_iter().map(|entry| (entry.status, entry.identity)).collect()
            }
            Ok(exchange) if effect.is_bundle => vec![(Some(exchange.response.status), None); effect.entries],
            Ok(exchange) => vec![(Some(exchange.response.status), exchange.identity())],
            Err(outcome) if outcome.unanswered => return answer,
            Err(_) => vec![(Some(400), None); effect.entries],
        };
        // Last first, so that a resource that a refused Bundle names twice goes back to how it was before both.
        for (write, touched) in effect.writes.iter().zip(touched).rev() {
            let (status, identity) = answers.get(write.entry).cloned().unwrap_or_default();
            if status == Some(201) && identity.is_none() && write.key.is_none() {
                self.irreversible(
                    caller,
                    format!("{what} created something, and the answer does not say what"),
                );
            }
            ledger.after_write(write, touched, status, identity, &credentials);
        }
        ledger.after_answer(posted.ok().flatten());
        answer
    }
}

impl World for Journal<'_, '_> {
    fn exchange(&self, caller: Caller<'_>, request: Request) -> Result<Exchange, Outcome> {
        if self.settings.cleanup == Cleanup::Disposable {
            return self.inner.exchange(caller, request);
        }
        let mut effect = Effect::of(&request, caller);
        if let Some(destructive) = &effect.destructive {
            return Err(cannot_undo(&format!("{destructive} destroys what no journal can put back")));
        }
        let others = std::mem::take(&mut effect.irreversible);
        let exchange = match effect.writes.is_empty() {
            true => self.inner.exchange(caller, request)?,
            false => self.journal_writes(caller, request, effect)?,
        };
        for other in others.into_iter().filter(|_| exchange.response.is_success()) {
            self.irreversible(caller, format!("{other} may have changed the server, and cannot be undone"));
        }
        Ok(exchange)
    }

    fn ask(&self, question: &str) -> Option<ManualVerdict> {
        self.inner.ask(question)
    }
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

/// The journals that earlier runs left for this server, newest first: the order in which to undo them.
pub fn unfinished_journals(folder: &Path, server: &Server) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<PathBuf> = files.filter(|file| Ledger::is_abandoned_for(file, server)).collect();
    files.sort_by(|a, b| b.cmp(a));
    files
}

/// Undoes what earlier runs left on a server.
pub fn clean(
    folder: &Path,
    server: &Server,
    timeout: Duration,
    recorder: &Recorder<'_>,
) -> Result<Undo, String> {
    let interrupt = Interrupt::default();
    let network = Network::new(timeout, recorder, &interrupt, None);
    let mut undo = Undo::default();
    for file in unfinished_journals(folder, server) {
        let mut ledger = Ledger::open(&file).map_err(|cause| format!("{}: {cause}", file.display()))?;
        let written_to = Server { base: ledger.base.clone(), ..server.clone() };
        undo::undo(&mut ledger, &written_to, &network, &mut undo);
    }
    Ok(undo)
}
