//! From a preset's `auth` and `headers` to what is sent.

use assay_runner::Server;
use assay_script::{Auth, GrantConfig, ProofConfig, ServerConfig, Setting};
use assay_transport::oauth::{Endpoint, Grant, KeyChoice, Proof, SigningKey, Tokens};
use assay_transport::{AUTHORIZATION, Headers, Origin, basic_credentials};

use super::{Servers, USER_AGENT, discovery};
use crate::UsageError;

impl Servers<'_> {
    pub(super) fn headers_of(&mut self, config: &ServerConfig) -> Result<Headers, UsageError> {
        let mut headers = Headers::default();
        for (name, setting) in &config.headers {
            let value = self.secrets.value_of(setting)?;
            self.add_header(&mut headers, name, &value).map_err(|fault| setting.at.problem(fault))?;
        }
        if config.auth.is_some() {
            headers.remove(AUTHORIZATION);
        }
        let (value, at) = match &config.auth {
            Some(Auth::Bearer(token)) => (format!("Bearer {}", token.value()?), &token.at),
            Some(Auth::Basic { user, password }) => {
                (basic_credentials(&user.value()?, &password.value()?), &user.at)
            }
            Some(Auth::Header(value)) => (value.value()?, &value.at),
            Some(Auth::Grant(_)) | None => return Ok(headers),
        };
        self.add_header(&mut headers, AUTHORIZATION, &value).map_err(|fault| at.problem(fault))?;
        Ok(headers)
    }

    pub(super) fn add_header(
        &mut self,
        headers: &mut Headers,
        name: &str,
        value: &str,
    ) -> Result<(), String> {
        Headers::check(name, value)?;
        self.secrets.add_header(name, value);
        headers.append(name, value);
        Ok(())
    }

    /// Nothing is sent until a request needs a token.
    pub(super) fn tokens(&mut self, server: &Server, config: &GrantConfig) -> Result<Tokens, UsageError> {
        let endpoint = match &config.token_url {
            Some(setting) => Endpoint::Given(token_url(setting)?),
            None => Endpoint::Discovered(discovery::of(server)),
        };
        let own_fields = match config.proof {
            ProofConfig::Secret { in_body: false, .. } => &["grant_type", "client_secret"][..],
            ProofConfig::Secret { in_body: true, .. } => &["grant_type", "client_id", "client_secret"],
            ProofConfig::Key { .. } => &["grant_type", "client_assertion", "client_assertion_type"],
        };
        let mut parameters: Vec<(String, String)> = Vec::new();
        for (name, setting) in &config.parameters {
            // RFC 6749, section 3.2. Servers differ on which of two they take.
            if own_fields.contains(&name.as_str()) || parameters.iter().any(|(known, _)| known == name) {
                let fault =
                    format!("the token request would give `{name}` twice; take it out of `parameters`");
                return Err(setting.at.problem(fault).into());
            }
            parameters.push((name.clone(), self.secrets.value_of_named(name, setting)?));
        }
        let tls_elsewhere = match &config.tls {
            Some(own) => self.args.access.tls(Some(own), false)?,
            None => server.access.tls_elsewhere.clone(),
        };
        if config.tls.as_ref().is_some_and(|own| own.is_insecure) {
            self.note_insecure(&format!("the token endpoint of {}", server.base));
        }
        Ok(Tokens::new(Grant {
            endpoint,
            client_id: config.client_id.value()?,
            proof: self.proof(&config.proof)?,
            parameters,
            origin: server.origin.clone(),
            route: server.access.route.clone(),
            tls_elsewhere,
            allows_http: config.allows_http,
            user_agent: USER_AGENT,
        }))
    }

    fn proof(&mut self, config: &ProofConfig) -> Result<Proof, UsageError> {
        match config {
            ProofConfig::Secret { secret, in_body } => {
                let secret = self.secrets.value_of_named("secret", secret)?;
                Ok(if *in_body { Proof::SecretInBody(secret) } else { Proof::SecretInHeader(secret) })
            }
            ProofConfig::Key { key, id, algorithm, set_url } => {
                let id = id.as_ref().map(Setting::value).transpose()?;
                let choice = KeyChoice {
                    id: id.as_deref(),
                    algorithm: algorithm.as_deref(),
                    set_url: set_url.as_deref(),
                };
                let read = SigningKey::read(&key.value()?, &choice).map_err(|fault| match key.store_name() {
                    Some(store) => key.at.problem(format!("{store} {fault}")),
                    None => key.at.problem(format!("`key` {fault} (a file is named as {{file: PATH}})")),
                });
                Ok(Proof::Assertion(Box::new(read?)))
            }
        }
    }
}

fn token_url(setting: &Setting) -> Result<String, UsageError> {
    let url = setting.value()?;
    let has_password = url.split('/').nth(2).is_some_and(|authority| authority.contains('@'));
    if Origin::of(&url).is_none() || has_password {
        return Err(setting
            .at
            .problem("`tokenUrl` must be an http or https address, with no user or password")
            .into());
    }
    Ok(url)
}
