//! The minimal lower layer protocol, as bytes in and events out.

use std::collections::VecDeque;
use std::fmt;

use bytes::{Buf, Bytes, BytesMut};
use memchr::{memchr2, memmem};

use crate::{DEFAULT_SIZE_LIMIT, Error, show_bytes};

/// Bytes outside any frame are reported once this many are held, and this many of an oversized frame are kept.
const HELD_BYTES: usize = 64 << 10;

/// What comes before and after a payload: by default `<VT>` and `<FS><CR>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Markers {
    start: Vec<u8>,
    end: Vec<u8>,
}

impl Markers {
    pub fn new(start: &[u8], end: &[u8]) -> Result<Markers, Error> {
        if start.is_empty() || end.is_empty() {
            return Err(Error::new(
                "a frame needs a start marker and an end marker, each of at least one byte",
            ));
        }
        Ok(Markers { start: start.to_vec(), end: end.to_vec() })
    }

    /// The part of the end marker that ends a frame even if the final CR is missing.
    fn essential_end(&self) -> &[u8] {
        self.end.strip_suffix(b"\r").filter(|head| !head.trim_ascii().is_empty()).unwrap_or(&self.end)
    }
}

impl Default for Markers {
    fn default() -> Self {
        Markers { start: vec![0x0B], end: vec![0x1C, b'\r'] }
    }
}

/// Appends one frame to `out`.
pub fn frame(out: &mut Vec<u8>, payload: &[u8], markers: &Markers) {
    out.reserve(markers.start.len() + payload.len() + markers.end.len());
    out.extend_from_slice(&markers.start);
    out.extend_from_slice(payload);
    out.extend_from_slice(&markers.end);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A frame's payload.
    Frame(Bytes),
    /// Release 2's transport reply, which is no HL7 message: ACK if positive, else NAK.
    TransportReply {
        is_positive: bool,
    },
    Irregular(Irregularity),
}

/// Its `Display` is a message for the user, with the bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Irregularity {
    pub kind: IrregularityKind,
    /// What did arrive, without markers; of an oversized frame, its beginning.
    pub bytes: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IrregularityKind {
    /// Bytes between frames.
    Skipped,
    /// Bytes outside any frame that hold `MSH|`.
    Unframed,
    /// Another frame started before this one ended.
    Abandoned,
    /// The frame is the next event all the same.
    MissingFinalCr,
    /// The rest of the frame is dropped as it arrives.
    Oversized { limit: usize },
    /// The stream ended inside a frame.
    Unfinished,
}

impl fmt::Display for Irregularity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            IrregularityKind::Skipped => f.write_str("bytes outside any MLLP frame were skipped"),
            IrregularityKind::Unframed => f.write_str("HL7 text arrived without MLLP framing"),
            IrregularityKind::Abandoned => {
                f.write_str("an MLLP frame was abandoned, as another started inside it")
            }
            IrregularityKind::MissingFinalCr => f.write_str("an MLLP frame ended without its final <CR>"),
            IrregularityKind::Oversized { limit } => {
                write!(f, "an MLLP frame is larger than the limit of {limit} bytes")
            }
            IrregularityKind::Unfinished => f.write_str("an MLLP frame was started and never ended"),
        }?;
        if self.bytes.is_empty() { Ok(()) } else { write!(f, ": {}", show_bytes(&self.bytes)) }
    }
}

#[derive(Debug)]
enum State {
    Outside,
    Inside,
    /// Inside a frame that has been reported as oversized.
    Dropping,
    /// With the payload, unless it was dropped.
    AwaitingCr(Option<Bytes>),
}

/// Finds frames in a stream. The frames do not depend on how the stream is cut into pushes.
#[derive(Debug)]
pub struct Deframer {
    markers: Markers,
    limit: usize,
    state: State,
    buffer: BytesMut,
    /// No marker starts in this much of the buffer.
    scanned: usize,
    events: VecDeque<Event>,
}

impl Default for Deframer {
    fn default() -> Self {
        Deframer::new(Markers::default(), DEFAULT_SIZE_LIMIT)
    }
}

