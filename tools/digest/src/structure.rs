//! The structure tables: names, types, elements and fields, as `layout` describes them.

use std::collections::HashMap;

use serde_json::Value;

use crate::Result;
use crate::layout::{self, NONE, element, field, name, type_};
use crate::source::{Source, items, text};

const FHIR_TYPE: &str = "http://hl7.org/fhir/StructureDefinition/structuredefinition-fhir-type";

#[derive(Default)]
pub struct Tables {
    names: Vec<String>,
    name_numbers: HashMap<String, u16>,
    types: Vec<[u16; type_::COLUMNS]>,
    elements: Vec<[u16; element::COLUMNS]>,
    fields: Vec<[u16; field::COLUMNS]>,
}

/// A named type or a backbone element, before it has a row.
struct Draft<'s> {
    path: &'s str,
    name: &'s str,
    base: &'s str,
    flags: u16,
    elements: Vec<&'s Value>,
}

impl Tables {
    pub fn add_version(&mut self, version: u16, source: &Source) -> Result<()> {
        let drafts: Vec<Draft> =
            source.all("StructureDefinition").filter(|it| defines_type(it)).flat_map(drafts).collect();
        let mut numbers = HashMap::new();
        for (at, draft) in drafts.iter().enumerate() {
            numbers.insert(draft.path, row_number(self.types.len() + at)?);
        }
        for draft in &drafts {
            let own = numbers[draft.path];
            let mut row = [0; type_::COLUMNS];
            row[type_::NAME] = self.name(draft.name)?;
            row[type_::PATH] = self.name(draft.path)?;
            row[type_::BASE] = numbers.get(draft.base).copied().unwrap_or(NONE);
            row[type_::VERSION] = version;
            row[type_::FLAGS] = draft.flags;
            row[type_::FIRST_ELEMENT] = row_number(self.elements.len())?;
            row[type_::ELEMENT_COUNT] = row_number(draft.elements.len())?;
            self.types.push(row);
            if draft.flags & type_::BACKBONE == 0 {
                self.add_field(layout::version_owner(version), draft.name, draft.name, NONE, own)?;
            }
            for definition in &draft.elements {
                self.add_element(draft, definition, &numbers)?;
            }
        }
        Ok(())
    }

    fn add_element(&mut self, owner: &Draft, definition: &Value, numbers: &HashMap<&str, u16>) -> Result<()> {
        let path = text(&definition["path"]);
        let last = &path[owner.path.len() + 1..];
        let (name, is_choice) = (last.trim_end_matches("[x]"), last.ends_with("[x]"));
        let type_paths = match definition["contentReference"].as_str() {
            Some(reference) => vec![reference.trim_start_matches('#')],
            None if numbers.contains_key(path) => vec![path],
            // The releases disagree with themselves on these two; this is what their prose says.
            None if name == "id" && owner.flags & type_::RESOURCE != 0 => vec!["id"],
            None if name == "id" && is_attribute(definition) => vec!["string"],
            None => type_codes(definition),
        };
        let flag = |flag: u16, applies: bool| if applies { flag } else { 0 };
        let mut row = [0; element::COLUMNS];
        row[element::NAME] = self.name(name)?;
        row[element::MIN] = u16::try_from(definition["min"].as_u64().unwrap_or(0))?;
        row[element::MAX] = text(&definition["max"]).parse().unwrap_or(NONE);
        row[element::FLAGS] = flag(element::CHOICE, is_choice)
            | flag(element::XML_ATTRIBUTE, is_attribute(definition))
            | flag(element::SUMMARY, definition["isSummary"] == true)
            | flag(element::MODIFIER, definition["isModifier"] == true);
        row[element::FIRST_FIELD] = row_number(self.fields.len())?;
        row[element::FIELD_COUNT] = row_number(type_paths.len())?;
        let number = row_number(self.elements.len())?;
        self.elements.push(row);
        for type_path in type_paths {
            let target = *numbers.get(type_path).ok_or(format!("{path} has the unknown type {type_path}"))?;
            let suffix =
                if is_choice { type_path[..1].to_uppercase() + &type_path[1..] } else { String::new() };
            self.add_field(numbers[owner.path], &format!("{name}{suffix}"), name, number, target)?;
        }
        Ok(())
    }

    fn add_field(&mut self, owner: u16, key: &str, name: &str, element: u16, target: u16) -> Result<()> {
        let mut row = [0; field::COLUMNS];
        row[field::OWNER] = owner;
        row[field::KEY] = self.name(key)?;
        row[field::NAME] = self.name(name)?;
        row[field::ELEMENT] = element;
        row[field::TYPE] = target;
        row_number(self.fields.len())?;
        self.fields.push(row);
        Ok(())
    }

