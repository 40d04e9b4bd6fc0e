//! Seeded changes to one element of a resource.

use fastrand::Rng;
use serde_json::{Value, json};

/// Makes one change, and says what it was.
pub fn mutate(resource: &mut Value, rng: &mut Rng) -> String {
    let mut members = Vec::new();
    collect(resource, "", &mut members);
    let kind = rng.usize(..4);
    let is_coded = |(object, key): &&(String, String)| {
        let value = &resource.pointer(object).expect("it was collected")[key];
        !matches!(key.as_str(), "id" | "div")
            && value.as_str().is_some_and(|text| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'))
    };
    let coded: Vec<&(String, String)> = members.iter().filter(is_coded).collect();
    let (object, key) = rng
        .choice(&coded)
        .filter(|_| kind == 3)
        .map_or_else(|| &members[rng.usize(..members.len())], |member| *member)
        .clone();
    let owner = resource.pointer_mut(&object).and_then(Value::as_object_mut).expect("it was collected");
    let what = match (kind, &mut owner[&key]) {
        (1, Value::Array(items)) => {
            items.push(items[rng.usize(..items.len())].clone());
            "repeat"
        }
        (1, value) => {
            *value = json!([value.clone(), value.clone()]);
            "repeat"
        }
        (2, _) if key.starts_with("value") && key.len() > 5 && key != "valueSet" => {
            let (name, value) = [
                ("valueString", json!("text")),
                ("valueBoolean", json!(true)),
                ("valueCoding", json!({"display": "text"})),
            ][rng.usize(..3)]
            .clone();
            owner.shift_remove(&key);
            owner.insert(name.into(), value);
            "retype"
        }
        (2, value) => {
            *value = if value.is_string() {
                [json!(1), json!(true), json!({"text": "a"})][rng.usize(..3)].clone()
            } else {
                json!("text")
            };
            "retype"
        }
        (3, Value::String(code)) => {
            *code = ["other-code", "unknown", "active"][rng.usize(..3)].into();
            "recode"
        }
        _ => {
            owner.shift_remove(&key);
            "drop"
        }
    };
    format!("{what} {object}/{key}")
}

/// Every member, as the JSON pointer of its object and its key.
fn collect(value: &Value, pointer: &str, members: &mut Vec<(String, String)>) {
    match value {
        Value::Object(object) => {
            for (key, member) in object.iter().filter(|(key, _)| *key != "resourceType") {
                members.push((pointer.to_owned(), key.clone()));
                collect(member, &format!("{pointer}/{key}"), members);
            }
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| collect(item, &format!("{pointer}/{index}"), members)),
        _ => {}
    }
}
