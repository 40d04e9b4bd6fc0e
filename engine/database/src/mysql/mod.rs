//! MySQL and MariaDB. The driver is asynchronous, which is what lets a deadline end any wait.

mod text;

use mysql_async::consts::StatusFlags;
use mysql_async::prelude::{Protocol, Queryable};
use mysql_async::{ClientIdentity, Conn, DriverError, OptsBuilder, QueryResult, SslOpts, Value};
use tokio::runtime::Runtime;

use crate::address::{Server, SslMode};
use crate::deadline::Deadline;
use crate::results::{self, MAX_BYTES, Results};
use crate::session::Session;
use crate::sql::{Dialect, Parameter, Statement};
use crate::{Error, tls};

const CONNECTION_KILLED: u16 = 1927;

pub(crate) struct MySql {
    connection: Conn,
    runtime: Runtime,
    writable: bool,
}

impl MySql {
    pub fn open(server: &Server, writable: bool, deadline: Deadline) -> Result<MySql, Error> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::unreachable)?;
        let options = options(server)?;
        let connection = by(deadline, &runtime, async {
            match Conn::new(options.clone()).await {
                Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer)) => {
                    match server.ssl_mode {
                        SslMode::Prefer => Ok(Conn::new(options.ssl_opts(None)).await?),
                        _ => Err(Error::unreachable("the server does not offer TLS")),
                    }
                }
                connected => Ok(connected?),
            }
        });
        match connection {
            Ok(connection) => Ok(MySql { connection, runtime, writable }),
            Err(error) => {
                // Dropping it would wait for a look-up of the host's name.
                runtime.shutdown_background();
                Err(error)
            }
        }
    }
}

impl Session for MySql {
    fn begin(&mut self, deadline: Deadline) -> Result<Dialect, Error> {
        let mode: Option<String> = by(deadline, &self.runtime, async {
            if !self.writable {
                // The session's setting also stops the statements that commit implicitly.
                self.connection.query_drop("SET SESSION TRANSACTION READ ONLY").await?;
                self.connection.query_drop("START TRANSACTION READ ONLY").await?;
            }
            Ok(self.connection.query_first("SELECT @@SESSION.sql_mode").await?)
        })?;
        Ok(Dialect::of_sql_mode(&mode.unwrap_or_default()))
    }

    fn run(&mut self, statement: &Statement, deadline: Deadline, results: &mut Results) -> Result<(), Error> {
        by(deadline, &self.runtime, async {
            // Not everything can be prepared. But what is prepared is one statement, so read-only insists on it.
            if self.writable && statement.parameters.is_empty() {
                return collect(self.connection.query_iter(&statement.text).await?, results).await;
            }
            let prepared = self.connection.prep(statement.text.as_str()).await?;
            let values: Vec<Value> = statement.parameters.iter().map(value).collect();
            let outcome = match self.connection.exec_iter(&prepared, values).await {
                Ok(answer) => collect(answer, results).await,
                Err(error) => Err(error.into()),
            };
            if outcome.as_ref().err().is_none_or(Error::is_an_answer) {
                self.connection.close(prepared).await?;
            }
            outcome
        })
    }

    fn roll_back(&mut self, deadline: Deadline) -> Result<(), Error> {
        by(deadline, &self.runtime, async { Ok(self.connection.query_drop("ROLLBACK").await?) })
    }

    fn is_in_transaction(&self) -> bool {
        let status = self.connection.last_ok_packet().map(|packet| packet.status_flags());
        status.is_some_and(|status| status.contains(StatusFlags::SERVER_STATUS_IN_TRANS))
    }

    fn abandon(self: Box<Self>) {
        let _ = by(Deadline::for_tidying(), &self.runtime, async {
            let mut other = Conn::new(self.connection.opts().clone()).await?;
            other.query_drop(format!("KILL {}", self.connection.id())).await?;
            Ok(other.disconnect().await?)
        });
    }
}

fn by<T>(
    deadline: Deadline,
    runtime: &Runtime,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let left = deadline.left()?;
    runtime
        .block_on(async { tokio::time::timeout(left, work).await.unwrap_or_else(|_| Err(deadline.missed())) })
}

async fn collect<P: Protocol>(
    mut answer: QueryResult<'_, 'static, P>,
    results: &mut Results,
) -> Result<(), Error> {
    let earlier_sets = results.sets.len();
    while let Some(columns) = answer.columns() {
        if !columns.is_empty() {
            results.start_set(columns.iter().map(|column| column.name_str().into_owned()).collect());
        } else if results.sets.len() == earlier_sets {
            // After a procedure's result sets, this would only mark their end.
            results.add_count(Some(answer.affected_rows()));
        }
        while let Some(row) = answer.next().await? {
            let cells = row.unwrap().into_iter().zip(columns.iter());
            results.add_row(cells.map(|(value, column)| text::of(value, column)).collect())?;
        }
    }
    // An error in place of a later result set shows only here.
    Ok(answer.drop_result().await?)
}

fn value(parameter: &Parameter) -> Value {
    parameter.row_count().map_or_else(|| Value::Bytes(parameter.text.clone().into_bytes()), Value::Int)
}

fn options(server: &Server) -> Result<OptsBuilder, Error> {
    if let Some((name, _)) = server.settings.first() {
        return Err(Error::unreachable(format!("`{name}` is a parameter for PostgreSQL only")));
    }
    let options = OptsBuilder::default()
        .user(Some(&server.user))
        .pass(server.password.as_ref())
        .db_name(server.database.as_ref())
        .connect_attribute("program_name", "assay")
        .prefer_socket(false)
        .client_found_rows(true)
        .stmt_cache_size(0)
        .max_allowed_packet(Some(MAX_BYTES))
        // A server may be set to ignore the character set that the handshake asks for.
        .init(vec!["SET NAMES utf8mb4, autocommit = 1"]);
    if server.is_unix_socket() {
        return Ok(options.socket(Some(&server.host)));
    }
    let identity = match (&server.certificate, &server.key) {
        (Some(certificate), Some(key)) if server.ssl_mode != SslMode::Disable => {
            Some(ClientIdentity::new(tls::pem(certificate)?.into(), tls::pem(key)?.into()))
        }
        _ => None,
    };
    // `verify-ca` checks the name too: the driver's switch for that looks for words that rustls no longer uses.
    let tls = SslOpts::default()
        .with_root_certs(
            tls::authorities(server)?.iter().map(|authority| authority.to_vec().into()).collect(),
        )
        .with_disable_built_in_roots(server.ssl_mode >= SslMode::VerifyCa)
        .with_danger_accept_invalid_certs(server.ssl_mode < SslMode::VerifyCa)
        .with_client_identity(identity);
    let tls = Some(tls).filter(|_| server.ssl_mode != SslMode::Disable);
    Ok(options.ip_or_hostname(&server.host).tcp_port(server.port).ssl_opts(tls))
}

impl From<mysql_async::Error> for Error {
    fn from(error: mysql_async::Error) -> Error {
        match error {
            mysql_async::Error::Server(said) if said.code == CONNECTION_KILLED => {
                Error::unreachable(said.message)
            }
            mysql_async::Error::Server(said) => Error::of_state(&said.state, said.message),
            mysql_async::Error::Driver(DriverError::PacketTooLarge) => results::too_many_bytes(),
            other => {
                let causes =
                    std::iter::successors(Some(&other as &dyn std::error::Error), |error| error.source());
                Error::unreachable(causes.last().unwrap_or(&other))
            }
        }
    }
}
