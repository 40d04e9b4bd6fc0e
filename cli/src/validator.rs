//! Making a validator, and connecting it to the terminology server that the user names.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use assay_definitions::Definitions;
use assay_packages::{Package, PackageSet, Reference, Store};
use assay_record::is_secret_name;
use assay_runner::Server;
use assay_script::parse_duration;
use assay_transport::Request;
use assay_validator::{Options, TerminologyClient, TerminologyResponse, TerminologyServer, Validator};
use clap::Args;
use sha2::{Digest, Sha256};

use crate::server::{ServerArgs, Servers, Unrecorded};
use crate::{CommonArgs, UsageError, packages, warn};

const FHIR_JSON: &str = "application/fhir+json";

#[derive(Args)]
pub struct TerminologyArgs {
    /// A FHIR server to ask about codes that no package defines. Without one, no code is sent anywhere
    #[arg(long, value_name = "URL", env = "ASSAY_TERMINOLOGY_SERVER", hide_env_values = true)]
    terminology_server: Option<String>,
}

impl TerminologyArgs {
    pub fn is_given(&self) -> bool {
        self.terminology_server.is_some()
    }

    pub fn or(&self, other: Option<String>) -> TerminologyArgs {
        TerminologyArgs { terminology_server: self.terminology_server.clone().or(other) }
    }
}

/// For a command that runs no script.
#[derive(Args)]
pub struct ValidatorArgs {
    /// Profiles and terminology to load, with their dependencies; repeatable
    #[arg(long = "package", value_name = "ID#VERSION|FILE|DIR")]
    packages: Vec<PathBuf>,

    #[command(flatten)]
    terminology: TerminologyArgs,

    /// A preset, for its terminologyServer and timeout
    #[arg(short = 'P', long, value_name = "NAME|FILE", env = "ASSAY_PRESET")]
    preset: Option<PathBuf>,

    /// The longest to wait for the terminology server or the registry [default: 30s]
    #[arg(long, value_name = "DURATION", env = "ASSAY_TIMEOUT", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

/// By default, of validators that ask no server.
#[derive(Default)]
pub struct Maker {
    terminology: Option<Arc<TerminologyClient>>,
    /// Why the terminology server first could not be asked.
    pub outage: Arc<OnceLock<String>>,
}

impl Maker {
    pub fn new(
        args: &TerminologyArgs,
        servers: &mut Servers<'_>,
        common: &CommonArgs,
        keeps_answers: bool,
    ) -> Result<Maker, UsageError> {
        let server = servers.terminology(args.terminology_server.as_deref())?;
        let client = |server: Server| {
            let cache = common
                .store
                .cache_folder("terminology")
                .filter(|_| keeps_answers)
                .map(|folder| folder.join(own_folder(&server)));
            let client = Unrecorded::new(server, servers.timeout(), servers.interrupt.clone());
            Arc::new(TerminologyClient::new(Arc::new(client), cache))
        };
        let terminology = server.map(client);
        Ok(Maker {
            outage: terminology.as_ref().map(|client| client.outage()).unwrap_or_default(),
            terminology,
        })
    }

    pub fn make(&self, definitions: Definitions, options: Options) -> Validator {
        let validator = Validator::new(Arc::new(definitions), options);
        match &self.terminology {
            Some(client) => validator.with_terminology_client(Arc::clone(client)),
            None => validator,
        }
    }
}

/// A header can choose a tenant or a language, and with that the answers.
fn own_folder(server: &Server) -> String {
    let mut digest = Sha256::new_with_prefix(&server.base);
    for (name, value) in server.headers.iter().filter(|(name, _)| !is_secret_name(name)) {
        digest.update(format!("\n{name}: {value}"));
    }
    format!("{:.32x}", digest.finalize())
}

impl TerminologyServer for Unrecorded {
    fn send_batch(&self, bundle_json: &str) -> Result<TerminologyResponse, String> {
        ask(self, Request::new("POST", &self.server.base).with_body(FHIR_JSON, bundle_json.to_owned()))
    }

    fn get(&self, address: &str) -> Result<TerminologyResponse, String> {
        ask(self, Request::new("GET", format!("{}/{address}", self.server.base)))
    }
}

fn ask(client: &Unrecorded, request: Request) -> Result<TerminologyResponse, String> {
    let answer = client.ask(request.with_header("Accept", FHIR_JSON), None);
    let response = answer.map_err(|failure| format!("{}: {failure}", client.server.base))?;
    Ok(TerminologyResponse { status: response.status, json: String::from_utf8_lossy(&response.body).into() })
}

impl ValidatorArgs {
    pub fn open(&self, common: &CommonArgs) -> Result<(Store, Maker), UsageError> {
        let args = ServerArgs::with_no_server(self.preset.clone(), self.timeout);
        let preset = args.preset()?;
        let mut servers = Servers::new(&args, &preset);
        let maker = Maker::new(&self.terminology, &mut servers, common, true)?;
        servers.warnings.iter().chain(&servers.insecure).for_each(warn);
        Ok((common.store.store(&servers)?, maker))
    }

    /// `given`, then those of `--package`, with all that they need. Warns of what is broken or missing.
    pub fn gather(
        &self,
        store: &Store,
        mut given: Vec<Arc<Package>>,
        wanted: &[Reference],
    ) -> Result<PackageSet, UsageError> {
        given.extend(packages::open_all(store, &self.packages)?);
        packages::faults(&given).for_each(warn);
        let set = store.gather(given, wanted);
        set.describe_missing().into_iter().for_each(warn);
        Ok(set)
    }
}
