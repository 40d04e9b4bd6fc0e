//! A value set's filters, judged from the code system if it is at hand, and else by a server.
//! <https://hl7.org/fhir/valueset-filter-operator.html>

use std::sync::OnceLock;

use assay_fhir::Node;
use fancy_regex::Regex;

use crate::answer::{and, not};
use crate::inquiry::not_at_hand;
use crate::server::{Reply, Topic, implicit_value_set};
use crate::{Answer, Code, CodeSystem, Concept, Doubt, Inquiry, SNOMED_CT, UCUM, any, grammar};

type AtHand<'s> = Option<(&'s CodeSystem, Concept<'s>)>;

pub(crate) struct Filter {
    property: String,
    operator: String,
    value: Option<String>,
    regex: OnceLock<Result<Regex, String>>,
}

impl Filter {
    pub fn compile(filter: Node<'_>) -> Filter {
        let text = |name| filter.child_value(name).map(str::to_owned);
        Filter {
            property: text("property").unwrap_or_default(),
            operator: text("op").unwrap_or_default(),
            value: text("value"),
            regex: OnceLock::new(),
        }
    }

    pub fn admits(&self, inquiry: &Inquiry<'_>, code: Code<'_>, at_hand: AtHand<'_>) -> Answer {
        let value = self.value.as_deref().ok_or_else(|| self.not_understood(code))?;
        let own = at_hand.map_or(code.code, |(_, concept)| concept.code());
        let is_on_code = matches!(self.property.as_str(), "concept" | "code");
        let values_of = |property: &str| self.values(inquiry, code, at_hand, property);
        let values = || if is_on_code { Ok(vec![own.to_owned()]) } else { values_of(&self.property) };
        let is_a = |below: &str, above: &str| match at_hand {
            Some((system, _)) => {
                Ok(system.concept(below).zip(system.concept(above)).is_some_and(|(it, above)| it.is_a(above)))
            }
            None => inquiry.server_subsumes(above, Code { code: below, ..code }),
        };
        let some_value = |holds: &dyn Fn(&str) -> Answer| any(values()?.iter().map(|it| holds(it)));
        let is_listed = |it: &str| Ok(value.split(',').any(|listed| listed.trim() == it));
        let is_below = |it: &str| and(Ok(it != value), || is_a(it, value));
        let implicit = |kind: &str| {
            let url = || Topic::ValueSet(implicit_value_set(kind, value));
            inquiry.confirm(code, url, || not_at_hand(code))
        };
        match (code.system.unwrap_or_default(), self.property.as_str(), self.operator.as_str()) {
            (SNOMED_CT, "concept", "in") if !value.contains(',') => implicit("refset"),
            (SNOMED_CT, "concept", "not-in") if !value.contains(',') => not(implicit("refset")),
            (SNOMED_CT, "constraint", "=") => implicit("ecl"),
            (SNOMED_CT, "expressions", "=") => {
                Ok(value == "true" || own.bytes().all(|it| it.is_ascii_digit()))
            }
            (UCUM, "canonical", "=") => Ok(grammar::are_comparable_units(own, value)),
            (_, "ancestor", "=") if at_hand.is_none() => is_below(own),
            (_, _, "=") => some_value(&|it| Ok(it == value)),
            (_, _, "in") => some_value(&is_listed),
            (_, _, "not-in") => not(some_value(&is_listed)),
            (_, _, "regex") => some_value(&|it| self.matches(value, it)),
            (_, _, "exists") => Ok(values()?.is_empty() != (value == "true")),
            (_, _, "is-a") => some_value(&|it| is_a(it, value)),
            (_, _, "is-not-a") => not(some_value(&|it| is_a(it, value))),
            (_, _, "descendent-of") => some_value(&is_below),
            (_, _, "generalizes") => some_value(&|it| is_a(value, it)),
            (_, _, "child-of") if is_on_code => Ok(values_of("parent")?.iter().any(|it| it == value)),
            (_, _, "descendent-leaf") if is_on_code => {
                and(is_below(own), || Ok(values_of("child")?.is_empty()))
            }
            _ => Err(self.not_understood(code)),
        }
    }

    fn values(
        &self,
        inquiry: &Inquiry<'_>,
        code: Code<'_>,
        at_hand: AtHand<'_>,
        property: &str,
    ) -> Result<Vec<String>, Doubt> {
        let Some((system, concept)) = at_hand else {
            if let Some(values) = grammar::values(code.system.unwrap_or_default(), code.code, property) {
                return Ok(values);
            }
            return match inquiry.reply(code, || Topic::Property(property.to_owned()), || not_at_hand(code))? {
                Reply::Values(values) => Ok(values),
                _ => Err(self.not_understood(code)),
            };
        };
        let values: Vec<String> = match property {
            "parent" => return Ok(concept.parents().map(|it| it.code().to_owned()).collect()),
            "child" => return Ok(concept.children().map(|it| it.code().to_owned()).collect()),
            "display" | "designation" => return Ok(concept.displays().map(|it| it.0.to_owned()).collect()),
            "inactive" => return Ok(vec![concept.is_inactive().to_string()]),
            _ => concept.values(property).flat_map(spellings).collect(),
        };
        // Any other name is a filter that the code system describes in prose.
        let is_property =
            system.property(property).is_some() || matches!(property, "status" | "notSelectable");
        if values.is_empty() && !is_property { Err(self.not_understood(code)) } else { Ok(values) }
    }

    fn matches(&self, pattern: &str, text: &str) -> Answer {
        let compile = || Regex::new(&format!("^(?:{pattern})$")).map_err(|error| error.to_string());
        let regex = self.regex.get_or_init(compile).as_ref();
        let regex = regex
            .map_err(|cause| Doubt::Broken(format!("the filter `{pattern}` is not a regex: {cause}")))?;
        regex
            .is_match(text)
            .map_err(|cause| Doubt::Unknown(format!("the filter `{pattern}` gave up: {cause}")))
    }

    fn not_understood(&self, code: Code<'_>) -> Doubt {
        let (system, value) = (code.system.unwrap_or_default(), self.value.as_deref().unwrap_or_default());
        Doubt::Unknown(format!(
            "the filter `{} {} {value}` on {system} cannot be computed",
            self.property, self.operator
        ))
    }
}

/// A filter names a Coding as `system#code`, or by its code alone.
fn spellings(value: Node<'_>) -> impl Iterator<Item = String> {
    let code = value.value().or_else(|| value.child_value("code"));
    let qualified = value.child_value("system").zip(code).map(|(system, code)| format!("{system}#{code}"));
    code.map(str::to_owned).into_iter().chain(qualified)
}
