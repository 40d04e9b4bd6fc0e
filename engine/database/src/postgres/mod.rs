//! PostgreSQL's extended query protocol, with parameters and results both as text.
//!
//! <https://www.postgresql.org/docs/current/protocol-flow.html#PROTOCOL-FLOW-EXT-QUERY>

mod login;
mod wire;

use std::io;

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{BackendKeyDataBody, DataRowBody, Message};
use postgres_protocol::message::frontend;
use postgres_protocol::{IsNull, Oid};

use crate::Error;
use crate::address::Server;
use crate::deadline::Deadline;
use crate::results::{self, Results, Row};
use crate::session::Session;
use crate::sql::{Dialect, Parameter, Statement};
use wire::{Refusal, Wire};

const INFERRED: Oid = 0;
const BYTEA: Oid = 17;
const TEXT: Oid = 25;
const INDETERMINATE_DATATYPE: &str = "42P18";

pub(crate) struct Postgres {
    wire: Wire,
    cancel_key: Option<BackendKeyDataBody>,
    writable: bool,
    in_transaction: bool,
}

impl Postgres {
    pub fn open(server: &Server, writable: bool, deadline: Deadline) -> Result<Postgres, Error> {
        let (wire, cancel_key) = login::log_in(server, deadline)?;
        Ok(Postgres { wire, cancel_key, writable, in_transaction: false })
    }

    fn command(&mut self, sql: &str, deadline: Deadline) -> Result<(), Error> {
        frontend::query(sql, &mut self.wire.outgoing).map_err(Error::malformed)?;
        self.wire.send(deadline)?;
        Ok(self.answer(&mut Results::default())??)
    }

    /// The server infers each type, but for a parameter that could be anything, as in `concat($1)`: that is text.
    fn parameter_types(&mut self, statement: &Statement, deadline: Deadline) -> Result<Vec<Oid>, Error> {
        let mut types = vec![INFERRED; statement.parameters.len()];
        while types.contains(&INFERRED) {
            // A refusal would otherwise spoil the transaction.
            let in_transaction = self.in_transaction;
            if in_transaction {
                self.command("SAVEPOINT assay_types", deadline)?;
            }
            frontend::parse("", &statement.text, types.clone(), &mut self.wire.outgoing)
                .map_err(Error::malformed)?;
            frontend::sync(&mut self.wire.outgoing);
            self.wire.send(deadline)?;
            let answer = self.answer(&mut Results::default())?;
            if in_transaction {
                self.command("ROLLBACK TO assay_types; RELEASE assay_types", deadline)?;
            }
            let Err(refusal) = answer else { break };
            match untyped_parameter(&refusal).and_then(|index| types.get_mut(index)) {
                Some(untyped) if *untyped == INFERRED => *untyped = TEXT,
                _ => return Err(refusal.into()),
            }
        }
        Ok(types)
    }

    /// Reads until the server is ready for more.
    fn answer(&mut self, results: &mut Results) -> Result<Result<(), Refusal>, Error> {
        let mut outcome = Ok(());
        let mut column_types = None;
        loop {
            match self.wire.receive()? {
                Message::RowDescription(body) => {
                    let fields = body.fields().map(|field| Ok((field.name().to_owned(), field.type_oid())));
                    let (names, types): (_, Vec<Oid>) = fields.unzip().map_err(Error::unreachable)?;
                    results.start_set(names);
                    column_types = Some(types);
                }
                Message::DataRow(body) => {
                    results.add_row(
                        row(&body, column_types.as_deref().unwrap_or_default())
                            .map_err(Error::unreachable)?,
                    )?;
                }
                Message::CommandComplete(body) if column_types.is_none() => {
                    results.add_count(body.tag().ok().and_then(|tag| tag.rsplit(' ').next()?.parse().ok()));
                }
                Message::CopyInResponse(_) | Message::CopyOutResponse(_) => {
                    return Err(Error::malformed(
                        "COPY cannot use STDIN or STDOUT here: write SELECT or INSERT",
                    ));
                }
                Message::ErrorResponse(body) => match Refusal::read(&body) {
                    refusal if refusal.is_fatal() => return Err(refusal.into()),
                    refusal => outcome = Err(refusal),
                },
                Message::ReadyForQuery(body) => {
                    self.in_transaction = body.status() != b'I';
                    return Ok(outcome);
                }
                _ => {}
            }
        }
    }
}

