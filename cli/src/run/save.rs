//! `assay save`: a run's suite, with the values that it had.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use assay_script::{FixedValues, Plan};
use clap::Args;
use serde_json::json;

use super::again::{Earlier, without_connections};
use super::plans;
use crate::server::Servers;
use crate::{CommonArgs, UsageError, print, warn};

const MAX_FILES: usize = 100_000;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  assay save --out regression-4711\n  assay run regression-4711 -P staging"
)]
pub struct SaveArgs {
    /// A record's folder, a run's name or the start of it, or last
    #[arg(default_value = "last")]
    run: String,

    /// The new folder
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
}

pub fn save(args: &SaveArgs, common: &CommonArgs) -> Result<ExitCode, UsageError> {
    if args.out.exists() && fs::read_dir(&args.out).map_or(true, |mut entries| entries.next().is_some()) {
        return Err(UsageError(format!("{} is there already; name a new folder", args.out.display())));
    }
    let earlier = Earlier::find(Some(&args.run))?;
    let (run, common) = earlier.reparse(None, common)?;
    let preset = without_connections(run.server.preset()?);
    let mut servers = Servers::new(&run.server, &preset);
    let prepared = plans::prepare(&run, &preset, common.store.store(&servers)?, &mut servers.secrets)?;
    let plans: Vec<&Plan> = prepared.entries.iter().flatten().collect();
    let suite =
        &plans.first().ok_or_else(|| UsageError("none of the run's scripts can be loaded".into()))?.suite;
    if plans.iter().any(|plan| !Arc::ptr_eq(&plan.suite, suite) && plan.suite.root() != suite.root()) {
        return Err(UsageError("the run had several suites, and only a run of one can be saved".into()));
    }
    // A saved suite is made to be passed on, and a preset may hold credentials.
    let own_preset = run.server.preset_file().and_then(|file| file.canonicalize().ok());
    let mut files = suite.files_below(suite.root()).take(MAX_FILES + 1).collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| Some(file) != own_preset.as_ref() && !file.starts_with(suite.root().join("presets")));
    if files.len() >= MAX_FILES {
        return Err(UsageError(format!("{} holds more than {MAX_FILES} files", suite.root().display())));
    }
    let preset_name = prepared.fixed.preset.as_deref().or(preset.name.as_deref());
    let write = |name: PathBuf, content: &[u8]| crate::files::write(&args.out.join(name), content);
    for file in &files {
        write(file.strip_prefix(suite.root())?.into(), &suite.read(file).map_err(UsageError)?)?;
    }
    write(FixedValues::FILE.into(), fixed_values(&earlier, &plans, preset_name).as_bytes())?;
    for (name, _) in earlier.invocation.variables.iter().filter(|(_, value)| value.is_none()) {
        warn(format!("the value of `{name}` was not recorded, and is not saved"));
    }
    if !run.suite.tests.is_empty() || !run.suite.steps.is_empty() {
        warn("the run chose tests or steps, and the saved scripts run whole; pass --test or --step again");
    }
    print(format!("Saved {} files in {}, with {}\n", files.len(), args.out.display(), FixedValues::FILE))
}

fn fixed_values(earlier: &Earlier, plans: &[&Plan], preset: Option<&str>) -> String {
    let (start, invocation) = (earlier.record.start(), &earlier.invocation);
    let mut text = format!(
        "format: {}\nseed: {}\nclock: {}\n",
        FixedValues::FORMAT,
        start.seed,
        start.clock.to_rfc3339()
    );
    text.extend(
        invocation
            .options
            .get("time-zone")
            .into_iter()
            .flatten()
            .map(|zone| format!("timeZone: {}\n", json!(zone))),
    );
    text.extend(preset.map(|name| format!("preset: {}\n", json!(name))));
    text += "scripts:\n";
    text.extend(plans.iter().map(|plan| format!("  - {}\n", json!(plan.path))));
    text += "sequences:\n";
    text.extend(invocation.sequences.iter().map(|(path, start)| format!("  {}: {start}\n", json!(path))));
    text += "variables:\n";
    let values = invocation.variables.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
    text.extend(values.map(|(name, value)| format!("  {}: {}\n", json!(name), json!(value))));
    text
}
