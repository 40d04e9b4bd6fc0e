//! What asserts ask of the HL7 v2 dictionary.

use assay_hl7v2::{Message, Path};
use assay_hl7v2_profile::Dictionary;

/// A misspelt segment would read as empty in every message.
pub fn check_spelling(path: &Path, message: &Message) -> Result<(), String> {
    let name = path.segment();
    let is_known = name.starts_with('Z')
        || message.segments().any(|segment| segment.name() == name)
        || Dictionary::of(message).segment(name).is_some()
        || Dictionary::versions().any(|version| Dictionary::nearest(version).segment(name).is_some());
    if is_known {
        Ok(())
    } else {
        Err(format!("`{path}` is misspelt: neither the message nor the standard has a segment {name}"))
    }
}

/// These go on with as many fields as their sender likes.
const OPEN_ENDED_SEGMENTS: [&str; 3] = ["ADD", "QPD", "RDT"];

/// A field past the end of its segment in every version would read as empty in nearly every message.
pub(crate) fn check_field_number(path: &Path, message: &Message) -> Result<(), String> {
    let name = path.segment();
    let Some(field) = path.field.filter(|_| !OPEN_ENDED_SEGMENTS.contains(&name)) else { return Ok(()) };
    let length = |dictionary: &Dictionary| dictionary.segment(name).map(|segment| segment.fields.len());
    if length(Dictionary::of(message)) >= Some(field) {
        return Ok(());
    }
    match Dictionary::versions().filter_map(|version| length(Dictionary::nearest(version))).max() {
        Some(most) if most < field => Err(format!(
            "`{path}` is not in the message, and in no version of the standard has {name} more than {most} fields"
        )),
        _ => Ok(()),
    }
}

/// `PID-5.1 Family Name`.
pub(super) fn field_name(message: &Message, path: &Path) -> String {
    Dictionary::of(message).label(path, Some(message))
}

pub(super) fn is_time(message: &Message, path: &Path) -> bool {
    let data_type = Dictionary::of(message).data_type_at(path, Some(message));
    data_type.is_some_and(|data_type| matches!(&*data_type.name, "TS" | "DTM" | "DT"))
}
