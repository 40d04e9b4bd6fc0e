//! `assay convert`: a script in the short form, or any resource, as standard JSON or XML; and HL7 v2 among its forms.

mod fhir;
mod hl7v2;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use assay_fhir::Format;
use assay_hl7v2::Charset;
use assay_report::exit_code;
use clap::{Args, ValueEnum};

use crate::validate::messages;
use crate::{CommonArgs, UsageError, files, print};
use fhir::Converter;

const EXAMPLES: &str = "Examples:
  assay convert script.yaml
  assay convert script.yaml --out script.xml --fhir-version 5.0
  assay convert my-suite --out standard --to xml
  assay convert admit.hl7 --to positional-xml";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ConvertArgs {
    /// A script or another resource, in YAML, JSON or XML; a folder of scripts; or HL7 v2 messages
    #[arg(value_name = "FILE|DIR")]
    input: PathBuf,

    /// The file to write, or the folder for a folder [default: standard output]
    #[arg(short, long, value_name = "FILE|DIR")]
    out: Option<PathBuf>,

    /// Replace files that exist
    #[arg(long, requires = "out")]
    force: bool,

    /// The format to write [default: that of --out, else json; for HL7 v2, xml from ER7 and er7 from XML]
    #[arg(long, visible_alias = "format", value_name = "FORMAT")]
    to: Option<Target>,

    /// The character set of HL7 v2 messages [default: that of MSH-18, else UTF-8]
    #[arg(long, value_name = "NAME", value_parser = messages::charset_named)]
    charset: Option<Charset>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Target {
    Json,
    /// FHIR's XML, or v2.xml
    Xml,
    /// HL7 v2 with delimiters
    #[value(alias = "hl7")]
    Er7,
    /// HL7 v2 as XML that is named by position: PID.5.1
    PositionalXml,
}

/// Where each goes, and its content.
type Outputs = Vec<(PathBuf, Vec<u8>)>;

impl ConvertArgs {
    /// If one is in the way, none is written.
    fn write(&self, outputs: Outputs) -> Result<(), UsageError> {
        if !self.force {
            outputs.iter().try_for_each(|(path, content)| files::check_unused(path, Some(content)))?;
        }
        outputs.iter().try_for_each(|(path, content)| files::write(path, content))
    }
}

pub fn run(args: &ConvertArgs, common: &CommonArgs) -> Result<ExitCode, UsageError> {
    let named = args.out.as_ref().and_then(|out| Target::from_str(out.extension()?.to_str()?, true).ok());
    let real = |path: &Path| path.canonicalize().ok();
    if args.out.as_ref().is_some_and(|out| real(out).is_some() && real(out) == real(&args.input)) {
        return Err(UsageError("--out is the input itself; name another".into()));
    }
    let target = args.to.or(named);
    // Any other input is opened again below, which says why it cannot be read.
    let opened =
        Some(&args.input).filter(|input| input.is_file()).and_then(|input| fs::File::open(input).ok());
    if let Some(Ok((Some(format), stream))) = opened.map(|file| messages::sniff(&args.input, file)) {
        let converted = hl7v2::convert(&args.input, format, stream, target, args.charset)?;
        return match &args.out {
            Some(out) => args.write(vec![(out.clone(), converted)]).map(|()| ExitCode::SUCCESS),
            None => print(converted),
        };
    }
    if matches!(target, Some(Target::Er7 | Target::PositionalXml)) && args.input.exists() {
        return Err(UsageError(format!(
            "{} is not a file of HL7 v2; it converts to json or xml",
            args.input.display()
        )));
    }
    let format = if target == Some(Target::Xml) { Format::Xml } else { Format::Json };
    let mut converter = Converter::new(common.fhir_version, format);
    match &args.out {
        Some(out) if args.input.is_dir() => args.write(converter.folder(&args.input, out)?)?,
        None if args.input.is_dir() => return Err(UsageError("a folder needs --out DIR".into())),
        Some(out) => args.write(vec![(out.clone(), converter.file(&args.input)?.into_bytes())])?,
        None => drop(print(converter.file(&args.input)?)?),
    }
    Ok(if converter.is_valid { ExitCode::SUCCESS } else { ExitCode::from(exit_code::FAILED) })
}

fn read(path: &Path) -> Result<Vec<u8>, UsageError> {
    files::read(path).map_err(|cause| UsageError(format!("cannot read {}: {cause}", path.display())))
}
