use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::exchange::Heading;
use crate::mask::Masker;
use crate::withhold::{WITHHELD, Withholder};
use crate::{
    EVENTS_FILE, EXCHANGES_FILE, Event, Exchange, ExchangeId, LOCK_FILE, Message, Purpose, StepId,
    create_private_file, create_private_folder,
};

const BUFFER_BYTES: usize = 128 * 1024;

/// Sees each event of a run as it happens, with its secrets masked.
pub trait Observer: Send {
    fn observe(&mut self, event: &Event);
}

/// Writes a run's record, from any number of threads. The default one keeps nothing.
#[derive(Default)]
pub struct Recorder<'a> {
    state: Mutex<State<'a>>,
}

struct Files {
    _lock: File,
    events: Log,
    exchanges: Log,
}

/// A full disk must not end a run before it has cleaned up, so a fault waits for `finish`.
struct Log {
    file: BufWriter<File>,
    fault: Option<io::Error>,
}

impl Log {
    fn create(path: &Path) -> io::Result<Log> {
        Ok(Log { file: BufWriter::with_capacity(BUFFER_BYTES, create_private_file(path)?), fault: None })
    }

    /// Nothing follows a fault, even if there is room again: a file may end early, but has no gap.
    fn write(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        if self.fault.is_none() {
            self.fault = write(&mut self.file).err();
        }
    }
}

#[derive(Default)]
struct State<'a> {
    masker: Masker,
    withholder: Option<Withholder>,
    observers: Vec<&'a mut dyn Observer>,
    files: Option<Files>,
    exchange_bytes: u64,
    is_watched: bool,
}

impl<'a> Recorder<'a> {
    pub fn create(folder: &Path, observers: Vec<&'a mut dyn Observer>) -> io::Result<Recorder<'a>> {
        create_private_folder(folder)?;
        let open = |name| Log::create(&folder.join(name));
        let lock = create_private_file(&folder.join(LOCK_FILE))?;
        // A file system without locks only lets a very long run's record be pruned.
        let _ = lock.lock();
        let files = Some(Files { _lock: lock, events: open(EVENTS_FILE)?, exchanges: open(EXCHANGES_FILE)? });
        Ok(Recorder { state: Mutex::new(State { observers, files, ..State::default() }) })
    }

    /// From now on each event is written out at once, for somebody who reads along.
    pub fn let_watch(&self) {
        self.state().is_watched = true;
    }

    /// Masks this value, with or without a scheme such as `Bearer`, in all that is recorded from now on.
    pub fn add_secret(&self, secret: &str) {
        self.state().masker.add_credential(secret);
    }

    /// Masks the value of every header of this name, beside those whose names give them away.
    pub fn add_secret_header(&self, name: &str) {
        self.state().masker.add_header_name(name);
    }

    /// Masks a text that is about to be cut short, since the rest of a cut secret would go unrecognised.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.state().masker.text(text)
    }

    /// From now on no content is recorded. `is_type` knows the types of resource, which are none.
    pub fn withhold_content(&self, is_type: fn(&str) -> bool) {
        self.state().withholder = Some(Withholder { is_type, bases: Vec::new() });
    }