    fn name(&mut self, name: &str) -> Result<u16> {
        if let Some(&number) = self.name_numbers.get(name) {
            return Ok(number);
        }
        let number = row_number(self.names.len())?;
        self.names.push(name.to_owned());
        self.name_numbers.insert(name.to_owned(), number);
        Ok(number)
    }

    pub fn into_files(self) -> Vec<(String, Vec<u8>)> {
        let mut name_text = String::new();
        let mut name_rows = Vec::new();
        for written in &self.names {
            let mut row = [0; name::COLUMNS];
            row[name::START_LOW] = name_text.len() as u16;
            row[name::START_HIGH] = (name_text.len() >> 16) as u16;
            row[name::LENGTH] = written.len() as u16;
            name_rows.push(row);
            // No line breaks, which a checkout on Windows might rewrite.
            name_text.extend([written, " "]);
        }
        // Paths of backbone elements are stored as names, but nothing looks them up.
        let name_homes =
            self.names.iter().map(|it| (!it.contains('.')).then(|| layout::name_slot(it.as_bytes())));
        let field_homes =
            self.fields.iter().map(|row| Some(layout::field_slot(row[field::OWNER], row[field::KEY])));
        let files = [
            ("names.txt", name_text.into_bytes()),
            ("names.bin", bytes(name_rows.as_flattened())),
            ("name-slots.bin", bytes(&hash_table(layout::NAME_SLOTS, name_homes))),
            ("types.bin", bytes(self.types.as_flattened())),
            ("elements.bin", bytes(self.elements.as_flattened())),
            ("fields.bin", bytes(self.fields.as_flattened())),
            ("field-slots.bin", bytes(&hash_table(layout::FIELD_SLOTS, field_homes))),
        ];
        files.into_iter().map(|(name, bytes)| (name.to_owned(), bytes)).collect()
    }
}

fn defines_type(definition: &Value) -> bool {
    definition["derivation"] != "constraint"
        && definition["kind"] != "logical"
        && definition["type"].is_string()
}

/// The type that a StructureDefinition defines, then its backbone elements.
fn drafts(definition: &Value) -> Vec<Draft<'_>> {
    let name = text(&definition["type"]);
    let kind = match text(&definition["kind"]) {
        "primitive-type" => type_::PRIMITIVE,
        "resource" => type_::RESOURCE,
        _ => 0,
    };
    let flags = kind | if definition["abstract"] == true { type_::ABSTRACT } else { 0 };
    let base = text(&definition["baseDefinition"]).rsplit('/').next().unwrap_or_default();
    let all = items(&definition["snapshot"]["element"]);
    let children = |parent: &str| -> Vec<&Value> {
        // A primitive's value is the node's own, not a child.
        let is_child =
            |(owner, last): (&str, &str)| owner == parent && (kind != type_::PRIMITIVE || last != "value");
        all.iter().filter(|it| text(&it["path"]).rsplit_once('.').is_some_and(is_child)).collect()
    };
    let mut drafts = vec![Draft { path: name, name, base, flags, elements: children(name) }];
    for backbone in all.iter().skip(1) {
        let (path, name) = (text(&backbone["path"]), text(&backbone["type"][0]["code"]));
        let elements = children(path);
        if !elements.is_empty() {
            drafts.push(Draft { path, name, base: name, flags: type_::BACKBONE, elements });
        }
    }
    drafts
}

fn is_attribute(definition: &Value) -> bool {
    definition["representation"][0] == "xmlAttr"
}

/// Without repeats: STU3 lists `Reference` once for each target.
fn type_codes(definition: &Value) -> Vec<&str> {
    let mut codes = Vec::new();
    for choice in items(&definition["type"]) {
        let stated = items(&choice["extension"]).iter().find(|extension| extension["url"] == FHIR_TYPE);
        let code = text(stated.map_or(&choice["code"], |extension| &extension["valueUrl"]));
        if !codes.contains(&code) {
            codes.push(code);
        }
    }
    codes
}

fn row_number(index: usize) -> Result<u16> {
    let number = u16::try_from(index).ok().filter(|&number| number < layout::version_owner(16));
    Ok(number.ok_or("a table has outgrown its 16-bit row numbers")?)
}

fn hash_table(size: usize, homes: impl Iterator<Item = Option<usize>>) -> Vec<u16> {
    let mut slots = vec![NONE; size];
    for (number, home) in (0..).zip(homes) {
        let Some(mut slot) = home else { continue };
        while slots[slot] != NONE {
            slot = (slot + 1) % size;
        }
        slots[slot] = number;
    }
    slots
}

fn bytes(cells: &[u16]) -> Vec<u8> {
    cells.iter().flat_map(|cell| cell.to_le_bytes()).collect()
}
