mod connect;
mod wire;

use std::cell::Cell;
use std::future::pending;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hyper_util::client::legacy::ResponseFuture;
use tokio::runtime::{Builder, Runtime};
use tokio::task::yield_now;
use tokio::time;

use self::connect::{Path, Pool};
use self::wire::{decompress, receive, to_wire};
use crate::{ClientTls, Interrupt, Proxy, Request, Response};

const MAX_RESPONSE_BYTES: usize = 512 * 1024 * 1024;

/// An interrupted write gets this long to be answered, since its answer says what there is to undo.
const WRITE_GRACE: Duration = Duration::from_secs(2);

/// After this long, a server may have closed a kept connection.
const IDLE: Duration = Duration::from_millis(1);

/// A server may close a connection after one idle second, and a request that crosses the close is lost.
const LONGEST_IDLE: Duration = Duration::from_millis(750);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// Nothing was sent.
    #[error("{0}")]
    Unsendable(String),
    /// Nothing was sent.
    #[error("cannot connect: {0}")]
    Unreachable(String),
    /// Nothing was sent.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    /// Nothing was sent.
    #[error("{reason}")]
    NoToken { reason: String, advice: String },
    /// Nothing was sent, or only what the server turned away.
    #[error("interrupted while waiting to send")]
    Cancelled,
    #[error("no answer came before the timeout of {0:?}")]
    Timeout(Duration),
    #[error("the answer broke off: {0}")]
    Broken(String),
    #[error(
        "the answer is compressed with {0}, which Assay cannot read; offer only gzip or deflate in Accept-Encoding"
    )]
    Compressed(String),
    #[error("the answer is larger than the limit of {} MiB", MAX_RESPONSE_BYTES >> 20)]
    TooLarge,
    #[error("interrupted while waiting for the answer")]
    Interrupted,
}

/// Hears how many bytes of a body have come, and how many there will be if that is known.
pub type Progress<'p> = &'p dyn Fn(u64, Option<u64>);

/// What ends the wait for an answer.
#[derive(Clone, Copy, Default)]
pub struct Wait<'w> {
    pub interrupt: Option<&'w Interrupt>,
    /// The request changes nothing, whatever its method, so an interrupt ends it at once.
    pub only_reads: bool,
    /// A large file may take any time, so if somebody listens, the timeout limits only each silence.
    pub progress: Option<Progress<'w>>,
}

/// How a connection is made. By default it is direct, and trusts the system's certificates.
#[derive(Clone, Default)]
pub struct Route {
    pub tls: Option<ClientTls>,
    pub proxy: Proxy,
}

/// An HTTP/1.1 client that reuses connections, follows no redirect and repeats no request.
pub struct HttpClient {
    timeout: Duration,
    idle_lanes: Mutex<Vec<Lane>>,
}

/// Connections, and a runtime that drives them on the calling thread: handing each request to
/// another thread would cost more than the request.
struct Lane {
    /// Each with the end of its last exchange, since hyper's own idle time starts only when the runtime next wakes.
    pools: Vec<(Path, Pool, Instant)>,
    runtime: Runtime,
}

impl HttpClient {
    /// The timeout covers a whole exchange, to the last byte of its answer.
    pub fn new(timeout: Duration) -> HttpClient {
        HttpClient { timeout, idle_lanes: Mutex::default() }
    }

    pub fn send(&self, request: &Request, route: &Route, wait: Wait<'_>) -> Result<Response, Failure> {
        let grace = if wait.only_reads || request.is_safe() { Duration::ZERO } else { WRITE_GRACE };
        let path = Path::to(&request.url, route)?;
        let forwarder = path.forwarder().cloned();
        let request = to_wire(request, forwarder.as_ref().and_then(|hop| hop.credentials.as_deref()))?;
        let idle = self.idle_lanes().pop();
        let mut lane = idle.map_or_else(Lane::new, Ok)?;
        let answer = lane.take_pool(&path).and_then(|(pool, was_idle)| {
            let answer = lane.finish(pool.request(request), was_idle, self.timeout, grace, wait);
            lane.pools.push((path, pool, Instant::now()));
            answer
        });
        self.idle_lanes().push(lane);
        match (answer?, forwarder) {
            (Response { status: 407, .. }, Some(hop)) => {
                Err(Failure::Unreachable(hop.fault(&"proxy authorization required")))
            }
            (response, _) => decompress(response),
        }
    }

    fn idle_lanes(&self) -> MutexGuard<'_, Vec<Lane>> {
        self.idle_lanes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for HttpClient {
    fn drop(&mut self) {
        // A name lookup that hangs must not keep the process alive.
        self.idle_lanes().drain(..).for_each(|lane| lane.runtime.shutdown_background());
    }
}

impl Lane {
    fn new() -> Result<Lane, Failure> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| Failure::Unsendable(cause.to_string()))?;
        Ok(Lane { pools: Vec::new(), runtime })
    }

    /// Also says whether the server has had time to close its connection.
    fn take_pool(&mut self, path: &Path) -> Result<(Pool, bool), Failure> {
        self.pools.retain(|(.., used)| used.elapsed() < LONGEST_IDLE);
        match self.pools.iter().position(|(known, ..)| known == path).map(|at| self.pools.swap_remove(at)) {
            Some((_, pool, used)) => Ok((pool, used.elapsed() > IDLE)),
            None => Ok((Pool::along(path.clone())?, false)),
        }
    }

    fn finish(
        &self,
        sending: ResponseFuture,
        was_idle: bool,
        timeout: Duration,
        grace: Duration,
        Wait { interrupt, progress, .. }: Wait<'_>,
    ) -> Result<Response, Failure> {
        self.runtime.block_on(async {
            if was_idle {
                // The runtime sleeps between requests. Let it see which connections were closed meanwhile.
                yield_now().await;
                yield_now().await;
            }
            let interrupted = async {
                match interrupt {
                    Some(interrupt) => interrupt.raised().await,
                    None => pending().await,
                }
                time::sleep(grace).await;
            };
            let since = Cell::new(Instant::now());
            let heard = |received, length| {
                if let Some(progress) = progress {
                    since.set(Instant::now());
                    progress(received, length);
                }
            };
            let expired = async {
                while let Some(rest) = timeout.checked_sub(since.get().elapsed()) {
                    time::sleep(rest).await;
                }
            };
            tokio::select! {
                biased;
                answer = receive(sending, &heard) => answer,
                () = expired => Err(Failure::Timeout(timeout)),
                () = interrupted => Err(Failure::Interrupted),
            }
        })
    }
}
