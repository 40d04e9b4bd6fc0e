//! From the targets and the selection to the plans that are to run.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use assay_packages::Store;
use assay_record::NoticeKind;
use assay_runner::Entry;
use assay_script::{
    Finder, FixedValues, Plan, Preset, Problem, Selection, SuiteOptions, Target, Values, did_you_mean,
};

use super::RunArgs;
use crate::secrets::Secrets;
use crate::{UsageError, packages, shipped};

const VARIABLE_PREFIX: &str = "ASSAY_VAR_";

pub type Notices = Vec<(NoticeKind, String)>;

pub struct Prepared {
    pub entries: Vec<Entry>,
    pub notices: Notices,
    /// Of a suite that was saved from a run.
    pub fixed: FixedValues,
}

pub fn prepare(
    args: &RunArgs,
    preset: &Preset,
    store: Store,
    secrets: &mut Secrets,
) -> Result<Prepared, UsageError> {
    let options = suite_options(
        &args.safety.allow_read,
        &args.suite.packages,
        args.suite.manifest.as_deref(),
        preset,
        store,
    )?;
    let mut notices: Notices =
        packages::faults(&options.packages).map(|fault| (NoticeKind::Warning, fault)).collect();
    let mut finder = Finder::new(options);
    let values = values(&args.suite.variables, preset, secrets)?;
    let mut selection = Selection::new(&args.suite.scripts, &args.suite.tests, &args.suite.steps);
    let mut entries: Vec<Entry> = Vec::new();
    let mut files = HashSet::new();
    let mut of_run = FixedValues::default();
    let mut pending: VecDeque<(&PathBuf, u32)> = args.targets.iter().map(|target| (target, 0)).collect();
    while let Some((target, round)) = pending.pop_front() {
        let (discovery, first) =
            (finder.discover(&named(target)?).map_err(without_position_if_unread)?, entries.len());
        notices.extend(discovery.notes.into_iter().map(|note| (NoticeKind::Info, note)));
        notices.extend(discovery.warnings.into_iter().map(|text| (NoticeKind::Warning, text)));
        notices.extend(discovery.adaptations.iter().map(|text| (NoticeKind::Adaptation, text.clone())));
        if discovery.scripts.is_empty() {
            let mut message = format!("There is no TestScript in {}", target.display());
            if target.extension().is_some_and(|it| it == "tgz") || !target.exists() {
                message += "; `assay generate suite` writes them from a guide's CapabilityStatement";
            }
            // The other targets would pass without it.
            if args.targets.len() > 1 && discovery.adaptations.is_empty() {
                return Err(UsageError(message));
            }
            notices.push((NoticeKind::Warning, message));
        }
        let (fixed, mut values) =
            (discovery.scripts.first().map(|found| found.suite.fixed_values()), values.clone());
        let fixed = fixed.transpose()?.flatten().unwrap_or_default();
        fixed.variables.iter().for_each(|(name, value)| values.set(name, value.clone()));
        if fixed.seed.is_some() {
            if of_run.seed.is_some() && (of_run.seed, of_run.clock) != (fixed.seed, fixed.clock) {
                return Err(UsageError(
                    "two of the suites were saved with different seeds or clocks; run each by itself".into(),
                ));
            }
            notices.push((NoticeKind::Info, format!("Using the values in {}", FixedValues::FILE)));
            of_run = fixed.clone();
        }
        for found in discovery.scripts {
            let is_wanted = (fixed.scripts.is_empty() || fixed.scripts.contains(&found.path))
                && args
                    .failed
                    .as_ref()
                    .is_none_or(|failed| found.loads_data() || failed.has_script(&found.path));
            if files.insert((found.file.clone(), round)) && selection.takes_script(&found) {
                let mut entry = Plan::prepare(found, &values);
                args.failed.iter().zip(entry.as_mut()).for_each(|(failed, plan)| failed.narrow(plan));
                // A file that cannot be loaded may hold the test that was asked for, so it stays.
                if entry.as_mut().map_or(true, |plan| selection.narrow(plan)) && is_wanted {
                    entries.push(entry);
                }
            }
        }
        let mut plans: Vec<&mut Plan> = entries[first..].iter_mut().flatten().collect();
        let count = plans.len();
        for (number, plan) in (1..).zip(&mut plans) {
            (plan.suite_round, plan.opens_suite, plan.closes_suite) = (round, number == 1, number == count);
        }
        if plans.first().is_some_and(|plan| round + 1 < plan.suite_pace().times()) {
            pending.push_front((target, round + 1));
        }
    }
    if let Some((kind, pattern)) = selection.unmatched() {
        let unloaded = entries.iter().find_map(|entry| entry.as_ref().err()?.script.as_ref().err());
        let aside = unloaded.map(|problem| format!("; a file could not be loaded: {problem}"));
        return Err(UsageError(format!(
            "--{kind} '{pattern}' matches no {kind}{}",
            aside.unwrap_or_default()
        )));
    }
    if !args.is_again {
        notices.extend(undeclared_variables(args, &entries)?.into_iter().map(|it| (NoticeKind::Warning, it)));
    }
    let mut said = HashSet::new();
    notices.retain(|(_, message)| said.insert(message.clone()));
    Ok(Prepared { entries, notices, fixed: of_run })
}

