//! Putting back what a run changed or deleted, and removing what it created.

use assay_fhir::minimum::{equal, same_content};
use assay_fhir::{Document, FhirVersion, Format, Node};
use assay_record::{Purpose, Undo, Verdict};
use assay_script::display_path;

use super::ledger::{Item, Ledger, Left};
use super::reader::{Current, Reader};
use crate::Server;
use crate::http::transaction::{self, Change, repeat_while_progress};
use crate::http::{FHIR_JSON, url};
use crate::outcome::Outcome;
use crate::world::{Caller, World};

/// Adds what it did, and what it could not do, to `undo`. The journal's file goes once nothing is left.
pub(super) fn undo(ledger: &mut Ledger, server: &Server, world: &dyn World, undo: &mut Undo) {
    let caller = Caller {
        script: None,
        purpose: Purpose::Journal,
        server,
        version: ledger.version,
        interruptible: false,
    };
    let mut undoer = Undoer { ledger, caller, world, undo, reasons: Vec::new() };
    let unreachable = undoer.run().err().map(|outcome| outcome.into_details().message);
    let Undoer { reasons, .. } = undoer;
    for (index, item) in ledger.items.iter().enumerate().filter(|(_, item)| item.left != Left::Untouched) {
        let own = reasons.iter().rfind(|(known, _)| *known == index).map(|(_, reason)| reason);
        let Some(reason) =
            own.or(unreachable.as_ref().filter(|_| item.left != Left::Absent || item.copy.is_some()))
        else {
            continue;
        };
        let state = match item.copy {
            Some(_) => format!("was not put back, and its copy is in {}", display_path(ledger.path())),
            None => "was not removed".to_owned(),
        };
        undo.remaining.push(format!("{}/{} {state}: {reason}", server.base, item.key));
    }
    undo.remaining.extend(
        ledger
            .unanswered()
            .map(|request| format!("{request} was never answered; what it created is possibly left")),
    );
    ledger.keep();
}

struct Undoer<'a> {
    ledger: &'a mut Ledger,
    caller: Caller<'a>,
    world: &'a dyn World,
    undo: &'a mut Undo,
    /// Why the item with each index is not as it was found.
    reasons: Vec<(usize, String)>,
}

/// The server refused to undo one resource by itself, which had this version.
struct Refusal(Option<String>);

