//! Every effect of a run passes through `World`. The guard and the journal are wrappers around it.

mod guard;
mod network;

use std::rc::Rc;

use assay_fhir::{FhirVersion, Format};
use assay_record::{ExchangeId, Purpose};
use assay_script::{ManualVerdict, ResourceKey};
use assay_transport::{Request, Response};

pub(crate) use self::guard::Guarded;
pub(crate) use self::network::Network;
use crate::Server;
use crate::http::{self, url};
use crate::outcome::Outcome;
use crate::payload::Payload;

pub(crate) trait World: Sync {
    fn exchange(&self, caller: Caller<'_>, request: Request) -> Result<Exchange, Outcome>;

    /// A person's verdict, if there is anybody to give one.
    fn ask(&self, question: &str) -> Option<ManualVerdict>;
}

/// Somebody who can answer a manual assert.
pub trait Person: Sync {
    fn ask(&self, question: &str) -> Option<ManualVerdict>;
}

/// On whose behalf a request is sent, and to which server.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub script: Option<usize>,
    pub purpose: Purpose,
    pub server: &'a Server,
    pub version: FhirVersion,
    /// False for work that cleans up, which an interruption must not cut short.
    pub interruptible: bool,
}

impl Caller<'_> {
    /// A request of the engine's own, for an absolute address or one relative to the server's base.
    pub fn request(&self, method: &str, address: &str, format: Format) -> Request {
        let url = match url::split_origin(address) {
            Some(_) => address.to_owned(),
            None if address.is_empty() => self.server.base.clone(),
            None => format!("{}/{address}", self.server.base),
        };
        let mut request = Request::new(method, url).with_header("User-Agent", http::USER_AGENT);
        if let Some(headers) = self.server.headers_for(&request.url) {
            request.headers.overlay(headers);
        }
        request.with_header("Accept", http::media_type(format))
    }

    pub fn request_for(&self, method: &str, key: &ResourceKey, format: Format) -> Request {
        self.request(method, &url::encode(&key.to_string()), format)
    }
}

pub(crate) struct Exchange {
    pub id: ExchangeId,
    pub request: Request,
    pub response: Response,
    pub sent: Rc<Payload>,
    pub received: Rc<Payload>,
}
