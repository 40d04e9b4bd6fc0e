//! Lists what the parser tolerated. Parsing records nothing, so only those who ask pay for it.

use crate::FindingCode::{self, *};
use crate::lines::{self, BOM};
use crate::{Charset, Element, Finding, Level, Message, Path, Piece, Segment, show_text};

impl Message {
    /// Everything that departs from the encoding rules, in order of line. Each kind of
    /// [layout](FindingCode::is_layout) is reported once.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        self.check_layout(&mut findings);
        for line in self.lines.iter().filter(|line| line.name.is_none()) {
            let message =
                format!("this line is not a segment: {}", show_text(&self.text()[line.range.clone()]));
            findings.push(Finding::new(StrayLine, self.line_number(line), message));
        }
        self.check_header(&mut findings);
        findings.extend(self.lost_line_ends());
        for segment in self.segments() {
            if segment.name() == "MSH" && segment.occurrence() > 1 {
                let finding = Finding::new(ExtraHeader, segment.line(), "another message starts here");
                findings.push(finding.at(segment.location()));
            }
            for (field, number) in segment.fields().zip(1..).filter(|(field, _)| !field.is_literal()) {
                self.check_element(
                    &segment,
                    field,
                    segment.location().with(Level::Field, number),
                    &mut findings,
                );
            }
        }
        findings.sort_by_key(|finding| finding.line);
        findings
    }

    fn check_layout(&self, findings: &mut Vec<Finding>) {
        let mut report = |code: FindingCode, line: usize, message: &str| {
            if !findings.iter().any(|finding| finding.code == code) {
                findings.push(Finding::new(code, line, message));
            }
        };
        let text = self.text().as_bytes();
        let mut line = self.options.lines_before + 1;
        if self.bytes().starts_with(BOM) {
            report(ByteOrderMark, line, "the message starts with a byte order mark");
        }
        let mut first_terminator = None;
        for index in 0..=self.lines.len() {
            let previous = index.checked_sub(1).map(|index| &self.lines[index]);
            let end = self.lines.get(index).map_or(text.len(), |next| next.range.start);
            let mut gap = &text[previous.map_or(0, |previous| previous.range.end)..end];
            let mut awaits_terminator = previous.is_some();
            if let Some(previous) = previous {
                line = self.line_number(previous) + lines::count_line_ends(&text[previous.range.clone()]);
            }
            while !gap.is_empty() {
                let length = if gap.starts_with(b"\r\n") || gap.starts_with(b"\x1c\r") { 2 } else { 1 };
                let (token, rest) = gap.split_at(length);
                match token {
                    b"\r" | b"\n" | b"\r\n" if std::mem::take(&mut awaits_terminator) => {
                        if *first_terminator.get_or_insert(token) != token {
                            report(MixedLineEnds, line, "the segments do not all end in the same way");
                        } else if token != b"\r" {
                            let name = if token == b"\n" { "LF" } else { "CR LF" };
                            report(LineEnd, line, &format!("segments end in {name}, and the standard is CR"));
                        }
                    }
                    _ if lines::is_leftover(token[0]) => {
                        report(FramingBytes, line, "MLLP framing or padding bytes were skipped");
                    }
                    _ if BOM.contains(&token[0]) => {
                        report(ByteOrderMark, line, "a byte order mark was skipped")
                    }
                    _ => report(BlankLine, line, "a blank line was skipped"),
                }
                line += lines::count_line_ends(token);
                gap = rest;
            }
            if let Some(previous) = previous.filter(|_| awaits_terminator) {
                report(MissingTerminator, self.line_number(previous), "the segment has no terminator");
            }
        }
    }

    /// A log, a cell or YAML's `>` puts a message on one line, which reads as one long header.
    fn lost_line_ends(&self) -> Option<Finding> {
        let header =
            self.segments().next().filter(|header| self.lines.len() == 1 && header.name() == "MSH")?;
        // From the version on, and before the fields that hold names.
        let name = header.fields().skip(11).take(10).find_map(|field| {
            let (before, name) = field.raw().split_at_checked(field.raw().len().checked_sub(3)?)?;
            let is_joined = [" ", ">", "\\r", "\\n"].iter().any(|joint| before.ends_with(joint));
            (is_joined && lines::is_segment_name(name.as_bytes().try_into().ok()?)).then(|| name.to_owned())
        })?;
        let message =
            format!("{name} is on the line of MSH, and was read as part of it; were the line ends lost?");
        Some(Finding::new(StrayLine, header.line(), message).at(header.location()))
    }

    fn check_header(&self, findings: &mut Vec<Finding>) {
        if let Some(header) = self.segments().next().filter(|_| self.delimiters().subcomponent.is_none()) {
            let message = format!(
                "the encoding characters {} are fewer than four, and were read by position; was a backslash lost?",
                self.delimiters().encoding_characters()
            );
            let location = header.location().with(Level::Field, 2);
            findings.push(Finding::new(EncodingCharacters, header.line(), message).at(location));
        }
        let path = Path::of_field(b"MSH", 18);
        let Some(header) = self.segment(&path) else { return };
        let Some(name) = header.element(&path).filter(|name| !name.is_empty()) else { return };
        let shown = show_text(name.raw());
        let (code, message) = match Charset::named(name.raw()) {
            Some(_) if Charset::is_hl7_name(name.raw()) => return,
            Some(set) => {
                (CharsetName, format!("{shown} is not HL7's name for a character set; it was taken as {set}"))
            }
            None => {
                let used = self.charset();
                (
                    UnknownCharset,
                    format!("the character set {shown} is not supported; the message was read as {used}"),
                )
            }
        };
        findings
            .push(Finding::new(code, header.line(), message).at(header.location().with(Level::Field, 18)));
    }

    fn check_element(
        &self,
        segment: &Segment,
        element: Element,
        location: Path,
        findings: &mut Vec<Finding>,
    ) {
        let raw = element.raw();
        let undecodable = self.check_decoded(raw).err();
        let has_escape = self.delimiters().escape.is_some_and(|escape| raw.contains(escape));
        if undecodable.is_none() && !has_escape && !raw.contains('\n') {
            return;
        }
        if let Some(level) =
            element.level().below().filter(|&level| level == Level::Repetition || !element.is_leaf())
        {
            for (child, number) in element.children().zip(1..) {
                self.check_element(segment, child, location.with(level, number), findings);
            }
            return;
        }
        let mut report =
            |code, message| findings.push(Finding::new(code, segment.line(), message).at(location));
        if let Some(error) = undecodable {
            report(Undecodable, error.message);
        }
        if raw.contains('\n') {
            report(LineFeedInField, "a line feed in the value was kept as data".to_owned());
        }
        for piece in element.pieces() {
            match piece {
                Piece::Unclosed(text) => {
                    report(
                        UnclosedEscape,
                        format!("the escape in {} is not closed, and was kept", show_text(text)),
                    );
                }
                Piece::Escape(name) if name.starts_with('X') => {
                    let (name, set) = (show_text(name), self.charset());
                    report(BadHexEscape, format!("the escape {name} is not text in {set}, and was kept"));
                }
                _ => {}
            }
        }
    }
}
