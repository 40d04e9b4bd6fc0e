//! One value of a query, as its kind and modifier have it read: <https://hl7.org/fhir/search.html#ptypes>.

use assay_fhir::FhirVersion;

use super::range::{Number, Period, Prefix};
use super::text::{fold, sound, split, unescape};
use super::value::{System, Value};
use super::{Address, Kind, Parameter};
use crate::call::resource_type;
use crate::fault::Fault;
use crate::problem::{Outcome, Problem};
use crate::server::State;

pub enum Test {
    /// An empty system demands that there is none, and an empty code takes any.
    Token {
        system: Option<String>,
        code: String,
    },
    OfType([String; 3]),
    InValueSet(String),
    Subsumption {
        system: String,
        code: String,
        is_below: bool,
    },
    Text {
        comparison: Comparison,
        written: String,
        folded: String,
    },
    UriBelow(String),
    UriAbove(String),
    Reference(Address),
    /// A date without a time has no zone, so it is held against the date that the resource wrote.
    Date {
        prefix: Prefix,
        period: Period,
        has_time: bool,
    },
    Quantity {
        prefix: Prefix,
        number: Number,
        system: String,
        code: String,
    },
    Composite(Vec<Test>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    StartsWith,
    Contains,
    Exact,
}

/// Where in an index the values that can pass are.
pub enum Keys<'t> {
    Exactly(&'t str),
    StartingWith(&'t str),
}

impl Test {
    /// `text` is still escaped.
    pub fn parse(state: &State, parameter: &Parameter, modifier: Option<&str>, text: &str) -> Outcome<Test> {
        if parameter.kind != Kind::Composite || modifier.is_some() {
            return Test::of_kind(state, parameter.kind, modifier, text);
        }
        let parts = split(text, '$');
        if parts.len() != parameter.components.len() {
            return Err(Problem::invalid(format!(
                "it needs {} values joined by `$`",
                parameter.components.len()
            )));
        }
        let tests = parameter
            .components
            .iter()
            .zip(parts)
            .map(|((_, kind), part)| Test::of_kind(state, *kind, None, part));
        tests.collect::<Outcome<_>>().map(Test::Composite)
    }

    fn of_kind(state: &State, kind: Kind, modifier: Option<&str>, text: &str) -> Outcome<Test> {
        let (plain, parts): (String, Vec<String>) =
            (unescape(text), split(text, '|').into_iter().map(unescape).collect());
        let form = |form: &str| Err(Problem::invalid(format!("`{text}` is not of the form {form}")));
        let string = |comparison| Test::Text { comparison, folded: fold(&plain), written: plain.clone() };
        Ok(match (kind, modifier) {
            (Kind::Token, None) | (Kind::Reference, Some("identifier")) => match &parts[..] {
                [code] if !code.is_empty() => Test::Token { system: None, code: code.clone() },
                [system, code] => Test::Token { system: Some(system.clone()), code: code.clone() },
                _ => return form("code or system|code"),
            },
            (Kind::Token, Some("of-type" | "ofType")) => match <[String; 3]>::try_from(parts) {
                Ok(parts) if parts.iter().all(|part| !part.is_empty()) => Test::OfType(parts),
                _ => return form("system|code|value"),
            },
            (Kind::Token, Some("in")) if state.codes.has_value_set(&plain) => Test::InValueSet(plain),
            (Kind::Token, Some("in")) => {
                return Err(Problem::unsupported(format!(
                    "the value set {plain} is neither built in nor in a loaded package"
                )));
            }
            (Kind::Token, Some(direction @ ("above" | "below"))) => match <[String; 2]>::try_from(parts) {
                Ok([system, code]) => Test::Subsumption { system, code, is_below: direction == "below" },
                Err(_) => return form("system|code"),
            },
            // Every string would match.
            (Kind::String | Kind::Phonetic, None | Some("contains")) | (Kind::Token, Some("text"))
                if fold(&plain).is_empty() =>
            {
                return Err(Problem::invalid("the value has nothing in it but accents"));
            }
            (Kind::String, None) | (Kind::Token, Some("text")) => string(Comparison::StartsWith),
            (Kind::String, Some("contains")) => string(Comparison::Contains),
            (Kind::String, Some("exact")) => string(Comparison::Exact),
            (Kind::Phonetic, None) => {
                Test::Text { comparison: Comparison::StartsWith, folded: sound(&plain), written: plain }
            }
            (Kind::Uri, None) if !plain.is_empty() => Test::Token { system: None, code: plain },
            (Kind::Uri, None) => return form("of a URI"),
            (Kind::Uri, Some("below")) => Test::UriBelow(plain),
            (Kind::Uri, Some("above")) => Test::UriAbove(plain),
            (Kind::Reference, None) => Test::Reference(Address::parse(state.version, &plain)),
            (Kind::Reference, Some(name)) if state.version.is_resource_type(name) => {
                typed_reference(state.version, name, &plain)?
            }
            (Kind::Date, None) => {
                let (prefix, date) = Prefix::split(&plain);
                Test::Date { prefix, period: Period::asked(date)?, has_time: date.contains('T') }
            }
            (Kind::Number | Kind::Quantity, None) => match &parts[..] {
                [number] => Test::quantity(number, "", "")?,
                [number, system, code] if kind == Kind::Quantity => Test::quantity(number, system, code)?,
                _ if kind == Kind::Quantity => return form("number or number|system|code"),
                _ => return form("of a number"),
            },
            _ => {
                return Err(Problem::unsupported(format!(
                    "the modifier :{} is not supported on it",
                    modifier.unwrap_or_default()
                )));
            }
        })
    }

    fn quantity(number: &str, system: &str, code: &str) -> Outcome<Test> {
        let (prefix, number) = Prefix::split(number);
        Ok(Test::Quantity {
            prefix,
            number: Number::asked(number)?,
            system: system.into(),
            code: code.into(),
        })
    }

    /// Nothing if any value may pass.
    pub fn keys(&self) -> Option<Keys<'_>> {
        match self {
            Test::Token { code: key, .. } | Test::OfType([.., key]) if !key.is_empty() => {
                Some(Keys::Exactly(key))
            }
            Test::Text { comparison: Comparison::Exact, folded, .. } => Some(Keys::Exactly(folded)),
            Test::Text { comparison: Comparison::StartsWith, folded: key, .. } | Test::UriBelow(key) => {
                Some(Keys::StartingWith(key))
            }
            Test::Reference(address) => Some(Keys::Exactly(&address.id)),
            _ => None,
        }
    }

    pub fn passes_any(&self, values: &[Value], state: &State, base: &str) -> Outcome<bool> {
        any(values, |value| self.passes(value, state, base))
    }

    fn passes(&self, value: &Value, state: &State, base: &str) -> Outcome<bool> {
        let is_of = |found: &System, code: &str, wanted: &str| match found {
            System::Stated(system) => **system == *wanted,
            System::Absent => wanted.is_empty(),
            System::Implied(element) => wanted.is_empty() || state.codes.implies(*element, wanted, code),
        };
        Ok(match (self, value) {
            (Test::Token { system, code }, Value::Token { system: own, code: found }) => {
                (code.is_empty() || *code == **found)
                    && system.as_ref().is_none_or(|system| is_of(own, found, system))
            }
            (Test::OfType(wanted), Value::Typed(found)) => wanted.iter().zip(found).all(|(a, b)| *a == **b),
            (Test::InValueSet(value_set), Value::Token { system, code }) => match system {
                System::Stated(system) => state.codes.is_member(Some(system), code, value_set)?,
                System::Implied(_) => state.codes.is_member(None, code, value_set)?,
                System::Absent => false,
            },
            (Test::Subsumption { system, code, is_below }, Value::Token { system: own, code: found }) => {
                let (ancestor, descendant) =
                    if *is_below { (&**code, &**found) } else { (&**found, &**code) };
                is_of(own, found, system)
                    && (ancestor == descendant || state.codes.subsumes(system, ancestor, descendant)?)
            }
            (
                Test::Text { comparison, written, folded },
                Value::Text { written: found, folded: found_folded },
            ) => {
                let minds_case =
                    *comparison == Comparison::Exact || state.faults.has(Fault::CaseSensitiveSearch);
                let (wanted, found) = if minds_case { (written, found) } else { (folded, found_folded) };
                match comparison {
                    Comparison::StartsWith => found.starts_with(wanted),
                    Comparison::Contains => found.contains(wanted),
                    Comparison::Exact => **found == *wanted,
                }
            }
            (Test::UriBelow(uri), Value::Token { code, .. }) => code.starts_with(uri),
            (Test::UriAbove(uri), Value::Token { code, .. }) => uri.starts_with(&**code),
            (Test::Reference(wanted), Value::Reference(found)) => wanted.covers(found, base),
            (Test::Date { prefix, period, has_time }, Value::Date { absolute, local }) => {
                period.admits(*prefix, if *has_time { *absolute } else { *local })
            }
            (Test::Quantity { prefix, number, system, code }, Value::Quantity(found, unit)) => {
                let is = |own: &Option<Box<str>>, wanted: &str| {
                    wanted.is_empty() || own.as_deref() == Some(wanted)
                };
                let has_unit = is(&unit.system, system)
                    && (is(&unit.code, code) || (system.is_empty() && is(&unit.text, code)));
                has_unit && number.admits(*prefix, *found)
            }
            (Test::Composite(tests), Value::Composite(parts)) => {
                !any(tests.iter().zip(parts), |(test, part)| Ok(!test.passes_any(part, state, base)?))?
            }
            _ => false,
        })
    }
}

fn typed_reference(version: FhirVersion, name: &str, text: &str) -> Outcome<Test> {
    let (address, ty) = (Address::parse(version, text), resource_type(version, name));
    match address.ty.is_none() || address.ty == ty {
        true => Ok(Test::Reference(Address { ty, ..address })),
        false => Err(Problem::invalid(format!("`{text}` is not a reference to a {name}"))),
    }
}

/// As `Iterator::any`, for a question that can be refused.
pub fn any<T>(items: impl IntoIterator<Item = T>, holds: impl FnMut(T) -> Outcome<bool>) -> Outcome<bool> {
    items.into_iter().map(holds).find(|answer| !matches!(answer, Ok(false))).unwrap_or(Ok(false))
}
