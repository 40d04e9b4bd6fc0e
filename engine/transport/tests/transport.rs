use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use assay_transport::{
    Failure, Headers, HostGuard, HttpClient, Interrupt, Origin, Request, Response, Route, Wait,
};
use flate2::Compression;
use flate2::read::GzEncoder;

const PATIENCE: Duration = Duration::from_secs(120);

/// Accepts one connection, reads a request's head and leaves the rest to `answer`. Gives back the head.
fn serve(answer: impl FnOnce(&TcpStream) + Send + 'static) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let (stream, _) = listener.accept().unwrap();
        let head =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        answer(&stream);
        head
    });
    (url, server)
}

fn get(answer: Vec<u8>) -> Result<Response, Failure> {
    let (url, _) = serve(move |mut stream| stream.write_all(&answer).unwrap());
    HttpClient::new(PATIENCE).send(&Request::new("GET", url), &Route::default(), Wait::default())
}

fn wait_for_close(mut stream: &TcpStream) {
    let _ = stream.read(&mut [0]);
}

#[test]
fn a_request_goes_out_as_it_stands() {
    let (url, server) =
        serve(|mut stream| stream.write_all(b"HTTP/1.1 302 Found\r\nLocation: /b\r\n\r\n").unwrap());
    let mut request = Request::new("POST", format!("{url}/a/../b?x=%7C&x="));
    request.headers = Headers::from_iter([("X-Twice", "1"), ("X-Twice", "2")]);
    assert_eq!(
        HttpClient::new(PATIENCE).send(&request, &Route::default(), Wait::default()).unwrap().status,
        302
    );
    let host = url.replace("http://", "Host: ");
    let expected = ["POST /a/../b?x=%7C&x= HTTP/1.1", "X-Twice: 1", "X-Twice: 2", "Content-Length: 0", &host];
    assert_eq!(server.join().unwrap(), expected);
}

#[test]
fn what_cannot_be_put_on_the_wire_is_not_sent() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let requests = [
        Request::new("GET", format!("{url}/a b")),
        Request::new("GET", format!("{url}/a#b")),
        Request::new("G T", &url),
        Request::new("GET", &url).with_header("X-Note", "a\r\nX-Other: b"),
    ];
    for request in requests {
        assert!(
            matches!(
                HttpClient::new(PATIENCE).send(&request, &Route::default(), Wait::default()),
                Err(Failure::Unsendable(_))
            ),
            "{request:?}"
        );
    }
}

#[test]
fn an_answer_is_read_whole_or_not_at_all() {
    let head = "HTTP/1.1 200 OK\r\nX-A: 1\r\nx-a: 2\r\nTransfer-Encoding: chunked\r\n\r\n";
    let response = get(format!("{head}2\r\nab\r\n1\r\nc\r\n0\r\n\r\n").into()).unwrap();
    assert_eq!((&response.body[..], response.headers.get("X-a").as_deref()), (&b"abc"[..], Some("1, 2")));
    assert!(matches!(get(format!("{head}2\r\nab\r\n").into()), Err(Failure::Broken(_))));
}

#[test]
fn a_compressed_answer_is_decompressed() {
    let head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n";
    let mut answer = head.to_vec();
    GzEncoder::new(&b"abc"[..], Compression::fast()).read_to_end(&mut answer).unwrap();
    assert_eq!(get(answer).unwrap().body, "abc");
    assert!(matches!(get([head, &b"abc"[..]].concat()), Err(Failure::Broken(_))));
}

#[test]
fn a_failed_handshake_is_told_apart_from_a_dead_server() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").unwrap();
        io::copy(&mut stream, &mut io::sink())
    });
    let answer =
        HttpClient::new(PATIENCE).send(&Request::new("GET", url), &Route::default(), Wait::default());
    assert!(matches!(answer, Err(Failure::Tls(_))), "{answer:?}");
}

