//! The printed command goes through a real shell, and through a real curl to a socket on loopback.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::thread;

use assay_record::{Exchange, Message};

use crate::run::*;

fn request<'a>(method: &'a str, url: &'a str, headers: &[(&'a str, &'a str)], body: &'a [u8]) -> Finished {
    record(|run| {
        let request = Message { headers: headers.into(), body };
        let exchange = run.store(Exchange { method, url, request, ..read(404, b"") });
        run.add(script("a.json", [test("Read", [wrong_status(exchange)])]));
    })
}

fn shell(preamble: &str, run: &Finished) -> String {
    let summary = run.summary();
    let command = &summary[summary.find("curl -i").unwrap()..summary.find("\n  hint").unwrap()];
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{preamble}\n{command}")]).current_dir(&run.folder).env("no_proxy", "*");
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{command}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The head and the body that a server receives.
fn repeat(method: &str, target: &str, headers: &[(&str, &str)], body: &[u8]) -> (String, Vec<u8>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let run = request(method, &format!("http://{}{target}", listener.local_addr().unwrap()), headers, body);
    let server = thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let mut head = String::new();
        while stream.read_line(&mut head).unwrap() > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body).unwrap();
        // As a server does, it answers HEAD with a length and no body.
        let answer = if head.starts_with("HEAD") { "" } else { "ok" };
        write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{answer}").unwrap();
        (head, body)
    });
    shell("", &run);
    server.join().unwrap()
}

#[test]
fn the_address_and_the_headers_arrive_as_they_were_sent() {
    let target = "/a/../Patient?name=O'Neil&x[1-3]={a,b}&y=$HOME`id`";
    let (head, _) = repeat("GET", target, &[("Accept", "application/fhir+xml"), ("Prefer", "")], b"");
    assert!(head.starts_with(&format!("GET {target} HTTP/1.1\r\n")), "{head}");
    assert_has(&head, "\r\nAccept: application/fhir+xml\r\n");
    assert_has(&head, "\r\nPrefer:\r\n");
}

#[test]
fn curl_adds_no_accept_or_content_type_of_its_own() {
    let (head, _) = repeat("POST", "/Patient", &[], b"{}");
    assert_count(&head, "Accept", 0);
    assert_count(&head, "Content-Type", 0);
}

#[test]
fn each_method_is_kept() {
    for (method, body) in [("HEAD", ""), ("DELETE", ""), ("POST", ""), ("PUT", "{}"), ("GET", "{}")] {
        let (head, _) = repeat(method, "/Patient/1", &[], body.as_bytes());
        assert!(head.starts_with(&format!("{method} /Patient/1 ")), "{head}");
    }
}

#[test]
fn every_body_arrives_byte_for_byte() {
    let large = "x".repeat(5000);
    for body in [br#"{"name": "O'Neil $x \n"}"#, &b"@missing"[..], b"{\r\n}\n", b"\xff\0", large.as_bytes()] {
        assert_eq!(repeat("POST", "/Patient", &[("Content-Length", "1")], body).1, body);
    }
}

#[test]
fn only_a_small_text_is_inline() {
    assert_has(&request("POST", SERVER, &[], b"{}").summary(), "--data-raw '{}'");
    let run = request("POST", SERVER, &[], &[b'x'; 5000]);
    assert_has(&run.summary(), "--data-binary '@");
    assert_eq!(run.summary(), run.summary());
}

#[test]
fn a_shell_reads_back_control_characters_that_the_terminal_never_sees() {
    let value = "a\x1b[2J\\n%s\n'1\u{202e}z";
    let run = request("GET", SERVER, &[("X-Note", value)], b"");
    assert_has(&shell(r#"curl() { printf '<%s>' "$@"; }"#, &run), &format!("<-H><X-Note: {value}>"));
}

#[test]
fn a_secret_stays_masked() {
    let summary = request("POST", SERVER, &[("Authorization", "Bearer s3cret")], b"token=s3cret").summary();
    assert_count(&summary, "s3cret", 0);
    assert_has(&summary, "-H 'Authorization: Bearer ****'");
}

#[test]
fn what_is_not_http_has_no_command() {
    assert_count(&request("SEND", "mllp://127.0.0.1:6661", &[], b"MSH|").summary(), "curl", 0);
}