impl Undoer<'_> {
    /// Fails only when the server stops answering.
    fn run(&mut self) -> Result<(), Outcome> {
        let is_changed =
            |item: &Item| item.left != Left::Untouched && (item.left != Left::Absent || item.copy.is_some());
        let pending = (0..self.ledger.items.len())
            .rev()
            .filter(|&index| is_changed(&self.ledger.items[index]))
            .collect();
        let refused = repeat_while_progress(pending, |&index| self.attempt(index))?;
        // Resources that refer to each other can only go, or come back, together.
        if let [(first, _), _, ..] = refused[..] {
            let changes = refused.iter().map(|(index, Refusal(version))| {
                let item = &self.ledger.items[*index];
                Change { key: &item.key, content: item.copy.as_deref(), if_match: version.as_deref() }
            });
            let bundle = transaction::bundle(&self.caller.server.base, changes);
            let reader = self.reader(first);
            if reader.send(reader.request("POST", "").with_body(FHIR_JSON, bundle))?.response.is_success() {
                refused.iter().try_for_each(|(index, _)| self.verify(*index))?;
            }
        }
        Ok(())
    }

    fn attempt(&mut self, index: usize) -> Result<Option<Refusal>, Outcome> {
        let Some(current) = self.read(index)? else { return Ok(None) };
        let item = &self.ledger.items[index];
        if self.is_as_found(item, current.as_ref()) {
            self.ledger.leave(&item.key.clone(), Left::Untouched);
            return Ok(None);
        }
        if item.contested || item.left.is_overtaken_by(current.as_ref()) {
            self.reasons.push((index, "somebody else has written to it since we did".into()));
            return Ok(None);
        }
        let reader = self.reader(index);
        let address = url::encode(&item.key.to_string());
        let version = current.as_ref().and_then(|current| current.version.clone());
        let mut request = match &item.copy {
            Some(copy) => reader.request("PUT", &address).with_body(FHIR_JSON, copy.clone()),
            None => {
                // Labels outlive a delete, and would come back on whatever next takes the id.
                self.remove_labels(index, current.as_ref())?;
                reader.request("DELETE", &address)
            }
        };
        if let Some(version) = version.as_ref().filter(|_| item.copy.is_some()) {
            request.headers.set("If-Match", transaction::etag(version));
        }
        let exchange = reader.send(request)?;
        if !exchange.response.is_success() && !(exchange.is_gone() && item.copy.is_none()) {
            self.reasons.push((index, exchange.describe()));
            return Ok(Some(Refusal(version)));
        }
        self.verify(index).map(|()| None)
    }

    /// Reads a resource back after the server has accepted its undo.
    fn verify(&mut self, index: usize) -> Result<(), Outcome> {
        let key = self.ledger.items[index].key.clone();
        self.ledger.leave(&key, Left::Unknown);
        let Some(mut current) = self.read(index)? else { return Ok(()) };
        if self.remove_labels(index, current.as_ref())? {
            current = self.read(index)?.flatten();
        }
        let item = &self.ledger.items[index];
        if self.is_as_found(item, current.as_ref()) {
            *(if item.copy.is_some() { &mut self.undo.restored } else { &mut self.undo.removed }) += 1;
            self.ledger.leave(&key, Left::Untouched);
        } else {
            self.reasons
                .push((index, "the server accepted the undo, but reading it back shows otherwise".into()));
            self.ledger.leave(&key, current.map_or(Left::Absent, |current| Left::Present(current.version)));
        }
        Ok(())
    }

    /// Nothing, with the reason noted, if the server refuses the read.
    fn read(&mut self, index: usize) -> Result<Option<Option<Current>>, Outcome> {
        match self.reader(index).read(&self.ledger.items[index].key) {
            Err(refusal) if refusal.verdict == Verdict::Skip => {
                self.reasons.push((index, "the server does not let it be read".into()));
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    /// Servers merge tags and security labels on update, so those that the copy lacks need taking off.
    fn remove_labels(&self, index: usize, current: Option<&Current>) -> Result<bool, Outcome> {
        let item = &self.ledger.items[index];
        let Some(current) = current.and_then(|current| parse(&current.json, self.ledger.version)) else {
            return Ok(false);
        };
        let copy = item.copy.as_ref().and_then(|copy| parse(copy, self.ledger.version));
        let ours = |kind: &str| {
            let is_users = |label: &Node<'_>| {
                copy.iter().flat_map(|copy| labels(copy, kind)).any(|own| equal(own, *label))
            };
            let ours: Vec<String> = labels(&current, kind)
                .filter(|label| !is_users(label))
                .map(|label| label.write(Format::Json))
                .collect();
            (!ours.is_empty()).then(|| format!(r#""{kind}":[{}]"#, ours.join(",")))
        };
        let meta: Vec<String> = ["tag", "security"].into_iter().filter_map(ours).collect();
        if meta.is_empty() {
            return Ok(false);
        }
        let parameters = format!(
            r#"{{"resourceType":"Parameters","parameter":[{{"name":"meta","valueMeta":{{{}}}}}]}}"#,
            meta.join(",")
        );
        let reader = self.reader(index);
        let address = url::encode(&format!("{}/$meta-delete", item.key));
        Ok(reader
            .send(reader.request("POST", &address).with_body(FHIR_JSON, parameters))?
            .response
            .is_success())
    }

    fn is_as_found(&self, item: &Item, current: Option<&Current>) -> bool {
        let parse = |json| parse(json, self.ledger.version);
        match (&item.copy, current) {
            (None, None) => true,
            (Some(copy), Some(current)) => {
                parse(copy).zip(parse(&current.json)).is_some_and(|(a, b)| same_content(a.root(), b.root()))
            }
            _ => false,
        }
    }

    fn reader(&self, index: usize) -> Reader<'_> {
        Reader { world: self.world, caller: self.caller, credentials: &self.ledger.items[index].credentials }
    }
}

fn parse(json: &str, version: FhirVersion) -> Option<Document> {
    Document::parse(json, Format::Json, version).ok()
}

fn labels<'d>(document: &'d Document, kind: &str) -> impl Iterator<Item = Node<'d>> {
    document.root().child("meta").into_iter().flat_map(move |meta| meta.children_named(kind))
}
