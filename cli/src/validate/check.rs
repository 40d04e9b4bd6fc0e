//! The findings for one input.

use std::io;
use std::sync::Arc;

use assay_definitions::Unavailable;
use assay_document::decode_text;
use assay_fhir::{Position, identify};
use assay_script::Manifest;
use assay_validator::{Finding, Severity, Validator};

use super::inputs::Input;
use super::profiles::Profiles;
use crate::resource;

/// The code of the finding for a file that could not be read.
pub const UNREADABLE: &str = "unreadable";

pub struct Checker {
    pub validator: Validator,
    pub profiles: Profiles,
    pub manifest: Option<Arc<Manifest>>,
}

impl Checker {
    /// Fails if a profile that the user named cannot be used.
    pub fn findings(&self, input: &Input) -> Result<Vec<Finding>, Unavailable> {
        let bytes = match &input.content {
            Ok(bytes) => bytes,
            Err(cause) => return Ok(vec![unreadable(cause)]),
        };
        // FHIR's JSON and XML must be UTF-8, which the validator checks. YAML is only a way to write them.
        let (text, fault) = decode_text(bytes);
        let text = fault.is_none().then_some(&*text);
        match text.filter(|text| input.line.is_none() && resource::is_yaml(&input.path, text)) {
            Some(yaml) => match resource::parse(&input.path, yaml, self.validator.definitions().version()) {
                Ok(document) => {
                    let root = document.root();
                    self.against(root.resource_type(), |profiles| self.validator.validate(root, profiles))
                }
                Err(error) => Ok(vec![error.into()]),
            },
            None => {
                let identity = text.filter(|_| self.profiles.go_by_type()).and_then(identify);
                let resource_type = identity.as_ref().map(|identity| identity.resource_type.as_str());
                self.against(resource_type, |profiles| self.validator.validate_bytes(bytes, profiles))
            }
        }
    }

    fn against(
        &self,
        resource_type: Option<&str>,
        validate: impl FnOnce(&[&str]) -> Result<Vec<Finding>, Unavailable>,
    ) -> Result<Vec<Finding>, Unavailable> {
        let of_type = self.profiles.of_type(resource_type.unwrap_or_default());
        let profiles: Vec<&str> = self.profiles.for_all.iter().chain(of_type).map(String::as_str).collect();
        let mut findings = validate(&profiles)?;
        if let Some(resource_type) =
            resource_type.filter(|_| self.profiles.go_by_type() && profiles.is_empty())
        {
            let message = format!("--profile names no profile of {resource_type}");
            findings.insert(
                0,
                about_input("no-profile-for-type", Severity::Information, "informational", message),
            );
        }
        Ok(findings)
    }
}

/// Turns what the manifest silences into information, and says for each what silenced it.
pub fn silence(manifest: Option<&Manifest>, findings: &mut [Finding]) -> Vec<String> {
    let counts =
        |finding: &&mut Finding| finding.severity != Severity::Information && finding.code != UNREADABLE;
    let silenced = findings.iter_mut().filter(counts).filter_map(|finding| {
        let silence = manifest?.silence(finding.code, &finding.location)?;
        finding.severity = Severity::Information;
        finding.message = format!("silenced ({}): {}", silence.reason, finding.message);
        Some(silence.to_string())
    });
    silenced.collect()
}

pub fn unreadable(cause: &io::Error) -> Finding {
    about_input(UNREADABLE, Severity::Error, "exception", format!("cannot read it: {cause}"))
}

/// A finding about an input as a whole.
pub fn about_input(
    code: &'static str,
    severity: Severity,
    issue_type: &'static str,
    message: String,
) -> Finding {
    Finding {
        code,
        severity,
        issue_type,
        location: String::new(),
        position: Position::default(),
        message,
        rule: None,
    }
}
