//! Checks of a whole resource: its minimum content and its navigation links.

use std::rc::Rc;

use assay_fhir::minimum;
use assay_record::NoticeKind;
use assay_script::Query;

use crate::evaluate::{Evaluation, Held};
use crate::http::answer;
use crate::outcome::Outcome;
use crate::payload::Payload;
use crate::value::Scope;

const NAVIGATION_LINKS: [&str; 3] = ["first", "last", "next"];

impl Evaluation<'_, '_> {
    /// The body, or the one resource in it that the assert's expression or path selects.
    pub(super) fn subject(
        &self,
        held: &Held,
        within: Option<&Query>,
        scope: Scope<'_>,
    ) -> Result<Rc<Payload>, Outcome> {
        let body = self.body(held)?;
        let Some(query) = within else { return Ok(body) };
        let selected = self.select_element(query, &body, scope)?;
        match selected.resource().is_ok_and(|element| element.resource_type().is_some()) {
            true => Ok(Rc::new(selected)),
            false => Err(Outcome::error(format!(
                "`{}` must select a resource, and selects some other element",
                query.template.text()
            ))),
        }
    }

    pub(super) fn minimum(&self, fixture_id: &str, body: &Payload) -> Result<Outcome, Outcome> {
        let fixture = self.source(fixture_id)?;
        let comparison = minimum::compare(fixture.resource()?, body.resource()?);
        if let Some(unsupported) = comparison.unsupported {
            return Err(Outcome::error(format!("the minimum `{fixture_id}`: {unsupported}")));
        }
        comparison.warnings.into_iter().for_each(|warning| self.doubt(warning));
        let differences: Vec<String> = comparison.differences.iter().map(ToString::to_string).collect();
        Ok(match differences.len() {
            0 => Outcome::pass(format!("the body holds everything in `{fixture_id}`")),
            1 => Outcome::fail(format!(
                "the body does not hold everything in `{fixture_id}`: {}",
                differences[0]
            )),
            count => Outcome::fail(format!(
                "the body does not hold everything in `{fixture_id}`: {count} differences\n{}",
                differences.join("\n")
            )),
        })
    }

    pub(super) fn navigation_links(&self, wanted: bool, body: &Payload) -> Result<Outcome, Outcome> {
        let bundle = body.resource()?;
        if bundle.resource_type() != Some("Bundle") {
            return Err(body
                .blame("is not a Bundle, so it has no links")
                .comparing("Bundle", bundle.resource_type().unwrap_or_default()));
        }
        let is_lenient = wanted
            && (self.run.settings.lenient_navigation_links || self.plan.adaptations.lenient_navigation_links);
        if is_lenient {
            self.notice(NoticeKind::Adaptation, "`navigationLinks` needs only a `self` link");
        }
        let relations: &[&str] = if is_lenient { &["self"] } else { &NAVIGATION_LINKS };
        let wrong: Vec<&str> = relations
            .iter()
            .copied()
            .filter(|relation| answer::link(bundle, relation).is_some() != wanted)
            .collect();
        let expected =
            format!("{} {}", if wanted { "the links" } else { "none of the links" }, relations.join(", "));
        if wrong.is_empty() {
            return Ok(Outcome::pass(format!("the Bundle has {expected}")));
        }
        let present: Vec<&str> =
            bundle.children_named("link").filter_map(|link| link.child_value("relation")).collect();
        let outcome = Outcome::fail(format!(
            "the Bundle {} these links: {}",
            if wanted { "lacks" } else { "has" },
            wrong.join(", ")
        ))
        .comparing(expected, if present.is_empty() { "no links".to_owned() } else { present.join(", ") });
        Ok(match wanted && !is_lenient {
            true => outcome.hint("a result of one page has no `next` link on any server; --lenient-navigation-links needs only `self`"),
            false => outcome,
        })
    }
}
