//! Caristix's ways to reach into a step's messages, on the same selectors as asserts use.

use std::rc::Rc;

use assay_fhir::path::Language;
use assay_hl7v2::{Delimiters, Path};
use assay_script::{Call, Function, Query, QueryLanguage, Syntax, did_you_mean, time_format};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Scope, Value, primitive};
use crate::evaluate::{Evaluation, Held, Labelled};
use crate::messages::{Side, not_a_table};
use crate::outcome::Outcome;
use crate::payload::Payload;

/// Of a query, so many runs can be named by their number. Memory must not grow with a script's repetitions.
pub(crate) const MOST_ITERATIONS: usize = 1000;

/// A value, which may be a field of a v2 message with its components.
pub(super) struct Reached {
    pub text: String,
    /// In the standard delimiters.
    pub encoded: Option<String>,
}

impl From<String> for Reached {
    fn from(text: String) -> Reached {
        Reached { text, encoded: None }
    }
}

impl Evaluation<'_, '_> {
    pub(super) fn call(&self, call: &Call, scope: Scope<'_>) -> Result<Reached, Outcome> {
        let arguments = call.arguments.iter().map(|argument| self.render(argument, Syntax::Plain, scope));
        let arguments: Vec<String> = arguments.collect::<Result<_, _>>()?;
        let select = |task: &str, path: &str, language| {
            let payload = self.payload_of_task(task, call)?;
            let values =
                self.select(&Query::literal(QueryLanguage::Path(language), path), &payload, scope)?;
            if values.len() > 1 {
                self.doubt(format!("`{path}` selects {} values; the first is used", values.len()));
            }
            match values.first() {
                Some(Value::Complex(text)) => Ok(text.clone()),
                Some(value) => Ok(primitive(value).unwrap_or_default().to_owned()),
                None => Err(payload.blame(&format!("has no `{path}`")).lacking_value()),
            }
        };
        let text = match (call.function, &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..]) {
            (Function::Hl7, &[path]) => return field(&*self.payload_of_task("", call)?, path),
            (Function::Hl7, &[task, path]) => return field(&*self.payload_of_task(task, call)?, path),
            (Function::Xml, &[path]) => select("", path, Language::XPath)?,
            (Function::Xml, &[task, path]) => select(task, path, Language::XPath)?,
            (Function::Json, &[path]) => select("", path, Language::JsonPath)?,
            (Function::Json, &[task, path]) => select(task, path, Language::JsonPath)?,
            (Function::Value, task @ ([] | [_])) => {
                let path = task.first().unwrap_or(&"");
                let payload = match self.task(path)? {
                    Held::Messages(messages, _) if !messages.is_plain() && call.number.is_none() => {
                        messages.whole()?
                    }
                    _ => self.payload_of_task(path, call)?,
                };
                payload.decoded()?.to_owned()
            }
            (Function::ConvertDateTime, &["", _, _]) => String::new(),
            (Function::ConvertDateTime, &[text, from, to]) => {
                time_format::convert(text, from, to, self.run.settings.time_zone).map_err(Outcome::error)?
            }
            (Function::EncodeBase64, &[text]) => STANDARD.encode(text),
            (Function::DataSet, &[column]) => self.data_set("", call, column, &[])?,
            (Function::DataSet, &[task, column, ref place @ ..]) if place.len() <= 2 => {
                self.data_set(task, call, column, place)?
            }
            (_, given) => {
                return Err(Outcome::error(format!("the function does not take {} arguments", given.len())));
            }
        };
        Ok(text.into())
    }

    /// `place` is a row and then a table, from 1. Without a row, it is the one that pairs with what is being checked.
    fn data_set(&self, task: &str, call: &Call, column: &str, place: &[&str]) -> Result<String, Outcome> {
        let held =
            call.number.map_or_else(|| self.task(task), |number| self.iteration(task, number as usize))?;
        let Held::Messages(mut rows, side) = held else { return Err(not_a_table()) };
        let number = |index: usize| {
            let read = |text: &&str| {
                // .NET calls its tables Table, Table1 and so on.
                let named = text.strip_prefix("Table").and_then(|rest| format!("0{rest}").parse().ok());
                let number = named.map(|number: u64| number.saturating_add(1)).or_else(|| text.parse().ok());
                number
                    .filter(|&number| number > 0)
                    .ok_or_else(|| Outcome::error(format!("`{text}` is not a number from 1")))
            };
            place.get(index).filter(|text| !text.is_empty()).map(read).transpose()
        };
        if let Some(table) = number(1)? {
            rows = rows.table(table as usize)?;
        }
        let row = match number(0)? {
            Some(number) => rows.at(side, number - 1)?.ok_or_else(|| {
                Outcome::fail(format!("the query gave no row {number}")).lacking_value().about(rows.exchange)
            })?,
            None => self.one_of(&rows, side)?,
        };
        Ok(row.cell(column)?.unwrap_or_default().to_owned())
    }

    fn iteration(&self, path: &str, number: usize) -> Result<Held, Outcome> {
        let runs = self.labelled_task(path)?.and_then(|(names, _)| self.iterations.get(names));
        let runs = runs.ok_or_else(|| Outcome::error(format!("no query with the label `{path}` has run")))?;
        let found =
            number.checked_sub(1).filter(|&index| index < MOST_ITERATIONS).and_then(|it| runs.get(it));
        found.cloned().flatten().ok_or_else(|| {
            let fault = format!(
                "`{path}` has no result of a run {number}; those of its first {MOST_ITERATIONS} are kept"
            );
            Outcome::error(fault).lacking_value()
        })
    }

    /// `${CxLastInboundMessage[%PID.3%]}`, or the outbound one.
    pub(super) fn last_message(&self, side: Side, path: &str) -> Result<Reached, Outcome> {
        let last = self.tasks.last_messages[side as usize].as_ref().and_then(|messages| messages.last(side));
        let none = || {
            Outcome::error(format!(
                "no message has been {} yet",
                if side == Side::Sent { "sent" } else { "received" }
            ))
        };
        field(&*last.ok_or_else(|| none().lacking_value())?, path)
    }

    /// A path is `/Script/Test/Label`, of which the end is enough.
    fn labelled_task(&self, path: &str) -> Result<Option<&Labelled<'_>>, Outcome> {
        let mut names = path.rsplit('/');
        let label = names.next().unwrap_or_default();
        let (test, script) =
            (names.next().filter(|it| !it.is_empty()), names.next().filter(|it| !it.is_empty()));
        if let Some(other) = script.filter(|&script| script != self.plan.title()) {
            return Err(Outcome::error(format!(
                "this script is `{}`, and cannot read the steps of `{other}`",
                self.plan.title()
            )));
        }
        let is_meant = |(stage, own): &(&str, &str)| *own == label && test.is_none_or(|test| test == *stage);
        Ok(self.labelled.iter().rfind(|(names, _)| is_meant(names)))
    }

    /// Nothing stands for the latest operation.
    fn task(&self, path: &str) -> Result<Held, Outcome> {
        let Some(label) = path.rsplit('/').next().filter(|label| !label.is_empty()) else {
            return self.held(None);
        };
        match self.labelled_task(path)? {
            Some((_, Some(held))) => Ok(held.clone()),
            Some((_, None)) => {
                Err(Outcome::error(format!("the operation `{label}` got no response")).lacking_value())
            }
            None if self.named.contains_key(label) => self.held(Some(label)),
            None => {
                let labels = self.labelled.iter().map(|((_, label), _)| *label);
                Err(Outcome::error(format!("no operation `{path}` has run{}", did_you_mean(label, labels)))
                    .lacking_value())
            }
        }
    }

    /// What the task is about: what it sent, or else what came. With `[R]`, what answered that.
    fn payload_of_task(&self, path: &str, call: &Call) -> Result<Rc<Payload>, Outcome> {
        let held = match self.task(path)? {
            Held::Messages(messages, _) => {
                let side = if messages.we_sent_first == call.reads_result || !messages.is_plain() {
                    Side::Received
                } else {
                    Side::Sent
                };
                let Some(number) = call.number else { return self.one_of(&messages, side) };
                let found =
                    number.checked_sub(1).map(|position| messages.at(side, position)).transpose()?.flatten();
                return found.ok_or_else(|| {
                    Outcome::fail(format!("the step has no message {number}")).lacking_value()
                });
            }
            _ if call.number.is_some_and(|number| number != 1) => {
                return Err(Outcome::error("an HTTP exchange has one message"));
            }
            Held::Request(exchange) | Held::Response(exchange) => {
                let reads_result =
                    call.reads_result || call.function == Function::Json || exchange.sent.is_empty();
                if reads_result { Held::Response(exchange) } else { Held::Request(exchange) }
            }
            fixture => fixture,
        };
        self.body(&held)
    }
}

fn field(payload: &Payload, path: &str) -> Result<Reached, Outcome> {
    let path: Path = path.parse().map_err(|fault| Outcome::error(format!("{fault}")))?;
    let text = payload.field(&path)?.as_str().to_owned();
    let element = payload.message()?.element(&path).filter(|element| !element.is_literal());
    let encoded = element.map(|element| element.recode(&Delimiters::STANDARD)).transpose();
    Ok(Reached { text, encoded: encoded.map_err(|fault| Outcome::error(fault.message))? })
}
