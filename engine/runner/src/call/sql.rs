//! `sql`, and the queries of generators.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use assay_database::{Database, ErrorKind, Options, Piece, ResultSet, may_write};
use assay_record::{ExchangeId, Message, StepId};
use assay_script::Template;
use bytes::Bytes;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Asked, Yield};
use crate::Writing;
use crate::connection::{DatabaseConnection, by_name};
use crate::evaluate::Evaluation;
use crate::messages::{Entries, Entry, Messages, Shape, Side};
use crate::outcome::Outcome;
use crate::task::{Doing, counted};
use crate::value::Scope;

const CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// A script's open connections, by the name that it gives.
#[derive(Default)]
pub(crate) struct Databases(RefCell<FxHashMap<Option<String>, Database>>);

/// In the record, each result is this line of JSON and then an array for each row.
#[derive(Serialize, Deserialize)]
struct Heading {
    columns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changed: Option<u64>,
}

pub(crate) struct Query<'q> {
    pub text: &'q Template,
    pub connection: &'q Option<String>,
    pub timeout: Option<Duration>,
    pub step: Option<StepId>,
}

impl Evaluation<'_, '_> {
    pub fn query_database(&self, doing: Doing<'_>, text: &Template) -> Yield {
        let (connection, timeout) = (&doing.task.connection, doing.task.timeout);
        self.query(Query { text, connection, timeout, step: self.step }, Scope::of(doing.planned))
    }

    /// For a generator. It belongs to no step, since any of them may be the first to need it.
    pub fn rows_of_query(&self, text: &Template, connection: &Option<String>, scope: Scope<'_>) -> Yield {
        self.query(Query { text, connection, timeout: None, step: None }, scope)
    }

    fn query(&self, query: Query<'_>, scope: Scope<'_>) -> Yield {
        let values = self.bound_values(query.text, scope)?;
        let known = by_name(&self.run.settings.connections.databases, query.connection);
        let address = known.as_ref().map(|it| it.address.to_string()).unwrap_or_default();
        let writer =
            known.as_ref().ok().filter(|it| it.is_writable && may_write(&pieces(query.text, &values)));
        let writes = writer.is_some();
        if let Some(known) = writer {
            let account = format!("SQL that may write was run on {address}");
            self.before_effect(
                &format!("run SQL that may write on {address}"),
                account,
                known.is_disposable,
            )?;
        }
        let text = with_values(query.text, &values);
        let asked = Asked { kind: "SQL", address: &address, text: text.as_bytes(), step: query.step };
        let (id, answer) = self.answered(asked, || {
            let results = self.put_query(known.map_err(Outcome::error)?, &query, values, writes)?;
            Ok(Message { headers: Vec::new(), body: as_lines(results) })
        })?;
        let (account, tables) = self.tables(id, answer.body.into())?;
        Ok((Outcome::pass(account), self.with_input(tables, &[text.into()])?))
    }

    pub fn bound_values(&self, text: &Template, scope: Scope<'_>) -> Result<Vec<String>, Outcome> {
        text.holes().map(|hole| self.fill(text, hole, scope)).collect()
    }

    fn put_query(
        &self,
        known: &DatabaseConnection,
        query: &Query<'_>,
        values: Vec<String>,
        writes: bool,
    ) -> Result<Vec<ResultSet>, Outcome> {
        let settings = self.run.settings;
        let timeout = query.timeout.or(known.timeout).unwrap_or(settings.timeout);
        let explained = |error: assay_database::Error| {
            let outcome = Outcome::error(format!("{}: {}", known.address, error.message));
            match error.kind {
                ErrorKind::Unreachable => outcome.cause(format!("{} is unreachable", known.address)),
                ErrorKind::ReadOnly => {
                    outcome.hint("a connection only reads, unless the preset gives it `writable: true`")
                }
                ErrorKind::TimedOut => outcome.hint("if the query is only slow, raise its `timeout`"),
                _ => outcome,
            }
        };
        let open = self.tasks.databases.0.borrow_mut().remove(query.connection);
        let writable = known.is_writable && settings.writing == Writing::Allowed;
        let address = known.address.clone();
        let connect = move || Database::connect(&address, &Options { writable, timeout });
        let mut database = match open {
            Some(database) => database,
            None => self.await_driver(true, connect)?.map_err(explained)?,
        };
        let text = query.text.clone();
        let (results, database) =
            self.await_driver(!writes, move || (database.query(&pieces(&text, &values), timeout), database))?;
        self.tasks.databases.0.borrow_mut().insert(query.connection.clone(), database);
        results.map_err(explained)
    }

