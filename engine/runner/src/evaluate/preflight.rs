//! Whether a script can run here at all. Nothing is written until it is known that it can.

use std::borrow::Cow;
use std::collections::BTreeMap;

use assay_record::{NOT_CLAIMED, NoticeKind, Verdict};
use assay_script::{CapabilityNeed, Need, Plan, Resolved, TaskKind, Variable};

use super::Evaluation;
use crate::outcome::Outcome;
use crate::payload::{Author, Payload};
use crate::run::Run;
use crate::value::listed;
use crate::{Entry, foresight};

/// Says which inputs are missing before the first request, so that the user can stop the run and give them.
pub(crate) fn list_missing_inputs(run: &Run<'_, '_>, entries: &[Entry]) {
    let missing = entries.iter().flatten().flat_map(Plan::missing_inputs);
    let missing: BTreeMap<&str, &Variable> =
        missing.map(|variable| (variable.name.as_str(), variable)).collect();
    if !missing.is_empty() {
        let list = describe_inputs(missing.into_values());
        run.notice(
            None,
            NoticeKind::Warning,
            format!("Scripts that use these inputs will be skipped: {list}"),
        );
    }
}

fn describe_inputs<'v>(inputs: impl IntoIterator<Item = &'v Variable>) -> String {
    let describe = |input: &Variable| {
        input.hint.as_ref().map_or(input.name.clone(), |hint| format!("{} ({hint})", input.name))
    };
    inputs.into_iter().map(describe).collect::<Vec<_>>().join(", ")
}

impl Evaluation<'_, '_> {
    pub(super) fn preflight(&mut self) -> Result<(), Outcome> {
        foresight::written_secrets(self.plan).for_each(|secret| self.run.recorder.add_secret(secret));
        if self.run.interrupt.is_raised() {
            return Err(Outcome::interrupted());
        }
        if self.plan.script.pace.is_disabled || self.plan.suite_pace().is_disabled {
            return Err(Outcome::new(Verdict::Omit, super::pace::DISABLED));
        }
        self.check_script()?;
        self.check_destinations()?;
        self.check_connections()?;
        for server in self.servers.values() {
            self.run.statement(server)?;
        }
        self.settle_version();
        self.check_version()?;
        if let Some(reason) = self.unmet_need(&self.plan.script.needs) {
            return Err(Outcome::new(Verdict::Omit, reason));
        }
        self.plan.script.capabilities.iter().try_for_each(|need| self.check_capability(need))?;
        for warning in &self.plan.script.warnings {
            self.notice(NoticeKind::Warning, warning.to_string());
        }
        let is_computed = |variable: &&Variable| matches!(variable.reader, Ok(Some(_)));
        for hidden in self
            .plan
            .script
            .variables
            .iter()
            .filter(is_computed)
            .filter(|v| self.plan.values.contains_key(&v.name))
        {
            self.notice(
                NoticeKind::Warning,
                format!("the value given for `{}` hides the one that the script computes", hidden.name),
            );
        }
        Ok(())
    }

    fn check_script(&self) -> Result<(), Outcome> {
        let (plan, settings) = (self.plan, self.run.settings);
        if plan.tests.is_empty() {
            return Err(Outcome::skip("the script has no tests")
                .hint("add a `test`, or leave the script out in the suite's manifest"));
        }
        let mut tests = plan.tests.iter().filter(|test| test.omitted.is_none());
        if plan.setup.as_ref().is_some_and(|setup| !settings.skip_setup && self.lacks_xml_for(setup))
            || (tests.clone().next().is_some() && tests.all(|test| self.lacks_xml_for(test)))
        {
            let message = "the script asks for XML, which the preset says the server lacks";
            return Err(Outcome::new(Verdict::Omit, message)
                .cause(message)
                .hint("to run it with JSON instead, set `xml: swap` in the preset"));
        }
        let command = plan.tasks().find(|(_, task)| matches!(task.kind, TaskKind::Command(_)));
        if let Some((planned, _)) = command.filter(|_| !settings.allow_commands && settings.replay.is_none())
        {
            let message = "the script runs a command; if you trust it, pass --allow-commands";
            return Err(Outcome::skip(message).cause(message).at(&planned.action.at));
        }
        let missing = plan.missing_inputs();
        if let Some(first) = missing.first() {
            let flags: Vec<String> =
                missing.iter().map(|input| format!("--var {}=VALUE", input.name)).collect();
            let message = format!(
                "the script needs a value for {}; pass {}",
                describe_inputs(missing.iter().copied()),
                flags.join(" ")
            );
            return Err(Outcome::skip(message).at(&first.at));
        }
        Ok(())
    }

    fn check_destinations(&self) -> Result<(), Outcome> {
        for index in self.plan.destinations() {
            let fix = match index {
                1 => "pass --url URL, or give the preset a `url`".to_owned(),
                _ => format!("pass --destination {index}=URL, or add it to the preset's `destinations`"),
            };
            let message = match self.servers.get(&index) {
                None => format!("destination {index} has no server; {fix}"),
                Some(Cow::Owned(own)) if !self.run.settings.hosts.permits(&own.origin) => {
                    format!(
                        "the script puts destination {index} at {}, which you did not name; pass --allow-host {}, or {fix}",
                        own.base, own.origin
                    )
                }
                Some(_) => continue,
            };
            let outcome = Outcome::skip(message);
            let declared = self.plan.script.destinations.iter().find(|declared| declared.index == index);
            return Err(declared.into_iter().fold(outcome, |outcome, declared| outcome.at(&declared.at)));
        }
        Ok(())
    }

    fn check_version(&self) -> Result<(), Outcome> {
        match self.plan.fhir_version {
            Some(declared) if declared != self.version => {
                let message =
                    format!("the suite is for FHIR {declared}, and the server is FHIR {}", self.version);
                Err(Outcome::skip(&message).cause(message).hint(format!(
                    "run it against a FHIR {declared} server, or pass --fhir-version {declared}"
                )))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn unmet_need(&self, needs: &[Need]) -> Option<String> {
        let is_unmet = |need: &&Need| {
            let mut statements = self.servers.values().filter_map(|server| self.run.statement(server).ok());
            statements.any(|statement| statement.rules_out(need, self.version))
        };
        needs.iter().find(is_unmet).map(|need| format!("{NOT_CLAIMED}`{need}`"))
    }

    fn check_capability(&self, need: &CapabilityNeed) -> Result<(), Outcome> {
        let Some(server) = self.servers.get(&need.destination) else { return Ok(()) };
        let reference = &need.reference;
        let demanded = match self.plan.suite.resolve(reference, &need.at) {
            Ok(Resolved::Local(body)) => {
                Some(Payload::new(body.template.text().to_owned(), Author::Fixture(body), self.version))
            }
            _ => None,
        };
        let Some(demanded) =
            demanded.as_ref().and_then(|demanded| demanded.resource_of("CapabilityStatement"))
        else {
            self.notice(
                NoticeKind::Warning,
                format!("the required capabilities were not checked: the suite has no {reference}"),
            );
            return Ok(());
        };
        let message = match self.run.statement(server)?.lacks(demanded) {
            None => {
                format!("the required capabilities were not checked: {} lists none of its own", server.base)
            }
            Some(lacking) if lacking.is_empty() => return Ok(()),
            Some(lacking) => {
                let message = format!("{NOT_CLAIMED}all that {reference} requires: {}", listed(&lacking));
                if self.run.settings.skip_unsupported {
                    return Err(Outcome::skip(message).at(&need.at));
                }
                message
            }
        };
        self.notice(NoticeKind::Warning, message);
        Ok(())
    }
}
