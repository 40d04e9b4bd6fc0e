//! The URL of a PostgreSQL or MySQL server, with libpq's names for its parameters.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use url::{Host, Url};

const ENCODING: &str = "in a user name or password, write @ : / ? # and % as %40 %3A %2F %3F %23 and %25";
const PARAMETERS: &str =
    "sslmode, sslrootcert, sslcert, sslkey, host, port, user, password, dbname, options or application_name";

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Server {
    /// A name, an IP address, or the path to a Unix socket.
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: Option<String>,
    pub database: Option<String>,
    /// PostgreSQL's own settings for the session.
    pub settings: Vec<(String, String)>,
    pub ssl_mode: SslMode,
    /// Without it, the system's authorities are trusted.
    pub root_certificate: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub(super) shown: String,
    pub(super) secrets: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SslMode {
    Disable,
    #[default]
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Server {
    pub(super) fn parse(text: &str, default_port: u16) -> Result<Server, String> {
        let mut url = Url::parse(text)
            .or_else(|_| Url::parse(&with_host(text)))
            .map_err(|error| format!("the address is not a URL ({error}): {ENCODING}"))?;
        // These are what is left of a password that ended the URL's authority early.
        if url.cannot_be_a_base() || url.fragment().is_some() || url.path().contains('@') {
            return Err(format!(
                "the address is not of the form SCHEME://USER:PASSWORD@HOST/DATABASE: {ENCODING}"
            ));
        }
        let mut server = Server {
            host: match url.host() {
                Some(Host::Ipv6(address)) => address.to_string(),
                Some(host) => decoded(&host.to_string()),
                None => "localhost".to_owned(),
            },
            port: url.port().unwrap_or(default_port),
            user: decoded(url.username()),
            database: Some(decoded(url.path().trim_start_matches('/'))).filter(|name| !name.is_empty()),
            ..Server::default()
        };
        if let Some(password) = url.password() {
            server.set_password(password);
        }
        let mut public = Vec::new();
        for pair in url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=').unwrap_or((pair, "")) {
                ("password", password) => server.set_password(password),
                (name, value) => {
                    server.set(name, decoded(value))?;
                    public.push(pair);
                }
            }
        }
        let query = public.join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        // This fails only for a URL with no host, which has no password either.
        let _ = url.set_password(None);
        server.shown = url.into();
        server.completed()
    }

    fn set_password(&mut self, written: &str) {
        self.password = Some(decoded(written));
        self.secrets.extend([written.to_owned(), decoded(written)]);
    }

    fn set(&mut self, name: &str, value: String) -> Result<(), String> {
        match name {
            "host" | "socket" => self.host = value,
            "port" => {
                self.port = value.parse().map_err(|_| "the address's port is not a number up to 65535")?
            }
            "user" => self.user = value,
            "dbname" => self.database = Some(value),
            "options" | "application_name" => self.settings.push((name.to_owned(), value)),
            "sslmode" | "ssl-mode" => self.ssl_mode = self.ssl_mode_from(&value)?,
            "sslrootcert" if value == "system" => self.ssl_mode = SslMode::VerifyFull,
            "sslrootcert" | "ssl-ca" => self.root_certificate = Some(value.into()),
            "sslcert" | "ssl-cert" => self.certificate = Some(value.into()),
            "sslkey" | "ssl-key" => self.key = Some(value.into()),
            _ => return Err(format!("the address has a parameter that is not {PARAMETERS}")),
        }
        Ok(())
    }

    /// Takes MySQL's names too. Of two demands, the stricter holds.
    fn ssl_mode_from(&self, name: &str) -> Result<SslMode, String> {
        let mode = match name.to_ascii_lowercase().replace('_', "-").as_str() {
            "disable" | "disabled" => SslMode::Disable,
            "allow" | "prefer" | "preferred" => SslMode::Prefer,
            "require" | "required" => SslMode::Require,
            "verify-ca" => SslMode::VerifyCa,
            "verify-full" | "verify-identity" => SslMode::VerifyFull,
            _ => return Err("sslmode is disable, prefer, require, verify-ca or verify-full".to_owned()),
        };
        Ok(if self.ssl_mode > SslMode::Prefer { mode.max(self.ssl_mode) } else { mode })
    }

    fn completed(mut self) -> Result<Server, String> {
        if self.user.is_empty() {
            return Err("the address names no user: write SCHEME://USER:PASSWORD@HOST/DATABASE".to_owned());
        }
        if self.certificate.is_some() != self.key.is_some() {
            return Err("the address needs both sslcert and sslkey, or neither".to_owned());
        }
        if self.is_unix_socket() {
            self.ssl_mode = SslMode::Disable;
        } else if self.root_certificate.is_some() && self.ssl_mode != SslMode::Disable {
            self.ssl_mode = self.ssl_mode.max(SslMode::VerifyCa);
        } else if self.ssl_mode == SslMode::VerifyCa {
            return Err("sslmode=verify-ca needs sslrootcert; verify-full can use the system's authorities"
                .to_owned());
        }
        Ok(self)
    }

    pub fn is_unix_socket(&self) -> bool {
        self.host.starts_with('/')
    }

    pub(super) fn files_mut(&mut self) -> Vec<&mut PathBuf> {
        [&mut self.root_certificate, &mut self.certificate, &mut self.key].into_iter().flatten().collect()
    }
}

/// libpq lets a user be followed by no host, as in `postgres://ehr@/ward?host=/run/postgresql`.
fn with_host(text: &str) -> String {
    match text.rsplit_once('@') {
        Some((user, rest)) if rest.is_empty() || rest.starts_with(['/', ':', '?']) => {
            format!("{user}@localhost{rest}")
        }
        _ => text.to_owned(),
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
