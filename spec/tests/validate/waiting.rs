//! A registry or terminology server that takes a request and never answers.

use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use assay_spec::{Reply, Stub};

use crate::registry::registry_with;
use crate::terminology::{coded, workspace};
use crate::validated::{Validated, command};

const GUIDE: &str = "test.guide#1.0.0";

/// The receiver hears of each request.
fn hanging() -> (Stub, Receiver<()>) {
    let (tell, asked) = mpsc::channel();
    let stub = Stub::bare(move |_| {
        let _ = tell.send(());
        loop {
            thread::park();
        }
    });
    (stub, asked)
}

/// A registry that answers, and whose archive is at this address.
fn pointing_to(address: String) -> Stub {
    registry_with(vec![(GUIDE, Vec::new())], move |dist| dist["tarball"] = address.clone().into())
}

#[test]
fn the_timeout_ends_each_wait() {
    let (hung, _) = hanging();
    let registry = pointing_to(hung.url());
    for (arguments, code) in [
        (format!("--terminology-server {}", hung.url()), 0),
        (format!("--package {GUIDE} --registry {}", hung.url()), 2),
        (format!("--package {GUIDE} --registry {}", registry.url()), 2),
    ] {
        let workspace = workspace();
        let mut validate = command(&workspace, &format!("validate p.json -v --timeout 1s {arguments}"));
        let validated = Validated::from(validate.env("ASSAY_OFFLINE", "0").output().unwrap());
        validated.exits(code).says("timeout of 1s");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_each_wait_and_the_assert_is_a_skip() {
    let (hung, asked) = hanging();
    let registry = pointing_to(hung.url());
    let server = Stub::start(|_| Reply::of(200, "application/fhir+json", coded()));
    for arguments in [
        format!("--offline --terminology-server {}", hung.url()),
        format!("--registry {}", hung.url()),
        format!("--registry {}", registry.url()),
    ] {
        let workspace = workspace();
        workspace.write("suite/suite.yaml", format!("packages: ['{GUIDE}']"));
        let all =
            format!("run suite --report-json report.json --timeout 10m --url {} {arguments}", server.url());
        let child = command(&workspace, &all).env("ASSAY_OFFLINE", "0").spawn().unwrap();
        asked.recv().unwrap();
        let kill = format!("kill -INT {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let finished = workspace.finished(child.wait_with_output().unwrap());
        assert_eq!((finished.code, finished.action_results()), (130, vec!["pass", "skip"]), "{finished:?}");
    }
}
