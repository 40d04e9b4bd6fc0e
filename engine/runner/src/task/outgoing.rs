//! From an operation's source to each message that leaves: filled in, edited and encoded.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::rc::Rc;

use assay_document::Position;
use assay_hl7v2::xml::{Root, write_positional};
use assay_hl7v2::{Delimiters, Error, FindingCode, Format, Item, Message, RawMessage, Reader, looks_like};
use assay_hl7v2_profile::to_v2xml;
use assay_script::{
    Body, BodyKind, Hole, MessageForm, MessageFormat, Resolved, Syntax, Template, Terminator,
};
use bytes::Bytes;

use super::{Doing, error};
use crate::assert::dictionary::check_spelling;
use crate::evaluate::{Evaluation, Held};
use crate::messages::{Entries, Entry, Messages, Side};
use crate::outcome::Outcome;
use crate::payload::{Author, Payload, Reading};
use crate::value::{Scope, Site};

const MOST_DOUBTS: usize = 10;

pub(crate) struct Outgoing {
    pub bytes: Bytes,
    /// Nothing, if the bytes are not one message.
    pub message: Option<Message>,
}

type Visit<'v, T> = &'v mut dyn FnMut(T) -> Result<(), Outcome>;

impl Evaluation<'_, '_> {
    pub fn each_outgoing(
        &self,
        doing: Doing<'_>,
        form: &MessageForm,
        terminator: Terminator,
        visit: Visit<'_, Outgoing>,
    ) -> Result<(), Outcome> {
        let source = self.held(doing.operation.source_id.as_deref())?;
        let site = doing.planned.site;
        let Terminator::Bytes(terminator) = terminator else {
            return self.each_payload(&source, site, &mut |payload| {
                visit(Outgoing { bytes: payload.bytes.clone(), message: only_message(&payload) })
            });
        };
        let mut count = 0;
        self.each_message(&source, site, doing.reading, &mut |mut message| {
            count += 1;
            self.doubt_if_run_together(&message, count);
            for (index, (path, value)) in form.set.iter().enumerate() {
                let scope = Scope::of(doing.planned).of_header(index);
                check_spelling(path, &message).map_err(error)?;
                let old = value.as_literal().is_none().then(|| message.get(path).ok()).flatten();
                self.tasks.replaced_value.replace(old.map(|old| old.as_str().to_owned()));
                let text = self.render_v2(value, &Delimiters::STANDARD, scope);
                self.tasks.replaced_value.take();
                let text = text?;
                message
                    .set(path, &text)
                    .map_err(|fault| error(fault).within(format!("cannot set {path}")))?;
            }
            let bytes = match form.format {
                None | Some(MessageFormat::Er7) => message.to_wire(terminator.as_bytes()),
                Some(MessageFormat::Xml) => to_v2xml(&message).map_err(error)?.into_bytes(),
                Some(MessageFormat::PositionalXml) => {
                    write_positional(&message, Root::MessageName).map_err(error)?.into_bytes()
                }
            };
            visit(Outgoing { bytes: bytes.into(), message: Some(message) })
        })?;
        let empty =
            || error("the source holds no HL7 v2 message").hint("`terminator: none` sends any text as it is");
        if count == 0 { Err(empty()) } else { Ok(()) }
    }