impl Deframer {
    /// `limit` is the most bytes that a payload may have.
    pub fn new(markers: Markers, limit: usize) -> Deframer {
        Deframer {
            markers,
            limit,
            state: State::Outside,
            buffer: BytesMut::new(),
            scanned: 0,
            events: VecDeque::new(),
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
        while !self.buffer.is_empty() && self.step() {}
    }

    pub fn pull(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// For when the peer has gone quiet: gives up on a final CR, and reports bytes outside any frame.
    /// A frame under way is left open.
    pub fn settle(&mut self) {
        match self.state {
            State::AwaitingCr(_) => self.end_frame(false),
            State::Outside => self.report_outside(self.scanned),
            State::Inside | State::Dropping => {}
        }
    }

    /// For when the stream has ended or the wait is over: turns all that is pending into events.
    pub fn finish(&mut self) {
        match self.state {
            State::AwaitingCr(_) => self.end_frame(false),
            State::Outside => self.report_outside(self.buffer.len()),
            State::Inside => {
                let bytes = self.take(self.buffer.len(), 0);
                self.report(IrregularityKind::Unfinished, bytes);
            }
            State::Dropping => _ = self.take(self.buffer.len(), 0),
        }
        self.state = State::Outside;
    }

    /// Says whether it got anywhere.
    fn step(&mut self) -> bool {
        if matches!(self.state, State::AwaitingCr(_)) {
            let has_cr = self.buffer[0] == b'\r';
            self.buffer.advance(usize::from(has_cr));
            self.end_frame(has_cr);
            return true;
        }
        let marker = self.scan();
        let length = self.scanned;
        if matches!(self.state, State::Inside) && length > self.limit {
            let bytes = Bytes::copy_from_slice(&self.buffer[..length.min(HELD_BYTES)]);
            self.report(IrregularityKind::Oversized { limit: self.limit }, bytes);
            self.state = State::Dropping;
        }
        match (&self.state, marker) {
            (State::Outside, None) if length >= HELD_BYTES => self.report_outside(length),
            (State::Dropping, None) => _ = self.take(length, 0),
            (_, None) => {}
            (State::Outside, Some(_)) => {
                self.report_outside(length);
                self.buffer.advance(self.markers.start.len());
                self.state = State::Inside;
            }
            (_, Some(Marker::Start)) => {
                let bytes = self.take(length, self.markers.start.len());
                if matches!(std::mem::replace(&mut self.state, State::Inside), State::Inside) {
                    self.report(IrregularityKind::Abandoned, bytes);
                }
            }
            (_, Some(Marker::End)) => {
                let payload = self.take(length, self.markers.essential_end().len());
                self.state = State::AwaitingCr(matches!(self.state, State::Inside).then_some(payload));
                if self.markers.essential_end() == self.markers.end {
                    self.end_frame(true);
                }
            }
        }
        marker.is_some()
    }

    /// Moves `scanned` to the next marker, or to where one may yet start.
    fn scan(&mut self) -> Option<Marker> {
        let start = &self.markers.start[..];
        let end = if matches!(self.state, State::Outside) { start } else { self.markers.essential_end() };
        while let Some(found) = memchr2(start[0], end[0], &self.buffer[self.scanned..]) {
            self.scanned += found;
            for (bytes, marker) in [(end, Marker::End), (start, Marker::Start)] {
                let rest = &self.buffer[self.scanned..];
                if rest.starts_with(bytes) {
                    return Some(marker);
                } else if bytes.starts_with(rest) {
                    return None;
                }
            }
            self.scanned += 1;
        }
        self.scanned = self.buffer.len();
        None
    }

    fn take(&mut self, length: usize, marker_length: usize) -> Bytes {
        let taken = self.buffer.split_to(length).freeze();
        self.buffer.advance(marker_length);
        self.scanned = 0;
        taken
    }

    fn end_frame(&mut self, is_complete: bool) {
        let State::AwaitingCr(Some(payload)) = std::mem::replace(&mut self.state, State::Outside) else {
            return;
        };
        if !is_complete {
            self.report(IrregularityKind::MissingFinalCr, payload.clone());
        }
        self.events.push_back(match payload[..] {
            [reply @ (0x06 | 0x15)] => Event::TransportReply { is_positive: reply == 0x06 },
            _ => Event::Frame(payload),
        });
    }

    fn report_outside(&mut self, length: usize) {
        if length > 0 {
            let bytes = self.take(length, 0);
            let is_hl7 = memmem::find(&bytes, b"MSH|").is_some();
            self.report(if is_hl7 { IrregularityKind::Unframed } else { IrregularityKind::Skipped }, bytes);
        }
    }

    fn report(&mut self, kind: IrregularityKind, bytes: Bytes) {
        self.events.push_back(Event::Irregular(Irregularity { kind, bytes }));
    }
}

#[derive(Clone, Copy)]
enum Marker {
    Start,
    End,
}
