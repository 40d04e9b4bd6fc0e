//! Times reading and writing one R4 resource: `cargo bench -p assay-fhir --bench parse -- FILE.json`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use assay_fhir::{Document, FhirVersion, Format, identify};

fn main() {
    let Some(path) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) else {
        return eprintln!("Name an R4 resource in JSON to time.");
    };
    let json = std::fs::read_to_string(path).unwrap();
    let parse = |text: &str, format| Document::parse(text, format, FhirVersion::R4).unwrap();

    let start = Instant::now();
    let document = parse(&json, Format::Json);
    println!("{:>24} {:>10.1?}", "first parse", start.elapsed());
    let start = Instant::now();
    black_box(document.root().ty().map(|ty| ty.definition()));
    println!("{:>24} {:>10.1?}", "first definition", start.elapsed());

    let xml = document.root().write(Format::Xml);
    time("parse JSON", || parse(&json, Format::Json));
    time("parse XML", || parse(&xml, Format::Xml));
    time("write JSON", || document.root().write(Format::Json));
    time("write XML", || document.root().write(Format::Xml));
    time("find faults", || document.faults());
    time("scan descendants", || document.root().descendants().count());
    time("identify", || identify(&json));
    time("serde_json, to compare", || json.parse::<serde_json::Value>());
}

/// Prints the median of a second's runs.
fn time<T>(label: &str, work: impl Fn() -> T) {
    let (begun, mut runs) = (Instant::now(), Vec::new());
    while begun.elapsed() < Duration::from_secs(1) {
        let start = Instant::now();
        black_box(work());
        runs.push(start.elapsed());
    }
    runs.sort();
    println!("{label:>24} {:>10.1?}", runs[runs.len() / 2]);
}
