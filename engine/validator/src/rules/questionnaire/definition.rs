//! A Questionnaire's own conditions, and what it owes to those that it is derived from.

use assay_fhir::{FhirVersion, Node};

use super::form::{Form, Question, setting};
use crate::finding::Kind;
use crate::rules::primitive::quoted;
use crate::walk::Walk;

const CONDITION: Kind = Kind::error("questionnaire-condition", "business-rule");
const DOUBTFUL_CONDITION: Kind = Kind::warning("questionnaire-condition-doubtful", "business-rule");
const DERIVATION: Kind = Kind::error("questionnaire-derivation", "business-rule");
const BASE_UNKNOWN: Kind = Kind::not_checked("questionnaire-base-not-checked");

pub(in crate::rules) fn check<'a>(walk: &Walk<'a>, questionnaire: Node<'a>) {
    let form = Form::new(questionnaire);
    for question in form.items() {
        for link_id in question.conditions.iter().filter_map(|condition| condition.child_value("question")) {
            check_condition(walk, &form, question, link_id);
        }
    }
    for base in questionnaire.children_named("derivedFrom") {
        let how = base.children_named("extension").find_map(|it| setting(it, "questionnaire-derivationType"));
        let Some((url, how @ ("extends" | "compliesWith"))) =
            base.value().zip(how.and_then(|it| it.child_value("code")))
        else {
            continue;
        };
        match walk.definitions().resource("Questionnaire", url) {
            Ok(base) => check_derivation(walk, &form, &Form::new(base.node()), url, how == "extends"),
            Err(cause) => walk.report(BASE_UNKNOWN, base, format!("the derivation is not checked: {cause}")),
        }
    }
}

fn check_condition<'a>(walk: &Walk<'a>, form: &Form<'a>, question: &Question<'a>, link_id: &str) {
    let broken = if walk.version() == FhirVersion::Stu3 { DOUBTFUL_CONDITION } else { CONDITION };
    let (kind, fault) = match form.find(link_id) {
        None => (broken, "no item has that linkId"),
        Some(target) if question.holds(target) => (broken, "that is this item, or one inside it"),
        Some(target) if target.index > question.index => (DOUBTFUL_CONDITION, "that is asked only later"),
        Some(_) => return,
    };
    walk.report(kind, question.node, format!("the item is enabled by {}, and {fault}", quoted(link_id)));
}

fn check_derivation<'a>(walk: &Walk<'a>, form: &Form<'a>, base: &Form<'_>, url: &str, may_add: bool) {
    for own in form.items() {
        let report = |node: Option<Node<'a>>, demand: &str| {
            walk.report(
                DERIVATION,
                node.unwrap_or(own.node),
                format!("to be derived from {url}, the item {demand}"),
            );
        };
        let Some(inherited) = base.find(own.link_id) else {
            if !may_add {
                report(None, "must be one of its items");
            }
            continue;
        };
        let part = |name| own.node.child(name);
        if own.kind != inherited.kind {
            report(part("type"), &format!("must keep the type `{}`", inherited.kind));
        }
        if own.repeats && !inherited.repeats {
            report(part("repeats"), "must not repeat");
        }
        if inherited.is_required && !own.is_required && part("required").is_some() {
            report(part("required"), "must stay required");
        }
        if let Some(max) = inherited.max_length.filter(|&max| own.max_length.is_none_or(|own| own > max)) {
            report(part("maxLength"), &format!("must have a `maxLength` of at most {max}"));
        }
        if inherited.value_set.is_some() && !own.options.is_empty() {
            report(None, "must take its answers from a value set, and not from options");
        }
        if !inherited.options.is_empty() {
            if own.options.is_empty() {
                report(None, "must take its answers from options");
            }
            let is_new =
                |option: &Node<'a>| option.child("value").is_some_and(|it| inherited.option(it).is_none());
            own.options
                .values()
                .copied()
                .filter(is_new)
                .for_each(|option| report(Some(option), "may not add this option"));
        }
    }
}
