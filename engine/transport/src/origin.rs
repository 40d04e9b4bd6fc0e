use std::fmt;
use std::net::IpAddr;

use hyper::Uri;

/// A scheme, host and port: the unit to which credentials and permission are given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    secure: bool,
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl Origin {
    /// The origin of an `http` or `https` address, read by the parser that the client connects with.
    pub fn of(url: &str) -> Option<Origin> {
        let after_scheme = url.find("://")? + 3;
        let end = url[after_scheme..].find(['/', '?', '#']).map_or(url.len(), |at| after_scheme + at);
        let uri: Uri = url[..end].parse().ok()?;
        let secure = match uri.scheme_str()? {
            "http" => false,
            "https" => true,
            _ => return None,
        };
        let host = uri.host().filter(|host| !host.is_empty())?;
        let names_port = !uri.authority()?.as_str().ends_with(host);
        let port = match (names_port, secure) {
            (true, _) => uri.port_u16()?,
            (false, true) => 443,
            (false, false) => 80,
        };
        Some(Origin { secure, host: host.to_ascii_lowercase(), port })
    }

    pub(crate) fn is_secure(&self) -> bool {
        self.secure
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.host)
    }
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

/// `host:port`, as `--allow-host` takes it.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}
