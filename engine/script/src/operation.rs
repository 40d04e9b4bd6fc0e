//! Operations, and what their codes mean.

use std::time::Duration;

use crate::{Code, Repetition, Task, Template};

#[derive(Default)]
pub struct Operation {
    /// The code as written; empty if the script gives only a method.
    pub code: String,
    /// What it does, if that is not to send an HTTP request.
    pub task: Option<Task>,
    /// It is an HTTP request, to something other than a FHIR server.
    pub service: Option<Service>,
    /// What gives its result, in place of any system.
    pub fake: Option<Code>,
    pub interaction: Interaction,
    /// In upper case. It overrides the verb and nothing else.
    pub method: Option<String>,
    pub resource: Option<String>,
    pub accept: Option<Media>,
    pub content_type: Option<Media>,
    pub destination: Option<u32>,
    pub origin: Option<u32>,
    /// The URL goes as written, not percent-encoded.
    pub raw_url: bool,
    /// The preset's credentials stay behind.
    pub anonymous: bool,
    pub url: Option<Template>,
    pub params: Option<Template>,
    pub headers: Vec<(String, Template)>,
    pub request_id: Option<String>,
    pub response_id: Option<String>,
    pub source_id: Option<String>,
    pub target_id: Option<String>,
    pub waiting: Option<Waiting>,
    /// How many more pages of its result are fetched and checked, at most.
    pub further_pages: u32,
    /// How many pages of its result are fetched and joined into one Bundle, at most.
    pub joined_pages: Option<u32>,
    /// What it gets is added to what its `responseId` already names.
    pub appends: bool,
    /// The statuses with which a server may refuse it. The test is then omitted.
    pub omit_on: Vec<u16>,
}

pub struct Service {
    pub connection: Option<String>,
    /// They are the body of a POST that has no other, and else the query.
    pub parameters: Vec<(String, Template)>,
    pub soap_action: Option<Template>,
}

/// How a step that only reads is repeated.
#[derive(Clone, Copy)]
pub enum Waiting {
    /// Until its asserts hold, for at most this long.
    Poll(Duration),
    /// For this long, and its asserts must hold each time.
    Holds(Duration),
}

impl Operation {
    pub const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

    pub fn is_search(&self) -> bool {
        matches!(self.interaction, Interaction::Search { .. } | Interaction::CompartmentSearch)
    }

    /// Whether sending it again changes nothing.
    pub fn only_reads(&self) -> bool {
        match &self.task {
            _ if self.fake.is_some() => true,
            Some(task) => task.traits().repetition == Repetition::Harmless,
            None => {
                matches!(self.verb(), "GET" | "HEAD" | "OPTIONS")
                    || (self.is_search() && self.verb() == "POST")
            }
        }
    }

    /// Whether a script may poll it. Of some, only their author knows whether they read.
    pub(crate) fn may_repeat(&self) -> bool {
        self.only_reads()
            || self.service.is_some()
            || self.task.as_ref().is_some_and(|task| task.traits().repetition == Repetition::AuthorsRisk)
    }

    pub fn needs_fhir_server(&self) -> bool {
        self.task.is_none() && self.service.is_none() && self.fake.is_none() && !self.is_stub()
    }

    /// Whether it waits for a client, and answers from its own `sourceId`.
    pub fn is_stub(&self) -> bool {
        self.code == "stub"
    }

    /// Its `requestId` and `responseId`.
    pub fn exchange_ids(&self) -> impl Iterator<Item = &str> {
        self.request_id.iter().chain(&self.response_id).map(String::as_str)
    }

    pub fn verb(&self) -> &str {
        let by_body = if self.source_id.is_some() { "POST" } else { "GET" };
        self.method.as_deref().unwrap_or(match self.interaction {
            Interaction::Read
            | Interaction::VersionRead
            | Interaction::Search { .. }
            | Interaction::CompartmentSearch
            | Interaction::History { .. }
            | Interaction::Capabilities => "GET",
            Interaction::Create | Interaction::Bundle => "POST",
            Interaction::Update => "PUT",
            Interaction::Patch => "PATCH",
            Interaction::Delete => "DELETE",
            Interaction::Named if self.code == "purge" => "POST",
            Interaction::Operation | Interaction::Named => by_body,
            Interaction::Http(verb) => verb,
        })
    }

