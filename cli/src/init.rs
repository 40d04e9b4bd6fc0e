//! `assay init`: a small suite that works, or a copy of a shipped one, to edit.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use include_dir::{Dir, include_dir};

use crate::schema::Kind;
use crate::{UsageError, print, shipped};

static STARTER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cli/starter");

/// Kept without its dot, so that Git does not apply it to our own files.
const ATTRIBUTES: &str = "gitattributes";

#[derive(Args)]
#[command(after_help = "Examples:\n  assay init my-suite\n  assay init my-copy --from fhir-rest")]
pub struct InitArgs {
    /// Where to write the suite. No file is overwritten
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    /// Copy this shipped suite, in place of the small one
    #[arg(long, value_name = "SUITE")]
    from: Option<String>,
}

pub fn run(args: &InitArgs) -> Result<ExitCode, UsageError> {
    let files = contents(args.from.as_deref())?;
    if let Some(taken) = files.iter().map(|(path, _)| args.folder.join(path)).find(|path| path.exists()) {
        let message = format!("{} exists, so nothing was written; name another folder", taken.display());
        return Err(UsageError(message));
    }
    let mut account = String::new();
    for (path, content) in &files {
        let path = args.folder.join(path);
        crate::files::write(&path, content)?;
        account += &format!("Wrote {}\n", path.strip_prefix(".").unwrap_or(&path).display());
    }
    let folder = quoted(&args.folder);
    // A suite's own preset is never found by its name, since a preset can widen the guards.
    let preset = files
        .iter()
        .find(|(path, _)| path.starts_with("presets"))
        .map(|(path, _)| format!("  assay run {folder} -P {}\n", quoted(&args.folder.join(path))));
    let preset = preset.unwrap_or_default();
    print(format!(
        "{account}\nTry it on the built-in server, and then on your own:\n  \
         assay run {folder} -P sandbox\n  assay run {folder} --url http://localhost:8080/fhir\n{preset}"
    ))
}

fn quoted(path: &Path) -> String {
    let path = path.display().to_string();
    if path.contains(' ') { format!("\"{path}\"") } else { path }
}

type Contents = Vec<(PathBuf, Cow<'static, [u8]>)>;

fn contents(shipped_name: Option<&str>) -> Result<Contents, UsageError> {
    let source = shipped_name.map(shipped::suite_named).transpose()?.unwrap_or(&STARTER);
    let mut files: Contents = shipped::files_of(source)
        .filter(|(path, _)| path != ATTRIBUTES)
        .map(|(path, content)| (PathBuf::from_iter(path.split('/')), content.into()))
        .collect();
    files.extend(STARTER.get_file(ATTRIBUTES).map(|file| (".gitattributes".into(), file.contents().into())));
    for kind in Kind::value_variants() {
        files.push((Path::new(".schemas").join(kind.file_name()), kind.schema()?.into_bytes().into()));
    }
    Ok(files)
}
