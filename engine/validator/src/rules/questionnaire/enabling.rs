//! Whether a question is enabled by the answers to others.

use std::cell::RefCell;
use std::cmp::Ordering;

use assay_fhir::{FhirVersion, Node};
use assay_fhirpath::{Host, Item};
use rustc_hash::FxHashMap;

use super::form::{Form, Question, compare};
use crate::walk::Walk;

/// SDC's, and the Finnish forerunner that the HL7 validator honours too, whose value is bare FHIRPath.
const EXPRESSIONS: [&str; 2] =
    ["sdc-questionnaire-enableWhenExpression", "fiphr-ext-questionnaire-enablewhen"];

/// The error says why it cannot be known.
type Verdict = Result<bool, String>;

/// A question that has been reached, and the part of the response that answers it.
pub(super) type Step<'f, 'q> = (&'f Question<'q>, Node<'q>);

pub(super) struct Enabling<'f, 'q> {
    form: &'f Form<'q>,
    version: FhirVersion,
    /// The values given for each linkId, under the response and under each item around them.
    answers: FxHashMap<(Node<'q>, &'q str), Vec<Node<'q>>>,
    /// By question. An expression is evaluated on the whole response, so only once.
    by_expression: FxHashMap<usize, Verdict>,
    /// By condition and scope, so that a repeating group does not read the same answers over and over.
    by_condition: RefCell<FxHashMap<(Node<'q>, Node<'q>), Verdict>>,
}

impl<'f, 'q> Enabling<'f, 'q> {
    pub fn new<'a: 'q>(walk: &Walk<'a>, form: &'f Form<'q>, response: Node<'q>) -> Self {
        let (answers, by_expression, by_condition) = Default::default();
        let mut enabling = Enabling { form, version: walk.version(), answers, by_expression, by_condition };
        if form.items().iter().any(|question| !question.conditions.is_empty()) {
            enabling.index_answers(&mut vec![response], response);
        }
        if form.items().iter().any(|question| expression_of(question).is_some()) {
            let mut variables = Variables::default();
            variables.0.entry("questionnaire").or_default().push(Ok(vec![form.root().node.into()]));
            enabling.evaluate_expressions(walk, form.root(), response, &mut variables);
        }
        enabling
    }

    fn index_answers(&mut self, scopes: &mut Vec<Node<'q>>, parent: Node<'q>) {
        for item in parent.children_named("item") {
            scopes.push(item);
            let link_id = item.child_value("linkId").unwrap_or_default();
            for answer in item.children_named("answer") {
                for &scope in scopes.iter() {
                    self.answers.entry((scope, link_id)).or_default().extend(answer.child("value"));
                }
                self.index_answers(scopes, answer);
            }
            self.index_answers(scopes, item);
            scopes.pop();
        }
    }

    fn evaluate_expressions<'a: 'q>(
        &mut self,
        walk: &Walk<'a>,
        question: &Question<'q>,
        response: Node<'q>,
        variables: &mut Variables<'q>,
    ) {
        let (profiles, version) = (&walk.validator.profiles, self.version);
        let evaluate = |expression: Node<'q>, variables: &Variables<'q>| {
            let text = expression
                .child_value("expression")
                .filter(|_| expression.child_value("language") == Some("text/fhirpath"));
            let compiled =
                profiles.expression(text.or(expression.value()).ok_or("an expression is not FHIRPath")?)?;
            compiled.evaluate(&[response.into()], version, variables).map_err(|error| error.to_string())
        };
        let declared = question.settings("variable").filter_map(|it| Some((it.child_value("name")?, it)));
        for (name, expression) in declared.clone() {
            let value = evaluate(expression, variables);
            variables.0.entry(name).or_default().push(value);
        }
        if let Some(expression) = expression_of(question) {
            let is_true = |items: Vec<Item<'q>>| {
                items.first().is_some_and(|first| first.as_bool() != Some(false) || items.len() > 1)
            };
            self.by_expression.insert(question.index, evaluate(expression, variables).map(is_true));
        }
        for &child in &question.children {
            self.evaluate_expressions(walk, &self.form.questions[child], response, variables);
        }
        declared.for_each(|(name, _)| _ = variables.0.entry(name).or_default().pop());
    }

    /// `path` leads from the response down to the question's parent.
    pub fn is_enabled(&self, question: &Question<'q>, path: &[Step<'f, 'q>]) -> Verdict {
        if let Some(verdict) = self.by_expression.get(&question.index) {
            return verdict.clone();
        }
        let deciding = match (question.behavior, question.conditions.len()) {
            (_, 0) => return Ok(true),
            (Some("all"), _) => false,
            (Some(_), _) | (None, 1) => true,
            (None, _) if self.version == FhirVersion::Stu3 => true,
            (None, _) => return Err("it has several conditions and no `enableBehavior`".into()),
        };
        let mut verdict = Ok(!deciding);
        for &condition in &question.conditions {
            match self.is_met(condition, path) {
                Ok(is_met) if is_met == deciding => return Ok(deciding),
                Ok(_) => {}
                unknown => verdict = unknown,
            }
        }
        verdict
    }

    /// A condition looks at the nearest repetition of the innermost item that holds both questions.
    fn is_met(&self, condition: Node<'q>, path: &[Step<'f, 'q>]) -> Verdict {
        let target = condition.child_value("question").and_then(|link_id| self.form.find(link_id));
        let scope = target.and_then(|target| path.iter().rev().find(|(question, _)| question.holds(target)));
        let Some((target, &(_, scope))) = target.zip(scope) else { return self.test(condition, &[]) };
        let answers = || self.answers.get(&(scope, target.link_id)).map_or(&[][..], Vec::as_slice);
        self.by_condition
            .borrow_mut()
            .entry((condition, scope))
            .or_insert_with(|| self.test(condition, answers()))
            .clone()
    }

    fn test(&self, condition: Node<'q>, answers: &[Node<'q>]) -> Verdict {
        let (operator, expected) = match condition.child("hasAnswer") {
            Some(flag) => ("exists", flag),
            None => (
                condition.child_value("operator").unwrap_or("="),
                condition.child("answer").ok_or("a condition has no answer")?,
            ),
        };
        if operator == "exists" {
            return Ok(answers.is_empty() != (expected.value() == Some("true")));
        }
        for &answer in answers {
            let order = || {
                compare(answer, expected, self.version)
                    .ok_or("an answer cannot be compared with its condition's")
            };
            let is_equal = || match answer.type_name() {
                Some("Coding") => {
                    let is_same = |name| answer.child_value(name) == expected.child_value(name);
                    is_same("code") && (is_same("system") || expected.child("system").is_none())
                }
                Some("Reference") => answer.child_value("reference") == expected.child_value("reference"),
                _ => order() == Ok(Ordering::Equal),
            };
            let is_met = match operator {
                "=" => is_equal(),
                "!=" => !is_equal(),
                "<" => order()?.is_lt(),
                "<=" => order()?.is_le(),
                ">" => order()?.is_gt(),
                ">=" => order()?.is_ge(),
                _ => return Err(format!("`{operator}` is not an operator")),
            };
            if is_met {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn expression_of<'q>(question: &Question<'q>) -> Option<Node<'q>> {
    EXPRESSIONS.iter().find_map(|name| question.setting(name))
}

/// Those of the `variable` extension that are in scope, each with the values that it hides.
#[derive(Default)]
struct Variables<'q>(FxHashMap<&'q str, Vec<Result<Vec<Item<'q>>, String>>>);

impl<'q> Host<'q> for Variables<'q> {
    fn variable(&self, name: &str) -> Result<Option<Vec<Item<'q>>>, String> {
        self.0.get(name).and_then(|values| values.last()).cloned().transpose()
    }
}
