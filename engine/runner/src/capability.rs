//! What a CapabilityStatement claims.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use assay_fhir::{Document, FhirVersion, Format, Node};
use assay_record::{ExchangeId, NoticeKind, Verdict};
use assay_script::{Feature, Interaction, Need, Operation, ResourceKey};
use bytes::Bytes;

use crate::claims::claims;
use crate::http::url;
use crate::outcome::Outcome;
use crate::payload::{Author, Payload};
use crate::run::Run;
use crate::world::{Caller, Exchange};

const WAIT_INTERVAL: Duration = Duration::from_millis(200);

/// A server's answer to `GET metadata`, which may not have been a CapabilityStatement.
pub(crate) struct Statement {
    pub version: Option<FhirVersion>,
    /// The answer was a 404 that no FHIR server wrote.
    pub is_astray: bool,
    answer: (Bytes, ExchangeId),
    document: Option<Document>,
    features: OnceLock<BTreeSet<String>>,
}

impl Statement {
    pub fn read(run: &Run<'_, '_>, caller: Caller<'_>) -> Result<Statement, Outcome> {
        let exchange = wait_for_metadata(run, caller)?;
        let text = exchange.received.text().ok().filter(|_| exchange.response.is_success());
        // Its version is what we are here to learn, so no version's definitions can read it.
        let document = text.and_then(|text| Document::parse_untyped(text, Format::sniff(text)?).ok());
        let document =
            document.filter(|document| document.root().resource_type() == Some("CapabilityStatement"));
        let stated = document.as_ref().and_then(|document| document.root().child_value("fhirVersion"));
        let version = stated.and_then(|stated| stated.parse().ok());
        let base = &caller.server.base;
        let is_astray = is_astray(&exchange);
        let warning = match (caller.server.fhir_version, version, stated) {
            (None, ..) if is_astray => Some(format!(
                "{base} may be no FHIR server's base address, which often ends in /fhir ({})",
                exchange.describe()
            )),
            (Some(given), Some(own), _) if given != own => {
                Some(format!("{base} says that it is FHIR {own}; its data is read as {given}, as you asked"))
            }
            (None, None, Some(unknown)) => Some(format!(
                "{base} is FHIR {unknown}, for which Assay has no definitions; name the nearest with --fhir-version"
            )),
            (None, None, None) => Some(format!(
                "{base} does not say which version of FHIR it is ({}); name it with --fhir-version if it is not the suite's or 4.0",
                exchange.describe()
            )),
            _ => None,
        };
        warning.into_iter().for_each(|warning| run.notice(None, NoticeKind::Warning, warning));
        let answer = (exchange.received.bytes.clone(), exchange.id);
        Ok(Statement { version, is_astray, answer, document, features: OnceLock::new() })
    }

    pub fn payload(&self, version: FhirVersion) -> Payload {
        Payload::new(self.answer.0.clone(), Author::Server(self.answer.1), version)
    }

    /// The features that another statement demands and this one does not claim; nothing if there is no statement.
    pub fn lacks(&self, demanded: Node<'_>) -> Option<Vec<String>> {
        let claimed = self.features()?;
        Some(features(demanded).into_iter().filter(|feature| !claimed.contains(feature)).collect())
    }

    /// The first feature that a request uses and the statement does not claim.
    pub fn unclaimed(&self, operation: &Operation, relative_url: &str) -> Option<String> {
        let claimed = self.features()?;
        let (path, query) = url::split_query(relative_url);
        let resource_type = path.split('/').next().filter(|first| ResourceKey::is_type(first));
        let interaction = match operation.interaction {
            Interaction::Search { .. } if resource_type.is_some() => "search-type",
            Interaction::Search { .. } => "search-system",
            Interaction::History { .. } => {
                ["history-system", "history-type", "history-instance"][path.matches('/').count().min(2)]
            }
            Interaction::Bundle => &operation.code,
            Interaction::Named | Interaction::Operation => {
                path.rsplit('/').next().filter(|last| last.starts_with('$'))?
            }
            // Scripts also use these codes for addresses that are not FHIR's, of which no statement speaks.
            _ if resource_type.is_none() => return None,
            Interaction::Read => "read",
            Interaction::VersionRead => "vread",
            Interaction::Create => "create",
            Interaction::Update => "update",
            Interaction::Patch => "patch",
            Interaction::Delete => "delete",
            _ => return None,
        };
        let names = url::parameters(query).filter_map(|(name, _)| name.split([':', '.']).next());
        let parameters =
            names.filter(|name| interaction == "search-type" && !name.starts_with('_')).map(search_parameter);
        let mut used = [interaction.to_owned()].into_iter().chain(parameters);
        let unclaimed =
            used.find(|used| !claimed.contains(&feature(resource_type, used)) && !claimed.contains(used))?;
        Some(feature(resource_type, &unclaimed))
    }

