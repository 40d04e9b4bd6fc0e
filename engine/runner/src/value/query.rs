//! Running FHIRPath, XPath and JSONPath on a payload.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use assay_fhir::{FhirVersion, Format, Node};
use assay_fhirpath::{Expression, Host, Item};
use assay_script::{Compiled, Query};
use chrono::{DateTime, FixedOffset};

use super::{Scope, Value, show};
use crate::assert::profile::unavailable;
use crate::evaluate::Evaluation;
use crate::outcome::Outcome;
use crate::payload::Payload;

impl Evaluation<'_, '_> {
    pub fn select(&self, query: &Query, payload: &Payload, scope: Scope<'_>) -> Result<Vec<Value>, Outcome> {
        match &*self.compile(query, scope)? {
            Compiled::FhirPath(expression) => self
                .evaluate(expression, query, payload, scope, |items| Ok(items.iter().map(value).collect())),
            Compiled::Path(path, language) => path.select(payload.subject(*language)?).map_err(|cause| {
                Outcome::error(format!("the path `{}` cannot be evaluated: {cause}", query.template.text()))
            }),
        }
    }

    /// The one element that a query selects, as a payload of its own.
    pub fn select_element(
        &self,
        query: &Query,
        payload: &Rc<Payload>,
        scope: Scope<'_>,
    ) -> Result<Payload, Outcome> {
        let not_one = |values: &[Value]| {
            let message = format!("`{}` must select exactly one element", query.template.text());
            Outcome::error(message).comparing("one element", show(values)).about(payload.exchange())
        };
        match &*self.compile(query, scope)? {
            Compiled::FhirPath(expression) => {
                self.evaluate(expression, query, payload, scope, |items| match items {
                    [only] if let Some(element) = only.as_node() => payload.narrowed_to(element),
                    _ => Err(not_one(&items.iter().map(value).collect::<Vec<_>>())),
                })
            }
            Compiled::Path(..) => match &self.select(query, payload, scope)?[..] {
                [Value::Complex(text)] => Ok(payload.with_content(text.clone())),
                values => Err(not_one(values)),
            },
        }
    }

    pub fn compile(&self, query: &Query, scope: Scope<'_>) -> Result<Arc<Compiled>, Outcome> {
        query.bind(|hole| self.fill(&query.template, hole, scope))?.map_err(Outcome::error)
    }

    fn evaluate<T>(
        &self,
        expression: &Expression,
        query: &Query,
        payload: &Payload,
        scope: Scope<'_>,
        read: impl FnOnce(&[Item<'_>]) -> Result<T, Outcome>,
    ) -> Result<T, Outcome> {
        let focus = [Item::from(payload.resource()?)];
        let externals: Vec<_> =
            query.external_names().filter_map(|name| Some((name, self.external(name, scope)?))).collect();
        let host = ScriptHost {
            evaluation: self,
            version: payload.version(),
            externals: &externals,
            fault: Cell::new(None),
        };
        let items = expression.evaluate(&focus, payload.version(), &host).map_err(|cause| {
            let context = format!("the FHIRPath `{}` cannot be evaluated", expression.source());
            let fault = host.fault.take().unwrap_or_else(|| Outcome::error(cause.to_string()));
            fault.within(context).about(payload.exchange())
        })?;
        read(&items)
    }

    /// Every fixture, request, response and variable is a `%name`. A fault counts only if it is really read.
    fn external(&self, name: &str, scope: Scope<'_>) -> Option<Result<External, Outcome>> {
        if ["resource", "rootResource", "context"].contains(&name) {
            return None;
        }
        if self.named.contains_key(name) || self.plan.fixture_index(name).is_some() {
            return Some(self.source(name).map(External::Payload));
        }
        self.named_value(name, scope).map(|value| value.map(External::Text)).transpose()
    }
}

enum External {
    Payload(Rc<Payload>),
    Text(String),
}

struct ScriptHost<'a, 'e, 'r> {
    evaluation: &'a Evaluation<'e, 'r>,
    version: FhirVersion,
    externals: &'a [(&'a str, Result<External, Outcome>)],
    /// Why the evaluation ended, if not by its own fault. A `%name` that cannot be read may be the server's.
    fault: Cell<Option<Outcome>>,
}

impl ScriptHost<'_, '_, '_> {
    fn give_up(&self, outcome: Outcome) -> String {
        self.fault.set(Some(outcome.clone()));
        outcome.into_details().message
    }
}

impl<'a> Host<'a> for ScriptHost<'a, '_, '_> {
    fn variable(&self, name: &str) -> Result<Option<Vec<Item<'a>>>, String> {
        let Some((_, external)) = self.externals.iter().find(|(known, _)| *known == name) else {
            return Ok(None);
        };
        let item = match external {
            Ok(External::Payload(payload)) => payload.resource().map(Item::from),
            Ok(External::Text(text)) => Ok(Item::string(text.as_str())),
            Err(outcome) => Err(outcome.clone()),
        };
        item.map(|item| Some(vec![item])).map_err(|outcome| self.give_up(outcome))
    }

    fn now(&self) -> DateTime<FixedOffset> {
        let settings = self.evaluation.run.settings;
        settings.time_zone.show(settings.clock)
    }

    fn conforms_to(&self, node: Node<'a>, profile: &str) -> Result<bool, String> {
        let validator = self.evaluation.validator(self.version);
        let conformance = validator
            .conforms_to(node, profile)
            .map_err(|cause| self.give_up(unavailable(profile, &cause, validator.definitions())))?;
        conformance.doubt.into_iter().for_each(|doubt| self.evaluation.doubt(doubt));
        Ok(conformance.holds)
    }

    fn member_of(&self, item: &Item<'a>, value_set: &str) -> Result<Option<bool>, String> {
        self.evaluation.validator(self.version).is_member(item, value_set).map(Some)
    }

    fn subsumes(&self, ancestor: &Item<'a>, descendant: &Item<'a>) -> Result<Option<bool>, String> {
        self.evaluation.validator(self.version).subsumes(ancestor, descendant)
    }

    /// Published scripts use `as` on several items, as R4's own invariants do.
    fn casts_collections(&self) -> bool {
        true
    }
}

fn value(item: &Item<'_>) -> Value {
    match (item.as_bool(), item.text()) {
        (Some(boolean), _) => Value::Boolean(boolean),
        (_, Some(text)) if item.is_number() => Value::Number(text.into_owned()),
        (_, Some(text)) => Value::Text(text.into_owned()),
        (_, None) => {
            Value::Complex(item.as_node().map_or_else(|| item.to_json(), |node| node.write(Format::Json)))
        }
    }
}
