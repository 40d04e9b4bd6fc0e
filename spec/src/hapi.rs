//! HAPI FHIR's JPA server, on loopback, for as long as a test holds it.

use std::io::{BufRead, BufReader, Read, Seek};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::needs;

pub struct Hapi {
    pub url: String,
    process: Child,
}

impl Hapi {
    /// An empty server. A lenient one takes any id and does not check references.
    pub fn start(fhir_version: &str, lenient: bool) -> Option<Hapi> {
        let peer = needs::shared("peers/peer")?;
        ["java", "mvn", "python3", "curl"].into_iter().try_for_each(needs::program)?;
        // A pipe that nobody reads would freeze the server.
        let mut log = tempfile::tempfile().expect("a temporary file can be made");
        let mut command = Command::new("python3");
        command.arg(peer).args(["fhir", "--fhir-version", fhir_version]).args(lenient.then_some("--lenient"));
        command.stdout(Stdio::piped()).stderr(log.try_clone().expect("the file can be shared"));
        let mut hapi = Hapi { url: String::new(), process: command.spawn().expect("the launcher starts") };
        let mut lines = BufReader::new(hapi.process.stdout.as_mut().expect("its output is piped")).lines();
        let ready = lines.find_map(|line| Some(line.ok()?.strip_prefix("ready ")?.to_owned()));
        hapi.url = ready.unwrap_or_else(|| {
            let mut said = String::new();
            let _ = log.rewind().and_then(|()| log.read_to_string(&mut said));
            panic!("HAPI did not start:\n{said}")
        });
        Some(hapi)
    }

    /// Asks through curl, so that Assay is not its own witness.
    pub fn request(&self, method: &str, path: &str, body: Option<&Value>) -> Value {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--noproxy", "*", "--request", method, &format!("{}/{path}", self.url)]);
        curl.args(["-H", "Cache-Control: no-cache", "-H", "Accept: application/fhir+json"]);
        if let Some(body) = body {
            curl.args(["-H", "Content-Type: application/fhir+json", "--data-raw", &body.to_string()]);
        }
        serde_json::from_slice(&curl.output().expect("curl starts").stdout).expect("HAPI answers in JSON")
    }
}

impl Drop for Hapi {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
