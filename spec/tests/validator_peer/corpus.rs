//! A package's examples, and both validators' verdicts on files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use assay_spec::outcome::{Issue, errors_by_line};
use assay_spec::{assay, needs, package_files};
use tempfile::TempDir;

const MAX_EXAMPLE_BYTES: usize = 1_000_000;

pub struct Corpus {
    pub name: &'static str,
    /// File names, in `folder`.
    pub examples: Vec<String>,
    folder: TempDir,
    /// What both validators are told.
    options: Vec<PathBuf>,
    peer: PathBuf,
}

impl Corpus {
    pub fn of_release(name: &'static str, archive: &str, fhir_version: &str) -> Option<Corpus> {
        let archive = needs::folder_from_env("ASSAY_HL7_PACKAGES")?.join(archive);
        Corpus::new(name, &archive, "", vec!["--fhir-version".into(), fhir_version.into()])
    }

    /// The first package is the guide, and has the examples.
    pub fn of_guide(name: &'static str, packages: &[&str]) -> Option<Corpus> {
        let packages = packages
            .iter()
            .map(|package| needs::shared(&format!("packages/{package}")))
            .collect::<Option<Vec<_>>>()?;
        Corpus::new(
            name,
            &packages[0],
            "example/",
            packages.iter().rev().flat_map(|package| ["--package".into(), package.clone()]).collect(),
        )
    }

    fn new(name: &'static str, archive: &Path, within: &str, options: Vec<PathBuf>) -> Option<Corpus> {
        ["java", "mvn", "npm", "python3"].into_iter().try_for_each(needs::program)?;
        let mut corpus = Corpus {
            name,
            examples: Vec::new(),
            folder: TempDir::new().unwrap(),
            options,
            peer: needs::shared("peers/peer")?,
        };
        for file in package_files(archive).iter().filter(|file| file.text.len() < MAX_EXAMPLE_BYTES) {
            let is_resource = |name: &&str| {
                name.ends_with(".json")
                    && !name.contains('/')
                    && !name.starts_with('.')
                    && *name != "package.json"
            };
            if let Some(name) = file.path.strip_prefix(within).filter(is_resource) {
                corpus.write(name, &file.text);
                corpus.examples.push(name.to_owned());
            }
        }
        corpus.examples.sort();
        Some(corpus)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    pub fn our_errors(&self, files: &[String]) -> Vec<Vec<Issue>> {
        self.errors(assay().args(["validate", "--format", "json"]), files)
    }

    pub fn their_errors(&self, files: &[String]) -> Vec<Vec<Issue>> {
        self.errors(Command::new("python3").arg(&self.peer).arg("validate"), files)
    }

    fn errors(&self, command: &mut Command, files: &[String]) -> Vec<Vec<Issue>> {
        let command =
            command.current_dir(self.folder.path()).args(&self.options).args(files).stdin(Stdio::null());
        let Output { stdout, stderr, .. } = command.output().unwrap();
        let errors = errors_by_line(&stdout);
        assert_eq!(errors.len(), files.len(), "{}", String::from_utf8_lossy(&stderr));
        errors
    }
}
