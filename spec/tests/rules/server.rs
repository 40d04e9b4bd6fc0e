//! What the stub answers, unless a test says otherwise.

use assay_fhir::{Document, FhirVersion, Format};
use assay_spec::{Received, Reply, list};
use serde_json::{Value, json};

pub const PATIENT: &str = r#"{"resourceType": "Patient", "id": "1",
  "meta": {"versionId": "7", "lastUpdated": "2024-06-01T10:00:00Z"},
  "text": {"status": "generated", "div": "<div xmlns=\"http://www.w3.org/1999/xhtml\">Ann  Doe</div>"},
  "extension": [{"url": "http://example.org/weight", "valueDecimal": 1.50}],
  "active": true,
  "name": [{"use": "usual", "family": "Doe", "given": ["Ann", "Bo"]}, {"use": "official", "family": "Doe, Jr"}],
  "gender": "female", "birthDate": "1980-02-29", "multipleBirthInteger": 2}"#;

/// Rewrites a resource, so that no test depends on how its text was laid out.
pub fn convert(resource: &str, format: Format) -> String {
    let own = Format::sniff(resource).expect("the text is JSON or XML");
    Document::parse(resource, own, FhirVersion::R4).expect("the text is a resource").root().write(format)
}

pub fn patient(id: &str) -> Value {
    json!({"resourceType": "Patient", "id": id})
}

pub fn bundle(bundle_type: &str, entries: impl IntoIterator<Item = Value>) -> Value {
    json!({"resourceType": "Bundle", "id": "b", "type": bundle_type, "entry": Vec::from_iter(entries)})
}

pub fn searchset(ids: &[&str]) -> Value {
    bundle("searchset", ids.iter().map(|id| json!({"resource": patient(id)})))
}

pub fn created(location: &str) -> Reply {
    Reply::empty(201).header("Location", location)
}

/// Besides a server's usual answers: `status/N` has that status, `hang-up` has no answer, `malformed` has a
/// broken body, and `echo` has the body of its request.
pub fn answer(request: &Received) -> Reply {
    let path = request.target.split('?').next().unwrap_or_default();
    match (request.method.as_str(), &path.split('/').collect::<Vec<_>>()[..]) {
        (_, ["status", status]) => match status.parse().expect("a status is a number") {
            status @ 400.. => Reply::outcome(status, "as asked"),
            status => Reply::empty(status).header("Location", "Patient/1"),
        },
        (_, ["hang-up"]) => Reply::hang_up(),
        (_, ["malformed"]) => Reply::of(200, "application/fhir+json", r#"{"resourceType": "Patient", "#),
        (_, ["echo"]) => Reply::of(200, request.header("Content-Type").unwrap_or_default(), &*request.body),
        ("GET", ["metadata"]) => Reply::capabilities("4.0.1"),
        ("GET", ["Patient", "1"]) => read(request),
        ("GET", [_, "absent"]) => Reply::outcome(404, "not known"),
        ("GET", [_]) => Reply::json(200, &searchset(&["1"])),
        ("POST", [""]) => carry_out(request),
        ("POST", [resource_type]) => created(&format!("{resource_type}/new/_history/3")),
        ("PUT", [_, _]) => created(&format!("{path}/_history/1")),
        ("DELETE", _) => Reply::empty(204),
        _ => Reply::empty(200),
    }
}

fn read(request: &Received) -> Reply {
    let reply = match request.header("Accept") {
        Some(accept) if accept.contains("xml") => Reply::xml(200, &convert(PATIENT, Format::Xml)),
        _ => Reply::of(200, "Application/FHIR+JSON; charset=UTF-8", PATIENT),
    };
    let headers = [
        ("ETag", "W/\"7\""),
        ("Last-Modified", "Sat, 01 Jun 2024 10:00:00 GMT"),
        ("X-Count", "10"),
        ("X-Tag", "a"),
        ("x-tag", "b"),
        ("X-Blank", ""),
    ];
    headers.iter().fold(reply, |reply, (name, value)| reply.header(name, value))
}

fn carry_out(request: &Received) -> Reply {
    let answer = |line: &String| match line.split_once(' ') {
        Some(("PUT", key)) => json!({"status": "201 Created", "location": format!("{key}/_history/1")}),
        Some(("POST", name)) => {
            json!({"status": "201 Created", "location": format!("{name}/new/_history/3")})
        }
        _ => json!({"status": "204 No Content"}),
    };
    let responses = entries(request).iter().map(|line| json!({"response": answer(line)})).collect::<Vec<_>>();
    Reply::json(200, &bundle("transaction-response", responses))
}

/// The requests inside a transaction, as in `PUT Patient/1`.
pub fn entries(request: &Received) -> Vec<String> {
    let transaction: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let line = |entry: &Value| {
        let field = |name| entry["request"][name].as_str().unwrap_or_default();
        format!("{} {}", field("method"), field("url"))
    };
    list(&transaction["entry"]).iter().map(line).collect()
}
