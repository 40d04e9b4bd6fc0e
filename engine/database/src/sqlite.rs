//! SQLite, which is built in.

use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::deadline::Deadline;
use crate::results::{self, MAX_BYTES, Results};
use crate::session::Session;
use crate::sql::{Dialect, Parameter, Statement};
use crate::{Error, ErrorKind};

const STEPS_BETWEEN_LOOKS_AT_THE_CLOCK: i32 = 1000;

pub(crate) struct Sqlite {
    connection: Connection,
    file: PathBuf,
    writable: bool,
}

impl Sqlite {
    pub fn open(file: &Path, writable: bool, deadline: Deadline) -> Result<Sqlite, Error> {
        // An absolute path is never taken for a URI or for `:memory:`.
        let file = std::path::absolute(file).map_err(Error::unreachable)?;
        if !file.is_file() {
            return Err(Error::unreachable("there is no such file"));
        }
        let access =
            if writable { OpenFlags::SQLITE_OPEN_READ_WRITE } else { OpenFlags::SQLITE_OPEN_READ_ONLY };
        let patience = deadline.left()?;
        let open = || {
            let mut connection =
                Connection::open_with_flags(&file, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
            connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, i32::try_from(MAX_BYTES).unwrap_or(i32::MAX))?;
            connection.authorizer(Some(keep_to_one_file))?;
            // Otherwise a misspelt "column" is a string, which every row then has.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
            connection.busy_timeout(patience)?;
            // Opening reads nothing, and so takes any file for a database.
            connection.query_row("PRAGMA schema_version", [], |_| Ok(()))?;
            Ok(connection)
        };
        Ok(Sqlite { connection: open().map_err(|error| explained(error, deadline))?, file, writable })
    }

    fn execute(&self, statement: &Statement, results: &mut Results) -> rusqlite::Result<Result<(), Error>> {
        let mut prepared = self.connection.prepare(&statement.text)?;
        let columns: Vec<String> = prepared.column_names().map(str::to_owned).collect();
        let (width, changes_before) = (columns.len(), self.connection.total_changes());
        let mut rows = prepared.query(rusqlite::params_from_iter(statement.parameters.iter().map(value)))?;
        if width == 0 {
            while rows.next()?.is_some() {}
            // `changes` is that of the last statement that made any.
            let changed = self.connection.total_changes() != changes_before;
            results.add_count(Some(if changed { self.connection.changes() } else { 0 }));
            return Ok(Ok(()));
        }
        results.start_set(columns);
        let mut cast = self.connection.prepare("SELECT CAST(? AS TEXT)")?;
        while let Some(row) = rows.next()? {
            let cells = (0..width).map(|column| match row.get_ref(column)? {
                ValueRef::Null => Ok(None),
                ValueRef::Integer(number) => Ok(Some(number.to_string())),
                ValueRef::Real(number) => cast.query_row([number], |text| text.get(0)),
                ValueRef::Text(bytes) => Ok(Some(String::from_utf8_lossy(bytes).into_owned())),
                ValueRef::Blob(bytes) => Ok(Some(results::text_or_hex(bytes.to_vec()))),
            });
            if let Err(error) = results.add_row(cells.collect::<Result<_, _>>()?) {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }
}

impl Session for Sqlite {
    fn begin(&mut self, deadline: Deadline) -> Result<Dialect, Error> {
        // Another program may have replaced the file since the last query.
        if !self.writable {
            *self = Sqlite::open(&self.file, false, deadline)?;
        }
        Ok(Dialect::Sqlite)
    }

    fn run(&mut self, statement: &Statement, deadline: Deadline, results: &mut Results) -> Result<(), Error> {
        let is_late = move || deadline.left().is_err();
        self.connection
            .busy_timeout(deadline.left()?)
            .and_then(|()| self.connection.progress_handler(STEPS_BETWEEN_LOOKS_AT_THE_CLOCK, Some(is_late)))
            .and_then(|()| self.execute(statement, results))
            .map_err(|error| explained(error, deadline))?
    }

    fn roll_back(&mut self, deadline: Deadline) -> Result<(), Error> {
        if self.connection.is_autocommit() {
            return Ok(());
        }
        self.connection.execute_batch("ROLLBACK").map_err(|error| explained(error, deadline))
    }
}

/// `ATTACH` and `VACUUM INTO` would reach any file. A plain `VACUUM` attaches one with no name.
fn keep_to_one_file(context: AuthContext<'_>) -> Authorization {
    match context.action {
        AuthAction::Attach { filename: "" | ":memory:" } => Authorization::Allow,
        AuthAction::Attach { .. } | AuthAction::Unknown { code: rusqlite::ffi::SQLITE_ATTACH, .. } => {
            Authorization::Deny
        }
        _ => Authorization::Allow,
    }
}

/// SQLite infers no type where there is no column, and there any text is greater than any number. So a value
/// outside quotes is a number if it would come back unchanged.
fn value(parameter: &Parameter) -> Value {
    let text = &parameter.text;
    let integer = text.parse::<i64>().ok().filter(|number| number.to_string() == *text);
    let is_plain_fraction = text.contains('.') && text.len() <= 16 && !text.contains("0.0000");
    let real = text.parse::<f64>().ok().filter(|number| is_plain_fraction && number.to_string() == *text);
    match (parameter.is_quoted, integer, real) {
        (false, Some(number), _) => Value::Integer(number),
        (false, _, Some(number)) => Value::Real(number),
        _ => Value::Text(text.clone()),
    }
}

fn explained(error: rusqlite::Error, deadline: Deadline) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => deadline.missed(),
        Some(ErrorCode::DatabaseBusy) => Error::new(ErrorKind::TimedOut, error),
        Some(ErrorCode::ReadOnly) => Error::new(ErrorKind::ReadOnly, error),
        Some(ErrorCode::TooBig) => results::too_many_bytes(),
        Some(ErrorCode::AuthorizationForStatementDenied) => {
            Error::new(ErrorKind::Refused, "a statement cannot reach a file other than the connection's own")
        }
        _ => match error {
            rusqlite::Error::SqlInputError { msg, .. } => Error::new(ErrorKind::Refused, msg),
            other => Error::new(ErrorKind::Refused, other),
        },
    }
}
