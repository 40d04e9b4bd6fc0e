//! The questions of one validation.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use assay_definitions::Unavailable;
use assay_fhir::{Document, Node, NodeId};
use rustc_hash::FxHashMap;

use crate::membership::Membership;
use crate::server::{Question, Reply, Topic};
use crate::value_set::Contained;
use crate::{Answer, CodeSystem, Concept, Content, Doubt, Terminology, grammar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code<'c> {
    /// An element of type `code` has none, and takes any that its value set offers.
    pub system: Option<&'c str>,
    pub version: Option<&'c str>,
    pub code: &'c str,
}

/// Answers from what is at hand, and notes what only a server could tell. After [`Inquiry::ask_server`],
/// a new inquiry has those answers too.
pub struct Inquiry<'a> {
    pub terminology: &'a Terminology,
    open_questions: RefCell<BTreeSet<Question>>,
    /// By address, since a profile's or a Questionnaire's nodes do not have the lifetime of the data's.
    containers: RefCell<FxHashMap<(*const Document, NodeId), Rc<Contained>>>,
}

impl<'a> Inquiry<'a> {
    pub fn new(terminology: &'a Terminology) -> Inquiry<'a> {
        Inquiry { terminology, open_questions: RefCell::default(), containers: RefCell::default() }
    }

    /// Sends the open questions. Returns whether there were any, and so whether answers may now differ.
    pub fn ask_server(&self) -> bool {
        let questions = self.open_questions.take();
        let client = self.terminology.client.as_ref().filter(|_| !questions.is_empty());
        client.map(|client| client.ask(questions)).is_some()
    }

    /// The code's concept, if that version of its system is at hand and has it.
    pub fn concept(&self, code: Code<'_>) -> Option<Concept<'a>> {
        let system = self.terminology.code_system(code.system?, code.version).ok()?;
        system.concept(code.code).filter(|_| system.has_version(code.version))
    }

    /// Whether the code's own system has it.
    pub fn is_valid(&self, code: Code<'_>) -> Answer {
        let url = code.system.unwrap_or_default();
        if let Some(is_valid) = grammar::accepts(url, code.code) {
            return Ok(is_valid);
        }
        let system = self.terminology.code_system(url, code.version);
        self.is_in(system, code)
    }

    /// Whether a server finds the display right for a valid code. `None` if none has said.
    pub fn server_accepts_display(
        &self,
        code: Code<'_>,
        display: &str,
        language: Option<&str>,
    ) -> Option<bool> {
        self.terminology.client.as_ref()?;
        let is_at_hand =
            |url| self.terminology.code_system(url, code.version).is_ok_and(|it| it.is_whole(code.version));
        if is_at_hand(code.system?) || grammar::accepts(code.system?, code.code).is_some() {
            return None;
        }
        let topic = Topic::Display { display: display.to_owned(), language: language.map(str::to_owned) };
        self.confirm(code, || topic, String::new).ok()
    }

    /// `written_in` is an element of the resource that names the value set, which `#id` needs. Its
    /// document must last as long as the inquiry.
    pub fn is_member(&self, code: Code<'_>, value_set: &str, written_in: Option<Node<'_>>) -> Answer {
        let contained =
            written_in.filter(|_| value_set.starts_with('#')).map(|node| self.contained_around(node));
        let nothing = Contained::default();
        Membership::new(self).in_named(value_set, contained.as_deref().unwrap_or(&nothing), code)
    }

    /// Whether the second code is the first, or lies below it in their system.
    pub fn subsumes(&self, ancestor: Code<'_>, descendant: Code<'_>) -> Answer {
        match (self.concept(ancestor), self.concept(descendant)) {
            _ if ancestor.system != descendant.system => Ok(false),
            (Some(ancestor), Some(descendant)) => Ok(descendant.is_a(ancestor)),
            _ if self.is_valid(ancestor) == Ok(false) || self.is_valid(descendant) == Ok(false) => Ok(false),
            _ => self.server_subsumes(ancestor.code, descendant),
        }
    }

    pub(crate) fn is_in(&self, system: Result<&CodeSystem, &Unavailable>, code: Code<'_>) -> Answer {
        let url = code.system.unwrap_or_default();
        let is_listed = system.is_ok_and(|system| system.concept(code.code).is_some());
        let lack = || match system {
            Ok(system) if system.content() != Content::NotPresent => match code.version {
                Some(version) if !system.has_version(code.version) => {
                    format!("version {version} of {url} is not at hand")
                }
                _ => format!("only a part of {url} is at hand"),
            },
            _ => not_at_hand(code),
        };
        match system {
            Ok(system) if system.content() == Content::Supplement => Ok(false),
            Ok(system) if system.has_version(code.version) && (is_listed || system.is_whole(None)) => {
                Ok(is_listed)
            }
            Err(broken @ Unavailable::Broken { .. }) => Err(broken.into()),
            _ => self.confirm(code, || Topic::Validity, lack),
        }
    }

    pub(crate) fn server_subsumes(&self, ancestor: &str, descendant: Code<'_>) -> Answer {
        match ancestor == descendant.code {
            true => Ok(true),
            false => {
                self.confirm(descendant, || Topic::Ancestor(ancestor.to_owned()), || not_at_hand(descendant))
            }
        }
    }

    pub(crate) fn confirm(
        &self,
        code: Code<'_>,
        topic: impl FnOnce() -> Topic,
        lack: impl FnOnce() -> String,
    ) -> Answer {
        Ok(self.reply(code, topic, lack)? == Reply::Yes)
    }

    /// What the server has said. `lack` says why it must be asked.
    pub(crate) fn reply(
        &self,
        code: Code<'_>,
        topic: impl FnOnce() -> Topic,
        lack: impl FnOnce() -> String,
    ) -> Result<Reply, Doubt> {
        let doubt = |more: &str| Err(Doubt::Unknown(lack() + ", and " + more));
        let Some(client) = &self.terminology.client else { return doubt("no terminology server is named") };
        let question = Question::new(code, topic());
        match client.reply_to(&question) {
            Some(Reply::Unknown(reason) | Reply::Failed(reason)) => {
                doubt(&format!("the terminology server {reason}"))
            }
            Some(reply) => Ok(reply),
            None => {
                self.open_questions.borrow_mut().insert(question);
                doubt("the terminology server was not asked")
            }
        }
    }

    fn contained_around(&self, node: Node<'_>) -> Rc<Contained> {
        let mut outward = std::iter::successors(Some(node), |node| node.parent());
        let container =
            outward.find(|it| it.resource_type().is_some() && it.name() != "contained").unwrap_or(node);
        let mut containers = self.containers.borrow_mut();
        let key = (std::ptr::from_ref(container.document()), container.id());
        Rc::clone(containers.entry(key).or_insert_with(|| Rc::new(Contained::compile(container))))
    }
}

pub(crate) fn not_at_hand(code: Code<'_>) -> String {
    [code.system.unwrap_or_default(), " is not at hand"].concat()
}
