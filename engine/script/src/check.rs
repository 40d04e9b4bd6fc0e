//! The kinds of check that an assert can make, and what each reads and refers to.

use std::sync::Arc;

use crate::{
    ChecklistItem, Code, Comparison, FieldPath, ManualVerdict, Operator, Query, RuleUse, Subtest, Template,
};

pub enum Check {
    Compare {
        selector: Selector,
        operator: Operator,
        expected: Option<Template>,
    },
    CompareToSource {
        selector: Selector,
        operator: Operator,
        source_id: String,
        source_query: Arc<Query>,
    },
    Minimum {
        fixture_id: String,
        within: Option<Arc<Query>>,
    },
    Profile {
        profile_id: String,
        /// Findings of an HL7 v2 profile, by code, and the weight that each is to have.
        severities: Vec<(String, String)>,
        within: Option<Arc<Query>>,
    },
    /// Of a step's messages.
    Count {
        operator: Operator,
        expected: Template,
    },
    Expected {
        source_id: String,
        comparison: Comparison,
    },
    /// With the file beside the test's input: byte for byte, or by field.
    Golden(Option<Comparison>),
    NavigationLinks(bool),
    /// A person decides; this is the verdict when there is nobody.
    Manual(ManualVerdict),
    ChecklistItem(ChecklistItem),
    /// The text holds at least one of these.
    OneOf(Vec<Template>),
    JavaScript(Code),
    /// What stands for it is in its `Planned`.
    Rule(RuleUse),
    /// A search's `self` link has each parameter of its request.
    SelfLink,
    Subtest(Subtest),
}

/// What a check reads of its assert's source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    /// It needs no source.
    Nothing,
    /// A body, as one resource; so of NDJSON, each line.
    Resource,
    /// All of a step's output at once, unless the assert names one message or column.
    Whole,
    /// The request or response, or each of a step's messages.
    Each,
}

/// What lint and the evaluator must know of a check before they come to it.
struct Uses<'c> {
    reads: Reads,
    selector: Option<&'c Selector>,
    /// Beside its selector's.
    query: Option<&'c Query>,
    /// The fixture or exchange that it compares with.
    other_id: Option<&'c str>,
}

impl Check {
    fn uses(&self) -> Uses<'_> {
        let reading = |reads| Uses { reads, selector: None, query: None, other_id: None };
        match self {
            Check::Compare { selector, .. } => Uses { selector: Some(selector), ..reading(selector.reads()) },
            Check::CompareToSource { selector, source_id, source_query, .. } => Uses {
                reads: if selector.reads() == Reads::Resource { Reads::Resource } else { Reads::Each },
                selector: Some(selector),
                query: Some(source_query),
                other_id: Some(source_id),
            },
            Check::Minimum { fixture_id, within } => {
                Uses { query: within.as_deref(), other_id: Some(fixture_id), ..reading(Reads::Resource) }
            }
            Check::Profile { within, .. } => Uses { query: within.as_deref(), ..reading(Reads::Resource) },
            Check::Expected { source_id, .. } => Uses { other_id: Some(source_id), ..reading(Reads::Each) },
            Check::Subtest(Subtest { each: Some(each), .. }) => {
                Uses { query: Some(&each.values), ..reading(Reads::Each) }
            }
            Check::Count { .. } | Check::Golden(_) | Check::NavigationLinks(_) | Check::SelfLink => {
                reading(Reads::Each)
            }
            Check::OneOf(_) | Check::JavaScript(_) => reading(Reads::Whole),
            Check::Manual(_) | Check::ChecklistItem(_) | Check::Rule(_) | Check::Subtest(_) => {
                reading(Reads::Nothing)
            }
        }
    }

    /// All but those of its queries.
    pub(crate) fn templates(&self) -> Vec<&Template> {
        match self {
            Check::Compare { selector, expected, .. } => match selector.unmapped() {
                Selector::Value(own) => expected.iter().chain([own]).collect(),
                _ => expected.iter().collect(),
            },
            Check::Subtest(subtest) => subtest.bindings.iter().map(|(_, value)| value).collect(),
            Check::Count { expected, .. } => vec![expected],
            Check::OneOf(texts) => texts.iter().collect(),
            Check::ChecklistItem(item) => item.templates().collect(),
            Check::CompareToSource { .. }
            | Check::Minimum { .. }
            | Check::Profile { .. }
            | Check::Expected { .. }
            | Check::Golden(_)
            | Check::NavigationLinks(_)
            | Check::Manual(_)
            | Check::JavaScript(_)
            | Check::Rule(_)
            | Check::SelfLink => Vec::new(),
        }
    }

    pub fn queries(&self) -> impl Iterator<Item = &Query> {
        let Uses { selector, query, .. } = self.uses();
        selector.and_then(Selector::query).into_iter().chain(query)
    }

    /// The fixture or exchange that it compares with.
    pub(crate) fn other_id(&self) -> Option<&str> {
        self.uses().other_id
    }

    pub fn reads(&self) -> Reads {
        self.uses().reads
    }

    pub fn reads_resource(&self) -> bool {
        self.reads() == Reads::Resource
    }

    pub fn reads_status(&self) -> bool {
        matches!(self, Check::Compare { selector: Selector::Status, .. })
    }
}

/// Picks the values that a comparison is about.
pub enum Selector {
    Status,
    ContentType,
    Header(String),
    ResourceType,
    RequestUrl,
    RequestMethod,
    Field(FieldPath),
    Column(String),
    Text,
    ExitCode,
    Query(Arc<Query>),
    /// Of the request's query or form.
    Parameter(String),
    /// It reads nothing but variables.
    Value(Template),
    /// Of NDJSON.
    LineCount,
    Mapped(Mapper, Box<Selector>),
}

impl Selector {
    /// Scripts give a variable's name, or else a text that may hold variables.
    pub(crate) fn of_variable(text: &str) -> Selector {
        let is_name = text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        Selector::Value(Template::new(if is_name { format!("${{{text}}}") } else { text.to_owned() }))
    }

    pub fn unmapped(&self) -> &Selector {
        if let Selector::Mapped(_, inner) = self { inner } else { self }
    }

    fn query(&self) -> Option<&Query> {
        if let Selector::Query(query) = self.unmapped() { Some(query) } else { None }
    }

    fn reads(&self) -> Reads {
        use Selector::*;
        match self {
            Value(_) => Reads::Nothing,
            ResourceType => Reads::Resource,
            Query(query) if !query.reads_any_payload() => Reads::Resource,
            Text => Reads::Whole,
            Mapped(_, inner) => inner.reads(),
            Status | ContentType | Header(_) | RequestUrl | RequestMethod | Parameter(_) | Query(_)
            | Field(_) | Column(_) | ExitCode | LineCount => Reads::Each,
        }
    }
}

/// What is done to a value before it is compared.
#[derive(Clone, Copy, Debug)]
pub enum Mapper {
    Length,
    UrlEncode,
    UrlDecode,
    Base64Encode,
    Base64Decode,
}

impl Mapper {
    pub(crate) const NAMES: [(&str, Mapper); 5] = [
        ("length", Mapper::Length),
        ("urlEncode", Mapper::UrlEncode),
        ("urlDecode", Mapper::UrlDecode),
        ("base64Encode", Mapper::Base64Encode),
        ("base64Decode", Mapper::Base64Decode),
    ];
}
