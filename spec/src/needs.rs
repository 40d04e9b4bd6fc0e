//! What a test needs beyond Rust. Without it the test says so and is skipped, or fails under `CI=true`.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use crate::project;

/// A file or folder of the third-party data beside the project.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = project().join("../shared").join(path).canonicalize().ok();
    found.or_else(|| skip(&format!("../shared/{path}")))
}

pub fn folder_from_env(variable: &str) -> Option<PathBuf> {
    let folder = env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_dir());
    folder.or_else(|| skip(&format!("${variable} to name a folder")))
}

/// The interpreter of a virtual environment that has `spec/python-requirements.txt`.
pub fn python() -> Option<PathBuf> {
    let interpreter = env::var_os("ASSAY_PYTHON").map(PathBuf::from).filter(|file| file.is_file());
    interpreter.or_else(|| skip("$ASSAY_PYTHON to name a Python that has spec/python-requirements.txt"))
}

/// A folder of the project in which `npm ci` has been run.
pub fn npm_folder(path: &str) -> Option<PathBuf> {
    program("node")?;
    let folder = Some(project().join(path)).filter(|folder| folder.join("node_modules").is_dir());
    folder.or_else(|| skip(&format!("`npm ci` in {path}")))
}

pub fn program(name: &str) -> Option<()> {
    on_path(name).map(drop)
}

/// A driver that unixODBC knows by this name.
pub(crate) fn odbc_driver(name: &str) -> Option<()> {
    let listed = Command::new(on_path("odbcinst")?).args(["-q", "-d", "-n", name]).output();
    listed
        .is_ok_and(|listed| listed.status.success())
        .then_some(())
        .or_else(|| skip(&format!("the ODBC driver {name}")))
}

/// The browser, if the packages that drive it are installed too.
pub fn chromium() -> Option<PathBuf> {
    let has_driver = project().join("spec/browser/node_modules/playwright-core").is_dir();
    has_driver.then_some(()).or_else(|| skip("`npm ci` in spec/browser"))?;
    program("node").and_then(|()| on_path("chromium"))
}

fn on_path(name: &str) -> Option<PathBuf> {
    program_in(name, [])
}

/// A program on the path, or in one of the folders where its package keeps it off the path.
pub(crate) fn program_in(name: &str, others: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    let found =
        env::split_paths(&path).chain(others).map(|folder| folder.join(&file)).find(|file| file.is_file());
    found.or_else(|| skip(&format!("the program {name}")))
}

fn skip<T>(what: &str) -> Option<T> {
    let current = thread::current();
    let test = current.name().unwrap_or("a test");
    assert!(env::var("CI").as_deref() != Ok("true"), "{test} needs {what}");
    // The harness hides what `eprintln!` prints in a test that passes.
    let _ = writeln!(io::stderr(), "\nSKIPPED: {test} needs {what}");
    None
}