    /// An address as the record would hold it.
    pub fn mask_url<'t>(&self, url: &'t str) -> Cow<'t, str> {
        let masker = &mut self.state().masker;
        masker.add_secrets_of_url(url);
        masker.text(url)
    }

    pub fn emit(&self, mut event: Event) {
        let mut state = self.state();
        state.masker.event(&mut event);
        state.withholder.iter_mut().for_each(|withholder| withholder.event(&mut event));
        state.write_event(&event);
        state.observers.iter_mut().for_each(|observer| observer.observe(&event));
    }

    pub fn store(&self, exchange: &Exchange<&str, &[u8]>) -> ExchangeId {
        self.store_in(None, exchange)
    }

    pub fn store_in(&self, step: Option<StepId>, exchange: &Exchange<&str, &[u8]>) -> ExchangeId {
        self.state().store(exchange, step, false)
    }

    /// Takes over an exchange from another record.
    pub fn store_again(
        &self,
        exchange: &Exchange,
        script: Option<usize>,
        step: Option<StepId>,
        was_masked: bool,
    ) -> ExchangeId {
        let response = exchange.response.as_ref().map(|(status, message)| (*status, message.borrowed()));
        let borrowed = Exchange {
            script,
            purpose: exchange.purpose,
            method: &*exchange.method,
            url: &exchange.url,
            request: exchange.request.borrowed(),
            response: response.map_err(String::as_str),
            elapsed_micros: exchange.elapsed_micros,
        };
        self.state().store(&borrowed, step, was_masked)
    }

    /// Fails if an event could not be written.
    pub fn check(&self) -> io::Result<()> {
        let state = self.state();
        let fault = state.files.as_ref().and_then(|files| files.events.fault.as_ref());
        fault.map_or(Ok(()), |fault| Err(io::Error::new(fault.kind(), fault.to_string())))
    }

    /// Completes the files, and gives the first fault that writing them met.
    pub fn finish(self) -> io::Result<()> {
        let Some(Files { mut events, mut exchanges, _lock }) = self.state().files.take() else {
            return Ok(());
        };
        exchanges.write(Write::flush);
        events.write(Write::flush);
        events.fault.or(exchanges.fault).map_or(Ok(()), Err)
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State<'_> {
    fn store(
        &mut self,
        exchange: &Exchange<&str, &[u8]>,
        step: Option<StepId>,
        was_masked: bool,
    ) -> ExchangeId {
        let id = ExchangeId(self.exchange_bytes);
        self.learn_secrets(exchange);
        match self.withholder.as_ref().map(|withholder| withholder.address(exchange.url)) {
            Some(url) => self.write_exchange(&emptied(exchange, &url), step, was_masked),
            None => self.write_exchange(exchange, step, was_masked),
        }
        id
    }

    fn write_event(&mut self, event: &Event) {
        let Some(Files { events, exchanges, .. }) = &mut self.files else { return };
        let is_end = matches!(event, Event::RunFinished(_));
        let flushes =
            self.is_watched || is_end || matches!(event, Event::RunStarted(_) | Event::ScriptFinished(_));
        if flushes {
            exchanges.write(Write::flush);
        }
        // Only a whole record says that its run finished.
        if is_end && exchanges.fault.is_some() {
            return;
        }
        events.write(|file| {
            serde_json::to_writer(&mut *file, event)?;
            file.write_all(b"\n")?;
            if flushes { file.flush() } else { Ok(()) }
        });
    }

    /// A script can carry credentials of its own, and a server can echo them or hand out new ones.
    fn learn_secrets(&mut self, exchange: &Exchange<&str, &[u8]>) {
        for (name, value) in &exchange.request.headers {
            self.masker.add_secrets_of_header(name, value);
        }
        self.masker.add_secrets_of_url(exchange.url);
        if exchange.purpose.is_http() {
            self.masker.add_secrets_of_body(&exchange.request);
            exchange.response.iter().for_each(|(_, message)| self.masker.add_secrets_of_body(message));
        }
    }

    fn write_exchange(&mut self, exchange: &Exchange<&str, &[u8]>, step: Option<StepId>, was_masked: bool) {
        let (masker, Some(files)) = (&self.masker, &mut self.files) else {
            self.exchange_bytes += 1;
            return;
        };
        let keeps_bodies = exchange.purpose != Purpose::Journal;
        let (request_headers, request_body) = masked(masker, &exchange.request, keeps_bodies);
        let (status, (response_headers, response_body)) = match &exchange.response {
            Ok((status, message)) => (Ok(*status), masked(masker, message, keeps_bodies)),
            Err(failure) => (Err(masker.text(failure)), Default::default()),
        };
        let mut heading = serde_json::to_vec(&Heading {
            script: exchange.script,
            purpose: exchange.purpose,
            method: exchange.method.into(),
            url: masker.text(exchange.url),
            request_headers,
            request_bytes: request_body.len(),
            status,
            response_headers,
            response_bytes: response_body.len(),
            step,
            masked: was_masked
                || [&request_body, &response_body]
                    .iter()
                    .any(|body| matches!(body, Cow::Owned(own) if !own.is_empty())),
            elapsed_micros: exchange.elapsed_micros,
        })
        .expect("text and numbers can be written to memory");
        heading.push(b'\n');
        for part in [&heading[..], &request_body, &response_body, b"\n"] {
            files.exchanges.write(|file| file.write_all(part));
            self.exchange_bytes += part.len() as u64;
        }
    }
}

fn emptied<'a>(exchange: &Exchange<&'a str, &'a [u8]>, url: &'a str) -> Exchange<&'a str, &'a [u8]> {
    let empty = |message: &Message<&'a str, &'a [u8]>| Message {
        headers: message
            .headers
            .iter()
            .map(|&(name, value)| (name, Withholder::header(name, value)))
            .collect(),
        body: &[][..],
    };
    let response = exchange.response.as_ref().map(|(status, message)| (*status, empty(message)));
    Exchange { url, request: empty(&exchange.request), response: response.map_err(|_| WITHHELD), ..*exchange }
}

type Headers<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

fn masked<'a>(
    masker: &Masker,
    message: &Message<&'a str, &'a [u8]>,
    keeps_body: bool,
) -> (Headers<'a>, Cow<'a, [u8]>) {
    let headers = message.headers.iter().map(|&(name, value)| (name.into(), masker.header(name, value)));
    (headers.collect(), if keeps_body { masker.bytes(message.body) } else { Cow::default() })
}
