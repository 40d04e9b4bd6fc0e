//! A token endpoint's answer: RFC 6749, sections 5.1 and 5.2.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::grant::refused;
use super::{Grant, Proof, Setback, Token};
use crate::{AUTHORIZATION, Headers, Response};

pub(super) fn read(
    url: &str,
    response: &Response,
    grant: &Grant,
    asked_at: Instant,
) -> Result<Token, Setback> {
    let reply: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let token = reply["access_token"].as_str().filter(|token| response.is_success() && !token.is_empty());
    let Some(token) = token else { return Err(refusal(url, response.status, &reply, &grant.proof)) };
    let header = format!("Bearer {token}");
    let kind = reply["token_type"].as_str().unwrap_or("bearer");
    // The second is what Apigee calls it.
    let is_bearer = ["bearer", "BearerToken"].iter().any(|name| kind.eq_ignore_ascii_case(name));
    if !is_bearer || Headers::check(AUTHORIZATION, &header).is_err() {
        return Err(refused(
            format!("{url} gave a token that cannot be sent as a bearer token"),
            "register the client for plain bearer tokens",
        ));
    }
    // Some servers write the number as a string.
    let seconds = reply["expires_in"].as_f64().or_else(|| reply["expires_in"].as_str()?.parse().ok());
    let life = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    // Section 3.3 lets the server grant another scope, and it then says which.
    let asked =
        grant.parameters.iter().filter(|(name, _)| name == "scope").flat_map(|it| it.1.split_whitespace());
    let lacks_any = |granted: &&str| asked.clone().any(|scope| !granted.split(' ').any(|it| it == scope));
    let other_scope = reply["scope"].as_str().filter(lacks_any).map(str::to_owned);
    Ok(Token { header, asked_at, life: life.filter(|life| !life.is_zero()), other_scope })
}

fn refusal(url: &str, status: u16, reply: &Value, proof: &Proof) -> Setback {
    let said: String = ["error", "error_description"]
        .iter()
        .filter_map(|key| Some(format!(": {}", reply[key].as_str()?.replace(char::is_control, " "))))
        .collect();
    let advice = match (reply["error"].as_str(), status) {
        (_, 408 | 429 | 500..) => "the authorisation server is out of order or busy",
        (Some("invalid_scope"), _) => "`scope` asks for more than the client is registered for",
        (Some("unauthorized_client" | "unsupported_grant_type"), _) => {
            "the client is not registered for the client_credentials grant"
        }
        (Some("invalid_client" | "invalid_grant"), _) | (_, 401) => match proof {
            Proof::SecretInHeader(_) => {
                "check `clientId` and `clientSecret`; some servers want `secretIn: body`"
            }
            Proof::SecretInBody(_) => {
                "check `clientId` and `clientSecret`; some servers want `secretIn: header`"
            }
            Proof::Assertion(_) => {
                "check `clientId`, that the public key is registered under this `kid`, and this machine's clock"
            }
        },
        (Some(_), _) => "the server may want another `scope`, an `audience` or other `parameters`",
        (None, _) => "that is no OAuth answer; check `tokenUrl`",
    };
    let reason = format!("no token from {url}, which answered {status}{said}");
    Setback { is_final: !matches!(status, 404 | 408 | 429 | 500..), ..refused(reason, advice) }
}
