//! The findings for one XML document, against the XML Schemas and Schematron that `--profile` names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use assay_document::{SyntaxError, XmlEvent, XmlReader, decode_xml};
use assay_fhir::identify;
use assay_packages::{files_under, is_data_file};
use assay_validator::{Finding, Severity};
use assay_xml_schema::{XmlFinding, XmlProfile, XmlProfileKind, XmlSeverity, global_elements};

use super::ValidateArgs;
use super::check::{about_input, unreadable};
use super::inputs::Input;
use crate::UsageError;

pub struct Checker {
    /// Each applies to every input.
    named: Vec<XmlProfile>,
    /// Those of folders, which apply where they have something to say.
    found: Vec<Found>,
    phase: Option<String>,
}

struct Found {
    path: PathBuf,
    /// The root elements that an XML Schema is for. Schematron may be for any.
    roots: Option<Vec<(String, String)>>,
    /// A folder may hold hundreds of schemas, of which one is needed.
    compiled: OnceLock<Result<XmlProfile, SyntaxError>>,
}

impl Checker {
    /// `candidates` are the profiles that are not for HL7 v2. Gives nothing if none of them is a schema.
    pub fn new(args: &ValidateArgs, candidates: &[PathBuf]) -> Result<Option<Checker>, UsageError> {
        let (folders, files): (Vec<_>, Vec<_>) =
            candidates.iter().filter(|path| is_schema(path)).partition(|path| path.is_dir());
        match folders.len() + files.len() {
            0 if args.phase.is_some() => {
                return Err(UsageError("--phase needs Schematron as a --profile".into()));
            }
            0 => return Ok(None),
            schemas if schemas == args.profiles.len() => {}
            _ => {
                let message = "--profile names XML Schema or Schematron, and something else: check each kind in a run of its own";
                return Err(UsageError(message.into()));
            }
        }
        let named =
            files.iter().map(|path| load(path, args.phase.as_deref()).map_err(|error| unusable(&error)));
        let found = folders.iter().flat_map(|folder| files_in(folder, has_schema_extension)).map(Found::new);
        Ok(Some(Checker {
            named: named.collect::<Result<_, _>>()?,
            found: found.filter_map(Result::transpose).collect::<Result<_, _>>()?,
            phase: args.phase.clone(),
        }))
    }

    /// The input as text that can be quoted, and its findings.
    pub fn check(&self, input: Input) -> Result<(Input, Vec<Finding>), UsageError> {
        let text = match input.content.as_deref().map(decode_xml) {
            Ok(Ok(text)) => text,
            Ok(Err(error)) => return Ok((input, vec![error.into()])),
            Err(cause) => {
                let finding = unreadable(cause);
                return Ok((input, vec![finding]));
            }
        };
        let findings = match root_name(&text) {
            Ok(root) => self.findings(&text, &root)?,
            Err(error) => vec![error.into()],
        };
        Ok((Input::excerpt(&input.path, 1, text), findings))
    }

    fn findings(&self, text: &str, root: &(String, String)) -> Result<Vec<Finding>, UsageError> {
        let mut verdicts: Vec<_> = self.named.iter().map(|profile| profile.check(text)).collect();
        for found in
            self.found.iter().filter(|found| found.roots.as_ref().is_none_or(|roots| roots.contains(root)))
        {
            let profile = found.compiled.get_or_init(|| load(&found.path, self.phase.as_deref()));
            let verdict = profile.as_ref().map_err(unusable)?.check(text);
            if verdict.iter().all(|finding| finding.code != XmlFinding::NO_RULE_APPLIES) {
                verdicts.push(verdict);
            }
        }
        if verdicts.is_empty() {
            let message =
                format!("no schema that --profile names is for `{}` in the namespace `{}`", root.1, root.0);
            return Ok(vec![about_input("no-schema", Severity::Error, "not-supported", message)]);
        }
        let mut seen = HashSet::new();
        let mut findings: Vec<_> =
            verdicts.iter().flatten().filter(|finding| seen.insert(*finding)).map(shared_form).collect();
        findings.sort_by_key(|finding| finding.position);
        Ok(findings)
    }
}

impl Found {
    /// Gives nothing for a fragment that a schema includes.
    fn new(path: PathBuf) -> Result<Option<Found>, UsageError> {
        let in_file = |error| unusable(&SyntaxError { file: Some(path.clone()), ..error });
        let bytes =
            crate::files::read(&path).map_err(|cause| in_file(SyntaxError::at("", 0, cause.to_string())))?;
        let declared = global_elements(&bytes).map_err(in_file)?;
        Ok(XmlProfileKind::of(&bytes).map(|kind| Found {
            path,
            roots: (kind == XmlProfileKind::XmlSchema).then_some(declared),
            compiled: OnceLock::new(),
        }))
    }
}

/// A FHIR package has Schematron beside its profiles, and means the profiles.
fn is_schema(path: &Path) -> bool {
    if !path.is_dir() {
        return has_schema_extension(path)
            || (path.is_file()
                && crate::files::read(path).is_ok_and(|bytes| XmlProfileKind::of(&bytes).is_some()));
    }
    let is_fhir_profile = |file: PathBuf| {
        let identity = crate::files::read_text(&file).ok().and_then(|text| identify(&text));
        identity.is_some_and(|identity| identity.resource_type == "StructureDefinition")
    };
    files_in(path, has_schema_extension).next().is_some()
        && !files_in(path, is_data_file).any(is_fhir_profile)
}

fn has_schema_extension(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("xsd") || end.eq_ignore_ascii_case("sch"))
}

/// What cannot be listed is passed on too, so that reading it fails.
fn files_in(folder: &Path, is_wanted: fn(&Path) -> bool) -> impl Iterator<Item = PathBuf> + use<> {
    files_under(folder.to_owned(), is_wanted, |_| Ok(()))
        .map(|listed| listed.unwrap_or_else(|(path, _)| path))
}

fn load(path: &Path, phase: Option<&str>) -> Result<XmlProfile, SyntaxError> {
    XmlProfile::load_phase(path, &|file| crate::files::read(file).map_err(|cause| cause.to_string()), phase)
}

fn unusable(error: &SyntaxError) -> UsageError {
    let file = error.file.as_deref().unwrap_or(Path::new(""));
    UsageError(format!("cannot use the profile {}:{}: {}", file.display(), error.position, error.message))
}

fn root_name(text: &str) -> Result<(String, String), SyntaxError> {
    let mut reader = XmlReader::new(text);
    Ok(match reader.next_event()? {
        Some(XmlEvent::Start(name)) => (reader.namespace(name.prefix).to_owned(), name.local.to_owned()),
        _ => Default::default(),
    })
}

fn shared_form(finding: &XmlFinding) -> Finding {
    let XmlFinding { code, severity, message, path, position, rule } = finding.clone();
    let (severity, issue_type) = match severity {
        XmlSeverity::Error if code != "schematron" => (Severity::Error, "structure"),
        XmlSeverity::Error => (Severity::Error, "invariant"),
        XmlSeverity::Warning => (Severity::Warning, "invariant"),
        XmlSeverity::NotChecked => (Severity::NotChecked, "incomplete"),
        XmlSeverity::Information => (Severity::Information, "informational"),
    };
    Finding { code, severity, issue_type, location: path, position, message, rule }
}
