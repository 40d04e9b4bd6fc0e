//! The operations that are not HTTP: HL7 v2 over MLLP, files, databases, programs and people.

use std::sync::Arc;
use std::time::Duration;

use assay_hl7v2::Path;

use crate::{ChecklistItem, Code, ConnectionKind, Query, Template};

pub struct Task {
    pub kind: TaskKind,
    /// All that the script says of it, by which a replay knows it again.
    pub definition: String,
    pub connection: Option<String>,
    pub timeout: Option<Duration>,
    pub charset: Option<String>,
    /// What the parser would tolerate in the peer's messages is a failure.
    pub is_strict: bool,
    /// A file in the output folder, for what was sent or came.
    pub save: Option<Template>,
}

pub enum TaskKind {
    Send(Sending),
    Receive(Receiving),
    ReadFiles(FileQuery),
    WriteFile { path: Template, form: MessageForm },
    Sql(Template),
    Command(CommandLine),
    JavaScript(Scripting),
    Manual(ChecklistItem),
}

pub struct CommandLine {
    pub program: Template,
    pub arguments: Vec<Template>,
    pub environment: Vec<(String, Template)>,
}

pub struct Scripting {
    pub code: Code,
    /// It is called with the operation's source, and returns the result.
    pub function: Option<String>,
    pub memory_bytes: Option<usize>,
}

impl Sending {
    pub fn terminator_or(&self, usual: Terminator) -> Terminator {
        if self.framing.one_frame { Terminator::None } else { self.form.terminator.unwrap_or(usual) }
    }
}

/// What the rest of the engine must know of a kind of task, beside how to carry it out.
#[derive(Clone, Copy)]
pub struct Traits {
    pub connection: Option<ConnectionKind>,
    pub repetition: Repetition,
    /// Its messages go from us, and what comes is a reply.
    pub sends_first: bool,
    /// It may come upon what another script sends or writes, so the two do not run at once.
    pub is_disturbed: bool,
}

/// What comes of doing a task again, as `poll` and `holds` do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repetition {
    Harmless,
    /// Only the script's author knows whether it just reads.
    AuthorsRisk,
    Refused,
}

impl Task {
    pub fn traits(&self) -> Traits {
        use ConnectionKind::{Folder, Listen, Mllp, Sql};
        use Repetition::{AuthorsRisk, Harmless, Refused};
        let usual = Traits { connection: None, repetition: Refused, sends_first: false, is_disturbed: true };
        let sending = Traits { sends_first: true, is_disturbed: false, ..usual };
        match self.kind {
            TaskKind::Send(_) => Traits { connection: Some(Mllp), ..sending },
            TaskKind::Receive(_) => Traits { connection: Some(Listen), ..usual },
            TaskKind::ReadFiles(_) => Traits { connection: Some(Folder), repetition: Harmless, ..usual },
            TaskKind::WriteFile { .. } => Traits { connection: Some(Folder), ..sending },
            TaskKind::Sql(_) => Traits { connection: Some(Sql), repetition: AuthorsRisk, ..usual },
            TaskKind::Command(_) => Traits { repetition: AuthorsRisk, ..usual },
            TaskKind::JavaScript(_) => Traits { repetition: AuthorsRisk, is_disturbed: false, ..usual },
            TaskKind::Manual(_) => usual,
        }
    }

    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        let own: Vec<&Template> = match &self.kind {
            TaskKind::Send(sending) => sending.form.values().collect(),
            TaskKind::Receive(_) | TaskKind::JavaScript(_) => Vec::new(),
            TaskKind::ReadFiles(query) => {
                query.path.iter().chain(query.names.as_ref().map(NamePattern::template)).collect()
            }
            TaskKind::WriteFile { path, form } => form.values().chain([path]).collect(),
            TaskKind::Sql(query) => vec![query],
            TaskKind::Command(line) => {
                let environment = line.environment.iter().map(|(_, value)| value);
                line.arguments.iter().chain([&line.program]).chain(environment).collect()
            }
            TaskKind::Manual(item) => item.templates().collect(),
        };
        self.save.iter().chain(own)
    }

    /// It sends, receives, reads or writes them, as a query or a program does not.
    pub fn carries_messages(&self) -> bool {
        self.traits().connection.is_some_and(|kind| kind != ConnectionKind::Sql)
    }

    pub fn receiving(&self) -> Option<&Receiving> {
        if let TaskKind::Receive(receiving) = &self.kind { Some(receiving) } else { None }
    }
}

/// What is done to each message on its way out.
#[derive(Default)]
pub struct MessageForm {
    pub set: Vec<(Path, Template)>,
    pub format: Option<MessageFormat>,
    pub terminator: Option<Terminator>,
}

impl MessageForm {
    fn values(&self) -> impl Iterator<Item = &Template> {
        self.set.iter().map(|(_, value)| value)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MessageFormat {
    Er7,
    Xml,
    PositionalXml,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Terminator {
    Bytes(&'static str),
    /// The source goes as it is.
    None,
}

impl Terminator {
    pub const STANDARD: Terminator = Terminator::Bytes("\r");
    pub(crate) const NAMES: [(&str, Terminator); 4] = [
        ("cr", Terminator::STANDARD),
        ("lf", Terminator::Bytes("\n")),
        ("crlf", Terminator::Bytes("\r\n")),
        ("none", Terminator::None),
    ];
}

pub struct Sending {
    pub form: MessageForm,
    pub awaited: Awaited,
    pub attempts: Option<u32>,
    pub framing: Framing,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Awaited {
    /// What the message's MSH-15 and MSH-16 ask for.
    #[default]
    AsAsked,
    Commit,
    Application,
    Optional,
    None,
}

/// Ways of framing that a receiver must cope with.
#[derive(Default)]
pub struct Framing {
    /// The most bytes in one write.
    pub chunk: Option<u32>,
    /// All frames go in one write, before any reply is read.
    pub together: bool,
    /// The whole source is one frame.
    pub one_frame: bool,
    pub before: String,
    pub new_connection: bool,
}

pub struct Receiving {
    /// Nothing, if it takes all that come until it is quiet.
    pub count: Option<u64>,
    pub quiet: Option<Duration>,
    pub condition: Option<Arc<Query>>,
    /// How long nothing must have come before leftovers count as gone.
    pub purge: Option<Duration>,
    pub answer: Answer,
    pub delay: Duration,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Answer {
    /// Success, in the mode that the message asks for; or the operation's source, if it has one.
    #[default]
    AsAsked,
    Code(&'static str),
    Never,
}

pub struct FileQuery {
    pub path: Option<Template>,
    pub names: Option<NamePattern>,
    pub recursive: bool,
}

pub enum NamePattern {
    Glob(Template),
    Regex(Template),
}

impl NamePattern {
    pub fn template(&self) -> &Template {
        let (NamePattern::Glob(template) | NamePattern::Regex(template)) = self;
        template
    }
}
