//! Evaluating an assert: each of its checks, on the exchange or fixture that it reads.

mod compare;
pub(crate) mod conformance;
pub(crate) mod dictionary;
mod each;
mod endpoint;
mod expected;
mod explain;
mod field;
mod golden;
mod lines;
mod mapped;
mod output;
pub(crate) mod profile;
mod rules;
pub(crate) mod selector;
mod whole;
mod xml_schema;

use assay_record::Verdict;
use assay_script::{Assert, Check, Lines, Planned, Reads, Selector, Stage, Which};

pub(crate) use self::conformance::V2Profiles;
pub(crate) use self::golden::Updates;
pub(crate) use self::xml_schema::XmlProfiles;
use crate::evaluate::{Evaluation, Held};
use crate::messages::Side;
use crate::outcome::Outcome;
use crate::payload::{Author, Payload};
use crate::value::Scope;

impl Evaluation<'_, '_> {
    pub fn assert(&self, planned: &Planned, assert: &Assert) -> Outcome {
        if let Some(outcome) = assert.based_on.iter().find_map(|key| self.unmet_basis(key)) {
            return outcome;
        }
        if let Some(value) = &assert.unchecked_value {
            self.doubt(format!("the assert's `value` is not checked: nothing is compared with {value:?}"));
        }
        let (mut outcomes, mut has_checked_rules) = (Vec::with_capacity(1), false);
        for check in &assert.checks {
            outcomes.push(match check {
                Check::Manual(unattended) => self.manual_assert(planned, *unattended),
                Check::ChecklistItem(item) => {
                    self.checklist_item(item, planned).unwrap_or_else(|outcome| outcome)
                }
                // They are all checked with the first.
                Check::Rule(_) if std::mem::replace(&mut has_checked_rules, true) => continue,
                Check::Rule(_) => self.rules(planned),
                Check::Subtest(subtest) => self
                    .subtest(subtest, || self.asserted(assert), Scope::of(planned))
                    .unwrap_or_else(|it| it),
                _ => self.check(check, assert, Scope::of(planned)).unwrap_or_else(|outcome| outcome),
            });
        }
        let has_failed = outcomes.iter().any(|outcome| outcome.verdict == Verdict::Fail);
        let is_lenient = assert.warning_only || assert.is_precondition;
        for outcome in outcomes.iter_mut().filter(|outcome| is_lenient && outcome.verdict == Verdict::Fail) {
            outcome.verdict = Verdict::Warning;
        }
        let worst = outcomes.into_iter().reduce(worse);
        let mut outcome = worst.unwrap_or_else(|| Outcome::error("the assert has nothing to evaluate"));
        outcome.is_tolerated = has_failed && outcome.verdict == Verdict::Warning;
        if assert.is_precondition && outcome.is_tolerated {
            // A misspelt one would omit its test on every server.
            if outcome.has_slip {
                return Outcome::error(outcome.hint.take().unwrap_or_default());
            }
            let reason = planned.action.description.as_deref().map_or(&*outcome.message, str::trim);
            let unmet = match assert.is_assumption {
                true => Outcome::skip(format!("an assumption is not met: {reason}")),
                false => Outcome::omitting_test(format!("a precondition is not met: {reason}")),
            };
            return unmet.about(outcome.exchange);
        }
        outcome
    }

    /// The request, response, messages or fixture that an assert is about.
    fn asserted(&self, assert: &Assert) -> Result<Held, Outcome> {
        let wishes = &assert.messages;
        let held = self.as_messages(self.held(assert.source_id.as_deref())?)?;
        Ok(match self.portion(held, &assert.portion)? {
            Held::Messages(messages, _) if wishes.reads_commit => Held::Messages(messages, Side::Commit),
            Held::Messages(messages, _) if assert.reads_request => messages.sent(),
            held @ Held::Messages(..) => held,
            _ if wishes.reads_commit || wishes.which.is_some() => {
                return Err(Outcome::error(
                    "`message` and `reply` are for a step's messages, and this step is HTTP",
                ));
            }
            Held::Response(exchange) if assert.reads_request => Held::Request(exchange),
            held => held,
        })
    }

