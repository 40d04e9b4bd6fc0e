//! `assay serve` and `assay run --watch`, as their users meet them.

mod guards;
mod page;
mod watch;

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use assay_spec::{Process, Workspace, project};
use serde_json::Value;

struct Served {
    process: Process,
    workspace: Workspace,
    address: String,
}

impl Served {
    fn ward(options: &[&str]) -> Served {
        let workspace = Workspace::default();
        for file in fs::read_dir(project().join("spec/tests/serve/ward")).unwrap().map(Result::unwrap) {
            workspace.write(&format!("ward/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
        let mut command = workspace.assay(&[&["serve", "ward"], options].concat());
        let mut process = Process::start(command.stdout(Stdio::piped()).stderr(Stdio::null()));
        let address = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Served { process, workspace, address }
    }

    fn host(&self) -> &str {
        self.address.split('/').nth(2).unwrap()
    }

    fn token(&self) -> &str {
        self.address.split("token=").nth(1).unwrap()
    }

    /// The status and the body. `headers` ends with a line end, if it has any.
    fn ask(&self, line: &str, headers: &str, body: &str) -> (u16, String) {
        let host =
            if headers.contains("Host:") { String::new() } else { format!("Host: {}\r\n", self.host()) };
        let (mut stream, mut answer) = (TcpStream::connect(self.host()).unwrap(), String::new());
        let length = body.len();
        write!(
            stream,
            "{line} HTTP/1.1\r\n{host}{headers}Content-Length: {length}\r\nConnection: close\r\n\r\n{body}"
        )
        .unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn call(&self, name: &str, asked: Value) -> Value {
        let (_, answer) =
            self.ask(&format!("POST /api/{name}?token={}", self.token()), "", &asked.to_string());
        serde_json::from_str(&answer).unwrap()
    }
}
