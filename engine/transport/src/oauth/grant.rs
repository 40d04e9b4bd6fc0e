//! Asking for a token: RFC 6749, section 4.4, with a secret or with the assertion of RFC 7523.

use std::time::Instant;

use form_urlencoded::{Serializer, byte_serialize};

use super::{Setback, SigningKey, Token, reply};
use crate::access::BackOff;
use crate::pace::pause;
use crate::{
    AUTHORIZATION, ClientTls, Failure, HttpClient, Interrupt, Origin, Request, Response, Route, Wait,
    Witness, basic_credentials,
};

const JWT_BEARER: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

/// Sends a request to the server that the token is for.
type Get<'g> = &'g dyn Fn(&Request) -> Result<Response, Failure>;

/// Asks that server for the address of its token endpoint.
pub type Discover = Box<dyn Fn(Get<'_>) -> Result<String, Failure> + Send + Sync>;

pub struct Grant {
    pub endpoint: Endpoint,
    pub client_id: String,
    pub proof: Proof,
    /// The scope, and whatever else the endpoint wants.
    pub parameters: Vec<(String, String)>,
    /// Of the server that the token is for.
    pub origin: Origin,
    pub route: Route,
    /// For a token endpoint on another origin.
    pub tls_elsewhere: Option<ClientTls>,
    pub allows_http: bool,
    pub user_agent: &'static str,
}

pub enum Endpoint {
    Given(String),
    Discovered(Discover),
}

pub enum Proof {
    SecretInHeader(String),
    SecretInBody(String),
    Assertion(Box<SigningKey>),
}

/// The advice is to change the preset, so nothing will come of asking again.
pub(super) fn refused(reason: String, advice: impl Into<String>) -> Setback {
    Setback { failure: Failure::NoToken { reason, advice: advice.into() }, is_final: true }
}

impl Grant {
    pub(super) fn fetch(
        &self,
        known_url: &mut Option<String>,
        http: &HttpClient,
        interrupt: Option<&Interrupt>,
        witness: &dyn Witness,
    ) -> Result<Token, Setback> {
        let send = |route: &Route, make: &dyn Fn() -> Result<Request, Failure>| {
            let mut back_off = BackOff::default();
            loop {
                // An assertion can be used only once, so each try gets a request of its own.
                let request = make()?;
                route.proxy.credentials_for(&request.url).inspect(|credentials| witness.secret(credentials));
                let response =
                    http.send(&request, route, Wait { interrupt, only_reads: true, progress: None })?;
                match (response.status == 429).then(|| back_off.after(&response, witness)).flatten() {
                    Some(duration) => pause(duration, interrupt)?,
                    None => return Ok(response),
                }
            }
        };
        let url = match (&*known_url, &self.endpoint) {
            (Some(url), _) | (None, Endpoint::Given(url)) => url.clone(),
            (None, Endpoint::Discovered(discover)) => {
                discover(&|request| send(&self.route, &|| Ok(request.clone()))).map_err(unsent)?
            }
        };
        let route = self.route_to(&url)?;
        let url = known_url.insert(url);
        // A gateway may want a key in the query.
        let shown = url.split('?').next().unwrap_or_default();
        let asked_at = Instant::now();
        let response =
            send(&route, &|| self.request(url, witness)).map_err(|failure: Failure| Failure::NoToken {
                advice: match failure {
                    Failure::Tls(_) => "`tls`, beside `clientId` in the preset, says how to connect to it",
                    _ => "check `tokenUrl`, and that the authorisation server is running",
                }
                .into(),
                reason: format!("no token from {shown}: {failure}"),
            })?;
        reply::read(shown, &response, self, asked_at)
    }

    fn route_to(&self, url: &str) -> Result<Route, Setback> {
        let Some(origin) = Origin::of(url) else {
            return Err(refused(
                format!("the token endpoint `{url}` is no http or https address"),
                "set `tokenUrl` in the preset",
            ));
        };
        if origin != self.origin && matches!(self.endpoint, Endpoint::Discovered(_)) {
            return Err(refused(
                format!(
                    "no token is asked for: the server names the token endpoint {url}, which you did not name"
                ),
                format!("to send your credentials there, set `tokenUrl: {url}` in the preset"),
            ));
        }
        if !origin.is_secure() && !origin.is_loopback() && !self.allows_http {
            return Err(refused(
                format!("no token is asked for: {origin} would get your credentials unencrypted"),
                "use https, or set `allowHttp: true` beside `clientId` in the preset",
            ));
        }
        let tls = if origin == self.origin { &self.route.tls } else { &self.tls_elsewhere };
        Ok(Route { tls: tls.clone(), proxy: self.route.proxy.clone() })
    }

    fn request(&self, url: &str, witness: &dyn Witness) -> Result<Request, Failure> {
        let mut request = Request::new("POST", url)
            .with_header("User-Agent", self.user_agent)
            .with_header("Accept", "application/json");
        let mut form = Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials").extend_pairs(&self.parameters);
        match &self.proof {
            Proof::SecretInHeader(secret) => {
                // Section 2.3.1 has both parts form-encoded first, unlike plain Basic.
                let [id, encoded] =
                    [&self.client_id, secret].map(|part| byte_serialize(part.as_bytes()).collect::<String>());
                let credentials = basic_credentials(&id, &encoded);
                witness.secret(secret);
                witness.secret(&credentials);
                request.headers.set(AUTHORIZATION, credentials);
            }
            Proof::SecretInBody(secret) => {
                witness.secret(secret);
                form.append_pair("client_id", &self.client_id).append_pair("client_secret", secret);
            }
            Proof::Assertion(key) => {
                let assertion = key.assertion(&self.client_id, url).map_err(Failure::Unsendable)?;
                witness.secret(&assertion);
                form.append_pair("client_assertion_type", JWT_BEARER)
                    .append_pair("client_assertion", &assertion);
            }
        }
        Ok(request.with_body("application/x-www-form-urlencoded", form.finish()))
    }
}

/// Whatever became of discovery, the request that wanted the token has not been sent.
fn unsent(failure: Failure) -> Failure {
    match failure {
        Failure::Timeout(_) | Failure::Broken(_) | Failure::Compressed(_) | Failure::TooLarge => {
            Failure::NoToken {
                reason: format!("cannot discover the token endpoint: {failure}"),
                advice: "check that the server is running, or set `tokenUrl` in the preset".into(),
            }
        }
        other => other,
    }
}
