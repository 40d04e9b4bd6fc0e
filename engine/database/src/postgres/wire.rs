//! PostgreSQL's messages over a socket on which no wait outlasts the deadline.

use std::io::{self, Read, Write};
use std::net::ToSocketAddrs;
use std::sync::Arc;

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{ErrorResponseBody, Header, Message};
use postgres_protocol::message::frontend;
use rustls::pki_types::ServerName;
use rustls::{ClientConnection, Stream};
use socket2::{Domain, SockAddr, Socket, Type};

use crate::address::{Server, SslMode};
use crate::deadline::Deadline;
use crate::results::{self, MAX_BYTES};
use crate::{Error, tls};

pub(super) struct Wire {
    socket: TimedSocket,
    tls: Option<ClientConnection>,
    pub peer: SockAddr,
    /// Messages wait here for `send`.
    pub outgoing: BytesMut,
    incoming: BytesMut,
}

impl Wire {
    pub fn open(server: &Server, ssl_mode: SslMode, deadline: Deadline) -> Result<Wire, Error> {
        let mut opened = Err(Error::unreachable("the host has no address"));
        for peer in peers(server).map_err(Error::unreachable)? {
            opened = opened.or_else(|_| Wire::to(peer, deadline));
        }
        let mut wire = opened?;
        if ssl_mode != SslMode::Disable {
            wire.start_tls(server)?;
        }
        Ok(wire)
    }

    pub fn to(peer: SockAddr, deadline: Deadline) -> Result<Wire, Error> {
        let patience = deadline.left()?;
        let connect = || {
            let socket = Socket::new(peer.domain(), Type::STREAM, None)?;
            socket.connect_timeout(&peer, patience)?;
            if peer.domain() != Domain::UNIX {
                socket.set_tcp_nodelay(true)?;
            }
            Ok(socket)
        };
        let socket =
            TimedSocket { socket: connect().map_err(|error| explained(&error, deadline))?, deadline };
        Ok(Wire { socket, tls: None, peer, outgoing: BytesMut::new(), incoming: BytesMut::new() })
    }

    pub fn is_encrypted(&self) -> bool {
        self.tls.is_some()
    }

    fn start_tls(&mut self, server: &Server) -> Result<(), Error> {
        frontend::ssl_request(&mut self.outgoing);
        self.send(self.socket.deadline)?;
        let mut answer = [0];
        self.socket.read_exact(&mut answer).map_err(|error| explained(&error, self.socket.deadline))?;
        match &answer {
            b"S" => {
                let name = ServerName::try_from(server.host.clone()).map_err(Error::unreachable)?;
                let config = Arc::new(tls::client_config(server)?);
                self.tls = Some(ClientConnection::new(config, name).map_err(Error::unreachable)?);
                Ok(())
            }
            b"N" if server.ssl_mode == SslMode::Prefer => Ok(()),
            b"N" => Err(Error::unreachable("the server does not offer TLS")),
            _ => Err(Error::unreachable("the server does not answer as PostgreSQL does")),
        }
    }

    /// The deadline holds for the answers too.
    pub fn send(&mut self, deadline: Deadline) -> Result<(), Error> {
        self.socket.deadline = deadline;
        let bytes = self.outgoing.split();
        let sent = match &mut self.tls {
            Some(tls) => {
                let mut stream = Stream::new(tls, &mut self.socket);
                stream.write_all(&bytes).and_then(|()| stream.flush())
            }
            None => self.socket.write_all(&bytes),
        };
        sent.map_err(|error| explained(&error, deadline))
    }

    pub fn receive(&mut self) -> Result<Message, Error> {
        loop {
            let header = Header::parse(&self.incoming).map_err(Error::unreachable)?;
            if header
                .is_some_and(|header| usize::try_from(header.len()).is_ok_and(|length| length > MAX_BYTES))
            {
                return Err(results::too_many_bytes());
            }
            match Message::parse(&mut self.incoming).map_err(Error::unreachable)? {
                Some(Message::NoticeResponse(_) | Message::NotificationResponse(_)) => {}
                Some(message) => return Ok(message),
                None => self.fill().map_err(|error| explained(&error, self.socket.deadline))?,
            }
        }
    }

    fn fill(&mut self) -> io::Result<()> {
        let mut chunk = [0; 16 << 10];
        let length = match &mut self.tls {
            Some(tls) => Stream::new(tls, &mut self.socket).read(&mut chunk)?,
            None => self.socket.read(&mut chunk)?,
        };
        self.incoming.extend_from_slice(&chunk[..length]);
        if length == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }
}

fn peers(server: &Server) -> io::Result<Vec<SockAddr>> {
    if server.is_unix_socket() {
        return Ok(vec![SockAddr::unix(format!("{}/.s.PGSQL.{}", server.host, server.port))?]);
    }
    Ok((server.host.as_str(), server.port).to_socket_addrs()?.map(SockAddr::from).collect())
}

struct TimedSocket {
    socket: Socket,
    deadline: Deadline,
}

impl TimedSocket {
    fn in_time(&self, mut transfer: impl FnMut(&Socket) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            let left = self.deadline.left().map_err(|_| io::ErrorKind::TimedOut)?;
            self.socket.set_read_timeout(Some(left))?;
            self.socket.set_write_timeout(Some(left))?;
            match transfer(&self.socket) {
                Err(error)
                    if matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock) => {}
                outcome => return outcome,
            }
        }
    }
}

impl Read for TimedSocket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.in_time(|mut socket| socket.read(buffer))
    }
}

impl Write for TimedSocket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.in_time(|mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn explained(error: &io::Error, deadline: Deadline) -> Error {
    match error.kind() {
        io::ErrorKind::TimedOut => deadline.missed(),
        io::ErrorKind::UnexpectedEof => Error::unreachable("the server closed the connection"),
        _ => Error::unreachable(error),
    }
}

/// What the server says when it refuses something.
#[derive(Default)]
pub(super) struct Refusal {
    pub state: String,
    pub message: String,
    is_fatal: bool,
}

impl Refusal {
    pub fn read(body: &ErrorResponseBody) -> Refusal {
        let mut refusal = Refusal::default();
        let mut fields = body.fields();
        while let Ok(Some(field)) = fields.next() {
            let value = String::from_utf8_lossy(field.value_bytes());
            match field.type_() {
                b'C' => refusal.state = value.into_owned(),
                b'V' => refusal.is_fatal = value != "ERROR",
                b'M' => refusal.message.insert_str(0, &value),
                b'D' | b'H' => refusal.message.push_str(&format!(" ({})", value.trim_end_matches('.'))),
                _ => {}
            }
        }
        refusal
    }

    /// The server closes the connection after it.
    pub fn is_fatal(&self) -> bool {
        self.is_fatal
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Error {
        if refusal.is_fatal {
            Error::unreachable(refusal.message)
        } else {
            Error::of_state(&refusal.state, refusal.message)
        }
    }
}
