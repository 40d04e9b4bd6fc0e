//! `assay eval`: one FHIRPath expression on one resource, or one path on HL7 v2 messages.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fmt, fs};

use assay_document::{decode_text, push_json_string};
use assay_fhir::{Document, FhirVersion, Node};
use assay_fhirpath::{Expression, Host, Item, Severity};
use assay_hl7v2::{Charset, Finding, FindingCode, Format, Value};
use assay_validator::{Options, Validator};

use crate::validate::messages::{self, Stream};
use crate::validator::ValidatorArgs;
use crate::{CommonArgs, UsageError, files, print, resource, warn};

const EXAMPLES: &str = "Examples:
  assay eval name.given patient.json
  assay eval 'OBX[*].5' results.hl7
  assay eval \"@2024-01-31 + 1 month\"";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct EvalArgs {
    /// A FHIRPath expression, or for HL7 v2 a path such as PID.5.1
    #[arg(allow_hyphen_values = true)]
    expression: String,

    /// A resource in JSON, XML or YAML, a file of HL7 v2 messages, or - for standard input. Without one the focus is empty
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

    /// The character set of HL7 v2 messages [default: that of MSH-18, else UTF-8]
    #[arg(long, value_name = "NAME", value_parser = messages::charset_named)]
    charset: Option<Charset>,

    #[command(flatten)]
    validator: ValidatorArgs,
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn run(args: &EvalArgs, common: &CommonArgs) -> Result<ExitCode, UsageError> {
    let input = match args.file.as_deref().map(open).transpose()? {
        Some((name, Some(format), stream)) => return read_path(args, name, format, stream),
        other => other,
    };
    let (store, maker) = args.validator.open(common)?;
    let packages = args.validator.gather(&store, Vec::new(), &[])?;
    let version = common.fhir_version.or(packages.fhir_version()).unwrap_or(FhirVersion::R4);
    let validator = maker.make(packages.definitions(version), Options::default());
    let source = &args.expression;
    let expression = Expression::compile(source)
        .map_err(|error| UsageError(pointing(&error.message, source, error.offset)))?;
    let document = input.map(|(name, _, stream)| read(name, stream, version)).transpose()?;
    let focus: Vec<Item> = document.iter().map(|document| document.root().into()).collect();
    if !args.lenient && !passes_type_check(&expression, &focus, version, args) {
        return Ok(ExitCode::FAILURE);
    }
    match expression.evaluate(&focus, version, &CommandLine { args, validator }) {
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

/// The input's name, its form if it is HL7 v2, and its content.
fn open(file: &Path) -> Result<(&Path, Option<Format>, Stream), UsageError> {
    let (name, opened) = match file.to_str() {
        Some("-") => (Path::new("standard input"), messages::sniff(file, io::stdin())),
        _ => (file, fs::File::open(file).and_then(|opened| messages::sniff(file, opened))),
    };
    let (format, stream) = opened.map_err(|error| UsageError(format!("{}: {error}", name.display())))?;
    Ok((name, format, stream))
}

/// The values of every message, in one array. What is absent adds nothing.
fn read_path(args: &EvalArgs, name: &Path, format: Format, stream: Stream) -> Result<ExitCode, UsageError> {
    let path: assay_hl7v2::Path = args.expression.parse()?;
    let mut array = String::new();
    for entry in messages::entries(format, stream, args.charset) {
        let message = entry.parse(args.charset).map_err(|error| entry.fault(name, &error))?;
        // Bytes that do not decode in a field are an error only if it is read.
        let may_mislead = |it: &&Finding| {
            it.code == FindingCode::StrayLine
                || (it.code == FindingCode::Undecodable && it.location.is_none())
        };
        for finding in entry.around.iter().chain(&message.findings()).filter(may_mislead) {
            tell(format_args!(
                "warning: {}:{}: {}",
                name.display(),
                entry.file_line(finding.line),
                finding.message
            ));
        }
        assay_runner::check_spelling(&path, &message).map_err(UsageError)?;
        let values = message.get_all(&path).map_err(|error| entry.fault(name, &error))?;
        for (_, value) in values.iter().filter(|(_, value)| *value != Value::Absent) {
            array.extend((!array.is_empty()).then_some(','));
            push_json_string(&mut array, value.as_str());
        }
    }
    print(format!("[{array}]\n"))
}

fn read(name: &Path, stream: Stream, version: FhirVersion) -> Result<Document, UsageError> {
    let bytes =
        files::read_all(stream).map_err(|error| UsageError(format!("{}: {error}", name.display())))?;
    let (text, fault) = decode_text(&bytes);
    fault.map_or_else(|| resource::parse(name, &text, version), Err).map_err(|error| {
        let (file, at) = (error.file.as_deref().unwrap_or(name), error.position);
        UsageError(format!("{}:{}:{}: {}", file.display(), at.line, at.column, error.message))
    })
}

struct CommandLine<'a> {
    args: &'a EvalArgs,
    validator: Validator,
}

impl<'a> Host<'a> for CommandLine<'a> {
    fn variable(&self, name: &str) -> Result<Option<Vec<Item<'a>>>, String> {
        let given = self.args.variables.iter().rfind(|(given, _)| given == name);
        Ok(given.map(|(_, value)| vec![value.as_str().into()]))
    }

    fn trace(&self, name: &str, items: &[Item<'a>]) {
        tell(format_args!("{name}: {}", json_array(items)));
    }

    fn conforms_to(&self, node: Node<'a>, profile: &str) -> Result<bool, String> {
        let conformance =
            self.validator.conforms_to(node, profile).map_err(|cause| format!("{cause}; see --package"))?;
        conformance.doubt.iter().for_each(warn);
        Ok(conformance.holds)
    }

    fn member_of(&self, item: &Item<'a>, value_set: &str) -> Result<Option<bool>, String> {
        self.validator.is_member(item, value_set).map(Some)
    }

    fn subsumes(&self, ancestor: &Item<'a>, descendant: &Item<'a>) -> Result<Option<bool>, String> {
        self.validator.subsumes(ancestor, descendant)
    }

    fn casts_collections(&self) -> bool {
        self.args.lenient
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
