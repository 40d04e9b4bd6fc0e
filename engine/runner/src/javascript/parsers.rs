//! `HL7`, `XML`, `JSON.path` and `FHIRPath`, on the selectors that asserts use. The code holds each document as text.

use std::rc::Rc;

use assay_fhir::path::Language;
use assay_hl7v2::ack::{Answer, Code};
use assay_hl7v2::{Delimiters, Message, Path};
use assay_script::time_format::V2_TIME;
use assay_script::{Query, QueryLanguage};
use serde_json::Value as Json;

use super::Job;
use crate::assert::dictionary::check_spelling;
use crate::evaluate::Evaluation;
use crate::outcome::Outcome;
use crate::payload::{Author, Payload, encoded};
use crate::value::Value;

pub(super) struct Parsers<'b, 'e, 'r> {
    evaluation: &'b Evaluation<'e, 'r>,
    job: Job<'b>,
    /// Code asks many things of one document in a row.
    latest: Option<(String, Rc<Payload>)>,
}

impl<'b, 'e, 'r> Parsers<'b, 'e, 'r> {
    pub fn new(evaluation: &'b Evaluation<'e, 'r>, job: Job<'b>) -> Self {
        Parsers { evaluation, job, latest: None }
    }

    pub fn answer(&mut self, name: &str, arguments: &[&str]) -> Result<Json, Outcome> {
        let fault = |fault: assay_hl7v2::Error| Outcome::error(fault.message);
        Ok(match (name, arguments) {
            ("hl7.escape", [text]) => Delimiters::STANDARD.escape(text).map_err(fault)?.into(),
            ("hl7.parse", [text]) => wire_text(self.payload(text).message()?).into(),
            ("hl7.get", [text, path]) => {
                let values = self.payload(text).fields(&path.parse().map_err(|it| error(&it))?)?;
                values.iter().map(|(_, value)| value.as_str()).collect()
            }
            ("hl7.set" | "hl7.setRaw", [text, path, value]) => {
                let mut message = Message::from_text(text).map_err(fault)?;
                let path: Path = path.parse().map_err(|it| error(&it))?;
                check_spelling(&path, &message).map_err(Outcome::error)?;
                let set = if name == "hl7.set" { Message::set_text } else { Message::set };
                set(&mut message, &path, value).map(|()| message.text().into()).map_err(fault)?
            }
            ("hl7.acknowledge", [text, code]) => {
                let code: Code = code.parse().map_err(|it| error(&it))?;
                let time = self.evaluation.now().format(V2_TIME).to_string();
                let answer = Answer { code, text: "", control_id: "FAKE", time: &time };
                wire_text(&answer.to(self.payload(text).message()?).map_err(fault)?).into()
            }
            ("xpath", [text, path]) => self.select(text, QueryLanguage::Path(Language::XPath), path)?,
            ("jsonPath", [text, path]) => self.select(text, QueryLanguage::Path(Language::JsonPath), path)?,
            ("fhirPath", [text, expression]) => self.select(text, QueryLanguage::FhirPath, expression)?,
            _ => return Err(Outcome::error(format!("`{name}` cannot be given {} values", arguments.len()))),
        })
    }

    fn payload(&mut self, text: &str) -> Rc<Payload> {
        let known = self.latest.take().filter(|(known, _)| known == text);
        let new = || Payload::new(encoded(text.to_owned()), Author::Code, self.evaluation.version).into();
        Rc::clone(&self.latest.insert(known.unwrap_or_else(|| (text.to_owned(), new()))).1)
    }

    fn select(&mut self, text: &str, language: QueryLanguage, path: &str) -> Result<Json, Outcome> {
        let values =
            self.evaluation.select(&Query::literal(language, path), &self.payload(text), self.job.scope)?;
        let typed = |value| match value {
            Value::Text(text) => Json::String(text),
            Value::Boolean(value) => Json::Bool(value),
            Value::Number(text) | Value::Complex(text) => {
                serde_json::from_str(&text).unwrap_or(Json::String(text))
            }
        };
        Ok(values.into_iter().map(typed).collect())
    }
}

/// With a carriage return after each segment, whatever it was saved with.
fn wire_text(message: &Message) -> String {
    message.text().split(['\r', '\n']).filter(|line| !line.is_empty()).flat_map(|line| [line, "\r"]).collect()
}

fn error(fault: &impl ToString) -> Outcome {
    Outcome::error(fault.to_string())
}
