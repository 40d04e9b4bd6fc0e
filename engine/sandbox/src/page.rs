//! Pages of a result, which stay as they were at the first request: <https://hl7.org/fhir/http.html#paging>.

use std::collections::VecDeque;
use std::sync::Arc;

use chrono::Utc;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::call::{Call, Query, parameter};
use crate::fault::Fault;
use crate::json::Object;
use crate::problem::{Outcome, Problem};
use crate::server::State;
use crate::store::{Version, instant, new_id};

const DEFAULT_COUNT: usize = 50;
const MAX_COUNT: usize = 1000;
/// Beyond either of these, the oldest result is forgotten.
const MAX_KEPT_RESULTS: usize = 1000;
const MAX_KEPT_VERSIONS: usize = 5_000_000;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b':')
    .remove(b',')
    .remove(b'/')
    .remove(b'*');

pub type Found = Vec<Arc<Version>>;

/// Results that have more than one page.
#[derive(Default)]
pub struct Results {
    kept: VecDeque<Kept>,
    made: u64,
    versions: usize,
}

struct Kept {
    number: u64,
    /// The path and the parameters that made it.
    question: String,
    found: Arc<Found>,
}

pub struct Page {
    found: Arc<Found>,
    start: usize,
    count: usize,
    links: Vec<(&'static str, String)>,
}

pub fn is_paging(name: &str) -> bool {
    matches!(name, "_count" | "_page")
}

impl Results {
    fn keep(&mut self, question: String, found: Arc<Found>) -> u64 {
        while (self.kept.len() >= MAX_KEPT_RESULTS || self.versions + found.len() > MAX_KEPT_VERSIONS)
            && let Some(oldest) = self.kept.pop_front()
        {
            self.versions -= oldest.found.len();
        }
        self.made += 1;
        self.versions += found.len();
        self.kept.push_back(Kept { number: self.made, question, found });
        self.made
    }

    /// The result that a `_page` belongs to, and where in it the page starts.
    fn recall(&self, token: &str, question: &str) -> Outcome<(&Kept, usize)> {
        let parsed =
            token.split_once('-').and_then(|(number, start)| number.parse().ok().zip(start.parse().ok()));
        let (number, start): (u64, usize) =
            parsed.ok_or_else(|| Problem::invalid("_page must be as a Bundle's link gave it"))?;
        let kept = self.kept.iter().rfind(|kept| kept.number == number && kept.question == question);
        let kept =
            kept.ok_or_else(|| Problem::new(410, "not-found", "this page is no longer kept; search again"))?;
        Ok((kept, start.min(kept.found.len())))
    }
}

impl State {
    /// `used` are the parameters that were heeded, which the links repeat. `find` runs only for a first page.
    pub fn page(
        &mut self,
        call: &Call<'_>,
        used: &Query,
        find: impl FnOnce(&mut State) -> Outcome<Found>,
    ) -> Outcome<Page> {
        let asked = parameter(used, "_count").map(|text| {
            text.parse::<u64>()
                .map_err(|_| Problem::invalid(format!("_count is a whole number, and not `{text}`")))
        });
        let asked = asked.transpose()?.map(|count| count.min(MAX_COUNT as u64) as usize);
        let count =
            if parameter(used, "_summary") == Some("count") { 0 } else { asked.unwrap_or(DEFAULT_COUNT) };
        let path = searched_path(call);
        let selecting = used.iter().filter(|(name, _)| !is_paging(name) && !crate::call::is_general(name));
        let question = format!("{path} {:?} {:?}", selecting.collect::<Vec<_>>(), call.audience.patients());

        let token = parameter(used, "_page");
        let (found, number, start) = match token {
            Some(token) => {
                let (kept, start) = self.results.recall(token, &question)?;
                (Arc::clone(&kept.found), Some(kept.number), start)
            }
            None => {
                let mut found = find(self)?;
                found.retain(|version| call.audience.sees(call.base, version));
                let found = Arc::new(found);
                let has_pages = count > 0 && found.len() > count;
                let number = has_pages.then(|| self.results.keep(question, Arc::clone(&found)));
                (found, number, 0)
            }
        };
        let url = addressing(call, &path, used, asked);
        let mut links = vec![("self", url(token.and(number).map(|number| (number, start))))];
        if let Some(number) = number.filter(|_| count > 0) {
            let next = start + count + usize::from(self.faults.has(Fault::BrokenPaging));
            let starts = [
                ("first", Some(0)),
                ("previous", (start > 0).then(|| start.saturating_sub(count))),
                ("next", (next < found.len()).then_some(next)),
                ("last", Some((found.len() - 1) / count * count)),
            ];
            let link = |(relation, start): (_, Option<usize>)| Some((relation, url(Some((number, start?)))));
            links.extend(starts.into_iter().filter_map(link));
        }
        Ok(Page { found, start, count, links })
    }
}

/// Gives the search's address, or that of a page from its result's number and its start.
fn addressing(
    call: &Call<'_>,
    path: &str,
    used: &Query,
    count: Option<usize>,
) -> impl Fn(Option<(u64, usize)>) -> String {
    let pairs = used.iter().filter(|(name, _)| !is_paging(name)).map(|(name, value)| {
        format!("{}={}", utf8_percent_encode(name, ESCAPED), utf8_percent_encode(value, ESCAPED))
    });
    let pairs: Vec<String> = pairs.chain(count.map(|count| format!("_count={count}"))).collect();
    move |page| {
        let page = page.map(|(number, start)| format!("_page={number}-{start}"));
        let query = pairs.iter().cloned().chain(page).collect::<Vec<_>>().join("&");
        let (slash, mark) = (if path.is_empty() { "" } else { "/" }, if query.is_empty() { "" } else { "?" });
        format!("{}{slash}{path}{mark}{query}", call.base)
    }
}

/// Links are for GET, even after a POST to `_search`.
fn searched_path(call: &Call<'_>) -> String {
    match call.path.strip_suffix("_search").map(|path| path.trim_end_matches('/')) {
        Some(compartment) if compartment.matches('/').count() == 1 => format!("{compartment}/*"),
        other => other.unwrap_or(call.path).to_owned(),
    }
}

impl Page {
    pub fn versions(&self) -> &[Arc<Version>] {
        &self.found[self.start..self.found.len().min(self.start + self.count)]
    }

    pub fn bundle(&self, kind: &str, has_total: bool, entries: impl IntoIterator<Item = String>) -> String {
        let link = |(relation, url): &(&str, String)| {
            Object::new().text("relation", *relation).text("url", &**url).end()
        };
        bundle(kind)
            .maybe("total", has_total.then_some(self.found.len()))
            .list("link", self.links.iter().map(link))
            .list("entry", entries)
            .end()
    }
}

pub fn bundle(kind: &str) -> Object {
    let meta = Object::new().text("lastUpdated", &*instant(Utc::now())).end();
    Object::resource("Bundle").text("id", &*new_id()).raw("meta", meta).text("type", kind)
}

/// The start of a Bundle's entry for a stored resource.
pub fn entry(base: &str, version: &Version) -> Object {
    Object::new().text("fullUrl", &*format!("{base}/{}", version.path()))
}
