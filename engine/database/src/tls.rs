//! TLS as libpq's `sslmode` describes it.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::Error;
use crate::address::{Server, SslMode};

/// The authorities that the server's certificate must come from, if it is checked at all.
pub(crate) fn authorities(server: &Server) -> Result<Vec<CertificateDer<'static>>, Error> {
    match &server.root_certificate {
        _ if server.ssl_mode < SslMode::VerifyCa => Ok(Vec::new()),
        Some(file) => certificates(file),
        None => {
            let mut system = rustls_native_certs::load_native_certs().certs;
            system.retain(|certificate| RootCertStore::empty().add(certificate.clone()).is_ok());
            Ok(system)
        }
    }
}

pub(crate) fn client_config(server: &Server) -> Result<ClientConfig, Error> {
    let provider = Arc::new(crypto::aws_lc_rs::default_provider());
    let mut roots = RootCertStore::empty();
    let trusted = authorities(server)?;
    roots.add_parsable_certificates(trusted.iter().cloned());
    let verifier = Verifier {
        trusted,
        roots: (server.ssl_mode >= SslMode::VerifyCa).then_some(roots),
        checks_name: server.ssl_mode == SslMode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(Error::unreachable)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let (Some(certificate), Some(key)) = (&server.certificate, &server.key) else {
        return Ok(builder.with_no_client_auth());
    };
    let key = PrivateKeyDer::from_pem_slice(&pem(key)?).map_err(|error| unreadable(key, error))?;
    builder.with_client_auth_cert(certificates(certificate)?, key).map_err(Error::unreachable)
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    match CertificateDer::pem_slice_iter(&pem(file)?).collect::<Result<Vec<_>, _>>() {
        Ok(found) if found.is_empty() => Err(unreadable(file, "it holds no PEM certificate")),
        read => read.map_err(|error| unreadable(file, error)),
    }
}

/// The comments around PEM's blocks may be in any character set.
pub(crate) fn pem(file: &Path) -> Result<Vec<u8>, Error> {
    let bytes = std::fs::read(file).map_err(|error| unreadable(file, error))?;
    Ok(assay_document::decode_text(&bytes).0.into_owned().into())
}

fn unreadable(file: &Path, reason: impl std::fmt::Display) -> Error {
    Error::unreachable(format!("cannot read {}: {reason}", file.display()))
}

#[derive(Debug)]
struct Verifier {
    /// PostgreSQL's manual makes a self-signed certificate, which no chain can end in. Naming it is trusting it.
    trusted: Vec<CertificateDer<'static>>,
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            if !self.trusted.contains(certificate) {
                verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, self.algorithms.all)?;
            }
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self.roots {
            Some(_) => crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    /// The signature of an unchecked certificate proves nothing, and reading it would refuse the version 1
    /// certificates that `openssl x509 -req` makes.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        match self.roots {
            Some(_) => crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
