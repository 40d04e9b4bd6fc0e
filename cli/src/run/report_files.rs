//! An option for each report that is one file.

use std::path::PathBuf;

use assay_report::{FORMATS, Format};
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};

/// Those that were asked for, and where each goes.
pub struct ReportFiles(pub Vec<(&'static Format, PathBuf)>);

impl FromArgMatches for ReportFiles {
    fn from_arg_matches(matches: &ArgMatches) -> Result<ReportFiles, clap::Error> {
        let given = |format: &'static Format| Some((format, matches.get_one(format.option).cloned()?));
        Ok(ReportFiles(FORMATS.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        ReportFiles::from_arg_matches(matches).map(|given| *self = given)
    }
}

impl Args for ReportFiles {
    fn augment_args(command: Command) -> Command {
        command.args(FORMATS.iter().map(|Format { option, help, .. }| {
            Arg::new(option).long(option).help(help).value_name("FILE").value_parser(value_parser!(PathBuf))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        ReportFiles::augment_args(command)
    }
}
