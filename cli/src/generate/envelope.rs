//! `assay generate envelope`: a SOAP request to start from.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use assay_document::SyntaxError;
use assay_report::text::one_line;
use assay_xml_schema::{SoapOperation, Wsdl};
use clap::Args;

use crate::{UsageError, print};

const EXAMPLES: &str = "Examples:
  assay generate envelope registry.wsdl
  assay generate envelope registry.wsdl --operation FindPatient > find-patient.xml";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct EnvelopeArgs {
    /// A WSDL 1.1 file, with the files that it imports where it says they are
    #[arg(value_name = "WSDL")]
    wsdl: PathBuf,

    /// The operation to make a request for [default: list the operations]
    #[arg(long, value_name = "NAME")]
    operation: Option<String>,

    /// Which binding to use, such as the one for SOAP 1.2 [default: the first with the operation]
    #[arg(long, value_name = "NAME")]
    binding: Option<String>,

    /// Leave out all that is optional
    #[arg(long, requires = "operation")]
    minimal: bool,
}

pub fn run(args: &EnvelopeArgs) -> Result<ExitCode, UsageError> {
    let wsdl = Wsdl::load(&args.wsdl, &|file| crate::files::read(file).map_err(|cause| cause.to_string()))
        .map_err(unusable)?;
    let mut operations = wsdl.operations().map_err(unusable)?;
    if operations.is_empty() {
        return Err(UsageError(format!("{} has no operation with a SOAP binding", args.wsdl.display())));
    }
    keep_named(&mut operations, "binding", args.binding.as_deref(), |operation| operation.binding)?;
    keep_named(&mut operations, "operation", args.operation.as_deref(), |operation| operation.name)?;
    let text = match operations.first().filter(|_| args.operation.is_some()) {
        Some(operation) => {
            let envelope = operation.envelope(args.minimal).map_err(unusable)?;
            let target = format!("POST {}", operation.address.unwrap_or("(the WSDL gives no address)"));
            let headers = operation.headers().into_iter().map(|(name, value)| format!("{name}: {value}"));
            // On standard error, so that the envelope can be saved as it is.
            for line in [target].into_iter().chain(headers) {
                let _ = writeln!(io::stderr(), "{}", one_line(&line));
            }
            envelope
        }
        None => operations.chunk_by(|one, next| one.binding == next.binding).map(listed).collect(),
    };
    print(text)
}

fn keep_named<'a>(
    operations: &mut Vec<SoapOperation<'a>>,
    kind: &str,
    wanted: Option<&str>,
    name: fn(&SoapOperation<'a>) -> &'a str,
) -> Result<(), UsageError> {
    let Some(wanted) = wanted else { return Ok(()) };
    let mut known: Vec<&str> = operations.iter().map(name).collect();
    operations.retain(|operation| name(operation) == wanted);
    if operations.is_empty() {
        known.sort_unstable();
        known.dedup();
        return Err(UsageError(format!("there is no {kind} `{wanted}`, only {}", known.join(", "))));
    }
    Ok(())
}

/// The operations of one binding.
fn listed(operations: &[SoapOperation<'_>]) -> String {
    let Some(SoapOperation { binding, version, address, .. }) = operations.first() else {
        return String::new();
    };
    let width = operations.iter().map(|operation| operation.name.chars().count()).max().unwrap_or_default();
    let heading = format!("{binding} ({version}) {}", address.unwrap_or_default());
    let rows =
        operations.iter().map(|operation| format!("  {:width$}  {}", operation.name, operation.action));
    [heading].into_iter().chain(rows).map(|line| format!("{}\n", one_line(line.trim_end()))).collect()
}

fn unusable(error: SyntaxError) -> UsageError {
    UsageError(format!("{}:{}: {}", error.file.unwrap_or_default().display(), error.position, error.message))
}
