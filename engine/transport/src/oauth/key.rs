//! A client's private key, and the assertions that it signs.
//! <https://hl7.org/fhir/smart-app-launch/STU2/client-confidential-asymmetric.html>

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use p384::pkcs8::{DecodePrivateKey, EncodePrivateKey};
use rsa::RsaPrivateKey;
use rsa::pkcs1::EncodeRsaPrivateKey;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

/// SMART allows five minutes. The rest is room for a clock that is ahead.
const ASSERTION_SECONDS: u64 = 240;

/// Keycloak refuses an assertion that lasts over a minute and has no `iat`, and one that was issued in its future.
const ISSUED_SECONDS_AGO: u64 = 10;

const UNFIT: &str = "is neither an RSA key of at least 2048 bits, for RS384, nor a P-384 key, for ES384";

pub struct SigningKey {
    key: EncodingKey,
    header: Header,
}

/// What the user says about the key. The first two also choose among the keys of a set.
#[derive(Default)]
pub struct KeyChoice<'c> {
    pub id: Option<&'c str>,
    pub algorithm: Option<&'c str>,
    pub set_url: Option<&'c str>,
}

impl SigningKey {
    /// From PEM, a JWK or a JWK set. A fault follows the key's name, and repeats none of it.
    pub fn read(text: &str, choice: &KeyChoice<'_>) -> Result<SigningKey, String> {
        let ((algorithm, key), own_id) = match text.trim_start().starts_with('{') {
            true => {
                let json = serde_json::from_str(text).map_err(|cause| format!("is not JSON: {cause}"))?;
                let jwk = choose(&json, choice)?;
                (from_jwk(jwk).ok_or(UNFIT)?, jwk["kid"].as_str().map(str::to_owned))
            }
            false => {
                let der = PrivateKeyDer::from_pem_slice(text.as_bytes());
                let der = der.map_err(|_| "holds no unencrypted private key, in PEM or as a JWK")?;
                (from_der(&der).ok_or(UNFIT)?, None)
            }
        };
        if let Some(wanted) = choice.algorithm.filter(|wanted| wanted.parse().ok() != Some(algorithm)) {
            return Err(format!("is a key for {algorithm:?}, not {wanted}"));
        }
        let mut header = Header::new(algorithm);
        let id = choice.id.map(str::to_owned).or(own_id);
        header.kid =
            Some(id.ok_or("has no id of its own; give the one that it is registered under as `kid`")?);
        header.jku = choice.set_url.map(str::to_owned);
        let key = SigningKey { key, header };
        // Only signing shows whether the key is strong enough.
        key.assertion("", "").map_err(|_| UNFIT)?;
        Ok(key)
    }

    pub(super) fn assertion(&self, client_id: &str, token_url: &str) -> Result<String, String> {
        let mut nonce = [0; 24];
        aws_lc_rs::rand::fill(&mut nonce).map_err(|_| "cannot draw a random number")?;
        let now = jsonwebtoken::get_current_timestamp();
        let claims = json!({
            "iss": client_id,
            "sub": client_id,
            "aud": token_url,
            "iat": now.saturating_sub(ISSUED_SECONDS_AGO),
            "exp": now + ASSERTION_SECONDS,
            "jti": URL_SAFE_NO_PAD.encode(nonce),
        });
        self.sign(&claims)
    }

    pub fn sign(&self, claims: &Value) -> Result<String, String> {
        jsonwebtoken::encode(&self.header, claims, &self.key).map_err(|cause| format!("cannot sign: {cause}"))
    }
}

fn choose<'j>(json: &'j Value, choice: &KeyChoice<'_>) -> Result<&'j Value, &'static str> {
    let all = json["keys"].as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
    let mut private: Vec<_> = all.iter().filter(|jwk| jwk["d"].is_string()).collect();
    if private.len() > 1 {
        let family = choice.algorithm.map(|name| if name.starts_with("RS") { "RSA" } else { "EC" });
        private.retain(|jwk| {
            choice.id.is_none_or(|id| jwk["kid"] == id) && family.is_none_or(|it| jwk["kty"] == it)
        });
    } else if private.is_empty() {
        return Err("holds no private key; the public one is for the server");
    }
    match private[..] {
        [only] => Ok(only),
        [] => Err("holds no private key of that `kid` and `algorithm`"),
        _ => Err("holds several private keys; choose one with `kid`"),
    }
}

fn from_jwk(jwk: &Value) -> Option<(Algorithm, EncodingKey)> {
    match serde_json::from_str(&jwk.to_string()).ok()? {
        jose_jwk::Key::Rsa(key) => for_rs384(&RsaPrivateKey::try_from(&key).ok()?),
        jose_jwk::Key::Ec(key) => for_es384(&p384::SecretKey::try_from(&key).ok()?),
        _ => None,
    }
}

fn from_der(der: &PrivateKeyDer<'_>) -> Option<(Algorithm, EncodingKey)> {
    let bytes = der.secret_der();
    match der {
        PrivateKeyDer::Pkcs1(_) => Some((Algorithm::RS384, EncodingKey::from_rsa_der(bytes))),
        PrivateKeyDer::Sec1(_) => for_es384(&p384::SecretKey::from_sec1_der(bytes).ok()?),
        _ => match RsaPrivateKey::from_pkcs8_der(bytes) {
            Ok(key) => for_rs384(&key),
            Err(_) => for_es384(&p384::SecretKey::from_pkcs8_der(bytes).ok()?),
        },
    }
}

fn for_rs384(key: &RsaPrivateKey) -> Option<(Algorithm, EncodingKey)> {
    Some((Algorithm::RS384, EncodingKey::from_rsa_der(key.to_pkcs1_der().ok()?.as_bytes())))
}

fn for_es384(key: &p384::SecretKey) -> Option<(Algorithm, EncodingKey)> {
    Some((Algorithm::ES384, EncodingKey::from_ec_der(key.to_pkcs8_der().ok()?.as_bytes())))
}
