//! `assay eval`: one FHIRPath expression on one resource.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fmt, fs};

use assay_fhir::{Document, FhirVersion};
use assay_fhirpath::{Expression, Host, Item, Severity};

use crate::{UsageError, resource};

#[derive(clap::Args)]
pub struct EvalArgs {
    /// A FHIRPath expression
    #[arg(allow_hyphen_values = true)]
    expression: String,

    /// A resource in JSON, XML or YAML, or - for standard input. Without one the focus is empty
    file: Option<PathBuf>,

    /// Give %NAME a string value
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = name_and_value)]
    variables: Vec<(String, String)>,

    /// Skip the type check, so that an unknown element gives nothing, as it does in a script
    #[arg(long)]
    lenient: bool,

    /// Refuse what the type check only warns about, such as valueQuantity
    #[arg(long, conflicts_with = "lenient")]
    strict: bool,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn run(args: &EvalArgs, version: Option<FhirVersion>) -> Result<ExitCode, UsageError> {
    let version = version.unwrap_or(FhirVersion::R4);
    let source = &args.expression;
    let expression = Expression::compile(source)
        .map_err(|error| UsageError(pointing(&error.message, source, error.offset)))?;
    let document = args.file.as_deref().map(|file| read(file, version)).transpose()?;
    let focus: Vec<Item> = document.iter().map(|document| document.root().into()).collect();
    if !args.lenient && !passes_type_check(&expression, &focus, version, args) {
        return Ok(ExitCode::FAILURE);
    }
    match expression.evaluate(&focus, version, &CommandLine(args)) {
        Ok(items) => match writeln!(io::stdout(), "{}", json_array(&items)) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                tell(format_args!("error: the result could not be written: {error}"));
                Ok(ExitCode::FAILURE)
            }
            _ => Ok(ExitCode::SUCCESS),
        },
        Err(error) => {
            tell(format_args!("error: {}", pointing(error.message(), source, error.offset())));
            Ok(ExitCode::FAILURE)
        }
    }
}

fn passes_type_check(
    expression: &Expression,
    focus: &[Item<'_>],
    version: FhirVersion,
    args: &EvalArgs,
) -> bool {
    let variables: Vec<&str> = args.variables.iter().map(|(name, _)| name.as_str()).collect();
    let mut passes = true;
    for finding in expression.check(focus.first().map(Item::type_name), version, Some(&variables)) {
        let is_error = args.strict || finding.severity == Severity::Error;
        let label = if is_error { "error" } else { "warning" };
        tell(format_args!("{label}: {}", pointing(&finding.message, expression.source(), finding.offset)));
        passes &= !is_error;
    }
    if !passes {
        tell(format_args!("Checked against FHIR {version} (see --fhir-version); --lenient skips the check."));
    }
    passes
}

fn read(file: &Path, version: FhirVersion) -> Result<Document, UsageError> {
    let (name, text) = match file.to_str() {
        Some("-") => (Path::new("standard input"), io::read_to_string(io::stdin())),
        _ => (file, fs::read_to_string(file)),
    };
    let text = text.map_err(|error| UsageError(format!("{}: {error}", name.display())))?;
    resource::parse(file, &text, version).map_err(|error| {
        let (file, at) = (error.file.as_deref().unwrap_or(name), error.position);
        UsageError(format!("{}:{}:{}: {}", file.display(), at.line, at.column, error.message))
    })
}

struct CommandLine<'a>(&'a EvalArgs);

impl<'a> Host<'a> for CommandLine<'a> {
    fn variable(&self, name: &str) -> Result<Option<Vec<Item<'a>>>, String> {
        let given = self.0.variables.iter().rfind(|(given, _)| given == name);
        Ok(given.map(|(_, value)| vec![value.as_str().into()]))
    }

    fn trace(&self, name: &str, items: &[Item<'a>]) {
        tell(format_args!("{name}: {}", json_array(items)));
    }

    fn casts_collections(&self) -> bool {
        self.0.lenient
    }
}

fn json_array(items: &[Item<'_>]) -> String {
    format!("[{}]", items.iter().map(Item::to_json).collect::<Vec<_>>().join(","))
}

/// The message, then the expression's line with a caret under `offset`.
fn pointing(message: &str, source: &str, offset: usize) -> String {
    let start = source[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line = source[start..].lines().next().unwrap_or_default();
    let indent = source[start..offset].replace(|character| character != '\t', " ");
    format!("{message}\n  {line}\n  {indent}^")
}

/// Unlike `eprintln!`, this survives a closed pipe.
fn tell(message: fmt::Arguments<'_>) {
    let _ = writeln!(io::stderr(), "{message}");
}
