//! What a run has done to one server, and how it found each resource.

use std::io;
use std::path::Path;

use assay_fhir::FhirVersion;
use assay_script::ResourceKey;
use assay_transport::Headers;
use chrono::{DateTime, Utc};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::file::{JournalFile, Line};
use super::reader::Current;
use super::writes::Write;
use crate::http::answer::Identity;

/// How our last write left a resource.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Left {
    /// None of our writes has had an effect, or all have been undone.
    Untouched,
    /// A write was sent, and its effect is not known.
    Unknown,
    /// A delete was sent while it had this version, and its effect is not known.
    MaybeAbsent(String),
    /// With its version, if the server told it.
    Present(Option<String>),
    Absent,
}

impl Left {
    /// Whether what is there now shows that somebody else has written since.
    pub fn is_overtaken_by(&self, current: Option<&Current>) -> bool {
        match (self, current) {
            (
                Left::Present(Some(ours)) | Left::MaybeAbsent(ours),
                Some(Current { version: Some(theirs), .. }),
            ) => ours != theirs,
            (Left::Present(_), None) | (Left::Absent, Some(_)) => true,
            _ => false,
        }
    }
}

pub(super) struct Item {
    pub key: ResourceKey,
    pub copy: Option<String>,
    /// The version that the copy had.
    pub version: Option<String>,
    /// It came into being during the run, so a script's delete of it stands.
    pub is_new: bool,
    pub left: Left,
    pub contested: bool,
    /// An undo has sent its copy, and may not have seen the answer.
    pub is_restoring: bool,
    /// The operation's own, if the preset has none. Kept in memory only.
    pub credentials: Headers,
}

impl Item {
    /// Whether the run may have left it otherwise than it found it.
    pub fn needs_undo(&self) -> bool {
        self.left != Left::Untouched && (self.left != Left::Absent || (self.copy.is_some() && !self.is_new))
    }
}

/// A resource that a write may touch.
pub(super) struct Touched {
    pub key: ResourceKey,
    /// How we had left it, which holds again if the write is refused.
    before: Left,
}

pub(super) struct Ledger {
    pub base: String,
    pub version: FhirVersion,
    /// In the order in which the run first met them.
    pub items: Vec<Item>,
    indexes: FxHashMap<ResourceKey, usize>,
    posts: Vec<Option<String>>,
    /// What we created while the file could not be written.
    unwritten: Vec<ResourceKey>,
    file: JournalFile,
}

impl Ledger {
    pub fn create(path: &Path, base: &str, version: FhirVersion) -> io::Result<Ledger> {
        Ok(Ledger::new(JournalFile::create(path, base, version)?, base.to_owned(), version))
    }

    pub fn open(path: &Path) -> io::Result<Ledger> {
        let (file, heading, lines) = JournalFile::open(path)?;
        let mut ledger = Ledger::new(file, heading.base, heading.fhir_version);
        lines.into_iter().for_each(|line| ledger.apply(line));
        Ok(ledger)
    }

    fn new(file: JournalFile, base: String, version: FhirVersion) -> Ledger {
        let (items, indexes, posts, unwritten) = Default::default();
        Ledger { base, version, items, indexes, posts, unwritten, file }
    }

    pub fn has_copy(&self, key: &ResourceKey) -> bool {
        self.item(key).is_some_and(|item| item.copy.is_some())
    }

    pub fn is_untouched(&self, key: &ResourceKey) -> bool {
        self.item(key).is_none_or(|item| item.left == Left::Untouched)
    }

    pub fn present(&self) -> impl Iterator<Item = &ResourceKey> {
        self.items
            .iter()
            .filter(|item| !matches!(item.left, Left::Untouched | Left::Absent))
            .map(|item| &item.key)
    }

    /// A line for each request that may have created something, and whose answer was lost or did not name it.
    pub fn possibly_left(&self) -> impl Iterator<Item = String> {
        let unanswered = self.posts.iter().flatten();
        unanswered
            .map(|request| format!("no answer to {request} said what it created, which is possibly left"))
    }

    /// Notes what is there and that it is about to change.
    pub fn before_write(
        &mut self,
        write: &Write,
        key: ResourceKey,
        current: Option<Current>,
        credentials: &Headers,
        others_since: Option<DateTime<Utc>>,
    ) -> Touched {
        let before = self.item(&key).map_or(Left::Untouched, |item| item.left.clone());
        let version = current.as_ref().and_then(|current| current.version.clone());
        let doomed_version = version.filter(|_| write.deletes && before != Left::Unknown);
        if before == Left::Untouched {
            let created = current.as_ref().and_then(|current| current.created);
            let is_new = created.zip(others_since).is_some_and(|(created, since)| created >= since);
            self.found(&key, current, is_new, credentials);
        } else if before.is_overtaken_by(current.as_ref()) {
            self.append(Line::Contested { resource: key.to_string() });
        }
        self.leave(&key, doomed_version.map_or(Left::Unknown, Left::MaybeAbsent));
        Touched { key, before }
    }

