//! Setting a value, with every other byte left alone.

use std::borrow::Cow;
use std::ops::Range;

use assay_document::offset_in;

use crate::message::charset_of_text;
use crate::{Charset, Delimiters, Element, Error, Index, Level, Message, Options, Path, Segment};

/// A range of the decoded text, and what takes its place.
type Edit = (Range<usize>, String);

impl Message {
    /// Sets a path to ER7 text in the standard delimiters, so `Doe^John` is two components.
    ///
    /// A field without an index is its first repetition, unless `er7` has repetitions: then it is the whole
    /// field. `[*]` sets each that exists. The next occurrence of a segment, but for a header, is added at the
    /// end. A change of MSH-18 encodes the message anew.
    pub fn set(&mut self, path: &Path, er7: &str) -> Result<(), Error> {
        *self = self
            .edited(path, er7)
            .map_err(|error| Error::new(format!("{path} cannot be set: {}", error.message)))?;
        Ok(())
    }

    /// Sets a path to plain text, which is escaped.
    pub fn set_text(&mut self, path: &Path, text: &str) -> Result<(), Error> {
        self.set(path, &Delimiters::STANDARD.escape(text)?)
    }

    /// Sets a path to an element of another message, whatever its delimiters and character set.
    pub fn copy(&mut self, path: &Path, from: &Element) -> Result<(), Error> {
        self.set(path, &from.recode(&Delimiters::STANDARD)?)
    }

    fn edited(&self, path: &Path, er7: &str) -> Result<Message, Error> {
        let is_header = crate::lines::HEADERS.contains(&&path.name);
        if is_header && path.field.is_none_or(|field| field <= 2) {
            return Err(Error::new("that would change the message's delimiters"));
        }
        let level = level_to_set(path, er7)?;
        let value = self.encode_value(er7)?;
        let mut edits = Vec::new();
        let mut count = 0;
        for segment in self.segments_named(path.name) {
            count += 1;
            if path.occurrence == Index::Every || path.occurrence.number() == count {
                self.plan_edits(&segment, path, level, &value, &mut edits)?;
            }
        }
        if !path.has_wildcard() && edits.is_empty() {
            // A new header would start another message or batch.
            if is_header || path.occurrence.number() != count + 1 {
                return Err(Error::new(format!("the message has {count} {} segments", path.segment())));
            }
            let longer = self.with_segment(path.segment())?;
            return match longer.segment(path) {
                Some(_) => longer.edited(path, er7),
                None => Err(Error::new("the end of the message is too damaged for a segment to follow it")),
            };
        }
        self.apply(&edits, &path.name == b"MSH" && path.field == Some(18))
    }

