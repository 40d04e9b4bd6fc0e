//! From an assert's many optional elements to the checks that they mean.

use std::sync::Arc;

use assay_fhir::Node;

use super::fields::Fields;
use super::status::RESPONSE_NAMES;
use super::{Loader, extensions};
use crate::{Assert, Check, ManualVerdict, Operator, Query, QueryLanguage, Selector, Template};

const ASSERT: &[&str] = &[
    "description",
    "direction",
    "expression",
    "operator",
    "value",
    "warningOnly",
    "stopTestOnFail",
    "response",
    "responseCode",
    "resource",
    "label",
    "compareToSourceId",
    "compareToSourceExpression",
    "compareToSourcePath",
    "contentType",
    "defaultManualCompletion",
    "headerField",
    "minimumId",
    "navigationLinks",
    "path",
    "requestMethod",
    "requestURL",
    "sourceId",
    "validateProfileId",
    "requirement",
    "key",
    "evaluateBasedOn",
    "rule",
    "ruleset",
];

const MANUAL_VERDICTS: [(&str, ManualVerdict); 4] = [
    ("pass", ManualVerdict::Pass),
    ("fail", ManualVerdict::Fail),
    ("skip", ManualVerdict::Skip),
    ("stop", ManualVerdict::Stop),
];

impl<'d> Loader<'d> {
    pub(super) fn assert(&mut self, node: Node<'d>) -> (Assert, Fields<'d>) {
        let mut fields = Fields::of(node, ASSERT);
        if fields.all("rule").chain(fields.all("ruleset")).next().is_some() {
            fields.reject("an assert by `rule` or `ruleset` is not supported");
        }
        if let Some(fault) = extensions::unsupported_within(node, &[extensions::STOP_TEST_ON_FAIL]) {
            fields.reject(fault);
        }
        let reads_request = fields.code("direction", &[("request", true), ("response", false)]) == Some(true);
        let checks = self.checks(&mut fields);
        if checks.is_empty() {
            fields.reject("the assert has nothing to evaluate");
        }
        if reads_request && checks.iter().any(Check::reads_status) {
            fields.reject("a request has no status, so `direction: request` cannot go with `response` or `responseCode`");
        }
        let stops =
            [fields.boolean("stopTestOnFail"), extensions::boolean(node, extensions::STOP_TEST_ON_FAIL)];
        if matches!(stops, [Some(element), Some(extension)] if element != extension) {
            self.warn(node, "`stopTestOnFail` and its extension disagree; a failure here stops the test");
        }
        let assert = Assert {
            checks,
            reads_request,
            source_id: fields.string("sourceId"),
            warning_only: fields.boolean("warningOnly") == Some(true),
            goes_on: stops.contains(&Some(false)) && !stops.contains(&Some(true)),
            key: fields.string("key"),
            based_on: fields
                .all("evaluateBasedOn")
                .filter_map(|key| key.value())
                .map(str::to_owned)
                .collect(),
        };
        (assert, fields)
    }

    fn checks(&mut self, fields: &mut Fields<'d>) -> Vec<Check> {
        let operator = fields.code("operator", &Operator::CODES);
        let manual = fields.code("defaultManualCompletion", &MANUAL_VERDICTS);
        let manual = manual.or((operator == Some(Operator::ManualEval)).then_some(ManualVerdict::Skip));
        let operator = operator.filter(|&operator| operator != Operator::ManualEval);
        let value = fields.template("value");
        let source = self.compared_source(fields);
        let mut queries: Vec<_> =
            ["expression", "path"].into_iter().filter_map(|name| self.query(fields, name)).collect();

        let (minimum, profile) = (fields.string("minimumId"), fields.string("validateProfileId"));
        let is_compared = value.is_some() || source.is_some() || operator.is_some_and(|o| !o.takes_value());
        let within =
            if (minimum.is_some() || profile.is_some()) && !is_compared { queries.pop() } else { None };

        let mut selectors: Vec<_> = queries.into_iter().map(Selector::Query).collect();
        selectors.extend(fields.string("headerField").map(Selector::Header));
        if let Some((_, query)) = source.as_ref().filter(|_| selectors.is_empty()) {
            selectors.push(Selector::Query(Arc::clone(query)));
        }

        // Beside an expression, a path or a header, the operator is theirs.
        let mut checks = self_describing_checks(fields, operator.filter(|_| selectors.is_empty()));
        for selector in selectors {
            checks.extend(fields.accept(comparison(selector, operator, &value, &source)));
        }
        checks.extend(fields.boolean("navigationLinks").map(Check::NavigationLinks));
        checks.extend(minimum.map(|fixture_id| Check::Minimum { fixture_id, within: within.clone() }));
        checks.extend(profile.map(|profile_id| Check::Profile { profile_id, within }));
        checks.extend(manual.map(Check::Manual));
        checks
    }

    fn compared_source(&mut self, fields: &mut Fields<'d>) -> Option<(String, Arc<Query>)> {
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
}

/// The kinds whose own element holds the expected value.
fn self_describing_checks(fields: &mut Fields<'_>, operator: Option<Operator>) -> Vec<Check> {
    use Operator::*;
    let named_status =
        fields.code("response", &RESPONSE_NAMES).map(|status| Template::literal(status.to_string()));
    let kinds = [
        ("response", Selector::Status, named_status),
        ("responseCode", Selector::Status, fields.template("responseCode")),
        ("contentType", Selector::ContentType, fields.template("contentType")),
        ("resource", Selector::ResourceType, fields.template("resource")),
        ("requestURL", Selector::RequestUrl, fields.template("requestURL")),
        ("requestMethod", Selector::RequestMethod, fields.template("requestMethod")),
    ];
    let mut checks = Vec::new();
    for (name, selector, expected) in kinds.into_iter().filter(|(.., expected)| expected.is_some()) {
        let operator =
            operator.unwrap_or(if matches!(selector, Selector::ContentType) { Contains } else { Equals });
        let has_meaning = match operator {
            Equals | NotEquals | In | NotIn => true,
            GreaterThan | LessThan => matches!(selector, Selector::Status),
            Contains | NotContains => !matches!(selector, Selector::Status | Selector::RequestMethod),
            _ => false,
        };
        if !has_meaning {
            fields.reject(format!("the operator `{}` has no meaning for `{name}`", operator.code()));
        }
        checks.push(Check::Compare { selector, operator, expected });
    }
    checks
}

fn comparison(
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
            Err("the operator `eval` has no meaning for `headerField`".into())
        }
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
