//! A response's items against its Questionnaire's: which there are, where, and how many.

use assay_definitions::split_canonical;
use assay_fhir::Node;
use rustc_hash::FxHashMap;

use super::answer::Answers;
use super::enabling::{Enabling, Step};
use super::form::{Form, Question, canonical};
use crate::Severity;
use crate::finding::Kind;
use crate::rules::primitive::quoted;
use crate::walk::Walk;

const NO_QUESTIONNAIRE: Kind = Kind::not_checked("response-not-checked");
const UNKNOWN: Kind = Kind::error("response-item-unknown", "not-found");
const MISPLACED: Kind = Kind::error("response-item-misplaced", "structure");
const TEXT: Kind = Kind::error("response-item-text", "invalid");
const REQUIRED: Kind = Kind::error("response-item-required", "required");
const COUNT: Kind = Kind::error("response-item-count", "invalid");
const DISABLED: Kind = Kind::error("response-item-disabled", "invalid");
const ENABLING_UNKNOWN: Kind = Kind::not_checked("response-enabling-not-checked");

/// Where a response's findings go.
#[derive(Clone, Copy)]
pub(super) struct Reporter<'w, 'a> {
    pub walk: &'w Walk<'a>,
    /// Errors become warnings.
    is_advisory: bool,
}

impl<'a> Reporter<'_, 'a> {
    pub fn report(self, mut kind: Kind, node: Node<'a>, message: String) {
        if self.is_advisory && kind.severity == Severity::Error {
            kind.severity = Severity::Warning;
        }
        self.walk.report(kind, node, message);
    }
}

pub(in crate::rules) fn check<'a>(walk: &Walk<'a>, response: Node<'a>) {
    let Some(url) = response.child("questionnaire").and_then(canonical) else { return };
    let is_questionnaire = |node: &Node<'a>| node.resource_type() == Some("Questionnaire");
    let not_checked = |cause: String| {
        walk.report(NO_QUESTIONNAIRE, response, format!("the answers are not checked: {cause}"))
    };
    if url.starts_with('#') {
        return match walk.target(url, response).filter(is_questionnaire) {
            Some(contained) => check_against(Reporter { walk, is_advisory: false }, response, contained),
            None => not_checked(format!("{} is not a contained Questionnaire", quoted(url))),
        };
    }
    let beside = || {
        let around = walk.surroundings(response, url)?;
        Some(around.holdings.find_by_canonical(split_canonical(url).0).or_else(|| around.find(url))?.first)
    };
    match walk.definitions().resource("Questionnaire", url) {
        Ok(loaded) => check_against(Reporter { walk, is_advisory: false }, response, loaded.node()),
        Err(cause) => match beside().filter(is_questionnaire) {
            // The HL7 validator does not look in the Bundle, so this must not change the verdict.
            Some(bundled) => check_against(Reporter { walk, is_advisory: true }, response, bundled),
            None => not_checked(cause.to_string()),
        },
    }
}

fn check_against<'a: 'q, 'q>(reporter: Reporter<'_, 'a>, response: Node<'a>, questionnaire: Node<'q>) {
    let form = Form::new(questionnaire);
    let is_finished = matches!(response.child_value("status"), Some("completed" | "amended"));
    let mut items = Items {
        reporter,
        of_gaps: Reporter { is_advisory: reporter.is_advisory || !is_finished, ..reporter },
        form: &form,
        enabling: Enabling::new(reporter.walk, &form, response),
        path: vec![(form.root(), response)],
    };
    items.check_list(form.root(), response, response);
}

struct Items<'w, 'f, 'q, 'a> {
    reporter: Reporter<'w, 'a>,
    /// For what is missing, as it may well be until the response is finished.
    of_gaps: Reporter<'w, 'a>,
    form: &'f Form<'q>,
    enabling: Enabling<'f, 'q>,
    path: Vec<Step<'f, 'q>>,
}

