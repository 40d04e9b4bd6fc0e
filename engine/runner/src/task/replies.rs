//! Which replies to wait for after a message, and what is wrong with those that come.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use assay_hl7v2::ack::{self, Code, Condition, Mode, Reply};
use assay_hl7v2::mllp::{Event, IrregularityKind};
use assay_hl7v2::{Message, show_bytes};
use assay_script::Awaited;
use assay_transport::mllp::{Ended, Link};
use bytes::Bytes;

use super::Doing;
use crate::evaluate::Evaluation;
use crate::outcome::Outcome;

/// Under `ER`, success is silence. This much of it counts, unless the operation has a `timeout`.
const SILENCE: Duration = Duration::from_secs(1);
const MOST_REMEMBERED: usize = 10_000;

pub(super) struct Wire {
    pub link: Link,
    /// The messages whose replies were not all waited for, and whether by the script's own choice.
    unawaited: VecDeque<(String, bool)>,
    /// The control ids of the frames that were written together, each with any replies that came before their turn.
    in_flight: HashMap<String, VecDeque<Bytes>>,
    /// It must not be used again.
    pub is_spent: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Wait<'w> {
    pub doing: Doing<'w>,
    pub awaited: Awaited,
    pub timeout: Duration,
}

#[derive(Default)]
pub(super) struct Replies {
    pub frames: Vec<Bytes>,
    pub commit: Option<Bytes>,
    /// What a negative one said.
    pub refusal: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Want {
    No,
    May,
    Must,
}

impl Wire {
    pub fn new(link: Link) -> Wire {
        Wire { link, unawaited: VecDeque::new(), in_flight: HashMap::new(), is_spent: false }
    }

    /// A receiver may work on these side by side, since MSA-2 says which one a reply is for.
    pub fn expect_in_any_order<'m>(&mut self, requests: impl Iterator<Item = &'m Message>) {
        self.in_flight =
            requests.map(|request| (request.control_id().into_owned(), VecDeque::new())).collect();
    }

    pub fn is_owed_reply_to(&self, request: &Message) -> bool {
        let own = request.control_id();
        self.unawaited.iter().any(|(id, by_choice)| *by_choice && *id == own)
    }

    pub fn may_get_replies(&self) -> bool {
        !self.unawaited.is_empty() && !self.is_spent
    }
}

impl Evaluation<'_, '_> {
    pub(super) fn await_replies(
        &self,
        wire: &mut Wire,
        request: Option<&Message>,
        wait: Wait<'_>,
        replies: &mut Replies,
    ) -> Result<(), Outcome> {
        let mode = request.map_or(Mode::Original, Mode::of);
        let (of_commit, of_application) = match mode {
            Mode::Original if request.is_some_and(ack::is_acknowledgement) => (Want::No, Want::No),
            Mode::Original => (Want::No, Want::Must),
            Mode::Enhanced { commit, application } => (want(commit), want(application)),
        };
        let mut early = request.and_then(|it| wire.in_flight.remove(&*it.control_id())).unwrap_or_default();
        let mut wanted = match wait.awaited {
            Awaited::AsAsked => of_commit.max(of_application),
            Awaited::Commit | Awaited::Application => Want::Must,
            Awaited::Optional => Want::May,
            Awaited::None => Want::No,
        };
        while wanted != Want::No {
            let Some(code) = self.next_reply(wire, &mut early, request, wait, wanted, replies)? else {
                break;
            };
            let is_unasked = !mode.wants(code) || (of_commit == Want::Must && replies.commit.is_none());
            if is_unasked && wait.awaited == Awaited::AsAsked && request.is_some() {
                self.doubt(format!(
                    "the receiver answered {code}, which is not what MSH-15 and MSH-16 ask for"
                ));
            }
            wanted = match wait.awaited {
                _ if code != Code::CA => return Ok(()),
                Awaited::AsAsked => of_application,
                Awaited::Application => Want::Must,
                _ => Want::No,
            };
        }
        if wire.unawaited.len() == MOST_REMEMBERED {
            wire.unawaited.pop_front();
        }
        let id = request.map(|request| request.control_id().into_owned()).unwrap_or_default();
        wire.unawaited.push_back((id, wait.awaited != Awaited::AsAsked));
        if !wait.doing.is_pipelined() {
            self.drain(wire);
        }
        Ok(())
    }

