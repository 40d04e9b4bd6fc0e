//! The operations that are not HTTP. Each yields messages, which the asserts that follow read one by one.

mod files;
mod inbox;
mod outgoing;
mod receive;
mod refusal;
mod replayed;
mod replies;
mod responder;
mod restrained;
mod send;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use assay_hl7v2::{Charset, Message};
use assay_record::{ExchangeId, Purpose, Verdict};
use assay_script::{ConnectionKind, ConnectionUse, Operation, Planned, Step, Task, TaskKind};
use rustc_hash::FxHashMap;

pub(crate) use self::files::WrittenFiles;
pub(crate) use self::inbox::Inboxes;
pub(crate) use self::refusal::left_to_asserts;
use self::replies::Wire;
use crate::Writing;
use crate::call::{Databases, Yield};
use crate::connection::{by_name, named};
use crate::evaluate::{Evaluation, Held};
use crate::messages::{Entries, Messages, Side};
use crate::operation::has_deciding_assert;
use crate::outcome::Outcome;
use crate::payload::Reading;

/// What a script's tasks keep between steps.
#[derive(Default)]
pub(crate) struct TaskState {
    /// Open connections, by address.
    wires: RefCell<FxHashMap<String, Wire>>,
    /// How many messages each action has made so far.
    made: RefCell<FxHashMap<u32, u64>>,
    /// The action and the number of the message that is being made.
    pub making: Cell<Option<(u32, u64)>>,
    /// What the field that is being set held.
    pub replaced_value: RefCell<Option<String>>,
    /// Of the last step that sent any, and of the last to which any came. Replies do not count.
    pub last_messages: [Option<Rc<Messages>>; 2],
    pub databases: Databases,
    /// What the JavaScript of one step shares, as JSON.
    pub shared_map: RefCell<FxHashMap<String, String>>,
}

/// An operation that is being carried out.
#[derive(Clone, Copy)]
pub(crate) struct Doing<'d> {
    pub planned: &'d Planned,
    pub operation: &'d Operation,
    pub task: &'d Task,
    pub reading: Reading,
}

/// Really carries a task out, and keeps its messages.
type Live<'l> = &'l dyn Fn(&mut Entries) -> Result<Outcome, Outcome>;

impl Doing<'_> {
    /// Whether replies to later messages may already be on their way.
    fn is_pipelined(self) -> bool {
        matches!(&self.task.kind, TaskKind::Send(sending) if sending.framing.together)
    }
}

