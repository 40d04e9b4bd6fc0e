//! How the responses to one operation differ, but for what each server assigns or words in its own way.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use assay_document::{DifferenceRules, Json};
use assay_fhir::difference::Rules;
use assay_fhir::{Document, FhirVersion, Format};
use assay_record::{ActionKind, Exchange, ExchangeId, Message};
use serde::Serialize;

use super::Side;
use crate::text;

const LISTED_DIFFERENCES: usize = 25;
const LONGEST_VALUE: usize = 120;

static FHIR_RULES: LazyLock<Rules> = LazyLock::new(|| {
    let prose = [
        "OperationOutcome.issue.diagnostics",
        "OperationOutcome.issue.details.text",
        "OperationOutcome.text",
        "CapabilityStatement.date",
    ];
    Rules::new(&[""; 0], &prose).expect("these are paths")
});

/// The time and the control id of a v2 message.
const ASSIGNED_FIELDS: [&str; 2] = ["MSH.7", "MSH.10"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub line: u32,
    /// As the reference server was asked, from its base.
    pub request: String,
    /// The index of the first server that ran it, with which each other is compared.
    pub reference: usize,
    pub differences: Vec<Difference>,
    /// How many more there are.
    pub unlisted: usize,
    #[serde(skip)]
    pub(crate) exchanges: Vec<Option<ExchangeId>>,
}

#[derive(Serialize)]
pub struct Difference {
    pub server: usize,
    pub path: String,
    /// None if absent.
    pub reference: Option<String>,
    pub value: Option<String>,
}

#[derive(Default)]
struct Found {
    listed: Vec<(String, Option<String>, Option<String>)>,
    unlisted: usize,
}

pub(super) fn differing_steps(sides: &[Option<Side>]) -> Vec<Step> {
    // An operation is known by its index in the script, and its turn among those that share the index.
    let mut operations: BTreeMap<_, (u32, Vec<Option<ExchangeId>>)> = BTreeMap::new();
    for (column, side) in sides.iter().enumerate() {
        let mut turns = HashMap::new();
        let actions = side.iter().flat_map(|side| side.case.test).flat_map(|test| &test.actions);
        for action in actions.filter(|action| action.kind == ActionKind::Operation) {
            let turn = *turns.entry(action.index).and_modify(|turn| *turn += 1).or_insert(0);
            let new = || (action.location.line, vec![None; sides.len()]);
            operations.entry((action.index, turn)).or_insert_with(new).1[column] = action.exchange;
        }
    }
    operations.into_values().filter_map(|(line, exchanges)| step(sides, line, exchanges)).collect()
}

fn step(sides: &[Option<Side>], line: u32, exchanges: Vec<Option<ExchangeId>>) -> Option<Step> {
    let mut answers = sides.iter().zip(&exchanges).enumerate().filter_map(|(server, (side, id))| {
        let side = side.as_ref()?;
        Some((server, Answer { side, exchange: side.run.record.exchange((*id)?).ok()? }))
    });
    let (reference, first) = answers.next()?;
    let (mut differences, mut unlisted) = (Vec::new(), 0);
    for (server, answer) in answers {
        let found = compare(&first, &answer);
        unlisted += found.unlisted + found.listed.len().saturating_sub(LISTED_DIFFERENCES);
        let listed = found.listed.into_iter().take(LISTED_DIFFERENCES);
        differences.extend(listed.map(|(path, reference, value)| Difference {
            server,
            path,
            reference,
            value,
        }));
    }
    let request = format!("{} {}", first.exchange.method, first.without_bases(&first.exchange.url));
    (!differences.is_empty()).then_some(Step { line, request, reference, differences, unlisted, exchanges })
}

struct Answer<'a> {
    side: &'a Side<'a>,
    exchange: Exchange,
}

