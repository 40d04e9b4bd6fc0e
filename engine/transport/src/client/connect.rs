//! Opening connections: direct or through a proxy, plain or with TLS.

use std::error::Error;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::Uri;
use hyper::header::HeaderValue;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connect, Connected, Connection, HttpConnector};
use hyper_util::client::legacy::{Client, ResponseFuture};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpStream;
use tower_service::Service;

use super::wire::root;
use super::{Failure, Route};
use crate::proxy::Hop;
use crate::{ClientTls, Origin, tls};

/// A host that drops packets is as dead as one that refuses them, and should be reported as soon.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Only requests with equal paths share a connection, so none borrows another's client certificate.
#[derive(Clone, PartialEq)]
pub(super) struct Path {
    origin: Origin,
    tls: Option<ClientTls>,
    hop: Option<Hop>,
}

impl Path {
    pub fn to(url: &str, route: &Route) -> Result<Path, Failure> {
        let origin = Origin::of(url)
            .ok_or_else(|| Failure::Unsendable(format!("`{url}` is not an http or https address")))?;
        Ok(Path {
            tls: route.tls.clone().filter(|_| origin.is_secure()),
            hop: route.proxy.hop(&origin)?,
            origin,
        })
    }

    /// The proxy that reads the request itself, as opposed to opening a tunnel for it.
    pub fn forwarder(&self) -> Option<&Hop> {
        self.hop.as_ref().filter(|_| !self.origin.is_secure())
    }
}

pub(super) enum Pool {
    Plain(Client<Path, Full<Bytes>>),
    Secure(Client<HttpsConnector<Path>, Full<Bytes>>),
}

impl Pool {
    pub fn along(path: Path) -> Result<Pool, Failure> {
        if !path.origin.is_secure() {
            return Ok(Pool::Plain(client(path)));
        }
        Ok(Pool::Secure(client(secured(path.tls.clone(), path)?)))
    }

    pub fn request(&self, request: hyper::Request<Full<Bytes>>) -> ResponseFuture {
        match self {
            Pool::Plain(client) => client.request(request),
            Pool::Secure(client) => client.request(request),
        }
    }
}

/// It leaves a connection to an `http` address plain.
fn secured<C>(tls: Option<ClientTls>, connector: C) -> Result<HttpsConnector<C>, Failure> {
    let tls = tls.map_or_else(|| ClientTls::for_http(None, None, false), Ok);
    Ok(HttpsConnector::from((connector, tls.map_err(Failure::Tls)?.0)))
}

fn client<C: Connect + Clone>(connector: C) -> Client<C, Full<Bytes>> {
    Client::builder(TokioExecutor::new())
        .http1_allow_obsolete_multiline_headers_in_responses(true)
        .http1_title_case_headers(true)
        .build(connector)
}

impl Service<Uri> for Path {
    type Response = Socket;
    type Error = Box<dyn Error + Send + Sync>;
    type Future = Pin<Box<dyn Future<Output = Result<Socket, Self::Error>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, target: Uri) -> Self::Future {
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        tcp.enforce_http(false);
        let (hop, is_forwarded) = (self.hop.clone(), self.forwarder().is_some());
        Box::pin(async move {
            let Some(hop) = hop else {
                return Ok(Socket { stream: tcp.call(target).await?.into(), is_forwarded });
            };
            let blame = |error: &(dyn Error + 'static)| match root(error).downcast_ref() {
                Some(fault) => hop.fault(&tls::explain(fault)),
                None => hop.fault(root(error)),
            };
            let mut to_proxy = secured(hop.tls.clone(), tcp)?;
            let stream = if is_forwarded {
                to_proxy.call(hop.address.clone()).await.map_err(|error| blame(&*error))?
            } else {
                let credentials = hop.credentials.as_deref().map(HeaderValue::from_str).transpose()?;
                let tunnel = Tunnel::new(hop.address.clone(), to_proxy);
                let mut tunnel = credentials.into_iter().fold(tunnel, Tunnel::with_auth);
                tunnel.call(target).await.map_err(|error| blame(&error))?
            };
            Ok(Socket { stream, is_forwarded })
        })
    }
}

/// It tells hyper to put the whole address on the request line, where a proxy is to read it.
pub(super) struct Socket {
    stream: MaybeHttpsStream<TokioIo<TcpStream>>,
    is_forwarded: bool,
}

impl Connection for Socket {
    fn connected(&self) -> Connected {
        self.stream.connected().proxy(self.is_forwarded)
    }
}

impl Read for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(task, buffer)
    }
}

impl Write for Socket {
    fn poll_write(mut self: Pin<&mut Self>, task: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(task, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(task, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(task)
    }
}
