//! The two formats of HL7 v2 profiles. An input is one of a profile's files, or a part of one.

use std::path::{Path, PathBuf};

use assay_hl7v2::Message;
use assay_hl7v2_profile::{Files, Options, Profile};

const MESSAGE_PROFILE: &str = include_str!("../fixtures/message-profile.xml");
const IGAMT_PROFILE: &str = include_str!("../fixtures/igamt/profile.xml");
const VALUE_SETS: &str = include_str!("../fixtures/igamt/value-sets.xml");
const CONSTRAINTS: &str = include_str!("../fixtures/igamt/constraints.xml");
const PLACE_OF_PART: &str = "<!-- part -->";
const SEGMENTS: [&str; 3] = [
    "ZZZ|1|2.50|N|a\\T\\b|R^^RGB~x^^L^R^^RGB|\"\"|7|20240229|202402291200-0500\rZZZ|2\r",
    "SFT|1\rZZZ|x^y&z~~w||8302-2|266919005|^text\rPID|1||7\rZZZ\r",
    "",
];

pub(crate) fn message_profile(input: &[u8]) -> Option<()> {
    let text = str::from_utf8(input).ok()?;
    if text.contains("<HL7v2xConformanceProfile") {
        apply(&[text])
    } else if text.starts_with("<Field") || text.starts_with("<Seg") {
        apply(&[&MESSAGE_PROFILE.replace(PLACE_OF_PART, text)])
    } else {
        apply(&[MESSAGE_PROFILE, text])
    }
}

pub(crate) fn igamt(input: &[u8]) -> Option<()> {
    let text = str::from_utf8(input).ok()?;
    match text.split(['>', ' ']).next()? {
        "<ConformanceProfile" => apply(&[text, VALUE_SETS, CONSTRAINTS]),
        "<ValueSetLibrary" => apply(&[IGAMT_PROFILE, text, CONSTRAINTS]),
        "<ConformanceContext" => apply(&[IGAMT_PROFILE, VALUE_SETS, text]),
        "<ValueSetBindingsContext" | "<CoConstraintContext" | "<ProfileSlicing" => {
            apply(&[IGAMT_PROFILE, VALUE_SETS, CONSTRAINTS, text])
        }
        _ => apply(&[IGAMT_PROFILE, VALUE_SETS, &CONSTRAINTS.replace(PLACE_OF_PART, text)]),
    }
}

/// A profile that loads can check any message, and say what would mend it.
fn apply(files: &[&str]) -> Option<()> {
    let profile = Profile::load(&[PathBuf::from(FOLDER)], &Numbered(files)).ok()?;
    for kind in ["ADT^A01", "ORU^R01^ORU_R01"] {
        for segments in SEGMENTS {
            let text = format!("MSH|^~\\&|||||20240101||{kind}|1|P|2.5.1\r{segments}");
            let message = Message::parse(text).expect("it is a fixture");
            profile.check(&message, &Options::default());
            profile.messages().iter().for_each(|own| drop(own.remedies(&message)));
        }
    }
    Some(())
}

const FOLDER: &str = "profile";

/// One folder, which holds `0.xml`, `1.xml` and so on.
struct Numbered<'a>(&'a [&'a str]);

impl Files for Numbered<'_> {
    fn read(&self, file: &Path) -> Result<Vec<u8>, String> {
        let text = file.file_stem().and_then(|stem| self.0.get(stem.to_str()?.parse::<usize>().ok()?));
        text.map(|text| text.as_bytes().to_vec()).ok_or_else(|| "there is no such file".into())
    }

    fn list(&self, path: &Path) -> Result<Option<Vec<PathBuf>>, String> {
        let files = || (0..self.0.len()).map(|number| path.join(format!("{number}.xml"))).collect();
        Ok((path == Path::new(FOLDER)).then(files))
    }
}
