//! `validateProfileId`.

use assay_definitions::{Definitions, Unavailable};
use assay_record::NoticeKind;
use assay_validator::Severity;

use crate::evaluate::Evaluation;
use crate::foresight;
use crate::outcome::Outcome;
use crate::payload::Payload;

/// A validator's findings, one a line.
#[derive(Default)]
pub(super) struct Verdict {
    pub errors: Vec<String>,
    /// Warnings, and what was not checked.
    pub doubts: Vec<String>,
    pub silenced: Vec<String>,
}

impl Evaluation<'_, '_> {
    pub(super) fn profile(
        &self,
        profile_id: &str,
        severities: &[(String, String)],
        body: &Payload,
    ) -> Result<Outcome, Outcome> {
        let declared = self.plan.script.profiles.iter().find(|(id, _)| id == profile_id);
        let reference = declared.map_or(profile_id, |(_, reference)| reference);
        if let Some(schema) = self.xml_profile(reference).filter(|_| severities.is_empty()) {
            return self.xml_conformance(&*schema?, reference, body);
        }
        if body.is_v2() {
            return self.v2_conformance(profile_id, severities, body);
        }
        if !severities.is_empty() {
            return Err(Outcome::error(
                "`severity` is for HL7 v2; a manifest can `silence` a finding in FHIR",
            ));
        }
        let profile = &*foresight::profile_url(self.plan, profile_id).map_err(Outcome::error)?;
        match &self.run.settings.validator {
            Some(endpoint) => self.endpoints_verdict(endpoint, profile, body),
            None => self.own_verdict(profile, body),
        }
    }

    fn own_verdict(&self, profile: &str, body: &Payload) -> Result<Outcome, Outcome> {
        let validator = self.validator(body.version());
        let findings = validator
            .validate(body.resource()?, &[profile])
            .map_err(|cause| unavailable(profile, &cause, validator.definitions()))?;
        let mut verdict = Verdict::default();
        for finding in findings {
            self.add_finding(
                &mut verdict,
                finding.severity,
                finding.code,
                &finding.location,
                &finding.message,
            );
        }
        Ok(verdict.outcome(&format!("{profile}, by the built-in validator")))
    }

    pub(super) fn add_finding(
        &self,
        verdict: &mut Verdict,
        severity: Severity,
        code: &str,
        location: &str,
        message: &str,
    ) {
        let (mut label, mut lines) = match severity {
            Severity::Error => ("error", &mut verdict.errors),
            Severity::Warning => ("warning", &mut verdict.doubts),
            Severity::NotChecked => ("not checked", &mut verdict.doubts),
            Severity::Information => return,
        };
        if let Some(silence) =
            self.plan.suite.manifest.as_ref().and_then(|manifest| manifest.silence(code, location))
        {
            self.notice(NoticeKind::Adaptation, silence.to_string());
            (label, lines) = ("silenced", &mut verdict.silenced);
        }
        lines.push(format!("{label} at {location}: {message} [{code}]"));
    }
}

impl Verdict {
    pub fn outcome(self, against: &str) -> Outcome {
        let lines = self.errors.iter().chain(&self.doubts).chain(&self.silenced);
        let lines: String = lines.flat_map(|line| ["\n", line]).collect();
        match (self.errors.is_empty(), self.doubts.is_empty()) {
            (false, _) => Outcome::fail(format!("not valid against {against}{lines}")),
            (true, false) => Outcome::warning(format!("valid, with warnings, against {against}{lines}")),
            (true, true) => Outcome::pass(format!("valid against {against}{lines}")),
        }
    }
}

pub(crate) fn unavailable(profile: &str, cause: &Unavailable, definitions: &Definitions) -> Outcome {
    let outcome = Outcome::error(format!("the built-in validator cannot check the profile: {cause}"))
        .cause(format!("the profile {profile} cannot be had"));
    match (cause, definitions.missing_packages()) {
        (Unavailable::Broken { .. }, _) => outcome,
        (_, []) => outcome.hint("load the package that defines it, with --package ID#VERSION, FILE or DIR"),
        // One missing package is one cause, however many of its profiles are asked for.
        (_, missing) => {
            let missing = format!("these are missing: {}", missing.join(", "));
            outcome.cause(format!("a profile cannot be had, and of the packages {missing}")).hint(format!(
                "load the package that defines it, with --package ID#VERSION, FILE or DIR; {missing}"
            ))
        }
    }
}