    /// Returns the number under which a request that may create is noted.
    pub fn before_post(&mut self, request: &str) -> usize {
        self.append(Line::Posted { request: request.to_owned() });
        self.posts.len() - 1
    }

    /// A write may be sent only if this succeeds.
    pub fn before_send(&mut self) -> io::Result<()> {
        self.file.settle()
    }

    pub fn after_write(
        &mut self,
        write: &Write,
        touched: &[Touched],
        status: Option<u16>,
        identity: Option<Identity>,
        credentials: &Headers,
    ) {
        // A delete of several matches may remove only some of them, and a 202 has not done the work yet.
        let is_certain = touched.len() == 1 && status != Some(202);
        for Touched { key, before } in touched {
            let named = identity.as_ref().filter(|identity| identity.key == *key);
            let left = match (status, named) {
                (Some(200..300), _) if write.deletes && is_certain => Left::Absent,
                (Some(200..300), Some(named)) if !write.deletes => Left::Present(named.version.clone()),
                (Some(300..500), _) => before.clone(),
                // What `before_write` noted still holds.
                _ => continue,
            };
            self.leave(key, left);
        }
        // Only a 201 shows that we made it: a conditional create that is answered 200 names the user's own.
        let is_new = |identity: &Identity| {
            status == Some(201) && touched.iter().all(|known| known.key != identity.key)
        };
        if let Some(Identity { key, version }) = identity.filter(is_new) {
            if self.item(&key).is_none() {
                self.found(&key, None, false, credentials);
            }
            self.leave(&key, Left::Present(version));
            self.unwritten.extend(self.file.is_behind().then_some(key));
        }
    }

    pub fn after_answer(&mut self, posted: Option<usize>) {
        if let Some(number) = posted {
            self.append(Line::Answered { number });
        }
    }

    pub fn leave(&mut self, key: &ResourceKey, left: Left) {
        self.append(Line::Left { resource: key.to_string(), left });
    }

    /// Without this line, a crash only makes our own write look like somebody else's.
    pub fn before_restoring(&mut self, key: &ResourceKey) {
        self.append(Line::Restoring { resource: key.to_string() });
    }

    /// A later run has put the resource back as we left it, which gave it a new version.
    pub fn renumber(&mut self, key: &ResourceKey, old: &str, new: &str) {
        match self.item(key).map(|item| &item.left) {
            Some(Left::Present(Some(ours)) | Left::MaybeAbsent(ours)) if ours == old => {
                self.leave(key, Left::Present(Some(new.to_owned())));
            }
            _ => {}
        }
    }

    /// Leaves the file for a later undo, if there is anything to undo. Returns how many resources that is.
    pub fn keep(&self) -> usize {
        let changed = self.items.iter().filter(|item| item.needs_undo()).count();
        if changed == 0 {
            self.file.remove();
        }
        changed
    }

    /// A line for each resource that a later undo would miss.
    pub fn not_on_disk(&mut self) -> Vec<String> {
        let Err(cause) = self.file.settle() else { return Vec::new() };
        let left = self.unwritten.iter().filter(|key| self.item(key).is_some_and(Item::needs_undo));
        let why = format!("must be deleted by hand, since the journal cannot be written: {cause}");
        left.map(|key| format!("{}/{key} {why}", self.base)).collect()
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    fn item(&self, key: &ResourceKey) -> Option<&Item> {
        self.indexes.get(key).map(|&index| &self.items[index])
    }

    fn found(&mut self, key: &ResourceKey, current: Option<Current>, new: bool, credentials: &Headers) {
        let (copy, version) = current.map(|current| (current.json, current.version)).unzip();
        self.append(Line::Found { resource: key.to_string(), copy, version: version.flatten(), new });
        if let Some(&index) = self.indexes.get(key) {
            self.items[index].credentials = credentials.clone();
        }
    }

    fn append(&mut self, line: Line) {
        self.file.append(&line);
        self.apply(line);
    }

    fn apply(&mut self, line: Line) {
        let key = match &line {
            Line::Found { resource, .. }
            | Line::Left { resource, .. }
            | Line::Contested { resource }
            | Line::Restoring { resource } => ResourceKey::parse(resource),
            Line::Posted { request } => return self.posts.push(Some(request.clone())),
            Line::Answered { number } => {
                return drop(self.posts.get_mut(*number).map(Option::take));
            }
        };
        let Some(key) = key else { return };
        let index = *self.indexes.entry(key.clone()).or_insert_with(|| {
            self.items.push(Item {
                key,
                copy: None,
                version: None,
                is_new: false,
                left: Left::Untouched,
                contested: false,
                is_restoring: false,
                credentials: Headers::default(),
            });
            self.items.len() - 1
        });
        let item = &mut self.items[index];
        match line {
            Line::Found { copy, version, new, .. } => {
                (item.copy, item.version, item.is_new) = (copy, version, new)
            }
            Line::Left { left, .. } => item.left = left,
            Line::Restoring { .. } => item.is_restoring = true,
            _ => item.contested = true,
        }
    }
}
