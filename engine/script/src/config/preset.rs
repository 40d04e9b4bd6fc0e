//! A preset describes one environment.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use assay_fhir::{FhirVersion, Format};
use chrono::{DateTime, FixedOffset, NaiveDateTime, Offset, TimeZone as _};

use super::entry::{self, Entry};
use super::inferno;
use crate::{Auth, ClientConfig, ConnectionConfig, HttpTls, Place, Problem, Setting, Source, parse_rate};

const KEYS: &[&str] = &[
    "title",
    "url",
    "sandbox",
    "auth",
    "headers",
    "tls",
    "proxy",
    "rate",
    "fhirVersion",
    "destinations",
    "connections",
    "variables",
    "validator",
    "terminologyServer",
    "timeout",
    "minPoll",
    "timeZone",
    "defaultFormat",
    "xml",
    "autocreate",
    "loadData",
    "disposable",
    "readOnly",
    "noContent",
    "allowCommands",
    "allowHosts",
    "allowRead",
    "baseline",
    "rewriteIds",
    "lenientNavigationLinks",
    "skipUnsupported",
    "clientOrigins",
    "client",
    "tokens",
];

#[derive(Default)]
pub struct Preset {
    /// Its file's name, without the extension.
    pub name: Option<String>,
    pub title: Option<String>,
    /// The built-in server stands at each destination that has no address.
    pub sandbox: Option<SandboxConfig>,
    /// By index. The first may lack an address, which `--url` then gives.
    pub destinations: BTreeMap<u32, ServerConfig>,
    pub connections: Vec<ConnectionConfig>,
    pub variables: Vec<(String, Setting)>,
    /// Values for variables whose names have lost their case and punctuation.
    pub loose_variables: Vec<(String, String)>,
    pub validator: Option<ServerConfig>,
    pub terminology_server: Option<ServerConfig>,
    pub proxy: Option<Setting>,
    /// The least time between two requests.
    pub request_interval: Option<Duration>,
    pub timeout: Option<Duration>,
    pub min_poll: Option<Duration>,
    pub time_zone: Option<TimeZone>,
    pub default_format: Option<Format>,
    pub xml: XmlSupport,
    pub autocreate: Autocreate,
    pub load_data: bool,
    pub disposable: bool,
    pub read_only: bool,
    pub no_content: bool,
    pub allow_commands: bool,
    pub allow_hosts: Vec<String>,
    pub allow_read: Vec<PathBuf>,
    /// The file of this environment's known failures.
    pub baseline: Option<PathBuf>,
    pub rewrite_ids: bool,
    pub lenient_navigation_links: bool,
    pub skip_unsupported: bool,
    pub client_origins: Vec<u32>,
    pub client: ClientConfig,
    /// What stands in place of each bearer token that scripts carry.
    pub tokens: Vec<(String, Setting)>,
}

#[derive(Default)]
pub struct SandboxConfig {
    /// The name of each fault to switch on.
    pub faults: Vec<(String, Place)>,
    /// Bearer tokens, each with the id of the patient that it is limited to.
    pub tokens: Vec<(String, String)>,
}

#[derive(Clone, Default)]
pub struct ServerConfig {
    pub url: Option<Setting>,
    pub auth: Option<Auth>,
    pub tls: Option<HttpTls>,
    pub headers: Vec<(String, Setting)>,
    pub fhir_version: Option<FhirVersion>,
}

/// What to do with an operation that asks for XML.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum XmlSupport {
    #[default]
    Supported,
    Omit,
    Swap,
}

/// How a fixture with an id is created.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Autocreate {
    #[default]
    Put,
    Post,
}

impl Preset {
    /// Reads our own form, or one of Inferno's preset files.
    pub fn read(path: &Path) -> Result<Preset, Problem> {
        let bytes = fs::read(path)
            .map_err(|cause| Problem::with_file(path, format!("cannot read the preset: {cause}")))?;
        Preset::parse(&Source::decode(path, &bytes)?)
    }