    /// Nothing, if a reply that need not come did not.
    fn next_reply(
        &self,
        wire: &mut Wire,
        early: &mut VecDeque<Bytes>,
        request: Option<&Message>,
        wait: Wait<'_>,
        wanted: Want,
        replies: &mut Replies,
    ) -> Result<Option<Code>, Outcome> {
        let is_by_silence = wanted == Want::May && wait.awaited == Awaited::AsAsked;
        let limit = if is_by_silence { wait.doing.task.timeout.unwrap_or(SILENCE) } else { wait.timeout };
        let deadline = Instant::now() + limit;
        loop {
            let event = early.pop_front().map(Event::Frame);
            let frame = match event.map_or_else(|| wire.link.next(Some(deadline), self.interrupt()), Ok) {
                Ok(Event::Frame(frame)) => frame,
                Ok(other) => {
                    self.irregular(&other, wait)?;
                    continue;
                }
                Err(Ended::Interrupted) => return Err(Outcome::interrupted()),
                Err(ended) => {
                    let remains = wire.link.remains();
                    wire.is_spent = !is_by_silence || ended != Ended::Timeout;
                    let is_excused = wanted == Want::May && remains.is_none();
                    if is_excused && is_by_silence && ended != Ended::Timeout {
                        self.doubt(
                            "the receiver closed the connection, so its silence may not mean success".into(),
                        );
                    }
                    return if is_excused {
                        Ok(None)
                    } else {
                        Err(self.with_protocol_hint(unanswered(ended, limit, remains, replies)))
                    };
                }
            };
            let read = wait
                .doing
                .reading
                .parse(frame.clone())
                .and_then(|message| Ok((Reply::read(&message)?, message)));
            let (reply, message) = match read {
                Ok((reply, _)) if wire.in_flight.contains_key(&reply.control_id) => {
                    wire.in_flight.entry(reply.control_id).or_default().push_back(frame);
                    continue;
                }
                Ok((reply, _))
                    if !request.is_some_and(|it| reply.answers(it)) && self.is_stray(wire, &reply) =>
                {
                    continue;
                }
                Ok((reply, _)) if reply.code == Code::CA && replies.commit.is_some() => {
                    self.doubt("the receiver answered CA more than once".into());
                    continue;
                }
                Ok(read) => read,
                Err(fault) => {
                    replies.frames.push(frame.clone());
                    return Err(Outcome::fail(format!(
                        "the reply is no acknowledgement: {}: {}",
                        fault.message,
                        show_bytes(&frame)
                    )));
                }
            };
            replies.frames.push(frame.clone());
            // A refusal cannot quote a control id that the message lacks, or that could not be read.
            let is_anonymous = |request: &Message| {
                (request.control_id().is_empty() || reply.control_id.is_empty()) && !reply.code.is_positive()
            };
            if let Some(request) = request.filter(|request| !reply.answers(request) && !is_anonymous(request))
            {
                let (theirs, ours) =
                    (format!("{:?}", reply.control_id), format!("{:?}", request.control_id()));
                let fault = format!(
                    "the acknowledgement is for another message: its MSA-2 is {theirs}, and the MSH-10 sent was {ours}"
                );
                return Err(Outcome::fail(fault).comparing(ours, theirs));
            }
            self.heed_findings(wait.doing, &message, "a reply")?;
            replies.commit = reply.code.is_commit().then_some(frame).or(replies.commit.take());
            if !reply.code.is_positive() {
                let reason = if reply.text.is_empty() { String::new() } else { format!(": {}", reply.text) };
                replies.refusal = Some(format!("the message was answered {}{reason}", reply.code));
            }
            return Ok(Some(reply.code));
        }
    }

