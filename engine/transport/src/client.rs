use std::cell::Cell;
use std::error::Error;
use std::future::pending;
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use bytes::Bytes;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_LENGTH, HeaderValue};
use hyper::{Method, Uri};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::client::legacy::{Client, ResponseFuture};
use hyper_util::rt::TokioExecutor;
use rustls::crypto::aws_lc_rs;
use tokio::runtime::{Builder, Runtime};
use tokio::task::yield_now;
use tokio::time;

use crate::message::wire_header;
use crate::{Headers, Interrupt, Request, Response};

pub const MAX_RESPONSE_BYTES: usize = 512 * 1024 * 1024;

/// A host that drops packets is as dead as one that refuses them, and should be reported as soon.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// An interrupted write gets this long to be answered, since its answer says what there is to undo.
const WRITE_GRACE: Duration = Duration::from_secs(2);

/// Common servers close a connection after 5 idle seconds, and a request that crosses the close is lost.
const LONGEST_IDLE: Duration = Duration::from_secs(4);

/// A piece of a body that is this small, and that we had to be woken for, is followed by a pause in which
/// more can arrive.
const TRICKLE_BYTES: usize = 256;
const WOKEN: Duration = Duration::from_micros(8);
const TRICKLE_PAUSE: Duration = Duration::from_micros(250);

/// After this long, a server may have closed a kept connection.
const IDLE: Duration = Duration::from_millis(1);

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
    #[error("no answer came before the timeout of {0:?}")]
    Timeout(Duration),
    #[error("the answer broke off: {0}")]
    Broken(String),
    #[error("the answer is larger than the limit of {} MiB", MAX_RESPONSE_BYTES >> 20)]
    TooLarge,
    #[error("interrupted while waiting for the answer")]
    Interrupted,
}

/// Hears how many bytes of a body have come, and how many there will be if that is known.
type Progress<'p> = &'p dyn Fn(u64, Option<u64>);

/// What ends the wait for an answer.
#[derive(Clone, Copy)]
struct Wait<'w> {
    interrupt: Option<&'w Interrupt>,
    /// How long it goes on after an interrupt.
    grace: Duration,
    /// If somebody listens, each piece of the body starts the timeout anew.
    progress: Option<Progress<'w>>,
}

/// An HTTP/1.1 client that reuses connections, follows no redirect and repeats no request.
pub struct HttpClient {
    timeout: Duration,
    idle_lanes: Mutex<Vec<Lane>>,
}

/// Connections, and a runtime that drives them on the calling thread: handing each request to
/// another thread would cost more than the request.
struct Lane {
    plain: Client<HttpConnector, Full<Bytes>>,
    secure: Option<Client<HttpsConnector<HttpConnector>, Full<Bytes>>>,
    runtime: Runtime,
    last_used: Instant,
}

impl HttpClient {
    /// The timeout covers a whole exchange, to the last byte of its answer.
    pub fn new(timeout: Duration) -> HttpClient {
        HttpClient { timeout, idle_lanes: Mutex::default() }
    }

    pub fn send(&self, request: &Request, interrupt: Option<&Interrupt>) -> Result<Response, Failure> {
        let grace = if request.is_safe() { Duration::ZERO } else { WRITE_GRACE };
        self.exchange(request, Wait { interrupt, grace, progress: None })
    }

    /// Sends a request that changes nothing, whatever its method, so that an interrupt ends it at once.
    pub fn ask(&self, request: &Request, interrupt: &Interrupt) -> Result<Response, Failure> {
        self.exchange(request, Wait { interrupt: Some(interrupt), grace: Duration::ZERO, progress: None })
    }

    /// A large file may take any time, so here the timeout limits only each silence.
    pub fn download(
        &self,
        request: &Request,
        interrupt: &Interrupt,
        progress: Progress<'_>,
    ) -> Result<Response, Failure> {
        let wait = Wait { interrupt: Some(interrupt), grace: Duration::ZERO, progress: Some(progress) };
        self.exchange(request, wait)
    }

    fn exchange(&self, request: &Request, wait: Wait<'_>) -> Result<Response, Failure> {
        let request = to_wire(request)?;
        let idle = self.idle_lanes().pop();
        let mut lane = idle.map_or_else(Lane::new, Ok)?;
        let answer = lane.exchange(request, self.timeout, wait);
        self.idle_lanes().push(lane);
        answer.and_then(decompress)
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
        Ok(Lane { plain: client(tcp_connector()), secure: None, runtime, last_used: Instant::now() })
    }

    fn exchange(
        &mut self,
        request: hyper::Request<Full<Bytes>>,
        timeout: Duration,
        Wait { interrupt, grace, progress }: Wait<'_>,
    ) -> Result<Response, Failure> {
        let sending = if request.uri().scheme_str() == Some("https") {
            // Loading the system's certificates is slow, so only an https address pays for it.
            let secure = self.secure.take().map_or_else(secure_client, Ok)?;
            self.secure.insert(secure).request(request)
        } else {
            self.plain.request(request)
        };
        let was_idle = self.last_used.elapsed() > IDLE;
        let answer = self.runtime.block_on(async {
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
        });
        self.last_used = Instant::now();
        answer
    }
}

