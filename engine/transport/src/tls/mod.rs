//! TLS settings, from files in PEM.

mod explain;
mod verifier;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, RootCertStore, ServerConfig};

pub(crate) use self::explain::{explain, turns_client_down};
use self::verifier::Verifier;

/// A certificate chain and its key.
pub type Identity = (PathBuf, PathBuf);

#[derive(Clone)]
pub struct ClientTls(pub(crate) Arc<ClientConfig>);

#[derive(Clone)]
pub struct ServerTls(pub(crate) Arc<ServerConfig>);

impl ClientTls {
    /// Trusts the certificates in `authority`, or else the system's.
    pub fn new(authority: Option<&Path>, identity: Option<&Identity>) -> Result<ClientTls, String> {
        let named = authority.map(certificates).transpose()?.unwrap_or_default();
        ClientTls::with(Verifier { trusts_system: authority.is_none(), ..Verifier::of(named) }, identity)
    }

    /// One run may reach private and public hosts, so this trusts `authority` beside the system's certificates.
    pub fn for_http(
        authority: Option<&Path>,
        identity: Option<&Identity>,
        is_insecure: bool,
    ) -> Result<ClientTls, String> {
        let named = authority.map(certificates).transpose()?.unwrap_or_default();
        ClientTls::with(
            Verifier { trusts_all: is_insecure, shows_certificate: true, ..Verifier::of(named) },
            identity,
        )
    }

    fn with(verifier: Verifier, identity: Option<&Identity>) -> Result<ClientTls, String> {
        let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let builder = builder.map_err(text)?.dangerous();
        let builder = builder.with_custom_certificate_verifier(Arc::new(verifier));
        let config = match identity {
            Some((chain, key)) => {
                builder.with_client_auth_cert(certificates(chain)?, private_key(key)?).map_err(|cause| {
                    format!(
                        "{} is not a usable key for the certificate in {}: {cause}",
                        key.display(),
                        chain.display()
                    )
                })?
            }
            None => builder.with_no_client_auth(),
        };
        Ok(ClientTls(Arc::new(config)))
    }
}

impl PartialEq for ClientTls {
    fn eq(&self, other: &ClientTls) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl ServerTls {
    /// With an `authority`, a client must show a certificate from it.
    pub fn new(authority: Option<&Path>, (chain, key): &Identity) -> Result<ServerTls, String> {
        let clients = match authority {
            Some(file) => WebPkiClientVerifier::builder_with_provider(roots(certificates(file)?), provider())
                .build()
                .map_err(text)?,
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let builder = builder.map_err(text)?.with_client_cert_verifier(clients);
        let config = builder.with_single_cert(certificates(chain)?, private_key(key)?).map_err(text)?;
        Ok(ServerTls(Arc::new(config)))
    }
}

fn provider() -> Arc<CryptoProvider> {
    Arc::new(aws_lc_rs::default_provider())
}

fn roots(certificates: Vec<CertificateDer<'static>>) -> Arc<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    Arc::new(roots)
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_slice_iter(&pem(file)?).collect::<Result<Vec<_>, _>>() {
        Ok(found) if found.is_empty() => Err(format!("{} holds no certificate in PEM", file.display())),
        found => {
            found.map_err(|cause| format!("cannot read the certificates in {}: {cause}", file.display()))
        }
    }
}

fn private_key(file: &Path) -> Result<PrivateKeyDer<'static>, String> {
    PrivateKeyDer::from_pem_slice(&pem(file)?)
        .map_err(|cause| format!("cannot read an unencrypted key in PEM from {}: {cause}", file.display()))
}

/// The comments around PEM's blocks may be in any character set.
fn pem(file: &Path) -> Result<Vec<u8>, String> {
    let bytes = std::fs::read(file).map_err(|cause| format!("cannot read {}: {cause}", file.display()))?;
    Ok(assay_document::decode_text(&bytes).0.into_owned().into())
}

fn text(cause: impl Display) -> String {
    cause.to_string()
}
