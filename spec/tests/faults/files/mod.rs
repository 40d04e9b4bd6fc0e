//! Nothing that was already written is lost to a full disk, a folder that cannot be written, a closed pipe, another
//! run or a crash.

mod crash;
mod full_disk;
mod journal;
mod together;

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;

use assay_spec::{Finished, Reply, ServedSandbox, Stub, Workspace, list};
use serde_json::{Value, json};

const READ: &str = "operation: {type: read, resource: Patient, params: /one}, assert: {response: okay}";

fn script(actions: &str) -> String {
    format!("resourceType: TestScript\ntest: {{name: Zoë, action: [{actions}]}}\n")
}

fn holding(name: &str, actions: &str) -> Workspace {
    let workspace = Workspace::default();
    workspace.write(name, script(actions));
    workspace
}

fn patient() -> Reply {
    Reply::json(200, &json!({"resourceType": "Patient", "id": "one"}))
}

fn stub() -> Stub {
    Stub::start(|_| patient())
}

fn assay(workspace: &Workspace, arguments: &str) -> Finished {
    workspace.finished(workspace.assay(&Vec::from_iter(arguments.split(' '))).output().unwrap())
}

/// No file can grow past this size. The limit is soft, so that a test can lift it.
fn with_room(kibibytes: usize, workspace: &Workspace, arguments: &str) -> Finished {
    let caps = format!("trap '' XFSZ && ulimit -S -f {}", kibibytes * 2);
    crate::limits::under(&caps, workspace, &Vec::from_iter(arguments.split(' ')))
}

#[track_caller]
fn ends(finished: &Finished, code: i32, words: &str) {
    let said = Vec::from_iter(finished.console.split_whitespace()).join(" ");
    assert!(finished.code == code && said.contains(words), "{}: {said:.3000}", finished.code);
}

/// In the order of their names.
fn entries(workspace: &Workspace, folder: &str) -> Vec<PathBuf> {
    let listed = fs::read_dir(workspace.path().join(folder)).into_iter().flatten();
    let mut paths = Vec::from_iter(listed.map(|entry| entry.unwrap().path()));
    paths.sort();
    paths
}

/// What the server holds, asked with no help from the binary.
fn patients(sandbox: &ServedSandbox) -> Vec<Value> {
    let (address, base) = sandbox.url.trim_start_matches("http://").split_once('/').unwrap();
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET /{base}/Patient?_sort=_id HTTP/1.0\r\nHost: {address}\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    let bundle: Value = serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap();
    list(&bundle["entry"]).iter().map(|entry| entry["resource"].clone()).collect()
}
