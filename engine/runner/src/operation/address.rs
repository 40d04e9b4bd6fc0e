//! From an operation's code, `url`, `params` and `targetId` to the address of its request.

use assay_record::{NoticeKind, Purpose};
use assay_script::{Interaction, Level, Operation, ResourceKey, Syntax, Template};

use crate::Server;
use crate::evaluate::Evaluation;
use crate::http::answer::Identity;
use crate::http::url;
use crate::outcome::Outcome;
use crate::value::Scope;

pub(crate) struct Address {
    pub url: String,
    /// What follows the server's base, if the address is under it.
    pub relative: Option<String>,
    /// The query, for a search that sends it as a form.
    pub form: Option<String>,
    /// The id that the body must be given.
    pub body_id: Option<String>,
}

impl Evaluation<'_, '_> {
    pub fn address(
        &self,
        operation: &Operation,
        destination: u32,
        scope: Scope<'_>,
    ) -> Result<Address, Outcome> {
        let server = self.caller(destination, Purpose::Operation)?.server;
        let (mut form, mut body_id) = (None, None);
        let url = match &operation.url {
            Some(url) => self.given_url(operation, url, server, scope)?,
            None => {
                let params = operation
                    .params
                    .as_ref()
                    .map(|params| self.render(params, Syntax::Url, scope))
                    .transpose()?;
                let params = params.filter(|params| !params.is_empty()).map(with_separator);
                unaddressed(operation, params.is_some())
                    .map_or(Ok(()), |fault| Err(Outcome::error(fault)))?;
                let target = self.target_for(operation, params.as_deref(), destination)?;
                body_id = target
                    .as_ref()
                    .filter(|_| operation.interaction == Interaction::Update)
                    .map(|target| target.key.id.clone());
                let mut path = self.path(operation, params.as_deref(), target.as_ref())?;
                let (plain, query) = url::split_query(&path);
                if operation.is_search() && operation.verb() == "POST" && !plain.ends_with("/_search") {
                    // With a body of the script's own, the query stays in the address.
                    let (in_form, in_address) =
                        if operation.source_id.is_some() { (None, query) } else { (Some(query), "") };
                    form = in_form.map(|query| self.encode(operation, query.trim_start_matches('?')));
                    path = format!("{}/_search{in_address}", plain.trim_end_matches('/'));
                }
                format!("{}{}", server.base, self.encode(operation, &path))
            }
        };
        Ok(Address { relative: server.relative(&url).map(str::to_owned), url, form, body_id })
    }

    fn given_url(
        &self,
        operation: &Operation,
        template: &Template,
        server: &Server,
        scope: Scope<'_>,
    ) -> Result<String, Outcome> {
        let mut text = self.render(template, Syntax::Url, scope)?;
        if let Some((from, to)) =
            self.plan.adaptations.rewrite_urls.iter().find(|(from, _)| text.starts_with(from))
        {
            let place = if to.is_empty() { "the server's base".to_owned() } else { format!("`{to}`") };
            self.notice(
                NoticeKind::Adaptation,
                format!("the manifest rewrites `{from}` at the start of a URL to {place}"),
            );
            text.replace_range(..from.len(), to);
        }
        if self.is_from_server(template) && !text.is_empty() {
            return Ok(url::encode_link(&url::resolve_link(&text, &server.base, &server.base)));
        }
        let (start, rest) = match url::split_origin(&text) {
            Some((origin, rest)) => (origin, rest.to_owned()),
            None if text.is_empty() || text.starts_with(['/', '?']) => (server.base.as_str(), text.clone()),
            None => (server.base.as_str(), format!("/{text}")),
        };
        Ok(format!("{start}{}", self.encode(operation, &rest)))
    }

    fn encode(&self, operation: &Operation, text: &str) -> String {
        if !operation.raw_url {
            return url::encode(text);
        }
        if self.plan.adaptations.encode_urls && url::encode_link(text) != text {
            self.notice(
                NoticeKind::Adaptation,
                "the manifest percent-encodes URLs that cannot be sent as the script wrote them",
            );
            return url::encode(text);
        }
        text.to_owned()
    }

