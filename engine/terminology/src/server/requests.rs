//! Getting answers to GETs: in a batch, or one by one from a server that takes no batches.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

pub trait Server: Send + Sync {
    /// POSTs a batch Bundle to the server's base.
    fn send_batch(&self, bundle_json: &str) -> Result<Response, String>;

    /// The address is relative to the base.
    fn get(&self, address: &str) -> Result<Response, String>;
}

pub struct Response {
    pub status: u16,
    pub json: String,
}

impl Response {
    fn resource(&self) -> Result<Value, String> {
        serde_json::from_str(self.json.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("its answer is not JSON: {error}"))
    }

    fn refusal(&self) -> String {
        format!("it answered with the status {}", self.status)
    }
}

pub(super) struct Sender {
    server: Arc<dyn Server>,
    takes_batches: bool,
}

impl Sender {
    pub fn new(server: Arc<dyn Server>) -> Sender {
        Sender { server, takes_batches: true }
    }

    /// The answer to each, as an entry of a batch's response. All are GETs, since HAPI would store what is POSTed.
    pub fn send(&mut self, requests: &BTreeSet<String>) -> Result<Vec<Value>, String> {
        if !self.takes_batches {
            return requests.iter().map(|request| self.send_one(request)).collect();
        }
        let entries: Vec<Value> =
            requests.iter().map(|url| json!({"request": {"method": "GET", "url": url}})).collect();
        let bundle = json!({"resourceType": "Bundle", "type": "batch", "entry": entries});
        let response = self.server.send_batch(&bundle.to_string())?;
        match response.status {
            200..300 => match response.resource()?.get_mut("entry").map(Value::take) {
                Some(Value::Array(entries)) if entries.len() == requests.len() => Ok(entries),
                _ => Err("its answer is not a Bundle with an entry for each request".to_owned()),
            },
            // A mistyped base gives these too.
            400 | 404 | 405 | 413 | 422 | 501 if self.is_fhir_server()? => {
                self.takes_batches = false;
                self.send(requests)
            }
            _ => Err(response.refusal()),
        }
    }

    fn send_one(&self, request: &str) -> Result<Value, String> {
        let response = self.server.get(request)?;
        let status = json!({"status": response.status.to_string()});
        match response.status {
            200..300 => Ok(json!({"resource": response.resource()?, "response": status})),
            // These are about the server, and the next question would fare no better.
            401 | 403 | 429 | 502..=504 => Err(response.refusal()),
            _ => Ok(json!({"response": status})),
        }
    }

    fn is_fhir_server(&self) -> Result<bool, String> {
        let statement = self.server.get("metadata")?.resource();
        Ok(statement.is_ok_and(|it| it["resourceType"] == "CapabilityStatement"))
    }
}
