//! A cheap look at what a text is, without building a tree.

use assay_document::{JsonReader, JsonToken, SyntaxError, XmlEvent, XmlReader};

use crate::{FHIR_NAMESPACE, Format};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub resource_type: String,
    pub id: Option<String>,
    pub url: Option<String>,
}

/// `None` unless the text is a FHIR resource in JSON or XML. Of a broken one, it gives what came
/// before the fault.
pub fn identify(text: &str) -> Option<Identity> {
    let mut identity = Identity::default();
    // A fault only ends the look; whoever parses the text reports it.
    _ = match Format::sniff(text)? {
        Format::Json => look_at_json(text, &mut identity),
        Format::Xml => look_at_xml(text, &mut identity),
    };
    (!identity.resource_type.is_empty()).then_some(identity)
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
