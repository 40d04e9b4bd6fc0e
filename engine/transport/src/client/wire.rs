//! Our requests and responses, to and from hyper's.

use std::error::Error;
use std::io::{self, Read};
use std::thread;
use std::time::{Duration, Instant};

use bytes::Bytes;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{CONTENT_LENGTH, HeaderValue};
use hyper::{Method, Uri};
use hyper_util::client::legacy::ResponseFuture;

use super::{Failure, MAX_RESPONSE_BYTES, Progress};
use crate::message::wire_header;
use crate::{Headers, Request, Response, tls};

/// A piece of a body that is this small, and that we had to be woken for, is followed by a pause in which
/// more can arrive.
const TRICKLE_BYTES: usize = 256;
const WOKEN: Duration = Duration::from_micros(8);
const TRICKLE_PAUSE: Duration = Duration::from_micros(250);

pub(super) fn to_wire(
    request: &Request,
    for_proxy: Option<&str>,
) -> Result<hyper::Request<Full<Bytes>>, Failure> {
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
    for (name, value) in request.headers.iter().chain(for_proxy.map(|value| ("Proxy-Authorization", value))) {
        let (name, value) = wire_header(name, value).map_err(Failure::Unsendable)?;
        let appended = wire.headers_mut().try_append(name, value);
        appended.map_err(|_| Failure::Unsendable("the request has too many headers".into()))?;
    }
    if request.body.is_empty() && matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
        wire.headers_mut().entry(CONTENT_LENGTH).or_insert(HeaderValue::from(0));
    }
    Ok(wire)
}

pub(super) async fn receive(sending: ResponseFuture, progress: Progress<'_>) -> Result<Response, Failure> {
    let response = sending.await.map_err(|error| match root(&error).downcast_ref() {
        // Under TLS 1.3 a server turns a client's certificate down only once the request is on its way.
        Some(fault) if error.is_connect() || tls::turns_client_down(fault) => {
            Failure::Tls(tls::explain(fault))
        }
        _ if error.is_connect() => Failure::Unreachable(root(&error).to_string()),
        _ => Failure::Broken(root(&error).to_string()),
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

pub(super) fn root<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    // An I/O error's `source` skips the error that it wraps.
    let wrapped = error.downcast_ref().and_then(io::Error::get_ref).map(|inner| inner as &dyn Error);
    wrapped.or_else(|| error.source()).map_or(error, root)
}

/// The client asks for no compression, but a script may.
pub(super) fn decompress(mut response: Response) -> Result<Response, Failure> {
    let encoding = response.headers.get("content-encoding").filter(|_| !response.body.is_empty());
    let compressed = &response.body[..];
    let decoder: Box<dyn Read> = match encoding.map(|name| name.to_ascii_lowercase()).as_deref() {
        Some("gzip" | "x-gzip") => Box::new(MultiGzDecoder::new(compressed)),
        Some("deflate") => Box::new(ZlibDecoder::new(compressed)),
        Some(name @ ("br" | "zstd" | "compress")) => return Err(Failure::Compressed(name.to_owned())),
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
