//! Who may ask, and what each address answers.

use assay_report::html;
use assay_transport::{Headers, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::{Site, history, probe};
use crate::UsageError;

const STYLES: [&str; 1] = [include_str!("assets/serve.css")];
/// Each after those that it imports.
const MODULES: [&str; 8] = [
    include_str!("assets/api.js"),
    include_str!("assets/probe.js"),
    include_str!("assets/suites.js"),
    include_str!("assets/form.js"),
    include_str!("assets/desk.js"),
    include_str!("assets/live.js"),
    include_str!("assets/history.js"),
    include_str!("assets/serve.js"),
];
const ON_EVERY_ANSWER: [(&str, &str); 5] = [
    ("Cache-Control", "no-store"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
];

impl Site<'_> {
    pub(super) fn answer(&self, request: &Request) -> Response {
        let Ok(url) = Url::parse(&request.url) else { return plain(400, "the address cannot be read") };
        let parameter = |name: &str| url.query_pairs().find(|(own, _)| own == name).unwrap_or_default().1;
        let own_origin = url.origin().ascii_serialization();
        if url.port_or_known_default() != Some(self.port) {
            return plain(403, "the Host header must name this page's own port");
        }
        if request.headers.get("Origin").is_some_and(|origin| origin != own_origin) {
            return plain(403, "the request comes from another origin");
        }
        // Digests, so that the time it takes says nothing of the token.
        if Sha256::digest(parameter("token").as_bytes()) != Sha256::digest(&self.token) {
            return plain(403, "the token is missing or wrong; open the address that `assay serve` printed");
        }
        match (request.method.as_str(), url.path()) {
            ("GET", "/") => with_type(200, "text/html; charset=utf-8", html::application(&STYLES, &MODULES)),
            ("GET", "/report") => match history::download(&parameter("runs"), &parameter("kind")) {
                Ok((name, content)) => {
                    let mut response = with_type(200, "application/octet-stream", content);
                    response.headers.set("Content-Disposition", format!("attachment; filename=\"{name}\""));
                    response
                }
                Err(UsageError(fault)) => plain(404, &fault),
            },
            ("POST", path) if let Some(answer) = self.call(path, &request.body) => {
                // A browser takes any other status for a fault of the page's own.
                let answer = answer.unwrap_or_else(|UsageError(fault)| json!({"fault": fault}));
                with_type(200, "application/json", answer.to_string())
            }
            _ => plain(404, "there is no such page"),
        }
    }

    fn call(&self, path: &str, body: &[u8]) -> Option<Result<Value, UsageError>> {
        fn with<T: DeserializeOwned>(
            body: &[u8],
            answer: impl FnOnce(T) -> Result<Value, UsageError>,
        ) -> Result<Value, UsageError> {
            answer(serde_json::from_slice(body)?)
        }
        Some(match path.strip_prefix("/api/")? {
            "state" => Ok(json!({
                "edition": self.catalogue.edition(),
                "running": self.launcher.running(),
                "questions": self.launcher.desk.questions(),
            })),
            "offer" => self.catalogue.offer(),
            "suite" => with(body, |asked| self.catalogue.suite(asked)),
            "source" => with(body, |asked| self.catalogue.source(asked)),
            "start" => with(body, |order| self.launcher.start(self.catalogue.approved(order)?)),
            "rerun" => with(body, |asked| self.launcher.again(asked)),
            "stop" => Ok(self.launcher.stop()),
            "answer" => with(body, |answer| self.launcher.desk.answer(answer)),
            "history" => self.history.list(),
            "downloads" => Ok(history::downloads()),
            "changes" => with(body, |asked| history::changes(asked, &self.launcher)),
            "comparison" => with(body, history::comparison),
            "exchange" => with(body, probe::exchange),
            "try" => with(body, probe::try_path),
            _ => return None,
        })
    }
}

fn plain(status: u16, text: &str) -> Response {
    with_type(status, "text/plain; charset=utf-8", format!("{text}\n"))
}

fn with_type(status: u16, media_type: &str, body: impl Into<Vec<u8>>) -> Response {
    let headers: Headers = ON_EVERY_ANSWER.into_iter().chain([("Content-Type", media_type)]).collect();
    Response { status, headers, body: body.into().into() }
}