    /// `params` beats `targetId`, unless it is plainly meant to follow it.
    fn target_for(
        &self,
        operation: &Operation,
        params: Option<&str>,
        destination: u32,
    ) -> Result<Option<Identity>, Outcome> {
        let Some(id) = &operation.target_id else { return Ok(None) };
        match params {
            None => {}
            Some(params)
                if takes_target(operation)
                    && (params.starts_with('?')
                        || params.starts_with("/$")
                        || params.starts_with("/_history")) =>
            {
                self.doubt("the operation has both `targetId` and `params`; they are joined, though the specification uses `params` alone".into());
            }
            Some(_) => return Ok(None),
        }
        self.target(Some(id), destination)
            .map(Some)
            .map_err(|outcome| outcome.within(format!("the target `{id}`")))
    }

    /// What follows the base, not yet encoded.
    fn path(
        &self,
        operation: &Operation,
        params: Option<&str>,
        target: Option<&Identity>,
    ) -> Result<String, Outcome> {
        use Interaction::*;
        let (given, query) = url::split_query(params.unwrap_or_default());
        let is_system_level = matches!(
            operation.interaction,
            Bundle | Capabilities | Search { system: true } | History { level: Some(Level::System) }
        );
        let mut path = match (target, &operation.resource) {
            (Some(target), _) if operation.interaction == Create => format!("/{}", target.key.resource_type),
            (Some(target), _) => format!("/{}", target.key),
            _ if is_system_level => String::new(),
            (None, Some(resource_type)) => format!("/{resource_type}"),
            (None, None) if given.split('/').nth(1).is_some_and(ResourceKey::is_type) => String::new(),
            (None, None) => self
                .type_from_source(operation)?
                .map(|resource_type| format!("/{resource_type}"))
                .unwrap_or_default(),
        } + given;

        let code = &operation.code;
        let needs = |what: &str| Err(Outcome::error(format!("a `{code}` needs {what}")));
        let has_neither = params.is_none() && target.is_none();
        let suffix = match operation.interaction {
            Create | Update if path.is_empty() => return needs("a `resource`, or a body that has a type"),
            Update if has_neither => format!("/{}", self.id_from_source(operation)?),
            VersionRead if !given.contains("/_history") => match target {
                Some(Identity { version: Some(version), .. }) => format!("/_history/{version}"),
                Some(_) => return Err(self.versionless(operation.target_id.as_deref())),
                None => String::new(),
            },
            History { .. } if !given.contains("/_history") => "/_history".into(),
            Capabilities if !given.ends_with("/metadata") => "/metadata".into(),
            Named if !given.contains('$') => format!("/${code}"),
            _ => String::new(),
        };
        if !suffix.is_empty() && path.ends_with('/') {
            path.pop();
        }
        Ok(path + &suffix + query)
    }
}

fn takes_target(operation: &Operation) -> bool {
    use Interaction::*;
    !matches!(operation.interaction, Search { .. } | CompartmentSearch | Bundle | Capabilities)
}

/// Why an operation that has no `url` has no address either.
pub fn unaddressed(operation: &Operation, has_params: bool) -> Option<String> {
    use Interaction::*;
    let has_target = operation.target_id.is_some();
    let fault = match operation.interaction {
        _ if has_params => return None,
        _ if has_target && !takes_target(operation) => "cannot take a `targetId`",
        Read | VersionRead | Patch | Delete if !has_target => "needs `params`, a `targetId` or a `url`",
        CompartmentSearch | Operation => "needs `params` or a `url`",
        _ => return None,
    };
    Some(format!("a `{}` {fault}", operation.code))
}

/// `params` follows the type directly, but scripts leave out its `/` or `?`.
fn with_separator(params: String) -> String {
    match params.find(['/', '?', '=']).map(|at| (at, &params[at..=at])) {
        Some((0, "/" | "?")) => params,
        Some((_, "=")) => format!("?{}", params.trim_start_matches('&')),
        _ => format!("/{params}"),
    }
}
