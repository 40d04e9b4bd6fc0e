//! Connections, and servers that are dead, slow to start, or hung.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use assay_spec::{Reply, Stub};

use crate::support::*;

fn five_scripts(url: &str) -> Folder {
    let folder = Folder::default();
    (0..5).for_each(|number| folder.script(&format!("{number}.json"), script((0..4).map(|_| read(url)))));
    folder
}

#[test]
fn connections_are_reused_across_scripts() {
    let server = server();
    five_scripts("Patient/a").run_on(&server, &[]).exits(0);
    assert_eq!(server.lines().len(), 20);
    assert!(server.connections() < 5, "{}", server.connections());
}

#[test]
fn a_server_may_close_each_connection() {
    let server = Stub::start(|request| answer(request).header("Connection", "close"));
    five_scripts("Patient/a").run_on(&server, &[]).exits(0);
    assert!(server.connections() >= 20);
}

#[test]
fn a_connection_that_the_server_closed_while_it_was_idle_is_replaced() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (host, closed) = (listener.local_addr().unwrap().to_string(), Counter::default());
    let counter = closed.clone();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten().take(2) {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n").unwrap();
            drop(stream);
            counter.add();
        }
    });
    // The script is kept busy here until the other server has closed its connection.
    let waiting = Stub::start(move |_| Reply::empty(if closed.reaches(1) { 200 } else { 500 }));
    let closing = || read(&format!("http://{host}/Patient/a"));
    Folder::with(script([closing(), read("Patient/a"), closing()]))
        .run_on(&waiting, &["--allow-host", &host])
        .exits(0);
}

#[test]
fn a_dead_server_is_asked_once_and_reported_once() {
    let server = Stub::bare(|_| Reply::hang_up());
    let run = five_scripts("Patient/a")
        .run_on(&server, &[])
        .exits(3)
        .shows("5 scripts not run")
        .hides("resourceType");
    assert_eq!(run.script_results(), ["error"; 5]);
    assert_eq!((run.times_shown("ERROR"), server.connections()), (1, 1));
}

#[test]
fn a_refused_connection_names_the_way_to_wait() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let run = five_scripts("Patient/a").run(&["suite", "--url", &format!("http://{address}/fhir")]);
    assert_eq!(run.exits(3).shows("cannot connect").shows("--wait-for-server").times_shown("ERROR"), 1);
}

#[test]
fn wait_for_server_asks_until_it_is_up() {
    let asked = Counter::default();
    let server = Stub::bare(move |_| match asked.add() {
        1 => Reply::hang_up(),
        2 => Reply::empty(503),
        _ => Reply::capabilities("4.0.1"),
    });
    Folder::with(reading("Patient/a"))
        .run_on(&server, &["--wait-for-server", "5m"])
        .exits(0)
        .hides("warning");
}

#[test]
fn a_server_that_never_comes_up_is_an_error_and_is_not_tested() {
    let server = Stub::bare(|_| Reply::empty(503));
    let run = five_scripts("Patient/a").run_on(&server, &["--wait-for-server", "300ms"]);
    assert_eq!(run.exits(3).shows("did not come up").times_shown("ERROR"), 1);
    assert!(server.lines().iter().all(|line| line == "GET metadata"));
}

#[test]
fn a_request_that_hangs_meets_the_timeout_and_the_run_goes_on() {
    let server =
        Stub::start(|request| if request.target == "hang" { never_answer() } else { answer(request) });
    let folder = Folder::with(reading("hang"));
    folder.script("b.json", reading("Patient/a"));
    let run = folder.run_on(&server, &["--timeout", "5s"]).exits(3).shows("timeout of 5s").shows("--timeout");
    assert_eq!(run.script_results(), ["error", "pass"]);
}

#[test]
fn a_server_that_has_hung_is_not_waited_for_again_and_again() {
    let asked = Counter::default();
    let server =
        Stub::bare(move |_| if asked.add() == 1 { Reply::capabilities("4.0.1") } else { never_answer() });
    let run = five_scripts("Patient/a").run_with(&format!("url: {}\ntimeout: 1", server.url()), &[]).exits(3);
    assert_eq!((run.script_results(), run.times_shown("ERROR")), (vec!["error"; 5], 1));
    assert!(server.lines().len() < 5, "{:?}", server.lines());
}

#[test]
fn another_hosts_timeouts_are_not_held_against_the_server() {
    let (server, hung) = (server(), Stub::bare(|_| never_answer()));
    let tests = ["a", "b"].map(|name| test(name, [read(&format!("{}/Patient/a", hung.url()))]));
    Folder::with(script_of(tests))
        .run_on(&server, &["--allow-host", &hung.host(), "--timeout", "1s"])
        .exits(3);
    assert_eq!(server.lines(), [""; 0]);
}
