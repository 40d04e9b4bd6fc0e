//! From flags and a preset to the servers that they name.

mod access;
mod built_in;
mod credentials;
mod discovery;
mod unrecorded;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use assay_runner::{NOWHERE, Server};
use assay_sandbox::{Sandbox, V2Interface};
use assay_script::{Auth, HttpTls, Preset, ServerConfig, Setting, parse_duration};
use assay_transport::{AUTHORIZATION, Access, Headers, Interrupt, Pace, Route, basic_credentials};
use clap::Args;
use percent_encoding::percent_decode_str;

use self::access::AccessArgs;
pub use self::unrecorded::Unrecorded;
use crate::secrets::Secrets;
use crate::{UsageError, shipped};

pub const USER_AGENT: &str = concat!("Assay/", env!("CARGO_PKG_VERSION"));

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Args, Default)]
#[command(next_help_heading = "Server")]
pub struct ServerArgs {
    /// The FHIR server's base address
    #[arg(long, env = "ASSAY_URL", hide_env_values = true)]
    url: Option<String>,

    /// A preset: a file, the name of one in ./presets, or a shipped one such as sandbox
    #[arg(short = 'P', long, value_name = "NAME|FILE", env = "ASSAY_PRESET")]
    preset: Option<PathBuf>,

    /// A header for every request to that server; repeatable
    #[arg(short = 'H', long = "header", value_name = "'NAME: VALUE'")]
    headers: Vec<String>,

    /// The longest that one exchange may take [default: 30s]
    #[arg(long, value_name = "DURATION", env = "ASSAY_TIMEOUT", value_parser = parse_duration)]
    timeout: Option<Duration>,

    #[command(flatten)]
    access: AccessArgs,
}

impl ServerArgs {
    pub fn with_no_server(preset: Option<PathBuf>, timeout: Option<Duration>) -> ServerArgs {
        ServerArgs { preset, timeout, ..ServerArgs::default() }
    }

    pub fn has_preset(&self) -> bool {
        self.preset.is_some()
    }

    pub fn preset_file(&self) -> Option<PathBuf> {
        let name = self.preset.as_ref()?;
        let by_name = ["presets", ""].into_iter().flat_map(|folder| {
            ["yaml", "yml", "json"]
                .map(|extension| Path::new(folder).join(name).with_added_extension(extension))
        });
        [name.clone()].into_iter().chain(by_name).find(|file| file.is_file())
    }

    /// An empty one, if the user names none.
    pub fn preset(&self) -> Result<Preset, UsageError> {
        let Some(name) = &self.preset else { return Ok(Preset::default()) };
        if let Some(file) = self.preset_file() {
            return Ok(Preset::read(&file)?);
        }
        if as_address(name).is_some() {
            return Err(UsageError("-P takes a preset; give an address with --url".into()));
        }
        let shipped = shipped::presets()?;
        let names = shipped.iter().filter_map(|preset| preset.name.as_deref()).collect::<Vec<_>>().join(", ");
        shipped.into_iter().find(|preset| preset.name.as_deref() == name.to_str()).ok_or_else(|| {
            UsageError(format!(
                "there is no preset file {}, nor one of that name in ./presets; those that are shipped are {names}",
                name.display()
            ))
        })
    }
}

/// Resolves servers when they are needed, and gathers their secrets on the way.
pub struct Servers<'a> {
    args: &'a ServerArgs,
    preset: &'a Preset,
    /// Once it is resolved.
    first: Option<Server>,
    /// By destination index. They stop when this is dropped.
    sandboxes: BTreeMap<u32, Sandbox>,
    v2_interface: Option<V2Interface>,
    database: Option<tempfile::TempDir>,
    /// One for all of them.
    pace: Option<Arc<Pace>>,
    pub secrets: Secrets,
    pub warnings: Vec<String>,
    /// One line for each server whose certificate is not checked.
    pub insecure: Vec<String>,
    /// Ends the wait for any of them.
    pub interrupt: Interrupt,
}

