//! Whether an assert can be evaluated, and whether it can fail.

use assay_runner::foresight;
use assay_script::{Assert, Check, Reads, Selector, Stage, display_path};

use super::{Held, Site, Walk};
use crate::{Code, Need, NeedKind, vacuous};

impl<'p> Walk<'p> {
    pub(super) fn assert(&mut self, assert: &'p Assert, stage: &Stage, site: Site<'_>) {
        if let Some(value) = &assert.unchecked_value {
            self.note(
                Code::ValueUnchecked,
                site.at,
                format!("nothing is compared with the assert's `value`, {value:?}"),
            );
        }
        for key in &assert.based_on {
            let mut asserts = self.plan.stages().flat_map(Stage::actions).filter_map(|it| it.action.assert());
            if !asserts.any(|other| other.key.as_ref() == Some(key)) {
                self.note(
                    Code::IdUnknown,
                    site.at,
                    format!("`evaluateBasedOn` names `{key}`, which is no assert's key"),
                );
            }
        }
        for check in &assert.checks {
            let held =
                (check.reads() != Reads::Nothing).then(|| self.held(assert.source_id.as_deref(), site.at));
            let mut held = held.flatten().unwrap_or_default();
            if assert.reads_request && held.fixture.is_none() {
                let last = self.last_request.clone().filter(|_| assert.source_id.is_none());
                held.types = last.map(|request| request.types).unwrap_or_default();
            }
            if assert.portion.lines.is_some() {
                held.types.clear();
            }
            self.check(check, &held, stage, site);
            if let Some(reason) = vacuous::reason(check, assert) {
                self.note(Code::CannotFail, site.at, format!("the assert cannot fail: {reason}"));
            }
        }
    }

    fn check(&mut self, check: &'p Check, held: &Held, stage: &Stage, site: Site<'_>) {
        match check {
            Check::Compare { selector, operator, expected } => {
                self.selector(selector, held, site);
                if let Some(expected) = expected.as_ref().and_then(|expected| expected.as_literal())
                    && let Some(fault) = self.in_every_version(|version| {
                        foresight::unusable_value(selector, *operator, expected, version)
                    })
                {
                    self.note(Code::ValueUnusable, site.at, fault);
                }
            }
            Check::CompareToSource { selector, source_id, source_query, .. } => {
                self.selector(selector, held, site);
                let source = self.held(Some(source_id), site.at).unwrap_or_default();
                self.check_query(source_query, &source, site);
                self.demand_readable(&source);
            }
            Check::Minimum { fixture_id, within } => {
                within.iter().for_each(|query| self.check_query(query, held, site));
                let minimum = self.held(Some(fixture_id), site.at).unwrap_or_default();
                self.demand_readable(&minimum);
            }
            Check::Profile { profile_id, within, .. } => {
                within.iter().for_each(|query| self.check_query(query, held, site));
                self.profile(profile_id, site);
            }
            Check::Golden(_) => match stage.case.as_ref().map(|case| &case.expected_file) {
                None => self.note(Code::ActionUnusable, site.at, "`golden` needs a test with `forEach`"),
                Some(file) if !self.plan.suite.has(file) => {
                    let message =
                        format!("there is no {}; `assay run --update` writes it", display_path(file));
                    self.note(Code::FileMissing, site.at, message);
                }
                Some(_) => {}
            },
            Check::Subtest(subtest) => {
                check.queries().for_each(|query| self.check_query(query, held, site));
                self.subtest(subtest, site.at);
            }
            Check::JavaScript(code) => self.javascript(code),
            _ => check.queries().for_each(|query| self.check_query(query, &Held::default(), site)),
        }
    }

    fn selector(&mut self, selector: &Selector, held: &Held, site: Site<'_>) {
        use Selector::*;
        match selector.unmapped() {
            Status | Parameter(_) | ContentType | Header(_) | RequestUrl | RequestMethod => {
                self.demand_exchange(held, site.at)
            }
            Query(query) => {
                self.check_query(query, held, site);
                self.demand_readable(held);
            }
            _ => {}
        }
    }

    fn profile(&mut self, id: &'p str, site: Site<'_>) {
        let plan = self.plan;
        let declared = plan.script.profiles.iter().find(|(own, _)| own == id);
        let reference = declared.map_or(id, |(_, reference)| reference);
        if !self.checked_profiles.insert(reference) {
            return;
        }
        let name = reference.split('#').next().unwrap_or_default();
        let is_file = !name.contains(':') && plan.suite.path_of(name, &plan.script.source.start()).is_some();
        let is_xml_schema =
            [".xsd", ".sch", ".wsdl"].iter().any(|ending| name.to_ascii_lowercase().ends_with(ending));
        if is_xml_schema {
            if !is_file {
                self.note(Code::FileMissing, site.at, format!("the suite has no schema `{name}`"));
            }
            return;
        }
        if !name.contains(':') && foresight::url_in_file(plan, reference).is_none() {
            match foresight::v2_profile_fault(plan, reference) {
                None => return,
                Some(fault) if is_file => return self.note(Code::ProfileUnknown, site.at, fault),
                Some(_) => {}
            }
        }
        let url = match foresight::profile_url(plan, id) {
            Ok(url) => url,
            Err(fault) => {
                self.checked_profiles.remove(reference);
                return self.note(Code::ProfileUnknown, site.at, fault);
            }
        };
        let mut cause = None;
        for version in self.versions.clone() {
            match self.linter.validators.of(&plan.suite, version).check_profile(&url) {
                Ok(()) => return,
                Err(fault) => _ = cause.get_or_insert_with(|| fault.to_string()),
            }
        }
        self.walked.needs.insert(Need { kind: NeedKind::Profile, name: url.into_owned(), hint: None });
        let message = format!("{}; a run needs --package, or --validator", cause.unwrap_or_default());
        self.note(Code::ProfileUnavailable, site.at, message);
    }
}