    /// Whether it rules the need out. A server that says nothing of itself rules out only other versions.
    pub fn rules_out(&self, need: &Need, version: FhirVersion) -> bool {
        let root = self.document.as_ref().map(Document::root).filter(|root| root.child("rest").is_some());
        !need.features.iter().any(|feature| match feature {
            Feature::Version(wanted) => *wanted == version,
            _ => root.is_none_or(|root| claims(root, feature)),
        })
    }

    fn features(&self) -> Option<&BTreeSet<String>> {
        let document = self.document.as_ref()?;
        // A statement that lists nothing says nothing about what is missing.
        Some(self.features.get_or_init(|| features(document.root()))).filter(|features| !features.is_empty())
    }
}

pub(crate) fn is_astray(exchange: &Exchange) -> bool {
    exchange.response.status == 404 && exchange.received.resource_of("OperationOutcome").is_none()
}

fn wait_for_metadata(run: &Run<'_, '_>, caller: Caller<'_>) -> Result<Exchange, Outcome> {
    let started = Instant::now();
    loop {
        // HAPI's statement is 1.5 MB, which it otherwise sends in 30,000 pieces.
        let request = caller.request("GET", "metadata", run.settings.default_format);
        let answer = run.world.exchange(caller, request.with_header("Accept-Encoding", "gzip"));
        let is_starting = answer.as_ref().map_or_else(
            |outcome| outcome.verdict == Verdict::Error,
            |exchange| exchange.response.status >= 500 || exchange.response.status == 404,
        );
        match run.settings.wait_for_server {
            Some(_) if is_starting && run.interrupt.is_raised() => return answer,
            Some(limit) if is_starting && started.elapsed() < limit => thread::sleep(WAIT_INTERVAL),
            Some(limit) if is_starting => {
                let refusal = |exchange: Exchange| {
                    Outcome::error(exchange.describe()).cause(exchange.describe()).about(exchange.id)
                };
                let outcome = answer.map_or_else(|outcome| outcome, refusal);
                return Err(outcome.hint(format!("it did not come up within {limit:?}")));
            }
            _ => return answer,
        }
    }
}

fn features(statement: Node<'_>) -> BTreeSet<String> {
    let mut features = BTreeSet::new();
    for rest in statement.children_named("rest").filter(|rest| rest.child_value("mode") != Some("client")) {
        for holder in rest.children_named("resource").filter(is_demanded).chain([rest]) {
            let resource_type = holder.child_value("type");
            features.extend(resource_type.map(str::to_owned));
            for part in holder.children().filter(is_demanded) {
                let name = match part.name() {
                    "interaction" => part.child_value("code").map(str::to_owned),
                    "searchParam" => part.child_value("name").map(search_parameter),
                    "operation" => {
                        part.child_value("name").map(|name| format!("${}", name.trim_start_matches('$')))
                    }
                    _ => None,
                };
                features.extend(name.map(|name| feature(resource_type, &name)));
            }
        }
    }
    features
}

/// A guide's statement marks what is optional.
fn is_demanded(part: &Node<'_>) -> bool {
    let is_expectation = |extension: &Node<'_>| {
        extension.child_value("url").is_some_and(|url| url.ends_with("/capabilitystatement-expectation"))
    };
    let expectation = part.children_named("extension").find(is_expectation);
    expectation
        .and_then(|extension| extension.child_value("valueCode").or_else(|| extension.child_value("value")))
        .is_none_or(|level| level == "SHALL")
}

fn search_parameter(name: &str) -> String {
    format!("search by {name}")
}

fn feature(resource_type: Option<&str>, name: &str) -> String {
    resource_type.map_or_else(|| name.to_owned(), |resource_type| format!("{resource_type} {name}"))
}
