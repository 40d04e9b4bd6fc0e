//! What each driver provides.

use crate::Error;
use crate::address::{Address, Target};
use crate::deadline::Deadline;
use crate::mysql::MySql;
use crate::postgres::Postgres;
use crate::results::Results;
use crate::sql::{Dialect, Statement};
use crate::sqlite::Sqlite;

/// One open connection.
pub(crate) trait Session: Send {
    /// Makes sure that the connection is alive and, unless it is writable, opens a read-only transaction.
    fn begin(&mut self, deadline: Deadline) -> Result<Dialect, Error>;

    fn run(&mut self, statement: &Statement, deadline: Deadline, results: &mut Results) -> Result<(), Error>;

    fn roll_back(&mut self, deadline: Deadline) -> Result<(), Error>;

    /// By the server's last word, where a connection can be lost and the driver can tell.
    fn is_in_transaction(&self) -> bool {
        false
    }

    /// Closes a connection on which a statement may still be running, and has the server stop it.
    fn abandon(self: Box<Self>) {}
}

pub(crate) fn open(address: &Address, writable: bool, deadline: Deadline) -> Result<Box<dyn Session>, Error> {
    Ok(match address.target() {
        Target::Postgres(server) => Box::new(Postgres::open(server, writable, deadline)?),
        Target::MySql(server) => Box::new(MySql::open(server, writable, deadline)?),
        Target::Sqlite(file) => Box::new(Sqlite::open(file, writable, deadline)?),
        #[cfg(feature = "odbc")]
        Target::Odbc(attributes) => {
            Box::new(crate::odbc::Odbc::open(attributes.as_str(), writable, deadline)?)
        }
        #[cfg(not(feature = "odbc"))]
        Target::Odbc(_) => {
            return Err(Error::unreachable(
                "this build has no ODBC: install it again with `--features odbc`, which outside Windows needs \
                 unixODBC (on Debian, unixodbc-dev)",
            ));
        }
    })
}
