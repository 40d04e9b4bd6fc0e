//! From flags and a preset to TLS settings, a proxy and a rate.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use assay_script::{HttpTls, Preset, parse_rate};
use assay_transport::{Access, ClientTls, Pace, Proxy, Route};
use clap::Args;

use crate::UsageError;

#[derive(Args, Clone, Default)]
pub struct AccessArgs {
    /// Also trust the certificates in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,

    /// A certificate in PEM to show to that server
    #[arg(long, value_name = "FILE", requires = "client_key")]
    client_cert: Option<PathBuf>,

    /// The key of --client-cert, in PEM
    #[arg(long, value_name = "FILE", requires = "client_cert")]
    client_key: Option<PathBuf>,

    /// Do not check servers' certificates. Every report says so
    #[arg(long)]
    insecure: bool,

    /// An http:// or https:// proxy, in place of HTTPS_PROXY, HTTP_PROXY and ALL_PROXY
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,

    /// The most requests to send, as in 10/s or 90/m
    #[arg(long, value_name = "N/s", value_parser = parse_rate)]
    rate: Option<Duration>,
}

impl AccessArgs {
    pub fn pace(&self, preset: &Preset) -> Option<Arc<Pace>> {
        self.rate.or(preset.request_interval).map(|interval| Arc::new(Pace::new(interval)))
    }

    pub fn proxy(&self, preset: &Preset) -> Result<Proxy, UsageError> {
        let tls = self.public_tls()?;
        let at = |address: &str| Proxy::at(address, tls.as_ref());
        match (&self.proxy, &preset.proxy) {
            (Some(address), _) => at(address).map_err(|fault| UsageError(format!("--proxy: {fault}"))),
            (None, Some(address)) => Ok(at(&address.value()?).map_err(|fault| address.at.problem(fault))?),
            (None, None) => Ok(Proxy::from_environment(tls.as_ref())),
        }
    }

    pub fn public(&self, preset: &Preset) -> Result<Access, UsageError> {
        Ok(Access {
            route: Route { tls: self.public_tls()?, proxy: self.proxy(preset)? },
            ..Access::default()
        })
    }

    /// For a package registry and a proxy, which `--insecure` does not cover.
    fn public_tls(&self) -> Result<Option<ClientTls>, UsageError> {
        self.client_tls(None, None, false, true)
    }

    pub fn is_insecure(&self, config: Option<&HttpTls>) -> bool {
        self.insecure || config.is_some_and(|config| config.is_insecure)
    }

    /// For the origin that `config` is about. The flags' certificate is for the first server alone.
    pub fn tls(&self, config: Option<&HttpTls>, is_first: bool) -> Result<Option<ClientTls>, UsageError> {
        let given = self.client_cert.clone().zip(self.client_key.clone()).filter(|_| is_first);
        let identity = given.as_ref().or(config.and_then(|config| config.files.identity.as_ref()));
        let has_flags = given.is_some() || self.ca_cert.is_some();
        self.client_tls(config, identity, self.is_insecure(config), has_flags)
    }

    /// For any other origin: the same authority, and nothing else of the preset's.
    pub fn tls_elsewhere(&self, config: Option<&HttpTls>) -> Result<Option<ClientTls>, UsageError> {
        self.client_tls(config, None, self.insecure, self.ca_cert.is_some())
    }

    fn client_tls(
        &self,
        config: Option<&HttpTls>,
        identity: Option<&(PathBuf, PathBuf)>,
        is_insecure: bool,
        has_flags: bool,
    ) -> Result<Option<ClientTls>, UsageError> {
        let authority =
            self.ca_cert.as_deref().or(config.and_then(|config| config.files.authority.as_deref()));
        let is_special = authority.is_some() || identity.is_some() || is_insecure;
        let tls = is_special.then(|| ClientTls::for_http(authority, identity, is_insecure)).transpose();
        tls.map_err(|fault| match config.filter(|_| !has_flags) {
            Some(config) => config.at.problem(fault).into(),
            None => UsageError(fault),
        })
    }
}
