//! The addresses that the sandbox reads.

use std::sync::LazyLock;

use assay_fhir::{Document, FhirVersion, Format};
use assay_sandbox::{Options, Request, Response, Server};

static SERVER: LazyLock<Server> = LazyLock::new(|| {
    let server = Server::new(&Options::new(FhirVersion::R4));
    let loaded = send(&server, "POST", "", crate::fhir::BUNDLE);
    assert_eq!(loaded.status, 200, "{}", String::from_utf8_lossy(&loaded.body));
    server
});

/// Any answer is a resource, and a bad address is the client's fault.
pub(crate) fn query(input: &[u8]) -> Option<()> {
    let response = send(&SERVER, "GET", str::from_utf8(input).ok()?, "");
    let body = String::from_utf8(response.body).expect("an answer is UTF-8");
    assert!(response.status < 500 || response.status == 501, "{body}");
    let format = Format::sniff(&body).expect("an answer is JSON or XML");
    Document::parse(body, format, FhirVersion::R4).expect("an answer is a resource");
    (response.status == 200).then_some(())
}

fn send(server: &Server, method: &str, url: &str, body: &str) -> Response {
    let headers = &[("Content-Type", "application/fhir+json")];
    server.handle(&Request { base: "http://127.0.0.1/fhir", method, url, headers, body: body.as_bytes() })
}
