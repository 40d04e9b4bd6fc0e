//! Sets a resource's id by editing its text, so that comments and layout survive.

use std::ops::Range;

use assay_document::{
    JsonReader, SyntaxError, XmlEvent, XmlName, XmlReader, push_json_string, push_xml_escaped,
};

use crate::{FHIR_NAMESPACE, Format};

/// What to replace, and with what.
type Edit = (Range<usize>, String);

/// `text` must be a resource that has been parsed before.
pub(crate) fn with_id(text: &str, format: Format, id: &str) -> String {
    let edit = match format {
        Format::Json => json_edit(text, id),
        Format::Xml => xml_edit(text, id),
    };
    let (range, replacement) = edit.unwrap_or_default();
    [&text[..range.start], &replacement, &text[range.end..]].concat()
}

fn json_edit(text: &str, id: &str) -> Result<Edit, SyntaxError> {
    let mut quoted = String::new();
    push_json_string(&mut quoted, id);
    let mut reader = JsonReader::new(text);
    let mut after_type = 0;
    reader.value()?;
    while let Some(key) = reader.next_key()? {
        let token = reader.value()?;
        let start = reader.token_start();
        reader.skip(&token)?;
        match &*key {
            "id" => return Ok((start..reader.offset(), quoted)),
            "resourceType" => after_type = reader.offset(),
            _ => {}
        }
    }
    Ok((after_type..after_type, format!(",\"id\":{quoted}")))
}

fn xml_edit(text: &str, id: &str) -> Result<Edit, SyntaxError> {
    let mut escaped = String::new();
    push_xml_escaped(&mut escaped, id);
    let mut reader = XmlReader::new(text);
    let mut insertion = Edit::default();
    while let Some(event) = reader.next_event()? {
        let XmlEvent::Start(name) = event else { continue };
        let tag = reader.span();
        if reader.depth() == 1 {
            let element = format!("<{} value=\"{escaped}\"/>", qualified(XmlName { local: "id", ..name }));
            insertion = if text[tag.clone()].ends_with("/>") {
                (tag.end - 2..tag.end, format!(">{element}</{}>", qualified(name)))
            } else {
                (tag.end..tag.end, element)
            };
        } else if reader.depth() == 2 && name.local == "id" && reader.namespace(name.prefix) == FHIR_NAMESPACE
        {
            let after_name = tag.start + 1 + qualified(name).len();
            return Ok(match reader.attribute("value") {
                Some(value) => (value.span.clone(), escaped),
                None => (after_name..after_name, format!(" value=\"{escaped}\"")),
            });
        }
    }
    Ok(insertion)
}

fn qualified(name: XmlName<'_>) -> String {
    if name.prefix.is_empty() { name.local.to_owned() } else { format!("{}:{}", name.prefix, name.local) }
}
