//! What a script's FHIRPath can see beyond its focus.

use std::cell::Cell;
use std::rc::Rc;

use assay_fhir::path::{Language, Path};
use assay_fhir::{FhirVersion, Node};
use assay_fhirpath::{Expression, Host, Item};
use assay_script::Query;
use chrono::{DateTime, FixedOffset};

use super::functions::{self, opaque, opaque_name};
use crate::assert::dictionary::check_field_number;
use crate::assert::profile::unavailable;
use crate::evaluate::{Evaluation, Held};
use crate::outcome::Outcome;
use crate::payload::{Payload, encoded};

pub(super) enum External {
    Payload(Rc<Payload>),
    Value(Item<'static>),
}

type Externals<'a> = &'a [(&'a str, Result<External, Outcome>)];

pub(super) struct ScriptHost<'a, 'e, 'r> {
    evaluation: &'a Evaluation<'e, 'r>,
    query: &'a Query,
    subject: &'a Payload,
    version: FhirVersion,
    externals: Externals<'a>,
    /// Why the evaluation ended, if not by its own fault. A `%name` that cannot be read may be the server's.
    fault: Cell<Option<Outcome>>,
}

impl<'a, 'e, 'r> ScriptHost<'a, 'e, 'r> {
    pub fn new(
        evaluation: &'a Evaluation<'e, 'r>,
        query: &'a Query,
        subject: &'a Payload,
        externals: Externals<'a>,
    ) -> Self {
        ScriptHost {
            evaluation,
            query,
            subject,
            version: subject.version(),
            externals,
            fault: Cell::new(None),
        }
    }

    pub fn focus(&self, expression: &Expression) -> Result<Item<'a>, Outcome> {
        if (self.subject.is_v2() || self.is_output()) && expression.ignores_focus() {
            return Ok(opaque(""));
        }
        self.item("", self.subject)
    }

    fn is_output(&self) -> bool {
        matches!(&self.evaluation.last, Some(Held::Messages(messages, _)) if !messages.is_plain())
    }

    pub fn take_fault(&self) -> Option<Outcome> {
        self.fault.take()
    }

    fn item(&self, name: &str, payload: &'a Payload) -> Result<Item<'a>, Outcome> {
        if self.query.reads_any_payload()
            && (payload.bytes.starts_with(b"MSH") || payload.is_v2() || payload.resource().is_err())
        {
            return Ok(opaque(name));
        }
        let v2_hint = |outcome: Outcome| match payload.is_v2() {
            true => Outcome::error("an HL7 v2 message has no elements")
                .hint("read a field with `field('PID.5.1')`"),
            false => outcome,
        };
        payload.resource().map(Item::from).map_err(v2_hint)
    }

    /// The payload that an item stands for, or is part of.
    fn payload_of(&self, item: &Item<'a>) -> Option<&'a Payload> {
        let named = self.externals.iter().filter_map(|(name, external)| match external {
            Ok(External::Payload(payload)) => Some((*name, &**payload)),
            _ => None,
        });
        let is_its = |(name, payload): &(&str, &Payload)| match item {
            Item::Node(node) => payload.document().is_ok_and(|own| std::ptr::eq(own, node.document())),
            _ => opaque_name(item) == Some(name),
        };
        [("", self.subject)].into_iter().chain(named).find(is_its).map(|(_, payload)| payload)
    }

    fn ask(&self, name: &str, payload: &Payload, argument: &str) -> Result<Vec<Item<'a>>, Outcome> {
        match name {
            "field" => {
                let path = argument.parse().map_err(|fault| Outcome::error(format!("{fault}")))?;
                let found = payload.fields(&path)?;
                if found.iter().all(|(_, value)| *value == assay_hl7v2::Value::Absent)
                    && let Err(slip) = check_field_number(&path, payload.message()?)
                {
                    self.evaluation.doubt(slip);
                }
                return Ok(functions::texts(found));
            }
            "text" => return Ok(vec![Item::string(payload.decoded()?)]),
            "column" => return Ok(Vec::from_iter(payload.cell(argument)?.map(Item::string))),
            "xpath" | "jsonPath" => {
                let language = if name == "xpath" { Language::XPath } else { Language::JsonPath };
                let path = Path::compile(argument, language).map_err(Outcome::error)?;
                let selected = path.select(payload.subject(language)?).map_err(Outcome::error)?;
                return Ok(selected.into_iter().map(functions::item).collect());
            }
            _ => {}
        }
        let held = self.evaluation.holder_of(payload);
        let held = held.ok_or_else(|| Outcome::error(format!("only an HTTP exchange has a {name}")))?;
        match (name, &held) {
            ("status", Held::Response(exchange)) => Ok(vec![Item::Integer(exchange.response.status.into())]),
            ("status", _) => Err(Outcome::error("a request has no status")),
            _ => Ok(Vec::from_iter(self.evaluation.header(&held, argument)?.map(Item::string))),
        }
    }

    fn give_up(&self, outcome: Outcome) -> String {
        self.fault.set(Some(outcome.clone()));
        outcome.into_details().message
    }
}

impl<'a> Host<'a> for ScriptHost<'a, '_, '_> {
    fn variable(&self, name: &str) -> Result<Option<Vec<Item<'a>>>, String> {
        let Some((_, external)) = self.externals.iter().find(|(known, _)| *known == name) else {
            return Ok(None);
        };
        let item = match external {
            Ok(External::Payload(payload)) => self.item(name, payload),
            Ok(External::Value(item)) => Ok(item.clone()),
            Err(outcome) => Err(outcome.clone()),
        };
        item.map(|item| Some(vec![item])).map_err(|outcome| self.give_up(outcome))
    }

