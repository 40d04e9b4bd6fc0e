//! Text to tree. A reader fills the arena knowing no definitions; one pass then types it in place.
//! That is why `resourceType` may come last at no cost.

mod companions;
mod json;
mod typing;
mod xml;
pub(crate) mod yaml;

use assay_document::SyntaxError;

use crate::tree::arena::Arena;
use crate::{FhirVersion, Format};

/// Offsets are 32 bits.
const MAX_LENGTH: usize = 1 << 31;

pub(crate) fn read(source: &str, format: Format, version: Option<FhirVersion>) -> Result<Arena, SyntaxError> {
    let too_large = || SyntaxError::at("", 0, "the text is larger than 2 GB");
    if source.len() > MAX_LENGTH {
        return Err(too_large());
    }
    let mut arena = match format {
        Format::Json => json::read(source)?,
        Format::Xml => xml::read(source)?,
    };
    if !arena.is_addressable() {
        return Err(too_large());
    }
    typing::assign(&mut arena, source, version);
    Ok(arena)
}