    fn encode_value<'a>(&self, er7: &'a str) -> Result<Cow<'a, str>, Error> {
        let is_standard = Delimiters { truncation: None, ..*self.delimiters() } == Delimiters::STANDARD;
        if is_standard && !er7.contains(|character: char| character < ' ') {
            return Ok(Cow::Borrowed(er7));
        }
        Delimiters::STANDARD.recode(er7, None, self.delimiters()).map(Cow::Owned)
    }

    fn plan_edits(
        &self,
        segment: &Segment,
        path: &Path,
        level: Option<Level>,
        value: &str,
        edits: &mut Vec<Edit>,
    ) -> Result<(), Error> {
        let (Some(number), Some(level)) = (path.field, level) else {
            edits.push((segment.line.range.clone(), value.to_owned()));
            return Ok(());
        };
        let steps: Vec<usize> = path.steps_below_field().take(level as usize).collect();
        match segment.field(number) {
            Some(field) if path.repetition == Index::Every => {
                for repetition in field.children().filter(|repetition| !repetition.is_empty()) {
                    edits.push(self.edit_below(repetition, &steps[1..], value)?);
                }
            }
            Some(field) => edits.push(self.edit_below(field, &steps, value)?),
            None if path.repetition == Index::Every => {}
            None => {
                let missing = number.saturating_sub(segment.fields().count());
                edits.push(self.extension(segment.line.range.end, Level::Field, missing, &steps, value)?);
            }
        }
        Ok(())
    }

    fn edit_below(&self, element: Element, steps: &[usize], value: &str) -> Result<Edit, Error> {
        let start = offset_in(self.text(), element.raw()).unwrap_or_default();
        let range = start..start + element.raw().len();
        let (Some((&number, deeper)), Some(level)) = (steps.split_first(), element.level().below()) else {
            return Ok((range, value.to_owned()));
        };
        match element.child(number) {
            Some(child) => self.edit_below(child, deeper, value),
            None => self.extension(
                range.end,
                level,
                number.saturating_sub(element.children().count()),
                deeper,
                value,
            ),
        }
    }

    /// Adds `missing` elements of a level at `end`, the last with `value` at the steps below it.
    fn extension(
        &self,
        end: usize,
        level: Level,
        missing: usize,
        steps: &[usize],
        value: &str,
    ) -> Result<Edit, Error> {
        let counts = std::iter::once(missing).chain(steps.iter().map(|number| number.saturating_sub(1)));
        let mut text = String::new();
        for (count, &level) in counts.zip(&Level::ALL[level as usize..]).filter(|(count, _)| *count > 0) {
            text.extend(std::iter::repeat_n(self.delimiters().separator(level)?, count));
        }
        Ok((end..end, text + value))
    }

    fn with_segment(&self, name: &str) -> Result<Message, Error> {
        let header = self.segments().next().map_or(0, |header| header.line.range.end);
        let terminator = ["\r\n", "\n"].into_iter().find(|end| self.text()[header..].starts_with(end));
        let end = self.lines.last().map_or(0, |line| line.range.end);
        self.apply(&[(end..end, format!("{}{name}", terminator.unwrap_or("\r")))], false)
    }

    /// The edits are in order and do not overlap.
    fn apply(&self, edits: &[Edit], may_change_charset: bool) -> Result<Message, Error> {
        let body = self.body();
        let mut bytes = self.bytes()[..self.bytes().len() - body.len()].to_vec();
        bytes.reserve(body.len() + 32);
        let (mut text_done, mut bytes_done) = (0, 0);
        for (range, replacement) in edits {
            let (start, end) = self.locate_bytes(text_done, bytes_done, range)?;
            bytes.extend_from_slice(&body[bytes_done..start]);
            bytes.extend_from_slice(&self.charset().encode(replacement)?);
            (text_done, bytes_done) = (range.end, end);
        }
        bytes.extend_from_slice(&body[bytes_done..]);
        let options = Options { strict: false, ..self.options };
        if may_change_charset && options.charset.is_none() && !self.is_damaged {
            let text = self.charset().decode(&bytes[self.bytes().len() - body.len()..]).0;
            if charset_of_text(&text).unwrap_or(Charset::UTF_8) != self.charset() {
                return Message::from_text_with(&text, &options);
            }
        }
        Message::parse_with(bytes, &options)
    }

    /// The bytes behind a slice of the text that lies between delimiters.
    pub(crate) fn bytes_of(&self, part: &str) -> &[u8] {
        let start = offset_in(self.text(), part).unwrap_or_default();
        let line = self.lines.partition_point(|line| line.range.start <= start).checked_sub(1);
        // Decoding from the start of its segment, and not of the message, keeps many look-ups linear.
        let same_line = line.and_then(|at| Some((&self.lines[at], self.body_lines().get(at)?)));
        let same_line = same_line
            .filter(|(text, body)| text.index == body.index && text.name.is_some() && text.name == body.name);
        let (text_at, bytes_at) =
            same_line.map_or((0, 0), |(text, body)| (text.range.start, body.range.start));
        let (start, end) =
            self.locate_bytes(text_at, bytes_at, &(start..start + part.len())).unwrap_or_default();
        &self.body()[start..end]
    }

    /// Where a range of the text lies in the body, given an earlier place in both.
    fn locate_bytes(
        &self,
        text_at: usize,
        bytes_at: usize,
        range: &Range<usize>,
    ) -> Result<(usize, usize), Error> {
        if self.shares_text() {
            return Ok((range.start, range.end));
        }
        let (text, body, charset) = (self.text(), self.body(), self.charset());
        let after =
            |offset: usize| bytes_at + charset.bytes_behind(&body[bytes_at..], &text[text_at..offset]);
        // Counting back from the delimiter that follows takes in a trailing shift sequence or broken character.
        let end = match text[range.end..].chars().next() {
            Some(next) => {
                let length = charset.encode(next.encode_utf8(&mut [0; 4]))?.len();
                after(range.end + next.len_utf8()).saturating_sub(length).max(bytes_at)
            }
            None => body.len(),
        };
        Ok((if range.is_empty() { end } else { after(range.start).min(end) }, end))
    }
}

/// The level that `er7` replaces, or `None` for a whole segment.
fn level_to_set(path: &Path, er7: &str) -> Result<Option<Level>, Error> {
    let level = match (path.field, path.component, path.subcomponent) {
        (None, ..) if er7.split('|').next() == Some(path.segment()) => return Ok(None),
        (None, ..) => return Err(Error::new(format!("a whole segment starts with {}|", path.segment()))),
        (_, None, _) if path.repetition == Index::Unstated && er7.contains('~') => Level::Field,
        (_, None, _) => Level::Repetition,
        (_, _, None) => Level::Component,
        _ => Level::Subcomponent,
    };
    let standard = Delimiters::STANDARD;
    match er7.chars().find(|&character| standard.level_of(character).is_some_and(|found| found <= level)) {
        Some(separator) => {
            let escaped = standard.escape(separator.encode_utf8(&mut [0; 4]))?.into_owned();
            Err(Error::new(format!("a {level} cannot hold {separator}; write {escaped} for the character")))
        }
        None => Ok(Some(level)),
    }
}
