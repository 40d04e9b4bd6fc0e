//! <https://www.postgresql.org/docs/current/protocol-flow.html#PROTOCOL-FLOW-START-UP>

use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::{BackendKeyDataBody, Message};
use postgres_protocol::message::frontend;

use super::wire::{Refusal, Wire};
use crate::Error;
use crate::address::{Server, SslMode};
use crate::deadline::Deadline;

/// What our reading of statements and values relies on, whatever the server's defaults are.
const SETTINGS: [(&str, &str); 4] = [
    ("application_name", "assay"),
    ("client_encoding", "UTF8"),
    ("DateStyle", "ISO"),
    ("standard_conforming_strings", "on"),
];

/// Also returns the key with which a statement can be cancelled.
pub(super) fn log_in(
    server: &Server,
    deadline: Deadline,
) -> Result<(Wire, Option<BackendKeyDataBody>), Error> {
    let mut wire = Wire::open(server, server.ssl_mode, deadline)?;
    let mut message = match greet(&mut wire, server, deadline) {
        // The server may admit this user only without TLS, or have no cipher in common with us.
        Err(error) if server.ssl_mode == SslMode::Prefer && wire.is_encrypted() => {
            wire = Wire::open(server, SslMode::Disable, deadline).map_err(|_| error.clone())?;
            greet(&mut wire, server, deadline).map_err(|_| error)?
        }
        greeted => greeted?,
    };
    let password = || {
        let password = server.password.as_deref().map(str::as_bytes);
        password.ok_or_else(|| Error::unreachable("the server asks for a password, and the address has none"))
    };
    let (mut scram, mut key) = (None::<ScramSha256>, None);
    loop {
        let step = match (message, &mut scram) {
            (Message::AuthenticationCleartextPassword, _) => {
                frontend::password_message(password()?, &mut wire.outgoing)
            }
            (Message::AuthenticationMd5Password(body), _) => {
                let hash = md5_hash(server.user.as_bytes(), password()?, body.salt());
                frontend::password_message(hash.as_bytes(), &mut wire.outgoing)
            }
            (Message::AuthenticationSasl(_), scram) => {
                let scram = scram.insert(ScramSha256::new(password()?, ChannelBinding::unsupported()));
                frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), &mut wire.outgoing)
            }
            (Message::AuthenticationSaslContinue(body), Some(scram)) => scram
                .update(body.data())
                .and_then(|()| frontend::sasl_response(scram.message(), &mut wire.outgoing)),
            (Message::AuthenticationSaslFinal(body), Some(scram)) => scram.finish(body.data()),
            (Message::AuthenticationOk | Message::ParameterStatus(_), _) => Ok(()),
            (Message::BackendKeyData(body), _) => {
                key = Some(body);
                Ok(())
            }
            (Message::ReadyForQuery(_), _) => return Ok((wire, key)),
            (Message::ErrorResponse(body), _) => return Err(Refusal::read(&body).into()),
            _ => {
                return Err(Error::unreachable(
                    "the server asks for a login other than by password or certificate",
                ));
            }
        };
        step.map_err(Error::unreachable)?;
        wire.send(deadline)?;
        message = wire.receive()?;
    }
}

/// Gives the server's first message, unless that is a refusal. No password has been tried by then.
fn greet(wire: &mut Wire, server: &Server, deadline: Deadline) -> Result<Message, Error> {
    let who =
        [("user", server.user.as_str()), ("database", server.database.as_ref().unwrap_or(&server.user))];
    let chosen = server.settings.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let parameters = who.into_iter().chain(SETTINGS).chain(chosen);
    frontend::startup_message(parameters, &mut wire.outgoing).map_err(Error::unreachable)?;
    wire.send(deadline)?;
    match wire.receive()? {
        Message::ErrorResponse(body) => Err(Refusal::read(&body).into()),
        message => Ok(message),
    }
}
