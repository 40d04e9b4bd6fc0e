//! How a listener answers a message. It works on the listener's threads, so it holds all that it needs.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use assay_hl7v2::ack::{self, Code};
use assay_hl7v2::{Delimiters, Error, Message, Path, Reader};
use assay_script::time_format::V2_TIME;
use assay_script::{Answer, Receiving, Resolved, Syntax, Template};
use chrono::Local;

use super::{Doing, error};
use crate::evaluate::{Evaluation, Held};
use crate::outcome::Outcome;
use crate::value::{Scope, Site};

/// The start of a placeholder that stands for a field of the message being answered.
const REQUEST: &str = "request.";

#[derive(Default)]
pub(super) struct Responder {
    reply: Reply,
    pub delay: Duration,
}

#[derive(Default)]
enum Reply {
    #[default]
    Success,
    Code(Code),
    Never,
    /// Its only holes are the request's fields and its own control id.
    Written(Template, Delimiters),
}

impl Evaluation<'_, '_> {
    pub(super) fn responder(&self, doing: Doing<'_>, receiving: &Receiving) -> Result<Responder, Outcome> {
        let reply = match (&doing.operation.source_id, receiving.answer) {
            (Some(id), _) => self.written_reply(id)?,
            (None, Answer::AsAsked) => Reply::Success,
            (None, Answer::Code(code)) => Reply::Code(code.parse().map_err(error)?),
            (None, Answer::Never) => Reply::Never,
        };
        Ok(Responder { reply, delay: receiving.delay })
    }

    fn written_reply(&self, id: &str) -> Result<Reply, Outcome> {
        let not_one = || {
            error(format!(
                "the answer `{id}` must be a fixture or `text` that holds an HL7 v2 message, in UTF-8"
            ))
        };
        let Held::Fixture(index) = self.held(Some(id))? else { return Err(not_one()) };
        let Ok(Resolved::Local(body)) = &self.plan.fixtures[index] else { return Err(not_one()) };
        let template = &body.template;
        let delimiters = Delimiters::of(template.text()).map_err(|_| not_one())?;
        let text = template.render(Syntax::Plain, |hole| match hole.name.strip_prefix(REQUEST) {
            Some(path) => path.parse::<Path>().map(|_| format!("${{{}}}", hole.name)).map_err(error),
            None if hole.name == "controlId" => Ok("${controlId}".to_owned()),
            // A value must not become a hole of the second round.
            None => self.fill_v2(template, hole, &delimiters, Scope::at(Site::Fixture(index))).map(|value| {
                delimiters
                    .escape
                    .map_or(value.clone(), |escape| value.replace("${", &format!("${escape}X7B{escape}")))
            }),
        })?;
        Ok(Reply::Written(Template::without_calls(&text), delimiters))
    }
}

impl Responder {
    pub fn is_default(&self) -> bool {
        matches!(self.reply, Reply::Success | Reply::Code(Code::AA)) && self.delay.is_zero()
    }

    pub fn answer(&self, bytes: &[u8], request: Result<&Message, &Error>) -> Result<Vec<Message>, Error> {
        let (id, time) = (control_id(), Local::now().format(V2_TIME).to_string());
        let answer = |code, text| ack::Answer { code, text, control_id: &id, time: &time };
        let request = match (&self.reply, request) {
            (Reply::Never, _) => return Ok(Vec::new()),
            (_, Err(fault)) => return Ok(vec![answer(Code::AR, &fault.message).to_unreadable(bytes)?]),
            (_, Ok(request)) => request,
        };
        let codes = match &self.reply {
            Reply::Written(template, delimiters) => {
                let text = template.render(Syntax::Plain, |hole| match hole.name.strip_prefix(REQUEST) {
                    Some(path) => {
                        request.element(&path.parse()?).map_or(Ok(String::new()), |it| it.recode(delimiters))
                    }
                    None => Ok(control_id()),
                })?;
                let each = Reader::new(text.as_bytes()).messages(assay_hl7v2::Options::default());
                return each
                    .map(|message| Message::from_text(&String::from_utf8_lossy(message?.bytes())))
                    .collect();
            }
            // A script that names a code gets it, whatever the message asks for.
            Reply::Code(code) => {
                Some(ack::replies_due(request, *code)).filter(|due| due.contains(code)).unwrap_or(vec![*code])
            }
            _ => ack::replies_due(request, Code::AA),
        };
        let reply = |code| ack::Answer { control_id: &control_id(), ..answer(code, "") }.to(request);
        codes.into_iter().map(reply).collect()
    }
}

fn control_id() -> String {
    static ANSWERS: AtomicU64 = AtomicU64::new(1);
    format!("ACK{}", ANSWERS.fetch_add(1, Ordering::Relaxed))
}