#[test]
fn the_timeout_covers_the_body() {
    let (url, _) = serve(|mut stream| {
        let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc");
        wait_for_close(stream);
    });
    let timeout = Duration::from_millis(200);
    assert_eq!(
        HttpClient::new(timeout).send(&Request::new("GET", url), &Route::default(), Wait::default()),
        Err(Failure::Timeout(timeout))
    );
}

#[test]
fn an_interrupt_ends_the_wait() {
    let interrupt = Interrupt::default();
    let shared = interrupt.clone();
    let (url, _) = serve(move |stream| {
        shared.raise();
        wait_for_close(stream);
    });
    let answer = HttpClient::new(PATIENCE).send(
        &Request::new("GET", url),
        &Route::default(),
        Wait { interrupt: Some(&interrupt), ..Wait::default() },
    );
    assert_eq!(answer, Err(Failure::Interrupted));
}

#[test]
fn an_origin_is_a_scheme_a_host_and_a_port() {
    let origin = |url| Origin::of(url).unwrap();
    assert_eq!(origin("https://A.example/fhir"), origin("https://a.example:443?x=http://b.example"));
    assert_ne!(origin("http://a.example:443"), origin("https://a.example"));
    assert_eq!(origin("http://a.example@b.example/").to_string(), "b.example:80");
    assert_eq!(origin("http://[::1]:8080").to_string(), "[::1]:8080");
    for url in ["a.example", "ftp://a.example", "http://", "http://a.example:99999"] {
        assert_eq!(Origin::of(url), None, "{url}");
    }
}

#[test]
fn the_guard_permits_only_what_was_named() {
    let permits = |name, url| {
        let mut guard = HostGuard::default();
        guard.allow(name).unwrap();
        guard.permits(&Origin::of(url).unwrap())
    };
    assert!(permits("a.example", "https://A.example:8443"));
    assert!(!permits("a.example", "https://sub.a.example"));
    assert!(permits("a.example:8080", "http://a.example:8080"));
    assert!(!permits("a.example:8080", "http://a.example:8081"));
    assert!(!permits("https://a.example/fhir", "http://a.example"));
    assert!(HostGuard::default().allow("not a host").is_err());
}

#[test]
fn a_folded_header_is_one_line() {
    let response = get(b"HTTP/1.1 204 No Content\r\nWarning: one,\r\n two\r\n\r\n".into()).unwrap();
    assert_eq!(response.headers.get("Warning").as_deref(), Some("one, two"));
}

#[test]
fn interim_answers_are_passed_over_and_a_304_has_no_body() {
    let interim = "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n";
    let last = "HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\nContent-Encoding: gzip\r\n\r\n";
    let response = get(format!("{interim}{last}").into()).unwrap();
    assert_eq!((response.status, response.body.len(), response.headers.get("Link")), (304, 0, None));
}

#[test]
fn a_compression_that_cannot_be_read_is_named() {
    let encoded = |name| get(format!("HTTP/1.1 200 OK\r\nContent-Encoding: {name}\r\n\r\nabc").into());
    assert_eq!(encoded("br"), Err(Failure::Compressed("br".into())));
    assert_eq!(encoded("identity").unwrap().body, "abc");
}

#[test]
fn a_request_cannot_cross_the_close_of_an_idle_connection() {
    // Its close is always still on the way when a second request comes.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let request = Request::new("POST", format!("http://{}", listener.local_addr().unwrap()));
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten().take(2) {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            stream.write_all(b"HTTP/1.1 201 Created\r\nContent-Length: 0\r\n\r\n").unwrap();
            thread::spawn(move || wait_for_close(&stream));
        }
    });
    let client = HttpClient::new(PATIENCE);
    let status = || client.send(&request, &Route::default(), Wait::default()).map(|it| it.status);
    assert_eq!(status(), Ok(201));
    thread::sleep(Duration::from_secs(1));
    assert_eq!(status(), Ok(201));
}
