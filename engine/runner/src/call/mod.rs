//! The operations that put one question and get one answer: a query, a command, JavaScript, a person's work.
//! Each answer is recorded whole, and the step's messages are made from that, so a replay needs nothing more.

mod command;
mod fake;
mod manual;
mod output;
mod process;
mod sql;

use std::time::Instant;

use assay_record::{ExchangeId, Message, NoticeKind, Purpose, StepId};

pub use self::manual::{Answer, Person, Question};
pub(crate) use self::sql::Databases;
use crate::Writing;
use crate::evaluate::Evaluation;
use crate::journal::read_only;
use crate::messages::Messages;
use crate::outcome::Outcome;
use crate::replay::{masked, not_recorded};
use crate::run::micros_since;

/// What came of a task, and what the asserts that follow can read.
pub(crate) type Yield = Result<(Outcome, Messages), Outcome>;

/// How a question stands in the record.
#[derive(Clone, Copy)]
pub(crate) struct Asked<'a> {
    pub kind: &'static str,
    pub address: &'a str,
    pub text: &'a [u8],
    pub step: Option<StepId>,
}

impl Evaluation<'_, '_> {
    /// Gets the answer and records it or, in a replay, takes the one that was recorded.
    fn answered(
        &self,
        asked: Asked<'_>,
        act: impl FnOnce() -> Result<Message, Outcome>,
    ) -> Result<(ExchangeId, Message), Outcome> {
        let Some(recording) = &self.run.settings.replay else {
            let (started, answer) = (Instant::now(), act());
            let shown = answer.as_ref().map_err(|outcome| outcome.message.as_str());
            let id = self.record_call(asked, shown, micros_since(started));
            return answer.map(|answer| (id, answer)).map_err(|outcome| outcome.about(id));
        };
        let text = String::from_utf8_lossy(asked.text);
        let calls =
            recording.of_step(Some(self.index), asked.step).iter().filter(|it| it.purpose == Purpose::Call);
        for indexed in calls {
            let recorded = recording.read(indexed)?;
            if recorded.method != asked.kind
                || String::from_utf8_lossy(&recorded.request.body) != self.run.recorder.mask(&text)
            {
                continue;
            }
            if indexed.is_masked {
                return Err(masked());
            }
            let id = self.run.recorder.store_again(&recorded, Some(self.index), asked.step, false);
            return recorded
                .response
                .map(|(_, answer)| (id, answer))
                .map_err(|it| Outcome::error(it).about(id));
        }
        Err(not_recorded("the recorded run did not carry out this operation in this way"))
    }

    pub fn record_call(&self, asked: Asked<'_>, answer: Result<&Message, &str>, micros: u64) -> ExchangeId {
        let exchange = assay_record::Exchange {
            script: Some(self.index),
            purpose: Purpose::Call,
            method: asked.kind,
            url: asked.address,
            request: Message { headers: Vec::new(), body: asked.text },
            response: answer.map(|answer| (0, answer.borrowed())),
            elapsed_micros: micros,
        };
        self.run.recorder.store_in(asked.step, &exchange)
    }

    /// Goes before what may change a system in a way that nobody can undo.
    fn before_effect(&self, intention: &str, account: String, is_disposable: bool) -> Result<(), Outcome> {
        match self.run.settings.writing {
            _ if self.run.settings.replay.is_some() => {}
            Writing::Refused => return Err(read_only()),
            Writing::Rehearsed => {
                self.run.notice(Some(self.index), NoticeKind::Rehearsed, intention.to_owned());
                return Err(Outcome::pass(intention));
            }
            Writing::Allowed if is_disposable => self.run.journal.note_other_effect(),
            Writing::Allowed => {
                self.run.journal.note_other_effect();
                self.notice(NoticeKind::Irreversible, account);
            }
        }
        Ok(())
    }
}

fn header<'m>(answer: &'m Message, name: &str) -> &'m str {
    answer.headers.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value)
}
