//! `validateProfileId`, through the `$validate` endpoint that the user names.

use assay_fhir::{Format, Node};
use assay_record::Purpose;

use super::profile::Verdict;
use crate::Server;
use crate::evaluate::Evaluation;
use crate::http::answer::{is_error, issue_text};
use crate::http::{self, url};
use crate::outcome::Outcome;
use crate::payload::Payload;
use crate::world::{Caller, Exchange};

/// How validators say that they lack a definition. No issue code is common to them.
const LACKS_DEFINITION: [&str; 8] = [
    "could not be found",
    "not been checked",
    "failed to retrieve",
    "unable to resolve",
    "could not be resolved",
    "unable to locate",
    "not found",
    "unknown",
];

/// How they say that they could not check a code.
const UNCHECKED_CODE: [&str; 7] = [
    "terminology",
    "cannot be validated",
    "can't be validated",
    "could not be validated",
    "unable to validate",
    "unable to expand",
    "codesystem is unknown",
];

impl Evaluation<'_, '_> {
    pub(super) fn endpoints_verdict(
        &self,
        validator: &Server,
        profile: &str,
        body: &Payload,
    ) -> Result<Outcome, Outcome> {
        let exchange = self.ask_validator(validator, profile, body)?;
        let issues = match exchange.received.resource_of("OperationOutcome") {
            Some(outcome) if matches!(exchange.response.status, 200 | 400 | 412 | 422) => {
                outcome.children_named("issue").collect::<Vec<_>>()
            }
            _ => Vec::new(),
        };
        let is_malfunction = |issue: &Node<'_>| {
            is_error(*issue)
                && matches!(
                    issue.child_value("code"),
                    Some("exception" | "timeout" | "transient" | "not-supported")
                )
        };
        let is_refused = !exchange.response.is_success() && !issues.iter().any(|issue| is_error(*issue));
        if issues.is_empty() || is_refused || issues.iter().all(is_malfunction) {
            return Err(Outcome::error(format!("the validator gave no verdict: {}", exchange.describe()))
                .about(exchange.id));
        }
        let unversioned = profile.split('|').next().unwrap_or(profile);
        let names_profile = |issue: Node<'_>| {
            issue_text(issue)
                .split([' ', '\'', '"', '=', '|', '(', ')', ','])
                .any(|word| word.trim_end_matches('.') == unversioned)
        };
        if let Some(issue) = issues.iter().find(|issue| lacks_profile(**issue) && names_profile(**issue)) {
            let message = format!(
                "the validator at {} does not have the profile {profile}: {}",
                validator.base,
                issue_text(*issue)
            );
            return Err(Outcome::error(message)
                .cause(format!("the validator lacks {profile}"))
                .about(exchange.id));
        }
        Ok(verdict(&issues, &format!("{profile}, by the validator at {}", validator.base)))
    }

    fn ask_validator(&self, validator: &Server, profile: &str, body: &Payload) -> Result<Exchange, Outcome> {
        let resource = body.resource()?;
        let resource_type = resource.resource_type().unwrap_or_default();
        let operation = if validator.base.ends_with("validate") {
            validator.base.clone()
        } else {
            format!("{resource_type}/$validate")
        };
        let (format, content) = match resource_type {
            // Sent bare, it would be taken for the operation's own parameters.
            "Parameters" => {
                let inner = resource.write(Format::Json);
                (Format::Json, format!(r#"{{"resourceType":"Parameters","parameter":[{{"name":"resource","resource":{inner}}}]}}"#).into())
            }
            _ => (body.format().unwrap_or(Format::Json), body.bytes.clone()),
        };
        let caller =
            Caller { server: validator, ..self.caller(self.first_destination(), Purpose::Validation)? };
        let request = caller.request(
            "POST",
            &format!("{operation}?profile={}", url::encode_value(profile)),
            Format::Json,
        );
        self.run.world.exchange(caller, request.with_body(http::media_type(format), content)).map_err(
            |mut outcome| {
                outcome.hint = None;
                outcome.within("the validator")
            },
        )
    }
}

/// An issue about a profile that the validator lacks, as opposed to one that merely cites the profile.
fn lacks_profile(issue: Node<'_>) -> bool {
    let text = issue_text(issue).to_ascii_lowercase();
    let cites_only =
        ["(from ", "defined in ", "slice", "minimum required"].iter().any(|phrase| text.contains(phrase));
    let is_about_profile = text.replace("/structuredefinition/", "/").contains("profile")
        || text.contains("structuredefinition ");
    is_about_profile
        && !cites_only
        && (issue.child_value("code") == Some("not-found")
            || LACKS_DEFINITION.iter().any(|phrase| text.contains(phrase)))
}

fn verdict(issues: &[Node<'_>], against: &str) -> Outcome {
    let is_unchecked = |issue: Node<'_>| {
        let text = issue_text(issue).to_ascii_lowercase();
        lacks_profile(issue)
            || (!is_error(issue) && UNCHECKED_CODE.iter().any(|phrase| text.contains(phrase)))
    };
    let line = |issue: Node<'_>| {
        let label = if is_unchecked(issue) {
            "not checked"
        } else {
            issue.child_value("severity").unwrap_or_default()
        };
        let place = issue
            .child_value("expression")
            .or_else(|| issue.child_value("location"))
            .map(|place| format!(" at {place}"));
        format!("{label}{}: {}", place.unwrap_or_default(), issue_text(issue))
    };
    let (errors, others): (Vec<Node<'_>>, Vec<Node<'_>>) =
        issues.iter().partition(|issue| is_error(**issue) && !is_unchecked(**issue));
    let doubts: Vec<Node<'_>> = others
        .into_iter()
        .filter(|issue| is_unchecked(*issue) || issue.child_value("severity") == Some("warning"))
        .collect();
    let lines = |issues: Vec<Node<'_>>| issues.into_iter().map(line).collect();
    Verdict { errors: lines(errors), doubts: lines(doubts), silenced: Vec::new() }.outcome(against)
}
