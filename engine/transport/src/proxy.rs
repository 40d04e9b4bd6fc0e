//! Which requests go through a proxy, and through which.

use std::env;
use std::fmt::Display;
use std::net::IpAddr;
use std::sync::Arc;

use hyper::Uri;
use hyper::http::uri::Authority;
use ipnet::IpNet;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::{ClientTls, Failure, Origin, basic_credentials};

const FORM: &str = "a proxy is written as http://HOST:PORT or https://HOST:PORT, with USER:PASSWORD@ before the \
    host if it needs them, and / ? # in those percent-encoded";

/// By default, none.
#[derive(Clone, Default)]
pub struct Proxy(Arc<Rules>);

#[derive(Default)]
struct Rules {
    /// One that is miswritten stops only the requests that it would have taken.
    for_http: Option<Result<Hop, String>>,
    for_https: Option<Result<Hop, String>>,
    exceptions: String,
    takes_loopback: bool,
}

/// The proxy for one address.
#[derive(Clone, PartialEq)]
pub(crate) struct Hop {
    /// Without its credentials.
    pub address: Uri,
    /// The value of `Proxy-Authorization`.
    pub credentials: Option<String>,
    pub tls: Option<ClientTls>,
}

impl Proxy {
    /// By `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`, and never for loopback. `tls` is for the
    /// connection to the proxy itself.
    pub fn from_environment(tls: Option<&ClientTls>) -> Proxy {
        let hop = |name| {
            let (name, address) = variable(name).or_else(|| variable("ALL_PROXY"))?;
            Some(Hop::at(&address, tls).ok_or_else(|| format!("{name} cannot be used: {FORM}")))
        };
        let (for_http, for_https) = (hop("HTTP_PROXY"), hop("HTTPS_PROXY"));
        Proxy(Arc::new(Rules { for_http, for_https, exceptions: exceptions(), takes_loopback: false }))
    }

    /// For every host that `NO_PROXY` does not name.
    pub fn at(address: &str, tls: Option<&ClientTls>) -> Result<Proxy, String> {
        let hop = Some(Ok(Hop::at(address, tls).ok_or(FORM)?));
        let (for_http, for_https) = (hop.clone(), hop);
        Ok(Proxy(Arc::new(Rules { for_http, for_https, exceptions: exceptions(), takes_loopback: true })))
    }

    /// The `Proxy-Authorization` value that goes with a request for this address.
    pub(crate) fn credentials_for(&self, url: &str) -> Option<String> {
        self.hop(&Origin::of(url)?).ok()??.credentials
    }

    pub(crate) fn hop(&self, target: &Origin) -> Result<Option<Hop>, Failure> {
        let Rules { for_http, for_https, exceptions, takes_loopback } = &*self.0;
        let is_direct = || {
            (target.is_loopback() && !takes_loopback)
                || exceptions.split([',', ' ']).any(|exception| names(exception, target))
        };
        let hop = if target.is_secure() { for_https } else { for_http };
        hop.clone().filter(|_| !is_direct()).transpose().map_err(Failure::Unsendable)
    }
}

impl Hop {
    fn at(address: &str, tls: Option<&ClientTls>) -> Option<Hop> {
        let scheme = if address.contains("://") { "" } else { "http://" };
        let url = Url::parse(&format!("{scheme}{address}")).ok()?;
        // Anything after the port is what is left of a password that ended the authority early.
        if !matches!(url.scheme(), "http" | "https") || &url[Position::BeforePath..] != "/" {
            return None;
        }
        let [user, password] = [url.username(), url.password().unwrap_or_default()]
            .map(|part| percent_decode_str(part).decode_utf8_lossy());
        Some(Hop {
            address: format!("{}://{}", url.scheme(), &url[Position::BeforeHost..]).parse().ok()?,
            credentials: url.authority().contains('@').then(|| basic_credentials(&user, &password)),
            tls: tls.cloned(),
        })
    }

    pub fn fault(&self, cause: &dyn Display) -> String {
        format!("the proxy {}: {cause}", self.address.authority().map_or("", Authority::as_str))
    }
}

/// The name and value of whichever spelling is not empty, upper case first.
fn variable(name: &str) -> Option<(String, String)> {
    [name.to_owned(), name.to_ascii_lowercase()].into_iter().find_map(|name| {
        let value = env::var(&name).ok().filter(|value| !value.trim().is_empty())?;
        Some((name, value))
    })
}

fn exceptions() -> String {
    variable("NO_PROXY").map(|(_, list)| list.to_ascii_lowercase()).unwrap_or_default()
}

/// `NO_PROXY` has no standard. These are the forms that curl or Go takes.
fn names(exception: &str, target: &Origin) -> bool {
    let (host, port) = match exception.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => (host, Some(port)),
        _ => (exception, None),
    };
    let address = |host: &str| host.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    let is_named = match address(&target.host) {
        _ if host == "*" => true,
        Some(own) => address(host) == Some(own) || host.parse::<IpNet>().is_ok_and(|net| net.contains(&own)),
        None => {
            let domain = host.trim_start_matches('*').trim_matches('.');
            let below = target.host.trim_end_matches('.').strip_suffix(domain);
            below.is_some_and(|below| below.is_empty() || below.ends_with('.'))
        }
    };
    is_named && port.is_none_or(|port| port.parse() == Ok(target.port))
}