impl<'a> Evaluation<'a, '_> {
    pub fn perform(
        &mut self,
        planned: &Planned,
        operation: &'a Operation,
        task: &Task,
        step: &Step,
    ) -> Outcome {
        let done = self.doing(planned).and_then(|doing| self.dispatch(doing, step));
        self.tasks.making.set(None);
        self.forget_exchange(planned, operation, done.is_err());
        let (outcome, messages) = match done {
            Ok((outcome, messages)) => (outcome, Rc::new(messages)),
            Err(outcome) => return outcome,
        };
        // A report shows the first of the messages; of a golden folder's, none.
        let first = messages.exchange.or_else(|| messages.entries.iter().next()?.ok()?.exchange);
        let side = Side::of_inbound(!messages.we_sent_first);
        if messages.entries.count(side) > 0 && task.carries_messages() {
            self.tasks.last_messages[side as usize] = Some(Rc::clone(&messages));
        }
        self.keep_exchange(operation, messages.sent(), Held::Messages(messages, Side::Received));
        outcome.about(first.filter(|_| self.case.is_none()))
    }

    fn dispatch(&self, doing: Doing<'_>, step: &Step) -> Yield {
        if let Some(code) = &doing.operation.fake {
            return self.fake_task(doing, code).map(|(outcome, messages)| match outcome.verdict {
                Verdict::Fail => (left_to_asserts(outcome, doing.operation, step), messages),
                _ => (outcome, messages),
            });
        }
        let exchange = |live: Live<'_>| self.exchange_messages(doing, step, live);
        match &doing.task.kind {
            TaskKind::Send(sending) => exchange(&|entries| self.send_messages(doing, sending, entries)),
            TaskKind::Receive(receiving) => exchange(&|entries| self.receive(doing, receiving, entries)),
            TaskKind::ReadFiles(query) => exchange(&|entries| self.read_files(doing, query, entries)),
            TaskKind::WriteFile { path, form } => {
                exchange(&|entries| self.write_files(doing, path, form, entries))
            }
            TaskKind::Sql(query) => self.query_database(doing, query),
            TaskKind::Command(line) => self.run_command(doing, line, step),
            TaskKind::JavaScript(scripting) => self.run_javascript(doing, scripting),
            TaskKind::Manual(item) => self.have_done(item, doing),
        }
    }

    /// A task of messages or files, whether it is replayed, restrained or really carried out.
    fn exchange_messages(&self, mut doing: Doing<'_>, step: &Step, live: Live<'_>) -> Yield {
        let (mut entries, task) = (Entries::new(self.run.settings), doing.task);
        let mut outcome = if let Some(recording) = &self.run.settings.replay {
            self.replay_task(recording, &mut doing, &mut entries)?
        } else if let Some(outcome) = self.restrain(doing, &mut entries)? {
            outcome
        } else {
            let done = live(&mut entries);
            self.record_ending(doing, &done);
            done?
        };
        // A refusal, or an empty folder, is for the asserts to judge.
        if outcome.verdict == Verdict::Fail && has_deciding_assert(step) {
            outcome = match task.kind {
                TaskKind::Send(_) => left_to_asserts(outcome, doing.operation, step),
                _ => Outcome::pass(outcome.into_details().message),
            };
        }
        let mut messages = Messages::new(entries, doing.reading);
        messages.may_be_empty = task.receiving().is_some_and(|receiving| receiving.count == Some(0));
        messages.we_sent_first = task.traits().sends_first;
        Ok((outcome, messages))
    }

    fn charset_name<'t>(&'t self, task: &'t Task) -> Option<&'t str> {
        let connections = &self.run.settings.connections;
        let of_connection = match task.traits().connection {
            Some(ConnectionKind::Mllp) => named(&connections.receivers, task).ok().map(|it| &it.options),
            Some(ConnectionKind::Listen) => named(&connections.ports, task).ok().map(|it| &it.options),
            _ => None,
        };
        task.charset.as_deref().or_else(|| of_connection?.charset.as_deref())
    }

    fn doing<'d>(&self, planned: &'d Planned) -> Result<Doing<'d>, Outcome> {
        let parts =
            planned.action.operation().and_then(|operation| Some((operation, operation.task.as_ref()?)));
        let Some((operation, task)) = parts.filter(|_| planned.fault.is_none()) else {
            return Err(Outcome::error(planned.fault.clone().unwrap_or_default()));
        };
        let charset = self.charset_name(task).map(str::parse::<Charset>).transpose().map_err(error)?;
        Ok(Doing { planned, operation, task, reading: Reading { version: self.version, charset } })
    }

    /// Why a script cannot run for want of a connection, if that is so.
    pub fn check_connections(&self) -> Result<(), Outcome> {
        let connections = &self.run.settings.connections;
        let is_live = self.run.settings.replay.is_none();
        for ConnectionUse { kind, name, at, .. } in
            self.plan.connections().filter(|it| is_live && it.is_needed)
        {
            let skip = |fix: String| Outcome::skip(&fix).cause(fix).at(at);
            match kind {
                ConnectionKind::Mllp => drop(by_name(&connections.receivers, name).map_err(skip)?),
                ConnectionKind::Listen if self.run.settings.writing == Writing::Rehearsed => {}
                ConnectionKind::Listen => {
                    _ = self.run.inboxes.of(by_name(&connections.ports, name).map_err(skip)?)?
                }
                ConnectionKind::Folder => drop(by_name(&connections.folders, name).map_err(skip)?),
                ConnectionKind::Sql => drop(by_name(&connections.databases, name).map_err(skip)?),
                ConnectionKind::Http => drop(by_name(&connections.services, name).map_err(skip)?),
            }
        }
        Ok(())
    }

    /// Passes on what the parser tolerated in a message of the peer's: as a doubt, or if `strict` as a failure.
    fn heed_findings(&self, doing: Doing<'_>, message: &Message, whose: &str) -> Result<(), Outcome> {
        let is_file = matches!(doing.task.kind, TaskKind::ReadFiles(_));
        for finding in
            message.findings().iter().filter(|it| doing.task.is_strict || !is_file || !it.code.is_layout())
        {
            let text = format!("{whose} breaks the encoding rules: {} [{}]", finding.message, finding.code);
            if doing.task.is_strict {
                return Err(Outcome::fail(text));
            }
            self.doubt(text);
        }
        Ok(())
    }

    fn record(
        &self,
        purpose: Purpose,
        url: &str,
        request: &[u8],
        response: Result<assay_record::Message<&str, &[u8]>, &str>,
        micros: u64,
    ) -> ExchangeId {
        self.run.recorder.store_in(
            self.step,
            &assay_record::Exchange {
                script: Some(self.index),
                purpose,
                method: match purpose {
                    Purpose::Send => "SEND",
                    Purpose::Receive => "RECEIVE",
                    Purpose::Read => "READ",
                    _ => "WRITE",
                },
                url,
                request: bare(request),
                response: response.map(|message| (0, message)),
                elapsed_micros: micros,
            },
        )
    }
}

fn bare(body: &[u8]) -> assay_record::Message<&str, &[u8]> {
    assay_record::Message { headers: Vec::new(), body }
}

fn error(cause: impl ToString) -> Outcome {
    Outcome::error(cause.to_string())
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    match count {
        0 => format!("no {noun}"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}
