//! Runs through a proxy that spoils one answer: no hang, no panic, no pass that was not earned, and every report.
//!
//! The asserts are those that an empty or foreign answer would satisfy, if it were taken for a true one.

#[cfg(unix)]
mod files;
mod http;
#[cfg(unix)]
mod limits;
mod mllp;
mod proxy;

use std::thread;
use std::time::{Duration, Instant};

use assay_spec::{Finished, Workspace};
use proxy::{HARMS, Harm, Point, Proxy};

const POINTS: usize = 200;
const AT_ONCE: usize = 4;
const HANG: Duration = Duration::from_secs(60);
const REPORTS: [&str; 3] = ["--report-junit=r.xml", "--report-html=r.html", "--report-xlsx=r.xlsx"];

/// `run` does one run and checks it, and gives how many exchanges there were.
fn at_seeded_points(run: impl Fn(Option<Point>) -> usize + Sync) {
    let (exchanges, mut random) = (run(None), fastrand::Rng::with_seed(1));
    let point = |at| Point {
        exchange: random.usize(..exchanges),
        harm: HARMS[at % HARMS.len()],
        share: random.f64(),
    };
    let points = Vec::from_iter((0..POINTS).map(point));
    thread::scope(|scope| {
        for points in points.chunks(POINTS / AT_ONCE) {
            scope.spawn(|| points.iter().for_each(|&point| _ = run(Some(point))));
        }
    });
}

/// Each test's name is in its requests.
fn run_through(proxy: &Proxy, point: Option<Point>, script: &str, arguments: &[&str]) -> Finished {
    let workspace = Workspace::default();
    workspace.write("script.yaml", script);
    let is_endless = point.is_some_and(|point| matches!(point.harm, Harm::Stall | Harm::Drip));
    let timeout = if is_endless { "300ms" } else { "2s" };
    let is_harmless = point.is_none_or(|point| point.harm == Harm::Trickle);
    let timeout = if is_harmless { "30s" } else { timeout };
    let mut command =
        workspace.command(&[&["script.yaml", "--timeout", timeout], &REPORTS[..], arguments].concat());
    let (started, mut child) = (Instant::now(), command.spawn().unwrap());
    while child.try_wait().unwrap().is_none() {
        if started.elapsed() > HANG {
            child.kill().unwrap();
        }
        thread::sleep(Duration::from_millis(5));
    }
    let run = workspace.finished(child.wait_with_output().unwrap());
    let context = format!("{point:?}\n{}", run.console);

    assert!([0, 1, 3].contains(&run.code), "{context}");
    assert!(!is_harmless || run.code == 0, "{context}");
    for file in ["r.xml", "r.html", "r.xlsx"] {
        assert!(workspace.path().join(file).metadata().is_ok_and(|it| it.len() > 0), "{file}: {context}");
    }
    for test in run.tests().filter(|test| test["result"] == "pass" || test["result"] == "warning") {
        let name = test["name"].as_str().unwrap();
        assert!(proxy.has_answered(name), "{name} passed with no true answer: {context}");
    }
    assert!(run.code != 0 || run.test_results().iter().all(|result| *result == "pass"), "{context}");
    run
}