    /// On a thread of its own, so that an interrupt can abandon it.
    fn await_driver<T: Send + 'static>(
        &self,
        may_abandon: bool,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Outcome> {
        let (give, given) = mpsc::channel();
        thread::spawn(move || give.send(work()).is_ok());
        loop {
            match given.recv_timeout(CHECK_INTERVAL) {
                Ok(done) => return Ok(done),
                Err(RecvTimeoutError::Timeout) if !may_abandon || !self.interrupt().is_raised() => {}
                Err(RecvTimeoutError::Timeout) => return Err(Outcome::interrupted()),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Outcome::error("the database's driver failed"));
                }
            }
        }
    }

    /// An account of the results, and the first table, which knows the others.
    pub(super) fn tables(&self, id: ExchangeId, lines: Bytes) -> Result<(String, Messages), Outcome> {
        let mut results: Vec<(Heading, Entries)> = Vec::new();
        for line in lines.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            match results.last_mut().filter(|_| line.starts_with(b"[")) {
                Some((_, rows)) => rows.push(&Entry {
                    exchange: Some(id),
                    received: Some(lines.slice_ref(line)),
                    ..Entry::default()
                })?,
                None => {
                    let heading =
                        serde_json::from_slice(line).map_err(|it| Outcome::error(it.to_string()))?;
                    results.push((heading, Entries::new(self.run.settings)));
                }
            }
        }
        let account = |(heading, rows): &(Heading, Entries)| match heading.changed {
            Some(count) if heading.columns.is_empty() => format!("{} changed", counted(count, "row")),
            _ => counted(rows.count(Side::Received), "row"),
        };
        let account = results.iter().map(account).collect::<Vec<_>>().join(", then ");
        results.retain(|(heading, _)| !heading.columns.is_empty());
        let table = |columns: Vec<String>, rows, later| {
            let mut messages = Messages::new(rows, self.version.into());
            (messages.shape, messages.exchange) = (Shape::Rows { columns: columns.into(), later }, Some(id));
            messages
        };
        let mut results = results.into_iter().map(|(heading, rows)| (heading.columns, rows));
        let (columns, rows) = results.next().unwrap_or_else(|| (Vec::new(), Entries::new(self.run.settings)));
        let later = results.map(|(columns, rows)| Rc::new(table(columns, rows, Vec::new()))).collect();
        Ok((account, table(columns, rows, later)))
    }
}

fn pieces<'q>(text: &'q Template, values: &'q [String]) -> Vec<Piece<'q>> {
    let mut pieces = Vec::new();
    for (index, text) in text.between_holes().enumerate() {
        pieces.push(Piece::Sql(text));
        pieces.extend(values.get(index).map(|value| Piece::Value(value)));
    }
    pieces
}

/// The query as it is written, and below it what each hole is bound to.
pub(super) fn with_values(text: &Template, values: &[String]) -> String {
    let bindings = text.holes().zip(values).map(|(hole, value)| format!("\n-- {} = {value:?}", hole.name));
    text.text().trim_end().to_owned() + &bindings.collect::<String>()
}

pub(super) fn as_lines(results: Vec<ResultSet>) -> Vec<u8> {
    let mut lines = Vec::new();
    let mut write =
        |line: serde_json::Result<Vec<u8>>| lines.extend(line.into_iter().flatten().chain([b'\n']));
    for ResultSet { columns, rows, affected } in results {
        write(serde_json::to_vec(&Heading { columns, changed: affected }));
        rows.into_iter().for_each(|row| write(serde_json::to_vec(&row)));
    }
    lines
}
