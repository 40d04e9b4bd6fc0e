//! Message Profile XML, in which everything is numbered by its order and written out in place.

use std::sync::Arc;

use super::xml::{Result, Tag};
use crate::model::{Bounds, Content, DataType, Element, Group, Part, SegmentDefinition, Structure};
use crate::profile::{Dialect, MessageProfile};
use crate::rules::Binding;
use crate::table::Library;

pub fn read(root: &Tag, tables: &Arc<Library>) -> Result<Vec<MessageProfile>> {
    let message = |tag: &Tag| {
        let (message_type, event) = (tag.get("MsgType"), tag.get("EventType"));
        let name = match tag.get("MsgStructID") {
            "" => format!("{message_type}_{event}"),
            name => name.to_owned(),
        };
        let identifiers = [tag.get("Identifier"), root.get("Identifier"), &name];
        let structure = Structure {
            identifiers: identifiers.into_iter().filter(|id| !id.is_empty()).map(str::to_owned).collect(),
            message_type: message_type.to_owned(),
            event: event.to_owned(),
            root: group(tag, &name)?,
        };
        let (version, tables) = (root.get("HL7Version").to_owned(), Arc::clone(tables));
        Ok(MessageProfile {
            structure,
            dialect: Dialect::MessageProfileXml,
            version,
            tables,
            gaps: Vec::new(),
        })
    };
    root.all("HL7v2xStaticDef").map(message).collect()
}

fn group(tag: &Tag, name: &str) -> Result<Group> {
    let mut parts = Vec::new();
    for child in &tag.children {
        let content = match child.name.as_str() {
            "Segment" => Content::Segment(Arc::new(segment(child)?)),
            "SegGroup" => Content::Group(group(child, child.required("Name")?)?),
            _ => continue,
        };
        parts.push(Part { usage: child.usage("Usage")?, cardinality: child.bounds("Min", "Max")?, content });
    }
    Ok(Group { name: name.to_owned(), parts, ..Group::default() })
}

fn segment(tag: &Tag) -> Result<SegmentDefinition> {
    Ok(SegmentDefinition {
        name: tag.required("Name")?.to_owned(),
        description: tag.get("LongName").to_owned(),
        fields: tag.all("Field").map(|field| element(field, None)).collect::<Result<_>>()?,
        ..SegmentDefinition::default()
    })
}

fn element(tag: &Tag, known_type: Option<&str>) -> Result<Element> {
    let type_name = known_type.unwrap_or(tag.get("Datatype"));
    let parts = tag.all("Component").chain(tag.all("SubComponent")).enumerate();
    // Profiles of early versions call the time in a TS a number or a string.
    let components =
        parts.map(|(index, part)| element(part, (type_name == "TS" && index == 0).then_some("DTM")));
    let data_type = DataType { components: components.collect::<Result<_>>()?, ..DataType::named(type_name) };
    Ok(Element {
        name: tag.get("Name").to_owned(),
        usage: tag.usage("Usage")?,
        cardinality: if tag.name == "Field" { tag.bounds("Min", "Max")? } else { Bounds::AT_MOST_ONE },
        length: tag.length()?,
        constant: tag.constant(),
        binding: Binding::to_table(tag.get("Table").trim(), &data_type),
        is_null_only_whole: tag.flag("Nullable"),
        data_type: Arc::new(data_type),
    })
}