    fn call(
        &self,
        name: &str,
        input: &[Item<'a>],
        arguments: &[Vec<Item<'a>>],
    ) -> Result<Vec<Item<'a>>, String> {
        let argument = functions::argument(name, arguments)?;
        let zone = self.evaluation.run.settings.time_zone;
        let payload = match (name, input) {
            ("fromV2Date" | "toV2Date", _) => {
                return input
                    .iter()
                    .map(|item| functions::convert_date(name, item, argument.as_deref(), zone))
                    .collect();
            }
            ("inTable", _) => {
                let (message, table) = (self.subject.message().ok(), argument.unwrap_or_default());
                let is_in = |item: &Item<'a>| {
                    self.evaluation.is_in_table(message, &table, &item.text().unwrap_or_default())
                };
                return input
                    .iter()
                    .map(|item| is_in(item).map(Item::Boolean).map_err(|it| self.give_up(it)))
                    .collect();
            }
            // A cell or a field may hold a document of its own.
            ("field" | "xpath" | "jsonPath", [only])
                if opaque_name(only).is_none()
                    && let Some(text) = only.text() =>
            {
                let payload = self.subject.with_content(encoded(text.into_owned()));
                return self
                    .ask(name, &payload, &argument.unwrap_or_default())
                    .map_err(|it| self.give_up(it));
            }
            (_, [only]) => self.payload_of(only),
            _ => None,
        };
        let payload =
            payload.ok_or_else(|| format!("{name}() is asked of one request, response or fixture"))?;
        self.ask(name, payload, &argument.unwrap_or_default()).map_err(|outcome| self.give_up(outcome))
    }

    fn now(&self) -> DateTime<FixedOffset> {
        let settings = self.evaluation.run.settings;
        settings.time_zone.show(settings.clock)
    }

    fn conforms_to(&self, node: Node<'a>, profile: &str) -> Result<bool, String> {
        let validator = self.evaluation.validator(self.version);
        let conformance = validator
            .conforms_to(node, profile)
            .map_err(|cause| self.give_up(unavailable(profile, &cause, validator.definitions())))?;
        conformance.doubt.into_iter().for_each(|doubt| self.evaluation.doubt(doubt));
        Ok(conformance.holds)
    }

    fn member_of(&self, item: &Item<'a>, value_set: &str) -> Result<Option<bool>, String> {
        self.evaluation.validator(self.version).is_member(item, value_set).map(Some)
    }

    fn subsumes(&self, ancestor: &Item<'a>, descendant: &Item<'a>) -> Result<Option<bool>, String> {
        self.evaluation.validator(self.version).subsumes(ancestor, descendant)
    }

    fn refuses_text_against_number(&self) -> bool {
        ["field(", "column("].iter().any(|call| self.query.template.text().contains(call))
    }

    /// Published scripts use `as` on several items, as R4's own invariants do.
    fn casts_collections(&self) -> bool {
        true
    }
}