fn tcp_connector() -> HttpConnector {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
    connector.enforce_http(false);
    connector
}

fn client<C: Connect + Clone>(connector: C) -> Client<C, Full<Bytes>> {
    Client::builder(TokioExecutor::new())
        .pool_idle_timeout(LONGEST_IDLE)
        .http1_title_case_headers(true)
        .build(connector)
}

fn secure_client() -> Result<Client<HttpsConnector<HttpConnector>, Full<Bytes>>, Failure> {
    let roots = HttpsConnectorBuilder::new().with_provider_and_native_roots(aws_lc_rs::default_provider());
    let roots = roots.map_err(|_| Failure::Tls("found no certificates to trust".into()))?;
    Ok(client(roots.https_only().enable_http1().wrap_connector(tcp_connector())))
}

fn to_wire(request: &Request) -> Result<hyper::Request<Full<Bytes>>, Failure> {
    let url = &request.url;
    let unfit = |what: String| {
        Failure::Unsendable(format!("the address `{url}` cannot be put on a request line: {what}"))
    };
    if let Some(character) = url.chars().find(|&c| !c.is_ascii_graphic() || c == '#') {
        return Err(unfit(format!("it holds {character:?}")));
    }
    let mut wire = hyper::Request::new(Full::new(request.body.clone()));
    *wire.uri_mut() = url.parse::<Uri>().map_err(|cause| unfit(cause.to_string()))?;
    *wire.method_mut() = Method::from_bytes(request.method.as_bytes())
        .map_err(|_| Failure::Unsendable(format!("`{}` is not an HTTP method", request.method)))?;
    for (name, value) in request.headers.iter() {
        let (name, value) = wire_header(name, value).map_err(Failure::Unsendable)?;
        let appended = wire.headers_mut().try_append(name, value);
        appended.map_err(|_| Failure::Unsendable("the request has too many headers".into()))?;
    }
    if request.body.is_empty() && matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
        wire.headers_mut().entry(CONTENT_LENGTH).or_insert(HeaderValue::from(0));
    }
    Ok(wire)
}

async fn receive(sending: ResponseFuture, progress: Progress<'_>) -> Result<Response, Failure> {
    let response = sending.await.map_err(|error| match error.is_connect() {
        true if root(&error).is::<rustls::Error>() => Failure::Tls(root(&error).to_string()),
        true => Failure::Unreachable(root(&error).to_string()),
        false => Failure::Broken(root(&error).to_string()),
    })?;
    let (head, body) = response.into_parts();
    let body = gather(body, progress).await?;
    let headers =
        head.headers.iter().map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())));
    Ok(Response { status: head.status.as_u16(), headers: headers.collect::<Headers>(), body })
}

/// Copies each piece, since keeping one would keep the whole buffer that it was read into.
async fn gather(mut body: Incoming, progress: Progress<'_>) -> Result<Bytes, Failure> {
    let length = body.size_hint().exact();
    let mut gathered = Vec::new();
    let mut asked = Instant::now();
    while let Some(frame) = body.frame().await {
        let Ok(piece) = frame.map_err(|error| Failure::Broken(root(&error).to_string()))?.into_data() else {
            continue;
        };
        if gathered.len() + piece.len() > MAX_RESPONSE_BYTES {
            return Err(Failure::TooLarge);
        }
        gathered.extend_from_slice(&piece);
        progress(gathered.len() as u64, length);
        // HAPI sends each JSON token as a packet of its own, and waking for each costs more than all else.
        if length.is_none() && piece.len() < TRICKLE_BYTES && asked.elapsed() > WOKEN {
            thread::sleep(TRICKLE_PAUSE);
        }
        asked = Instant::now();
    }
    Ok(gathered.into())
}

fn root<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    // An I/O error's `source` skips the error that it wraps.
    let wrapped = error.downcast_ref().and_then(io::Error::get_ref).map(|inner| inner as &dyn Error);
    wrapped.or_else(|| error.source()).map_or(error, root)
}

/// The client asks for no compression, but a script may.
fn decompress(mut response: Response) -> Result<Response, Failure> {
    let encoding = response.headers.get("content-encoding").filter(|_| !response.body.is_empty());
    let compressed = &response.body[..];
    let decoder: Box<dyn Read> = match encoding.map(|name| name.to_ascii_lowercase()).as_deref() {
        Some("gzip" | "x-gzip") => Box::new(MultiGzDecoder::new(compressed)),
        Some("deflate") => Box::new(ZlibDecoder::new(compressed)),
        _ => return Ok(response),
    };
    let mut body = Vec::new();
    let read = decoder.take(MAX_RESPONSE_BYTES as u64 + 1).read_to_end(&mut body);
    if read.map_err(|cause| Failure::Broken(format!("its compression is damaged: {cause}")))?
        > MAX_RESPONSE_BYTES
    {
        return Err(Failure::TooLarge);
    }
    response.body = body.into();
    Ok(response)
}
