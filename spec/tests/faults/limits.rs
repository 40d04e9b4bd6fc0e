//! Input past a limit of `docs/limits.md` is refused by name, under a cap on CPU and memory. Its twin is within it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::Command;

use assay_spec::mllp::{MllpStub, acknowledgement, framed};
use assay_spec::{Finished, Reply, Stub, Workspace};
use flate2::Compression;
use flate2::write::GzEncoder;

/// Seconds of CPU for a debug build, and kilobytes of address space, of which the allocator and stacks reserve much.
const CAPS: &str = "ulimit -t 40 && ulimit -v 6000000";
const READ: &str = "operation: {type: read, resource: Patient, params: /one}";

fn capped(workspace: &Workspace, arguments: &[&str]) -> Finished {
    under(CAPS, workspace, arguments)
}

/// `caps` are commands of the shell.
pub fn under(caps: &str, workspace: &Workspace, arguments: &[&str]) -> Finished {
    let caps = format!("{caps} && exec \"$@\"");
    let (assay, mut shell) = (workspace.assay(arguments), Command::new("sh"));
    shell.current_dir(workspace.path()).args(["-c", &caps, "sh"]).arg(assay.get_program()).args(arguments);
    // Under a cap on the size of files, it would spoil the counts of coverage that all tests share.
    shell.env("LLVM_PROFILE_FILE", "/dev/null");
    for (name, value) in assay.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    workspace.finished(shell.output().unwrap())
}

/// `run` is given the size within the limit, and then the one past it.
#[track_caller]
fn refuses([within, past]: [usize; 2], words: &str, run: impl Fn(&Workspace, usize) -> Finished) {
    let [within, past] = [within, past].map(|size| run(&Workspace::default(), size));
    assert_eq!(within.code, 0, "{}", within.console);
    let said = Vec::from_iter(past.console.split_whitespace()).join(" ");
    assert!((1..=3).contains(&past.code) && said.contains(words), "{}: {said:.2000}", past.code);
}

fn validate(workspace: &Workspace, file: &str, text: String) -> Finished {
    workspace.write(file, text);
    capped(workspace, &["validate", file])
}

fn run(workspace: &Workspace, rest: &str, server: &[&str]) -> Finished {
    workspace.write("script.yaml", format!("resourceType: TestScript\n{rest}"));
    capped(workspace, &[&["run", "script.yaml"], server].concat())
}

