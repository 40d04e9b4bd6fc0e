//! Each try of a request, into the record.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use assay_record::{Event, ExchangeId, Notice, NoticeKind, Recorder};
use assay_transport::{Failure, Request, Response, Witness};
use rustc_hash::FxHashSet;

use super::Caller;

/// The notices that each script has had, since one of a kind is enough.
pub(super) type Told = Mutex<FxHashSet<(Option<usize>, String)>>;

pub(super) struct Tries<'a, 'r> {
    pub caller: Caller<'a>,
    pub recorder: &'a Recorder<'r>,
    pub told: &'a Told,
    pub last: Cell<Option<ExchangeId>>,
}

impl Witness for Tries<'_, '_> {
    fn secret(&self, value: &str) {
        self.recorder.add_secret(value);
    }

    fn tried(&self, request: &Request, answer: &Result<Response, Failure>, elapsed: Duration) {
        let failure = answer.as_ref().err().map(Failure::to_string).unwrap_or_default();
        let answer = answer.as_ref().map_err(|_| &*failure);
        self.last.set(Some(self.caller.record(self.recorder, request, answer, elapsed.as_micros() as u64)));
    }

    fn throttled(&self, account: &str) {
        self.tell(NoticeKind::Adaptation, account);
    }

    fn forbidden_with(&self, scope: &str) {
        let account =
            format!("answered 403 to a token whose scope is `{scope}`, not the one that was asked for");
        self.tell(NoticeKind::Warning, &account);
    }
}

impl Tries<'_, '_> {
    fn tell(&self, kind: NoticeKind, account: &str) {
        let (script, message) = (self.caller.script, format!("{} {account}", self.caller.server.origin));
        if self.told.lock().unwrap_or_else(PoisonError::into_inner).insert((script, message.clone())) {
            self.recorder.emit(Event::Notice(Notice { script, kind, message }));
        }
    }
}