    pub fn parse(source: &Arc<Source>) -> Result<Preset, Problem> {
        let json = entry::parse(source)?;
        let root = Entry::root("the preset", &json, source);
        let preset = if root.get("inputs").is_some() {
            inferno::preset(root)
        } else {
            Preset::of(root.with_keys(KEYS)?)
        };
        Ok(Preset { name: source.path.file_stem().map(|stem| stem.to_string_lossy().into()), ..preset? })
    }

    /// That of its first server, if it states one.
    pub fn fhir_version(&self) -> Option<FhirVersion> {
        self.destinations.get(&1)?.fhir_version
    }

    fn of(root: Entry<'_>) -> Result<Preset, Problem> {
        use XmlSupport::*;
        let xml = [("true", Supported), ("yes", Supported), ("false", Omit), ("no", Omit), ("swap", Swap)];
        let autocreate = [("put", Autocreate::Put), ("post", Autocreate::Post)];
        Ok(Preset {
            name: None,
            title: root.optional("title", Entry::text)?,
            sandbox: sandbox(root)?,
            destinations: destinations(root)?,
            connections: root
                .map("connections", ConnectionConfig::of)?
                .into_iter()
                .map(|(_, it)| it)
                .collect(),
            variables: root.map("variables", Setting::of)?,
            loose_variables: Vec::new(),
            validator: root.optional("validator", ServerConfig::named)?,
            terminology_server: root.optional("terminologyServer", ServerConfig::named)?,
            proxy: root.optional("proxy", Setting::of)?,
            request_interval: root.optional("rate", |entry| entry.read_with(parse_rate))?,
            timeout: root.optional("timeout", |entry| entry.read_with(parse_duration))?,
            min_poll: root.optional("minPoll", |entry| entry.read_with(parse_duration))?,
            time_zone: root.optional("timeZone", Entry::parsed)?,
            default_format: root.optional("defaultFormat", |entry| {
                entry.one_of(&[("json", Format::Json), ("xml", Format::Xml)])
            })?,
            xml: root.optional("xml", |entry| entry.one_of(&xml))?.unwrap_or_default(),
            autocreate: root.optional("autocreate", |entry| entry.one_of(&autocreate))?.unwrap_or_default(),
            load_data: root.flag("loadData")?,
            disposable: root.flag("disposable")?,
            read_only: root.flag("readOnly")?,
            no_content: root.flag("noContent")?,
            allow_commands: root.flag("allowCommands")?,
            allow_hosts: root.list("allowHosts", Entry::text)?,
            allow_read: root.list("allowRead", path_beside)?,
            baseline: root.optional("baseline", path_beside)?,
            rewrite_ids: root.flag("rewriteIds")?,
            lenient_navigation_links: root.flag("lenientNavigationLinks")?,
            skip_unsupported: root.flag("skipUnsupported")?,
            client_origins: root.list("clientOrigins", Entry::parsed)?,
            client: root.optional("client", ClientConfig::of)?.unwrap_or_default(),
            tokens: root.map("tokens", Setting::of)?,
        })
    }
}

fn sandbox(root: Entry<'_>) -> Result<Option<SandboxConfig>, Problem> {
    let Some(entry) = root.get("sandbox") else { return Ok(None) };
    if !entry.is_map() && !root.flag("sandbox")? {
        return Ok(None);
    }
    if root.get("url").is_some() {
        return Err(entry.problem("takes the place of `url`; give only one of them"));
    }
    let fault = |fault: Entry<'_>| Ok((fault.text()?, fault.at()));
    if !entry.is_map() {
        return Ok(Some(SandboxConfig::default()));
    }
    let entry = entry.with_keys(&["faults", "tokens"])?;
    Ok(Some(SandboxConfig {
        faults: entry.list("faults", fault)?,
        tokens: entry.map("tokens", Entry::text)?,
    }))
}

