//! A search whose further pages are fetched: checked one by one by the same asserts, or joined into one Bundle.

use std::collections::HashSet;
use std::rc::Rc;

use assay_fhir::{Format, Node};
use assay_record::{Phase, Verdict};
use assay_script::{Operation, Planned, Step};

use super::{Evaluation, Held};
use crate::http::url;
use crate::outcome::Outcome;
use crate::world::Exchange;

impl<'a> Evaluation<'a, '_> {
    /// The outcomes of the first page that went worst. The step's ids then name the last page that was fetched.
    pub(super) fn try_pages(&mut self, step: &'a Step, phase: Phase, further: u32) -> Vec<Outcome> {
        let worst = |outcomes: &[Outcome]| Verdict::worst(outcomes.iter().map(|outcome| outcome.verdict));
        let mut kept = self.try_page(step, phase);
        for number in (2..).take(further as usize) {
            self.next_page = self.next_link().filter(|_| worst(&kept).is_passing());
            if self.next_page.is_none() {
                break;
            }
            let outcomes = self.try_page(step, phase);
            if worst(&outcomes) > worst(&kept) {
                kept = outcomes.into_iter().map(|outcome| outcome.within(format!("page {number}"))).collect();
            }
        }
        self.next_page = None;
        kept
    }

    /// An answer that is a refusal, or is not FHIR, is left as it is for the asserts to see.
    pub(super) fn operate_and_join(
        &mut self,
        planned: &Planned,
        operation: &'a Operation,
        step: &Step,
        phase: Phase,
    ) -> Outcome {
        let appended_to = operation.response_id.as_deref().filter(|_| operation.appends);
        let earlier = appended_to.and_then(|id| joinable(self.named.get(id)?.as_ref()));
        let mut outcome = self.operate(planned, operation, step, phase);
        if operation.joined_pages.is_none() && !operation.appends {
            return outcome;
        }
        let mut pages = Vec::new();
        for number in 1.. {
            let page = joinable(self.last.as_ref()).filter(|_| outcome.verdict.is_passing());
            let Some(page) = page else { return outcome };
            pages.push(page);
            let Some(link) = self.next_link().filter(|_| number < operation.joined_pages.unwrap_or(1)) else {
                break;
            };
            self.next_page = Some(link);
            outcome = self.operate(planned, operation, step, phase);
            self.next_page = None;
        }
        if pages.len() > 1 || operation.appends {
            let first = &pages[0];
            let whole = Rc::new(Exchange {
                id: first.id,
                request: first.request.clone(),
                response: first.response.clone(),
                sent: Rc::clone(&first.sent),
                received: Rc::new(first.received.with_content(joined(earlier.as_deref(), &pages))),
                is_masked: earlier.iter().chain(&pages).any(|page| page.is_masked),
            });
            self.keep_exchange(operation, Held::Request(Rc::clone(&whole)), Held::Response(whole));
        }
        outcome
    }

    fn next_link(&self) -> Option<String> {
        let Some(Held::Response(exchange)) = &self.last else { return None };
        let asked = &exchange.request.url;
        let servers = self.run.settings.servers.values().filter(|server| server.relative(asked).is_some());
        let base = servers.map(|server| server.base.as_str()).max();
        exchange.next_page(base.or_else(|| Some(url::split_origin(asked)?.0))?)
    }
}

fn joinable(held: Option<&Held>) -> Option<Rc<Exchange>> {
    let Some(Held::Response(exchange)) = held else { return None };
    (exchange.response.is_success() && exchange.received.resource().is_ok()).then(|| Rc::clone(exchange))
}

/// The first page with the entries of all, and the last one's `next` link. An earlier response's entries
/// come first, and a resource that it holds is not added again.
fn joined(earlier: Option<&Exchange>, pages: &[Rc<Exchange>]) -> String {
    let earlier = earlier.and_then(|exchange| exchange.received.resource().ok());
    let pages: Vec<Node<'_>> = pages.iter().filter_map(|page| page.received.resource().ok()).collect();
    let held: Vec<_> = earlier.into_iter().flat_map(entries).collect();
    let known: HashSet<_> = held.iter().filter_map(|(key, _)| *key).collect();
    let added = pages
        .iter()
        .copied()
        .flat_map(entries)
        .filter(|(key, _)| key.is_none_or(|key| !known.contains(&key)));
    let entries: Vec<String> = held.into_iter().chain(added).map(|(_, entry)| entry).collect();

    let [first, last] = [pages.first(), pages.last()].map(|page| page.copied().filter(|&it| is_bundle(it)));
    let links = |page: Option<Node<'_>>, wants_next: bool| -> Vec<String> {
        let all = page.into_iter().flat_map(|page| page.children_named("link"));
        let wanted = all.filter(|link| (link.child_value("relation") == Some("next")) == wants_next);
        wanted.map(|link| link.write(Format::Json)).collect()
    };
    let own = |name| Some(first?.child(name).filter(|it| it.value().is_some())?.write(Format::Json));
    let list = |items: Vec<String>| (!items.is_empty()).then(|| format!("[{}]", items.join(",")));
    let members = [
        ("type", if first.is_some() { own("type") } else { Some("\"collection\"".into()) }),
        ("total", own("total").filter(|_| earlier.is_none())),
        ("link", list([links(first, false), links(last, true)].concat())),
        ("entry", list(entries)),
    ];
    let members: String =
        members.into_iter().filter_map(|(name, value)| Some(format!(",\"{name}\":{}", value?))).collect();
    format!("{{\"resourceType\":\"Bundle\"{members}}}")
}

fn is_bundle(resource: Node<'_>) -> bool {
    resource.resource_type() == Some("Bundle")
}

/// Each as JSON, with its resource's type and id. Any other resource is the one entry.
fn entries<'d>(resource: Node<'d>) -> Vec<(Option<(&'d str, &'d str)>, String)> {
    let key = |resource: Node<'d>| resource.resource_type().zip(resource.child_value("id"));
    if !is_bundle(resource) {
        return vec![(key(resource), format!("{{\"resource\":{}}}", resource.write(Format::Json)))];
    }
    let entry = |entry: Node<'d>| (entry.child("resource").and_then(key), entry.write(Format::Json));
    resource.children_named("entry").map(entry).collect()
}
