//! `assay validate`: resources against the specification and against profiles.

mod args;
mod check;
mod console;
mod inputs;
mod outcome;
mod parallel;
mod profiles;
mod summary;

use std::io::{self, Write};
use std::num::NonZero;
use std::process::ExitCode;
use std::{mem, thread};

use assay_definitions::Unavailable;
use assay_fhir::FhirVersion;
use assay_report::exit_code;
use assay_validator::Options;

use self::args::OutputFormat;
pub use self::args::ValidateArgs;
use self::check::Checker;
use self::inputs::Input;
use self::summary::Summary;
use crate::{CommonArgs, UsageError, complain, shipped, warn};

/// What is to be printed for one input, and what it counts for.
type Report = Result<(String, Summary), Unavailable>;

pub fn run(args: &ValidateArgs, common: &CommonArgs) -> Result<ExitCode, UsageError> {
    let checker = checker(args, common)?;
    let workers = args.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let code = parallel::map_in_order(
        inputs::all(args.files.clone()),
        workers,
        |input| report(args, &checker, &input),
        |reports| print(args, reports),
    )??;
    // The process is about to end, and freeing compiled profiles piece by piece takes a while.
    mem::forget(checker);
    Ok(ExitCode::from(code))
}

fn checker(args: &ValidateArgs, common: &CommonArgs) -> Result<Checker, UsageError> {
    let (store, maker) = args.validator.open(common)?;
    let named = profiles::Named::open(&args.profiles, &store)?;
    let manifest = args
        .manifest
        .as_deref()
        .map(|name| shipped::manifest_named(name, &shipped::manifests()?))
        .transpose()?;
    let mut given: Vec<_> = named.packages().collect();
    given.extend(
        manifest.as_ref().map(|it| it.open_packages(&store, |_, _| Ok(()))).transpose()?.unwrap_or_default(),
    );
    let wanted = manifest.as_ref().map_or(&[][..], |manifest| &manifest.package_references);
    let packages = args.validator.gather(&store, given, wanted)?;
    let stated = common.fhir_version.or(manifest.as_ref().and_then(|manifest| manifest.fhir_version));
    let version = stated.or(packages.fhir_version()).unwrap_or(FhirVersion::R4);
    let options = Options { allow_example_urls: !args.no_example_urls };
    let validator = maker.make(packages.definitions(version), options);
    let profiles = named.resolve(version)?;
    profiles
        .for_all
        .iter()
        .try_for_each(|profile| validator.check_profile(profile))
        .map_err(unusable_profile)?;
    Ok(Checker { validator, profiles, manifest })
}

fn report(args: &ValidateArgs, checker: &Checker, input: &Input) -> Report {
    if input.is_other_data() {
        return Ok((String::new(), Summary::left_out()));
    }
    let mut findings = checker.findings(input)?;
    let silenced = checker.silence(&mut findings);
    let text = match args.format {
        OutputFormat::Console => console::render(input, &findings, args.verbose),
        OutputFormat::Json => outcome::render(input, &findings),
    };
    Ok((text, Summary::of(input, &findings, silenced)))
}

fn print(args: &ValidateArgs, reports: &mut dyn Iterator<Item = Report>) -> Result<u8, UsageError> {
    let (mut out, mut summary) = (assay_report::console::stdout(), Summary::default());
    let mut written = Ok(());
    let mut write = |text: &str| {
        if written.is_ok() && !text.is_empty() {
            written = out.write_all(text.as_bytes()).and_then(|()| out.flush());
        }
    };
    for report in reports {
        let (text, counted) = report.map_err(unusable_profile)?;
        write(&text);
        summary.add(counted);
    }
    summary.remarks().for_each(warn);
    if args.format == OutputFormat::Console {
        write(&summary.render(args.verbose));
    }
    // A reader that has gone away, as `head` does, changes no result.
    let fault = written.err().filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe);
    fault.iter().for_each(|cause| complain(format_args!("the findings could not be written: {cause}")));
    Ok(match summary.exit_code(args.fail_on) {
        exit_code::PASSED if fault.is_some() => exit_code::INCONCLUSIVE,
        code => code,
    })
}

fn unusable_profile(cause: Unavailable) -> UsageError {
    let advice = if matches!(cause, Unavailable::Broken { .. }) { "" } else { "; load it with --package" };
    UsageError(format!("--profile: {cause}{advice}"))
}
