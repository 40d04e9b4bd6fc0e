//! One answer against its question's type, options and limits.

use std::cmp::Ordering;

use assay_fhir::Node;
use fancy_regex::Regex;

use super::form::{Question, canonical, compare, setting};
use super::response::Reporter;
use crate::codes;
use crate::finding::Kind;
use crate::rules::primitive::quoted;
use crate::rules::reference::address::Restful;

const TYPE: Kind = Kind::error("response-answer-type", "invariant");
const OPTION: Kind = Kind::error("response-answer-option", "code-invalid");
const LIMIT: Kind = Kind::error("response-answer-limit", "invariant");
/// What the Questionnaire asks for, and the HL7 validator does not enforce.
const ADVISED: Kind = Kind::warning("response-answer-advised", "invariant");
const NOT_CHECKED: Kind = Kind::not_checked("response-answer-not-checked");

/// The answers of one item.
pub(super) struct Answers<'w, 'f, 'q, 'a> {
    pub reporter: Reporter<'w, 'a>,
    pub questionnaire: Node<'q>,
    pub question: &'f Question<'q>,
    pub count: usize,
}

impl<'q, 'a: 'q> Answers<'_, '_, 'q, 'a> {
    pub fn check(&self, answer: Node<'a>) {
        let Some((value, type_name)) = answer.child("value").and_then(|it| Some((it, it.type_name()?)))
        else {
            return;
        };
        let question = self.question;
        let allowed: &[&str] = match question.kind {
            "choice" | "open-choice" | "coding" => &["Coding", "date", "time", "integer", "string"],
            "boolean" | "decimal" | "integer" | "date" | "dateTime" | "time" | "string" => &[question.kind],
            "text" => &["string"],
            "url" => &["uri"],
            "attachment" => &["Attachment"],
            "reference" => &["Reference"],
            "quantity" => &["Quantity"],
            _ => return,
        };
        let is_free_text = type_name == "string" && question.constraint == "optionsOrString";
        if !is_free_text && !allowed.contains(&type_name) {
            return self.report(
                TYPE,
                value,
                format!("the answer must be {}, and is {type_name}", allowed.join(" or ")),
            );
        }
        if !is_free_text && question.constraint != "optionsOrType" {
            // An option is the whole answer's only where the question is a choice.
            self.check_options(if allowed.len() > 1 { answer } else { value }, value);
        }
        match type_name {
            _ if allowed.len() > 1 => {}
            "decimal" | "integer" | "date" | "dateTime" | "time" => {
                self.check_range(value, "minValue", "maxValue");
                self.check_places(value, value.value().filter(|_| type_name == "decimal"));
            }
            "string" | "uri" => self.check_text(value),
            "Quantity" => {
                self.check_range(value, "sdc-questionnaire-minQuantity", "sdc-questionnaire-maxQuantity");
                self.check_places(value, value.child_value("value"));
                self.check_unit(value);
            }
            "Attachment" => self.check_attachment(answer, value),
            "Reference" => self.check_reference(value),
            _ => {}
        }
    }

    fn report(&self, kind: Kind, node: Node<'a>, message: String) {
        self.reporter.report(kind, node, message);
    }

    fn check_options(&self, at: Node<'a>, value: Node<'a>) {
        let question = self.question;
        let is_enforced = !matches!(question.kind, "text" | "url" | "reference" | "boolean" | "attachment");
        if !question.options.is_empty() {
            let is_exclusive = |option: Node<'q>| {
                let mut flags = option
                    .children_named("extension")
                    .filter_map(|it| setting(it, "questionnaire-optionExclusive"));
                flags.any(|flag| flag.value() == Some("true"))
            };
            let fault = match question.option(value) {
                None => "is not one of the question's options",
                Some(option) if self.count > 1 && is_exclusive(option) => {
                    "is an option that excludes all others"
                }
                Some(_) => return,
            };
            self.report(
                if is_enforced { OPTION } else { ADVISED },
                at,
                format!("the answer {} {fault}", show(value)),
            );
        } else if let Some(value_set) = question.value_set
            && (value.type_name() == Some("Coding") || question.kind == "string")
        {
            self.check_membership(at, value, value_set);
        }
    }

    fn check_membership(&self, at: Node<'a>, value: Node<'a>, value_set: &str) {
        match codes::is_member_within(self.reporter.walk, &value.into(), value_set, Some(self.questionnaire))
        {
            Ok(true) => {}
            Ok(false) => self.report(
                OPTION,
                at,
                format!("the answer {} is not in the value set {value_set}", show(value)),
            ),
            Err(cause) => self.report(
                NOT_CHECKED,
                at,
                format!("the answer is not checked against {value_set}: {cause}"),
            ),
        }
    }

    fn check_range(&self, value: Node<'a>, min: &str, max: &str) {
        for (name, beyond, word) in [(min, Ordering::Less, "least"), (max, Ordering::Greater, "most")] {
            // A limit with no value of its own is calculated, by an expression that needs more than the response.
            let Some(limit) =
                self.question.setting(name).filter(|it| it.value().is_some() || !it.is_primitive())
            else {
                continue;
            };
            let demand = || format!("the answer must be at {word} {}", show(limit));
            match compare(value, limit, self.reporter.walk.version()) {
                Some(order) if order == beyond => {
                    self.report(LIMIT, value, format!("{}, and is {}", demand(), show(value)))
                }
                Some(_) => {}
                // Dates of different precision may be in order; a quantity in other units is not what was asked for.
                None => {
                    let kind = if value.is_primitive() { NOT_CHECKED } else { LIMIT };
                    self.report(
                        kind,
                        value,
                        format!("{}, with which {} cannot be compared", demand(), show(value)),
                    );
                }
            }
        }
    }

    fn check_places(&self, value: Node<'a>, number: Option<&str>) {
        let places =
            number.and_then(|number| number.split_once('.')).map_or(0, |(_, fraction)| fraction.len());
        if let Some(max) = self.question.limit("maxDecimalPlaces").filter(|&max| places > max) {
            self.report(
                LIMIT,
                value,
                format!("the answer may have at most {max} decimal places, and has {places}"),
            );
        }
    }

    fn check_text(&self, value: Node<'a>) {
        let (question, Some(text)) = (self.question, value.value()) else { return };
        let kind = if question.kind == "string" { LIMIT } else { ADVISED };
        let length = text.chars().count();
        if let Some(min) = question.limit("minLength").filter(|&min| length < min) {
            self.report(
                kind,
                value,
                format!("the answer must have at least {min} characters, and has {length}"),
            );
        }
        if let Some(max) = question.max_length.filter(|&max| length > max) {
            self.report(
                kind,
                value,
                format!("the answer may have at most {max} characters, and has {length}"),
            );
        }
        if question.kind == "string" && text.contains(['\r', '\n']) {
            self.report(
                ADVISED,
                value,
                "the answer should be one line, since the question's type is not `text`".into(),
            );
        }
        let Some(pattern) = question.setting("regex").and_then(Node::value) else { return };
        match Regex::new(&format!("^(?:{pattern})$")).and_then(|regex| regex.is_match(text)) {
            Ok(true) => {}
            Ok(false) => {
                self.report(kind, value, format!("the answer {} does not match `{pattern}`", quoted(text)))
            }
            Err(cause) => self.report(
                NOT_CHECKED,
                value,
                format!("the answer is not checked against `{pattern}`: {cause}"),
            ),
        }
    }

    fn check_unit(&self, quantity: Node<'a>) {
        let is_unit = |unit: Node<'q>| {
            [("system", "system"), ("code", "code"), ("display", "unit")].iter().all(|(theirs, own)| {
                unit.child_value(theirs).is_none_or(|wanted| quantity.child_value(own) == Some(wanted))
            })
        };
        if let Some(units) = self.unmet("questionnaire-unitOption", is_unit) {
            self.report(LIMIT, quantity, format!("the answer's unit, with its name, must be {units}"));
        }
        if let Some(value_set) = self.question.setting("questionnaire-unitValueSet").and_then(canonical) {
            self.check_membership(quantity, quantity, value_set);
        }
    }

    fn check_attachment(&self, answer: Node<'a>, attachment: Node<'a>) {
        let content_type = attachment.child_value("contentType");
        let is_type = |allowed: Node<'q>| {
            content_type.zip(allowed.value()).is_some_and(|(own, allowed)| own.starts_with(allowed))
        };
        if let Some(types) = self.unmet("mimeType", is_type) {
            self.report(LIMIT, answer, format!("the attachment's `contentType` must be {types}"));
        }
        let digits = attachment.child_value("data").unwrap_or_default().bytes();
        let size = || digits.filter(|&byte| byte != b'=' && !byte.is_ascii_whitespace()).count() * 3 / 4;
        if let Some((max, size)) =
            self.question.limit("maxSize").map(|max| (max, size())).filter(|(max, size)| size > max)
        {
            self.report(
                LIMIT,
                answer,
                format!("the attachment may have at most {max} bytes, and has {size}"),
            );
        }
    }

    fn check_reference(&self, reference: Node<'a>) {
        let (walk, Some(address)) = (self.reporter.walk, reference.child_value("reference")) else { return };
        let ty = walk
            .target(address, reference)
            .and_then(Node::ty)
            .or_else(|| Some(Restful::parse(address, walk.version())?.ty));
        let Some(name) = ty.map(|ty| ty.name()) else { return };
        for extension in ["questionnaire-referenceResource", "questionnaire-allowedResource"] {
            if let Some(types) = self.unmet(extension, |allowed| allowed.value() == Some(name)) {
                self.report(
                    ADVISED,
                    reference,
                    format!("the answer should refer to {types}, and refers to {name}"),
                );
            }
        }
    }

    /// The alternatives that an extension lists, if it lists some and none is met.
    fn unmet(&self, extension: &str, is_met: impl Fn(Node<'q>) -> bool) -> Option<String> {
        let listed = self.question.settings(extension);
        (listed.clone().next().is_some() && !listed.clone().any(is_met))
            .then(|| listed.map(show).collect::<Vec<_>>().join(" or "))
    }
}

fn show(value: Node<'_>) -> String {
    let parts = ["value", "code", "reference"].into_iter().filter_map(|name| value.child_value(name));
    quoted(&value.value().into_iter().chain(parts).collect::<Vec<_>>().join(" "))
}
