//! Requests that belong to no run's record, and whose answers are therefore masked here.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use assay_record::Masker;
use assay_runner::Server;
use assay_transport::{
    Failure, Headers, HttpClient, Intent, Interrupt, Progress, Request, Response, Wait, Witness,
};

use super::USER_AGENT;
use crate::secrets::Secrets;

pub struct Unrecorded {
    pub server: Server,
    http: HttpClient,
    interrupt: Interrupt,
    masker: Mutex<Masker>,
}

impl Unrecorded {
    pub fn new(server: Server, timeout: Duration, interrupt: Interrupt) -> Unrecorded {
        let mut secrets = Secrets::default();
        server.headers.iter().for_each(|(name, value)| secrets.add_header(name, value));
        Unrecorded { server, http: HttpClient::new(timeout), interrupt, masker: Mutex::new(secrets.masker()) }
    }

    /// Sends a request that changes nothing, with the server's credentials if it is for the server's origin.
    pub fn ask(&self, mut request: Request, progress: Option<Progress<'_>>) -> Result<Response, String> {
        // The request's own headers win, since its sender can read only what it asks for.
        let own = mem::replace(&mut request.headers, Headers::from_iter([("User-Agent", USER_AGENT)]));
        for headers in self.server.headers_for(&request.url).into_iter().chain([&own]) {
            request.headers.overlay(headers);
        }
        let wait = Wait { interrupt: Some(&self.interrupt), only_reads: true, progress };
        let answer = self.server.access_for(&request.url).send(
            &self.http,
            &mut request,
            Intent::default(),
            wait,
            self,
        );
        answer.map_err(|failure| match failure {
            Failure::NoToken { reason, advice } => self.mask(&format!("{reason}; {advice}")),
            _ => self.mask(&failure.to_string()),
        })
    }

    pub fn mask(&self, text: &str) -> String {
        self.masker().text(text).into_owned()
    }

    fn masker(&self) -> MutexGuard<'_, Masker> {
        self.masker.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Witness for Unrecorded {
    fn secret(&self, value: &str) {
        self.masker().add_credential(value);
    }
}