impl Answer<'_> {
    fn without_bases(&self, text: &str) -> String {
        let bases = self.side.script.start.servers.iter().filter(|base| !base.is_empty());
        bases.fold(text.to_owned(), |text, base| text.replace(base, "[base]"))
    }

    fn message(&self) -> Option<&Message> {
        self.exchange.response.as_ref().ok().map(|(_, message)| message)
    }

    fn status(&self) -> Option<String> {
        let (status, _) = self.exchange.response.as_ref().ok()?;
        Some(if self.exchange.purpose.is_http() { status.to_string() } else { "answered".into() })
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.message()?
            .headers
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(name))
            .map(|(_, value)| &**value)
    }

    /// Those that FHIR gives a meaning in this answer. Servers also send them where they have none, as on a search.
    fn meaningful_headers(&self) -> &'static [&'static str] {
        let Ok((status, _)) = self.exchange.response else { return &[] };
        let relative = self.without_bases(self.exchange.url.split('?').next().unwrap_or_default());
        let segments = Vec::from_iter(relative.trim_end_matches('/').split('/').skip(1));
        let is_of_instance =
            matches!(segments[..], [_, id] | [_, id, "_history", _] if !id.starts_with(['_', '$']));
        match (status, &*self.exchange.method) {
            (201, _) => &["Location", "ETag", "Last-Modified"],
            (300..400, _) if status != 304 => &["Location"],
            (200, "PUT" | "PATCH") => &["ETag", "Last-Modified"],
            (200, "GET" | "HEAD") if is_of_instance => &["ETag", "Last-Modified"],
            _ => &[],
        }
    }

    fn media_type(&self) -> Option<String> {
        Some(self.header("Content-Type")?.split(';').next()?.trim().to_ascii_lowercase())
    }

    fn resource(&self, text: &str) -> Option<Document> {
        let version = self.side.script.start.fhir_version.parse().unwrap_or(FhirVersion::R4);
        Document::parse(text, Format::sniff(text)?, version).ok()
    }
}

fn compare(left: &Answer, right: &Answer) -> Found {
    let mut found = Found::default();
    found.note("status", left.status(), right.status());
    let (Some(one), Some(other)) = (left.message(), right.message()) else { return found };
    // Their values are the server's own, so only their presence counts.
    for name in left.meaningful_headers().iter().filter(|name| right.meaningful_headers().contains(name)) {
        let presence = |answer: &Answer| answer.header(name).map(|_| "present".to_owned());
        found.note(&format!("{name} header"), presence(left), presence(right));
    }
    found.note("Content-Type header", left.media_type(), right.media_type());
    if one.body != other.body {
        found.add_bodies([left, right], [&one.body, &other.body]);
    }
    found
}

impl Found {
    fn note(&mut self, path: &str, left: Option<String>, right: Option<String>) {
        if left != right {
            self.listed.push((path.into(), left, right));
        }
    }

    fn add_bodies(&mut self, answers: [&Answer; 2], bodies: [&[u8]; 2]) {
        if let [Ok(left), Ok(right)] = bodies.map(|body| assay_hl7v2::Message::parse(body.to_vec())) {
            let exclude = ASSIGNED_FIELDS.iter().filter_map(|field| field.parse().ok()).collect();
            let rules = assay_hl7v2::compare::Rules { exclude, ..Default::default() };
            let found = assay_hl7v2::compare::messages(&left, &right, &rules).into_iter();
            self.listed.extend(found.map(|it| (it.location.to_string(), Some(it.expected), Some(it.actual))));
            return;
        }
        let texts = [0, 1].map(|at| answers[at].without_bases(&String::from_utf8_lossy(bodies[at])));
        let structural = match [0, 1].map(|at| answers[at].resource(&texts[at])) {
            [Some(left), Some(right)] => {
                let [one, other] = [&left, &right].map(|it| it.root().resource_type().map(str::to_owned));
                if one != other {
                    return self.note("resourceType", one, other);
                }
                assay_fhir::difference::differences(left.root(), right.root(), &FHIR_RULES).ok()
            }
            _ => Json::parse(&texts[0])
                .ok()
                .zip(Json::parse(&texts[1]).ok())
                .map(|(left, right)| assay_document::differences(&left, &right, &DifferenceRules::default())),
        };
        match structural {
            Some(found) => {
                self.unlisted += found.count - found.listed.len();
                let path = |path: String| if path.is_empty() { "body".into() } else { path };
                self.listed
                    .extend(found.listed.into_iter().map(|it| (path(it.path), it.expected, it.actual)));
            }
            None if texts[0] == texts[1] && bodies.iter().all(|body| str::from_utf8(body).is_ok()) => {}
            None => {
                let [left, right] = [0, 1].map(|at| {
                    let start = text::clip(texts[at].trim(), LONGEST_VALUE);
                    (!bodies[at].is_empty()).then(|| format!("{start} ({})", text::size(bodies[at].len())))
                });
                self.listed.push(("body".into(), left, right));
            }
        }
    }
}