impl<'f, 'q, 'a: 'q> Items<'_, 'f, 'q, 'a> {
    /// The items in `holder`, which is `owner` or one of its answers.
    fn check_list(&mut self, parent: &'f Question<'q>, owner: Node<'a>, holder: Node<'a>) {
        let mut given: FxHashMap<usize, Vec<Node<'a>>> = FxHashMap::default();
        let mut last = parent;
        for item in holder.children_named("item") {
            let Some(link_id) = item.child_value("linkId") else { continue };
            let report = |kind, fault: &str| {
                self.reporter.report(kind, owner, format!("the item {} {fault}", quoted(link_id)))
            };
            match (self.form.child(parent, link_id), self.form.find(link_id)) {
                (Some(question), _) => {
                    if question.index < last.index {
                        report(
                            MISPLACED,
                            &format!("must come before {}, as in the Questionnaire", quoted(last.link_id)),
                        );
                    }
                    last = question;
                    given.entry(question.index).or_default().push(item);
                }
                (None, Some(question)) => {
                    report(MISPLACED, "has another parent in the Questionnaire");
                    self.check_item(question, item, true);
                }
                (None, None) => report(UNKNOWN, "is not in the Questionnaire"),
            }
        }
        for question in parent.children.iter().map(|&index| &self.form.questions[index]) {
            match given.get(&question.index) {
                Some(items) => self.check_given(question, owner, items),
                None if question.is_required && self.is_enabled(question, owner) == Some(true) => {
                    self.report_missing(question, owner)
                }
                None => {}
            }
        }
    }

    fn is_enabled(&self, question: &Question<'q>, at: Node<'a>) -> Option<bool> {
        let report = |cause| {
            let message = format!("whether {} is enabled is not checked: {cause}", quoted(question.link_id));
            self.reporter.report(ENABLING_UNKNOWN, at, message);
        };
        self.enabling.is_enabled(question, &self.path).map_err(report).ok()
    }

    fn report_missing(&self, question: &Question<'q>, at: Node<'a>) {
        self.of_gaps.report(
            REQUIRED,
            at,
            format!("the item {} is required, and has no answer", quoted(question.link_id)),
        );
    }

    fn check_given(&mut self, question: &'f Question<'q>, owner: Node<'a>, items: &[Node<'a>]) {
        let name = || quoted(question.link_id);
        if items.len() > 1 && !question.repeats {
            self.reporter.report(
                COUNT,
                owner,
                format!("the item {} does not repeat, and appears {} times", name(), items.len()),
            );
        }
        let is_enabled = self.is_enabled(question, owner);
        for &item in items {
            if is_enabled == Some(false) && (item.child("answer").is_some() || item.child("item").is_some()) {
                self.reporter.report(
                    DISABLED,
                    item,
                    format!("the item {} is not enabled, so it may have no answer", name()),
                );
            }
            self.check_item(question, item, is_enabled == Some(true));
        }
    }

    fn check_item(&mut self, question: &'f Question<'q>, item: Node<'a>, is_enabled: bool) {
        let report = |kind, fault: &str| {
            self.reporter.report(kind, item, format!("the item {} {fault}", quoted(question.link_id)))
        };
        if item.child_value("text").is_some_and(|text| Some(text) != question.text) {
            let fault = question
                .text
                .map_or("has no text".to_owned(), |text| format!("has the text {}", quoted(text)));
            report(TEXT, &format!("{fault} in the Questionnaire, and may have no other here"));
        }
        let (count, has_items) = (item.children_named("answer").count(), item.child("item").is_some());
        match question.kind {
            "group" | "display" if count > 0 => {
                report(MISPLACED, &format!("is a {}, so it can have no answer", question.kind))
            }
            "group" => {}
            _ if has_items => report(MISPLACED, "is not a group, so any items must be under its answers"),
            _ => {}
        }
        let is_group = question.kind == "group";
        match is_group {
            _ if !is_enabled || !question.is_required => {}
            true if !has_items => report(REQUIRED, "is a required group, and has no items"),
            false if count == 0 => self.report_missing(question, item),
            _ => {}
        }
        let max = if question.repeats { question.limit("questionnaire-maxOccurs") } else { Some(1) };
        if let Some(max) = max.filter(|&max| count > max) {
            report(COUNT, &format!("has {count} answers, and may have at most {max}"));
        }
        if let Some(min) =
            question.limit("questionnaire-minOccurs").filter(|&min| count < min && !is_group && is_enabled)
        {
            report(COUNT, &format!("must have at least {min} answers, and has {count}"));
        }
        self.path.push((question, item));
        if is_group {
            self.check_list(question, item, item);
        } else {
            for answer in item.children_named("answer") {
                Answers { reporter: self.reporter, questionnaire: self.form.root().node, question, count }
                    .check(answer);
                self.check_list(question, item, answer);
            }
        }
        self.path.pop();
    }
}
