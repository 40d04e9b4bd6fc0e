//! From flags and a preset to the servers that they name, and the secrets that go with those.

use std::path::{Path, PathBuf};
use std::time::Duration;

use assay_record::{Recorder, is_secret_name};
use assay_runner::Server;
use assay_script::{Auth, Preset, ServerConfig, Setting};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use clap::Args;
use percent_encoding::percent_decode_str;

use crate::UsageError;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// Any other header of the user's may be a credential, whatever its name.
const PUBLIC_HEADERS: [&str; 7] =
    ["accept", "cache-control", "content-", "prefer", "user-agent", "origin", "host"];

/// Shorter values of headers that are not plainly credentials, such as a tenant's name, are common words.
const SHORTEST_LIKELY_SECRET: usize = 8;

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct ServerArgs {
    /// The FHIR server's base address
    #[arg(long, env = "ASSAY_URL", hide_env_values = true)]
    url: Option<String>,

    /// A preset file, or the name of one in ./presets or the working folder
    #[arg(short = 'P', long, value_name = "NAME|FILE", env = "ASSAY_PRESET")]
    preset: Option<PathBuf>,

    /// A header for every request to that server; repeatable
    #[arg(short = 'H', long = "header", value_name = "'NAME: VALUE'")]
    headers: Vec<String>,

    /// The longest that one exchange may take [default: 30s]
    #[arg(long, value_name = "DURATION", env = "ASSAY_TIMEOUT", value_parser = duration)]
    timeout: Option<Duration>,
}

/// `30s`, `2m`, or a bare number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration =
        seconds.map_or_else(|| humantime::parse_duration(text), Ok).map_err(|cause| cause.to_string())?;
    if duration.is_zero() { Err("it must be longer than nothing".into()) } else { Ok(duration) }
}

/// Gathers, while servers are resolved, what must be kept out of the record.
#[derive(Default)]
pub struct Resolver {
    secrets: Vec<String>,
    secret_headers: Vec<String>,
    pub warnings: Vec<String>,
}

impl ServerArgs {
    pub fn preset(&self) -> Result<Option<Preset>, UsageError> {
        let Some(name) = &self.preset else { return Ok(None) };
        let by_name = ["presets", "."].into_iter().flat_map(|folder| {
            ["yaml", "yml", "json"]
                .map(|extension| Path::new(folder).join(name).with_added_extension(extension))
        });
        let file = [name.clone()].into_iter().chain(by_name).find(|file| file.is_file());
        let file = file.ok_or_else(|| {
            UsageError(format!(
                "there is no preset file {}, nor one of that name in ./presets",
                name.display()
            ))
        })?;
        Ok(Some(Preset::read(&file)?))
    }

    pub fn timeout(&self, preset: &Preset) -> Duration {
        self.timeout.or(preset.timeout).unwrap_or(DEFAULT_TIMEOUT)
    }

    /// The first destination. `url` takes the place of `--url`.
    pub fn server(
        &self,
        preset: &Preset,
        url: Option<&str>,
        resolver: &mut Resolver,
    ) -> Result<Server, UsageError> {
        let config = preset.destinations.get(&1).filter(|_| preset.server.url.is_none()).map_or(
            preset.server.clone(),
            |first| ServerConfig {
                auth: first.auth.clone().or(preset.server.auth.clone()),
                headers: [&preset.server.headers[..], &first.headers].concat(),
                fhir_version: first.fhir_version.or(preset.server.fhir_version),
                url: first.url.clone(),
            },
        );
        let server = resolver.server(Some(&config), url.or(self.url.as_deref()))?;
        let mut server = server.ok_or_else(|| {
            UsageError("name the server, with --url URL or with a preset (-P) that has a `url`".into())
        })?;
        let mut given = assay_transport::Headers::default();
        for header in &self.headers {
            let (name, value) = header
                .split_once(':')
                .ok_or_else(|| UsageError("a --header is written as 'Name: value'".into()))?;
            given.append(
                name.trim(),
                resolver.header(name.trim(), value.trim().to_owned()).map_err(UsageError)?,
            );
        }
        server.headers.overlay(&given);
        Ok(server)
    }
}

