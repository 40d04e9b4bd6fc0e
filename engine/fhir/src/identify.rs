//! A cheap look at what a text is, without building a tree.

use assay_document::{JsonReader, JsonToken, SyntaxError, XmlEvent, XmlReader};

use crate::{FHIR_NAMESPACE, Format};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub resource_type: String,
    pub id: Option<String>,
    pub url: Option<String>,
}

/// `None` unless the text is a FHIR resource in JSON or XML. Of a broken one it gives what came before
/// the fault, and the type if at all possible, so that a broken script is reported and not overlooked.
pub fn identify(text: &str) -> Option<Identity> {
    let mut identity = Identity::default();
    let format = Format::sniff(text)?;
    let outcome = match format {
        Format::Json => look_at_json(text, &mut identity),
        Format::Xml => look_at_xml(text, &mut identity),
    };
    if outcome.is_err() && identity.resource_type.is_empty() {
        let guess = if format == Format::Json { guess_json_type(text) } else { guess_xml_type(text) };
        identity.resource_type = guess?.to_owned();
    }
    (!identity.resource_type.is_empty()).then_some(identity)
}

/// The first `resourceType` inside the fewest braces.
fn guess_json_type(text: &str) -> Option<&str> {
    let mut pieces = text.split("\"resourceType\"");
    let balance = |piece: &str| piece.matches('{').count() as isize - piece.matches('}').count() as isize;
    let mut depth = balance(pieces.next()?);
    let candidates = pieces.filter_map(|piece| {
        let own_depth = depth;
        depth += balance(piece);
        let value = piece.trim_start().strip_prefix(':')?.trim_start().strip_prefix('"')?;
        Some((own_depth, value.split(|c: char| !c.is_ascii_alphanumeric()).next()?))
    });
    candidates.min_by_key(|(depth, _)| *depth).map(|(_, name)| name)
}

/// The name of the first tag that mentions FHIR's namespace.
fn guess_xml_type(text: &str) -> Option<&str> {
    let mut mentions = text.match_indices(FHIR_NAMESPACE).map(|(at, _)| text.split_at(at));
    let (before, _) = mentions.find(|(_, rest)| rest[FHIR_NAMESPACE.len()..].starts_with(['"', '\'']))?;
    before.rsplit_once('<')?.1.split_ascii_whitespace().next()?.rsplit(':').next()
}

impl Identity {
    fn is_complete(&self) -> bool {
        !self.resource_type.is_empty() && self.id.is_some() && self.url.is_some()
    }

    fn note(&mut self, key: &str, value: &str) {
        match key {
            "resourceType" if self.resource_type.is_empty() => value.clone_into(&mut self.resource_type),
            "id" if self.id.is_none() => self.id = Some(value.to_owned()),
            "url" if self.url.is_none() => self.url = Some(value.to_owned()),
            _ => {}
        }
    }
}

fn look_at_json(text: &str, identity: &mut Identity) -> Result<(), SyntaxError> {
    let mut reader = JsonReader::new(text);
    if reader.value()? != JsonToken::Object {
        return Ok(());
    }
    while !identity.is_complete()
        && let Some(key) = reader.next_key()?
    {
        match reader.value()? {
            JsonToken::String(value) => identity.note(&key, &value),
            other => reader.skip(&other)?,
        }
    }
    Ok(())
}

fn look_at_xml(text: &str, identity: &mut Identity) -> Result<(), SyntaxError> {
    let mut reader = XmlReader::new(text);
    while !identity.is_complete()
        && let Some(event) = reader.next_event()?
    {
        let XmlEvent::Start(name) = event else { continue };
        match (reader.depth(), reader.attribute("value")) {
            (1, _) if reader.namespace(name.prefix) != FHIR_NAMESPACE => break,
            (1, _) => identity.note("resourceType", name.local),
            (2, Some(attribute)) => identity.note(name.local, &attribute.value),
            _ => {}
        }
    }
    Ok(())
}