impl<'a> Servers<'a> {
    pub fn new(args: &'a ServerArgs, preset: &'a Preset) -> Servers<'a> {
        let (sandboxes, secrets, warnings, insecure, interrupt) = Default::default();
        let pace = args.access.pace(preset);
        Servers {
            args,
            preset,
            first: None,
            sandboxes,
            v2_interface: None,
            database: None,
            pace,
            secrets,
            warnings,
            insecure,
            interrupt,
        }
    }

    pub fn timeout(&self) -> Duration {
        self.args.timeout.or(self.preset.timeout).unwrap_or(DEFAULT_TIMEOUT)
    }

    /// The first destination. `url` takes the place of `--url`.
    pub fn first(&mut self, url: Option<&str>) -> Result<Server, UsageError> {
        self.first_if_named(url)?.ok_or_else(|| {
            UsageError(
                "name the server, with --url URL or a preset; -P sandbox starts the built-in one".into(),
            )
        })
    }

    pub fn first_if_named(&mut self, url: Option<&str>) -> Result<Option<Server>, UsageError> {
        self.first = self.destination(1, url.or(self.args.url.as_deref()))?;
        Ok(self.first.clone())
    }

    /// How to reach what is none of the preset's servers.
    pub fn public_access(&self) -> Result<Access, UsageError> {
        self.args.access.public(self.preset)
    }

    pub fn destination(&mut self, index: u32, url: Option<&str>) -> Result<Option<Server>, UsageError> {
        let flag = if index == 1 { "--url" } else { "--destination" };
        let sandbox =
            self.sandboxes.get(&index).filter(|_| url.is_none()).map(|sandbox| sandbox.url().to_owned());
        let mut server =
            self.resolve(self.preset.destinations.get(&index), flag, url.or(sandbox.as_deref()), index == 1)?;
        if let Some(server) = server.as_mut().filter(|_| sandbox.is_some()) {
            server.access.route = Route::default();
        }
        // The word of a sandbox's preset covers no other server that a flag puts in its place.
        if let Some(server) =
            server.as_mut().filter(|_| self.preset.sandbox.is_some() && url.or(sandbox.as_deref()).is_some())
        {
            server.is_disposable = sandbox.is_some();
        }
        Ok(server)
    }

    pub fn validator(&mut self, url: Option<&str>) -> Result<Option<Server>, UsageError> {
        self.resolve(self.preset.validator.as_ref(), "--validator", url, false)
    }

    pub fn terminology(&mut self, url: Option<&str>) -> Result<Option<Server>, UsageError> {
        self.resolve(self.preset.terminology_server.as_ref(), "--terminology-server", url, false)
    }

    pub fn service(&mut self, config: Option<&ServerConfig>, url: &str) -> Result<Server, UsageError> {
        let server = self.resolve(config, "an `http` connection", Some(url), false)?;
        server.ok_or_else(|| UsageError("the `http` connection has no address".into()))
    }

    /// For a host that is only allowed. It has the proxy and the authority, and no credentials.
    pub fn elsewhere(&self) -> Result<Server, UsageError> {
        let flags = &self.args.access;
        let access = Access {
            tls_elsewhere: flags.tls_elsewhere(None)?,
            pace: self.pace.clone(),
            ..flags.public(self.preset)?
        };
        Ok(Server { access, ..Server::new(NOWHERE).map_err(UsageError)? })
    }

    /// A server from its part of the preset, at `url` if the user gave one with `flag`.
    fn resolve(
        &mut self,
        config: Option<&ServerConfig>,
        flag: &str,
        url: Option<&str>,
        is_first: bool,
    ) -> Result<Option<Server>, UsageError> {
        let mut server = match (url, config.and_then(|config| config.url.as_ref())) {
            (Some(url), _) => self.at(url).map_err(|fault| UsageError(format!("{flag}: {fault}")))?,
            (None, Some(own_url)) => self.at_setting(own_url)?,
            (None, None) => return Ok(None),
        };
        let config = config.map(|config| self.vouched_for(&mut server, config)).unwrap_or_default();
        if let Some(config) = config {
            server.headers.overlay(&self.headers_of(config)?);
        }
        if is_first {
            server.headers.overlay(&self.given_headers()?);
        }
        let tls = config.and_then(|config| config.tls.as_ref());
        server.access = self.access(&server, tls, is_first)?;
        // Credentials are given for an origin, so a second server on the first one's shares them.
        if let Some(first) = self.first.as_ref().filter(|first| first.origin == server.origin) {
            if tls.is_none() {
                server.access = Access { tokens: None, ..first.access.clone() };
            }
            if server.headers.is_empty() && config.is_none_or(|config| config.auth.is_none()) {
                (server.headers, server.access.tokens) = (first.headers.clone(), first.access.tokens.clone());
            }
        }
        if let Some(Auth::Grant(grant)) = config.and_then(|config| config.auth.as_ref())
            && server.headers.get(AUTHORIZATION).is_none()
        {
            server.access.tokens = Some(Arc::new(self.tokens(&server, grant)?));
        }
        Ok(Some(server))
    }

    fn access(
        &mut self,
        server: &Server,
        tls: Option<&HttpTls>,
        is_first: bool,
    ) -> Result<Access, UsageError> {
        let flags = &self.args.access;
        if flags.is_insecure(tls) {
            self.note_insecure(&server.base);
        }
        Ok(Access {
            route: Route { tls: flags.tls(tls, is_first)?, proxy: flags.proxy(self.preset)? },
            tls_elsewhere: flags.tls_elsewhere(tls)?,
            tokens: None,
            pace: self.pace.clone(),
        })
    }

    fn note_insecure(&mut self, server: &str) {
        self.insecure.push(format!("insecure: certificates are not checked for {server}"));
    }

    fn given_headers(&mut self) -> Result<Headers, UsageError> {
        let mut given = Headers::default();
        for header in &self.args.headers {
            let (name, value) = header
                .split_once(':')
                .ok_or_else(|| UsageError("a --header is written as 'Name: value'".into()))?;
            self.add_header(&mut given, name.trim(), value.trim()).map_err(UsageError)?;
        }
        Ok(given)
    }

    /// Applies what the preset says of the data, and gives it back if its credentials apply too.
    fn vouched_for<'c>(&mut self, server: &mut Server, config: &'c ServerConfig) -> Option<&'c ServerConfig> {
        // A preset vouches for its own server, not for another that a flag has put in its place.
        let (is_own_origin, is_own_base) = match config.url.as_ref().map(|own_url| self.at_setting(own_url)) {
            Some(Ok(own)) => (own.origin == server.origin, own.base == server.base),
            Some(Err(_)) => (false, false),
            None => (true, true),
        };
        server.fhir_version = config.fhir_version;
        server.is_disposable = self.preset.disposable && is_own_base;
        if !is_own_origin && (config.auth.is_some() || config.tls.is_some() || !config.headers.is_empty()) {
            self.warnings.push(format!(
                "The preset's credentials and headers are for its own host, and are not sent to {}",
                server.base
            ));
        }
        is_own_origin.then_some(config)
    }

    fn at_setting(&mut self, url: &Setting) -> Result<Server, UsageError> {
        Ok(self.at(&url.value()?).map_err(|fault| url.at.problem(fault))?)
    }

    fn at(&mut self, url: &str) -> Result<Server, String> {
        let server = at(url)?;
        server.headers.iter().for_each(|(name, value)| self.secrets.add_header(name, value));
        Ok(server)
    }
}

/// What was given where a file or a name is expected, if it is a server's address.
pub fn as_address(word: &Path) -> Option<&str> {
    word.to_str().filter(|word| word.starts_with("http://") || word.starts_with("https://"))
}

/// A user and password in an address become a header, so that they appear in no URL.
pub fn at(url: &str) -> Result<Server, String> {
    if url.trim_end_matches('/').split('/').skip(3).last() == Some("metadata") {
        return Err("that is the address of a CapabilityStatement; leave out `/metadata`".into());
    }
    let authority = url.split('/').nth(2).unwrap_or_default();
    let Some((user_info, _)) = authority.rsplit_once('@') else { return Server::new(url) };
    let mut server = Server::new(&url.replacen(&format!("{user_info}@"), "", 1))?;
    let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
    let [user, password] = [user, password].map(|part| percent_decode_str(part).decode_utf8_lossy());
    server.headers.append(AUTHORIZATION, basic_credentials(&user, &password));
    Ok(server)
}
