//! Fake execution: JavaScript gives an operation's result, and no system is asked.

use std::path::Path;

use assay_database::ResultSet;
use assay_document::Json;
use assay_hl7v2::ack::Reply;
use assay_record::{Message, NoticeKind};
use assay_script::{Code, Planned, Sending, TaskKind, Terminator};
use assay_transport::{Headers, Request, Response};
use bytes::Bytes;

use super::sql::{as_lines, with_values};
use super::{Asked, Yield};
use crate::evaluate::Evaluation;
use crate::javascript::Job;
use crate::messages::{Entries, Entry, Messages, Side};
use crate::outcome::Outcome;
use crate::payload::encoded;
use crate::task::{Doing, counted};
use crate::value::Scope;
use crate::world::{Caller, Exchange};

const ACCEPT: &str = "callback(HL7.parse(context.input).acknowledge('AA'))";
const ADMIT: &str = r"callback('MSH|^~\\&|FAKE|FAKE|FAKE|FAKE|20000101000000||ADT^A01^ADT_A01|FAKE1|T|2.5.1\rEVN||20000101000000\rPID|1||FAKE1^^^FAKE^MR||TESTPATIENT^INVENTED\rPV1|1|I\r')";
const TWO_ROWS: &str =
    "callback([{column1: 'value 1', column2: 'value 2'}, {column1: 'value 3', column2: 'value 4'}])";
const OKAY: &str = "callback({responseStatusCode: 200})";

impl Evaluation<'_, '_> {
    pub fn fake_task(&self, doing: Doing<'_>, code: &Code) -> Yield {
        let mut refusal = None;
        let results = |usual, input: Option<&str>| self.fake_results(code, usual, doing.planned, input);
        let record = |text: &str, body: Vec<u8>| {
            let asked = Asked { kind: "FAKE", address: "no system", text: text.as_bytes(), step: self.step };
            self.record_call(asked, Ok(&Message { headers: Vec::new(), body }), 0)
        };
        let mut messages = match &doing.task.kind {
            TaskKind::Send(Sending { form, .. }) | TaskKind::WriteFile { form, .. } => {
                let usual = if let TaskKind::Send(_) = doing.task.kind { ACCEPT } else { "" };
                let terminator =
                    if usual == ACCEPT { Terminator::STANDARD } else { self.file_terminator(doing, form)? };
                let mut entries = Entries::new(self.run.settings);
                self.each_outgoing(doing, form, form.terminator.unwrap_or(terminator), &mut |outgoing| {
                    let bytes = String::from_utf8_lossy(&outgoing.bytes);
                    let text = outgoing.message.as_ref().map_or(&*bytes, |message| message.text());
                    let received = results(usual, Some(text))?.pop().map(encoded);
                    let reply = received.clone().and_then(|reply| doing.reading.parse(reply).ok());
                    let answer = reply.as_ref().and_then(|reply| Reply::read(reply).ok()).map(|it| it.code);
                    refusal = refusal.or(answer.filter(|code| !code.is_positive()));
                    let exchange = Some(record(text, received.clone().unwrap_or_default().into()));
                    entries.push(&Entry {
                        exchange,
                        sent: Some(outgoing.bytes.clone()),
                        received,
                        ..Entry::default()
                    })
                })?;
                let mut messages = Messages::new(entries, doing.reading);
                messages.we_sent_first = true;
                messages
            }
            TaskKind::Sql(query) => {
                let text = with_values(query, &self.bound_values(query, Scope::of(doing.planned))?);
                let tables = results(TWO_ROWS, Some(&text))?.into_iter().map(|result| table(&result));
                let lines = as_lines(tables.collect::<Result<_, _>>()?);
                self.tables(record(&text, lines.clone()), lines.into())?.1
            }
            kind => {
                let usual =
                    if matches!(kind, TaskKind::Receive(_) | TaskKind::ReadFiles(_)) { ADMIT } else { "" };
                let inputs = self.inputs(doing)?;
                let input = inputs.first().map(|input| input.decoded()).transpose()?;
                let parts: Vec<Bytes> = results(usual, input)?.into_iter().map(encoded).collect();
                let whole = parts.join(&b'\n');
                let id = record(input.unwrap_or_default(), whole.clone());
                match kind {
                    TaskKind::Command(_) => self.process_output(id, whole.into(), Bytes::new(), 0)?,
                    _ => self.output(id, &parts)?,
                }
            }
        };
        messages.may_be_empty = doing.task.receiving().is_some_and(|receiving| receiving.count == Some(0));
        let outcome = match refusal {
            Some(code) => Outcome::fail(format!("the message was answered {code}")),
            None => Outcome::pass(counted(messages.entries.count(Side::Received), messages.noun())),
        };
        Ok((outcome, messages))
    }

