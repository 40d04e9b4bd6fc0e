use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use assay_database::{Database, Error, ErrorKind, MAX_ROWS, Options};
use assay_spec::database::{MariaDb, PASSWORD};

use super::{Client, Host, Kind, Subject, pieces};

const SERVERS: [Kind; 3] = [Kind::Postgres, Kind::MariaDb, Kind::Odbc];
const BRIEF: Duration = Duration::from_millis(500);

#[track_caller]
fn times_out<T>(kind: Kind, attempt: impl FnOnce() -> Result<T, Error>) {
    let start = Instant::now();
    assert_eq!(attempt().err().map(|error| error.kind), Some(ErrorKind::TimedOut), "{kind:?}");
    assert!(
        (BRIEF / 2..Duration::from_secs(10)).contains(&start.elapsed()),
        "{kind:?} took {:?}",
        start.elapsed()
    );
}

fn port(subject: &Subject) -> u16 {
    match &subject.host {
        Host::Postgres(server) => server.port(),
        Host::MariaDb(server) => server.port(),
        Host::Folder(_) => panic!("SQLite has no port"),
    }
}

fn address_at(subject: &Subject, other_port: u16) -> String {
    subject.address.replacen(&port(subject).to_string(), &other_port.to_string(), 1)
}

/// Passes bytes between the client and the server, but for while it is told to be silent.
fn relay(server: u16, silent: &Arc<AtomicBool>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, silent) = (listener.local_addr().unwrap().port(), Arc::clone(silent));
    let pump = move |mut from: TcpStream, mut to: TcpStream| {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if !silent.load(Ordering::SeqCst) && to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(("127.0.0.1", server)).unwrap();
            for (from, to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                let pump = pump.clone();
                thread::spawn(move || pump(from, to));
            }
        }
    });
    port
}