    /// Fails if no good reply can follow it.
    fn irregular(&self, event: &Event, wait: Wait<'_>) -> Result<(), Outcome> {
        let (text, is_tolerable) = match event {
            Event::Frame(_) => return Ok(()),
            Event::TransportReply { is_positive } => {
                let name = if *is_positive { "ACK" } else { "NAK" };
                (
                    format!("the receiver sent MLLP release 2's transport {name}, which is no HL7 message"),
                    *is_positive,
                )
            }
            Event::Irregular(it) => {
                use IrregularityKind::*;
                (format!("in the reply: {it}"), matches!(it.kind, Skipped | Abandoned | MissingFinalCr))
            }
        };
        if !is_tolerable || wait.doing.task.is_strict {
            return Err(Outcome::fail(text));
        }
        self.doubt(text);
        Ok(())
    }

    /// An engine's web port is easily taken for its MLLP one.
    fn with_protocol_hint(&self, outcome: Outcome) -> Outcome {
        let is_http = |text: &String| text.contains("HTTP/1.");
        match is_http(&outcome.message) || self.doubts.borrow().iter().any(is_http) {
            true => outcome.hint("this port speaks HTTP; give the receiver's MLLP port"),
            false => outcome,
        }
    }

    /// Whether it answers an earlier message that did not wait for it.
    fn is_stray(&self, wire: &Wire, reply: &Reply) -> bool {
        let earlier = wire.unawaited.iter().rev().find(|(id, _)| *id == reply.control_id);
        if let Some((_, false)) = earlier {
            self.doubt(format!(
                "the receiver answered {} to a message that asked for no such reply, or answered late",
                reply.code
            ));
        }
        earlier.is_some()
    }

    /// Takes in the replies that nobody waits for, so that they neither fill the connection nor pass for later ones.
    fn drain(&self, wire: &mut Wire) {
        loop {
            match wire.link.poll() {
                Ok(Some(Event::Frame(frame))) => {
                    let reply = Message::parse(frame.clone()).and_then(|message| Reply::read(&message));
                    if !reply.is_ok_and(|reply| self.is_stray(wire, &reply)) {
                        self.doubt(format!(
                            "the receiver sent something that answers no message: {}",
                            show_bytes(&frame)
                        ));
                    }
                }
                Ok(Some(_)) => {}
                Ok(None) => return,
                Err(_) => return wire.is_spent = true,
            }
        }
    }

    pub(super) fn if_still_open(&self, mut wire: Wire) -> Option<Wire> {
        self.drain(&mut wire);
        (!wire.is_spent).then_some(wire)
    }
}

fn want(condition: Condition) -> Want {
    match condition {
        Condition::Always | Condition::OnSuccess => Want::Must,
        Condition::OnError => Want::May,
        Condition::Never => Want::No,
    }
}

fn unanswered(ended: Ended, limit: Duration, remains: Option<Event>, replies: &Replies) -> Outcome {
    let reply = if replies.commit.is_some() { "application reply" } else { "reply" };
    let mut message = match &ended {
        Ended::Closed(None) => format!("the receiver closed the connection with no {reply}"),
        Ended::Closed(Some(cause)) => format!("the connection broke before any {reply}: {cause}"),
        _ => format!("no {reply} came within {limit:?}"),
    };
    if let Some(Event::Irregular(remains)) = remains {
        message += &format!("; {remains}");
    }
    Outcome::fail(message).hint(match ended {
        _ if replies.commit.is_some() => {
            "if it comes on another connection, set `await: commit` and take it with `hl7v2-receive`"
        }
        Ended::Closed(_) => "a receiver that takes one message on each connection needs `keepOpen: false`, and one behind TLS needs `tls`",
        _ => "if the receiver is only slow, raise the operation's `timeout`",
    })
}

pub(super) fn unwritten(ended: Ended, limit: Duration) -> Outcome {
    match ended {
        Ended::Interrupted => Outcome::interrupted(),
        Ended::Timeout => {
            Outcome::fail(format!("the receiver did not take the whole message within {limit:?}"))
        }
        Ended::Closed(cause) => Outcome::fail(format!(
            "the connection broke while the message was being sent: {}",
            cause.unwrap_or_default()
        )),
    }
}
