//! A profile, and the choice of the structure that a message is held to.

use std::sync::Arc;

use assay_hl7v2::{Message, show_text};

use crate::check::Check;
use crate::dictionary::header_value;
use crate::table::Library;
use crate::{Dictionary, Finding, FindingCode, Membership, Options, Remedy, Severity, Structure, Table};

/// The base standard, or what was loaded from a profile's files. It can be shared among threads.
#[derive(Debug, Default)]
pub struct Profile {
    pub(crate) messages: Vec<MessageProfile>,
}

/// One of a profile's messages.
#[derive(Debug)]
pub struct MessageProfile {
    pub structure: Structure,
    pub(crate) dialect: Dialect,
    /// Of the standard; empty if the profile does not say.
    pub version: String,
    pub(crate) tables: Arc<Library>,
    /// What the profile holds, or should, that no check covers.
    pub(crate) gaps: Vec<String>,
}

/// The sources differ in a few rules, and in how strict they are about what they do not mention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Base,
    MessageProfileXml,
    Igamt,
}

impl Profile {
    /// The standard itself, in the version that each message names.
    pub fn base() -> Profile {
        Profile::default()
    }

    /// Those that were loaded. The standard's are in the [`Dictionary`].
    pub(crate) fn structures(&self) -> impl Iterator<Item = &Structure> {
        self.messages.iter().map(|message| &message.structure)
    }

    pub fn messages(&self) -> &[MessageProfile] {
        &self.messages
    }

    /// Fails, with the names that there are, unless [`Options::message_id`] can be `id`.
    pub fn check_message_id(&self, id: &str) -> Result<(), String> {
        let names: Vec<&str> = self.structures().flat_map(|it| &it.identifiers).map(String::as_str).collect();
        match names.contains(&id) {
            true => Ok(()),
            false if self.messages.is_empty() => Err(format!("the message id `{id}` needs a profile")),
            false => Err(format!("the profile has no message `{id}`; it has {}", names.join(", "))),
        }
    }

    /// One of the profile's own tables or value sets.
    pub fn table(&self, id: &str) -> Option<&Table> {
        self.messages.iter().find_map(|message| message.tables.get(id))
    }

    /// Looks in the profile's own table, or if it has none of that id, in the standard's.
    pub fn in_table(&self, id: &str, code: &str, standard: &Dictionary) -> Membership {
        Membership::of(code, self.table(id).or_else(|| standard.table(id)))
    }

    /// Everything found, in the order of the message. It conforms if none is an error.
    pub fn check(&self, message: &Message, options: &Options) -> Vec<Finding> {
        let mut findings = match self.messages.is_empty() && options.message_id.is_none() {
            true => Check::against_standard(message, options),
            false => self.check_candidates(message, options),
        };
        for tolerated in message.findings().iter() {
            let name = tolerated.location.map(|path| Dictionary::of(message).label(&path, None));
            findings.push(Finding { name: name.unwrap_or_default(), ..options.tolerated(tolerated) });
        }
        findings.sort_by_key(|finding| (finding.line, finding.offset));
        findings
    }

    /// A guide may have several profiles for one event. The message then needs to meet only one.
    fn check_candidates(&self, message: &Message, options: &Options) -> Vec<Finding> {
        let about_header = |severity, text| Check::about_message_type(message, options, severity, text);
        let candidates = match self.candidates(message, options) {
            Ok(candidates) => candidates,
            Err(reason) => return vec![about_header(Severity::Error, reason)],
        };
        let results = candidates.iter().map(|profile| (profile, Check::against(profile, message, options)));
        let errors =
            |findings: &[Finding]| findings.iter().filter(|it| it.severity == Severity::Error).count();
        let Some((chosen, mut findings)) = results.min_by_key(|(_, findings)| errors(findings)) else {
            return Vec::new();
        };
        if candidates.len() > 1 {
            let id = chosen.structure.identifiers.first().map_or("", String::as_str);
            let text = format!("of the {} profiles for this event, `{id}` fits best", candidates.len());
            let note = about_header(Severity::Information, text);
            findings.push(Finding {
                code: FindingCode::MessageType,
                severity: Severity::Information,
                ..note
            });
        }
        findings
    }

    /// At least one.
    fn candidates(&self, message: &Message, options: &Options) -> Result<Vec<&MessageProfile>, String> {
        let those = |fits: &dyn Fn(&Structure) -> bool| -> Vec<&MessageProfile> {
            self.messages.iter().filter(|profile| fits(&profile.structure)).collect()
        };
        if let Some(id) = &options.message_id {
            return self
                .check_message_id(id)
                .map(|()| those(&|structure| structure.identifiers.contains(id)));
        }
        let claims = message.segments().next().and_then(|header| header.field(21));
        let claims = claims.iter().flat_map(|field| field.children());
        let claims: Vec<_> = claims.flat_map(|claim| [claim.child(1), claim.child(3)]).flatten().collect();
        let is_claimed = |structure: &Structure| {
            claims.iter().any(|claim| structure.identifiers.iter().any(|id| *id == claim.text()))
        };
        let [message_type, event] = [1, 2].map(|component| header_value(message, 9, component));
        let is_for_event = |structure: &Structure| structure.is_for(&message_type, &event);
        let choices = [
            those(&|structure| is_claimed(structure) && is_for_event(structure)),
            those(&is_claimed),
            those(&is_for_event),
            those(&|_| self.messages.len() == 1),
        ];
        choices.into_iter().find(|choice| !choice.is_empty()).ok_or_else(|| {
            let mut known: Vec<_> =
                self.structures().map(|it| format!("{}^{}", it.message_type, it.event)).collect();
            known.sort();
            known.dedup();
            let sent = show_text(&format!("{message_type}^{event}"));
            format!("the profile has no message {sent}; it has {}", known.join(", "))
        })
    }
}

impl MessageProfile {
    pub fn table(&self, id: &str) -> Option<&Table> {
        self.tables.get(id)
    }

    /// Holds the message to this one, whichever of the profile's its header would choose.
    pub fn check(&self, message: &Message) -> Vec<Finding> {
        Check::against(self, message, &Options::default())
    }

    /// For each demand that the message does not meet, the changes that might meet it, the likeliest first.
    pub fn remedies(&self, message: &Message) -> Vec<Vec<Remedy>> {
        Check::remedies(self, message, &Options::default())
    }
}

impl Structure {
    /// An event such as `ALL` or `varies` stands for any, and an acknowledgement may leave its own out.
    pub(crate) fn is_for(&self, message_type: &str, event: &str) -> bool {
        let is_specific = self.event.len() == 3 && self.event.contains(|c: char| c.is_ascii_digit());
        (self.message_type.is_empty() || self.message_type == message_type)
            && (!is_specific || event.is_empty() || self.event == event)
    }
}
