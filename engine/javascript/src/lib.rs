//! JavaScript under limits of time and memory. It reaches nothing but what its [`Host`] gives it.
//!
//! A program runs on a thread of its own, since some built-in functions cannot be interrupted, and the caller must
//! be able to walk away from them. The host stays on the caller's thread.

mod budget;
mod engine;
mod fault;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

pub use self::fault::{Cause, Fault};

const CHECK_INTERVAL: Duration = Duration::from_millis(20);
/// How long a program has to notice that it must stop.
const GRACE: Duration = Duration::from_secs(1);

pub struct Program {
    /// The name that faults and imports know it by.
    pub name: String,
    pub code: String,
    /// A function to call afterwards, by its name or as an export.
    pub function: Option<String>,
    /// A function that is given the host, as `(name, ...texts) => text`, and sets up the globals. It returns
    /// a function that calls `function`.
    pub prelude: &'static str,
    pub time: Duration,
    pub memory_bytes: usize,
}

impl Program {
    pub(crate) fn is_module(&self) -> bool {
        let declares = |line: &str| {
            let rest = line.strip_prefix("export").or_else(|| line.strip_prefix("import"));
            rest.is_some_and(|rest| rest.starts_with([' ', '{', '*']))
        };
        self.name.to_ascii_lowercase().ends_with(".mjs") || self.code.split(['\r', '\n']).any(declares)
    }
}

pub trait Host {
    /// A fault is thrown in the program.
    fn call(&mut self, name: &str, arguments: &[String]) -> Result<String, String>;

    /// The name of what `importer` means by `specifier`.
    fn resolve(&mut self, importer: &str, specifier: &str) -> Result<String, String>;

    fn load(&mut self, name: &str) -> Result<String, String>;

    /// Time that it has spent waiting for others, which is not the program's.
    fn waited(&self) -> Duration;

    fn wants_to_stop(&self) -> bool;
}

enum Request {
    Call(String, Vec<String>),
    Resolve(String, String),
    Load(String),
    Done(Result<Option<bool>, Fault>),
}

/// Gives the value of the program's last statement, if that is true or false.
pub fn run(program: Program, host: &mut dyn Host) -> Result<Option<bool>, Fault> {
    let ((ask, requests), (answer, answers)) = (mpsc::channel(), mpsc::channel());
    let (limit, must_stop) = (program.time, Arc::new(AtomicBool::new(false)));
    let line = engine::Line { ask, answers, must_stop: Arc::clone(&must_stop) };
    let program = Arc::new(program);
    let shared = Arc::clone(&program);
    thread::Builder::new()
        .stack_size(engine::THREAD_STACK_BYTES)
        .spawn(move || engine::work(&shared, line))
        .map_err(|cause| Fault::of(Cause::Engine(cause.to_string())))?;
    let (started, mut stopped): (_, Option<(Instant, Cause)>) = (Instant::now(), None);
    loop {
        let answered = match requests.recv_timeout(CHECK_INTERVAL) {
            Ok(Request::Done(done)) => {
                return done.map_err(|fault| match stopped {
                    Some((_, cause)) if fault.cause != Cause::Memory => {
                        let in_loop = |(name, line): (String, u32)| {
                            let imported =
                                (name != program.name).then(|| host.load(&name).unwrap_or_default());
                            (name, fault::line_of_loop(imported.as_ref().unwrap_or(&program.code), line))
                        };
                        Fault { cause, place: fault.place.map(in_loop) }
                    }
                    _ => fault,
                });
            }
            Ok(_) if stopped.is_some() => Some(Err("the program is being stopped".into())),
            Ok(Request::Call(name, arguments)) => Some(host.call(&name, &arguments)),
            Ok(Request::Resolve(importer, specifier)) => Some(host.resolve(&importer, &specifier)),
            Ok(Request::Load(name)) => Some(host.load(&name)),
            Err(mpsc::RecvTimeoutError::Timeout) => None,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(Fault::of(Cause::Engine("it ended without a result".into())));
            }
        };
        let is_late = started.elapsed().saturating_sub(host.waited()) > limit;
        match &stopped {
            Some((since, cause)) if since.elapsed() > GRACE => return Err(Fault::of(cause.clone())),
            None if is_late || host.wants_to_stop() => {
                must_stop.store(true, Ordering::Relaxed);
                stopped = Some((Instant::now(), if is_late { Cause::Time } else { Cause::Stopped }));
            }
            _ => {}
        }
        answered.into_iter().for_each(|answered| _ = answer.send(answered));
    }
}
