//! Differences between two resources, in any formats, but for what a server assigns.

mod assigned;
mod entries;

pub use assay_document::{Difference, Differences};
use assay_document::{DifferenceRules, Json, JsonValue, PathPattern, SyntaxError};

use crate::{Format, Node};

/// What to compare. The default is everything that a server does not assign.
#[derive(Clone, Debug)]
pub struct Rules(DifferenceRules);

impl Default for Rules {
    fn default() -> Self {
        Rules(DifferenceRules { type_key: Some("resourceType"), ..DifferenceRules::default() })
    }
}

impl Rules {
    /// Takes dotted paths from the root (`name.family`), or from every resource of a type wherever it lies
    /// (`Patient.name.family`). `value[x]` is a choice. If any path is included, nothing else is compared.
    pub fn new(include: &[impl AsRef<str>], exclude: &[impl AsRef<str>]) -> Result<Rules, String> {
        Ok(Rules(DifferenceRules {
            include: patterns(include)?,
            exclude: patterns(exclude)?,
            ..Rules::default().0
        }))
    }
}

fn patterns(paths: &[impl AsRef<str>]) -> Result<Vec<PathPattern>, String> {
    let mut patterns = Vec::new();
    for path in paths {
        let mut path = path.as_ref().trim().replace("[x]", "*");
        patterns.push(path.parse()?);
        // JSON keeps a primitive's extensions under its name with an underscore.
        path.insert(path.rfind('.').map_or(0, |dot| dot + 1), '_');
        patterns.push(path.parse()?);
    }
    Ok(patterns)
}

/// Each path starts with the expected resource's type. A reference within a Bundle shows as the entry that it
/// leads to. It fails only if a resource is nested too deeply to be written as JSON.
pub fn differences(expected: Node<'_>, actual: Node<'_>, rules: &Rules) -> Result<Differences, SyntaxError> {
    let root = expected.resource_type().unwrap_or(expected.name());
    let mut expected = Json::parse(&expected.write(Format::Json))?;
    let mut actual = Json::parse(&actual.write(Format::Json))?;
    entries::link(&mut expected, &mut actual, &rules.0);
    assigned::remove(&mut expected);
    assigned::remove(&mut actual);
    let mut found = assay_document::differences(&expected, &actual, &rules.0);
    for text in found.listed.iter_mut().flat_map(|difference| [&mut difference.path, &mut difference.field]) {
        *text = if text.is_empty() { root.to_owned() } else { format!("{root}.{text}") };
    }
    Ok(found)
}

fn items<'a>(json: &'a mut Json, key: &str) -> Option<&'a mut Vec<Json>> {
    json.get_mut(key)?.as_array_mut()
}

/// Visits each object, after those within it.
fn for_each_object(json: &mut Json, visit: &mut impl FnMut(&mut Json)) {
    match &mut json.value {
        JsonValue::Array(items) => items.iter_mut().for_each(|item| for_each_object(item, visit)),
        JsonValue::Object(members) => {
            members.iter_mut().for_each(|member| for_each_object(&mut member.value, visit));
            visit(json);
        }
        _ => {}
    }
}

fn rewrite(json: &mut Json, key: &str, rewritten: impl FnOnce(&str) -> Option<String>) {
    if let Some(Json { value: JsonValue::String(text), .. }) = json.get_mut(key)
        && let Some(new) = rewritten(text)
    {
        *text = new;
    }
}
