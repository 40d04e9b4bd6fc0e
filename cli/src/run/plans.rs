//! From the targets and the selection to the plans that are to run.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::sync::Arc;

use assay_record::NoticeKind;
use assay_runner::Entry;
use assay_script::{Library, Manifest, Plan, Preset, Problem, Selection, SuiteOptions, Values, discover};

use super::RunArgs;
use crate::server::Resolver;
use crate::{UsageError, shipped};

const VARIABLE_PREFIX: &str = "ASSAY_VAR_";

pub type Notices = Vec<(NoticeKind, String)>;

pub fn prepare(
    args: &RunArgs,
    preset: &Preset,
    resolver: &mut Resolver,
) -> Result<(Vec<Entry>, Notices), UsageError> {
    let options = suite_options(args, preset)?;
    let values = values(args, preset, resolver)?;
    let mut selection = Selection::new(&args.suite.scripts, &args.suite.tests, &args.suite.steps);
    let (mut entries, mut notices) = (Vec::new(), Notices::new());
    let mut files = BTreeSet::new();
    for target in &args.targets {
        let discovery = discover(target, &options).map_err(without_position_if_unread)?;
        let empty = discovery
            .scripts
            .is_empty()
            .then(|| (NoticeKind::Warning, format!("There is no TestScript in {}", target.display())));
        let notes = discovery.notes.into_iter().map(|note| (NoticeKind::Info, note));
        for notice in notes
            .chain(discovery.adaptations.into_iter().map(|adaptation| (NoticeKind::Adaptation, adaptation)))
            .chain(empty)
        {
            if !notices.contains(&notice) {
                notices.push(notice);
            }
        }
        for found in discovery.scripts.into_iter().filter(|found| files.insert(found.file.clone())) {
            if selection.takes_script(&found) {
                let mut entry = Plan::prepare(found, &values);
                // A file that cannot be loaded may hold the test that was asked for, so it stays.
                if entry.as_mut().map_or(true, |plan| selection.narrow(plan)) {
                    entries.push(entry);
                }
            }
        }
    }
    match selection.unmatched() {
        Some((kind, pattern)) => {
            let unloaded = entries.iter().find_map(|entry| entry.as_ref().err()?.script.as_ref().err());
            let aside = unloaded
                .map(|problem| format!("; a file could not be loaded: {problem}"))
                .unwrap_or_default();
            Err(UsageError(format!("--{kind} '{pattern}' matches no {kind}{aside}")))
        }
        None => Ok((entries, notices)),
    }
}

fn suite_options(args: &RunArgs, preset: &Preset) -> Result<SuiteOptions, UsageError> {
    let shipped = shipped::manifests()?;
    let real = |path: &std::path::PathBuf| {
        path.canonicalize()
            .map_err(|cause| UsageError(format!("cannot allow reading {}: {cause}", path.display())))
    };
    let open = |package: &std::path::PathBuf| {
        Library::open(package).map(Arc::new).map_err(without_position_if_unread)
    };
    Ok(SuiteOptions {
        allow_read: args
            .safety
            .allow_read
            .iter()
            .chain(&preset.allow_read)
            .map(real)
            .collect::<Result<_, _>>()?,
        packages: args.suite.packages.iter().map(open).collect::<Result<_, _>>()?,
        manifest: args.suite.manifest.as_deref().map(|name| manifest(name, &shipped)).transpose()?,
        shipped,
    })
}

fn manifest(name: &Path, shipped: &[Arc<Manifest>]) -> Result<Arc<Manifest>, UsageError> {
    if name.is_file() {
        return Ok(Arc::new(Manifest::read(name)?));
    }
    shipped.iter().find(|manifest| name.as_os_str() == manifest.name.as_str()).cloned().ok_or_else(|| {
        let names: Vec<&str> = shipped.iter().map(|manifest| manifest.name.as_str()).collect();
        UsageError(format!(
            "--suite {} is neither a file nor one of the shipped manifests: {}",
            name.display(),
            names.join(", ")
        ))
    })
}

/// Flags beat the environment, which beats the preset.
fn values(args: &RunArgs, preset: &Preset, resolver: &mut Resolver) -> Result<Values, UsageError> {
    let mut values = Values::default();
    preset.loose_variables.iter().for_each(|(name, value)| values.set_loosely(name, value.clone()));
    for (name, setting) in preset
        .variables
        .iter()
        .filter(|(name, _)| args.suite.variables.iter().all(|(given, _)| given != name))
    {
        values.set(name, resolver.setting(setting)?);
    }
    for (name, value) in env::vars_os() {
        if let Some((name, value)) =
            name.to_str().and_then(|name| name.strip_prefix(VARIABLE_PREFIX)).zip(value.to_str())
        {
            values.set_loosely(name, value.to_owned());
        }
    }
    args.suite.variables.iter().for_each(|(name, value)| values.set(name, value.clone()));
    Ok(values)
}

/// A file that could not be opened has no line to point at.
fn without_position_if_unread(problem: Problem) -> UsageError {
    match problem.at.source.text.is_empty() {
        true => UsageError(format!("{}: {}", problem.at.source.name, problem.message)),
        false => problem.into(),
    }
}
