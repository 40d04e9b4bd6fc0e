//! An HTTP server on loopback that answers as a test tells it to, and remembers what it was asked.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

const BASE_PATH: &str = "/fhir";

/// A request as it came over the wire.
#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    /// The path and query, without the stub's base path if they are under it: `Patient/1?_pretty=true`.
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Received {
    /// `GET Patient/1`.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.target).trim_end().to_owned()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).expect("the body is text")
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).expect("the body is JSON")
    }

    fn is_probe(&self) -> bool {
        self.method == "GET" && self.target == "metadata"
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    hangs_up: bool,
}

impl Reply {
    pub fn empty(status: u16) -> Reply {
        Reply { status, headers: Vec::new(), body: Vec::new(), hangs_up: false }
    }

    pub fn of(status: u16, media_type: &str, body: impl Into<Vec<u8>>) -> Reply {
        Reply { body: body.into(), ..Reply::empty(status) }.header("Content-Type", media_type)
    }

    pub fn json(status: u16, body: &Value) -> Reply {
        Reply::of(status, "application/fhir+json;charset=utf-8", body.to_string())
    }

    pub fn xml(status: u16, body: &str) -> Reply {
        Reply::of(status, "application/fhir+xml;charset=utf-8", body)
    }

    pub fn outcome(status: u16, diagnostics: &str) -> Reply {
        let issue = json!({"severity": "error", "code": "processing", "diagnostics": diagnostics});
        Reply::json(status, &json!({"resourceType": "OperationOutcome", "issue": [issue]}))
    }

    pub fn capabilities(fhir_version: &str) -> Reply {
        Reply::json(200, &json!({"resourceType": "CapabilityStatement", "fhirVersion": fhir_version}))
    }

    /// Closes the connection with no answer.
    pub fn hang_up() -> Reply {
        Reply { hangs_up: true, ..Reply::empty(0) }
    }

    pub fn header(mut self, name: &str, value: &str) -> Reply {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}

pub struct Stub {
    shared: Arc<Shared>,
    port: u16,
}

struct Shared {
    answer: Box<dyn Fn(&Received) -> Reply + Send + Sync>,
    received: Mutex<Vec<Received>>,
    connections: AtomicUsize,
    stopped: AtomicBool,
}

impl Stub {
    /// An R4 server. It answers `GET metadata` itself.
    pub fn start(answer: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Stub {
        Stub::bare(
            move |request| if request.is_probe() { Reply::capabilities("4.0.1") } else { answer(request) },
        )
    }

    /// A server whose every answer is the test's.
    pub fn bare(answer: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Stub {
        Stub::on(TcpListener::bind("127.0.0.1:0").expect("loopback has a free port"), answer)
    }

    pub fn on(listener: TcpListener, answer: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> Stub {
        let port = listener.local_addr().expect("the listener is bound").port();
        let (received, connections, stopped) = Default::default();
        let shared = Arc::new(Shared { answer: Box::new(answer), received, connections, stopped });
        let accepting = Arc::clone(&shared);
        thread::spawn(move || {
            for stream in
                listener.incoming().flatten().take_while(|_| !accepting.stopped.load(Ordering::SeqCst))
            {
                accepting.connections.fetch_add(1, Ordering::SeqCst);
                let shared = Arc::clone(&accepting);
                thread::spawn(move || shared.serve(&stream));
            }
        });
        Stub { shared, port }
    }

    /// `127.0.0.1:port`.
    pub fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("http://{}{BASE_PATH}", self.host())
    }

    /// All requests, in order.
    pub fn everything(&self) -> Vec<Received> {
        self.shared.received.lock().expect("no answer has panicked").clone()
    }

    /// All but the request for the CapabilityStatement with which a run begins.
    pub fn requests(&self) -> Vec<Received> {
        let mut requests = self.everything();
        requests.iter().position(Received::is_probe).map(|probe| requests.remove(probe));
        requests
    }

    pub fn lines(&self) -> Vec<String> {
        self.requests().iter().map(Received::line).collect()
    }

    pub fn connections(&self) -> usize {
        self.shared.connections.load(Ordering::SeqCst)
    }
}

impl Drop for Stub {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that waits for a connection.
        let _ = TcpStream::connect(self.host());
    }
}

impl Shared {
    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut reader = BufReader::new(stream);
        while let Some(request) = read_request(&mut reader)? {
            self.received.lock().expect("no answer has panicked").push(request.clone());
            let reply = (self.answer)(&request);
            if reply.hangs_up {
                break;
            }
            let headers: String =
                reply.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
            let head = format!(
                "HTTP/1.1 {} \r\n{headers}Content-Length: {}\r\n\r\n",
                reply.status,
                reply.body.len()
            );
            stream.write_all(
                &[head.as_bytes(), if request.method == "HEAD" { &[] } else { &reply.body }].concat(),
            )?;
        }
        Ok(())
    }
}

fn read_request(reader: &mut BufReader<&TcpStream>) -> io::Result<Option<Received>> {
    let head = reader.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head.collect::<io::Result<Vec<String>>>()?;
    let Some([method, target, _]) =
        head.first().and_then(|line| <[&str; 3]>::try_from(line.split(' ').collect::<Vec<_>>()).ok())
    else {
        return Ok(None);
    };
    let headers = head[1..].iter().filter_map(|line| line.split_once(':'));
    let mut request = Received {
        method: method.to_owned(),
        target: target
            .strip_prefix(BASE_PATH)
            .map_or(target, |rest| rest.strip_prefix('/').unwrap_or(rest))
            .to_owned(),
        headers: headers.map(|(name, value)| (name.to_owned(), value.trim().to_owned())).collect(),
        body: Vec::new(),
    };
    request.body =
        vec![0; request.header("Content-Length").and_then(|length| length.parse().ok()).unwrap_or(0)];
    reader.read_exact(&mut request.body)?;
    Ok(Some(request))
}
