//! Times our FHIRPath engine beside HAPI's and fhirpath.js, on one Bundle, in one run.
//!
//! Each engine gets a parsed resource and a compiled expression, is warmed, and must give our answer.
//! `--seconds N` sets how long each is warmed and then timed; `--alone` leaves the peers out.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use assay_fhir::{Document, FhirVersion, Format};
use assay_fhirpath::{Expression, Item, NoHost};
use assay_spec::needs;
use serde_json::Value;

const FHIRPATH_JS: &str = "fhirpath@5.2.3";

/// Each gives one boolean or integer, which all three engines print alike.
const EXPRESSIONS: &[&str] = &[
    "Bundle.entry.count()",
    "entry.resource.ofType(Observation).count()",
    "entry.resource.where($this is Observation).where(status = 'final').count()",
    "entry.resource.ofType(Observation).where(code.coding.exists(system = 'http://loinc.org' and code = '9843-4')).count()",
    "entry.resource.ofType(Observation).value.ofType(Quantity).where(value > 50).count()",
    "entry.resource.ofType(Encounter).where(period.start > @1950-01-01T00:00:00Z).count()",
    "entry.where(fullUrl.matches('^urn:uuid:[0-9a-f-]+$')).count()",
    "entry.all(request.method.exists() and resource.id.exists())",
    "descendants().ofType(Reference).count()",
    "descendants().ofType(Coding).where(system.exists()).count()",
    "entry.fullUrl.isDistinct()",
    "entry.resource.ofType(Observation).code.coding.distinct().count()",
    "(entry.request.url | entry.fullUrl).count()",
    "entry.resource.ofType(Observation).subject.all(reference in %resource.entry.fullUrl)",
    "entry.resource.ofType(Observation).subject.resolve().ofType(Patient).count()",
];

/// Prints a line for each expression. Arguments: seconds, file, expressions.
const TIME_JS: &str = "
const fhirpath = require('fhirpath'), model = require('fhirpath/fhir-context/r4');
const [seconds, file, ...expressions] = process.argv.slice(1);
const resource = JSON.parse(require('fs').readFileSync(file));
for (const expression of expressions) try {
  const compiled = fhirpath.compile(expression, model), run = () => compiled(resource, {resource});
  const time = () => {
    let rounds = 0, start = performance.now();
    do { run(); rounds++; } while (performance.now() - start < seconds * 1e3);
    return (performance.now() - start) * 1e3 / rounds;
  };
  time();
  console.log(JSON.stringify({answer: run().join(), micros: time()}));
} catch (error) { console.log(JSON.stringify({answer: 'an error', micros: 0})); }";

struct Timing {
    answer: String,
    micros: f64,
}

fn time(seconds: f64, job: impl Fn()) -> f64 {
    let measure = || {
        let (start, mut rounds) = (Instant::now(), 0u32);
        while rounds == 0 || start.elapsed().as_secs_f64() < seconds {
            job();
            rounds += 1;
        }
        start.elapsed().as_secs_f64() * 1e6 / f64::from(rounds)
    };
    measure();
    measure()
}

fn ours(text: &str, seconds: f64) -> Vec<Timing> {
    let document = Document::parse(text, Format::Json, FhirVersion::R4).unwrap();
    let focus = [Item::from(document.root())];
    let timing = |source: &&str| {
        let expression = Expression::compile(source).unwrap();
        let run = || expression.evaluate(black_box(&focus), FhirVersion::R4, &NoHost).unwrap();
        Timing { answer: run()[0].to_json(), micros: time(seconds, || drop(black_box(run()))) }
    };
    EXPRESSIONS.iter().map(timing).collect()
}

/// Standard output and standard error.
fn output_of(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    assert!(output.status.success(), "{:?} failed: {}", command.get_program(), text(&output.stderr));
    (text(&output.stdout), text(&output.stderr))
}

fn json_lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().filter_map(|line| serde_json::from_str(line).ok())
}

