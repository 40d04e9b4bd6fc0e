//! A validator for each suite and version of FHIR, made when a script first needs it.

use std::sync::{Arc, Mutex, PoisonError};

use assay_fhir::FhirVersion;
use assay_record::NoticeKind;
use assay_script::Suite;
use assay_validator::Validator;
use rustc_hash::FxHashSet;

use crate::evaluate::Evaluation;

#[derive(Default)]
pub(crate) struct Validators(Mutex<Made>);

#[derive(Default)]
struct Made {
    validators: Vec<(Arc<Suite>, FhirVersion, Arc<Validator>)>,
    /// Suites share dependencies, and each that is missing is named once.
    warnings: FxHashSet<String>,
}

impl Evaluation<'_, '_> {
    pub fn validator(&self, version: FhirVersion) -> Arc<Validator> {
        let suite = &self.plan.suite;
        let mut made = self.run.validators.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = made.validators.iter().find(|known| Arc::ptr_eq(&known.0, suite) && known.1 == version);
        if let Some((.., validator)) = known {
            return Arc::clone(validator);
        }
        let packages = suite.gather_packages();
        for warning in packages.describe_missing() {
            if !self.run.interrupt.is_raised() && made.warnings.insert(warning.clone()) {
                self.run.notice(None, NoticeKind::Warning, warning);
            }
        }
        let validator = Arc::new((self.run.settings.make_validator)(packages.definitions(version)));
        made.validators.push((Arc::clone(suite), version, Arc::clone(&validator)));
        validator
    }
}