    /// The fixture or exchange that is its body. Reading and deleting send none.
    pub fn body_id(&self) -> Option<&str> {
        self.source_id.as_deref().filter(|_| {
            self.task.is_some() || self.service.is_some() || !matches!(self.verb(), "GET" | "HEAD" | "DELETE")
        })
    }

    pub fn uses_xml(&self) -> bool {
        let sent = self.content_type.as_ref().filter(|_| self.body_id().is_some());
        sent.into_iter()
            .chain(&self.accept)
            .filter(|_| self.service.is_none())
            .any(|media| media.mime().is_some_and(|mime| mime.contains("xml")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interaction {
    Read,
    VersionRead,
    Search {
        system: bool,
    },
    CompartmentSearch,
    History {
        level: Option<Level>,
    },
    Create,
    Update,
    Patch,
    Delete,
    /// A transaction or a batch.
    Bundle,
    Capabilities,
    /// An operation whose `$name` is in `params` or `url`.
    Operation,
    /// An operation whose code is its name.
    Named,
    /// A bare verb, with no rule of FHIR's about its path.
    Http(&'static str),
}

impl Default for Interaction {
    fn default() -> Interaction {
        Interaction::Http("GET")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    System,
    Type,
    Instance,
}

const NAMED_OPERATIONS: &str = "apply closure find-matches conforms data-requirements document evaluate \
    evaluate-measure everything expand find graphql implements lastn lookup match meta meta-add meta-delete \
    populate populatehtml populatelink process-message questionnaire stats subset subsumes transform translate \
    validate validate-code cancel compose fail finish release reserve resume set-input set-output start stop \
    suspend extract purge submit-data collect-data care-gaps preferred-id versions export convert snapshot \
    docref member-match summary";

impl Interaction {
    /// Scripts mix up the standard code systems, so only the code counts.
    pub fn from_code(code: &str) -> Option<Interaction> {
        Some(match code {
            "read" => Interaction::Read,
            "vread" => Interaction::VersionRead,
            "search" | "search-type" => Interaction::Search { system: false },
            "search-system" => Interaction::Search { system: true },
            "search-compartment" => Interaction::CompartmentSearch,
            "history" => Interaction::History { level: None },
            "history-instance" => Interaction::History { level: Some(Level::Instance) },
            "history-type" => Interaction::History { level: Some(Level::Type) },
            "history-system" => Interaction::History { level: Some(Level::System) },
            "create" => Interaction::Create,
            "update" | "updateCreate" => Interaction::Update,
            "patch" => Interaction::Patch,
            "delete" | "deleteCondSingle" | "deleteCondMultiple" => Interaction::Delete,
            "transaction" | "batch" => Interaction::Bundle,
            "capabilities" | "conformance" | "metadata" => Interaction::Capabilities,
            "operation" | "http" => Interaction::Operation,
            "get" => Interaction::Http("GET"),
            "post" | "stub" => Interaction::Http("POST"),
            "put" => Interaction::Http("PUT"),
            "head" => Interaction::Http("HEAD"),
            "options" => Interaction::Http("OPTIONS"),
            _ if code.starts_with('$') || NAMED_OPERATIONS.split(' ').any(|name| name == code) => {
                Interaction::Named
            }
            _ => return None,
        })
    }
}

/// The value of `accept` or `contentType`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Media {
    /// Send no such header.
    None,
    Type(String),
}

impl Media {
    pub fn parse(text: &str) -> Result<Media, String> {
        match Media::expand(text) {
            "none" => Ok(Media::None),
            mime if mime.contains('/') => Ok(Media::Type(mime.to_owned())),
            _ => Err(format!(
                "`{text}` is not json, xml, ttl, ndjson, json-patch, xml-patch, none or a MIME type"
            )),
        }
    }

    /// The MIME type that a short name stands for; any other text as it is.
    pub fn expand(text: &str) -> &str {
        match text.to_ascii_lowercase().as_str() {
            "json" => "application/fhir+json",
            "xml" => "application/fhir+xml",
            "ttl" => "text/turtle",
            "ndjson" => "application/fhir+ndjson",
            "json-patch" | "json_patch" => "application/json-patch+json",
            "xml-patch" | "xml_patch" => "application/xml-patch+xml",
            _ => text,
        }
    }

    pub fn mime(&self) -> Option<&str> {
        match self {
            Media::None => None,
            Media::Type(mime) => Some(mime),
        }
    }
}
