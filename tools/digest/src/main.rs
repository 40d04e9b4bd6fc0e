//! Makes the digest that `assay-fhir` builds in, from HL7's packages. See `docs/formats.md`.

mod definitions;
#[path = "../../../engine/fhir/src/model/layout.rs"]
mod layout;
mod prose;
mod source;
mod structure;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use source::{RELEASES, Source};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [packages, output] = arguments.as_slice() else {
        eprintln!("usage: assay-digest PACKAGE_FOLDER OUTPUT_FOLDER");
        return ExitCode::from(2);
    };
    match make(packages, output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("assay-digest: {error}");
            ExitCode::FAILURE
        }
    }
}

fn make(packages: &Path, output: &Path) -> Result<()> {
    let mut tables = structure::Tables::default();
    let mut files = Vec::new();
    for (version, release) in (0..).zip(&RELEASES) {
        let source = Source::read(packages, release)?;
        tables.add_version(version, &source)?;
        files.push((format!("definitions-{}.bin", release.version), definitions::archive(&source)?));
    }
    files.extend(tables.into_files());
    std::fs::create_dir_all(output)?;
    for (name, bytes) in files {
        println!("{:>9} {name}", bytes.len());
        std::fs::write(output.join(name), bytes)?;
    }
    Ok(())
}