#[test]
fn a_timeout_stops_the_statement_on_the_server() {
    for subject in Subject::all() {
        let (slow, running) = match subject.kind {
            Kind::Postgres | Kind::Odbc => {
                ("SELECT pg_sleep(600)", "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
            }
            Kind::MariaDb => (
                "SELECT benchmark(1e12, md5('a'))",
                "SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'SELECT benchmark%'",
            ),
            Kind::Sqlite => {
                ("WITH c(n) AS (SELECT 1 UNION ALL SELECT n FROM c) SELECT max(n) FROM c", "SELECT 0")
            }
        };
        let mut client = subject.reader();
        times_out(subject.kind, || client.database.query(&pieces(slow, &[]), BRIEF));
        let has_stopped = (0..100).any(|_| {
            thread::sleep(Duration::from_millis(50));
            client.text(running, &[]) == "0"
        });
        assert!(has_stopped, "{:?}", subject.kind);
    }
}

#[test]
fn a_silent_server_times_out_and_is_tried_again() {
    for subject in Subject::each(&SERVERS) {
        let silent = Arc::new(AtomicBool::new(false));
        let address = address_at(&subject, relay(port(&subject), &silent));
        let mut client = Client::connect(&address, false).unwrap();
        silent.store(true, Ordering::SeqCst);
        times_out(subject.kind, || client.database.query(&pieces("SELECT 1", &[]), BRIEF));
        let options = Options { writable: false, timeout: BRIEF };
        times_out(subject.kind, || Database::connect(&address.parse().unwrap(), &options));
        silent.store(false, Ordering::SeqCst);
        client.gives("SELECT 1", &[], "1");
    }
}

#[test]
fn a_locked_sqlite_file_is_waited_for_until_the_timeout() {
    let subject = Subject::of(Kind::Sqlite).unwrap();
    let (mut writer, mut reader) = (subject.writer(), subject.reader());
    writer.sets("CREATE TABLE t (n); BEGIN EXCLUSIVE; INSERT INTO t VALUES (1)", &[]);
    times_out(Kind::Sqlite, || reader.database.query(&pieces("SELECT * FROM t", &[]), BRIEF));
    writer.sets("COMMIT", &[]);
    reader.gives("SELECT * FROM t", &[], "1");
}

#[test]
fn a_lost_connection_is_reopened() {
    for subject in Subject::each(&SERVERS) {
        let (own_id, end) = match subject.kind {
            Kind::MariaDb => ("connection_id()", "KILL @"),
            _ => ("pg_backend_pid()", "SELECT pg_terminate_backend(@, 5000)"),
        };
        let select = format!("SELECT {own_id}");
        for mut client in [subject.reader(), subject.writer()] {
            let first = client.text(&select, &[]);
            client.gives(&select, &[], &first);
            subject.execute(&end.replace('@', &first));
            assert_ne!(client.text(&select, &[]), first);
        }
        let mut client = subject.writer();
        client.fails(&end.replace('@', own_id), &[], ErrorKind::Unreachable, "onnection");
        client.gives("SELECT 1", &[], "1");
    }
}

#[test]
fn a_failed_login_gives_the_servers_words_and_no_password() {
    for subject in Subject::each(&SERVERS) {
        let error = Client::connect(&subject.address.replace(PASSWORD, "hunter2"), false).err().unwrap();
        let words =
            if subject.kind == Kind::MariaDb { "Access denied" } else { "password authentication failed" };
        assert!(error.message.contains(words) && !error.message.contains("hunter2"), "{error}");
        assert_eq!(error.kind, ErrorKind::Unreachable);

        let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let error = Client::connect(&address_at(&subject, closed), false).err().unwrap();
        assert!(error.kind == ErrorKind::Unreachable && error.message.contains("refused"), "{error}");

        let quoting = if subject.kind == Kind::MariaDb { '`' } else { '"' };
        subject.reader().fails(
            &format!("SELECT {quoting}{PASSWORD}{quoting}"),
            &[],
            ErrorKind::Refused,
            "***",
        );
    }
}

#[test]
fn a_server_is_reached_by_its_unix_socket_and_with_settings() {
    for subject in Subject::each(&[Kind::Postgres, Kind::MariaDb]) {
        let folder = subject.folder().display();
        let (parameters, select, expected) = match subject.kind {
            Kind::Postgres => (
                format!("host={folder}&options=-csearch_path%3Dward"),
                "SELECT inet_client_addr(), current_setting('search_path')",
                "NULL\tward",
            ),
            _ => (format!("socket={folder}/socket"), "SELECT user()", "assay@localhost"),
        };
        Client::connect(&format!("{}?{parameters}", subject.address), false).unwrap().gives(
            select,
            &[],
            expected,
        );
        assert_ne!(subject.reader().text(select, &[]), expected);
    }
}

#[test]
fn an_answer_over_the_limits_is_cut_short() {
    for subject in Subject::each(&[Kind::Postgres, Kind::MariaDb, Kind::Sqlite]) {
        let (rows, megabyte) = match subject.kind {
            Kind::Postgres => ("SELECT generate_series(1, #), @", "repeat('x', 1000000)"),
            Kind::MariaDb => ("SELECT seq, @ FROM seq_1_to_#", "repeat('x', 1000000)"),
            _ => (
                "WITH c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n, @ FROM c LIMIT #",
                "zeroblob(1000000)",
            ),
        };
        let select = |count: usize, value| rows.replace('#', &count.to_string()).replace('@', value);
        let mut client = subject.reader();
        client.fails(&select(2_000_000_000, "0"), &[], ErrorKind::TooLarge, "more than 1000000 rows");
        client.fails(&select(2_000_000_000, megabyte), &[], ErrorKind::TooLarge, "more than 512 MiB");
        assert_eq!(client.sets(&select(MAX_ROWS, "0"), &[])[0].rows.len(), MAX_ROWS);
    }
}

#[test]
fn a_connection_that_is_lost_with_its_transaction_is_not_replaced_unseen() {
    for subject in Subject::each(&[Kind::Postgres, Kind::MariaDb]) {
        let (own_id, end) = match subject.kind {
            Kind::MariaDb => ("SELECT connection_id()", "KILL @"),
            _ => ("SELECT pg_backend_pid()", "SELECT pg_terminate_backend(@, 5000)"),
        };
        let mut client = subject.writer();
        client.sets("CREATE TABLE beds (n int); INSERT INTO beds VALUES (1); BEGIN", &[]);
        subject.execute(&end.replace('@', &client.text(own_id, &[])));
        client.fails("DELETE FROM beds; ROLLBACK", &[], ErrorKind::Unreachable, "open transaction");
        client.gives("SELECT n FROM beds", &[], "1");
    }
}

#[test]
fn mariadb_may_ask_for_ed25519_and_ignore_the_character_set_of_the_handshake() {
    let settings = [
        "--plugin-load-add=auth_ed25519",
        "--skip-character-set-client-handshake",
        "--character-set-server=latin1",
    ];
    let Some(server) = MariaDb::start_with(&settings) else { return };
    server.execute(&format!(
        "CREATE USER ed IDENTIFIED VIA ed25519 USING PASSWORD('{PASSWORD}'); GRANT SELECT ON *.* TO ed"
    ));
    let address = server.url().replace("assay:", "ed:");
    Client::connect(&address, false).unwrap().gives(
        "SELECT _utf8mb4 x'c3ab', char_length('${}')",
        &["ë"],
        "ë\t1",
    );
    let error = Client::connect(&address.replace(PASSWORD, "hunter2"), false).err().unwrap();
    assert!(error.message.contains("Access denied"), "{error}");
}