/// A file or folder of the user's beats a shipped suite of the same name.
pub fn named(target: &Path) -> Result<Target<'_>, UsageError> {
    let name = target.to_string_lossy();
    if target.exists() || name.contains(['/', '\\', '.', '#']) {
        return Ok(Target::Path(target));
    }
    shipped::suite_named(&name).map(|suite| Target::Shipped(shipped::package(suite))).map_err(|_| {
        if shipped::manifests().is_ok_and(|all| all.iter().any(|manifest| manifest.name == name)) {
            return UsageError(format!(
                "only the manifest of {name} is shipped; give the folder or package that has the guide's scripts"
            ));
        }
        let names = shipped::suite_names();
        UsageError(format!("{name} is no file or folder, nor one of the shipped suites: {names}"))
    })
}

/// A misspelt `--var` would leave a default in force, and the run would pass on other data than was meant.
/// So one that is close to a name with no value is refused. Any other may be for scripts that are not in this run.
fn undeclared_variables(args: &RunArgs, entries: &[Entry]) -> Result<Vec<String>, UsageError> {
    let variables = entries.iter().flatten().flat_map(|plan| &plan.script.variables);
    let declared: BTreeSet<&str> = variables.map(|variable| variable.name.as_str()).collect();
    // Some placeholders read a variable that no script declares.
    let is_read = |name: &str| {
        let placeholder = if name.starts_with("JWT-") { "${JWT-ENCODE" } else { "${SERVER-ALIAS" };
        let mut texts = entries.iter().flatten().map(|plan| &plan.script.source.text);
        texts.any(|text| text.contains(placeholder) && (name.starts_with("JWT-") || text.contains(name)))
    };
    let unknown =
        args.suite.variables.iter().filter(|(name, _)| !declared.contains(name.as_str()) && !is_read(name));
    let not_given = |name: &&str| !entries.iter().flatten().any(|plan| plan.values.contains_key(*name));
    let judge = |(name, _): &(String, String)| {
        let advice = did_you_mean(name, declared.iter().copied().filter(not_given));
        let message = format!("No selected script declares the variable `{name}`{advice}");
        if advice.is_empty() || !args.suite.scripts.is_empty() {
            Ok(message)
        } else {
            Err(UsageError(message))
        }
    };
    unknown.map(judge).collect()
}

pub fn suite_options(
    allow_read: &[PathBuf],
    packages: &[PathBuf],
    manifest: Option<&Path>,
    preset: &Preset,
    store: Store,
) -> Result<SuiteOptions, UsageError> {
    let shipped = shipped::manifests()?;
    let real = |path: &PathBuf| {
        path.canonicalize()
            .map_err(|cause| UsageError(format!("cannot allow reading {}: {cause}", path.display())))
    };
    Ok(SuiteOptions {
        allow_read: allow_read.iter().chain(&preset.allow_read).map(real).collect::<Result<_, _>>()?,
        packages: packages::open_all(&store, packages)?,
        store: Arc::new(store),
        manifest: manifest.map(|name| shipped::manifest_named(name, &shipped)).transpose()?,
        shipped,
    })
}

/// Flags beat the environment, which beats the preset.
pub fn values(
    typed: &[(String, String)],
    preset: &Preset,
    secrets: &mut Secrets,
) -> Result<Values, UsageError> {
    let mut values = Values::default();
    typed.iter().rev().for_each(|(name, value)| values.set(name, value.clone()));
    for (name, value) in env::vars_os() {
        if let Some((name, value)) =
            name.to_str().and_then(|name| name.strip_prefix(VARIABLE_PREFIX)).zip(value.to_str())
        {
            values.set_loosely(name, value.to_owned());
        }
    }
    for (name, setting) in &preset.variables {
        // One that is overridden is not looked up, and so need not be set.
        if !values.has(name) {
            values.set(name, secrets.value_of(setting)?);
        }
    }
    preset.loose_variables.iter().for_each(|(name, value)| values.set_loosely(name, value.clone()));
    Ok(values)
}

/// A file that could not be opened has no line to point at.
pub fn without_position_if_unread(problem: Problem) -> UsageError {
    match problem.at.source.text.is_empty() {
        true => UsageError(format!("{}: {}", problem.at.source.name, problem.message)),
        false => problem.into(),
    }
}
