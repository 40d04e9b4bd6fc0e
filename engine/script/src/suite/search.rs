//! Which files under a folder are scripts. One that may be is reported, never passed over.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use assay_document::Json;
use assay_fhir::{Document, Format, Identity, identify};
use assay_packages::is_data_file;

use super::Files;
use crate::load::load_script;
use crate::{Body, BodyKind, Problem, Script, Source};

pub(super) enum Hit {
    Script(Box<Result<Script, Problem>>),
    /// It holds scripts, which do not run from there.
    Bundle,
}

/// Each is loaded when it is asked for, so a caller that keeps none needs the memory of one.
pub(super) fn under(folder: &Path, files: &Files) -> impl Iterator<Item = (PathBuf, Hit)> {
    files.list(folder).into_iter().filter_map(|listed| {
        let file = listed.as_ref().unwrap_or_else(|problem| &problem.at.source.path).clone();
        if is_meant_to_fail(&file) {
            return None;
        }
        let hit = match listed.and_then(|file| files.source(&file)) {
            Ok(source) if is_script(&source, files) => Hit::Script(load_script(source, files).into()),
            Ok(source) if is_bundle_of_scripts(&source.text) => Hit::Bundle,
            // With no text at all there is no telling.
            Err(problem) if problem.at.source.text.is_empty() || is_script(&problem.at.source, files) => {
                Hit::Script(Err(problem).into())
            }
            _ => return None,
        };
        Some((file, hit))
    })
}

/// Of the scripts directly in a folder, without loading them.
pub(super) fn identities(folder: &Path, files: &Files) -> impl Iterator<Item = Identity> {
    let own = files.children(folder).unwrap_or_default().into_iter();
    own.filter(|file| is_data_file(file) && !is_meant_to_fail(file))
        .filter_map(|file| {
            identity(&files.source(&file).ok().filter(|it| it.text.contains("TestScript"))?, files)
        })
        .filter(|identity| identity.resource_type == "TestScript")
}

fn is_meant_to_fail(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().contains(".fail."))
}

fn is_bundle_of_scripts(text: &str) -> bool {
    let format = Format::sniff(text).filter(|_| text.contains("TestScript"));
    format.and_then(|format| Document::parse_untyped(text, format).ok()).is_some_and(|bundle| {
        let mut resources = bundle.root().children_named("entry").filter_map(|entry| entry.child("resource"));
        resources.any(|resource| resource.resource_type() == Some("TestScript"))
    })
}

fn is_script(source: &Arc<Source>, files: &Files) -> bool {
    if lacks_only_its_type(source) {
        return true;
    }
    let names_type = source.text.split("resourceType").skip(1).any(starts_with_type);
    if !names_type && !source.text.contains("TestScript") {
        // UTF-16 with no byte order mark.
        return source.text.contains("T\0e\0s\0t\0S\0c\0r\0i\0p\0t");
    }
    // A file that breaks before it says what it is counts if it looks like a script. A package's index
    // or a report may look like one too, but is not broken.
    match (identity(source, files), BodyKind::of(source)) {
        (Some(identity), _) => starts_with_type(&identity.resource_type),
        (None, BodyKind::Json) => names_type && Json::parse(&source.text).is_err(),
        (None, BodyKind::Yaml) => names_type && Body::from_source(source, files).is_err(),
        (None, _) => source.text.contains("<TestScript"),
    }
}

/// The line is easily forgotten in a script that is written by hand.
fn lacks_only_its_type(source: &Arc<Source>) -> bool {
    let text = &source.text;
    let has_top_key = |key| text.lines().any(|line| line.trim_start_matches(['"', '\'']).starts_with(key));
    matches!(BodyKind::of(source), BodyKind::Yaml)
        && has_top_key("test:")
        && !has_top_key("resourceType")
        && text.contains("action:")
        && (text.contains("operation:") || text.contains("assert:"))
}

fn identity(source: &Arc<Source>, files: &Files) -> Option<Identity> {
    match BodyKind::of(source) {
        BodyKind::Yaml if source.text.contains("resourceType") => {
            identify(Body::from_source(source, files).ok()?.template.text())
        }
        _ => identify(&source.text),
    }
}

/// Whatever its case and punctuation, so that a slip there is reported and the script not passed over.
fn starts_with_type(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.next().is_some_and(|word| word.eq_ignore_ascii_case("TestScript"))
}
