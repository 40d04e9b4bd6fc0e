//! Times `assay validate` beside the HL7 validator, in one run, on inputs that both find valid.

mod cost;

use std::fs;
use std::path::Path;
use std::process::Command;

use assay_spec::outcome::errors_by_line;
use assay_spec::{Workspace, needs, package_files};
use cost::Cost;
use serde_json::Value;

/// The HL7 validator needs this long to warm up, and is then timed for as long again.
const WARMING_SECONDS: &str = "40";
const ROUNDS_OF_EXAMPLES: usize = 100;

struct Bench<'a> {
    workspace: Workspace,
    peer: &'a Path,
    package: &'a Path,
}

impl Bench<'_> {
    fn ours(&self, files: &[impl AsRef<Path>]) -> Command {
        let mut command = self.workspace.assay(&["validate", "--format", "json", "--package"]);
        command.arg(self.package).args(files.iter().map(AsRef::as_ref));
        command
    }

    fn theirs(&self, files: &[impl AsRef<Path>]) -> Command {
        let mut command = Command::new("python3");
        command
            .current_dir(self.workspace.path())
            .arg(self.peer)
            .args(["validate", "--package"])
            .arg(self.package);
        command.args(files.iter().map(AsRef::as_ref));
        command
    }

    /// The files that both find valid. This also has each tool prepare the package.
    fn valid(&self, files: Vec<String>) -> Vec<String> {
        let [ours, theirs] = [self.ours(&files), self.theirs(&files)]
            .map(|mut command| errors_by_line(&command.output().unwrap().stdout));
        let verdicts = ours.iter().zip(theirs).map(|(ours, theirs)| ours.is_empty() && theirs.is_empty());
        files.into_iter().zip(verdicts).filter_map(|(file, is_valid)| is_valid.then_some(file)).collect()
    }

    /// CPU microseconds for each file. Ours includes starting, reading the files and writing the outcomes.
    fn warm(&self, files: &[String], rounds: usize) -> (f64, f64) {
        let output = self.theirs(files).args(["--bench", WARMING_SECONDS]).output().unwrap();
        let timing: Value = serde_json::from_slice(&output.stdout).unwrap();
        let repeated: Vec<&String> = files.iter().cycle().take(files.len() * rounds).collect();
        let ours = Cost::median((0..5).map(|_| Cost::of(&mut self.ours(&repeated), 0)));
        (ours.cpu_ms() * 1e3 / repeated.len() as f64, timing["cpu_us_each"].as_f64().unwrap())
    }
}

/// Each copy of the entries gets UUIDs of its own, and so refers only to itself.
fn enlarged(bundle: &str, copies: usize) -> String {
    let entries = |copy: usize| {
        let mut parts = bundle.split("urn:uuid:");
        let first = parts.next().unwrap_or_default().to_owned();
        let renamed = parts.fold(first, |text, part| text + &format!("urn:uuid:{copy:02x}{}", &part[2..]));
        serde_json::from_str::<Value>(&renamed).unwrap()["entry"].as_array().unwrap().clone()
    };
    let mut whole: Value = serde_json::from_str(bundle).unwrap();
    whole["entry"] = (0..copies).flat_map(entries).collect();
    whole.to_string()
}

fn row(job: &str, ours: f64, theirs: f64, unit: &str) {
    println!("| {job} | {ours:.1} {unit} | {theirs:.0} {unit} | {:.0} |", theirs / ours);
}

fn main() {
    let shared =
        ["peers/peer", "packages/hl7.fhir.us.core-6.1.0.tgz", "resources/uscore_bundle_patient_85.json"]
            .map(needs::shared);
    let [Some(peer), Some(package), Some(bundle)] = &shared else { return };
    let bench = Bench { workspace: Workspace::default(), peer, package };
    let mut examples = Vec::new();
    for file in package_files(package)
        .iter()
        .filter(|file| file.path.starts_with("example/") && !file.path.contains("/."))
    {
        bench.workspace.write(&file.path, &file.text);
        examples.push(file.path.clone());
    }
    // Offline, the HL7 validator fails the Patient's race and ethnicity for want of their value sets.
    let mut patient: Value =
        serde_json::from_str(&bench.workspace.read("example/Patient-example.json")).unwrap();
    patient.as_object_mut().unwrap().remove("extension");
    bench.workspace.write("patient.json", patient.to_string());
    examples.push("patient.json".into());
    let mut examples = bench.valid(examples);
    assert_eq!(examples.pop().as_deref(), Some("patient.json"));

    println!("| Job | Assay | HL7 validator | Times less |\n|---|---|---|---|");
    let ours = Cost::median((0..21).map(|_| Cost::of(&mut bench.ours(&["patient.json"]), 0)));
    let theirs = Cost::median((0..3).map(|_| Cost::of(&mut bench.theirs(&["patient.json"]), 0)));
    row(
        "First verdict on a US Core Patient: time",
        ours.wall.as_secs_f64() * 1e3,
        theirs.wall.as_secs_f64() * 1e3,
        "ms",
    );
    row("The same: memory", ours.megabytes(), theirs.megabytes(), "MB");
    let (ours, theirs) = bench.warm(&examples, ROUNDS_OF_EXAMPLES);
    row(&format!("Each of {} US Core examples, warm: CPU", examples.len()), ours, theirs, "µs");

    let bundle = fs::read_to_string(bundle).unwrap();
    let [small, large] = [1, 10].map(|copies| {
        let file = bench.workspace.write("bundle.json", enlarged(&bundle, copies));
        let code = bench.ours(&[&file]).output().unwrap().status.code().unwrap();
        Cost::median((0..11).map(|_| Cost::of(&mut bench.ours(&[&file]), code)))
    });
    println!(
        "\nA Bundle takes {:.0} ms of CPU and {:.0} MB; one ten times larger takes {:.1} and {:.1} times as much.",
        small.cpu_ms(),
        small.megabytes(),
        large.cpu_ms() / small.cpu_ms(),
        large.megabytes() / small.megabytes(),
    );
}
