//! JSON Patch, on a tree that keeps decimals as written: <https://www.rfc-editor.org/rfc/rfc6902>.

use assay_document::{Json, JsonValue, MAX_DEPTH};

use crate::MAX_BODY_BYTES;
use crate::problem::{Outcome, Problem};
use crate::search::parse_decimal;

pub fn apply(patch: &str, mut resource: Json) -> Outcome<Json> {
    let patch = Json::parse(patch)
        .map_err(|error| Problem::malformed(format!("the patch is not JSON: {}", error.message)))?;
    let operations =
        patch.as_array().ok_or_else(|| Problem::malformed("a JSON Patch is an array of operations"))?;
    super::check_count(operations.len())?;
    // Copying a value into itself doubles it each time.
    let mut allowance = MAX_BODY_BYTES;
    for (place, operation) in operations.iter().enumerate() {
        perform(operation, &mut resource, &mut allowance)
            .map_err(|problem| problem.within(&format!("operation {place}")))?;
    }
    drop_empty_arrays(&mut resource);
    Ok(resource)
}

fn perform(operation: &Json, root: &mut Json, allowance: &mut usize) -> Outcome<()> {
    let lacks = |key: &str| Problem::malformed(format!("it needs `{key}`"));
    let pointer = |key| Pointer::parse(operation.text_of(key).ok_or_else(|| lacks(key))?);
    let value = || operation.get("value").cloned().ok_or_else(|| lacks("value"));
    let path = pointer("path")?;
    let added = match operation.text_of("op").ok_or_else(|| lacks("op"))? {
        "add" => value()?,
        "remove" => return path.remove(root).map(drop),
        "replace" => {
            let new = value()?;
            path.check_depth(&new)?;
            return path.find(root).map(|old| *old = new);
        }
        "move" => pointer("from")?.remove(root)?,
        "copy" => pointer("from")?.find(root)?.clone(),
        "test" if is_equal(&value()?, path.find(root)?) => return Ok(()),
        "test" => return Err(Problem::unprocessable(format!("the test of `{}` failed", path.text))),
        other => return Err(Problem::malformed(format!("`{other}` is not an operation of JSON Patch"))),
    };
    *allowance = (allowance.checked_sub(added.to_string().len()))
        .ok_or_else(|| Problem::too_costly("the patch adds more than a body may hold"))?;
    path.check_depth(&added)?;
    path.add(root, added)
}

struct Pointer<'t> {
    text: &'t str,
    steps: Vec<String>,
}

impl<'t> Pointer<'t> {
    fn parse(text: &'t str) -> Outcome<Pointer<'t>> {
        if !text.is_empty() && !text.starts_with('/') {
            return Err(Problem::malformed(format!("`{text}` is not a JSON Pointer, which starts with `/`")));
        }
        Ok(Pointer {
            text,
            steps: text.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect(),
        })
    }

    fn missing(&self) -> Problem {
        Problem::unprocessable(format!("there is nothing at `{}`", self.text))
    }

    fn check_depth(&self, value: &Json) -> Outcome<()> {
        match self.steps.len() + depth(value) > MAX_DEPTH {
            true => {
                Err(Problem::too_costly(format!("the result is nested more than {MAX_DEPTH} levels deep")))
            }
            false => Ok(()),
        }
    }

    fn find<'j>(&self, root: &'j mut Json) -> Outcome<&'j mut Json> {
        descend(root, &self.steps).ok_or_else(|| self.missing())
    }

    fn remove(&self, root: &mut Json) -> Outcome<Json> {
        let removed = self.steps.split_last().and_then(|(last, steps)| match descend(root, steps)? {
            Json { value: JsonValue::Array(items), .. } => {
                index(last).filter(|&at| at < items.len()).map(|at| items.remove(at))
            }
            object => object.take(last),
        });
        removed.ok_or_else(|| self.missing())
    }

    fn add(&self, root: &mut Json, value: Json) -> Outcome<()> {
        let Some((last, steps)) = self.steps.split_last() else {
            *root = value;
            return Ok(());
        };
        match descend(root, steps) {
            Some(Json { value: JsonValue::Array(items), .. }) => {
                let at =
                    if last == "-" { Some(items.len()) } else { index(last).filter(|&at| at <= items.len()) };
                items.insert(at.ok_or_else(|| self.missing())?, value);
            }
            Some(object @ Json { value: JsonValue::Object(_), .. }) => object.set(last, value),
            _ => return Err(self.missing()),
        }
        Ok(())
    }
}

fn descend<'j>(root: &'j mut Json, steps: &[String]) -> Option<&'j mut Json> {
    steps.iter().try_fold(root, |json, step| match json {
        Json { value: JsonValue::Array(items), .. } => items.get_mut(index(step)?),
        object => object.get_mut(step),
    })
}

fn index(step: &str) -> Option<usize> {
    step.parse().ok().filter(|index: &usize| index.to_string() == step)
}

fn depth(json: &Json) -> usize {
    match &json.value {
        JsonValue::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        JsonValue::Object(members) => {
            1 + members.iter().map(|member| depth(&member.value)).max().unwrap_or(0)
        }
        _ => 0,
    }
}

/// Numbers are equal by their value.
fn is_equal(a: &Json, b: &Json) -> bool {
    match (&a.value, &b.value) {
        (JsonValue::Number(a), JsonValue::Number(b)) => parse_decimal(a) == parse_decimal(b),
        (JsonValue::Array(a), JsonValue::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_equal(a, b))
        }
        (JsonValue::Object(members), JsonValue::Object(others)) => {
            members.len() == others.len()
                && members.iter().all(|it| b.get(&it.key).is_some_and(|other| is_equal(&it.value, other)))
        }
        (a, b) => a == b,
    }
}

/// Removing a list's last item leaves `[]`, which FHIR writes as no list.
fn drop_empty_arrays(json: &mut Json) {
    if let JsonValue::Object(members) = &mut json.value {
        members.retain(|member| member.value.as_array().is_none_or(|items| !items.is_empty()));
        members.iter_mut().flat_map(|member| member.value.each_mut()).for_each(drop_empty_arrays);
    }
}
