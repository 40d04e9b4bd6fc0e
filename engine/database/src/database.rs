//! A connection that is reopened when it is lost, and the course of one query on it.

use std::time::Duration;

use crate::deadline::Deadline;
use crate::results::Results;
use crate::session::{self, Session};
use crate::sql::{self, Dialect, Statement};
use crate::{Address, Error, ErrorKind, Piece, ResultSet};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Lets statements write. Each is committed by itself, unless the text opens a transaction.
    pub writable: bool,
    /// For the first connection. A later one counts towards the time of the query that needs it.
    pub timeout: Duration,
}

pub struct Database {
    address: Address,
    writable: bool,
    session: Option<Box<dyn Session>>,
}

impl Database {
    pub fn connect(address: &Address, options: &Options) -> Result<Database, Error> {
        let mut database = Database { address: address.clone(), writable: options.writable, session: None };
        let session = database.open(Deadline::after(options.timeout));
        database.session = Some(session.map_err(|error| database.without_secrets(error))?);
        Ok(database)
    }

    /// Runs the statements in order, and stops at the first that fails. None is sent if one is malformed, or is
    /// not allowed on a read-only connection.
    pub fn query(&mut self, sql: &[Piece<'_>], timeout: Duration) -> Result<Vec<ResultSet>, Error> {
        self.query_by(sql, Deadline::after(timeout)).map_err(|error| self.without_secrets(error))
    }

    fn query_by(&mut self, sql: &[Piece<'_>], deadline: Deadline) -> Result<Vec<ResultSet>, Error> {
        let (mut session, dialect) = self.begin(deadline)?;
        let mut results = Results::default();
        let outcome = match self.admitted(sql, dialect) {
            Ok(statements) => {
                match statements
                    .iter()
                    .try_for_each(|statement| session.run(statement, deadline, &mut results))
                {
                    Err(error) if !error.is_an_answer() => {
                        session.abandon();
                        return Err(error);
                    }
                    outcome => outcome,
                }
            }
            Err(error) => Err(error),
        };
        if (self.writable && outcome.is_ok()) || session.roll_back(Deadline::for_tidying()).is_ok() {
            self.session = Some(session);
        }
        outcome.map(|()| results.sets)
    }

    /// Nothing of the query has been sent yet, so a connection that died while idle can be replaced unseen,
    /// unless a transaction died with it: the statements that were meant for that would each be committed.
    fn begin(&mut self, deadline: Deadline) -> Result<(Box<dyn Session>, Dialect), Error> {
        if let Some(mut session) = self.session.take() {
            let was_in_transaction = session.is_in_transaction();
            match session.begin(deadline) {
                Ok(dialect) => return Ok((session, dialect)),
                Err(error) if error.kind == ErrorKind::TimedOut => return Err(error),
                Err(error) if was_in_transaction => {
                    let account = "the connection was lost, and its open transaction rolled back";
                    return Err(Error::unreachable(format!("{account}: {error}")));
                }
                Err(_) => {}
            }
        }
        let mut session = self.open(deadline)?;
        let dialect = session.begin(deadline)?;
        Ok((session, dialect))
    }

    fn open(&self, deadline: Deadline) -> Result<Box<dyn Session>, Error> {
        session::open(&self.address, self.writable, deadline).map_err(|error| {
            let kind = if error.kind == ErrorKind::TimedOut { error.kind } else { ErrorKind::Unreachable };
            Error::new(kind, format!("cannot connect to {}: {error}", self.address))
        })
    }

    fn admitted(&self, sql: &[Piece<'_>], dialect: Dialect) -> Result<Vec<Statement>, Error> {
        let statements = sql::statements(sql, dialect)?;
        match statements.iter().find_map(|statement| statement.effect.forbidden_when_read_only(dialect)) {
            Some(word) if !self.writable => Err(Error::new(
                ErrorKind::ReadOnly,
                format!("the connection is read-only, and `{word}` can do more than read"),
            )),
            _ => Ok(statements),
        }
    }

    fn without_secrets(&self, mut error: Error) -> Error {
        for secret in self.address.secrets() {
            error.message = error.message.replace(&secret, "***");
        }
        error
    }
}