    /// Whatever lies between two headers is sent as one message.
    fn doubt_if_run_together(&self, message: &Message, number: u64) {
        let text = message.text();
        let opening = text.get(.."MSH|^~".len()).filter(|opening| opening.starts_with("MSH"));
        let lines = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty()).count();
        let fault = if opening.is_some_and(|opening| text[1..].contains(opening)) {
            Some("it holds a second header, which does not start a line".to_owned())
        } else {
            let findings =
                (lines != message.segments().count()).then(|| message.findings()).into_iter().flatten();
            findings.filter(|it| it.code == FindingCode::StrayLine).map(|it| it.to_string()).next()
        };
        if let Some(fault) = fault.filter(|_| self.doubts.borrow().len() < MOST_DOUBTS) {
            self.doubt(format!("message {number} of the source goes as it is, although {fault}"));
        }
    }

    pub fn each_payload(
        &self,
        source: &Held,
        site: u32,
        visit: Visit<'_, Rc<Payload>>,
    ) -> Result<(), Outcome> {
        let Held::Messages(messages, side) = source else {
            self.begin_message(site);
            return visit(self.body(source)?);
        };
        messages.payloads(*side).try_for_each(|payload| {
            self.begin_message(site);
            visit(payload?)
        })
    }

    fn each_message(
        &self,
        source: &Held,
        site: u32,
        reading: Reading,
        visit: Visit<'_, Message>,
    ) -> Result<(), Outcome> {
        if let Held::Fixture(index) = source
            && let Some(body) = self.v2_fixture(*index)
        {
            return self.each_of_fixture(*index, body, site, reading, visit);
        }
        self.each_payload(source, site, &mut |payload| match looks_like(&payload.bytes) {
            Some(Format::Er7) => {
                Reader::new(&payload.bytes[..]).messages(reading.options()).try_for_each(|message| {
                    self.begin_message(site);
                    visit(message.map_err(|fault| payload.blame(&format!("is not HL7 v2: {fault}")))?)
                })
            }
            Some(_) => visit(payload.message()?.clone()),
            None => Ok(()),
        })
    }

    pub fn v2_fixture(&self, index: usize) -> Option<&std::sync::Arc<Body>> {
        match &self.plan.fixtures[index] {
            Ok(Resolved::Local(body)) if body.kind == BodyKind::Hl7v2 => Some(body),
            _ => None,
        }
    }

    /// Each message is a template of its own, with its own delimiters and character set.
    fn each_of_fixture(
        &self,
        index: usize,
        body: &Body,
        site: u32,
        reading: Reading,
        visit: Visit<'_, Message>,
    ) -> Result<(), Outcome> {
        let place = |line: Option<usize>| match line.filter(|_| body.is_whole_file) {
            Some(line) => body.at.source.at(Position { line: line as u32, column: 1 }),
            None => body.at.clone(),
        };
        let unreadable = |fault: Error| Outcome::from(place(fault.line).problem(fault.message));
        let input: Box<dyn BufRead> = match (&body.streamed, &body.binary) {
            (Some(file), _) => {
                let opened =
                    File::open(file).map_err(|cause| body.at.problem(format!("cannot read it: {cause}")))?;
                Box::new(BufReader::with_capacity(64 * 1024, opened))
            }
            (None, bytes) => Box::new(bytes.as_deref().unwrap_or(body.template.text().as_bytes())),
        };
        for item in Reader::new(input) {
            match item.map_err(unreadable)? {
                Item::Finding(finding) if finding.code.is_layout() => {}
                Item::Finding(finding) => {
                    self.doubt(place(Some(finding.line)).problem(finding.message).to_string())
                }
                Item::Message(raw) => {
                    self.begin_message(site);
                    let filled = self.fill_message(&raw, body, Scope::at(Site::Fixture(index)), reading);
                    visit(filled.map_err(|outcome| outcome.within(place(Some(raw.line))))?)?;
                }
            }
        }
        Ok(())
    }

    fn fill_message(
        &self,
        raw: &RawMessage,
        body: &Body,
        scope: Scope<'_>,
        reading: Reading,
    ) -> Result<Message, Outcome> {
        let fault = |fault: Error| error(fault.message);
        let text = if body.is_encoded {
            let message = raw.parse(&reading.options()).map_err(fault)?;
            let has_holes = Template::may_have_holes(message.text());
            if (has_holes || reading.charset.is_some()) && message.charset().decode(&raw.bytes).1 {
                return Err(error(format!(
                    "it is not {}; name its character set in MSH-18 or `charset`",
                    message.charset()
                )));
            }
            if !has_holes {
                return Ok(message);
            }
            message.text().to_owned()
        } else {
            String::from_utf8_lossy(&raw.bytes).into_owned()
        };
        let delimiters = Delimiters::of(&text).map_err(fault)?;
        let filled = self.render_v2(&Template::new(text), &delimiters, scope)?;
        Message::from_text_with(&filled, &reading.options()).map_err(fault)
    }

    /// What the author typed is structure, and a value is text.
    pub fn render_v2(
        &self,
        template: &Template,
        delimiters: &Delimiters,
        scope: Scope<'_>,
    ) -> Result<String, Outcome> {
        template.render(Syntax::Plain, |hole| self.fill_v2(template, hole, delimiters, scope))
    }

    pub fn fill_v2(
        &self,
        template: &Template,
        hole: Hole<'_>,
        delimiters: &Delimiters,
        scope: Scope<'_>,
    ) -> Result<String, Outcome> {
        // A random placeholder is new in each message.
        let number = self.tasks.making.get().map_or(0, |(_, number)| number as usize);
        let hole = Hole { offset: hole.offset ^ number.rotate_left(32), ..hole };
        if let Some(encoded) = self.structured(hole, scope)? {
            return Delimiters::STANDARD.recode(&encoded, None, delimiters).map_err(error);
        }
        delimiters.escape(&self.fill(template, hole, scope)?).map(Into::into).map_err(error)
    }

    fn begin_message(&self, site: u32) {
        let mut made = self.tasks.made.borrow_mut();
        let number = made.entry(site).or_default();
        *number += 1;
        self.tasks.making.set(Some((site, *number)));
    }

    /// A fixture of v2 messages is looked at as a step's messages are. Anything else stays as it is.
    pub fn as_messages(&self, held: Held) -> Result<Held, Outcome> {
        let Held::Fixture(index) = held else { return Ok(held) };
        let Some(body) = self.v2_fixture(index) else { return Ok(held) };
        if let Some(known) = self.fixtures.as_messages.borrow().get(&index) {
            return Ok(Held::Messages(Rc::clone(known), Side::Received));
        }
        let (mut entries, reading) = (Entries::new(self.run.settings), Reading::from(self.version));
        let outer = self.tasks.making.take();
        let read = self.each_of_fixture(index, body, 0, reading, &mut |message| {
            entries.push(&Entry { received: Some(message.bytes().clone()), ..Entry::default() })
        });
        self.tasks.making.set(outer);
        read?;
        let mut messages = Messages::new(entries, reading);
        messages.author = Some(Author::Fixture(body.clone()));
        let messages = Rc::new(messages);
        self.fixtures.as_messages.borrow_mut().insert(index, Rc::clone(&messages));
        Ok(Held::Messages(messages, Side::Received))
    }
}

fn only_message(payload: &Payload) -> Option<Message> {
    let is_batch = Reader::new(&payload.bytes[..]).nth(1).is_some() || !payload.bytes.starts_with(b"MSH");
    payload.message().ok().filter(|_| !is_batch || payload.bytes.starts_with(b"<")).cloned()
}
