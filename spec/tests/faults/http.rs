use std::io::{Read, Write};
use std::net::TcpStream;

use assay_spec::ServedSandbox;

use crate::proxy::{Harm, PAGE, Point, Protocol, Proxy};
use crate::{at_seeded_points, run_through};

static HTTP: Protocol = Protocol { length, forge };

fn head_and_body(message: &[u8]) -> Option<(String, &[u8])> {
    let end = message.windows(4).position(|bytes| bytes == b"\r\n\r\n")? + 4;
    Some((String::from_utf8_lossy(&message[..end]).to_lowercase(), &message[end..]))
}

fn length(message: &[u8]) -> Option<usize> {
    let (head, body) = head_and_body(message)?;
    let stated = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let stated = stated.map_or(0, |count| count.parse().unwrap());
    (body.len() >= stated).then_some(head.len() + stated)
}

fn forge(harm: Harm, answer: &[u8], share: f64) -> Vec<u8> {
    let (head, body) = head_and_body(answer).unwrap();
    let (status, header, body) = match harm {
        Harm::Shorten => {
            let start = &body[..(body.len() as f64 * share) as usize];
            (&head[9..12], "Content-Type: application/fhir+json", start)
        }
        Harm::Misdirect => ("302", "Location: /sign-in", &[][..]),
        _ => (if share < 0.7 { "200" } else { "502" }, "Content-Type: text/html", PAGE.as_bytes()),
    };
    [format!("HTTP/1.1 {status} \r\n{header}\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

const CREATE: &str = "test-5";
const READ: &str = "type: read, resource: Patient, params: /own";
const TESTS: [(&str, &str); 8] = [
    (READ, "expression: deceased.empty()"),
    (READ, "expression: gender, operator: notEquals, value: male"),
    (READ, "path: $.deceasedBoolean, operator: empty"),
    (READ, "path: 'fhir:Patient/fhir:deceasedBoolean/@value', operator: empty"),
    (
        "type: search, resource: Patient, params: '?gender=male'",
        "expression: entry.resource.all(gender = 'male')",
    ),
    ("type: create, body: {resourceType: Patient}", "expression: deceased.empty()"),
    ("type: update, body: {resourceType: Patient, id: new}", "expression: deceased.empty()"),
    ("type: update, body: {resourceType: Patient, id: own, gender: female}", "expression: deceased.empty()"),
];

fn script() -> String {
    let test = |(number, (operation, assert))| {
        let operation = format!("{operation}, requestHeader: {{X-Test: test-{number}}}");
        format!("  - {{name: test-{number}, action: [operation: {{{operation}}}, assert: {{{assert}}}]}}\n")
    };
    format!("resourceType: TestScript\ntest:\n{}", String::from_iter(TESTS.into_iter().enumerate().map(test)))
}

fn ask(host: &str, line: &str, body: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(host).unwrap(), String::new());
    let headers = format!("Host: {host}\r\nContent-Type: application/fhir+json\r\nConnection: close");
    write!(stream, "{line} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

fn one_run(point: Option<Point>) -> usize {
    let sandbox = ServedSandbox::start(&[]);
    let host = sandbox.url.split('/').nth(2).unwrap();
    ask(host, "PUT /fhir/Patient/own", r#"{"resourceType":"Patient","id":"own","gender":"other"}"#);
    let proxy = Proxy::start(host, &HTTP, point);
    let run = run_through(&proxy, point, &script(), &["--url", &format!("http://{}/fhir", proxy.address)]);

    let left = ask(host, "GET /fhir/Patient", "");
    let is_as_found = left.contains(r#""total":1"#) && left.contains(r#""gender":"other""#);
    // Without the answer to a create, nobody knows the new id.
    let is_said = run.console.contains("not as it was found");
    let owns_up = !proxy.has_answered(CREATE) && run.code != 0 && is_said;
    assert!(is_as_found || owns_up, "{point:?}\n{}", run.console);
    proxy.exchanges()
}

#[test]
fn a_spoilt_answer_earns_no_pass_and_hides_nothing_that_is_left_on_the_server() {
    at_seeded_points(one_run);
}
