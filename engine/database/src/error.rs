/// Why a connection or a query failed, in the server's own words where it gave any.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// No connection could be made, the login failed, or the connection was lost.
    Unreachable,
    /// The server rejected the statement.
    Refused,
    /// The statement would write, and the connection is not writable.
    ReadOnly,
    TimedOut,
    /// The answer has too many rows or bytes.
    TooLarge,
    /// The text cannot be sent as it is written.
    Malformed,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Error {
        Error { kind, message: message.to_string() }
    }

    pub(crate) fn unreachable(message: impl ToString) -> Error {
        Error::new(ErrorKind::Unreachable, message)
    }

    pub(crate) fn malformed(message: impl ToString) -> Error {
        Error::new(ErrorKind::Malformed, message)
    }

    /// A server's refusal, by its SQLSTATE.
    pub(crate) fn of_state(state: &str, message: impl ToString) -> Error {
        let kind = match state {
            "25006" => ErrorKind::ReadOnly,
            // PostgreSQL gives this one for a wrong number of parameters, and keeps the connection.
            "08P01" => ErrorKind::Refused,
            _ if state.starts_with("08") || state.starts_with("57P") => ErrorKind::Unreachable,
            _ => ErrorKind::Refused,
        };
        Error::new(kind, message)
    }

    /// Whether the server has finished with the statement, so that its connection can take another.
    pub(crate) fn is_an_answer(&self) -> bool {
        matches!(self.kind, ErrorKind::Refused | ErrorKind::ReadOnly)
    }
}