impl Session for Postgres {
    fn begin(&mut self, deadline: Deadline) -> Result<Dialect, Error> {
        // Once a transaction has run a query, nothing can make it writable.
        self.command(if self.writable { "" } else { "BEGIN READ ONLY; SELECT 1" }, deadline)?;
        Ok(Dialect::Postgres { odbc: false })
    }

    fn run(&mut self, statement: &Statement, deadline: Deadline, results: &mut Results) -> Result<(), Error> {
        let types = self.parameter_types(statement, deadline)?;
        let outgoing = &mut self.wire.outgoing;
        frontend::parse("", &statement.text, types, outgoing).map_err(Error::malformed)?;
        let write = |parameter: &Parameter, buffer: &mut bytes::BytesMut| {
            buffer.extend_from_slice(parameter.text.as_bytes());
            Ok(IsNull::No)
        };
        // Naming no format means text.
        frontend::bind("", "", [], &statement.parameters, write, [], outgoing)
            .map_err(|_| Error::malformed("the statement has too many values, or one that is too long"))?;
        frontend::describe(b'P', "", outgoing).map_err(Error::malformed)?;
        frontend::execute("", 0, outgoing).map_err(Error::malformed)?;
        frontend::sync(outgoing);
        self.wire.send(deadline)?;
        Ok(self.answer(results)??)
    }

    fn roll_back(&mut self, deadline: Deadline) -> Result<(), Error> {
        if self.in_transaction { self.command("ROLLBACK", deadline) } else { Ok(()) }
    }

    fn is_in_transaction(&self) -> bool {
        self.in_transaction
    }

    fn abandon(self: Box<Self>) {
        let deadline = Deadline::for_tidying();
        if let (Some(key), Ok(mut wire)) = (&self.cancel_key, Wire::to(self.wire.peer.clone(), deadline)) {
            frontend::cancel_request(key.process_id(), key.secret_key(), &mut wire.outgoing);
            let _ = wire.send(deadline);
        }
    }
}

impl Drop for Postgres {
    /// Keeps a complaint out of the server's log.
    fn drop(&mut self) {
        self.wire.outgoing.clear();
        frontend::terminate(&mut self.wire.outgoing);
        let _ = self.wire.send(Deadline::for_tidying());
    }
}

/// The message is in the server's language, but always holds `$n`.
fn untyped_parameter(refusal: &Refusal) -> Option<usize> {
    let (_, rest) = refusal.message.split_once('$').filter(|_| refusal.state == INDETERMINATE_DATATYPE)?;
    rest.split(|character: char| !character.is_ascii_digit()).next()?.parse::<usize>().ok()?.checked_sub(1)
}

fn row(body: &DataRowBody, types: &[Oid]) -> io::Result<Row> {
    let cell = |column: usize, bytes: &[u8]| {
        let blob = (types.get(column) == Some(&BYTEA)).then(|| blob(bytes)).flatten();
        blob.map_or_else(|| String::from_utf8_lossy(bytes).into_owned(), results::text_or_hex)
    };
    let cells = body.ranges().enumerate();
    cells.map(|(column, range)| Ok(range.map(|range| cell(column, &body.buffer()[range])))).collect()
}

/// In either form that `bytea_output` can ask for.
fn blob(text: &[u8]) -> Option<Vec<u8>> {
    if let Some(digits) = text.strip_prefix(br"\x") {
        return hex::decode(digits).ok();
    }
    let (mut bytes, mut rest) = (Vec::new(), text);
    loop {
        let (byte, length) = match rest {
            [] => return Some(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', digits @ ..] => (u8::from_str_radix(str::from_utf8(digits.get(..3)?).ok()?, 8).ok()?, 4),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
