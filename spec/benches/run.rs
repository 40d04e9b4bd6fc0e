//! Times `assay run` beside Hurl, on the same requests and checks, in one run. Both write a JSON report.
//!
//! CPU time is the process's own, user and system, so the server's work is not in it.

mod cost;

use std::process::Command;

use assay_spec::{Hapi, Reply, Stub, Workspace, needs};
use cost::Cost;
use serde_json::{Value, json};

const PATIENT_BYTES: usize = 9 * 1024;

fn patient() -> Value {
    let mut patient = json!({
        "resourceType": "Patient", "id": "timed", "gender": "female", "birthDate": "1970-03-30",
        "name": [{"family": "Example", "given": ["Timed"]}], "identifier": [],
    });
    while patient.to_string().len() < PATIENT_BYTES {
        let identifiers = patient["identifier"].as_array_mut().expect("a list");
        let number = identifiers.len();
        let kind =
            json!({"coding": [{"system": "http://terminology.hl7.org/CodeSystem/v2-0203", "code": "MR"}]});
        identifiers.push(json!({"type": kind, "system": format!("urn:example:clinic:{number}"), "value": format!("{number:08}")}));
    }
    patient
}

/// The same reads and five checks, in each tool's language.
fn write_scripts(workspace: &Workspace, base: &str, reads: usize) {
    let test = |number| {
        json!({"name": format!("Read {number}"), "action": [
            {"operation": {"type": {"code": "read"}, "resource": "Patient", "params": "/timed"}},
            {"assert": {"response": "okay"}},
            {"assert": {"contentType": "json"}},
            {"assert": {"resource": "Patient"}},
            {"assert": {"expression": "Patient.name.first().family", "value": "Example"}},
            {"assert": {"expression": "Patient.identifier.count() > 10"}},
        ]})
    };
    let script = json!({"resourceType": "TestScript", "test": (1..=reads).map(test).collect::<Vec<_>>()});
    workspace.write("reads.json", format!("{script:#}"));
    let entry = format!(
        "GET {base}/Patient/timed\nAccept: application/fhir+json\nHTTP 200\n[Asserts]\n\
         header \"Content-Type\" contains \"application/fhir+json\"\n\
         jsonpath \"$.resourceType\" == \"Patient\"\n\
         jsonpath \"$.name[0].family\" == \"Example\"\n\
         jsonpath \"$.identifier\" count > 10\n\n"
    );
    workspace.write("reads.hurl", entry.repeat(reads));
}

fn compare(job: &str, base: &str, reads: usize, rounds: usize) {
    let workspace = Workspace::default();
    write_scripts(&workspace, base, reads);
    // The tools take turns, so that a busy moment costs both. Hurl appends to a report that it finds.
    let round = |round: usize| {
        let mut hurl = Command::new("hurl");
        hurl.current_dir(workspace.path()).args([
            "--test",
            "--noproxy",
            "*",
            "reads.hurl",
            "--report-json",
            &format!("hurl-{round}"),
        ]);
        (Cost::of(&mut workspace.command(&["reads.json", "--url", base]), 0), Cost::of(&mut hurl, 0))
    };
    let (ours, theirs): (Vec<Cost>, Vec<Cost>) = (0..rounds).map(round).unzip();
    let (ours, theirs) = (Cost::median(ours), Cost::median(theirs));
    let show = |cost: &Cost| format!("{:.1} ms, {:.0} MB", cost.cpu_ms(), cost.megabytes());
    println!("| {job} | {} | {} | {:.2} |", show(&ours), show(&theirs), ours.cpu_ms() / theirs.cpu_ms());
}

fn main() {
    let (Some(()), Some(hapi)) = (needs::program("hurl"), Hapi::start("4.0", false)) else { return };
    hapi.request("PUT", "Patient/timed", Some(&patient()));
    let reply = Reply::json(200, &patient());
    let stub = Stub::start(move |_| reply.clone());

    println!("| Job | Assay: CPU, memory | Hurl | Assay's CPU over Hurl's |\n|---|---|---|---|");
    compare("One read, stub", &stub.url(), 1, 31);
    compare("One read, HAPI", &hapi.url, 1, 31);
    compare("2,000 reads, stub", &stub.url(), 2_000, 7);
    compare("2,000 reads, HAPI", &hapi.url, 2_000, 5);
    compare("20,000 reads, stub", &stub.url(), 20_000, 3);
}
