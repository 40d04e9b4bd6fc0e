//! `--jobs`. A stub that holds one script's answer back shows what the others may do meanwhile.

use assay_spec::{Reply, Stub};
use serde_json::Value;

use crate::support::*;

/// Runs the scripts, and `z`, which reads `Patient/free`. `Patient/held` is answered only once that has been asked.
fn order_of_requests(scripts: impl IntoIterator<Item = (&'static str, Value)>) -> Vec<String> {
    let folder = Folder::default();
    scripts.into_iter().for_each(|(name, script)| folder.script(name, script));
    folder.script("z.json", reading("Patient/free"));
    let arrived = Counter::default();
    let server = Stub::start(move |request| {
        if matches!(request.target.as_str(), "Patient/held" | "Patient/free") {
            arrived.add();
            return Reply::empty(if arrived.reaches(2) { 200 } else { 500 });
        }
        answer(request)
    });
    let run = folder.run_on(&server, &["--jobs", "2", "--disposable"]).exits(0);
    assert!(run.paths().is_sorted(), "{:?}", run.paths());
    server.lines().into_iter().filter(|line| line != "GET Patient/held").collect()
}

#[test]
fn independent_scripts_run_at_once_and_are_reported_in_order() {
    let slow = script([read("Patient/held"), update(patient("a", "male"))]);
    let order = order_of_requests([("a.json", slow), ("b.json", script([delete("Patient/b")]))]);
    assert_eq!(order, ["DELETE Patient/b", "GET Patient/free", "PUT Patient/a"]);
}

#[test]
fn scripts_that_share_a_written_id_stay_together_and_in_order() {
    for (second, line) in [(delete("Patient/a"), "DELETE Patient/a"), (read("Patient/a"), "GET Patient/a")] {
        let slow = script([read("Patient/held"), update(patient("a", "male"))]);
        let order = order_of_requests([("a.json", slow), ("b.json", script([second]))]);
        assert_eq!(order, ["GET Patient/free", "PUT Patient/a", line]);
    }
}

#[test]
fn a_script_that_loads_data_finishes_before_any_other_starts() {
    let load = script((0..20).map(|_| read("Patient/load")));
    let order = order_of_requests([("_LoadResources.json", load), ("a.json", reading("Patient/held"))]);
    assert_eq!(order[..20], ["GET Patient/load"; 20]);
}

#[test]
fn nothing_runs_beside_a_script_that_the_manifest_lists_as_alone() {
    let (folder, server) = (Folder::default(), server());
    for name in ["a", "b", "c"] {
        folder.script(&format!("{name}.json"), script((0..20).map(|_| read(&format!("Patient/{name}")))));
    }
    folder.write("suite/suite.yaml", "scripts: {alone: [b]}");
    folder.run_on(&server, &["--jobs", "3"]).exits(0);
    assert!(server.lines().len() == 60 && server.lines().is_sorted(), "{:?}", server.lines());
}

#[test]
fn by_default_scripts_run_one_at_a_time() {
    let (folder, server) = (Folder::with(script((0..20).map(|_| read("Patient/a")))), server());
    folder.script("b.json", script((0..20).map(|_| read("Patient/b"))));
    folder.run_on(&server, &[]).exits(0);
    assert_eq!(server.lines(), [["GET Patient/a"; 20], ["GET Patient/b"; 20]].concat());
}