/// The server at the top of a preset is its first destination.
fn destinations(root: Entry<'_>) -> Result<BTreeMap<u32, ServerConfig>, Problem> {
    let mut destinations = BTreeMap::from([(1, ServerConfig::of(root)?)]);
    for entry in root.optional("destinations", Entry::entries)?.unwrap_or_default() {
        let index = entry.key.parse().ok().filter(|&index: &u32| index > 0);
        let index = index.ok_or_else(|| entry.problem("is no destination's index; they count from 1"))?;
        let (own, top) = (ServerConfig::named(entry)?, destinations.remove(&index).unwrap_or_default());
        if top.url.is_some() {
            return Err(entry.at().problem(format!("destination {index} already has an address")));
        }
        let merged = ServerConfig {
            url: own.url,
            auth: own.auth.or(top.auth),
            tls: own.tls.or(top.tls),
            headers: [top.headers, own.headers].concat(),
            fhir_version: own.fhir_version.or(top.fhir_version),
        };
        destinations.insert(index, merged);
    }
    Ok(destinations)
}

/// `30s`, `2m`, or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    match seconds.map_or_else(|| humantime::parse_duration(text), Ok) {
        Ok(duration) if duration.is_zero() => Err("it must be more than zero".into()),
        parsed => parsed.map_err(|_| "it is written as 30s, 2m or 500ms".into()),
    }
}

pub(super) fn path_beside(entry: Entry<'_>) -> Result<PathBuf, Problem> {
    let written = entry.text()?.replace('\\', std::path::MAIN_SEPARATOR_STR);
    Ok(entry.at().source.path.parent().unwrap_or(Path::new("")).join(written))
}

impl ServerConfig {
    pub(super) fn of(entry: Entry<'_>) -> Result<ServerConfig, Problem> {
        Ok(ServerConfig {
            url: entry.optional("url", Setting::of)?,
            auth: entry.optional("auth", Auth::of)?,
            tls: entry.optional("tls", HttpTls::of)?,
            headers: entry.map("headers", Setting::of)?,
            fhir_version: entry.optional("fhirVersion", Entry::parsed)?,
        })
    }

    /// An address alone, or a map that has one.
    fn named(entry: Entry<'_>) -> Result<ServerConfig, Problem> {
        if !entry.is_map() || entry.get("env").or(entry.get("file")).is_some() {
            return Ok(ServerConfig { url: Some(Setting::of(entry)?), ..ServerConfig::default() });
        }
        entry.with_keys(&["url", "auth", "tls", "headers", "fhirVersion"])?.require("url")?;
        ServerConfig::of(entry)
    }
}

/// The zone in which date placeholders count days.
#[derive(Clone, Copy, Debug)]
pub enum TimeZone {
    Named(chrono_tz::Tz),
    Fixed(FixedOffset),
}

impl TimeZone {
    pub fn show(self, instant: DateTime<FixedOffset>) -> DateTime<FixedOffset> {
        match self {
            TimeZone::Named(zone) => instant.with_timezone(&zone).fixed_offset(),
            TimeZone::Fixed(offset) => instant.with_timezone(&offset),
        }
    }

    /// The instant at which the zone's clocks show this time.
    pub fn instant(self, local: NaiveDateTime) -> Option<DateTime<FixedOffset>> {
        let offset = match self {
            // A time that the clocks skip takes a neighbouring offset.
            TimeZone::Named(zone) => zone
                .offset_from_local_datetime(&local)
                .earliest()
                .unwrap_or_else(|| zone.offset_from_utc_datetime(&local))
                .fix(),
            TimeZone::Fixed(offset) => offset,
        };
        offset.from_local_datetime(&local).single()
    }
}

impl FromStr for TimeZone {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<TimeZone, &'static str> {
        let named = text.parse().map(TimeZone::Named).ok();
        named
            .or_else(|| text.parse().map(TimeZone::Fixed).ok())
            .ok_or("it is neither a zone such as Europe/Amsterdam nor an offset such as +10:00")
    }
}
