use std::path::PathBuf;
use std::{env, fs};

use super::entry::Entry;
use super::preset::path_beside;
use crate::{Place, Problem, Source};

/// A value that is written in the preset, or read from the environment or a file when it is needed.
#[derive(Clone)]
pub struct Setting {
    kept_in: Store,
    pub at: Place,
}

#[derive(Clone)]
enum Store {
    Preset(String),
    Environment(String),
    File(PathBuf),
}

impl Setting {
    pub(super) fn of(entry: Entry<'_>) -> Result<Setting, Problem> {
        let kept_in = match entry.is_map() {
            false => Store::Preset(entry.text()?),
            true => match entry.with_keys(&["env", "file"])?.entries()?[..] {
                [env] if env.key == "env" => Store::Environment(env.text()?),
                [file] => Store::File(path_beside(file)?),
                _ => return Err(entry.problem("takes one of `env` and `file`")),
            },
        };
        Ok(Setting { kept_in, at: entry.at() })
    }

    pub(super) fn in_place(value: &str, at: Place) -> Setting {
        Setting { kept_in: Store::Preset(value.to_owned()), at }
    }

    /// The file or the environment variable that holds it.
    pub fn store_name(&self) -> Option<String> {
        match &self.kept_in {
            Store::Preset(_) => None,
            Store::Environment(name) => Some(format!("the environment variable {name}")),
            Store::File(path) => Some(path.display().to_string()),
        }
    }

    pub fn value(&self) -> Result<String, Problem> {
        let value = match &self.kept_in {
            Store::Preset(value) => Ok(value.clone()),
            Store::Environment(name) => env::var(name)
                .ok()
                .filter(|value| !value.is_empty())
                .ok_or(format!("the environment variable {name} is not set")),
            Store::File(path) => match fs::read(path) {
                Ok(bytes) => match Source::decode(path, &bytes)?.text.trim() {
                    "" => Err(format!("{} is empty", path.display())),
                    value => Ok(value.to_owned()),
                },
                Err(cause) => Err(format!("cannot read {}: {cause}", path.display())),
            },
        };
        value.map_err(|message| self.at.problem(message))
    }

    /// What is kept out of the preset is taken to be kept out of reports too.
    pub fn is_kept_apart(&self) -> bool {
        !matches!(self.kept_in, Store::Preset(_))
    }
}
