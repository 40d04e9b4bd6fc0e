//! Chooses a release's definitions and packs them as `layout` describes.

use std::collections::BTreeMap;
use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use serde_json::Value;

use crate::Result;
use crate::layout::SEARCH_KEY;
use crate::prose::without_prose;
use crate::source::{Source, items, text};

/// Larger blocks pack better; smaller ones cost less to open.
const BLOCK_SIZE: usize = 48 << 10;

/// Code systems under other URLs belong to others, even where HL7's packages carry a copy.
const HL7_URLS: [&str; 2] = ["http://hl7.org/fhir/", "http://terminology.hl7.org/"];

pub fn archive(source: &Source) -> Result<Vec<u8>> {
    let mut selection = Selection { source, entries: BTreeMap::new() };
    for definition in source.all("StructureDefinition") {
        if definition["kind"] != "logical" && definition["snapshot"].is_object() {
            selection.add_structure(definition);
        }
    }
    // The specification's examples of this resource type define nothing.
    for parameter in source.all("SearchParameter").filter(|it| !text(&it["id"]).starts_with("example")) {
        selection.add_search_parameter(parameter);
    }
    pack(&selection.entries)
}

struct Selection<'s> {
    source: &'s Source,
    entries: BTreeMap<String, String>,
}

impl Selection<'_> {
    /// Returns whether the resource is new.
    fn add(&mut self, resource: &Value) -> bool {
        let key = format!("{} {}", text(&resource["resourceType"]), text(&resource["url"]));
        let is_new = !self.entries.contains_key(&key);
        self.entries.entry(key).or_insert_with(|| without_prose(resource).to_string());
        is_new
    }

    fn add_structure(&mut self, definition: &Value) {
        self.add(definition);
        for binding in items(&definition["snapshot"]["element"]).iter().map(|element| &element["binding"]) {
            let own = (binding["strength"] != "example").then_some(binding);
            let limits =
                items(&binding["extension"]).iter().filter(|it| text(&it["url"]).ends_with("maxValueSet"));
            for holder in own.into_iter().chain(limits).chain(items(&binding["additional"])) {
                for key in [
                    "valueSet",
                    "valueSetUri",
                    "valueSetReference",
                    "valueCanonical",
                    "valueUri",
                    "valueReference",
                ] {
                    self.add_value_set(holder[key].as_str().unwrap_or(text(&holder[key]["reference"])));
                }
            }
        }
    }

    fn add_value_set(&mut self, canonical: &str) {
        let source = self.source;
        let Some(value_set) = source.get("ValueSet", canonical).filter(|found| self.add(found)) else {
            return;
        };
        for part in ["include", "exclude"].iter().flat_map(|key| items(&value_set["compose"][key])) {
            let system = text(&part["system"]);
            if HL7_URLS.iter().any(|prefix| system.starts_with(prefix))
                && let Some(code_system) = source.get("CodeSystem", system)
            {
                self.add(code_system);
            }
            items(&part["valueSet"]).iter().for_each(|inner| self.add_value_set(text(inner)));
        }
    }

    fn add_search_parameter(&mut self, parameter: &Value) {
        self.add(parameter);
        for base in items(&parameter["base"]) {
            let urls = self.entries.entry(format!("{SEARCH_KEY} {}", text(base))).or_default();
            urls.extend([if urls.is_empty() { "" } else { " " }, text(&parameter["url"])]);
        }
    }
}

fn pack(entries: &BTreeMap<String, String>) -> Result<Vec<u8>> {
    let mut blocks: Vec<(&str, String)> = Vec::new();
    for (key, text) in entries {
        let line = format!("{key}\t{text}\n");
        match blocks.last_mut() {
            Some((_, block)) if block.len() + line.len() <= BLOCK_SIZE => block.push_str(&line),
            _ => blocks.push((key, line)),
        }
    }
    let (mut directory, mut content) = (Vec::new(), Vec::new());
    for (first_key, block) in blocks {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(block.as_bytes())?;
        let deflated = encoder.finish()?;
        writeln!(directory, "{first_key}\t{}", deflated.len())?;
        content.extend(deflated);
    }
    Ok([directory, vec![b'\n'], content].concat())
}
