//! The checks that compare a selected value, and the operators that each kind takes.

use std::sync::Arc;

use assay_fhir::Node;

use super::Loader;
use super::dialect::touchstone;
use super::fields::Fields;
use super::status::RESPONSE_NAMES;
use crate::{Check, Operator, Query, QueryLanguage, Selector, Template};

const EQUALITY: &[Operator] = &[Operator::Equals, Operator::NotEquals];

impl<'d> Loader<'d> {
    pub(super) fn compared_source(&mut self, fields: &mut Fields<'d>) -> Option<(String, Arc<Query>)> {
        let id = fields.string("compareToSourceId");
        match (id, self.query(fields, "compareToSourceExpression"), self.query(fields, "compareToSourcePath"))
        {
            (None, None, None) => return None,
            (Some(id), Some(query), None) | (Some(id), None, Some(query)) => return Some((id, query)),
            (None, ..) => fields.reject("comparing to a source needs a `compareToSourceId`"),
            _ => fields.reject(
                "`compareToSourceId` needs one of `compareToSourceExpression` and `compareToSourcePath`",
            ),
        }
        None
    }

    /// The kinds whose own element holds the expected value.
    pub(super) fn self_describing_checks(
        &mut self,
        node: Node<'d>,
        fields: &mut Fields<'d>,
        operator: Option<Operator>,
    ) -> Vec<Check> {
        use Operator::*;
        const NUMERIC: &[Operator] = &[Equals, NotEquals, In, NotIn, GreaterThan, LessThan, AtLeast, AtMost];
        const TEXTUAL: &[Operator] = &[Equals, NotEquals, Contains, NotContains];
        // Each with the operators that the specification lists for it, and the others that have a meaning.
        let kinds: [(_, _, _, &[Operator]); 7] = [
            ("exitCode", Selector::ExitCode, NUMERIC, &[]),
            ("response", Selector::Status, EQUALITY, NUMERIC),
            ("responseCode", Selector::Status, NUMERIC, &[]),
            ("contentType", Selector::ContentType, TEXTUAL, &[In, NotIn]),
            ("resource", Selector::ResourceType, EQUALITY, &[In, NotIn, Contains, NotContains]),
            ("requestURL", Selector::RequestUrl, TEXTUAL, &[In, NotIn]),
            ("requestMethod", Selector::RequestMethod, EQUALITY, &[In, NotIn]),
        ];
        let mut checks = Vec::new();
        for (name, selector, listed, tolerated) in kinds {
            let expected = match name {
                "response" => {
                    fields.code(name, &RESPONSE_NAMES).map(|code| Template::literal(code.to_string()))
                }
                "resource" => fields.text(name).map(|text| Template::new(touchstone::split_prefix(text).1)),
                _ => fields.template(name),
            };
            let Some(expected) = expected else { continue };
            if expected.text().trim().is_empty() {
                fields.reject(format!("`{name}` has no value"));
            }
            let operator = operator.unwrap_or(if name == "contentType" { Contains } else { Equals });
            match (listed.contains(&operator), tolerated.contains(&operator)) {
                (true, _) => {}
                (false, true) => self.warn(node, unlisted(operator, name)),
                (false, false) => fields.reject(meaningless(operator, name)),
            }
            checks.push(Check::Compare { selector, operator, expected: Some(expected) });
        }
        checks
    }

    pub(super) fn warn_of_operator(&mut self, node: Node<'d>, check: &Check) {
        match check {
            Check::CompareToSource { operator, .. } if !EQUALITY.contains(operator) => {
                self.warn(node, unlisted(*operator, "compareToSourceId"));
            }
            Check::Compare { selector: Selector::Query(query), operator: Operator::Eval, .. }
                if query.language != QueryLanguage::FhirPath =>
            {
                self.warn(node, unlisted(Operator::Eval, "path"));
            }
            _ => {}
        }
    }
}

pub(super) fn comparison(
    selector: Selector,
    operator: Option<Operator>,
    value: &Option<Template>,
    source: &Option<(String, Arc<Query>)>,
) -> Result<Check, String> {
    let operator = operator.unwrap_or(match &selector {
        _ if value.is_some() || source.is_some() => Operator::Equals,
        Selector::Query(query) if query.language == QueryLanguage::FhirPath => Operator::Eval,
        _ => Operator::Exists,
    });
    match (operator.takes_value(), value, source) {
        _ if operator == Operator::Eval && matches!(selector, Selector::Header(_)) => {
            Err(meaningless(operator, "headerField"))
        }
        _ if operator == Operator::Eval && matches!(selector, Selector::Field(_)) => {
            Err(meaningless(operator, "field"))
        }
        _ if operator == Operator::Eval && matches!(selector, Selector::Column(_)) => {
            Err(meaningless(operator, "column"))
        }
        _ if operator == Operator::ContainsOneOf => Err("`containsOneOf` goes with a list in `text`".into()),
        (false, None, Some(_)) => {
            Err(format!("the operator `{}` cannot compare with a source", operator.code()))
        }
        (false, ..) => Ok(Check::Compare { selector, operator, expected: None }),
        (true, Some(value), _) => Ok(Check::Compare { selector, operator, expected: Some(value.clone()) }),
        (true, None, Some((id, query))) => Ok(Check::CompareToSource {
            selector,
            operator,
            source_id: id.clone(),
            source_query: Arc::clone(query),
        }),
        (true, None, None) => {
            Err(format!("the operator `{}` needs a `value` to compare with", operator.code()))
        }
    }
}

pub(super) fn meaningless(operator: Operator, kind: &str) -> String {
    format!("the operator `{}` has no meaning for `{kind}`", operator.code())
}

fn unlisted(operator: Operator, kind: &str) -> String {
    format!("the specification does not list the operator `{}` for `{kind}`", operator.code())
}
