//! Throw-away database servers on loopback, for as long as a test holds them.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::{Process, needs};

/// Of the user `assay`, who may do anything.
pub const PASSWORD: &str = "open-sesame-4711";
const ODBC_DRIVER: &str = "PostgreSQL Unicode";

pub struct Postgres {
    programs: PathBuf,
    server: Server,
}

impl Postgres {
    pub fn start() -> Option<Postgres> {
        Postgres::start_with(&[])
    }

    /// With more arguments for the server, which runs in a folder of its own as a user other than root.
    pub fn start_with(arguments: &[&str]) -> Option<Postgres> {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let initdb = needs::program_in("initdb", versions.map(|version| version.path().join("bin")))?;
        let programs = initdb.canonicalize().ok()?.parent()?.to_owned();
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        fs::write(folder.path().join("password"), PASSWORD).expect("the folder is writable");
        output_of(
            unprivileged(&initdb, folder.path()).args(["-D", "data", "-U", "assay", "--no-sync"]).args([
                "--pwfile=password",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C",
            ]),
        );
        let launch = |folder: &Path, port: u16| {
            let mut command = unprivileged(&programs.join("postgres"), folder);
            command.args([
                "-D",
                "data",
                "-F",
                "-h",
                "127.0.0.1",
                "-p",
                &port.to_string(),
                "-c",
                "timezone=UTC",
                "-k",
            ]);
            command.arg(folder).args(arguments);
            command
        };
        let server = Server::start(folder, launch, |folder, port| psql(&programs, folder, port, "SELECT 1"));
        Some(Postgres { programs, server })
    }

    pub fn port(&self) -> u16 {
        self.server.port
    }

    /// Holds the server's Unix socket.
    pub fn folder(&self) -> &Path {
        self.server.folder.path()
    }

    pub fn url(&self) -> String {
        format!("postgres://assay:{PASSWORD}@127.0.0.1:{}/postgres", self.port())
    }

    /// The address through PostgreSQL's ODBC driver.
    pub fn odbc(&self) -> Option<String> {
        needs::odbc_driver(ODBC_DRIVER)?;
        let place = format!("Server=127.0.0.1;Port={};Database=postgres", self.port());
        Some(format!("odbc:Driver={{{ODBC_DRIVER}}};{place};Uid=assay;Pwd={PASSWORD};CommLog=0"))
    }

    /// Runs statements with the database's own client, and returns its rows with tabs between the values.
    pub fn execute(&self, sql: &str) -> String {
        output_of(&mut psql(&self.programs, self.folder(), self.port(), sql))
    }
}

impl Drop for Postgres {
    /// Killing the server outright would leave its children and its shared memory.
    fn drop(&mut self) {
        let id = self.server.process.id().to_string();
        let stopped =
            unprivileged(&self.programs.join("pg_ctl"), self.folder()).args(["kill", "QUIT", &id]).status();
        if stopped.is_ok_and(|status| status.success()) {
            let _ = self.server.process.wait();
        }
    }
}

fn psql(programs: &Path, folder: &Path, port: u16, sql: &str) -> Command {
    let mut command = Command::new(programs.join("psql"));
    command.env("PGPASSWORD", PASSWORD).env("PGCLIENTENCODING", "UTF8").arg("-h").arg(folder);
    command.args(["-XqAt", "-F", "\t", "-P", "null=NULL", "-U", "assay", "-d", "postgres"]);
    command.args(["-p", &port.to_string(), "-c", sql]);
    command
}

pub struct MariaDb {
    server: Server,
}

impl MariaDb {
    pub fn start() -> Option<MariaDb> {
        MariaDb::start_with(&[])
    }

