//! Where packages come from, and where what is worked out from them is kept.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use assay_packages::{Answer, Network, Package, Reference, Registry, Store};
use assay_report::Progress;
use assay_transport::Request;
use clap::Args;
use clap::builder::FalseyValueParser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::UsageError;
use crate::server::{self, Servers, Unrecorded};

/// Each has packages that the other lacks, and HL7's tools ask both.
const DEFAULT_REGISTRIES: [&str; 2] = ["https://packages.fhir.org", "https://packages2.fhir.org/packages"];

#[derive(Args, Clone)]
#[command(next_help_heading = "Packages")]
pub struct StoreArgs {
    /// Fetch no package. Packages are read only from files and from the FHIR package cache
    #[arg(long, global = true, env = "ASSAY_OFFLINE", value_parser = FalseyValueParser::new())]
    offline: bool,

    /// A FHIR package registry; repeatable, and they are asked in order
    #[arg(
        long = "registry",
        global = true,
        value_name = "URL",
        env = "ASSAY_REGISTRY",
        hide_env_values = true
    )]
    #[arg(default_values = DEFAULT_REGISTRIES)]
    registries: Vec<String>,

    /// The package cache that FHIR tools share [default: ~/.fhir/packages]
    #[arg(long, global = true, value_name = "DIR", env = "ASSAY_PACKAGE_CACHE")]
    package_cache: Option<PathBuf>,

    /// Where indexes and terminology answers are kept [default: assay, in your cache folder]
    #[arg(long, global = true, value_name = "DIR", env = "ASSAY_CACHE")]
    cache: Option<PathBuf>,
}

impl StoreArgs {
    pub fn store(&self, servers: &Servers<'_>) -> Result<Store, UsageError> {
        let registries = self.registries.iter().map(|address| registry(address, servers));
        let registries = registries.collect::<Result<_, _>>()?;
        Ok(Store::new(
            self.package_cache.clone().or_else(|| Some(env::home_dir()?.join(".fhir").join("packages"))),
            self.cache_folder("package-indexes"),
            if self.offline { Vec::new() } else { registries },
        ))
    }

    pub fn cache_folder(&self, name: &str) -> Option<PathBuf> {
        Some(self.cache.clone().or_else(|| Some(dirs::cache_dir()?.join("assay")))?.join(name))
    }
}

fn registry(address: &str, servers: &Servers<'_>) -> Result<Registry, UsageError> {
    let mut server = server::at(address).map_err(|fault| UsageError(format!("--registry: {fault}")))?;
    let base = server.base.clone();
    server.access = servers.public_access()?;
    server.access.tls_elsewhere = server.access.route.tls.clone();
    let client = Unrecorded::new(server, servers.timeout(), servers.interrupt.clone());
    Ok(Registry::new(&base, RegistryClient(client)))
}

/// The user named these, so each must be there.
pub fn open_all(store: &Store, names: &[PathBuf]) -> Result<Vec<Arc<Package>>, UsageError> {
    Ok(names.iter().map(|name| store.open(name)).collect::<Result<_, _>>()?)
}

/// What is wrong with files in packages that can otherwise be used.
pub fn faults(packages: &[Arc<Package>]) -> impl Iterator<Item = String> {
    packages
        .iter()
        .flat_map(|package| package.faults())
        .map(|fault| format!("A package holds a broken file: {fault}"))
}

struct RegistryClient(Unrecorded);

impl Network for RegistryClient {
    fn get(&self, url: &str, download: Option<&Reference>) -> Result<Answer, String> {
        let request = Request::new("GET", url);
        let response = match download {
            None => self.0.ask(request.with_header("Accept", "application/json"), None)?,
            Some(package) => {
                let bar = progress_bar(package);
                let show = |received, length: Option<u64>| {
                    bar.set_length(length.unwrap_or(received));
                    bar.set_position(received);
                };
                self.0.ask(request, Some(&show))?
            }
        };
        let location = response.headers.get("Location").map(String::from);
        Ok(Answer { status: response.status, location, body: response.body.into() })
    }
}

/// Hidden unless standard error is a terminal.
fn progress_bar(package: &Reference) -> ProgressBar {
    Progress::clear_line();
    let style = ProgressStyle::with_template("Fetching {msg} {wide_bar} {bytes} of {total_bytes}");
    ProgressBar::no_length()
        .with_style(style.expect("the template is well formed"))
        .with_message(package.to_string())
        .with_finish(ProgressFinish::AndClear)
}
