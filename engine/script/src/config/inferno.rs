//! Inferno's preset files, which list the values of a suite's inputs.

use super::entry::Entry;
use crate::{Auth, Preset, Problem, ServerConfig, Setting, XmlSupport};

pub(super) fn preset(root: Entry<'_>) -> Result<Preset, Problem> {
    let (mut preset, mut server) = (Preset::default(), ServerConfig::default());
    root.list("inputs", |input| {
        let name = input.require("name")?.text()?;
        // Inferno writes an input that was left blank as null or as an empty string.
        let Some(value) =
            input.get("value").filter(|value| value.text().map_or(true, |text| !text.is_empty()))
        else {
            return Ok(());
        };
        match name.as_str() {
            "url" => server.url = Some(Setting::of(value)?),
            "authorization" => server.auth = Some(Auth::Header(Setting::of(value)?)),
            "xml_support" => {
                let answers = [("true", true), ("yes", true), ("false", false), ("no", false)];
                preset.xml = if value.one_of(&answers)? { XmlSupport::Supported } else { XmlSupport::Omit };
            }
            // Any other input belongs to some other kit.
            _ => {
                if let Some(variable) = name.strip_prefix("testscript_") {
                    preset.loose_variables.push((variable.to_owned(), value.text()?));
                }
            }
        }
        Ok(())
    })?;
    preset.destinations.insert(1, server);
    Ok(preset)
}