fn patient() -> Stub {
    Stub::start(|_| Reply::of(200, "application/fhir+json", r#"{"resourceType":"Patient","id":"one"}"#))
}

#[test]
fn size_of_a_file_to_evaluate_or_convert() {
    for words in [&["eval", "id", "big.json"][..], &["convert", "big.json"]] {
        refuses([26, 513 << 20], "512 MiB", |workspace, size| {
            let file = workspace.write("big.json", r#"{"resourceType":"Patient"}"#);
            File::options().write(true).open(file).unwrap().set_len(size as u64).unwrap();
            capped(workspace, words)
        });
    }
}

#[test]
fn nesting_of_documents() {
    for file in ["deep.json", "deep.yaml"] {
        refuses([50, 100_000], "200 levels", |workspace, depth| {
            let (open, close) = (r#""extension":[{"url":"part","#.repeat(depth), "}]".repeat(depth));
            let text = format!(r#"{{"resourceType":"Patient",{open}"valueString":"x"{close}}}"#);
            workspace.write(file, text);
            capped(workspace, &["eval", "descendants().count()", file])
        });
    }
    refuses([50, 100_000], "200 levels", |workspace, depth| {
        let inside = "<extension url='part'>".repeat(depth) + &"</extension>".repeat(depth);
        workspace.write("deep.xml", format!("<Patient xmlns='http://hl7.org/fhir'>{inside}</Patient>"));
        capped(workspace, &["eval", "descendants().count()", "deep.xml"])
    });
}

#[test]
fn aliases_that_multiply() {
    refuses([2, 40], "128 MB", |workspace, levels| {
        let level =
            |at: usize| format!("  - &e{} {{url: part, extension: [*e{at}, *e{at}, *e{at}]}}\n", at + 1);
        let rest = String::from_iter((0..levels).map(level));
        workspace
            .write("wide.yaml", format!("resourceType: Patient\nextension:\n  - &e0 {{url: part}}\n{rest}"));
        capped(workspace, &["eval", "descendants().count()", "wide.yaml"])
    });
}

#[test]
fn entities() {
    refuses([0, 1], "DOCTYPE", |workspace, count| {
        let declared = "<!DOCTYPE Patient [<!ENTITY a 'aaaa'>]>".repeat(count);
        validate(
            workspace,
            "patient.xml",
            format!("{declared}<Patient xmlns='http://hl7.org/fhir'><id value='a'/></Patient>"),
        )
    });
}

#[test]
fn a_file() {
    refuses([0, 600 << 20], "512 MiB", |workspace, size| {
        let file = workspace.write("large.json", r#"{"resourceType":"Patient","id":"one"}"#);
        if size > 0 {
            File::options().write(true).open(file).unwrap().set_len(size as u64).unwrap();
        }
        capped(workspace, &["validate", "large.json"])
    });
}

/// Gzip members may follow one another, so a mebibyte is packed only once.
fn packed(start: &[u8], filler: u8, mebibytes: usize) -> Vec<u8> {
    let pack = |bytes: &[u8]| {
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(bytes).and_then(|()| packer.finish()).unwrap()
    };
    [pack(start), pack(&vec![filler; 1 << 20]).repeat(mebibytes)].concat()
}

#[test]
fn a_compressed_answer() {
    refuses([1, 10_000], "512 MiB", |workspace, mebibytes| {
        let body = packed(br#"{"resourceType":"Patient"}"#, b' ', mebibytes);
        let reply = Reply::of(200, "application/fhir+json", body).header("Content-Encoding", "gzip");
        let server = Stub::start(move |_| reply.clone());
        run(
            workspace,
            &format!("test: {{action: [{READ}, assert: {{resource: Patient}}]}}"),
            &["--url", &server.url()],
        )
    });
}

#[test]
fn a_file_in_an_archive() {
    refuses([1, 600], "512 MiB", |workspace, mebibytes| {
        let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
        let manifest = br#"{"name":"example.large","version":"1.0.0","fhirVersions":["4.0.1"]}"#;
        header.set_size(manifest.len() as u64);
        archive.append_data(&mut header, "package/package.json", &manifest[..]).unwrap();
        // The refusal must come from the header alone.
        header.set_size((mebibytes as u64) << 20);
        archive.append_data(&mut header, "package/large.json", io::repeat(b' ').take(1 << 20)).unwrap();
        workspace.write("large.tgz", packed(&archive.into_inner().unwrap(), 0, 0));
        workspace.write("patient.json", r#"{"resourceType":"Patient","id":"one"}"#);
        capped(workspace, &["validate", "patient.json", "--package", "large.tgz"])
    });
}

#[test]
fn fhirpath() {
    refuses([50, 20_000], "100 levels", |workspace, depth| {
        capped(workspace, &["eval", &format!("{}1{}", "(".repeat(depth), ")".repeat(depth))])
    });
    refuses([5, 60], "steps", |workspace, doublings| {
        capped(workspace, &["eval", &format!("'ab'{}.length()", ".select($this + $this)".repeat(doublings))])
    });
    refuses([10, 1_000_000], "100000 values", |workspace, last| {
        capped(workspace, &["eval", &format!("(1).repeat(iif($this < {last}, $this + 1, {{}})).count()")])
    });
}

#[test]
fn a_pattern_that_backtracks() {
    refuses([5, 60], "backtrack", |workspace, length| {
        capped(workspace, &["eval", &format!("'{}'.matches('^(a|aa|(?=a)a)+b')", "a".repeat(length))])
    });
}

#[test]
fn variables_that_multiply() {
    refuses([3, 60], "1 MiB", |workspace, levels| {
        let level = |at: usize| format!("  - {{name: v{}, defaultValue: '${{v{at}}}${{v{at}}}'}}\n", at + 1);
        let variables = format!(
            "variable:\n  - {{name: v0, defaultValue: ab}}\n{}",
            String::from_iter((0..levels).map(level))
        );
        let assert = format!("assert: {{expression: id, operator: notEquals, value: '${{v{levels}}}'}}");
        let server = patient();
        run(workspace, &format!("{variables}test: {{action: [{READ}, {assert}]}}"), &["--url", &server.url()])
    });
}

#[test]
fn pages_without_end_before_a_conditional_write() {
    refuses([3, usize::MAX], "could not be undone", |workspace, pages| {
        let server = Stub::start(move |request| {
            let page: usize = request.target.split("page=").nth(1).map_or(1, |page| page.parse().unwrap());
            let url = format!("http://{}/fhir/Patient?page={}", request.header("Host").unwrap(), page + 1);
            let links =
                Vec::from_iter((page < pages).then(|| serde_json::json!({"relation": "next", "url": url})));
            Reply::json(
                200,
                &serde_json::json!({"resourceType": "Bundle", "type": "searchset", "link": links}),
            )
        });
        let delete = "operation: {type: deleteCondMultiple, resource: Patient, params: '?gender=other'}";
        run(
            workspace,
            &format!("test: {{action: [{delete}, assert: {{response: okay}}]}}"),
            &["--url", &server.url()],
        )
    });
}

#[test]
fn an_mllp_frame() {
    refuses([1, 80], "limit of 67108864 bytes", |workspace, mebibytes| {
        let note = format!("NTE|1||{}\r", "a".repeat(mebibytes << 20));
        let receiver = MllpStub::answering(move |message| framed(acknowledgement("AA", message) + &note));
        let send = r"operation: {type: hl7v2-send, text: 'MSH|^~\&|A||B||20240101||SIU^S12|1|T|2.5.1'}";
        let test = format!("test: {{action: [{send}, assert: {{field: MSA.1, value: AA}}]}}");
        run(workspace, &test, &["--mllp", &receiver.address()])
    });
}
