//! Queries on PostgreSQL, MySQL, SQLite and ODBC, in which values are always bound and results are text.

mod address;
mod database;
mod deadline;
mod error;
mod mysql;
#[cfg(feature = "odbc")]
mod odbc;
mod postgres;
mod results;
mod session;
mod sql;
mod sqlite;
mod tls;

pub use address::Address;
pub use database::{Database, Options};
pub use error::{Error, ErrorKind};
pub use results::{MAX_ROWS, ResultSet};
pub use sql::{Piece, may_write};
