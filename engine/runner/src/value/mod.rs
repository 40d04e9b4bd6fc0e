//! Values: what a query selects, and what a variable or placeholder stands for.

mod carlang;
mod functions;
mod generator;
mod host;
mod matcher;
mod placeholder;
mod query;
mod time;
mod typed;
mod variable;

pub(crate) use assay_fhir::path::Selected as Value;
use assay_script::{Planned, Template};

pub(crate) use self::carlang::MOST_ITERATIONS;
pub(crate) use self::generator::{Draw, Lists};
pub(crate) use self::matcher::Matcher;

/// Where a template stands.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'s> {
    pub site: Site,
    /// Those of the `common` call that it is part of.
    pub parameters: &'s [(String, Template)],
    /// That call's number, so that a parameter has one value all through the block.
    pub call: u32,
}

/// Random placeholders are a function of the seed and of their site, so nothing else that runs can shift them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Site {
    Action(u32),
    /// An action, and one of its request's headers.
    Header(u32, usize),
    Fixture(usize),
    Variable(usize),
    /// A `common` call, and one of its parameters.
    Parameter(u32, usize),
}

impl<'s> Scope<'s> {
    pub fn of(planned: &'s Planned) -> Scope<'s> {
        Scope {
            site: Site::Action(planned.site),
            parameters: planned.parameters.as_deref().unwrap_or_default(),
            call: planned.call_site,
        }
    }

    pub fn of_header(self, index: usize) -> Scope<'s> {
        match self.site {
            Site::Action(action) => Scope { site: Site::Header(action, index), ..self },
            _ => self,
        }
    }

    pub fn at(site: Site) -> Scope<'static> {
        Scope { site, parameters: &[], call: 0 }
    }
}

/// A primitive's text; nothing for a complex value.
pub(crate) fn primitive(value: &Value) -> Option<&str> {
    match value {
        Value::Text(text) | Value::Number(text) => Some(text),
        Value::Boolean(value) => Some(if *value { "true" } else { "false" }),
        Value::Complex(_) => None,
    }
}

/// Those of some fields that have any text.
pub(crate) fn texts(fields: Vec<(assay_hl7v2::Path, assay_hl7v2::Value)>) -> Vec<Value> {
    let texts = fields.iter().map(|(_, value)| value.as_str()).filter(|text| !text.is_empty());
    texts.map(|text| Value::Text(text.to_owned())).collect()
}

/// A whole result, for a person to read.
pub(crate) fn show(values: &[Value]) -> String {
    let one = |value: &Value| match value {
        Value::Text(text) => format!("{text:?}"),
        Value::Number(text) | Value::Complex(text) => text.clone(),
        Value::Boolean(value) => value.to_string(),
    };
    match values {
        [] => "nothing".into(),
        [only] => one(only),
        _ => format!(
            "{} items: {}",
            values.len(),
            listed(&values.iter().take(MOST_LISTED + 1).map(one).collect::<Vec<_>>())
        ),
    }
}

const MOST_LISTED: usize = 10;

pub(crate) fn listed(items: &[String]) -> String {
    let more = if items.len() > MOST_LISTED { ", …" } else { "" };
    items[..items.len().min(MOST_LISTED)].join(", ") + more
}