impl Resolver {
    /// A server from its part of the preset, at `url` if the user gave one.
    pub fn server(
        &mut self,
        config: Option<&ServerConfig>,
        url: Option<&str>,
    ) -> Result<Option<Server>, UsageError> {
        let own = config
            .and_then(|config| config.url.as_ref())
            .map(|setting| self.at(&setting.value()?).map_err(|fault| setting.at.problem(fault)));
        let (mut server, is_presets) = match (url, own) {
            (Some(url), own) => {
                let server = self.at(url).map_err(UsageError)?;
                let is_presets = own.is_none_or(|own| own.is_ok_and(|own| own.origin == server.origin));
                (server, is_presets)
            }
            (None, Some(own)) => (own?, true),
            (None, None) => return Ok(None),
        };
        let Some(config) = config else { return Ok(Some(server)) };
        server.fhir_version = config.fhir_version;
        if !is_presets {
            if config.auth.is_some() || !config.headers.is_empty() {
                self.warnings.push(format!(
                    "The preset's credentials and headers are for its own host, and are not sent to {}",
                    server.base
                ));
            }
            return Ok(Some(server));
        }
        for (name, setting) in &config.headers {
            let value = self.setting(setting)?;
            server.headers.append(name, self.header(name, value).map_err(|fault| setting.at.problem(fault))?);
        }
        if let Some(auth) = &config.auth {
            let (value, at) = match auth {
                Auth::Bearer(token) => (format!("Bearer {}", token.value()?), &token.at),
                Auth::Basic { user, password } => (basic(&user.value()?, &password.value()?), &user.at),
                Auth::Header(value) => (value.value()?, &value.at),
            };
            server.headers.set(
                "Authorization",
                self.header("Authorization", value).map_err(|fault| at.problem(fault))?,
            );
        }
        Ok(Some(server))
    }

    pub fn setting(&mut self, setting: &Setting) -> Result<String, UsageError> {
        let value = setting.value()?;
        if setting.is_kept_apart() {
            self.secrets.push(value.clone());
        }
        Ok(value)
    }

    pub fn declare_to(&self, recorder: &Recorder<'_>) {
        self.secrets.iter().for_each(|secret| recorder.add_secret(secret));
        self.secret_headers.iter().for_each(|name| recorder.add_secret_header(name));
    }

    /// A user and password in an address become a header, so that they appear in no URL.
    fn at(&mut self, url: &str) -> Result<Server, String> {
        let user_info = url
            .split_once("://")
            .and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'))
            .map(|(user_info, _)| user_info);
        let Some(user_info) = user_info else { return Server::new(url) };
        let mut server = Server::new(&url.replacen(&format!("{user_info}@"), "", 1))?;
        let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
        let [user, password] = [user, password].map(|part| percent_decode_str(part).decode_utf8_lossy());
        server.headers.set("Authorization", self.header("Authorization", basic(&user, &password))?);
        Ok(server)
    }

    fn header(&mut self, name: &str, value: String) -> Result<String, String> {
        if name.is_empty()
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
        {
            return Err(format!("{name:?} is not a header's name"));
        }
        if value.contains(|c: char| c.is_ascii_control() && c != '\t') {
            return Err(format!("the value of the header {name} holds a line break or a control character"));
        }
        let lower = name.to_ascii_lowercase();
        if !PUBLIC_HEADERS.iter().any(|public| lower.starts_with(public)) {
            self.secret_headers.push(lower);
            self.secrets.extend(
                (is_secret_name(name) || value.len() >= SHORTEST_LIKELY_SECRET).then(|| value.clone()),
            );
        }
        Ok(value)
    }
}

fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))
}
