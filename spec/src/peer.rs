//! The tools of `../shared/peers`, which are other people's.

use std::io::{BufRead, BufReader, Read, Seek};
use std::process::{Command, Stdio};

use crate::{Process, needs};

/// A server on loopback, for as long as a test holds it.
pub struct Peer {
    pub address: String,
    process: Process,
}

impl Peer {
    pub fn command(arguments: &[&str]) -> Option<Command> {
        let launcher = needs::shared("peers/peer")?;
        ["java", "mvn", "python3"].into_iter().try_for_each(needs::program)?;
        let mut command = Command::new("python3");
        // HAPI keeps a counter in its working folder.
        command.arg(launcher).args(arguments).current_dir(std::env::temp_dir());
        Some(command)
    }

    pub fn start(arguments: &[&str]) -> Option<Peer> {
        Peer::command(arguments).map(Peer::serving)
    }

    /// The command must print `ready ADDRESS`.
    pub fn serving(mut command: Command) -> Peer {
        // A pipe that nobody reads would freeze the server.
        let mut log = tempfile::tempfile().expect("a temporary file can be made");
        command.stdout(Stdio::piped()).stderr(log.try_clone().expect("the file can be shared"));
        let mut peer = Peer { address: String::new(), process: Process::start(&mut command) };
        let mut lines = BufReader::new(peer.process.stdout.as_mut().expect("its output is piped")).lines();
        let ready = lines.find_map(|line| Some(line.ok()?.strip_prefix("ready ")?.to_owned()));
        peer.address = ready.unwrap_or_else(|| {
            let mut said = String::new();
            let _ = log.rewind().and_then(|()| log.read_to_string(&mut said));
            panic!("{command:?} did not start:\n{said}")
        });
        peer
    }

    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    pub fn port(&self) -> &str {
        let after_host = self.address.rsplit(':').next().unwrap_or_default();
        after_host.split('/').next().unwrap_or_default()
    }
}