    /// Finds what a check is about, which may be many messages or lines.
    fn check(&self, check: &Check, assert: &Assert, scope: Scope<'_>) -> Result<Outcome, Outcome> {
        let held = match check.reads() {
            Reads::Nothing => Held::Document(Payload::new("", Author::Code, self.version).into()),
            _ => self.asserted(assert)?,
        };
        let lines = assert.portion.lines.as_ref();
        if (lines.is_some() && check.reads_resource()) || self.reads_lines(check, &held) {
            let outcome = self.for_each_line(check, &held, lines.unwrap_or(&Lines::default()), scope);
            return Ok(outcome.unwrap_or_else(|it| it).about(held.exchange().ok().map(|it| it.id)));
        }
        let reads_whole = check.reads() == Reads::Whole
            && matches!(&held, Held::Messages(messages, _) if !messages.is_plain())
            && assert.messages.which.is_none()
            && assert.portion.column.is_none();
        let outcome = match (check, &held) {
            // It is the same whichever stream or message the assert's other checks read.
            (Check::Compare { selector: Selector::ExitCode, .. }, _) => {
                Ok(self.check_one(check, &self.held(assert.source_id.as_deref())?, scope))
            }
            (Check::Count { operator, expected }, _) => self.count(&held, *operator, expected, scope),
            (Check::Expected { source_id, comparison }, Held::Messages(messages, side))
                if !matches!(assert.messages.which, None | Some(Which::All)) =>
            {
                self.for_each_message(messages, *side, assert, || {
                    let compare = |one| self.expected(source_id, &Held::Document(one), comparison, assert);
                    self.body(&held).and_then(compare).unwrap_or_else(|outcome| outcome)
                })
            }
            (Check::Expected { source_id, comparison }, _) => {
                self.expected(source_id, &held, comparison, assert)
            }
            (Check::Golden(by_field), _) => self.golden(&held, by_field.as_ref(), assert),
            (_, Held::Messages(messages, side)) if !reads_whole => {
                self.for_each_message(messages, *side, assert, || self.check_one(check, &held, scope))
            }
            _ => Ok(self.check_one(check, &held, scope)),
        };
        let is_shown = !matches!(check, Check::Golden(_));
        let exchange = if let Held::Messages(messages, _) = &held { messages.exchange } else { None };
        Ok(outcome.unwrap_or_else(|outcome| outcome).about(exchange.filter(|_| is_shown)))
    }

    /// Of one request, response, message or line.
    fn check_one(&self, check: &Check, held: &Held, scope: Scope<'_>) -> Outcome {
        let outcome = match check {
            Check::Compare { selector, operator, expected } => {
                self.compare_with_value(selector, *operator, expected.as_ref(), held, scope)
            }
            Check::CompareToSource { selector, operator, source_id, source_query } => {
                self.compare_with_source(selector, *operator, (source_id, source_query), held, scope)
            }
            Check::Minimum { fixture_id, within } => {
                self.subject(held, within.as_deref(), scope).and_then(|body| self.minimum(fixture_id, &body))
            }
            Check::Profile { profile_id, severities, within } => self
                .subject(held, within.as_deref(), scope)
                .and_then(|body| self.profile(profile_id, severities, &body)),
            Check::NavigationLinks(wanted) => {
                self.body(held).and_then(|body| self.navigation_links(*wanted, &body))
            }
            Check::SelfLink => self.self_link(held),
            Check::OneOf(texts) => self.one_of_texts(held, texts, scope),
            Check::JavaScript(code) => {
                self.whole(held).and_then(|body| self.javascript_check(code, &body, scope))
            }
            Check::Count { .. }
            | Check::Expected { .. }
            | Check::Golden(_)
            | Check::Manual(_)
            | Check::ChecklistItem(_)
            | Check::Rule(_)
            | Check::Subtest(_) => {
                Err(Outcome::error("the check is not of one request, response or message"))
            }
        };
        let exchange = if let Held::Request(exchange) | Held::Response(exchange) = held {
            Some(exchange.id)
        } else {
            None
        };
        outcome.unwrap_or_else(|outcome| outcome).about(exchange)
    }

    fn unmet_basis(&self, key: &str) -> Option<Outcome> {
        let is_declared = || {
            self.plan.stages().flat_map(Stage::actions).any(|planned| {
                planned.action.assert().is_some_and(|assert| assert.key.as_deref() == Some(key))
            })
        };
        match self.keyed_asserts.get(key) {
            Some(true) => None,
            None if !is_declared() => {
                Some(Outcome::error(format!("`evaluateBasedOn` names `{key}`, which is no assert's key")))
            }
            _ => Some(Outcome::skip(format!("not evaluated, since the assert `{key}` has not passed"))),
        }
    }
}

/// The worse of two checks, saying all that did not pass.
fn worse(first: Outcome, second: Outcome) -> Outcome {
    let (mut worse, other) = if second.verdict > first.verdict { (second, first) } else { (first, second) };
    if other.verdict != Verdict::Pass || worse.verdict == Verdict::Pass {
        let separator = if worse.verdict == Verdict::Pass { "; " } else { "\n" };
        if worse.message != other.message {
            worse.message.extend([separator, &other.message]);
        }
    }
    worse
}
