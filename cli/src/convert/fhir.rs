//! Scripts and other resources, in standard JSON or XML.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use assay_document::Json;
use assay_fhir::{Document, FhirVersion, Format};
use assay_packages::{Store, files_under, is_data_file};
use assay_script::{Problem, Source, Vocabulary};
use assay_validator::{Options, Severity, Validator};

use super::{Outputs, read};
use crate::{UsageError, complain, resource, shipped};

/// In order of preference, where the user names none.
const VERSIONS: [FhirVersion; 4] = [FhirVersion::R4, FhirVersion::R5, FhirVersion::Stu3, FhirVersion::R4B];

pub(super) struct Converter {
    vocabulary: Vocabulary,
    validators: HashMap<FhirVersion, Validator>,
    version: Option<FhirVersion>,
    format: Format,
    pub is_valid: bool,
}

/// A script in one version of FHIR.
struct Draft {
    version: FhirVersion,
    document: Document,
    errors: Vec<String>,
}

impl Converter {
    pub fn new(version: Option<FhirVersion>, format: Format) -> Converter {
        Converter {
            vocabulary: shipped::vocabulary(),
            validators: HashMap::new(),
            version,
            format,
            is_valid: true,
        }
    }

    /// Scripts are converted, and all else is copied, so that their references hold.
    pub fn folder(&mut self, folder: &Path, out: &Path) -> Result<Outputs, UsageError> {
        let earlier_output = out.canonicalize().ok();
        let listed = files_under(folder.to_owned(), |_| true, |_| Ok(())).collect::<Result<Vec<_>, _>>();
        let mut files = listed.map_err(|(path, cause)| Problem::with_file(&path, cause))?;
        files.retain(|file| {
            let real = file.canonicalize().unwrap_or_default();
            earlier_output.as_ref().is_none_or(|out| !real.starts_with(out) || folder.starts_with(out))
        });
        let (mut written, mut outputs) = (HashSet::new(), Vec::new());
        for file in files {
            let mut place = out.join(file.strip_prefix(folder).unwrap_or(&file));
            let mut content = read(&file)?;
            if is_data_file(&file) && is_script(&file, &content) {
                match self.file(&file) {
                    Ok(converted) => {
                        place.set_extension(if self.format == Format::Xml { "xml" } else { "json" });
                        content = converted.into_bytes();
                    }
                    Err(UsageError(fault)) => {
                        complain(format!("{fault}; the file is copied as it is"));
                        self.is_valid = false;
                    }
                }
            }
            if !written.insert(place.clone()) {
                return Err(UsageError(format!("two files would both become {}", place.display())));
            }
            outputs.push((place, content));
        }
        Ok(outputs)
    }

    pub fn file(&mut self, path: &Path) -> Result<String, UsageError> {
        let source = Source::decode(path, &read(path)?)?;
        let mut document = parse(&source, self.version.unwrap_or(VERSIONS[0]))?;
        if document.root().resource_type() == Some("TestScript") {
            document = self.script(&source)?;
        }
        Ok(match self.format {
            Format::Json => Json::parse(&document.root().write(Format::Json))?.to_pretty_string(),
            Format::Xml => document.root().write_indented_xml(),
        } + "\n")
    }

    /// In the version that the user names, or else the one that it fits best.
    fn script(&mut self, source: &Arc<Source>) -> Result<Document, UsageError> {
        let mut best = self.draft(source, self.version.unwrap_or(VERSIONS[0]))?;
        if self.version.is_none() {
            for &version in &VERSIONS[1..] {
                if !best.errors.is_empty() {
                    let other = self.draft(source, version)?;
                    best = if other.errors.len() < best.errors.len() { other } else { best };
                }
            }
            if best.version != VERSIONS[0] {
                complain(format!(
                    "{}: written as FHIR {}, which it fits best; --fhir-version chooses another",
                    source.name, best.version
                ));
            }
        }
        self.is_valid &= best.errors.is_empty();
        best.errors.into_iter().for_each(complain);
        Ok(best.document)
    }

    fn draft(&mut self, source: &Arc<Source>, version: FhirVersion) -> Result<Draft, UsageError> {
        let parsed = parse(source, version)?;
        let is_xml = parsed.format() == Format::Xml;
        let text = if is_xml { parsed.root().write(Format::Json) } else { source.text.clone() };
        let tree = match resource::is_yaml(&source.path, &source.text) {
            true => Json::from_yaml(&text, &source.path, &mut resource::include),
            false => Json::parse(&text),
        };
        let stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
        let standard = self.vocabulary.standardise(tree?, &stem, version);
        let document = Document::from_tree(&standard, &text, Some(version))?;
        let validator = self.validators.entry(version).or_insert_with(|| {
            let definitions = Store::default().gather(vec![shipped::extensions()], &[]).definitions(version);
            Validator::new(Arc::new(definitions), Options::default())
        });
        let findings = validator.validate(document.root(), &[])?;
        let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).map(|finding| {
            // Positions in XML are lost on the way through JSON.
            let place = if is_xml { source.name.clone() } else { source.at(finding.position).to_string() };
            format!("{place}: not valid in FHIR {version}: {}: {}", finding.location, finding.message)
        });
        Ok(Draft { version, errors: errors.collect(), document })
    }
}

fn parse(source: &Arc<Source>, version: FhirVersion) -> Result<Document, Problem> {
    resource::parse(&source.path, &source.text, version).map_err(|error| source.syntax_problem(error))
}

/// A script that does not parse counts, so that it is reported.
fn is_script(path: &Path, content: &[u8]) -> bool {
    let source = Source::decode(path, content).unwrap_or_else(|problem| problem.at.source);
    let text = &source.text;
    text.contains("TestScript")
        && resource::parse(path, text, FhirVersion::R4).map_or_else(
            |_| text.contains("resourceType") || text.contains("<TestScript"),
            |document| document.root().resource_type() == Some("TestScript"),
        )
}
