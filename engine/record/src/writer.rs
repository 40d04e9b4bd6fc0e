use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::exchange::Heading;
use crate::mask::Masker;
use crate::{
    EVENTS_FILE, EXCHANGES_FILE, Event, Exchange, ExchangeId, Message, Purpose, create_private_file,
    create_private_folder,
};

const BUFFER_BYTES: usize = 128 * 1024;

/// Sees each event of a run as it happens, with its secrets masked.
pub trait Observer: Send {
    fn observe(&mut self, event: &Event);
}

/// Writes a run's record, from any number of threads.
pub struct Recorder<'a> {
    state: Mutex<State<'a>>,
}

struct State<'a> {
    masker: Masker,
    observers: Vec<&'a mut dyn Observer>,
    events: BufWriter<File>,
    exchanges: BufWriter<File>,
    exchange_bytes: u64,
    /// A full disk must not end a run before it has cleaned up, so the fault waits for `finish`.
    fault: Option<io::Error>,
}

impl<'a> Recorder<'a> {
    pub fn create(folder: &Path, observers: Vec<&'a mut dyn Observer>) -> io::Result<Recorder<'a>> {
        create_private_folder(folder)?;
        let open =
            |name| create_private_file(&folder.join(name)).map(|f| BufWriter::with_capacity(BUFFER_BYTES, f));
        let state = State {
            masker: Masker::default(),
            observers,
            events: open(EVENTS_FILE)?,
            exchanges: open(EXCHANGES_FILE)?,
            exchange_bytes: 0,
            fault: None,
        };
        Ok(Recorder { state: Mutex::new(state) })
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

    pub fn emit(&self, mut event: Event) {
        let mut state = self.state();
        state.masker.event(&mut event);
        let written = state.write_event(&event);
        state.note(written);
        state.observers.iter_mut().for_each(|observer| observer.observe(&event));
    }

    pub fn store(&self, exchange: &Exchange<&str, &[u8]>) -> ExchangeId {
        let mut state = self.state();
        let id = ExchangeId(state.exchange_bytes);
        state.learn_secrets(exchange);
        let written = state.write_exchange(exchange);
        state.note(written);
        id
    }

    /// Completes the files, and gives the first fault that writing them met.
    pub fn finish(self) -> io::Result<()> {
        let mut state = self.state();
        let flushed = state.flush();
        state.fault.take().map_or(flushed, Err)
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State<'_> {
    fn note(&mut self, written: io::Result<()>) {
        if let Err(fault) = written {
            self.fault.get_or_insert(fault);
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.exchanges.flush()?;
        self.events.flush()
    }

    fn write_event(&mut self, event: &Event) -> io::Result<()> {
        serde_json::to_writer(&mut self.events, event)?;
        self.events.write_all(b"\n")?;
        if matches!(event, Event::RunStarted(_) | Event::ScriptFinished(_)) { self.flush() } else { Ok(()) }
    }

    /// A script can carry credentials of its own, and a server can echo them.
    fn learn_secrets(&mut self, exchange: &Exchange<&str, &[u8]>) {
        for (name, value) in &exchange.request.headers {
            self.masker.add_secrets_of_header(name, value);
        }
        self.masker.add_secrets_of_url(exchange.url);
    }

    fn write_exchange(&mut self, exchange: &Exchange<&str, &[u8]>) -> io::Result<()> {
        let masker = &self.masker;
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
            elapsed_micros: exchange.elapsed_micros,
        })?;
        heading.push(b'\n');
        for part in [&heading[..], &request_body, &response_body, b"\n"] {
            self.exchanges.write_all(part)?;
            self.exchange_bytes += part.len() as u64;
        }
        Ok(())
    }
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
