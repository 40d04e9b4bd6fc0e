//! From an assert's many optional elements to the checks that they mean.

use std::sync::Arc;

use assay_fhir::Node;

use super::action::requirements;
use super::comparison::{comparison, meaningless};
use super::dialect::{conformancelab, mitre, rules, touchstone};
use super::fields::Fields;
use super::{Loader, extensions, message_checks, output_checks};
use crate::{Assert, Check, ManualVerdict, Mapper, Operator, Portion, Query, Selector};

pub(super) const ASSERT: &[&str] = &[
    "description",
    "direction",
    "disabled",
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
    "when",
    "precondition",
    "assumption",
    "field",
    "count",
    "message",
    "reply",
    "pairBy",
    "expected",
    "golden",
    "include",
    "exclude",
    "severity",
    "column",
    "table",
    "row",
    "text",
    "exitCode",
    "stream",
    "javascript",
    "checklist",
];

impl<'d> Loader<'d> {
    pub(super) fn assert(&mut self, node: Node<'d>) -> (Assert, Fields<'d>) {
        let mut fields = Fields::of(node, ASSERT);
        if let Some(fault) = extensions::unsupported_within(node, &[]) {
            fields.reject(fault);
        }
        let reads_request = fields.code("direction", &[("request", true), ("response", false)]) == Some(true);
        let checks = self.checks(node, &mut fields);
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
        let lines = self.lines(&fields);
        let lines = fields.accept(lines).flatten();
        let is_assumption = fields.flag("assumption");
        let assert = Assert {
            unchecked_value: node
                .child_value("value")
                .filter(|it| !accounts_for(&checks, it))
                .map(str::to_owned),
            checks,
            reads_request,
            source_id: fields.string("sourceId"),
            warning_only: fields.flag("warningOnly"),
            is_precondition: fields.flag("precondition") || is_assumption,
            is_assumption,
            requirements: requirements(&fields),
            goes_on: stops.contains(&Some(false)) && !stops.contains(&Some(true)),
            key: fields.string("key"),
            messages: message_checks::messages(&mut fields),
            portion: Portion { lines, ..output_checks::portion(&mut fields) },
            based_on: fields.strings("evaluateBasedOn"),
        };
        (assert, fields)
    }

    fn checks(&mut self, node: Node<'d>, fields: &mut Fields<'d>) -> Vec<Check> {
        let comparing = fields.accept(conformancelab::comparing(node)).unwrap_or_default();
        let written = || fields.text("operator").and_then(|text| fields.accept(Operator::parse(text)));
        let mut operator = comparing.operator.or_else(written);
        if comparing.pattern.is_some() {
            operator = fields.accept(conformancelab::operator_of_pattern(operator));
        }
        let manual = fields.code("defaultManualCompletion", &ManualVerdict::NAMES);
        let manual = manual.or((operator == Some(Operator::ManualEval)).then_some(ManualVerdict::Skip));
        let operator = operator.filter(|&operator| operator != Operator::ManualEval);
        let value = comparing.pattern.or_else(|| fields.template("value"));
        let source = self.compared_source(fields);
        let mut queries: Vec<_> =
            ["expression", "path"].into_iter().filter_map(|name| self.query(fields, name)).collect();
        let subtests = fields.accept(mitre::subtests(node, &mut queries)).unwrap_or_default();

        let (minimum, profile) = (fields.string("minimumId"), fields.string("validateProfileId"));
        let is_compared = value.is_some() || source.is_some() || operator.is_some_and(|o| !o.takes_value());
        let within =
            if (minimum.is_some() || profile.is_some()) && !is_compared { queries.pop() } else { None };

        let mut selectors: Vec<_> = queries.into_iter().map(selector_of).chain(comparing.selectors).collect();
        selectors.extend(named_selectors(node, fields));
        if let Some((_, query)) = source.as_ref().filter(|_| selectors.is_empty()) {
            selectors.push(Selector::Query(Arc::clone(query)));
        }
        if let Some(mapper) = comparing.mapper {
            selectors = mapped(selectors, mapper, fields);
        }

        // Beside an expression, a path or a header, the operator is theirs, if they have what it needs.
        let is_for_selectors = !selectors.is_empty() && is_compared;
        let spare_operator = operator.filter(|_| !is_for_selectors);
        let mut checks = self.self_describing_checks(node, fields, spare_operator);
        checks.extend(message_checks::count(fields, spare_operator));
        checks.extend(output_checks::texts(fields, spare_operator));
        let operator = operator.filter(|_| is_for_selectors || checks.is_empty());
        let delegated = self.delegated_checks(fields);
        if let Some(operator) = operator.filter(|_| !delegated.is_empty() && selectors.is_empty()) {
            fields.reject(meaningless(operator, "javascript` or `checklist"));
        }
        if let Some(operator) = operator.filter(|_| manual.is_some() && selectors.is_empty()) {
            fields.reject(meaningless(operator, "defaultManualCompletion"));
        }
        for selector in selectors {
            checks.extend(fields.accept(comparison(selector, operator, &value, &source)));
        }
        checks.iter().for_each(|check| self.warn_of_operator(node, check));

        // The rest compare no selected value.
        checks.extend(fields.boolean("navigationLinks").map(Check::NavigationLinks));
        checks.extend(minimum.map(|fixture_id| Check::Minimum { fixture_id, within: within.clone() }));
        let severities = message_checks::severities(fields, profile.is_some());
        checks.extend(profile.map(|profile_id| Check::Profile { profile_id, severities, within }));
        let comparisons = message_checks::comparisons(fields);
        if let Some(operator) =
            operator.filter(|&it| it != Operator::Equals && !comparisons.is_empty() && !is_for_selectors)
        {
            fields.reject(meaningless(operator, "expected` or `golden"));
        }
        checks.extend(comparisons);
        checks.extend(delegated);
        checks.extend(fields.accept(rules::called(node)).into_iter().flatten().chain(subtests));
        checks.extend(manual.map(Check::Manual));
        checks
    }
}

/// Those that a key of their own names, and that are compared with `value`.
fn named_selectors(node: Node<'_>, fields: &mut Fields<'_>) -> impl Iterator<Item = Selector> + use<> {
    let each = [
        fields.accept(touchstone::compared_variable(node)).flatten(),
        fields.string("headerField").map(Selector::Header),
        message_checks::field(fields),
        output_checks::column(fields),
    ];
    each.into_iter().flatten()
}

fn mapped(selectors: Vec<Selector>, mapper: Mapper, fields: &mut Fields<'_>) -> Vec<Selector> {
    if selectors.is_empty() {
        fields.reject("a mapper function needs an expression, a path, a header, a parameter or a variable");
    }
    selectors.into_iter().map(|inner| Selector::Mapped(mapper, inner.into())).collect()
}

fn selector_of(query: Arc<Query>) -> Selector {
    if query.template.text() == touchstone::LINE_COUNT { Selector::LineCount } else { Selector::Query(query) }
}

/// Whether an assert's `value` is compared, repeats what is checked anyway, or is meant to be ignored.
fn accounts_for(checks: &[Check], value: &str) -> bool {
    checks.iter().any(|check| match check {
        Check::Compare { expected: Some(expected), .. } => expected.text() == value,
        Check::Compare { operator: Operator::Eval | Operator::Exists | Operator::NotExists, .. } => {
            value == "true"
        }
        Check::Compare { .. } => true,
        _ => false,
    })
}
