//! Takes HTTP requests from a client, and hands each to a synchronous caller to answer.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::header::HOST;
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;

use crate::message::wire_header;
use crate::origin::is_loopback;
use crate::{Headers, Interrupt, Request, Response};

const MAX_BODY_BYTES: usize = 128 << 20;
const MAX_QUEUED: usize = 64;
const CHECK_INTERVAL: Duration = Duration::from_millis(20);
/// How long the last answers have to reach their clients.
const CLOSING_TIME: Duration = Duration::from_secs(2);

/// A listening socket. Requests queue until somebody asks for them.
pub struct Inbound {
    address: SocketAddr,
    queue: Arc<Queue>,
    running: Mutex<Option<(watch::Sender<()>, JoinHandle<()>)>>,
}

/// A request whose client is waiting. Dropping it answers 503.
pub struct Arrival {
    /// Its address has the host that the client named.
    pub request: Request,
    reply: oneshot::Sender<Response>,
}

#[derive(Default)]
struct Queue {
    arrivals: Mutex<VecDeque<Arrival>>,
    filled: Condvar,
}

impl Arrival {
    /// A client that has hung up is not told.
    pub fn answer(self, response: Response) -> Request {
        _ = self.reply.send(response);
        self.request
    }
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Arrival>> {
        self.arrivals.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Inbound {
    pub fn open(address: SocketAddr) -> io::Result<Inbound> {
        let socket = std::net::TcpListener::bind(address)?;
        socket.set_nonblocking(true)?;
        let address = socket.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(socket)?
        };
        let (queue, (stop, stopped)) = (Arc::<Queue>::default(), watch::channel(()));
        let serving = accept(listener, address, Arc::clone(&queue), stopped);
        let thread =
            thread::Builder::new().name("inbound".into()).spawn(move || runtime.block_on(serving))?;
        Ok(Inbound { address, queue, running: Mutex::new(Some((stop, thread))) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The oldest request, unless the time runs out or the user ends the run first.
    pub fn next(&self, patience: Duration, interrupt: &Interrupt) -> Option<Arrival> {
        let (started, mut arrivals) = (Instant::now(), self.queue.lock());
        while !interrupt.is_raised() {
            if let Some(arrival) = arrivals.pop_front() {
                return Some(arrival);
            }
            let pause = patience.checked_sub(started.elapsed())?.min(CHECK_INTERVAL);
            arrivals =
                self.queue.filled.wait_timeout(arrivals, pause).unwrap_or_else(PoisonError::into_inner).0;
        }
        None
    }

    pub fn is_idle(&self) -> bool {
        self.queue.lock().is_empty()
    }

    /// Makes it the next again.
    pub fn put_back(&self, arrival: Arrival) {
        self.queue.lock().push_front(arrival);
    }

    /// Stops listening, once the answers are out. Gives the number of requests that nobody asked for.
    pub fn close(&self) -> usize {
        let unasked = self.queue.lock().drain(..).count();
        if let Some((stop, thread)) = self.running.lock().unwrap_or_else(PoisonError::into_inner).take() {
            drop(stop);
            _ = thread.join();
        }
        unasked
    }
}

impl Drop for Inbound {
    fn drop(&mut self) {
        self.close();
    }
}

async fn accept(listener: TcpListener, own: SocketAddr, queue: Arc<Queue>, mut stopped: watch::Receiver<()>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            _ = stopped.changed() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => _ = connections.spawn(serve(stream, own, Arc::clone(&queue), stopped.clone())),
                // The process may have run out of sockets.
                Err(_) => tokio::time::sleep(CHECK_INTERVAL).await,
            },
        }
    }
    drop(listener);
    queue.lock().clear();
    _ = tokio::time::timeout(CLOSING_TIME, async { while connections.join_next().await.is_some() {} }).await;
}

async fn serve(stream: TcpStream, own: SocketAddr, queue: Arc<Queue>, mut stopped: watch::Receiver<()>) {
    _ = stream.set_nodelay(true);
    let service = service_fn(|request| {
        let queue = Arc::clone(&queue);
        async move { Ok::<_, Infallible>(to_wire(hand_over(request, own, &queue).await.unwrap_or_else(refusal))) }
    });
    let mut http = http1::Builder::new();
    let connection =
        http.title_case_headers(true).half_close(true).serve_connection(TokioIo::new(stream), service);
    tokio::pin!(connection);
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = stopped.changed() => connection.as_mut().graceful_shutdown(),
    }
    _ = connection.await;
}

async fn hand_over(
    request: hyper::Request<Incoming>,
    own: SocketAddr,
    queue: &Queue,
) -> Result<Response, (u16, String)> {
    let (head, body) = request.into_parts();
    let host = head.headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let host =
        host.filter(|host| !host.as_str().contains('@')).ok_or((400, "a Host header is needed".into()))?;
    // A web page can point its own host name at 127.0.0.1, but cannot change the name that the browser sends.
    if own.ip().is_loopback() && !is_loopback(host.host()) {
        return Err((403, "the Host header must name localhost or a loopback address".into()));
    }
    let too_large = || (413, format!("a body may have at most {} MiB", MAX_BODY_BYTES >> 20));
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map_err(|cause| {
        if cause.is::<LengthLimitError>() {
            too_large()
        } else {
            (400, format!("the body could not be read: {cause}"))
        }
    })?;
    let target = head.uri.path_and_query().map_or("/", |target| target.as_str());
    let headers =
        head.headers.iter().map(|(name, value)| (name.as_str(), String::from_utf8_lossy(value.as_bytes())));
    let request = Request {
        method: head.method.to_string(),
        url: format!("http://{host}{target}"),
        headers: headers.collect(),
        body: body.to_bytes(),
    };
    let (reply, answer) = oneshot::channel();
    match queue.lock() {
        full if full.len() >= MAX_QUEUED => {
            return Err((503, format!("{MAX_QUEUED} requests are waiting already")));
        }
        mut arrivals => arrivals.push_back(Arrival { request, reply }),
    }
    queue.filled.notify_all();
    answer.await.map_err(|_| (503, "the run has ended, and no test was waiting for this request".into()))
}

fn refusal((status, reason): (u16, String)) -> Response {
    Response { status, headers: Headers::from_iter([("Content-Type", "text/plain")]), body: reason.into() }
}

fn to_wire(response: Response) -> hyper::Response<Full<Bytes>> {
    let mut wire = hyper::Response::new(Full::new(response.body));
    *wire.status_mut() = response.status.try_into().unwrap_or(hyper::StatusCode::BAD_GATEWAY);
    for (name, value) in response.headers.iter().filter_map(|(name, value)| wire_header(name, value).ok()) {
        _ = wire.headers_mut().try_append(name, value);
    }
    wire
}
