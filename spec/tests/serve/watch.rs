use std::fs::File;
use std::time::{Duration, Instant};

use assay_spec::{Reply, Stub, Workspace};

use crate::Process;

fn script(id: &str, more: &str) -> String {
    format!(
        "resourceType: TestScript\n{more}\ntest: {{action: [operation: {{type: read, url: {id}}}, assert: {{response: okay}}]}}"
    )
}

#[test]
fn only_what_a_change_touches_runs_again() {
    let (workspace, server) = (Workspace::default(), Stub::start(|_| Reply::empty(200)));
    workspace.write("s/a.yaml", script("a", "fixture: {id: f, resource: f.json}"));
    workspace.write("s/f.json", "{}");
    workspace.write("s/b.yaml", script("b", "variable: {name: v, generate: {file: {path: data.txt}}}"));
    workspace.write("s/data.txt", "1");
    workspace.write("p.yaml", format!("url: {}", server.url()));
    let log = File::create(workspace.path().join("log")).unwrap();
    let mut command =
        workspace.assay(&["run", "s", "-P", "p.yaml", "--watch", "--report-html", "s/report.html"]);
    let _process = Process::start(command.stdout(log.try_clone().unwrap()).stderr(log));
    let (mut rounds, mut seen) = (0, 0);
    let mut reads = || {
        rounds += 1;
        let started = Instant::now();
        while workspace.read("log").matches("Watching for changes").count() < rounds {
            assert!(started.elapsed() < Duration::from_secs(60), "{}", workspace.read("log"));
            std::thread::sleep(Duration::from_millis(20));
        }
        let new = server.lines().split_off(std::mem::replace(&mut seen, server.lines().len()));
        new.iter()
            .filter_map(|line| line.strip_prefix("GET "))
            .filter(|it| *it != "metadata")
            .collect::<String>()
    };
    assert_eq!(reads(), "ab");
    for (file, content, expected) in [
        ("s/f.json", "{ }".to_owned(), "a"),
        ("s/data.txt", "22".to_owned(), "b"),
        ("s/c.yaml", script("c", ""), "c"),
        ("s/c.yaml", script("'${nobody}'", ""), ""),
        ("p.yaml", "urll: x".to_owned(), ""),
        ("p.yaml", format!("url:  {}", server.url()), "ab"),
    ] {
        workspace.write(file, content);
        assert_eq!(reads(), expected, "{file}: {}", workspace.read("log"));
    }
    let log = workspace.read("log");
    assert!(log.contains("variable-unknown"), "{log}");
    assert!(log.contains("unknown key `urll`"), "{log}");
}
