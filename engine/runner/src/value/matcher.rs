//! A receive's `match`, with the values that it uses, so that a listener's thread can evaluate it.

use std::sync::Arc;

use assay_fhir::{Document, FhirVersion};
use assay_fhirpath::{Host, Item};
use assay_hl7v2::Message;
use assay_script::{Compiled, Query, TimeZone};

use super::host::External;
use super::{Scope, functions};
use crate::evaluate::Evaluation;
use crate::outcome::Outcome;

pub(crate) struct Matcher {
    compiled: Arc<Compiled>,
    values: Vec<(String, Snapshot)>,
    version: FhirVersion,
    zone: TimeZone,
}

enum Snapshot {
    Value(Item<'static>),
    Message(Message),
    Resource(Document),
}

impl Evaluation<'_, '_> {
    pub fn matcher(&self, query: &Query, scope: Scope<'_>) -> Result<Matcher, Outcome> {
        let snapshot = |name: &str| {
            let value = self.external(name, scope)?.and_then(|external| match external {
                External::Value(item) => Ok(Snapshot::Value(item)),
                External::Payload(payload) if payload.is_v2() => {
                    payload.message().cloned().map(Snapshot::Message)
                }
                External::Payload(payload) => payload.document().cloned().map(Snapshot::Resource),
            });
            Some(value.map(|value| (name.to_owned(), value)))
        };
        Ok(Matcher {
            compiled: self.compile(query, scope)?,
            values: query.external_names().filter_map(snapshot).collect::<Result<_, _>>()?,
            version: self.version,
            zone: self.run.settings.time_zone,
        })
    }
}

impl Matcher {
    pub fn matches(&self, message: &Message) -> Result<bool, String> {
        let Compiled::FhirPath(expression) = &*self.compiled else {
            return Err("`match` must be FHIRPath".into());
        };
        let items = expression.evaluate(
            &[functions::opaque("")],
            self.version,
            &MatchHost { matcher: self, message },
        );
        match &items.map_err(|cause| format!("`match` cannot be evaluated: {cause}"))?[..] {
            [] => Ok(false),
            [only] if let Some(holds) = only.as_bool() => Ok(holds),
            _ => Err("`match` must give true or false".into()),
        }
    }

    fn value(&self, name: &str) -> Option<&Snapshot> {
        self.values.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

struct MatchHost<'a> {
    matcher: &'a Matcher,
    message: &'a Message,
}

impl<'a> Host<'a> for MatchHost<'a> {
    fn variable(&self, name: &str) -> Result<Option<Vec<Item<'a>>>, String> {
        Ok(self.matcher.value(name).map(|value| match value {
            Snapshot::Value(item) => vec![item.clone()],
            Snapshot::Message(_) => vec![functions::opaque(name)],
            Snapshot::Resource(document) => vec![document.root().into()],
        }))
    }

    fn refuses_text_against_number(&self) -> bool {
        true
    }

    fn call(
        &self,
        name: &str,
        input: &[Item<'a>],
        arguments: &[Vec<Item<'a>>],
    ) -> Result<Vec<Item<'a>>, String> {
        let argument = functions::argument(name, arguments)?;
        let message =
            input.first().and_then(functions::opaque_name).map(|own| match self.matcher.value(own) {
                Some(Snapshot::Message(message)) => message,
                _ => self.message,
            });
        match (name, message) {
            ("field", Some(message)) => {
                let path = functions::path(&argument.unwrap_or_default(), message)?;
                // Somebody else's broken message is no fault of this script's.
                Ok(message.get_all(&path).map(functions::texts).unwrap_or_default())
            }
            ("text", Some(message)) => Ok(vec![Item::string(message.text())]),
            ("fromV2Date" | "toV2Date", None) => {
                let convert =
                    |item| functions::convert_date(name, item, argument.as_deref(), self.matcher.zone).ok();
                Ok(input.iter().filter_map(convert).collect())
            }
            _ => Err(format!("{name}() cannot be used in this way in `match`")),
        }
    }
}
