//! `assay schema`: JSON Schemas, with which editors complete and check the files that users write.

use std::path::Path;
use std::process::ExitCode;

use assay_document::Json;
use assay_script::{Extension, Vocabulary, own_operation_codes};
use clap::{Args, ValueEnum};
use serde_json::{Map, Value, json};

use crate::{UsageError, print, shipped};

const OPERATION_CODES: &str = "/definitions/operation/properties/type/anyOf/0/enum";

#[derive(Args)]
#[command(after_help = "Example:\n  assay schema script > script.schema.json")]
pub struct SchemaArgs {
    /// The kind of file
    kind: Kind,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    Script,
    Suite,
    Preset,
    /// Type declarations for what JavaScript can use
    Javascript,
}

pub fn run(args: &SchemaArgs) -> Result<ExitCode, UsageError> {
    print(args.kind.schema()?)
}

impl Kind {
    pub fn file_name(self) -> &'static str {
        match self {
            Kind::Script => "script.json",
            Kind::Suite => "suite.json",
            Kind::Preset => "preset.json",
            Kind::Javascript => "assay.d.ts",
        }
    }

    pub fn schema(self) -> Result<String, UsageError> {
        let yaml = match self {
            Kind::Script => include_str!("../schemas/script.yaml"),
            Kind::Suite => include_str!("../schemas/suite.yaml"),
            Kind::Preset => include_str!("../schemas/preset.yaml"),
            Kind::Javascript => return Ok(include_str!("../schemas/assay.d.ts").into()),
        };
        let json = Json::from_yaml(yaml, Path::new(""), &mut |_| Err(String::new()))?;
        let mut schema: Value = serde_json::from_str(&json.to_string())?;
        if let Some(Value::Array(codes)) = schema.pointer_mut(OPERATION_CODES) {
            codes.extend(own_operation_codes().map(Value::from));
        }
        let vocabulary = shipped::vocabulary();
        add_short_keys(&mut schema, &vocabulary);
        let definitions = schema.get_mut("definitions").and_then(Value::as_object_mut);
        definitions.into_iter().flat_map(Map::values_mut).for_each(|it| add_short_keys(it, &vocabulary));
        Ok(format!("{schema:#}\n"))
    }
}

/// A definition's `$comment` is the path of the element that it describes.
fn add_short_keys(definition: &mut Value, vocabulary: &Vocabulary) {
    let path = definition["$comment"].as_str().unwrap_or_default().to_owned();
    for extension in vocabulary.on(&path) {
        let known = &mut definition["properties"][&extension.key];
        if known.is_null() {
            *known = short_key(extension);
        }
    }
}

fn short_key(extension: &Extension) -> Value {
    let mut one = match extension.value_type.as_deref() {
        _ if extension.key == "body" => json!({"type": ["object", "array", "string"]}),
        None if extension.parts.iter().any(|part| part.key == "value") => json!({"type": "object"}),
        Some("boolean") => json!({"type": "boolean"}),
        Some("positiveInt") => json!({"type": "integer", "minimum": 1}),
        Some("unsignedInt") => json!({"type": "integer", "minimum": 0}),
        Some("decimal") => json!({"type": "number"}),
        Some(_) => json!({"type": ["string", "number", "boolean"]}),
        None => {
            let parts: Map<_, _> =
                extension.parts.iter().map(|part| (part.key.clone(), short_key(part))).collect();
            json!({"type": "object", "additionalProperties": false, "properties": parts})
        }
    };
    if extension.repeats {
        one = json!({"if": {"type": "array"}, "then": {"items": one}, "else": one});
    }
    one["description"] = extension.description.as_str().into();
    one
}