fn hapi(peer: &Path, file: &Path, seconds: f64) -> Vec<Timing> {
    let (timings, answers) = output_of(
        Command::new(peer).args(["fhirpath", "--bench", &seconds.to_string()]).arg(file).args(EXPRESSIONS),
    );
    let timing = |expression: &&str| {
        let line = json_lines(&timings).find(|line| line["job"] == *expression).unwrap();
        // An answer reads `[IntegerType[66]]`.
        let answer =
            answers.lines().find_map(|line| line.strip_prefix(expression)?.strip_prefix(" gives ")).unwrap();
        let answer = answer.trim_end_matches(']').rsplit('[').next().unwrap();
        Timing { answer: answer.to_owned(), micros: line["wall_us_each"].as_f64().unwrap() }
    };
    EXPRESSIONS.iter().map(timing).collect()
}

fn fhirpath_js(file: &Path, seconds: f64) -> Vec<Timing> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(FHIRPATH_JS);
    if !folder.join("node_modules/fhirpath").exists() {
        fs::create_dir_all(&folder).unwrap();
        output_of(
            Command::new("npm").args(["install", "--ignore-scripts", FHIRPATH_JS, "--prefix"]).arg(&folder),
        );
    }
    let mut node = Command::new("node");
    node.current_dir(folder).args(["-e", TIME_JS, &seconds.to_string()]).arg(file).args(EXPRESSIONS);
    json_lines(&output_of(&mut node).0)
        .map(|line| Timing {
            answer: line["answer"].as_str().unwrap().to_owned(),
            micros: line["micros"].as_f64().unwrap(),
        })
        .collect()
}

/// The Bundle with ten copies of its entries, each under addresses and ids of its own.
fn ten_times(text: &str) -> String {
    let mut bundle: Value = serde_json::from_str(text).unwrap();
    let entries = bundle["entry"].to_string();
    let copies = (0..10).flat_map(|copy| {
        let renamed = entries
            .replace("urn:uuid:", &format!("urn:uuid:{copy}"))
            .replace(r#""id":""#, &format!(r#""id":"{copy}"#));
        serde_json::from_str::<Vec<Value>>(&renamed).unwrap()
    });
    bundle["entry"] = copies.collect();
    bundle.to_string()
}

fn main() {
    let arguments: Vec<String> = env::args().collect();
    // `cargo test --all-targets` runs this too, without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let seconds =
        arguments.windows(2).find(|pair| pair[0] == "--seconds").map_or(2.0, |pair| pair[1].parse().unwrap());
    let Some(file) = needs::shared("resources/uscore_bundle_patient_85.json") else { return };
    let text = fs::read_to_string(&file).unwrap();
    let (own, larger) = (ours(&text, seconds / 4.0), ours(&ten_times(&text), seconds / 4.0));
    let peers = match arguments.iter().any(|argument| argument == "--alone") {
        true => [Vec::new(), Vec::new()],
        false => {
            let Some(peer) = needs::shared("peers/peer") else { return };
            [hapi(&peer, &file, seconds), fhirpath_js(&file, seconds)]
        }
    };

    println!(
        "| Expression | Answer | Compile, µs | Assay, µs | HAPI, µs | fhirpath.js, µs | Faster peer / Assay | 10× the data |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    let mut disagreements = Vec::new();
    for (row, (source, own)) in EXPRESSIONS.iter().zip(&own).enumerate() {
        let timings = peers.each_ref().map(|peer| peer.get(row));
        let cells = timings.map(|timing| match timing {
            Some(timing) if timing.answer == own.answer => format!("{:.1}", timing.micros),
            Some(timing) => format!("gave {}", timing.answer),
            None => "-".to_owned(),
        });
        // A peer resolves references only through a hook of its caller's, so it may find none.
        if cells.iter().any(|cell| cell.starts_with("gave")) && !source.contains("resolve()") {
            disagreements.push(source);
        }
        let agreeing = timings.into_iter().flatten().filter(|timing| timing.answer == own.answer);
        let ratio = agreeing.map(|timing| timing.micros / own.micros).reduce(f64::min);
        println!(
            "| `{}` | {} | {:.1} | {:.1} | {} | {} | {:.1}× |",
            source.replace('|', "\\|"),
            own.answer,
            time(0.05, || drop(black_box(Expression::compile(black_box(source))))),
            own.micros,
            cells.join(" | "),
            ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.1}×")),
            larger[row].micros / own.micros,
        );
    }
    assert!(disagreements.is_empty(), "the answers differ for {disagreements:#?}");
}