    pub fn fake_exchange(
        &self,
        code: &Code,
        planned: &Planned,
        caller: Caller<'_>,
        request: Request,
    ) -> Result<Exchange, Outcome> {
        let result =
            self.fake_results(code, OKAY, planned, Some(&String::from_utf8_lossy(&request.body)))?.pop();
        let result = parsed(&result.unwrap_or_default())?;
        let status = result.get("responseStatusCode").and_then(|status| status.scalar_text()?.parse().ok());
        let status = status.filter(|status| (100..600).contains(status)).ok_or_else(|| {
            Outcome::error("the fake must give `callback` an object with a `responseStatusCode`")
        })?;
        let given = result.get("responseHeaders").and_then(Json::as_object).unwrap_or_default();
        let headers: Headers =
            given.iter().map(|it| (it.key.clone(), text_of(&it.value).unwrap_or_default())).collect();
        let body = result.get("responseBody").and_then(text_of).unwrap_or_default().into();
        let response = Response { status, headers, body };
        let id = caller.record(self.run.recorder, &request, Ok(&response), 0);
        Ok(Exchange::new(id, request, response, caller.version))
    }

    fn fake_results(
        &self,
        code: &Code,
        usual: &'static str,
        planned: &Planned,
        input: Option<&str>,
    ) -> Result<Vec<String>, Outcome> {
        self.doubt("faked: JavaScript gave the result, and no system was asked".into());
        self.notice(NoticeKind::Adaptation, format!("the operation at {} is faked", planned.action.at));
        Ok(self.execute_javascript(Job { usual, input, ..Job::new(code, Scope::of(planned)) })?.results)
    }
}

/// JSON as people write it by hand, with a comma after the last member, is YAML.
fn parsed(text: &str) -> Result<Json, Outcome> {
    let read = Json::parse(text).or_else(|fault| {
        Json::from_yaml(text, Path::new(""), &mut |_| Err(String::new())).map_err(|_| fault)
    });
    read.map_err(|fault| Outcome::error(format!("the fake's result is not JSON: {}", fault.message)))
}

fn text_of(json: &Json) -> Option<String> {
    (!json.is_null()).then(|| json.scalar_text().map_or_else(|| json.to_string(), str::to_owned))
}

fn table(result: &str) -> Result<ResultSet, Outcome> {
    let json = parsed(result)?;
    let objects: Option<Vec<_>> = json.as_array().and_then(|rows| rows.iter().map(Json::as_object).collect());
    let objects =
        objects.ok_or_else(|| Outcome::error("the fake of a query must give an array of objects"))?;
    let mut columns: Vec<String> = Vec::new();
    for member in objects.into_iter().flatten() {
        columns.extend((!columns.contains(&member.key)).then(|| member.key.clone()));
    }
    let row = |row: &Json| columns.iter().map(|column| row.get(column).and_then(text_of)).collect();
    Ok(ResultSet {
        rows: json.as_array().unwrap_or_default().iter().map(row).collect(),
        columns,
        affected: None,
    })
}
