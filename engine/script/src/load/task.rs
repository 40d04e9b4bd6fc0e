//! The keys of the operations on messages and files.

use std::time::Duration;

use super::Loader;
use super::fields::{Fields, named_values};
use crate::{
    Answer, Awaited, FileQuery, Framing, MessageForm, MessageFormat, NamePattern, Receiving, Sending,
    Terminator, parse_duration,
};

const FORMATS: [(&str, MessageFormat); 3] = [
    ("er7", MessageFormat::Er7),
    ("xml", MessageFormat::Xml),
    ("positional-xml", MessageFormat::PositionalXml),
];
const AWAITED: [(&str, Awaited); 4] = [
    ("commit", Awaited::Commit),
    ("application", Awaited::Application),
    ("optional", Awaited::Optional),
    ("none", Awaited::None),
];
const ANSWERS: [(&str, Answer); 7] = [
    ("AA", Answer::Code("AA")),
    ("AE", Answer::Code("AE")),
    ("AR", Answer::Code("AR")),
    ("CA", Answer::Code("CA")),
    ("CE", Answer::Code("CE")),
    ("CR", Answer::Code("CR")),
    ("never", Answer::Never),
];
const DEFAULT_PURGE: Duration = Duration::from_millis(200);
const QUIET_FOR_NONE: Duration = Duration::from_secs(1);

impl<'d> Loader<'d> {
    pub(super) fn receiving(&mut self, has_source: bool, fields: &mut Fields<'d>) -> Receiving {
        let (count, quiet) = (fields.count("count"), fields.duration("quiet"));
        let answer = fields.code("answer", &ANSWERS);
        if answer.is_some() && has_source {
            fields.reject("a receive takes only one of `answer`, `sourceId` and `text`");
        }
        let purge = match fields.text("purge") {
            None | Some("false") => None,
            Some("true") => Some(DEFAULT_PURGE),
            Some(text) => {
                fields.accept(parse_duration(text).map_err(|it| format!("`purge` cannot be `{text}`: {it}")))
            }
        };
        Receiving {
            count: count.or(quiet.is_none().then_some(1)),
            quiet: quiet.or((count == Some(0)).then_some(QUIET_FOR_NONE)),
            condition: self.query(fields, "match"),
            purge,
            answer: answer.unwrap_or_default(),
            delay: fields.duration("answerAfter").unwrap_or_default(),
        }
    }
}

pub(super) fn sending(fields: &mut Fields<'_>) -> Sending {
    let framing =
        fields.nested("framing", &["chunk", "together", "oneFrame", "before", "newConnection"], |fields| {
            Ok(Framing {
                chunk: fields.index("chunk"),
                together: fields.flag("together"),
                one_frame: fields.flag("oneFrame"),
                before: fields.string("before").unwrap_or_default(),
                new_connection: fields.flag("newConnection"),
            })
        });
    Sending {
        form: form(fields),
        awaited: fields.code("await", &AWAITED).unwrap_or_default(),
        attempts: fields.index("attempts"),
        framing: framing.unwrap_or_default(),
    }
}

pub(super) fn form(fields: &mut Fields<'_>) -> MessageForm {
    let values = named_values(fields, "set", "field").into_iter();
    let set =
        values.map(|(path, value)| Ok((path.parse().map_err(|fault| format!("`set`: {fault}"))?, value)));
    let form = MessageForm {
        set: fields.accept(set.collect()).unwrap_or_default(),
        format: fields.code("format", &FORMATS),
        terminator: fields.code("terminator", &Terminator::NAMES),
    };
    if form.terminator == Some(Terminator::None) && (form.format.is_some() || !form.set.is_empty()) {
        fields
            .reject("`terminator: none` leaves the source untouched, so it cannot go with `set` or `format`");
    }
    form
}

pub(super) fn name_pattern(fields: &mut Fields<'_>) -> Option<NamePattern> {
    let (glob, regex) = (fields.template("pattern"), fields.template("regex"));
    if glob.is_some() && regex.is_some() {
        fields.reject("it takes only one of `pattern` and `regex`");
    }
    glob.map(NamePattern::Glob).or(regex.map(NamePattern::Regex))
}

pub(super) fn file_query(fields: &mut Fields<'_>) -> FileQuery {
    FileQuery {
        path: fields.template("path"),
        names: name_pattern(fields),
        recursive: fields.flag("recursive"),
    }
}