    /// With more arguments for the server.
    pub fn start_with(arguments: &[&str]) -> Option<MariaDb> {
        let program = needs::program_in("mariadbd", ["/usr/sbin".into()])?;
        ["mariadb-install-db", "mariadb"].into_iter().try_for_each(needs::program)?;
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        let setup = format!(
            "CREATE DATABASE assay CHARACTER SET utf8mb4;\nCREATE USER assay IDENTIFIED BY '{PASSWORD}';\n\
             GRANT ALL ON *.* TO assay WITH GRANT OPTION;\n"
        );
        fs::write(folder.path().join("setup.sql"), setup).expect("the folder is writable");
        let in_folder = |program: &Path, folder: &Path| {
            let mut command = unprivileged(program, folder);
            let path = folder.display();
            command.args(["--no-defaults", &format!("--datadir={path}/data"), &format!("--tmpdir={path}")]);
            command.args([
                "--innodb-log-file-size=4M",
                "--innodb-flush-log-at-trx-commit=0",
                "--skip-name-resolve",
            ]);
            command
        };
        output_of(in_folder(Path::new("mariadb-install-db"), folder.path()).arg("--skip-test-db"));
        let launch = |folder: &Path, port: u16| {
            let mut command = in_folder(&program, folder);
            let path = folder.display();
            command.args([format!("--socket={path}/socket"), format!("--init-file={path}/setup.sql")]);
            command.args(["--bind-address=127.0.0.1", &format!("--port={port}")]).args(arguments);
            command
        };
        Some(MariaDb { server: Server::start(folder, launch, |folder, _| mariadb(folder, "SELECT 1")) })
    }

    pub fn port(&self) -> u16 {
        self.server.port
    }

    /// Holds the server's Unix socket, `socket`.
    pub fn folder(&self) -> &Path {
        self.server.folder.path()
    }

    pub fn url(&self) -> String {
        format!("mariadb://assay:{PASSWORD}@127.0.0.1:{}/assay", self.port())
    }

    /// Runs statements with the database's own client, and returns its rows with tabs between the values.
    pub fn execute(&self, sql: &str) -> String {
        output_of(&mut mariadb(self.folder(), sql))
    }
}

fn mariadb(folder: &Path, sql: &str) -> Command {
    let mut command = Command::new("mariadb");
    command.args(["--no-defaults", "--default-character-set=utf8mb4", "-BNr", "-u", "assay", "-D", "assay"]);
    command.arg(format!("--password={PASSWORD}")).arg("-S").arg(folder.join("socket")).args(["-e", sql]);
    command
}

struct Server {
    process: Process,
    port: u16,
    folder: TempDir,
}

impl Server {
    fn start(
        folder: TempDir,
        launch: impl Fn(&Path, u16) -> Command,
        probe: impl Fn(&Path, u16) -> Command,
    ) -> Server {
        let log = folder.path().join("log");
        let give_up = Instant::now() + Duration::from_secs(120);
        // Another test can take the port before the server does.
        for _ in 0..3 {
            let free = TcpListener::bind("127.0.0.1:0").and_then(|listener| listener.local_addr());
            let port = free.expect("loopback has a free port").port();
            let said = File::create(&log).expect("the folder is writable");
            let mut command = launch(folder.path(), port);
            command.stdout(said.try_clone().expect("the file can be shared")).stderr(said);
            let mut process = Process::start(&mut command);
            while Instant::now() < give_up && process.try_wait().is_ok_and(|ended| ended.is_none()) {
                if probe(folder.path(), port).output().is_ok_and(|output| output.status.success()) {
                    return Server { process, port, folder };
                }
                thread::sleep(Duration::from_millis(50));
            }
        }
        panic!("the server did not start:\n{}", fs::read_to_string(log).unwrap_or_default())
    }
}

/// Neither server runs as root. For root, the folder and the command are given to `nobody`.
fn unprivileged(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder);
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        use std::os::unix::process::CommandExt;

        const NOBODY: u32 = 65534;
        if tempfile::tempfile().and_then(|file| file.metadata()).is_ok_and(|made| made.uid() == 0) {
            chown(folder, Some(NOBODY), Some(NOBODY)).expect("root can give a folder away");
            command.uid(NOBODY).gid(NOBODY);
        }
    }
    command
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}"));
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success(),
        "{command:?} failed:\n{printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    printed.trim_end_matches('\n').to_owned()
}
